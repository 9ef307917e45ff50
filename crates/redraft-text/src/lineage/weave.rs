//! Every line that a file has had, in one order, and what happened to each.

use foldhash::HashSet;

use super::{
    Author,
    align::Relation,
    commas::Commas,
    text::{Balance, Text},
};

/// A line's place in [`Weave::lines`].
pub(super) type Id = usize;

#[derive(Debug, Clone)]
pub(super) enum What {
    /// It was written or revived, by this hunk.
    Added(usize),
    Removed(usize),
    /// Only its style changed, from this.
    Restyled(Text),
    /// This ghost marks where it was.
    Moved(Id),
}

#[derive(Debug, Clone)]
pub(super) struct Event {
    /// The version that it led to.
    pub version: usize,
    /// The version whose work it is: an earlier one, where it only puts that work back.
    pub credit: usize,
    /// For a removal that only repeats an earlier one, that one's hunk.
    pub repeats: Option<usize>,
    pub is_own: bool,
    pub what: What,
}

impl Event {
    pub fn hunk(&self) -> Option<usize> {
        if let What::Added(hunk) | What::Removed(hunk) = self.what { Some(hunk) } else { None }
    }
}

#[derive(Debug, Clone)]
pub(super) struct Line {
    /// As it last was.
    pub text: Text,
    /// The first version that has it. A ghost, and a line that only a target has, are in none.
    pub born: Option<usize>,
    /// The line that it was reworded or rewrapped from, at any remove; else itself.
    pub kin: Id,
    /// The line that took its place, and that it stays in front of.
    pub heir: Option<Id>,
    /// The kin of each line that it has belonged to, the latest last.
    pub parents: Vec<Option<Id>>,
    /// Whether it has ever had nothing below it.
    pub was_bare: bool,
    pub commas: Commas,
    pub events: Vec<Event>,
}

impl Line {
    pub fn new(id: Id, text: Text, born: Option<usize>) -> Self {
        Self {
            text,
            born,
            kin: id,
            heir: None,
            parents: Vec::new(),
            was_bare: false,
            commas: Commas::default(),
            events: Vec::new(),
        }
    }

    pub fn parent(&self) -> Option<Id> {
        self.parents.last().copied().flatten()
    }

    /// The events by which it came and went.
    pub fn turns(&self) -> impl DoubleEndedIterator<Item = &Event> {
        self.events.iter().filter(|event| event.hunk().is_some())
    }

    /// The event that wrote it, unless the first version has it.
    pub fn birth(&self) -> Option<&Event> {
        self.events.first().filter(|_| self.born != Some(0))
    }

    /// The event that removed it, if it is gone, and the hunk that first did so.
    pub fn death(&self) -> Option<(&Event, usize)> {
        let last = self.turns().next_back()?;
        if let What::Removed(hunk) = last.what { Some((last, last.repeats.unwrap_or(hunk))) } else { None }
    }

    pub fn is_in(&self, version: usize) -> bool {
        let last = self.turns().rfind(|event| event.version <= version);
        self.born.is_some_and(|born| born <= version) && !last.is_some_and(|last| matches!(last.what, What::Removed(_)))
    }

    pub fn is_live(&self) -> bool {
        self.is_in(usize::MAX)
    }

    pub fn text_in(&self, version: usize) -> &Text {
        self.restylings().find(|(event, ..)| event.version > version).map_or(&self.text, |(_, before, _)| before)
    }

    /// Each change of style, with the text before and after it.
    pub fn restylings(&self) -> impl Iterator<Item = (&Event, &Text, &Text)> {
        let mut events = self.events.iter().filter_map(|event| match &event.what {
            What::Restyled(before) => Some((event, before)),
            _ => None,
        });
        let mut next = events.next();
        std::iter::from_fn(move || {
            let (event, before) = std::mem::replace(&mut next, events.next())?;
            Some((event, before, next.map_or(&self.text, |next| next.1)))
        })
    }

    pub fn moves(&self) -> impl Iterator<Item = (&Event, Id)> {
        self.events
            .iter()
            .filter_map(|event| if let What::Moved(ghost) = event.what { Some((event, ghost)) } else { None })
    }
}

#[derive(Debug, Clone)]
pub(super) struct Hunk {
    pub version: usize,
    pub removed: Vec<Id>,
    pub added: Vec<Id>,
    /// Lines elsewhere that may be the removed ones.
    pub echoes: Vec<Id>,
    pub relation: Relation,
}

