//! Writes a reading out, from the file's own bytes and the edit's lines.

use std::borrow::Cow;
use std::ops::Range;

use super::edit::{EditHunk, EditLine, Sign};
use super::file::File;
use super::placement::Placement;
use super::rejection::Rejection;
use super::text::Line;

/// A hunk with its place and its indentation.
pub(super) struct Placed<'a> {
    pub hunk: &'a EditHunk<'a>,
    pub placement: &'a Placement,
    pub indents: Vec<Cow<'a, str>>,
}

/// Replaces a range of the file's lines, blank ones included, counted from 0.
struct Splice {
    rows: Range<usize>,
    lines: Vec<Vec<u8>>,
    /// The hunk's line numbers in the edit.
    source: (usize, usize),
}

pub(super) fn render(file: &File<'_>, reading: &[Placed<'_>]) -> Result<Vec<u8>, Rejection> {
    let rows: Vec<&[u8]> = file.bytes.split_inclusive(|&byte| byte == b'\n').collect();
    let is_unicode = std::str::from_utf8(file.bytes).is_ok();
    let mut splices = Vec::new();
    for placed in reading {
        Splicer { file, rows: &rows, placed, is_unicode, splices: &mut splices }.run()?;
    }
    splices.sort_by_key(|splice| (splice.rows.start, splice.rows.end));
    if let Some(pair) = splices.windows(2).find(|pair| pair[0].rows.end > pair[1].rows.start) {
        return Err(Rejection::overlap(pair[0].source, pair[1].source, pair[1].rows.start + 1));
    }
    Ok(join(&rows, &splices))
}

fn ending(row: &[u8]) -> &'static [u8] {
    match row {
        [.., b'\r', b'\n'] => b"\r\n",
        [.., b'\n'] => b"\n",
        _ => b"",
    }
}

fn join(rows: &[&[u8]], splices: &[Splice]) -> Vec<u8> {
    let ending_near = |row: usize| {
        let near = [row, row.saturating_sub(1), row.saturating_sub(2)].into_iter().filter_map(|row| rows.get(row));
        near.map(|row| ending(row)).find(|ending| !ending.is_empty()).unwrap_or(b"\n")
    };
    let mut content = Vec::with_capacity(rows.iter().map(|row| row.len()).sum::<usize>() + 1024);
    let mut copied = 0;
    // The length of the ending that was written last.
    let mut last_ending = 0;
    let end = Splice { rows: rows.len()..rows.len(), lines: Vec::new(), source: (0, 0) };
    for splice in splices.iter().chain([&end]) {
        for (row, number) in rows[copied..splice.rows.start].iter().zip(copied..) {
            content.extend_from_slice(row);
            last_ending = ending(row).len();
            if last_ending == 0 {
                content.extend_from_slice(ending_near(number));
                last_ending = ending_near(number).len();
            }
        }
        let ending = ending_near(splice.rows.start.saturating_sub(usize::from(splice.rows.is_empty())));
        for line in &splice.lines {
            content.extend_from_slice(line);
            content.extend_from_slice(ending);
            last_ending = ending.len();
        }
        copied = splice.rows.end;
    }
    if rows.last().is_some_and(|row| ending(row).is_empty()) {
        content.truncate(content.len() - last_ending);
    }
    content
}

struct Splicer<'a> {
    file: &'a File<'a>,
    rows: &'a [&'a [u8]],
    placed: &'a Placed<'a>,
    is_unicode: bool,
    splices: &'a mut Vec<Splice>,
}

