//! The two ways into a store: a reader, which takes no lock and writes nothing, and the one writer.

use std::{
    cell::RefCell,
    collections::HashMap,
    fs::File,
    ops::Deref,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

use crate::{
    Bytes, Error, ErrorKind, Git, Result, Store, Version, Warnings,
    error::{Context, optional},
    journal::Journal,
    lock::Held,
    scan::Table,
};

const LOCK_WAIT: Duration = Duration::from_secs(30);
/// How long a reader waits for a steady moment, before it makes do with the one that it has.
const STEADY_WAIT: Duration = Duration::from_secs(1);

/// What must hold still while a reader looks.
#[derive(Clone, Copy)]
pub enum Steady {
    /// No session is started, closed or renamed: its ref, its record and its files do not change at once.
    Sessions,
    /// No update is made at all.
    Everything,
}

/// Reads history and saved versions. Both only grow, and what a ref names is complete before the ref moves.
pub struct Reader<'a> {
    store: &'a Store,
    git: Git,
    pub(crate) lent: RefCell<HashMap<Version, Bytes>>,
    /// The states before and after a command mostly have the same one.
    pub(crate) last_table: RefCell<Option<(Version, Arc<Table>)>>,
    is_alone: bool,
}

/// Proof that the repository's one lock is held and that recovery has run.
pub struct Locked<'a> {
    reader: Reader<'a>,
    warnings: Warnings,
    _lock: Held,
}

impl Store {
    /// Reads without the lock, after [settling](Self::settle).
    pub fn read(&self, warnings: &Warnings) -> Result<Reader<'_>> {
        self.settle(warnings)?;
        self.reader(false)
    }

    fn reader(&self, is_alone: bool) -> Result<Reader<'_>> {
        Ok(Reader { store: self, git: self.git()?, lent: RefCell::default(), last_table: RefCell::default(), is_alone })
    }

    /// Recovers if a crash has left a record open. It never waits, and only warns if it cannot.
    pub fn settle(&self, warnings: &Warnings) -> Result<()> {
        let trouble = self.try_recovery(warnings)?;
        self.is_stuck.store(trouble.is_some(), Relaxed);
        trouble.into_iter().for_each(|trouble| warnings.add(trouble));
        Ok(())
    }

    /// Gives what has kept an interrupted update from being recovered.
    fn try_recovery(&self, warnings: &Warnings) -> Result<Option<String>> {
        use std::io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
        if self.journal()?.open.is_none() {
            return Ok(None);
        }
        if self.open_lock().is_err_and(|error| matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem)) {
            let cause = "an interrupted change cannot be recovered while the Git directory is read-only";
            let is_abandoned = !self.is_held("lock")? && self.journal()?.open.is_some();
            return Ok(is_abandoned.then(|| format!("{cause}, so some of its files may be changed and others not")));
        }
        let failure = self.try_lock(Duration::ZERO, warnings)?.and_then(|locked| locked.recover().err());
        Ok(failure
            .map(|error| format!("{error}. Some of its files may be changed and others not; see `redraft doctor`")))
    }

    /// Like [`Self::settle`], for a caller that goes on to write: it waits for the update under way.
    pub fn await_update(&self, warnings: &Warnings) -> Result<()> {
        if self.journal()?.open.is_some() { self.lock(warnings).map(drop) } else { Ok(()) }
    }

    /// Repeats `look`, without the lock, until it has run from start to end beside no update that would mislead it.
    pub fn steadily<T>(&self, what: Steady, mut look: impl FnMut() -> T) -> Result<T> {
        let latest = |journal: &Journal| match what {
            Steady::Sessions => journal.reshaped,
            Steady::Everything => journal.newest,
        };
        let start = Instant::now();
        while start.elapsed() < STEADY_WAIT {
            let before = self.journal()?;
            if before.open.is_none() || self.is_stuck.load(Relaxed) || latest(&before) != before.newest {
                let found = look();
                if latest(&self.journal()?) == latest(&before) {
                    return Ok(found);
                }
            }
            std::thread::sleep(Duration::from_micros(300));
        }
        Ok(look())
    }

    /// Takes the lock and recovers. In a plain folder it first makes the repository.
    pub fn lock(&self, warnings: &Warnings) -> Result<Locked<'_>> {
        let locked = self.lock_without_recovery(warnings)?;
        locked.recover()?;
        Ok(locked)
    }

    /// The caller must recover before anything is written.
    pub(crate) fn lock_without_recovery(&self, warnings: &Warnings) -> Result<Locked<'_>> {
        let _span = tracing::debug_span!("lock").entered();
        self.try_lock(LOCK_WAIT, warnings)?.ok_or_else(|| {
            let message = format!("another Redraft process has held the lock for {} s", LOCK_WAIT.as_secs());
            Error::new(ErrorKind::Busy, message, "Try again when it has finished, or stop it.")
        })
    }

    fn open_lock(&self) -> std::io::Result<File> {
        File::options().write(true).open(self.state_path("lock"))
    }

    fn try_lock(&self, patience: Duration, warnings: &Warnings) -> Result<Option<Locked<'_>>> {
        let file = match optional(self.open_lock()).doing("open Redraft's lock")? {
            Some(file) => file,
            None => self.prepare().and_then(|()| self.open_lock().doing("open Redraft's lock"))?,
        };
        let Some(lock) = Held::wait(file, patience, "take Redraft's lock")? else { return Ok(None) };
        if !self.has_repository() {
            self.make_repository()?;
        }
        Ok(Some(Locked { reader: self.reader(true)?, warnings: warnings.clone(), _lock: lock }))
    }
}

impl<'a> Reader<'a> {
    /// The store that it reads.
    pub fn store(&self) -> &'a Store {
        self.store
    }

    /// The repository. Objects written to it wait in memory for [`Locked::commit`].
    pub fn git(&self) -> &Git {
        &self.git
    }

    /// Whether it holds the lock, so that no other Redraft writes meanwhile.
    pub fn is_alone(&self) -> bool {
        self.is_alone
    }
}

impl Locked<'_> {
    pub(crate) fn warnings(&self) -> &Warnings {
        &self.warnings
    }
}

impl<'a> Deref for Locked<'a> {
    type Target = Reader<'a>;

    fn deref(&self) -> &Reader<'a> {
        &self.reader
    }
}
