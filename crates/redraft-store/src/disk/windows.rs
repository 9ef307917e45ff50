//! What Windows does its own way. A mode is only the read-only attribute, and a directory cannot be synced.

use std::{
    fs::{self, File, OpenOptions},
    io,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt};

use super::real::{Entered, Occupant};

/// How long a virus scanner, an indexer or an editor may keep a file open.
const PATIENCE: Duration = Duration::from_secs(2);
/// `ERROR_ACCESS_DENIED`, `ERROR_SHARING_VIOLATION` and `ERROR_LOCK_VIOLATION`.
const IN_USE: [i32; 3] = [5, 32, 33];

pub fn open(place: &Entered<'_>) -> io::Result<File> {
    let mut options = cap_std::fs::OpenOptions::new();
    Ok(place.dir.open_with(place.name, options.read(true).follow(FollowSymlinks::No))?.into_std())
}

pub fn with_mode(options: &mut OpenOptions, _mode: u32) -> &mut OpenOptions {
    options
}

/// A read-only file cannot be opened to sync it later, so it is synced here.
pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    if mode & 0o200 != 0 {
        return Ok(());
    }
    let mut permissions = file.metadata()?.permissions();
    permissions.set_readonly(true);
    file.set_permissions(permissions).and_then(|()| file.sync_all())
}

pub fn make_dir(place: &Entered<'_>, _mode: u32) -> io::Result<()> {
    place.dir.create_dir(place.name)
}

pub fn remove(place: &Entered<'_>) -> io::Result<()> {
    getting_rid_of(&place.path, || place.dir.remove_file_or_symlink(place.name))
}

pub fn remove_dir(place: &Entered<'_>) -> io::Result<()> {
    place.dir.remove_dir(place.name)
}

/// Each file system has its own error for having no links.
pub fn link(from: &Path, to: &Path) -> io::Result<()> {
    fs::hard_link(from, to).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::AlreadyExists => error,
        _ => io::ErrorKind::Unsupported.into(),
    })
}

/// The rename is written through. Both directories are held open, which keeps them from being replaced.
pub fn rename(from: &Entered<'_>, to: &Entered<'_>, occupant: Occupant) -> io::Result<()> {
    // Only the `\\?\` form may be long.
    let long = |place: &Entered<'_>| fs::canonicalize(place.path.with_file_name("")).map(|dir| dir.join(place.name));
    let (from, to) = (long(from)?, long(to)?);
    match occupant {
        Occupant::Replace => getting_rid_of(&to, || atomicwrites::replace_atomic(&from, &to)),
        Occupant::Refuse => patiently(|| atomicwrites::move_atomic(&from, &to)),
        Occupant::Exchange => Err(io::ErrorKind::Unsupported.into()),
    }
}

fn patiently(attempt: impl Fn() -> io::Result<()>) -> io::Result<()> {
    let start = Instant::now();
    loop {
        match attempt() {
            Err(error) if error.raw_os_error().is_some_and(|it| IN_USE.contains(&it)) && start.elapsed() < PATIENCE => {
                std::thread::sleep(Duration::from_millis(10));
            }
            other => return other,
        }
    }
}

/// A read-only file can be neither deleted nor replaced.
fn getting_rid_of(path: &Path, attempt: impl Fn() -> io::Result<()>) -> io::Result<()> {
    let Some(read_only) = path.symlink_metadata().ok().map(|it| it.permissions()).filter(fs::Permissions::readonly)
    else {
        return patiently(attempt);
    };
    let mut writable = read_only.clone();
    #[expect(clippy::permissions_set_readonly_false, reason = "that is only wrong on Unix")]
    writable.set_readonly(false);
    fs::set_permissions(path, writable)?;
    patiently(attempt).inspect_err(|_| _ = fs::set_permissions(path, read_only))
}

pub fn give_to_owner_of_parent(_new: &Path) {}

pub fn take_after(_new: &Path, _place: &Entered<'_>) {}

pub fn open_to_sync(path: &Path) -> io::Result<Option<File>> {
    let found = path.metadata()?;
    let can_sync = !found.is_dir() && !found.permissions().readonly();
    can_sync.then(|| OpenOptions::new().write(true).open(path)).transpose()
}

pub fn sync(file: &File) -> io::Result<()> {
    file.sync_all()
}

pub fn flush_drives(_paths: &[PathBuf]) -> io::Result<()> {
    Ok(())
}

pub fn has_address_limit() -> bool {
    false
}
