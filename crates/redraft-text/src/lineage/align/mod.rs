//! Tells which lines of two versions are the same lines. Nothing else in a lineage guesses.
//!
//! The surest evidence is used first: lines that occur once in both, then the blocks around and below them, then text
//! that was only wrapped anew, and last what is left between the pairs.

mod anchors;
mod blocks;
mod gaps;
mod leftovers;
mod wraps;

use std::ops::Range;

pub(super) use gaps::in_order;

use super::{
    outline::Outline,
    text::{Kind, Text},
};

/// How many equal lines around the changes are aligned with them, at least.
const MARGIN: usize = 500;

/// Where a hunk goes that could stand in several places.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Slide {
    Late,
    Early,
}

/// How a hunk's new lines relate to its old ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Relation {
    /// At most, they stand in the same place.
    Replaced,
    /// One line became another.
    Reworded,
    /// The same words were broken into other lines.
    Rewrapped,
}

pub(super) struct Hunk {
    pub old: Vec<usize>,
    pub new: Vec<usize>,
    pub relation: Relation,
}

pub(super) struct Alignment {
    /// For each new line, the old one that it is.
    pub kept: Vec<Option<usize>>,
    /// For each old line, whether it has moved, or what replaces it has.
    pub is_moved: Vec<bool>,
    pub hunks: Vec<Hunk>,
    /// Old and new lines that say too little to tell a move from a coincidence.
    pub echoes: Vec<(usize, usize)>,
    /// The new lines outside these are in the same blocks as they were.
    pub window: Range<usize>,
    /// Whether the other [`Slide`] would give something else.
    pub is_uncertain: bool,
}

struct Side<'a> {
    texts: &'a [Text],
    outline: Outline,
    partner: Vec<Option<usize>>,
    /// How many lines a pair has on this side, at its first. The others have 0.
    span: Vec<usize>,
}

impl<'a> Side<'a> {
    fn new(texts: &'a [Text]) -> Self {
        Self { texts, outline: Outline::new(texts), partner: vec![None; texts.len()], span: vec![1; texts.len()] }
    }

    fn is_free(&self, at: usize) -> bool {
        self.partner[at].is_none() && self.span[at] > 0
    }

    fn parent(&self, at: usize) -> Option<usize> {
        self.outline.parents[at]
    }
}

struct Aligner<'a> {
    old: Side<'a>,
    new: Side<'a>,
    slide: Slide,
    /// Pairs whose children are yet to be compared.
    heads: Vec<(Option<usize>, Option<usize>)>,
    echoes: Vec<(usize, usize)>,
    is_uncertain: bool,
}

/// With `known`, which old line each new one is, only the hunks are left to find.
pub(super) fn align(old: &[Text], new: &[Text], known: Option<&[Option<usize>]>, slide: Slide) -> Alignment {
    let (start, end) = if known.is_none() { untouched(old, new) } else { (0, 0) };
    let mut inner = align_whole(&old[start..old.len() - end], &new[start..new.len() - end], known, slide);
    let shifted = inner.kept.iter().map(|old| old.map(|old| old + start));
    let kept = (0..start).map(Some).chain(shifted).chain((old.len() - end..old.len()).map(Some)).collect();
    inner.hunks.iter_mut().flat_map(|hunk| hunk.old.iter_mut().chain(&mut hunk.new)).for_each(|at| *at += start);
    inner.echoes.iter_mut().for_each(|(old, new)| (*old, *new) = (*old + start, *new + start));
    let is_moved = [vec![false; start], inner.is_moved, vec![false; end]].concat();
    Alignment { kept, is_moved, window: start..new.len() - end, ..inner }
}

fn untouched(old: &[Text], new: &[Text]) -> (usize, usize) {
    let start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(old, new)| old == new).count();
    far_blocks(start, end, new.len(), |at| &new[at])
}

