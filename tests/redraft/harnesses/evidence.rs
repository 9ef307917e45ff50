//! Whose a change is, by what is known of the call.

use serde_json::{Value, json};

use super::{Agent, own_lines, run, told};
use crate::support::{Repo, TEN_LINES};

#[test]
fn an_edit_is_the_agents_as_far_as_its_payload_explains_it() {
    for ending in ["\n", "\r\n"] {
        let repo = Repo::with(&[("a.txt", &TEN_LINES.replace('\n', ending))]);
        let (claude, codex) = (Agent::new(&repo, "claude-code"), Agent::new(&repo, "codex"));
        let edit = |old: &str| {
            claude.call(
                "Edit",
                json!({"file_path": repo.path("a.txt"), "old_string": old, "new_string": "agent\nwas here"}),
            )
        };
        for (agent, call) in [
            (&claude, edit("two")),
            (&claude, edit("  two")),
            (&codex, codex.patch_call("*** Update File: a.txt\n@@\n-two\n+agent\n+was here")),
        ] {
            agent.before(&call);
            repo.change("a.txt", "nine", "mine");
            repo.change("a.txt", "two", &format!("agent{ending}was here"));
            agent.after(&call);
            assert_eq!(own_lines(&repo), "-two +agent +was here", "{call}");
            run(&repo, &["undo"]);
            assert_eq!(repo.text("a.txt"), TEN_LINES.replace("nine", "mine").replace('\n', ending));
            repo.git(&["checkout", "-q", "a.txt"]);
        }
    }
}

#[test]
fn an_edit_that_failed_takes_nothing() {
    let repo = Repo::new();
    let agent = Agent::new(&repo, "claude-code");
    let call =
        agent.call("Edit", json!({"file_path": repo.path("a.txt"), "old_string": "missing", "new_string": "new"}));
    agent.before(&call);
    repo.change("a.txt", "nine", "mine");
    agent.send("PostToolUseFailure", &call);
    assert_eq!(own_lines(&repo), "");
}

#[test]
fn only_a_command_that_plainly_reads_is_spared_a_scan() {
    let readers = [
        "ls -la",
        "cat a | grep -n 'x y' 2>/dev/null | head -5",
        "cd src && git --no-pager log --oneline 2>&1",
        "sed -n '1,20p' a",
        "find . -name '*.rs'",
        "bash -lc 'rg x; git -C . status'",
        "wc -l < a # count",
        "echo \"$HOME $(pwd)\"",
        "git stash list",
    ];
    let others = [
        "ls > out",
        "cat <<EOF > a\nx\nEOF",
        "echo x >> a",
        "echo $(touch a)",
        "ls `rm a`",
        "ls; rm a",
        "sed -i s/a/b/ a",
        "sed -n 'w out' a",
        "find . -delete",
        "find . $X",
        "sort -uo a a",
        "sort --out=a a",
        "uniq a b",
        "git diff --output=a",
        "git -c core.pager=x log",
        "git stash",
        "PAGER=x git log",
        "./ls",
        "ls &",
        "cat a | tee b",
        "ls >&out",
        "ls &> out",
        "diff <(rm a) b",
        "rg --pre=x y",
        "ls() { rm a; }; ls",
        "echo 'unclosed",
        "$X",
        "",
    ];
    for (script, only_reads) in readers.map(|it| (it, true)).into_iter().chain(others.map(|it| (it, false))) {
        let repo = Repo::plain();
        let agent = Agent::new(&repo, "claude-code");
        agent.before(&agent.shell_call(script));
        assert_eq!(!repo.path(".redraft").exists(), only_reads, "{script}");
    }
}

