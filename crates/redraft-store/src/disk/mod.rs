//! The seam between Redraft and the file system.

#[cfg(target_os = "linux")]
mod batch;
mod helpers;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;
mod real;

use std::{
    io,
    path::{Path, PathBuf},
};

pub(crate) use helpers::Outgoing;
pub use real::RealDisk;

/// A path, split where trust ends: no link is followed in `rest`, whatever appears there after planning.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ConfinedPath {
    base: PathBuf,
    rest: PathBuf,
}

impl ConfinedPath {
    pub(crate) fn new(base: &Path, rest: PathBuf) -> Self {
        Self { base: base.into(), rest }
    }

    /// A path of Git's or Redraft's own, which may lead through links.
    pub(crate) fn trusted(path: &Path) -> Self {
        Self::new(path.parent().unwrap_or(path), path.file_name().unwrap_or_default().into())
    }

    /// The whole path.
    pub fn path(&self) -> PathBuf {
        self.base.join(&self.rest)
    }
}

/// One change to the file system. None is durable until an [`Effect::Sync`] or an [`Effect::Flush`] covers it.
#[derive(Debug, Clone, Copy)]
pub enum Effect<'a> {
    /// Makes a new file with this content and exactly this mode.
    Create(&'a Path, &'a [u8], u32),
    /// Makes a new symbolic link to this target.
    Symlink(&'a Path, &'a [u8]),
    /// Writes at an offset, or at the end. A missing file is made with this mode.
    Write(&'a Path, Option<u64>, &'a [u8], u32),
    /// Gives the first file a second name, which must be free. It may be [unsupported](io::ErrorKind::Unsupported).
    Link(&'a Path, &'a Path),
    /// Moves a file into place, over any that is there.
    Rename(&'a Path, &'a ConfinedPath),
    /// Like [`Self::Rename`], unless something is there. It may be [unsupported](io::ErrorKind::Unsupported).
    Insert(&'a Path, &'a ConfinedPath),
    /// Has two paths trade what they hold, in one step. It may be [unsupported](io::ErrorKind::Unsupported).
    Exchange(&'a Path, &'a ConfinedPath),
    /// Moves what is at the first path to the second.
    TakeOut(&'a ConfinedPath, &'a Path),
    /// Deletes a file or a link.
    Remove(&'a ConfinedPath),
    /// Makes a directory with this mode, less the umask.
    MakeDir(&'a ConfinedPath, u32),
    /// Deletes an empty directory.
    RemoveDir(&'a ConfinedPath),
    /// Sets a directory's or a file's mode.
    SetMode(&'a ConfinedPath, u32),
    /// Makes these files' contents and these directories' entries durable, in no order.
    Sync(&'a [PathBuf]),
    /// Hands these files' contents to the device, where a power cut can still lose them.
    WriteOut(&'a [PathBuf]),
    /// Makes all entries and modes on this directory's file system durable, and all that has been written out there.
    Flush(&'a Path),
}

impl std::fmt::Display for Effect<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (verb, path) = match *self {
            Self::Create(path, ..) | Self::Symlink(path, _) | Self::Write(path, ..) | Self::Link(_, path) => {
                ("write", path.into())
            }
            Self::Rename(_, place) | Self::Insert(_, place) | Self::Exchange(_, place) => ("replace", place.path()),
            Self::TakeOut(place, _) | Self::Remove(place) | Self::RemoveDir(place) => ("remove", place.path()),
            Self::MakeDir(place, _) | Self::SetMode(place, _) => ("make the directory", place.path()),
            Self::Sync(_) | Self::WriteOut(_) | Self::Flush(_) => return f.write_str("flush files to the disk"),
        };
        write!(f, "{verb} {}", crate::printable(path.as_os_str().as_encoded_bytes()))
    }
}

/// Where all of Redraft's writes go, and its reads of the work tree and of its own files.
pub trait Disk: Send + Sync {
    /// Carries out one effect.
    fn apply(&self, effect: Effect<'_>) -> io::Result<()>;

    /// Opens a file to read it.
    fn open(&self, place: &ConfinedPath) -> io::Result<std::fs::File>;

    /// Whether an [`Effect::WriteOut`] of `paths` and an [`Effect::Flush`] of `dir` do all that their sync would.
    fn can_batch(&self, _paths: &[PathBuf], _dir: &Path) -> bool {
        false
    }
}
