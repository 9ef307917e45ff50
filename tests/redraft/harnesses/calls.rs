use serde_json::{Value, json};

use super::{Agent, HARNESSES, run, told};
use crate::support::{Repo, TEN_LINES, token};

#[test]
fn undoing_a_turn_takes_back_its_edits_and_commands_and_no_more() {
    for harness in HARNESSES {
        let repo = Repo::new();
        repo.put("notes", "only copy");
        let agent = Agent::new(&repo, harness);
        agent.prompt("go on");
        agent.write("kept", "first turn");
        agent.stop();
        let before = repo.files();
        agent.prompt("go on");
        agent.write("a.txt", "rewritten");
        agent.prompt("go on");
        assert!(told(&agent.shell("rm notes kept; echo x > made")).contains("uncommitted lines from notes;"));
        agent.stop();
        run(&repo, &["undo", "--turn"]);
        assert_eq!(repo.files(), before, "{harness}");
        run(&repo, &["squash"]);
        assert_eq!(repo.status(), "?? notes\n");
    }
}

#[test]
fn each_conversation_at_work_has_its_own_session_and_undo_picks_the_last_writer() {
    let repo = Repo::new();
    let ids = ["x".repeat(200), "x".repeat(199) + "y", "../\0 ~^:é.lock".into()];
    for (index, id) in ids.into_iter().enumerate() {
        let agent = Agent { id, ..Agent::new(&repo, "codex") };
        agent.prompt("go");
        agent.write(&format!("f{index}"), "text");
    }
    let refs = repo.git(&["for-each-ref", "--format=%(objecttype) %(refname)", "refs/shadow"]);
    assert_eq!(refs.lines().filter(|line| line.starts_with("commit ") && line.len() < 48).count(), 3, "{refs}");
    assert!(run(&repo, &["undo"])["session"].as_str().unwrap().starts_with("codex-"));
    assert_eq!(repo.status(), "?? f0\n?? f1\n");
}

#[test]
fn the_policy_denies_before_the_tool_runs() {
    for harness in HARNESSES {
        let repo = Repo::with(&[("redraft.toml", "paths.deny = ['vendor/']")]);
        let agent = Agent::new(&repo, harness);
        for (path, expected) in
            [("vendor/a", "paths.deny"), (".git/config", "protected"), ("../plan.md", "REDRAFT_WORKSPACE_POLICY=none")]
        {
            let (decision, reason) = agent.decision(&agent.write_call(path, "x"));
            assert!(decision == "deny" && reason.contains(expected), "{decision}: {reason}");
        }
        for call in [agent.write_call(".env", "A=1"), agent.write_call("key", &token())] {
            let (decision, reason) = agent.decision(&call);
            assert_eq!(decision, if harness == "claude-code" { "ask" } else { "deny" });
            assert!(!reason.contains(&token()));
        }
        let plan = agent.write_call(repo.home.path().join(".claude/plans/a.md").to_str().unwrap(), "x");
        assert_eq!(agent.before(&plan).to_string().contains("deny"), harness != "claude-code");
        repo.put("redraft.toml", "not toml");
        assert_eq!(agent.decision(&agent.shell_call("make")).0, "deny");
    }
}

#[test]
fn only_a_call_that_the_user_was_asked_about_counts_as_approved() {
    let repo = Repo::with(&[("redraft.toml", "paths.ask = ['ci*']\nlimits.file_bytes = 100")]);
    let agent = Agent::new(&repo, "claude-code");
    let call = agent.write_call("ci.yml", "x");
    assert_eq!(agent.decision(&call).0, "ask");
    repo.put("ci.yml", "x");
    assert_eq!(agent.after(&call), Value::Null);
    run(&repo, &["squash"]);

    let call = agent.write_call("key", "harmless");
    agent.before(&call);
    repo.put("key", token());
    assert!(agent.after(&call)["systemMessage"].as_str().unwrap().contains("credential"));
    let reply = agent.shell("echo y > ci.yml");
    assert!(reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap().contains("paths.ask"));
    assert_eq!(repo.json(&["squash"], "").1["error"]["code"], "approval_required");

    repo.put("ci.big", "x".repeat(101));
    assert_eq!(agent.decision(&agent.write_call("ci.big", "x")).0, "deny");
    assert!(agent.shell("touch c")["systemMessage"].as_str().unwrap().contains("ci.big"));
}

