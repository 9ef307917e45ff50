//! Looks for a reading that deletes less than the best one.
//!
//! New code that copies its neighbour matches it line after line, and so can score better as a rewriting of that
//! neighbour than as an addition. A wrong guess there loses code, so the usual margin is not enough.

use super::edit::EditHunk;
use super::file::File;
use super::kinship::Kinship;
use super::placement::Placement;
use super::shape;

/// The margin that a deletion needs, and what each deleted line adds to it.
const MARGIN: f32 = 3.0;
const PER_LINE: f32 = 1.5;
/// Deleted lines beyond this many add no more to the margin.
const MOST_COUNTED: usize = 12;

/// One of `others` that has as much context at the hunk's ends as `chosen`, deletes less, and may be what was meant.
pub(super) fn find<'a>(
    file: &File<'_>,
    hunk: &EditHunk<'_>,
    chosen: &Placement,
    others: &'a [Placement],
) -> Option<&'a Placement> {
    if chosen.deleted() == 0 {
        return None;
    }
    let last = hunk.lines.len() - 1;
    let body = |line: usize| hunk.lines[line].line.body;
    let kinship = Kinship::new(file, hunk);
    let renames = chosen.gaps(hunk).any(|gap| !gap.new.is_empty() && kinship.renames(&gap.old, &gap.new));
    others.iter().find(|other| {
        let only_adds =
            other.deleted() == 0 && file.nesting(other.window.clone()) == file.nesting(chosen.window.clone());
        let outer = [0, 1, last.saturating_sub(1), last].into_iter();
        let mut lost = outer.filter(|&line| chosen.is_anchored(line) && !other.is_anchored(line)).map(body);
        let is_held = [0, last].into_iter().any(|line| other.is_anchored(line) && !shape::is_filler(body(line)));
        // A block under another name may be a new one, which begins and ends as others do.
        if renames && only_adds && is_held && lost.clone().all(|body| file.text.find(body).len() > 1) {
            return true;
        }
        // A closing bracket may as well be new, if the brackets then still match.
        let has_context = lost.all(|body| only_adds && shape::is_filler(body));
        let spared = chosen.deleted().saturating_sub(other.deleted());
        let is_close = chosen.score - other.score < MARGIN + PER_LINE * spared.min(MOST_COUNTED) as f32;
        // Where the first line recurs inside what would be deleted, likeness alone cannot choose.
        let recurs = chosen.anchors.first().zip(other.anchors.first()).is_some_and(|(ours, theirs)| {
            theirs.line == 0 && !shape::is_filler(body(0)) && (ours.at + 1..chosen.window.end).contains(&theirs.at)
        });
        let matches_as_much = other.anchors.len() + 1 >= chosen.anchors.len();
        has_context && spared >= 2 && (is_close || (only_adds && recurs && matches_as_much))
    })
}
