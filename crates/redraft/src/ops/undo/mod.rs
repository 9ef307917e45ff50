//! Undo, redo, rollback and revert: each takes some own steps' changes out of the files on disk, as a new step.

mod choose;
mod conflict;
mod options;
mod restore;

use std::{ops::RangeInclusive, path::Path};

use redraft_policy::Access;
use redraft_store::{Reader, RepoPath, Step, StepKind, Update};

use super::{
    attention::{Attention, unsettled},
    observe::catch_up,
    survey::Survey,
    work::Work,
};
use crate::{
    base::{Attempt, Call, Code, Error, Opened, Remedy, Result, drive, report::Outcome, some_of},
    commit::{self, receipts::Request},
    history::{
        Selection, StoredSession, check_name, find, find_to_write, not_started, refusals::record_refusal,
        session_to_write, turns, unstarted,
    },
    plan::{Draft, Links},
};
pub use options::{Restore, Undo};
use restore::Restoring;

/// What a caller has asked to take back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reversal<'a> {
    Undo,
    Turn,
    Redo,
    RedoStep(u64),
    Rollback(u64),
    /// The first step and the last.
    Revert(u64, u64),
    RevertTurn(&'a str),
    /// One file's latest edit.
    File(&'a RepoPath),
}

impl Reversal<'_> {
    /// The step that it makes, and its name in a request's receipt.
    fn describe(self) -> (StepKind, String) {
        match self {
            Self::Undo => (StepKind::Undo, "undo".into()),
            Self::Turn => (StepKind::Undo, "undo turn".into()),
            Self::Redo => (StepKind::Redo, "redo".into()),
            Self::RedoStep(step) => (StepKind::Redo, format!("redo {step}")),
            Self::Rollback(step) => (StepKind::Rollback, format!("rollback {step}")),
            Self::Revert(first, last) if first == last => (StepKind::Revert, format!("revert {first}")),
            Self::Revert(first, last) => (StepKind::Revert, format!("revert {first}-{last}")),
            Self::RevertTurn(turn) => (StepKind::Revert, format!("revert turn {turn}")),
            Self::File(_) => (StepKind::Revert, "undo file".into()),
        }
    }

    /// The steps that it takes back.
    fn range(self, call: &Call, reader: &Reader<'_>, stored: &StoredSession) -> Result<RangeInclusive<u64>> {
        match self {
            Self::Undo | Self::Turn => {
                choose::to_undo(stored.history(reader)?, self == Self::Turn, choose::reach(call))
            }
            Self::Redo => choose::to_redo(stored.history(reader)?, choose::reach(call)),
            Self::RedoStep(step) => choose::taking_back(stored.history(reader)?, step, choose::reach(call)),
            Self::Rollback(step) => {
                stored.check_step(reader.git(), step)?;
                Ok(step + 1..=stored.length(reader.git())?)
            }
            Self::Revert(0, _) => Err(not_own(&(0..=0))),
            Self::Revert(first, last) => stored.check_steps(reader.git(), &(first..=last)).map(|()| first..=last),
            Self::RevertTurn(turn) => {
                let (steps, none) = (stored.all_steps(reader)?, stored.length(reader.git())? + 1);
                let mut numbers =
                    steps.iter().filter(|it| it.is_own() && it.turn.as_deref() == Some(turn)).map(|it| it.number);
                let first = numbers.next();
                Ok(first.unwrap_or(none)..=numbers.next_back().or(first).unwrap_or(0))
            }
            Self::File(path) => {
                let step = choose::in_file(stored.history(reader)?, path, choose::reach(call))?;
                step.map(|step| step..=step).ok_or_else(|| no_edit_of(call, path))
            }
        }
    }
}

pub(crate) fn reverse(call: &Call, reversal: Reversal<'_>, options: &Restore) -> Result<Outcome> {
    let request = options.request(call, &reversal.describe().1);
    call.await_update()?;
    if let Some(first) = request.first_result(call, None)? {
        return Ok(first);
    }
    catch_up(call)?;
    if reversal == Reversal::Rollback(0)
        && options.from.is_none()
        && let Some(name) = unstarted(call)?
    {
        return Ok(Outcome::new(name, &Step::default(), Default::default(), call.warnings().take()));
    }
    super::committed::refresh_shown(call);
    drive(|| call.planning(|| attempt(call, reversal, options, &request))).map_err(|error| record_refusal(call, error))
}

