//! Guesses where a command's new files came from, where that decides whether they may be deleted or enter Git.

use std::collections::HashSet;

use bstr::ByteSlice;
use redraft_store::{Node, Oid, Privacy, Reader, RepoPath, Update, Version, View, nanos_since_1970};
use redraft_text::Document;

use crate::{
    base::{Opened, Result},
    plan::{PlannedChange, PolicyGate, secret_mark},
};

/// A shorter secret file turns up in other files by chance.
const SECRET_BYTES: usize = 4;

/// Takes out of `changes` the files that may have been moved from the `lost` paths, which were never saved: undo would
/// delete the only copy. Such a file is new by its name, but older than the observation. Gives their paths.
pub(super) fn leave_out_unsaved(
    opened: &Opened<'_>,
    gate: &PolicyGate,
    began: i64,
    lost: &[RepoPath],
    changes: &mut Vec<PlannedChange>,
) -> Result<Vec<RepoPath>> {
    if lost.is_empty() {
        return Ok(Vec::new());
    }
    let tree = opened.store().work_tree();
    let saved: HashSet<Version> =
        changes.iter().filter_map(|change| Some(change.before.content()?.version())).collect();
    let removes_saved = changes.iter().any(|change| change.before.content().is_some() && change.after.is_absent());
    let is_older = |found: std::fs::Metadata| {
        // A file that was written after its move is known only by its birth, which a saved file's move keeps too.
        found.modified().is_ok_and(|time| nanos_since_1970(time) <= began)
            || !removes_saved && found.created().is_ok_and(|time| nanos_since_1970(time) < began)
    };
    let is_moved_in = |change: &PlannedChange| {
        change.before.content().is_none()
            && change.after.content().is_some_and(|bytes| !saved.contains(&bytes.version()))
            && tree.metadata(&change.path).ok().flatten().is_none_or(is_older)
    };
    let moved: Vec<RepoPath> = changes.extract_if(.., |change| is_moved_in(change)).map(|change| change.path).collect();
    if !moved.is_empty() && lost.iter().try_fold(false, |any, path| gate.is_secret(path).map(|is| any || is))? {
        mark_secret(opened, &moved)?;
    }
    Ok(moved)
}

/// Marks files as secret that no step is going to hold.
pub(super) fn mark_secret(opened: &Opened<'_>, paths: &[RepoPath]) -> Result<()> {
    let mut marks = Update::default();
    paths.iter().try_for_each(|path| marks.put_json(secret_mark(opened.store().layout(), path), &true))?;
    if !paths.is_empty() {
        opened.commit(marks)?;
    }
    Ok(())
}

/// The contents of the secret files in `view` that HEAD lacks.
fn secrets_in(reader: &Reader<'_>, gate: &PolicyGate, view: &View) -> Result<Vec<Node>> {
    let paths = view.paths(|_, tracked| !tracked)?;
    let read = |path| reader.store().work_tree().read(path, gate.limits().file_bytes).ok();
    Ok(paths.iter().filter(|path| gate.is_secret_name(path)).filter_map(read).collect())
}

fn telling(secrets: &[Node]) -> Vec<&[u8]> {
    secrets.iter().map(|node| node.bytes().trim()).filter(|bytes| bytes.len() >= SECRET_BYTES).collect()
}

/// A secret that the command moved or copied stays secret under its new name.
pub(super) fn follow_secrets(
    reader: &Reader<'_>,
    gate: &PolicyGate,
    after: &View,
    changes: &mut [PlannedChange],
) -> Result<()> {
    let mut secrets = if changes.is_empty() { Vec::new() } else { secrets_in(reader, gate, after)? };
    for change in changes.iter() {
        secrets.extend(gate.is_secret(&change.path)?.then(|| change.before.clone()));
    }
    let secrets = telling(&secrets);
    for change in changes {
        let gains = |secret| change.after.bytes().contains_str(secret) && !change.before.bytes().contains_str(secret);
        if secrets.iter().any(gains) {
            change.privacy = Some(Privacy::Secret);
        }
    }
    Ok(())
}

/// Takes out of `found` the files that hold a secret file's content, and gives those that are plain copies of one.
pub(super) fn leave_out_secrets(
    reader: &Reader<'_>,
    gate: &PolicyGate,
    view: &View,
    found: &mut Vec<PlannedChange>,
) -> Result<Vec<RepoPath>> {
    let secrets = if found.is_empty() { Vec::new() } else { secrets_in(reader, gate, view)? };
    let (git, secrets, mut copies) = (reader.git(), telling(&secrets), Vec::new());
    for change in std::mem::take(found) {
        if let Some(secret) = secrets.iter().find(|secret| change.after.bytes().contains_str(secret)) {
            let committed = git.read_entry(&git.entry(git.tree_of(view.snapshot.head)?, &change.path)?.normalized())?;
            if !committed.bytes().contains_str(secret) {
                copies.extend((committed.is_absent() && change.after.bytes().trim() == *secret).then_some(change.path));
                continue;
            }
        }
        found.push(change);
    }
    Ok(copies)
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

/// Whether the changed files hold each line that a tool `announced`.
pub(super) fn is_written(announced: &str, changes: &[PlannedChange]) -> bool {
    let texts: Vec<_> = changes.iter().filter_map(|change| Document::decode(change.after.bytes()).ok()).collect();
    announced.lines().all(|line| texts.iter().any(|text| text.body().contains_str(line.trim())))
}
