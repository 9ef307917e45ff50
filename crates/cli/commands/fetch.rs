use redraft::Result;

use crate::{
    context::Context,
    render::{PLAIN, count, dry_run_json},
};

/// Fetch the sessions that are published on a Git remote, to review and squash them here
///
/// With --session, only that one. Published notes come along. No file changes until a squash, which applies this clone's policy.
#[derive(clap::Args)]
#[command(after_help = "Example:
  redraft fetch origin && redraft --session fix-login diff")]
pub struct Fetch {
    /// A remote's name or URL
    #[arg(default_value = "origin")]
    remote: String,
}

impl Fetch {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        let (fetched, dry_run) = (context.session()?.fetch(&self.remote)?, context.global.dry_run);
        context.output.result(
            || dry_run_json(&fetched, dry_run),
            |page| {
                page.warnings(&fetched.warnings);
                let verb = if dry_run { "Would fetch" } else { "Fetched" };
                for session in &fetched.sessions {
                    page.line(PLAIN, format_args!("{verb} {}, {}", session.name, count(session.step_count, "step")));
                }
                if fetched.notes {
                    page.line(PLAIN, format_args!("{verb} notes of who wrote the landed lines"));
                } else if fetched.sessions.is_empty() {
                    page.line(PLAIN, "Nothing new.");
                }
            },
        )
    }
}
