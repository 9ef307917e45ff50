//! Pairs the lines that occur once in both versions, and then the heads of their blocks.

use std::{cmp::Reverse, collections::BTreeMap};

use foldhash::{HashMap, HashSet};

use super::{Aligner, Side};
use crate::lineage::text::{Kind, TELLING_WORDS, Text};

/// How many blocks may have been put around a line, or taken from around it.
const WRAPPERS: usize = 3;

type Heads = (Option<usize>, Option<usize>);

/// How many anchors each pair of blocks has in common.
type Votes = BTreeMap<Heads, usize>;

impl Side<'_> {
    /// Where each key is, unless it is in several places.
    fn places(&self) -> HashMap<u64, Option<usize>> {
        let mut places = HashMap::with_capacity_and_hasher(self.texts.len(), Default::default());
        for (at, text) in self.texts.iter().enumerate() {
            let stands_alone = matches!(text.kind, Kind::Plain | Kind::Comment);
            if text.words >= if stands_alone { 1 } else { TELLING_WORDS } {
                places.entry(text.key).and_modify(|place| *place = None).or_insert(Some(at));
            }
        }
        places
    }

    fn ancestors(&self, line: Option<usize>) -> impl Iterator<Item = Option<usize>> {
        let outer = |line: &Option<usize>| line.filter(|line| self.is_free(*line)).map(|line| self.parent(line));
        std::iter::successors(Some(line), outer).take(1 + WRAPPERS)
    }
}

impl Aligner<'_> {
    pub(super) fn pair_anchors(&mut self) {
        let (old_places, new_places) = (self.old.places(), self.new.places());
        let anchor = |(at, text): (usize, &Text)| {
            Some(((*old_places.get(&text.key)?).filter(|old| *old == at)?, (*new_places.get(&text.key)?)?))
        };
        let mut anchors: Vec<_> = self.old.texts.iter().enumerate().filter_map(anchor).collect();
        anchors.iter().for_each(|(old, new)| self.pair(*old, *new));
        let votes = self.votes(&anchors);
        self.echoes = anchors.extract_if(.., |(old, new)| !self.is_borne_out(*old, *new, &votes)).collect();
        let [mut old_heads, mut new_heads] = [(); 2].map(|()| HashSet::default());
        for (old, new) in votes.keys() {
            old_heads.extend(old.filter(|_| new.is_some_and(|new| self.new.is_free(new))));
            new_heads.extend(new.filter(|_| old.is_some_and(|old| self.old.is_free(old))));
        }
        // A name that has passed from one block to another says less than the two bodies do.
        let is_passed_on = |(old, new): &mut (usize, usize)| {
            old_heads.contains(old) && new_heads.contains(new) && !votes.contains_key(&(Some(*old), Some(*new)))
        };
        anchors.extract_if(.., is_passed_on).for_each(|(old, _)| self.unpair(old));
        self.echoes.clone().into_iter().for_each(|(old, _)| self.unpair(old));

        let mut votes: Vec<_> = self.votes(&anchors).into_iter().collect();
        votes.sort_by_key(|(_, count)| Reverse(*count));
        for (mut heads, _) in votes {
            let mut holds_anchor = true;
            while let (Some(old), Some(new)) = heads
                && self.are_free(old, new)
                && (self.same_key(old, new) || holds_anchor && self.are_in_same_block(old, new))
            {
                self.pair(old, new);
                (heads, holds_anchor) = ((self.old.parent(old), self.new.parent(new)), false);
            }
        }
    }

    fn votes(&self, anchors: &[(usize, usize)]) -> Votes {
        let mut votes = Votes::new();
        let heads = |(old, new): &(usize, usize)| (self.old.parent(*old), self.new.parent(*new));
        for run in anchors.chunk_by(|a, b| heads(a) == heads(b)) {
            *votes.entry(heads(&run[0])).or_default() += run.len();
        }
        votes
    }

    /// As far as is known yet.
    fn are_in_same_block(&self, old: usize, new: usize) -> bool {
        match (self.old.parent(old), self.new.parent(new)) {
            (Some(old), Some(new)) => self.old.partner[old] == Some(new) || self.are_free(old, new),
            (old, new) => old == new,
        }
    }

    /// A line that says little is the same line only if something around it says so too.
    fn is_borne_out(&self, old: usize, new: usize, votes: &Votes) -> bool {
        let is_pair = |heads: Heads| match heads {
            (Some(old), Some(new)) => self.old.partner.get(old) == Some(&Some(new)),
            (old, new) => old == new,
        };
        let mut heads = (self.old.parent(old), self.new.parent(new));
        if self.old.texts[old].words >= TELLING_WORDS
            || votes.contains_key(&(Some(old), Some(new)))
            || votes[&heads] > 1
            || [(old.wrapping_sub(1), new.wrapping_sub(1)), (old + 1, new + 1)]
                .into_iter()
                .any(|(old, new)| is_pair((Some(old), Some(new))))
        {
            return true;
        }
        while let (Some(old), Some(new)) = heads
            && self.are_free(old, new)
            && self.same_key(old, new)
        {
            heads = (self.old.parent(old), self.new.parent(new));
        }
        let is_same_block = |heads: Heads| is_pair(heads) || votes.get(&heads).is_some_and(|count| *count > 1);
        self.old.ancestors(heads.0).any(|old| is_same_block((old, heads.1)))
            || self.new.ancestors(heads.1).any(|new| is_same_block((heads.0, new)))
    }
}
