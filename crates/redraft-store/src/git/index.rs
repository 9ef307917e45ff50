//! The user's index, which only a squash changes.

use std::collections::HashSet;

use gix::index::{
    Version,
    entry::{Flags, Mode, Stage, Stat},
};
use serde::{Deserialize, Serialize};

use crate::{Blob, Git, Oid, RepoPath, Result, error::Context};

/// One entry's move.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct IndexChange {
    /// The path.
    pub path: RepoPath,
    /// What was staged when the squash was planned.
    pub before: Blob,
    /// What is to be staged.
    pub after: Blob,
    /// Whether the entry is marked skip-worktree, as in a sparse checkout.
    pub sparse: bool,
}

/// What the index holds for a path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Staged {
    /// An entry, or none.
    Entry(Blob),
    /// An entry whose file a sparse checkout leaves out.
    Sparse(Blob),
    /// An unresolved conflict.
    Unmerged,
}

/// The index, as it was when it was read.
pub struct Index<'a> {
    git: &'a Git,
    file: gix::index::File,
}

impl Git {
    pub(crate) fn index_path(&self) -> std::path::PathBuf {
        self.layout.git_dir.join("index")
    }

    /// Copies the index, if there is one, with the time by which Git judges its stat data.
    pub(super) fn copy_index(&self, to: &std::path::Path) -> std::io::Result<()> {
        let Some(mut index) = crate::error::optional(std::fs::File::open(self.index_path()))? else { return Ok(()) };
        let mut copy = std::fs::File::create(to)?;
        std::io::copy(&mut index, &mut copy)?;
        copy.set_modified(index.metadata()?.modified()?)
    }

    /// HEAD's tree, if this is a sparse checkout.
    pub(super) fn sparse_tree(&self) -> Result<Option<Oid>> {
        (self.flag("core.sparseCheckout") == Some(true)).then(|| self.tree_of(self.head()?.commit)).transpose()
    }

    /// The first of these missing files that a sparse checkout hides. The index is read only if HEAD has one of them.
    pub fn first_hidden<'k>(&self, missing: impl IntoIterator<Item = &'k RepoPath>) -> Result<Option<&'k RepoPath>> {
        let Some(tree) = self.sparse_tree()? else { return Ok(None) };
        let mut index = None;
        for path in missing {
            if self.entry(tree, path)?.content().is_some() {
                let read = index.take().map_or_else(|| self.index(), Ok)?;
                if matches!(index.insert(read).get(path)?, Staged::Sparse(_)) {
                    return Ok(Some(path));
                }
            }
        }
        Ok(None)
    }

    /// Reads the whole index.
    pub fn index(&self) -> Result<Index<'_>> {
        let file =
            gix::index::File::at_or_default(self.index_path(), self.repo.object_hash(), false, Default::default());
        Ok(Index { git: self, file: file.or_corrupt("Git's index")? })
    }
}

