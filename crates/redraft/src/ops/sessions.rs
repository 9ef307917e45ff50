//! Lists, starts, switches and drops sessions.

use redraft_store::{Git, RefMove, SessionState as Stored, Update, now, shadow_ref};

use super::{committed, gc};
use crate::{
    base::{
        Call, Code, Error, Remedy, Result,
        report::{SessionInfo, SessionState},
    },
    history::{StoredSession, name_to_write, next_name, require_to_write},
};

pub(crate) fn list(call: &Call) -> Result<Vec<SessionInfo>> {
    let store = call.store();
    if !store.has_repository() {
        return Ok(Vec::new());
    }
    let reader = call.read()?;
    let git = reader.git();
    let load = || -> Result<Vec<_>> {
        store.session_names(git)?.iter().filter_map(|name| StoredSession::load(store, git, name).transpose()).collect()
    };
    let mut sessions = store
        .steadily(redraft_store::Steady::Sessions, load)??
        .into_iter()
        .map(|stored| committed::as_it_stands(call, &reader, stored).info(store, git))
        .collect::<Result<Vec<_>>>()?;
    sessions.sort_by_key(|session| session.started);
    Ok(sessions)
}

pub(crate) fn start(call: &Call) -> Result<SessionInfo> {
    if call.dry_run && !call.store().has_repository() {
        return Ok(SessionInfo {
            name: name_to_write(call, None)?,
            state: SessionState::Open,
            current: true,
            step_count: 0,
            base: None,
            branch: Some("main".into()),
            started: now(),
            landed: None,
            work_tree: None,
        });
    }
    committed::refresh(call);
    let opened = call.open()?;
    let stored = to_start(call, opened.git())?;
    if let Some(locked) = opened.locked() {
        stored.claim_name(locked)?;
        let mut update = Update::default();
        if let new @ Some(_) = stored.record.base {
            update.move_ref(RefMove { name: shadow_ref(&stored.name), old: None, new, reason: None });
        }
        stored.put_start(&mut update, true)?;
        update.set_last_writer(&stored.name, Some(false));
        locked.commit(update)?;
    }
    Ok(SessionInfo { current: true, ..stored.info(opened.store(), opened.git())? })
}

pub(super) fn to_start(call: &Call, git: &Git) -> Result<StoredSession> {
    let store = call.store();
    let name = call.name.clone().map_or_else(|| next_name(store, Some(git)), Ok)?;
    if StoredSession::load(store, git, &name)?.is_some_and(|stored| stored.is_open()) {
        let error = Error::new(Code::AlreadyExists, format!("session {name} is already open"), "Choose another name.");
        return Err(error.or(Remedy::SwitchSession(name)));
    }
    StoredSession::fork(git, name)
}

pub(crate) fn switch(call: &Call) -> Result<SessionInfo> {
    let (opened, stored) = require_to_write(call)?;
    stored.check_open()?;
    stored.check_tree(opened.store())?;
    let (info, mut update) = (stored.info(opened.store(), opened.git())?, Update::default());
    update.put_session(&stored.name, Some(&stored.record))?;
    update.put_current(&stored.record.tree, &stored.name)?;
    update.set_last_writer(&stored.name, Some(false));
    opened.commit(update)?;
    Ok(SessionInfo { current: true, ..info })
}

pub(crate) fn discard(call: &Call) -> Result<SessionInfo> {
    committed::refresh_shown(call);
    let (opened, mut stored) = require_to_write(call)?;
    if stored.is_resumed || matches!(stored.record.state, Stored::Squashed | Stored::Dropped) {
        let closed = StoredSession::load(opened.store(), opened.git(), &stored.name)?;
        return closed.unwrap_or(stored).info(opened.store(), opened.git());
    }
    stored.record = stored.record.clone().close(Stored::Dropped, stored.record.landed);
    let mut update = Update::default();
    update.put_session(&stored.name, Some(&stored.record))?;
    opened.commit(update)?;
    let info = stored.info(opened.store(), opened.git());
    drop(opened);
    gc::collect_if_due(call);
    info
}
