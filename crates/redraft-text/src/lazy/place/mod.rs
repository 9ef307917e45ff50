//! Finds and scores the places where one hunk could go.
//!
//! Lines left out between two anchors are deleted. Beyond the outer anchors lies a marker, so a line there is deleted
//! only on evidence that the hunk's new lines rewrite it. Scores are roughly log odds: only differences matter.

mod witnessed;

use std::ops::Range;
use std::rc::Rc;

use super::chain::{self, Link, Links, Side, Wanted};
use super::edit::{EditHunk, EditLine, Sign};
use super::file::File;
use super::kinship::Kinship;
use super::placement::{Gap, Placement};
use super::reply::Witness;
use super::shape;

/// How many placements are kept for a hunk.
const KEPT: usize = 24;
/// The furthest that a hunk reaches under a marker, in lines.
const REACH: usize = 60;
/// Context worth less than this may be chance, so the hunk is also sought by the lines that it rewrites.
const FIRM_CONTEXT: f32 = 20.0;
/// What a match or a likeness in the middle of a hunk is worth, against one at its ends.
const INNER: f32 = 0.5;
/// The gain when a hunk opens a block at the depth where its first anchor was, as if to wrap it.
const WRAPPED: f32 = 5.0;
/// Makes a chain take every `-` line that it can.
const MINUS_BONUS: f32 = 20.0;
/// The cost of leaving a bracket or tag unmatched.
const UNBALANCED: f32 = 7.0;
/// The cost of a deletion that reaches out of its block, on the word of a closing bracket or into the next block.
const SWALLOWING: f32 = 5.0;

/// The best placements of a hunk, best first.
pub(super) struct Candidates {
    pub placements: Vec<Placement>,
    /// No placement that was left out is likely to score more than this.
    pub left_out: f32,
}

pub(super) fn candidates(file: &File<'_>, hunk: &EditHunk<'_>, witness: Option<&Witness<'_>>) -> Candidates {
    let nesting = hunk.nesting(file.dialect);
    let mut placer = Placer { file, hunk, witness, nesting, kinship: Kinship::new(file, hunk) };
    let Links { links, crowded } = placer.links(&[]);
    let mut placements = Vec::new();
    for chain in placer.chains(links.clone()) {
        placer.extend(&chain, &mut placements);
    }
    if file.text.len() == 0 && !hunk.has(Sign::Minus) {
        placements.push(Placement { window: 0..0, anchors: Rc::new([]), score: 0.0 });
    }
    placements.sort_by(|a, b| b.score.total_cmp(&a.score));
    if let Some(seen) = witness.and_then(|witness| placer.witnessed(witness, links)) {
        placer.promote(seen, &mut placements);
    }
    let mut kept: Vec<Placement> = Vec::new();
    let mut left_out = if crowded { f32::INFINITY } else { f32::NEG_INFINITY };
    for placement in placements {
        if kept.iter().all(|known| known.window != placement.window) {
            if kept.len() == KEPT {
                left_out = left_out.max(placement.score);
                break;
            }
            kept.push(placement);
        }
    }
    Candidates { placements: kept, left_out }
}

struct Placer<'a> {
    file: &'a File<'a>,
    hunk: &'a EditHunk<'a>,
    witness: Option<&'a Witness<'a>>,
    /// What the hunk's written lines open and do not close.
    nesting: i64,
    kinship: Kinship<'a>,
}

