//! Guesses where a command's new files came from, where that decides whether they may be deleted or enter Git.

use std::{collections::HashSet, ops::Range};

use bstr::ByteSlice;
use redraft_store::{
    Oid, Privacy, Reader, RepoPath, Saved, Skip, Stat, State, Update, Version, View, nanos_since_1970,
};

use crate::{
    base::{Opened, Result},
    plan::{Mark, PlannedChange, PolicyGate, PrivacyJudge, inherited},
};

/// Takes out of `changes` the files that may have been moved from the `lost` paths, which were never saved: undo would
/// delete the only copy. Such a file is new by its name, but older than the observation. It may also have come out of
/// one of the `stirred` directories, which are ignored. Gives their paths.
pub(super) fn leave_out_unsaved(
    opened: &Opened<'_>,
    (gate, judge): (&PolicyGate, &mut PrivacyJudge<'_>),
    began: i64,
    [lost, stirred]: [&[RepoPath]; 2],
    ignored: &[(RepoPath, Saved)],
    changes: &mut Vec<PlannedChange>,
) -> Result<Vec<RepoPath>> {
    let [lost, stirred] =
        [lost, stirred].map(|paths| paths.iter().filter(|it| !gate.is_scratch(it)).collect::<Vec<_>>());
    if lost.is_empty() && stirred.is_empty() {
        return Ok(Vec::new());
    }
    let tree = opened.store().work_tree();
    let own = ignored.iter().filter(|(path, _)| gate.is_scratch(path)).filter_map(|it| it.1.content()?.version());
    let saved: HashSet<Version> =
        changes.iter().filter_map(|change| Some(change.before.content()?.version())).chain(own).collect();
    let removes_saved = changes.iter().any(|change| change.before.content().is_some() && change.after.is_absent());
    let is_older = |found: std::fs::Metadata| {
        if lost.is_empty() {
            return !removes_saved && found.created().is_ok_and(|time| nanos_since_1970(time) <= began);
        }
        // A file that was written after its move is known only by its birth, which a saved file's move keeps too.
        found.modified().is_ok_and(|time| nanos_since_1970(time) <= began)
            || !removes_saved && found.created().is_ok_and(|time| nanos_since_1970(time) < began)
    };
    let is_moved_in = |change: &PlannedChange| {
        change.after.content().is_some_and(|bytes| !saved.contains(&bytes.version()))
            && tree.metadata(&change.path).ok().flatten().is_none_or(is_older)
    };
    let mut reasons = Vec::new();
    for &path in lost.iter().chain(&stirred).filter(|path| !gate.is_excluded(path)) {
        // A rule for a directory covers only what is in it.
        let place = [path.clone(), path.join(b"file")].map(|path| judge.by_path(&path));
        reasons.extend(place.into_iter().collect::<Result<Vec<_>>>()?);
        reasons.push(gate.mark(path)?.map(|mark| mark.why));
    }
    let why = Privacy::strongest(reasons).map(inherited);
    let moved = changes.extract_if(.., |change| change.before.content().is_none() && is_moved_in(change));
    let moved: Vec<RepoPath> = moved.map(|change| change.path).collect();
    // An archive gives its files old times too, but they are born anew.
    let is_born = |path: &RepoPath| {
        let born = tree.metadata(path).ok().flatten().and_then(|found| found.created().ok());
        born.is_some_and(|time| nanos_since_1970(time) > began)
    };
    let is_replaced = |change: &PlannedChange| {
        let found = tree.metadata(&change.path).ok().flatten().and_then(|found| found.modified().ok());
        is_moved_in(change) && found.is_some_and(|time| nanos_since_1970(time) <= began) && !is_born(&change.path)
    };
    // One that was rewritten after its folder had moved has only its name to show.
    let is_namesake = |it: &PlannedChange| {
        it.before.is_absent()
            && it.after.content().is_some()
            && lost.iter().any(|path| path.file_name() == it.path.file_name())
    };
    changes
        .iter_mut()
        .filter(|change| is_replaced(change) || is_namesake(change))
        .for_each(|it| it.privacy = Privacy::strongest([it.privacy, why]));
    mark(opened, gate, moved.iter().filter(|path| !is_born(path)).filter_map(|path| Some((path, why?))))?;
    Ok(moved)
}

/// The files among `changes` that were written while the call was `waiting` to run, and that it has then moved, alone or
/// with their folder.
pub(super) fn moved_after(
    reader: &Reader<'_>,
    before: &View,
    waiting: &Range<i64>,
    changes: &[PlannedChange],
) -> HashSet<RepoPath> {
    if waiting.is_empty() {
        return HashSet::new();
    }
    let look = |path: &RepoPath| reader.store().work_tree().metadata(path).ok().flatten();
    let is_moved = |path: &RepoPath| look(path).is_some_and(|found| Stat::of(&found).changed() >= waiting.end);
    let is_new = |dir: &RepoPath| before.get(dir).is_ok_and(|entry| entry.is_none());
    let is_from_then = |path: &RepoPath| {
        let written = look(path).filter(|found| found.is_file()).and_then(|found| found.modified().ok());
        written.is_some_and(|time| waiting.contains(&nanos_since_1970(time)))
            && (is_moved(path) || path.parents().any(|dir| is_new(&dir) && is_moved(&dir)))
    };
    changes.iter().map(|change| &change.path).filter(|path| is_from_then(path)).cloned().collect()
}

/// Takes the new ones of those out of `changes`, unless a saved file has gone that they may be. Nothing shows where they
/// were, so they may have been ignored. Gives their paths.
pub(super) fn leave_out_unseen(
    opened: &Opened<'_>,
    gate: &PolicyGate,
    moved: &HashSet<RepoPath>,
    changes: &mut Vec<PlannedChange>,
) -> Result<Vec<RepoPath>> {
    if changes.iter().any(|change| change.before.content().is_some() && change.after.is_absent()) {
        return Ok(Vec::new());
    }
    let unseen = changes.extract_if(.., |change| change.before.is_absent() && moved.contains(&change.path));
    let unseen: Vec<_> = unseen.map(|change| change.path).collect();
    mark(opened, gate, unseen.iter().map(|path| (path, Privacy::Copied)))?;
    Ok(unseen)
}

/// The ignored directories in `view` that have gained or lost an entry since `began`, or that the command names.
pub(super) fn stirred(opened: &Opened<'_>, view: &View, began: i64, command: &str) -> Result<Vec<RepoPath>> {
    let tree = opened.store().work_tree();
    let is_stirred = |path: &RepoPath| {
        tree.metadata(path).ok().flatten().is_some_and(|found| {
            let is_named = command.as_bytes().contains_str([path.file_name(), b"/"].concat());
            found.is_dir() && (is_named || found.modified().is_ok_and(|time| nanos_since_1970(time) >= began))
        })
    };
    Ok(view.paths(|state, _| state == State::Skipped(Skip::Ignored))?.into_iter().filter(is_stirred).collect())
}

/// Marks files as private that no step is going to hold.
pub(super) fn mark<'p>(
    opened: &Opened<'_>,
    gate: &PolicyGate,
    files: impl Iterator<Item = (&'p RepoPath, Privacy)>,
) -> Result<()> {
    let mut marks = Update::default();
    files.into_iter().try_for_each(|(path, why)| gate.put_mark(&mut marks, path, Some(Mark::whole(why))))?;
    if marks.saves_anything() {
        opened.commit(marks)?;
    }
    Ok(())
}

/// Tells the paths that a scan has seen ignored and that `head` lacks. A checkout of an old branch is enough to lift a
/// rule for a while.
pub(super) fn once_ignored(reader: &Reader<'_>, head: Option<Oid>) -> Result<impl Fn(&RepoPath) -> Result<bool>> {
    let (git, paths) = (reader.git(), reader.store().once_ignored()?);
    let tree = git.tree_of(head)?;
    Ok(move |path: &RepoPath| {
        let is_listed = paths.contains(path) || path.parents().any(|dir| paths.contains(&dir));
        Ok(is_listed && git.entry(tree, path)?.is_absent())
    })
}

/// Deleting such a file must not be what puts it into Git.
pub(super) fn follow_ignored(reader: &Reader<'_>, head: Option<Oid>, changes: &mut [PlannedChange]) -> Result<()> {
    let was_ignored = once_ignored(reader, head)?;
    for change in changes.iter_mut().filter(|change| change.after.is_absent() && change.privacy.is_none()) {
        change.privacy = was_ignored(&change.path)?.then_some(Privacy::Ignored);
    }
    Ok(())
}
