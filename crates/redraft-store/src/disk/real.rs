use std::{
    ffi::OsStr,
    fs::{File, OpenOptions},
    io::{self, Seek, SeekFrom, Write},
    path::PathBuf,
};

use bstr::ByteSlice;
use cap_fs_ext::DirExt;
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

fn enter(place: &ConfinedPath) -> io::Result<Entered<'_>> {
    place.open_parent().map(|(dir, name)| Entered { dir, name, path: place.path() })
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
                let (source, to) = (ConfinedPath::trusted(from), enter(to)?);
                os::take_after(from, &to);
                os::rename(&enter(&source)?, &to, occupant)
            }
            Effect::TakeOut(from, to) => {
                os::rename(&enter(from)?, &enter(&ConfinedPath::trusted(to))?, Occupant::Replace)
            }
            Effect::Remove(place) => os::remove(&enter(place)?),
            Effect::MakeDir(place, mode) => {
                os::make_dir(&enter(place)?, mode).map(|()| os::give_to_owner_of_parent(&place.path()))
            }
            Effect::RemoveDir(place) => os::remove_dir(&enter(place)?),
            Effect::SetMode(place, mode) => os::set_mode(&self.open(place)?, mode),
            Effect::Sync(paths) => in_groups(paths, super::helpers::sync_all).and_then(|()| os::flush_drives(paths)),
            #[cfg(target_os = "linux")]
            Effect::WriteOut(paths) => in_groups(paths, super::batch::write_out),
            #[cfg(target_os = "linux")]
            Effect::Flush(dir) => super::batch::flush(dir),
            #[cfg(not(target_os = "linux"))]
            Effect::WriteOut(_) | Effect::Flush(_) => Err(io::ErrorKind::Unsupported.into()),
        }
    }

    fn open(&self, place: &ConfinedPath) -> io::Result<File> {
        os::open(&enter(place)?)
    }

    #[cfg(target_os = "linux")]
    fn can_batch(&self, paths: &[PathBuf], dir: &std::path::Path) -> bool {
        super::batch::is_allowed(paths, dir)
    }
}

impl ConfinedPath {
    /// Its directory, opened without following a link below the base, and its name there.
    pub(super) fn open_parent(&self) -> io::Result<(Dir, &OsStr)> {
        let mut parts = self.rest.iter();
        let name = parts.next_back().ok_or(io::ErrorKind::InvalidInput)?;
        let base = Dir::open_ambient_dir(&self.base, ambient_authority())?;
        Ok((parts.try_fold(base, |dir, part| dir.open_dir_nofollow(part))?, name))
    }
}

/// Opens few enough at a time to stay well under the limit on open files.
fn in_groups(paths: &[PathBuf], sync: fn(Vec<File>) -> io::Result<()>) -> io::Result<()> {
    paths.chunks(64).try_for_each(|group| {
        // A directory that is gone has nothing left to save.
        let files = group.iter().filter_map(|path| optional(os::open_to_sync(path)).map(Option::flatten).transpose());
        sync(files.collect::<io::Result<_>>()?)
    })
}
