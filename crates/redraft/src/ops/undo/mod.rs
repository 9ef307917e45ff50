//! Undo, redo, rollback and revert: each merges the inverse of some own steps onto the disk, as a new step.

mod choose;
mod conflict;
mod hunks;
mod options;

use std::{ops::RangeInclusive, path::Path};

use redraft_policy::Access;
use redraft_store::{Kind, Node, Privacy, Reader, RepoPath, Step, StepKind, Update};

use super::observe::{catch_up, count_abandoned};
use crate::{
    base::{Attempt, Call, Code, Error, Remedy, Result, drive, report::Outcome, some_of},
    commit::{self, receipts::Request},
    history::{
        FileHistory, StoredSession, find, find_to_write, histories, not_started, refusals::record_refusal, turns,
    },
    plan::{Draft, Links},
};
use conflict::conflict;
pub use options::{Restore, Undo};

/// What a caller has asked to take back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reversal<'a> {
    Undo,
    Turn,
    Redo,
    Rollback(u64),
    Revert(u64),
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
            Self::Rollback(step) => (StepKind::Rollback, format!("rollback {step}")),
            Self::Revert(step) => (StepKind::Revert, format!("revert {step}")),
            Self::File(_) => (StepKind::Revert, "undo file".into()),
        }
    }

    /// The steps that it takes back.
    fn range(self, call: &Call, reader: &Reader<'_>, stored: &StoredSession) -> Result<RangeInclusive<u64>> {
        match self {
            Self::Undo | Self::Turn => choose::to_undo(stored.history(reader)?, self == Self::Turn),
            Self::Redo => choose::to_redo(stored.history(reader)?),
            Self::Rollback(step) => {
                stored.check_step(reader.git(), step)?;
                Ok(step + 1..=stored.length(reader.git())?)
            }
            Self::Revert(0) => Err(not_own(0)),
            Self::Revert(step) => stored.check_step(reader.git(), step).map(|()| step..=step),
            Self::File(path) => {
                let step = choose::in_file(stored.history(reader)?, path)?;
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
    catch_up(call)?.into_iter().for_each(|warning| call.warnings().add(warning));
    if call.dry_run && count_abandoned(call)? > 0 {
        call.warnings().add("an interrupted command is recorded first, so a real run may take back other work".into());
    }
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

fn attempt(call: &Call, reversal: Reversal<'_>, options: &Restore, request: &Request) -> Result<Attempt<Outcome>> {
    let (kind, _) = reversal.describe();
    let walks = matches!(kind, StepKind::Undo | StepKind::Redo);
    let missing = if walks || call.name.is_none() { Code::NothingToUndo } else { Code::NotFound };
    let (opened, stored) = find_to_write(call)?.ok_or_else(|| not_started(call, missing))?;
    if let Some(first) = request.first_result(call, Some(&opened))? {
        return Ok(Attempt::Done(first));
    }
    stored.check_open()?;
    stored.check_tree(opened.store())?;
    let range = reversal.range(call, &opened, &stored)?;
    let steps = stored.steps_after(&opened, range.start() - 1)?;
    if kind == StepKind::Revert && !steps.first().is_some_and(Step::is_own) {
        return Err(not_own(*range.start()));
    }
    call.refresh_policy();
    let mut draft = Draft::new(call)?;
    draft.files.unlimited();
    let only = options.paths.iter().map(|path| Ok(draft.locate(path, Links::Keep)?.0)).collect::<Result<Vec<_>>>()?;
    options.check_file(&mut draft, &only)?;
    let (histories, only) = select(&draft, histories(&steps, &range)?, only)?;
    restore(&mut draft, &opened, &histories, &steps, options)?;
    draft.step =
        Step { kind, subject: subject(kind, &range, &steps, &only), reverses: Some(range), only, ..draft.step };
    if let (Some(lines), [path]) = (&options.lines, draft.step.only.as_slice()) {
        // Part of a step still stands, so this one claims to take back none.
        let subject = format!("Revert lines {}-{} of {}", lines.start(), lines.end(), path.in_commit());
        draft.step = Step { subject, reverses: None, only: Vec::new(), ..draft.step };
    } else if !histories.iter().any(|history| draft.files.has_changed(history.path)) && !histories.is_empty() {
        draft.warnings.push("no file changed: that work was already gone from the disk".into());
    }
    let latest = turns::latest(call.store(), &stored.name)?.filter(|_| reversal == Reversal::Turn);
    if latest.is_some() && steps.iter().all(|step| step.turn != latest) {
        draft.warnings.push("the latest prompt left no step, so this was an earlier turn".into());
    }
    let named = call.for_session(Some(stored.name.clone()));
    commit::append_unless_dry(&named, &opened, &stored, draft.finish()?, Update::default(), Some(request))
}

fn not_own(step: u64) -> Error {
    let hint = "Only the session's own steps can be taken back.";
    Error::invalid(format!("step {step} is not the session's own work"), hint).or(Remedy::ListSteps)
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
        StepKind::Revert if !only.is_empty() => format!("Revert step {first} in {paths}"),
        StepKind::Rollback => format!("Roll back to step {}", first - 1),
        StepKind::Revert => format!("Revert step {first}: {quoted}"),
        StepKind::Redo => format!("Redo what step {first} took back"),
        _ if first == last => format!("Undo step {first}: {quoted}"),
        _ => format!("Undo steps {first} to {last}"),
    }
}

/// The histories at or below `only`, or all if it is empty; and the paths to record as the step's limit.
fn select<'a>(
    draft: &Draft,
    mut histories: Vec<FileHistory<'a>>,
    only: Vec<RepoPath>,
) -> Result<(Vec<FileHistory<'a>>, Vec<RepoPath>)> {
    if only.is_empty() || only.contains(&RepoPath::default()) {
        return Ok((histories, Vec::new()));
    }
    for path in &only {
        draft.gate.check_place(path)?;
        if !histories.iter().any(|history| history.path.below(path).is_some()) {
            let path = draft.show(path);
            let error =
                Error::new(Code::NotFound, format!("those steps did not change {path}"), "Paths are taken literally.");
            return Err(error.or(Remedy::ListSteps).at(&path));
        }
    }
    // A directory that was made for the file goes with it, if it is then empty.
    histories.retain(|history| {
        only.iter()
            .any(|path| history.path.below(path).is_some() || history.is_dir() && path.below(history.path).is_some())
    });
    Ok((histories, only))
}

/// Plans each path's way back. `steps` run from the first to be taken back to the tip.
fn restore(
    draft: &mut Draft,
    reader: &Reader<'_>,
    histories: &[FileHistory<'_>],
    steps: &[Step],
    options: &Restore,
) -> Result<()> {
    let force = options.force;
    let mut filters = reader.git().filters()?;
    let (mut conflicts, mut targets) = (Vec::new(), Vec::new());
    for history in histories {
        let now = draft.files.get(history.path)?;
        let back = match history.take_back(reader, &mut filters, &now)? {
            Some(back) => back,
            // Whoever put a file in place of a directory has already seen to that directory.
            None if history.is_dir() => continue,
            None if force => history.origin(reader, &mut filters)?,
            None => {
                conflicts.push(history);
                continue;
            }
        };
        let back = options.lines.iter().fold(back, |back, lines| hunks::take_back(&now, back, lines));
        if back != now {
            // What the policy could not prevent, it must not keep in place.
            match history.is_flagged() {
                true => draft.gate.check_place(history.path)?,
                false => draft.gate.check_forbidden(history.path, Access::Restore)?,
            }
            if let Some((source, _)) = history.moved_from().filter(|_| back.is_absent())
                && histories.binary_search_by(|other| other.path.cmp(source)).is_err()
            {
                let [source, path] = [source, history.path].map(|path| draft.show(path));
                draft
                    .warnings
                    .push(format!("{path} was moved from {source}, which is gone until you take that back too"));
            }
            targets.push((history, now, back));
        }
    }
    // From the inside out, so that each directory is as empty as it will get.
    for (history, now, back) in
        targets.iter().rev().filter(|(_, now, back)| now.is_dir() != back.is_dir() || back.is_absent())
    {
        if !now.is_dir() || draft.files.children(history.path)?.is_empty() {
            draft.files.put(history.path, Node::Absent)?;
        } else if !back.is_absent() {
            conflicts.push(history);
        }
    }
    for (history, _, back) in targets {
        if let Some(why) = history.privacy().filter(|why| matches!(why, Privacy::Secret | Privacy::Ignored)) {
            draft.files.keep_private(history.path, why)?;
        }
        if back.is_absent() || (!back.is_dir() && draft.files.kind(history.path)? == Kind::Dir) {
            continue;
        }
        match draft.files.obstacle(history.path)? {
            Some(_) if !force => conflicts.push(history),
            obstacle => {
                for file in obstacle.iter() {
                    draft.gate.check_forbidden(file, Access::Restore)?;
                    draft.files.put(file, Node::Absent)?;
                }
                draft.files.put(history.path, back)?;
            }
        }
    }
    if conflicts.is_empty() { Ok(()) } else { Err(conflict(draft, &conflicts, steps, force)) }
}
