//! What Redraft takes on the disk. To measure that means to read every loose object, so only gc does, and each update
//! adds what it writes.

use std::{fs, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::OBJECTS_PER_SAMPLE;
use crate::{Result, Store, shadow_ref};

/// The least that a file takes on most disks.
const BLOCK: u64 = 4096;
/// By so many a sample may fall short through chance.
const SAMPLE_SLACK: u64 = 8;

/// The ledger's field `space`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Space {
    /// The bytes of Redraft's own files.
    files: u64,
    /// The bytes of its loose objects, and their number.
    loose: u64,
    objects: u64,
}

fn in_blocks(length: usize) -> u64 {
    (length as u64).next_multiple_of(BLOCK)
}

impl Space {
    /// Counts an object or a private version, at `path` below the Git directory, unless it is there already.
    pub fn keep(&mut self, store: &Store, path: &str, bytes: &[u8]) {
        match (store.layout().common_dir.join(path).exists(), path.starts_with("objects/")) {
            (true, _) => {}
            (false, true) => (self.loose, self.objects) = (self.loose + in_blocks(bytes.len()), self.objects + 1),
            (false, false) => self.files += in_blocks(bytes.len()),
        }
    }

    /// Counts a record that is to hold `text`, or to go.
    pub fn replace(&mut self, store: &Store, name: &str, text: Option<&str>) {
        let old = store.state_path(name).metadata().map_or(0, |found| found.len().next_multiple_of(BLOCK));
        self.files = (self.files + in_blocks(text.map_or(0, str::len))).saturating_sub(old);
    }

    pub fn append(&mut self, lines: &str) {
        self.files += lines.len() as u64;
    }
}

impl Store {
    /// About how much Redraft's files, packs and loose objects take. What `git gc` has packed is not counted.
    pub fn disk_bytes(&self) -> Result<u64> {
        if !self.has_state() {
            return Ok(0);
        }
        let Space { files, loose, objects } = self.ledger()?.space.map_or_else(|| self.measure_space(), Ok)?;
        let at_most = (self.sample() as u64 + SAMPLE_SLACK) * OBJECTS_PER_SAMPLE;
        // Where fewer are loose than were written, Git has packed the rest.
        let loose = if at_most * 2 < objects { loose / objects * at_most } else { loose };
        Ok(files.saturating_add(loose).saturating_add(total(self.own_pack_files()?)))
    }

    pub(crate) fn measure_space(&self) -> Result<Space> {
        let git = self.git()?;
        // Before the first step, the loose objects are all the user's, however many they are.
        let has_steps = !git.refs_under(&shadow_ref(""))?.is_empty();
        let own = if has_steps { git.own_objects(&mut git.loose_objects()?)? } else { Vec::new() };
        let loose = total(own.iter().map(|(id, _)| git.loose_path(*id)).collect());
        Ok(Space { files: total(vec![self.layout().state_dir()]), loose, objects: own.len() as u64 })
    }
}

/// Files may come and go meanwhile, so one that cannot be looked at counts as nothing.
fn total(mut todo: Vec<PathBuf>) -> u64 {
    let mut bytes = 0;
    while let Some(path) = todo.pop() {
        let Ok(found) = path.symlink_metadata() else { continue };
        bytes += allocated(&found);
        if found.is_dir() {
            todo.extend(fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path()));
        }
    }
    bytes
}

#[cfg(unix)]
fn allocated(found: &fs::Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::blocks(found) * 512
}

#[cfg(not(unix))]
fn allocated(found: &fs::Metadata) -> u64 {
    found.len()
}
