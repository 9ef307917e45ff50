//! Planning: turns requests and the present bytes into a change set that has passed the policy. Nothing here writes.

mod approval;
mod gate;
mod operations;
mod overlay;
mod resolve;
mod rules;

use std::collections::{BTreeMap, HashMap, HashSet};

pub use approval::{Approval, one_question};
pub(crate) use gate::{FILE_BYTES, PolicyGate, READ_BYTES, secret_mark};
pub(crate) use overlay::{Overlay, PlannedChange};
use redraft_store::{RepoPath, Step, Version};
pub(crate) use resolve::Links;
pub(crate) use rules::Questions;

use crate::{Code, Error, Result, Session};

/// A change set in the making.
pub(crate) struct Draft {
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
}

/// Changes that the policy has passed, sorted by path. Only a [`Draft`] makes one, and only one can be written.
pub(crate) struct ChangeSet {
    pub gate: PolicyGate,
    pub step: Step,
    pub warnings: Vec<String>,
    changes: Vec<PlannedChange>,
    is_on_disk: bool,
}

impl ChangeSet {
    /// Changes that are already on disk. They are only recorded, so the policy has nothing to prevent.
    pub fn observed(gate: PolicyGate, step: Step, warnings: Vec<String>, changes: Vec<PlannedChange>) -> Self {
        Self { gate, step, warnings, changes, is_on_disk: true }
    }

    pub fn is_on_disk(&self) -> bool {
        self.is_on_disk
    }

    pub fn changes(&self) -> &[PlannedChange] {
        &self.changes
    }
}

impl Draft {
    pub fn new(session: &Session) -> Result<Self> {
        Ok(Self::with(session, PolicyGate::load(session)?))
    }

    pub fn with(session: &Session, gate: PolicyGate) -> Self {
        let files = Overlay::new(&session.workspace, session.workspace.store().layout().clone(), gate.limits());
        let Session { tool, actor, turn, .. } = session.clone();
        let step = Step { tool, actor, turn, ..Step::default() };
        let (views, missing, warnings, denials) = Default::default();
        Self { gate, files, step, views, missing, warnings, denials }
    }

    pub fn show(&self, key: &RepoPath) -> String {
        self.gate.workspace().show(key)
    }

    /// Plans `operation` to its end, so that a request for approval names all that the approval would cover.
    pub fn asking_once(&mut self, operation: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.gate.gather_questions();
        let result = operation(self);
        // Nobody is asked about what a rule would then deny.
        self.gate.ask_once(result).map_err(|error| match self.denials.values().next() {
            Some(denial) if error.code() == Code::ApprovalRequired => denial.clone(),
            _ => error,
        })
    }

    pub fn finish(self) -> Result<ChangeSet> {
        let Self { gate, files, mut step, mut warnings, denials, .. } = self;
        denials.into_values().next().map_or(Ok(()), Err)?;
        let changes = files.into_changes();
        let tree = gate.workspace().store().work_tree();
        for change in changes.iter().filter(|change| change.before.content().and(change.after.content()).is_some()) {
            if tree.is_hard_linked(&change.path)? {
                let path = gate.workspace().show(&change.path);
                warnings.push(format!("{path} was hard-linked; its other names keep the old content"));
            }
        }
        step.approved = gate.used_approval();
        Ok(ChangeSet { gate, step, warnings, changes, is_on_disk: false })
    }
}
