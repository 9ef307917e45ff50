//! Says whether a reading may be written, whoever has proposed it. It uses no score.

use std::ops::Range;

use super::align::Side;
use super::edit::{EditHunk, EditLine, Sign};
use super::file::File;
use super::placement::{Gap, Link, Placement};
use super::rejection::Rejection;
use super::render::{Placed, render};
use super::shape::{self, Dialect};
use crate::syntax::{Syntax, extension};

/// How many lines are looked through for one that is like another.
const NEARBY: usize = 60;
/// How many new lines count as being at an end.
const OUTERMOST: usize = 4;

/// The bytes of a reading, unless it breaks a rule.
pub(super) fn write(file: &File<'_>, reading: &[Placed<'_>]) -> Result<Vec<u8>, Rejection> {
    for placed in reading {
        if !has_warrant(file, placed.hunk, placed.placement) {
            return Err(Rejection::missing_marker(&file.text, placed.hunk, &placed.placement.window));
        }
        check_reachable(file, placed)?;
        check_repeats(file, placed, reading)?;
    }
    let content = render(file, reading)?;
    let change = |it: &Placed<'_>| it.hunk.nesting(file.dialect) - file.nesting(it.placement.window.clone());
    let total = file.dialect.reduce(reading.iter().map(change).sum());
    let is_balanced = total == 0 || total + file.nesting(0..file.text.len()) == 0 || file.text.len() == 0;
    // No grammar knows what a macro stands for.
    let may_use_macros = || {
        let mut new = reading.iter().flat_map(|it| &it.hunk.lines).filter(|it| !file.text.has(it.line.body));
        crate::syntax::has_macros(file.name) && new.any(|it| shape::may_use_macro(it.line.body))
    };
    match (file.syntax_of(&content), reading.iter().find(|it| !is_balanced && change(it) != 0)) {
        (Syntax::Sound, _) => Ok(content),
        (Syntax::Broken(line), _) if !may_use_macros() => Err(Rejection::breaks_syntax(Some(line))),
        (Syntax::TooHard, _) => Err(Rejection::breaks_syntax(None)),
        (_, Some(placed)) => Err(Rejection::unbalanced(placed.hunk)),
        (_, None) => Ok(content),
    }
}

/// Whether the edit shows both ends of each run that this placement deletes, so that nothing goes from under a marker.
pub(super) fn has_warrant(file: &File<'_>, hunk: &EditHunk<'_>, placement: &Placement) -> bool {
    let (gaps, anchors): (Vec<_>, _) = (placement.gaps(hunk).collect(), &placement.anchors);
    let warrant = Warrant { file, hunk, placement, gaps: &gaps };
    let is_shown = |(index, gap): (usize, &Gap)| {
        gap.old.is_empty()
            || warrant.holds(Side::Head, gap, &anchors[..index]) && warrant.holds(Side::Tail, gap, &anchors[index..])
    };
    // A new block may share lines only with an old one that it replaces.
    let steals = |link: &Link| {
        let head = hunk.lines[link.line].new_block.and_then(|it| hunk.index_of(it.0));
        let gap = head.and_then(|head| gaps.iter().find(|gap| gap.new.contains(&head)));
        gap.is_some_and(|gap| {
            !gap.old.clone().any(|at| file.heads_block(at) || file.text.lines[at].body.starts_with("##"))
        })
    };
    gaps.iter().enumerate().all(is_shown) && !anchors.first().into_iter().chain(anchors.last()).any(steals)
}

struct Warrant<'a> {
    file: &'a File<'a>,
    hunk: &'a EditHunk<'a>,
    placement: &'a Placement,
    gaps: &'a [Gap],
}

