//! Pairs what the blocks have left over: equal runs, reworded lines and blank lines.

use super::{Aligner, Side};
use crate::{
    diff,
    lineage::text::{Text, likeness},
};

/// So many equal lines with words are no coincidence.
const TELLING_RUN: usize = 3;
/// How alike a line and its rewording are, in percent.
const ALIKE_LINES: usize = 50;
/// How far ahead a line's rewording is looked for.
const REACH: usize = 16;

impl Side<'_> {
    /// The free blank lines that follow or precede a paired line, or the file's edge; the nearest first.
    fn blanks(&self, beside: Option<usize>, follow: bool) -> Vec<usize> {
        let is_blank = |at: &usize| self.is_free(*at) && self.texts[*at].is_blank();
        match follow {
            true => (beside.map_or(0, |at| at + self.span[at])..self.texts.len()).take_while(is_blank).collect(),
            false => (0..beside.unwrap_or(self.texts.len())).rev().take_while(is_blank).collect(),
        }
    }
}

impl Aligner<'_> {
    /// Finds lines that have come under another head, which the blocks therefore missed.
    pub(super) fn pair_equal_runs(&mut self) {
        for gap in self.replacements() {
            let keys =
                |side: &Side<'_>, lines: &[usize]| lines.iter().map(|at| side.texts[*at].key).collect::<Vec<_>>();
            let matches = diff::matches(&keys(&self.old, &gap.old), &keys(&self.new, &gap.new));
            for run in matches.chunk_by(|a, b| (a.0 + 1, a.1 + 1) == *b) {
                let at_edges = [run[0] == (0, 0), run[run.len() - 1] == (gap.old.len() - 1, gap.new.len() - 1)];
                let worded = run.iter().filter(|(old, _)| self.old.texts[gap.old[*old]].words > 0).count();
                for (old, new) in run.iter().map(|(old, new)| (gap.old[*old], gap.new[*new])) {
                    let has_head = |side: &Side<'_>, at| side.parent(at).is_none_or(|head| !side.is_free(head));
                    let belongs = has_head(&self.old, old) || has_head(&self.new, new);
                    if worded >= TELLING_RUN || at_edges == [true; 2] || at_edges.contains(&true) && belongs {
                        self.pair(old, new);
                    }
                }
            }
        }
    }

    pub(super) fn pair_rewordings(&mut self) {
        for gap in self.replacements() {
            self.pair_alike(&gap.old, &gap.new, ALIKE_LINES);
        }
        for gap in self.replacements() {
            if let (&[old], &[new]) = (&gap.old[..], &gap.new[..])
                && let (was, is) = (&self.old.texts[old], &self.new.texts[new])
                && (was.depth(), was.balance) == (is.depth(), is.balance)
                && was.key != is.key
            {
                self.pair(old, new);
            }
        }
    }

    /// Pairs, in order, lines that differ and are each other's best match.
    pub(super) fn pair_alike(&mut self, olds: &[usize], news: &[usize], least: usize) {
        let (old_texts, new_texts) = (self.old.texts, self.new.texts);
        let old_grains: Vec<_> = olds.iter().map(|at| old_texts[*at].grain()).collect();
        let new_grains: Vec<_> = news.iter().map(|at| new_texts[*at].grain()).collect();
        let score = |old: usize, new: usize| {
            let (was, is) = (&old_texts[olds[old]], &new_texts[news[new]]);
            let may_pair = was.balance == is.balance && was.key != is.key && was.words.min(is.words) > 0;
            if may_pair { likeness(&old_grains[old], &new_grains[new]) } else { 0 }
        };
        let mut from = 0;
        for old in 0..olds.len() {
            let scores = (from..news.len().min(from + REACH)).rev().map(|new| (new, score(old, new)));
            if let Some((new, best)) = scores.max_by_key(|found| found.1).filter(|found| found.1 >= least)
                && (old + 1..olds.len().min(old + REACH)).all(|rival| score(rival, new) <= best)
            {
                self.pair(olds[old], news[new]);
                from = new + 1;
            }
        }
    }

    /// Blank lines go with the line before them, unless only the line after them has as many on both sides.
    pub(super) fn pair_blanks(&mut self) {
        let pairs = self.old.partner.iter().enumerate().filter(|(_, new)| new.is_some());
        let is_blank = |at: usize| self.old.texts.get(at).is_some_and(Text::is_blank);
        let pairs = pairs.filter(|(old, _)| is_blank(old.wrapping_sub(1)) || is_blank(old + self.old.span[*old]));
        let pairs: Vec<_> = pairs.map(|(old, new)| (Some(old), *new)).chain([(None, None)]).collect();
        for (follow, needs_equal) in [(true, true), (false, true), (true, false), (false, false)] {
            for &(old, new) in &pairs {
                let (olds, news) = (self.old.blanks(old, follow), self.new.blanks(new, follow));
                if olds.len() == news.len() || !needs_equal {
                    olds.into_iter().zip(news).for_each(|(old, new)| self.pair(old, new));
                }
            }
        }
    }

    /// Brackets and blank lines do not move by themselves.
    pub(super) fn free_strays(&mut self) {
        let steady = self.steady();
        let moved: Vec<_> = (0..steady.len()).filter(|old| !steady[*old] && self.old.partner[*old].is_some()).collect();
        for run in moved.chunk_by(|a, b| a + 1 == *b) {
            let is_stray = |old: &usize| {
                self.old.texts[*old].words == 0
                    && self.old.span[*old] == 1
                    && self.old.partner[*old].is_some_and(|new| self.new.span[new] == 1)
                    && self.old.parent(*old).is_none_or(|head| steady[head] || self.old.is_free(head))
            };
            if run.iter().all(is_stray) {
                run.iter().for_each(|old| self.unpair(*old));
            }
        }
    }
}
