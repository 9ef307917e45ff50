//! The policy, applied to one workspace for one call.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, atomic::AtomicBool};

use redraft_policy::{Access, Limits, Policy, Rule, Secrecy, Violation, is_env_file, is_policy_file};
use redraft_store::RepoPath;

use super::privacy::Marks;
use crate::base::{
    Call, Error, Repo, Result,
    approval::{Approval, Subject, Topic},
    policy::LoadedPolicy,
};

pub(crate) struct PolicyGate {
    repo: Repo,
    pub(super) loaded: Arc<LoadedPolicy>,
    pub approval: Approval,
    pub(super) used_approval: AtomicBool,
    pub(super) marks: Marks,
    guards_templates: bool,
    /// While set, what needs approval is noted here and does not stop the plan.
    questions: Mutex<Option<Vec<(Subject, Error)>>>,
}

impl PolicyGate {
    pub fn load(call: &Call) -> Result<Self> {
        let gate = Self::lenient(call)?;
        gate.loaded.damage.clone().map_or(Ok(gate), Err)
    }

    /// For recording what has already happened, which a damaged policy file must not prevent.
    pub fn lenient(call: &Call) -> Result<Self> {
        let (repo, loaded, approval) = (call.repo.clone(), call.policy()?, call.approval.clone());
        let ((used_approval, questions), guards_templates) = (Default::default(), call.guards_templates);
        Ok(Self { marks: Marks::new(&repo), repo, loaded, approval, used_approval, guards_templates, questions })
    }

    /// A gate with what this one has had approved. It refuses the rest at once, and asks nobody.
    pub fn without_questions(&self) -> Self {
        let (repo, loaded, approval) = (self.repo.clone(), self.loaded.clone(), self.approval.clone());
        let ((used_approval, questions), guards_templates) = (Default::default(), self.guards_templates);
        Self { marks: Marks::new(&repo), repo, loaded, approval, used_approval, guards_templates, questions }
    }

    /// Whether it would still judge as it has.
    pub fn is_current(&self) -> Result<bool> {
        Ok(self.loaded.is_current(&self.repo) && self.marks.is_current(&self.repo)?)
    }

    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    pub fn limits(&self) -> Limits {
        self.loaded.limits
    }

    pub fn keep_days(&self) -> u32 {
        self.loaded.strictest(&self.repo.root_key, |policy, _| policy.gc.keep_days)
    }

    pub fn keeps_notes(&self) -> bool {
        !self.loaded.strictest(&self.repo.root_key, |policy, _| policy.notes == Some(false))
    }

    pub fn is_inside(&self, path: &RepoPath) -> bool {
        path.below(&self.repo.root_key).is_some()
    }

    pub(super) fn questions(&self) -> MutexGuard<'_, Option<Vec<(Subject, Error)>>> {
        self.questions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Passes a refusal on, unless it only asks for an approval that the caller has.
    pub fn judge(&self, path: &RepoPath, verdict: std::result::Result<(), Violation>) -> Result<()> {
        let Err(refusal) = verdict else { return Ok(()) };
        let (rule, error) = (refusal.rule, Error::refused_at(&self.repo.show(path), refusal));
        if rule.asks() { self.ask(Topic::Path(path.clone(), rule.name()), error) } else { Err(error) }
    }

    /// Refuses what is outside the root, or is a repository's own data.
    pub fn check_place(&self, path: &RepoPath) -> Result<()> {
        let refuse = |rule, reason| self.judge(path, Err(Violation::new(rule, reason)));
        if self.loaded.is_contained && !self.is_inside(path) {
            return refuse(Rule::Containment, "is outside the workspace");
        }
        let store = self.repo.store();
        let (absolute, layout) = (store.work_tree().path(path), store.layout());
        // A Git directory need not be called `.git`.
        if [&layout.git_dir, &layout.common_dir]
            .iter()
            .any(|dir| absolute.starts_with(dir) && !layout.top.starts_with(dir))
        {
            return refuse(Rule::Protected, "is part of a repository's own data");
        }
        self.judge(path, self.loaded.check(path, |_, path| Policy::check_place(path)))
    }

