//! Saves the state of a work tree, so that what a command then does to it can be found and taken back.
//!
//! A [`Snapshot`] is also the stat cache of the next scan. Files that HEAD has are known by their blobs, and all
//! others are copied into the private store. The user's index is read only to start the first scan off.

mod examine;
mod monitor;
mod queue;
mod snapshot;
mod table;
mod walk;

use std::collections::{BTreeMap, BTreeSet};

use examine::{Examiner, Shared};
pub use snapshot::{Entry, Skip, Snapshot, State, View};
pub(crate) use table::Table;

use crate::{Locked, Reader, RepoPath, Result, Store, Update, Version, session::tree_file};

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
    /// Whether a file is saved even if Git ignores it, since there is seldom another copy.
    pub is_precious: &'a (dyn Fn(&RepoPath) -> bool + Sync),
    /// Changes whenever the answers of those two may.
    pub rules: Version,
}

/// What a scan has found, and has yet to store.
struct Survey {
    view: View,
    update: Update,
    /// Whether the cache lacks it.
    is_new: bool,
    /// The file system monitor's name for the moment before the scan.
    token: Option<String>,
}

impl Store {
    fn once_ignored_file(&self) -> String {
        tree_file(&self.layout().tree_id(), "unignored")
    }

    /// The files and directories that one scan skipped as ignored and a later one did not.
    pub fn once_ignored(&self) -> Result<BTreeSet<RepoPath>> {
        Ok(self.read_unless_torn(&self.once_ignored_file())?.unwrap_or_default())
    }

    /// Records what is skipped as ignored now, and what was so at the last scan and no longer is.
    fn record_ignored(&self, root: &RepoPath, last: &View, view: &View, update: &mut Update) -> Result<()> {
        let file = format!("ignored/{}", self.layout().name_for(root));
        let ignored = |view: &View| view.paths(|state, _| state == State::Skipped(Skip::Ignored));
        let (recorded, now) = (self.read_json::<BTreeSet<RepoPath>>(&file)?, ignored(view)?);
        if recorded.as_ref().map_or(!now.is_empty(), |recorded| *recorded != now) {
            update.put_json(file, &now)?;
        }
        let mut paths = BTreeSet::new();
        // Format 1 knew them only from the cache.
        for path in recorded.map_or_else(|| ignored(last), Ok)?.difference(&now) {
            let is_there = view.get(path)?.is_some_and(|entry| !matches!(entry.state(), State::Clean | State::Missing));
            paths.extend(is_there.then(|| path.clone()));
        }
        if !paths.is_empty() {
            paths.extend(self.once_ignored()?.into_iter().filter(|path| self.work_tree().path(path).exists()));
            update.put_json(self.once_ignored_file(), &paths)?;
        }
        Ok(())
    }
}

impl Locked<'_> {
    /// The state of everything below the root that Git does not ignore. All that it names is durably saved.
    pub fn scan(&self, coverage: &Coverage<'_>) -> Result<View> {
        let Survey { view, update, is_new, token } = self.survey(coverage)?;
        if update.saves_anything() {
            self.commit(update)?;
        }
        if is_new {
            self.store().remember(&self.cache_file(coverage), &view.snapshot);
        }
        token.into_iter().for_each(|token| self.remember_token(coverage, &view, token));
        Ok(view)
    }
}

impl Reader<'_> {
    /// Like [`Locked::scan`], but what it would save is only [lent](Self::lend).
    pub fn scan_dry(&self, coverage: &Coverage<'_>) -> Result<View> {
        let Survey { view, update, .. } = self.survey(coverage)?;
        self.lend(&update);
        Ok(view)
    }

    fn cache_file(&self, coverage: &Coverage<'_>) -> String {
        format!("scans/{}", self.store().layout().name_for(coverage.root))
    }

    fn survey(&self, coverage: &Coverage<'_>) -> Result<Survey> {
        let _span = tracing::debug_span!("scan").entered();
        let (store, git) = (self.store(), self.git());
        // A cache that is lost, damaged or about a commit that is gone only costs time.
        let usable = |view: &View| git.tree_of(view.snapshot.head).is_ok();
        let last =
            store.recall(&self.cache_file(coverage)).and_then(|snapshot| self.view(snapshot).ok()).filter(usable);
        let index = last.is_none().then(|| git.index().ok()).flatten();
        let (last, head) = (last.unwrap_or_default(), git.head()?.commit);

        let moved = git.compare(git.tree_of(last.snapshot.head)?, git.tree_of(head)?)?;
        let moved: BTreeSet<RepoPath> =
            moved.into_iter().map(|(path, ..)| path).filter(|path| path.below(coverage.root).is_some()).collect();
        let shared = Shared::new(store, coverage, git.tree_of(head)?, index.map(|index| index.into_file()));
        let (token, news) = self.ask_monitor(coverage, &last, &moved)?;
        let delta = walk::walk(&shared, &last, &moved, news.as_ref())?;

        let (mut view, mut update) = (last.with(head, delta), Update::default());
        store.record_ignored(coverage.root, &last, &view, &mut update)?;
        shared.into_copies().iter().chain(&view.fold()?).for_each(|bytes| _ = update.save_private(bytes));
        let is_new = view.snapshot != last.snapshot;
        Ok(Survey { view, update, is_new, token })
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
