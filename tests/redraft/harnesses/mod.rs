//! The hooks, called through the binary as each harness calls them.

mod calls;
mod conversations;
mod evidence;
mod guards;
mod setup;

use std::process::Output;

use serde_json::{Value, json};

use crate::support::{Repo, feed};

const HARNESSES: [&str; 3] = ["claude-code", "codex", "gemini"];

/// One session of a harness.
struct Agent<'a> {
    repo: &'a Repo,
    harness: &'static str,
    id: String,
    cwd: &'static str,
}

impl<'a> Agent<'a> {
    fn new(repo: &'a Repo, harness: &'static str) -> Self {
        Self { repo, harness, id: "0199a213-81c0".into(), cwd: "" }
    }

    fn pick<T>(&self, usual: T, gemini: T) -> T {
        if self.harness == "gemini" { gemini } else { usual }
    }

    fn raw(&self, input: &[u8]) -> Output {
        let mut command = self.repo.redraft(&["hook", self.harness]);
        command.current_dir(self.repo.home.path()).env("CLAUDE_PROJECT_DIR", &self.repo.root);
        feed(command, input)
    }

    fn payload(&self, event: &str, fields: &Value) -> String {
        let mut payload = json!({
            "session_id": self.id, "transcript_path": null, "cwd": self.repo.path(self.cwd), "hook_event_name": event,
        });
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        payload.to_string()
    }

    /// The reply, or null if it says nothing.
    #[track_caller]
    fn send(&self, event: &str, fields: &Value) -> Value {
        let output = self.raw(self.payload(event, fields).as_bytes());
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        if output.stdout == self.pick("", "{}\n").as_bytes() {
            return Value::Null;
        }
        serde_json::from_slice(&output.stdout).unwrap()
    }

    fn call(&self, tool: &str, input: Value) -> Value {
        let id = format!("call_{}", blake3::hash(input.to_string().as_bytes()));
        self.pick(
            json!({"tool_name": tool, "tool_input": input, "tool_use_id": id}),
            json!({"tool_name": tool, "tool_input": input}),
        )
    }

    fn write_call(&self, path: &str, line: &str) -> Value {
        if self.harness == "codex" {
            return self.patch_call(&format!("*** Add File: {path}\n+{line}"));
        }
        self.call(self.pick("Write", "write_file"), json!({"file_path": self.repo.path(path), "content": line}))
    }

    fn patch_call(&self, sections: &str) -> Value {
        self.call("apply_patch", json!({"command": format!("*** Begin Patch\n{sections}\n*** End Patch\n")}))
    }

    fn shell_call(&self, script: &str) -> Value {
        self.call(self.pick("Bash", "run_shell_command"), json!({"command": script}))
    }

    fn before(&self, call: &Value) -> Value {
        self.send(self.pick("PreToolUse", "BeforeTool"), call)
    }

    fn after(&self, call: &Value) -> Value {
        self.send(self.pick("PostToolUse", "AfterTool"), call)
    }

    fn prompt(&self, text: &str) {
        assert_eq!(self.send(self.pick("UserPromptSubmit", "BeforeAgent"), &json!({"prompt": text})), Value::Null);
    }

    fn stop(&self) {
        assert_eq!(self.send(self.pick("Stop", "AfterAgent"), &json!({"stop_hook_active": false})), Value::Null);
    }

    fn write(&self, path: &str, line: &str) {
        let call = self.write_call(path, line);
        assert_eq!(self.before(&call), Value::Null);
        self.repo.put(path, format!("{line}\n"));
        assert_eq!(self.after(&call), Value::Null);
    }

    fn shell(&self, script: &str) -> Value {
        let call = self.shell_call(script);
        assert_eq!(self.before(&call), Value::Null);
        assert!(self.repo.command("sh").args(["-ec", script]).status().unwrap().success());
        self.after(&call)
    }

    /// The decision on a call, and its reason.
    #[track_caller]
    fn decision(&self, call: &Value) -> (String, String) {
        let reply = self.before(call);
        let paths = ["/hookSpecificOutput/permissionDecision", "/hookSpecificOutput/permissionDecisionReason"];
        let [decision, reason] = self
            .pick(paths, ["/decision", "/reason"])
            .map(|path| reply.pointer(path).and_then(Value::as_str).unwrap_or_else(|| panic!("{reply}")).to_owned());
        (decision, reason)
    }
}

#[track_caller]
fn run(repo: &Repo, args: &[&str]) -> Value {
    let (status, result) = repo.json(args, "");
    assert_eq!(status, 0, "{result}");
    result
}

/// What a reply tells the agent.
fn told(reply: &Value) -> &str {
    reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default()
}

/// The lines that the session would land.
fn own_lines(repo: &Repo) -> String {
    let patch = run(repo, &["diff"])["patch"].clone();
    let is_change = |line: &&str| line.starts_with(['+', '-']) && !line.starts_with("+++") && !line.starts_with("---");
    patch.as_str().unwrap().lines().filter(is_change).collect::<Vec<_>>().join(" ")
}
