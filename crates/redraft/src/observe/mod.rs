//! Records changes that Redraft did not make itself: those of a command, or of a harness's own tools.
//!
//! An observation saves the state before, and stays in `observing/` until the state after is compared with it. So one
//! whose process died, or whose closing hook never came, can still be finished.

pub mod calls;
mod compare;
mod found;
mod gaps;
mod observation;
mod origins;
pub(crate) mod pending;

use std::{path::PathBuf, process::Command};

use redraft_store::{Coverage, Locked, RepoPath, Update, View, printable_name};
use serde::Serialize;

use crate::{
    Code, Error, Outcome, Result, Session,
    error::some_of,
    plan::{Approval, Draft, Links, PolicyGate},
};
pub use found::{Uncovered, UncoveredReason};
pub use observation::Observation;
use pending::{Closer, OpenObservation, Whose};

const DESCRIPTION_CHARS: usize = 2000;
const ANNOUNCED_CHARS: usize = 8000;
const STASH: &str = "refs/stash";

/// What a checkpoint or an observed command left on record.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Observed {
    /// The step, if anything had changed.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// What the policy would have refused of that step. A squash judges those paths again.
    pub flags: Vec<crate::report::Flag>,
    /// What was not saved, so that changes to it cannot be taken back.
    pub uncovered: Vec<Uncovered>,
}

/// Where an observation looks.
#[derive(Debug, Clone)]
pub enum Scope {
    /// At all below the root that Git does not ignore.
    Tree,
    /// At these files alone, with no scan.
    Files(Vec<PathBuf>),
}

/// What is known of a harness's calls whose closing hook has not come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Calls {
    MayGoOn,
    AreOver,
}

impl PolicyGate {
    fn look(&self, locked: &Locked<'_>, files: Option<&[RepoPath]>, update: &mut Update) -> Result<View> {
        let coverage = Coverage {
            root: &self.workspace().0.root_key,
            file_bytes: self.limits().file_bytes,
            total_bytes: self.limits().change_bytes,
            is_excluded: &|path| self.is_excluded(path),
            is_secret: &|path| self.is_secret_name(path),
        };
        Ok(files.map_or_else(|| locked.scan(&coverage), |files| locked.look_at(&coverage, files, update))?)
    }
}

impl Session {
    /// Saves what is on disk now as an outside step, if the shadow branch lacks any of it.
    ///
    /// First it records what the session's interrupted commands changed. A handle without a name uses the session
    /// that [`Self::log`] shows, if that is open.
    pub fn checkpoint(&self) -> Result<Observed> {
        let mut earlier = self.finish_those(Whose::AlsoHooks, Calls::MayGoOn)?;
        let mut observed = self.as_shown()?.record_disk(&Scope::Tree)?;
        if let Some(last) = earlier.pop().filter(|_| observed.outcome.step.is_none()) {
            (observed.outcome, observed.flags) = (last.outcome, last.flags);
        }
        Ok(observed)
    }

    fn files_of(&self, scope: &Scope) -> Result<Option<Vec<RepoPath>>> {
        let Scope::Files(paths) = scope else { return Ok(None) };
        let (draft, mut files) = (Draft::with(self, PolicyGate::lenient(self)?), Vec::new());
        for path in paths {
            // A tool may write through a link, or replace it.
            files.extend([draft.locate(path, Links::Keep)?.0, draft.locate(path, Links::Follow)?.0]);
        }
        files.retain(|file| draft.gate.check_place(file).is_ok() && *file != RepoPath::default());
        files.sort();
        files.dedup();
        Ok(Some(files))
    }

    /// Saves the state before. While the file that it gives is open, the observation does not count as abandoned.
    pub(crate) fn begin_observing(
        &self,
        name: &str,
        scope: &Scope,
        description: &str,
        announced: Option<&str>,
        closer: Closer,
    ) -> Result<Option<std::fs::File>> {
        if self.dry_run {
            return Err(Error::invalid(
                "what a command changes cannot be known without running it",
                "Leave the dry run out.",
            ));
        }
        let (files, gate) = (self.files_of(scope)?, PolicyGate::load(self)?);
        let locked = self.workspace.store().lock()?;
        // A hook that fires twice must not move the start.
        if pending::load(locked.store(), name)?.is_none() {
            self.line_to_write(locked.git())?.check_tree(locked.store())?;
            let mut update = Update::default();
            let view = gate.look(&locked, files.as_deref(), &mut update)?;
            let has_credential = gate.holds_credential(&RepoPath::default(), description.as_bytes())?;
            let description = (!has_credential && !description.is_empty())
                .then(|| description.chars().take(DESCRIPTION_CHARS).collect());
            let mut pending = OpenObservation::new(self, closer, files.is_some(), description, view.snapshot.clone());
            let announced = announced.map(|text| text.chars().take(ANNOUNCED_CHARS).collect());
            let stash = if pending.named { None } else { locked.git().read_ref(STASH)? };
            (pending.announced, pending.stash) = (announced, stash);
            pending.put(&mut update, name)?;
            locked.commit(update)?;
            self.record_found(&locked, gate, &view, files.is_some())?;
        }
        Ok(locked.store().hold(name)?)
    }

