//! One place for a hunk: a window of the file that the hunk replaces, and the anchors, its lines that are found there.

use std::ops::Range;
use std::rc::Rc;

use super::chain::Link;
use super::edit::{EditHunk, Sign};
use super::file::File;
use super::shape;
use super::text::Line;

#[derive(Clone, Debug)]
pub(super) struct Placement {
    pub window: Range<usize>,
    pub anchors: Rc<[Link]>,
    pub score: f32,
}

/// A run of the hunk's lines and the run of the file's lines that it stands in for. Either may be empty.
pub(super) struct Gap {
    pub new: Range<usize>,
    pub old: Range<usize>,
}

impl Gap {
    /// Whether this gap between two anchors deletes the end of one block and the head of the next, and writes no other.
    pub fn joins_blocks(&self, file: &File<'_>, hunk: &EditHunk<'_>) -> bool {
        let (Some(above), Some(below)) = (file.text.before(self.old.start), file.text.lines.get(self.old.end)) else {
            return false;
        };
        let is_head = |line: &Line<'_>, depth: isize| {
            line.depth() < depth && shape::opens(line.body) && !shape::closes(line.body)
        };
        let inner = (above.depth() + isize::from(shape::opens(above.body)))
            .min(below.depth() + isize::from(shape::closes(below.body)));
        let shift = self.new.start.checked_sub(1).map_or(0, |line| above.depth() - hunk.lines[line].line.depth());
        let mut written = hunk.lines[self.new.clone()].iter().map(|line| &line.line);
        let writes_head = written.any(|line| shape::opens(line.body) && line.depth() + shift < inner);
        !writes_head && file.text.lines[self.old.clone()].iter().take(400).any(|line| is_head(line, inner))
    }
}

impl Placement {
    pub fn is_anchored(&self, line: usize) -> bool {
        self.anchors.binary_search_by_key(&line, |anchor| anchor.line).is_ok()
    }

    /// How many lines of the window are not matched.
    pub fn deleted(&self) -> usize {
        self.window.len() - self.anchors.len()
    }

    /// Whether the hunk is all context here.
    pub fn changes_nothing(&self, hunk: &EditHunk<'_>) -> bool {
        self.anchors.len() == hunk.lines.len()
            && self.anchors.len() == self.window.len()
            && self.anchors.windows(2).all(|pair| pair[0].shift == pair[1].shift)
            && !hunk.has(Sign::Minus)
    }

    /// What lies before each anchor, and after the last.
    pub fn gaps(&self, hunk: &EditHunk<'_>) -> impl Iterator<Item = Gap> {
        let starts = self.anchors.iter().map(|anchor| (anchor.line + 1, anchor.at + 1));
        let ends = self.anchors.iter().map(|anchor| (anchor.line, anchor.at));
        std::iter::once((0, self.window.start))
            .chain(starts)
            .zip(ends.chain([(hunk.lines.len(), self.window.end)]))
            .map(|(start, end)| Gap { new: start.0..end.0, old: start.1..end.1 })
    }
}
