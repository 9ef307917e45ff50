use std::{
    io::{self, Write},
    path::PathBuf,
};

use redraft::{
    Code, Error, Result,
    report::{Landed, SessionState},
    unstable::{self, printable},
};

use crate::{
    arguments::{AllSessions, PartFlags, Resolve, Retry},
    attention,
    context::Context,
    picker,
    render::{FAINT, NUMBER, PLAIN, Page, count, dry_run_json},
};

/// Land the session, or a part of it, on a branch
///
/// Only the session's own lines land. Other uncommitted work, and what is staged, stay as they are. The commit hooks
/// and the signer run as for `git commit`. The session closes unless some of its work is left.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  redraft squash -m 'Retry failed uploads'
  redraft squash src/ --check 'make test'
  redraft squash --by-turn")]
pub struct Squash {
    /// Only these files and directories, taken literally
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    part: PartFlags,
    /// Ask about each hunk
    #[arg(short, long, conflicts_with_all = ["lines", "steps", "turn"])]
    interactive: bool,
    #[command(flatten)]
    all: AllSessions,
    /// Leave the session open, even if all of its work lands
    #[arg(long)]
    keep_open: bool,
    /// Make one commit for each turn that has lines left
    #[arg(long)]
    by_turn: bool,
    /// Put the prompts into the notes and, with --by-turn, into the messages
    #[arg(long)]
    prompts: bool,
    /// Land only if this shell command passes in a temporary checkout of exactly what would land
    #[arg(long, value_name = "COMMAND")]
    check: Option<String>,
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
        let mut session = self.all.apply(self.retry.apply(context.session()?).with_tool("squash"));
        let part = self.part.part(context, &self.paths)?;
        let parts = if self.interactive { picker::pick(context, &session, &part)? } else { vec![part] };
        if parts.is_empty() {
            return context.output.result(Default::default, |page| _ = page.line(PLAIN, "Nothing was chosen."));
        }
        let options = redraft::Squash::new().include_outside(self.include_outside).no_verify(self.no_verify);
        let options = options.keep_open(self.keep_open).by_turn(self.by_turn).prompts(self.prompts);
        let options =
            self.resolve.apply(parts.into_iter().fold(options, redraft::Squash::part), redraft::Squash::resolve);
        let options = self.message.into_iter().fold(options, redraft::Squash::message);
        let options = self.check.into_iter().fold(options, redraft::Squash::check);
        let is_shown = !context.output.is_json();
        if is_shown {
            session = session.with_output(|bytes| _ = io::stderr().write_all(bytes));
        }
        let landed = session.squash(self.into.into_iter().fold(options, redraft::Squash::branch));
        let landed = landed.map_err(|error| if is_shown { without_output(error) } else { error })?;
        context.output.result(|| dry_run_json(&landed, context.global.dry_run), |page| describe(page, &landed))
    }
}

/// What a hook or the check printed has been shown already.
fn without_output(error: Error) -> Error {
    match error.message().split_once("):\n").filter(|_| matches!(error.code(), Code::HookFailed | Code::CheckFailed)) {
        Some((first, _)) => unstable::saying(&error, &format!("{first})")),
        None => error,
    }
}

fn describe(page: &mut Page, landed: &Landed) {
    let (sessions, branch) = (landed.session_names.join(", "), &landed.branch);
    page.warnings(&landed.warnings);
    match &landed.commit {
        Some(commit) => {
            let several =
                (landed.commits.len() > 1).then(|| format!("{}, up to ", count(landed.commits.len(), "commit")));
            let what = format!("Squashed {sessions} onto {branch} as {}", several.unwrap_or_default());
            page.text(PLAIN, what).line(NUMBER, &commit[..10])
        }
        None if landed.changes.is_empty() => page.line(PLAIN, "Nothing changed."),
        None => page.line(PLAIN, format_args!("Dry run; this would land on {branch}:")),
    };
    page.changes(&landed.changes);
    for path in &landed.changed_by_hooks {
        page.line(FAINT, format_args!("  a hook changed {}", printable(path.as_bytes())));
    }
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
    attention::describe(
        page,
        [&landed.unsure_steps, &landed.overwritten_steps],
        &landed.other_sessions,
        landed.state == SessionState::Open,
    );
    if landed.commit.is_some() && landed.state != SessionState::Squashed {
        page.line(FAINT, "The session stays open; `redraft status` shows what is left.");
    }
    if let Some(patch) = &landed.patch {
        page.patch(patch);
    }
}
