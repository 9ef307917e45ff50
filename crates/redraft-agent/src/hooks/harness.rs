//! What differs between the harnesses: their names for events and tools, and the replies that they take.

use std::path::PathBuf;

use redraft::{Code, Error, Result};
use serde_json::{Value, json};

use super::places::{home, variable};

/// A program that runs an agent, and calls hooks around its tools.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Harness {
    /// Claude Code.
    ClaudeCode,
    /// Codex.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// opencode, by way of Redraft's plugin.
    Opencode,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Event {
    Before,
    After,
    Prompt,
    Stop,
    /// The conversation is over.
    End,
}

/// How a tool says which files it changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tool {
    File,
    Patch,
    Shell,
    /// A shell whose language Redraft does not read.
    OtherShell,
    Read,
}

/// There is no "allow", which would skip the user's own permission prompt.
pub(super) enum HookReply {
    Deny(String),
    Ask(String),
    /// What the user is to be told, and what the agent is. Either may be empty.
    Tell(String, String),
}

impl HookReply {
    pub const QUIET: Self = Self::Tell(String::new(), String::new());
}

impl Harness {
    /// All of them.
    pub const ALL: [Self; 4] = [Self::ClaudeCode, Self::Codex, Self::Gemini, Self::Opencode];

    fn pick<T>(self, claude_code: T, codex: T, gemini: T, opencode: T) -> T {
        match self {
            Self::ClaudeCode => claude_code,
            Self::Codex => codex,
            Self::Gemini => gemini,
            Self::Opencode => opencode,
        }
    }

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        self.pick("claude-code", "codex", "gemini", "opencode")
    }

    /// Its name in a sentence.
    pub fn title(self) -> &'static str {
        self.pick("Claude Code", "Codex", "Gemini CLI", "opencode")
    }

    pub(super) fn project_folder(self) -> &'static str {
        self.pick(".claude", ".codex", ".gemini", ".opencode")
    }

    pub(super) fn user_folder(self) -> PathBuf {
        let usual = || home().join(self.project_folder());
        match self {
            Self::ClaudeCode => variable("CLAUDE_CONFIG_DIR").unwrap_or_else(usual),
            Self::Codex => variable("CODEX_HOME").unwrap_or_else(usual),
            Self::Gemini => variable("GEMINI_CLI_HOME").map_or_else(usual, |home| home.join(".gemini")),
            Self::Opencode => variable("XDG_CONFIG_HOME").unwrap_or(home().join(".config")).join("opencode"),
        }
    }

    /// Its file of hooks, in either of those folders.
    pub(super) fn config_file(self) -> &'static str {
        self.pick("settings.json", "hooks.json", "settings.json", "plugins/redraft.js")
    }

    /// Whether it finds a project's hooks when it is started in a subfolder.
    pub fn looks_upward(self) -> bool {
        self.pick(false, true, false, true)
    }

    /// What else the user must do before new hooks run.
    pub fn trust(self) -> &'static str {
        self.pick("", ", and trust the hooks with /hooks", ", and trust the folder if it asks", "")
    }

    /// How its sessions' names begin.
    pub(super) fn prefix(self) -> &'static str {
        self.pick("claude", "codex", "gemini", "opencode")
    }

    pub(super) fn project_variable(self) -> Option<&'static str> {
        self.pick(Some("CLAUDE_PROJECT_DIR"), None, Some("GEMINI_PROJECT_DIR"), None)
    }

    /// Codex runs a call that a hook answers with `ask`, and an opencode plugin can only refuse. An unattended Gemini
    /// CLI would wait for the answer for ever.
    pub(super) fn can_ask(self) -> bool {
        self == Self::ClaudeCode || self == Self::Gemini && super::process::is_gemini_attended()
    }

    /// Ten minutes, in its unit. A hook that times out lets its call through unsaved.
    pub(super) fn timeout(self) -> u32 {
        self.pick(600, 600, 600_000, 0)
    }

    pub(super) fn events(self) -> &'static [(&'static str, Event)] {
        use Event::{After, Before, End, Prompt, Stop};
        const USUAL: [(&str, Event); 6] = [
            ("PreToolUse", Before),
            ("PostToolUse", After),
            ("UserPromptSubmit", Prompt),
            ("Stop", Stop),
            ("PostToolUseFailure", After),
            ("SessionEnd", End),
        ];
        self.pick::<&[_]>(
            &USUAL,
            &[USUAL[0], USUAL[1], USUAL[2], USUAL[3], ("Interrupt", Stop)],
            &[
                ("BeforeTool", Before),
                ("AfterTool", After),
                ("BeforeAgent", Prompt),
                ("AfterAgent", Stop),
                ("SessionEnd", End),
            ],
            &USUAL,
        )
    }

    pub(super) fn tools(self) -> &'static [(&'static str, Tool)] {
        use Tool::{File, OtherShell, Patch, Read, Shell};
        const SHELL_OF_SYSTEM: Tool = if cfg!(windows) { OtherShell } else { Shell };
        self.pick::<&[_]>(
            &[
                ("Write", File),
                ("Edit", File),
                ("MultiEdit", File),
                ("NotebookEdit", File),
                ("Bash", Shell),
                ("PowerShell", OtherShell),
                ("Read", Read),
            ],
            &[("apply_patch", Patch), ("Bash", SHELL_OF_SYSTEM)],
            &[("write_file", File), ("replace", File), ("run_shell_command", SHELL_OF_SYSTEM), ("read_file", Read)],
            &[
                ("write", File),
                ("edit", File),
                ("multiedit", File),
                ("apply_patch", Patch),
                ("bash", SHELL_OF_SYSTEM),
                ("read", Read),
            ],
        )
    }

    pub(super) fn event(self, name: &str) -> Result<Event> {
        self.events().iter().find(|known| known.0 == name).map(|known| known.1).ok_or_else(|| {
            let known: Vec<_> = self.events().iter().map(|known| known.0).collect();
            let shown: String = name.chars().take(60).collect();
            let message = format!("Redraft has no {} hook for {shown:?}, and recorded nothing", self.title());
            let hint = format!("It takes {}. `redraft setup {}` sets those up.", known.join(", "), self.name());
            Error::new(Code::InvalidInput, message, hint)
        })
    }

    pub(super) fn reply(self, event: &str, verdict: HookReply) -> Option<Value> {
        let decide = |decision, reason: String| match self {
            Self::Gemini if decision == "ask" => {
                json!({"decision": decision, "reason": reason, "systemMessage": reason})
            }
            Self::Gemini => json!({"decision": decision, "reason": reason}),
            _ => json!({"hookSpecificOutput": {
                "hookEventName": event, "permissionDecision": decision, "permissionDecisionReason": reason,
            }}),
        };
        let (user, agent) = match verdict {
            HookReply::Deny(reason) => return Some(decide("deny", reason)),
            HookReply::Ask(reason) => return Some(decide("ask", reason)),
            HookReply::Tell(user, agent) => (user, agent),
        };
        let mut reply = json!({});
        if !user.is_empty() {
            reply["systemMessage"] = user.into();
        }
        if !agent.is_empty() {
            reply["hookSpecificOutput"] = json!({"hookEventName": event, "additionalContext": agent});
        }
        (self == Self::Gemini || reply != json!({})).then_some(reply)
    }
}
