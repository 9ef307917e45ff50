//! The one function through which every step is written.

pub(crate) mod receipts;
mod saver;
pub(crate) mod subject;

use receipts::Request;
use redraft_store::{
    Blob, Change, Git, Locked, Oid, Privacy, Reader, RefMove, RepoPath, Step, StepKind, Update, shadow_ref,
};
use saver::Saver;

use crate::{
    base::{
        Attempt, Call, Code, Error, Opened, Result, done,
        report::{Diff, Outcome, privacy_of},
    },
    history::{StoredSession, name_to_write, session_to_write},
    plan::{ChangeSet, PlannedChange, PolicyGate, PrivacyJudge, secret_mark},
};

/// A step and the tree entries that it sets.
struct UnwrittenStep {
    step: Step,
    entries: Vec<(RepoPath, Blob)>,
}

/// Puts `planned` into the work tree and onto the shadow branch, after an outside step for whatever it finds there
/// that the branch does not have. The records in `update`, and the request's receipt, are stored with it or not at all.
pub(crate) fn append(
    call: &Call,
    locked: &Locked<'_>,
    stored: &StoredSession,
    planned: ChangeSet,
    mut update: Update,
    request: Option<&Request>,
) -> Result<Attempt<Outcome>> {
    let _span = tracing::debug_span!("commit", paths = planned.changes().len()).entered();
    let (git, gate) = (locked.git(), &planned.gate);
    let has_records = update.saves_anything() || request.is_some_and(Request::has_id);
    check_not_hidden(git, &planned)?;
    let mut own = UnwrittenStep { step: planned.step.clone(), entries: Vec::new() };
    let saver = || Saver::new(gate, git, stored, planned.changes());
    let mut outside = None;
    match own.step.kind {
        _ if planned.changes().is_empty() => {}
        StepKind::Outside => own = saver()?.save_found(&mut update)?,
        _ => outside = Some(saver()?.save_all(&mut update, &mut own)?).filter(|found| !found.step.changes.is_empty()),
    }
    // An undo that finds its work already gone still counts, or the next one could not walk past it.
    let step = if !own.step.changes.is_empty() || matches!(own.step.kind, StepKind::Undo | StepKind::Redo) {
        if stored.is_new {
            stored.claim_name(locked)?;
            stored.put_start(&mut update, call.name.is_none())?;
        }
        for (change, after) in own.step.changes.iter().zip(planned.changes()).filter(|_| own.step.is_own()) {
            if !planned.is_on_disk() {
                update.change_file(change.clone(), after.after.clone(), planned.stat(&change.path));
            }
            mark_secret(gate, &mut update, change)?;
        }
        if own.step.is_own() {
            let is_edit = own.step.kind == StepKind::Edit && own.step.claim.is_none();
            update.set_last_writer(&stored.name, is_edit.then_some(own.step.observed && call.name.is_some()));
            own.step.seen = is_edit && call.tracks_views;
        }
        put_steps(git, stored, &mut update, outside, own)?
    } else {
        own.step
    };
    request.map(|request| request.put_step(&mut update, &stored.name, &step, &planned.warnings)).transpose()?;
    if step.commit.is_some() || has_records {
        done!(locked.try_commit(git, update)?.into());
    }
    let shown = |(saved, change): (&Change, &PlannedChange)| {
        gate.file_diff(&change.path, change.before.clone(), change.after.clone(), privacy_of(saved))
    };
    let diff = match step.is_own() && step.claim.is_none() {
        true => Diff::new(step.changes.iter().zip(planned.changes()).map(shown).collect()),
        false => gate.diff_of_step(locked, &step)?,
    };
    let warnings = [call.warnings().take(), planned.warnings.clone()].concat();
    Ok(Attempt::Done(Outcome::new(stored.name.clone(), &step, diff, warnings)))
}

