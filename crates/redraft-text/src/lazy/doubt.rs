//! Reasons to refuse a placement that is the best there is, when no model is there to confirm it.

use foldhash::HashSet;

use super::edit::{EditHunk, Sign};
use super::file::File;
use super::kinship::Kinship;
use super::marker::Aside;
use super::placement::{Gap, Placement};
use super::rejection::Rejection;
use super::{indent, loss, marker, shape};

/// The least score that ties a hunk to a place.
const LEAST_SCORE: f32 = 2.0;
/// The most lines that may be deleted just by leaving them out.
const LONGEST_OMISSION: usize = 60;
/// An edit that covers more lines than this, and nearly all of the file, may be meant as all of it.
const WHOLE_FILE: usize = 8;
/// How many lines count as the top of a file.
const FILE_TOP: usize = 12;
/// The most lines of context that can match by chance, if the file has each of them more than once.
const LOOSE_CONTEXT: usize = 2;

/// `has_markers` tells whether the edit has a marker anywhere.
pub(super) fn check(
    file: &File<'_>,
    hunk: &EditHunk<'_>,
    placement: &Placement,
    has_markers: bool,
) -> Result<(), Rejection> {
    if file.text.len() == 0 {
        return Ok(());
    }
    if placement.changes_nothing(hunk) {
        return check_idle(file, hunk, placement);
    }
    if placement.score < LEAST_SCORE {
        return Err(Rejection::unanchored(hunk));
    }
    if let Some(index) = indent::layout(file, hunk, placement).doubt {
        return Err(Rejection::unclear_depth(hunk.lines[index].line.number));
    }
    let changes: Vec<Gap> = placement.gaps(hunk).filter(|gap| !gap.new.is_empty() || !gap.old.is_empty()).collect();
    let is_diff = hunk.has(Sign::Minus) || hunk.has(Sign::Plus);
    // Several changes and not one marker, in a part of the file: the author may not use markers at all.
    let is_patchwork = !has_markers && changes.len() > 1 && placement.window.len() < file.text.len();
    if !has_markers && !is_diff {
        check_leftovers(file, hunk, placement, &changes)?;
    }
    let sent: HashSet<&str> = hunk.lines.iter().map(|line| line.line.body).collect();
    let mut kinship = Kinship::new(file, hunk);
    for gap in &changes {
        let at_edge = gap.new.start == 0 || gap.new.end == hunk.lines.len();
        check_asides(file, hunk, gap, at_edge)?;
        check_repeats(file, hunk, placement, gap)?;
        if at_edge && placement.anchors.len() + 1 < hunk.lines.len() && !is_diff && kinship.renames(&gap.old, &gap.new)
        {
            return Err(Rejection::new_or_renamed(&file.text, hunk, &gap.old));
        }
        // Lines that end every block do not show whether a block under a new name follows the old one or replaces it.
        let mut earlier = placement.anchors.iter().take_while(|anchor| anchor.line < gap.new.start);
        let is_adrift = gap.new.start <= LOOSE_CONTEXT
            && earlier.all(|anchor| file.text.find(file.text.lines[anchor.at].body).len() > 1);
        let is_new_head = !gap.new.is_empty() && !gap.old.is_empty() && file.heads_block(gap.old.start);
        if !at_edge && !is_diff && is_adrift && is_new_head && changes.len() > 1 && kinship.renames(&gap.old, &gap.new)
        {
            return Err(Rejection::new_or_renamed(&file.text, hunk, &gap.old));
        }
        // New lines open the edit, and say again what the file's first few lines say: they may be its new top.
        let above = 0..gap.old.start;
        let opens_edit = gap.new.start == 0 && !gap.new.is_empty() && hunk.lines[0].line.number == 1 && !is_diff;
        let mut telling = above.clone().filter(|&at| !shape::is_filler(file.text.lines[at].body));
        if opens_edit && above.len() <= FILE_TOP && telling.any(|at| kinship.replaces(at, gap.new.clone()) > -1.5) {
            return Err(Rejection::new_or_renamed(&file.text, hunk, &above));
        }
        let allowed = match gap.new.len() {
            _ if is_diff => 0,
            0 if is_patchwork => 0,
            count if is_patchwork => 2 + count,
            0 => LONGEST_OMISSION,
            count => 12 + 2 * count,
        };
        let mut unexplained = gap.old.clone().filter(|&at| {
            let body = file.text.lines[at].body;
            !shape::is_filler(body)
                && !sent.contains(body)
                && (gap.new.is_empty() || kinship.replaces(at, gap.new.clone()) < -1.0)
        });
        let is_long = gap.old.len() > allowed
            && (gap.old.len() > 4 * allowed + LONGEST_OMISSION || unexplained.nth(allowed).is_some());
        if is_long || (!at_edge && gap.joins_blocks(file, hunk)) {
            return Err(Rejection::missing_marker(&file.text, hunk, &gap.old));
        }
    }
    if !has_markers {
        loss::check_brackets(file, hunk, placement)?;
    }
    loss::check_placeholders(file, hunk, placement, false)?;
    loss::check_reachable(file, hunk, placement)
}