impl Warrant<'_> {
    /// Whether the edit shows that the deletion reaches as far as it does to one side. `beyond` is the context there.
    fn holds(&self, side: Side, gap: &Gap, beyond: &[Link]) -> bool {
        let (text, hunk, window) = (&self.file.text, self.hunk, &self.placement.window);
        let (gone, edge) =
            (&text.lines[gap.old.clone()], &self.gaps[if side == Side::Head { 0 } else { self.gaps.len() - 1 }]);
        // An edit without markers may show only the keys that change.
        let is_data =
            hunk.is_unmarked() && (extension(self.file.name) == "json" || matches!(hunk.lines[0].line.body, "{" | "["));
        let shows_the_end = |link: &Link| {
            let (line, own) = (&hunk.lines[link.line], &text.lines[link.at]);
            let (is_filler, is_level) = (shape::is_filler(own.body), |depth| depth == own.depth());
            // Were it there too, the nearer one might be meant.
            let recurs = || gone.iter().any(|it| it.body == own.body && (!is_filler || is_level(it.depth())));
            // Another block may have the line by chance.
            let is_chance = || {
                side == Side::Tail && text.find(own.body).len() > 1 && gone.iter().any(|it| it.depth() < own.depth())
            };
            // The bracket of a new block is no context for deleting the whole of an old one.
            let opener = line.holder.and_then(|it| hunk.index_of(it)).filter(|it| is_filler && gap.new.contains(it));
            let is_bare = is_filler && is_data && gone.len() > gap.new.len();
            line.sign == Sign::Minus
                || !is_bare
                    && (line.new_block.is_none()
                        || is_filler && side == Side::Tail && self.file.dialect != Dialect::Prose)
                    && opener.is_none()
                    && !recurs()
                    && !is_chance()
        };
        if beyond.iter().any(shows_the_end) {
            return true;
        }
        // The edit's outermost line is context if the file has it there, and what lies past it is under the marker.
        let outer = hunk.lines[if side == Side::Head { 0 } else { hunk.lines.len() - 1 }].line.body;
        let passes_context = !shape::is_filler(outer) && gone.iter().any(|it| it.body == outer);
        let unends_block = side == Side::Head && shape::closes(gone[0].body) && !shape::closes(outer);
        if beyond.is_empty() && (gap.new.is_empty() || passes_context || unends_block || hunk.has(Sign::Minus)) {
            return false;
        }
        // It deletes whole blocks, and would otherwise change nothing.
        let only_deletes = self.placement.anchors.len() == hunk.lines.len() && !is_data;
        if only_deletes && !beyond.is_empty() && (side == Side::Head || window.end < text.len()) {
            return self.gaps.iter().filter(|it| !it.old.is_empty()).count() == 1;
        }
        let is_whole_file = beyond.is_empty() && hunk.is_unmarked() && window.len() == text.len() && !is_data;
        let mut telling = gap.old.clone().filter(|&at| !shape::is_filler(text.lines[at].body));
        if !gap.new.is_empty() && (is_whole_file && self.lost(gap) <= gap.new.len() || telling.clone().next().is_none())
        {
            return true;
        }
        let has_moved = |at: usize| {
            let is_written =
                |line: usize| hunk.lines[line].line.body == text.lines[at].body && !self.placement.is_anchored(line);
            text.find(text.lines[at].body).len() == 1
                && (0..hunk.lines.len()).any(|it| is_written(it) && hunk.lines[it].new_block.is_none())
        };
        if gap.old.clone().all(has_moved) {
            return true;
        }
        // A line that is rewritten is as good as context.
        let is_rewritten = |gap: &Gap| {
            let top = gap.new.clone().map(|line| self.depth_of(line)).min().unwrap_or(0);
            if text.lines[gap.old.clone()].iter().any(|it| it.depth() < top && !shape::is_filler(it.body)) {
                return false;
            }
            let mut old = gap.old.clone().filter(|&at| !shape::is_filler(text.lines[at].body));
            let (outer, inner) =
                if side == Side::Head { (old.next(), old.next()) } else { (old.next_back(), old.next_back()) };
            outer.is_some_and(|outer| self.rewrites(side, gap, outer, inner))
        };
        // What a rewritten line leaves open has to go with it.
        let is_one_statement = self.file.nesting(gap.old.clone()) == 0
            && (gap.old.start + 1..gap.old.end).all(|at| self.file.nesting(gap.old.start..at) != 0);
        let replaces_block = side == Side::Tail
            && (!beyond.is_empty() || is_one_statement)
            && telling.next().is_some_and(|head| {
                telling
                    .all(|at| text.lines[at].depth() > text.lines[head].depth() || shape::closes(text.lines[at].body))
                    && self.rewrites(Side::Head, gap, head, None)
            });
        let is_by_edge = edge.old != gap.old && is_rewritten(edge);
        !is_data && (is_by_edge || replaces_block)
            || is_rewritten(gap) && (beyond.is_empty() || side == Side::Head && !is_data || gone.len() <= gap.new.len())
            || side == Side::Tail && beyond.is_empty() && self.is_cut_off(gap)
    }

    /// The depth that one of the hunk's lines comes to.
    fn depth_of(&self, line: usize) -> isize {
        let anchors = &self.placement.anchors;
        let first = self
            .file
            .text
            .lines
            .get(self.placement.window.start)
            .map_or(0, |it| it.depth() - self.hunk.lines[0].line.depth());
        self.hunk.lines[line].line.depth() + anchors.iter().min_by_key(|it| it.shift.abs()).map_or(first, |it| it.shift)
    }

    /// How many of the gap's old lines have a word that its new ones lack.
    fn lost(&self, gap: &Gap) -> usize {
        gap.old.clone().filter(|&at| !self.is_found_again(at, &gap.new)).count()
    }

    fn is_found_again(&self, at: usize, new: &Range<usize>) -> bool {
        let has = |word| {
            self.hunk.lines[new.clone()].iter().take(NEARBY).any(|it| shape::words(it.line.body).any(|it| it == word))
        };
        shape::words(self.file.text.lines[at].body).all(has)
    }

    /// Whether one of the gap's new lines takes the place of the old line `outer`, and not only of the next, `inner`.
    fn rewrites(&self, side: Side, gap: &Gap, outer: usize, inner: Option<usize>) -> bool {
        let lines = &self.file.text.lines;
        let kept = (outer.saturating_sub(3)..lines.len().min(outer + 4)).filter(|at| !gap.old.contains(at));
        let common: Vec<_> = kept.flat_map(|at| shape::words(lines[at].body)).collect();
        // One of many new lines may share a few words by chance, so those further in must share more.
        let shared = |at: usize, (rank, new): (usize, &str)| {
            let (old, is_shared) = (lines[at].body, |word: &&str| shape::words(new).any(|it| it == *word));
            let words: Vec<_> = shape::words(old).collect();
            let mut own = words.iter().filter(|word| !common.contains(word)).peekable();
            let (has_own, count) =
                (own.peek().is_none() || own.any(is_shared), words.iter().copied().filter(is_shared).count());
            let is_like = has_own
                && 10 * count >= words.len() * if rank < OUTERMOST { 4 } else { 7 }
                && shape::is_comment(old) == shape::is_comment(new);
            let is_same = shape::are_one_statement(old, new) && (rank < OUTERMOST || !shape::exits(old));
            (is_like || is_same || new.ends_with(old)).then_some(count)
        };
        let may_stand_in = |it: &&EditLine<'_>| {
            it.sign != Sign::Minus && (it.new_block.is_none() || self.file.heads_block(outer) || side == Side::Tail)
        };
        let mut new: Vec<_> =
            self.hunk.lines[gap.new.clone()].iter().filter(may_stand_in).map(|it| it.line.body).collect();
        // A `return` under a new `if` does not take the place of one that is under none.
        let is_conditional =
            |line: usize| shape::exits(self.hunk.lines[line].line.body) && self.depth_of(line) > lines[outer].depth();
        if side == Side::Tail
            && shape::exits(lines[outer].body)
            && gap.new.clone().next_back().is_some_and(is_conditional)
        {
            return false;
        }
        if side == Side::Tail {
            new.reverse();
        }
        // Of two old lines, a new one stands for the one that it has more of.
        let stands_for_outer = |new: (usize, &str)| {
            shared(outer, new).is_some() && inner.is_none_or(|inner| shared(outer, new) >= shared(inner, new))
        };
        let is_joined =
            self.is_found_again(outer, &gap.new) && inner.is_some_and(|it| self.is_found_again(it, &gap.new));
        new.into_iter().filter(|it| !shape::is_filler(it)).take(4 * NEARBY).enumerate().any(stands_for_outer)
            || is_joined
    }

    /// Whether the old lines are just the rest of a block that the new ones leave, and so could never run.
    fn is_cut_off(&self, gap: &Gap) -> bool {
        let (text, old) = (&self.file.text, &self.file.text.lines[gap.old.clone()]);
        let (depth, shift) = (old[0].depth(), self.placement.anchors.last().map_or(0, |it| it.shift));
        final_exit(self.hunk, depth, |line| self.hunk.lines[line].line.depth() + shift)
            .is_some_and(|it| gap.new.contains(&it))
            && self.hunk.below.is_none_or(|marker| marker.depth() + shift < depth)
            && old.len() <= NEARBY
            && old.iter().all(|line| line.depth() >= depth && !line.body.starts_with("case "))
            && self.file.nesting(gap.old.clone()) == 0
            && text.lines.get(gap.old.end).is_none_or(|next| next.depth() < depth)
    }
}

