//! Operations that the library does not document yet.

use std::path::Path;

use super::{BlameLine, Comment, Fetched, Health, Limits, Published, Refusal, Why};
use crate::{
    Gc, Result, Session, Workspace,
    commit::receipts,
    history::{find, refusals::refusals_of},
    ops::{self, gc, inspect, review, share, undo},
    plan::PolicyGate,
    report::{Collected, Diff, Outcome},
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

/// The difference between the commits of two steps, outside changes included and private versions not.
pub fn diff_steps(session: &Session, from: u64, to: u64) -> Result<Diff> {
    session.run("diff steps", |call| inspect::diff_steps(call, from, to))
}

/// The prompt that led to the session's first steps, if a hook has recorded one.
pub fn first_prompt(session: &Session) -> Result<Option<String>> {
    session.run("first prompt", inspect::first_prompt)
}

/// What the policy and the verifier have refused in this session, oldest first.
pub fn refusals(session: &Session) -> Result<Vec<Refusal>> {
    session.run("refusals", |call| find(call)?.map_or(Ok(Vec::new()), |(_, stored)| refusals_of(call, &stored)))
}

/// Who wrote each line of a text file: as it is on disk or, once the session is closed, as the session left it.
///
/// Moves are followed, and a line that an undo brought back is its first author's.
pub fn blame(session: &Session, path: impl AsRef<Path>) -> Result<Vec<BlameLine>> {
    session.run("blame", |call| review::blame(call, path.as_ref()))
}

/// Leaves a comment on a line, counted from 1, of the file as [`blame`] shows it.
pub fn comment(session: &Session, path: impl AsRef<Path>, line: usize, text: &str) -> Result<Comment> {
    session.run("comment", |call| review::comment(call, path.as_ref(), line, text))
}

/// The session's comments, oldest first, done or not.
pub fn comments(session: &Session) -> Result<Vec<Comment>> {
    session.run("comments", review::comments)
}

/// Marks a comment as done.
pub fn resolve_comment(session: &Session, id: u64) -> Result<Comment> {
    session.run("resolve comment", |call| review::resolve_comment(call, id))
}

/// Pushes the session's own steps, replayed on its base, to `remote`: a name or a URL. There it is called `name`,
/// or as it is here. Publishing again sends the later steps.
///
/// No outside line, private version or prompt is sent. If a step cannot be separated from other people's lines,
/// the error is [`Conflict`](crate::Code::Conflict) and nothing is sent. The base commit and its history go too, as with any push.
pub fn publish(session: &Session, remote: &str, name: Option<&str>) -> Result<Published> {
    session.run("publish", |call| share::publish(call, remote, name))
}

/// Pushes the notes of who wrote the landed lines, after adding the remote's own. Gives how many commits have one.
pub fn publish_notes(session: &Session, remote: &str) -> Result<usize> {
    session.run("publish notes", |call| share::publish_notes(call, remote))
}

/// Who wrote a line of a text file as it is on disk, counted from 1, whether it has landed or not.
pub fn why(session: &Session, path: impl AsRef<Path>, line: usize) -> Result<Why> {
    session.run("why", |call| ops::notes::why(call, path.as_ref(), line))
}

/// Fetches the session of this name from `remote` or, on a handle without a name, all that are published there.
///
/// They can then be reviewed and squashed. They are untrusted: a squash applies this workspace's policy to every
/// file. One whose name is taken here gets the remote's name in front.
pub fn fetch(session: &Session, remote: &str) -> Result<Fetched> {
    session.run("fetch", |call| share::fetch(call, remote))
}

/// Checks every session of the repository: refs, step logs, Git objects, the journal, the private store and locks.
///
/// Like any call, it first recovers from a crash; it mends nothing else. Damage is a [`Finding`](super::Finding) and not an error,
/// even where it stops recovery. It reads every saved version, and writers wait meanwhile. If it needs `git` to look
/// and there is none, the error is [`Code::MissingProgram`](crate::Code::MissingProgram).
pub fn doctor(workspace: &Workspace) -> Result<Health> {
    workspace.current_session().run("doctor", ops::doctor::check)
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
