//! What differs between the harnesses: their names for events and tools, and the replies that they take.

use redraft::{Code, Error, Result};
use serde_json::{Value, json};

/// A program that runs an agent, and calls hooks around its tools.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Harness {
    /// Claude Code.
    ClaudeCode,
    /// Codex.
    Codex,
    /// Gemini CLI.
    Gemini,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Event {
    Before,
    After,
    Prompt,
    Stop,
}

/// How a tool says which files it changes.
#[derive(Clone, Copy)]
pub(super) enum Tool {
    File,
    Patch,
    Shell,
}

/// There is no "allow", which would skip the user's own permission prompt.
pub(super) enum HookReply {
    Quiet,
    Deny(String),
    Ask(String),
    TellUser(String),
    TellBoth(String),
}

impl Harness {
    /// Whether `path` is one of the plans or memories that Claude Code keeps for itself, outside any project.
    pub(super) fn is_own_note(self, path: &std::path::Path) -> bool {
        let home = || std::env::home_dir().map(|home| home.join(".claude"));
        let folder = std::env::var_os("CLAUDE_CONFIG_DIR").map(std::path::PathBuf::from).or_else(home);
        let Some(rest) = folder.and_then(|folder| path.strip_prefix(folder).ok()) else { return false };
        let parts: Vec<_> = rest.iter().map(|part| part.to_str().unwrap_or("..")).collect();
        matches!(self, Self::ClaudeCode)
            && matches!(parts[..], ["plans", name] | ["projects", _, "memory", name] if name.ends_with(".md"))
            && !parts.contains(&"..")
            && !path.is_symlink()
    }

    /// All of them.
    pub const ALL: [Self; 3] = [Self::ClaudeCode, Self::Codex, Self::Gemini];

    fn pick<T>(self, claude_code: T, codex: T, gemini: T) -> T {
        match self {
            Self::ClaudeCode => claude_code,
            Self::Codex => codex,
            Self::Gemini => gemini,
        }
    }

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        self.pick("claude-code", "codex", "gemini")
    }

    /// Its name in a sentence.
    pub fn title(self) -> &'static str {
        self.pick("Claude Code", "Codex", "Gemini CLI")
    }

    /// Its file of hooks, from the project's directory.
    pub fn config_file(self) -> &'static str {
        self.pick(".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json")
    }

    /// What the user must do before new hooks run.
    pub fn next_step(self) -> &'static str {
        self.pick(
            "Restart Claude Code here.",
            "Restart Codex here, and trust the hooks with /hooks.",
            "Restart Gemini CLI here, and trust the folder if it asks.",
        )
    }

    /// How its sessions' names begin.
    pub(super) fn prefix(self) -> &'static str {
        self.pick("claude", "codex", "gemini")
    }

    pub(super) fn project_variable(self) -> Option<&'static str> {
        self.pick(Some("CLAUDE_PROJECT_DIR"), None, Some("GEMINI_PROJECT_DIR"))
    }

    /// Codex runs a call that a hook answers with `ask`, and Gemini CLI documents no such answer.
    pub(super) fn can_ask(self) -> bool {
        self == Self::ClaudeCode
    }

    /// Ten minutes, in its unit. A hook that times out lets its call through unsaved.
    pub(super) fn timeout(self) -> u32 {
        self.pick(600, 600, 600_000)
    }

    pub(super) fn events(self) -> &'static [(&'static str, Event)] {
        use Event::{After, Before, Prompt, Stop};
        self.pick::<&[_]>(
            &[
                ("PreToolUse", Before),
                ("PostToolUse", After),
                ("PostToolUseFailure", After),
                ("UserPromptSubmit", Prompt),
                ("Stop", Stop),
            ],
            &[("PreToolUse", Before), ("PostToolUse", After), ("UserPromptSubmit", Prompt), ("Stop", Stop)],
            &[("BeforeTool", Before), ("AfterTool", After), ("BeforeAgent", Prompt), ("AfterAgent", Stop)],
        )
    }

    pub(super) fn tools(self) -> &'static [(&'static str, Tool)] {
        use Tool::{File, Patch, Shell};
        self.pick::<&[_]>(
            &[
                ("Write", File),
                ("Edit", File),
                ("MultiEdit", File),
                ("NotebookEdit", File),
                ("Bash", Shell),
                ("PowerShell", Shell),
            ],
            &[("apply_patch", Patch), ("Bash", Shell)],
            &[("write_file", File), ("replace", File), ("run_shell_command", Shell)],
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
        let decide = |decision, reason| match self {
            Self::Gemini => json!({"decision": decision, "reason": reason}),
            _ => json!({"hookSpecificOutput": {
                "hookEventName": event, "permissionDecision": decision, "permissionDecisionReason": reason,
            }}),
        };
        Some(match verdict {
            HookReply::Quiet => return (self == Self::Gemini).then(|| json!({})),
            HookReply::Deny(reason) => decide("deny", reason),
            HookReply::Ask(reason) => decide("ask", reason),
            HookReply::TellUser(text) => json!({"systemMessage": text}),
            HookReply::TellBoth(text) => {
                json!({"systemMessage": text, "hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
            }
        })
    }
}
