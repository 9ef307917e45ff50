use std::{
    path::{Path, PathBuf},
    sync::{Arc, atomic::AtomicBool},
};

use crate::{
    ConfinedPath, Disk, Effect, Error, ErrorKind, Git, Layout, Remedy, Result, WorkTree, error::Context,
    git::Repository, journal::Headers, volume::Volume,
};

/// The directories of the state directory that always exist.
pub(crate) const STATE_DIRS: [&str; 5] = ["private", "sessions", "steps", "trees", "staging"];

/// A work tree and its repository.
pub struct Store {
    layout: Layout,
    disk: Arc<dyn Disk>,
    durable: bool,
    repository: Repository,
    pub(crate) volume: Volume,
    pub(crate) headers: Headers,
    /// Whether the last try at recovery has left an interrupted update open, which no reader need wait for.
    pub(crate) is_stuck: AtomicBool,
}

impl Store {
    /// A store that writes through `disk`. Unless `durable`, it never syncs.
    pub fn new(layout: Layout, disk: Arc<dyn Disk>, durable: bool) -> Self {
        let (repository, volume, headers, is_stuck) = Default::default();
        Self { layout, disk, durable, repository, volume, headers, is_stuck }
    }

    /// Where things are.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The files of this work tree.
    pub fn work_tree(&self) -> WorkTree<'_> {
        self.work_tree_of(&self.layout)
    }

    /// The files of another of the repository's work trees.
    pub fn work_tree_of<'a>(&'a self, layout: &'a Layout) -> WorkTree<'a> {
        WorkTree { top: &layout.top, store: self }
    }

    /// False in a plain folder before its first edit.
    pub fn has_repository(&self) -> bool {
        !self.layout.is_plain_folder() || self.layout.git_dir.join("HEAD").exists()
    }

    /// Whether the repository, which must have been opened, names its objects by SHA-256.
    pub fn uses_sha256(&self) -> bool {
        self.repository.uses_sha256()
    }

    /// Whether Redraft has ever written here.
    pub fn has_state(&self) -> bool {
        // Not the lock file, which is never synced: a power cut can take it from beside a session.
        self.state_path("journal").exists()
    }

    /// The repository, to read without the lock.
    pub fn git(&self) -> Result<Git> {
        self.repository.open(&self.layout)
    }

    /// Makes the state directory. The lock file comes last, so where it exists, all the rest is durable.
    pub fn prepare(&self) -> Result<()> {
        let Layout { top, common_dir, .. } = &self.layout;
        let state_dir = self.layout.state_dir();
        if self.layout.is_plain_folder() {
            self.check_may_make_repository()?;
            self.make_dir(common_dir, 0o777)?;
        }
        self.make_dir(&state_dir, 0o700)?;
        STATE_DIRS.iter().try_for_each(|name| self.make_dir(&state_dir.join(name), 0o700).map(drop))?;
        self.apply(Effect::Write(&state_dir.join("journal"), None, b"", 0o600))?;
        self.sync([state_dir.clone(), common_dir.clone(), top.clone()])?;
        self.apply(Effect::Write(&state_dir.join("lock"), None, b"", 0o600))
    }

    /// Refuses to turn the home directory or `/` into a repository: all below it would then count as one workspace.
    pub fn check_may_make_repository(&self) -> Result<()> {
        let top = &self.layout.top;
        let home = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok());
        if top.parent().is_some() && home.as_ref() != Some(top) {
            return Ok(());
        }
        let message = format!("{} is too wide to become a workspace", top.display());
        Err(Error::new(ErrorKind::Invalid, message, "").with(Remedy::ChooseFolder))
    }

    /// HEAD comes last, since it is what makes the directory a repository. The first update syncs its name.
    pub(crate) fn make_repository(&self) -> Result<()> {
        const CONFIG: &str = "[core]\n\trepositoryformatversion = 0\n\tbare = false\n\tworktree = ..\n";
        let dir = &self.layout.git_dir;
        ["objects", "refs", "refs/heads"]
            .iter()
            .try_for_each(|name| self.make_dir(&dir.join(name), 0o777).map(drop))?;
        let (config, head) = (dir.join("config"), dir.join("HEAD.new"));
        self.apply(Effect::Write(&dir.join(".gitignore"), Some(0), b"*\n", 0o666))?;
        self.apply(Effect::Write(&config, Some(0), CONFIG.as_bytes(), 0o666))?;
        self.apply(Effect::Write(&head, Some(0), b"ref: refs/heads/main\n", 0o666))?;
        self.sync([config, head.clone(), dir.join(".gitignore"), dir.join("refs"), dir.clone()])?;
        self.apply(Effect::Rename(&head, &ConfinedPath::trusted(&dir.join("HEAD"))))
    }

    pub(crate) fn disk(&self) -> &dyn Disk {
        &*self.disk
    }

    pub(crate) fn apply(&self, effect: Effect<'_>) -> Result<()> {
        self.disk.apply(effect).doing(effect)
    }

    /// Like [`Self::apply`], but answers `false` to the errors in `expected`.
    pub(crate) fn attempt(&self, effect: Effect<'_>, expected: &[std::io::ErrorKind]) -> Result<bool> {
        match self.disk.apply(effect) {
            Err(error) if expected.contains(&error.kind()) => Ok(false),
            other => other.map(|()| true).doing(effect),
        }
    }

    /// Whether the directory had to be made.
    pub(crate) fn make_dir(&self, path: &Path, mode: u32) -> Result<bool> {
        self.attempt(Effect::MakeDir(&ConfinedPath::trusted(path), mode), &[std::io::ErrorKind::AlreadyExists])
    }

    /// Deletes one of Git's or Redraft's files, if it is there.
    pub(crate) fn remove(&self, path: &Path) -> Result<()> {
        self.attempt(Effect::Remove(&ConfinedPath::trusted(path)), &[std::io::ErrorKind::NotFound]).map(drop)
    }

    pub(crate) fn sync(&self, paths: impl IntoIterator<Item = PathBuf>) -> Result<()> {
        let mut paths: Vec<_> = paths.into_iter().collect();
        paths.sort();
        paths.dedup();
        if !self.durable || paths.is_empty() {
            return Ok(());
        }
        let state_dir = self.layout.state_dir();
        if paths.len() > 1 && self.disk.can_batch(&paths, &state_dir) {
            return self.apply(Effect::WriteOut(&paths)).and_then(|()| self.apply(Effect::Flush(&state_dir)));
        }
        if self.attempt(Effect::Sync(&paths), &[std::io::ErrorKind::Unsupported])? {
            return Ok(());
        }
        let hint = "Set REDRAFT_DURABILITY=relaxed to work without that. A power cut can then lose recent changes.";
        Err(Error::new(ErrorKind::Io, "this disk has no way to make a write durable", hint))
    }
}
