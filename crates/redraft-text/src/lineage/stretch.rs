//! Finds the part of a new version that is worth reading, so that a version costs what changed in it.

use std::ops::Range;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::{
    align::far_blocks,
    text::Text,
    weave::{Id, Weave},
};

/// A new version, as some of the last one's lines and what stands in their place.
pub(super) struct Stretch {
    pub replaces: Range<usize>,
    pub texts: Vec<Text>,
}

/// Takes the first line off `body`, if that is `text`.
fn take_first(body: &mut &[u8], text: &Text) -> bool {
    let rest = body.strip_prefix(&*text.bytes).filter(|rest| rest.is_empty() || text.bytes.ends_with(b"\n"));
    rest.map(|rest| *body = rest).is_some()
}

/// Likewise, the last.
fn take_last(body: &mut &[u8], text: &Text) -> bool {
    let rest = body.strip_suffix(&*text.bytes).filter(|rest| rest.last().is_none_or(|last| *last == b'\n'));
    rest.map(|rest| *body = rest).is_some()
}

impl Weave {
    /// The changes from the last version to `body`, with all that the aligner would look at around them.
    pub fn stretch(&self, body: &[u8]) -> Stretch {
        let (known, count) = (self.live.iter().map(|id| &self.lines[*id].text), self.live.len());
        let mut rest = body;
        let start = known.clone().take_while(|text| take_first(&mut rest, text)).count();
        let end = known.skip(start).rev().take_while(|text| take_last(&mut rest, text)).count();
        let (above, below) = far_blocks(start, end, count, |at| &self.lines[self.live[at]].text);
        // The aligner finds the same blocks again by their nearest lines.
        self.stretch_between(above.saturating_sub(1), below.saturating_sub(1), body)
    }

    /// All of `body` but for some lines at each end, which are as in the last version.
    pub fn stretch_between(&self, above: usize, below: usize, body: &[u8]) -> Stretch {
        let replaces = above..self.live.len() - below;
        let length = |ids: &[Id]| ids.iter().map(|id| self.lines[*id].text.bytes.len()).sum::<usize>();
        let mut rest = &body[length(&self.live[..above])..body.len() - length(&self.live[replaces.end..])];
        let known = self.texts_in(&self.live[replaces.clone()], usize::MAX);
        // Most lines are as they were, and need not be read again.
        let start = known.iter().take_while(|text| take_first(&mut rest, text)).count();
        let end = known[start..].iter().rev().take_while(|text| take_last(&mut rest, text)).count();
        let mut middle: HashMap<&[u8], Text> =
            known[start..known.len() - end].iter().map(|it| (&*it.bytes, it.clone())).collect();
        let new =
            rest.lines_with_terminator().map(|line| middle.entry(line).or_insert_with(|| Text::new(line)).clone());
        let texts = known[..start].iter().cloned().chain(new).chain(known[known.len() - end..].iter().cloned());
        Stretch { replaces, texts: texts.collect() }
    }
}
