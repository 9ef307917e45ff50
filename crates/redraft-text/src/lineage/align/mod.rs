//! Tells which lines of two versions are the same lines. Nothing else in a lineage guesses.
//!
//! The surest evidence is used first: lines that occur once in both, then the blocks around and below them, then text
//! that was only wrapped anew, and last what is left between the pairs.

mod anchors;
mod blocks;
mod gaps;
mod leftovers;
mod wraps;

pub(super) use gaps::in_order;

use super::{
    outline::Outline,
    text::{Kind, Text},
};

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

    fn next_text(&self, at: usize) -> Option<&Text> {
        self.texts[at + 1..].iter().find(|text| !matches!(text.kind, Kind::Blank | Kind::Comment))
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

    /// A comma that comes or goes with the item after it is no matter of style.
    fn is_same_line(&self, old: usize, new: usize) -> bool {
        let is_last = |side: &Side<'_>, at| side.next_text(at).is_none_or(|next| next.kind == Kind::Closer);
        self.same_key(old, new)
            && (self.old.texts[old].ends_with(",") == self.new.texts[new].ends_with(",")
                || is_last(&self.old, old) == is_last(&self.new, new))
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
                None if !self.is_same_line(old, new) => Relation::Reworded,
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
        Alignment { echoes: echoes.collect(), kept, is_moved, hunks, is_uncertain: self.is_uncertain }
    }
}
