//! Lists, starts, switches and drops sessions.

use redraft_store::{Git, RefMove, SessionState as Stored, Store, Update, shadow_ref};
use serde::Serialize;

use crate::{
    Code, Error, Result, Session, Workspace,
    line::{StoredSession, next_name},
};

/// Whether a session still takes edits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SessionState {
    /// It does.
    Open,
    /// Its work has landed.
    Squashed,
    /// It was closed without landing.
    Dropped,
    /// It was made in another clone, and can be reviewed and squashed here.
    Fetched,
}

/// A session at a glance.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SessionInfo {
    /// Its name. Stock Git knows its branch as `shadow/<name>`.
    pub name: String,
    /// Whether it still takes edits.
    pub state: SessionState,
    /// Whether edits in this work tree go to it unless they name another.
    pub current: bool,
    /// How many steps it has.
    pub step_count: u64,
    /// The commit that it forked from, unless HEAD was unborn.
    pub base: Option<String>,
    /// The branch that it started on, unless HEAD was detached.
    pub branch: Option<String>,
    /// When it began, in seconds since 1970.
    pub started: i64,
    /// The commit that its squash made.
    pub landed: Option<String>,
    /// The absolute path of its work tree, if it is [isolated](Session::start_isolated) and that still exists.
    pub work_tree: Option<String>,
}

pub(crate) fn short_branch(name: &str) -> &str {
    name.strip_prefix("refs/heads/").unwrap_or(name)
}

impl StoredSession {
    pub(crate) fn info(&self, store: &Store, git: &Git) -> Result<SessionInfo> {
        let record = &self.record;
        let own_tree = record.isolated.then(|| store.layout().sibling(&record.tree).ok()).flatten().flatten();
        Ok(SessionInfo {
            name: self.name.clone(),
            state: match record.state {
                Stored::Open => SessionState::Open,
                Stored::Squashed => SessionState::Squashed,
                Stored::Dropped => SessionState::Dropped,
                Stored::Fetched => SessionState::Fetched,
            },
            current: self.is_open() && store.current_session()?.as_ref() == Some(&self.name),
            // A session whose branch is damaged must still be listed, so that it can be dropped.
            step_count: self.length(git).unwrap_or(0),
            base: record.base.map(String::from),
            branch: record.branch.as_deref().map(short_branch).map(Into::into),
            started: record.started,
            landed: record.landed.map(String::from),
            work_tree: own_tree.map(|layout| layout.top.to_string_lossy().into()),
        })
    }
}

impl Workspace {
    /// Every session of the repository, oldest first. Those that started in the same second are in order of name.
    pub fn sessions(&self) -> Result<Vec<SessionInfo>> {
        let store = self.store();
        if !store.has_repository() {
            return Ok(Vec::new());
        }
        store.settle()?;
        let git = store.git()?;
        let mut sessions = Vec::new();
        for name in store.session_names(&git)? {
            sessions.extend(StoredSession::load(store, &git, &name)?.map(|line| line.info(store, &git)).transpose()?);
        }
        sessions.sort_by_key(|session| session.started);
        Ok(sessions)
    }
}

impl Session {
    /// Starts the session at HEAD and makes it the current one. A handle without a name starts a fresh session.
    ///
    /// An open session of that name is [`Code::AlreadyExists`]. A closed one is kept as `<name>.<number>`.
    pub fn start(&self) -> Result<SessionInfo> {
        let store = self.workspace.store();
        if self.dry_run && !store.has_repository() {
            let (name, branch) = (self.name_to_write(None)?, Some("main".into()));
            let (state, started) = (SessionState::Open, crate::report::now());
            return Ok(SessionInfo {
                name,
                state,
                current: true,
                step_count: 0,
                base: None,
                branch,
                started,
                landed: None,
                work_tree: None,
            });
        }
        let locked = (!self.dry_run).then(|| store.lock()).transpose()?;
        let git = store.git()?;
        let line = self.line_to_start(&git)?;
        if let Some(locked) = &locked {
            line.claim_name(locked)?;
            let mut update = Update::default();
            if let new @ Some(_) = line.record.base {
                update.move_ref(RefMove { name: shadow_ref(&line.name), old: None, new, reason: None });
            }
            line.put_start(&mut update, true)?;
            locked.commit(update)?;
            store.set_last_writer(&line.name, Some(false));
        }
        Ok(SessionInfo { current: true, ..line.info(store, &git)? })
    }

    pub(crate) fn line_to_start(&self, git: &Git) -> Result<StoredSession> {
        let store = self.workspace.store();
        let name = self.name.clone().map_or_else(|| next_name(store, Some(git)), Ok)?;
        if StoredSession::load(store, git, &name)?.is_some_and(|line| line.is_open()) {
            let hint = format!("Go on with it (`redraft session switch {name}`), or choose another name.");
            return Err(Error::new(Code::AlreadyExists, format!("session {name} is already open"), hint));
        }
        StoredSession::fork(git, name)
    }

    /// Makes this open session the work tree's current one. No file changes.
    pub fn switch(&self) -> Result<SessionInfo> {
        let (locked, line) = self.require()?;
        line.check_open()?;
        line.check_tree(locked.store())?;
        let info = line.info(locked.store(), locked.git())?;
        if !self.dry_run {
            locked.store().set_last_writer(&line.name, Some(false));
            let mut update = Update::default();
            update.put_current(&line.record.tree, &line.name)?;
            locked.commit(update)?;
        }
        Ok(SessionInfo { current: true, ..info })
    }

    /// Closes the session without landing it. Its files stay as they are, and its history stays reviewable.
    /// To take its changes back too, [roll back](Self::rollback) to step 0 first. One that is already squashed or
    /// dropped stays as it is.
    pub fn discard(&self) -> Result<SessionInfo> {
        let (locked, mut line) = self.require()?;
        if matches!(line.record.state, Stored::Squashed | Stored::Dropped) {
            return line.info(locked.store(), locked.git());
        }
        line.record = line.record.clone().close(Stored::Dropped, line.record.landed);
        if !self.dry_run {
            let mut update = Update::default();
            update.put_session(&line.name, Some(&line.record))?;
            locked.commit(update)?;
        }
        let info = line.info(locked.store(), locked.git());
        drop(locked);
        crate::gc::gc_if_due(self);
        info
    }
}