#[test]
fn a_patch_is_observed_at_its_own_paths_alone() {
    let repo = Repo::with(&[("sub/a", "one\n"), ("sub/b", "two\n")]);
    let agent = Agent { cwd: "sub", ..Agent::new(&repo, "codex") };
    let call = agent.patch_call("*** Update File: a\n*** Move to: c\n@@\n-one\n+1\n*** Delete File: b");
    assert_eq!(agent.before(&call), Value::Null);
    assert!(repo.command("sh").args(["-c", "rm sub/a sub/b; echo 1 > sub/c; echo > mine"]).status().unwrap().success());
    agent.after(&call);
    run(&repo, &["undo"]);
    assert_eq!(repo.status(), "?? mine\n");
    for sections in
        ["nonsense", "*** Update File: a\n*** Move to: .env\n@@\n+1", &format!("*** Update File: a\n@@\n+{}", token())]
    {
        assert_eq!(agent.decision(&agent.patch_call(sections)).0, "deny");
    }
}

#[test]
fn hooks_that_run_at_once_twice_or_alone_lose_nothing() {
    for harness in HARNESSES {
        let repo = Repo::new();
        let (agent, start) = (&Agent::new(&repo, harness), repo.files());
        agent.prompt("work");
        let calls = ["p", "q", "r"].map(|path| agent.write_call(path, "x"));
        let all_twice = |hook: &(dyn Fn(&Value) -> Value + Sync)| {
            std::thread::scope(|scope| calls.iter().chain(&calls).for_each(|call| _ = scope.spawn(move || hook(call))));
        };
        all_twice(&|call| agent.before(call));
        ["p", "q", "r"].iter().for_each(|path| repo.put(path, "x"));
        all_twice(&|call| agent.after(call));
        agent.before(&agent.shell_call("interrupted"));
        repo.put("a.txt", "anyone's");
        let start = repo.files().into_iter().filter(|it| start.contains_key(&it.0)).collect();
        let reply = agent.send(agent.pick("Stop", "AfterAgent"), &json!({}));
        assert!(reply["systemMessage"].as_str().unwrap().contains("not seen to end"));
        assert_eq!(repo.workspace().sessions().unwrap()[0].step_count, 4);
        run(&repo, &["undo", "--turn"]);
        assert_eq!(repo.files(), start);

        repo.put("late", "unannounced");
        assert!(agent.after(&agent.write_call("late", "x"))["systemMessage"].as_str().unwrap().contains("not saved"));
        assert!(repo.git_holds("unannounced"));
    }
}

#[test]
fn a_command_that_fails_or_changes_directory_is_recorded_in_the_project() {
    for repo in [Repo::new(), Repo::plain()] {
        repo.put("a.txt", TEN_LINES);
        let agent = Agent::new(&repo, "claude-code");
        for cwd in ["sub", "..", "removed", "inner"] {
            let call = agent.shell_call(cwd);
            agent.before(&call);
            repo.put("sub/file", "x");
            repo.put("a.txt", "damaged");
            if cwd == "inner" {
                assert!(repo.command("git").args(["init", "-q", "inner"]).status().unwrap().success());
            }
            Agent { cwd, ..Agent::new(&repo, "claude-code") }.send("PostToolUseFailure", &call);
            assert!(repo.workspace().current_session().log().unwrap().last().unwrap().observed, "{cwd}");
            run(&repo, &["undo"]);
            assert_eq!(repo.text("a.txt"), TEN_LINES);
        }
        assert!(!repo.path("sub/.redraft").exists() && !repo.path("../.redraft").exists());
    }
}

