//! Signs that the author of an edit meant something that is not among its listed readings.

use super::edit::{EditHunk, EditLine, Sign, Twist};
use super::file::File;
use super::indent;
use super::marker::{self, Aside};
use super::placement::{Gap, Link, Placement};
use super::rejection::Rejection;
use super::score::Scorer;
use super::shape::{self, Dialect};

/// The least score that ties a hunk to a place.
const LEAST_SCORE: f32 = 2.5;
const LEAST_FOR_BRACKETS: f32 = 7.0;
/// The most lines that may be deleted just by leaving them out.
const LONGEST_OMISSION: usize = 60;

/// The question to ask, and each other way to take the edit.
pub(super) type Doubt = (Rejection, Vec<Vec<(usize, Twist)>>);

pub(super) fn check(
    file: &File<'_>,
    hunks: &[EditHunk<'_>],
    placements: &[Vec<Placement>],
    picks: &[usize],
) -> Result<(), Doubt> {
    let chosen = || hunks.iter().zip(placements).zip(picks).map(|((hunk, all), pick)| (hunk, &all[*pick], all));
    let is_idle = chosen().all(|(hunk, placement, _)| placement.changes_nothing(hunk));
    let doubts = chosen().filter(|_| file.text.len() > 0).flat_map(|(hunk, placement, all)| {
        match placement.changes_nothing(hunk) {
            true => Vec::from_iter(idle(file, hunk, placement, all, is_idle).map(|it| (it, None))),
            false => of_change(file, hunk, placement, all),
        }
    });
    let mut doubts = doubts.chain(stray(file, hunks, placements, picks).map(|it| (it, None)));
    let Some((question, twist)) = doubts.next() else { return Ok(()) };
    let twists: Vec<_> = twist.into_iter().chain(doubts.filter_map(|it| it.1)).collect();
    let dropped = twists.iter().filter(|it| it.1 == Twist::AsMarker).map(|it| (it.0, Twist::AsLabel)).collect();
    Err((question, [twists, dropped].into_iter().filter(|it: &Vec<_>| !it.is_empty()).collect()))
}

/// A hunk that the edit shows inside a block, and that has gone above that block's head on the word of one side's context.
fn stray(file: &File<'_>, hunks: &[EditHunk<'_>], placements: &[Vec<Placement>], picks: &[usize]) -> Option<Rejection> {
    let chosen = |index: usize| &placements[index][picks[index]];
    let is_sure = |at: usize| file.heads_block(at) && file.text.find(file.text.lines[at].body).len() == 1;
    let head_of = |index: usize| {
        let number = hunks[index].lines[0].holder?;
        let earlier = hunks[..index].partition_point(|it| it.numbers().1 < number);
        let line = hunks.get(earlier)?.index_of(number)?;
        chosen(earlier).anchors.iter().find(|it| it.line == line).map(|it| it.at).filter(|&at| is_sure(at))
    };
    let is_stray = |&index: &usize| {
        head_of(index).is_some_and(|head| chosen(index).window.end <= head)
            && ![0, hunks[index].lines.len() - 1].into_iter().all(|line| chosen(index).is_anchored(line))
    };
    (1..hunks.len()).find(is_stray).map(|index| Rejection::unanchored(&hunks[index]))
}

/// A hunk that matches the file as it is may be meant to delete up to a later copy of its context, or an end of the file.
fn idle(
    file: &File<'_>,
    hunk: &EditHunk<'_>,
    placement: &Placement,
    all: &[Placement],
    is_all_idle: bool,
) -> Option<Rejection> {
    let window = &placement.window;
    let trims = hunk.above.is_none() && window.start > 0 || hunk.below.is_none() && window.end < file.text.len();
    if is_all_idle && trims && !hunk.is_unmarked() {
        return Some(Rejection::no_change());
    }
    // Context that only names a block, or closes one that the edit has opened, is a signpost.
    let (first, last) = (&hunk.lines[0], &hunk.lines[hunk.lines.len() - 1]);
    let is_loose = |line: &EditLine<'_>| shape::closes(line.line.body) && line.holder.is_none();
    let is_odd = is_all_idle
        || is_loose(first)
        || is_loose(last) && hunk.below.is_some() && hunk.lines.len() <= 3
        || shape::is_leader(last.line.body);
    let deletes = |it: &&Placement| {
        it.anchors.len() == hunk.lines.len()
            && it.window.len() > window.len()
            && it.score > placement.score - 30.0
            && (it.window.start == window.start || it.window.end == window.end)
            && file.nesting(it.window.clone()) == file.nesting(window.clone())
    };
    let other = all.iter().find(deletes).filter(|_| is_odd)?;
    Some(Rejection::ambiguous(&file.text, hunk, [window, &other.window].into_iter()))
}

