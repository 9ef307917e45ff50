//! Readings that would lose code, by deleting it or cutting it off, on too little evidence that this was meant.

use super::edit::{EditHunk, EditLine, Sign};
use super::file::File;
use super::kinship::Kinship;
use super::placement::{Gap, Placement};
use super::rejection::Rejection;
use super::shape::{self, Dialect};
use super::text::Line;
use super::{indent, marker};
use crate::syntax::extension;

/// How many lines are looked through for the statement beside a hunk.
const NEARBY: usize = 60;

/// The lines of code that `gap` deletes, and that its new lines neither repeat nor rewrite.
fn lost(file: &File<'_>, gap: &Gap, kinship: &mut Kinship<'_>) -> usize {
    let is_lost = |&at: &usize| {
        let body = file.text.lines[at].body;
        !shape::is_filler(body)
            && !shape::is_comment(body)
            && (gap.new.is_empty() || kinship.replaces(at, gap.new.clone()) < -1.0)
    };
    gap.old.clone().take(NEARBY).filter(is_lost).count()
}

/// Whether the line is a new comment, and so may stand for code that the edit leaves out.
pub(super) fn may_be_placeholder(file: &File<'_>, line: &EditLine<'_>) -> bool {
    let body = line.line.body;
    let is_comment = match file.dialect {
        Dialect::Prose => body.starts_with("<!--"),
        Dialect::Python | Dialect::Yaml => body.starts_with('#'),
        _ => (shape::is_comment(body) && !body.starts_with('*')) || body.starts_with("{/*"),
    };
    line.sign == Sign::Plain
        && (is_comment || marker::is_bracketed_hint(body))
        && !shape::is_filler(body)
        && !file.text.has(body)
}

/// Refuses a new comment in the place of deleted code. If a reply vouches for the deletion, its words must be suspect.
pub(super) fn check_placeholders(
    file: &File<'_>,
    hunk: &EditHunk<'_>,
    placement: &Placement,
    is_vouched: bool,
) -> Result<(), Rejection> {
    let mut kinship = Kinship::new(file, hunk);
    for gap in placement.gaps(hunk).filter(|gap| !gap.old.is_empty() && !hunk.has(Sign::Minus)) {
        let comments: Vec<usize> = gap.new.clone().filter(|&k| may_be_placeholder(file, &hunk.lines[k])).collect();
        let lost = if comments.is_empty() { 0 } else { lost(file, &gap, &mut kinship) };
        if lost == 0 {
            continue;
        }
        let code = gap.new.len() - comments.len();
        let is_suspect = |&line: &usize| {
            let is_hinted = marker::hints_at_kept(hunk.lines[line].line.body);
            // A comment above new code most often describes it, unless far more goes than comes.
            let is_alone = lost > code || line + 1 == gap.new.end;
            let is_suspect = if is_vouched { is_hinted && lost > code } else { is_hinted || is_alone };
            is_suspect && !gap.old.clone().take(NEARBY).any(|at| rewords(file, at, line, hunk, &mut kinship))
        };
        if let Some(line) = comments.into_iter().find(is_suspect) {
            return Err(Rejection::placeholder(&file.text, hunk.lines[line].line.number, &gap.old));
        }
    }
    Ok(())
}

/// Whether the hunk's comment at `line` is the file's comment at `at` reworded, or its code commented out.
pub(super) fn rewords(file: &File<'_>, at: usize, line: usize, hunk: &EditHunk<'_>, kinship: &mut Kinship<'_>) -> bool {
    let old = file.text.lines[at].body;
    (shape::is_comment(old) || hunk.lines[line].line.body.ends_with(old)) && kinship.replaces(at, line..line + 1) > 0.0
}

/// For an edit without markers, which may show only the keys that change: refuses to delete up to a bare bracket.
pub(super) fn check_brackets(file: &File<'_>, hunk: &EditHunk<'_>, placement: &Placement) -> Result<(), Rejection> {
    let is_telling = |line: &usize| !shape::is_filler(hunk.lines[*line].line.body);
    let mut telling = placement.anchors.iter().map(|anchor| anchor.line).filter(is_telling);
    let first = telling.next();
    let last = telling.next_back().or(first);
    // A named block that is shown up to its closing bracket is shown whole. JSON has no comments to say otherwise.
    let is_data = extension(file.name) == "json" || matches!(hunk.lines[0].line.body, "{" | "[");
    let mut kinship = Kinship::new(file, hunk);
    for gap in placement.gaps(hunk).filter(|gap| !gap.old.is_empty() && !hunk.has(Sign::Minus)) {
        let bare_above = gap.new.start > 0 && first.is_none_or(|first| first >= gap.new.end);
        let bare_below = gap.new.end < hunk.lines.len() && last.is_none_or(|last| is_data && last < gap.new.start);
        let shrinks = is_data && gap.old.len() > gap.new.len();
        if (bare_above || bare_below) && (shrinks || lost(file, &gap, &mut kinship) > 0) {
            return Err(Rejection::missing_marker(&file.text, hunk, &gap.old));
        }
    }
    Ok(())
}

/// The index of the `return` or the like with which the hunk ends a block at `depth`. Its lines go `shift` deeper.
pub(super) fn final_exit(hunk: &EditHunk<'_>, depth: isize, shift: isize) -> Option<usize> {
    let is_statement = |line: &EditLine<'_>| {
        let Line { body, .. } = line.line;
        let own = line.line.depth() + shift;
        line.sign != Sign::Minus && !shape::is_comment(body) && (own < depth || (own == depth && !shape::closes(body)))
    };
    let index = hunk.lines.iter().rposition(is_statement)?;
    let line = &hunk.lines[index].line;
    (line.depth() + shift == depth && shape::exits(line.body)).then_some(index)
}

/// Refuses a new `return` or the like just above statements under a marker, which it was more likely meant to replace.
pub(super) fn check_reachable(file: &File<'_>, hunk: &EditHunk<'_>, placement: &Placement) -> Result<(), Rejection> {
    let mut below = file.text.lines[placement.window.end..].iter().take(NEARBY);
    let Some(next) = below.find(|line| !shape::is_comment(line.body)) else { return Ok(()) };
    let is_label = file.dialect != Dialect::Python && (next.body.ends_with(':') || next.body.starts_with("case "));
    let last = hunk.lines.len() - 1;
    if matches!(file.dialect, Dialect::Prose | Dialect::Yaml)
        || is_label
        || next.body.starts_with('#')
        || shape::closes(next.body)
        || shape::is_filler(next.body)
        || placement.is_anchored(last)
        || hunk.nesting(file.dialect) != file.nesting(placement.window.clone())
    {
        return Ok(());
    }
    let shift = indent::layout(file, hunk, placement).indents[last].len() as isize - hunk.lines[last].line.depth();
    match final_exit(hunk, next.depth(), shift).filter(|&exit| !placement.is_anchored(exit)) {
        Some(exit) => Err(Rejection::unreachable(hunk.lines[exit].line.number, next.number)),
        None => Ok(()),
    }
}
