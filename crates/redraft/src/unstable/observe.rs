//! Observations whose two ends are separate processes, as a harness's hooks are.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use redraft_policy::{Access, Addition};
use redraft_store::{RepoPath, Skip, State};
use redraft_text::patch::v4a;

pub use crate::ops::{
    news::Comments,
    observe::{Beginning, Edit, Ending, Scope},
};
use crate::{
    Code, Error, Result, Session, Workspace,
    base::approval::Exposure,
    history::{name_to_write, refusals::record_refusal, turns},
    ops::{
        copies,
        observe::{self, Calls, pending},
    },
    plan::{Draft, Links, Questions, text_of},
    report::{Observed, Outcome},
};

/// A file or a folder that could not be saved before a call.
pub struct Unsaved {
    /// Its absolute path.
    pub path: PathBuf,
    /// Whether Git ignores it.
    pub is_ignored: bool,
    /// Whether it is another repository.
    pub is_nested: bool,
    /// Whether tools generate it, so that it can be made again.
    pub is_generated: bool,
}

/// Saves the state before the call `id`. Doing so twice is harmless.
pub fn begin(session: &Session, id: &str, scope: &Scope, beginning: Beginning<'_>) -> Result<Vec<Unsaved>> {
    session.run("begin call", |call| {
        let (unsaved, gate) = (observe::begin_call(call, id, scope, beginning)?, crate::plan::PolicyGate::load(call)?);
        let describe = |(path, why): (RepoPath, Skip)| Unsaved {
            path: call.store().work_tree().path(&path),
            is_ignored: why == Skip::Ignored,
            is_nested: why == Skip::Nested,
            is_generated: gate.is_excluded(&path),
        };
        Ok(unsaved.into_iter().map(describe).collect())
    })
}

/// Records what the call `id` changed. Doing so twice, or without [`begin`], loses nothing.
pub fn finish(session: &Session, id: &str, scope: &Scope, ending: &Ending) -> Result<Observed> {
    session.run("finish call", |call| observe::finish(call, &pending::name(call, id), scope, ending))
}

/// Forgets a call that is known not to have run.
pub fn call_off(session: &Session, id: &str) -> Result<()> {
    session.run("call off", |call| observe::call_off(call, id))
}

/// Whether any call in the work tree is begun and not finished.
pub fn has_open_calls(session: &Session) -> bool {
    pending::names(session.workspace.0.store()).is_ok_and(|names| !names.is_empty())
}

/// Records what the session's calls that were begun and never finished have changed. The jobs that they have left
/// running are still watched, unless it is `for_good`.
pub fn finish_all(session: &Session, for_good: bool) -> Result<Vec<Outcome>> {
    let calls = if for_good { Calls::AreOver } else { Calls::HaveReturned };
    Ok(session
        .run("finish calls", |call| observe::finish_abandoned(call, calls))?
        .into_iter()
        .map(|it| it.outcome)
        .collect())
}

/// What a person has taken back since the agent was last told, and their open comments, a line each.
pub fn news(session: &Session, comments: Comments) -> Result<Vec<String>> {
    session.run("news", |call| crate::ops::news::news(call, comments))
}

/// The verdict of `paths.deny` and of the rules on secrets on another tool's reading a file, wherever that is.
pub fn check_read(session: &Session, path: &Path) -> Result<()> {
    // Windows has more ways to write a path than Redraft's own calls take, such as `\\.\C:\a` and `C:a`.
    let reached = cfg!(windows).then(|| dunce::canonicalize(path).ok()).flatten();
    let path = reached.as_deref().unwrap_or(path);
    let judge = |mut draft: Draft| {
        let key = draft.locate(path, Links::Follow)?.0;
        if !draft.gate.is_inside(&key) {
            return draft
                .gate
                .check_sensitive(&key, Access::Read)
                .or_else(|error| if draft.gate.is_secret_name(&key) { Err(error) } else { Ok(()) });
        }
        // The tool has its own answer for a file that is missing, large or Git's.
        let is_its_business = |error: &Error| {
            error.code() == Code::ApprovalRequired
                || error.code() == Code::Protected && error.rule() != Some("protected")
        };
        draft.read(path).map(drop).or_else(|error| if is_its_business(&error) { Err(error) } else { Ok(()) })
    };
    session.run("check read", |call| Draft::new(call).and_then(judge).map_err(|error| record_refusal(call, error)))
}

