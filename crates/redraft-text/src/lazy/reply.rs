//! Finds the edit's hunks in a model's reply, which then bears witness to where they go in the file.

use std::ops::Range;

use foldhash::HashSet;

use super::align::{self, Pair, Scores, Side, Sweep};
use super::edit::{EditHunk, EditLine, Sign};
use super::file::File;
use super::placement::Link;
use super::rank::{Choice, Ranking};
use super::rejection::Rejection;
use super::text::{Line, Text};
use super::{doubt, shape};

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
}

impl<'a> Witness<'a> {
    /// `span` is the piece in the reply, and `room` reaches to the pieces on either side.
    pub fn new(file: &Text<'_>, reply: &'a Text<'a>, span: Range<usize>, room: Range<usize>) -> Self {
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
        Witness { before, after, start, end }
    }

    /// How well the reply agrees with a window that has this end at `boundary`, from 0 to 1.
    pub fn agreement(&self, file: &Text<'_>, side: Side, boundary: usize) -> f32 {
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
            Some(expected) if expected == boundary => 1.0,
            _ => 0.8 * (agreed as f32 / count.clamp(1, NEIGHBOURS) as f32).powi(2),
        }
    }
}

/// Finds every hunk in the reply, and cuts it where the reply keeps lines that the edit left out without a marker.
pub(super) fn locate<'a>(
    file: &File<'_>,
    hunks: &[EditHunk<'a>],
    reply: &Text<'_>,
) -> Result<Vec<Piece<'a>>, Rejection> {
    let seams = new_seams(&file.text, reply);
    let mut found: Vec<Vec<(Choice, Vec<Link>)>> = Vec::new();
    for hunk in hunks {
        let from = found.last().and_then(|it| it.first()).map_or(0, |((span, _), _)| span.end);
        found.push(find(file, hunk, reply, &seams, from));
    }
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

/// Scores a hunk's lines against the reply's, where only equal ones count, and new ones most.
struct Finder<'a> {
    reply: &'a Text<'a>,
    lines: Vec<(Option<u32>, f32)>,
}

impl Scores for Finder<'_> {
    const PER_LINE: f32 = 0.05;
    const HAS_REMOVED: bool = false;

    fn pair(&self, line: usize, at: usize) -> Pair {
        let (id, gain) = self.lines[line];
        if id == Some(self.reply.ids[at]) { Pair { gain, risk: None } } else { Pair::NONE }
    }

    fn risk(&self, _at: usize) -> f32 {
        0.0
    }
}

/// The places in the reply that hold the hunk, or most of it, best first. Those past `from` are looked at first.
fn find(
    file: &File<'_>,
    hunk: &EditHunk<'_>,
    reply: &Text<'_>,
    seams: &[u32],
    from: usize,
) -> Vec<(Choice, Vec<Link>)> {
    let describe = |it: &EditLine<'_>| {
        (
            reply.id(it.line.body).filter(|_| it.sign != Sign::Minus),
            if file.text.has(it.line.body) { 12.0 } else { 30.0 },
        )
    };
    let (finder, mut found) =
        (Finder { reply, lines: hunk.lines.iter().map(describe).collect() }, Vec::<(Choice, Vec<Link>)>::new());
    for (line, at) in align::seeds(reply, hunk, Sign::Minus, &(from..reply.len())) {
        if found.iter().any(|(_, chain)| chain.iter().any(|it| (it.line, it.at) == (line, at))) {
            continue;
        }
        let [head, tail] = [(Side::Head, (line, at)), (Side::Tail, (line + 1, at + 1))].map(|(side, corner)| {
            let sweep = Sweep::new((reply, hunk), &finder, side, corner, 0);
            let best = sweep.ends().reduce(|best, next| if next.1 > best.1 { next } else { best });
            best.map_or((Vec::new(), 0.0), |(boundary, score, _)| (sweep.anchors(boundary), score))
        });
        let chain = [head.0, Vec::from_iter(Link::between(reply, hunk, line, at)), tail.0].concat();
        let span = chain[0].at..chain[chain.len() - 1].at + 1;
        let is_changed = seams[span.start.saturating_sub(1)] < seams[span.end.min(seams.len() - 1)];
        found.push(((span, head.1 + finder.lines[line].1 + tail.1 + if is_changed { 3.0 } else { 0.0 }), chain));
    }
    found.sort_by(|a, b| b.0.1.total_cmp(&a.0.1));
    found
}

