//! What some own steps did to one path, and how to take that out of, or put it into, another version.

use std::{collections::BTreeMap, ops::RangeInclusive, rc::Rc};

use redraft_store::{Change, Filters, Node, Privacy, Reader, RepoPath, Saved, Step};

use crate::{
    base::Result,
    history::{combine::merge_checked_out, moves::Moves},
};

/// One path's own changes, oldest first. There is at least one.
pub(crate) struct FileHistory<'a> {
    pub path: &'a RepoPath,
    changes: Vec<(&'a Step, &'a Change)>,
    /// The steps of the range that claim to take back others of it, newest first.
    reversals: Rc<Vec<&'a Step>>,
    moves: Rc<Moves<'a>>,
}

/// A run of changes with nobody else's between them, as one.
type Leg<'a> = (&'a Saved, &'a Saved);

/// The histories of the own steps in `range`, sorted by path.
pub(crate) fn histories<'a>(steps: &'a [Step], range: &RangeInclusive<u64>) -> Result<Vec<FileHistory<'a>>> {
    let own = || steps.iter().filter(|step| step.is_own() && range.contains(&step.number));
    if let Some(step) = own().find(|step| step.incomplete) {
        let message = format!("the record of the private versions of step {} is missing", step.number);
        return Err(redraft_store::Error::corrupt(message).into());
    }
    let is_inside = |step: &&Step| step.reverses.as_ref().is_some_and(|taken| taken.start() >= range.start());
    let reversals = Rc::new(own().rev().filter(is_inside).collect::<Vec<_>>());
    let moves = Rc::new(Moves::of(own()));
    let mut by_path = BTreeMap::<_, Vec<_>>::new();
    for step in own() {
        step.changes.iter().for_each(|change| by_path.entry(&change.path).or_default().push((step, change)));
    }
    Ok(by_path
        .into_iter()
        .map(|(path, changes)| FileHistory { path, changes, reversals: reversals.clone(), moves: moves.clone() })
        .collect())
}

/// A saved version as the work tree would hold it.
pub(crate) fn checked_out(
    reader: &Reader<'_>,
    filters: &mut Filters<'_>,
    path: &RepoPath,
    saved: &Saved,
) -> Result<Node> {
    let node = reader.load(saved)?;
    let is_blob_only = saved.content().is_some_and(|content| content.version().is_none());
    Ok(if is_blob_only { filters.smudge(path, &node)? } else { node })
}

fn legs<'a>(changes: impl IntoIterator<Item = &'a Change>) -> Vec<Leg<'a>> {
    let mut legs: Vec<Leg<'a>> = Vec::new();
    for Change { before, after, .. } in changes {
        match legs.last_mut() {
            Some(last) if last.1.same(before) => last.1 = after,
            _ => legs.push((before, after)),
        }
    }
    legs
}

