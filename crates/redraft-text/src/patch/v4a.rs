//! V4A, the format of Codex's `apply_patch`. Its chunks have no line numbers, and are found by their context.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::{PatchError, Result, Sign, malformed};
use crate::{Document, endings};

pub(super) const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const END_OF_FILE: &str = "*** End of File";

/// What a patch does to one file.
#[derive(Debug)]
pub struct Section {
    /// The file.
    pub path: String,
    /// What is done to it.
    pub action: Action,
}

/// The three sorts of section.
#[derive(Debug)]
pub enum Action {
    /// Gives the file this text.
    Add(String),
    /// Deletes the file.
    Delete,
    /// Changes the file, and moves it if a target is given.
    Update(Vec<Chunk>, Option<String>),
}

/// One change to a file.
#[derive(Debug, Default)]
pub struct Chunk {
    /// Where it starts in the patch.
    line: usize,
    anchors: Vec<String>,
    lines: Vec<(Sign, String)>,
    /// How many of the last lines are wholly empty, and so may only be space between chunks.
    spacing: usize,
    at_end: bool,
}

impl Chunk {
    /// The lines that it adds.
    pub fn added(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().filter(|line| line.0 == Sign::Add).map(|line| line.1.as_str())
    }
}

type Numbered<'a> = (usize, &'a str);

/// Reads a V4A patch.
pub fn parse(text: &str) -> Result<Vec<Section>> {
    let numbered: Vec<Numbered<'_>> = (1..).zip(text.trim_start_matches('\u{feff}').lines()).collect();
    let mut lines = match trim(&numbered) {
        [] => return Err(PatchError::Empty),
        [(_, open), inner @ .., (_, close)] if is_heredoc(open, close) => trim(inner),
        lines => lines,
    };
    if let Some(&(number, _)) = lines.split_off_first().filter(|first| first.1.trim() != BEGIN) {
        return malformed(number, "a patch starts with `*** Begin Patch`");
    }
    if lines.split_off_last().is_none_or(|last| last.1.trim() != END) {
        return malformed(numbered.len(), "a patch ends with `*** End Patch`");
    }
    let mut sections = Vec::new();
    while let Some(&(number, line)) = lines.split_off_first() {
        let (path, action) = if let Some(path) = marked(line, "*** Add File:") {
            (path, Action::Add(added(&mut lines)))
        } else if let Some(path) = marked(line, "*** Delete File:") {
            (path, Action::Delete)
        } else if let Some(path) = marked(line, "*** Update File:") {
            let target = lines.first().and_then(|next| marked(next.1, "*** Move to:"));
            lines = &lines[usize::from(target.is_some())..];
            let chunks = chunks(&mut lines)?;
            if chunks.is_empty() && target.is_none() {
                return malformed(number, "the update has no chunk");
            }
            (path, Action::Update(chunks, target))
        } else if line.trim().is_empty() {
            continue;
        } else {
            let reason =
                "expected `*** Add File:` (whose lines all start with `+`), `*** Update File:` or `*** Delete File:`";
            return malformed(number, reason);
        };
        sections.push(Section { path, action });
    }
    if sections.is_empty() { Err(PatchError::Empty) } else { Ok(sections) }
}

fn trim<'a, 'b>(lines: &'a [Numbered<'b>]) -> &'a [Numbered<'b>] {
    let has_text = |line: &Numbered<'_>| !line.1.trim().is_empty();
    lines.iter().position(has_text).zip(lines.iter().rposition(has_text)).map_or(&[], |(from, to)| &lines[from..=to])
}

fn is_heredoc(open: &str, close: &str) -> bool {
    open.split_once("<<").is_some_and(|(_, word)| word.trim().trim_matches(['\'', '"']) == close.trim())
}

fn marked(line: &str, marker: &str) -> Option<String> {
    Some(line.trim().strip_prefix(marker)?.trim().into())
}