/// Cuts a hunk into the pieces that `chain` finds unbroken in the reply, and accounts for each line that it misses.
fn cut<'a>(
    file: &File<'_>,
    hunk: &EditHunk<'a>,
    reply: &Text<'_>,
    chain: &[Link],
    pieces: &mut Vec<Piece<'a>>,
) -> Result<(), Rejection> {
    let sent: HashSet<&str> = hunk.lines.iter().map(|line| line.line.body).collect();
    let mut links = chain.iter().peekable();
    let mut piece = Piece { hunk: EditHunk { above: hunk.above, ..EditHunk::default() }, places: Vec::new() };
    let mut previous = None;
    let written = |lines: Range<usize>| hunk.lines[lines].iter().filter(|it| it.sign != Sign::Minus).count();
    let number_above = |index: usize| index.checked_sub(1).map(|above| hunk.lines[above].line.number);
    for (index, line) in hunk.lines.iter().enumerate() {
        let (mut line, mut place) = (*line, None);
        if line.sign != Sign::Minus {
            place = links.next_if(|link| link.line == index).map(|link| link.at);
            let following = links.peek().map(|link| link.at);
            let expected = previous
                .map(|at| at + 1)
                .or_else(|| links.peek().and_then(|link| link.at.checked_sub(written(index..link.line))));
            let next = links.peek().filter(|link| link.line == index + 1).map(|link| link.at);
            let above = previous.filter(|_| piece.hunk.lines.last().map(|l| l.line.number) == number_above(index));
            let between = above.zip(next).and_then(|(above, next)| reply.lines.get(above + 1..next)).unwrap_or(&[]);
            if place.is_none() {
                let theirs = expected.filter(|&at| following.is_none_or(|next| at < next));
                match theirs.filter(|&at| reply.lines.get(at).is_some_and(|theirs| is_mistyped(file, &line, theirs))) {
                    Some(at) => {
                        // The reply has the file's own line here, so the hunk is cut around it.
                        previous = Some(at);
                        finish(&mut piece, 0, Some(line.line), pieces);
                        continue;
                    }
                    None if line.aside.is_some() => continue,
                    None if stands_for(file, &line, between) => continue,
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
            check_kept(file, hunk, index, &reply.lines[kept])?;
            finish(&mut piece, line.blanks_before, Some(line.line), pieces);
        }
        line.aside = None;
        piece.hunk.lines.push(line);
        piece.places.push(place);
        previous = place.or(previous);
    }
    finish(&mut piece, hunk.blanks_after, hunk.below, pieces);
    Ok(())
}

/// Whether `line` is a comment that the reply took for a marker, keeping the code `kept` in its place.
fn stands_for(file: &File<'_>, line: &EditLine<'_>, kept: &[Line<'_>]) -> bool {
    let is_reworded = |old: &Line<'_>| {
        line.line.body.ends_with(old.body) || shape::is_comment(old.body) && shape::are_alike(old.body, line.line.body)
    };
    doubt::may_be_placeholder(file, line)
        && kept.iter().any(|line| !shape::is_comment(line.body) && !shape::is_filler(line.body))
        && !kept.iter().any(is_reworded)
}

/// Ends a piece at `marker`, which may be a line that the reply shows to have had one above it.
fn finish<'a>(piece: &mut Piece<'a>, blanks_after: usize, marker: Option<Line<'a>>, pieces: &mut Vec<Piece<'a>>) {
    let done = std::mem::replace(&mut piece.hunk, EditHunk { above: marker, ..EditHunk::default() });
    if !piece.places.is_empty() {
        pieces.push(Piece {
            hunk: EditHunk { blanks_after, below: marker, ..done },
            places: std::mem::take(&mut piece.places),
        });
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
fn check_kept(file: &File<'_>, hunk: &EditHunk<'_>, index: usize, kept: &[Line<'_>]) -> Result<(), Rejection> {
    let is_rewritten = |line: usize, old: Option<&Line<'_>>| {
        let (EditLine { line, sign, .. }, old) = (&hunk.lines[line], old.map_or("", |it| it.body));
        let is_new = *sign != Sign::Plain || !file.text.has(line.body);
        is_new && (shape::are_one_statement(old, line.body) || kept.len() == 1 && shape::are_alike(old, line.body))
    };
    if hunk.is_all_known(&file.text)
        || is_rewritten(index, kept.last())
        || is_rewritten(index.saturating_sub(1), kept.first())
    {
        return Err(Rejection::not_deleted(hunk.lines[index].line.number));
    }
    Ok(())
}