/// The index of the `return` or the like with which the hunk is sure to leave a block at `depth`.
fn final_exit(hunk: &EditHunk<'_>, depth: isize, depth_of: impl Fn(usize) -> isize) -> Option<usize> {
    let body = |line: usize| hunk.lines[line].line.body;
    let (mut end, mut depth) = (hunk.lines.len(), depth);
    let mut start = 0;
    loop {
        let is_statement = |&line: &usize| {
            let is_code = hunk.lines[line].sign != Sign::Minus && !shape::is_comment(body(line));
            is_code && (depth_of(line) < depth || depth_of(line) == depth && !shape::closes(body(line)))
        };
        let last = (start..end).rfind(is_statement).filter(|&line| depth_of(line) == depth)?;
        if !body(last).starts_with("with ") || last + 1 == hunk.lines.len() {
            return shape::exits(body(last)).then_some(last);
        }
        (start, end, depth) = (last + 1, end, depth_of(last + 1).max(depth + 1));
    }
}

/// Refuses a new `return` or the like just above statements that stay.
fn check_reachable(file: &File<'_>, Placed { hunk, placement, indents }: &Placed<'_>) -> Result<(), Rejection> {
    let mut below = file.text.lines[placement.window.end..].iter().take(NEARBY);
    let Some(next) = below.find(|line| !shape::is_comment(line.body)) else { return Ok(()) };
    let is_label = file.dialect != Dialect::Python && (next.body.ends_with(':') || next.body.starts_with("case "));
    let is_statement =
        !(is_label || next.body.starts_with('#') || shape::closes(next.body) || shape::is_filler(next.body));
    let is_whole = hunk.nesting(file.dialect) == file.nesting(placement.window.clone());
    let may_cut_off =
        is_statement && is_whole && !file.dialect.has_bullets() && !placement.is_anchored(hunk.lines.len() - 1);
    match final_exit(hunk, next.depth(), |line| indents[line].len() as isize).filter(|_| may_cut_off) {
        Some(exit) if !placement.is_anchored(exit) => {
            Err(Rejection::unreachable(hunk.lines[exit].line.number, next.number))
        }
        _ => Ok(()),
    }
}

