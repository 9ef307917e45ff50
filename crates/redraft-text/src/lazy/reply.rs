//! Finds the edit's hunks in a model's reply, which then bears witness to where they go in the file.

use std::ops::Range;

use foldhash::HashSet;

use super::chain::{self, Link, Side, Wanted};
use super::choose::{Choice, Ranking};
use super::edit::{EditHunk, EditLine, Sign};
use super::file::File;
use super::kinship::Kinship;
use super::rejection::Rejection;
use super::text::{Line, Text};
use super::{loss, shape};

/// What the reply's agreement with one end of a window is worth. It outweighs doubt, but not firm context.
const TRUST: f32 = 5.0;
/// How many of the reply's lines beside a hunk are compared with the file's.
const NEIGHBOURS: usize = 6;
/// How far into a neighbouring piece to look for a line that tells where this one is.
const BORROWED: usize = 8;

/// A hunk, or the part of one that the reply has in one piece.
pub(super) struct Piece<'a> {
    pub hunk: EditHunk<'a>,
    /// Where the reply has each of its lines. A `-` line has no place.
    pub places: Vec<Option<usize>>,
}

impl Piece<'_> {
    pub fn span(&self) -> Option<Range<usize>> {
        let mut places = self.places.iter().flatten();
        let first = *places.next()?;
        Some(first..places.next_back().unwrap_or(&first) + 1)
    }
}

/// What the reply has on either side of a piece.
pub(super) struct Witness<'a> {
    /// The lines up to the neighbouring pieces.
    before: &'a [Line<'a>],
    after: &'a [Line<'a>],
    /// Where in the file those lines end and begin, if that can be told.
    pub start: Option<usize>,
    pub end: Option<usize>,
    /// Set if this piece is the whole edit and has no new line, so that it means nothing unless it deletes.
    pub must_delete: bool,
}

impl<'a> Witness<'a> {
    /// `span` is the piece in the reply, and `room` reaches to the pieces on either side.
    pub fn new(
        file: &Text<'_>,
        reply: &'a Text<'a>,
        span: Range<usize>,
        room: Range<usize>,
        must_delete: bool,
    ) -> Self {
        let (before, after) = (&reply.lines[room.start..span.start], &reply.lines[span.end..room.end]);
        let only_place = |(distance, line): (usize, &Line<'_>)| match file.find(line.body) {
            &[at] => Some((at, distance)),
            _ => None,
        };
        // A neighbouring piece's context serves too, if it lies close.
        let is_known = |(distance, line): &(usize, &Line<'_>), room: usize| *distance < room || file.has(line.body);
        let above = reply.lines[..span.start].iter().rev().take(before.len() + BORROWED).enumerate();
        let below = reply.lines[span.end..].iter().take(after.len() + BORROWED).enumerate();
        let start = above.take_while(|line| is_known(line, before.len())).find_map(only_place);
        let end = below.take_while(|line| is_known(line, after.len())).find_map(only_place);
        let start = start.map(|(at, distance)| at + distance + 1).or((room.start == 0).then_some(before.len()));
        let end = end.and_then(|(at, distance)| at.checked_sub(distance));
        let end = end.or(file.len().checked_sub(after.len()).filter(|_| room.end == reply.len()));
        let start = start.filter(|&at| at <= file.len());
        Witness { before, after, start, end, must_delete }
    }

    /// How well the reply agrees with a window that has this end at `boundary`.
    pub fn favour(&self, file: &Text<'_>, side: Side, boundary: usize) -> f32 {
        let agrees = |(ours, theirs): &(&Line<'_>, &Line<'_>)| ours.body == theirs.body;
        let (count, agreed, expected) = match side {
            Side::Head => {
                let pairs = file.lines[..boundary].iter().rev().zip(self.before.iter().rev());
                (self.before.len(), pairs.take(NEIGHBOURS).take_while(agrees).count(), self.start)
            }
            Side::Tail => {
                let pairs = file.lines[boundary..].iter().zip(self.after);
                (self.after.len(), pairs.take(NEIGHBOURS).take_while(agrees).count(), self.end)
            }
        };
        match expected {
            Some(expected) if expected == boundary => TRUST,
            _ => 0.8 * TRUST * (agreed as f32 / count.clamp(1, NEIGHBOURS) as f32).powi(2),
        }
    }

    /// Where the first and last lines of a piece of `length` lines are expected in the file.
    pub fn guides(&self, length: usize) -> Vec<(usize, usize)> {
        self.start.map(|at| (0, at)).into_iter().chain(self.end.map(|at| (length, at))).collect()
    }
}

/// Finds every hunk in the reply, and cuts it where the reply keeps lines that the edit left out without a marker.
pub(super) fn locate<'a>(
    file: &File<'_>,
    hunks: &[EditHunk<'a>],
    reply: &Text<'_>,
) -> Result<Vec<Piece<'a>>, Rejection> {
    let seams = new_seams(&file.text, reply);
    let found: Vec<Vec<(Choice, Vec<Link>)>> = hunks.iter().map(|hunk| find(file, hunk, reply, &seams)).collect();
    let choices = found.iter().filter(|found| !found.is_empty());
    let choices: Vec<Vec<Choice>> =
        choices.map(|found| found.iter().map(|(choice, _)| choice.clone()).collect()).collect();
    let mut picks = if choices.is_empty() { Vec::new() } else { Ranking::new(&choices).best }.into_iter();
    let mut pieces = Vec::new();
    for (hunk, found) in hunks.iter().zip(&found) {
        let chain = found.first().and_then(|_| picks.next()).map_or(&[][..], |pick| &found[pick].1);
        cut(file, hunk, reply, chain, &mut pieces)?;
    }
    Ok(pieces)
}

