use redraft::{Result, unstable::printable};

use crate::{
    context::Context,
    render::{FAINT, PLAIN, count, dry_run_json},
};

/// Push the session's own steps to a Git remote, for someone to fetch and review
///
/// Other people's lines, private versions and prompts are not sent. If a step cannot be separated from them, nothing is.
#[derive(clap::Args)]
#[command(after_help = "Example:
  redraft publish origin --as fix-login")]
pub struct Publish {
    /// A remote's name or URL
    #[arg(default_value = "origin")]
    remote: String,
    /// The session's name there [default: its name here]
    #[arg(long = "as", value_name = "NAME")]
    name: Option<String>,
    /// Push the notes of who wrote the landed lines instead, for `redraft why` in other clones
    #[arg(long, conflicts_with = "name")]
    notes: bool,
}

impl Publish {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        if self.notes {
            let (commits, dry_run) = (context.session()?.publish_notes(&self.remote)?, context.global.dry_run);
            let verb = if dry_run { "Dry run; this would publish" } else { "Published" };
            return context.output.result(
                || dry_run_json(serde_json::json!({"note_count": commits}), dry_run),
                |page| _ = page.line(PLAIN, format_args!("{verb} the notes of {}", count(commits, "commit"))),
            );
        }
        let published = context.session()?.publish(&self.remote, self.name.as_deref())?;
        context.output.result(
            || dry_run_json(&published, context.global.dry_run),
            |page| {
                page.warnings(&published.warnings);
                let what = format!(
                    "{} of {} as {}",
                    count(published.step_count, "step"),
                    published.session,
                    published.remote_name
                );
                match published.commit {
                    Some(_) => page.line(PLAIN, format_args!("Published {what}")),
                    None if published.step_count == 0 => page.line(PLAIN, "The session has no step to publish."),
                    None => page.line(PLAIN, format_args!("Dry run; this would publish {what}")),
                };
                for path in &published.private_left_out {
                    page.line(FAINT, format_args!("  left out the private file {}", printable(path.as_bytes())));
                }
            },
        )
    }
}