/// Refuses a second copy of a line that the file has once: an import or a definition, or all the context that there is.
fn check_repeats(
    file: &File<'_>,
    Placed { hunk, placement, indents }: &Placed<'_>,
    reading: &[Placed<'_>],
) -> Result<(), Rejection> {
    let is_adrift = placement.anchors.iter().all(|it| shape::is_filler(hunk.lines[it.line].line.body));
    for (index, line) in hunk.lines.iter().enumerate().filter(|it| it.1.sign == Sign::Plain && it.1.new_block.is_none())
    {
        let &[at] = file.text.find(line.line.body) else { continue };
        let is_outer = index == 0 || index + 1 == hunk.lines.len();
        let adjoins = index == 0 && at + 1 == placement.window.start || index > 0 && at == placement.window.end;
        let is_beside = || {
            let is_held_as_before =
                line.holder.and_then(|it| hunk.index_of(it)).is_none_or(|it| placement.is_anchored(it));
            let holds = |head| head < placement.window.end && placement.window.start < file.block_end(head);
            indents[index] == file.text.lines[at].indent && is_held_as_before && file.parent(at).is_none_or(holds)
        };
        if placement.is_anchored(index) {
            continue;
        }
        let is_single = shape::is_singular(line.line.body) && is_beside()
            || is_outer && (is_adrift || adjoins) && !shape::is_filler(line.line.body);
        if is_single && !reading.iter().any(|it| it.placement.deletes(it.hunk, at)) {
            return Err(Rejection::would_repeat(line.line.number, file.text.number(at)));
        }
    }
    Ok(())
}
