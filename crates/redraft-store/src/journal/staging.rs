//! Files that wait in Redraft's own directory, where `git add -A` cannot see them.

use std::path::{Path, PathBuf};

use crate::{ConfinedPath, Effect, Node, Result, Store, layout::list_names};

/// A directory that once held this many files is made anew, since it stays slow to list.
const CROWDED: usize = 200;

pub(super) struct Staging<'a> {
    store: &'a Store,
    /// Keeps this attempt's names apart from those of an attempt that crashed.
    prefix: String,
    count: usize,
    unsynced: Vec<PathBuf>,
}

impl<'a> Staging<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, prefix: format!("{:08x}", fastrand::u32(..)), count: 0, unsynced: Vec::new() }
    }

    pub fn dir(&self) -> PathBuf {
        self.store.state_path("staging")
    }

    fn fresh_path(&mut self) -> PathBuf {
        self.count += 1;
        self.dir().join(format!("{}-{}", self.prefix, self.count))
    }

    pub fn file_at(&mut self, path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
        self.store.apply(Effect::Create(path, bytes, mode))?;
        // A mode that shuts out the owner leaves no way to open the file again.
        self.unsynced.extend((mode & 0o400 != 0).then(|| path.into()));
        Ok(())
    }

    pub fn file(&mut self, bytes: &[u8], mode: u32) -> Result<PathBuf> {
        let path = self.fresh_path();
        self.file_at(&path, bytes, mode).map(|()| path)
    }

    /// Stages a file or a link at `path` or, for another node, an empty file that need not last.
    pub fn node_at(&mut self, path: &Path, node: &Node) -> Result<()> {
        match node {
            Node::File(mode, bytes) => self.file_at(path, bytes, *mode),
            Node::Link(target) => {
                self.unsynced.push(self.dir());
                self.store.apply(Effect::Symlink(path, target))
            }
            Node::Absent | Node::Dir(_) => self.store.apply(Effect::Create(path, b"", 0o600)),
        }
    }

    /// Makes all that was staged durable, and `also` with it.
    pub fn sync(&mut self, also: impl IntoIterator<Item = PathBuf>) -> Result<()> {
        self.store.sync(self.unsynced.drain(..).chain(also))
    }

    /// Empties the directory. No record may be open.
    pub fn clear(&self) -> Result<()> {
        let (dir, names) = (self.dir(), list_names(&self.dir())?);
        names.iter().try_for_each(|name| self.store.remove(&dir.join(name)))?;
        if names.len() > CROWDED {
            self.store.apply(Effect::RemoveDir(&ConfinedPath::trusted(&dir)))?;
        }
        if names.len() > CROWDED || (names.is_empty() && !dir.exists()) {
            self.store.make_dir(&dir, 0o700)?;
            self.store.sync([self.store.layout().state_dir()])?;
        }
        Ok(())
    }
}
