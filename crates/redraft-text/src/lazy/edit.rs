//! Cuts an edit into hunks at its markers, and sorts the lines of each.

use super::blocks;
use super::file::File;
use super::marker::{Aside, aside};
use super::rejection::Rejection;
use super::shape::{self, Dialect};
use super::text::{Line, Text, solid_lines, unfence};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sign {
    /// Context or a new line: alignment tells which.
    Plain,
    Plus,
    Minus,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct EditLine<'a> {
    pub line: Line<'a>,
    pub sign: Sign,
    pub blanks_before: usize,
    /// Set if the line may be meant for the merger rather than for the file.
    pub aside: Option<Aside>,
    /// The number of the line that it belongs to in the edit, which may be in an earlier hunk.
    pub holder: Option<usize>,
    /// The first line's number and the length of its block, if the file has no namesake of that.
    pub new_block: Option<(usize, usize)>,
}

/// Another way to take a line of the edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Twist {
    AsMarker,
    AsLabel,
    AfterMarker,
}

/// The lines between two markers. Never empty.
#[derive(Clone, Debug, Default)]
pub(super) struct EditHunk<'a> {
    pub lines: Vec<EditLine<'a>>,
    pub blanks_after: usize,
    /// The markers on either side of it. The edit's own ends have none.
    pub above: Option<Line<'a>>,
    pub below: Option<Line<'a>>,
}

impl EditHunk<'_> {
    pub fn has(&self, sign: Sign) -> bool {
        self.lines.iter().any(|line| line.sign == sign)
    }

    /// Whether it is all of an edit that has no marker.
    pub fn is_unmarked(&self) -> bool {
        self.above.is_none() && self.below.is_none()
    }

    pub fn is_diff(&self) -> bool {
        self.lines.iter().any(|line| line.sign != Sign::Plain)
    }

    /// The index of the line with this number in the edit.
    pub fn index_of(&self, number: usize) -> Option<usize> {
        self.lines.binary_search_by_key(&number, |it| it.line.number).ok()
    }

    /// Whether every line may be context.
    pub fn is_all_known(&self, file: &Text<'_>) -> bool {
        self.lines.iter().all(|line| line.sign == Sign::Plain && file.has(line.line.body))
    }

    /// What its written lines open and do not close.
    pub fn nesting(&self, dialect: Dialect) -> i64 {
        let written = self.lines.iter().filter(|line| line.sign != Sign::Minus);
        dialect.reduce(written.map(|line| shape::nesting(dialect, line.line.body)).sum())
    }

    /// The first and last of its line numbers in the edit.
    pub fn numbers(&self) -> (usize, usize) {
        let number = |line: Option<&EditLine<'_>>| line.map_or(1, |line| line.line.number);
        (number(self.lines.first()), number(self.lines.last()))
    }
}

