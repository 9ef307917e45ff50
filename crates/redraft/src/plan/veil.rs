//! Hides from an edit the credentials that its caller may not read. Whether it matches, and all else that comes of
//! it, is then the same for a right guess as for a wrong one.

use bstr::ByteSlice;
use redraft_policy::credentials;
use redraft_store::{Bytes, Node, RepoPath};
use redraft_text::Document;

use super::Draft;
use crate::base::{
    Result,
    approval::{Exposure, Subject, Topic},
};

/// Each hidden piece is replaced by one of the characters from here on, which Unicode leaves to private use.
const FIRST_STAND_IN: u32 = 0xf_0000;
const MOST_PIECES: usize = 0xfffe;

/// A file with stand-ins for its credentials.
pub(super) struct Veiled {
    pub bytes: Bytes,
    pub sort: &'static str,
    pieces: Vec<Vec<u8>>,
}

fn stand_in(index: usize) -> char {
    char::from_u32(FIRST_STAND_IN + index.min(MOST_PIECES) as u32).unwrap_or_default()
}

fn index_of(found: char) -> Option<usize> {
    u32::from(found).checked_sub(FIRST_STAND_IN).map(|index| index as usize)
}

impl Veiled {
    /// `edited` with the credentials put back, and whether each of them is still recognised as one.
    pub fn lift(&self, edited: Bytes) -> (Bytes, bool) {
        let Ok(document) = Document::decode(&edited) else { return (edited, true) };
        let (body, mut out, mut places) = (document.body(), Vec::new(), Vec::new());
        for (start, end, found) in body.char_indices() {
            let piece = index_of(found).and_then(|index| self.pieces.get(index));
            places.extend(piece.map(|piece| out.len()..out.len() + piece.len()));
            out.extend(piece.map_or(&body[start..end], Vec::as_slice));
        }
        let found = credentials::find(&out);
        let is_known =
            |at: &std::ops::Range<usize>| found.iter().any(|it| it.span.start <= at.start && at.end <= it.span.end);
        let are_recognised = places.iter().all(is_known);
        (document.encode(out).into(), are_recognised)
    }
}

impl Draft {
    /// `node`, which is at `key`, with stand-ins, unless the caller may read all of it.
    pub(super) fn veil(&self, key: &RepoPath, node: &Node) -> Result<Option<Veiled>> {
        let Node::File(_, bytes) = node else { return Ok(None) };
        let Some(document) = Document::decode(bytes).ok().filter(|_| !self.gate.is_approved()) else { return Ok(None) };
        let names = || [key].into_iter().chain(self.files.source(key).map(|source| &source.0));
        let known = || {
            Ok(names().map(|name| self.gate.committed_versions(&self.call, name)).collect::<Result<Vec<_>>>()?.concat())
        };
        let hidden = self.gate.new_credentials(key, document.body(), known)?;
        let Some(sort) = hidden.first().map(|first| first.name) else { return Ok(None) };
        let is_shown = self.gate.approval.covers(&Subject(Topic::Credential(key.clone(), Exposure::Shown, sort)));
        if is_shown || self.gate.is_secret(key)? {
            return Ok(None);
        }
        let mut pieces = Vec::new();
        let body = credentials::covered(document.body(), &hidden, |piece| {
            pieces.push(piece.to_vec());
            stand_in(pieces.len() - 1).to_string().into()
        });
        if pieces.len() > MOST_PIECES || document.body().chars().filter_map(index_of).any(|index| index < pieces.len())
        {
            return self.gate.check_credential(key, Exposure::Shown, Some(sort)).map(|()| None);
        }
        Ok(Some(Veiled { bytes: document.encode(body).into(), sort, pieces }))
    }

    /// What an edit of `key` is to work on. [`Self::set_content`] takes what it makes of that.
    pub fn veiled(&mut self, key: &RepoPath, node: Node) -> Result<Node> {
        let Some(Veiled { bytes, sort, .. }) = self.veil(key, &node)? else { return Ok(node) };
        self.veiled.push((key.clone(), sort));
        Ok(node.map(|_| bytes.clone()))
    }
}
