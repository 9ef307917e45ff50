//! Answers the hooks of agent harnesses, so that their own tools get Redraft's policy and history.

mod after;
mod before;
mod embedded;
mod harness;
mod payload;
mod places;
mod process;
mod searches;
pub mod setup;
mod shell;
mod turns;

use std::time::SystemTime;

pub use embedded::Hooks;
pub use harness::Harness;
use harness::{Event, HookReply};
use payload::{Action, Payload, ToolCall};
use redraft::{
    Error, Result, Session, Workspace,
    unstable::{
        conversations::{Activity, Conversation},
        observe,
    },
};
use serde_json::Value;

/// The exit status that stops a tool call.
pub const BLOCK: u8 = 2;
/// The exit status that shows an error and stops nothing. [`BLOCK`] would erase a prompt, or keep the agent running.
const WARN: u8 = 1;

/// Where hooks act.
#[derive(Clone, Copy)]
pub struct Reach<'a> {
    /// Opens the workspace. Without it, that is found from the payload.
    pub root: Option<&'a dyn Fn() -> Result<Workspace>>,
    /// Whether a folder without Git is left alone.
    pub needs_git: bool,
}

/// Answers one event with the JSON to print, if any, or with an error and the exit status for it.
pub fn answer(harness: Harness, input: &[u8], reach: Reach<'_>) -> std::result::Result<Option<Value>, (Error, u8)> {
    // What cannot be read may have been the call before a tool.
    let (now, name) = (SystemTime::now(), payload::event_name(input).map_err(|error| (error, BLOCK))?);
    let event = harness.event(&name).map_err(|error| (error, WARN))?;
    let respond = || {
        let payload = Payload::parse(input)?;
        let call = matches!(event, Event::Before | Event::After).then(|| payload.tool_call(harness)).transpose()?;
        if event == Event::After && !call.as_ref().is_some_and(ToolCall::is_observed) {
            return Ok(HookReply::QUIET);
        }
        let Some(hook) = Hook::open(harness, payload, call.as_ref(), reach)? else { return Ok(HookReply::QUIET) };
        match (event, call) {
            (Event::Before, Some(call)) => hook.before(call),
            (_, Some(call)) => hook.after(call, now),
            (Event::Prompt, None) => hook.prompt(),
            (_, None) => hook.stop(event == Event::End),
        }
    };
    let verdict = respond()
        .or_else(|error| if event == Event::Before { Ok(before::deny(harness, &error)) } else { Err((error, WARN)) })?;
    Ok(harness.reply(&name, verdict))
}

impl ToolCall {
    fn is_observed(&self) -> bool {
        match &self.action {
            Action::Edits(_) => true,
            Action::Runs { script, .. } => !script.only_reads(),
            Action::Reads(_) | Action::CallsRedraft => false,
        }
    }
}

struct Hook<'a> {
    harness: Harness,
    payload: Payload<'a>,
    here: Conversation,
    /// The same conversation at the project's directory, if the agent has left that workspace.
    home: Option<Conversation>,
    /// The same in the project's other work trees that a command goes into.
    visited: Vec<Conversation>,
}

impl<'a> Hook<'a> {
    fn open(harness: Harness, payload: Payload<'a>, call: Option<&ToolCall>, reach: Reach<'_>) -> Result<Option<Self>> {
        let (project, cwd) = (harness.project_variable().and_then(places::variable), payload.cwd());
        let found =
            reach.root.map_or_else(|| observe::workspace_for(&cwd, project.as_deref()), |open| Ok((open()?, None)));
        if reach.needs_git && !found.as_ref().is_ok_and(|(here, _)| observe::is_in_git(here)) {
            return Ok(None);
        }
        let (mut here, mut home) = found?;
        // A tool may name a file in another of the project's work trees.
        if let (Some(Action::Edits(files)), None, true) =
            (call.map(|call| &call.action), reach.root, observe::is_in_git(&here))
            && let Some(folder) = files.first().and_then(|file| file.path.parent())
            && let (there, Some(left)) = observe::workspace_for(folder, Some(here.root()))?
        {
            (here, home) = (there, home.or(Some(left)));
        }
        let mut visited: Vec<Workspace> = Vec::new();
        if let (Some(Action::Runs { script, dir, .. }), None) =
            (call.filter(|it| it.is_observed()).map(|it| &it.action), reach.root)
        {
            for folder in script.folders(dir).into_iter().filter(|it| *it != cwd && observe::is_in_git(&here)) {
                if let Ok((there, Some(_))) = observe::workspace_for(&places::reached(&folder), Some(here.root()))
                    && visited.iter().all(|it| it.root() != there.root())
                {
                    visited.push(there);
                }
            }
        }
        let open = |workspace| conversation(harness, workspace, payload.session_id());
        // Two sessions may start in the one call, and cannot have one name.
        let apart =
            |(count, it): (usize, Conversation)| Conversation { stem: format!("{}-{}", it.stem, count + 2), ..it };
        let visited = visited.into_iter().map(open).enumerate().map(apart).collect();
        Ok(Some(Self { harness, here: open(here), home: home.map(open), visited, payload }))
    }

    fn conversations(&self) -> impl Iterator<Item = &Conversation> {
        self.home.iter().chain([&self.here]).chain(&self.visited)
    }

    /// The handle for a call's step. Its turn may have begun in the work tree that the agent has left.
    fn session_for(&self, conversation: &Conversation, call: &ToolCall) -> Result<Session> {
        let session = conversation.enter(Activity::GoesOn)?.with_tool(&call.tool);
        for other in [conversation].into_iter().chain(self.conversations().filter(|_| self.conversations().count() > 1))
        {
            if let Some(turn) = observe::running_turn(&other.session()?)? {
                return Ok(session.with_turn(&turn));
            }
        }
        observe::in_current_turn(&session)
    }

    /// These warnings, and any that no result has carried, as one message.
    fn message(&self, mut warnings: Vec<String>) -> String {
        warnings.extend(self.conversations().flat_map(|it| it.workspace.take_warnings()));
        if warnings.is_empty() { String::new() } else { format!("Redraft: {}.", warnings.join("; ")) }
    }
}

fn conversation(harness: Harness, workspace: Workspace, id: &[u8]) -> Conversation {
    let id = observe::digest(id);
    Conversation { workspace, harness: harness.name(), stem: format!("{}-{id}", harness.prefix()), id }
}

/// The id of a call that the user was asked about. If the tool then ran, the answer was yes.
fn asked(id: &str) -> String {
    format!("asked {id}")
}
