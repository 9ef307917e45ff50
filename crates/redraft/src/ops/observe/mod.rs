//! Records changes that Redraft did not make itself: those of a command, or of a harness's own tools.
//!
//! An observation saves the state before, and stays in `observing/` until the state after is compared with it. So one
//! whose process died, or whose closing hook never came, can still be finished.

mod compare;
mod evidence;
mod flags;
mod found;
mod gaps;
mod ignored;
mod notices;
mod origins;
pub(crate) mod pending;
mod record;
mod scratch;
pub(crate) mod turns;

use std::path::PathBuf;

use redraft_store::{InUse, RepoPath, Skip, Update, View};
use serde::Serialize;

use crate::{
    base::{
        Call, Error, Opened, Remedy, Result,
        approval::Approval,
        policy,
        report::{Flag, Outcome},
    },
    history::{as_shown, session_to_write},
    ops::copies::{self, Copies, Words},
    plan::{Draft, Links, PolicyGate},
};
pub use evidence::{Edit, Ending};
pub use found::{Uncovered, UncoveredReason};
use found::{Untracked, record_found};
use pending::{Closer, OpenObservation, Whose};
use record::{End, record_observed};

const DESCRIPTION_CHARS: usize = 2000;
const ANNOUNCED_CHARS: usize = 8000;

/// What a checkpoint or an observed command left on record.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Observed {
    /// The step, if anything had changed.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// What the policy would have refused of that step. A squash judges those paths again.
    pub flags: Vec<Flag>,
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
    /// They are over, but a job that one of them left running may go on.
    HaveReturned,
    AreOver,
}

/// An observation that this process is to finish. While it lasts, that does not count as abandoned.
#[derive(Debug)]
pub(crate) struct Running {
    name: String,
    _alive: InUse,
}

/// The state of `files`, or of all below the root.
fn look(gate: &PolicyGate, opened: &Opened<'_>, files: Option<&[RepoPath]>, update: &mut Update) -> Result<View> {
    Ok(gate.covering(|coverage| match (files, opened.locked()) {
        (Some(files), _) => opened.look_at(coverage, files, update),
        (None, Some(locked)) => locked.scan(coverage),
        (None, None) => opened.scan_dry(coverage),
    })?)
}

pub(crate) fn checkpoint(call: &Call) -> Result<Observed> {
    let mut earlier = finish_those(call, Whose::AlsoHooks, Calls::MayGoOn)?;
    let mut observed = record_disk(&as_shown(call)?, &Scope::Tree, Untracked::Commit)?;
    if let Some(last) = earlier.pop().filter(|_| observed.outcome.step.is_none()) {
        (observed.outcome, observed.flags) = (last.outcome, last.flags);
    }
    Ok(observed)
}

fn files_of(call: &Call, scope: &Scope) -> Result<Option<Vec<RepoPath>>> {
    let Scope::Files(paths) = scope else { return Ok(None) };
    let (draft, mut files) = (Draft::with(call, PolicyGate::lenient(call)?), Vec::new());
    for path in paths {
        // A tool may write through a link, or replace it.
        files.extend([draft.locate(path, Links::Keep)?.0, draft.locate(path, Links::Follow)?.0]);
    }
    files.retain(|file| draft.gate.check_place(file).is_ok() && *file != RepoPath::default());
    files.sort();
    files.dedup();
    Ok(Some(files))
}

/// What a harness says of a call that is about to be made.
#[derive(Debug, Clone, Copy, Default)]
pub struct Beginning<'a> {
    /// A command line.
    pub description: &'a str,
    /// What an edit tool says that it will write. If the call is never finished and its files lack these lines, it was
    /// turned down.
    pub announced: Option<&'a str>,
    /// The absolute paths that the command is going to delete.
    pub doomed: &'a [PathBuf],
    /// Whether the call is over, and this is for a job that it has left running.
    pub lingers: bool,
}

/// Saves the state before a harness's call. Gives what could not be saved, less what the session has made itself.
pub(crate) fn begin_call(
    call: &Call,
    id: &str,
    scope: &Scope,
    beginning: Beginning<'_>,
) -> Result<Vec<(RepoPath, Skip)>> {
    let (name, opened) = (pending::name(call, id), open_to_begin(call)?);
    // A hook that fires twice must not move the start.
    match pending::load(opened.store(), &name)? {
        None => begin(call, &opened, &name, scope, beginning, Closer::Hook),
        Some(_) => Ok(Vec::new()),
    }
}

