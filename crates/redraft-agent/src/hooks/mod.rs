//! Answers the hooks of agent harnesses, so that their own tools get Redraft's policy and history.

mod harness;
mod payload;
pub mod setup;

use std::path::{Path, PathBuf};

pub use harness::Harness;
use harness::{Event, HookReply};
use payload::{Payload, ToolCall};
use redraft::{
    Code, Error, Result, Session, Workspace,
    report::{Observed, UncoveredReason},
    unstable::{
        observe::{self, Scope},
        printable,
    },
};
use serde_json::Value;

use crate::hints::for_model;

/// The exit status that stops a tool call.
pub const BLOCK: u8 = 2;
/// The exit status that shows an error and stops nothing. [`BLOCK`] would erase a prompt, or keep the agent running.
const WARN: u8 = 1;
const PATHS_NAMED: usize = 5;

/// Answers one event with the JSON to print, if any, or with an error and the exit status for it.
/// Without a `root`, the workspace is found from the payload.
pub fn answer(harness: Harness, input: &[u8], root: Option<&Path>) -> std::result::Result<Option<Value>, (Error, u8)> {
    // What cannot be read may have been the call before a tool.
    let name = payload::event_name(input).map_err(|error| (error, BLOCK))?;
    let event = harness.event(&name).map_err(|error| (error, WARN))?;
    let hook = Hook::new(harness, input, root);
    let verdict = match event {
        Event::Before => Ok(hook.and_then(|hook| hook.before()).unwrap_or_else(|error| deny(harness, &error))),
        Event::After => hook.and_then(|hook| hook.after()),
        Event::Prompt => hook.and_then(|hook| hook.prompt()),
        Event::Stop => hook.and_then(|hook| hook.stop()),
    };
    Ok(harness.reply(&name, verdict.map_err(|error| (error, WARN))?))
}

fn deny(harness: Harness, error: &Error) -> HookReply {
    let title = harness.title();
    let hint = match error.code() {
        Code::OutsideWorkspace => format!(
            "Use a path inside the workspace. To allow others, the user can \
             start {title} with REDRAFT_WORKSPACE_POLICY=none."
        ),
        Code::ApprovalRequired => format!(
            "A hook cannot ask for approval in {title}. The user can make the change by hand, or list the path in \
             redraft.toml under paths.not_secret or paths.allow."
        ),
        _ => for_model(error.clone()).hint().into(),
    };
    HookReply::Deny(format!("Redraft stopped this call: {}. {hint}", error.message()))
}

struct Hook<'a> {
    harness: Harness,
    payload: Payload<'a>,
    session: Session,
    /// The same session at the project's directory, if the agent has left that workspace.
    home: Option<Session>,
}

impl<'a> Hook<'a> {
    fn new(harness: Harness, input: &'a [u8], root: Option<&Path>) -> Result<Self> {
        let payload = Payload::parse(input)?;
        let project = harness.project_variable().and_then(std::env::var_os).map(PathBuf::from);
        let (workspace, home) = match root {
            Some(root) => (Workspace::open(root)?, None),
            None => observe::workspace_for(&payload.cwd(), project.as_deref())?,
        };
        let name = format!("{}-{}", harness.prefix(), observe::digest(payload.session_id()));
        let open = |workspace: Workspace| workspace.session(&name).map(|session| session.with_actor(harness.name()));
        Ok(Self { harness, payload, session: open(workspace)?, home: home.map(open).transpose()? })
    }

