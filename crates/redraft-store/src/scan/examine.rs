//! Looks closely at one path that the cache does not vouch for.

use std::{
    fs::Metadata,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, SystemTime},
};

use bstr::ByteSlice;

use super::{Coverage, Entry, Skip, State, snapshot::Summary};
use crate::{
    Blob, Bytes, Content, ErrorKind, Filters, Git, Node, Oid, Privacy, RepoPath, Result, Saved, Stat, Store, Version,
    nanos_since_1970,
    stat::{device_of, reliable_device},
};

/// The coarsest clock that a file system keeps times by.
const CLOCK_TICK: Duration = Duration::from_secs(2);
const LFS_POINTER: &str = "version https://git-lfs";
const LFS_POINTER_BYTES: u64 = 1024;

/// What a scan's threads have in common.
pub(super) struct Shared<'a> {
    pub store: &'a Store,
    pub coverage: &'a Coverage<'a>,
    head: Oid,
    index: Option<gix::index::File>,
    /// A file with a later time could be written again without its times changing.
    settled_before: i64,
    /// The work tree's device, if its directories' times can be relied on.
    device: Option<u64>,
    copies: Mutex<Vec<Bytes>>,
    copied: AtomicU64,
}

impl<'a> Shared<'a> {
    pub fn new(store: &'a Store, coverage: &'a Coverage<'a>, head: Oid, index: Option<gix::index::File>) -> Self {
        let settled_before = nanos_since_1970(SystemTime::now() - CLOCK_TICK);
        let device = reliable_device(&store.layout().top).filter(|_| !store.has_aliases());
        Self {
            store,
            coverage,
            head,
            index,
            settled_before,
            device,
            copies: Mutex::default(),
            copied: AtomicU64::new(0),
        }
    }

    fn stat_of(&self, found: &Metadata) -> Option<Stat> {
        Some(Stat::of(found)).filter(|stat| stat.1.max(stat.2) < self.settled_before)
    }

    /// What stays the same for as long as a directory has the same names, if anything is known to.
    pub fn stat_of_dir(&self, found: &Metadata) -> Option<Stat> {
        self.stat_of(found).filter(|_| self.device.is_some() && self.device == device_of(found))
    }

    pub fn into_copies(self) -> Vec<Bytes> {
        self.copies.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has the private store keep `bytes`, if the scan has room for them.
    fn copy(&self, bytes: &Bytes, version: Version) -> bool {
        if self.store.has_private(version) {
            return true;
        }
        let size = bytes.len() as u64;
        let add = |copied: u64| Some(copied + size).filter(|total| *total <= self.coverage.total_bytes);
        let fits = self.copied.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add).is_ok();
        self.copies.lock().unwrap_or_else(PoisonError::into_inner).extend(fits.then(|| bytes.clone()));
        fits
    }
}

pub(super) struct Examiner<'a> {
    shared: &'a Shared<'a>,
    git: &'a Git,
    filters: Filters<'a>,
}

impl<'a> Examiner<'a> {
    pub fn new(shared: &'a Shared<'a>, git: &'a Git) -> Result<Self> {
        Ok(Self { shared, git, filters: git.filters()? })
    }

    pub fn tracked(&self, path: &RepoPath) -> Result<Blob> {
        Ok(self.git.entry(self.shared.head, path)?.normalized())
    }

    /// Whether the file is to be skipped as ignored.
    pub fn is_ignored(&mut self, path: &RepoPath) -> Result<bool> {
        Ok(self.filters.is_ignored(path)? && !(self.shared.coverage.is_precious)(path))
    }

    /// Why the directory `path` is not to be read, if so.
    pub fn skips(&mut self, path: &RepoPath) -> Result<Option<Skip>> {
        Ok(match () {
            () if self.filters.is_ignored_dir(path)? => Some(Skip::Ignored),
            () if (self.shared.coverage.is_excluded)(path) => Some(Skip::Excluded),
            () => None,
        })
    }

    /// Whether a sparse checkout leaves the file out, as far as this scan knows.
    pub fn is_hidden(&self, path: &RepoPath) -> bool {
        let entry = self.shared.index.as_ref().map(|index| index.entry_by_path(path.bytes()));
        let is_sparse = self.shared.index.as_ref().is_some_and(|index| index.is_sparse());
        entry.is_some_and(|entry| {
            entry.map_or(is_sparse, |entry| entry.flags.contains(gix::index::entry::Flags::SKIP_WORKTREE))
        })
    }

