//! Scores the lines of a hunk against those of the file. Scores are roughly log odds: only differences matter.

use std::cell::OnceCell;

use super::align::{Pair, Scores};
use super::edit::{EditHunk, EditLine, Sign};
use super::file::File;
use super::likeness::Words;
use super::shape;

/// The likeness at which a line is as likely to replace another as to be added beside it, and the slope around it.
const EVEN: f32 = 0.33;
const SLOPE: f32 = 14.0;
/// The cost of a line's standing in for one that it is not like.
const UNLIKE: f32 = 0.25;
/// The most that the lines of a new block gain together, since new code is often a copy of old.
const NEW_BLOCK: f32 = 5.0;
/// The share of its gain that a match between new lines gets.
const INNER: f32 = 0.7;
/// The gain of an outermost line for being context, as most are.
const OUTER: f32 = 3.0;
/// The gain of a line that a file is unlikely to have twice, such as the head of a function.
const SINGULAR: f32 = 4.0;

/// What is known of one of the hunk's lines, wherever it goes.
struct Sent {
    id: Option<u32>,
    /// The gain of a match, and the share of any gain that it gets.
    worth: f32,
    share: f32,
    /// Whether a match shows that the hunk reaches that far.
    holds: bool,
    /// The line of the hunk that it closes.
    opener: Option<usize>,
    words: OnceCell<Words>,
}

pub(super) struct Scorer<'a> {
    file: &'a File<'a>,
    hunk: &'a EditHunk<'a>,
    sent: Vec<Sent>,
    new_words: OnceCell<Words>,
    /// Whether the hunk says what it deletes.
    is_explicit: bool,
    /// How much deeper than the hunk the file is taken to be.
    pub shift: isize,
}

impl<'a> Scorer<'a> {
    pub fn new(file: &'a File<'a>, hunk: &'a EditHunk<'a>) -> Self {
        let (text, last) = (&file.text, hunk.lines.len() - 1);
        let is_new = |it: &EditLine<'_>| !text.has(it.line.body);
        let known_head = hunk.lines.iter().position(is_new).unwrap_or(0);
        let known_tail = hunk.lines.iter().rposition(is_new).unwrap_or(0);
        let describe = |index: usize| {
            let (line, body) = (&hunk.lines[index], hunk.lines[index].line.body);
            let (count, is_filler) = (text.find(body).len(), shape::is_filler(body));
            let by_length = (3.0 + body.len() as f32 / 8.0).min(6.0);
            let mut worth = if is_filler { 1.2 } else { (by_length - 1.2 * (count.max(1) as f32).ln()).max(2.0) };
            let is_singular = count == 1 && line.new_block.is_none() && !is_filler && shape::is_singular(body);
            worth += if is_singular { SINGULAR } else { 0.0 };
            let opener = line.holder.filter(|_| is_filler && shape::closes(body)).and_then(|it| hunk.index_of(it));
            let holds = line.new_block.is_none();
            worth +=
                if holds && (index == 0 || index == last) { if is_filler { OUTER - 1.0 } else { OUTER } } else { 0.0 };
            // New code often repeats old lines, but seldom begins or ends with them.
            let is_inner = (known_head..known_tail).contains(&index) && !is_singular && line.sign == Sign::Plain;
            // Lines at an end that follow each other in the file too are context, all the more if they occur once.
            let follows = |above: usize| {
                let next =
                    |at: &usize| text.lines.get(at + 1).is_some_and(|it| it.body == hunk.lines[above + 1].line.body);
                text.find(hunk.lines[above].line.body).iter().take(64).any(next)
            };
            let is_context = index < 4 && (0..index).all(follows) || index + 4 > last && (index..last).all(follows);
            worth += if is_context && holds && !is_filler { if count == 1 { OUTER } else { OUTER / 3.0 } } else { 0.0 };
            let share = line.new_block.map_or(if is_inner && count > 0 { INNER } else { 1.0 }, |(_, lines)| {
                (NEW_BLOCK / (4.0 * lines as f32)).min(1.0)
            });
            let id = text.id(body).filter(|_| line.sign != Sign::Plus);
            Sent { id, worth, share, holds, opener, words: OnceCell::new() }
        };
        Self {
            file,
            hunk,
            sent: (0..=last).map(describe).collect(),
            new_words: OnceCell::new(),
            is_explicit: hunk.has(Sign::Minus),
            shift: 0,
        }
    }

    fn likeness(&self, line: usize, at: usize) -> f32 {
        let (vocabulary, body) = (self.file.vocabulary(), self.hunk.lines[line].line.body);
        vocabulary.likeness(&self.file.text, at, (body, self.sent[line].words.get_or_init(|| vocabulary.weigh([body]))))
    }