#[derive(Debug, Clone)]
pub(super) struct Version {
    pub author: Author,
    /// A hash of its text.
    pub digest: u64,
    /// The earlier version that it brought back whole.
    pub restores: Option<usize>,
    /// Whether it looks like a formatter's work.
    pub is_formatting: bool,
    pub is_cancelled: bool,
    pub balance: Balance,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Weave {
    pub lines: Vec<Line>,
    pub hunks: Vec<Hunk>,
    pub versions: Vec<Version>,
    /// Whether anyone else has made a version after the first.
    pub has_others: bool,
    /// All lines, living or not.
    pub order: Vec<Id>,
    /// The last version.
    pub live: Vec<Id>,
    /// The order as it was before each version that changed it.
    pub earlier_orders: Vec<(usize, Vec<Id>)>,
}

/// Which events a view is about.
pub(super) type Choose<'a> = &'a dyn Fn(Id, &Event) -> bool;

impl Weave {
    pub fn last(&self) -> usize {
        self.versions.len() - 1
    }

    pub fn is_blank(&self, id: Id) -> bool {
        self.lines[id].text.is_blank()
    }

    pub fn lines_in(&self, version: usize) -> Vec<Id> {
        let order =
            self.earlier_orders.iter().find(|(until, _)| *until > version).map_or(&self.order, |found| &found.1);
        order.iter().copied().filter(|id| self.lines[*id].is_in(version)).collect()
    }

    pub fn texts_in(&self, ids: &[Id], version: usize) -> Vec<Text> {
        ids.iter().map(|id| self.lines[*id].text_in(version).clone()).collect()
    }

    /// Where each line is in the order.
    pub fn places(&self) -> Vec<usize> {
        let mut places = vec![0; self.lines.len()];
        self.order.iter().enumerate().for_each(|(at, id)| places[*id] = at);
        places
    }

    /// All lines from the first of `ids` to the last.
    pub fn span(&self, places: &[usize], ids: &[Id]) -> &[Id] {
        let places = || ids.iter().map(|id| places[*id]);
        places().min().zip(places().max()).map_or(&[], |(first, last)| &self.order[first..=last])
    }

    /// Each run of blank lines in the last version, with the lines on either side of it.
    pub fn blank_runs(&self) -> impl Iterator<Item = (&[Id], Vec<Id>)> {
        let mut end = 0;
        self.live.chunk_by(|a, b| self.is_blank(*a) == self.is_blank(*b)).filter_map(move |run| {
            let before = self.live[..end].last();
            end += run.len();
            self.is_blank(run[0]).then(|| (run, before.into_iter().chain(self.live.get(end)).copied().collect()))
        })
    }

    /// Whether it is a blank line that a formatter has added.
    pub fn is_spacing(&self, id: Id) -> bool {
        self.is_blank(id)
            && self.lines[id].birth().is_some_and(|birth| {
                let added = birth.hunk().map_or(&[][..], |hunk| &self.hunks[hunk].added);
                self.versions[birth.version].is_formatting && added.iter().all(|id| self.is_blank(*id))
            })
    }

    /// The event by which `hunk` added or removed a line.
    pub fn event(&self, id: Id, hunk: usize) -> Option<&Event> {
        self.lines[id].events.iter().rfind(|event| event.hunk() == Some(hunk))
    }

    pub fn is_chosen(&self, hunk: usize, choose: Choose<'_>) -> bool {
        let Hunk { added, removed, .. } = &self.hunks[hunk];
        added
            .iter()
            .chain(removed)
            .any(|id| self.event(*id, hunk).is_some_and(|event| event.credit == event.version && choose(*id, event)))
    }

    /// What `hunk` wrote in place of the lines that it removed.
    pub fn written(&self, hunk: usize) -> impl Iterator<Item = Id> {
        let Hunk { version, added, echoes, .. } = &self.hunks[hunk];
        added.iter().chain(echoes).copied().filter(|id| self.lines[*id].born == Some(*version) && !self.is_blank(*id))
    }

    /// For each hunk, whether a line that it wrote is `wanted`, or has become one by removals that `pass`.
    pub fn leads_to(&self, wanted: impl Fn(Id) -> bool, pass: Choose<'_>) -> Vec<bool> {
        let mut leads = vec![false; self.hunks.len()];
        for hunk in (0..self.hunks.len()).rev() {
            let goes_on = |id: Id| self.lines[id].death().is_some_and(|(death, next)| pass(id, death) && leads[next]);
            leads[hunk] = self.written(hunk).any(|id| wanted(id) || goes_on(id));
        }
        leads
    }

