//! Moves work-tree paths from one side of their changes to the other. Doing so twice does no harm.

use std::{
    io::ErrorKind as Io,
    path::{Path, PathBuf},
};

use crate::{Change, ConfinedPath, DIR_MODE, Effect, Error, ErrorKind, Node, RepoPath, Result, Saved, Store, WorkTree};

/// One path's move.
pub(super) struct Move<'a> {
    pub path: &'a RepoPath,
    pub from: &'a Saved,
    pub to: &'a Saved,
    /// The new file or link, synced.
    pub staged: Option<PathBuf>,
}

/// Where a path stands in its move.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    Pending,
    /// A file has made way for a directory, or the reverse, and that is not there yet.
    Cleared,
    Done,
    /// Someone else has written it.
    Stray,
}

impl<'a> Move<'a> {
    pub fn forward(change: &'a Change) -> Self {
        Self { path: &change.path, from: &change.before, to: &change.after, staged: None }
    }

    pub fn back(change: &'a Change) -> Self {
        Self { path: &change.path, from: &change.after, to: &change.before, staged: None }
    }

    /// Whether what is there has to go before the new thing can come.
    fn clears(&self) -> bool {
        !self.from.is_absent() && (self.to.is_absent() || self.from.is_dir() != self.to.is_dir())
    }

    pub fn progress(&self, tree: WorkTree<'_>) -> Result<Progress> {
        let now = match tree.read(self.path, u64::MAX) {
            Err(error) if error.kind == ErrorKind::Invalid => return Ok(Progress::Stray),
            other => other?,
        };
        Ok(match () {
            () if self.from.describes(&now) => Progress::Pending,
            () if self.to.describes(&now) => Progress::Done,
            () if now.is_absent() && self.clears() => Progress::Cleared,
            () => Progress::Stray,
        })
    }
}

pub(super) struct Mover<'a> {
    pub store: &'a Store,
    pub tree: WorkTree<'a>,
    pub token: &'a str,
    /// Whether a path that someone else has written is an error, rather than left alone.
    pub strict: bool,
}

impl Mover<'_> {
    /// Makes the moves, which are sorted by path, and gives the directories to sync.
    /// Each path is looked at just before it is touched, since editors do not take Redraft's lock.
    pub fn run(&self, moves: &[Move<'_>]) -> Result<Vec<PathBuf>> {
        for item in moves.iter().rev().filter(|item| item.clears()) {
            if self.check(item)? == Progress::Pending {
                self.clear(item)?;
            }
        }
        for item in moves.iter().filter(|item| !item.to.is_absent()) {
            match self.check(item)? {
                Progress::Pending if item.clears() => self.stray(item.path)?,
                Progress::Pending | Progress::Cleared if !self.has_parent(item.path)? => self.stray(item.path)?,
                Progress::Pending | Progress::Cleared => self.fill(item)?,
                Progress::Done | Progress::Stray => {}
            }
        }
        let mut touched = Vec::new();
        // Last, and from the inside out, since a directory's own mode may forbid writing in it.
        for item in moves.iter().rev() {
            if let Node::Dir(mode) = item.to
                && self
                    .tree
                    .metadata(item.path)?
                    .is_some_and(|found| found.is_dir() && crate::worktree::mode(&found) != *mode)
                && (*mode != DIR_MODE || item.from.is_dir())
            {
                self.store.apply(Effect::SetMode(&self.tree.confined(item.path), *mode))?;
                touched.push(self.tree.path(item.path));
            }
            touched.extend(self.tree.path(item.path).parent().map(Path::to_owned));
        }
        Ok(touched)
    }

    fn check(&self, item: &Move<'_>) -> Result<Progress> {
        let progress = item.progress(self.tree)?;
        if progress == Progress::Stray {
            self.stray(item.path)?;
        }
        Ok(progress)
    }

    /// False once someone has removed the path's directory, or put something else in its place.
    fn has_parent(&self, path: &RepoPath) -> Result<bool> {
        let path = self.tree.path(path);
        let found = crate::error::optional(path.parent().unwrap_or(&path).symlink_metadata());
        Ok(crate::error::Context::doing(found, "look at a directory")?.is_some_and(|found| found.is_dir()))
    }

    fn stray(&self, path: &RepoPath) -> Result<()> {
        if self.strict { Err(Error::changed(path)) } else { Ok(()) }
    }

    fn clear(&self, item: &Move<'_>) -> Result<()> {
        let place = self.tree.confined(item.path);
        if !item.from.is_dir() {
            return self.store.apply(Effect::Remove(&place));
        }
        // A directory that someone has put a file in meanwhile stays, with the file.
        self.store.attempt(Effect::RemoveDir(&place), &[Io::DirectoryNotEmpty]).map(drop)
    }

    fn fill(&self, item: &Move<'_>) -> Result<()> {
        let place = self.tree.confined(item.path);
        match (&item.staged, item.to) {
            (Some(staged), _) if self.store.attempt(Effect::Rename(staged, &place), &[Io::CrossesDevices])? => Ok(()),
            (Some(staged), to) => self.copy_across(staged, to, &place),
            (None, Node::Dir(mode)) if !item.from.is_dir() => self.store.apply(Effect::MakeDir(&place, mode | 0o700)),
            (None, Node::Dir(_)) => Ok(()),
            (None, _) => self.stray(item.path),
        }
    }

    /// Another file system cannot be renamed into, so there the file is staged again beside its place.
    fn copy_across(&self, staged: &Path, to: &Saved, place: &ConfinedPath) -> Result<()> {
        let sibling = self.sibling(&place.path());
        if let Node::File(mode, _) = to {
            let bytes = self.store.read_file(staged)?.ok_or_else(|| Error::corrupt("a staged file is missing"))?;
            self.store.apply(Effect::Create(&sibling, &bytes, *mode))?;
            self.store.sync([sibling.clone()])?;
        } else {
            let target = crate::error::Context::doing(std::fs::read_link(staged), "read a staged link")?;
            self.store.apply(Effect::Symlink(&sibling, target.as_os_str().as_encoded_bytes()))?;
        }
        self.store.apply(Effect::Rename(&sibling, place))
    }

    fn sibling(&self, path: &Path) -> PathBuf {
        path.with_file_name(format!(".redraft-{}.tmp", self.token))
    }

    /// Removes what an interrupted [`Self::copy_across`] left.
    pub fn sweep(&self, changes: &[Change]) -> Result<()> {
        let siblings = changes.iter().map(|change| self.sibling(&self.tree.path(&change.path)));
        siblings.filter(|path| path.symlink_metadata().is_ok()).try_for_each(|path| self.store.remove(&path))
    }
}