/// `twists` are by the lines' numbers.
pub(super) fn parse<'a>(
    file: &File<'_>,
    edit: &'a str,
    twists: &[(usize, Twist)],
) -> Result<Vec<EditHunk<'a>>, Rejection> {
    let raw: Vec<&str> = edit.split('\n').collect();
    let mut lines = solid_lines(edit);
    if file.dialect != Dialect::Prose {
        unfence(&mut lines, &file.text);
    }
    let is_diff = is_diff(file, &lines)?;
    let mut hunks = Vec::new();
    let mut hunk = EditHunk::default();
    let mut previous = lines.first().map_or(0, |line| line.number - 1);
    let mut blanks = 0;
    for (index, &whole) in lines.iter().enumerate() {
        blanks += whole.number - previous - 1;
        previous = whole.number;
        if is_diff && is_diff_header(&lines, index) {
            continue;
        }
        let sign = if is_diff { sign(file, &whole) } else { Sign::Plain };
        let unsigned = || Line::new(&raw[whole.number - 1][1..], whole.number);
        let Some(line) = (if sign == Sign::Plain { Some(whole) } else { unsigned() }) else {
            blanks += usize::from(sign == Sign::Plus);
            continue;
        };
        let aside = aside(line.body).filter(|&aside| match aside {
            Aside::Marker if sign == Sign::Minus => !file.text.has(line.body),
            Aside::Marker => !is_quoted(&file.text, &lines, index) && !is_stub(file, &lines, index),
            _ => !file.text.has(line.body),
        });
        let twist = twists.iter().find(|it| it.0 == line.number).map(|it| it.1);
        let mut cut = |hunk: &mut EditHunk<'a>| {
            let above = std::mem::replace(hunk, EditHunk { above: Some(line), ..EditHunk::default() });
            hunks.push(EditHunk { blanks_after: blanks, below: Some(line), ..above });
        };
        match (aside, twist) {
            (Some(Aside::Label), _) | (_, Some(Twist::AsLabel)) => continue,
            (Some(Aside::Inline), _) => return Err(Rejection::inline_marker(line.number)),
            (Some(Aside::Marker), _) if sign == Sign::Minus => return Err(Rejection::vague_removal(line.number)),
            (Some(Aside::Marker), _) | (_, Some(Twist::AsMarker)) => cut(&mut hunk),
            _ => {
                twist.into_iter().for_each(|_| cut(&mut hunk));
                hunk.lines.push(EditLine { line, sign, blanks_before: blanks, aside, holder: None, new_block: None });
            }
        }
        blanks = 0;
    }
    hunks.push(hunk);
    hunks.retain(|hunk| !hunk.lines.is_empty());
    if is_diff {
        hunks.iter_mut().for_each(|hunk| even_out_signs(&file.text, hunk));
    }
    blocks::find(file, &mut hunks);
    if hunks.is_empty() { Err(Rejection::empty_edit()) } else { Ok(hunks) }
}

/// Takes off the space that a diff puts before its context, or gives back the one that a sign has taken the place of.
fn even_out_signs(file: &Text<'_>, hunk: &mut EditHunk<'_>) {
    let context = || hunk.lines.iter().filter(|line| line.sign == Sign::Plain).map(|line| line.line);
    let vote = |line: Line<'_>| {
        let has_indent = |indent: &str| file.find(line.body).iter().take(16).any(|&at| file.lines[at].indent == indent);
        let is_odd = line.indent.bytes().take_while(|&byte| byte == b' ').count() % 2 == 1;
        match line.indent.strip_prefix(' ') {
            Some(_) if has_indent(line.indent) => -2,
            Some(rest) if has_indent(rest) => 2,
            Some(_) if is_odd => 1,
            _ => -1,
        }
    };
    if context().map(vote).sum::<i64>() > 0 {
        for line in hunk.lines.iter_mut().filter(|line| line.sign == Sign::Plain) {
            line.line.indent = line.line.indent.strip_prefix(' ').unwrap_or(line.line.indent);
        }
        return;
    }
    const SPACES: &str = "                                                                ";
    let is_short =
        |line: &Line<'_>| line.indent.len() % 2 == 1 && line.body.as_bytes()[0] != b'*' && !line.indent.contains('\t');
    let signed = || hunk.lines.iter().filter(|it| it.sign != Sign::Plain && !it.line.indent.is_empty());
    let has_odd_depths = file.lines.iter().take(2000).filter(|it| is_short(it)).count() * 10 > file.len().min(2000);
    if !has_odd_depths && signed().filter(|it| is_short(&it.line)).count() * 2 > signed().count() {
        for line in hunk.lines.iter_mut().filter(|it| it.sign != Sign::Plain && SPACES.starts_with(it.line.indent)) {
            let depth = line.line.indent.len();
            line.line.indent = SPACES.get(..depth + usize::from(depth > 0)).unwrap_or(line.line.indent);
        }
    }
}

