//! Pairs the lines inside blocks that are known to be the same, from the outside in.

use foldhash::HashMap;

use super::{Aligner, Side, Slide, in_order};
use crate::diff;

/// How alike two heads must be, in percent, for their blocks to be compared.
const ALIKE_HEADS: usize = 70;

/// Which blocks count as the same though their contents differ.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Heads {
    /// Those whose heads are equal, or nearly so.
    Alike,
    /// Those whose heads are equal, and are more than a keyword.
    Telling,
}

type Label = fn(&Side<'_>, usize) -> u64;

const BY_BLOCK: Label = |side, at| side.outline.digests[at];
const BY_HEAD: Label = |side, at| side.texts[at].key;

impl Aligner<'_> {
    pub(super) fn pair_children(&mut self, heads: Heads) {
        while let Some((old, new)) = self.heads.pop() {
            let (olds, news) = (self.old.outline.children(old), self.new.outline.children(new));
            if !olds.iter().any(|old| self.old.is_free(*old)) || !news.iter().any(|new| self.new.is_free(*new)) {
                continue;
            }
            let (olds, news) = (olds.to_vec(), news.to_vec());
            for (olds, news) in self.between_pairs(&olds, &news) {
                self.pair_in_order(&olds, &news, BY_BLOCK, |_| true);
            }
            self.pair_reordered(&olds, &news);
            for (olds, news) in self.between_pairs(&olds, &news) {
                self.pair_in_order(&olds, &news, BY_HEAD, |words| heads == Heads::Alike || words > 1);
            }
            for (mut olds, mut news) in self.between_pairs(&olds, &news).into_iter().filter(|_| heads == Heads::Alike) {
                olds.retain(|old| !self.old.outline.children(Some(*old)).is_empty());
                news.retain(|new| !self.new.outline.children(Some(*new)).is_empty());
                self.pair_alike(&olds, &news, ALIKE_HEADS);
            }
        }
    }

    /// The free lines of two lists of siblings, cut wherever a pair stands in order in both.
    fn between_pairs(&self, olds: &[usize], news: &[usize]) -> Vec<(Vec<usize>, Vec<usize>)> {
        let place = |new: &usize| olds.binary_search(&self.new.partner[*new]?).ok();
        let pairs: Vec<_> = news.iter().enumerate().filter_map(|(at, new)| Some((place(new)?, at))).collect();
        let is_cut = in_order(&pairs.iter().map(|pair| pair.0).collect::<Vec<_>>());
        let cuts = pairs.into_iter().zip(is_cut).filter_map(|(pair, is_cut)| is_cut.then_some(pair));
        let free = |side: &Side<'_>, lines: &[usize]| lines.iter().copied().filter(|at| side.is_free(*at)).collect();
        let (mut from, mut parts) = ((0, 0), Vec::<(Vec<_>, Vec<_>)>::new());
        for cut in cuts.chain([(olds.len(), news.len())]) {
            parts.push((free(&self.old, &olds[from.0..cut.0]), free(&self.new, &news[from.1..cut.1])));
            parts.pop_if(|part| part.0.is_empty() || part.1.is_empty());
            from = (cut.0 + 1, cut.1 + 1);
        }
        parts
    }

    fn pair_in_order(&mut self, olds: &[usize], news: &[usize], label: Label, says_enough: impl Fn(usize) -> bool) {
        let mut old: Vec<_> = olds.iter().map(|at| label(&self.old, *at)).collect();
        let mut new: Vec<_> = news.iter().map(|at| label(&self.new, *at)).collect();
        let mut pairs = diff::matches(&old, &new);
        if !pairs.is_empty() && old != new {
            old.reverse();
            new.reverse();
            let turned = |(a, b): (usize, usize)| (old.len() - 1 - a, new.len() - 1 - b);
            let early: Vec<_> = diff::matches(&old, &new).into_iter().rev().map(turned).collect();
            self.is_uncertain |= early != pairs;
            if self.slide == Slide::Early {
                pairs = early;
            }
        }
        for (old, new) in pairs.into_iter().map(|(old, new)| (olds[old], news[new])) {
            if says_enough(self.old.texts[old].words) {
                self.pair(old, new);
            }
        }
    }

    /// A sibling that has changed its place in its block.
    fn pair_reordered(&mut self, olds: &[usize], news: &[usize]) {
        let lone = |side: &Side<'_>, lines: &[usize]| {
            let mut places = HashMap::default();
            for &at in lines.iter().filter(|at| side.is_free(**at) && side.texts[**at].words > 0) {
                places.entry(BY_BLOCK(side, at)).and_modify(|place| *place = None).or_insert(Some(at));
            }
            places
        };
        let (old_places, new_places) = (lone(&self.old, olds), lone(&self.new, news));
        for &old in olds {
            let digest = BY_BLOCK(&self.old, old);
            if let (Some(&Some(only)), Some(&Some(new))) = (old_places.get(&digest), new_places.get(&digest))
                && only == old
            {
                self.pair(old, new);
            }
        }
    }
}
