//! A file's chain once some of its changes have landed, or when only some are to.

use std::borrow::Cow;

use redraft_store::{Blob, Node, RepoPath};
use redraft_text::lineage::{Author, Part};

use super::{Chain, Selection, Stored, Version};
use crate::base::Result;

/// What [`Chain::narrow`] comes to.
pub(crate) enum Narrowed {
    /// The selection is all that is left to land.
    Whole,
    /// The chain now ends without the rest.
    Cut,
    /// It cannot be had without these steps.
    RestsOn(Vec<u64>),
}

impl Chain<'_> {
    /// Whether a commit has been found to hold a version of it.
    pub fn is_settled(&self) -> bool {
        self.is_committed || !self.settled.is_empty()
    }

    /// Has the session's changes that a commit holds count as nobody's. The commit has the file as `entry`, at `name`.
    pub fn settle(&mut self, name: &RepoPath, entry: &Blob) -> Result<()> {
        let (committed, last) = (self.checked_out(name, entry)?, self.versions.len() - 1);
        if let Some(named) = self.versions.iter().rposition(|it| *it.path == *name).filter(|_| !entry.is_absent()) {
            self.versions[..named].iter_mut().for_each(|version| version.path = Cow::Owned(name.clone()));
        }
        let is_executable = |node: Node<()>| matches!(node, Node::File(mode, ()) if mode & 0o100 != 0);
        let is_end = self.path() == name
            && self.end()?.content() == committed.content()
            && is_executable(self.last().shape()) == is_executable(entry.map(|_| ()));
        let is_it = |it: &Version<'_>| match entry.is_absent() {
            true => !it.exists(),
            false => *it.path == *name && it.entry().as_ref() == Some(entry),
        };
        match if is_end { Some(last) } else { self.versions.iter().rposition(is_it) } {
            Some(at) if at == last || entry.is_absent() || self.is_all_own() || self.lineage()?.is_none() => {
                self.floor = self.floor.max(self.versions[at].number.saturating_add(1));
                for version in &mut self.versions {
                    if let (Author::Reversal { .. }, Some(step)) = (version.author, version.step) {
                        version.author = super::author(step, self.floor);
                    }
                    version.is_cancelled = false;
                }
                self.claims.retain(|claim| claim.0 > at);
                self.disown_until(at);
                self.mark_cancelled();
                self.is_committed = !entry.is_absent();
            }
            _ if matches!(committed, Node::File(..)) && self.lineage()?.is_some() => {
                self.lineage.get_mut().into_iter().flatten().for_each(|lineage| lineage.settle(committed.bytes()));
                self.settled.push(committed);
            }
            _ => {}
        }
        Ok(())
    }

    /// Whether those changes still come to anything.
    pub fn changes_by(&self, selection: Selection<'_>) -> Result<bool> {
        let is_renamed = self.last().exists() && self.name_without(selection) != self.path();
        Ok(self.has_any(selection) && (is_renamed || self.sides(selection).map(|([old, new], _)| old != new)?))
    }

    /// Takes back, in memory, all that is not selected. `pending` is this chain, settled against what has landed.
    pub fn narrow(&mut self, pending: &Self, selection: Selection<'_>) -> Result<Narrowed> {
        let is_left = |number| !(selection.steps)(number);
        let rest = Selection { steps: &is_left, lines: &[] };
        if (selection.lines.is_empty() || !self.last().exists()) && !pending.has_any(rest) {
            return Ok(Narrowed::Whole);
        }
        let (versions, end) = (&pending.versions, pending.end()?);
        let left_out = || versions.iter().filter(|it| it.is_own() && is_left(it.number)).map(|it| it.number).collect();
        let part = Part { versions: &|at| (selection.steps)(versions[at].number), lines: selection.lines };
        let node = match pending.lineage()?.and_then(|lineage| lineage.only(part)) {
            Some(Err(needed)) => return Ok(Narrowed::RestsOn(needed.iter().map(|at| versions[*at].number).collect())),
            Some(Ok(bytes)) => {
                let made = (1..versions.len()).rfind(|at| versions[*at].exists() && !versions[at - 1].exists());
                let unmade = made.filter(|at| !pending.is_settled() && versions[*at].is_own() && !versions[0].exists());
                let node = pending.file_without(if selection.lines.is_empty() { rest } else { Selection::ALL }, bytes);
                match unmade.map(|at| versions[at].number).filter(|number| is_left(*number)) {
                    Some(number) if !node.is_absent() => return Ok(Narrowed::RestsOn(vec![number])),
                    _ => node,
                }
            }
            None => match pending.take_back(rest, &|_| None)? {
                back if back.clashes.is_empty() => back.node,
                _ => return Ok(Narrowed::RestsOn(left_out())),
            },
        };
        let path = pending.name_without(rest).clone();
        if node == end && path == *self.path() {
            return Ok(Narrowed::Whole);
        }
        self.versions.push(Version {
            path: Cow::Owned(path),
            stored: Stored::Loaded(node),
            author: Author::Reversal { is_inside: true },
            step: None,
            number: u64::MAX,
            is_cancelled: false,
        });
        self.is_cut = true;
        self.lineage.take();
        Ok(Narrowed::Cut)
    }
}
