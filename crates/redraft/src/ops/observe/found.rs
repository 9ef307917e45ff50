//! What a scan found that the shadow branch lacks, and what it could not cover.

use std::collections::HashSet;

use redraft_store::{Blob, Entry, Filters, Node, Reader, RepoPath, Skip, State, Step, StepKind, Update, View};
use serde::Serialize;

use super::origins;
use crate::{
    base::{Call, Opened, Repo, Result, report::Outcome},
    commit,
    history::{StoredSession, checked_out, session_to_write},
    ops::copies::Copies,
    plan::{ChangeSet, PlannedChange, PolicyGate},
};

/// Why a path was not saved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum UncoveredReason {
    /// Git ignores it.
    Ignored,
    /// It is a directory that tools generate, such as `node_modules`.
    Excluded,
    /// It is another repository.
    Nested,
    /// It is past `limits.file_bytes`, or the scan had already saved `limits.change_bytes`.
    TooLarge,
    /// It could not be read.
    Unreadable,
    /// It is a pipe, socket or device.
    Special,
}

/// A file, or a directory with all that is in it, that a scan did not save.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Uncovered {
    /// Its path from the root.
    pub path: String,
    /// Why.
    pub reason: UncoveredReason,
}

/// Builds leave thousands of ignored files, and a list of them all would help nobody.
const IGNORED_LISTED: usize = 100;

pub(super) fn uncovered(repo: &Repo, view: &View) -> Result<Vec<Uncovered>> {
    let mut listed = Vec::new();
    for (skip, reason, most) in [
        (Skip::Unreadable, UncoveredReason::Unreadable, usize::MAX),
        (Skip::TooLarge, UncoveredReason::TooLarge, usize::MAX),
        (Skip::Special, UncoveredReason::Special, usize::MAX),
        (Skip::Nested, UncoveredReason::Nested, usize::MAX),
        (Skip::Excluded, UncoveredReason::Excluded, IGNORED_LISTED),
        (Skip::Ignored, UncoveredReason::Ignored, IGNORED_LISTED),
    ] {
        let paths = view.paths(|state, _| state == State::Skipped(skip))?;
        listed.extend(paths.iter().take(most).map(|path| Uncovered { path: repo.name_of(path), reason }));
    }
    Ok(listed)
}

/// What the path held, from its entry in a scan.
pub(super) fn load(
    reader: &Reader<'_>,
    filters: &mut Filters<'_>,
    path: &RepoPath,
    entry: Option<&Entry>,
) -> Result<Node> {
    entry.map_or(Ok(Node::Absent), |entry| checked_out(reader, filters, path, &entry.saved))
}

/// What becomes of the files that neither Git nor the session has. The scan has saved them in any case.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Untracked {
    Commit,
    LeaveOut,
}

/// Appends an outside step for what `view` has and the branch lacks. A `named` view knows only its own paths.
pub(super) fn record_found(
    call: &Call,
    opened: &Opened<'_>,
    gate: PolicyGate,
    view: &View,
    (named, untracked): (bool, Untracked),
) -> Result<Outcome> {
    let (git, mut filters) = (opened.git(), opened.git().filters()?);
    let stored = session_to_write(call, git)?;
    let tip = git.tree_of(stored.head()?)?;
    let mut paths = view.paths(|state, tracked| match state {
        State::Dirty | State::Missing => true,
        State::Dir(_) => tracked,
        State::Clean | State::Skipped(_) => false,
    })?;
    if named {
        paths.extend(view.snapshot.delta.keys().cloned());
    } else {
        paths.extend(git.compare(git.tree_of(view.snapshot.head)?, tip)?.into_iter().map(|(path, ..)| path));
    }
    let (mut changes, was_ignored) = (Vec::new(), origins::once_ignored(opened, view.snapshot.head)?);
    let (head, mut secrets, mut left_out) = (git.tree_of(view.snapshot.head)?, HashSet::new(), Vec::new());
    for path in paths.into_iter().filter(|path| gate.is_inside(path)) {
        let entry = view.get(&path)?;
        let (blob, known) = (entry.as_ref().map_or(Blob::Absent, |entry| entry.blob.clone()), git.entry(tip, &path)?);
        let version = entry.as_ref().and_then(|entry| entry.saved.content()?.version());
        if blob == known.normalized() || view.skip(&path)?.is_some() {
            continue;
        }
        let committed = git.entry(head, &path)?.normalized();
        if gate.is_secret(&path)? {
            secrets.extend(version);
        } else if untracked == Untracked::LeaveOut && known.is_absent() && committed.is_absent() {
            left_out.extend(version.map(|version| (path, version)));
        } else if entry.is_none() || !was_ignored(&path)? {
            let found = load(opened, &mut filters, &path, entry.as_ref())?;
            changes.push(PlannedChange::new(path, git.read_entry(&committed)?, found));
        }
    }
    // Only a plain copy of a secret is worth reading among the files that stay out anyway.
    let mut copies = Vec::new();
    for (path, _) in left_out.into_iter().filter(|(_, version)| secrets.contains(version)) {
        let found = load(opened, &mut filters, &path, view.get(&path)?.as_ref())?;
        copies.push(PlannedChange::new(path, Node::Absent, found));
    }
    let finder = Copies::new(opened, &gate, &stored, "");
    [&mut changes, &mut copies].into_iter().try_for_each(|found| finder.keep_secret(view, found))?;
    let marked = changes.iter().chain(&copies).filter(|change| change.before.is_absent());
    origins::mark(opened, &gate, marked.filter_map(|change| Some((&change.path, change.privacy?))))?;
    changes.retain(|change| change.privacy.is_none());
    changes.iter_mut().for_each(|change| change.before = change.after.clone());
    append(call, opened, &stored, gate, changes)
}

/// Appends an outside step for those of these versions that Git may have and the branch lacks.
pub(super) fn append(
    call: &Call,
    opened: &Opened<'_>,
    stored: &StoredSession,
    gate: PolicyGate,
    found: Vec<PlannedChange>,
) -> Result<Outcome> {
    let found = ChangeSet::observed(gate, Step { kind: StepKind::Outside, ..Default::default() }, Vec::new(), found);
    commit::append_unless_dry(call, opened, stored, found, Update::default(), None)?.or_refuse()
}
