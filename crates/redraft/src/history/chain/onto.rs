//! Another version of a file, with the session's changes that still stand.

use redraft_store::{Node, RepoPath};
use redraft_text::lineage::{Author, Choice, value_onto, value_without};

use super::{Chain, Decide, Selection, Viewed, in_text, is_empty};
use crate::{base::Result, history::combine::merge};

/// A file after one of the session's steps.
pub(crate) type Stage<'a> = (u64, &'a RepoPath, Node);

impl Chain<'_> {
    fn is_own(&self, at: usize) -> bool {
        self.versions[at].is_own()
    }

    /// Whether nobody else has had a hand in it.
    pub fn is_all_own(&self) -> bool {
        self.has_whole_versions() && (1..self.versions.len()).all(|at| self.is_own(at))
    }

    /// Whether it is a file that the base lacks, and that someone else made.
    pub fn is_untracked(&self) -> bool {
        let made = (1..self.versions.len()).filter(|at| self.versions[*at].exists() && !self.versions[at - 1].exists());
        let mut made = made.filter(|at| !matches!(self.versions[*at].author, Author::Reversal { .. }));
        !self.is_settled()
            && !self.versions[0].exists()
            && self.last().exists()
            && made.next_back().is_some_and(|at| !self.is_own(at))
    }

    /// Whether it is such a file and the session has changed it, or moved it by name, so that it lands whole.
    pub fn lands_whole(&self) -> Result<bool> {
        let is_moved = self.own_name().is_some_and(|name| *name != *self.versions[0].path)
            && self.trail.own().any(|link| link.from != link.path && !link.is_carried());
        Ok(self.is_untracked() && (is_moved || self.sides(Selection::ALL).map(|([old, new], _)| old != new)?))
    }

    /// Whether it is someone else's file that the session has moved, or a copy of their lines.
    pub fn is_carried(&self) -> bool {
        let has_borrowed = self.trail.own().any(|link| link.step.borrowed.iter().any(|it| it.0 == *link.path));
        self.last().exists() && (has_borrowed || self.is_untracked() && self.own_name().is_some())
    }

    /// The name that the session has given it, if that stands.
    pub fn own_name(&self) -> Option<&RepoPath> {
        let renames = (1..self.versions.len()).filter(|at| self.versions[*at].path != self.versions[at - 1].path);
        let last = renames.rev().find(|at| self.is_own(*at))?;
        Some(&*self.versions[last].path).filter(|_| self.last().exists())
    }

    fn mode_onto(&self, target: &Node, until: usize) -> u32 {
        let modes: Vec<_> =
            self.modes()[..until].iter().map(|mode| if mode & 0o100 == 0 { 0o644 } else { 0o755 }).collect();
        match target {
            Node::File(mode, _) => value_onto(&modes, |at| self.is_own(at), *mode),
            _ => value_onto(&modes, |at| self.is_own(at), modes[0]),
        }
    }

    /// `target` `is_checked_out` if the last version is that with uncommitted changes.
    pub fn onto(&self, target: &Node, is_checked_out: bool, decide: Decide<'_>) -> Result<Viewed> {
        let (first, now, count) = (self.load(0)?, self.end()?, self.versions.len());
        let file = |bytes: Vec<u8>| Node::File(self.mode_onto(target, count), bytes.into());
        if self.is_all_own() && first.content() == target.content() {
            return Ok(match &now {
                Node::File(_, bytes) => Node::File(self.mode_onto(target, count), bytes.clone()).into(),
                _ => now.into(),
            });
        }
        let is_own_turn = self.last_turn().is_some_and(|at| self.is_own(at));
        if let Some(remade) = self.remade().filter(|_| target.content().is_some()) {
            return remade.onto(target, is_checked_out, decide);
        }
        let lineage = self.lineage()?.filter(|_| !matches!(target, Node::Link(_) | Node::Dir(_)));
        let land =
            |on: &Node, decide: Decide<'_>| lineage?.onto(on.bytes(), is_checked_out, &|it| decide(&in_text(it)));
        let Some(merged) = land(target, decide) else { return self.onto_whole(target, decide) };
        Ok(match (now.content(), target.content()) {
            (None, _) => {
                // To delete a file says what is to be there, whatever uncommitted lines it had.
                let had_it = value_without(&self.each(|it| it.exists()), |at| self.is_own(at)) == Some(true);
                match (is_own_turn, merged.has_new_lines) {
                    (true, false) if had_it || first.is_absent() => Node::Absent.into(),
                    (true, true) if had_it => Viewed::either(Node::Absent, target.clone(), decide),
                    _ => target.clone().into(),
                }
            }
            (Some(_), None) if first.content().is_some() && !is_own_turn => {
                let own = land(&first, &|_| Some(Choice::Session))
                    .map(|merged| merged.bytes)
                    .filter(|own| own != first.bytes());
                own.map_or(Node::Absent.into(), |own| Viewed::either(file(own), Node::Absent, decide))
            }
            (Some(now), None)
                if merged.conflicts.is_empty() && is_empty(&merged.bytes) && !(is_empty(now) && is_own_turn) =>
            {
                Node::Absent.into()
            }
            _ => Viewed { clashes: merged.conflicts.iter().map(in_text).collect(), node: file(merged.bytes) },
        })
    }

    /// To make a file anew says what is to be there, whoever had deleted it.
    fn remade(&self) -> Option<Self> {
        let made = self.last_turn().filter(|at| self.last().exists() && self.is_own(*at))?;
        let mut chain = Some(self).filter(|_| made > 1 && !self.is_own(made - 1))?.clone();
        chain.versions[made - 1].author = Author::Command;
        chain.lineage.take();
        Some(chain)
    }

    /// For a link, or a file that is or was binary.
    fn onto_whole(&self, target: &Node, decide: Decide<'_>) -> Result<Viewed> {
        let (cancelled, now) = (self.trail.cancelled(1), self.end()?);
        let own: Vec<_> = (1..self.versions.len()).filter(|at| self.is_own(*at)).collect();
        let mut committed = None;
        for &at in own.iter().rev() {
            if committed.is_none() && self.load(at)?.content() == target.content() && target.content().is_some() {
                committed = Some(at);
            }
        }
        // After a commit by hand, an undo is work like any other.
        let is_pending =
            |at: &usize| committed.map_or_else(|| !cancelled.contains(&self.versions[*at].number), |done| *at > done);
        let pending: Vec<_> = own.into_iter().filter(is_pending).collect();
        let Some(&last) = pending.last().filter(|_| self.count_discarded(Selection::ALL).is_ok_and(|count| count == 0))
        else {
            return Ok(target.clone().into());
        };
        let own = self.load(last)?;
        if now.content() != own.content() && self.take_back(Selection::ALL, &|_| None)?.clashes.len() == 1 {
            return Ok(if now.content() == target.content() {
                target.clone().into()
            } else {
                Viewed::either(own, now, decide)
            });
        }
        let (mut node, is_as_base) = (Some(target.clone()), self.load(0)?.content() == target.content());
        for run in pending.chunk_by(|a, b| self.versions[*a].is(&self.versions[b - 1].stored)) {
            let [before, after] = [self.load(run[0] - 1)?, self.load(run[run.len() - 1])?]
                .map(|it| if it.is_dir() { Node::Absent } else { it });
            let replaces = is_as_base && before != after && (before.is_absent() || after.is_absent());
            node = if replaces { Some(after) } else { node.and_then(|node| merge(&before, &node, &after)) };
        }
        Ok(node.map_or_else(|| Viewed::either(own, target.clone(), decide), Into::into))
    }

    /// Shows `visit` the file on the first version after each own step, less what has since been undone or thrown away.
    /// Gives a step if that cannot be had without other people's lines, and then what was shown is void.
    pub fn stages<'s>(
        &'s self,
        mut visit: impl FnMut(Stage<'s>) -> Result<()>,
    ) -> Result<std::result::Result<(), u64>> {
        let (cancelled, first) = (self.trail.cancelled(1), self.load(0)?);
        let own: Vec<_> = (1..self.versions.len()).filter(|at| self.is_own(*at)).collect();
        let stage = |at: usize, path, node| (self.versions[at].number, path, node);
        if self.is_all_own() && own.iter().all(|at| !matches!(self.versions[*at].author, Author::Reversal { .. })) {
            return own.iter().try_for_each(|at| visit(stage(*at, &*self.versions[*at].path, self.load(*at)?))).map(Ok);
        }
        let stands = |at: usize| self.versions.get(at).is_some_and(|it| !cancelled.contains(&it.number));
        let last = own.iter().rev().find(|at| stands(**at)).or(own.last()).copied().unwrap_or(self.versions.len() - 1);
        let blamed = self.versions[last].number.min(self.trail.last().step.number);
        let end = self.onto(&first, false, &|_| Some(Choice::Session))?.node;
        let (start, name) = (&*self.versions[0].path, self.own_name());
        if self.lands_whole()? {
            return Ok(Err(blamed));
        }
        let mut visited = Ok(());
        if let Some(lineage) = self.remade().as_ref().unwrap_or(self).lineage()?.filter(|_| self.last().exists()) {
            let earlier = own.iter().copied().filter(|at| *at < last && stands(*at) && self.versions[*at].exists());
            let conflicts = lineage.replay(first.bytes(), &stands, earlier, |at, bytes| {
                let path = name.filter(|name| **name == *self.versions[at].path).unwrap_or(start);
                let is_there = first.content().is_some() || !is_empty(&bytes);
                if is_there && visited.is_ok() {
                    visited = visit(stage(at, path, Node::File(self.mode_onto(&first, at + 1), bytes.into())));
                }
            });
            if conflicts.is_none_or(|conflicts| !conflicts.is_empty()) {
                return Ok(Err(blamed));
            }
        } else if self.lineage()?.is_none()
            && self
                .origin(Selection::ALL)?
                .content()
                .is_some_and(|found| Some(found) != first.content() && end.content().is_some() && end != first)
        {
            return Ok(Err(blamed));
        }
        visited.and_then(|()| visit((blamed, name.unwrap_or(start), end))).map(Ok)
    }
}