fn of_change(
    file: &File<'_>,
    hunk: &EditHunk<'_>,
    placement: &Placement,
    all: &[Placement],
) -> Vec<(Rejection, Option<(usize, Twist)>)> {
    let (text, scorer, mut doubts) = (&file.text, Scorer::new(file, hunk), Vec::new());
    let changes: Vec<Gap> = placement.gaps(hunk).filter(|gap| !gap.new.is_empty() || !gap.old.is_empty()).collect();
    let (first, last) = (&hunk.lines[0], &hunk.lines[hunk.lines.len() - 1]);
    let is_whole =
        placement.window.len() == text.len() || shape::closes(last.line.body) && last.holder == Some(first.line.number);
    // Several changes and not one marker, in a part of the file: the author may not use markers at all.
    let is_patchwork = hunk.is_unmarked() && changes.len() > 1 && placement.window.len() < text.len();
    let is_landmark =
        |it: &Link| hunk.lines[it.line].new_block.is_none() && text.find(text.lines[it.at].body).len() == 1;
    let has_landmark = placement.anchors.iter().any(is_landmark);
    for gap in &changes {
        let at_edge = gap.new.start == 0 || gap.new.end == hunk.lines.len();
        let is_moved = |body: &str| hunk.lines.iter().any(|it| it.line.body == body);
        let is_lost = |&at: &usize| {
            let body = text.lines[at].body;
            !shape::is_filler(body) && !is_moved(body) && (gap.new.is_empty() || scorer.found_again(at) < 0.7)
        };
        let lost: Vec<_> = gap.old.clone().take(4 * LONGEST_OMISSION).filter(is_lost).collect();
        let lost_code = lost.iter().filter(|&&at| !shape::is_comment(text.lines[at].body)).count();
        let comments: Vec<_> = gap.new.clone().filter(|&it| may_be_placeholder(file, &hunk.lines[it])).collect();
        for index in gap.new.clone() {
            let (line, code) = (&hunk.lines[index], gap.new.len() - comments.len());
            let (number, body, is_comment) = (line.line.number, line.line.body, comments.contains(&index));
            let is_reworded =
                || gap.old.clone().any(|at| shape::is_comment(text.lines[at].body) && scorer.found_again(at) > 0.5);
            // A comment above new code most often describes it, unless far more goes than comes.
            let is_alone =
                lost_code > 2 * code || index + 1 == gap.new.end || marker::hints_at_kept(body) && lost_code > code;
            let question = match line.aside {
                Some(Aside::Unclear) if at_edge || !gap.old.is_empty() => Rejection::unclear_marker(number),
                Some(Aside::Removal) if gap.new.len() == 1 => Rejection::vague_removal(number),
                _ if is_comment && at_edge && marker::leads_with_hint(body) => Rejection::unclear_marker(number),
                _ if is_comment && lost_code > 0 && is_alone && !is_reworded() => {
                    Rejection::placeholder(text, number, &gap.old)
                }
                _ => continue,
            };
            doubts.push((question, Some((number, Twist::AsMarker))));
        }
        let allowed = match gap.new.len() {
            _ if hunk.is_diff() => 0,
            0 if is_patchwork => 0,
            count if is_patchwork && !is_whole => 2 + count,
            0 => LONGEST_OMISSION,
            count => 2 * count + if is_whole { LONGEST_OMISSION } else { 12 },
        };
        // A bracket alone, or the file's own end, says too little of where a replacement begins.
        let above = || placement.anchors.iter().take_while(|it| it.line < gap.new.start);
        let is_adrift = gap.new.start > 0
            && !gap.new.is_empty()
            && above().all(|it| shape::is_filler(hunk.lines[it.line].line.body));
        let is_much = first.holder.is_none() && lost.len() > usize::from(has_landmark);
        // New code is often a copy of its neighbour under another name.
        let has_name = |name: &str| hunk.lines.iter().any(|it| shape::words(it.line.body).any(|word| word == name));
        let loses_name =
            gap.old.clone().next().and_then(|at| shape::declared(text.lines[at].body)).is_some_and(|it| !has_name(it));
        let replaces_head = gap.old.clone().any(|at| file.heads_block(at))
            && gap.new.clone().any(|it| hunk.lines[it].new_block.is_some());
        let is_new_too = |it: &Link| {
            shape::is_leader(text.lines[it.at].body)
                && hunk.lines.get(gap.new.start).is_some_and(|it| it.new_block.is_some())
        };
        let is_held =
            above().any(|it| is_landmark(it) && !is_new_too(it)) && !at_edge || placement.window.len() == text.len();
        if !is_held && !hunk.is_diff() && (replaces_head || at_edge && loses_name && gap.new.len() > 1) {
            doubts.push((Rejection::new_or_renamed(text, hunk, &gap.old), None));
        }
        // So is a new key or assignment, and only context on that side shows which is meant.
        let is_set = |target| hunk.lines.iter().any(|it| shape::target(it.line.body) == Some(target));
        let is_unset = |at: usize| shape::target(text.lines[at].body).is_some_and(|it| !is_set(it));
        let loses_target = !gap.new.is_empty() && !hunk.is_diff() && gap.old.clone().next().is_some_and(is_unset);
        let below =
            || placement.anchors.iter().skip_while(|it| it.line < gap.new.end).map(|it| hunk.lines[it.line].line.body);
        let is_echo = |body: &str| above().any(|it| hunk.lines[it.line].line.body == body);
        let is_bare = below().all(shape::is_filler);
        if loses_target && if gap.new.start == 0 { is_bare } else { !is_bare && below().all(is_echo) } {
            doubts.push((Rejection::new_or_renamed(text, hunk, &gap.old), None));
        }
        // A head and then a head inside it may only be the way to a change.
        let is_on_the_way = gap.new.is_empty()
            && !lost.is_empty()
            && !at_edge
            && gap.new.start == 1
            && changes.iter().any(|it| !it.new.is_empty())
            && [gap.old.start - 1, gap.old.end].iter().all(|&at| file.heads_block(at))
            && file.parent(gap.old.end) == Some(gap.old.start - 1);
        let is_top =
            gap.new.start == 0 && hunk.is_unmarked() && lost.first() == Some(&0) && scorer.found_again(0) < 0.3;
        if is_top || is_adrift && is_much && text.find(first.line.body).len() > 1 {
            doubts.push((Rejection::missing_marker(text, hunk, &gap.old), None));
        }
        if lost.len() > allowed
            || is_on_the_way
            || !at_edge && !is_whole && !lost.is_empty() && joins_blocks(file, hunk, gap)
        {
            let twist = hunk.lines.get(gap.new.end).map(|it| (it.line.number, Twist::AfterMarker));
            doubts.push((Rejection::missing_marker(text, hunk, &gap.old), twist));
        }
        if let Some(other) = gentler(file, hunk, placement, all, gap).filter(|_| lost.len() > 1 || gap.old.len() > 3) {
            doubts.push((Rejection::ambiguous(text, hunk, [&placement.window, &other.window].into_iter()), None));
        }
        // Context that is out of order would be written a second time.
        for index in
            gap.new.clone().filter(|&it| hunk.lines[it].sign == Sign::Plain && hunk.lines[it].new_block.is_none())
        {
            let (line, window) = (&hunk.lines[index].line, &placement.window);
            let namesake = shape::name(line.body)
                .filter(|_| shape::is_singular(line.body) && !line.body.contains(" = ") || line.indent.is_empty())
                .and_then(|it| file.head_named(it));
            let source = line
                .body
                .rfind(" from ")
                .filter(|_| shape::is_import(line.body) && !line.body.contains("type "))
                .map(|it| &line.body[it..]);
            let namesake = namesake.or_else(|| {
                source.and_then(|source| {
                    text.lines.iter().position(|it| it.body.ends_with(source) && !it.body.contains("type "))
                })
            });
            let holds = |head: usize| head < window.end && window.start < file.block_end(head);
            let is_beside = |at: &usize| {
                text.lines[*at].indent == line.indent && (source.is_some() || file.parent(*at).is_none_or(holds))
            };
            let is_its_own =
                hunk.lines[index].holder.and_then(|it| hunk.index_of(it)).is_none_or(|it| placement.is_anchored(it));
            if let Some(at) = namesake.filter(|at| {
                is_its_own
                    && (at_edge || !gap.old.is_empty())
                    && !window.contains(at)
                    && is_beside(at)
                    && !file.dialect.has_bullets()
            }) {
                doubts.push((Rejection::would_repeat(line.number, text.number(at)), None));
            }
            let &[at] = text.find(line.body) else { continue };
            let is_outer = index == 0 || index + 1 == hunk.lines.len() || at + 1 == window.start || at == window.end;
            if is_outer && !shape::is_filler(line.body) && !window.contains(&at) && line.indent == text.lines[at].indent
            {
                doubts.push((
                    Rejection::would_repeat(line.number, text.number(at)),
                    Some((line.number, Twist::AfterMarker)),
                ));
            }
        }
    }
    let has_only_brackets =
        !placement.anchors.is_empty() && placement.anchors.iter().all(|it| shape::is_filler(text.lines[it.at].body));
    if placement.score < if has_only_brackets { LEAST_FOR_BRACKETS } else { LEAST_SCORE } && !has_landmark {
        doubts.push((Rejection::unanchored(hunk), None));
    }
    doubts.extend(
        indent::layout(file, hunk, placement)
            .doubt
            .map(|it| (Rejection::unclear_depth(hunk.lines[it].line.number), None)),
    );
    doubts
}