/// For each position in the reply, how many pairs of neighbours before it are not neighbours in the file.
fn new_seams(file: &Text<'_>, reply: &Text<'_>) -> Vec<u32> {
    let pairs: HashSet<(u32, u32)> = file.ids.windows(2).map(|pair| (pair[0], pair[1])).collect();
    let ids: Vec<Option<u32>> = reply.lines.iter().map(|line| file.id(line.body)).collect();
    let is_new = |pair: &[Option<u32>]| pair[0].zip(pair[1]).is_none_or(|pair| !pairs.contains(&pair));
    let counts = ids.windows(2).scan(0, |count, pair| {
        *count += u32::from(is_new(pair));
        Some(*count)
    });
    std::iter::once(0).chain(counts).collect()
}

/// The places in the reply that hold the hunk, or most of it.
fn find(file: &File<'_>, hunk: &EditHunk<'_>, reply: &Text<'_>, seams: &[u32]) -> Vec<(Choice, Vec<Link>)> {
    let written = hunk.lines.iter().filter(|line| line.sign != Sign::Minus).enumerate();
    let gain = |line: &EditLine<'_>| if file.text.has(line.line.body) { 12.0 } else { 30.0 };
    let wanted: Vec<Wanted<'_>> =
        written.map(|(index, line)| Wanted { index, line: line.line, gain: gain(line) }).collect();
    let mut links = chain::links(reply, &wanted, &[]).links;
    // Depth is judged later; here it would only break a chain in two.
    links.iter_mut().for_each(|link| link.shift = 0);
    let place = |chain: Vec<Link>| {
        let span = chain.first()?.at..chain.last()?.at + 1;
        let steps: f32 = chain.windows(2).map(|pair| chain::step_cost(&pair[0], &pair[1])).sum();
        let is_changed = seams[span.start.saturating_sub(1)] < seams[span.end.min(seams.len() - 1)];
        let score = chain.iter().map(|link| link.gain).sum::<f32>() - steps + if is_changed { 3.0 } else { 0.0 };
        Some(((span, score), chain))
    };
    chain::best(links, |_, _| 0.0).into_iter().filter_map(place).collect()
}