/// Whether a line that reads as a marker is one of the file's own, quoted beside its neighbour.
fn is_quoted(file: &Text<'_>, lines: &[Line<'_>], index: usize) -> bool {
    let same = |a: Option<&Line<'_>>, b: Option<&Line<'_>>| a.zip(b).is_some_and(|(a, b)| a.body == b.body);
    let above = index.checked_sub(1).and_then(|index| lines.get(index));
    let in_place = |&at: &usize| same(file.before(at), above) || same(file.lines.get(at + 1), lines.get(index + 1));
    file.find(lines[index].body).iter().take(256).any(in_place)
}

/// Whether the line is a Python `...` that is the whole body of a new definition.
fn is_stub(file: &File<'_>, lines: &[Line<'_>], index: usize) -> bool {
    let line = &lines[index];
    let heads = |above: &Line<'_>| {
        let is_new = || shape::name(above.body).is_some_and(|name| file.head_named(name).is_none());
        above.body.ends_with(':') && above.depth() < line.depth() && is_new()
    };
    file.dialect == Dialect::Python
        && line.body == "..."
        && index.checked_sub(1).is_some_and(|above| heads(&lines[above]))
        && lines.get(index + 1).is_none_or(|below| below.depth() < line.depth())
}

/// What follows `sign` on a line that begins with it and is not in the file as it stands.
fn after_sign<'a>(file: &Text<'_>, line: &Line<'a>, sign: char) -> Option<&'a str> {
    line.body.strip_prefix(sign).filter(|_| !file.has(line.body))
}

/// Whether `+` and `-` in the first column are diff signs.
fn is_diff(file: &File<'_>, lines: &[Line<'_>]) -> Result<bool, Rejection> {
    let text = &file.text;
    let adds = |line: &&Line<'_>| after_sign(text, line, '+').is_some_and(|rest| !rest.starts_with('+'));
    let removes = |line: &&Line<'_>| after_sign(text, line, '-').is_some_and(|rest| text.has(rest.trim_start()));
    let flush = || lines.iter().filter(|line| line.indent.is_empty());
    if !file.dialect.has_bullets() {
        let is_diff = flush().any(|line| adds(&line) || removes(&line));
        return match lines.windows(2).find(|pair| !is_diff && removes(&&pair[0]) && adds(&&pair[1])) {
            Some(pair) => Err(Rejection::indented_signs(pair[0].number)),
            None => Ok(is_diff),
        };
    }
    // A bullet is followed by one space; a sign is followed by the line as it was or will be.
    let is_bullet = |line: &Line<'_>| line.body.get(1..2) == Some(" ") && line.body.get(2..3) != Some(" ");
    let has_plus_bullets = file.dialect == Dialect::Prose;
    Ok(flush().any(|line| {
        line.body.starts_with("@@ -") && !text.has(line.body)
            || (adds(&line) && !(has_plus_bullets && is_bullet(line)) && !line.body.starts_with("+-"))
            || (removes(&line) && !is_bullet(line) && !shape::is_filler(line.body))
    }))
}

fn is_diff_header(lines: &[Line<'_>], index: usize) -> bool {
    let starts = |index: usize, prefix: &str| lines.get(index).is_some_and(|line| line.body.starts_with(prefix));
    let names_files = |index: usize| starts(index, "--- ") && starts(index + 1, "+++ ");
    names_files(index)
        || index.checked_sub(1).is_some_and(names_files)
        || starts(index, "diff --git ")
        || (starts(index, "index ") && names_files(index + 1))
}

fn sign(file: &File<'_>, line: &Line<'_>) -> Sign {
    if !line.indent.is_empty() {
        return Sign::Plain;
    }
    let is_flush_in_file =
        || file.text.find(line.body).iter().take(16).any(|&at| file.text.lines[at].indent.is_empty());
    match line.body.split_at_checked(1) {
        Some(("+" | "-", rest)) if !rest.is_empty() && is_flush_in_file() => Sign::Plain,
        Some(("+", _)) => Sign::Plus,
        // `-- text` is a comment in Lua and SQL.
        Some(("-", rest)) if rest.starts_with('-') && !file.text.has(rest) && !rest.starts_with("-- ") => Sign::Plain,
        Some(("-", _)) => Sign::Minus,
        _ => Sign::Plain,
    }
}