    /// Those lines, for one hunk, and the hunks on the way to them.
    pub fn successors(&self, hunk: usize, wanted: impl Fn(Id) -> bool, pass: Choose<'_>) -> (Vec<Id>, Vec<usize>) {
        let (mut found, mut hunks, mut seen) = (Vec::new(), vec![hunk], HashSet::from_iter([hunk]));
        let mut next = 0;
        while let Some(&hunk) = hunks.get(next) {
            for id in self.written(hunk) {
                match self.lines[id].death() {
                    _ if wanted(id) => found.push(id),
                    Some((death, hunk)) if pass(id, death) && seen.insert(hunk) => hunks.push(hunk),
                    _ => {}
                }
            }
            next += 1;
        }
        (found, hunks)
    }

    /// For a hunk that a redo is to take back: the older lines that someone has since put in place of its own.
    pub fn usurpers(&self, index: usize) -> Vec<Id> {
        let hunk = &self.hunks[index];
        let added =
            hunk.added.iter().filter(|_| self.versions[hunk.version].author == Author::Reversal { is_inside: false });
        let deaths = added.filter_map(|id| self.lines[*id].death()).filter(|(death, _)| !death.is_own);
        let deaths: HashSet<_> = deaths.filter_map(|(death, _)| death.hunk()).collect();
        let is_usurper = |id: &Id| self.lines[*id].is_live() && !self.is_blank(*id) && !hunk.removed.contains(id);
        deaths.into_iter().flat_map(|death| &self.hunks[death].added).copied().filter(is_usurper).collect()
    }

    /// For each hunk, whether it is chosen but someone has thrown it away, so that what it removed is no longer its doing.
    pub fn void_hunks(&self, choose: Choose<'_>) -> Vec<bool> {
        let mut is_skipped = vec![false; self.versions.len()];
        let mut at = self.last();
        while at > 0 {
            let Version { author, restores, .. } = self.versions[at];
            let to = restores.filter(|_| author == Author::Other).unwrap_or(at - 1);
            is_skipped[to + 1..at].fill(true);
            at = to;
        }
        let survives = self.leads_to(|id| self.lines[id].is_live(), &|_, _| true);
        let mut void = vec![false; self.hunks.len()];
        for (index, hunk) in self.hunks.iter().enumerate().rev().filter(|(index, _)| self.is_chosen(*index, choose)) {
            let is_thrown = |id: &Id| {
                let death = self.lines[*id].death();
                death.is_some_and(|(death, by)| if choose(*id, death) { void[by] } else { !survives[by] })
            };
            let mut added = hunk.added.iter().filter(|id| !self.is_blank(**id)).peekable();
            let replaces = added.peek().is_some();
            let lost_its_block = || {
                let head = hunk.removed.iter().find(|id| !self.is_blank(**id)).and_then(|id| self.lines[*id].parent());
                let death = head.and_then(|head| Some((head, self.lines[head].death()?)));
                death.is_some_and(|(head, (death, by))| !choose(head, death) && !survives[by])
            };
            let is_back = || {
                !replaces
                    && hunk
                        .removed
                        .iter()
                        .any(|id| self.lines[*id].death().is_some_and(|it| it.0.repeats == Some(index)))
            };
            void[index] = added.all(is_thrown)
                && !is_back()
                && self.usurpers(index).is_empty()
                && (is_skipped[hunk.version] || replaces && (hunk.relation != Relation::Replaced || lost_its_block()));
        }
        void
    }

    /// The lines whose chosen changes someone else has thrown away.
    pub fn discarded(&self, choose: Choose<'_>) -> Vec<Id> {
        let survives = self.leads_to(|id| self.lines[id].is_live(), &|_, _| true);
        let is_discarded = |(id, line): &(Id, &Line)| {
            let own = line.turns().rfind(|event| choose(*id, event));
            match (own.map(|event| &event.what), line.death()) {
                (Some(What::Added(_)), Some((_, by))) => {
                    line.birth().is_some_and(|it| choose(*id, it)) && !survives[by]
                }
                (Some(What::Removed(_)), None) => line.turns().next_back().is_some_and(|last| !last.is_own),
                _ => false,
            }
        };
        self.lines
            .iter()
            .enumerate()
            .filter(|(_, line)| !line.text.is_blank())
            .filter(is_discarded)
            .map(|(id, _)| id)
            .collect()
    }

    /// The version that first had a line's words, and whether they are the session's.
    pub fn writer(&self, id: Id) -> (usize, bool) {
        let Some(birth) = self.lines[id].birth() else { return (0, false) };
        let hunk = birth.hunk().map(|hunk| &self.hunks[hunk]).filter(|hunk| hunk.relation == Relation::Rewrapped);
        let writers = hunk.into_iter().flat_map(|hunk| &hunk.removed).map(|id| self.writer(*id));
        // Where several people's words were joined, a person's count first.
        writers
            .max_by_key(|&(version, is_own)| (version > 0 && !is_own, version))
            .unwrap_or((birth.credit, birth.is_own))
    }
}
