//! What the reviewer does. Each is one library call.

use redraft::{Code, Error, Restore, Result, Session, Squash, Undo, Workspace, report::Outcome};
use serde::Deserialize;
use serde_json::{Value, json};

use super::file;

#[derive(Deserialize)]
pub(super) struct Order {
    session: String,
    action: Action,
    #[serde(default)]
    force: bool,
    #[serde(default)]
    approve: bool,
    #[serde(default)]
    dry_run: bool,
}

#[derive(Deserialize)]
#[serde(tag = "act", rename_all = "snake_case")]
enum Action {
    Redo,
    Rollback {
        step: u64,
    },
    Revert {
        step: u64,
    },
    /// Takes back a file's net change, or some lines of it, if it is still the one that was `seen`.
    RevertFile {
        path: String,
        lines: Option<(usize, usize)>,
        seen: String,
    },
    /// Lands the session, if its net change is still the one that was `seen`.
    Squash {
        message: Option<String>,
        branch: Option<String>,
        include_outside: bool,
        seen: String,
    },
    Comment {
        path: String,
        line: usize,
        text: String,
    },
    Resolve {
        id: u64,
    },
}

impl Order {
    pub fn carry_out(self, workspace: &Workspace, actor: &str) -> Result<Value> {
        let shown = workspace.session(&self.session)?;
        let home = shown.in_own_tree()?;
        let mut session = home.with_tool("review").with_actor(actor);
        if self.approve {
            session = session.with_approval();
        }
        if self.dry_run {
            session = session.with_dry_run();
        }
        let undo = Restore::new().force(self.force);
        let report = |outcome: Outcome| json!(outcome);
        match self.action {
            Action::Redo => session.redo(Undo::new().force(self.force)).map(report),
            Action::Rollback { step } => session.rollback(step, undo).map(report),
            Action::Revert { step } => session.revert(step, undo).map(report),
            Action::RevertFile { path, lines, seen } => {
                // The diff shows the file as Git would store it, so the version on disk is taken apart, and first.
                let version = lines.and_then(|_| home.with_dry_run().read(&path).ok()).map(|file| file.version);
                if file::fingerprint(file::find(&shown.diff()?, &path)?) != seen {
                    return Err(file::changed_since(&path));
                }
                let undo = lines.into_iter().fold(undo.path(&path), |undo, (first, last)| undo.lines(first..=last));
                session.rollback(0, version.iter().fold(undo, |undo, version| undo.if_version(version))).map(report)
            }
            Action::Squash { message, branch, include_outside, seen } => {
                let options = Squash::new().until(check_seen(&shown, &seen)?).include_outside(include_outside);
                let options = message.into_iter().fold(options, Squash::message);
                Ok(json!(session.squash(branch.into_iter().fold(options, Squash::branch))?))
            }
            Action::Comment { path, line, text } => Ok(json!(session.add_comment(&path, line, &text)?)),
            Action::Resolve { id } => Ok(json!(session.resolve_comment(id)?)),
        }
    }
}

/// `seen` is the files' fingerprints, joined. Gives the last step that they show.
fn check_seen(session: &Session, seen: &str) -> Result<u64> {
    let last = || session.info().map(|info| info.map_or(0, |info| info.step_count));
    let step = last()?;
    if session.diff()?.files.iter().map(file::fingerprint).collect::<String>() == seen && step == last()? {
        return Ok(step);
    }
    let hint = "Nothing was landed. Look at the new changes, then squash again.";
    Err(Error::new(Code::Stale, "the session's changes are no longer those that were shown", hint))
}
