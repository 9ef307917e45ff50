//! Works out what a command did from the states before and after it, less what others did meanwhile.

use std::collections::{BTreeSet, HashMap, HashSet};

use redraft_policy::is_policy_file;
use redraft_store::{Change, Filters, Node, Oid, Reader, RepoPath, State, Step, StepKind, Update, View};

use super::{
    Observed,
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
    history::{Loader, checked_out, combine::merge, session_to_write, views},
    ops::copies::{self, Copies, Words},
    plan::{ChangeSet, Draft, Links, PlannedChange, PolicyGate, PrivacyJudge, Writes},
};

struct Comparison<'a> {
    reader: &'a Reader<'a>,
    filters: Filters<'a>,
    /// The trees between which Git has moved HEAD, other than by committing.
    moves: Vec<[Oid; 2]>,
    meanwhile: HashMap<RepoPath, Vec<Change>>,
    file_bytes: u64,
}

/// Whether the end of a command was reported.
#[derive(Clone, Copy)]
pub(super) enum End<'a> {
    Seen(&'a Ending),
    Missed,
}

impl Comparison<'_> {
    /// What `path` would hold if the command had not touched it. Where others' changes do not fit, that is `before`,
    /// so that it is not lost.
    fn expected(&mut self, path: &RepoPath, before: Node, after: &Node) -> Result<Node> {
        let git = self.reader.git();
        let pulled = |trees: &[Oid; 2]| {
            let [old, new] = trees.map(|tree| git.entry(tree, path).map(|entry| entry.normalized()));
            Ok(Change { path: path.clone(), before: old?.into(), after: new?.into() })
        };
        let (pulled, mut expected) = (self.moves.iter().map(pulled).collect::<Result<Vec<_>>>()?, before);
        // A squash of those steps moves HEAD to where they have already led.
        let steps = self.meanwhile.remove(path).into_iter().flatten();
        for change in steps.chain(pulled).filter(|change| change.before != change.after) {
            let [from, to] =
                [&change.before, &change.after].map(|saved| checked_out(self.reader, &mut self.filters, path, saved));
            if let Some(merged) = merge(&from?, &expected, &to?) {
                // A checkout's modes depend on the umask.
                let is_same = merged != expected && merged.content().is_some() && merged.content() == after.content();
                expected = if is_same { after.clone() } else { merged };
            }
        }
        Ok(expected)
    }

    /// The command's changes, and what it did to paths that are not saved.
    fn changes(&mut self, before: &View, after: &View) -> Result<(Vec<PlannedChange>, Gaps)> {
        let (mut changes, mut gaps, mut others) = (Vec::new(), Gaps::default(), BTreeSet::new());
        for path in before.candidates(after)? {
            let (old, new) = (before.get(&path)?, after.get(&path)?);
            let skipped = (before.skip(&path)?, after.skip(&path)?);
            let was_skipped = old.as_ref().is_some_and(|old| matches!(old.state(), State::Skipped(_)));
            let was_saved = old.as_ref().is_some_and(|old| old.saved.content().is_some());
            // A file that the command has had Git ignore was saved, and so can still be put back.
            let ignored_now = (was_saved && skipped.1 == Some(redraft_store::Skip::Ignored))
                .then(|| self.reader.store().work_tree().read(&path, self.file_bytes).ok().filter(|now| !now.is_dir()))
                .flatten();
            if ignored_now.is_none() && (skipped.0.is_some() || skipped.1.is_some()) {
                others.extend(path.parents());
                if was_skipped && skipped.1.is_none() && new.is_none_or(|new| new.state() == State::Missing) {
                    gaps.gone.push(path);
                } else if was_saved {
                    gaps.outgrown.extend(old.map(|old| (path, old.saved)));
                }
                continue;
            }
            if old.as_ref().map(|old| &old.saved) == new.as_ref().map(|new| &new.saved) {
                continue;
            }
            let [old, new] = [old, new].map(|entry| found::load(self.reader, &mut self.filters, &path, entry.as_ref()));
            let (old, new) = (old?, ignored_now.map_or(new, Ok)?);
            let before = if old == new { old } else { self.expected(&path, old, &new)? };
            if before == new {
                others.extend(path.parents());
            } else {
                changes.push(PlannedChange::new(path, before, new));
            }
        }
        // A directory that came or went only with other people's files is theirs too.
        let is_dir = |change: &PlannedChange| change.before.content().or(change.after.content()).is_none();
        let own: BTreeSet<_> =
            changes.iter().filter(|change| !is_dir(change)).flat_map(|change| change.path.parents()).collect();
        changes.retain(|change| !is_dir(change) || own.contains(&change.path) || !others.contains(&change.path));
        Ok((changes, gaps))
    }
}

