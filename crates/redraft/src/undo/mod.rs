//! Undo, redo, rollback and revert: each merges the inverse of some own steps onto the disk, as a new step.

mod choose;
mod conflict;
mod hunks;
mod options;
pub(crate) mod trail;

use std::ops::RangeInclusive;

use redraft_policy::Access;
use redraft_store::{Kind, Locked, Node, Privacy, RepoPath, Step, StepKind};

use crate::{
    Code, Error, Outcome, Result, Session,
    error::{replanning, some_of},
    line::StoredSession,
    plan::{Draft, Links},
    write::Also,
};
use conflict::conflict;
pub use options::{Restore, Undo};
use trail::FileHistory;

/// What a caller has asked to take back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reversal {
    Undo,
    Turn,
    Redo,
    Rollback(u64),
    Revert(u64),
    /// One file's latest edit.
    File,
}

impl Reversal {
    /// The step that it makes, and its name in a request's receipt.
    fn describe(self) -> (StepKind, String) {
        match self {
            Self::Undo => (StepKind::Undo, "undo".into()),
            Self::Turn => (StepKind::Undo, "undo turn".into()),
            Self::Redo => (StepKind::Redo, "redo".into()),
            Self::Rollback(step) => (StepKind::Rollback, format!("rollback {step}")),
            Self::Revert(step) => (StepKind::Revert, format!("revert {step}")),
            Self::File => (StepKind::Revert, "undo file".into()),
        }
    }
}

impl Session {
    /// Takes back the latest own step that still stands. Repeating it walks back, as in an editor.
    ///
    /// Lines that someone else wrote stay, even in the same file. If they overlap the step's, the error is
    /// [`Code::Conflict`] and nothing is written.
    pub fn undo(&self, options: Undo) -> Result<Outcome> {
        self.reverse(Reversal::Undo, &options.0, |locked, line| choose::to_undo(line.history(locked)?, false))
    }

    /// Like [`Self::undo`], for every step of the latest [turn](Self::with_turn).
    pub fn undo_turn(&self, options: Undo) -> Result<Outcome> {
        self.reverse(Reversal::Turn, &options.0, |locked, line| choose::to_undo(line.history(locked)?, true))
    }

    /// Brings back what the latest undo, rollback or revert took. After a new edit there is nothing to redo.
    pub fn redo(&self, options: Undo) -> Result<Outcome> {
        self.reverse(Reversal::Redo, &options.0, |locked, line| choose::to_redo(line.history(locked)?))
    }

    /// Takes back every own step after `step`. Step 0 is the start of the session.
    pub fn rollback(&self, step: u64, options: Restore) -> Result<Outcome> {
        self.reverse(Reversal::Rollback(step), &options, |locked, line| {
            line.check_step(locked.git(), step)?;
            Ok(step + 1..=line.length(locked.git())?)
        })
    }

    /// Takes back one own step, and keeps the later ones.
    pub fn revert(&self, step: u64, options: Restore) -> Result<Outcome> {
        self.reverse(Reversal::Revert(step), &options, |locked, line| {
            line.check_step(locked.git(), step)?;
            if step == 0 { Err(not_own(step)) } else { Ok(step..=step) }
        })
    }

