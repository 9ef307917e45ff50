//! Sessions and turns, as people think of them, and what the agent is told.

use serde_json::json;

use super::{Agent, HARNESSES, own_lines, run, told};
use crate::support::Repo;

#[test]
fn a_conversation_continues_the_last_ones_session_unless_that_is_at_work() {
    for harness in HARNESSES {
        let repo = Repo::new();
        let [first, second, beside] = ["1", "2", "3"].map(|id| Agent { id: id.into(), ..Agent::new(&repo, harness) });
        first.prompt("Helper");
        first.write("helper", "helper");
        first.send(if harness == "codex" { "Interrupt" } else { "SessionEnd" }, &json!({}));
        second.prompt("Caller");
        beside.prompt("Beside");
        beside.write("beside", "beside");
        second.write("caller", "caller");
        assert_eq!(own_lines(&repo), "+caller +helper");
        let landed = run(&repo, &["squash"]);
        assert_eq!((landed["other_sessions"].as_array().unwrap().len(), repo.status().as_str()), (1, "?? beside\n"));
    }
}

#[test]
fn a_tasks_notice_starts_no_turn() {
    let repo = Repo::new();
    let agent = Agent::new(&repo, "claude-code");
    for (prompt, path) in
        [("Earlier", "kept"), ("Go", "first"), ("<task-notification>done</task-notification>", "second")]
    {
        agent.prompt(prompt);
        agent.write(path, "x");
        agent.stop();
    }
    run(&repo, &["undo", "--turn"]);
    assert_eq!(repo.status(), "?? kept\n");
}

#[test]
fn hooks_follow_the_agent_into_a_linked_work_tree() {
    let repo = Repo::with(&[("a", "a\n"), (".gitignore", "trees\n")]);
    repo.git(&["worktree", "add", "-q", "trees/w"]);
    let agent = Agent::new(&repo, "claude-code");
    agent.prompt("Go");
    agent.write("here", "here");
    agent.write("trees/w/by-path", "x");
    Agent { cwd: "trees/w", ..Agent::new(&repo, "claude-code") }.shell("touch trees/w/by-cd");
    agent.write("again", "again");
    assert_eq!(own_lines(&repo), "+again +here");
    let turns = run(&repo, &["-C", "trees/w", "turns"])["turns"].clone();
    assert_eq!((&turns[0]["prompt"], &turns[0]["steps"]), (&json!("Go"), &json!([1, 2])));
}

#[test]
fn the_next_prompt_tells_once_what_was_taken_back_and_gives_the_open_comments() {
    let repo = Repo::new();
    let agent = Agent::new(&repo, "claude-code");
    agent.write("kept", "x");
    agent.write("undone", "x");
    run(&repo, &["undo"]);
    run(&repo, &["comments", "add", "kept", "1", "Rename\nthis"]);
    let prompt = |text: &str| told(&agent.send("UserPromptSubmit", &json!({"prompt": text}))).to_owned();
    let [first, second] = ["one", "two"].map(prompt);
    assert!(first.contains("took back changes to undone") && first.contains("kept:1: Rename this"), "{first}");
    assert!(!second.contains("undone") && second.contains("Rename this"), "{second}");
    run(&repo, &["comments", "done", "1"]);
    assert_eq!(prompt("three"), "");
}

/// The text of the result of a call that `client` makes to a server of its own.
fn over_mcp(repo: &Repo, client: &str, tool: &str, arguments: serde_json::Value) -> String {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": client, "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let params = if tool.is_empty() {
        json!({"_meta": meta})
    } else {
        json!({"name": tool, "arguments": arguments, "_meta": meta})
    };
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": if tool.is_empty() { "tools/list" } else { "tools/call" }, "params": params});
    String::from_utf8(crate::support::feed(repo.redraft(&["mcp"]), format!("{request}\n").as_bytes()).stdout).unwrap()
}

#[test]
fn a_harnesses_hooks_and_its_mcp_calls_share_a_session_and_a_turn() {
    let repo = Repo::new();
    let (agent, create) = (Agent::new(&repo, "codex"), |path: &str| json!({"file_path": path, "file_contents": path}));
    agent.prompt("Go");
    agent.write("hooked", "hooked");
    over_mcp(&repo, "codex-mcp-client", "create_file", create("served"));
    over_mcp(&repo, "another", "create_file", create("apart"));
    let name = run(&repo, &["session", "list"])["sessions"][0]["name"].as_str().unwrap().to_owned();
    run(&repo, &["--session", &name, "undo", "--turn"]);
    assert_eq!(repo.status(), "?? apart\n");
    let [first, second] =
        [(); 2].map(|()| over_mcp(&repo, "codex-mcp-client", "read_file", json!({"file_path": "apart"})));
    assert!(first.contains("took back changes to hooked, served") && !second.contains("took back"), "{first}");
    assert_eq!(
        ["codex-mcp-client", "another"]
            .map(|it| over_mcp(&repo, it, "", json!({})).contains("\"destructiveHint\":true")),
        [false, true]
    );
}

#[test]
fn an_agents_tools_take_back_only_its_own_steps() {
    let repo = Repo::new();
    let call = |actor: &str, tool: &str, arguments: serde_json::Value| {
        repo.json(&["call", tool, "--actor", actor], arguments.to_string()).0
    };
    let replace = |actor, old: &str, new: &str| {
        call(actor, "str_replace", json!({"file_path": "a.txt", "old_str": old, "new_str": new}))
    };
    assert_eq!(
        [replace("model", "two", "GOOD"), replace("model", "nine", "BAD"), replace("other", "five", "THEIRS")],
        [0; 3]
    );
    run(&repo, &["rollback", "0", "a.txt", "--lines", "9"]);
    Agent::new(&repo, "claude-code").write("hooked", "x");
    assert_eq!(
        [
            call("model", "redo", json!({})),
            call("model", "revert", json!({"step": 3})),
            call("model", "undo", json!({}))
        ],
        [1, 1, 0]
    );
    assert!(!repo.text("a.txt").contains("BAD") && repo.text("a.txt").contains("GOOD"));
    assert_eq!(call("model", "rollback", json!({"step": 0})), 0);
    assert_eq!(
        (repo.text("a.txt"), repo.path("hooked").exists()),
        (crate::support::TEN_LINES.replace("five", "THEIRS"), true)
    );
}

#[test]
fn a_conversations_undo_leaves_another_ones_work_in_the_same_session() {
    let repo = Repo::new();
    let [first, second] = ["first", "second"].map(|id| Agent { id: id.into(), ..Agent::new(&repo, "claude-code") });
    for agent in [&first, &second] {
        agent.prompt("Write");
        agent.write(&agent.id, "text");
        agent.stop();
    }
    first.prompt("Undo that");
    over_mcp(&repo, "claude-code", "undo", json!({}));
    assert_eq!(repo.status(), "?? second\n");
}