    /// Whether two brackets close the same block, as far as the hunk shows. That of a new `if` is new too.
    fn close_alike(&self, line: usize, at: usize) -> bool {
        let Some((ours, theirs)) = self.sent[line].opener.and_then(|it| Some((it, self.file.parent(at)?))) else {
            return true;
        };
        self.sent[ours]
            .id
            .map_or_else(|| self.likeness(ours, theirs) > EVEN + 0.1, |id| id == self.file.text.ids[theirs])
    }

    /// The share of the words of the file's line that the hunk's new lines have.
    pub fn found_again(&self, at: usize) -> f32 {
        let new = self.hunk.lines.iter().zip(&self.sent).filter(|it| it.1.id.is_none()).map(|it| it.0.line.body);
        let vocabulary = self.file.vocabulary();
        vocabulary.words_at(&self.file.text, at).found_in(self.new_words.get_or_init(|| vocabulary.weigh(new)))
    }

    /// The file's lines that the hunk's first and last new lines are most like, as `(line, at)`.
    pub fn relatives(&self) -> Vec<(usize, usize)> {
        let is_new =
            |line: &usize| self.sent[*line].id.is_none() && !shape::is_filler(self.hunk.lines[*line].line.body);
        let mut new: Vec<_> = (0..self.sent.len()).filter(is_new).collect();
        if new.len() > 5 {
            new.drain(3..new.len() - 2);
        }
        let best_for = |line: usize| {
            let body = self.hunk.lines[line].line.body;
            let namesake = shape::name(body).and_then(|name| self.file.head_named(name));
            let places = self.file.vocabulary().lines_like(body).into_iter().chain(namesake);
            let mut scored: Vec<_> = places.map(|at| (self.likeness(line, at), at)).filter(|it| it.0 > EVEN).collect();
            scored.sort_by(|a, b| b.0.total_cmp(&a.0));
            scored.dedup();
            scored.into_iter().take(4).map(move |(_, at)| (line, at))
        };
        new.into_iter().flat_map(best_for).collect()
    }
}

impl Scores for Scorer<'_> {
    const PER_LINE: f32 = 0.3;
    const HAS_REMOVED: bool = true;

    fn pair(&self, line: usize, at: usize) -> Pair {
        let (text, sent, ours) = (&self.file.text, &self.sent[line], &self.hunk.lines[line]);
        let is_level = text.lines[at].depth() - ours.line.depth() == self.shift;
        if sent.id == Some(text.ids[at]) {
            if !is_level && shape::closes(ours.line.body) && shape::is_filler(ours.line.body) && !self.is_explicit {
                return Pair::NONE;
            }
            let holds = sent.holds && (!shape::is_filler(ours.line.body) || is_level && self.close_alike(line, at));
            let gain = sent.worth
                * sent.share
                * if sent.holds != holds {
                    0.1
                } else if is_level {
                    1.0
                } else {
                    0.6
                };
            return Pair { gain, risk: (!holds).then_some(if sent.holds { 0.5 } else { 0.0 }) };
        }
        if ours.sign == Sign::Minus || ours.line.body == text.lines[at].body {
            return Pair::NONE;
        }
        let likeness = if sent.id.is_some() || self.is_explicit { 0.0 } else { self.likeness(line, at) };
        if likeness <= EVEN {
            return Pair { gain: -UNLIKE, risk: Some(self.risk(at).min(SLOPE * (EVEN - likeness))) };
        }
        // In a list every item is like the next, so a line must be more like this one than like its neighbours.
        let neighbours = (at.saturating_sub(3)..text.len().min(at + 4)).filter(|&other| other != at);
        let rival = neighbours.map(|other| self.likeness(line, other)).fold(0.0, f32::max);
        let is_namesake = shape::are_one_statement(text.lines[at].body, ours.line.body)
            && (text.lines[at].indent.is_empty() || self.file.heads_block(at));
        let lead = (SLOPE * (likeness - EVEN)).min(2.0 * SLOPE * (likeness - rival - 0.1)).max(-3.5);
        let lead = if is_namesake { lead.max(0.0) + SINGULAR } else { lead } - if is_level { 0.0 } else { 2.0 };
        let gain = (lead.min(0.8 * sent.worth + if is_namesake { SINGULAR } else { 0.0 }) * sent.share).max(-UNLIKE);
        Pair { gain, risk: (lead < 3.0 || !sent.holds).then_some((-lead).max(0.0)) }
    }

    fn risk(&self, at: usize) -> f32 {
        if shape::is_filler(self.file.text.lines[at].body) { 0.5 } else { (4.0 - 4.0 * self.found_again(at)).max(0.3) }
    }
}
