//! Observations whose two ends are separate processes, as a harness's hooks are.

use std::{path::Path, process::Command};

use redraft_policy::{Access, Addition};
use redraft_text::patch::v4a;

pub use crate::ops::observe::Scope;
use crate::{
    Code, Error, Result, Session, Workspace,
    base::approval::Exposure,
    history::{name_to_write, refusals::record_refusal, turns},
    ops::observe::{self, Calls, pending},
    plan::{Draft, Links, Questions, text_of},
    report::{Observed, Outcome},
};

/// Saves the state before the call `id`. Doing so twice is harmless.
pub fn begin(session: &Session, id: &str, scope: &Scope, description: &str) -> Result<()> {
    session.run("begin call", |call| observe::begin_call(call, id, scope, description, None))
}

/// Like [`begin`], for a tool that says it will write the lines of `added`. If the call is never finished and the files
/// lack them, it was turned down, and what changed there is someone else's work.
pub fn begin_writing(session: &Session, id: &str, scope: &Scope, added: &str) -> Result<()> {
    session.run("begin call", |call| observe::begin_call(call, id, scope, "", Some(added)))
}

/// Records what the call `id` changed. Doing so twice, or without [`begin`], loses nothing.
pub fn finish(session: &Session, id: &str, scope: &Scope) -> Result<Observed> {
    session.run("finish call", |call| observe::finish(call, &pending::name(call, id), scope))
}

/// Records what the session's calls that were begun and never finished have changed.
pub fn finish_all(session: &Session) -> Result<Vec<Outcome>> {
    let finished = session.run("finish calls", |call| observe::finish_abandoned(call, Calls::AreOver))?;
    let mut outcomes: Vec<_> = finished.into_iter().map(|it| it.outcome).collect();
    for outcome in &mut outcomes {
        outcome.warnings.extend(observe::unseen(std::slice::from_ref(outcome)));
    }
    Ok(outcomes)
}

/// The policy's verdict on another tool's writing `added` into a file or, with no text, deleting it.
/// A file that is too large to save first is refused.
pub fn check(session: &Session, path: &Path, added: Option<&str>) -> Result<()> {
    let judge = |mut draft: Draft| {
        let (links, access) =
            if added.is_some() { (Links::Follow, Access::Write) } else { (Links::Keep, Access::Remove) };
        let key = draft.resolve(path, links, access)?;
        let (old, added) = (draft.files.get(&key)?, added.unwrap_or_default().as_bytes());
        let credential = draft.gate.new_credential(&key, added, || Ok(vec![old.bytes().into()]))?;
        let addition = Addition { text: added, old: &text_of(old.bytes()), is_piece: true };
        draft.gate.check_added(&key, &key, addition, Questions::Open)?;
        draft.gate.check_credential(&key, Exposure::Added, credential)
    };
    session.run("check", |call| Draft::new(call).and_then(judge).map_err(|error| record_refusal(call, error)))
}

/// Whether the call `id` was begun, and is not yet finished.
pub fn is_begun(session: &Session, id: &str) -> Result<bool> {
    session.run("find call", |call| Ok(pending::names(call.store())?.contains(&pending::name(call, id))))
}

/// Begins a turn that the harness knows by `key`, after recording what the last one left unfinished. Gives its id.
pub fn start_turn(session: &Session, key: &str, prompt: &str) -> Result<String> {
    session.run("start turn", |call| observe::turns::start(call, key, prompt))
}

/// Ends the running turn, if there is one.
pub fn end_turn(session: &Session) -> Result<()> {
    session.run("end turn", observe::turns::end)
}

/// Whether the turn that the harness knows by `key` is still running, so that its prompt is only being repeated.
pub fn is_in_turn(session: &Session, key: &str) -> Result<bool> {
    session.run("find turn", |call| {
        Ok(turns::running_key(call.store(), &name_to_write(call, None)?)?.as_deref() == Some(key))
    })
}

/// A handle whose steps belong to the turn that was begun last, if any.
pub fn in_current_turn(session: &Session) -> Result<Session> {
    let turn = session.run("find turn", |call| turns::latest(call.store(), &name_to_write(call, None)?))?;
    Ok(turn.map_or_else(|| session.clone(), |turn| session.with_turn(&turn)))
}

/// The prompt that began a turn.
pub fn prompt_of(workspace: &Workspace, turn: &str) -> Option<String> {
    turns::prompt_of(workspace.0.store(), turn)
}

/// A command line for people to read.
pub fn describe(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args()).map(|word| word.to_string_lossy());
    let quoted = words.map(|word| {
        if word.is_empty() || word.contains(char::is_whitespace) { format!("{word:?}") } else { word.into() }
    });
    quoted.collect::<Vec<_>>().join(" ")
}

/// Why `command` did not start.
pub fn cannot_start(command: &Command, error: &std::io::Error) -> Error {
    let code = if error.kind() == std::io::ErrorKind::NotFound { Code::NotFound } else { Code::InvalidInput };
    let message = format!("{:?} could not be started: {error}", command.get_program());
    Error::new(code, message, "Check its name and PATH. A pipe or a redirection needs a shell: sh -c '...'.")
}

/// Sixteen hex digits that stand for a harness's id, whatever that holds.
pub fn digest(id: &[u8]) -> String {
    blake3::hash(id).to_hex()[..16].into()
}

/// The paths of a V4A patch, each with the text that it gains, or with none if it is removed.
pub fn files_of_patch(patch: &str) -> Result<Vec<(String, Option<String>)>> {
    let sections = v4a::parse(patch).map_err(|error| Error::invalid(error.to_string(), "Send the patch again."))?;
    let mut files = Vec::new();
    for v4a::Section { path, action } in sections {
        match action {
            v4a::Action::Add(text) => files.push((path, Some(text))),
            v4a::Action::Delete => files.push((path, None)),
            v4a::Action::Update(chunks, target) => {
                let added = chunks.iter().flat_map(v4a::Chunk::added).collect::<Vec<_>>().join("\n");
                files.extend(target.is_some().then(|| (path.clone(), None)));
                files.push((target.unwrap_or(path), Some(added)));
            }
        }
    }
    Ok(files)
}

/// The workspace of an agent that was started in `project` and is now in `cwd`; and the project's, if that is another.
///
/// A `cd` does not leave the project, except into another of its work trees, or from a plain folder into a repository.
pub fn workspace_for(cwd: &Path, project: Option<&Path>) -> Result<(Workspace, Option<Workspace>)> {
    let here = Workspace::discover(cwd).or_else(|error| {
        // The agent may have removed the directory that it was in.
        let above = cwd.ancestors().find(|dir| dir.is_dir()).and_then(|dir| Workspace::discover(dir).ok());
        above.filter(|workspace| workspace.0.store().has_repository()).ok_or(error)
    });
    let Some(home) = project.and_then(|project| Workspace::discover(project).ok()) else {
        // The call may have begun in a repository that holds this one.
        let here = here?;
        let outer = |inner: &Workspace| Workspace::discover(inner.0.store().layout().top.parent()?).ok();
        let is_waiting = |outer: &Workspace| pending::names(outer.0.store()).is_ok_and(|names| !names.is_empty());
        let home = std::iter::successors(outer(&here), outer).find(is_waiting);
        return Ok((here, home));
    };
    let has_moved = |here: &Workspace| {
        let (here, home) = (here.0.store().layout(), home.0.store().layout());
        here != home && !here.is_plain_folder() && (home.is_plain_folder() || here.common_dir == home.common_dir)
    };
    Ok(match here.ok().filter(has_moved) {
        Some(here) => (here, Some(home)),
        None => (home, None),
    })
}
