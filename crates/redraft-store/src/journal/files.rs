//! Moves work-tree paths from one side of their changes to the other. Doing so twice does no harm.

use std::{
    io::ErrorKind as Io,
    path::{Path, PathBuf},
};

use crate::{
    Change, DIR_MODE, Effect, Error, ErrorKind, Node, RepoPath, Result, Saved, Stat, Store, Warnings, WorkTree,
};

/// One path's move.
pub(super) struct Move<'a> {
    /// Its change's place in the record.
    pub index: usize,
    pub path: &'a RepoPath,
    pub from: &'a Saved,
    pub to: &'a Saved,
    /// The new file or link, synced. For a removal it is an empty file, which says that this is still to come.
    pub staged: Option<PathBuf>,
    /// What the system said of the file when it was found to hold `from`.
    pub found: Option<Stat>,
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
    pub fn forward((index, change): (usize, &'a Change)) -> Self {
        Self { index, path: &change.path, from: &change.before, to: &change.after, staged: None, found: None }
    }

    pub fn back(self) -> Self {
        Self { from: self.to, to: self.from, staged: None, found: None, ..self }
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
    pub warnings: &'a Warnings,
    pub token: &'a str,
    /// Whether a path that someone else has written is an error, rather than left alone.
    pub strict: bool,
    /// The files that have come out of the work tree, each as it was when it was checked.
    pub taken: Vec<(usize, Option<Stat>)>,
}

impl Mover<'_> {
    /// Makes the moves, which are sorted by path, and gives the directories to sync.
    /// Each path is looked at as it is touched, since editors do not take Redraft's lock.
    pub fn run(&mut self, moves: &[Move<'_>]) -> Result<Vec<PathBuf>> {
        for item in moves.iter().rev().filter(|item| item.clears()) {
            if self.check(item)? == Progress::Pending && !self.clear(item)? {
                self.stray(item.path)?;
            }
        }
        for item in moves.iter().filter(|item| !item.to.is_absent()) {
            let is_as_planned = match self.check(item)? {
                Progress::Pending if item.clears() => false,
                Progress::Pending | Progress::Cleared => self.has_parent(item.path)? && self.fill(item)?,
                Progress::Done | Progress::Stray => true,
            };
            if !is_as_planned {
                self.stray(item.path)?;
            }
        }
        let mut touched = Vec::new();
        // Last, and from the inside out, since a directory's own mode may forbid writing in it.
        for item in moves.iter().rev() {
            if let Node::Dir(mode) = item.to
                && self
                    .tree
                    .metadata(item.path)?
                    .is_some_and(|found| found.is_dir() && self.store.mode_of(&found) != *mode)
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
        // Its content is checked once it has come out.
        let stat = || self.tree.answering_to(item.path).map(|found| found.as_ref().map(Stat::of));
        if item.found.is_some() && item.from.content().is_some() && stat()? == item.found {
            return Ok(Progress::Pending);
        }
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

    pub fn stray(&self, path: &RepoPath) -> Result<()> {
        if self.strict { Err(Error::changed(path)) } else { Ok(()) }
    }

    /// Like [`Self::fill`], this answers `false` if someone else got there first.
    fn clear(&mut self, item: &Move<'_>) -> Result<bool> {
        if !item.from.is_dir() {
            return self.take_out(item);
        }
        // A directory that someone has put a file in meanwhile stays, with the file.
        self.store.attempt(Effect::RemoveDir(&self.tree.confined(item.path)), &[Io::DirectoryNotEmpty]).map(|_| true)
    }

    fn fill(&mut self, item: &Move<'_>) -> Result<bool> {
        match (&item.staged, item.to) {
            (_, Node::Dir(_)) if item.from.is_dir() => Ok(true),
            (_, Node::Dir(mode)) => {
                self.store.attempt(Effect::MakeDir(&self.tree.confined(item.path), mode | 0o700), &[Io::AlreadyExists])
            }
            (Some(staged), _) => self.put_in(item, staged),
            (None, _) => Ok(false),
        }
    }
}
