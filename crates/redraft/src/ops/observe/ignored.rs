//! Saves the small ignored files before a command, since nothing else has a copy of them.

use redraft_store::{Bytes, Content, Node, Privacy, Reader, RepoPath, Saved, Skip, State, Update, View};

use crate::{
    base::Result,
    ops::copies::Words,
    plan::{PlannedChange, PolicyGate},
};

pub(super) const FILE_BYTES: u64 = 1 << 20;
const FILES: usize = 1000;
/// What compilers leave beside the sources. Each build would fill its step with them.
const COMPILED: [&str; 12] = ["o", "obj", "a", "so", "dylib", "dll", "ko", "pyc", "class", "d", "cmd", "gcda"];

#[derive(Default)]
pub(super) struct Ignored {
    pub saved: Vec<(RepoPath, Saved)>,
    /// The skipped files and directories that it has no whole copy of.
    pub unsaved: Vec<(RepoPath, Skip)>,
}

/// The files below `dir`, unless there are more than `most` or one is too large.
pub(super) fn files_below(reader: &Reader<'_>, dir: &RepoPath, most: usize) -> Option<Vec<RepoPath>> {
    let (tree, mut todo, mut files) = (reader.store().work_tree(), vec![dir.clone()], Vec::new());
    while let Some(dir) = todo.pop() {
        for path in tree.children(&dir).ok()? {
            let (found, path) = path.ok().and_then(|path| Some((tree.metadata(&path).ok()??, path)))?;
            if path.file_name() == b".git"
                || found.is_file() && found.len() > FILE_BYTES
                || files.len() + todo.len() >= most
            {
                return None;
            }
            if found.is_dir() { todo.push(path) } else { files.push(path) }
        }
    }
    Some(files)
}

/// What the command line names comes first. An ignored directory is read only if it does.
pub(super) fn save(
    reader: &Reader<'_>,
    gate: &PolicyGate,
    view: &View,
    words: &Words<'_>,
    doomed: &[std::path::PathBuf],
    update: &mut Update,
) -> Result<Ignored> {
    let (tree, skipped) = (reader.store().work_tree(), view.paths(|state, _| matches!(state, State::Skipped(_)))?);
    let doomed = doomed.iter().map(|path| RepoPath::new(&reader.store().layout().top, path));
    let named: std::collections::BTreeSet<_> =
        words.paths(gate).chain(doomed).filter(|it| gate.is_inside(it)).collect();
    let is_named = |path: &RepoPath| {
        words.name(path)
            || named
                .iter()
                .any(|it| it.below(path).is_some() || *it != gate.repo().root_key && path.below(it).is_some())
    };
    let (first, rest): (Vec<_>, Vec<_>) = skipped.into_iter().partition(is_named);
    let (mut ignored, mut room) = (Ignored::default(), gate.limits().change_bytes);
    for (path, is_named) in first.into_iter().map(|it| (it, true)).chain(rest.into_iter().map(|it| (it, false))) {
        let (why, most) = (view.skip(&path)?.unwrap_or(Skip::Ignored), FILES - ignored.saved.len());
        if !is_named && path.to_path().extension().is_some_and(|it| COMPILED.iter().any(|known| it == *known)) {
            continue;
        }
        let files = match (why == Skip::Ignored && most > 0).then(|| tree.metadata(&path).ok().flatten()).flatten() {
            Some(found) if !found.is_dir() => Some(vec![path.clone()]),
            Some(_) if is_named && !gate.is_excluded(&path) => {
                // A folder that is too large as a whole may still have the few files that are named.
                files_below(reader, &path, most).or_else(|| {
                    let mut files = Vec::new();
                    ignored.unsaved.push((path.clone(), why));
                    for inner in named.iter().filter(|it| **it != path && it.below(&path).is_some()) {
                        let (room, is_dir) = (most - files.len(), tree.path(inner).is_dir());
                        match if is_dir {
                            files_below(reader, inner, room)
                        } else {
                            (room > 0).then(|| vec![inner.clone()])
                        } {
                            Some(found) => files.extend(found),
                            None => ignored.unsaved.push((inner.clone(), why)),
                        }
                    }
                    files.sort();
                    files.dedup();
                    Some(files)
                })
            }
            _ => None,
        };
        ignored.unsaved.extend(files.is_none().then_some((path, why)));
        for file in files.into_iter().flatten() {
            let node = tree.read(&file, FILE_BYTES.min(room)).ok().filter(|node| node.content().is_some());
            ignored.unsaved.extend((node.is_none() && tree.path(&file).exists()).then(|| (file.clone(), why)));
            room -= node.as_ref().map_or(0, |node| node.bytes().len() as u64).min(room);
            let is_new = |bytes: &&Bytes| !reader.store().has_private(bytes.version());
            node.iter().filter_map(Node::content).filter(is_new).for_each(|bytes| _ = update.save_private(bytes));
            let save = |node: Node| node.map(|it| Content::Private { version: it.version(), why: Privacy::Ignored });
            ignored.saved.extend(node.map(|node| (file, save(node))));
        }
    }
    Ok(ignored)
}

/// What has become of the saved files, less those that `is_taken` says are seen to already.
pub(super) fn changes(
    reader: &Reader<'_>,
    gate: &PolicyGate,
    saved: &[(RepoPath, Saved)],
    is_taken: impl Fn(&RepoPath) -> bool,
) -> Result<Vec<PlannedChange>> {
    let mut changes = Vec::new();
    for (path, before) in saved.iter().filter(|(path, _)| !is_taken(path)) {
        let now = reader.store().work_tree().read(path, gate.limits().file_bytes).ok().filter(|now| !now.is_dir());
        if let Some(now) = now.filter(|now| !before.describes(now)) {
            changes.push(PlannedChange {
                privacy: Some(Privacy::Ignored),
                ..PlannedChange::new(path.clone(), reader.load(before)?, now)
            });
        }
    }
    Ok(changes)
}
