//! Takes Git's locks. A lock is made by linking a complete staged file, so its content shows whose it is.
//!
//! Without hard links it is written in place. A crash can then leave it torn, so a note first says that it is coming.

use std::{
    io::ErrorKind as Io,
    path::{Path, PathBuf},
    time::Duration,
};

use super::run::Run;
use crate::{Effect, Error, ErrorKind, Result, Version, lock::wait_for};

const GIT_LOCK_WAIT: Duration = Duration::from_secs(10);

pub(super) fn lock_of(path: &Path) -> PathBuf {
    path.with_added_extension("lock")
}

impl Run<'_> {
    /// Locks `path` as Git would.
    pub(super) fn take_lock(&mut self, staged: &Path, path: &Path) -> Result<()> {
        let lock = lock_of(path);
        if wait_for(GIT_LOCK_WAIT, || self.link(staged, &lock, Self::write_lock))? {
            return Ok(());
        }
        let hint = "Wait for the other Git command to end. If none is running, one has crashed: delete that file.";
        Err(Error::new(ErrorKind::Busy, format!("Git's lock {} is held", lock.display()), hint))
    }

    fn note_of(&self, lock: &Path) -> PathBuf {
        let name = lock.strip_prefix(&self.git.layout().common_dir).unwrap_or(lock).as_os_str().as_encoded_bytes();
        self.staging.dir().join(format!("{}-locking-{}", self.record.token, &Version::name_for(name)[..16]))
    }

    fn write_lock(&mut self, content: &[u8], lock: &Path) -> Result<bool> {
        let (store, note) = (self.store(), self.note_of(lock));
        store.apply(Effect::Write(&note, None, b"", 0o600))?;
        store.sync([self.staging.dir()])?;
        let is_ours =
            store.attempt(Effect::Create(lock, content, self.git.shared_mode(0o644)), &[Io::AlreadyExists])?;
        store.sync(is_ours.then(|| lock.into()))?;
        store.remove(&note).map(|()| is_ours)
    }

    /// Removes the lock on `path` if it is this record's.
    pub(super) fn release_lock(&mut self, path: &Path, content: &str) -> Result<()> {
        let (lock, content) = (lock_of(path), content.as_bytes());
        let is_torn = |found: &[u8]| content.starts_with(found) || found.iter().all(|byte| *byte == 0);
        let is_ours = |found: Vec<u8>| found == content || is_torn(&found) && self.note_of(&lock).exists();
        if self.store().read_file(&lock)?.is_some_and(is_ours) {
            self.store().remove(&lock)?;
        }
        // Also if it is gone: whoever removed it may have died before syncing that.
        self.touch(&lock);
        Ok(())
    }
}
