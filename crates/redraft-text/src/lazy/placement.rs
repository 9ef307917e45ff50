//! One place for a hunk: a window of the file that the hunk replaces, and the anchors, its lines that are found there.

use std::ops::Range;

use super::edit::{EditHunk, Sign};
use super::text::Text;

/// A line of the hunk that keeps a line of the text or, after a `-`, removes it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub line: usize,
    pub at: usize,
    /// The text's depth less the hunk's.
    pub shift: isize,
}

impl Link {
    /// Unless the two lines differ.
    pub fn between(text: &Text<'_>, hunk: &EditHunk<'_>, line: usize, at: usize) -> Option<Self> {
        let (ours, theirs) = (&hunk.lines[line].line, &text.lines[at]);
        (ours.body == theirs.body).then(|| Self { line, at, shift: theirs.depth() - ours.depth() })
    }
}

#[derive(Clone, Debug)]
pub(super) struct Placement {
    pub window: Range<usize>,
    pub anchors: Vec<Link>,
    pub score: f32,
}

/// A run of the hunk's lines and the run of the file's lines that it stands in for. Either may be empty.
pub(super) struct Gap {
    pub new: Range<usize>,
    pub old: Range<usize>,
}

impl Placement {
    pub fn is_anchored(&self, line: usize) -> bool {
        self.anchors.binary_search_by_key(&line, |anchor| anchor.line).is_ok()
    }

    /// Whether the hunk is all context here.
    pub fn changes_nothing(&self, hunk: &EditHunk<'_>) -> bool {
        self.anchors.len() == hunk.lines.len()
            && self.anchors.len() == self.window.len()
            && self.anchors.windows(2).all(|pair| pair[0].shift == pair[1].shift)
            && !hunk.has(Sign::Minus)
    }

    /// Whether the file's line `at` is gone afterwards.
    pub fn deletes(&self, hunk: &EditHunk<'_>, at: usize) -> bool {
        let anchor = self.anchors.binary_search_by_key(&at, |anchor| anchor.at).map(|it| self.anchors[it].line);
        self.window.contains(&at) && anchor.map_or(true, |line| hunk.lines[line].sign == Sign::Minus)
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
