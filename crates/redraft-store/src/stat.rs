use std::fs::Metadata;

use serde::{Deserialize, Serialize};

/// What changes whenever a file does: its size, its two times in nanoseconds, and its inode.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stat(pub(crate) u64, pub(crate) i64, pub(crate) i64, pub(crate) u64);

impl Stat {
    /// When it was last written or renamed, in nanoseconds since 1970.
    pub fn changed(self) -> i64 {
        if cfg!(unix) { self.2 } else { self.1 }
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
        let nanos = |seconds: i64, rest: i64| seconds.saturating_mul(1_000_000_000).saturating_add(rest);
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

/// A time in the form that is stored.
pub fn nanos_since_1970(time: std::time::SystemTime) -> i64 {
    time.duration_since(std::time::UNIX_EPOCH).map_or(0, |span| span.as_nanos().try_into().unwrap_or(i64::MAX))
}
