//! What the reviewer does.
//!
//! What a dialog confirms is first planned as a proposal, whose token then makes that very change or none.

use std::collections::BTreeMap;

use redraft::{
    Error, Part, Place, Restore, Result, Session, Squash, Undo,
    report::{Diff, Outcome},
    unstable::{self, proposals},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    listing::Listing,
    scope::{Marks, Scope},
};

type Lines = (usize, usize);

#[derive(Deserialize)]
pub(super) struct Order {
    pub session: String,
    action: Action,
    #[serde(default)]
    force: bool,
    /// A side for each conflict, by its id.
    #[serde(default)]
    resolutions: BTreeMap<String, String>,
    #[serde(default)]
    approve: bool,
    /// Asks what it would do, and for a token.
    #[serde(default)]
    plan: bool,
    token: Option<String>,
    /// The page's name for it, to follow or cancel it by.
    pub job: Option<String>,
}

/// A file's net change or some lines of it, if it is still the one that was `seen`; or a turn.
#[derive(Deserialize)]
#[serde(untagged)]
enum Pick {
    File { path: String, lines: Option<Lines>, seen: String },
    Turn { turn: String },
}

#[derive(Deserialize)]
struct Landing {
    message: Option<String>,
    branch: Option<String>,
    check: Option<String>,
    until: Option<u64>,
    include_outside: bool,
    no_verify: bool,
    picks: Vec<Pick>,
}

#[derive(Deserialize)]
#[serde(tag = "act", rename_all = "snake_case")]
enum Action {
    Redo {
        step: Option<u64>,
    },
    Rollback {
        step: u64,
    },
    Revert {
        step: u64,
    },
    RevertFile {
        path: String,
        lines: Option<Lines>,
        seen: String,
    },
    /// Gives up the session's part in a conflict's other side. A resolution first puts `restored` lines above that.
    KeepTheirs {
        path: String,
        line: usize,
        restored: usize,
        seen: String,
    },
    /// Says whose a step's change to some paths is.
    Claim {
        paths: Vec<String>,
        step: u64,
        is_own: bool,
    },
    Squash(Landing),
    Comment {
        path: String,
        lines: Lines,
        step: Option<u64>,
        removed: bool,
        text: String,
    },
    EditComment {
        id: u64,
        text: String,
    },
    MarkComment {
        id: u64,
        done: bool,
    },
    DeleteComment {
        id: u64,
    },
    Viewed {
        key: String,
        version: Option<String>,
    },
    Looked {
        step: u64,
    },
}

/// A call's result, and the change that it has made.
type Done = (Value, Option<Diff>);

fn report(outcome: Outcome) -> Done {
    (json!(outcome), Some(outcome.diff))
}

impl Order {
    /// `home` is the handle to write with.
    pub fn carry_out(&self, scope: &Scope, home: &Session) -> Result<Value> {
        if !self.plan && self.token.is_none() {
            return Ok(self.run(scope, &if self.approve { home.with_approval() } else { home.clone() })?.0);
        }
        let home = unstable::asking_to_land(home);
        if let Some(token) = &self.token {
            return Ok(proposals::apply(&home, token, |session, _| self.run(scope, session))?.0);
        }
        let mut planned = Ok(Value::Null);
        let proposal = proposals::prepare(&home.with_dry_run(), json!("review"), |session| {
            let done = self.run(scope, session);
            planned = done.as_ref().map(|done| done.0.clone()).map_err(Error::clone);
            Ok(done?.1)
        })?;
        let listing = Listing::new(proposal.diff);
        Ok(json!({"result": planned?, "token": proposal.token, "flags": proposal.flags, "shown": listing.in_full()}))
    }

    fn resolved<T>(&self, options: T, resolve: impl Fn(T, String, redraft::Resolution) -> T) -> Result<T> {
        self.resolutions.iter().try_fold(options, |options, (id, side)| Ok(resolve(options, id.clone(), side.parse()?)))
    }

