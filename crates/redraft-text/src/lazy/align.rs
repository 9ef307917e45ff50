//! Aligns a hunk with a text, outwards from a pair of lines that is taken as given.
//!
//! One sweep to each side scores every place where the hunk could end there. Only a band of the text is looked at, so
//! the work follows the size of the hunk.

use std::ops::Range;

use super::edit::{EditHunk, Sign};
use super::placement::Link;
use super::shape;
use super::text::Text;

/// How far past the best match so far a line is looked for, and how far one that is rare.
const REACH: usize = 70;
const FAR_REACH: usize = 1_500;
/// With more lines than this to go, a sweep drops the alignments that are this far behind.
const LONG_HUNK: usize = 150;
const FIRM_RUN: usize = 10;
const HOPELESS: f32 = 30.0;
/// The cost of beginning to leave out lines of the text.
const OMISSION: f32 = 2.5;
const IMPOSSIBLE: f32 = -1e6;
/// How many of a line's places are looked at, and how many of them are tried.
const PLACES_SEEN: usize = 64;
const PLACES_TRIED: usize = 6;

/// An end of a hunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Head,
    Tail,
}

/// What it is worth to have a line of the hunk stand for a line of the text.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub gain: f32,
    /// What it costs besides if no context lies beyond it. It is `None` for context.
    pub risk: Option<f32>,
}

impl Pair {
    pub const NONE: Self = Self { gain: IMPOSSIBLE, risk: None };
}

pub(super) trait Scores {
    /// The cost of each line that is left out.
    const PER_LINE: f32;
    /// Whether a `-` line has to be found in the text.
    const HAS_REMOVED: bool;

    fn pair(&self, line: usize, at: usize) -> Pair;

    /// The risk of leaving out the text's line.
    fn risk(&self, at: usize) -> f32;
}

#[derive(Clone, Copy)]
struct Cell {
    score: f32,
    risk: f32,
}

const NOWHERE: Cell = Cell { score: IMPOSSIBLE, risk: 0.0 };
const PAIRED: u8 = 0;
const ADDED: u8 = 1;
const OMITTED: u8 = 2;
/// Set beside those if the omission that reaches this cell began before the last one.
const GOES_ON: u8 = 4;

pub(super) struct Sweep<'a> {
    text: &'a Text<'a>,
    hunk: &'a EditHunk<'a>,
    side: Side,
    /// The boundaries in the hunk and in the text at which it starts.
    corner: (usize, usize),
    /// For each count of the hunk's lines, the band's first column and where its steps begin.
    rows: Vec<(usize, usize)>,
    steps: Vec<u8>,
    last: Vec<Cell>,
}