/// Refuses a hunk that changes nothing and ends on a bare `/**`: it more likely means a later one, and a deletion.
fn check_idle(file: &File<'_>, hunk: &EditHunk<'_>, placement: &Placement) -> Result<(), Rejection> {
    let [_, .., last] = &hunk.lines[..] else { return Ok(()) };
    let (body, window) = (last.line.body, &placement.window);
    let opens_comment = shape::is_filler(body) && shape::is_comment(body) && !body.starts_with('*');
    match file.text.find(body).iter().find(|&&at| opens_comment && at >= window.end) {
        Some(&later) => Err(Rejection::ambiguous(&file.text, hunk, [window, &(window.start..later + 1)].into_iter())),
        None => Ok(()),
    }
}

/// Refuses to keep a few lines at one end of a file that the hunk otherwise covers: it may be the whole new file.
fn check_leftovers(
    file: &File<'_>,
    hunk: &EditHunk<'_>,
    placement: &Placement,
    changes: &[Gap],
) -> Result<(), Rejection> {
    let (above, below) = (0..placement.window.start, placement.window.end..file.text.len());
    let (left, gap) = match (above.is_empty(), below.is_empty()) {
        (false, true) => (above, changes.first().filter(|gap| gap.new.start == 0)),
        (true, false) => (below, changes.last().filter(|gap| gap.new.end == hunk.lines.len())),
        _ => return Ok(()),
    };
    if placement.window.len() > WHOLE_FILE && gap.is_some_and(|gap| left.len() <= gap.new.len().min(3)) {
        return Err(Rejection::new_or_renamed(&file.text, hunk, &left));
    }
    Ok(())
}

/// Refuses a new comment that may be meant for the merger, where that would change what is kept.
fn check_asides(file: &File<'_>, hunk: &EditHunk<'_>, gap: &Gap, at_edge: bool) -> Result<(), Rejection> {
    hunk.lines[gap.new.clone()].iter().try_for_each(|line| match line.aside {
        Some(Aside::Unclear) if at_edge || !gap.old.is_empty() => Err(Rejection::unclear_marker(line.line.number)),
        Some(Aside::Removal) if at_edge && gap.new.len() == 1 => Err(Rejection::vague_removal(line.line.number)),
        None if at_edge && loss::may_be_placeholder(file, line) && marker::leads_with_hint(line.line.body) => {
            Err(Rejection::unclear_marker(line.line.number))
        }
        _ => Ok(()),
    })
}

/// Refuses to add a line that looks like context: one that the file has just once, and that ends the hunk, is an
/// import or the head of a block that stays, or seems to have moved in from just outside.
fn check_repeats(file: &File<'_>, hunk: &EditHunk<'_>, placement: &Placement, gap: &Gap) -> Result<(), Rejection> {
    let text = &file.text;
    for index in gap.new.clone().filter(|&index| hunk.lines[index].sign == Sign::Plain) {
        let line = &hunk.lines[index].line;
        let &[at] = text.find(line.body) else { continue };
        let agrees = |step: isize| {
            let ours = index.checked_add_signed(step).and_then(|index| hunk.lines.get(index));
            let theirs = at.checked_add_signed(step).and_then(|at| text.lines.get(at));
            ours.zip(theirs).is_some_and(|(ours, theirs)| ours.line.body == theirs.body)
        };
        let from_end = hunk.lines.len() - 1 - index;
        let is_outer = index == 0 || from_end == 0 || (index == 1 && agrees(-1)) || (from_end == 1 && agrees(1));
        let is_near = at + 20 > placement.window.start && at < placement.window.end + 20;
        let is_import = ["import ", "#include ", "use "].iter().any(|word| line.body.starts_with(word));
        let is_single = is_near && line.indent.is_empty() && (is_import || shape::opens(line.body));
        let is_moved = (at + 1 == placement.window.start && index + 1 == gap.new.end && agrees(-1))
            || (at == placement.window.end && index == gap.new.start && agrees(1));
        if !shape::is_filler(line.body) && (is_outer || is_moved || (is_single && !placement.window.contains(&at))) {
            return Err(Rejection::would_repeat(line.number, text.number(at)));
        }
    }
    Ok(())
}
