//! Exact replacement, in which LF also matches CRLF.

use std::ops::Range;

use bstr::{ByteSlice, Finder};

use crate::{TextError, endings};

const LINES_NAMED: usize = 20;
const MOST_SUSPECTS: usize = 1000;

pub(crate) fn replace(body: &[u8], old: &str, new: &str, all: bool, limit: u64) -> Result<Vec<u8>, TextError> {
    if old.is_empty() {
        return Err(TextError::EmptyPattern);
    }
    // A pattern that spells out a CR, and is there, means exactly those bytes.
    let literal = old.contains('\r') && body.contains_str(old);
    let (text, old) =
        if literal { (body.into(), old.into()) } else { (body.replace("\r\n", "\n"), old.replace("\r\n", "\n")) };
    let new = if literal { new.into() } else { new.replace("\r\n", "\n") };
    let (finder, is_unicode) = (Finder::new(&old), body.is_utf8());
    let Some(first) = finder.find(&text) else {
        return Err(TextError::NoMatch { near: crate::nearest::explain(&text, &old) });
    };
    let mut starts = text.find_iter(&old).filter(|_| !is_unicode).filter(|&at| at > 0 && !text[at - 1].is_ascii());
    if let Some(start) = starts.by_ref().take(MOST_SUSPECTS).find(|&start| splits_a_character(&text, start)) {
        return Err(TextError::InsideCharacter { line: text[..start].find_iter("\n").count() + 1 });
    }
    let count = text.find_iter(&old).count();
    // "aa" in "aaa" has two readings too, though they overlap.
    if !all && let Some(gap) = finder.find(&text[first + 1..]) {
        let starts =
            if count > 1 { text.find_iter(&old).take(LINES_NAMED).collect() } else { vec![first, first + 1 + gap] };
        let lines = starts.into_iter().map(|start| text[..start].find_iter("\n").count() + 1).collect();
        return Err(TextError::Ambiguous { count: count.max(2), lines });
    }
    let bytes = (body.len() - count * old.len()) as u64 + count as u64 * new.len() as u64;
    if bytes > limit {
        return Err(TextError::TooLarge { bytes });
    }
    if literal || !body.contains_str("\r\n") {
        return Ok(body.replace(&old, &new));
    }
    let mut out = Vec::with_capacity(body.len());
    let (mut copied, mut line_end, mut ending) = (0, 0, endings::at(body, 0));
    for found in with_carriage_returns(body, text.find_iter(&old).map(|start| start..start + old.len())) {
        // Looked up once a line, so that many matches on one long line stay cheap.
        if found.end > line_end {
            line_end = body[found.end - 1..].find_byte(b'\n').map_or(body.len(), |at| found.end + at);
            ending = endings::at(body, found.end - 1);
        }
        out.extend_from_slice(&body[copied..found.start]);
        out.extend(endings::carry_over(&body[found.clone()], &new, ending));
        copied = found.end;
    }
    out.extend_from_slice(&body[copied..]);
    Ok(out)
}

/// Turns ascending ranges of the text without its CRs into ranges of `body`.
fn with_carriage_returns(
    body: &[u8],
    ranges: impl Iterator<Item = Range<usize>>,
) -> impl Iterator<Item = Range<usize>> {
    let mut returns = body.find_iter("\r\n").peekable();
    let mut dropped = 0;
    let mut restore = move |offset: usize| {
        while returns.next_if(|&at| at < offset + dropped).is_some() {
            dropped += 1;
        }
        offset + dropped
    };
    ranges.map(move |range| restore(range.start)..restore(range.end))
}

/// Whether the byte at `start` would be the second of a character, in a double-byte encoding that fits all of `text`.
fn splits_a_character(text: &[u8], start: usize) -> bool {
    use encoding_rs::{BIG5, EUC_KR, GBK, SHIFT_JIS};
    let before = &text[text[..start].rfind_byte(b'\n').map_or(0, |at| at + 1)..start];
    let splits = |encoding: &&'static encoding_rs::Encoding| {
        let fits = |bytes| encoding.decode_without_bom_handling_and_without_replacement(bytes).is_some();
        !fits(before) && fits(text)
    };
    before.last().is_some_and(|byte| !byte.is_ascii()) && [SHIFT_JIS, GBK, BIG5, EUC_KR].iter().any(splits)
}
