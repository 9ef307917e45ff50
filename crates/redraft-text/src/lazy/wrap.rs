//! Recognises a hunk that puts a new block around lines of the file.
//!
//! Sent from the first column, such a hunk often has the wrapped lines at just the depth that they had before. That
//! looks like context in its right place, yet the new block belongs where those lines were.

use super::edit::EditHunk;
use super::file::File;
use super::placement::Placement;
use super::shape::{self, Dialect};

pub(super) struct Wrap {
    /// How much deeper than sent the hunk goes.
    pub shift: isize,
    /// Unset if the new head may instead cut the block that holds those lines in two.
    pub is_sure: bool,
}

/// `depth` gives the depth of each of the hunk's lines, as sent.
pub(super) fn find(
    file: &File<'_>,
    hunk: &EditHunk<'_>,
    placement: &Placement,
    depth: impl Fn(usize) -> isize,
) -> Option<Wrap> {
    let (lines, window) = (&file.text.lines, &placement.window);
    let body = |line: usize| hunk.lines[line].line.body;
    let shift = lines[window.clone()].first()?.depth() - depth(0);
    let top = placement.anchors.first();
    let (line, at) = top.map_or((1, window.start), |top| (top.line, top.at));
    if shift <= 0 || line >= hunk.lines.len() || shape::closes(body(0)) || (0..=line).any(|k| depth(k) < depth(0)) {
        return None;
    }
    let sent = levels((0..=line).map(&depth));
    let had = levels(lines[window.start..=at].iter().map(|line| line.depth()));
    let head = body((0..line).rfind(|&line| depth(line) == depth(0))?);
    let rewrites_head = top.is_none() && file.heads_block(at);
    if sent <= had || rewrites_head || !shape::opens(head) || top.is_some_and(|top| top.shift < 0) {
        return None;
    }
    // Context beside the new block shows its depth for certain.
    let mut beside = placement.anchors.iter().filter(|anchor| depth(anchor.line) <= depth(0));
    if beside.any(|anchor| lines[anchor.at].depth() - depth(anchor.line) != shift) {
        return None;
    }
    if shape::nesting(file.dialect, head) != 0 || !shape::without_remark(head).ends_with(':') {
        let is_closed = hunk.nesting(file.dialect) == file.nesting(window.clone());
        return (is_closed && file.dialect != Dialect::Prose).then_some(Wrap { shift, is_sure: true });
    }
    match file.dialect {
        Dialect::Python if shape::is_control(head) => {
            let holder = lines[..window.start].iter().rev().take(400).find(|line| line.depth() <= depth(0));
            let may_be_sibling = holder.is_some_and(|line| line.depth() == depth(0) && shape::is_control(line.body));
            Some(Wrap { shift, is_sure: !may_be_sibling })
        }
        Dialect::Python | Dialect::Yaml => Some(Wrap { shift: 0, is_sure: false }),
        _ => None,
    }
}

/// How many of the lines at these depths hold the last one.
fn levels(depths: impl DoubleEndedIterator<Item = isize>) -> usize {
    let mut least = isize::MAX;
    let holds = |&depth: &isize| {
        let is_shallower = depth < least;
        least = least.min(depth);
        is_shallower
    };
    depths.rev().filter(holds).count().saturating_sub(1)
}