    pub(crate) fn reverse(
        &self,
        reversal: Reversal,
        options: &Restore,
        choose: impl Fn(&Locked<'_>, &StoredSession) -> Result<RangeInclusive<u64>>,
    ) -> Result<Outcome> {
        let (kind, asked) = reversal.describe();
        let (request, walks) = (options.request(self, &asked), matches!(kind, StepKind::Undo | StepKind::Redo));
        self.workspace.store().settle()?;
        if let Some(first) = request.first_result(self, None)? {
            return Ok(first);
        }
        self.catch_up()?.into_iter().for_each(|warning| self.workspace.store().notice(warning));
        let attempt = || {
            let missing = if walks || self.name.is_none() { Code::NothingToUndo } else { Code::NotFound };
            let (locked, line) = self.find()?.ok_or_else(|| self.not_started(missing))?;
            if let Some(first) = request.first_result(self, Some(&locked))? {
                return Ok(first);
            }
            line.check_open()?;
            line.check_tree(locked.store())?;
            let range = choose(&locked, &line)?;
            let steps = line.steps_after(&locked, range.start() - 1)?;
            if kind == StepKind::Revert && !steps.first().is_some_and(Step::is_own) {
                return Err(not_own(*range.start()));
            }
            let mut draft = Draft::new(self)?;
            draft.files.unlimited();
            let only =
                options.paths.iter().map(|path| Ok(draft.locate(path, Links::Keep)?.0)).collect::<Result<Vec<_>>>()?;
            options.check_file(&mut draft, &only)?;
            let (trails, only) = select(&draft, trail::trails(&steps, &range)?, only)?;
            restore(&mut draft, &locked, &trails, &steps, options)?;
            draft.step =
                Step { kind, subject: subject(kind, &range, &steps, &only), reverses: Some(range), only, ..draft.step };
            if let (Some(lines), [path]) = (&options.lines, draft.step.only.as_slice()) {
                // Part of a step still stands, so this one claims to take back none.
                let subject =
                    format!("Revert lines {}-{} of {}", lines.start(), lines.end(), crate::write::subject::name(path));
                draft.step = Step { subject, reverses: None, only: Vec::new(), ..draft.step };
            } else if !trails.iter().any(|trail| draft.files.has_changed(trail.path)) && !trails.is_empty() {
                draft.warnings.push("no file changed: that work was already gone from the disk".into());
            }
            if reversal == Reversal::Turn && crate::turns::skips_latest(self, &line.name, &steps) {
                draft.warnings.push("the latest prompt left no step, so this was an earlier turn".into());
            }
            let named = Self { name: Some(line.name.clone()), ..self.clone() };
            if self.dry_run {
                named.preview(draft.finish()?)
            } else {
                named.append(&locked, &line, draft.finish()?, Also::Receipt(&request))
            }
        };
        replanning(attempt).map_err(|error| self.explain(error))
    }
}

fn not_own(step: u64) -> Error {
    let hint = "Only the session's own steps can be taken back; `redraft log` shows which those are.";
    Error::invalid(format!("step {step} is not the session's own work"), hint)
}

fn subject(kind: StepKind, range: &RangeInclusive<u64>, steps: &[Step], only: &[RepoPath]) -> String {
    let paths = some_of(only.iter().map(crate::write::subject::name), 2);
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

/// The trails at or below `only`, or all if it is empty; and the paths to record as the step's limit.
fn select<'a>(
    draft: &Draft,
    mut trails: Vec<FileHistory<'a>>,
    only: Vec<RepoPath>,
) -> Result<(Vec<FileHistory<'a>>, Vec<RepoPath>)> {
    if only.is_empty() || only.contains(&RepoPath::default()) {
        return Ok((trails, Vec::new()));
    }
    for path in &only {
        draft.gate.check_place(path)?;
        if !trails.iter().any(|trail| trail.path.below(path).is_some()) {
            let hint = "Paths are taken literally; `redraft log` shows those that each step changed.";
            return Err(Error::new(Code::NotFound, format!("those steps did not change {}", draft.show(path)), hint));
        }
    }
    // A directory that was made for the file goes with it, if it is then empty.
    trails.retain(|trail| {
        only.iter().any(|path| trail.path.below(path).is_some() || trail.is_dir() && path.below(trail.path).is_some())
    });
    Ok((trails, only))
}

/// Plans each path's way back. `steps` run from the first to be taken back to the tip.
fn restore(
    draft: &mut Draft,
    locked: &Locked<'_>,
    trails: &[FileHistory<'_>],
    steps: &[Step],
    options: &Restore,
) -> Result<()> {
    let force = options.force;
    let mut filters = locked.git().filters()?;
    let (mut conflicts, mut targets) = (Vec::new(), Vec::new());
    for trail in trails {
        let now = draft.files.get(trail.path)?;
        let back = match trail.take_back(locked, &mut filters, &now)? {
            Some(back) => back,
            // Whoever put a file in place of a directory has already seen to that directory.
            None if trail.is_dir() => continue,
            None if force => trail.origin(locked, &mut filters)?,
            None => {
                conflicts.push(trail);
                continue;
            }
        };
        let back = options.lines.iter().fold(back, |back, lines| hunks::take_back(&now, back, lines));
        if back != now {
            // What the policy could not prevent, it must not keep in place.
            match trail.is_flagged() {
                true => draft.gate.check_place(trail.path)?,
                false => draft.gate.check_forbidden(trail.path, Access::Restore)?,
            }
            if let Some((source, _)) = trail.moved_from().filter(|_| back.is_absent())
                && trails.binary_search_by(|other| other.path.cmp(source)).is_err()
            {
                let [source, path] = [source, trail.path].map(|path| draft.show(path));
                draft
                    .warnings
                    .push(format!("{path} was moved from {source}, which is gone until you take that back too"));
            }
            targets.push((trail, now, back));
        }
    }
    // From the inside out, so that each directory is as empty as it will get.
    for (trail, now, back) in
        targets.iter().rev().filter(|(_, now, back)| now.is_dir() != back.is_dir() || back.is_absent())
    {
        if !now.is_dir() || draft.files.children(trail.path)?.is_empty() {
            draft.files.put(trail.path, Node::Absent)?;
        } else if !back.is_absent() {
            conflicts.push(trail);
        }
    }
    for (trail, _, back) in targets {
        if let Some(why) = trail.privacy().filter(|why| matches!(why, Privacy::Secret | Privacy::Ignored)) {
            draft.files.keep_private(trail.path, why)?;
        }
        if back.is_absent() || (!back.is_dir() && draft.files.kind(trail.path)? == Kind::Dir) {
            continue;
        }
        match draft.files.obstacle(trail.path)? {
            Some(_) if !force => conflicts.push(trail),
            obstacle => {
                for file in obstacle.iter() {
                    draft.gate.check_forbidden(file, Access::Restore)?;
                    draft.files.put(file, Node::Absent)?;
                }
                draft.files.put(trail.path, back)?;
            }
        }
    }
    if conflicts.is_empty() { Ok(()) } else { Err(conflict(draft, &conflicts, steps, force)) }
}