impl Index<'_> {
    pub(crate) fn into_file(self) -> gix::index::File {
        self.file
    }

    /// What is staged at `path`.
    pub fn get(&self, path: &RepoPath) -> Result<Staged> {
        if let Some(entry) = self.file.entry_range(path.bytes()).map(|range| &self.file.entries()[range.start]) {
            let blob = Blob::from_mode(entry.mode.bits(), entry.id);
            return Ok(match entry.flags {
                _ if entry.stage() != Stage::Unconflicted => Staged::Unmerged,
                flags if flags.contains(Flags::INTENT_TO_ADD) => Staged::Entry(Blob::Absent),
                flags if flags.contains(Flags::SKIP_WORKTREE) => Staged::Sparse(blob),
                _ => Staged::Entry(blob),
            });
        }
        // A sparse index has one entry for a whole directory.
        for dir in path.parents().filter(|_| self.file.is_sparse()) {
            let entry = self.file.entry_by_path([dir.bytes().as_ref(), &b"/"[..]].concat().as_slice().into());
            if let (Some(entry), Some(rest)) = (entry, path.below(&dir).and_then(RepoPath::from_bytes)) {
                return Ok(Staged::Sparse(self.git.entry(Oid(entry.id), &rest)?));
            }
        }
        Ok(Staged::Entry(Blob::Absent))
    }

    /// Whether it has an entry for `path`, of whatever kind.
    pub fn has(&self, path: &RepoPath) -> bool {
        self.file.entry_range(path.bytes()).is_some()
    }

    /// The entries that cannot stand beside a file at `path`: those below it, and any in place of its directories.
    pub fn in_the_way_of(&self, path: &RepoPath) -> Vec<RepoPath> {
        let below = self
            .file
            .prefixed_entries([path.bytes().as_ref(), &b"/"[..]].concat().as_slice().into())
            .unwrap_or_default();
        let below = below
            .iter()
            .filter(|entry| !entry.mode.is_sparse())
            .filter_map(|entry| RepoPath::from_bytes(entry.path(&self.file)));
        below.chain(path.parents().filter(|dir| self.has(dir))).collect()
    }

    pub(crate) fn holds(&self, path: &RepoPath, blob: &Blob) -> Result<bool> {
        Ok(matches!(self.get(path)?, Staged::Entry(found) | Staged::Sparse(found) if found == *blob))
    }

    fn is_assumed_unchanged(&self, path: &RepoPath) -> bool {
        self.file.entry_by_path(path.bytes()).is_some_and(|entry| entry.flags.contains(Flags::ASSUME_VALID))
    }

    /// The bytes of this index with `changes` made. Their entries get no stat data, so Git looks at the files again.
    pub(crate) fn with_changes(mut self, changes: &[&IndexChange]) -> Result<Vec<u8>> {
        let split = self.git.flag("core.splitIndex") == Some(true);
        if split || self.file.is_sparse() || self.file.version() == Version::V4 {
            return self.through_git(changes);
        }
        let paths: HashSet<_> = changes.iter().map(|change| change.path.bytes()).collect();
        let assumed: Vec<_> = changes.iter().map(|change| self.is_assumed_unchanged(&change.path)).collect();
        self.file.remove_entries(|_, path, _| paths.contains(path));
        // Git distrusts entries as new as the index. A newer index would make it trust them, so spoil their size.
        let written = self.file.timestamp().unix_seconds();
        for entry in self.file.entries_mut().iter_mut().filter(|entry| i64::from(entry.stat.mtime.secs) >= written) {
            entry.stat.size = 0;
        }
        for (change, assumed) in changes.iter().zip(assumed) {
            let Some((kind, id)) = change.after.entry() else { continue };
            let mut flags = if change.sparse { Flags::EXTENDED | Flags::SKIP_WORKTREE } else { Flags::empty() };
            flags.set(Flags::ASSUME_VALID, assumed);
            let mode = Mode::from(gix::objs::tree::EntryMode::from(kind));
            self.file.dangerously_push_entry(Stat::default(), id, flags, mode, change.path.bytes());
        }
        self.file.sort_entries();
        let options = gix::index::write::Options { extensions: gix::index::write::Extensions::None, skip_hash: false };
        let mut bytes = Vec::new();
        self.file.write_to(&mut bytes, options).doing("encode Git's index")?;
        Ok(bytes)
    }

    /// gix would write these forms of index back as plain ones, so Git edits a copy.
    fn through_git(&self, changes: &[&IndexChange]) -> Result<Vec<u8>> {
        const PURPOSE: &str = "update a split, sparse or version 4 index";
        let scratch = tempfile::tempdir().doing("make a temporary directory")?;
        let copy = scratch.path().join("index");
        self.git.copy_index(&copy).doing(PURPOSE)?;
        let (mut entries, mut sparse, mut assumed) = (Vec::new(), Vec::new(), Vec::new());
        for change in changes {
            let (mode, id) = change.after.entry().map_or((0, self.git.null_id().0), |(kind, id)| (kind as u16, id));
            let path = [change.path.bytes().as_ref(), &b"\0"[..]].concat();
            entries.extend([format!("{mode:o} {id}\t").as_bytes(), &path].concat());
            sparse.extend(path.iter().filter(|_| change.sparse && mode != 0));
            if mode != 0 && self.is_assumed_unchanged(&change.path) {
                assumed.extend(path);
            }
        }
        let update = || self.git.program(PURPOSE).index(&copy).args(["update-index", "-z"]);
        update().args(["--index-info"]).run(&entries)?;
        for (mark, paths) in [("--skip-worktree", sparse), ("--assume-unchanged", assumed)] {
            if !paths.is_empty() {
                update().args([mark, "--stdin"]).run(&paths)?;
            }
        }
        std::fs::read(&copy).doing(PURPOSE)
    }
}