impl Splicer<'_> {
    fn run(&mut self) -> Result<(), Rejection> {
        let Placed { hunk, placement, indents } = self.placed;
        let kept = placement.anchors.iter().filter(|anchor| hunk.lines[anchor.line].sign != Sign::Minus);
        let mut from = (0, placement.window.start);
        for anchor in kept {
            self.gap(from.0..anchor.line, from.1..anchor.at)?;
            let old = &self.file.text.lines[anchor.at];
            if old.indent != indents[anchor.line] {
                let row = self.rows[old.number - 1];
                let rest = &row[old.indent.len()..row.len() - ending(row).len()];
                self.push(old.number - 1..old.number, vec![[indents[anchor.line].as_bytes(), rest].concat()]);
            }
            from = (anchor.line + 1, anchor.at + 1);
        }
        self.gap(from.0..hunk.lines.len(), from.1..placement.window.end)
    }

    fn push(&mut self, rows: Range<usize>, lines: Vec<Vec<u8>>) {
        self.splices.push(Splice { rows, lines, source: self.placed.hunk.numbers() });
    }

    /// The rows of the blank lines just before position `at`.
    fn blanks_before(&self, at: usize) -> Range<usize> {
        let text = &self.file.text;
        let number = |line: &Line<'_>| line.number;
        text.before(at).map_or(0, number)..text.lines.get(at).map_or(self.rows.len(), |line| line.number - 1)
    }

    /// Writes the hunk's lines `new` in place of the file's lines `old`, and settles the blank lines around them.
    fn gap(&mut self, new: Range<usize>, old: Range<usize>) -> Result<(), Rejection> {
        let hunk = self.placed.hunk;
        let (is_head, is_tail) = (new.start == 0, new.end == hunk.lines.len());
        if new.is_empty() && old.is_empty() && (is_head || is_tail) {
            return Ok(());
        }
        let (above, below) = (self.blanks_before(old.start), self.blanks_before(old.end));
        let mut lines = Vec::new();
        // A diff shows its blank lines on both sides of what it deletes.
        let mut blanks = 0;
        let mut leading = None;
        for index in new.clone() {
            let line = &hunk.lines[index];
            blanks += line.blanks_before;
            if line.sign != Sign::Minus {
                lines.resize(lines.len() + leading.map_or(0, |_| blanks), Vec::new());
                leading = leading.or(Some(blanks));
                lines.push(self.bytes(index, line)?);
                blanks = 0;
            }
        }
        let trailing = blanks + hunk.lines.get(new.end).map_or(hunk.blanks_after, |line| line.blanks_before);
        let at_file_edge = (old.start == 0, old.end == self.file.text.len());
        // Beside a marker the file's blank lines stand, since the edit's are often only padding.
        let (leading, trailing) = match leading {
            None if is_head && is_tail => {
                (above.len().max(below.len()).min(if at_file_edge.1 { below.len() } else { usize::MAX }), 0)
            }
            None if is_head => (if at_file_edge.0 { above.len() } else { above.len().max(trailing) }, 0),
            None if is_tail => (0, if at_file_edge.1 { below.len() } else { below.len().max(trailing) }),
            None => (trailing, 0),
            Some(leading) if !old.is_empty() => {
                (if is_head { above.len() } else { leading }, if is_tail { below.len() } else { trailing })
            }
            Some(leading) => {
                let is_block = hunk.lines[new.start].new_block.is_some();
                let apart = above.len().max(if is_block && is_head { leading } else { leading.min(trailing) });
                let before = if at_file_edge.0 {
                    0
                } else if at_file_edge.1 {
                    leading
                } else {
                    apart
                };
                let after = if at_file_edge.1 {
                    below.len()
                } else if at_file_edge.0 {
                    trailing
                } else {
                    apart
                };
                (if is_head { before } else { leading }, if is_tail { after } else { trailing })
            }
        };
        // Blank lines that are wanted again keep their bytes.
        let mut rows = above.start..below.end;
        let reused_above = leading.min(above.len());
        rows.start += reused_above;
        let reused_below = trailing.min(below.len()).min(rows.len());
        rows.end -= reused_below;
        lines.splice(0..0, vec![Vec::new(); leading - reused_above]);
        lines.resize(lines.len() + trailing - reused_below, Vec::new());
        if !rows.is_empty() || !lines.is_empty() {
            self.push(rows, lines);
        }
        Ok(())
    }

    fn bytes(&self, index: usize, line: &EditLine<'_>) -> Result<Vec<u8>, Rejection> {
        let Line { body, trailing, number, .. } = line.line;
        if !self.is_unicode && !body.is_ascii() {
            return Err(Rejection::not_unicode(number));
        }
        Ok([&self.placed.indents[index], body, trailing].concat().into_bytes())
    }
}