/// Appends the observation's own step, if its command changed anything, and ends the observation.
pub(super) fn record_observed(
    call: &Call,
    opened: &Opened<'_>,
    name: &str,
    pending: OpenObservation,
    end: End<'_>,
) -> Result<Observed> {
    let (git, gate) = (opened.git(), PolicyGate::lenient(call)?);
    let (files, mut stored) = (pending.files(), session_to_write(call, git)?);
    let (began, others) =
        (pending.began(opened.store(), name)?, opened.changes_meanwhile(name, pending.meanwhile.clone())?);
    let OpenObservation { tool, actor, turn, description, paths, originals, named, announced, stash, snapshot, .. } =
        pending;
    let OpenObservation { ignored, expected, overlaps, stopped_at, .. } = pending;
    let (before, mut update) = (opened.view(snapshot)?, Update::default());
    let after = look(&gate, opened, files.as_deref(), &mut update)?;
    opened.lend(&update);

    let mut meanwhile = HashMap::<_, Vec<_>>::new();
    others.into_iter().for_each(|change| meanwhile.entry(change.path.clone()).or_default().push(change));
    let stepped: BTreeSet<_> = meanwhile.keys().cloned().collect();
    // Who made a commit is only known of a command that ran to its end.
    let heads = [before.snapshot.head, after.snapshot.head];
    let moves = if matches!(end, End::Seen(_)) {
        git.moves_since(heads[0])?
    } else {
        Vec::from_iter((heads[0] != heads[1]).then_some(heads))
    };
    let moves = moves.into_iter().map(|[old, new]| Ok([git.tree_of(old)?, git.tree_of(new)?]));
    let (moves, file_bytes) = (moves.collect::<Result<Vec<_>>>()?, gate.limits().file_bytes);
    let has_moved = !moves.is_empty();
    let (mut changes, mut gaps) = Comparison { reader: opened, filters: git.filters()?, moves, meanwhile, file_bytes }
        .changes(&before, &after)?;
    evidence::drop_overlooked(opened, &before, began, &mut changes);
    let command = description.as_ref().or(paths.as_ref()).map_or("", String::as_str);
    let (stash_now, mut is_unsure) = (git.read_ref(super::STASH)?, overlaps);
    let is_new_entry = |id: &Oid| {
        !named && Some(*id) != stash && git.time_and_parent(*id).is_ok_and(|it| it.0 >= began / 1_000_000_000)
    };
    let stashed = stash_now.filter(is_new_entry);
    if !named && stopped_at.is_some_and(|at| at != git.stopped_at()) {
        evidence::drop_stopped(opened, &mut changes)?;
    }
    if let Some(top) = stash.filter(|_| !changes.is_empty() && (stash != stash_now || command.contains("stash"))) {
        let mut steps = stored.all_steps(opened)?;
        steps.push(Step { stashed, ..Step::default() });
        evidence::drop_unstashed(opened, top, &steps, &mut changes)?;
    }
    for (_, other) in if named { Vec::new() } else { pending::of_others(call, &stored.name)? } {
        // Another session's edit tool has written its files, and its closing hook is yet to come.
        let (files, text) = (other.files().unwrap_or_default(), other.announced.unwrap_or_default());
        changes.retain(|it| !files.contains(&it.path) || !evidence::as_announced(&text, std::slice::from_ref(it)).0);
    }
    let (mut waiting, mut writes) = (began..began, Writes::default());
    match (end, announced) {
        (End::Seen(ending), _) => {
            let mut only_its_own = files.clone().map(|files| if ending.has_failed { Vec::new() } else { files });
            for (path, edit) in &ending.edits {
                let path = Draft::with(call, gate.without_questions()).locate(path, Links::Follow)?.0;
                for change in changes.iter_mut().filter(|it| it.path == path && matches!(it.after, Node::File(..))) {
                    let explained = evidence::explained(edit, change, ending.has_failed);
                    if explained != change.after {
                        only_its_own.iter_mut().for_each(|files| files.retain(|file| *file != path));
                    }
                    change.after = explained;
                }
            }
            changes.retain(|change| change.before != change.after);
            waiting = ending.waiting(began);
            writes = Writes {
                named: only_its_own.unwrap_or_else(|| scratch::named(&gate, &Words::of(command), &after)),
                is_command: !named,
                since: waiting.end,
                ..writes
            };
        }
        (End::Missed, Some(text)) => match evidence::as_announced(&text, &changes) {
            (true, is_all) => is_unsure = !is_all,
            (false, _) => changes.clear(),
        },
        (End::Missed, None) => is_unsure = true,
    }
    let moved = if named { HashSet::new() } else { origins::moved_after(opened, &before, &waiting, &changes) };
    let gate = gate.after_call(Writes { has_moved_others: !moved.is_empty(), ..writes });
    // The step cannot hold these, so what they had is kept as found.
    let outgrown = gaps.outgrown.iter().map(|(path, saved)| {
        let old = checked_out(opened, &mut git.filters()?, path, saved)?;
        Ok(PlannedChange::new(path.clone(), old.clone(), old))
    });
    if !gaps.outgrown.is_empty() {
        found::append(call, opened, &stored, gate.without_questions(), outgrown.collect::<Result<_>>()?)?;
        stored = session_to_write(call, git)?;
    }
    let mut judge = PrivacyJudge::for_leaving(&gate, git, &stored)?;
    let is_new = |change: &PlannedChange| change.before.is_absent() && change.after.content().is_some();
    let stirred =
        if changes.iter().any(is_new) { origins::stirred(opened, &before, began, command)? } else { Vec::new() };
    gaps.moved_in =
        origins::leave_out_unsaved(opened, (&gate, &mut judge), began, [&gaps.gone, &stirred], &ignored, &mut changes)?;
    drop(judge);
    gaps.moved_in.extend(origins::leave_out_unseen(opened, &gate, &moved, &mut changes)?);
    origins::follow_ignored(opened, after.snapshot.head, &mut changes)?;

    let mut copies = Copies::new(opened, &gate, &stored, command);
    copies.originals =
        originals.into_iter().map(|(path, saved)| Ok((path, opened.load(&saved)?))).collect::<Result<_>>()?;
    let private = copies.keep_private(&after, Some(&before), waiting.end, &mut changes)?;
    private.named.iter().for_each(|path| views::note_private_read(call, path));
    match &files {
        _ if matches!(end, End::Missed) || call.dry_run => {}
        None => scratch::note(
            opened,
            &gate,
            &copies,
            scratch::Ended { views: [&before, &after], began, command, expected },
        )?,
        Some(files) if files.iter().any(|file| gate.was_scratch(file)) => gate.note_scratch(Vec::new(), |_| false),
        Some(_) => {}
    }
    let (loader, uncommitted) = (Loader::new(opened), before.paths(|state, _| state == State::Dirty)?);
    let read = |path: &RepoPath| before.get(path)?.map_or(Ok(Node::Absent), |entry| loader.load(path, &entry.saved));
    let borrowed = copies.borrowed(uncommitted.into_iter(), &read, &|| stored.all_steps(opened), &mut changes)?;

    // These come last, since what is private is judged by their being skipped.
    let is_taken = |path: &RepoPath| stepped.contains(path) || changes.iter().any(|change| change.path == *path);
    changes.extend(ignored::changes(opened, &gate, &ignored, is_taken)?);
    changes.sort_by(|a, b| a.path.cmp(&b.path));
    gaps.gone.retain(|gone| ignored.iter().all(|(path, _)| path.below(gone).is_none()));
    if !named {
        evidence::drop_earlier(opened, &waiting, &mut changes);
    }

    let (mut flags, mut warnings) = flags::judge(&gate, &changes)?;
    warnings.extend(copies::warnings(&call.repo, &private.copies, &borrowed));
    warnings.extend(gaps.warnings(&call.repo, git, stored.head()?)?);
    if has_moved {
        warnings.push("HEAD moved, and what Git brought in is left to it: undo leaves that alone".into());
    }
    flags.retain(|_| !is_unsure);
    let had_uncommitted: BTreeSet<_> = changes
        .iter()
        .filter(|it| {
            it.before.content().is_some()
                && before.get(&it.path).is_ok_and(|found| found.is_none_or(|found| found.state() != State::Clean))
        })
        .map(|it| it.path.clone())
        .collect();
    let (approved, instructions) = (gate.used_approval(), description.filter(|_| !private.is_quoted));
    let flagged = call.repo.flags(&flags);
    let step = Step {
        tool,
        actor,
        turn,
        instructions,
        observed: true,
        kind: if is_unsure { StepKind::Outside } else { StepKind::Edit },
        unsure: is_unsure,
        stashed,
        approved,
        flags,
        borrowed,
        ..Step::default()
    };
    let mut ending = Update::default();
    let held = if named { Vec::new() } else { policy::hold_as_found(&call.repo, &mut ending)? };
    for PlannedChange { path, before, after, .. } in changes.iter().filter(|it| is_policy_file(it.path.bytes())) {
        if !held.contains(path) {
            policy::hold(
                &call.repo,
                &mut ending,
                path,
                [before, after].map(|it| it.content().map(|it| it.as_slice())),
            )?;
        }
        warnings.push(format!("the earlier rules of {} hold until a person edits it", call.repo.show(path)));
    }
    let planned = ChangeSet::observed(gate, step, warnings, changes);
    pending::remove(&mut ending, name);
    let mut outcome = commit::append_unless_dry(call, opened, &stored, planned, ending, None)?.or_refuse()?;
    match outcome.step {
        Some(step) if is_unsure => outcome.warnings.push(notices::unsure(&outcome, step, overlaps)),
        Some(step) if !had_uncommitted.is_empty() => {
            outcome.warnings.extend(notices::overwritten(call, opened, step, &had_uncommitted)?)
        }
        _ => {}
    }
    Ok(Observed { outcome, flags: flagged, uncovered: found::uncovered(&call.repo, &after)? })
}
