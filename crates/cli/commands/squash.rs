use redraft::{Result, report::Landed, unstable::printable};

use crate::{
    arguments::{Resolve, Retry},
    context::Context,
    render::{FAINT, NUMBER, PLAIN, Page, dry_run_json},
};

/// Land the session on a branch as one commit, and close it
///
/// Only the session's own lines land. Other uncommitted work, and what is staged, stay as they are. The commit hooks
/// and the signer run as for `git commit`.
#[derive(clap::Args)]
#[command(after_help = "Example:
  redraft squash -m 'Retry failed uploads'")]
pub struct Squash {
    /// The commit's message [default: a list of the files]
    #[arg(short, long, allow_hyphen_values = true)]
    message: Option<String>,
    /// The branch to land on [default: the one that the session started on]
    #[arg(long, value_name = "BRANCH")]
    into: Option<String>,
    /// Take the session's files whole, with what others have written in them
    #[arg(long)]
    include_outside: bool,
    /// Skip the pre-commit and commit-msg hooks
    #[arg(long)]
    no_verify: bool,
    #[command(flatten)]
    resolve: Resolve,
    #[command(flatten)]
    retry: Retry,
}

impl Squash {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        let options = redraft::Squash::new().include_outside(self.include_outside).no_verify(self.no_verify);
        let options = self.resolve.apply(options, redraft::Squash::resolve);
        let options = self.message.into_iter().fold(options, redraft::Squash::message);
        let landed = self
            .retry
            .apply(context.session()?)
            .with_tool("squash")
            .squash(self.into.into_iter().fold(options, redraft::Squash::branch))?;
        context.output.result(|| dry_run_json(&landed, context.global.dry_run), |page| describe(page, &landed))
    }
}

fn describe(page: &mut Page, landed: &Landed) {
    let Landed { session, branch, .. } = landed;
    page.warnings(&landed.warnings);
    match &landed.commit {
        Some(commit) => {
            page.text(PLAIN, format_args!("Squashed {session} onto {branch} as ")).line(NUMBER, &commit[..10])
        }
        None if landed.changes.is_empty() => page.line(PLAIN, "Nothing changed."),
        None => page.line(PLAIN, format_args!("Dry run; this would land on {branch}:")),
    };
    page.changes(&landed.changes);
    for (paths, what) in [
        (&landed.private_left_out, "the private file"),
        (&landed.outside_left_out, "others' changes to"),
        (&landed.discarded, "what someone has thrown away in"),
    ] {
        paths
            .iter()
            .for_each(|path| _ = page.line(FAINT, format_args!("  left out {what} {}", printable(path.as_bytes()))));
    }
    if !landed.private_left_out.is_empty() {
        page.line(FAINT, "  If one holds nothing private, commit it by hand, or list it under paths.not_secret.");
    }
    if let Some(patch) = &landed.patch {
        page.patch(patch);
    }
}
