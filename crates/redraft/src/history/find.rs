//! Finds the stored session that a call stands for.

use std::ops::Deref;

use redraft_store::{Git, LastWriter, Reader, SessionRecord, SessionState, Steady, Store, generated_name, shadow_ref};

use super::session::{StoredSession, first_free};
use crate::base::{Call, Code, Error, Opened, Remedy, Result};

/// The name that the next unnamed session gets.
pub(crate) fn next_name(store: &Store, git: Option<&Git>) -> Result<String> {
    first_free(store, git, store.ledger()?.next_session(), generated_name)
}

fn open_current(store: &Store) -> Result<Option<String>> {
    if_open_here(store, store.current_session()?)
}

fn if_open_here(store: &Store, name: Option<String>) -> Result<Option<String>> {
    let Some(name) = name else { return Ok(None) };
    let is_open = |record: SessionRecord| record.state == SessionState::Open && record.tree == store.layout().tree_id();
    Ok(store.session(&name)?.is_some_and(is_open).then_some(name))
}

/// The call for the session that it would look at, if that still takes edits.
pub(crate) fn as_shown(call: &Call) -> Result<Call> {
    Ok(call.for_session(if_open_here(call.store(), name_to_look_at(call)?)?.or(call.name.clone())))
}

/// The name of the session that an edit would go to.
pub(crate) fn name_to_write(call: &Call, git: Option<&Git>) -> Result<String> {
    match &call.name {
        Some(name) => Ok(name.clone()),
        None => open_current(call.store())?.map_or_else(|| next_name(call.store(), git), Ok),
    }
}

/// The open session that an edit goes to, or the new one that it would start.
pub(crate) fn session_to_write(call: &Call, git: &Git) -> Result<StoredSession> {
    let name = name_to_write(call, Some(git))?;
    match StoredSession::load(call.store(), git, &name)? {
        Some(stored) if stored.is_open() => Ok(stored),
        _ => StoredSession::fork(git, name),
    }
}

/// Refuses to show this work tree's files under the name of a session whose files are another's.
pub(crate) fn check_reads_here(call: &Call) -> Result<()> {
    let Some(name) = &call.name else { return Ok(()) };
    let record = call.store().session(name)?.filter(|record| record.state == SessionState::Open);
    let stored =
        record.map(|record| StoredSession { name: name.clone(), record, tip: None, is_new: false, is_resumed: false });
    stored.map_or(Ok(()), |stored| stored.check_tree(call.store()))
}

/// A harness's session is never made the current one, but is the one that a person means once it has written.
pub(crate) fn name_to_look_at(call: &Call) -> Result<Option<String>> {
    let store = call.store();
    if call.name.is_some() {
        return Ok(call.name.clone());
    }
    Ok(match store.ledger()?.last_writer(&store.layout().tree_id()).cloned() {
        // An agent's tools look at the session that they write to.
        _ if call.tracks_views => store.current_session()?,
        Some(LastWriter { name, by_hook: true }) => Some(name),
        last => open_current(store)?.or(last.map(|last| last.name)).or(store.current_session()?),
    })
}

/// Looking at a repository that Redraft never wrote to must leave no trace in it.
fn may_have_started(call: &Call) -> bool {
    let branch = |name: &String| call.store().git().and_then(|git| git.read_ref(&shadow_ref(name))).ok().flatten();
    call.store().has_state() || call.name.as_ref().and_then(branch).is_some()
}

fn look_up(call: &Call, reader: &Reader<'_>) -> Result<Option<StoredSession>> {
    let load = |name: String| StoredSession::load(call.store(), reader.git(), &name);
    let look = || name_to_look_at(call)?.map_or(Ok(None), load);
    if reader.is_alone() { look() } else { call.store().steadily(Steady::Sessions, look)? }
}

/// The session to look at; `None` if it has not started.
pub(crate) fn find(call: &Call) -> Result<Option<(Reader<'_>, StoredSession)>> {
    let Some(reader) = may_have_started(call).then(|| call.read()).transpose()? else { return Ok(None) };
    Ok(look_up(call, &reader)?.map(|stored| (reader, stored)))
}

/// Like [`find`], for an operation that writes unless it is a dry run.
pub(crate) fn find_to_write(call: &Call) -> Result<Option<(Opened<'_>, StoredSession)>> {
    let Some(opened) = may_have_started(call).then(|| call.open()).transpose()? else { return Ok(None) };
    Ok(look_up(call, opened.deref())?.map(|stored| (opened, stored.resumed())))
}

/// The name of the call's session if that has not started, and the caller does not mind.
pub(crate) fn unstarted(call: &Call) -> Result<Option<String>> {
    (!call.requires_start && find(call)?.is_none()).then(|| name_to_write(call, None)).transpose()
}

/// Like [`find`], where a session that has not started is an error.
pub(crate) fn require(call: &Call) -> Result<(Reader<'_>, StoredSession)> {
    find(call)?.ok_or_else(|| not_started(call, Code::NotFound))
}

pub(crate) fn require_to_write(call: &Call) -> Result<(Opened<'_>, StoredSession)> {
    find_to_write(call)?.ok_or_else(|| not_started(call, Code::NotFound))
}

pub(crate) fn not_started(call: &Call, code: Code) -> Error {
    let message = match &call.name {
        Some(name) => format!("there is no session called {name}"),
        None => "no session has started in this work tree".into(),
    };
    let layout = call.store().layout();
    if !layout.is_plain_folder() && layout.top.join(".redraft/HEAD").exists() {
        let hint = "The sessions from before `git init` are in .redraft/. Move .git aside to work with them.";
        return Error::new(code, message, hint);
    }
    Error::new(code, message, "The first edit starts one.").or(Remedy::ListSessions)
}