    /// Whatever is at `path`, ignored or not.
    pub fn named(&mut self, path: &RepoPath) -> Result<Option<Entry>> {
        let tracked = self.tracked(path)?;
        let bare = |state| Ok(Some(Entry::bare(state, !tracked.is_absent())));
        match self.shared.store.work_tree().metadata(path) {
            Ok(Some(found)) if found.is_dir() => bare(State::Dir(self.shared.store.mode_of(&found))),
            Ok(Some(found)) => self.file(path, &found, &tracked),
            Ok(None) if tracked.is_absent() => Ok(None),
            Ok(None) => bare(State::Missing),
            Err(_) => bare(State::Skipped(Skip::Unreadable)),
        }
    }

    /// Saves a file or link. `found` was taken before it is read, so a write meanwhile shows in the next scan.
    pub fn file(&mut self, path: &RepoPath, found: &Metadata, tracked: &Blob) -> Result<Option<Entry>> {
        let stat = self.shared.stat_of(found);
        let entry = |saved: Saved, blob: Blob| {
            let state = if blob == *tracked { State::Clean } else { State::Dirty };
            Ok(Some(Entry { summary: Summary { state, tracked: !tracked.is_absent(), stat }, saved, blob }))
        };
        let bare = |state| Ok(Some(Entry::bare(state, !tracked.is_absent())));
        if let Some(blob) = self.vouched_for(path, found, tracked) {
            return entry(Node::File(self.shared.store.mode_of(found), Content::in_git(blob)), tracked.clone());
        }
        let node = match self.shared.store.work_tree().read(path, self.shared.coverage.file_bytes) {
            Ok(node) => node,
            Err(error) if error.kind == ErrorKind::TooLarge => return bare(State::Skipped(Skip::TooLarge)),
            Err(error) if error.kind == ErrorKind::Invalid => return bare(State::Skipped(Skip::Special)),
            Err(_) => return bare(State::Skipped(Skip::Unreadable)),
        };
        let Some(bytes) = node.content() else {
            return if tracked.is_absent() { Ok(None) } else { bare(State::Missing) };
        };
        let (version, raw) = (bytes.version(), self.git.hash_blob(bytes)?);
        // A filter that fails must not keep the file from being saved.
        let cleaned = (!tracked.is_absent())
            .then(|| self.filters.clean(path, &node, tracked).ok())
            .flatten()
            .unwrap_or(node.clone());
        let is_exact = cleaned.bytes() == bytes.as_slice();
        let id = if is_exact { raw } else { self.git.hash_blob(cleaned.bytes())? };
        let content =
            if tracked.content() == Some(&id) && (is_exact || cleaned.bytes().replace("\n", "\r\n") == **bytes) {
                Content::Git { blob: id, version: Some(version), crlf: !is_exact }
            } else if self.shared.copy(bytes, version) {
                Content::Private { version, why: Privacy::Outside }
            } else {
                return bare(State::Skipped(Skip::TooLarge));
            };
        entry(node.map(|_| content), cleaned.map(|_| id).normalized())
    }

    /// HEAD's blob, if the user's index shows that a checkout of it would give this very file.
    fn vouched_for(&self, path: &RepoPath, found: &Metadata, tracked: &Blob) -> Option<Oid> {
        let (index, Node::File(_, blob)) = (self.shared.index.as_ref()?, tracked) else { return None };
        let entry = index.entry_by_path(path.bytes()).filter(|entry| entry.id == blob.0 && found.is_file())?;
        let nanos = |time: gix::index::entry::stat::Time| i64::from(time.secs) * 1_000_000_000 + i64::from(time.nsecs);
        let Stat(size, modified, changed, _) = Stat::of(found);
        // Windows counts in tenths of a microsecond, and has no time of the last change.
        let is_unchanged = (u64::from(entry.stat.size), nanos(entry.stat.mtime) / 100) == (size, modified / 100)
            && (cfg!(windows) || nanos(entry.stat.ctime) == changed)
            && i64::from(entry.stat.mtime.secs) < index.timestamp().unix_seconds()
            && Node::File(self.shared.store.mode_of(found), *blob).normalized() == *tracked;
        // Converted line endings change the size, and may not come back the same.
        let stored = self.git.blob_size(*blob).filter(|_| is_unchanged)?;
        let is_pointer = || self.git.read_blob(*blob).is_ok_and(|bytes| bytes.starts_with_str(LFS_POINTER));
        (stored == size || stored < LFS_POINTER_BYTES && is_pointer()).then_some(*blob)
    }
}
