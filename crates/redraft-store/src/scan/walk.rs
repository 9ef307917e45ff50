//! Walks the work tree on several threads, and compares what it finds with the last scan.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, DirEntry, Metadata},
    ops::Range,
    sync::{
        Condvar, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

use super::{
    Entry, Skip, State, View,
    examine::{Examiner, Shared},
    snapshot::Summary,
};
use crate::{RepoPath, Result, Stat, layout::OWN_GIT_DIR};

const MOST_THREADS: usize = 8;

type Delta = BTreeMap<RepoPath, Option<Entry>>;

/// Directories to read, with their modes, and how many threads may still add some.
#[derive(Default)]
struct Queue {
    state: Mutex<(Vec<(RepoPath, u32)>, usize)>,
    changed: Condvar,
}

impl Queue {
    fn take(&self) -> Option<(RepoPath, u32)> {
        let state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = self.changed.wait_while(state, |(dirs, busy)| dirs.is_empty() && *busy > 0);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        let dir = state.0.pop()?;
        state.1 += 1;
        Some(dir)
    }

    fn done(&self, more: Vec<(RepoPath, u32)>) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let was_empty = state.0.is_empty();
        state.0.extend(more);
        state.1 -= 1;
        if was_empty {
            self.changed.notify_all();
        }
    }
}

struct Walk<'a> {
    shared: &'a Shared<'a>,
    last: &'a View,
    /// The paths at which HEAD has changed since the last scan.
    moved: &'a BTreeSet<RepoPath>,
    /// Which of the table's rows still hold.
    confirmed: Vec<AtomicBool>,
}

struct Worker<'a> {
    walk: &'a Walk<'a>,
    examiner: Examiner<'a>,
    delta: Delta,
}

/// What differs from the table of `last`.
pub(super) fn walk(shared: &Shared<'_>, last: &View, moved: &BTreeSet<RepoPath>) -> Result<Delta> {
    let walk = Walk { shared, last, moved, confirmed: last.table.rows.iter().map(|_| false.into()).collect() };
    let queue = Queue { state: Mutex::new((vec![(shared.coverage.root.clone(), 0)], 0)), ..Queue::default() };
    let work = || -> Result<Delta> {
        let git = shared.store.git()?;
        let mut worker = Worker { walk: &walk, examiner: Examiner::new(shared, &git)?, delta: Delta::new() };
        while let Some((dir, mode)) = queue.take() {
            let inner = worker.directory(dir, mode);
            queue.done(inner.clone().unwrap_or_default());
            inner?;
        }
        Ok(worker.delta)
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let parts = std::thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
        let joined =
            others.into_iter().map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        std::iter::once(work()).chain(joined).collect::<Result<Vec<_>>>()
    })?;
    let git = shared.store.git()?;
    let mut last =
        Worker { walk: &walk, examiner: Examiner::new(shared, &git)?, delta: parts.into_iter().flatten().collect() };
    last.not_reached()?;
    Ok(last.delta)
}

