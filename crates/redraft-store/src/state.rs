//! Small files in the state directory.

use std::{
    io::Read,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    ConfinedPath, Effect, Result, Store, Update,
    error::{Context, optional},
    nanos_since_1970, now,
};

pub(crate) fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).doing("encode a record")
}

/// The second line of a file whose age matters. A copy of the repository keeps it, unlike the file's own times.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Stamp {
    /// When it was written.
    pub time: i64,
    /// The last update that was done by then.
    #[serde(default)]
    pub sequence: u64,
}

impl Stamp {
    /// The present, which is after the update `sequence`.
    pub fn after(sequence: u64) -> Self {
        Self { time: now(), sequence }
    }
}

/// Marks something as in use until it is dropped or the process dies.
#[derive(Debug)]
pub struct InUse {
    _file: std::fs::File,
}

impl Update {
    /// Stores a JSON file in the state directory.
    pub fn put_json(&mut self, name: String, value: &impl Serialize) -> Result<()> {
        self.put_file(name, Some(to_json(value)?));
        Ok(())
    }

    /// Like [`Self::put_json`], with a [`Stamp`] for gc to go by.
    pub fn put_stamped(&mut self, name: String, value: &impl Serialize) -> Result<()> {
        self.put_file(name, Some(format!("{}\n{{\"time\":{}}}\n", to_json(value)?, now())));
        Ok(())
    }

    /// Removes a file from the state directory.
    pub fn remove_json(&mut self, name: String) {
        self.put_file(name, None);
    }
}

impl Store {
    pub(crate) fn state_path(&self, name: &str) -> PathBuf {
        self.layout().state_dir().join(name)
    }

    pub(crate) fn open_file(&self, path: &Path) -> Result<Option<std::fs::File>> {
        optional(self.disk().open(&ConfinedPath::trusted(path))).doing(format_args!("read {}", path.display()))
    }

