//! Planning: turns requests and the present bytes into a change set that has passed the policy. Nothing here writes.

mod approval;
mod gate;
mod operations;
mod overlay;
mod privacy;
mod read;
mod resolve;
mod rules;
mod slips;
mod stale;
mod veil;

use std::collections::{BTreeMap, HashMap, HashSet};

pub(crate) use gate::PolicyGate;
pub(crate) use overlay::{Overlay, PlannedChange};
pub(crate) use privacy::{Cleared, Judged, Mark, PrivacyJudge, Writes, inherited, text_of};
pub(crate) use read::Sighting;
use redraft_store::{RepoPath, Stat, Step, Version};
pub(crate) use resolve::Links;
pub(crate) use rules::Questions;

use crate::base::{Attempt, Call, Code, Error, Result, approval::Exposure, repo::ShownPath};

/// A change set in the making.
pub(crate) struct Draft {
    pub call: Call,
    pub gate: PolicyGate,
    pub files: Overlay,
    /// What the step is to say of itself.
    pub step: Step,
    /// The versions that the caller has been shown, which a whole-file write must still find.
    pub views: HashMap<RepoPath, Version>,
    /// The paths that the caller has been told do not exist.
    pub missing: HashSet<RepoPath>,
    pub warnings: Vec<String>,
    /// What a rule has against each path as it now stands. A later edit may yet mend that.
    denials: BTreeMap<RepoPath, Error>,
    /// The files in which the latest edit was not shown a credential, and its sort.
    veiled: Vec<(RepoPath, &'static str)>,
}

/// Changes that the policy has passed, sorted by path. Only a [`Draft`] makes one, and only one can be written.
pub(crate) struct ChangeSet {
    pub gate: PolicyGate,
    pub step: Step,
    pub warnings: Vec<String>,
    changes: Vec<PlannedChange>,
    /// What the system said of each path when it was read.
    stats: HashMap<RepoPath, Option<Stat>>,
    is_on_disk: bool,
}

impl ChangeSet {
    /// Changes that are already on disk. They are only recorded, so the policy has nothing to prevent.
    pub fn observed(gate: PolicyGate, step: Step, warnings: Vec<String>, changes: Vec<PlannedChange>) -> Self {
        Self { gate, step, warnings, changes, stats: HashMap::new(), is_on_disk: true }
    }

    pub fn is_on_disk(&self) -> bool {
        self.is_on_disk
    }

    pub fn stat(&self, path: &RepoPath) -> Option<Stat> {
        *self.stats.get(path)?
    }

    /// Lets `find` say which of the changes are private for what they hold. It gives warnings.
    pub fn find_private(
        &mut self,
        find: impl FnOnce(&PolicyGate, &mut [PlannedChange]) -> Result<Vec<String>>,
    ) -> Result<()> {
        find(&self.gate, &mut self.changes).map(|warnings| self.warnings.extend(warnings))
    }

    pub fn changes(&self) -> &[PlannedChange] {
        &self.changes
    }
}

impl Draft {
    pub fn new(call: &Call) -> Result<Self> {
        Ok(Self::with(call, PolicyGate::load(call)?))
    }

    pub fn with(call: &Call, gate: PolicyGate) -> Self {
        let files = Overlay::new(&call.repo, call.store().layout().clone(), gate.limits());
        let (tool, actor, turn) = (call.tool.clone(), call.actor.clone(), call.turn.clone());
        let step = Step { tool, actor, turn, ..Step::default() };
        let (views, missing, warnings, denials, veiled) = Default::default();
        Self { call: call.clone(), gate, files, step, views, missing, warnings, denials, veiled }
    }

    pub fn show(&self, key: &RepoPath) -> ShownPath {
        self.gate.repo().show(key)
    }

    /// Like [`PolicyGate::asking`]. A draft that needs approval is of no further use.
    pub fn asking<T>(&mut self, plan: impl FnOnce(&mut Self) -> Result<T>) -> Result<Attempt<T>> {
        self.gate.gather_questions();
        self.veiled.clear();
        let result = plan(self);
        // The edit may have named what was hidden from it.
        if result.as_ref().is_err_and(|error| matches!(error.code(), Code::NoMatch | Code::Stale)) {
            self.veiled
                .iter()
                .try_for_each(|(key, sort)| self.gate.check_credential(key, Exposure::Shown, Some(sort)))?;
        }
        let is_planned = result.is_ok();
        match (self.gate.sum_up(result)?, self.denials.values().next()) {
            // Nobody is asked about what a rule would then deny.
            (Attempt::NeedsApproval(_), Some(denial)) => Err(denial.clone()),
            (Attempt::NeedsApproval(question), None) if is_planned => {
                question.showing(|| self.diff_to_approve()).map(Attempt::NeedsApproval)
            }
            (Attempt::Done(_), _)
                if self.gate.approval.lapses(self.files.changes().map(|it| (&it.path, &it.before))) =>
            {
                Ok(Attempt::Again("the files kept changing while approval was asked for".into()))
            }
            (attempt, _) => Ok(attempt),
        }
    }

    /// Like [`Self::asking`], for what plans no change. The draft stays usable, and its step does not count as approved.
    pub fn looking<T>(&mut self, look: impl FnOnce(&mut Self) -> Result<T>) -> Result<Attempt<T>> {
        let was_approved = self.gate.used_approval();
        self.gate.gather_questions();
        let result = look(self);
        *self.gate.used_approval.get_mut() = was_approved;
        self.gate.sum_up(result)
    }

    /// Whether planning again would come to the same.
    pub fn is_current(&self) -> Result<bool> {
        Ok(self.gate.is_current()? && self.files.is_current())
    }

    /// The refusal by a rule that no later edit has mended, if there is one.
    pub fn check_denials(&self) -> Result<()> {
        self.denials.values().next().cloned().map_or(Ok(()), Err)
    }

    pub fn finish(self) -> Result<ChangeSet> {
        self.check_denials()?;
        if let Some(twin) = self.files.twin_in_the_way()? {
            let kept = self.files.children(&twin).ok().and_then(|mut kept| kept.pop_first()).unwrap_or(twin.clone());
            let hint = format!(
                "This disk takes that for the name which is to be written. Move {} away, and try again.",
                self.show(&kept)
            );
            return Err(self.already_exists(&twin).advising(|_| hint));
        }
        let Self { gate, files, mut step, mut warnings, .. } = self;
        let (stats, changes) = (files.stats(), files.into_changes());
        let tree = gate.repo().store().work_tree();
        for change in changes.iter().filter(|change| change.before.content().and(change.after.content()).is_some()) {
            if tree.is_hard_linked(&change.path)? {
                let path = gate.repo().show(&change.path);
                warnings.push(format!("{path} was hard-linked; its other names keep the old content"));
            }
        }
        step.approved = gate.used_approval();
        Ok(ChangeSet { gate, step, warnings, changes, stats, is_on_disk: false })
    }
}
