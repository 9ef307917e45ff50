//! Lists the places where each hunk could go, with a score for each.

use std::ops::Range;

use super::align::{self, Scores, Side, Sweep};
use super::edit::{EditHunk, Sign};
use super::file::File;
use super::placement::{Link, Placement};
use super::score::Scorer;
use super::text::Line;
use super::{judge, marker, shape};

/// How many placements are kept for a hunk, and how many ends to each side of a seed.
const KEPT: usize = 16;
const ENDS: usize = 6;
/// The cost of leaving a bracket or tag unmatched, and of a step in depth that no block has.
const UNBALANCED: f32 = 9.0;
const MISFIT: f32 = 4.0;
/// The cost of a hunk's being at another depth than the file.
const SHIFTED: f32 = 2.5;
/// What share of their risk replaced lines cost even between context, since to add beside them would lose nothing.
const PER_RISK: f32 = 0.5;
const MOST_FOR_LOSS: f32 = 9.0;
/// The gain of a place that the markers or the edit's ends point to.
const PINNED: f32 = 5.0;

/// The placements of each hunk whose deletions have a warrant, best first.
pub(super) fn placements(file: &File<'_>, hunks: &[EditHunk<'_>]) -> Vec<Vec<Placement>> {
    let mut listers: Vec<Lister<'_>> = hunks.iter().map(|hunk| Lister::new(file, hunk)).collect();
    let has_landmark = |it: &&mut Lister<'_>| it.hunk.lines.iter().any(|it| file.text.find(it.line.body).len() == 1);
    listers.iter_mut().filter(has_landmark).for_each(|lister| lister.search(&(0..file.text.len())));
    // The others are sought between those, and each is told where the blocks are that earlier ones have opened.
    for index in 0..listers.len() {
        let (earlier, [lister, later @ ..]) = listers.split_at_mut(index) else { continue };
        let from = earlier.last().map_or(Some(0), |it| it.found.first().map(|it| it.window.end));
        let to = later.iter().take(8).find_map(|it| it.found.first()).map_or(file.text.len(), |it| it.window.start);
        let touches = from == Some(to) && later.first().is_none_or(|it| !it.found.is_empty()) && hunks.len() > 1;
        let place_of = |number: usize| {
            let holder = earlier.get(earlier.partition_point(|it| it.hunk.numbers().1 < number))?;
            holder.place_of(holder.hunk.index_of(number)?)
        };
        if align::is_crowded(&file.text, lister.hunk) {
            lister.search(&(from.unwrap_or(0)..to));
        } else if !lister.is_firm() {
            lister.surround(from.unwrap_or(0)..to, touches, &place_of);
        }
    }
    listers.into_iter().map(|lister| lister.found).collect()
}

pub(super) struct Lister<'a> {
    file: &'a File<'a>,
    hunk: &'a EditHunk<'a>,
    scorer: Scorer<'a>,
    nesting: i64,
    tried: Vec<(usize, usize)>,
    pub found: Vec<Placement>,
}

impl<'a> Lister<'a> {
    pub fn new(file: &'a File<'a>, hunk: &'a EditHunk<'a>) -> Self {
        let (scorer, nesting) = (Scorer::new(file, hunk), hunk.nesting(file.dialect));
        Self { file, hunk, scorer, nesting, tried: Vec::new(), found: Vec::new() }
    }

    /// Whether the best placement begins and ends with lines that the file has once, and repeats none such.
    fn is_firm(&self) -> bool {
        let is_landmark = |link: Option<&Link>, line: usize| {
            link.is_some_and(|it| it.line == line && self.file.text.find(self.hunk.lines[line].line.body).len() == 1)
        };
        let last = self.hunk.lines.len() - 1;
        let has_all = |it: &Placement| {
            let is_single = |line: &usize| self.file.text.find(self.hunk.lines[*line].line.body).len() == 1;
            (0..=last.min(40))
                .filter(is_single)
                .all(|line| it.is_anchored(line) || self.hunk.lines[line].sign == Sign::Plus)
        };
        self.found
            .first()
            .is_some_and(|it| is_landmark(it.anchors.first(), 0) && is_landmark(it.anchors.last(), last) && has_all(it))
    }

