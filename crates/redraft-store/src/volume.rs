//! What the disk under a work tree makes of names and modes. Each fact is found once, when it is first needed.

use std::{
    collections::{HashMap, HashSet},
    ffi::{OsStr, OsString},
    fs::{self, Metadata},
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock, PoisonError},
    time::{Duration, SystemTime},
};

use unicode_normalization::UnicodeNormalization;

use crate::{DIR_MODE, FILE_MODE, Stat, Store, error::optional, nanos_since_1970};

/// A directory that has been still for this long cannot change again without its times showing it.
const SETTLED: Duration = Duration::from_millis(50);
/// FAT's clock ticks no faster than this, and it does not always move a directory's.
const COARSE_NANOS: i64 = 10_000_000;
const MOST_LISTINGS: usize = 256;

type Listing = Arc<HashSet<OsString>>;

#[derive(Default)]
pub(crate) struct Volume {
    folds: OnceLock<bool>,
    precomposes: OnceLock<bool>,
    has_modes: OnceLock<bool>,
    listings: Mutex<HashMap<PathBuf, (Stat, Listing)>>,
}

/// What all spellings of a name have in common on a disk that ignores case and Unicode normalisation.
pub fn fold(name: &[u8]) -> Vec<u8> {
    match str::from_utf8(name) {
        Ok(text) if !text.is_ascii() => {
            text.nfd().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect::<String>().into()
        }
        _ => name.to_ascii_lowercase(),
    }
}

impl Store {
    /// Whether the disk takes names that differ only in case for one.
    pub fn folds_names(&self) -> bool {
        let probe = || {
            let top = &self.layout().top;
            let names = std::iter::once(OsString::from(".git"));
            let listed = std::iter::once_with(|| list(top).unwrap_or_default()).flatten();
            let inside = names.chain(listed).map(|name| (top.as_path(), name));
            let mut places = inside.chain(top.parent().zip(top.file_name().map(OsString::from)));
            places.find_map(|(dir, name)| answers_to_other_case(dir, &name)).unwrap_or(false)
        };
        *self.volume.folds.get_or_init(|| cfg!(windows) || probe())
    }

    /// Whether a file may answer to a name that its directory does not list. APFS ignores normalisation in any case.
    pub(crate) fn has_aliases(&self) -> bool {
        cfg!(target_os = "macos") || self.folds_names()
    }

    /// Whether a file keeps the mode that it is given.
    pub(crate) fn has_modes(&self) -> bool {
        let is_private = |found: Metadata| system_mode(&found) & 0o777 == 0o600;
        let probe = || {
            let dir = if self.has_repository() { &self.layout().git_dir } else { &self.layout().top };
            self.state_path("lock").metadata().is_ok_and(is_private)
                || tempfile::NamedTempFile::new_in(dir).and_then(|it| it.as_file().metadata()).map_or(true, is_private)
        };
        *self.volume.has_modes.get_or_init(|| cfg!(unix) && probe())
    }

    /// The mode that a file which is given `mode` is then found to have. Windows keeps only whether it is read-only.
    pub fn kept_mode(&self, mode: u32) -> u32 {
        match mode {
            FILE_MODE => mode,
            _ if cfg!(windows) && mode & 0o200 == 0 => 0o444,
            _ if self.has_modes() => mode,
            _ => FILE_MODE,
        }
    }

    pub(crate) fn mode_of(&self, found: &Metadata) -> u32 {
        match system_mode(found) {
            mode if !found.is_dir() => self.kept_mode(mode),
            mode if mode != DIR_MODE && self.has_modes() => mode,
            _ => DIR_MODE,
        }
    }

    /// A listed or new name as Git would store it.
    pub(crate) fn precomposed(&self, name: OsString) -> OsString {
        let is_set = || self.git().is_ok_and(|git| git.precomposes());
        match name.to_str().filter(|text| !text.is_ascii() && self.has_aliases()) {
            Some(text) if *self.volume.precomposes.get_or_init(is_set) => text.nfc().collect::<String>().into(),
            _ => name,
        }
    }

    /// The names in `dir`. They come from memory unless `wanted` is not among those.
    pub(crate) fn listing(&self, dir: &Path, wanted: &OsStr) -> io::Result<Listing> {
        let listings = || self.volume.listings.lock().unwrap_or_else(PoisonError::into_inner);
        let (settled_before, stat) = (nanos_since_1970(SystemTime::now() - SETTLED), Stat::of(&dir.metadata()?));
        if let Some((_, names)) = listings().get(dir).filter(|(then, names)| *then == stat && names.contains(wanted)) {
            return Ok(names.clone());
        }
        let names: Listing = Arc::new(list(dir)?.into_iter().map(|name| self.precomposed(name)).collect());
        if stat.1.max(stat.2) < settled_before && stat.1 % COARSE_NANOS != 0 {
            let mut listings = listings();
            if listings.len() >= MOST_LISTINGS {
                listings.clear();
            }
            listings.insert(dir.into(), (stat, names.clone()));
        }
        Ok(names)
    }
}

fn list(dir: &Path) -> io::Result<Vec<OsString>> {
    fs::read_dir(dir)?.map(|entry| Ok(entry?.file_name())).collect()
}

/// `None` if `name` cannot show it.
fn answers_to_other_case(dir: &Path, name: &OsStr) -> Option<bool> {
    let other = [name.to_ascii_uppercase(), name.to_ascii_lowercase()].into_iter().find(|other| other != name)?;
    dir.join(name).symlink_metadata().ok()?;
    let answers = optional(dir.join(&other).symlink_metadata()).ok()?.is_some();
    Some(answers && list(dir).ok()?.iter().filter(|listed| listed.eq_ignore_ascii_case(name)).count() == 1)
}

#[cfg(unix)]
fn system_mode(found: &Metadata) -> u32 {
    std::os::unix::fs::MetadataExt::mode(found) & 0o7777
}

#[cfg(not(unix))]
fn system_mode(found: &Metadata) -> u32 {
    if found.permissions().readonly() { 0o444 } else { FILE_MODE }
}
