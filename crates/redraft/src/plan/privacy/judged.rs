//! A change with the judge's verdict on it, and what each way out may have of it.

use redraft_policy::Access;
use redraft_store::{Blob, Change, Git, Node, Oid, Privacy, Reader, RepoPath, Saved, Step};

use super::{Mark, PrivacyJudge};
use crate::{
    base::{
        Result,
        report::{Diff, FileDiff},
    },
    plan::{PlannedChange, PolicyGate},
};

pub(crate) struct Judged<'a> {
    gate: &'a PolicyGate,
    path: RepoPath,
    /// Before and after.
    sides: [Node; 2],
    reasons: [Option<Privacy>; 2],
    /// The mark that the file is to have afterwards.
    pub mark: Option<Mark>,
}

/// Content that may leave.
pub(crate) struct Cleared(Node);

impl Cleared {
    /// What the user has staged, with lines that were cleared for the commit. Git has both already.
    pub fn restaged(node: Node) -> Self {
        Self(node)
    }

    pub fn node(&self) -> &Node {
        &self.0
    }

    /// The same content as Git's filters give it.
    pub fn filtered(&self, filter: impl FnOnce(&Node) -> redraft_store::Result<Node>) -> Result<Self> {
        Ok(Self(filter(&self.0)?))
    }

    pub fn write_content(&self, git: &Git) -> Result<Oid> {
        Ok(git.write_blob(self.0.bytes())?)
    }

    pub fn write(&self, git: &Git) -> Result<Blob> {
        Ok(self.0.try_map(|_| self.write_content(git))?.normalized())
    }
}

impl<'a> Judged<'a> {
    pub(super) fn new(gate: &'a PolicyGate, change: &PlannedChange, reasons: [Option<Privacy>; 2]) -> Self {
        Self {
            gate,
            path: change.path.clone(),
            sides: [change.before.clone(), change.after.clone()],
            reasons,
            mark: None,
        }
    }

    fn stored(gate: &'a PolicyGate, reader: &Reader<'_>, step: &Step, change: &Change) -> Result<Self> {
        let planned =
            PlannedChange::new(change.path.clone(), reader.load(&change.before)?, reader.load(&change.after)?);
        let reasons = [&change.before, &change.after].map(|saved| gate.as_stored(step, &change.path, saved));
        Ok(Self::new(gate, &planned, reasons))
    }

    /// Why either side is private.
    pub fn privacy(&self) -> Option<Privacy> {
        Privacy::strongest(self.reasons).filter(|why| *why != Privacy::Untracked)
    }

    /// One side, for a Git object here or on a remote.
    pub fn for_git(&self, side: usize) -> std::result::Result<Cleared, Privacy> {
        self.reasons[side].map_or_else(|| Ok(Cleared(self.sides[side].clone())), Err)
    }

    /// The first side, for a provider, which gets no credential even if it is committed.
    pub fn for_provider(&self) -> Option<Cleared> {
        (self.privacy().is_none() && !self.holds_credential()).then(|| Cleared(self.sides[0].clone()))
    }

    fn holds_credential(&self) -> bool {
        self.sides.iter().any(|side| self.gate.any_credential(&self.path, side.bytes()).is_some())
    }

    /// Whether it is kept from a caller who has no approval.
    pub fn is_secret(&self) -> bool {
        self.privacy().is_some_and(Privacy::is_secret) || self.gate.is_template(&self.path) && self.holds_credential()
    }

    /// The same, with both sides as `convert` gives them.
    pub fn converted(mut self, mut convert: impl FnMut(&Node) -> Result<Node>) -> Result<Self> {
        self.sides = [convert(&self.sides[0])?, convert(&self.sides[1])?];
        Ok(self)
    }

    pub fn is_change(&self) -> bool {
        self.sides[0] != self.sides[1]
    }

    /// For a person, a model or the page.
    pub fn for_reader(&self) -> FileDiff {
        let [before, after] = self.sides.clone();
        let file = self.gate.repo().open_diff(&self.path, before, after, self.privacy());
        // History may hold paths that the policy has since denied, or that lie outside this root.
        let is_unreadable = self.gate.check_forbidden(&self.path, Access::Read).is_err();
        if is_unreadable || self.is_secret() && !self.gate.is_approved() { file.withhold() } else { file }
    }
}

impl PolicyGate {
    /// Why a step's version of `path` is private: as it was judged then, or as today's rules would have judged it.
    pub fn as_stored(&self, step: &Step, path: &RepoPath, saved: &Saved) -> Option<Privacy> {
        Privacy::strongest([self.as_judged(step, path, saved), self.is_secret_name(path).then_some(Privacy::Secret)])
    }

    /// Like [`Self::as_stored`], whatever today's rules say of the name.
    pub(super) fn as_judged(&self, step: &Step, path: &RepoPath, saved: &Saved) -> Option<Privacy> {
        // Format 1 took a template for a secret.
        let is_outdated = |why: &Privacy| *why == Privacy::Secret && step.sequence == 0 && self.is_template(path);
        let exposed = step.exposed.iter().find(|it| it.0 == *path).map(|it| it.1);
        Privacy::strongest([saved.restriction().filter(|why| !is_outdated(why)), exposed])
    }

    pub(crate) fn diff_of_step(&self, reader: &Reader<'_>, step: &Step) -> Result<Diff> {
        let changes = step.changes.iter().filter(|_| step.claim.is_none());
        let mut judged = changes.map(|it| Judged::stored(self, reader, step, it)).collect::<Result<Vec<_>>>()?;
        // A step of format 1, or of another clone, may have met rules that knew fewer credentials.
        if step.sequence == 0 && judged.iter().any(|it| it.privacy().is_none() && it.holds_credential()) {
            let mut judge = PrivacyJudge::against(self, reader.git(), vec![reader.git().head()?.commit])?;
            judged.iter().try_for_each(|it| judge.expect(&it.path, &it.sides[1]))?;
            for file in &mut judged {
                for (node, why) in file.sides.iter().zip(&mut file.reasons) {
                    *why = Privacy::strongest([*why, judge.by_content(&file.path, node)?]);
                }
            }
        }
        Ok(Diff::new(judged.iter().map(Judged::for_reader).collect()))
    }
}
