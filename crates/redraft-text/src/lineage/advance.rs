//! Adds a version to a weave.

use std::mem::discriminant;

use foldhash::{HashMap, HashSet};

use super::{
    Author,
    align::{Alignment, Relation, Slide, align},
    identify::{Identified, Revival},
    order::weave_in,
    stretch::Stretch,
    text::{Balance, Text},
    weave::{Event, Id, Line, Version, Weave, What},
};

/// A version that has been aligned, and is yet to be added.
pub(super) struct Next<'a> {
    stretch: &'a Stretch,
    author: Author,
    digest: u64,
    /// An earlier version with the same text, and its lines.
    restored: Option<(usize, Vec<Id>)>,
    pub alignment: Alignment,
}

impl Weave {
    pub fn prepare<'a>(&self, stretch: &'a Stretch, digest: u64, author: Author, slide: Slide) -> Next<'a> {
        let (old, texts) = (&self.live[stretch.replaces.clone()], &stretch.texts);
        let restored = self.restored(texts, digest, author);
        let known = restored.as_ref().map(|(_, ids)| {
            let places: HashMap<_, _> = self.live.iter().enumerate().map(|(at, id)| (*id, at)).collect();
            ids.iter().map(|id| places.get(id).copied()).collect::<Vec<_>>()
        });
        let alignment = align(&self.texts_in(old, usize::MAX), texts, known.as_deref(), slide);
        Next { stretch, author, digest, restored, alignment }
    }

    /// The latest version with this digest, if `author` can bring one back. It is then compared whole.
    pub fn twin(&self, digest: u64, author: Author) -> Option<usize> {
        (author != Author::Edit).then(|| self.versions.iter().rposition(|version| version.digest == digest))?
    }

    fn restored(&self, texts: &[Text], digest: u64, author: Author) -> Option<(usize, Vec<Id>)> {
        // An empty file has no lines to bring back.
        let version = self.twin(digest, author).filter(|_| !texts.is_empty())?;
        let ids = self.lines_in(version);
        let may_be_there = |id: &Id| self.lines[*id].is_live() || self.may_revive(author, &self.lines[*id]);
        (self.texts_in(&ids, version) == texts && ids.iter().all(may_be_there)).then_some((version, ids))
    }

    fn may_revive(&self, author: Author, line: &Line) -> bool {
        let Some((death, _)) = line.death() else { return false };
        let is_own = line.birth().is_some_and(|birth| birth.is_own);
        match author {
            Author::Command | Author::Reversal { .. } => true,
            // What was undone is no longer the session's, whoever types it again.
            Author::Other => !(is_own && matches!(self.versions[death.version].author, Author::Reversal { .. })),
            // It may only put back what it took of a person's, or what a person took of the base.
            Author::Edit => !is_own && line.birth().is_some() == death.is_own,
        }
    }

    pub fn advance(&mut self, Next { stretch, author, digest, restored, alignment }: Next<'_>) {
        let Stretch { replaces, texts } = stretch;
        let (version, first_new, old) = (self.versions.len(), self.lines.len(), self.live[replaces.clone()].to_vec());
        let lost: Balance = old.iter().map(|id| self.lines[*id].text.balance).sum();
        let restores = restored.as_ref().map(|found| found.0);
        let mut ids: Vec<_> = alignment.kept.iter().map(|at| at.map(|at| old[at])).collect();
        match restored {
            Some((_, earlier)) => ids = earlier.into_iter().map(Some).collect(),
            None if author == Author::Edit && !self.has_others => {}
            None => {
                let (may_return, is_expected) =
                    (|line: &Line| self.may_revive(author, line), matches!(author, Author::Reversal { .. }));
                self.revive((&old, texts), &alignment, &mut ids, &Revival { may_return: &may_return, is_expected });
            }
        }
        let Identified { ids, hunks, with_replaced } = self.identify((&old, texts), &alignment, ids, Some(version));
        let rest = self.versions.last().map(|last| last.balance.less(lost));
        let balance = texts.iter().map(|text| text.balance).chain(rest).sum();
        self.versions.push(Version { author, digest, restores, is_formatting: false, is_cancelled: false, balance });
        if version == 0 {
            (self.order, self.live) = (ids.clone(), ids);
            return;
        }

        self.has_others |= author == Author::Other;
        let mut is_formatting = hunks.iter().any(|hunk| hunk.relation == Relation::Rewrapped)
            || hunks.iter().flat_map(|hunk| hunk.added.iter().chain(&hunk.removed)).all(|id| self.is_blank(*id));
        let revived = || hunks.iter().flat_map(|hunk| &hunk.added).filter(|id| **id < first_new);
        let (revives, puts_back) =
            (revived().next().is_some(), restores.is_some() || revived().any(|id| self.writer(*id).1));
        for hunk in hunks {
            let index = self.hunks.len();
            hunk.removed.iter().for_each(|id| self.record(*id, What::Removed(index), puts_back));
            hunk.added.iter().for_each(|id| self.record(*id, What::Added(index), puts_back));
            self.hunks.push(hunk);
            self.note_repeats(index);
        }
        for (id, text) in ids.iter().zip(texts) {
            if self.lines[*id].text != *text {
                let before = std::mem::replace(&mut self.lines[*id].text, text.clone());
                is_formatting |= before.parts()[..2] != text.parts()[..2];
                self.record(*id, What::Restyled(before), false);
            }
        }
        self.versions[version].is_formatting = is_formatting;
        let mut movers: Vec<_> = old.iter().zip(&alignment.is_moved).filter(|it| *it.1).map(|it| *it.0).collect();
        if !movers.is_empty() {
            let placed: HashSet<_> = with_replaced.iter().collect();
            movers.retain(|id| placed.contains(id));
        }
        let fixed = [&self.live[..replaces.start], &with_replaced, &self.live[replaces.end..]].concat();
        self.reorder(&fixed, &movers, revives);
        self.live.splice(replaces.clone(), ids);
    }

    /// `puts_back` is set where earlier work comes back, as after `git stash pop`.
    fn record(&mut self, id: Id, what: What, puts_back: bool) {
        let (version, line) = (self.last(), &mut self.lines[id]);
        let mut event = Event {
            version,
            credit: version,
            repeats: None,
            is_own: self.versions[version].author != Author::Other,
            what,
        };
        let is_alike = |other: &&Event| {
            discriminant(&other.what) == discriminant(&event.what) || other.hunk().and(event.hunk()).is_some()
        };
        let mut earlier = line.events.iter().rev().filter(is_alike);
        match (self.versions[version].author, earlier.next(), earlier.next()) {
            // A forced undo also takes back other people's work, which does not make that the session's.
            (Author::Reversal { is_inside: true }, Some(last), removal) => {
                event.is_own = last.is_own;
                // A redo's removal is still the work of the step that first made it.
                let removal = removal.filter(|_| matches!(event.what, What::Removed(_)));
                event.credit = removal.filter(|it| it.is_own).map_or(version, |it| it.credit);
            }
            (Author::Other, Some(revival), Some(removal))
                if puts_back && matches!(event.what, What::Removed(_)) && !revival.is_own =>
            {
                (event.credit, event.is_own) = (removal.credit, removal.is_own);
            }
            _ => {}
        }
        line.events.push(event);
    }

    /// Marks the removals that bring back what replaced those lines the last time, or that are credited to that time.
    fn note_repeats(&mut self, index: usize) {
        let (hunks, mut brings_back) = (&self.hunks, HashMap::default());
        let added: HashSet<_> = hunks[index].added.iter().collect();
        for &id in &hunks[index].removed {
            let earlier = self.lines[id].turns().nth_back(2).and_then(|it| it.repeats.or(it.hunk()));
            if let (Some(earlier), Some(event)) = (earlier, self.lines[id].events.last_mut()) {
                let is_same = *brings_back
                    .entry(earlier)
                    .or_insert_with(|| hunks[earlier].added.iter().any(|id| added.contains(id)));
                event.repeats = (is_same || event.credit != event.version).then_some(earlier);
            }
        }
    }

    /// Brings the order in line with the version that is being added, while `live` is still the one before.
    fn reorder(&mut self, fixed: &[Id], movers: &[Id], revives: bool) {
        let first_ghost = self.lines.len();
        let ghosts: HashMap<_, _> = movers.iter().copied().zip(first_ghost..).collect();
        let ghost_kin: HashMap<_, _> = movers.iter().map(|id| self.lines[*id].kin).zip(first_ghost..).collect();
        for &id in movers {
            let (ghost, line) = (self.lines.len(), &self.lines[id]);
            let parent = line.parent().map(|parent| *ghost_kin.get(&parent).unwrap_or(&parent));
            self.lines.push(Line { parents: vec![parent], ..Line::new(ghost, line.text.clone(), None) });
            self.record(id, What::Moved(ghost), false);
        }
        // Only the stretch that differs is woven again, so that a step does not cost what all before it have left.
        let (mut same_start, mut same_end) = (0, 0);
        if !revives {
            same_start = self.live.iter().zip(fixed).take_while(|(a, b)| a == b).count();
            let rest = self.live[same_start..].iter().rev().zip(fixed[same_start..].iter().rev());
            same_end = rest.take_while(|(a, b)| a == b).count();
        }
        let (start, end) = (same_start.saturating_sub(1), fixed.len() - same_end.saturating_sub(1));
        let place = |id: Id| self.order.iter().position(|other| *other == id);
        let from = (same_start > 0).then(|| place(fixed[start])).flatten().unwrap_or(0);
        let to = (same_end > 0).then(|| place(fixed[end - 1])).flatten().map_or(self.order.len(), |at| at + 1);
        let with_ghost = |id: &Id| ghosts.get(id).copied().into_iter().chain([*id]);
        let source: Vec<_> = self.order[from..to].iter().flat_map(with_ghost).collect();
        // What this version removes stays where it was, as the ghosts do, so that taking it all back is exact.
        let stays =
            |id: Id| id >= first_ghost || self.lines[id].death().is_some_and(|(it, _)| it.version == self.last());
        let woven = weave_in(&self.lines, &fixed[start..end], &source, |id| ghosts.contains_key(&id), stays);
        if !movers.is_empty() {
            self.earlier_orders.push((self.last(), self.order.clone()));
        }
        self.order.splice(from..to, woven);
    }
}