/// Takes back, in one file, the latest of the session's edits to it that still stands.
pub(crate) fn undo_file(call: &Call, path: &Path) -> Result<Outcome> {
    let draft = Draft::new(call)?;
    let (key, _) = draft.locate(path, Links::Follow)?;
    draft.gate.check_forbidden(&key, Access::Restore)?;
    find(call)?.ok_or_else(|| no_edit_of(call, &key))?;
    reverse(call, Reversal::File(&key), &Restore::new().path(call.store().work_tree().path(&key)))
}

/// The session that gets the new step, and the other one whose steps it takes back, if any.
fn sessions<'a>(
    call: &'a Call,
    kind: StepKind,
    from: Option<&str>,
) -> Result<(Opened<'a>, StoredSession, Option<StoredSession>)> {
    let (opened, stored, other) = if let Some(name) = from {
        check_name(name)?;
        let named = call.for_session(Some(name.into()));
        drop(crate::history::require(&named)?);
        let opened = call.open()?;
        let other = StoredSession::load(opened.store(), opened.git(), name)?
            .ok_or_else(|| not_started(&named, Code::NotFound))?;
        let stored = session_to_write(call, opened.git())?;
        let other = Some(other).filter(|other| other.record.id != stored.record.id);
        (opened, stored, other)
    } else {
        let walks = matches!(kind, StepKind::Undo | StepKind::Redo);
        let missing = if walks || call.name.is_none() { Code::NothingToUndo } else { Code::NotFound };
        let (opened, stored) = find_to_write(call)?.ok_or_else(|| not_started(call, missing))?;
        (opened, stored, None)
    };
    Ok((opened, stored, other))
}

