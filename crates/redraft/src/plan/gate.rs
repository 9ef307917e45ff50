//! The policy, applied to one workspace for one call.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError, atomic::AtomicBool},
};

use redraft_policy::{Access, Limits, Policy, Rule, Violation, credentials};
use redraft_store::{Layout, RepoPath};
use redraft_text::Document;

use crate::base::{
    Call, Error, Repo, Result,
    approval::{Approval, Exposure, Subject, Topic},
    policy::LoadedPolicy,
};

const SECRET_MARKS: &str = "moved-secrets";

/// The file which says that a secret was moved to `path`.
pub(crate) fn secret_mark(layout: &Layout, path: &RepoPath) -> String {
    format!("{SECRET_MARKS}/{}", layout.name_for(path))
}

pub(crate) struct PolicyGate {
    repo: Repo,
    loaded: Arc<LoadedPolicy>,
    pub approval: Approval,
    pub(super) used_approval: AtomicBool,
    has_marks: bool,
    /// Whether each path that was asked about had a secret's mark.
    marks: Mutex<HashMap<RepoPath, bool>>,
    /// While set, what needs approval is noted here and does not stop the plan.
    questions: Mutex<Option<Vec<(Subject, Error)>>>,
}

fn has_marks(repo: &Repo) -> bool {
    repo.store().layout().state_dir().join(SECRET_MARKS).exists()
}

impl PolicyGate {
    pub fn load(call: &Call) -> Result<Self> {
        let gate = Self::lenient(call)?;
        gate.loaded.damage.clone().map_or(Ok(gate), Err)
    }

    /// For recording what has already happened, which a damaged policy file must not prevent.
    pub fn lenient(call: &Call) -> Result<Self> {
        let (repo, loaded, approval) = (call.repo.clone(), call.policy()?, call.approval.clone());
        let (used_approval, marks, questions) = Default::default();
        Ok(Self { has_marks: has_marks(&repo), repo, loaded, approval, used_approval, marks, questions })
    }

    /// A gate with what this one has had approved. It refuses the rest at once, and asks nobody.
    pub fn without_questions(&self) -> Self {
        let (repo, loaded, approval) = (self.repo.clone(), self.loaded.clone(), self.approval.clone());
        let (used_approval, marks, questions) = Default::default();
        Self { has_marks: self.has_marks, repo, loaded, approval, used_approval, marks, questions }
    }

    /// Whether it would still judge as it has.
    pub fn is_current(&self) -> Result<bool> {
        let marks = self.marks.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let is_same = self.loaded.is_current(&self.repo) && self.has_marks == has_marks(&self.repo);
        marks.iter().try_fold(is_same, |is_same, (path, was)| Ok(is_same && self.is_marked(path)? == *was))
    }

    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    pub fn limits(&self) -> Limits {
        self.loaded.policy.limits
    }

    pub fn keep_days(&self) -> u32 {
        self.loaded.policy.gc.keep_days
    }