    fn run(&self, scope: &Scope, session: &Session) -> Result<Done> {
        let restore = self.resolved(Restore::new().force(self.force), Restore::resolve)?;
        let undo = self.resolved(Undo::new().force(self.force), Undo::resolve)?;
        let plain = |result| (result, None);
        Ok(match &self.action {
            Action::Redo { step: None } => report(session.redo(undo)?),
            Action::Redo { step: Some(step) } => report(session.redo_step(*step, undo)?),
            Action::Rollback { step } => report(session.rollback(*step, restore)?),
            Action::Revert { step } => report(session.revert(*step, restore)?),
            Action::RevertFile { path, lines, seen } => {
                // The diff shows the file as Git would store it, so the version on disk is taken apart, and first.
                let version = lines.and_then(|_| session.with_dry_run().read(path).ok()).map(|file| file.version);
                let listing = Listing::new(scope.session.diff()?);
                let restore = listing.as_seen(path, seen)?.paths().fold(restore, Restore::path);
                let restore = lines.iter().fold(restore, |restore, (first, last)| restore.lines(*first..=*last));
                report(session.rollback(0, version.into_iter().fold(restore, Restore::if_version))?)
            }
            Action::KeepTheirs { path, line, restored, seen } => {
                Listing::new(scope.session.diff()?).as_seen(path, seen)?;
                if *restored > 0 {
                    session.rollback(0, restore.path(path).lines(*line..=*line))?;
                }
                report(session.disown(Part::new().path(path).lines(line + restored..=line + restored))?)
            }
            Action::Claim { paths, step, is_own } => {
                let part = paths.iter().fold(Part::new().steps(*step..=*step), Part::path);
                report(if *is_own { session.adopt(part) } else { session.disown(part) }?)
            }
            Action::Squash(landing) => {
                plain(json!(session.squash(self.resolved(landing.options(scope)?, Squash::resolve)?)?))
            }
            Action::Comment { path, lines: (first, last), step, removed, text } => {
                let place = step.iter().copied().fold(Place::lines(*first..=*last).removed(*removed), Place::in_step);
                let session = if scope.is_all { &scope.author(path, *first, *removed)? } else { session };
                plain(json!(session.add_comment(path, place, text)?))
            }
            Action::EditComment { id, text } => plain(json!(session.edit_comment(*id, text)?)),
            Action::MarkComment { id, done: true } => plain(json!(session.resolve_comment(*id)?)),
            Action::MarkComment { id, done: false } => plain(json!(session.reopen_comment(*id)?)),
            Action::DeleteComment { id } => plain(session.delete_comment(*id).map(|()| json!({}))?),
            Action::Viewed { key, version } => plain(json!(scope.marks(|Marks { viewed, .. }| {
                viewed.remove(key);
                viewed.extend(version.clone().map(|version| (key.clone(), version)));
            })?)),
            Action::Looked { step } => plain(json!(scope.marks(|marks| marks.looked = Some(*step))?)),
        })
    }
}

impl Landing {
    fn options(&self, scope: &Scope) -> Result<Squash> {
        let mut options = Squash::new().include_outside(self.include_outside).no_verify(self.no_verify);
        options = self.message.iter().fold(options, Squash::message);
        options = self.branch.iter().fold(options, Squash::branch);
        options = self.check.iter().fold(options, Squash::check);
        options = self.until.into_iter().fold(options, Squash::until);
        let listing = Listing::new(if self.picks.is_empty() { Diff::default() } else { scope.session.diff()? });
        for pick in &self.picks {
            options = options.part(match pick {
                Pick::Turn { turn } => Part::new().turn(turn),
                Pick::File { path, lines, seen } => {
                    let part = listing.as_seen(path, seen)?.paths().fold(Part::new(), Part::path);
                    lines.iter().fold(part, |part, (first, last)| part.lines(*first..=*last))
                }
            });
        }
        Ok(options)
    }
}
