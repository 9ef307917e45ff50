//! Pairs lines that a formatter has broken or joined.

use std::{borrow::Cow, ops::Range};

use foldhash::HashMap;

use super::{Aligner, Side};
use crate::lineage::text::{Balance, Kind, TELLING_WORDS};

/// The most lines that one statement is taken to have.
const LINES: usize = 200;
/// How many lines of closing brackets a statement may end in.
const CLOSERS: usize = 5;
/// How many lines that begin alike are tried.
const TRIES: usize = 8;

/// Some lines of one side, and how far their words have been matched.
struct Reading<'a> {
    side: &'a Side<'a>,
    lines: Range<usize>,
    /// The rest of the last line, backwards.
    unread: Vec<Cow<'a, [u8]>>,
    /// Whether its lines have only brackets, which then count as its words.
    is_bare: bool,
}

impl<'a> Reading<'a> {
    fn new(side: &'a Side<'a>, at: usize) -> Option<Self> {
        let mut reading = Self { side, lines: at..at, unread: Vec::new(), is_bare: side.texts[at].flow().is_empty() };
        reading.take_line().map(|()| reading)
    }

    fn may_take(&self, at: usize) -> bool {
        let is_comment = |at: usize| self.side.texts[at].kind == Kind::Comment;
        self.side.texts.get(at).is_some_and(|text| !text.is_blank())
            && self.side.span[at] == 1
            && is_comment(at) == is_comment(self.lines.start)
            && self.lines.len() < LINES
    }

    fn take_line(&mut self) -> Option<()> {
        self.may_take(self.lines.end).then_some(())?;
        let text = &self.side.texts[self.lines.end];
        self.unread = Some(text.flow()).filter(|words| !self.is_bare || words.is_empty())?;
        if self.is_bare {
            self.unread = text.brackets();
        }
        self.unread.reverse();
        self.lines.end += 1;
        Some(())
    }

    fn next(&mut self) -> Option<Cow<'a, [u8]>> {
        while self.unread.is_empty() {
            self.take_line()?;
        }
        self.unread.pop()
    }

    /// The ways to add neighbouring lines that have no words: the lines then, what they leave open, and a cost.
    fn extensions(&self) -> Vec<(Range<usize>, (Balance, bool), usize)> {
        let (texts, Range { start, end }) = (self.side.texts, self.lines.clone());
        let is_bare = |at: &usize| self.may_take(*at) && texts[*at].flow().is_empty();
        let after = (end..end + CLOSERS).take_while(is_bare).count();
        let before = start.checked_sub(1).filter(is_bare).map(|first| first..end);
        let describe = |lines: Range<usize>| {
            let quotes = texts[lines.clone()].iter().flat_map(|text| &text.bytes).filter(|byte| b"'\"".contains(byte));
            let open = (texts[lines.clone()].iter().map(|text| text.balance).sum(), quotes.count() % 2 == 1);
            let added = lines.clone().filter(|at| !self.lines.contains(at));
            (lines, open, added.map(|at| if self.side.is_free(at) { 1 } else { 2 * CLOSERS }).sum())
        };
        (end..=end + after).map(|end| start..end).chain(before).map(describe).collect()
    }

    /// The lines that are paired already, unless one is surely a line outside `other`.
    fn paired(&self, other: &Self) -> Option<Vec<(usize, usize)>> {
        let pairs: Vec<_> = self.lines.clone().filter_map(|at| Some((at, self.side.partner[at]?))).collect();
        let yields = |(at, partner): &(usize, usize)| {
            other.side.span[*partner] == 1
                && (other.lines.contains(partner) || self.side.texts[*at].words < TELLING_WORDS)
        };
        pairs.iter().all(yields).then_some(pairs)
    }
}

impl Aligner<'_> {
    pub(super) fn pair_wraps(&mut self) {
        // A head that was paired for its block's sake may be only a part of a statement that is wrapped anew.
        let pairs = self.old.partner.iter().enumerate().filter_map(|(old, new)| Some((old, (*new)?)));
        let heads: Vec<_> = pairs.filter(|(old, new)| !self.same_key(*old, *new)).collect();
        heads.iter().for_each(|(old, _)| self.unpair(*old));
        for gap in self.replacements() {
            let (old_texts, new_texts) = (self.old.texts, self.new.texts);
            let mut starts = HashMap::<_, Vec<_>>::default();
            gap.new
                .iter()
                .for_each(|new| starts.entry(new_texts[*new].flow().into_iter().next()).or_default().push(*new));
            let mut reached = 0;
            for old in gap.old {
                let Some(news) = starts.get(&old_texts[old].flow().into_iter().next()) else { continue };
                let mut later = news[news.partition_point(|new| *new < reached)..].iter().take(TRIES);
                if let Some(new) = later.find(|new| self.are_free(old, **new) && self.pair_wrap(old, **new)) {
                    reached = new + 1;
                }
            }
        }
        for (old, new) in heads {
            if self.are_free(old, new) && !self.pair_wrap(old, new) {
                self.pair(old, new);
            }
        }
    }

    fn pair_wrap(&mut self, old: usize, new: usize) -> bool {
        let Some(([olds, news], undone)) = self.find_wrap(old, new) else { return false };
        undone.into_iter().for_each(|old| self.unpair(old));
        for (side, lines) in [(&mut self.old, &olds), (&mut self.new, &news)] {
            side.span[lines.clone()].fill(0);
            side.span[lines.start] = lines.len();
        }
        self.pair(olds.start, news.start);
        true
    }

    /// The fewest lines from these on that have the same words, and the old lines whose pairs must go for them.
    fn find_wrap(&self, old: usize, new: usize) -> Option<([Range<usize>; 2], Vec<usize>)> {
        let (mut old, mut new) = (Reading::new(&self.old, old)?, Reading::new(&self.new, new)?);
        (!old.unread.is_empty() && !new.unread.is_empty()).then_some(())?;
        while !old.unread.is_empty() || !new.unread.is_empty() || !Self::balance(&mut old, &mut new) {
            (old.next()? == new.next()?).then_some(())?;
        }
        let undone =
            old.paired(&new)?.into_iter().map(|pair| pair.0).chain(new.paired(&old)?.into_iter().map(|pair| pair.1));
        (old.lines.len() + new.lines.len() > 2).then(|| ([old.lines.clone(), new.lines.clone()], undone.collect()))
    }

    /// Whether both leave the same brackets and quotes open, once they have taken the wordless lines that they need.
    fn balance(old: &mut Reading<'_>, new: &mut Reading<'_>) -> bool {
        let (olds, news) = (old.extensions(), new.extensions());
        let pairs = olds.iter().flat_map(|old| news.iter().map(move |new| (old, new)));
        let best = pairs.filter(|(old, new)| old.1 == new.1).min_by_key(|(old, new)| old.2 + new.2);
        best.map(|(olds, news)| (old.lines, new.lines) = (olds.0.clone(), news.0.clone())).is_some()
    }
}