impl<'a> Sweep<'a> {
    /// It takes in at least `least` lines of the text.
    pub fn new<S: Scores>(
        (text, hunk): (&'a Text<'a>, &'a EditHunk<'a>),
        scores: &S,
        side: Side,
        corner: (usize, usize),
        least: usize,
    ) -> Self {
        let (count, room) =
            if side == Side::Head { corner } else { (hunk.lines.len() - corner.0, text.len() - corner.1) };
        let last = vec![Cell { score: 0.0, risk: 0.0 }];
        let mut sweep = Self { text, hunk, side, corner, rows: Vec::new(), steps: Vec::new(), last };
        let (mut above, mut first, mut best) = (Vec::new(), 0, 0);
        for row in 0..=count {
            std::mem::swap(&mut above, &mut sweep.last);
            sweep.last.clear();
            let (is_long, above_first) = (count - row > LONG_HUNK, first);
            let top = above[best - first].score;
            let is_alive = |cell: &Cell| !is_long || cell.score > top - HOPELESS;
            let end = first + above.iter().rposition(is_alive).unwrap_or(0) + usize::from(row > 0);
            first += above.iter().position(is_alive).unwrap_or(0);
            let reach = if count == 0 { 0 } else { best + REACH.min(24 + 2 * (count - row)) };
            let due = if is_long { 0 } else { least.saturating_sub(count - row) };
            let end = if is_long { end.min(reach) } else { end }
                .max(reach)
                .max(sweep.next_match(row, best))
                .max(due)
                .min(room);
            let (from, end) =
                if is_long && row > 0 && sweep.runs_on(row - 1, best) { (best, best + 2) } else { (first, end) };
            first = from;
            sweep.rows.push((first, sweep.steps.len()));
            let line = row.checked_sub(1).map(|row| sweep.line(row));
            let must_pair = S::HAS_REMOVED && line.is_some_and(|line| hunk.lines[line].sign == Sign::Minus);
            let (mut omitting, mut before) = (NOWHERE, NOWHERE);
            for column in first..=end {
                let over = |column: usize| above.get(column.wrapping_sub(above_first)).copied().unwrap_or(NOWHERE);
                let (mut cell, mut step) = (if must_pair { NOWHERE } else { over(column) }, ADDED);
                let from = over(column.wrapping_sub(1));
                if let Some(line) = line.filter(|_| from.score > IMPOSSIBLE / 2.0) {
                    let Pair { gain, risk } = scores.pair(line, sweep.at(column - 1));
                    if from.score + gain > cell.score {
                        (cell, step) =
                            (Cell { score: from.score + gain, risk: risk.map_or(0.0, |it| from.risk + it) }, PAIRED);
                    }
                }
                let goes_on = omitting.score >= before.score - OMISSION;
                if column > first {
                    let Cell { score, risk } =
                        if goes_on { omitting } else { Cell { score: before.score - OMISSION, ..before } };
                    omitting = Cell { score: score - S::PER_LINE, risk: risk + scores.risk(sweep.at(column - 1)) };
                    if omitting.score > cell.score {
                        (cell, step) = (omitting, OMITTED);
                    }
                }
                sweep.steps.push(step | if goes_on { GOES_ON } else { 0 });
                sweep.last.push(cell);
                before = cell;
            }
            let scored = sweep.last.iter().enumerate().rev();
            best = first + scored.max_by(|a, b| a.1.score.total_cmp(&b.1.score)).map_or(0, |it| it.0);
        }
        sweep
    }

    fn line(&self, row: usize) -> usize {
        if self.side == Side::Head { self.corner.0 - 1 - row } else { self.corner.0 + row }
    }

    fn at(&self, column: usize) -> usize {
        if self.side == Side::Head { self.corner.1 - 1 - column } else { self.corner.1 + column }
    }

    /// Whether the next several lines of both are equal, which leaves a long hunk nothing else worth trying.
    fn runs_on(&self, row: usize, column: usize) -> bool {
        let room = if self.side == Side::Head { self.corner.1 } else { self.text.len() - self.corner.1 };
        let is_equal =
            |step| self.hunk.lines[self.line(row + step)].line.body == self.text.lines[self.at(column + step)].body;
        column + FIRM_RUN <= room && (0..FIRM_RUN).all(is_equal)
    }

    /// The column of the nearest place past `column` that has the line after `row`, if that line is rare.
    fn next_match(&self, row: usize, column: usize) -> usize {
        let line = if self.side == Side::Head { self.corner.0.checked_sub(row + 1) } else { Some(self.corner.0 + row) };
        let found = line.and_then(|line| self.hunk.lines.get(line)).map_or(&[][..], |it| self.text.find(it.line.body));
        let columns = found.iter().take(4).filter_map(|&at| match self.side {
            Side::Head => self.corner.1.checked_sub(at + 1),
            Side::Tail => at.checked_sub(self.corner.1),
        });
        columns.filter(|it| found.len() <= 4 && (column..column + FAR_REACH).contains(it)).min().unwrap_or(0)
    }

    /// Each boundary in the text at which the hunk can end, with the score and the risk of that.
    pub fn ends(&self) -> impl Iterator<Item = (usize, f32, f32)> {
        let cells = self.last.iter().zip(self.rows.last().map_or(0, |row| row.0)..);
        let boundary = |column| if self.side == Side::Head { self.corner.1 - column } else { self.corner.1 + column };
        cells
            .filter(|it| it.0.score > IMPOSSIBLE / 2.0)
            .map(move |(cell, column)| (boundary(column), cell.score, cell.risk))
    }