/// Notes the private files among those that a call reads, so that a copy which the agent then types is known.
pub fn note_reads(session: &Session, paths: &[PathBuf]) {
    // A read goes ahead even where nothing can be noted.
    let _ = session.run("note reads", |call| copies::note_reads(call, paths));
}

/// Whether all that is at these paths is ignored, generated, or committed as it is. Nothing is written to tell.
pub fn is_expendable(session: &Session, paths: &[PathBuf]) -> Result<bool> {
    session.run("look", |call| {
        let (draft, reader) = (Draft::new(call)?, call.read()?);
        let view = draft.gate.covering(|coverage| reader.scan_dry(coverage))?;
        let keys = paths.iter().map(|path| Ok(draft.locate(path, Links::Keep)?.0)).collect::<Result<Vec<_>>>()?;
        let precious = view.paths(|state, _| {
            state == State::Dirty
                || matches!(state, State::Skipped(why) if why != Skip::Ignored && why != Skip::Excluded)
        })?;
        let is_safe = |key: &RepoPath| {
            draft.gate.check(key, Access::Restore).and_then(|()| draft.gate.check_removable(key)).is_ok()
                && precious.iter().all(|path| !path.overlaps(key))
        };
        Ok(keys.iter().all(is_safe))
    })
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

/// The id of the turn that has begun and not ended, if there is one.
pub fn running_turn(session: &Session) -> Result<Option<String>> {
    session.run("find turn", |call| {
        let name = name_to_write(call, None)?;
        Ok(turns::running_key(call.store(), &name)?.and(turns::latest(call.store(), &name)?))
    })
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

/// A file that an edit tool names.
pub struct Named {
    /// Its path.
    pub path: PathBuf,
    /// The text that it gains, unless it is removed.
    pub added: Option<String>,
    /// The edit, if it can be told from that alone what the file will hold.
    pub edit: Option<Edit>,
}

/// The files of a V4A patch.
pub fn files_of_patch(patch: &str) -> Result<Vec<Named>> {
    let sections = v4a::parse(patch).map_err(|error| Error::invalid(error.to_string(), "Send the patch again."))?;
    let (mut files, named) = (Vec::new(), |path: String, added, edit| Named { path: path.into(), added, edit });
    for v4a::Section { path, action } in sections {
        match action {
            v4a::Action::Add(text) => files.push(named(path, Some(text.clone()), Some(Edit::Write(text)))),
            v4a::Action::Delete => files.push(named(path, None, None)),
            v4a::Action::Update(chunks, target) => {
                let added = chunks.iter().flat_map(v4a::Chunk::added).collect::<Vec<_>>().join("\n");
                files.extend(target.is_some().then(|| named(path.clone(), None, None)));
                let edit = target.is_none().then_some(Edit::Patch(chunks));
                files.push(named(target.unwrap_or(path), Some(added), edit));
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

/// Whether the workspace is in a Git repository.
pub fn is_in_git(workspace: &Workspace) -> bool {
    !workspace.0.store().layout().is_plain_folder()
}

/// Git's own list of files to ignore in this clone.
pub fn exclude_file(workspace: &Workspace) -> PathBuf {
    workspace.0.store().layout().common_dir.join("info/exclude")
}

/// Whether HEAD has the file at this path from the root.
pub fn is_committed(workspace: &Workspace, path: &str) -> Result<bool> {
    let (git, layout) = (workspace.0.store().git()?, workspace.0.store().layout());
    Ok(!git
        .entry(git.tree_of(git.head()?.commit)?, &RepoPath::new(&layout.top, &workspace.root().join(path)))?
        .is_absent())
}
