//! Walks the work tree on several threads, and compares what it finds with the last scan.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    fs::{self, Metadata},
    io,
    ops::Range,
    sync::atomic::{AtomicBool, Ordering},
};

use super::{
    Entry, Skip, State, View,
    examine::{Examiner, Shared},
    monitor::News,
    queue::Queue,
    snapshot::Summary,
};
use crate::{RepoPath, Result, Stat, layout::OWN_GIT_DIR, stat::Within};

const MOST_THREADS: usize = 8;

type Delta = BTreeMap<RepoPath, Option<Entry>>;

/// A directory to read.
#[derive(Clone, Default)]
struct Dir {
    path: RepoPath,
    mode: u32,
    /// Set if it will tell a later scan whether any name in it has come or gone.
    stat: Option<Stat>,
    /// Whether the last scan found it with that.
    is_same: bool,
}

struct Walk<'a> {
    shared: &'a Shared<'a>,
    last: &'a View,
    /// The paths at which HEAD has changed since the last scan.
    moved: &'a BTreeSet<RepoPath>,
    news: Option<&'a News>,
    /// The directories of which the table does not say all.
    amended: HashSet<RepoPath>,
    /// Which of the table's rows still hold.
    confirmed: Vec<AtomicBool>,
}

struct Worker<'a> {
    walk: &'a Walk<'a>,
    examiner: Examiner<'a>,
    delta: Delta,
    /// The directories in the one that is being read.
    inner: Vec<Dir>,
}

