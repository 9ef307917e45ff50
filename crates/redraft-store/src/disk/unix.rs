//! What Linux and macOS do their own way.

use std::{
    fs::{self, File, OpenOptions},
    io,
    os::{
        fd::AsFd,
        unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, lchown},
    },
    path::{Path, PathBuf},
    sync::LazyLock,
};

use rustix::{
    fs::{AtFlags, CWD, Mode, OFlags},
    io::Errno,
};

use super::real::{Entered, Occupant};

/// Attributes that vouch for the old content, or that would bring the old mode back.
const OF_CONTENT: [&str; 3] = ["security.capability", "security.ima", "security.evm"];
const ACCESS_LIST: &str = "system.posix_acl_access";

static IS_ROOT: LazyLock<bool> = LazyLock::new(|| rustix::process::geteuid().is_root());

pub fn open(place: &Entered<'_>) -> io::Result<File> {
    // Without `NONBLOCK`, a file that has just become a pipe would hang the open.
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(rustix::fs::openat(place.dir.as_fd(), place.name, flags, Mode::empty())?.into())
}

/// File systems, old kernels and sandboxes each have their own way to say that they cannot.
fn cannot(errno: Errno) -> bool {
    [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOTTY, Errno::PERM].contains(&errno)
}

fn or_unsupported(result: rustix::io::Result<()>) -> io::Result<()> {
    result.map_err(|errno| if cannot(errno) { io::ErrorKind::Unsupported.into() } else { errno.into() })
}

pub fn with_mode(options: &mut OpenOptions, mode: u32) -> &mut OpenOptions {
    options.mode(mode)
}

pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    match file.set_permissions(fs::Permissions::from_mode(mode)) {
        // A disk without modes.
        Err(error) if Errno::from_io_error(&error).is_some_and(cannot) => Ok(()),
        other => other,
    }
}

pub fn make_dir(place: &Entered<'_>, mode: u32) -> io::Result<()> {
    Ok(rustix::fs::mkdirat(place.dir.as_fd(), place.name, Mode::from_raw_mode(mode as _))?)
}

pub fn remove(place: &Entered<'_>) -> io::Result<()> {
    Ok(rustix::fs::unlinkat(place.dir.as_fd(), place.name, AtFlags::empty())?)
}

pub fn remove_dir(place: &Entered<'_>) -> io::Result<()> {
    Ok(rustix::fs::unlinkat(place.dir.as_fd(), place.name, AtFlags::REMOVEDIR)?)
}

pub fn link(from: &Path, to: &Path) -> io::Result<()> {
    or_unsupported(rustix::fs::linkat(CWD, from, CWD, to, AtFlags::empty()))
}

pub fn rename(from: &Entered<'_>, to: &Entered<'_>, occupant: Occupant) -> io::Result<()> {
    if occupant == Occupant::Replace {
        return Ok(rustix::fs::renameat(from.dir.as_fd(), from.name, to.dir.as_fd(), to.name)?);
    }
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use rustix::fs::{RenameFlags, renameat_with};
        let flags = if occupant == Occupant::Exchange { RenameFlags::EXCHANGE } else { RenameFlags::NOREPLACE };
        or_unsupported(renameat_with(from.dir.as_fd(), from.name, to.dir.as_fd(), to.name, flags))
    }
    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    Err(io::ErrorKind::Unsupported.into())
}

/// What root makes in a person's directory has to be theirs, or their own `git add` would fail.
pub fn give_to_owner_of_parent(new: &Path) {
    let parent = new.parent().filter(|_| *IS_ROOT).and_then(|dir| dir.metadata().ok());
    if let Some(parent) = parent.filter(|parent| parent.uid() != 0) {
        let _ = lchown(new, Some(parent.uid()), Some(parent.gid()));
    }
}

/// Gives `new` the owner and the extended attributes of the file that it is to replace, as far as that is allowed.
pub fn take_after(new: &Path, place: &Entered<'_>) {
    let old = place.path.symlink_metadata().ok();
    let model = old.clone().or_else(|| place.path.parent().filter(|_| *IS_ROOT)?.metadata().ok());
    let Some((model, staged)) = model.and_then(|model| Some((model, new.symlink_metadata().ok()?))) else { return };
    if (staged.uid(), staged.gid()) != (model.uid(), model.gid()) && (old.is_some() || model.uid() != staged.uid()) {
        // Only root may give a file away, but anyone may choose among their own groups.
        let _ = lchown(new, IS_ROOT.then_some(model.uid()), Some(model.gid()));
    }
    for name in old.filter(fs::Metadata::is_file).and_then(|_| xattr::list(&place.path).ok()).into_iter().flatten() {
        let is_stale = OF_CONTENT.iter().any(|it| name == *it) || name == ACCESS_LIST && staged.mode() != model.mode();
        if let (false, Ok(Some(value))) = (is_stale, xattr::get(&place.path, &name)) {
            let _ = xattr::set(new, &name, &value);
        }
    }
}

pub fn has_address_limit() -> bool {
    rustix::process::getrlimit(rustix::process::Resource::As).current.is_some()
}

pub fn open_to_sync(path: &Path) -> io::Result<Option<File>> {
    File::open(path).map(Some)
}

/// On macOS this only hands the file to the drive, and [`flush_drives`] does the rest.
pub fn sync(file: &File) -> io::Result<()> {
    match rustix::io::retry_on_intr(|| rustix::fs::fsync(file)) {
        // Where a directory cannot be synced, its entries are written with its files.
        Err(errno) if cannot(errno) && file.metadata()?.is_dir() => Ok(()),
        other => or_unsupported(other),
    }
}

#[cfg(not(target_os = "macos"))]
pub fn flush_drives(_paths: &[PathBuf]) -> io::Result<()> {
    Ok(())
}

/// Empties the cache of each drive once. Some volumes cannot, and for them the syncs are all that there is.
#[cfg(target_os = "macos")]
pub fn flush_drives(paths: &[PathBuf]) -> io::Result<()> {
    let drives: std::collections::HashMap<_, _> =
        paths.iter().filter_map(|path| Some((path.metadata().ok()?.dev(), path))).collect();
    drives.into_values().try_for_each(|path| match rustix::fs::fcntl_fullfsync(File::open(path)?) {
        Err(errno) if !cannot(errno) => Err(errno.into()),
        _ => Ok(()),
    })
}
