//! Makes a step of an observation that has ended.

use std::{
    collections::{BTreeSet, HashSet},
    ops::Range,
};

use redraft_policy::is_policy_file;
use redraft_store::{Node, Oid, RepoPath, State, Step, StepKind, Update, View};

use super::{
    Observed,
    compare::{self, Differences},
    evidence::{self, Ending},
    flags, found,
    gaps::Gaps,
    ignored, look, notices, origins, pending,
    pending::OpenObservation,
    scratch,
};
use crate::{
    base::{Call, Opened, Result, policy},
    commit,
    history::{Loader, StoredSession, checked_out, session_to_write, views},
    ops::copies::{self, Copies, Words},
    plan::{ChangeSet, Draft, Links, PlannedChange, PolicyGate, PrivacyJudge, Writes},
};

/// Whether the end of a command was reported.
#[derive(Clone, Copy)]
pub(super) enum End<'a> {
    Seen(&'a Ending),
    Missed,
}

struct Ended<'a> {
    call: &'a Call,
    opened: &'a Opened<'a>,
    pending: &'a OpenObservation,
    end: End<'a>,
    began: i64,
    /// The time in which the call waited to run, as for a person's leave.
    waiting: Range<i64>,
    command: &'a str,
    before: &'a View,
    after: &'a View,
}

/// Appends the observation's own step, if its command changed anything, and ends the observation.
pub(super) fn record_observed(
    call: &Call,
    opened: &Opened<'_>,
    name: &str,
    mut pending: OpenObservation,
    end: End<'_>,
) -> Result<Observed> {
    let (git, gate) = (opened.git(), PolicyGate::lenient(call)?);
    let (files, mut stored) = (pending.files(), session_to_write(call, git)?);
    let (began, others) =
        (pending.began(opened.store(), name)?, opened.changes_meanwhile(name, pending.meanwhile.clone())?);
    let (before, mut update) = (&opened.view(std::mem::take(&mut pending.snapshot))?, Update::default());
    let after = &look(&gate, opened, files.as_deref(), &mut update)?;
    opened.lend(&update);
    let command = pending.description.as_ref().or(pending.paths.as_ref()).map_or("", String::as_str);
    let waiting = if let End::Seen(ending) = end { ending.waiting(began) } else { began..began };
    let ended = Ended { call, opened, pending: &pending, end, began, waiting, command, before, after };

    let stepped: BTreeSet<_> = others.iter().map(|change| change.path.clone()).collect();
    let Differences { mut changes, mut gaps, has_moved } =
        compare::differences(opened, &gate, [before, after], others, matches!(end, End::Seen(_)))?;
    let stashed = ended.drop_others_work(&stored, &mut changes)?;
    let (writes, is_unsure) = ended.weigh_report(&gate, files.clone(), &mut changes)?;
    // Nothing is left to tell which of the changes that entry brought.
    let is_stash_pruned = pending.stash.is_some_and(|top| !git.has(top));
    let is_unsure = is_unsure || is_stash_pruned;
    let moved =
        if pending.named { HashSet::new() } else { origins::moved_after(opened, before, &ended.waiting, &changes) };
    let gate = gate.after_call(Writes { has_moved_others: !moved.is_empty(), ..writes });
    if !gaps.outgrown.is_empty() {
        stored = ended.keep_outgrown(&gate, &stored, &gaps)?;
    }
    ended.follow_origins(&gate, &stored, &moved, &mut gaps, &mut changes)?;

    let mut copies = Copies::new(opened, &gate, &stored, command);
    let originals = pending.originals.iter().map(|(path, saved)| Ok((path.clone(), opened.load(saved)?)));
    copies.originals = originals.collect::<Result<_>>()?;
    let private = copies.keep_private(after, Some(before), ended.waiting.end, &mut changes)?;
    private.named.iter().for_each(|path| views::note_private_read(call, path));
    ended.note_scratch(&gate, &copies, files.as_deref())?;
    let (loader, uncommitted) = (Loader::new(opened), before.paths(|state, _| state == State::Dirty)?);
    let read = |path: &RepoPath| before.get(path)?.map_or(Ok(Node::Absent), |entry| loader.load(path, &entry.saved));
    let borrowed = copies.borrowed(uncommitted.into_iter(), &read, &|| stored.all_steps(opened), &mut changes)?;
    // These come last, since what is private is judged by their being skipped.
    ended.add_ignored(&gate, &stepped, &mut gaps, &mut changes)?;

    let (mut flags, mut warnings) = flags::judge(&gate, &changes)?;
    warnings.extend(copies::warnings(&call.repo, &private.copies, &borrowed));
    warnings.extend(gaps.warnings(&call.repo, git, stored.head()?)?);
    if has_moved {
        warnings.push("HEAD moved, and what Git brought in is left to it: undo leaves that alone".into());
    }
    flags.retain(|_| !is_unsure);
    let (had_uncommitted, flagged) = (ended.had_uncommitted(&changes), call.repo.flags(&flags));
    let step = Step {
        tool: pending.tool.clone(),
        actor: pending.actor.clone(),
        turn: pending.turn.clone(),
        instructions: pending.description.clone().filter(|_| !private.is_quoted),
        observed: true,
        kind: if is_unsure { StepKind::Outside } else { StepKind::Edit },
        unsure: is_unsure,
        stashed,
        approved: gate.used_approval(),
        flags,
        borrowed,
        ..Step::default()
    };
    let mut ending = Update::default();
    warnings.extend(ended.hold_policies(&changes, &mut ending)?);
    let planned = ChangeSet::observed(gate, step, warnings, changes);
    pending::remove(&mut ending, name);
    let mut outcome = commit::append_unless_dry(call, opened, &stored, planned, ending, None)?.or_refuse()?;
    match outcome.step {
        Some(step) if is_unsure => {
            let cause = match () {
                () if pending.overlaps => "another session's command ran at the same time",
                () if is_stash_pruned => "an entry of the stash was dropped and pruned while a command ran",
                () => "a command was not seen to end",
            };
            outcome.warnings.push(notices::unsure(&outcome, step, cause))
        }
        Some(step) if !had_uncommitted.is_empty() => {
            outcome.warnings.extend(notices::overwritten(call, opened, step, &had_uncommitted)?)
        }
        _ => {}
    }
    Ok(Observed { outcome, flags: flagged, uncovered: found::uncovered(&call.repo, after)? })
}

