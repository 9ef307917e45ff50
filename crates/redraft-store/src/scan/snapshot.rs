//! A work tree's state: a large table that seldom changes, and the entries that differ from it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use super::table::{Row, Table, encode_content};
use crate::{Blob, Bytes, Content, Node, Oid, Privacy, Reader, RepoPath, Result, Saved, Stat, Version, error::Context};

/// A snapshot with more entries of its own than this gets a new table.
const DELTA_ENTRIES: usize = 256;

/// Why a scan did not save a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Skip {
    /// Git ignores it.
    Ignored,
    /// It is a directory that tools generate.
    Excluded,
    /// It is another repository.
    Nested,
    /// It is past a size limit.
    TooLarge,
    /// It could not be read.
    Unreadable,
    /// It is a pipe, socket or device.
    Special,
}

/// What a scan found at a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// A directory with this mode.
    Dir(u32),
    /// A file or link as HEAD has it.
    Clean,
    /// Any other file or link.
    Dirty,
    /// Nothing, though HEAD has a file.
    Missing,
    /// Something that was not saved.
    Skipped(Skip),
}

/// All that a warm scan needs to know of a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Summary {
    pub state: State,
    /// Whether HEAD has a file there.
    pub tracked: bool,
    /// Unset where another write could leave its times as they are: it is fresh, or a directory on an unknown disk.
    pub stat: Option<Stat>,
}

/// One path of a snapshot.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub(super) summary: Summary,
    /// Where its content is saved.
    pub saved: Saved,
    /// The blob of its bytes or, if it is tracked, of what `git add` would store.
    pub blob: Blob,
}

impl Entry {
    pub(super) fn bare(state: State, tracked: bool) -> Self {
        let saved = if let State::Dir(mode) = state { Node::Dir(mode) } else { Node::Absent };
        Self { summary: Summary { state, tracked, stat: None }, saved, blob: Blob::Absent }
    }

    /// Whether a later scan can take it over unread.
    pub(super) fn is_settled(&self) -> bool {
        self.summary.stat.is_some() || self.saved.content().is_none()
    }

    /// Its size and times, unless they could not be relied on.
    pub fn stat(&self) -> Option<Stat> {
        self.summary.stat
    }

    /// What was found.
    pub fn state(&self) -> State {
        self.summary.state
    }
}

/// A work tree's state, in the small form that is stored.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    /// Where HEAD was.
    pub head: Option<Oid>,
    /// The table, which is in the private store.
    pub table: Option<Version>,
    /// What differs from the table; `None` for nothing.
    pub delta: BTreeMap<RepoPath, Option<Entry>>,
}

/// A snapshot with its table loaded.
#[derive(Default)]
pub struct View {
    /// The form to store.
    pub snapshot: Snapshot,
    pub(super) table: Arc<Table>,
}

impl Reader<'_> {
    /// Loads a snapshot's table.
    pub fn view(&self, snapshot: Snapshot) -> Result<View> {
        let Some(version) = snapshot.table else { return Ok(View { snapshot, table: Arc::default() }) };
        let mut last = self.last_table.borrow_mut();
        let table = match last.take().filter(|last| last.0 == version) {
            Some((_, table)) => table,
            None => {
                let file = self.load(&Node::Link(Content::Private { version, why: Privacy::Outside }))?;
                Table::parse(file.content().cloned().unwrap_or_default())?.into()
            }
        };
        Ok(View { snapshot, table: last.insert((version, table)).1.clone() })
    }
}

impl View {
    pub(super) fn with(&self, head: Option<Oid>, delta: BTreeMap<RepoPath, Option<Entry>>) -> Self {
        Self { snapshot: Snapshot { head, table: self.snapshot.table, delta }, table: self.table.clone() }
    }

