//! Opens the fixture's `busy/`, which holds what format 2 was the first to store.

use std::time::UNIX_EPOCH;

use redraft::Session;
use redraft_agent::{ToolSet, Toolbox};
use serde_json::{Value, json};

use super::released::{relink, shell, unpack};
use crate::support::{Repo, TEN_LINES, page::Page};

/// The token of a proposal that waits.
pub const PROPOSAL: &str = "../proposal";

/// An isolated work tree that was made from a linked one.
const INNER: &str = "linked.sessions/inner";

fn hook(busy: &Repo, mut event: Value) -> String {
    (event["session_id"], event["cwd"]) = (json!("agent"), json!(busy.root));
    shell(busy, &format!("echo '{event}' | redraft hook claude-code"))
}

/// Sends an event of the command that the fixture leaves unfinished.
pub fn shell_hook(busy: &Repo, event: &str) {
    let input = json!({"command": "make"});
    hook(busy, json!({"hook_event_name": event, "tool_name": "Bash", "tool_use_id": "open", "tool_input": input}));
}

/// The session of the harness's conversation.
pub fn hooked(busy: &Repo) -> Session {
    busy.workspace().session(shell(busy, "ls .git/redraft/turns").trim()).unwrap()
}

fn unpack_busy() -> Repo {
    let mut repo = unpack(2);
    repo.root.set_file_name("busy");
    relink(&repo, "linked");
    relink(&repo, INNER);
    repo
}

#[test]
fn a_stored_table_gives_back_what_a_command_destroyed() {
    let busy = &unpack_busy();
    let before = busy.files();
    shell(busy, "rm many/7; echo new >many/8");
    shell_hook(busy, "PostToolUse");
    shell(busy, "redraft undo");
    assert_eq!(busy.files(), before);
}

#[test]
fn claims_policies_and_scratch_files_still_count() {
    let busy = &unpack_busy();
    assert_eq!(busy.json(&["create", "denied.txt"], "").1["error"]["code"], "protected");
    // To unpack a file is to change it.
    shell(busy, r"sed -i 's/^\[[0-9]*/[9000000000000000000/' .git/redraft/made/*");
    shell(busy, "redraft --session $(ls .git/redraft/turns) move own.log own.txt; redraft squash a.txt own.txt");
    let landed = TEN_LINES.replace("one", "1").replace("ten", "10") + "scratch\n";
    assert_eq!(busy.git(&["show", "main:a.txt", "main:own.txt"]), landed);
}

#[test]
fn the_reviewer_keeps_their_place_and_the_agent_hears_only_what_is_new() {
    let busy = &unpack_busy();
    let pulse = Page::serve(busy).ask(&json!({"ask": "pulse", "session": hooked(busy).name()}));
    assert_eq!(pulse["marks"], json!({"looked": 2, "viewed": {"a.txt": "v"}}));
    let comments = hooked(busy).comments().unwrap();
    let places: Vec<_> = comments.iter().map(|it| (it.line, it.last_line, it.removed)).collect();
    assert_eq!(places, [(2, Some(4), false), (1, None, true)]);
    let told = hook(busy, json!({"hook_event_name": "UserPromptSubmit", "prompt": "Go"}));
    assert!(told.contains("A range") && !told.contains("regret.txt"), "{told}");
}

#[test]
fn a_proposal_is_applied_within_its_week() {
    let busy = &unpack_busy();
    let now = UNIX_EPOCH.elapsed().unwrap().as_secs();
    shell(busy, &format!(r#"sed -i 's/"time":[0-9]*/"time":{now}/' .git/redraft/proposals/*"#));
    let tools = Toolbox::new(&hooked(busy), ToolSet::Default);
    tools.apply(&busy.text(PROPOSAL)).unwrap();
    assert_eq!(busy.text("proposed.txt"), "later\n");
}

#[test]
fn an_isolated_work_tree_still_has_the_policy_of_the_one_it_was_made_from() {
    let (_, refusal) = unpack_busy().json(&["-C", &format!("../{INNER}"), "create", "linked.txt"], "");
    assert_eq!(refusal["error"]["code"], "protected");
}
