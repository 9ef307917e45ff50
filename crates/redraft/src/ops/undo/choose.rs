//! Finds the steps that the next undo or redo takes back, from the history alone.

use std::ops::RangeInclusive;

use redraft_store::{RepoPath, Step, StepKind};

use crate::base::{Call, Code, Error, Remedy, Result};

/// Follows a walk from the newest step back, and knows which steps later ones have wholly taken back.
#[derive(Default)]
struct Standing(Vec<Step>);

impl Standing {
    /// `covers` tells whether the step is about all the paths in question.
    fn admits(&mut self, step: &Step, covers: bool) -> bool {
        self.0.retain(|later| later.reverses.as_ref().is_some_and(|range| *range.start() <= step.number));
        let stands = step.is_own() && !self.0.iter().any(|later| later.takes_back(step.number));
        if stands && covers && step.reverses.is_some() {
            self.0.push(Step { reverses: step.reverses.clone(), keeps: step.keeps.clone(), ..Step::default() });
        }
        stands
    }
}

/// Tells the steps that a caller may take back. A person may take any, and an agent only its own.
pub(super) fn reach(call: &Call) -> impl Fn(&Step) -> bool {
    |step| {
        !call.tracks_views
            || step.actor == call.actor
                && step.turn.as_ref().is_none_or(|turn| turn.starts_with(&call.conversation))
                && (step.by_agent || step.kind == StepKind::Edit && step.claim.is_none())
    }
}

fn is_walk(step: &Step) -> bool {
    matches!(step.kind, StepKind::Undo | StepKind::Redo)
}

pub(super) fn to_undo(
    mut history: impl Iterator<Item = Result<Step>>,
    whole_turn: bool,
    reaches: impl Fn(&Step) -> bool,
) -> Result<RangeInclusive<u64>> {
    let mut standing = Standing::default();
    let last = loop {
        let Some(step) = history.next().transpose()? else {
            let error = Error::new(Code::NothingToUndo, "the session has nothing left to undo", "");
            return Err(error.or(Remedy::ListSteps).or(Remedy::Redo));
        };
        if standing.admits(&step, step.only.is_empty()) && !is_walk(&step) && reaches(&step) {
            break step;
        }
    };
    let mut first = last.number;
    while let Some(step) = if whole_turn && last.turn.is_some() { history.next().transpose()? } else { None } {
        match step.is_own() && !is_walk(&step) && reaches(&step) {
            true if step.turn == last.turn => first = step.number,
            true => break,
            false => {}
        }
    }
    Ok(first..=last.number)
}

pub(super) fn to_redo(
    history: impl Iterator<Item = Result<Step>>,
    reaches: impl Fn(&Step) -> bool,
) -> Result<RangeInclusive<u64>> {
    let (mut standing, mut undone) = (Standing::default(), Vec::new());
    for step in history {
        let step = step?;
        let stands = standing.admits(&step, step.only.is_empty());
        match step.kind {
            _ if !reaches(&step) => {}
            StepKind::Edit => break,
            StepKind::Undo if stands => return Ok(step.number..=step.number),
            StepKind::Undo => undone.extend(step.reverses),
            // One that was undone and redone has become part of the past, like an edit.
            StepKind::Rollback | StepKind::Revert if undone.iter().any(|range| range.contains(&step.number)) => break,
            StepKind::Rollback | StepKind::Revert if stands => return Ok(step.number..=step.number),
            _ => {}
        }
    }
    let hint = "Redo follows an undo, rollback or revert, and a new edit clears it.";
    Err(Error::new(Code::NothingToUndo, "the session has nothing to redo", hint).or(Remedy::Revert))
}

/// Step `number`, if it took something back that is still gone.
pub(super) fn taking_back(
    history: impl Iterator<Item = Result<Step>>,
    number: u64,
    reaches: impl Fn(&Step) -> bool,
) -> Result<RangeInclusive<u64>> {
    let mut standing = Standing::default();
    for step in history.take_while(|step| !step.as_ref().is_ok_and(|step| step.number < number)) {
        let step = step?;
        let stands = standing.admits(&step, step.only.is_empty()) && reaches(&step);
        if stands && step.number == number && !matches!(step.kind, StepKind::Edit | StepKind::Redo) {
            return Ok(number..=number);
        }
    }
    let message = format!("step {number} took nothing back, or that has been brought back already");
    Err(Error::new(Code::NothingToUndo, message, "").or(Remedy::ListSteps))
}

/// The latest edit of the file at `path` that still stands.
pub(super) fn in_file(
    history: impl Iterator<Item = Result<Step>>,
    path: &RepoPath,
    reaches: impl Fn(&Step) -> bool,
) -> Result<Option<u64>> {
    let mut standing = Standing::default();
    for step in history {
        let step = step?;
        let covers = crate::ops::part::is_among(path, &step.only);
        let is_edit = standing.admits(&step, covers) && step.reverses.is_none() && step.claim.is_none();
        if is_edit && reaches(&step) && step.changes.iter().any(|change| change.path == *path) {
            return Ok(Some(step.number));
        }
    }
    Ok(None)
}