    /// The head in the file that the best placement has the hunk's `line` keep or rewrite.
    fn place_of(&self, line: usize) -> Option<usize> {
        let best = self.found.first()?;
        let kept = best.anchors.iter().find(|it| it.line == line).map(|it| it.at);
        let mut rewritten = best.gaps(self.hunk).filter(|gap| gap.new.contains(&line)).flat_map(|gap| gap.old);
        kept.or_else(|| rewritten.find(|&at| self.file.heads_block(at)))
    }

    pub fn search(&mut self, room: &Range<usize>) {
        for seed in align::seeds(&self.file.text, self.hunk, Sign::Plus, room) {
            if self.is_firm() {
                return;
            }
            self.grow(seed);
        }
        if !self.is_firm() && !self.hunk.has(Sign::Minus) && !align::is_crowded(&self.file.text, self.hunk) {
            self.scorer.relatives().into_iter().for_each(|seed| self.grow(seed));
        }
    }

    /// Adds the places that the neighbours suggest, and favours those that agree with the markers.
    fn surround(&mut self, room: Range<usize>, touches: bool, place_of: &dyn Fn(usize) -> Option<usize>) {
        let (file, hunk, text) = (self.file, self.hunk, &self.file.text);
        self.search(&room);
        let (first, last) = (&hunk.lines[0], hunk.lines.len() - 1);
        let outer_head = |line: usize| hunk.lines[line].holder.filter(|it| *it < first.line.number).and_then(place_of);
        let closers = (0..=last).filter(|&line| shape::closes(hunk.lines[line].line.body)).take(64);
        let closers: Vec<_> = closers.filter_map(|line| Some((line, outer_head(line)?))).collect();
        for &(line, head) in closers.iter().take(4) {
            self.grow_if_equal(line, file.block_end(head) - 1);
        }
        let block = outer_head(0).map(|head| head + 1..file.block_end(head));
        let is_unplaced = self.found.first().is_none_or(|it| it.score < PINNED - 0.5);
        let only_imports = shape::is_import(first.line.body)
            && hunk.lines.iter().all(|it| it.holder.is_some() || shape::is_import(it.line.body));
        let is_import = |it: &Line<'_>| it.indent.is_empty() && shape::is_import(it.body);
        let import = (only_imports && is_unplaced).then(|| text.lines[..room.end].iter().rposition(is_import));
        let after_imports = import.flatten().map(|at| file.block_end(at));
        let beside = self.found.first().into_iter().flat_map(|it| [it.window.start, it.window.end]);
        let block_ends = block.iter().flat_map(|it| [it.end, it.end - 1]);
        let mut corners: Vec<_> =
            [room.start, room.end].into_iter().chain(beside).chain(block_ends).chain(after_imports).collect();
        corners
            .extend([(hunk.above, 0), (hunk.below, text.len())].into_iter().filter(|it| it.0.is_none()).map(|it| it.1));
        // A hunk that changes nothing may mean the same context further off.
        if let Some(window) =
            self.found.first().filter(|it| it.changes_nothing(hunk) && last > 0).map(|it| it.window.clone())
        {
            let twins = |at: usize| {
                text.find(text.lines[at].body)
                    .iter()
                    .copied()
                    .filter(move |it| text.lines[*it].indent == text.lines[at].indent)
            };
            let (above, below) = (
                twins(window.start).rfind(|it| *it < window.start),
                twins(window.end - 1).find(|it| *it >= window.end),
            );
            for wider in above
                .map(|it| it..window.end)
                .into_iter()
                .chain(below.map(|it| window.start..it + 1))
                .filter(|it| it.len() < 200)
            {
                let placement = self.fill(wider).filter(|new| self.found.iter().all(|it| it.window != new.window));
                self.found.extend(placement);
            }
        }
        for at in corners {
            [(0, at), (0, at.wrapping_sub(1)), (last, at), (last, at.wrapping_sub(1))]
                .into_iter()
                .for_each(|(line, at)| self.grow_if_equal(line, at));
            if !hunk.has(Sign::Minus) {
                let score = self.end_score(Side::Head, at, 0) + self.end_score(Side::Tail, at, 0);
                (score >= -MISFIT).then(|| self.add(at..at, score, Vec::new));
            }
        }
        // A marker at the depth of a block's lines stands for some of those. With none below, the hunk comes last.
        let is_within = |marker: Option<Line<'_>>| marker.is_some_and(|it| it.depth() >= first.line.depth());
        let block = block.filter(|_| is_within(hunk.above));
        let follows_its_kind = hunk
            .above
            .is_some_and(|it| marker::names_a_kind(it.body) && hunk.below.is_none_or(|below| below.body != it.body));
        let ends_block = (!is_within(hunk.below) || follows_its_kind) && closers.is_empty() && self.nesting == 0;
        let closes_next = text.lines.get(room.end).is_some_and(|it| shape::closes(it.body));
        for Placement { window, anchors, score } in &mut self.found {
            let is_closed = |&(line, head): &(usize, usize)| {
                anchors.iter().any(|it| it.line == line && file.parent(it.at) == Some(head))
            };
            let is_last = |block: &Range<usize>| {
                window.end
                    == block.end
                        - usize::from(
                            shape::is_filler(text.lines[block.end - 1].body)
                                && text.lines[block.end - 1].depth() < first.line.depth(),
                        )
            };
            let is_free = anchors.is_empty() && window.start == window.end;
            let is_pinned = closers.iter().any(is_closed)
                || is_free && (touches && window.start == room.start || after_imports == Some(window.start))
                || is_free
                    && ends_block
                    && block.as_ref().map_or(follows_its_kind && closes_next && window.end == room.end, is_last);
            let is_inside = block
                .as_ref()
                .is_some_and(|it| it.start <= window.start && window.start < it.end + usize::from(is_free));
            *score += f32::from(is_pinned) * PINNED + if is_inside { 2.0 } else { 0.0 };
        }
        self.found.sort_by(|a, b| b.score.total_cmp(&a.score));
        self.found.truncate(KEPT);
    }