/// What differs from the table of `last`.
pub(super) fn walk(shared: &Shared<'_>, last: &View, moved: &BTreeSet<RepoPath>, news: Option<&News>) -> Result<Delta> {
    let amended = last.snapshot.delta.keys().chain(moved).filter_map(RepoPath::parent).collect();
    let confirmed = last.table.rows.iter().map(|_| false.into()).collect();
    let walk = Walk { shared, last, moved, news, amended, confirmed };
    let queue = Queue::new(Dir { path: shared.coverage.root.clone(), ..Dir::default() });
    let work = || -> Result<Delta> {
        let git = shared.store.git()?;
        let mut worker = Worker::new(&walk, &git, Delta::new())?;
        while let Some(dir) = queue.take() {
            let result = worker.directory(dir);
            queue.done(std::mem::take(&mut worker.inner));
            result?;
        }
        Ok(worker.delta)
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let parts = std::thread::scope(|scope| {
        let others: Vec<_> =
            (1..threads).filter_map(|_| std::thread::Builder::new().spawn_scoped(scope, work).ok()).collect();
        let joined =
            others.into_iter().map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        std::iter::once(work()).chain(joined).collect::<Result<Vec<_>>>()
    })?;
    let git = shared.store.git()?;
    let mut last = Worker::new(&walk, &git, parts.into_iter().flatten().collect())?;
    last.not_reached()?;
    Ok(last.delta)
}

impl<'a> Worker<'a> {
    fn new(walk: &'a Walk<'a>, git: &'a crate::Git, delta: Delta) -> Result<Self> {
        Ok(Self { walk, examiner: Examiner::new(walk.shared, git)?, delta, inner: Vec::new() })
    }

    fn directory(&mut self, dir: Dir) -> Result<()> {
        let (walk, all) = (self.walk, 0..self.walk.confirmed.len());
        let rows = walk.last.table.below(dir.path.bytes(), all.clone());
        let has_same_names = dir.is_same && !walk.amended.contains(&dir.path);
        let within = has_same_names.then(|| Within::open(&walk.shared.store.work_tree().path(&dir.path))).flatten();
        let skipped = match within {
            Some(within) => self.revisit(&dir.path, &within, rows).map(|()| None)?,
            None => self.list(&dir.path, rows)?,
        };
        match skipped {
            Some(why) => self.bare(dir.path, all, State::Skipped(why), None),
            None if dir.path == *walk.shared.coverage.root => Ok(()),
            None => self.bare(dir.path, all, State::Dir(dir.mode), dir.stat),
        }
    }

    /// Looks at all that the directory lists, or says why not.
    fn list(&mut self, dir: &RepoPath, rows: Range<usize>) -> Result<Option<Skip>> {
        let Shared { store, coverage, .. } = self.walk.shared;
        let is_root = dir == coverage.root;
        let listed = fs::read_dir(store.work_tree().path(dir)).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let children: Vec<_> = match listed {
            Ok(children) => children.into_iter().map(|child| (store.precomposed(child.file_name()), child)).collect(),
            Err(error) if is_root => return crate::error::Context::doing(Err(error), "list the workspace"),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            Err(_) => return Ok(Some(Skip::Unreadable)),
        };
        let is_repository = |name: &std::ffi::OsStr| name == ".git" || name == OWN_GIT_DIR;
        if !is_root && children.iter().any(|(name, _)| is_repository(name)) {
            return Ok(Some(Skip::Nested));
        }
        for (name, child) in children.iter().filter(|(name, _)| !is_repository(name)) {
            let is_dir = child.file_type().is_ok_and(|kind| kind.is_dir());
            self.child(dir.join(name.as_encoded_bytes()), is_dir, || child.metadata(), rows.clone())?;
        }
        Ok(None)
    }

    /// Like [`Self::list`], with the names that the table has. To list a directory costs as much as to look at them.
    fn revisit(&mut self, dir: &RepoPath, within: &Within, rows: Range<usize>) -> Result<()> {
        let Walk { shared, last: View { table, .. }, confirmed, .. } = self.walk;
        for (row, name) in table.children(dir, rows.clone()) {
            let Summary { state, stat, .. } = table.summary(&table.rows[row]);
            if matches!(state, State::Clean | State::Dirty) && stat.is_some() && within.stat(name) == stat {
                confirmed[row].store(true, Ordering::Relaxed);
                continue;
            }
            let path = dir.join(name);
            let found = shared.store.work_tree().path(&path).symlink_metadata();
            self.child(path, found.as_ref().is_ok_and(Metadata::is_dir), || found, rows.clone())?;
        }
        Ok(())
    }

    fn child(
        &mut self,
        path: RepoPath,
        is_dir: bool,
        look: impl FnOnce() -> io::Result<Metadata>,
        among: Range<usize>,
    ) -> Result<()> {
        if !is_dir {
            return self.file(path, look, among);
        }
        let Walk { shared, news, .. } = self.walk;
        let ((row, known), found) = (self.known(&path, among.clone()), look().ok());
        let known = known.filter(|known| matches!(known.state, State::Dir(_)));
        let (stat, old) = (found.as_ref().and_then(|found| shared.stat_of_dir(found)), known.and_then(|it| it.stat));
        let is_same = stat.is_some() && stat == old;
        if known.is_some() && (is_same || old.is_none()) && news.is_some_and(|news| news.spares(&path, is_same)) {
            self.keep_below(&path, among);
            self.keep(path, row);
            return Ok(());
        }
        let is_git_dir = || shared.store.work_tree().path(&path) == shared.store.layout().common_dir;
        if let Some(why) = self.examiner.skips(&path)?.or(is_git_dir().then_some(Skip::Nested)) {
            return self.bare(path, among, State::Skipped(why), None);
        }
        self.inner.extend(found.map(|found| Dir { path, mode: shared.store.mode_of(&found), stat, is_same }));
        Ok(())
    }

    /// Takes over all that the last scan found below `dir`.
    fn keep_below(&mut self, dir: &RepoPath, among: Range<usize>) {
        let Walk { last, confirmed, .. } = self.walk;
        confirmed[last.table.below(dir.bytes(), among)].iter().for_each(|row| row.store(true, Ordering::Relaxed));
        let near = last.snapshot.delta.range(dir..).take_while(|(path, _)| path.bytes().starts_with(dir.bytes()));
        let below = near.filter(|(path, _)| path.below(dir).is_some());
        self.delta.extend(below.map(|(path, entry)| (path.clone(), entry.clone())));
    }

    /// The table's row for `path`, and what the last scan found there unless HEAD has changed it since.
    fn known(&self, path: &RepoPath, among: Range<usize>) -> (Option<usize>, Option<Summary>) {
        let last = self.walk.last;
        let row = last.table.find(path, among);
        let summary = match last.snapshot.delta.get(path) {
            _ if self.walk.moved.contains(path) => None,
            Some(entry) => entry.as_ref().map(|entry| entry.summary),
            None => row.map(|row| last.table.summary(&last.table.rows[row])),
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

    fn bare(&mut self, path: RepoPath, among: Range<usize>, state: State, stat: Option<Stat>) -> Result<()> {
        let (row, known) = self.known(&path, among);
        if known.is_some_and(|known| (known.state, known.stat) == (state, stat)) {
            self.keep(path, row);
            return Ok(());
        }
        let mut entry = Entry::bare(state, !self.examiner.tracked(&path)?.is_absent());
        entry.summary.stat = stat;
        self.put(path, row, Some(entry))
    }

    fn file(&mut self, path: RepoPath, look: impl FnOnce() -> io::Result<Metadata>, among: Range<usize>) -> Result<()> {
        let (row, known) = self.known(&path, among.clone());
        let was_ignored = known.is_some_and(|known| known.state == State::Skipped(Skip::Ignored) && !known.tracked);
        let found = if was_ignored && self.examiner.is_ignored(&path)? { None } else { Some(look()) };
        let found = match found {
            Some(Ok(found)) if !is_unchanged(known, &found) => found,
            Some(Err(error)) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            Some(Err(_)) => return self.bare(path, among, State::Skipped(Skip::Unreadable), None),
            None | Some(Ok(_)) => {
                self.keep(path, row);
                return Ok(());
            }
        };
        let tracked = self.examiner.tracked(&path)?;
        if tracked.is_absent() && self.examiner.is_ignored(&path)? {
            return self.bare(path, among, State::Skipped(Skip::Ignored), None);
        }
        let entry = self.examiner.file(&path, &found, &tracked)?;
        self.put(path, row, entry)
    }

    /// Settles the paths that the walk did not come to. HEAD's files among them are gone, or in a skipped directory.
    fn not_reached(&mut self) -> Result<()> {
        let Walk { shared, last, moved, confirmed, .. } = self.walk;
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
    !found.is_dir() && known.is_some_and(|known| known.stat == Some(Stat::of(found)))
}