/// How many of the unchanged lines at the `start` and at the `end` are whole top-level blocks that lie far from any change.
pub(super) fn far_blocks<'a>(
    start: usize,
    end: usize,
    count: usize,
    line: impl Fn(usize) -> &'a Text,
) -> (usize, usize) {
    let is_cut =
        |at: &usize| line(*at).width == 0 && line(*at).kind == Kind::Plain && line(at - 1).kind != Kind::Leader;
    let first = (1..start.saturating_sub(MARGIN)).rfind(is_cut).unwrap_or(0);
    (first, (count - end + MARGIN..count).find(is_cut).map_or(0, |at| count - at))
}

fn align_whole(old: &[Text], new: &[Text], known: Option<&[Option<usize>]>, slide: Slide) -> Alignment {
    let mut aligner = Aligner::new(old, new, slide);
    if let Some(known) = known {
        known
            .iter()
            .enumerate()
            .filter_map(|(new, old)| Some(((*old)?, new)))
            .for_each(|(old, new)| aligner.pair(old, new));
        aligner.pair_rewordings();
        return aligner.finish(Some(known));
    }
    aligner.pair_anchors();
    aligner.pair_children(blocks::Heads::Alike);
    aligner.pair_wraps();
    aligner.pair_children(blocks::Heads::Alike);
    aligner.pair_equal_runs();
    aligner.pair_rewordings();
    aligner.pair_blanks();
    aligner.free_strays();
    aligner.finish(None)
}

/// For each of the `new` lines, the `gone` line that it brings back. A line comes back only with its block's head.
pub(super) fn returning(gone: &[Text], new: &[Text]) -> Vec<Option<usize>> {
    let mut aligner = Aligner::new(gone, new, Slide::Late);
    aligner.pair_children(blocks::Heads::Telling);
    aligner.pair_blanks();
    aligner.new.partner
}

impl<'a> Aligner<'a> {
    fn new(old: &'a [Text], new: &'a [Text], slide: Slide) -> Self {
        let (old, new) = (Side::new(old), Side::new(new));
        Self { old, new, slide, heads: vec![(None, None)], echoes: Vec::new(), is_uncertain: false }
    }

    fn pair(&mut self, old: usize, new: usize) {
        (self.old.partner[old], self.new.partner[new]) = (Some(new), Some(old));
        self.heads.push((Some(old), Some(new)));
    }

    fn unpair(&mut self, old: usize) {
        self.old.partner[old].take().into_iter().for_each(|new| self.new.partner[new] = None);
    }

    fn are_free(&self, old: usize, new: usize) -> bool {
        self.old.is_free(old) && self.new.is_free(new)
    }

    fn same_key(&self, old: usize, new: usize) -> bool {
        self.old.texts[old].key == self.new.texts[new].key
    }

    fn finish(self, known: Option<&[Option<usize>]>) -> Alignment {
        let (steady, mut hunks) = (self.steady(), Vec::new());
        let (mut kept, mut is_moved) = (vec![None; self.new.texts.len()], vec![false; self.old.texts.len()]);
        for (new, old) in self.new.partner.iter().enumerate().filter_map(|(new, old)| Some((new, (*old)?))) {
            let (olds, news) = (old..old + self.old.span[old], new..new + self.new.span[new]);
            is_moved[olds.clone()].fill(!steady[old]);
            let relation = match known {
                _ if olds.len() + news.len() > 2 => Relation::Rewrapped,
                Some(known) if known[new] != Some(old) => Relation::Reworded,
                None if !self.same_key(old, new) => Relation::Reworded,
                _ => {
                    kept[new] = Some(old);
                    continue;
                }
            };
            hunks.push(Hunk { old: olds.collect(), new: news.collect(), relation });
        }
        for gap in self.gaps(|_| true) {
            gap.old.iter().for_each(|old| is_moved[*old] = gap.is_moved);
            hunks.push(Hunk { old: gap.old, new: gap.new, relation: Relation::Replaced });
        }
        let echoes = self.echoes.iter().copied().filter(|(old, new)| self.old.is_free(*old) && kept[*new].is_none());
        Alignment {
            echoes: echoes.collect(),
            window: 0..kept.len(),
            kept,
            is_moved,
            hunks,
            is_uncertain: self.is_uncertain,
        }
    }
}
