use std::{
    ffi::OsStr,
    fs::{self, File, OpenOptions},
    io::{self, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use bstr::ByteSlice;
use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::{ambient_authority, fs::Dir};

use super::{ConfinedPath, Disk, Effect};
use crate::error::optional;

/// The machine's own file system.
#[derive(Debug, Default, Clone, Copy)]
pub struct RealDisk;

impl Disk for RealDisk {
    fn apply(&self, effect: Effect<'_>) -> io::Result<()> {
        match effect {
            Effect::Create(path, bytes, mode) => {
                let mut file = os::with_mode(OpenOptions::new().write(true).create_new(true), 0o600).open(path)?;
                file.write_all(bytes)?;
                os::set_mode(&file, mode)
            }
            Effect::Symlink(path, target) => gix::fs::symlink::create(&target.to_path_lossy(), path),
            Effect::Write(path, offset, bytes, mode) => {
                let mut options = OpenOptions::new();
                let mut file =
                    os::with_mode(options.write(true).append(offset.is_none()).create(true), mode).open(path)?;
                file.seek(offset.map_or(SeekFrom::End(0), SeekFrom::Start))?;
                file.write_all(bytes)
            }
            Effect::Link(from, to) => fs::hard_link(from, to),
            Effect::Rename(from, to) | Effect::Insert(from, to) | Effect::Exchange(from, to) => {
                let source = ConfinedPath::trusted(from);
                let ((from_dir, from_name), (dir, name)) = (source.enter()?, to.enter()?);
                os::keep_owner(from, &dir, name);
                match effect {
                    Effect::Rename(..) => from_dir.rename(from_name, &dir, name),
                    _ => rename_losing_nothing(
                        (&from_dir, from_name),
                        (&dir, name),
                        matches!(effect, Effect::Exchange(..)),
                    ),
                }
            }
            Effect::TakeOut(from, to) => {
                let target = ConfinedPath::trusted(to);
                let ((dir, name), (to_dir, to_name)) = (from.enter()?, target.enter()?);
                dir.rename(name, &to_dir, to_name)
            }
            Effect::Remove(place) => place.enter().and_then(|(dir, name)| dir.remove_file_or_symlink(name)),
            Effect::MakeDir(place, mode) => place.enter().and_then(|(dir, name)| os::make_dir(&dir, name, mode)),
            Effect::RemoveDir(place) => place.enter().and_then(|(dir, name)| dir.remove_dir(name)),
            Effect::SetMode(place, mode) => os::set_mode(&self.open(place)?, mode),
            Effect::Sync(paths) => sync(paths),
        }
    }

    fn open(&self, place: &ConfinedPath) -> io::Result<File> {
        let (dir, name) = place.enter()?;
        // Without `nonblock`, a file that has just become a pipe would hang the open.
        let mut options = cap_std::fs::OpenOptions::new();
        Ok(dir.open_with(name, options.read(true).follow(FollowSymlinks::No).nonblock(true))?.into_std())
    }
}

impl ConfinedPath {
    /// The directory that holds the path, and the name in it.
    fn enter(&self) -> io::Result<(Dir, &OsStr)> {
        let mut parts = self.rest.iter();
        let name = parts.next_back().ok_or(io::ErrorKind::InvalidInput)?;
        let base = Dir::open_ambient_dir(&self.base, ambient_authority())?;
        Ok((parts.try_fold(base, |dir, part| dir.open_dir_nofollow(part))?, name))
    }
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn rename_losing_nothing(from: (&Dir, &OsStr), to: (&Dir, &OsStr), exchanges: bool) -> io::Result<()> {
    use rustix::{fs::RenameFlags, io::Errno};
    // File systems, old kernels and sandboxes each have their own way to say that they cannot.
    const CANNOT: [Errno; 4] = [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP, Errno::PERM];
    let flags = if exchanges { RenameFlags::EXCHANGE } else { RenameFlags::NOREPLACE };
    rustix::fs::renameat_with(from.0, from.1, to.0, to.1, flags)
        .map_err(|errno| if CANNOT.contains(&errno) { io::ErrorKind::Unsupported.into() } else { errno.into() })
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn rename_losing_nothing(_from: (&Dir, &OsStr), _to: (&Dir, &OsStr), _exchanges: bool) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

fn sync(paths: &[PathBuf]) -> io::Result<()> {
    // Few enough at a time to stay well under the limit on open files.
    for group in paths.chunks(64) {
        // A directory that is gone has nothing left to save.
        let files = group.iter().filter_map(|path| optional(os::open_to_sync(path)).map(Option::flatten).transpose());
        let files = files.collect::<io::Result<Vec<File>>>()?;
        files.iter().for_each(os::start_writing);
        super::syncers::sync_all(files)?;
    }
    Ok(())
}

#[cfg(unix)]
mod os {
    use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};

    use cap_std::fs::{DirBuilder, DirBuilderExt, MetadataExt};

    use super::*;

    pub fn with_mode(options: &mut OpenOptions, mode: u32) -> &mut OpenOptions {
        options.mode(mode)
    }

    pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
        file.set_permissions(fs::Permissions::from_mode(mode))
    }

    pub fn make_dir(dir: &Dir, name: &OsStr, mode: u32) -> io::Result<()> {
        dir.create_dir_with(name, DirBuilder::new().mode(mode))
    }

    /// An agent that runs as root must not take a person's file from them. Others may not give files away, which is fine.
    pub fn keep_owner(new: &Path, dir: &Dir, name: &OsStr) {
        let Ok(old) = dir.symlink_metadata(name) else { return };
        let Ok(staged) = fs::symlink_metadata(new) else { return };
        use std::os::unix::fs::MetadataExt as Std;
        if (Std::uid(&staged), Std::gid(&staged)) != (old.uid(), old.gid()) {
            let _ = std::os::unix::fs::lchown(new, Some(old.uid()), Some(old.gid()));
        }
    }

    pub fn open_to_sync(path: &Path) -> io::Result<Option<File>> {
        File::open(path).map(Some)
    }

    /// Has the kernel write the files out side by side, so that the syncs which follow have less to wait for.
    pub fn start_writing(_file: &File) {
        #[cfg(target_os = "linux")]
        let _ = rustix::fs::fadvise(_file, 0, None, rustix::fs::Advice::DontNeed);
    }
}

/// Windows has no modes or owners of this kind, and cannot sync a directory.
#[cfg(not(unix))]
mod os {
    use super::*;

    pub fn with_mode(options: &mut OpenOptions, _mode: u32) -> &mut OpenOptions {
        options
    }

    pub fn set_mode(_file: &File, _mode: u32) -> io::Result<()> {
        Ok(())
    }

    pub fn make_dir(dir: &Dir, name: &OsStr, _mode: u32) -> io::Result<()> {
        dir.create_dir(name)
    }

    pub fn keep_owner(_new: &Path, _dir: &Dir, _name: &OsStr) {}

    pub fn open_to_sync(path: &Path) -> io::Result<Option<File>> {
        if path.is_dir() { Ok(None) } else { OpenOptions::new().write(true).open(path).map(Some) }
    }

    pub fn start_writing(_file: &File) {}
}
