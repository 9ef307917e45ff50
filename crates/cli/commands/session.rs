use std::path::PathBuf;

use redraft::{
    Result,
    report::{SessionInfo, SessionState},
};
use serde_json::json;

use crate::{
    context::Context,
    render::{FAINT, PLAIN, STRONG, age, count, dry_run_json, headline, with, word},
};

/// List, start, switch or drop sessions
///
/// The first edit starts a session, so none of this is needed to begin.
#[derive(clap::Args)]
#[command(after_help = "Example:
  redraft session start fix-login")]
pub struct Session {
    #[command(subcommand)]
    action: Action,
}

impl Session {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        let named =
            |name: Option<String>| name.map_or_else(|| context.session(), |name| context.session_named(Some(&name)));
        match self.action {
            Action::List { all } => list(context, all),
            Action::Start { name, isolated: false, .. } => report(context, "Started", &named(name)?.start()?),
            Action::Start { name, at, with_changes, .. } => {
                let place = at.map(|place| context.path(&place)).transpose()?;
                let start = if with_changes {
                    redraft::Session::start_isolated_with_changes
                } else {
                    redraft::Session::start_isolated
                };
                report(context, "Started", &start(&named(name)?, place.as_deref())?)
            }
            Action::Switch { name } => report(context, "Switched to", &named(Some(name))?.switch()?),
            Action::Drop { name, remove: true } => {
                report(context, "Removed the work tree of", &named(name)?.discard_and_remove()?)
            }
            Action::Drop { name, .. } => {
                let session = named(name)?;
                let verb = match session.info()?.map(|info| info.state) {
                    Some(SessionState::Squashed) => "Already squashed:",
                    Some(SessionState::Dropped) => "Already dropped:",
                    _ => "Dropped",
                };
                report(context, verb, &session.discard()?)
            }
        }
    }
}

fn report(context: &Context<'_>, verb: &str, info: &SessionInfo) -> Result<()> {
    let dry_run = context.global.dry_run;
    let note = match info.state {
        _ if dry_run => " (dry run; nothing was written)",
        SessionState::Dropped if !verb.starts_with("Removed") => "; its files stay as they are",
        _ => "",
    };
    let place = info.work_tree.as_ref().map(|path| format!(" in {path}")).unwrap_or_default();
    let json = || dry_run_json(with(json!({"session": info.name}), json!(info)), dry_run);
    context.output.result(json, |page| _ = page.line(PLAIN, format_args!("{verb} {}{place}{note}", info.name)))
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the repository's sessions, oldest first, and by name within one second
    List {
        /// Include dropped sessions
        #[arg(long)]
        all: bool,
    },
    /// Start a session at HEAD, and make it the current one
    Start {
        /// Its name [default: session-N]
        name: Option<String>,
        /// Give it a linked work tree of its own, and leave this one's current session as it is
        #[arg(long)]
        isolated: bool,
        /// Where to make that work tree [default: TOP.sessions/NAME, beside this one]
        #[arg(long, value_name = "DIR", requires = "isolated")]
        at: Option<PathBuf>,
        /// Copy this work tree's uncommitted files there too; they stay yours
        #[arg(long, requires = "isolated")]
        with_changes: bool,
    },
    /// Make an open session the current one; no file changes
    Switch {
        /// Its name
        name: String,
    },
    /// Close a session without landing it; run `rollback 0` first to take its changes back too
    Drop {
        /// Its name [default: the current session]
        name: Option<String>,
        /// Remove its isolated work tree too, after saving what is in it
        #[arg(long)]
        remove: bool,
    },
}

fn list(context: &Context<'_>, all: bool) -> Result<()> {
    let workspace = context.workspace()?;
    let mut sessions = workspace.sessions()?;
    sessions.retain(|session| all || session.state != SessionState::Dropped);
    let width = sessions.iter().map(|session| session.name.len()).max().unwrap_or(0);
    // A session whose history is damaged must still be listed.
    let prompt = |info: &SessionInfo| {
        workspace.session(&info.name).and_then(|it| redraft::unstable::first_prompt(&it)).ok().flatten()
    };
    context.output.result(
        || json!({"sessions": sessions.iter().map(|info| with(info, json!({"prompt": prompt(info)}))).collect::<Vec<_>>()}),
        |page| {
            for session in &sessions {
                let (mark, style) = if session.current { ('*', STRONG) } else { (' ', PLAIN) };
                page.text(style, format_args!("{mark} {:<width$}", session.name));
                let place = session.work_tree.as_ref().map(|path| format!("  {path}")).unwrap_or_default();
                let (state, steps) = (word(session.state), count(session.step_count, "step"));
                page.text(FAINT, format_args!("  {state:<8}  {steps}, {}{place}", age(session.started)));
                page.line(PLAIN, prompt(session).map(|prompt| format!("  {}", headline(&prompt))).unwrap_or_default());
            }
        },
    )
}
