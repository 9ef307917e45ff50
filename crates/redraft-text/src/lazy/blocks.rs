//! Finds the blocks of an edit, as the line aligner finds those of a file, and tells which of them are new.

use super::edit::{EditHunk, Sign};
use super::file::File;
use super::shape::{self, Dialect};
use crate::{lineage, syntax::extension};

/// The languages in which a function with other parameters may be another function.
const OVERLOADING: [&str; 10] = ["java", "cs", "cc", "cpp", "cxx", "h", "hpp", "kt", "scala", "swift"];

/// Sets each line's `holder` and `new_block`.
pub(super) fn find(file: &File<'_>, hunks: &mut [EditHunk<'_>]) {
    let written = || hunks.iter().flat_map(|hunk| &hunk.lines).filter(|it| it.sign != Sign::Minus).map(|it| it.line);
    let numbers: Vec<_> = written().map(|line| line.number).collect();
    let parents = lineage::parents_of(written().map(|line| [line.indent, line.body].concat()));
    let lines = hunks.iter_mut().flat_map(|hunk| &mut hunk.lines).filter(|it| it.sign != Sign::Minus);
    lines.zip(parents).for_each(|(line, parent)| line.holder = parent.map(|it| numbers[it]));
    for hunk in hunks {
        let mut next = 0;
        for head in 0..hunk.lines.len() {
            let end = match file.dialect {
                _ if head < next => None,
                Dialect::Prose => new_section(file, hunk, head).or_else(|| new_fence(file, hunk, head)),
                _ if is_new_guard(file, hunk, head) => Some(head + 2),
                _ => is_new_head(file, hunk, head).then(|| end_of(hunk, head)).flatten(),
            };
            if let Some(end) = end {
                let block = (hunk.lines[head].line.number, end - head);
                hunk.lines[head..end].iter_mut().for_each(|line| line.new_block = Some(block));
                next = end;
            }
        }
    }
}

/// The index after the last new line under a heading, if most of them are new.
fn new_section(file: &File<'_>, hunk: &EditHunk<'_>, head: usize) -> Option<usize> {
    let body = |line: usize| hunk.lines[line].line.body;
    let is_new = |line: &usize| !file.text.has(body(*line));
    let lines = (body(head).starts_with("##") && is_new(&head)).then_some(head + 1..hunk.lines.len())?;
    let end = lines.take_while(|line| !body(*line).starts_with("##")).filter(is_new).last()? + 1;
    (2 * (head..end).filter(is_new).count() > end - head).then_some(end)
}

/// The index after a fenced block of new lines that follows one with the same fence.
fn new_fence(file: &File<'_>, hunk: &EditHunk<'_>, head: usize) -> Option<usize> {
    let body = |line: usize| hunk.lines[line].line.body;
    let follows_its_like = body(head).starts_with("```")
        && head > 0
        && body(head - 1) == "```"
        && (0..head - 1).rev().take(60).any(|it| body(it) == body(head));
    let end = follows_its_like.then(|| (head + 1..hunk.lines.len()).find(|it| file.text.has(body(*it))))??;
    (end > head + 1 && body(end) == "```").then_some(end + 1)
}

/// Whether `head` is a new condition on a `return` or the like, which the file may well have elsewhere.
fn is_new_guard(file: &File<'_>, hunk: &EditHunk<'_>, head: usize) -> bool {
    let [condition, exit] = [head, head + 1]
        .map(|line| hunk.lines.get(line).filter(|it| it.sign == Sign::Plain).map_or("", |it| it.line.body));
    condition.starts_with("if")
        && shape::is_control(condition)
        && shape::exits(exit)
        && !file.text.has(condition)
        && head + 2 == hunk.lines.len()
}

fn is_new_head(file: &File<'_>, hunk: &EditHunk<'_>, head: usize) -> bool {
    let line = &hunk.lines[head];
    let opens = shape::opens(line.line.body) || hunk.lines.get(head + 1).is_some_and(|next| next.line.body == "{");
    let name =
        (opens && line.sign == Sign::Plain && !file.text.has(line.line.body)).then(|| shape::name(line.line.body));
    let is_overload = |at: usize| {
        let parameters = |body: &str| body.matches(',').count() + usize::from(!body.contains("()"));
        OVERLOADING.contains(&&*extension(file.name))
            && parameters(file.text.lines[at].body) != parameters(line.line.body)
    };
    name.flatten().is_some_and(|name| file.head_named(name).is_none_or(is_overload))
}

/// The index after the block that `head` begins, if the hunk shows all of it.
fn end_of(hunk: &EditHunk<'_>, head: usize) -> Option<usize> {
    let (lines, top) = (&hunk.lines, hunk.lines[head].line);
    let is_inside = |at: &usize| lines[*at].line.depth() > top.depth() || lines[*at].holder == Some(top.number);
    let end = (head + 1..lines.len()).find(|at| !is_inside(at)).unwrap_or(lines.len());
    let last = lines[end - 1].line;
    let is_closed = last.depth() == top.depth() && shape::closes(last.body) && !shape::opens(last.body);
    let needs_no_closer =
        lines[head..end].iter().any(|it| it.line.depth() == top.depth() && it.line.body.ends_with(':'));
    let goes_on = end == lines.len() && hunk.below.is_some_and(|marker| marker.depth() > top.depth());
    (end > head + 1 && (is_closed || needs_no_closer && !goes_on)).then_some(end)
}
