//! The hooks of a harness that runs under the program's own control.

use redraft::{Code, Error, Result, Session, Workspace};
use serde_json::{Value, json};

use super::{Harness, Reach};

/// Answers a harness's hook events as `redraft hook` does, under a workspace's own policy and rules. It also takes
/// the files that the agent may not read out of the results of Claude Code's searches.
///
/// ```
/// use redraft_agent::Hooks;
/// use serde_json::json;
///
/// # let folder = tempfile::tempdir()?;
/// let hooks = Hooks::new(&redraft::Workspace::open(&folder)?, "claude-code")?;
/// let reply = hooks.answer(&json!({
///     "hook_event_name": "PreToolUse", "session_id": "1", "cwd": folder.path(), "tool_use_id": "1",
///     "tool_name": "Write", "tool_input": {"file_path": "redraft.toml", "content": ""},
/// }))?;
/// assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Hooks {
    workspace: Workspace,
    harness: Harness,
}

impl Hooks {
    /// `harness` is `claude-code`, `codex`, `gemini` or `opencode`.
    pub fn new(workspace: &Workspace, harness: &str) -> Result<Self> {
        let harness = Harness::ALL.into_iter().find(|known| known.name() == harness).ok_or_else(|| {
            let hint = format!("Choose one of {}.", Harness::ALL.map(Harness::name).join(", "));
            Error::new(Code::InvalidInput, format!("there is no harness {:?}", format!("{harness:.100}")), hint)
        })?;
        Ok(Self { workspace: workspace.clone(), harness })
    }

    /// The names of the events that it is to be given.
    pub fn events(&self) -> Vec<&'static str> {
        self.harness.events().iter().map(|event| event.0).collect()
    }

    /// The harness's reply to one event's payload. A failure before a tool is a reply that denies it, and not an error.
    pub fn answer(&self, event: &Value) -> Result<Value> {
        let reach = Reach { root: Some(&|| Ok(self.workspace.clone())), needs_git: false };
        let reply = super::answer(self.harness, event.to_string().as_bytes(), reach).map_err(|(error, _)| error)?;
        Ok(reply.or_else(|| super::searches::filtered(&self.workspace, event)).unwrap_or(json!({})))
    }

    /// The session that the conversation with this `session_id` works in.
    pub fn session(&self, conversation: &str) -> Result<Session> {
        super::conversation(self.harness, self.workspace.clone(), conversation.as_bytes()).session()
    }
}