    fn relative<'a>(&self, path: &'a RepoPath) -> &'a [u8] {
        path.below(&self.loaded.folder).unwrap_or(path.bytes())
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
        self.judge(path, Policy::check_place(self.relative(path)))
    }

    /// The rules that no approval lifts.
    pub fn check_forbidden(&self, path: &RepoPath, access: Access) -> Result<()> {
        self.check_place(path)?;
        if access != Access::Read && self.loaded.source.as_ref() == Some(path) {
            return self.judge(path, Err(Violation::new(Rule::Protected, "holds the policy itself")));
        }
        self.judge(path, self.loaded.policy.check_forbidden(self.relative(path), access))?;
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
        if access != Access::Restore && self.is_marked(path)? {
            self.judge(path, Err(Violation::secret()))?;
        }
        self.judge(path, self.loaded.policy.check_sensitive(self.relative(path), access))
    }

    /// Every rule for a path that a request names.
    pub fn check(&self, path: &RepoPath, access: Access) -> Result<()> {
        self.check_name(path, access)?;
        self.check_sensitive(path, access)
    }

    /// Those of them that approval does not lift.
    pub fn check_name(&self, path: &RepoPath, access: Access) -> Result<()> {
        self.check_forbidden(path, access)?;
        self.judge(path, self.loaded.policy.check_excluded(self.relative(path)))
    }

    pub fn is_excluded(&self, path: &RepoPath) -> bool {
        self.loaded.policy.check_excluded(self.relative(path)).is_err()
    }

    pub fn is_denied(&self, path: &RepoPath) -> bool {
        self.loaded
            .policy
            .check_forbidden(self.relative(path), Access::Read)
            .is_err_and(|refusal| refusal.rule == Rule::Deny)
            || self.check_visible(path).is_err()
    }

    pub fn is_secret_name(&self, path: &RepoPath) -> bool {
        self.loaded.policy.is_secret(self.relative(path))
    }

    /// Whether a secret was moved to `path`, and is still taken to be there.
    pub fn is_marked(&self, path: &RepoPath) -> Result<bool> {
        if !self.has_marks || !self.loaded.policy.may_be_secret(self.relative(path)) {
            return Ok(false);
        }
        let store = self.repo.store();
        let is_marked = store.read_json(&secret_mark(store.layout(), path))?.unwrap_or(false);
        self.marks.lock().unwrap_or_else(PoisonError::into_inner).entry(path.clone()).or_insert(is_marked);
        Ok(is_marked)
    }

    pub fn is_secret(&self, path: &RepoPath) -> Result<bool> {
        Ok(self.is_secret_name(path) || self.is_marked(path)?)
    }

    /// The sort of a credential that `bytes` hold and the `known` versions do not.
    pub fn new_credential(
        &self,
        path: &RepoPath,
        bytes: &[u8],
        known: impl FnOnce() -> Result<Vec<Vec<u8>>>,
    ) -> Result<Option<&'static str>> {
        let text = |bytes: &[u8]| Document::decode(bytes).map_or_else(|_| bytes.to_vec(), |text| text.body().to_vec());
        let known = || Ok(known()?.iter().map(|bytes| text(bytes)).collect::<Vec<_>>().join(&b'\n'));
        let decoded = Document::decode(bytes);
        self.loaded.policy.new_credential(self.relative(path), decoded.as_ref().map_or(bytes, Document::body), known)
    }

    /// The sort of a credential that a change from `old` to `new` would leave in view, but unrecognised.
    pub fn disguised_credential(&self, path: &RepoPath, old: &[u8], new: &[u8]) -> Option<&'static str> {
        let documents = [old, new].map(Document::decode);
        let [old, new] = documents.each_ref().map(|document| document.as_ref().map_or(&[][..], Document::body));
        credentials::first_disguised(old, new).filter(|_| self.loaded.policy.may_be_secret(self.relative(path)))
    }

    /// Gives `scan` what the policy lets a scan cover.
    pub fn covering<T>(&self, scan: impl FnOnce(&redraft_store::Coverage<'_>) -> T) -> T {
        scan(&redraft_store::Coverage {
            root: &self.repo().root_key,
            file_bytes: self.limits().file_bytes,
            total_bytes: self.limits().change_bytes,
            is_excluded: &|path| self.is_excluded(path),
            is_secret: &|path| self.is_secret_name(path),
        })
    }

    /// Whether `bytes` hold any credential, committed or not.
    pub fn holds_credential(&self, path: &RepoPath, bytes: &[u8]) -> Result<bool> {
        Ok(self.new_credential(path, bytes, || Ok(Vec::new()))?.is_some())
    }

    /// Asks for approval if a credential of some sort was `found`.
    pub fn check_credential(&self, path: &RepoPath, exposure: Exposure, found: Option<&'static str>) -> Result<()> {
        let Some(sort) = found else { return Ok(()) };
        // A secret file has been asked about as such.
        if self.is_secret(path)? {
            return Ok(());
        }
        let verb = match exposure {
            Exposure::Shown => "holds",
            Exposure::Added => "would gain",
            Exposure::Disguised => "would show most of",
        };
        let violation = Violation::new(Rule::Credential, format!("{verb} {sort}, and needs approval"));
        self.ask(Topic::Credential(path.clone(), exposure, sort), Error::refused_at(&self.repo.show(path), violation))
    }
}