/// Cuts a hunk into the pieces that `chain` finds unbroken in the reply, and accounts for each line that it misses.
fn cut<'a>(
    file: &File<'_>,
    hunk: &EditHunk<'a>,
    reply: &Text<'_>,
    chain: &[Link],
    pieces: &mut Vec<Piece<'a>>,
) -> Result<(), Rejection> {
    let mut kinship = Kinship::new(file, hunk);
    let sent: HashSet<&str> = hunk.lines.iter().map(|line| line.line.body).collect();
    let mut links = chain.iter().peekable();
    let mut piece = Piece { hunk: EditHunk::default(), places: Vec::new() };
    let (mut written, mut previous) = (0, None);
    let number_above = |index: usize| index.checked_sub(1).map(|above| hunk.lines[above].line.number);
    for (index, line) in hunk.lines.iter().enumerate() {
        let (mut line, mut place) = (*line, None);
        if line.sign != Sign::Minus {
            place = links.next_if(|link| link.line == written).map(|link| link.at);
            let following = links.peek().map(|link| link.at);
            let expected =
                previous.map(|at| at + 1).or(links.peek().and_then(|link| link.at.checked_sub(link.line - written)));
            written += 1;
            let next = links.peek().filter(|link| link.line == written).map(|link| link.at);
            let above = previous.filter(|_| piece.hunk.lines.last().map(|l| l.line.number) == number_above(index));
            let between = above.zip(next).and_then(|(above, next)| reply.lines.get(above + 1..next)).unwrap_or(&[]);
            if place.is_none() {
                let theirs = expected.filter(|&at| following.is_none_or(|next| at < next));
                match theirs.filter(|&at| reply.lines.get(at).is_some_and(|theirs| is_mistyped(file, &line, theirs))) {
                    Some(at) => {
                        // The reply has the file's own line here, so the hunk is cut around it.
                        previous = Some(at);
                        finish(&mut piece, 0, pieces);
                        continue;
                    }
                    None if line.aside.is_some() => continue,
                    None if stands_for(file, hunk, index, between, &mut kinship) => continue,
                    None => return Err(Rejection::line_missing(line.line.number)),
                }
            }
        }
        if let Some(kept) =
            previous.zip(place).map(|(previous, place)| previous + 1..place).filter(|kept| !kept.is_empty())
        {
            let is_surplus = |line: &&Line<'_>| {
                !file.text.has(line.body) || (sent.contains(line.body) && file.text.find(line.body).len() == 1)
            };
            if let Some(line) = reply.lines[kept.clone()].iter().find(is_surplus) {
                return Err(Rejection::line_invented(line.number));
            }
            check_kept(file, hunk, index, &reply.lines[kept], &mut kinship)?;
            finish(&mut piece, line.blanks_before, pieces);
        }
        line.aside = None;
        piece.hunk.lines.push(line);
        piece.places.push(place);
        previous = place.or(previous);
    }
    finish(&mut piece, hunk.blanks_after, pieces);
    Ok(())
}

/// Whether the hunk's line `index` is a comment that the reply took for a marker, keeping the code `kept` in its place.
fn stands_for(
    file: &File<'_>,
    hunk: &EditHunk<'_>,
    index: usize,
    kept: &[Line<'_>],
    kinship: &mut Kinship<'_>,
) -> bool {
    let mut own = kept.iter().filter_map(|line| file.text.find(line.body).first());
    loss::may_be_placeholder(file, &hunk.lines[index])
        && kept.iter().any(|line| !shape::is_comment(line.body) && !shape::is_filler(line.body))
        && !own.any(|&at| loss::rewords(file, at, index, hunk, kinship))
}

fn finish<'a>(piece: &mut Piece<'a>, blanks_after: usize, pieces: &mut Vec<Piece<'a>>) {
    if !piece.places.is_empty() {
        let hunk = EditHunk { blanks_after, ..std::mem::take(&mut piece.hunk) };
        pieces.push(Piece { hunk, places: std::mem::take(&mut piece.places) });
    }
}

/// Whether `sent` is only a loose copy of `theirs`, a line of the file that the reply kept in its place.
fn is_mistyped(file: &File<'_>, sent: &EditLine<'_>, theirs: &Line<'_>) -> bool {
    fn essence(body: &str) -> impl Iterator<Item = char> {
        let plain = |c: char| if matches!(c, '\'' | '‘' | '’' | '“' | '”') { '"' } else { c };
        shape::without_remark(body).trim_end_matches([',', ';']).chars().filter(|c| !c.is_whitespace()).map(plain)
    }
    let is_loose = essence(sent.line.body).eq(essence(theirs.body));
    sent.sign == Sign::Plain && is_loose && file.text.has(theirs.body)
}

/// Refuses lines that the reply has inside a hunk, before its line `index`, unless a marker may have been left out.
fn check_kept(
    file: &File<'_>,
    hunk: &EditHunk<'_>,
    index: usize,
    kept: &[Line<'_>],
    kinship: &mut Kinship<'_>,
) -> Result<(), Rejection> {
    let number = hunk.lines[index].line.number;

    let is_new = |line: &EditLine<'_>| line.sign != Sign::Plain || !file.text.has(line.line.body);
    let only_deletes = hunk.is_all_known(&file.text);
    let mut is_rewritten = |line: usize, old: Option<&Line<'_>>| {
        let at = old.and_then(|old| file.text.find(old.body).first().filter(|_| !shape::is_filler(old.body)));
        is_new(&hunk.lines[line]) && at.is_some_and(|&at| kinship.replaces(at, line..line + 1) > 2.0)
    };
    if only_deletes || is_rewritten(index, kept.last()) || is_rewritten(index.saturating_sub(1), kept.first()) {
        return Err(Rejection::not_deleted(number));
    }
    Ok(())
}
