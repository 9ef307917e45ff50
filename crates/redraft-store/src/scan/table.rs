//! The large part of a snapshot: a row for each path, sorted. Each scan loads it, so little of a row is decoded.

use std::ops::Range;

use super::{Entry, State, snapshot::Summary};
use crate::{Bytes, Content, Error, Node, Oid, RepoPath, Result, error::Context};

/// A row as postcard encodes it: the path, the summary and the content.
pub(super) type Encoded<'a> = (&'a [u8], Summary, &'a [u8]);

/// Starts the content of a file that is known only as a blob, as most are. Any other content is JSON.
const ONLY_BLOB: u8 = 0;

pub(super) struct Row {
    path: Range<u32>,
    content: Range<u32>,
    pub state: State,
    pub tracked: bool,
}

#[derive(Default)]
pub(crate) struct Table {
    bytes: Bytes,
    pub(super) rows: Vec<Row>,
}

pub(super) fn encode_content(entry: &Entry) -> Result<Vec<u8>> {
    match (&entry.saved, &entry.blob) {
        (Node::File(mode, Content::Git { blob, version: None, crlf: false }), stored)
            if *stored == Node::File(*mode, *blob).normalized() =>
        {
            postcard::to_stdvec(&(ONLY_BLOB, mode, blob.0.as_bytes())).doing("encode a scan")
        }
        both => serde_json::to_vec(&both).doing("encode a scan"),
    }
}

impl Table {
    pub(super) fn parse(bytes: Bytes) -> Result<Self> {
        u32::try_from(bytes.len()).or_corrupt("a scan")?;
        let (mut rows, mut rest) = (Vec::new(), bytes.as_slice());
        let place = |part: &[u8]| {
            let start = part.as_ptr().addr() - bytes.as_ptr().addr();
            start as u32..(start + part.len()) as u32
        };
        while !rest.is_empty() {
            let ((path, Summary { state, tracked, .. }, content), next) =
                postcard::take_from_bytes::<Encoded<'_>>(rest).or_corrupt("a scan")?;
            rows.push(Row { path: place(path), content: place(content), state, tracked });
            rest = next;
        }
        Ok(Self { bytes, rows })
    }

    pub(super) fn path(&self, row: &Row) -> &[u8] {
        &self.bytes[row.path.start as usize..row.path.end as usize]
    }

    pub(super) fn content(&self, row: &Row) -> &[u8] {
        &self.bytes[row.content.start as usize..row.content.end as usize]
    }

    pub(super) fn summary(&self, row: &Row) -> Summary {
        let decoded = postcard::from_bytes(&self.bytes[row.path.end as usize..]);
        decoded.unwrap_or(Summary { state: row.state, tracked: row.tracked, stat: None })
    }

    pub(super) fn key(&self, row: &Row) -> Result<RepoPath> {
        RepoPath::from_bytes(self.path(row)).ok_or_else(|| Error::corrupt("a scan holds a name that cannot be a path"))
    }

    /// The rows below the directory `dir`, which are all `among` those.
    pub(super) fn below(&self, dir: &[u8], among: Range<usize>) -> Range<usize> {
        if dir.is_empty() {
            return among;
        }
        let [first, end] = [b"/", b"0"].map(|next| {
            let bound = [dir, &next[..]].concat();
            among.start + self.rows[among.clone()].partition_point(|row| self.path(row) < bound.as_slice())
        });
        first..end
    }

    /// The rows directly in `dir`, each with its name. `rows` are those below it.
    pub(super) fn children(&self, dir: &RepoPath, mut rows: Range<usize>) -> impl Iterator<Item = (usize, &[u8])> {
        let start = dir.bytes().len() + usize::from(!dir.bytes().is_empty());
        std::iter::from_fn(move || {
            loop {
                let row = rows.next()?;
                let path = self.path(&self.rows[row]);
                match path.get(start..)?.iter().position(|byte| *byte == b'/') {
                    Some(slash) => rows.start = self.below(&path[..start + slash], rows.clone()).end,
                    None => return Some((row, &path[start..])),
                }
            }
        })
    }

    pub(super) fn find(&self, path: &RepoPath, among: Range<usize>) -> Option<usize> {
        let found = self.rows[among.clone()].binary_search_by(|row| self.path(row).cmp(path.bytes().as_ref()));
        found.ok().map(|index| among.start + index)
    }

    pub(super) fn entry(&self, row: &Row) -> Result<Entry> {
        let (saved, blob) = match self.content(row) {
            [ONLY_BLOB, rest @ ..] => {
                let (mode, id): (u32, &[u8]) = postcard::from_bytes(rest).or_corrupt("a scan")?;
                let id = Oid(gix::oid::try_from_bytes(id).or_corrupt("a scan")?.into());
                (Node::File(mode, Content::in_git(id)), Node::File(mode, id).normalized())
            }
            json => serde_json::from_slice(json).or_corrupt("a scan")?,
        };
        Ok(Entry { summary: self.summary(row), saved, blob })
    }
}
