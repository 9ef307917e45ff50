//! Works out which ignored paths a command has made, and which of those may hold a file of someone else's.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use redraft_store::{Node, Reader, RepoPath, Skip, State, View, nanos_since_1970};

use super::{
    ignored::{FILE_BYTES, files_below},
    origins::stirred,
};
use crate::{
    base::{Opened, Result},
    ops::copies::{Copies, Words},
    plan::{PlannedChange, PolicyGate},
};

/// A new folder with more files is not searched for copies.
const FILES_COMPARED: usize = 200;

/// The paths inside ignored folders that a command line names, and that are not there yet. No scan looks there.
pub(super) fn expected(reader: &Reader<'_>, gate: &PolicyGate, view: &View, words: &Words<'_>) -> Vec<RepoPath> {
    let is_ignored = |dir: RepoPath| view.skip(&dir).is_ok_and(|skip| skip == Some(Skip::Ignored));
    let is_absent = |path: &RepoPath| reader.store().work_tree().metadata(path).is_ok_and(|found| found.is_none());
    words.new_paths(gate).filter(|path| path.parents().any(is_ignored) && is_absent(path)).collect()
}

/// The ignored paths that a command line names.
pub(super) fn named(gate: &PolicyGate, words: &Words<'_>, view: &View) -> Result<Vec<RepoPath>> {
    let ignored = view.paths(|state, _| state == State::Skipped(Skip::Ignored))?;
    let by_name = ignored.iter().chain(gate.once_scratch()).filter(|path| words.name(path)).cloned();
    let is_ignored = |path: &RepoPath| path.parents().any(|dir| ignored.contains(&dir));
    Ok(by_name.chain(words.paths(gate).filter(is_ignored)).collect())
}

/// What is known of a command that has run to its end.
pub(super) struct Ended<'a> {
    pub views: [&'a View; 2],
    pub began: i64,
    pub command: &'a str,
    pub expected: &'a [RepoPath],
}

/// Notes what the command has made.
pub(super) fn note(opened: &Opened<'_>, gate: &PolicyGate, copies: &Copies<'_>, ended: Ended<'_>) -> Result<()> {
    let Ended { views, began, command, expected } = ended;
    let [old, new] = views.map(|view| view.paths(|state, _| state == State::Skipped(Skip::Ignored)));
    let (old, new, tree) = (old?, new?, opened.store().work_tree());
    let written = |path: &RepoPath| Some(nanos_since_1970(tree.metadata(path).ok()??.modified().ok()?));
    let is_touched = |path: &RepoPath| {
        command.as_bytes().contains_str(path.file_name()) || written(path).is_some_and(|time| time > began)
    };
    if old.difference(&new).any(|path| !gate.is_scratch(path) && written(path).is_none()) {
        // Someone's file is gone, and may now lie in any of them.
        gate.note_scratch(Vec::new(), is_touched);
        return Ok(());
    }
    let mut made: Vec<_> = expected.iter().filter(|path| written(path).is_some()).cloned().collect();
    for path in new.difference(&old) {
        let is_new = views[0].get(path)?.is_none() && views[0].skip(path)?.is_none();
        made.extend((is_new && !is_backup(path, &old)).then(|| path.clone()));
    }
    if !made.is_empty() && stirred(opened, views[0], began, command)?.iter().any(|dir| !gate.is_scratch(dir)) {
        // An older one may have come out of someone's folder.
        made.retain(|path| written(path).is_some_and(|time| time >= began));
    }
    let holds_copy = |path: &RepoPath| {
        !copies.originals.is_empty() && is_touched(path) && !is_free_of_copies(opened, copies, path).unwrap_or(false)
    };
    made.retain(|path| !holds_copy(path));
    gate.note_scratch(made, holds_copy);
    Ok(())
}

fn is_backup(path: &RepoPath, others: &BTreeSet<RepoPath>) -> bool {
    others.range(..path.clone()).rev().take(8).any(|other| redraft_policy::is_backup_of(path.bytes(), other.bytes()))
}

/// Whether nothing at or below `top` is from the ignored files that the command names. `None` if it cannot all be read.
fn is_free_of_copies(reader: &Reader<'_>, copies: &Copies<'_>, top: &RepoPath) -> Option<bool> {
    let tree = reader.store().work_tree();
    let files = if tree.path(top).is_dir() { files_below(reader, top, FILES_COMPARED)? } else { vec![top.clone()] };
    let read =
        |path: RepoPath| tree.read(&path, FILE_BYTES).ok().map(|now| PlannedChange::new(path, Node::Absent, now));
    let mut files = files.into_iter().map(read).collect::<Option<Vec<_>>>()?;
    Some(copies.keep_shown(Vec::new(), &mut files).ok()?.copies.is_empty())
}