/// Forgets a call that is known not to have run. What has changed meanwhile is someone else's.
pub(crate) fn call_off(call: &Call, id: &str) -> Result<()> {
    let (name, mut update) = (pending::name(call, id), Update::default());
    if pending::names(call.store())?.contains(&name) {
        pending::remove(&mut update, &name);
        call.lock()?.commit(update)?;
    }
    Ok(())
}

impl Running {
    /// Saves the state before.
    pub fn begin(call: &Call, description: &str) -> Result<Self> {
        if call.request_id.is_some() {
            let message = "a request id cannot keep observed work from being done twice";
            return Err(Error::invalid(message, "Observe through a handle without one."));
        }
        let (name, opened) = (pending::name(call, &format!("{:x}", fastrand::u128(..))), open_to_begin(call)?);
        // Held first, since readers take no lock and must never find the observation without it.
        let alive = opened.store().hold(&pending::running_file(&name))?;
        begin(call, &opened, &name, &Scope::Tree, Beginning { description, ..Beginning::default() }, Closer::Process)?;
        Ok(Self { name, _alive: alive })
    }

    pub fn finish(&self, call: &Call) -> Result<Observed> {
        let observed = finish(call, &self.name, &Scope::Tree, &Ending::default());
        call.store().forget(&pending::running_file(&self.name));
        observed.map_err(|error| {
            let cause = error.message().trim_end_matches("; nothing was changed");
            let message = format!("the command ran, but what it changed is not yet recorded: {cause}");
            error.saying(message).advising(|advice| format!("Do not run it again. {advice}")).or(Remedy::Checkpoint)
        })
    }
}

fn open_to_begin(call: &Call) -> Result<Opened<'_>> {
    if call.dry_run {
        return Err(Error::invalid(
            "what a command changes cannot be known without running it",
            "Leave the dry run out.",
        ));
    }
    PolicyGate::load(call)?;
    super::committed::refresh(call);
    call.open()
}

fn begin(
    call: &Call,
    opened: &Opened<'_>,
    name: &str,
    scope: &Scope,
    Beginning { description, announced, doomed, lingers }: Beginning<'_>,
    closer: Closer,
) -> Result<Vec<(RepoPath, Skip)>> {
    let (files, gate, mut update) = (files_of(call, scope)?, PolicyGate::load(call)?, Update::default());
    let stored = session_to_write(call, opened.git())?;
    stored.check_writable(opened.store(), opened.git())?;
    let view = look(&gate, opened, files.as_deref(), &mut update)?;
    if files.is_none() {
        policy::hold_as_found(&call.repo, &mut update)?;
    }
    if files.as_ref().is_none_or(|files| files.iter().any(|file| gate.was_scratch(file))) {
        gate.note_scratch(Vec::new(), |_| false);
    }
    let words = Words::of(description);
    let is_kept = !description.is_empty() && !copies::quotes_a_secret(&gate, description);
    let kept = is_kept.then(|| description.chars().take(DESCRIPTION_CHARS).collect());
    let mut pending = OpenObservation::new(call, closer, files.is_some(), kept, view.snapshot.clone());
    pending.paths = (!is_kept).then(|| words.only_paths(&gate));
    pending.originals = Copies::new(opened, &gate, &stored, description).save_originals(&mut update)?;
    pending.announced = announced.map(|text| text.chars().take(ANNOUNCED_CHARS).collect());
    pending.stash = if pending.named { None } else { opened.git().stash()? };
    let mut unsaved = Vec::new();
    if files.is_none() {
        let ignored = ignored::save(opened, &gate, &view, &words, doomed, &mut update)?;
        (pending.ignored, pending.lingers, unsaved) = (ignored.saved, lingers, ignored.unsaved);
        pending.expected = scratch::expected(opened, &gate, &view, &words);
        unsaved.retain(|(path, _)| !gate.is_likely_scratch(path));
        for (name, mut other) in
            pending::of_others(call, &stored.name)?.into_iter().filter(|it| !it.1.named && !lingers)
        {
            (pending.overlaps, other.overlaps) = (true, true);
            update.put_json(name, &other)?;
        }
    }
    pending.put(opened, &mut update, name)?;
    opened.commit(update)?;
    let found = record_found(call, opened, gate, &view, (files.is_some(), Untracked::LeaveOut))?;
    // Nobody is shown that outcome.
    found.warnings.into_iter().for_each(|warning| call.warnings().add(warning));
    Ok(unsaved)
}

