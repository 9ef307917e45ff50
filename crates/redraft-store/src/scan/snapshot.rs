//! A work tree's state: a large table that seldom changes, and the entries that differ from it.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use crate::{
    Blob, Bytes, Content, Error, Node, Oid, Privacy, Reader, RepoPath, Result, Saved, Stat, Version, error::Context,
};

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
    /// Unset for a file so fresh that another write could leave its times as they are.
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

/// A row of the table, as postcard encodes it. The content is JSON, and is parsed only if it is needed.
type Encoded<'a> = (&'a [u8], Summary, &'a [u8]);

pub(super) struct Row {
    path: Range<usize>,
    pub summary: Summary,
    content: Range<usize>,
}

/// Rows sorted by path.
#[derive(Default)]
pub(super) struct Table {
    bytes: Bytes,
    pub rows: Vec<Row>,
}

impl Table {
    fn parse(bytes: Bytes) -> Result<Self> {
        let (mut rows, mut rest) = (Vec::new(), bytes.as_slice());
        let place = |part: &[u8]| {
            let start = part.as_ptr().addr() - bytes.as_ptr().addr();
            start..start + part.len()
        };
        while !rest.is_empty() {
            let ((path, summary, content), next) =
                postcard::take_from_bytes::<Encoded<'_>>(rest).or_corrupt("a scan")?;
            rows.push(Row { path: place(path), summary, content: place(content) });
            rest = next;
        }
        Ok(Self { bytes, rows })
    }

    pub fn path(&self, row: &Row) -> &[u8] {
        &self.bytes[row.path.clone()]
    }

    pub fn key(&self, row: &Row) -> Result<RepoPath> {
        RepoPath::from_bytes(self.path(row)).ok_or_else(|| Error::corrupt("a scan holds a name that cannot be a path"))
    }

    /// The rows below the directory `dir`.
    pub fn below(&self, dir: &RepoPath) -> Range<usize> {
        if dir.bytes().is_empty() {
            return 0..self.rows.len();
        }
        let [first, end] = [b"/", b"0"].map(|next| {
            let bound = [dir.bytes().as_ref(), &next[..]].concat();
            self.rows.partition_point(|row| self.path(row) < bound.as_slice())
        });
        first..end
    }

    pub fn find(&self, path: &RepoPath, among: Range<usize>) -> Option<usize> {
        let found = self.rows[among.clone()].binary_search_by(|row| self.path(row).cmp(path.bytes().as_ref()));
        found.ok().map(|index| among.start + index)
    }

    pub fn entry(&self, row: &Row) -> Result<Entry> {
        let (saved, blob) = serde_json::from_slice(&self.bytes[row.content.clone()]).or_corrupt("a scan")?;
        Ok(Entry { summary: row.summary, saved, blob })
    }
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
        let table = self.load(&Node::Link(Content::Private { version, why: Privacy::Outside }))?;
        Ok(View { snapshot, table: Table::parse(table.content().cloned().unwrap_or_default())?.into() })
    }
}

impl View {
    pub(super) fn with(&self, head: Option<Oid>, delta: BTreeMap<RepoPath, Option<Entry>>) -> Self {
        Self { snapshot: Snapshot { head, table: self.snapshot.table, delta }, table: self.table.clone() }
    }

    /// Makes a new table once the delta has grown, and gives its bytes to be saved.
    pub(super) fn fold(&mut self) -> Result<Option<Bytes>> {
        // Entries that are still too fresh to trust would only come back.
        let is_settled = |entry: &&Option<Entry>| {
            entry.as_ref().is_none_or(|entry| entry.summary.stat.is_some() || entry.saved.content().is_none())
        };
        if self.snapshot.delta.values().filter(is_settled).count() <= DELTA_ENTRIES {
            return Ok(None);
        }
        let delta = std::mem::take(&mut self.snapshot.delta);
        let encode = |entry: &Entry| {
            Ok((entry.summary, serde_json::to_vec(&(&entry.saved, &entry.blob)).doing("encode a scan")?))
        };
        let changed = delta.values().map(|entry| entry.as_ref().map(encode).transpose()).collect::<Result<Vec<_>>>()?;
        let old = self
            .table
            .rows
            .iter()
            .map(|row| (self.table.path(row), Some((row.summary, &self.table.bytes[row.content.clone()]))));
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
        let passes = |summary: &Summary| test(summary.state, summary.tracked);
        let rows = self.table.rows.iter().filter(|row| passes(&row.summary));
        let mut paths = rows.map(|row| self.table.key(row)).collect::<Result<BTreeSet<_>>>()?;
        for (path, entry) in &self.snapshot.delta {
            _ = if entry.as_ref().is_some_and(|entry| passes(&entry.summary)) {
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
                let is_same = |twin: &Row| {
                    twin.summary.state == row.summary.state
                        && theirs.bytes[twin.content.clone()] == ours.bytes[row.content.clone()]
                };
                paths.extend((!twin.is_some_and(is_same)).then_some(path));
            }
        }
        Ok(paths)
    }
}
