//! Small files in the state directory.

use std::{
    io::Read,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    ConfinedPath, Effect, Result, Store,
    error::{Context, optional},
};

pub(crate) fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).doing("encode a record")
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
        self.read_state(name)?
            .map(|bytes| serde_json::from_slice(&bytes).or_corrupt(self.state_path(name).display()))
            .transpose()
    }

    /// The names in one of the state directory's folders.
    pub fn list_state(&self, folder: &str) -> Result<Vec<String>> {
        crate::layout::list_names(&self.state_path(folder))
    }

    /// When a file was written, by the file system's own clock.
    pub fn written_at(&self, name: &str) -> Result<std::time::SystemTime> {
        self.state_path(name).metadata().and_then(|found| found.modified()).doing("look at a file of Redraft's")
    }

    /// Marks a file as in use until the handle is closed or the process dies.
    pub fn hold(&self, name: &str) -> Result<Option<std::fs::File>> {
        let file = self.open_file(&self.state_path(name))?;
        file.iter().try_for_each(std::fs::File::lock_shared).doing("mark a file as in use")?;
        Ok(file)
    }

    /// Whether a running process [holds](Self::hold) the file.
    pub fn is_held(&self, name: &str) -> Result<bool> {
        Ok(self.open_file(&self.state_path(name))?.is_some_and(|file| file.try_lock().is_err()))
    }

    /// Notes something that is useful but safe to lose, without the journal or a sync. Failure is ignored.
    pub fn remember(&self, name: &str, value: &impl Serialize) {
        self.jot(name, Some(0), value);
    }

    /// What [`Self::remember`] last noted, if it survived.
    pub fn recall<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        // A shorter value leaves the end of a longer one behind its newline.
        serde_json::from_slice(self.read_state(name).ok()??.lines().next()?).ok()
    }

    /// Adds to a list that is safe to lose.
    pub fn remember_also(&self, name: &str, value: &impl Serialize) {
        self.jot(name, None, value);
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

    fn jot(&self, name: &str, offset: Option<u64>, value: &impl Serialize) {
        let Ok(json) = to_json(value) else { return };
        let (path, line) = (self.state_path(name), json + "\n");
        let write = || self.apply(Effect::Write(&path, offset, line.as_bytes(), 0o600));
        if write().is_err() && self.has_state() {
            let dirs: Vec<_> = Path::new(name).ancestors().skip(1).collect();
            let _ = dirs
                .iter()
                .rev()
                .try_for_each(|dir| self.make_dir(&self.layout().state_dir().join(dir), 0o700).map(drop));
            let _ = write();
        }
    }
}