impl Placer<'_> {
    fn favour(&self, side: Side, boundary: usize) -> f32 {
        self.witness.map_or(0.0, |witness| witness.favour(&self.file.text, side, boundary))
    }

    /// The matches worth trying. Beyond the rare lines' places, `guides` say where else to look.
    fn links(&self, guides: &[(usize, usize)]) -> Links {
        let (text, lines) = (&self.file.text, &self.hunk.lines);
        let (head, tail) = self.outer_context();
        let want = |index: usize| {
            let line = lines[index].line;
            let worth = chain::worth(line.body, text.find(line.body).len());
            let is_outermost = index == 0 || index + 1 == lines.len();
            // New code often repeats old lines, but seldom begins or ends with them.
            let gain = match lines[index].sign {
                Sign::Minus => worth + MINUS_BONUS,
                _ if is_outermost && text.find(line.body).len() == 1 && !shape::is_filler(line.body) => 2.0 * worth,
                _ if is_outermost => 1.5 * worth,
                _ if head.contains(&index) || tail.contains(&index) => worth,
                _ => INNER * worth,
            };
            Wanted { index, line, gain }
        };
        let wanted: Vec<Wanted<'_>> =
            (0..lines.len()).filter(|&index| lines[index].sign != Sign::Plus).map(want).collect();
        let witnessed = self.witness.map_or(Vec::new(), |witness| witness.guides(lines.len()));
        let mut found = chain::links(text, &wanted, &[guides, &witnessed].concat());
        // New code that shares only its closing brackets with the file is not sought at each of them.
        let telling = wanted.iter().any(|want| !shape::is_filler(want.line.body) && text.has(want.line.body));
        found.crowded &= telling || !head.is_empty();
        found
    }

    /// The first and last few lines of the hunk, as far as the file has them too.
    fn outer_context(&self) -> (Range<usize>, Range<usize>) {
        let lines = &self.hunk.lines;
        let is_known = |line: &&EditLine<'_>| line.sign != Sign::Plus && self.file.text.has(line.line.body);
        let (head, tail) = (lines.iter().take(3).take_while(is_known), lines.iter().rev().take(3).take_while(is_known));
        (0..head.count(), lines.len() - tail.count()..lines.len())
    }

    /// Chains of anchors and, where the context is slight, of lines that the hunk rewrites.
    fn chains(&mut self, links: Vec<Link>) -> Vec<Vec<Link>> {
        let (text, lines) = (&self.file.text, &self.hunk.lines);
        let search = |placer: &Self, links: Vec<Link>| {
            chain::best(links, |link, side| placer.favour(side, link.at + usize::from(side == Side::Tail)))
        };
        let mut chains = search(self, links);
        let is_telling = |link: &&Link| !shape::is_filler(text.lines[link.at].body);
        let context = chains.first().map_or(0.0, |chain| chain.iter().filter(is_telling).map(|link| link.gain).sum());
        let relatives =
            if context < FIRM_CONTEXT && !self.hunk.has(Sign::Minus) { self.kinship.relatives() } else { Vec::new() };
        if !relatives.is_empty() {
            let mut links = self.links(&relatives[..relatives.len().min(12)]).links;
            for (line, at) in relatives {
                let gain = self.kinship.replaces(at, line..line + 1).max(0.5);
                links.push(Link { line, at, gain, shift: text.lines[at].depth() - lines[line].line.depth() });
            }
            chains.extend(search(self, links));
        }
        chains
    }

    fn removes_every_minus(&self, anchors: &[Link]) -> bool {
        let lines = &self.hunk.lines;
        let removed = anchors.iter().filter(|anchor| lines[anchor.line].sign == Sign::Minus).count();
        removed == lines.iter().filter(|line| line.sign == Sign::Minus).count()
    }

    /// Adds the placements that have this chain at their core.
    fn extend(&mut self, chain: &[Link], placements: &mut Vec<Placement>) {
        let (text, lines) = (&self.file.text, &self.hunk.lines);
        let (Some(first), Some(last)) = (chain.first(), chain.last()) else { return };
        let is_anchor = |link: &&Link| lines[link.line].line.body == text.lines[link.at].body;
        let anchors: Rc<[Link]> = chain.iter().filter(is_anchor).copied().collect();
        if !self.removes_every_minus(&anchors) {
            return;
        }
        let (head, tail, core) = match (anchors.first(), anchors.last()) {
            (Some(top), Some(bottom)) => (
                Gap { new: 0..top.line, old: first.at..top.at },
                Gap { new: bottom.line + 1..lines.len(), old: bottom.at + 1..last.at + 1 },
                self.score_anchors(&anchors),
            ),
            _ => (
                Gap { new: 0..lines.len(), old: first.at..first.at },
                Gap { new: 0..lines.len(), old: first.at..last.at + 1 },
                -chain::end_cost(first),
            ),
        };
        let shift = anchors.first().unwrap_or(first).shift;
        let starts = self.boundaries(Side::Head, &head, shift);
        let ends = self.boundaries(Side::Tail, &tail, anchors.last().unwrap_or(last).shift);
        for &(start, head_score) in &starts {
            for &(end, tail_score) in &ends {
                let score = core + head_score + tail_score - self.imbalance(start..end);
                placements.push(Placement { window: start..end, anchors: anchors.clone(), score });
            }
        }
    }

    fn imbalance(&self, window: Range<usize>) -> f32 {
        if self.file.nesting(window) == self.nesting { 0.0 } else { UNBALANCED }
    }

    fn score_anchors(&mut self, anchors: &[Link]) -> f32 {
        let ends = anchors.first().into_iter().chain(anchors.last());
        let mut score = anchors.iter().map(|anchor| anchor.gain).sum::<f32>() - ends.map(chain::end_cost).sum::<f32>();
        let text = &self.file.text;
        let opener = &self.hunk.lines[0].line;
        let is_wrapped = |top: &Link| top.line > 0 && top.shift < 0 && text.lines[top.at].indent == opener.indent;
        if anchors.first().is_some_and(is_wrapped) && shape::opens(opener.body) {
            score += WRAPPED;
        }
        let is_telling = |anchor: &Link| !shape::is_filler(text.lines[anchor.at].body);
        let (first_telling, last_telling) = (anchors.iter().position(is_telling), anchors.iter().rposition(is_telling));
        for (k, pair) in anchors.windows(2).enumerate() {
            let (new, old) = (pair[0].line + 1..pair[1].line, pair[0].at + 1..pair[1].at);
            score -= chain::step_cost(&pair[0], &pair[1]);
            if old.is_empty() {
                let is_respaced =
                    new.is_empty() && text.blanks_before(pair[1].at) != self.hunk.lines[pair[1].line].blanks_before;
                score -= if is_respaced { 0.5 } else { 0.0 };
                continue;
            }
            // A bare `}` matched too far away swallows whatever lies between.
            let swallows = |outer: &Link| {
                let depth = text.lines[outer.at].depth();
                text.lines[old.clone()].iter().take(400).any(|line| line.depth() <= depth)
            };
            if (last_telling.is_none_or(|last| last <= k) && swallows(&pair[1]))
                || (first_telling.is_none_or(|first| first > k) && swallows(&pair[0]))
                || (Gap { new: new.clone(), old: old.clone() }).joins_blocks(self.file, self.hunk)
            {
                score -= SWALLOWING;
            }
            if !new.is_empty() {
                let compared = old.take(REACH.min(2 * new.len() + 8));
                let is_inner =
                    first_telling.is_some_and(|first| first <= k) && last_telling.is_some_and(|last| last > k);
                let weight = if is_inner { INNER } else { 1.0 };
                score += weight * compared.map(|at| self.kinship.replaces(at, new.clone()).max(0.0)).sum::<f32>();
            }
        }
        score
    }

    /// The likeliest places for one end of the window, with their scores. The window holds at least `edge.old`.
    fn boundaries(&mut self, side: Side, edge: &Gap, shift: isize) -> Vec<(usize, f32)> {
        let (inner, least, room) = match side {
            Side::Head => (edge.old.end, edge.old.len(), edge.old.end),
            Side::Tail => (edge.old.start, edge.old.len(), self.file.text.len() - edge.old.start),
        };
        // A diff says what it deletes.
        let is_explicit = edge.new.is_empty() || self.hunk.has(Sign::Minus);
        let reach = if is_explicit { 0 } else { REACH.min(2 * edge.new.len() + 12).min(room) };
        let mut boundaries = Vec::new();
        let (mut evidence, mut peak) = (0.0, 0.0_f32);
        for taken in 0..=reach {
            let (boundary, line) = match side {
                Side::Head => (inner - taken, inner - taken),
                Side::Tail => (inner + taken, (inner + taken).saturating_sub(1)),
            };
            if taken > 0 {
                let kinship = self.kinship.replaces(line, edge.new.clone());
                // A copy of the neighbouring code is like it line after line, so later likenesses add little.
                evidence += if evidence > 6.0 && kinship > 0.0 { INNER * kinship } else { kinship }
                    - if taken == 1 { 1.0 } else { 0.0 };
                peak = peak.max(evidence);
            }
            if evidence < peak - 25.0 {
                break;
            }
            if taken >= least {
                let seam = if edge.new.is_empty() { 0.0 } else { self.seam_cost(side, boundary, shift) };
                boundaries.push((boundary, evidence - seam + self.favour(side, boundary)));
            }
        }
        boundaries.sort_by(|a, b| b.1.total_cmp(&a.1));
        boundaries.truncate(8);
        boundaries
    }

    /// The cost of an odd step in indentation where the hunk's outer line meets the file.
    fn seam_cost(&self, side: Side, boundary: usize, shift: isize) -> f32 {
        let text = &self.file.text;
        let (outer, neighbour) = match side {
            Side::Head => (self.hunk.lines.first(), text.before(boundary)),
            Side::Tail => (self.hunk.lines.last(), text.lines.get(boundary)),
        };
        let (Some(outer), Some(neighbour)) = (outer, neighbour) else { return 0.0 };
        let misfit = |shift: isize| {
            let (new, old) = ((outer.line.body, outer.line.depth() + shift), (neighbour.body, neighbour.depth()));
            if side == Side::Head { shape::misfit(old, new) } else { shape::misfit(new, old) }
        };
        if misfit(shift).min(misfit(0)) == 2 { 3.0 } else { 0.0 }
    }
}
