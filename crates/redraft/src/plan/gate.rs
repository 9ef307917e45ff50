//! The policy, applied to one workspace for one call.

use std::{
    fs,
    path::Path,
    sync::{Mutex, MutexGuard, PoisonError, atomic::AtomicBool},
};

use bstr::ByteSlice;
use redraft_policy::{Access, Limits, Policy, Rule, Violation, credentials};
use redraft_store::{Layout, RepoPath};
use redraft_text::Document;

use super::Approval;
use crate::{Error, Result, Session, Workspace, workspace::setting};

pub(crate) const FILE_BYTES: &str = "limits.file_bytes";
pub(crate) const READ_BYTES: &str = "limits.read_bytes";
const POLICY_FILE: &str = "redraft.toml";
const POLICY_BYTES: u64 = 1 << 20;
const SECRET_MARKS: &str = "moved-secrets";

/// The file which says that a secret was moved to `path`.
pub(crate) fn secret_mark(layout: &Layout, path: &RepoPath) -> String {
    format!("{SECRET_MARKS}/{}", layout.name_for(path))
}

pub(crate) struct PolicyGate {
    workspace: Workspace,
    policy: Policy,
    /// The folder that the policy's patterns start from.
    folder: RepoPath,
    /// Where the policy's text is, if `redraft.toml` is a link.
    source: Option<RepoPath>,
    contained: bool,
    pub approval: Approval,
    pub(super) used_approval: AtomicBool,
    has_marks: bool,
    /// While set, what needs approval is noted here and does not stop the plan.
    questions: Mutex<Option<Vec<Error>>>,
}

impl PolicyGate {
    /// Reads the policy afresh, so that a long-lived handle obeys a file that a person has just changed.
    pub fn load(session: &Session) -> Result<Self> {
        Self::load_with(session, read_policy)
    }

    /// For recording what has already happened, which a damaged policy file must not prevent.
    pub fn lenient(session: &Session) -> Result<Self> {
        Self::load_with(session, |file| Ok(read_policy(file).unwrap_or_default()))
    }

    fn load_with(session: &Session, read_policy: fn(&Path) -> Result<Policy>) -> Result<Self> {
        let workspace = session.workspace.clone();
        let layout = workspace.store().layout();
        let found = [workspace.root(), &layout.top].into_iter().find(|dir| dir.join(POLICY_FILE).exists());
        let file = found.map(|dir| dir.join(POLICY_FILE));
        let values = ["strict", "none"];
        let contained = match setting("REDRAFT_WORKSPACE_POLICY", values)? {
            Some(strict) => strict,
            None => setting("KEDI_WORKSPACE_POLICY", values)?.unwrap_or(true),
        };
        Ok(Self {
            policy: file.as_deref().map(read_policy).transpose()?.unwrap_or_default(),
            folder: RepoPath::new(&layout.top, found.unwrap_or(workspace.root())),
            source: file.and_then(|file| dunce::canonicalize(file).ok()).map(|file| RepoPath::new(&layout.top, &file)),
            contained,
            approval: session.approval.clone(),
            used_approval: AtomicBool::new(false),
            questions: Mutex::default(),
            has_marks: layout.state_dir().join(SECRET_MARKS).exists(),
            workspace,
        })
    }

    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    pub fn limits(&self) -> Limits {
        self.policy.limits
    }

    pub fn keep_days(&self) -> u32 {
        self.policy.gc.keep_days
    }

