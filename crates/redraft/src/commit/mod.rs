//! The one function through which every step is written.

pub(crate) mod receipts;
mod saver;
pub(crate) mod subject;

use receipts::Request;
use redraft_policy::is_policy_file;
use redraft_store::{
    Blob, Change, Git, Locked, Oid, Privacy, Reader, RefMove, RepoPath, Step, StepKind, Update, shadow_ref,
};
use saver::Saver;

use crate::{
    base::{
        Attempt, Call, Code, Error, Opened, Result, done, policy,
        report::{Diff, Outcome},
    },
    history::{StoredSession, name_to_write, session_to_write, turns},
    plan::{ChangeSet, Judged, PlannedChange, PolicyGate, PrivacyJudge},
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
    hold_to_proposal(call, &planned)?;
    check_not_hidden(git, &planned)?;
    let mut own = UnwrittenStep { step: planned.step.clone(), entries: Vec::new() };
    let saver = || Saver::new(gate, git, stored, planned.changes());
    let (mut outside, mut verdicts, mut scratch) = (None, Vec::new(), None);
    match own.step.kind {
        _ if planned.changes().is_empty() => {}
        StepKind::Outside if !own.step.unsure => own = saver()?.save_found(&mut update)?,
        _ => {
            let found;
            (found, verdicts) = saver()?.save_all(&mut update, &mut own)?;
            outside = Some(found).filter(|found| !found.step.changes.is_empty());
        }
    }
    // An undo that finds its work already gone still counts, or the next one could not walk past it.
    let step = if !own.step.changes.is_empty() || matches!(own.step.kind, StepKind::Undo | StepKind::Redo) {
        if stored.is_new {
            stored.claim_name(locked)?;
            stored.put_start(&mut update, call.name.is_none())?;
        } else if stored.is_resumed {
            update.put_session(&stored.name, Some(&stored.record))?;
        }
        for ((change, PlannedChange { path, before, after, .. }), judged) in
            own.step.changes.iter().zip(planned.changes()).zip(&verdicts)
        {
            if !planned.is_on_disk() {
                update.change_file(change.clone(), after.clone(), planned.stat(path));
            }
            if !planned.is_on_disk() && is_policy_file(path.bytes()) {
                policy::hold(
                    &call.repo,
                    &mut update,
                    path,
                    [before, after].map(|it| it.content().map(|it| it.as_slice())),
                )?;
            }
            gate.put_mark(&mut update, path, judged.mark)?;
        }
        scratch = scratch_made(gate, &own.step, &verdicts);
        withhold_words(call, &mut update, &mut own.step)?;
        if own.step.is_own() || own.step.unsure {
            let is_edit = own.step.kind == StepKind::Edit && own.step.claim.is_none() || own.step.unsure;
            own.step.by_agent = !is_edit && call.tracks_views;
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
    if step.commit.is_some() {
        scratch.into_iter().for_each(|made| gate.note_scratch(made, |_| false));
        tracing::info!(session = stored.name, step = step.number, paths = step.changes.len(), "made a step");
    }
    let diff = match step.is_own() && step.claim.is_none() {
        true => Diff::new(verdicts.iter().map(Judged::for_reader).collect()),
        false => gate.diff_of_step(locked, &step)?,
    };
    let warnings = [call.warnings().take(), planned.warnings.clone()].concat();
    Ok(Attempt::Done(Outcome::new(stored.name.clone(), &step, diff, warnings)))
}

/// The ignored paths that a step makes, if it makes any or writes to those that its session made before.
fn scratch_made(gate: &PolicyGate, step: &Step, verdicts: &[Judged<'_>]) -> Option<Vec<RepoPath>> {
    let is_new = |it: &Change| it.before.is_absent() && it.after.privacy() == Some(Privacy::Ignored);
    let made = step.changes.iter().zip(verdicts).filter(|(it, judged)| is_new(it) && judged.mark.is_none());
    let made: Vec<_> = made.filter(|_| step.kind == StepKind::Edit).map(|(it, _)| it.path.clone()).collect();
    // An observation sees to those that were there.
    let is_due =
        !made.is_empty() || step.is_own() && !step.observed && step.changes.iter().any(|it| gate.was_scratch(&it.path));
    is_due.then(|| gate.check_scratch()).map(|()| made)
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
        None if planned.step.kind == StepKind::Outside && !planned.step.unsure => {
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
    hold_to_proposal(call, &planned)?;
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
        files.push(PrivacyJudge::judge(gate, judge.as_mut(), change)?.for_reader());
    }
    let warnings = [call.warnings().take(), planned.warnings.clone()].concat();
    Ok(Outcome::new(name_to_write(call, git.as_ref())?, &planned.step, Diff::new(files), warnings))
}

/// What is only recorded on the way, such as a command's change, is no part of a proposal.
fn hold_to_proposal(call: &Call, planned: &ChangeSet) -> Result<()> {
    let describe = |PlannedChange { path, before, after, .. }: &PlannedChange| {
        serde_json::json!((path, [before, after].map(|node| node.map(|bytes| bytes.version())))).to_string()
    };
    let steps = || serde_json::json!(planned.step.reverses).to_string();
    match planned.is_on_disk() {
        true => Ok(()),
        false => call.hold_to_proposal(|| planned.changes().iter().map(describe).chain([steps()]).collect()),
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

/// A command line or a prompt is as private as what it has written.
fn withhold_words(call: &Call, update: &mut Update, step: &mut Step) -> Result<()> {
    let written = || step.changes.iter().filter(|_| step.kind == StepKind::Edit && step.claim.is_none() || step.unsure);
    let is_secret = |change: &Change| match change.after.restriction() {
        Some(Privacy::Credential) => change.before.restriction() != Some(Privacy::Credential),
        why => why == Some(Privacy::Secret),
    };
    if let Some(turn) = step.turn.as_ref().filter(|_| written().any(is_secret)) {
        turns::withhold_prompt(call.store(), update, turn)?;
    }
    if written().filter_map(|change| change.after.restriction()).any(|why| step.observed || why.is_secret()) {
        step.instructions = None;
    }
    Ok(())
}
