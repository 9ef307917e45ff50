//! Follows each file through a session's steps, under whichever names it has had.

use std::collections::{HashMap, HashSet};

use redraft_store::{Privacy, RepoPath, Saved, Step, StepKind, Version};

use super::moves::Moves;
use crate::base::Result;

/// What one step did to a file.
#[derive(Clone, Copy)]
pub(crate) struct Link<'a> {
    pub step: &'a Step,
    /// Its name before the step, and after.
    pub from: &'a RepoPath,
    pub path: &'a RepoPath,
    pub before: &'a Saved,
    pub after: &'a Saved,
}

impl<'a> Link<'a> {
    /// Whether the file only went along when its folder, or several files, were moved.
    pub fn is_carried(&self) -> bool {
        let mut removed = self.step.changes.iter().filter(|change| change.after.is_absent());
        self.from != self.path && self.from.file_name() == self.path.file_name() && removed.nth(1).is_some()
    }

    /// Whether the session moved it from an ignored path of its own making: only then does such a file enter Git.
    /// Format 1 did not ask.
    fn is_from_scratch(&self) -> bool {
        let is_judged = self.step.sequence > 0 && self.step.kind == StepKind::Edit;
        is_judged && self.before.privacy() == Some(Privacy::Ignored) && self.after.privacy().is_none()
    }

    /// Each version with its name.
    pub fn sides(&self) -> [(&'a RepoPath, &'a Saved); 2] {
        [(self.from, self.before), (self.path, self.after)]
    }
}

/// One file's changes, own and outside, oldest first. There is at least one.
#[derive(Clone)]
pub(crate) struct Trail<'a> {
    pub links: Vec<Link<'a>>,
    /// Whether no other file had its first name before it, so that the base's file of that name is this one.
    pub is_first: bool,
    /// Whether no other file has taken its last name since.
    pub is_last: bool,
}

