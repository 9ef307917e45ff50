//! Finds the part of a new version that is worth reading, so that a version costs what changed in it.

use std::ops::Range;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::{align::far_blocks, text::Text, weave::Weave};

/// A new version, as some of the last one's lines and what stands in their place.
pub(super) struct Stretch {
    pub replaces: Range<usize>,
    pub texts: Vec<Text>,
}

impl Weave {
    /// The changes from `last`, the last version, to `body`, with all that the aligner would look at around them.
    pub fn stretch(&self, last: &[u8], body: &[u8]) -> Stretch {
        let (old, new, count) = (last.lines_with_terminator(), body.lines_with_terminator(), self.live.len());
        let start = old.clone().zip(new.clone()).take_while(|(old, new)| old == new).count();
        let same: usize = new.clone().take(start).map(<[u8]>::len).sum();
        let [old, rest] = [last, body].map(|text| text[same..].lines_with_terminator().rev());
        let end = old.zip(rest).take_while(|(old, new)| old == new).count();
        let (above, below) = far_blocks(start, end, count, |at| &self.lines[self.live[at]].text);
        // The aligner finds the same blocks again by their nearest lines.
        self.stretch_between(above.saturating_sub(1), below.saturating_sub(1), body)
    }

    /// All of `body` but for some lines at each end, which are as in the last version.
    pub fn stretch_between(&self, above: usize, below: usize, body: &[u8]) -> Stretch {
        let replaces = above..self.live.len() - below;
        let mut lines = body.lines_with_terminator();
        lines.by_ref().take(above).for_each(drop);
        lines.by_ref().rev().take(below).for_each(drop);
        let (lines, known): (Vec<_>, _) = (lines.collect(), self.texts_in(&self.live[replaces.clone()], usize::MAX));
        // Most lines are as they were, and need not be read again.
        let is_same = |(line, text): &(&&[u8], &Text)| ***line == *text.bytes;
        let start = lines.iter().zip(&known).take_while(is_same).count();
        let end = lines[start..].iter().rev().zip(known[start..].iter().rev()).take_while(is_same).count();
        let mut middle: HashMap<&[u8], Text> =
            known[start..known.len() - end].iter().map(|it| (&*it.bytes, it.clone())).collect();
        let new = lines[start..lines.len() - end]
            .iter()
            .map(|line| middle.entry(line).or_insert_with(|| Text::new(line)).clone());
        let texts = known[..start].iter().cloned().chain(new).chain(known[known.len() - end..].iter().cloned());
        Stretch { replaces, texts: texts.collect() }
    }
}