impl<'a> FileHistory<'a> {
    fn sides(&self) -> impl Iterator<Item = &'a Saved> + use<'a, '_> {
        self.changes.iter().flat_map(|(_, change)| [&change.before, &change.after])
    }

    /// Whether the path was never anything but a directory.
    pub fn is_dir(&self) -> bool {
        self.sides().all(|side| side.content().is_none())
    }

    /// Whether a step changed the path in a way that the policy would have refused.
    pub fn is_flagged(&self) -> bool {
        self.changes.iter().any(|(step, _)| step.flags.binary_search_by(|flag| flag.path.cmp(self.path)).is_ok())
    }

    /// Whether the last step that changed the path needed approval, and had it.
    pub fn was_approved(&self) -> bool {
        self.changes.last().is_some_and(|(step, _)| step.approved)
    }

    /// Why some version of it is private; a reason that hides the content comes first.
    pub fn privacy(&self) -> Option<Privacy> {
        self.sides().filter_map(Saved::privacy).min_by_key(|why| (*why != Privacy::Secret, !why.is_secret()))
    }

    /// The steps, apart from this history's, that have changed the path since it began and have not been taken back.
    pub fn others<'s>(&self, steps: &'s [Step]) -> Vec<&'s Step> {
        let numbers: Vec<_> = self.changes.iter().map(|(step, _)| step.number).collect();
        let is_other = |step: &&Step| numbers.binary_search(&step.number).is_err_and(|place| place > 0);
        let is_pair = |step: &&Step| step.reverses.as_ref().is_some_and(|taken| numbers.first() < Some(taken.start()));
        let cancelled = self.cancelled(steps.iter().rev().filter(is_other).filter(is_pair));
        let touches = |step: &&Step| step.changes.iter().any(|change| change.path == *self.path);
        let stands = |step: &&Step| !step.is_own() || !cancelled.iter().any(|range| range.contains(&step.number));
        steps.iter().filter(is_other).filter(touches).filter(stands).collect()
    }

    /// The steps that `reversals`, newest first, have taken back at this path, and those reversals themselves.
    fn cancelled<'s>(&self, reversals: impl Iterator<Item = &'s Step>) -> Vec<RangeInclusive<u64>> {
        let mut cancelled: Vec<RangeInclusive<u64>> = Vec::new();
        for step in reversals {
            let covers = step.only.is_empty() || step.only.iter().any(|path| self.path.below(path).is_some());
            if covers && !cancelled.iter().any(|range| range.contains(&step.number)) {
                cancelled.extend(step.reverses.clone().into_iter().chain([step.number..=step.number]));
            }
        }
        cancelled
    }

    /// Whether the step has been taken back at this path, or is itself what took another back.
    pub fn is_cancelled(&self, step: u64) -> bool {
        self.cancelled(self.reversals.iter().copied()).iter().any(|range| range.contains(&step))
    }

    /// The path that the first change moved the file from, and what it then held.
    pub fn moved_from(&self) -> Option<(&'a RepoPath, &'a Saved)> {
        let (step, first) = self.changes.first()?;
        self.moves.source_of(step, first).map(|source| (&source.path, &first.after))
    }

    fn part(&self, changes: &[(&'a Step, &'a Change)]) -> Option<Self> {
        let (first, last) = (changes.first()?.0.number, changes.last()?.0.number);
        let is_inside =
            |step: &&Step| step.number <= last && step.reverses.as_ref().is_some_and(|taken| *taken.start() >= first);
        let reversals = self.reversals.iter().copied().filter(is_inside).collect::<Vec<_>>().into();
        Some(Self { path: self.path, changes: changes.into(), reversals, moves: self.moves.clone() })
    }

    /// A first part of the history whose effect `committed` already has, and the rest.
    pub fn split(&self, reader: &Reader<'_>, filters: &mut Filters<'_>, committed: &Node) -> Result<Option<[Self; 2]>> {
        // Each part is the one before it and a little more, so each reading goes on from where it had got to.
        let mut reached = vec![(Vec::new(), Some(committed.clone())); 2];
        let mut adding_nothing = Vec::new();
        for count in 1..self.changes.len() {
            let readings = self.part(&self.changes[..count]).map(|done| done.readings()).unwrap_or_default();
            for (legs, (walked, node)) in readings.iter().zip(&mut reached) {
                // The last leg may yet grow.
                let (settled, last) = legs.split_at(legs.len().saturating_sub(1));
                if !settled.starts_with(walked) {
                    (*walked, *node) = (Vec::new(), Some(committed.clone()));
                }
                *node = self.walk(reader, filters, node.take(), &settled[walked.len()..])?;
                *walked = settled.into();
                if let Some(replayed) = self.walk(reader, filters, node.clone(), last)? {
                    adding_nothing.extend((replayed == *committed).then_some(count));
                    break;
                }
            }
        }
        for (done, rest) in adding_nothing.into_iter().rev().map(|count| self.changes.split_at(count)) {
            let Some(done) = self.part(done) else { continue };
            if done.take_back(reader, filters, committed)?.as_ref() != Some(committed) {
                return Ok(self.part(rest).map(|rest| [done, rest]));
            }
        }
        Ok(None)
    }

    /// What others did to the file before and between these changes, starting from `base`.
    pub fn gaps(&self, reader: &Reader<'_>, filters: &mut Filters<'_>, base: Node) -> Result<Vec<[Node; 2]>> {
        let (mut gaps, mut left) = (Vec::new(), base);
        for (before, after) in legs(self.changes.iter().map(|(_, change)| *change)) {
            let next = self.load(reader, filters, after)?;
            gaps.push([std::mem::replace(&mut left, next), self.load(reader, filters, before)?]);
        }
        Ok(gaps)
    }

    /// The steps that still stand and were recorded only after their command had been interrupted.
    pub fn interrupted(&self) -> impl Iterator<Item = u64> {
        let steps = self.changes.iter().filter(|(step, _)| step.interrupted);
        steps.map(|(step, _)| step.number).filter(|number| !self.is_cancelled(*number))
    }

    /// The history up to the last time that the session left or found the path as `is_it` describes.
    pub fn until(&self, is_it: impl Fn(&Saved) -> bool) -> Option<Self> {
        let last = self.sides().enumerate().filter(|(_, side)| is_it(side)).last()?.0;
        self.part(self.changes.get(..last.div_ceil(2))?)
    }

    /// The ways to read the history, best first: as one change; without each step and the one that took it back; whole.
    fn readings(&self) -> Vec<Vec<Leg<'a>>> {
        let whole = legs(self.changes.iter().map(|(_, change)| *change));
        let cancelled = self.cancelled(self.reversals.iter().copied());
        if cancelled.is_empty() {
            return vec![whole];
        }
        let stands = |number: &u64| !cancelled.iter().any(|range| range.contains(number));
        let standing = legs(self.changes.iter().filter(|(step, _)| stands(&step.number)).map(|(_, change)| *change));
        if whole.len() == 1 { vec![whole, standing] } else { vec![standing, whole] }
    }

    pub fn load(&self, reader: &Reader<'_>, filters: &mut Filters<'_>, saved: &Saved) -> Result<Node> {
        checked_out(reader, filters, self.path, saved)
    }

    /// What the path held before the first of the changes.
    pub fn origin(&self, reader: &Reader<'_>, filters: &mut Filters<'_>) -> Result<Node> {
        self.load(reader, filters, self.sides().next().unwrap_or(&Node::Absent))
    }

    /// What it held after the last.
    pub fn end(&self, reader: &Reader<'_>, filters: &mut Filters<'_>) -> Result<Node> {
        self.load(reader, filters, self.sides().last().unwrap_or(&Node::Absent))
    }

    /// `node` without these changes; `None` if other work overlaps them.
    pub fn take_back(&self, reader: &Reader<'_>, filters: &mut Filters<'_>, node: &Node) -> Result<Option<Node>> {
        self.merge(reader, filters, node, |legs| {
            legs.into_iter().rev().map(|(before, after)| (after, before)).collect()
        })
    }

    /// `node` with these changes; `None` if they do not fit.
    pub fn replay(&self, reader: &Reader<'_>, filters: &mut Filters<'_>, node: &Node) -> Result<Option<Node>> {
        self.merge(reader, filters, node, |legs| legs)
    }

    fn merge(
        &self,
        reader: &Reader<'_>,
        filters: &mut Filters<'_>,
        node: &Node,
        arrange: impl Fn(Vec<Leg<'a>>) -> Vec<Leg<'a>>,
    ) -> Result<Option<Node>> {
        for legs in self.readings() {
            if let merged @ Some(_) = self.walk(reader, filters, Some(node.clone()), &arrange(legs))? {
                return Ok(merged);
            }
        }
        Ok(None)
    }

    /// `node` with each leg merged into it in turn; `None` from the first that does not fit.
    fn walk(
        &self,
        reader: &Reader<'_>,
        filters: &mut Filters<'_>,
        mut node: Option<Node>,
        legs: &[Leg<'a>],
    ) -> Result<Option<Node>> {
        for (from, to) in legs.iter().filter(|(from, to)| !from.same(to)) {
            let Some(now) = node else { break };
            let to = self.load(reader, filters, to)?;
            node = if from.describes(&now) && !now.is_dir() {
                Some(to)
            } else {
                let from = self.load(reader, filters, from)?;
                merge_checked_out(filters, self.path, [&from, &now, &to])?
            };
        }
        Ok(node)
    }
}
