//! Reads part of a text file, in memory that follows the part and not the file.

use std::{io::Read, path::Path};

use redraft_policy::Access;
use redraft_store::{Kind, RepoPath, Version};
use redraft_text::{TextError, is_binary};

use crate::{
    Code, Error, Result, Transaction,
    base::{approval::Exposure, policy::READ_BYTES},
    history::views,
    plan::{Draft, Links, Sighting},
};

/// A file up to this size is read whole, and a page of lines stops here.
const WHOLE_BYTES: u64 = 4 << 20;
const CHUNK_BYTES: usize = 64 << 10;
/// How far around a page credentials are sought, so that small pages cannot spell one out.
const MARGIN_BYTES: usize = 16 << 10;

/// What a page is counted in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    /// Unicode scalar values.
    Chars,
    /// Lines.
    Lines,
}

impl Unit {
    /// How many bytes of `text` the next `left` units take. Those that it holds are counted off.
    fn take(self, text: &str, left: &mut usize) -> usize {
        if *left == 0 {
            return 0;
        }
        let (count, end) = match self {
            Self::Chars => (text.chars().count(), None),
            Self::Lines => (text.matches('\n').count(), Some('\n')),
        };
        if count < *left {
            *left -= count;
            return text.len();
        }
        let mut ends = text.char_indices().filter(|(_, found)| end.is_none_or(|end| end == *found));
        ends.nth(std::mem::take(left) - 1).map_or(text.len(), |(at, last)| at + last.len_utf8())
    }
}

/// Part of a file's text.
#[derive(Debug, Clone, Default)]
pub struct Page {
    /// The text, decoded as by [`lossy_text`](super::lossy_text).
    pub text: String,
    /// Whether the file goes on.
    pub has_more: bool,
    /// How many lines the file has, if it was small enough to read whole.
    pub total_lines: Option<usize>,
}

/// Gathers a page from the pieces of a text.
struct Pager {
    unit: Unit,
    skip: usize,
    count: usize,
    max_bytes: usize,
    before: Vec<u8>,
    text: String,
    after: Vec<u8>,
    is_cut: bool,
}

impl Pager {
    /// Whether it wants more.
    fn feed(&mut self, piece: &str) -> bool {
        let (skipped, rest) = piece.split_at(self.unit.take(piece, &mut self.skip));
        self.before.extend_from_slice(skipped.as_bytes());
        self.before.drain(..self.before.len().saturating_sub(MARGIN_BYTES));
        let (wanted, room) = (self.unit.take(rest, &mut self.count), self.max_bytes - self.text.len());
        if wanted > room {
            (self.count, self.is_cut) = (0, true);
        }
        let (taken, rest) = rest.split_at(rest.floor_char_boundary(wanted.min(room)));
        self.text.push_str(taken);
        self.after.extend(rest.bytes().take(MARGIN_BYTES - self.after.len()));
        self.after.len() < MARGIN_BYTES
    }

    fn stream(&mut self, draft: &Draft, key: &RepoPath, size: u64) -> Result<Option<Sighting>> {
        let (path, stamp) = (draft.show(key), views::stamp(&draft.call)?);
        let failed = |error: std::io::Error| {
            Error::new(Code::Io, format!("{path} cannot be read: {error}"), "Try again.").at(&path).caused_by(error)
        };
        // A larger file cannot be overwritten, so its version does not matter.
        let may_be_written = draft.call.tracks_views && size <= draft.gate.limits().file_bytes;
        let open = || draft.files.tree().open(key);
        let version = if may_be_written { Some(Version::of_stream(open()?).map_err(failed)?) } else { None };
        let (mut file, mut decoder) = (open()?, encoding_rs::UTF_8.new_decoder());
        let (mut bytes, mut piece) = (Vec::new(), String::with_capacity(3 * CHUNK_BYTES + 16));
        for index in 0_u64.. {
            bytes.clear();
            piece.clear();
            let is_last = (&mut file).take(CHUNK_BYTES as u64).read_to_end(&mut bytes).map_err(failed)? == 0;
            let _ = decoder.decode_to_string(&bytes, &mut piece, is_last);
            if index == 0 && is_binary(piece.as_bytes()) {
                return Err(Error::text(&path, TextError::Binary));
            }
            if !self.feed(&piece) || is_last {
                break;
            }
        }
        // The committed version may be as large as this one, so it is not consulted.
        let around = [&self.before, self.text.as_bytes(), &self.after].concat();
        draft.gate.check_credential(
            key,
            Exposure::Shown,
            draft.gate.new_credential(key, &around, || Ok(Vec::new()))?,
        )?;
        Ok(version.map(|_| Sighting { path: key.clone(), version, stamp, part: None }))
    }
}

/// Up to `count` units of a file, after the first `skip`. A page of lines that would pass 4 MiB ends early, and one of
/// characters that would pass `limits.read_bytes` is refused.
pub fn read_page(transaction: &mut Transaction, path: &Path, unit: Unit, skip: usize, count: usize) -> Result<Page> {
    Ok(read_pages(transaction, &[path], unit, skip, count)?.pop().unwrap_or_default())
}

/// The same page of several files. If some need approval, one question names them all.
pub fn read_pages(
    transaction: &mut Transaction,
    paths: &[impl AsRef<Path>],
    unit: Unit,
    skip: usize,
    count: usize,
) -> Result<Vec<Page>> {
    let read = transaction.0.look(|draft| {
        paths.iter().map(|path| page(draft, path.as_ref(), unit, skip, count)).collect::<Result<Vec<_>>>()
    })?;
    let shown = read.into_iter().map(|(page, sighting)| {
        sighting.into_iter().for_each(|sighting| transaction.0.saw(sighting));
        page
    });
    shown.collect()
}

/// Like [`Draft::read`], for a page.
fn page(
    draft: &mut Draft,
    path: &Path,
    unit: Unit,
    skip: usize,
    count: usize,
) -> Result<(Result<Page>, Option<Sighting>)> {
    let key = draft.resolve(path, Links::Follow, Access::Read)?;
    let limit = draft.gate.limits().read_bytes;
    let whole = limit.min(WHOLE_BYTES);
    let max_bytes = usize::try_from(if unit == Unit::Lines { whole } else { limit }).unwrap_or(usize::MAX);
    let (before, text, after) = Default::default();
    let mut pager = Pager { unit, skip, count, max_bytes, before, text, after, is_cut: false };
    let is_on_disk = draft.files.kind(&key)? == Kind::File && !draft.files.has_changed(&key);
    let size = if is_on_disk { draft.files.tree().metadata(&key)?.map_or(0, |found| found.len()) } else { 0 };
    let (total_lines, sighting) = if size > whole {
        (None, pager.stream(draft, &key, size)?)
    } else {
        let (text, sighting) = match draft.read(path)? {
            (Ok(contents), sighting) => (super::lossy_text(&contents)?, sighting),
            (Err(missing), sighting) => return Ok((Err(missing), sighting)),
        };
        pager.feed(&text);
        (Some(text.lines().count()), sighting)
    };
    if pager.is_cut && unit == Unit::Chars {
        return Err(super::too_large("the page", READ_BYTES, limit));
    }
    if let Some(end) = pager.text.rfind('\n').filter(|_| pager.is_cut) {
        pager.text.truncate(end + 1);
    }
    let is_part = unit == Unit::Lines && (skip > 0 || !pager.after.is_empty());
    let sighting = sighting.map(|it| Sighting { part: is_part.then(|| skip..skip + pager.text.lines().count()), ..it });
    Ok((Ok(Page { text: pager.text, has_more: !pager.after.is_empty(), total_lines }), sighting))
}