/// The trails of `steps`. A move that `is_followed` refuses counts as a deletion and a new file.
pub(crate) fn trails<'a>(steps: &'a [Step], is_followed: impl Fn(&Link<'a>) -> bool) -> Vec<Trail<'a>> {
    let (moves, nothing) = (Moves::of(steps), Some(Version::of(b"")));
    let (mut trails, mut holders) = (Vec::<Trail<'a>>::new(), HashMap::<&RepoPath, Option<usize>>::new());
    for step in steps {
        let (mut links, mut left) = (Vec::new(), HashSet::new());
        for change in &step.changes {
            let link =
                Link { step, from: &change.path, path: &change.path, before: &change.before, after: &change.after };
            // One empty file is as good as another.
            let source =
                moves.source_of(step, change).filter(|_| change.after.content().and_then(|it| it.version()) != nothing);
            let moved = source.map(|source| Link { from: &source.path, before: &source.before, ..link });
            let moved = moved.filter(|moved| !moved.is_from_scratch());
            links.push(moved.filter(|moved| is_followed(moved) && left.insert(moved.from)).unwrap_or(link));
        }
        for link in links.into_iter().filter(|link| !left.contains(link.path)) {
            let holder = holders.insert(link.from, None);
            let index = holder.flatten().unwrap_or(trails.len());
            if index == trails.len() {
                trails.push(Trail { links: Vec::new(), is_first: holder.is_none(), is_last: true });
            }
            trails[index].links.push(link);
            holders
                .insert(link.path, Some(index))
                .flatten()
                .into_iter()
                .for_each(|earlier| trails[earlier].is_last = false);
        }
    }
    trails
}

/// The numbers of the disowning and adopting steps that have been undone. A rollback leaves them in force.
pub(crate) fn withdrawn_claims(steps: &[Step]) -> HashSet<u64> {
    let mut undone = HashSet::new();
    for step in steps.iter().rev().filter(|step| step.kind != StepKind::Rollback) {
        let single =
            step.reverses.as_ref().filter(|range| range.start() == range.end() && !undone.contains(&step.number));
        undone.extend(single.map(|range| *range.start()));
    }
    undone
}

/// Refuses steps of which only the commit is left, where that does not say all.
pub(crate) fn check_complete<'a>(steps: impl IntoIterator<Item = &'a Step>) -> Result<()> {
    let Some(step) = steps.into_iter().find(|step| step.is_own() && step.incomplete) else { return Ok(()) };
    let message = format!("the record of the private versions of step {} is missing", step.number);
    Err(redraft_store::Error::corrupt(message).into())
}

impl<'a> Trail<'a> {
    pub fn first(&self) -> &Link<'a> {
        &self.links[0]
    }

    pub fn last(&self) -> &Link<'a> {
        &self.links[self.links.len() - 1]
    }

    /// Whether both are one file's.
    pub fn is_same(&self, other: &Self) -> bool {
        (self.first().step.number, self.first().from) == (other.first().step.number, other.first().from)
    }

    /// The names that it has had, some more than once.
    pub fn names(&self) -> impl Iterator<Item = &'a RepoPath> {
        self.links.iter().flat_map(|link| [link.from, link.path])
    }

    pub fn own(&self) -> impl DoubleEndedIterator<Item = &Link<'a>> {
        self.links.iter().filter(|link| link.step.is_own())
    }

    /// Whether it was never anything but a directory.
    pub fn is_dir(&self) -> bool {
        self.links.iter().all(|link| link.before.content().or(link.after.content()).is_none())
    }

    /// Whether a step changed it in a way that the policy would have refused.
    pub fn is_flagged(&self) -> bool {
        let flags = |link: &Link<'_>, path| link.step.flags.binary_search_by(|flag| flag.path.cmp(path)).is_ok();
        self.links.iter().any(|link| flags(link, link.from) || flags(link, link.path))
    }

    /// Why some version of it is private; a reason that hides the content comes first.
    pub fn privacy(&self) -> Option<Privacy> {
        Privacy::strongest(self.own().flat_map(|link| [link.before, link.after]).map(Saved::restriction))
    }

    /// Like [`Self::privacy`], for the versions that had this name.
    pub fn privacy_at(&self, path: &RepoPath) -> Option<Privacy> {
        let sides = self.own().flat_map(Link::sides);
        Privacy::strongest(sides.filter(|side| side.0 == path).map(|side| side.1.restriction()))
    }

    /// Why the versions that an undo finds or leaves at `path` are private, whatever they hold.
    pub fn privacy_to_restore(&self, path: &RepoPath) -> Option<Privacy> {
        let is_unedited = self.own().next_back().is_some_and(|last| {
            last.sides()
                .iter()
                .all(|(_, saved)| saved.content().is_none() || saved.privacy() == Some(Privacy::Untracked))
        });
        let has = |why, at: Option<&RepoPath>| {
            let mut sides = self.own().flat_map(Link::sides).filter(|side| at.is_none_or(|at| side.0 == at));
            sides.any(|side| side.1.privacy() == Some(why)).then_some(why)
        };
        let untracked = has(Privacy::Untracked, None).filter(|_| is_unedited);
        Privacy::strongest([
            has(Privacy::Secret, None),
            has(Privacy::Ignored, Some(path)),
            has(Privacy::Copied, Some(path)),
            untracked,
        ])
    }

    /// The steps from `floor` on that have been taken back in this file, and those that took them back.
    pub fn cancelled(&self, floor: u64) -> HashSet<u64> {
        let mut cancelled = HashSet::new();
        for (at, Link { step, .. }) in self.links.iter().enumerate().rev() {
            let Some(first) = step.reverses.as_ref().map(|range| *range.start()).filter(|first| *first >= floor) else {
                continue;
            };
            if cancelled.insert(step.number) {
                let earlier = self.links[..at].iter().rev().map(|link| link.step).take_while(|it| it.number >= first);
                cancelled.extend(earlier.filter(|it| it.is_own() && step.takes_back(it.number)).map(|it| it.number));
            }
        }
        cancelled
    }
}