#[test]
fn a_bad_payload_gets_a_message_and_never_lets_a_tool_through() {
    let repo = Repo::new();
    let agent = Agent::new(&repo, "claude-code");
    for (input, status, expected) in [
        ("", 2, "cannot be read"),
        ("{\"cwd\": 1}", 2, "hook_event_name"),
        ("{\"hook_event_name\": \"BeforeTool\"}", 1, "no Claude Code hook for \"BeforeTool\""),
        ("{\"hook_event_name\": \"Stop\"}", 1, "session_id"),
    ] {
        let output = agent.raw(input.as_bytes());
        assert_eq!((output.status.code(), output.stdout.len()), (Some(status), 0));
        assert!(String::from_utf8_lossy(&output.stderr).contains(expected), "{output:?}");
    }
    for call in [json!({}), agent.call("Write", json!({})), agent.call("Edit", json!({"file_path": 3}))] {
        assert_eq!(agent.decision(&call).0, "deny");
    }
}

#[test]
fn half_a_surrogate_pair_and_an_unknown_tool_are_still_recorded() {
    let repo = Repo::new();
    let agent = Agent { id: "HALF".into(), ..Agent::new(&repo, "claude-code") };
    for mut call in [agent.write_call("a.txt", "HALF"), agent.call("mcp__x__y", json!({"command": ["HALF"]}))] {
        call["tool_response"] = json!({"stdout": "HALF"});
        for event in ["PreToolUse", "PostToolUse"] {
            let output = agent.raw(agent.payload(event, &call).replace("HALF", "\\ud83d").as_bytes());
            assert!(output.status.success() && output.stdout.is_empty(), "{output:?}");
            repo.put("a.txt", "damaged");
        }
        run(&repo, &["undo"]);
        assert_eq!(repo.text("a.txt"), TEN_LINES);
    }
}

#[test]
fn a_plain_checkpoint_joins_the_harnesses_session_while_that_is_open() {
    let repo = Repo::new();
    Agent::new(&repo, "claude-code").write("b.txt", "bee");
    repo.put("mine", "");
    let name = run(&repo, &["log"])["session"].clone();
    assert_eq!(run(&repo, &["checkpoint"])["session"], name);
    assert_eq!(repo.workspace().sessions().unwrap().len(), 1);
    run(&repo, &["squash"]);
    assert_eq!(run(&repo, &["checkpoint"])["session"], "session-1");
}

#[test]
fn an_edit_that_was_turned_down_does_not_claim_what_a_person_then_writes() {
    for harness in HARNESSES {
        for (written, steps) in [("by hand\n", 0), ("announced\n", 1)] {
            let repo = Repo::new();
            let agent = Agent::new(&repo, harness);
            agent.before(&agent.write_call("b", "announced"));
            repo.put("b", written);
            agent.send(agent.pick("Stop", "AfterAgent"), &json!({}));
            assert_eq!(repo.workspace().current_session().log().unwrap_or_default().len(), steps, "{harness}");
        }
    }
}

#[test]
fn a_checkpoint_closes_a_first_call_and_one_that_goes_on_is_still_covered() {
    let repo = Repo::new();
    let agent = Agent::new(&repo, "claude-code");
    let waiting = agent.write_call("b", "x");
    agent.before(&agent.shell_call("turned down"));
    agent.before(&waiting);
    run(&repo, &["checkpoint"]);
    ["b", "notes"].iter().for_each(|path| repo.put(path, "x"));
    assert_eq!(agent.after(&waiting), Value::Null);
    agent.stop();
    run(&repo, &["squash"]);
    assert_eq!(repo.status(), "?? notes\n");
}

#[test]
fn a_command_that_ends_in_a_nested_repository_is_recorded_where_it_began() {
    let repo = Repo::new();
    repo.git(&["init", "-q", "inner"]);
    let agent = Agent::new(&repo, "codex");
    let call = agent.shell_call("rm a.txt; cd inner");
    agent.before(&call);
    std::fs::remove_file(repo.path("a.txt")).unwrap();
    Agent { cwd: "inner", ..Agent::new(&repo, "codex") }.after(&call);
    assert!(repo.workspace().current_session().log().unwrap()[0].observed);
}
