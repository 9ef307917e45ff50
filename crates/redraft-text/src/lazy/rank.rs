//! Ranks the readings of a whole edit. A reading picks one window for each hunk.

use std::ops::Range;

/// The cost of a hunk that comes before the one it follows in the edit.
const OUT_OF_ORDER: f32 = 12.0;
/// The cost of two hunks that share lines, which may be context for both.
const OVERLAP: f32 = 5.0;

/// A window, and its score.
pub(super) type Choice = (Range<usize>, f32);

/// A reading that is the best one to put `hunk` at its choice number `pick`.
pub(super) struct Rival {
    pub hunk: usize,
    pub pick: usize,
    /// How far its score is below the best reading's.
    pub deficit: f32,
}

/// For each choice of each hunk, the best score of the hunks on one side, and the neighbour's pick that gives it.
type Table = Vec<Vec<(f32, usize)>>;

pub(super) struct Ranking {
    before: Table,
    after: Table,
    /// The best reading's pick for each hunk.
    pub best: Vec<usize>,
    /// Every other choice, likeliest first.
    pub rivals: Vec<Rival>,
}

impl Ranking {
    /// Every hunk must have a choice.
    pub fn new(choices: &[Vec<Choice>]) -> Self {
        let before = table(choices.iter(), order_cost);
        let mut after = table(choices.iter().rev(), |later, earlier| order_cost(earlier, later));
        after.reverse();
        let total = |hunk: usize, pick: usize| before[hunk][pick].0 + choices[hunk][pick].1 + after[hunk][pick].0;
        let first_picks = (0..choices.first().map_or(0, Vec::len)).rev();
        let first = first_picks.max_by(|&a, &b| total(0, a).total_cmp(&total(0, b))).unwrap_or(0);
        let best = picks(&before, &after, 0, first);
        let mut rivals = Vec::new();
        for (hunk, &chosen) in best.iter().enumerate() {
            let rival = |pick| Rival { hunk, pick, deficit: total(hunk, chosen) - total(hunk, pick) };
            rivals.extend((0..choices[hunk].len()).filter(|&pick| pick != chosen).map(rival));
        }
        rivals.sort_by(|a, b| a.deficit.total_cmp(&b.deficit));
        Ranking { before, after, best, rivals }
    }

    /// The rival's pick for each hunk.
    pub fn picks(&self, rival: &Rival) -> Vec<usize> {
        picks(&self.before, &self.after, rival.hunk, rival.pick)
    }
}

fn picks(before: &Table, after: &Table, hunk: usize, pick: usize) -> Vec<usize> {
    let mut picks = vec![pick; before.len()];
    (0..hunk).rev().for_each(|k| picks[k] = before[k + 1][picks[k + 1]].1);
    (hunk + 1..picks.len()).for_each(|k| picks[k] = after[k - 1][picks[k - 1]].1);
    picks
}

fn order_cost(earlier: &Range<usize>, later: &Range<usize>) -> f32 {
    if earlier.end <= later.start {
        0.0
    } else if earlier.start < later.start && earlier.end < later.end {
        OVERLAP
    } else {
        OUT_OF_ORDER
    }
}

fn table<'a>(
    hunks: impl Iterator<Item = &'a Vec<Choice>>,
    cost: impl Fn(&Range<usize>, &Range<usize>) -> f32,
) -> Table {
    let mut table: Table = Vec::new();
    let mut neighbour: &[Choice] = &[];
    for choices in hunks {
        let reached = table.last().map_or(&[][..], Vec::as_slice);
        let best_way = |(window, _): &Choice| {
            let ways = neighbour.iter().zip(reached).enumerate().rev();
            let scores = ways.map(|(pick, ((from, score), (sum, _)))| (sum + score - cost(from, window), pick));
            scores.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((0.0, 0))
        };
        let mut row: Vec<(f32, usize)> = choices.iter().map(best_way).collect();
        // Only differences matter, and small sums keep them exact.
        let top = row.iter().map(|way| way.0).fold(f32::NEG_INFINITY, f32::max);
        row.iter_mut().for_each(|way| way.0 -= top);
        table.push(row);
        neighbour = choices;
    }
    table
}
