//! Makes many files durable with one flush, where Linux's file system logs all metadata in one order.
//!
//! Committing the newest change there commits all earlier ones, and empties the device's cache. POSIX does not promise
//! that, and ext4 without a journal does not do it.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io,
    os::{fd::AsRawFd, unix::fs::MetadataExt},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use rustix::fs::{Timespec, Timestamps, UTIME_NOW, major, minor};

use crate::error::optional;

/// Whether each device that has been asked about has a journal.
static JOURNALS: Mutex<BTreeMap<u64, bool>> = Mutex::new(BTreeMap::new());

/// The kernel lists an ext4 journal under its device and inode. One on another device would flush only that device.
fn has_journal(device: u64) -> bool {
    let is_listed = |block: PathBuf| {
        block.file_name().is_some_and(|name| Path::new(&format!("/proc/fs/jbd2/{}-8", name.display())).exists())
    };
    let block = || fs::read_link(format!("/sys/dev/block/{}:{}", major(device), minor(device)));
    let mut known = JOURNALS.lock().unwrap_or_else(PoisonError::into_inner);
    *known.entry(device).or_insert_with(|| block().is_ok_and(is_listed))
}

pub fn is_allowed(paths: &[PathBuf], dir: &Path) -> bool {
    let Ok(device) = dir.metadata().map(|found| found.dev()) else { return false };
    let is_there = |path: &PathBuf| optional(path.metadata()).is_ok_and(|it| it.is_none_or(|it| it.dev() == device));
    has_journal(device) && paths.iter().all(is_there)
}

fn sync_file_range(file: &File, flags: u32) -> io::Result<()> {
    #[expect(unsafe_code, reason = "neither std nor rustix has this call, which takes only an open file and numbers")]
    let status = unsafe { libc::sync_file_range(file.as_raw_fd(), 0, 0, flags) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Has the kernel start on the file, so that whatever follows has less to wait for and reports any failure.
pub fn start_writing(file: &File) {
    let _ = sync_file_range(file, libc::SYNC_FILE_RANGE_WRITE);
}

/// Waits until the device has the files' contents, and the journal knows where those are.
pub fn write_out(files: Vec<File>) -> io::Result<()> {
    let flags = libc::SYNC_FILE_RANGE_WAIT_BEFORE | libc::SYNC_FILE_RANGE_WRITE | libc::SYNC_FILE_RANGE_WAIT_AFTER;
    files.iter().for_each(start_writing);
    files.iter().try_for_each(|file| match sync_file_range(file, flags) {
        // A sandbox may forbid the call. Any other failure is told only once, so a sync must not hide it.
        Err(error) if matches!(error.raw_os_error(), Some(libc::ENOSYS | libc::EPERM)) => super::os::sync(file),
        other => other,
    })
}

pub fn flush(dir: &Path) -> io::Result<()> {
    let (dir, now) = (File::open(dir)?, Timespec { tv_sec: 0, tv_nsec: UTIME_NOW });
    // A sync waits only for the directory's own last change, so that has to be the newest of all.
    rustix::fs::futimens(&dir, &Timestamps { last_access: now, last_modification: now })?;
    super::os::sync(&dir)
}