#[test]
fn what_follows_a_call_with_no_end_is_unsure_unless_the_call_was_rejected() {
    for is_rejected in [false, true] {
        let repo = Repo::new();
        let agent = Agent::new(&repo, "claude-code");
        let call = agent.shell_call("make");
        agent.prompt("one");
        agent.write("kept", "own");
        agent.before(&call);
        repo.put("notes", "mine");
        let result = json!({"message": {"content": [{"tool_use_id": call["tool_use_id"]}]}, "toolDenialKind": is_rejected.then_some("user-rejected")});
        repo.put("../transcript", format!("not JSON\n{result}\n"));
        let reply =
            agent.send("UserPromptSubmit", &json!({"prompt": "two", "transcript_path": repo.path("../transcript")}));
        assert_eq!(reply.to_string().contains("unsure who changed notes"), !is_rejected);
        assert_eq!(run(&repo, &["status"])["unsure"], if is_rejected { json!([]) } else { json!(["notes"]) });
        run(&repo, &["rollback", "0"]);
        assert_eq!(repo.status(), "?? notes\n");
    }
}

#[test]
fn what_is_saved_before_a_command_begins_to_run_is_not_its_own() {
    let repo = Repo::with(&[("a.txt", TEN_LINES), ("old/gone", "x\n"), ("old/kept", ""), ("dir/b", "b\n")]);
    let agent = Agent::new(&repo, "claude-code");
    let mut call = agent.shell_call("mv dir moved");
    agent.before(&call);
    std::thread::sleep(std::time::Duration::from_millis(20));
    repo.change("a.txt", "two", "mine");
    std::fs::remove_file(repo.path("old/gone")).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(1200));
    let start = std::time::Instant::now();
    std::fs::rename(repo.path("dir"), repo.path("moved")).unwrap();
    call["duration_ms"] = json!(start.elapsed().as_millis() as u64);
    agent.after(&call);
    assert_eq!(own_lines(&repo), "-b +b");
}

#[test]
fn a_commit_by_the_command_is_its_own_and_what_git_brings_is_not() {
    let repo = Repo::with(&[("a", "1\n"), ("redraft.toml", "paths.deny = ['locked']\n")]);
    let theirs =
        "git switch -qc other; echo theirs > a; echo t > team; git add .; git commit -qm Theirs; git switch -q main";
    assert!(repo.shell().args(["-ec", theirs]).status().unwrap().success());
    let agent = Agent::new(&repo, "claude-code");
    agent.prompt("Go");
    assert!(
        told(&agent.shell("echo ours > a; echo x > locked; git add .; git commit -qm Ours")).contains("paths.deny")
    );
    for script in ["git merge other || true", "git merge --abort", "git cherry-pick other || true"] {
        agent.shell(script);
        assert_eq!(
            run(&repo, &["log"])["steps"].as_array().unwrap().iter().filter(|step| step["own"] == true).count(),
            1,
            "{script}"
        );
    }
    agent.shell("git cherry-pick --abort");
    run(&repo, &["undo", "--turn"]);
    assert_eq!((repo.text("a").as_str(), repo.path("locked").exists()), ("1\n", false));
}

#[test]
fn commands_that_overlap_or_outlive_their_call_are_unsure() {
    let repo = Repo::new();
    let [one, other] = ["claude-code", "codex"].map(|harness| Agent::new(&repo, harness));
    let call = one.shell_call("make");
    one.before(&call);
    repo.put("by one", "");
    assert!(told(&other.shell("touch by-other")).contains("at the same time"));
    assert!(told(&one.after(&call)).contains("at the same time"));
    assert_eq!(
        (own_lines(&repo).as_str(), run(&repo, &["status"])["unsure"].clone()),
        ("", json!(["by one", "by-other"]))
    );

    let repo = Repo::new();
    let agent = Agent::new(&repo, "claude-code");
    agent.prompt("Serve");
    assert_eq!(agent.shell("echo own > first; true &"), Value::Null);
    agent.stop();
    repo.put("later", "");
    agent.send("UserPromptSubmit", &json!({"prompt": "Go on"}));
    assert_eq!((own_lines(&repo).as_str(), run(&repo, &["status"])["unsure"].clone()), ("+own", json!(["later"])));
}

#[test]
fn a_command_that_edits_and_then_squashes_lands_its_edit() {
    let repo = Repo::new();
    let agent = Agent::new(&repo, "claude-code");
    agent.write("b", "b");
    agent.shell(&format!("echo c > c; {} squash", env!("CARGO_BIN_EXE_redraft")));
    assert_eq!(repo.status(), "");
}
