use std::{
    fs::{File, Metadata},
    path::Path,
};

use serde::{Deserialize, Serialize};

/// What changes whenever a file does: its size, its two times in nanoseconds, and its inode.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stat(pub(crate) u64, pub(crate) i64, pub(crate) i64, pub(crate) u64);

impl Stat {
    /// When it was last written or renamed, in nanoseconds since 1970.
    pub fn changed(self) -> i64 {
        if cfg!(unix) { self.2 } else { self.1 }
    }

    /// Whether both are known to be of one inode.
    pub fn is_same_file(self, other: Self) -> bool {
        cfg!(unix) && self.3 == other.3
    }

    /// Whether the file may have been written or renamed at `time` or later, in seconds since 1970.
    pub fn is_touched_since(self, time: i64) -> bool {
        // A file system's clock is coarser than the system's. Some systems do not say when a file was renamed.
        self.2 == 0 || self.2 / 1_000_000_000 >= time - 1
    }

    /// What counts of `found`.
    #[cfg(unix)]
    pub fn of(found: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self(
            found.len(),
            nanos(found.mtime(), found.mtime_nsec()),
            nanos(found.ctime(), found.ctime_nsec()),
            found.ino(),
        )
    }

    /// What counts of `found`.
    #[cfg(not(unix))]
    pub fn of(found: &Metadata) -> Self {
        Self(found.len(), found.modified().map_or(i64::MAX, nanos_since_1970), 0, 0)
    }
}

pub(crate) use within::{Within, device_of, pin, reliable_device};

/// Only on Linux are the file systems known that always move a directory's times when a name in it comes or goes.
#[cfg(target_os = "linux")]
mod within {
    use rustix::fs::{AtFlags, Mode, OFlags};

    use super::{File, Metadata, Path, Stat};

    /// The magic numbers of ext4, XFS, Btrfs and tmpfs.
    const RELIABLE: [u32; 4] = [0xef53, 0x5846_5342, 0x9123_683e, 0x0102_1994];

    pub fn device_of(found: &Metadata) -> Option<u64> {
        Some(std::os::unix::fs::MetadataExt::dev(found))
    }

    pub fn reliable_device(dir: &Path) -> Option<u64> {
        rustix::fs::statfs(dir).ok().filter(|found| RELIABLE.contains(&(found.f_type as u32)))?;
        device_of(&dir.metadata().ok()?)
    }

    /// Keeps a file from being freed, without opening its content. Other file systems would give it a new name for that.
    pub fn pin(path: &Path) -> Option<File> {
        let file = rustix::fs::open(path, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty()).ok()?;
        RELIABLE.contains(&(rustix::fs::fstatfs(&file).ok()?.f_type as u32)).then(|| file.into())
    }

    /// A directory in which to look at names, without going the way there for each.
    pub struct Within(rustix::fd::OwnedFd);

    impl Within {
        pub fn open(dir: &Path) -> Option<Self> {
            let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
            rustix::fs::open(dir, flags, Mode::empty()).ok().map(Self)
        }

        #[allow(clippy::unnecessary_cast, reason = "the fields' types depend on the processor")]
        pub fn stat(&self, name: &[u8]) -> Option<Stat> {
            let found = rustix::fs::statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW).ok()?;
            let modified = super::nanos(found.st_mtime as i64, found.st_mtime_nsec as i64);
            let changed = super::nanos(found.st_ctime as i64, found.st_ctime_nsec as i64);
            Some(Stat(found.st_size as u64, modified, changed, found.st_ino as u64))
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod within {
    use super::{File, Metadata, Path, Stat};

    pub fn device_of(_found: &Metadata) -> Option<u64> {
        None
    }

    pub fn reliable_device(_dir: &Path) -> Option<u64> {
        None
    }

    pub fn pin(_path: &Path) -> Option<File> {
        None
    }

    pub enum Within {}

    impl Within {
        pub fn open(_dir: &Path) -> Option<Self> {
            None
        }

        pub fn stat(&self, _name: &[u8]) -> Option<Stat> {
            match *self {}
        }
    }
}

#[cfg(unix)]
fn nanos(seconds: i64, rest: i64) -> i64 {
    seconds.saturating_mul(1_000_000_000).saturating_add(rest)
}

/// A time in the form that is stored.
pub fn nanos_since_1970(time: std::time::SystemTime) -> i64 {
    time.duration_since(std::time::UNIX_EPOCH).map_or(0, |span| span.as_nanos().try_into().unwrap_or(i64::MAX))
}