    /// Makes a new table once the delta has grown, and gives its bytes to be saved.
    pub(super) fn fold(&mut self) -> Result<Option<Bytes>> {
        // Entries that are still too fresh to trust would only come back.
        let is_settled = |entry: &&Option<Entry>| entry.as_ref().is_none_or(Entry::is_settled);
        if self.snapshot.delta.values().filter(is_settled).count() <= DELTA_ENTRIES {
            return Ok(None);
        }
        let delta = std::mem::take(&mut self.snapshot.delta);
        let encode = |entry: &Entry| Ok((entry.summary, encode_content(entry)?));
        let changed = delta.values().map(|entry| entry.as_ref().map(encode).transpose()).collect::<Result<Vec<_>>>()?;
        let old = self
            .table
            .rows
            .iter()
            .map(|row| (self.table.path(row), Some((self.table.summary(row), self.table.content(row)))));
        let mut rows: BTreeMap<&[u8], _> = old.collect();
        for (path, row) in delta.keys().zip(&changed) {
            rows.insert(path.bytes(), row.as_ref().map(|(summary, content)| (*summary, content.as_slice())));
        }
        let mut rows =
            rows.into_iter().filter_map(|(path, row)| row.map(|(summary, content)| (path, summary, content)));
        let bytes = Bytes::new(
            rows.try_fold(Vec::new(), |bytes, row| postcard::to_extend(&row, bytes)).doing("encode a scan")?,
        );
        drop(rows);
        (self.snapshot.table, self.table) = (Some(bytes.version()), Table::parse(bytes.clone())?.into());
        Ok(Some(bytes))
    }

    /// What was found at `path`; `None` for nothing.
    pub fn get(&self, path: &RepoPath) -> Result<Option<Entry>> {
        if let Some(entry) = self.snapshot.delta.get(path) {
            return Ok(entry.clone());
        }
        self.table
            .find(path, 0..self.table.rows.len())
            .map(|index| self.table.entry(&self.table.rows[index]))
            .transpose()
    }

    /// Why what is at `path` is unknown, if so.
    pub fn skip(&self, path: &RepoPath) -> Result<Option<Skip>> {
        for path in std::iter::once(path.clone()).chain(path.parents()) {
            match self.get(&path)?.map(|entry| entry.state()) {
                Some(State::Skipped(why)) => return Ok(Some(why)),
                Some(_) => break,
                None => {}
            }
        }
        Ok(None)
    }

    /// The paths, sorted, that `test` passes. It is given the state, and whether HEAD has a file there.
    pub fn paths(&self, test: impl Fn(State, bool) -> bool) -> Result<BTreeSet<RepoPath>> {
        let rows = self.table.rows.iter().filter(|row| test(row.state, row.tracked));
        let mut paths = rows.map(|row| self.table.key(row)).collect::<Result<BTreeSet<_>>>()?;
        for (path, entry) in &self.snapshot.delta {
            _ = if entry.as_ref().is_some_and(|entry| test(entry.summary.state, entry.summary.tracked)) {
                paths.insert(path.clone())
            } else {
                paths.remove(path)
            };
        }
        Ok(paths)
    }

    /// Every path at which the two views may differ.
    pub fn candidates(&self, other: &Self) -> Result<BTreeSet<RepoPath>> {
        let mut paths: BTreeSet<_> = self.snapshot.delta.keys().chain(other.snapshot.delta.keys()).cloned().collect();
        let pairs = [(&self.table, &other.table), (&other.table, &self.table)];
        for (ours, theirs) in pairs.into_iter().filter(|_| self.snapshot.table != other.snapshot.table) {
            for row in &ours.rows {
                let path = ours.key(row)?;
                let twin = theirs.find(&path, 0..theirs.rows.len()).map(|index| &theirs.rows[index]);
                let is_same = |twin: &Row| twin.state == row.state && theirs.content(twin) == ours.content(row);
                paths.extend((!twin.is_some_and(is_same)).then_some(path));
            }
        }
        Ok(paths)
    }
}