impl Worker<'_> {
    /// Gives the directories in it that are to be read too.
    fn directory(&mut self, dir: RepoPath, mode: u32) -> Result<Vec<(RepoPath, u32)>> {
        let Shared { store, coverage, .. } = self.walk.shared;
        let (all, is_root) = (0..self.walk.confirmed.len(), dir == *coverage.root);
        let listed = fs::read_dir(store.work_tree().path(&dir)).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
        let children: Vec<_> = match listed {
            Ok(children) => children.into_iter().map(|child| (store.precomposed(child.file_name()), child)).collect(),
            Err(error) if is_root => return crate::error::Context::doing(Err(error), "list the workspace"),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Vec::new(),
            Err(_) => return self.bare(dir, all, State::Skipped(Skip::Unreadable)).map(|()| Vec::new()),
        };
        let is_repository = |name: &std::ffi::OsStr| name == ".git" || name == OWN_GIT_DIR;
        if !is_root && children.iter().any(|(name, _)| is_repository(name)) {
            return self.bare(dir, all, State::Skipped(Skip::Nested)).map(|()| Vec::new());
        }
        let (rows, mut inner) = (self.walk.last.table.below(&dir), Vec::new());
        for (name, child) in children.iter().filter(|(name, _)| !is_repository(name)) {
            let path = dir.join(name.as_encoded_bytes());
            if !child.file_type().is_ok_and(|kind| kind.is_dir()) {
                self.file(path, child, rows.clone())?;
            } else if let Some(why) =
                self.examiner.skips(&path)?.or((child.path() == store.layout().common_dir).then_some(Skip::Nested))
            {
                self.bare(path, rows.clone(), State::Skipped(why))?;
            } else {
                inner.extend(child.metadata().ok().map(|found| (path, store.mode_of(&found))));
            }
        }
        if !is_root {
            self.bare(dir, all, State::Dir(mode))?;
        }
        Ok(inner)
    }

    /// The table's row for `path`, and what the last scan found there unless HEAD has changed it since.
    fn known(&self, path: &RepoPath, among: Range<usize>) -> (Option<usize>, Option<Summary>) {
        let last = self.walk.last;
        let row = last.table.find(path, among);
        let summary = match last.snapshot.delta.get(path) {
            _ if self.walk.moved.contains(path) => None,
            Some(entry) => entry.as_ref().map(|entry| entry.summary),
            None => row.map(|row| last.table.rows[row].summary),
        };
        (row, summary)
    }

    /// Takes over what the last scan found.
    fn keep(&mut self, path: RepoPath, row: Option<usize>) {
        match self.walk.last.snapshot.delta.get(&path) {
            Some(entry) => _ = self.delta.insert(path, entry.clone()),
            None => row.into_iter().for_each(|row| self.walk.confirmed[row].store(true, Ordering::Relaxed)),
        }
    }

    fn put(&mut self, path: RepoPath, row: Option<usize>, entry: Option<Entry>) -> Result<()> {
        let table = &self.walk.last.table;
        match row {
            Some(row) if entry == Some(table.entry(&table.rows[row])?) => {
                self.walk.confirmed[row].store(true, Ordering::Relaxed)
            }
            None if entry.is_none() => {}
            _ => _ = self.delta.insert(path, entry),
        }
        Ok(())
    }

    fn bare(&mut self, path: RepoPath, among: Range<usize>, state: State) -> Result<()> {
        let (row, known) = self.known(&path, among);
        if known.is_some_and(|known| known.state == state) {
            self.keep(path, row);
            return Ok(());
        }
        let tracked = !self.examiner.tracked(&path)?.is_absent();
        self.put(path, row, Some(Entry::bare(state, tracked)))
    }

    fn file(&mut self, path: RepoPath, child: &DirEntry, among: Range<usize>) -> Result<()> {
        let (row, known) = self.known(&path, among.clone());
        let was_ignored = known.is_some_and(|known| known.state == State::Skipped(Skip::Ignored) && !known.tracked);
        let found = if was_ignored && self.examiner.is_ignored(&path)? { None } else { Some(child.metadata()) };
        let found = match found {
            Some(Ok(found)) if !is_unchanged(known, &found) => found,
            Some(Err(error)) if error.kind() == std::io::ErrorKind::NotFound => return Ok(()),
            Some(Err(_)) => return self.bare(path, among, State::Skipped(Skip::Unreadable)),
            None | Some(Ok(_)) => {
                self.keep(path, row);
                return Ok(());
            }
        };
        let tracked = self.examiner.tracked(&path)?;
        if tracked.is_absent() && self.examiner.is_ignored(&path)? {
            return self.bare(path, among, State::Skipped(Skip::Ignored));
        }
        let entry = self.examiner.file(&path, &found, &tracked)?;
        self.put(path, row, entry)
    }

    /// Settles the paths that the walk did not come to. HEAD's files among them are gone, or in a skipped directory.
    fn not_reached(&mut self) -> Result<()> {
        let Walk { shared, last, moved, confirmed } = self.walk;
        let is_confirmed = |row: usize| confirmed[row].load(Ordering::Relaxed);
        let rows =
            (0..confirmed.len()).filter(|&row| !is_confirmed(row)).map(|row| last.table.key(&last.table.rows[row]));
        let mut paths = rows.collect::<Result<BTreeSet<_>>>()?;
        paths.extend(last.snapshot.delta.keys().chain(*moved).filter(|path| !self.delta.contains_key(path)).cloned());
        for path in paths {
            let (row, known) = self.known(&path, 0..confirmed.len());
            if row.is_some_and(is_confirmed) || self.delta.contains_key(&path) {
                continue;
            }
            if !moved.contains(&path) && !known.is_some_and(|known| known.tracked) {
                self.put(path, row, None)?;
            } else if shared
                .store
                .work_tree()
                .metadata(&path)
                .ok()
                .flatten()
                .is_some_and(|found| is_unchanged(known, &found))
            {
                self.keep(path, row);
            } else {
                let is_hidden = self.examiner.is_hidden(&path);
                let entry = self.examiner.named(&path)?.filter(|entry| entry.state() != State::Missing || !is_hidden);
                self.put(path, row, entry)?;
            }
        }
        Ok(())
    }
}

fn is_unchanged(known: Option<Summary>, found: &Metadata) -> bool {
    known.is_some_and(|known| known.stat == Some(Stat::of(found)))
}