/// A placement with as much context that keeps what `gap` deletes. New code that copies its neighbour can score better as a
/// rewriting of it, and a wrong guess there loses code, so the usual margin is not enough.
fn gentler<'a>(
    file: &File<'_>,
    hunk: &EditHunk<'_>,
    chosen: &Placement,
    all: &'a [Placement],
    gap: &Gap,
) -> Option<&'a Placement> {
    let is_copy = |line: usize| hunk.lines[line].new_block.is_some() || shape::is_filler(hunk.lines[line].line.body);
    let last = hunk.lines.len() - 1;
    all.iter().find(|other| {
        let has_context = [0, 1.min(last), last.saturating_sub(1), last]
            .into_iter()
            .all(|it| !chosen.is_anchored(it) || other.is_anchored(it) || is_copy(it));
        let keeps = other.anchors.len() == other.window.len()
            && !gap.new.is_empty()
            && file.nesting(other.window.clone()) == file.nesting(chosen.window.clone());
        has_context
            && keeps
            && !other.anchors.is_empty()
            && chosen.score - other.score < (3.0 + 1.5 * gap.old.len() as f32).min(15.0)
    })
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

/// Whether a gap between two anchors deletes the end of one block and the head of the next, and writes no other.
fn joins_blocks(file: &File<'_>, hunk: &EditHunk<'_>, gap: &Gap) -> bool {
    let (above, below) = (&file.text.lines[gap.old.start - 1], &file.text.lines[gap.old.end]);
    let inner = (above.depth() + isize::from(shape::opens(above.body)))
        .min(below.depth() + isize::from(shape::closes(below.body)));
    let shift = above.depth() - hunk.lines[gap.new.start - 1].line.depth();
    if gap.new.is_empty()
        && file.text.lines[gap.old.start].body == below.body
        && file.text.lines[gap.old.start].indent == below.indent
    {
        return false;
    }
    let is_head = |body: &str, depth: isize| depth < inner && shape::opens(body);
    let writes_head = hunk.lines[gap.new.clone()].iter().any(|it| is_head(it.line.body, it.line.depth() + shift));
    !writes_head
        && file.text.lines[gap.old.clone()].iter().any(|it| is_head(it.body, it.depth()) && !shape::closes(it.body))
}