    fn grow_if_equal(&mut self, line: usize, at: usize) {
        if self.file.text.lines.get(at).is_some_and(|it| it.body == self.hunk.lines[line].line.body) {
            self.grow((line, at));
        }
    }

    /// Adds the best placements in which the hunk's `line` stands for the file's line `at`.
    fn grow(&mut self, (line, at): (usize, usize)) {
        let (text, hunk) = (&self.file.text, self.hunk);
        let is_inner = 0 < line && line + 1 < hunk.lines.len();
        let is_found = is_inner
            && self.found.first().is_some_and(|best| best.anchors.iter().any(|it| (it.line, it.at) == (line, at)));
        if is_found || self.tried.contains(&(line, at)) {
            return;
        }
        self.tried.push((line, at));
        let shift = text.lines[at].depth() - hunk.lines[line].line.depth();
        self.scorer.shift = shift;
        let pair = self.scorer.pair(line, at);
        // A line that a new block wraps is deeper than it was.
        let first = hunk.lines[0].line;
        let is_wrapped = line > 0
            && shift <= 0
            && shape::is_control(first.body)
            && !text.has(first.body)
            && hunk.lines[line].holder == Some(first.number);
        let is_in_place =
            is_wrapped && pair.risk.is_none() && (first.indent.is_empty() || first.indent == text.lines[at].indent);
        let core =
            pair.gain - pair.risk.unwrap_or(0.0) + if is_in_place { PINNED } else { -SHIFTED * f32::from(shift != 0) };
        let [head, tail] = [(Side::Head, (line, at)), (Side::Tail, (line + 1, at + 1))]
            .map(|(side, corner)| Sweep::new((text, hunk), &self.scorer, side, corner, 0));
        let [starts, ends] = [(&head, Side::Head), (&tail, Side::Tail)].map(|(sweep, side)| {
            let ends = sweep.ends().map(|(at, score, risk)| (at, score - risk));
            let mut ends: Vec<_> = ends.collect();
            ends.sort_by(|a, b| b.1.total_cmp(&a.1));
            ends.truncate(3 * ENDS);
            ends.iter_mut().for_each(|it| it.1 += self.end_score(side, it.0, shift));
            ends
        });
        let windows = starts.iter().flat_map(|start| ends.iter().map(|end| (start.0..end.0, core + start.1 + end.1)));
        let mut windows: Vec<_> =
            windows.map(|(window, score)| (self.adjusted(&window, score), window, score)).collect();
        windows.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut added = 0;
        for (_, window, score) in windows.into_iter().take(6 * ENDS) {
            let anchors = || {
                [
                    head.anchors(window.start),
                    Vec::from_iter(Link::between(text, hunk, line, at)),
                    tail.anchors(window.end),
                ]
                .concat()
            };
            added += usize::from(self.add(window.clone(), score, anchors));
            if added == ENDS {
                break;
            }
        }
    }

