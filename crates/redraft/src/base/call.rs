//! One call's context: who asks, on what terms, and what there is to tell them.

use std::{
    ops::Deref,
    sync::{Arc, Mutex, PoisonError},
};

use redraft_store::{Locked, Reader, Steady, Store, Update, Version, Warnings};

use super::{Repo, Result, approval::Approval, memo::Memo, policy::LoadedPolicy};

/// What a handle says of each of its calls.
#[derive(Debug, Clone, Default)]
pub(crate) struct Caller {
    /// The session's name. `None` follows the work tree's current session.
    pub name: Option<String>,
    /// Whether a status, a diff and a squash cover every open session of the work tree.
    pub is_about_all: bool,
    pub tool: Option<String>,
    pub actor: Option<String>,
    pub turn: Option<String>,
    /// How the ids of its harness conversation's turns begin.
    pub conversation: String,
    pub request_id: Option<String>,
    /// What the request id stands for, where that is a tool call and not the operations which it comes to.
    pub tool_call: Option<Version>,
    pub approval: Approval,
    /// Whether a squash needs approval, as an agent's does.
    pub asks_to_land: bool,
    pub dry_run: bool,
    /// Whether rolling back or landing a session that has not started is an error.
    pub requires_start: bool,
    pub memo: Option<Memo>,
    /// Whether it is an agent's tool, whose view of each file is remembered.
    pub tracks_views: bool,
    /// Whether `.env.example` and its like need approval too, as Kedi's tools have it.
    pub guards_templates: bool,
    /// Where warnings go that no result carries, if not to the workspace.
    pub warnings: Option<Warnings>,
    pub listener: Option<Listener>,
    pub is_cancelled: Option<Arc<std::sync::atomic::AtomicBool>>,
}

type Listen = dyn Fn(&[u8]) + Send + Sync;

/// Is given what hooks and checks print, as it comes.
#[derive(Clone)]
pub(crate) struct Listener(pub Arc<Listen>);

impl std::fmt::Debug for Listener {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Listener")
    }
}

/// A call in progress. Clones share its policy and its warnings.
#[derive(Clone)]
pub(crate) struct Call {
    pub repo: Repo,
    pub caller: Caller,
    shared: Arc<Shared>,
}

struct Shared {
    policy: Mutex<Option<Arc<LoadedPolicy>>>,
    warnings: Warnings,
    unclaimed: Warnings,
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.warnings.take().into_iter().for_each(|warning| self.unclaimed.add(warning));
    }
}

impl Deref for Call {
    type Target = Caller;

    fn deref(&self) -> &Caller {
        &self.caller
    }
}

impl Call {
    pub fn new(repo: &Repo, caller: Caller) -> Self {
        let unclaimed = caller.warnings.clone().unwrap_or_else(|| repo.unclaimed.clone());
        let shared = Arc::new(Shared { policy: Mutex::default(), warnings: Warnings::default(), unclaimed });
        Self { repo: repo.clone(), caller, shared }
    }

    /// The same call, for another session.
    pub fn for_session(&self, name: Option<String>) -> Self {
        Self { caller: Caller { name, ..self.caller.clone() }, ..self.clone() }
    }

    /// The same call, in another work tree, which has a policy of its own.
    pub fn in_repo(&self, repo: Repo) -> Self {
        let warnings = self.shared.warnings.clone();
        let shared = Arc::new(Shared { policy: Mutex::default(), unclaimed: warnings.clone(), warnings });
        Self { repo, caller: self.caller.clone(), shared }
    }

    /// Names the operation for `tracing`. No span or event holds a file's content, a prompt or a command line.
    pub fn span(&self, operation: &str) -> tracing::span::EnteredSpan {
        tracing::info_span!("redraft", operation, session = self.name, tool = self.tool, dry_run = self.dry_run)
            .entered()
    }

    pub fn store(&self) -> &Store {
        self.repo.store()
    }

    pub fn warnings(&self) -> &Warnings {
        &self.shared.warnings
    }

    /// The policy, which is read when the call first needs it.
    pub fn policy(&self) -> Result<Arc<LoadedPolicy>> {
        let mut loaded = self.shared.policy.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(match &mut *loaded {
            Some(policy) => policy.clone(),
            unset => unset.insert(Arc::new(LoadedPolicy::load(&self.repo)?)).clone(),
        })
    }

    /// Has the policy be read again if a person has changed it since.
    pub fn refresh_policy(&self) {
        let mut loaded = self.shared.policy.lock().unwrap_or_else(PoisonError::into_inner);
        loaded.take_if(|policy| !policy.is_current(&self.repo));
    }

    /// Takes no lock, and writes nothing unless a crash has left something to recover.
    pub fn read(&self) -> Result<Reader<'_>> {
        Ok(self.store().read(self.warnings())?)
    }

    pub fn lock(&self) -> Result<Locked<'_>> {
        let locked = self.store().lock(self.warnings())?;
        if self.is_cancelled.as_ref().is_some_and(|it| it.load(std::sync::atomic::Ordering::Relaxed)) {
            return Err(super::Error::new(
                super::Code::Busy,
                "the call was cancelled; nothing was changed",
                "Send it again.",
            ));
        }
        Ok(locked)
    }

    /// For an operation that writes unless it is a dry run.
    pub fn open(&self) -> Result<Opened<'_>> {
        if self.dry_run { self.read().map(Opened::Dry) } else { self.lock().map(Opened::Locked) }
    }

    /// Runs a look that holds a session against the files, which a squash or a drop must not come between.
    pub fn looking<T>(&self, look: impl FnMut() -> Result<T>) -> Result<T> {
        self.store().settle(self.warnings())?;
        self.store().steadily(Steady::Sessions, look)?
    }

    /// Runs one attempt at a change. A dry run has no lock to keep other updates out, so it starts over after one.
    pub fn planning<T>(&self, mut plan: impl FnMut() -> Result<T>) -> Result<T> {
        if self.dry_run { self.store().steadily(Steady::Everything, plan)? } else { plan() }
    }

    /// Sees to it that no half-applied change is planned on.
    pub fn await_update(&self) -> Result<()> {
        let (store, warnings) = (self.store(), self.warnings());
        Ok(if self.dry_run { store.settle(warnings) } else { store.await_update(warnings) }?)
    }
}

/// The store, locked unless the call is a dry run.
pub(crate) enum Opened<'a> {
    Dry(Reader<'a>),
    Locked(Locked<'a>),
}

impl<'a> Opened<'a> {
    pub fn locked(&self) -> Option<&Locked<'a>> {
        if let Self::Locked(locked) = self { Some(locked) } else { None }
    }

    /// In a dry run, what the update would save can be read, and nothing is written.
    pub fn commit(&self, update: Update) -> Result<()> {
        match self {
            Self::Dry(reader) => reader.lend(&update),
            Self::Locked(locked) => locked.commit(update)?,
        }
        Ok(())
    }
}

impl<'a> Deref for Opened<'a> {
    type Target = Reader<'a>;

    fn deref(&self) -> &Reader<'a> {
        match self {
            Self::Dry(reader) => reader,
            Self::Locked(locked) => locked,
        }
    }
}
