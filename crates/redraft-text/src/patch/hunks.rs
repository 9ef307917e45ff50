//! A unified diff's hunks.

use bstr::ByteSlice;

use super::{PatchError, Result, Sign, malformed, search, unified::Lines};
use crate::{Document, endings, is_binary};

const MISCOUNTED: &str = "the hunk does not have the number of lines that its `@@` line gives";
const MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Debug)]
pub(super) struct PatchHunk {
    /// Where it starts in the patch.
    line: usize,
    /// How many lines of the old file come before it.
    start: usize,
    /// Each with its ending.
    lines: Vec<(Sign, Vec<u8>)>,
}

fn range(text: &[u8]) -> Option<(usize, usize)> {
    let text = text.to_str().ok()?;
    let (start, count) = text.split_once(',').unwrap_or((text, "1"));
    Some((start.parse::<u32>().ok()? as usize, count.parse().ok()?))
}

pub(super) fn parse(lines: &mut Lines<'_>) -> Result<Vec<PatchHunk>> {
    let mut hunks = Vec::new();
    while let (line, Some(header)) = (lines.number(), lines.take("@@ -")) {
        let ranges = header.split_once_str(" @@").and_then(|(ranges, _)| ranges.split_once_str(" +"));
        let Some(((first, mut old), (_, mut new))) = ranges.and_then(|(old, new)| range(old).zip(range(new))) else {
            return malformed(line, "a hunk starts like `@@ -1,3 +1,4 @@`");
        };
        let mut hunk =
            PatchHunk { line, start: if old == 0 { first } else { first.saturating_sub(1) }, lines: Vec::new() };
        while old > 0 || new > 0 {
            let Some(text) = lines.take_content() else { return malformed(line, MISCOUNTED) };
            // Editors strip the space from an empty line of context.
            let (sign, text) = match text {
                [] | [b'\r'] => (Some(Sign::Keep), text),
                [sign, text @ ..] => (Sign::of(*sign), text),
            };
            let left = old
                .checked_sub((sign != Some(Sign::Add)).into())
                .zip(new.checked_sub((sign != Some(Sign::Remove)).into()));
            let Some((sign, left)) = sign.zip(left) else { return malformed(line, MISCOUNTED) };
            (old, new) = left;
            hunk.lines.push((sign, [text, if lines.take("\\").is_some() { b"" } else { b"\n" }].concat()));
        }
        // Git would drop such lines without a word. `-- ` opens a mail's signature.
        let is_change = |next: &[u8]| {
            next.starts_with(b"+") || next.starts_with(b"-") && !next.starts_with(b"--- ") && next.trim_end() != b"--"
        };
        if lines.peek().is_some_and(is_change) {
            return malformed(line, MISCOUNTED);
        }
        hunks.push(hunk);
        while lines.peek().is_some_and(<[u8]>::is_empty) {
            lines.take("");
        }
    }
    Ok(hunks)
}

pub(super) fn lack(hunks: &[PatchHunk], signs: [Sign; 2]) -> bool {
    hunks.iter().flat_map(|hunk| &hunk.lines).all(|line| !signs.contains(&line.0))
}