    /// Records what has changed since the observation began. If it never did, that is recorded as found.
    pub(crate) fn finish_observing(&self, name: &str, scope: &Scope) -> Result<Observed> {
        let locked = self.workspace.store().lock()?;
        if let Some(pending) = pending::load(locked.store(), name)? {
            return self.record_observed(&locked, name, pending, compare::End::Seen);
        }
        drop(locked);
        let mut observed = self.record_disk(scope)?;
        if observed.outcome.step.is_some() {
            let warning =
                "the state before this call was not saved, so its changes are an outside step that undo leaves alone";
            observed.outcome.warnings.push(warning.into());
        }
        Ok(observed)
    }

    /// Finishes this session's observations that no running process holds, newest first.
    pub(crate) fn finish_abandoned(&self, calls: Calls) -> Result<Vec<Observed>> {
        self.finish_those(Whose::Own, calls)
    }

    fn finish_those(&self, whose: Whose, calls: Calls) -> Result<Vec<Observed>> {
        let store = self.workspace.store();
        if self.dry_run || pending::names(store)?.is_empty() {
            return Ok(Vec::new());
        }
        let (locked, mut outcomes) = (store.lock()?, Vec::new());
        for (name, pending) in pending::abandoned(self, &locked, whose)? {
            let (owner, mut update) =
                (Self { name: pending.session.clone(), approval: Approval::None, ..self.clone() }, Update::default());
            match (pending.closer, calls) {
                (Closer::HookAlone, Calls::MayGoOn) => continue,
                (Closer::HookAlone, Calls::AreOver) => pending::remove(&mut update, &name),
                (closer, _) => {
                    outcomes.push(owner.record_observed(&locked, &name, pending.clone(), compare::End::Missed)?);
                    if (closer, calls) != (Closer::Hook, Calls::MayGoOn) {
                        continue;
                    }
                    // This may be the call's own command, or the call may be waiting for a person's leave.
                    let snapshot =
                        PolicyGate::lenient(self)?.look(&locked, pending.files().as_deref(), &mut update)?.snapshot;
                    pending.resumed(snapshot, locked.git().read_ref(STASH)?).put(&mut update, &name)?;
                }
            }
            locked.commit(update)?;
        }
        outcomes.retain(|observed| observed.outcome.step.is_some());
        Ok(outcomes)
    }

    /// Like [`Self::finish_abandoned`], for a command that goes on to act on the history. Gives a warning if there is
    /// a new step, since it holds all that anyone has changed since its command began.
    pub(crate) fn catch_up(&self) -> Result<Option<String>> {
        let outcomes: Vec<_> = self.finish_abandoned(Calls::MayGoOn)?.into_iter().map(|it| it.outcome).collect();
        Ok(unseen(&outcomes))
    }

    /// Like [`Self::catch_up`], for a command that must not pass on what nobody has seen.
    pub(crate) fn check_caught_up(&self) -> Result<()> {
        let hint = "Look at that step with `redraft show`, take back what does not belong, and try again.";
        self.catch_up()?.map_or(Ok(()), |warning| Err(Error::new(Code::Conflict, warning, hint)))
    }

    /// How many of its commands were interrupted, and are yet to be recorded.
    pub(crate) fn count_abandoned(&self) -> Result<usize> {
        let store = self.workspace.store();
        Ok(if pending::names(store)?.is_empty() {
            0
        } else {
            pending::abandoned(self, &store.lock()?, Whose::Own)?
                .iter()
                .filter(|(_, pending)| pending.closer != Closer::HookAlone)
                .count()
        })
    }

    fn record_disk(&self, scope: &Scope) -> Result<Observed> {
        let (files, gate, store) = (self.files_of(scope)?, PolicyGate::lenient(self)?, self.workspace.store());
        if self.dry_run && !store.has_repository() {
            let message = "a dry run cannot scan a folder that has no repository yet";
            return Err(Error::invalid(message, "Leave the dry run out: a checkpoint changes no file."));
        }
        let (locked, mut update) = (store.lock()?, Update::default());
        self.line_to_write(locked.git())?.check_tree(store)?;
        let view = gate.look(&locked, files.as_deref(), &mut update)?;
        if update.saves_anything() {
            locked.commit(update)?;
        }
        let uncovered = found::uncovered(&self.workspace, &view)?;
        Ok(Observed {
            outcome: self.record_found(&locked, gate, &view, files.is_some())?,
            flags: Vec::new(),
            uncovered,
        })
    }
}

/// The warning for the steps of commands that were interrupted.
fn unseen(outcomes: &[Outcome]) -> Option<String> {
    let steps = some_of(outcomes.iter().filter_map(|outcome| outcome.step), 5);
    let paths =
        outcomes.iter().flat_map(|outcome| &outcome.changes).map(|change| printable_name(change.path.as_bytes()));
    let what = format!("all changes since then, by anyone, are now step {steps}: {}", some_of(paths, 10));
    (!outcomes.is_empty()).then(|| format!("a command was not seen to end; {what}"))
}

/// A command line for people to read.
pub fn describe(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args()).map(|word| word.to_string_lossy());
    let quoted = words.map(|word| {
        if word.is_empty() || word.contains(char::is_whitespace) { format!("{word:?}") } else { word.into() }
    });
    quoted.collect::<Vec<_>>().join(" ")
}

/// Why `command` did not start.
pub fn cannot_start(command: &Command, error: &std::io::Error) -> Error {
    let code = if error.kind() == std::io::ErrorKind::NotFound { Code::NotFound } else { Code::InvalidInput };
    let message = format!("{:?} could not be started: {error}", command.get_program());
    Error::new(code, message, "Check its name and PATH. A pipe or a redirection needs a shell: sh -c '...'.")
}
