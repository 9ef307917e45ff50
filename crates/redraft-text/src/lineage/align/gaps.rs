//! Tells the pairs that stayed in order from those that moved, and finds what lies between them.

use foldhash::HashMap;

use super::{Aligner, Side};
use crate::lineage::text::Text;

/// Free lines that stand in the same place in both versions. One side may have none.
pub(super) struct Gap {
    pub old: Vec<usize>,
    pub new: Vec<usize>,
    /// Whether it lies in a block that has moved.
    pub is_moved: bool,
}

/// Free lines, and the paired lines before and after them.
struct Run {
    ends: [Option<usize>; 2],
    lines: Vec<usize>,
}

/// Marks a longest increasing subsequence.
pub(in crate::lineage) fn in_order(values: &[usize]) -> Vec<bool> {
    if values.is_sorted() {
        return vec![true; values.len()];
    }
    let (mut tails, mut before) = (Vec::<usize>::new(), Vec::new());
    for (at, value) in values.iter().enumerate() {
        let length = tails.partition_point(|tail| values[*tail] < *value);
        before.push(length.checked_sub(1).map(|length| tails[length]));
        match tails.get_mut(length) {
            Some(tail) => *tail = at,
            None => tails.push(at),
        }
    }
    let mut marks = vec![false; values.len()];
    std::iter::successors(tails.last().copied(), |at| before[*at]).for_each(|at| marks[at] = true);
    marks
}

impl Side<'_> {
    fn runs(&self, counts: fn(&Text) -> bool) -> Vec<Run> {
        let (mut runs, mut from, count) = (Vec::new(), 0, self.texts.len());
        let is_counted = |at: &usize| self.span[*at] > 0 && counts(&self.texts[*at]);
        while let Some(first) = (from..count).find(|at| self.partner[*at].is_none() && is_counted(at)) {
            let after = (first..count).find(|at| self.partner[*at].is_some() && is_counted(at));
            from = after.unwrap_or(count);
            runs.push(Run {
                ends: [(0..first).rfind(is_counted), after],
                lines: (first..from).filter(is_counted).collect(),
            });
        }
        runs
    }
}

impl Aligner<'_> {
    /// For each old line, whether it is paired and has not moved.
    pub(super) fn steady(&self) -> Vec<bool> {
        let olds: Vec<_> = self.new.partner.iter().flatten().copied().collect();
        let mut steady = vec![false; self.old.texts.len()];
        olds.iter().zip(in_order(&olds)).for_each(|(old, is_steady)| steady[*old] = is_steady);
        steady
    }

    /// The gaps, among the lines that count.
    pub(super) fn gaps(&self, counts: fn(&Text) -> bool) -> Vec<Gap> {
        let steady = std::cell::LazyCell::new(|| self.steady());
        let is_steady = |old: Option<usize>| old.is_none_or(|old| steady[old]);
        let (olds, mut news) = (self.old.runs(counts), self.new.runs(counts));
        news.iter_mut().for_each(|run| run.ends = run.ends.map(|end| end.and_then(|end| self.new.partner[end])));
        let by_end =
            [0, 1].map(|end| news.iter().enumerate().map(|(at, run)| (run.ends[end], at)).collect::<HashMap<_, _>>());
        let mut gaps: Vec<_> =
            olds.iter().map(|run| Gap { old: run.lines.clone(), new: Vec::new(), is_moved: false }).collect();
        for (end, needs_both) in [(0, true), (0, false), (1, false)] {
            for (run, gap) in olds.iter().zip(&mut gaps).filter(|(_, gap)| gap.new.is_empty()) {
                let Some(new) = by_end[end].get(&run.ends[end]).map(|at| &mut news[*at]) else { continue };
                let head = run.lines.iter().find_map(|at| self.old.parent(*at));
                let goes_along = end == 0 && head.is_some_and(|head| !steady[head] && self.old.partner[head].is_some());
                let is_placed = if needs_both { new.ends == run.ends } else { is_steady(run.ends[end]) || goes_along };
                if is_placed && !new.lines.is_empty() {
                    (gap.new, gap.is_moved) = (std::mem::take(&mut new.lines), !is_steady(run.ends[end]));
                }
            }
        }
        let added = news.into_iter().filter(|run| !run.lines.is_empty());
        gaps.extend(added.map(|run| Gap { old: Vec::new(), new: run.lines, is_moved: false }));
        gaps
    }

    /// The gaps that have lines on both sides, without the blank ones.
    pub(super) fn replacements(&self) -> Vec<Gap> {
        self.gaps(|text| !text.is_blank())
            .into_iter()
            .filter(|gap| !gap.old.is_empty() && !gap.new.is_empty())
            .collect()
    }
}
