//! Saves both sides of each change, in Git or in the private store, before anything is overwritten.

use std::collections::HashSet;

use bstr::ByteSlice;
use redraft_store::{Blob, Change, Content, Filters, Git, Node, Privacy, RepoPath, Saved, Step, StepKind, Update};

use super::UnwrittenStep;
use crate::{
    base::Result,
    history::StoredSession,
    plan::{Cleared, Judged, PlannedChange, PolicyGate, PrivacyJudge},
};

pub(super) struct Saver<'a> {
    gate: &'a PolicyGate,
    git: &'a Git,
    judge: PrivacyJudge<'a>,
    changes: &'a [PlannedChange],
}

impl<'a> Saver<'a> {
    pub fn new(
        gate: &'a PolicyGate,
        git: &'a Git,
        stored: &StoredSession,
        changes: &'a [PlannedChange],
    ) -> Result<Self> {
        let mut judge = PrivacyJudge::new(gate, git, stored)?;
        changes.iter().try_for_each(|change| judge.expect(&change.path, &change.after))?;
        Ok(Self { gate, git, judge, changes })
    }

    /// Fills in the own step. Gives the outside step that must come before it, which may be empty, and the verdicts.
    pub fn save_all(
        mut self,
        update: &mut Update,
        own: &mut UnwrittenStep,
    ) -> Result<(UnwrittenStep, Vec<Judged<'a>>)> {
        let (mut outside, mut verdicts, mut unedited) = (UnwrittenStep::outside(), Vec::new(), HashSet::new());
        // To delete a person's untracked file, or to move its folder, is no reason for Git to have it.
        let removed: Vec<_> = self.changes.iter().filter(|change| change.after.content().is_none()).collect();
        for change in &removed {
            if let Some(bytes) = change.before.content()
                && !self.judge.is_tracked(&change.path)?
                && !self.gate.is_scratch(&change.path)
            {
                unedited.insert((change.path.file_name(), bytes.version()));
            }
        }
        for change in self.changes {
            let (PlannedChange { path, before, after, .. }, judged) = (change, self.judge.change(change)?);
            if before.content().or(after.content()).is_none() && own.step.claim.is_none() {
                let [before, after] = [before, after]
                    .map(|node| if let Node::Dir(mode) = node { Node::Dir(*mode) } else { Node::Absent });
                own.step.changes.push(Change { path: path.clone(), before, after });
                verdicts.push(judged);
                continue;
            }
            let tracked = self.tracked(path, &mut outside)?;
            let verdict = |side, node: &Node, other: &Node| {
                let is_unedited = other.content().is_none()
                    && tracked.is_absent()
                    && (side == 0 || removed.len() > 1)
                    && node.content().is_some_and(|it| unedited.contains(&(path.file_name(), it.version())));
                let may_be_theirs = own.step.unsure && tracked.is_absent();
                judged.for_git(side).and_then(|cleared| {
                    if is_unedited || may_be_theirs { Err(Privacy::Untracked) } else { Ok(cleared) }
                })
            };
            let (old, new) = (verdict(0, before, after), verdict(1, after, before));
            let (before, found) = self.save(update, path, before, old, &tracked, Filters::clean)?;
            if let Some(found) = found.clone().filter(|found| *found != tracked) {
                outside
                    .push(Change { path: path.clone(), before: tracked.clone().into(), after: before.clone() }, found);
            }
            let like = match (found.unwrap_or(tracked), &change.source) {
                (Blob::Absent, Some((from, _))) => self.git.entry(self.judge.first_tree(), from)?.normalized(),
                (own, _) => own,
            };
            let (after, entry) = self.save(update, path, after, new, &like, Filters::clean_new)?;
            own.entries.extend(entry.filter(|_| !path.is_outside()).map(|entry| (path.clone(), entry)));
            own.step.changes.push(Change { path: path.clone(), before, after });
            verdicts.push(judged);
        }
        outside.step.changes.sort_by(|a, b| a.path.cmp(&b.path));
        outside.step.changes.dedup();
        Ok((outside, verdicts))
    }

