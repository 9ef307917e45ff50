use std::{
    ffi::OsStr,
    fs::{File, OpenOptions},
    io::{self, Seek, SeekFrom, Write},
    path::PathBuf,
};

use bstr::ByteSlice;
use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::{ambient_authority, fs::Dir};

use super::{ConfinedPath, Disk, Effect, os};
use crate::error::optional;

/// The machine's own file system.
#[derive(Debug, Default, Clone, Copy)]
pub struct RealDisk;

/// What a rename does about a file that has the new name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occupant {
    Replace,
    Refuse,
    Exchange,
}

/// A name in a directory that is held open.
pub(super) struct Entered<'a> {
    pub dir: Dir,
    pub name: &'a OsStr,
    pub path: PathBuf,
}

impl Disk for RealDisk {
    fn apply(&self, effect: Effect<'_>) -> io::Result<()> {
        match effect {
            Effect::Create(path, bytes, mode) => {
                let mut file = os::with_mode(OpenOptions::new().write(true).create_new(true), 0o600).open(path)?;
                file.write_all(bytes)?;
                os::give_to_owner_of_parent(path);
                os::set_mode(&file, mode)
            }
            Effect::Symlink(path, target) => gix::fs::symlink::create(&target.to_path_lossy(), path),
            Effect::Write(path, offset, bytes, mode) => {
                let mut options = OpenOptions::new();
                let mut file =
                    os::with_mode(options.write(true).append(offset.is_none()).create(true), mode).open(path)?;
                if file.seek(SeekFrom::End(0))? == 0 {
                    os::give_to_owner_of_parent(path);
                }
                offset.map(|offset| file.seek(SeekFrom::Start(offset))).transpose()?;
                file.write_all(bytes)
            }
            Effect::Link(from, to) => os::link(from, to),
            Effect::Rename(from, to) | Effect::Insert(from, to) | Effect::Exchange(from, to) => {
                let occupant = match effect {
                    Effect::Rename(..) => Occupant::Replace,
                    Effect::Insert(..) => Occupant::Refuse,
                    _ => Occupant::Exchange,
                };
                let (source, to) = (ConfinedPath::trusted(from), to.enter()?);
                os::take_after(from, &to);
                os::rename(&source.enter()?, &to, occupant)
            }
            Effect::TakeOut(from, to) => {
                os::rename(&from.enter()?, &ConfinedPath::trusted(to).enter()?, Occupant::Replace)
            }
            Effect::Remove(place) => os::remove(&place.enter()?),
            Effect::MakeDir(place, mode) => {
                os::make_dir(&place.enter()?, mode).map(|()| os::give_to_owner_of_parent(&place.path()))
            }
            Effect::RemoveDir(place) => place.enter().and_then(|place| place.dir.remove_dir(place.name)),
            Effect::SetMode(place, mode) => os::set_mode(&self.open(place)?, mode),
            Effect::Sync(paths) => sync(paths),
        }
    }

    fn open(&self, place: &ConfinedPath) -> io::Result<File> {
        let Entered { dir, name, .. } = place.enter()?;
        // Without `nonblock`, a file that has just become a pipe would hang the open.
        let mut options = cap_std::fs::OpenOptions::new();
        Ok(dir.open_with(name, options.read(true).follow(FollowSymlinks::No).nonblock(true))?.into_std())
    }
}

impl ConfinedPath {
    fn enter(&self) -> io::Result<Entered<'_>> {
        let mut parts = self.rest.iter();
        let name = parts.next_back().ok_or(io::ErrorKind::InvalidInput)?;
        let base = Dir::open_ambient_dir(&self.base, ambient_authority())?;
        Ok(Entered { dir: parts.try_fold(base, |dir, part| dir.open_dir_nofollow(part))?, name, path: self.path() })
    }
}

fn sync(paths: &[PathBuf]) -> io::Result<()> {
    // Few enough at a time to stay well under the limit on open files.
    for group in paths.chunks(64) {
        // A directory that is gone has nothing left to save.
        let files = group.iter().filter_map(|path| optional(os::open_to_sync(path)).map(Option::flatten).transpose());
        super::syncers::sync_all(files.collect::<io::Result<Vec<File>>>()?)?;
    }
    os::flush_drives(paths)
}
