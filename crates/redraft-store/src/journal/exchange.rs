//! Replaces and removes work-tree files so that a save which races with that is not lost.
//!
//! No file is overwritten or deleted where it stands. It comes out under a name of Redraft's, is checked there, and
//! goes back if it is not what was planned on. Only whole files ever have such a name, so after a crash one that is
//! neither side of its change is someone's save.

use std::{
    io::ErrorKind as Io,
    path::{Path, PathBuf},
};

use super::files::{Move, Mover, Progress};
use crate::{
    ConfinedPath, Effect, Error, ErrorKind, Node, RepoPath, Result, Stat, WorkTree,
    error::{Context, optional},
};

impl Mover<'_> {
    /// Where the move's new file waits. `purpose` keeps the way back apart from the way forward.
    pub fn waiting_place(&self, purpose: &str, index: usize) -> PathBuf {
        self.store.state_path(&format!("staging/{}-{purpose}-{index}", self.token))
    }

    /// Where the file that it replaces comes out.
    pub fn exit(&self, index: usize) -> PathBuf {
        self.waiting_place("out", index)
    }

    /// Another file system cannot be renamed into, so there files wait and come out beside their place.
    fn beside(&self, purpose: &str, item: &Move<'_>) -> PathBuf {
        self.tree.path(item.path).with_file_name(format!(".redraft-{}-{purpose}-{}.tmp", self.token, item.index))
    }

    /// Answers `false` if someone else got there first.
    pub fn put_in(&mut self, item: &Move<'_>, staged: &Path) -> Result<bool> {
        let exit = self.exit(item.index);
        self.store.apply(Effect::Rename(staged, &ConfinedPath::trusted(&exit)))?;
        if let Some(is_in) = self.trade(item, &exit)? {
            return Ok(is_in);
        }
        let (copy, near) = (self.beside("new", item), self.beside("out", item));
        match self.held_at(&exit)? {
            Some(Node::File(mode, bytes)) => {
                self.store.apply(Effect::Create(&copy, &bytes, mode))?;
                self.store.sync([copy.clone()])?;
            }
            Some(Node::Link(target)) => self.store.apply(Effect::Symlink(&copy, &target))?,
            _ => return Err(Error::corrupt("a staged file is missing")),
        }
        self.store.apply(Effect::Rename(&copy, &ConfinedPath::trusted(&near)))?;
        self.store.remove(&exit)?;
        let is_in = self.trade(item, &near)?;
        self.store.remove(&near)?;
        is_in.ok_or(std::io::Error::from(Io::CrossesDevices)).doing(format_args!("replace {}", item.path))
    }

    /// Has the new file at `exit` and the path trade places; `None` if they are on different file systems.
    fn trade(&mut self, item: &Move<'_>, exit: &Path) -> Result<Option<bool>> {
        let (place, replaces) = (self.tree.confined(item.path), item.from.content().is_some());
        let mut effect = if replaces { Effect::Exchange(exit, &place) } else { Effect::Insert(exit, &place) };
        let mut result = self.store.disk().apply(effect);
        if result.as_ref().is_err_and(|error| error.kind() == Io::Unsupported) {
            // The next best thing is to look as late as possible.
            let is_due = matches!(item.progress(self.tree)?, Progress::Pending | Progress::Cleared);
            if !is_due || !replaces && stat_of(&place.path())?.is_some() {
                return Ok(Some(false));
            }
            effect = Effect::Rename(exit, &place);
            result = self.store.disk().apply(effect);
        }
        match result.as_ref().map_err(std::io::Error::kind) {
            Ok(()) => self.check_exit(item, exit).map(Some),
            Err(Io::CrossesDevices) => Ok(None),
            Err(Io::NotFound | Io::AlreadyExists) => Ok(Some(false)),
            Err(_) => result.map(|()| None).doing(effect),
        }
    }

    /// Answers `false` if someone else got there first.
    pub fn take_out(&mut self, item: &Move<'_>) -> Result<bool> {
        let (place, exit, near) = (self.tree.confined(item.path), self.exit(item.index), self.beside("out", item));
        if let Some(mark) = item.staged.as_ref().filter(|_| item.to.content().is_none()) {
            self.store.remove(mark)?;
        }
        if self.store.attempt(Effect::TakeOut(&place, &exit), &[Io::CrossesDevices, Io::NotFound])? {
            return self.check_exit(item, &exit);
        }
        let is_out =
            self.store.attempt(Effect::TakeOut(&place, &near), &[Io::NotFound])? && self.check_exit(item, &near)?;
        self.store.remove(&near).map(|()| is_out)
    }

    /// Whether what came out was as planned. If not, it has been given back.
    fn check_exit(&mut self, item: &Move<'_>, exit: &Path) -> Result<bool> {
        self.taken.extend((exit == self.exit(item.index)).then_some((item.index, stat_of(exit)?)));
        Ok(!self.give_back(item, exit)?)
    }

    /// A program that had a file open may write to it after it has come out. This gives such files back.
    pub fn check_taken(&self, moves: &[Move<'_>]) -> Result<()> {
        for (index, stat) in &self.taken {
            let item = moves.binary_search_by_key(index, |item| item.index).map(|place| &moves[place]);
            if let Ok(item) = item
                && stat_of(&self.exit(*index))? != *stat
                && self.give_back(item, &self.exit(*index))?
            {
                self.stray(item.path)?;
            }
        }
        Ok(())
    }

    /// After a crash or a failure: gives back any save that had come out, and clears what waited beside the path.
    pub fn tidy(&self, item: &Move<'_>) -> Result<()> {
        self.give_back(item, &self.exit(item.index))?;
        self.give_back(item, &self.beside("out", item))?;
        // Format 1 had one such name for each directory.
        let shared = self.tree.path(item.path).with_file_name(format!(".redraft-{}.tmp", self.token));
        let left = [self.beside("new", item), self.beside("out", item), shared];
        left.iter().filter(|path| path.symlink_metadata().is_ok()).try_for_each(|path| self.store.remove(path))
    }

    /// Whether the staged files show that this forward move was never made.
    pub fn is_untouched(&self, item: &Move<'_>) -> Result<bool> {
        let is_waiting = |held: Node| held.content().is_some() && item.to.describes(&held);
        Ok(stat_of(&self.waiting_place("new", item.index))?.is_some()
            || self.held_at(&self.exit(item.index))?.is_some_and(is_waiting))
    }

    /// Puts what is at `exit` back at the path if it is someone's save, and says whether it was.
    fn give_back(&self, item: &Move<'_>, exit: &Path) -> Result<bool> {
        let is_side = |node: &Node| !node.is_dir() && (item.from.describes(node) || item.to.describes(node));
        let is_save = || Ok::<_, Error>(!self.held_at(exit)?.is_some_and(|held| held.is_absent() || is_side(&held)));
        if !is_save()? {
            return Ok(false);
        }
        let (path, place) = (self.tree.path(item.path), self.tree.confined(item.path));
        let lost_race = [Io::NotFound, Io::NotADirectory, Io::AlreadyExists, Io::Unsupported];
        match self.held_at(&path)? {
            Some(Node::Absent) => {
                let is_back = self.store.attempt(Effect::Insert(exit, &place), &lost_race)?;
                if !is_back && stat_of(&path)?.is_none() {
                    self.store.attempt(Effect::Rename(exit, &place), &lost_race)?;
                }
            }
            Some(now) if is_side(&now) => _ = self.store.attempt(Effect::Exchange(exit, &place), &lost_race)?,
            _ => {}
        }
        let mut touched: Vec<PathBuf> = path.parent().map(Into::into).into_iter().collect();
        if is_save()? {
            touched.extend(self.set_aside(item, exit)?);
        }
        self.store.sync(touched).map(|()| true)
    }

    /// The path has been saved twice over, and only one save can stand there. Gives the directories to sync.
    fn set_aside(&self, item: &Move<'_>, exit: &Path) -> Result<[PathBuf; 2]> {
        let dir = self.store.state_path("rescued");
        self.store.make_dir(&dir, 0o700)?;
        let mut kept = dir.join(format!("{}-{:08x}", self.token, fastrand::u32(..)));
        if !self.store.attempt(Effect::Rename(exit, &ConfinedPath::trusted(&kept)), &[Io::CrossesDevices])? {
            kept = exit.with_extension("rescued");
            self.store.apply(Effect::Rename(exit, &ConfinedPath::trusted(&kept)))?;
        }
        self.warnings.add(format!(
            "{} was saved twice while it was being replaced; the other save is in {}",
            item.path,
            kept.display()
        ));
        Ok([dir, self.store.layout().state_dir()])
    }

    /// What is at an absolute path; `None` for a pipe, socket or device.
    fn held_at(&self, path: &Path) -> Result<Option<Node>> {
        let dir = path.parent().unwrap_or(path);
        let (tree, key) = (WorkTree { top: dir, ..self.tree }, RepoPath::new(dir, path));
        match tree.answering_to(&key).and_then(|found| tree.read_found(&key, found, u64::MAX)) {
            Err(error) if error.kind == ErrorKind::Invalid => Ok(None),
            other => other.map(Some),
        }
    }
}

fn stat_of(path: &Path) -> Result<Option<Stat>> {
    Ok(optional(path.symlink_metadata()).doing("look at a staged file")?.as_ref().map(Stat::of))
}