    /// The outside step alone. Private versions are left out, since nothing is about to replace them.
    pub fn save_found(mut self, update: &mut Update) -> Result<UnwrittenStep> {
        let mut outside = UnwrittenStep::outside();
        for change in self.changes {
            let (PlannedChange { path, before, .. }, verdict) = (change, self.judge.change(change)?.for_git(0));
            if before.content().is_some() && verdict.is_err() {
                continue;
            }
            let tracked = self.git.entry(self.judge.first_tree(), path)?.normalized();
            if let (after, Some(found)) = self.save(update, path, before, verdict, &tracked, Filters::clean)?
                && found != tracked
            {
                outside.push(Change { path: path.clone(), before: tracked.into(), after }, found);
            }
        }
        Ok(outside)
    }

    /// The branch's entry at `path`. A file that the branch has in place of one of its directories is gone from the
    /// disk, and unless this step removes it, someone else did.
    fn tracked(&self, path: &RepoPath, outside: &mut UnwrittenStep) -> Result<Blob> {
        let Some((at, entry)) = self.git.nearest_entry(self.judge.first_tree(), path)? else {
            return Ok(Blob::Absent);
        };
        if at == *path {
            return Ok(entry.normalized());
        }
        let planned = self.changes.binary_search_by(|change| change.path.cmp(&at)).map(|index| &self.changes[index]);
        if entry.content().is_some()
            && !planned.is_ok_and(|change| change.before.content().or(change.after.content()).is_some())
        {
            outside.push(Change { path: at, before: entry.into(), after: Node::Absent }, Blob::Absent);
        }
        Ok(Blob::Absent)
    }

    /// Where `node` is now kept, and its tree entry unless it is private.
    fn save(
        &mut self,
        update: &mut Update,
        path: &RepoPath,
        node: &Node,
        verdict: std::result::Result<Cleared, Privacy>,
        tracked: &Blob,
        clean: fn(&mut Filters<'a>, &RepoPath, &Node, &Blob) -> redraft_store::Result<Node>,
    ) -> Result<(Saved, Option<Blob>)> {
        let bytes = match node {
            Node::Absent => return Ok((Node::Absent, Some(Blob::Absent))),
            Node::Dir(mode) => return Ok((Node::Dir(*mode), Some(Blob::Absent))),
            Node::File(_, bytes) | Node::Link(bytes) => bytes,
        };
        let cleared = match verdict {
            Ok(cleared) => cleared.filtered(|node| clean(&mut self.judge.filters, path, node, tracked))?,
            Err(why) => return Ok((node.map(|_| Content::Private { version: update.save_private(bytes), why }), None)),
        };
        let cleaned = cleared.node();
        // A blob that the branch does not hold may be pruned at any time, even if it is there now.
        let held = tracked.content().filter(|blob| self.git.blob_size(**blob) == Some(cleaned.bytes().len() as u64));
        let blob = match held {
            Some(&held) if self.git.hash_blob(cleaned.bytes())? == held => held,
            _ => cleared.write_content(self.git)?,
        };
        let is_exact = cleaned.bytes() == bytes.as_slice();
        let content = if is_exact || cleaned.bytes().replace("\n", "\r\n") == **bytes {
            Content::Git { blob, version: Some(bytes.version()), crlf: !is_exact }
        } else {
            Content::Supplement { blob, version: update.save_private(bytes) }
        };
        Ok((node.map(|_| content), Some(cleaned.map(|_| blob).normalized())))
    }
}

impl UnwrittenStep {
    fn outside() -> Self {
        Self { step: Step { kind: StepKind::Outside, ..Step::default() }, entries: Vec::new() }
    }

    fn push(&mut self, change: Change, entry: Blob) {
        self.entries.push((change.path.clone(), entry));
        self.step.changes.push(change);
    }
}