impl Ended<'_> {
    /// Takes out what was there before, and what Git or another session has written. Gives any new entry of the stash.
    fn drop_others_work(&self, stored: &StoredSession, changes: &mut Vec<PlannedChange>) -> Result<Option<Oid>> {
        let (Self { opened, began, .. }, OpenObservation { named, stash, stopped_at, .. }) = (self, self.pending);
        evidence::drop_overlooked(opened, self.before, *began, changes);
        let (git, stash_now) = (opened.git(), opened.git().stash()?);
        let is_new_entry = |id: &Oid| {
            !named && Some(*id) != *stash && git.time_and_parent(*id).is_ok_and(|it| it.0 >= began / 1_000_000_000)
        };
        let stashed = stash_now.filter(is_new_entry);
        if !named && stopped_at.as_ref().is_some_and(|at| *at != git.stopped_at()) {
            evidence::drop_stopped(opened, changes)?;
        }
        let may_have_unstashed = !changes.is_empty() && (*stash != stash_now || self.command.contains("stash"));
        if let Some(top) = stash.filter(|_| may_have_unstashed) {
            let mut steps = stored.all_steps(opened)?;
            steps.push(Step { stashed, ..Step::default() });
            evidence::drop_unstashed(opened, top, &steps, changes)?;
        }
        for (_, other) in if *named { Vec::new() } else { pending::of_others(self.call, &stored.name)? } {
            // Another session's edit tool has written its files, and its closing hook is yet to come.
            let (files, text) = (other.files().unwrap_or_default(), other.announced.unwrap_or_default());
            changes
                .retain(|it| !files.contains(&it.path) || !evidence::as_announced(&text, std::slice::from_ref(it)).0);
        }
        Ok(stashed)
    }

    /// Holds the changes to what the harness has said of the call. Gives where it wrote, and whether the step is unsure.
    fn weigh_report(
        &self,
        gate: &PolicyGate,
        files: Option<Vec<RepoPath>>,
        changes: &mut Vec<PlannedChange>,
    ) -> Result<(Writes, bool)> {
        let End::Seen(ending) = self.end else {
            let is_unsure = match self.pending.announced.as_ref().map(|text| evidence::as_announced(text, changes)) {
                Some((true, is_all)) => !is_all,
                Some((false, _)) => {
                    changes.clear();
                    self.pending.overlaps
                }
                None => true,
            };
            return Ok((Writes::default(), is_unsure));
        };
        let mut only_its_own = files.map(|files| if ending.has_failed { Vec::new() } else { files });
        for (path, edit) in &ending.edits {
            let path = Draft::with(self.call, gate.without_questions()).locate(path, Links::Follow)?.0;
            for change in changes.iter_mut().filter(|it| it.path == path && matches!(it.after, Node::File(..))) {
                let explained = evidence::explained(edit, change, ending.has_failed);
                if explained != change.after {
                    only_its_own.iter_mut().for_each(|files| files.retain(|file| *file != path));
                }
                change.after = explained;
            }
        }
        changes.retain(|change| change.before != change.after);
        let named = only_its_own.map_or_else(|| scratch::named(gate, &Words::of(self.command), self.after), Ok)?;
        let writes = Writes { named, is_command: !self.pending.named, since: self.waiting.end, ..Writes::default() };
        Ok((writes, self.pending.overlaps))
    }

    /// The step cannot hold the files that have grown too large, so what they had is kept as found.
    fn keep_outgrown(&self, gate: &PolicyGate, stored: &StoredSession, gaps: &Gaps) -> Result<StoredSession> {
        let (Self { call, opened, .. }, git) = (self, self.opened.git());
        let outgrown = gaps.outgrown.iter().map(|(path, saved)| {
            let old = checked_out(opened, &mut git.filters()?, path, saved)?;
            Ok(PlannedChange::new(path.clone(), old.clone(), old))
        });
        found::append(call, opened, stored, gate.without_questions(), outgrown.collect::<Result<_>>()?)?;
        session_to_write(call, git)
    }

    /// Takes out the files that may have come from where nothing was saved.
    fn follow_origins(
        &self,
        gate: &PolicyGate,
        stored: &StoredSession,
        moved: &HashSet<RepoPath>,
        gaps: &mut Gaps,
        changes: &mut Vec<PlannedChange>,
    ) -> Result<()> {
        let Self { opened, began, .. } = *self;
        let mut judge = PrivacyJudge::for_leaving(gate, opened.git(), stored)?;
        let has_new = changes.iter().any(|change| change.before.is_absent() && change.after.content().is_some());
        let stirred = if has_new { origins::stirred(opened, self.before, began, self.command)? } else { Vec::new() };
        let (lost, ignored) = ([&gaps.gone[..], &stirred], &self.pending.ignored);
        gaps.moved_in = origins::leave_out_unsaved(opened, (gate, &mut judge), began, lost, ignored, changes)?;
        gaps.moved_in.extend(origins::leave_out_unseen(opened, gate, moved, changes)?);
        origins::follow_ignored(opened, self.after.snapshot.head, changes)
    }

    fn note_scratch(&self, gate: &PolicyGate, copies: &Copies<'_>, files: Option<&[RepoPath]>) -> Result<()> {
        let Self { before, after, began, command, .. } = *self;
        match files {
            _ if matches!(self.end, End::Missed) || self.call.dry_run => {}
            None => {
                let ended = scratch::Ended { views: [before, after], began, command, expected: &self.pending.expected };
                scratch::note(self.opened, gate, copies, ended)?
            }
            Some(files) if files.iter().any(|file| gate.was_scratch(file)) => gate.note_scratch(Vec::new(), |_| false),
            Some(_) => {}
        }
        Ok(())
    }

    /// Adds the changes to the saved ignored files, other than those that a step has `stepped` on meanwhile.
    fn add_ignored(
        &self,
        gate: &PolicyGate,
        stepped: &BTreeSet<RepoPath>,
        gaps: &mut Gaps,
        changes: &mut Vec<PlannedChange>,
    ) -> Result<()> {
        let saved = &self.pending.ignored;
        let is_taken = |path: &RepoPath| stepped.contains(path) || changes.iter().any(|change| change.path == *path);
        changes.extend(ignored::changes(self.opened, gate, saved, is_taken)?);
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        gaps.gone.retain(|gone| saved.iter().all(|(path, _)| path.below(gone).is_none()));
        if !self.pending.named {
            evidence::drop_earlier(self.opened, &self.waiting, changes);
        }
        Ok(())
    }

    fn had_uncommitted(&self, changes: &[PlannedChange]) -> BTreeSet<RepoPath> {
        let was_dirty = |path| self.before.get(path).is_ok_and(|it| it.is_none_or(|it| it.state() != State::Clean));
        let had = changes.iter().filter(|change| change.before.content().is_some() && was_dirty(&change.path));
        had.map(|change| change.path.clone()).collect()
    }

    /// Keeps the earlier rules of the policy files that the command has changed. Gives warnings.
    fn hold_policies(&self, changes: &[PlannedChange], update: &mut Update) -> Result<Vec<String>> {
        let (repo, mut warnings) = (&self.call.repo, Vec::new());
        let held = if self.pending.named { Vec::new() } else { policy::hold_as_found(repo, update)? };
        for PlannedChange { path, before, after, .. } in changes.iter().filter(|it| is_policy_file(it.path.bytes())) {
            if !held.contains(path) {
                policy::hold(repo, update, path, [before, after].map(|it| it.content().map(|it| it.as_slice())))?;
            }
            warnings.push(format!("the earlier rules of {} hold until a person edits it", repo.show(path)));
        }
        Ok(warnings)
    }
}
