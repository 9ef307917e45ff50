//! Operations that only the front ends need.

use std::path::Path;

use serde_json::Value;

use super::Limits;
use crate::{
    Gc, Result, Session, Workspace,
    commit::receipts,
    ops::{gc, inspect, proposal, undo},
    plan::PolicyGate,
    report::{Collected, Diff, Outcome, Proposal},
};

/// Has `plan` try a request on a handle that writes nothing, and keeps what it came to, with `request`.
pub fn prepare(
    session: &Session,
    request: Value,
    plan: impl FnOnce(&Session) -> Result<Option<Diff>>,
) -> Result<Proposal> {
    session.run("prepare", |call| proposal::prepare(call, request, |caller| plan(&session.with(|it| *it = caller))))
}

/// Has `make` carry out a proposal's request, on a handle that writes that very change or nothing.
pub fn apply<T>(session: &Session, token: &str, make: impl FnOnce(&Session, &Value) -> Result<T>) -> Result<T> {
    session.run("apply", |call| {
        proposal::apply(call, token, |caller, request| make(&session.with(|it| *it = caller), request))
    })
}

/// The limits in force.
pub fn limits(session: &Session) -> Result<Limits> {
    session.run("limits", |call| Ok(PolicyGate::load(call)?.limits()))
}

/// Takes back, in one file, the latest of the session's edits to it that still stands.
pub fn undo_file(session: &Session, path: &Path) -> Result<Outcome> {
    session.run("undo file", |call| undo::undo_file(call, path))
}

/// If the handle's tool call has made its step already: that, and any output that was [kept](keep_output).
pub fn kept_output(session: &Session) -> Result<Option<(Outcome, Option<String>)>> {
    session.run("kept output", receipts::kept_output)
}

/// Adds `output` to the receipt of the handle's tool call, if it has one.
pub fn keep_output(session: &Session, output: impl FnOnce() -> String) -> Result<()> {
    session.run("keep output", |call| receipts::keep_output(call, output))
}

/// The prompt that led to the session's first steps, if a hook has recorded one.
pub fn first_prompt(session: &Session) -> Result<Option<String>> {
    session.run("first prompt", inspect::first_prompt)
}

/// Like [`Workspace::gc`], and tells `progress` of each phase.
pub fn gc_with_progress(workspace: &Workspace, options: Gc, progress: &dyn Fn(&str)) -> Result<Collected> {
    workspace.current_session().run("gc", |call| gc::collect(call, &options, true, progress))
}

/// Collects if enough has piled up. What goes wrong joins the workspace's warnings.
pub fn gc_if_due(session: &Session) {
    session.run("gc", gc::collect_if_due);
}

/// The space that Redraft's files, packs and loose objects take. What `git gc` has packed is not counted.
pub fn disk_bytes(workspace: &Workspace) -> Result<u64> {
    Ok(workspace.0.store().disk_bytes()?)
}
