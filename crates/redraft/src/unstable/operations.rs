//! Operations that only the front ends need.

use std::path::Path;

use super::Limits;
use crate::{
    Result, Session, Workspace,
    commit::receipts,
    ops::{gc, inspect, undo},
    plan::PolicyGate,
    report::Outcome,
};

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

/// Collects if enough has piled up. What goes wrong joins the workspace's warnings.
pub fn gc_if_due(session: &Session) {
    session.run("gc", gc::collect_if_due);
}

/// The space that Redraft's files, packs and loose objects take. What `git gc` has packed is not counted.
pub fn disk_bytes(workspace: &Workspace) -> Result<u64> {
    Ok(workspace.0.store().disk_bytes()?)
}