    pub(crate) fn read_file(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let Some(mut file) = self.open_file(path)? else { return Ok(None) };
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).doing(format_args!("read {}", path.display()))?;
        Ok(Some(bytes))
    }

    pub(crate) fn read_state(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.read_file(&self.state_path(name))
    }

    /// A JSON file that an [`crate::Update`] put there.
    pub fn read_json<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let first = |bytes: Vec<u8>| T::deserialize(&mut serde_json::Deserializer::from_slice(&bytes));
        self.read_state(name)?.map(|bytes| first(bytes).or_corrupt(self.state_path(name).display())).transpose()
    }

    /// Like [`Self::read_json`], for a record that format 1 wrote without the journal, and so may have left torn.
    pub fn read_unless_torn<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        Ok(self.read_state(name)?.and_then(|bytes| serde_json::from_slice(bytes.lines().next()?).ok()))
    }

    /// The names in one of the state directory's folders.
    pub fn list_state(&self, folder: &str) -> Result<Vec<String>> {
        crate::layout::list_names(&self.state_path(folder))
    }

    /// When a file was last changed, in nanoseconds by the file system's own clock.
    pub fn modified(&self, name: &str) -> Result<i64> {
        let time = self.state_path(name).metadata().and_then(|found| found.modified());
        time.map(nanos_since_1970).doing("look at a file of Redraft's")
    }

    /// The present by that clock, which is coarser than the system's and may be another machine's.
    pub fn disk_time(&self) -> Result<i64> {
        self.write_unsynced("clock", Some(0), "\n")?;
        self.modified("clock")
    }

    /// Makes the file `name`, and marks it as in use.
    pub fn hold(&self, name: &str) -> Result<InUse> {
        self.write_unsynced(name, None, "")?;
        let file = std::fs::File::options().write(true).open(self.state_path(name));
        file.and_then(|file| file.lock().map(|()| InUse { _file: file })).doing("mark a file as in use")
    }

    /// Whether a running process [holds](Self::hold) the file.
    pub fn is_held(&self, name: &str) -> Result<bool> {
        Ok(self.open_file(&self.state_path(name))?.is_some_and(|file| file.try_lock_shared().is_err()))
    }

    /// Writes a note or a cache, without the journal or a sync. Failure is ignored.
    pub fn remember(&self, name: &str, value: &impl Serialize) {
        _ = to_json(value).and_then(|json| self.write_unsynced(name, Some(0), &(json + "\n")));
    }

    /// Like [`Self::remember`], with a stamp.
    pub fn remember_stamped(&self, name: &str, value: &impl Serialize, stamp: Stamp) {
        let text = to_json(value).and_then(|json| Ok(format!("{json}\n{}\n", to_json(&stamp)?)));
        _ = text.and_then(|text| self.write_unsynced(name, Some(0), &text));
    }

    /// Like [`Self::remember`], for a cache that would mislead if a crash mixed two versions of it.
    pub fn remember_sealed(&self, name: &str, value: &impl Serialize) {
        _ = to_json(value).map(|json| self.remember(name, &(crate::Version::of(json.as_bytes()), json)));
    }

    /// Writes a new note that somebody may [claim](Self::claim).
    pub fn offer(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.write_unsynced(name, Some(0), &(to_json(value)? + "\n"))
    }

    /// Removes a note for good. Of all who try, only one is told that they did.
    pub fn claim(&self, name: &str) -> Result<bool> {
        let path = self.state_path(name);
        let is_ours = self.attempt(Effect::Remove(&ConfinedPath::trusted(&path)), &[std::io::ErrorKind::NotFound])?;
        self.sync(path.parent().map(Path::to_owned)).map(|()| is_ours)
    }

    /// Removes a note, if it is there. Failure is ignored.
    pub fn forget(&self, name: &str) {
        _ = self.remove(&self.state_path(name));
    }

    /// What [`Self::remember`] last noted, if it survived.
    pub fn recall<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        self.recall_stamped(name).map(|(value, _)| value)
    }

    /// Likewise, with its stamp. Format 1 wrote none.
    pub fn recall_stamped<T: DeserializeOwned>(&self, name: &str) -> Option<(T, Stamp)> {
        // A shorter value leaves the end of a longer one behind its newline.
        let bytes = self.read_state(name).ok()??;
        let mut lines = bytes.lines();
        let value = serde_json::from_slice(lines.next()?).ok()?;
        Some((value, lines.next().and_then(|line| serde_json::from_slice(line).ok()).unwrap_or_default()))
    }

    /// What [`Self::remember_sealed`] last noted, if it is whole.
    pub fn recall_sealed<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let (hash, json): (crate::Version, String) = self.recall(name)?;
        serde_json::from_str(&json).ok().filter(|_| hash == crate::Version::of(json.as_bytes()))
    }

    /// Adds to a note that is a list.
    pub fn remember_also(&self, name: &str, value: &impl Serialize) {
        _ = to_json(value).and_then(|json| self.write_unsynced(name, None, &(json + "\n")));
    }

    /// The list that [`Self::remember_also`] built, less any torn entry.
    pub fn recall_all<T: DeserializeOwned>(&self, name: &str) -> Result<Vec<T>> {
        Ok(self
            .read_state(name)?
            .unwrap_or_default()
            .lines()
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect())
    }

    fn write_unsynced(&self, name: &str, offset: Option<u64>, text: &str) -> Result<()> {
        let path = self.state_path(name);
        let write = || self.apply(Effect::Write(&path, offset, text.as_bytes(), 0o600));
        match write() {
            Err(_) if self.has_state() => {
                let dirs: Vec<_> = Path::new(name).ancestors().skip(1).collect();
                dirs.iter()
                    .rev()
                    .try_for_each(|dir| self.make_dir(&self.layout().state_dir().join(dir), 0o700).map(drop))?;
                write()
            }
            other => other,
        }
    }
}