    /// The equal lines on the way to one of [`Self::ends`], in the hunk's order.
    pub fn anchors(&self, boundary: usize) -> Vec<Link> {
        let (mut row, mut column, mut links) = (self.rows.len() - 1, boundary.abs_diff(self.corner.1), Vec::new());
        let step = |row: usize, column: usize| self.steps[self.rows[row].1 + column - self.rows[row].0];
        while row > 0 {
            match step(row, column) & !GOES_ON {
                PAIRED => {
                    (row, column) = (row - 1, column - 1);
                    links.extend(Link::between(self.text, self.hunk, self.line(row), self.at(column)));
                }
                ADDED => row -= 1,
                _ => {
                    while step(row, column) & GOES_ON != 0 {
                        column -= 1;
                    }
                    column -= 1;
                }
            }
        }
        if self.side == Side::Tail {
            links.reverse();
        }
        links
    }
}

/// Whether the text has each of the hunk's lines too often to try them all, if it has it at all.
pub(super) fn is_crowded(text: &Text<'_>, hunk: &EditHunk<'_>) -> bool {
    let telling = hunk.lines.iter().map(|it| it.line.body).filter(|it| !shape::is_filler(it));
    telling.map(|it| text.find(it).len()).filter(|count| *count > 0).min().is_some_and(|count| count > PLACES_SEEN)
}

/// Pairs of equal lines to align from: the hunk's outermost and its rarest. Places within `room` come first.
pub(super) fn seeds(text: &Text<'_>, hunk: &EditHunk<'_>, unwanted: Sign, room: &Range<usize>) -> Vec<(usize, usize)> {
    let body = |line: usize| hunk.lines[line].line.body;
    let mut known: Vec<_> =
        (0..hunk.lines.len()).filter(|&it| hunk.lines[it].sign != unwanted && text.has(body(it))).collect();
    let outer = [known.first().copied(), known.last().copied()];
    known.sort_by_key(|&line| (shape::is_filler(body(line)), text.find(body(line)).len()));
    let is_long = hunk.lines.len() > LONG_HUNK || is_crowded(text, hunk);
    let mut lines: Vec<_> = known.iter().take(if is_long { 1 } else { 3 }).copied().collect();
    // A bracket says little where the hunk has something better.
    let is_useful = |line: &usize| !shape::is_filler(body(*line)) || shape::is_filler(body(known[0]));
    lines.retain(is_useful);
    for line in outer
        .into_iter()
        .flatten()
        .filter(|it| is_useful(it) && !(is_long && text.find(body(*it)).len() > PLACES_SEEN))
        .rev()
    {
        lines.retain(|it| *it != line);
        lines.insert(0, line);
    }
    let places = |line: usize| {
        let found = text.find(body(line));
        let from = found.partition_point(|&at| at < room.start).min(found.len().saturating_sub(PLACES_SEEN));
        let agreement = |at: usize| {
            let agrees = |step: &isize| {
                let ours = line.checked_add_signed(*step).and_then(|it| hunk.lines.get(it));
                let theirs = at.checked_add_signed(*step).and_then(|it| text.lines.get(it));
                ours.zip(theirs).is_some_and(|(ours, theirs)| ours.line.body == theirs.body)
            };
            (-4..=4).filter(agrees).count() + usize::from(text.lines[at].indent == hunk.lines[line].line.indent)
        };
        let mut places: Vec<_> = found[from..].iter().take(PLACES_SEEN).copied().collect();
        places.sort_by_cached_key(|&at| std::cmp::Reverse(agreement(at) + 2 * usize::from(room.contains(&at))));
        places.into_iter().take(if is_long { 2 } else { PLACES_TRIED }).map(move |at| (line, at))
    };
    lines.into_iter().flat_map(places).collect()
}