    /// The rules that no approval lifts.
    pub fn check_forbidden(&self, path: &RepoPath, access: Access) -> Result<()> {
        self.check_place(path)?;
        if access != Access::Read && self.loaded.files.contains(path) {
            return self.judge(path, Err(Violation::new(Rule::Protected, "holds the policy itself")));
        }
        self.judge(path, self.loaded.check(path, |policy, path| policy.check_forbidden(path, access)))?;
        self.check_visible(path)
    }

    /// Refuses to remove the root, the home directory, or what holds either.
    pub fn check_removable(&self, path: &RepoPath) -> Result<()> {
        let absolute = self.repo.store().work_tree().path(path);
        let home = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok());
        if self.repo.root().starts_with(&absolute) || home.is_some_and(|home| home.starts_with(&absolute)) {
            return self
                .judge(path, Err(Violation::new(Rule::Protected, "is or holds the root or the home directory")));
        }
        Ok(())
    }

    /// The rules that approval lifts.
    pub fn check_sensitive(&self, path: &RepoPath, access: Access) -> Result<()> {
        if access != Access::Restore && (self.is_marked_secret(path)? || self.is_guarded_template(path)) {
            self.judge(path, Err(Violation::secret()))?;
        }
        self.judge(path, self.loaded.check(path, |policy, path| policy.check_sensitive(path, access)))
    }

    /// Every rule for a path that a request names.
    pub fn check(&self, path: &RepoPath, access: Access) -> Result<()> {
        self.check_name(path, access)?;
        self.check_sensitive(path, access)
    }

    /// Those of them that approval does not lift.
    pub fn check_name(&self, path: &RepoPath, access: Access) -> Result<()> {
        self.check_forbidden(path, access)?;
        self.judge(path, self.loaded.check(path, Policy::check_excluded))
    }

    pub fn is_excluded(&self, path: &RepoPath) -> bool {
        self.loaded.check(path, Policy::check_excluded).is_err()
    }

    pub fn is_denied(&self, path: &RepoPath) -> bool {
        let verdict = self.loaded.check(path, |policy, path| policy.check_forbidden(path, Access::Read));
        verdict.is_err_and(|refusal| refusal.rule == Rule::Deny) || self.check_visible(path).is_err()
    }

    pub fn secrecy(&self, path: &RepoPath) -> Secrecy {
        self.loaded.strictest(path, Policy::secrecy)
    }

    /// False where `paths.not_secret` covers the path.
    pub fn may_be_secret(&self, path: &RepoPath) -> bool {
        self.loaded.strictest(path, Policy::may_be_secret)
    }

    pub fn is_secret_name(&self, path: &RepoPath) -> bool {
        self.secrecy(path) == Secrecy::Secret
    }

    /// Whether it is ordinary unless it holds a credential.
    pub fn is_template(&self, path: &RepoPath) -> bool {
        self.secrecy(path) == Secrecy::Guarded
    }

    pub fn is_secret(&self, path: &RepoPath) -> Result<bool> {
        Ok(self.is_secret_name(path) || self.is_marked_secret(path)?)
    }

    /// Whether it is a template that this caller's tools treat as a secret.
    pub fn is_guarded_template(&self, path: &RepoPath) -> bool {
        self.guards_templates && is_env_file(path.bytes()) && self.may_be_secret(path)
    }

    /// Gives `scan` what the policy lets a scan cover.
    pub fn covering<T>(&self, scan: impl FnOnce(&redraft_store::Coverage<'_>) -> T) -> T {
        scan(&redraft_store::Coverage {
            root: &self.repo().root_key,
            file_bytes: self.limits().file_bytes,
            total_bytes: self.limits().change_bytes,
            is_excluded: &|path| self.is_excluded(path),
            is_precious: &|path| self.is_secret_name(path) || is_policy_file(path.bytes()),
            rules: self.loaded.digest,
        })
    }
}
