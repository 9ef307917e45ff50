//! Saves the state of a work tree, so that what a command then does to it can be found and taken back.
//!
//! A [`Snapshot`] is also the stat cache of the next scan. Files that HEAD has are known by their blobs, and all
//! others are copied into the private store. The user's index is read only to start the first scan off.

mod examine;
mod snapshot;
mod walk;

use std::collections::{BTreeMap, BTreeSet};

use examine::{Examiner, Shared};
pub use snapshot::{Entry, Skip, Snapshot, State, View};

use crate::{Locked, RepoPath, Result, Store, Update, session::tree_file};

/// What a scan covers.
pub struct Coverage<'a> {
    /// The directory to scan.
    pub root: &'a RepoPath,
    /// Larger files are skipped.
    pub file_bytes: u64,
    /// One scan copies no more than this.
    pub total_bytes: u64,
    /// Whether a directory is one that tools generate. If HEAD lacks it, it is skipped.
    pub is_excluded: &'a (dyn Fn(&RepoPath) -> bool + Sync),
    /// Whether a file is secret by its name. It is saved even if Git ignores it, since there is seldom another copy.
    pub is_secret: &'a (dyn Fn(&RepoPath) -> bool + Sync),
}

impl Store {
    fn once_ignored_file(&self) -> String {
        tree_file(&self.layout().tree_id(), "unignored")
    }

    /// The files and directories that one scan skipped as ignored and a later one did not.
    pub fn once_ignored(&self) -> BTreeSet<RepoPath> {
        self.recall(&self.once_ignored_file()).unwrap_or_default()
    }

    fn note_unignored(&self, last: &View, delta: &BTreeMap<RepoPath, Option<Entry>>) -> Result<()> {
        let is_saved = |entry: &Entry| matches!(entry.state(), State::Dirty | State::Dir(_));
        let mut paths = BTreeSet::new();
        for (path, _) in delta.iter().filter(|(_, entry)| entry.as_ref().is_some_and(is_saved)) {
            if last.get(path)?.is_some_and(|old| old.state() == State::Skipped(Skip::Ignored)) {
                paths.insert(path.clone());
            }
        }
        if !paths.is_empty() {
            paths.extend(self.once_ignored().into_iter().filter(|path| self.work_tree().path(path).exists()));
            self.remember(&self.once_ignored_file(), &paths);
        }
        Ok(())
    }
}

impl Locked<'_> {
    /// The state of everything below the root that Git does not ignore. All that it names is durably saved.
    pub fn scan(&self, coverage: &Coverage<'_>) -> Result<View> {
        let (store, git) = (self.store(), self.git());
        let cache = format!("scans/{}", store.layout().name_for(coverage.root));
        // A cache that is lost, damaged or about a commit that is gone only costs time.
        let usable = |view: &View| git.tree_of(view.snapshot.head).is_ok();
        let last = store.recall(&cache).and_then(|snapshot| self.view(snapshot).ok()).filter(usable);
        let index = last.is_none().then(|| git.index().ok()).flatten();
        let (last, head) = (last.unwrap_or_default(), git.head()?.commit);

        let moved = git.compare(git.tree_of(last.snapshot.head)?, git.tree_of(head)?)?;
        let moved: BTreeSet<RepoPath> =
            moved.into_iter().map(|(path, ..)| path).filter(|path| path.below(coverage.root).is_some()).collect();
        let shared = Shared::new(store, coverage, git.tree_of(head)?, index.map(|index| index.into_file()));
        let delta = walk::walk(&shared, &last, &moved)?;
        store.note_unignored(&last, &delta)?;

        let (mut update, mut saves) = (Update::default(), false);
        for bytes in shared.into_copies() {
            update.save_private(&bytes);
            saves = true;
        }
        let mut view = last.with(head, delta);
        if let Some(table) = view.fold()? {
            update.save_private(&table);
            saves = true;
        }
        if saves {
            self.commit(update)?;
        }
        if view.snapshot != last.snapshot {
            store.remember(&cache, &view.snapshot);
        }
        Ok(view)
    }

    /// The state of these files, ignored or not, and of their directories. Copies are added to `update`.
    pub fn look_at(&self, coverage: &Coverage<'_>, files: &[RepoPath], update: &mut Update) -> Result<View> {
        let (git, head) = (self.git(), self.git().head()?.commit);
        let shared = Shared::new(self.store(), coverage, git.tree_of(head)?, None);
        let mut examiner = Examiner::new(&shared, git)?;
        let mut delta = BTreeMap::new();
        for file in files {
            let missing_dirs = file.parents().take_while(|dir| !self.store().work_tree().path(dir).exists());
            delta.extend(missing_dirs.map(|dir| (dir, None)));
            delta.insert(file.clone(), examiner.named(file)?);
        }
        drop(examiner);
        shared.into_copies().iter().for_each(|bytes| _ = update.save_private(bytes));
        Ok(View::default().with(head, delta))
    }
}