    /// The placement that has exactly this window, if its deletions have a warrant.
    pub fn fill(&mut self, window: Range<usize>) -> Option<Placement> {
        let (text, hunk) = (&self.file.text, self.hunk);
        let outer = [(0, window.start), (hunk.lines.len() - 1, window.end.wrapping_sub(1))].into_iter();
        let link = outer.filter(|it| window.contains(&it.1)).find_map(|(line, at)| Link::between(text, hunk, line, at));
        self.scorer.shift = link.map_or(0, |it| it.shift);
        let sweep = Sweep::new((text, hunk), &self.scorer, Side::Tail, (0, window.start), window.len());
        let (_, score, _) = sweep.ends().find(|it| it.0 == window.end)?;
        let placement = Placement { anchors: sweep.anchors(window.end), score: self.adjusted(&window, score), window };
        judge::has_warrant(self.file, hunk, &placement).then_some(placement)
    }

    fn adjusted(&self, window: &Range<usize>, score: f32) -> f32 {
        let is_whole_file = self.hunk.is_unmarked() && window.len() == self.file.text.len();
        score + f32::from(is_whole_file) * PINNED
            - f32::from(self.file.nesting(window.clone()) != self.nesting) * UNBALANCED
    }

    /// Whether that is a placement with a warrant.
    fn add(&mut self, window: Range<usize>, score: f32, anchors: impl FnOnce() -> Vec<Link>) -> bool {
        let (score, known) = (self.adjusted(&window, score), self.found.iter().position(|it| it.window == window));
        if known.is_some_and(|it| self.found[it].score >= score) {
            return true;
        }
        let mut placement = Placement { window, anchors: anchors(), score };
        if !judge::has_warrant(self.file, self.hunk, &placement) {
            return false;
        }
        let replaced = placement.gaps(self.hunk).filter(|gap| !gap.new.is_empty()).flat_map(|gap| gap.old);
        placement.score -=
            (replaced.take(64).map(|at| self.scorer.risk(at) - 0.3).sum::<f32>() * PER_RISK).min(MOST_FOR_LOSS);
        let score = placement.score;
        if known.is_some_and(|it| self.found[it].score >= score) {
            return true;
        }
        known.into_iter().for_each(|it| _ = self.found.remove(it));
        self.found.insert(self.found.partition_point(|it| it.score >= score), placement);
        true
    }

    /// How well an end of the hunk meets the file at `boundary`.
    fn end_score(&self, side: Side, boundary: usize, shift: isize) -> f32 {
        let (text, hunk) = (&self.file.text, self.hunk);
        let mut written = hunk.lines.iter().filter(|it| it.sign != Sign::Minus);
        let (outer, neighbour, own, marker) = match side {
            Side::Head => (written.next(), text.before(boundary), text.lines.get(boundary), hunk.above),
            Side::Tail => (written.next_back(), text.lines.get(boundary), text.before(boundary), hunk.below),
        };
        let Some(outer) = outer.map(|it| it.line) else { return 0.0 };
        let Some(neighbour) = neighbour else {
            let is_flush = outer.depth() + shift == own.map_or(0, |it| it.depth()) || side == Side::Tail;
            return match marker {
                None if is_flush && !hunk.is_unmarked() => PINNED - 1.0,
                None if is_flush => 1.0,
                _ => -0.5,
            };
        };
        let misfit = |shift: isize| {
            let (new, old) = ((outer.body, outer.depth() + shift), (neighbour.body, neighbour.depth()));
            if side == Side::Head { shape::misfit(old, new) } else { shape::misfit(new, old) }
        };
        let is_as_in_file = own.is_some_and(|it| it.body == outer.body && it.depth() == outer.depth() + shift);
        let (above, below) = if side == Side::Head {
            (neighbour.depth(), outer.depth() + shift)
        } else {
            (outer.depth() + shift, neighbour.depth())
        };
        let leaves_unclosed = self.file.dialect == shape::Dialect::Code && below < above;
        match misfit(shift).min(misfit(0)) {
            _ if !is_as_in_file && side == Side::Head && shape::closes(outer.body) && shape::is_filler(outer.body) => {
                -MISFIT
            }
            2 if !is_as_in_file => -MISFIT,
            1 if !is_as_in_file && leaves_unclosed => -MISFIT / 2.0,
            _ => 0.0,
        }
    }
}