fn added(lines: &mut &[Numbered<'_>]) -> String {
    let text: Vec<_> = lines.iter().map_while(|line| line.1.strip_prefix('+')).collect();
    *lines = &lines[text.len()..];
    text.into_iter().flat_map(|line| [line, "\n"]).collect()
}

fn chunks(lines: &mut &[Numbered<'_>]) -> Result<Vec<Chunk>> {
    let mut chunks: Vec<Chunk> = Vec::new();
    while let Some(&(number, line)) = lines.first() {
        let is_first = chunks.is_empty();
        let open = chunks.last_mut().filter(|chunk| !chunk.at_end);
        // Inside a chunk a leading space means context, or a file that quotes a patch could delete another.
        let marker = if open.is_some() && line.trim() != END_OF_FILE { line.trim_end() } else { line.trim() };
        let opens_first = is_first && line.starts_with(' ');
        if marker.starts_with("***") && !opens_first && (marker != END_OF_FILE || open.is_none()) {
            break;
        }
        let anchor = marker.strip_prefix("@@").filter(|rest| rest.is_empty() || rest.starts_with(' '));
        let anchors = anchor.and_then(|rest| rest.strip_prefix(' ')).map(String::from);
        match (open, anchor) {
            (Some(chunk), _) if marker == END_OF_FILE => chunk.at_end = true,
            (Some(chunk), Some(_)) if chunk.lines.is_empty() => chunk.anchors.extend(anchors),
            (_, Some(_)) => chunks.push(Chunk { line: number, anchors: Vec::from_iter(anchors), ..Chunk::default() }),
            (Some(chunk), None) => {
                let Some(sign) = line.bytes().next().map_or(Some(Sign::Keep), Sign::of) else {
                    return malformed(number, "each line of a chunk starts with a space, `-` or `+`");
                };
                chunk.spacing = if line.is_empty() { chunk.spacing + 1 } else { 0 };
                chunk.lines.push((sign, line.get(1..).unwrap_or_default().into()));
            }
            (None, None) if marker.is_empty() => {}
            (None, None) if is_first => {
                chunks.push(Chunk { line: number, ..Chunk::default() });
                continue;
            }
            (None, None) => return malformed(number, "a chunk starts with `@@`"),
        }
        *lines = &lines[1..];
    }
    match chunks.iter().find(|chunk| chunk.lines.len() == chunk.spacing) {
        Some(chunk) => malformed(chunk.line, "the chunk has no lines"),
        None => Ok(chunks),
    }
}

/// Ever looser ways to compare lines.
const VIEWS: [fn(&str) -> Cow<'_, str>; 4] = [
    |line| line.into(),
    |line| line.trim_end().into(),
    |line| line.trim().into(),
    |line| line.trim().chars().map(fold).collect(),
];

pub(crate) fn fold(character: char) -> char {
    match character {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{2018}'..='\u{201b}' => '\'',
        '\u{201c}'..='\u{201f}' => '"',
        '\u{a0}' | '\u{2002}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}' => ' ',
        other => other,
    }
}

/// The first place at or after `from` that has the `wanted` lines, by the strictest view that finds any.
fn seek(file: &[Cow<'_, str>], wanted: &[&str], from: usize, [at_end, is_anchored]: [bool; 2]) -> Option<usize> {
    let last = file.len().checked_sub(wanted.len())?;
    let from = if at_end { from.max(last) } else { from };
    let found = VIEWS.iter().enumerate().find_map(|(looseness, view)| {
        let wanted: Vec<_> = wanted.iter().map(|line| view(line.trim_start_matches('\u{feff}'))).collect();
        let lines = file.get(from..)?.iter().map(|line| view(line));
        let mut places = super::search::places(lines, &wanted).map(|at| from + at);
        // Without its indentation, and with no anchor above it, a line of one block is like that of another.
        Some(Some(places.next()?).filter(|_| looseness < 2 || is_anchored || places.next().is_none()))
    });
    found.flatten()
}

impl Chunk {
    /// Where the chunk goes, and the lines of it that count. Moves `cursor` past it.
    fn place(&self, file: &[Cow<'_, str>], cursor: &mut usize) -> Option<(usize, &[(Sign, String)])> {
        for anchor in &self.anchors {
            *cursor = seek(file, &[anchor], *cursor, [false, true])? + 1;
        }
        // The header may be the chunk's own first line.
        let first = self.lines.first().filter(|line| line.0 != Sign::Add).map(|line| line.1.trim());
        *cursor -= usize::from(first.is_some() && first == self.anchors.last().map(|it| it.trim()));
        let unspaced = &self.lines[..self.lines.len() - self.spacing];
        if unspaced.iter().all(|line| line.0 == Sign::Add) {
            return Some((if self.anchors.is_empty() || self.at_end { file.len() } else { *cursor }, unspaced));
        }
        // A model may take the final newline for one more, empty, line.
        let unended = unspaced.strip_suffix(&[(Sign::Keep, String::new())]).unwrap_or(unspaced);
        [&self.lines, unspaced, unended].into_iter().find_map(|lines| {
            let old: Vec<_> = lines.iter().filter(|line| line.0 != Sign::Add).map(|line| line.1.as_str()).collect();
            let at = seek(file, &old, *cursor, [self.at_end, !self.anchors.is_empty()]).filter(|_| !old.is_empty())?;
            *cursor = at + old.len();
            Some((at, lines))
        })
    }
}

/// A new line at the depth that the file has where the chunk's other lines, which `file` begins with, were sent at another.
fn at_depth<'a>(text: &'a str, lines: &[(Sign, String)], file: &[Cow<'_, str>]) -> Cow<'a, str> {
    fn indent(line: &str) -> &str {
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }
    let old = lines.iter().filter(|it| it.0 != Sign::Add).zip(file).filter(|it| !it.1.trim().is_empty());
    let depths: Vec<_> = old.map(|(sent, own)| (indent(&sent.1), indent(own))).collect();
    let is_consistent = depths.iter().all(|a| depths.iter().all(|b| a.0 != b.0 || a.1 == b.1));
    let is_as_in_file = depths.iter().all(|it| it.0 != indent(text)) && depths.iter().any(|it| it.1 == indent(text));
    let nearest = depths.iter().filter(|it| text.starts_with(it.0)).max_by_key(|it| it.0.len());
    match nearest.filter(|it| it.0 != it.1 && is_consistent && !is_as_in_file && !text.trim().is_empty()) {
        Some((sent, own)) => {
            let (rest, body) = text[sent.len()..].split_at(indent(text).len() - sent.len());
            let width = Some(sent.len() / own.len().max(1))
                .filter(|it| *it > 0 && own.starts_with('\t') && sent.starts_with(' '));
            format!("{own}{}{body}", width.map_or(rest.into(), |width| rest.replace(&" ".repeat(width), "\t"))).into()
        }
        None => text.into(),
    }
}

/// The file with the chunks applied. Context keeps the file's bytes, however loosely it matched.
pub fn apply(file: &[u8], chunks: &[Chunk]) -> Result<Vec<u8>> {
    let document = Document::decode(file)?;
    let body = document.body();
    let old: Vec<(_, &[u8])> = if endings::are_bare_returns(body) {
        body.strip_suffix(b"\r").unwrap_or(body).split_str("\r").map(|line| (line, &b"\r"[..])).collect()
    } else {
        body.lines_with_terminator().map(endings::split).collect()
    };
    let seen: Vec<_> = old.iter().map(|line| line.0.to_str_lossy()).collect();
    let mut cursor = 0;
    let place = |chunk| Chunk::place(chunk, &seen, &mut cursor).ok_or(PatchError::NoMatch { line: chunk.line });
    let mut placed = chunks.iter().map(place).collect::<Result<Vec<_>>>()?;
    placed.sort_by_key(|placed| placed.0);

    let last_ending = old.iter().map(|line| line.1).rfind(|ending| !ending.is_empty()).unwrap_or(b"\n");
    let (mut out, mut next) = (Vec::with_capacity(file.len()), 0);
    let mut emit = |text: &[u8], like: usize| {
        out.extend(text);
        out.extend(old.get(like).map(|line| line.1).filter(|ending| !ending.is_empty()).unwrap_or(last_ending));
    };
    for (at, lines) in placed.into_iter().chain([(old.len(), &[][..])]) {
        (next..at).for_each(|index| emit(old[index].0, index));
        let mut is_loose = None;
        next = at;
        for (sign, text) in lines {
            match sign {
                Sign::Keep => emit(old[next].0, next),
                Sign::Remove => {}
                Sign::Add => {
                    let is_marked = at == 0 && file.len() != body.len();
                    let text = if is_marked { text.trim_start_matches('\u{feff}') } else { text };
                    let is_exact = || {
                        lines.iter().filter(|it| it.0 != Sign::Add).zip(&seen[at..]).all(|(sent, own)| sent.1 == *own)
                    };
                    let text = if *is_loose.get_or_insert_with(|| !is_exact()) {
                        at_depth(text, &lines[..lines.len().min(200)], &seen[at..])
                    } else {
                        text.into()
                    };
                    emit(text.as_bytes(), next.saturating_sub(1).max(at));
                }
            }
            next += usize::from(*sign != Sign::Add);
        }
    }
    document.accept_lines(&out)?;
    Ok(document.encode(out))
}