fn attempt(call: &Call, reversal: Reversal<'_>, options: &Restore, request: &Request) -> Result<Attempt<Outcome>> {
    let (mut kind, _) = reversal.describe();
    let (opened, stored, other) = sessions(call, kind, options.from.as_deref())?;
    if let Some(first) = request.first_result(call, Some(&opened))? {
        return Ok(Attempt::Done(first));
    }
    stored.check_open()?;
    stored.check_writable(opened.store(), opened.git())?;
    let source = other.as_ref().unwrap_or(&stored);
    let range = reversal.range(call, &opened, source)?;
    let mut steps = source.steps_after(&opened, range.start() - 1)?;
    steps.iter_mut().filter(|_| !source.is_open()).for_each(|step| step.incomplete = false);
    let in_range = || steps.iter().filter(|step| range.contains(&step.number));
    let is_of_other_turn =
        |step: &Step| matches!(reversal, Reversal::RevertTurn(turn) if step.turn.as_deref() != Some(turn));
    let is_kept = |step: &&Step| step.is_own() && (is_of_other_turn(step) || !choose::reach(call)(step));
    let keeps: Vec<_> = in_range().filter(is_kept).map(|step| step.number).collect();
    if matches!(reversal, Reversal::Revert(..))
        && !keeps.is_empty()
        && keeps.len() == in_range().filter(|it| it.is_own()).count()
    {
        return Err(
            Error::invalid("that step is not yours", "You can take back only your own steps.").or(Remedy::ListSteps)
        );
    }
    let is_taken = |number| range.contains(&number) && keeps.binary_search(&number).is_err();

    call.refresh_policy();
    let mut draft = Draft::new(call)?;
    draft.files.unlimited();
    let mut only = options.part.locate(&draft)?;
    options.check_file(&mut draft, &only)?;
    if only.contains(&RepoPath::default()) {
        only.clear();
    }
    let selection = Selection { steps: &is_taken, lines: options.part.lines.as_slice() };
    let restoring = Restoring { reader: &opened, source, options, only: &only, selection, floor: *range.start() };
    let had_changes = restoring.plan(&mut draft, &steps)?;
    if matches!(reversal, Reversal::Revert(..)) && !had_changes && !in_range().any(Step::is_own) {
        return Err(not_own(&range));
    }
    if let Some(other) = &other {
        let gate = draft.gate.without_questions();
        let (work, survey) = (Work::of(&opened, &gate, other)?, Survey::to_undo(&opened, &gate, other));
        draft.step.borrowed = Attention { survey: &survey, gate: &gate, work: &work }.brought_back(&mut draft)?;
    }
    let mut subject = subject(kind, &range, &steps, &only);
    // Taking back a claim changes no file, and has to count all the same.
    if kind == StepKind::Revert
        && other.is_none()
        && range.start() == range.end()
        && in_range().all(|step| step.claim.is_some())
    {
        kind = StepKind::Undo;
    }
    let had_changes =
        had_changes && in_range().any(|step| step.is_own() && step.claim.is_none() && !step.changes.is_empty());
    match (&options.part.lines, only.as_slice()) {
        (Some(lines), [path]) => {
            subject = format!("Revert lines {}-{} of {}", lines.start(), lines.end(), path.in_commit())
        }
        _ if had_changes && !draft.files.has_changes() && options.resolutions.0.is_empty() => {
            draft.warnings.push("no file changed: that work was already gone from the disk".into());
        }
        _ => {}
    }
    draft.step = match &other {
        Some(other) => Step { kind, subject: format!("{subject} (of session {})", other.name), ..draft.step },
        // Part of a step still stands, so this one claims to take back none.
        None if options.part.lines.is_some() => Step { kind, subject, ..draft.step },
        None => Step { kind, subject, reverses: Some(range), keeps, only, ..draft.step },
    };
    let unsure: std::collections::BTreeSet<_> = unsettled(&steps).into_iter().map(|it| &it.1.path).collect();
    if !unsure.is_empty() {
        let paths = some_of(unsure.into_iter().map(|path| call.repo.show(path)), 10);
        draft.warnings.push(format!("the unsure changes to {paths} stay, unless they are adopted first"));
    }
    let latest = turns::latest(call.store(), &stored.name)?.filter(|_| reversal == Reversal::Turn);
    if latest.is_some() && steps.iter().all(|step| step.turn != latest) {
        draft.warnings.push("the latest prompt left no step, so this was an earlier turn".into());
    }
    let named = if stored.is_new { call.clone() } else { call.for_session(Some(stored.name.clone())) };
    commit::append_unless_dry(&named, &opened, &stored, draft.finish()?, Update::default(), Some(request))
}

fn not_own(steps: &RangeInclusive<u64>) -> Error {
    let message = match (steps.start(), steps.end()) {
        (first, last) if first == last => format!("step {first} is not the session's own work"),
        (first, last) => format!("steps {first} to {last} are not the session's own work"),
    };
    Error::invalid(message, "Only the session's own steps can be taken back, so adopt an unsure one first.")
        .or(Remedy::ListSteps)
}

fn no_edit_of(call: &Call, path: &RepoPath) -> Error {
    let path = call.repo.show(path);
    let message = format!("the session has no edit of {path} left to undo");
    Error::new(Code::NothingToUndo, message, "Check the path, or edit the file.").at(&path)
}

fn subject(kind: StepKind, range: &RangeInclusive<u64>, steps: &[Step], only: &[RepoPath]) -> String {
    let paths = some_of(only.iter().map(RepoPath::in_commit), 2);
    let (first, last) = (range.start(), range.end());
    let quoted = steps.first().map_or("", |step| &step.subject);
    let quoted: String = quoted.chars().take(120).collect();
    match kind {
        StepKind::Rollback if !only.is_empty() => format!("Roll back {paths} to step {}", first - 1),
        StepKind::Revert if first != last && !only.is_empty() => format!("Revert steps {first} to {last} in {paths}"),
        StepKind::Revert if first != last => format!("Revert steps {first} to {last}"),
        StepKind::Revert if !only.is_empty() => format!("Revert step {first} in {paths}"),
        StepKind::Rollback => format!("Roll back to step {}", first - 1),
        StepKind::Revert => format!("Revert step {first}: {quoted}"),
        StepKind::Redo => format!("Redo what step {first} took back"),
        _ if first == last => format!("Undo step {first}: {quoted}"),
        _ => format!("Undo steps {first} to {last}"),
    }
}