/// [`append`] or, in a dry run, what that would report.
pub(crate) fn append_unless_dry(
    call: &Call,
    opened: &Opened<'_>,
    stored: &StoredSession,
    planned: ChangeSet,
    update: Update,
    request: Option<&Request>,
) -> Result<Attempt<Outcome>> {
    match opened.locked() {
        Some(locked) => append(call, locked, stored, planned, update, request),
        None if planned.step.kind == StepKind::Outside => {
            preview_found(call, opened, stored, &planned).map(Attempt::Done)
        }
        None => preview(call, planned).map(Attempt::Done),
    }
}

/// An outside step's changes are against the branch, and not the disk.
fn preview_found(call: &Call, reader: &Reader<'_>, stored: &StoredSession, found: &ChangeSet) -> Result<Outcome> {
    let mut update = Update::default();
    let step = Saver::new(&found.gate, reader.git(), stored, found.changes())?.save_found(&mut update)?.step;
    reader.lend(&update);
    let diff = found.gate.diff_of_step(reader, &step)?;
    Ok(Outcome::new(stored.name.clone(), &step, diff, call.warnings().take()))
}

/// What [`append`] would report.
pub(crate) fn preview(call: &Call, planned: ChangeSet) -> Result<Outcome> {
    let (store, gate) = (call.store(), &planned.gate);
    let git = store.has_repository().then(|| store.git()).transpose()?;
    let stored = git.as_ref().map(|git| session_to_write(call, git)).transpose()?;
    match git.as_ref().zip(stored.as_ref()) {
        Some((git, stored)) => stored.check_writable(store, git)?,
        None => store.check_may_make_repository()?,
    }
    git.iter().try_for_each(|git| check_not_hidden(git, &planned))?;
    let mut judge =
        git.as_ref().zip(stored.as_ref()).map(|(git, stored)| PrivacyJudge::new(gate, git, stored)).transpose()?;
    let mut files = Vec::new();
    for change in planned.changes() {
        let why = PrivacyJudge::judge(gate, judge.as_mut(), change)?;
        files.push(gate.file_diff(&change.path, change.before.clone(), change.after.clone(), why));
    }
    let warnings = [call.warnings().take(), planned.warnings.clone()].concat();
    Ok(Outcome::new(name_to_write(call, git.as_ref())?, &planned.step, Diff::new(files), warnings))
}

/// A new file would replace, unseen, one that a sparse checkout leaves out.
fn check_not_hidden(git: &Git, planned: &ChangeSet) -> Result<()> {
    let is_new = |change: &&PlannedChange| {
        planned.step.kind == StepKind::Edit && !planned.is_on_disk() && change.before.is_absent()
    };
    let Some(path) = git.first_hidden(planned.changes().iter().filter(is_new).map(|change| &change.path))? else {
        return Ok(());
    };
    let path = planned.gate.repo().show(path);
    let message = format!("{path} already exists, but the sparse checkout hides it");
    Err(Error::new(Code::AlreadyExists, message, "Bring it in with `git sparse-checkout add`, then edit it.").at(&path))
}

/// Commits the steps and adds the move of the branch to `update`. Gives the own step with its number and commit.
fn put_steps(
    git: &Git,
    stored: &StoredSession,
    update: &mut Update,
    outside: Option<UnwrittenStep>,
    own: UnwrittenStep,
) -> Result<Step> {
    let (mut parent, mut number): (Option<Oid>, _) = (stored.head()?, stored.length(git)?);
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
    update.log_steps(&stored.record, outside.into_iter().chain([own.clone()]).collect());
    update.move_ref(RefMove { name: shadow_ref(&stored.name), old: stored.tip, new: own.commit, reason: None });
    Ok(own)
}

/// A secret that has moved to an innocent name stays secret there until that file is gone.
fn mark_secret(gate: &PolicyGate, update: &mut Update, change: &Change) -> Result<()> {
    let is_due = change.after.privacy() == Some(Privacy::Secret) && !gate.is_secret_name(&change.path);
    let mark = || secret_mark(gate.repo().store().layout(), &change.path);
    match (is_due, gate.is_marked(&change.path)?) {
        (true, false) => update.put_json(mark(), &true)?,
        (false, true) => update.remove_json(mark()),
        _ => {}
    }
    Ok(())
}
