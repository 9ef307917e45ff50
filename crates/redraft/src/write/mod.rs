//! The one function through which every step is written.

mod saver;
mod sorter;
pub(crate) mod subject;

use redraft_store::{
    Blob, Change, Git, Locked, Oid, Privacy, RefMove, RepoPath, Step, StepKind, Update, Version, shadow_ref,
};
use saver::Saver;
pub(crate) use sorter::PrivacyJudge;

use crate::{
    Code, Diff, Error, Outcome, Result, Session,
    line::StoredSession,
    observe::pending,
    plan::{ChangeSet, PlannedChange, PolicyGate, secret_mark},
    requests::Request,
};

/// What else is stored with a step, wholly or not at all.
#[derive(Default, Clone, Copy)]
pub(crate) enum Also<'a> {
    #[default]
    Nothing,
    Receipt(&'a Request),
    EndObservation(&'a str),
}

/// A step and the tree entries that it sets.
struct UnwrittenStep {
    step: Step,
    entries: Vec<(RepoPath, Blob)>,
}

impl Session {
    /// Puts `planned` into the work tree and onto the shadow branch, after an outside step for whatever it finds there
    /// that the branch does not have.
    pub(crate) fn append(
        &self,
        locked: &Locked<'_>,
        line: &StoredSession,
        planned: ChangeSet,
        also: Also<'_>,
    ) -> Result<Outcome> {
        let (store, git, gate) = (locked.store(), locked.git(), &planned.gate);
        check_not_hidden(git, &planned)?;
        let mut update = Update::default();
        let mut own = UnwrittenStep { step: planned.step.clone(), entries: Vec::new() };
        let saver = || Saver::new(gate, git, line, planned.changes());
        let mut outside = None;
        match own.step.kind {
            _ if planned.changes().is_empty() => {}
            StepKind::Outside => own = saver()?.save_found(&mut update)?,
            _ => {
                outside = Some(saver()?.save_all(&mut update, &mut own)?).filter(|found| !found.step.changes.is_empty())
            }
        }
        // An undo that finds its work already gone still counts, or the next one could not walk past it.
        let step = if !own.step.changes.is_empty() || matches!(own.step.kind, StepKind::Undo | StepKind::Redo) {
            if line.is_new {
                line.claim_name(locked)?;
                line.put_start(&mut update, self.name.is_none())?;
            }
            for (change, after) in own.step.changes.iter().zip(planned.changes()).filter(|_| own.step.is_own()) {
                if !planned.is_on_disk() {
                    update.change_file(change.clone(), after.after.clone(), None);
                }
                mark_secret(gate, &mut update, change)?;
            }
            put_steps(git, line, &mut update, outside, own)?
        } else {
            own.step
        };
        let has_more = match also {
            Also::Nothing => false,
            Also::Receipt(request) => {
                request.put_step(&mut update, &line.name, &step, &planned.warnings)?;
                request.has_id()
            }
            Also::EndObservation(name) => {
                pending::remove(&mut update, name);
                true
            }
        };
        if step.commit.is_some() || has_more {
            locked.commit(update)?;
        }
        let warnings = [self.workspace.take_warnings(), planned.warnings.clone()].concat();
        if !step.is_own() {
            return Ok(Outcome::new(line.name.clone(), &step, gate.diff_of_step(locked, &step)?, warnings));
        }
        if step.commit.is_some() {
            let by_hook = (step.kind == StepKind::Edit).then_some(step.observed && self.name.is_some());
            store.set_last_writer(&line.name, by_hook);
            pending::tell_of(store, &step.changes);
        }
        let mut files = Vec::new();
        for (saved, PlannedChange { path, before, after, .. }) in step.changes.iter().zip(planned.changes()) {
            if step.kind == StepKind::Edit {
                self.remember_view(Some(&line.name), path, after.content().map(|bytes| Version::of(bytes)));
            }
            files.push(gate.file_diff(path, before.clone(), after.clone(), crate::report::privacy_of(saved)));
        }
        Ok(Outcome::new(line.name.clone(), &step, Diff::new(files), warnings))
    }

    /// What [`Self::append`] would report of an outside step, whose changes are against the branch and not the disk.
    pub(crate) fn preview_found(
        &self,
        locked: &Locked<'_>,
        line: &StoredSession,
        found: &ChangeSet,
    ) -> Result<Outcome> {
        let mut update = Update::default();
        let step = Saver::new(&found.gate, locked.git(), line, found.changes())?.save_found(&mut update)?.step;
        locked.lend(&update);
        let diff = found.gate.diff_of_step(locked, &step)?;
        Ok(Outcome::new(line.name.clone(), &step, diff, self.workspace.take_warnings()))
    }

    /// What [`Self::append`] would report.
    pub(crate) fn preview(&self, planned: ChangeSet) -> Result<Outcome> {
        let (store, gate) = (self.workspace.store(), &planned.gate);
        let git = store.has_repository().then(|| store.git()).transpose()?;
        let line = git.as_ref().map(|git| self.line_to_write(git)).transpose()?;
        match &line {
            Some(line) => line.check_tree(store)?,
            None => store.check_may_make_repository()?,
        }
        git.iter().try_for_each(|git| check_not_hidden(git, &planned))?;
        let mut sorter =
            git.as_ref().zip(line.as_ref()).map(|(git, line)| PrivacyJudge::new(gate, git, line)).transpose()?;
        let mut files = Vec::new();
        for change in planned.changes() {
            let why = PrivacyJudge::judge(gate, sorter.as_mut(), change)?;
            files.push(gate.file_diff(&change.path, change.before.clone(), change.after.clone(), why));
        }
        let warnings = [self.workspace.take_warnings(), planned.warnings.clone()].concat();
        Ok(Outcome::new(self.name_to_write(git.as_ref())?, &planned.step, Diff::new(files), warnings))
    }
}

/// A new file would replace, unseen, one that a sparse checkout leaves out.
fn check_not_hidden(git: &Git, planned: &ChangeSet) -> Result<()> {
    let is_new = |change: &&PlannedChange| {
        planned.step.kind == StepKind::Edit && !planned.is_on_disk() && change.before.is_absent()
    };
    let Some(path) = git.first_hidden(planned.changes().iter().filter(is_new).map(|change| &change.path))? else {
        return Ok(());
    };
    let message = format!("{} already exists, but the sparse checkout hides it", planned.gate.workspace().show(path));
    Err(Error::new(Code::AlreadyExists, message, "Bring it in with `git sparse-checkout add`, then edit it."))
}

/// Commits the steps and adds the move of the branch to `update`. Gives the own step with its number and commit.
fn put_steps(
    git: &Git,
    line: &StoredSession,
    update: &mut Update,
    outside: Option<UnwrittenStep>,
    own: UnwrittenStep,
) -> Result<Step> {
    let (mut parent, mut number): (Option<Oid>, _) = (line.head()?, line.length(git)?);
    let mut tree = git.tree_of(parent)?;
    let mut commit = |UnwrittenStep { mut step, entries }| -> Result<Step> {
        number += 1;
        (step.number, step.parent) = (number, parent);
        if step.subject.is_empty() {
            step.subject = subject::describe(&step);
        }
        tree = git.edit_tree(tree, entries.iter().map(|(path, blob)| (path, blob.clone())))?;
        parent = Some(git.write_step(&mut step, tree)?);
        Ok(step)
    };
    let outside = outside.map(&mut commit).transpose()?;
    let own = commit(own)?;
    update.log_steps(&line.record, &outside.into_iter().chain([own.clone()]).collect::<Vec<_>>())?;
    update.move_ref(RefMove { name: shadow_ref(&line.name), old: line.tip, new: own.commit, reason: None });
    Ok(own)
}

/// A secret that has moved to an innocent name stays secret there until that file is gone.
fn mark_secret(gate: &PolicyGate, update: &mut Update, change: &Change) -> Result<()> {
    let is_due = change.after.privacy() == Some(Privacy::Secret) && !gate.is_secret_name(&change.path);
    let mark = || secret_mark(gate.workspace().store().layout(), &change.path);
    match (is_due, gate.is_marked(&change.path)?) {
        (true, false) => update.put_json(mark(), &true)?,
        (false, true) => update.remove_json(mark()),
        _ => {}
    }
    Ok(())
}