/// Records what has changed since the observation began. If it never did, that is recorded as found.
pub(crate) fn finish(call: &Call, name: &str, scope: &Scope, ending: &Ending) -> Result<Observed> {
    let opened = call.open()?;
    if let Some(pending) = pending::load(opened.store(), name)? {
        return record_observed(call, &opened, name, pending, End::Seen(ending));
    }
    drop(opened);
    let mut observed =
        record_disk(call, scope, if matches!(scope, Scope::Tree) { Untracked::LeaveOut } else { Untracked::Commit })?;
    if observed.outcome.step.is_some() {
        let warning =
            "the state before this call was not saved, so its changes are an outside step that undo leaves alone";
        observed.outcome.warnings.push(warning.into());
    }
    Ok(observed)
}

/// Finishes this session's observations that no running process holds, newest first.
pub(crate) fn finish_abandoned(call: &Call, calls: Calls) -> Result<Vec<Observed>> {
    finish_those(call, Whose::Own, calls)
}

fn finish_those(call: &Call, whose: Whose, calls: Calls) -> Result<Vec<Observed>> {
    if call.dry_run || pending::names(call.store())?.is_empty() {
        return Ok(Vec::new());
    }
    let (opened, mut outcomes) = (call.open()?, Vec::new());
    for (name, pending) in pending::abandoned(call, whose)? {
        let (mut owner, mut update) = (call.for_session(pending.session.clone()), Update::default());
        owner.caller.approval = Approval::None;
        match (pending.closer, calls) {
            (Closer::HookAlone, Calls::MayGoOn) => continue,
            (_, Calls::HaveReturned) if pending.lingers => continue,
            (Closer::HookAlone, _) => pending::remove(&mut update, &name),
            (closer, _) => {
                // A command that runs Redraft has not been interrupted: it has come this far.
                let is_caller = (closer, calls) == (Closer::Hook, Calls::MayGoOn) && pending.is_running_redraft();
                let end = if is_caller { End::Seen(&Ending::default()) } else { End::Missed };
                outcomes.push(record_observed(&owner, &opened, &name, pending.clone(), end)?);
                if (closer, calls) != (Closer::Hook, Calls::MayGoOn) {
                    continue;
                }
                // This may be the call's own command, or the call may be waiting for a person's leave.
                let view = look(&PolicyGate::lenient(call)?, &opened, pending.files().as_deref(), &mut update)?;
                pending.resumed(view.snapshot, opened.git().stash()?).put(&opened, &mut update, &name)?;
            }
        }
        opened.commit(update)?;
    }
    outcomes.retain(|observed| observed.outcome.step.is_some());
    Ok(outcomes)
}

/// Like [`finish_abandoned`], for a command that goes on to act on the history.
pub(super) fn catch_up(call: &Call) -> Result<()> {
    let warnings = finish_abandoned(call, Calls::MayGoOn)?.into_iter().flat_map(|it| it.outcome.warnings);
    warnings.for_each(|warning| call.warnings().add(warning));
    Ok(())
}

/// How many of the session's commands were interrupted, and are yet to be recorded.
pub(super) fn count_abandoned(call: &Call) -> Result<usize> {
    Ok(pending::abandoned(call, Whose::Own)?
        .iter()
        .filter(|(_, pending)| pending.closer != Closer::HookAlone && !pending.lingers)
        .count())
}

fn record_disk(call: &Call, scope: &Scope, untracked: Untracked) -> Result<Observed> {
    let (files, gate) = (files_of(call, scope)?, PolicyGate::lenient(call)?);
    if call.dry_run && !call.store().has_repository() {
        let message = "a dry run cannot scan a folder that has no repository yet";
        return Err(Error::invalid(message, "Leave the dry run out: a checkpoint changes no file."));
    }
    let (opened, mut update) = (call.open()?, Update::default());
    session_to_write(call, opened.git())?.check_writable(opened.store(), opened.git())?;
    let view = look(&gate, &opened, files.as_deref(), &mut update)?;
    if update.saves_anything() {
        opened.commit(update)?;
    }
    let uncovered = found::uncovered(&call.repo, &view)?;
    Ok(Observed {
        outcome: record_found(call, &opened, gate, &view, (files.is_some(), untracked))?,
        flags: Vec::new(),
        uncovered,
    })
}