    fn relative<'a>(&self, path: &'a RepoPath) -> &'a [u8] {
        path.below(&self.folder).unwrap_or(path.bytes())
    }

    pub fn is_inside(&self, path: &RepoPath) -> bool {
        path.below(&self.workspace.0.root_key).is_some()
    }

    pub(super) fn questions(&self) -> MutexGuard<'_, Option<Vec<Error>>> {
        self.questions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Passes a refusal on, unless it only asks for an approval that the caller has.
    pub fn judge(&self, path: &RepoPath, verdict: std::result::Result<(), Violation>) -> Result<()> {
        let Err(refusal) = verdict else { return Ok(()) };
        let (asks, error) = (refusal.rule.asks(), Error::refused(self.workspace.show(path), refusal));
        if asks { self.ask_about_path(path, error) } else { Err(error) }
    }

    /// Refuses what is outside the root, or is a repository's own data.
    pub fn check_place(&self, path: &RepoPath) -> Result<()> {
        let refuse = |rule, reason| self.judge(path, Err(Violation::new(rule, reason)));
        if self.contained && !self.is_inside(path) {
            return refuse(Rule::Containment, "is outside the workspace");
        }
        let store = self.workspace.store();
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
        if access != Access::Read && self.source.as_ref() == Some(path) {
            return self.judge(path, Err(Violation::new(Rule::Protected, "holds the policy itself")));
        }
        self.judge(path, self.policy.check_forbidden(self.relative(path), access))?;
        self.check_visible(path)
    }

    /// Refuses to remove the root, the home directory, or what holds either.
    pub fn check_removable(&self, path: &RepoPath) -> Result<()> {
        let absolute = self.workspace.store().work_tree().path(path);
        let home = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok());
        if self.workspace.root().starts_with(&absolute) || home.is_some_and(|home| home.starts_with(&absolute)) {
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
        self.judge(path, self.policy.check_sensitive(self.relative(path), access))
    }

    /// Every rule for a path that a request names.
    pub fn check(&self, path: &RepoPath, access: Access) -> Result<()> {
        self.check_name(path, access)?;
        self.check_sensitive(path, access)
    }

    /// Those of them that approval does not lift.
    pub fn check_name(&self, path: &RepoPath, access: Access) -> Result<()> {
        self.check_forbidden(path, access)?;
        self.judge(path, self.policy.check_excluded(self.relative(path)))
    }

    pub fn is_excluded(&self, path: &RepoPath) -> bool {
        self.policy.check_excluded(self.relative(path)).is_err()
    }

    pub fn is_denied(&self, path: &RepoPath) -> bool {
        self.policy.check_forbidden(self.relative(path), Access::Read).is_err_and(|refusal| refusal.rule == Rule::Deny)
            || self.check_visible(path).is_err()
    }

    pub fn is_secret_name(&self, path: &RepoPath) -> bool {
        self.policy.is_secret(self.relative(path))
    }

    /// Whether a secret was moved to `path`, and is still taken to be there.
    pub fn is_marked(&self, path: &RepoPath) -> Result<bool> {
        let store = self.workspace.store();
        Ok(self.has_marks
            && self.policy.may_be_secret(self.relative(path))
            && store.read_json(&secret_mark(store.layout(), path))?.unwrap_or(false))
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
        self.policy.new_credential(self.relative(path), decoded.as_ref().map_or(bytes, Document::body), known)
    }

    /// The sort of a credential that a change from `old` to `new` would leave in view, but unrecognised.
    pub fn disguised_credential(&self, path: &RepoPath, old: &[u8], new: &[u8]) -> Option<&'static str> {
        let documents = [old, new].map(Document::decode);
        let [old, new] = documents.each_ref().map(|document| document.as_ref().map_or(&[][..], Document::body));
        credentials::first_disguised(old, new).filter(|_| self.policy.may_be_secret(self.relative(path)))
    }

    /// Whether `bytes` hold any credential, committed or not.
    pub fn holds_credential(&self, path: &RepoPath, bytes: &[u8]) -> Result<bool> {
        Ok(self.new_credential(path, bytes, || Ok(Vec::new()))?.is_some())
    }

    /// Asks for approval if there is a credential; `verb` says what the path does with it.
    pub fn check_credential(&self, path: &RepoPath, verb: &str, found: Option<&str>) -> Result<()> {
        // A secret file has been asked about as such.
        if found.is_some() && self.is_secret(path)? {
            return Ok(());
        }
        let refusal = found.map(|name| Violation::new(Rule::Credential, format!("{verb} {name}, and needs approval")));
        self.judge(path, refusal.map_or(Ok(()), Err))
    }
}

fn read_policy(file: &Path) -> Result<Policy> {
    let read = || -> std::result::Result<Policy, Box<dyn std::error::Error>> {
        let metadata = fs::metadata(file)?;
        if !metadata.is_file() || metadata.len() > POLICY_BYTES {
            return Err("it is not a file of at most 1 MiB".into());
        }
        Ok(Policy::parse(&Document::decode(&fs::read(file)?)?.body().to_str_lossy())?)
    };
    let hint = "Mend the file by hand; docs/configuration.md lists its settings.";
    read().map_err(|error| Error::invalid(format!("{} cannot be used: {error}", file.display()), hint))
}