/// Applies the hunks byte for byte. Failing that, they are taken for text, and get the file's encoding and endings.
pub(super) fn apply(file: &[u8], hunks: &[PatchHunk]) -> Result<Vec<u8>> {
    let Ok(document) = Document::decode(file) else { return splice(file, hunks, Fit::Bytes) };
    let holds = |byte| hunks.iter().flat_map(|hunk| &hunk.lines).any(|line| line.1.contains(&byte));
    // Hunks that only add would fit any bytes, so they show nothing of the file's form.
    let is_blind = !holds(b'\r') && lack(hunks, [Sign::Keep, Sign::Remove]);
    let is_all_crlf = file.contains(&b'\n') && file.find_iter("\n").count() == file.find_iter("\r\n").count();
    let is_text = !holds(0) && (is_binary(file) || is_blind && (is_all_crlf || file.starts_with(MARK)));
    if !is_text && let Ok(exact) = splice(file, hunks, Fit::Bytes) {
        return Ok(exact);
    }
    let body = splice(document.body(), hunks, Fit::Text)?;
    if file.len() != document.body().len() && document.body().is_utf8() && !body.is_utf8() {
        return malformed(hunks.first().map_or(1, |hunk| hunk.line), "the file is Unicode, and the new lines are not");
    }
    Ok(document.encode(body))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fit {
    Bytes,
    /// Line endings and a byte-order mark do not count.
    Text,
}

impl Fit {
    fn view(self, line: &[u8]) -> (&[u8], bool) {
        if self == Self::Text { text_of(line) } else { (line, false) }
    }
}

fn text_of(line: &[u8]) -> (&[u8], bool) {
    let (text, ending) = endings::split(line.strip_prefix(MARK).unwrap_or(line));
    (text, ending.is_empty())
}

impl PatchHunk {
    /// The place nearest to `expected`, and not before `from`, that has the hunk's old lines.
    fn place(&self, file: &[&[u8]], from: usize, expected: usize, fit: Fit) -> Option<usize> {
        let old: Vec<_> = self.lines.iter().filter(|line| line.0 != Sign::Add).map(|line| line.1.as_slice()).collect();
        let last = file.len().checked_sub(old.len())?;
        let same = |(old, line): (&&[u8], &&[u8])| fit.view(old) == fit.view(line);
        let fits = |at: &usize| (from..=last).contains(at) && old.iter().zip(&file[*at..]).all(same);
        // Context on one side only means an edge of the file. That keeps a patch from being applied twice.
        let context = [self.lines.first(), self.lines.last()].map(|line| line.is_some_and(|line| line.0 == Sign::Keep));
        match context {
            _ if old.is_empty() => Some(expected).filter(fits),
            [true, false] => Some(last).filter(fits),
            [false, true] if self.start == 0 => Some(0).filter(fits),
            _ => {
                let near = expected.min(last);
                let wanted: Vec<_> = old.iter().map(|line| fit.view(line)).collect();
                // It is usually near, so the search widens by stages.
                let reaches = std::iter::successors(Some(0), |reach| (*reach < last).then(|| reach * 8 + 8));
                reaches.into_iter().find_map(|reach: usize| {
                    let start = near.saturating_sub(reach).max(from);
                    let lines = file.get(start..last.min(near + reach) + old.len())?;
                    let found = search::places(lines.iter().map(|line| fit.view(line)), &wanted).map(|at| start + at);
                    found.min_by_key(|at| (at.abs_diff(near), *at < near))
                })
            }
        }
    }
}

fn splice(file: &[u8], hunks: &[PatchHunk], fit: Fit) -> Result<Vec<u8>> {
    let old: Vec<_> = file.lines_with_terminator().collect();
    let last_ending = endings::at(file, file.len());
    let (mut out, mut next, mut offset) = (Vec::with_capacity(file.len()), 0, 0);
    // No line can follow one that has no ending.
    let mut emit = |line: &[u8], hunk: &PatchHunk| {
        let is_open = out.last().is_some_and(|&last| last != b'\n');
        out.extend(line);
        if is_open { Err(PatchError::NoMatch { line: hunk.line }) } else { Ok(()) }
    };
    for hunk in hunks {
        let expected = hunk.start.saturating_add_signed(offset);
        let at = hunk.place(&old, next, expected, fit).ok_or(PatchError::NoMatch { line: hunk.line })?;
        old[next..at].iter().try_for_each(|line| emit(line, hunk))?;
        (next, offset) = (at, at as isize - hunk.start as isize);
        for (sign, line) in &hunk.lines {
            match sign {
                Sign::Keep => emit(old[next], hunk)?,
                Sign::Remove => {}
                Sign::Add if fit == Fit::Bytes => emit(line, hunk)?,
                Sign::Add => {
                    let like = old.get(next.saturating_sub(1).max(at)).map(|line| endings::split(line).1);
                    let ending = like.filter(|ending| !ending.is_empty()).unwrap_or(last_ending);
                    let (text, is_unended) = text_of(line);
                    emit(&[text, if is_unended { b"" } else { ending }].concat(), hunk)?;
                }
            }
            next += usize::from(*sign != Sign::Add);
        }
    }
    let Some(last) = hunks.last() else { return Ok(file.into()) };
    old[next..].iter().try_for_each(|line| emit(line, last))?;
    Ok(out)
}