    fn before(&self) -> Result<HookReply> {
        let call = self.payload.tool_call(self.harness)?;
        let session = observe::in_current_turn(&self.session)?.with_tool(&call.tool);
        let mut questions = Vec::new();
        for (path, added) in call.files.iter().flatten() {
            match observe::check(&session, path, added.as_deref()) {
                Err(error) if error.code() == Code::ApprovalRequired && self.harness.can_ask() => {
                    // Approval must not hide a rule that it does not lift.
                    observe::check(&session.with_approval(), path, added.as_deref())?;
                    questions.push(error.message().to_owned());
                }
                Err(error) if error.code() == Code::OutsideWorkspace && self.harness.is_own_note(path) => {}
                other => other?,
            }
        }
        let id = if questions.is_empty() { call.id.clone() } else { asked(&call.id) };
        match &call.files {
            Some(files) => {
                let added: Vec<_> = files.iter().filter_map(|(_, added)| added.as_deref()).collect();
                observe::begin_writing(&session, &id, &scope(&call), &added.join("\n"))?;
            }
            None => observe::begin(&session, &id, &scope(&call), &call.command)?,
        }
        Ok(if questions.is_empty() {
            self.notify(Vec::new())
        } else {
            HookReply::Ask(format!("Redraft: {}", questions.join("; ")))
        })
    }

    fn after(&self) -> Result<HookReply> {
        let call = self.payload.tool_call(self.harness)?;
        let mut found = (self.session.clone(), call.id.clone());
        // The command may have been a `cd` into another work tree.
        for session in self.home.iter().chain([&self.session]) {
            for (session, id) in [(session.clone(), call.id.clone()), (session.with_approval(), asked(&call.id))] {
                if observe::is_begun(&session, &id)? {
                    found = (session, id);
                }
            }
        }
        let session = observe::in_current_turn(&found.0)?.with_tool(&call.tool);
        let observed = observe::finish(&session, &found.1, &scope(&call))?;
        let mut warnings = self.session.workspace().take_warnings();
        warnings.extend(gaps(&observed));
        warnings.extend(observed.outcome.warnings);
        Ok(if warnings.is_empty() { HookReply::Quiet } else { HookReply::TellBoth(message(&warnings)) })
    }

    fn prompt(&self) -> Result<HookReply> {
        let (key, prompt) = self.payload.turn();
        if observe::is_in_turn(&self.session, &key)? {
            return Ok(HookReply::Quiet);
        }
        let warnings = self.finish_all()?;
        observe::start_turn(&self.session, &key, &prompt)?;
        Ok(self.notify(warnings))
    }

    fn stop(&self) -> Result<HookReply> {
        observe::end_turn(&self.session)?;
        Ok(self.notify(self.finish_all()?))
    }

    fn finish_all(&self) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        for session in self.home.iter().chain([&self.session]) {
            warnings.extend(observe::finish_all(session)?.into_iter().flat_map(|outcome| outcome.warnings));
        }
        Ok(warnings)
    }

    fn notify(&self, mut warnings: Vec<String>) -> HookReply {
        warnings.extend(self.session.workspace().take_warnings());
        if warnings.is_empty() { HookReply::Quiet } else { HookReply::TellUser(message(&warnings)) }
    }
}

/// The id of a call that the user was asked about. If the tool then ran, the answer was yes.
fn asked(id: &str) -> String {
    format!("asked {id}")
}

fn scope(call: &ToolCall) -> Scope {
    call.files.as_ref().map_or(Scope::Tree, |files| Scope::Files(files.iter().map(|file| file.0.clone()).collect()))
}

fn message(warnings: &[String]) -> String {
    format!("Redraft: {}.", warnings.join("; "))
}

/// Names the files that nobody would expect to be left out.
fn gaps(observed: &Observed) -> Option<String> {
    let reasons = [UncoveredReason::Unreadable, UncoveredReason::TooLarge];
    let mut gaps = observed.uncovered.iter().filter(|skipped| reasons.contains(&skipped.reason));
    let paths: Vec<_> = gaps.by_ref().take(PATHS_NAMED).map(|skipped| printable(skipped.path.as_bytes())).collect();
    let more = if gaps.next().is_some() { " and more" } else { "" };
    (!paths.is_empty()).then(|| format!("unreadable or too large, so not covered by undo: {}{more}", paths.join(", ")))
}
