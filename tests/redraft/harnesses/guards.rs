//! What the hooks keep from being read or lost, and what they let be.

use serde_json::{Value, json};

use super::{Agent, run, told};
use crate::support::{Repo, TEN_LINES, token};

#[test]
fn uncommitted_lines_that_a_step_removes_are_named_and_come_back_after_landing() {
    let repo = Repo::new();
    repo.change("a.txt", "nine", "my work");
    let agent = Agent::new(&repo, "claude-code");
    assert_eq!(agent.shell("sed -i 's/my work/my  work;/' a.txt"), Value::Null, "formatting removes nothing");
    let reply = agent.shell("git checkout a.txt; sed -i s/two/own/ a.txt");
    assert!(told(&reply).contains("uncommitted lines from a.txt") && reply["systemMessage"] == told(&reply), "{reply}");
    assert_eq!(run(&repo, &["status"])["overwritten"], json!(["a.txt"]));
    let said = String::from_utf8(repo.redraft(&["squash"]).output().unwrap().stdout).unwrap();
    let command = said.lines().find(|line| line.contains("redraft revert")).unwrap();
    assert!(repo.shell().args(["-c", command]).output().unwrap().status.success(), "{command}");
    assert!(
        repo.text("a.txt").contains("work") && repo.git(&["show", "main:a.txt"]) == TEN_LINES.replace("two", "own")
    );
}

fn with_ignored_files() -> Repo {
    let repo = Repo::with(&[(".gitignore", "*.cfg\n*.bin\ndata/\nunnamed/\nnode_modules/\n")]);
    ["local.cfg", "data/rows", "unnamed/rows", "node_modules/x"].iter().for_each(|path| repo.put(path, "only copy\n"));
    repo.put("large.bin", vec![1; (1 << 20) + 1]);
    repo
}

#[test]
fn small_ignored_files_come_back_and_a_folder_does_if_it_is_named() {
    let repo = with_ignored_files();
    let (agent, before) = (Agent::new(&repo, "claude-code"), repo.files());
    agent.shell("echo new > local.cfg; rm -r data");
    run(&repo, &["undo"]);
    assert!(repo.files() == before && !repo.git_holds("only copy"));
    assert_eq!(agent.shell("echo new > $(echo un)named/rows"), Value::Null);
    assert_eq!(run(&repo, &["log"])["steps"].as_array().unwrap().len(), 2);
}

#[test]
fn a_command_that_is_sure_to_destroy_what_has_no_copy_is_asked_about() {
    for (script, lost) in [
        ("git clean -fdx", "large.bin, node_modules, unnamed"),
        ("git clean -X -f", "large.bin,"),
        ("cd data && rm ../large.bin", "large.bin"),
        ("rm -rf inner", "inner"),
        ("git clean -ffd", "inner"),
        ("/bin/rm *.bin", "large.bin"),
        ("echo > large.bin", "large.bin"),
        ("rm unnamed/*", "unnamed/large"),
        ("rm -rf .git", ".git"),
        ("git clean -ndx", ""),
        ("git clean -fd", ""),
        ("rm -rf data local.cfg node_modules", ""),
    ] {
        for (harness, decision) in [("claude-code", "ask"), ("codex", "deny")] {
            let repo = with_ignored_files();
            repo.git(&["init", "-q", "inner"]);
            repo.put("unnamed/large", vec![b'x'; 2 << 20]);
            let reply = Agent::new(&repo, harness).before(&Agent::new(&repo, harness).shell_call(script)).to_string();
            assert!(
                if lost.is_empty() { reply == "null" } else { reply.contains(decision) && reply.contains(lost) },
                "{script}: {reply}"
            );
        }
    }
}

#[test]
fn another_repository_is_named_when_a_command_goes_there() {
    let repo = Repo::new();
    repo.git(&["init", "-q", "api"]);
    let agent = Agent::new(&repo, "claude-code");
    assert_eq!(agent.shell("touch b"), Value::Null);
    assert!(told(&agent.shell("cd api && touch m")).contains("not covered by undo: api"));
}

#[test]
fn reads_obey_the_denied_paths_and_the_rule_on_secrets() {
    let repo = Repo::with(&[("redraft.toml", "paths.deny = ['vendor/']"), ("vendor/a", ""), ("open", "")]);
    [".env", "../.ssh/id_rsa", "../notes"].iter().for_each(|path| repo.put(path, "PASSWORD=correct-horse-battery\n"));
    repo.put("key", token());
    let agent = Agent::new(&repo, "claude-code");
    let read = |path: &str| agent.call("Read", json!({"file_path": repo.path(path)}));
    assert_eq!(
        ["vendor/a", ".env", "key", "../.ssh/id_rsa"].map(|path| agent.decision(&read(path)).0),
        ["deny", "ask", "ask", "ask"]
    );
    for path in ["open", "missing", ".git/HEAD", "../notes", "."] {
        assert_eq!([agent.before(&read(path)), agent.after(&read(path))], [Value::Null, Value::Null], "{path}");
    }
}

#[test]
fn what_is_typed_from_a_secret_that_a_command_printed_stays_private() {
    let repo = Repo::new();
    repo.put(".env", "DATABASE=correct-horse-battery-staple\n");
    let agent = Agent::new(&repo, "claude-code");
    agent.shell("cat .env >/dev/null");
    let call = agent.write_call("notes", "DATABASE=correct-horse-battery-staple");
    agent.before(&call);
    repo.put("notes", "DATABASE=correct-horse-battery-staple\n");
    agent.after(&call);
    assert!(!repo.git_holds("correct-horse"));
}

#[test]
fn a_command_line_cannot_approve_itself() {
    let repo = Repo::new();
    let agent = Agent::new(&repo, "claude-code");
    for script in [
        "redraft --approve sensitive read .env",
        "cd x && env A=1 /bin/redraft write .env '--approve=sensitive'",
        "sh -c 'redraft squash --approve sensitive'",
    ] {
        assert_eq!(agent.decision(&agent.shell_call(script)).0, "deny", "{script}");
    }
    assert_eq!(agent.before(&agent.shell_call("grep -r 'redraft --approve' docs")), Value::Null);
}

#[test]
fn a_harnesses_own_files_and_the_folders_added_to_it_pass_unrecorded() {
    let repo = Repo::new();
    repo.put(".claude/settings.local.json", r#"{"permissions": {"additionalDirectories": ["../shared"]}}"#);
    repo.put("../.codex/config.toml", "[sandbox_workspace_write]\nwritable_roots = ['~/shared']\n");
    repo.put("../shared/x", "");
    for (harness, path, passes) in [
        ("claude-code", "/tmp/claude-0/project/scratchpad/try.py", true),
        ("claude-code", "../shared/new/file", true),
        ("claude-code", "../shared/../elsewhere", false),
        ("codex", "../shared/file", true),
        ("gemini", "../.gemini/tmp/project/plans/plan.md", true),
        ("gemini", "../.gemini/settings.json", false),
        ("gemini", "../shared/file", false),
    ] {
        let agent = Agent::new(&repo, harness);
        assert_eq!(agent.before(&agent.write_call(path, "x")).is_null(), passes, "{harness} {path}");
    }
    assert!(repo.workspace().sessions().unwrap().is_empty());
}

#[test]
fn on_a_full_disk_reads_and_safe_removals_pass_and_the_rest_is_asked_about() {
    let repo = Repo::with(&[("clean", "x"), (".gitignore", "build/\n")]);
    ["build/x", "notes"].iter().for_each(|path| repo.put(path, "x"));
    let mount = "mkdir -p ../small && mount -t tmpfs -o size=2m none ../small";
    let may_mount =
        repo.command("unshare").args(["-rm", "sh", "-c", mount]).output().is_ok_and(|it| it.status.success());
    if !may_mount {
        return;
    }
    let mut script = format!("{mount}; cp -a . ../small/r; cd ../small/r; cat /dev/zero > ../fill 2>/dev/null");
    for command in ["df -h", "rm -rf build clean", "rm notes", "make"] {
        let call = json!({"session_id": "s", "cwd": repo.path("../small/r"), "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}});
        script += &format!("; echo '{call}' | redraft hook claude-code | grep -o 'ask\\|deny' || echo pass");
    }
    let output = repo.shell().args(["-c", "exec unshare -rm sh -c \"$0\"", &script]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "pass\npass\nask\nask\n");
}

#[test]
fn lines_that_are_brought_back_after_landing_are_still_the_persons() {
    let repo = Repo::new();
    repo.change("a.txt", "nine", "my work");
    Agent::new(&repo, "claude-code").shell("git checkout a.txt; echo own >new");
    let lost = &run(&repo, &["squash"])["overwritten_steps"][0];
    run(&repo, &["revert", &lost["step"].to_string(), "--from", lost["session"].as_str().unwrap(), "a.txt"]);
    run(&repo, &["squash", "--all"]);
    assert!(repo.text("a.txt").contains("my work"));
    assert_eq!(repo.git(&["show", "HEAD:a.txt"]), TEN_LINES);
}

#[test]
fn to_resolve_a_conflict_overwrites_nobody() {
    let repo = Repo::new();
    let agent = Agent::new(&repo, "claude-code");
    agent.shell("git checkout -qb side; sed -i s/two/theirs/ a.txt; git commit -qam Side; git checkout -q main");
    repo.change("a.txt", "two", "ours");
    repo.git(&["commit", "-qam", "Ours"]);
    agent.shell("git merge -q side >/dev/null || true");
    assert_eq!(agent.shell("sed -i -e '/^[<=>]/d' -e /theirs/d a.txt"), Value::Null);
}

#[test]
fn a_command_that_goes_into_a_linked_work_tree_is_a_step_there() {
    let repo = Repo::new();
    repo.git(&["worktree", "add", "-q", "trees/w"]);
    repo.change("trees/w/a.txt", "nine", "my work");
    let reply = Agent::new(&repo, "claude-code").shell("touch here && cd trees/w && git checkout a.txt").to_string();
    assert!(reply.contains("uncommitted lines") && !reply.contains("not covered"), "{reply}");
    run(&repo, &["-C", "trees/w", "undo"]);
    run(&repo, &["undo"]);
    assert!(repo.text("trees/w/a.txt").contains("my work") && !repo.path("here").exists());
}

#[test]
fn an_edit_that_is_committed_and_rebased_in_one_command_is_a_step() {
    let repo = Repo::new();
    repo.git(&["checkout", "-qb", "upstream"]);
    repo.change("a.txt", "nine", "theirs");
    repo.git(&["commit", "-qam", "Theirs"]);
    repo.git(&["checkout", "-q", "main"]);
    let agent = Agent::new(&repo, "claude-code");
    agent.prompt("Go");
    agent.shell("sed -i s/two/own/ a.txt; git commit -qam Own; git rebase -q upstream");
    run(&repo, &["undo"]);
    assert_eq!(repo.text("a.txt"), TEN_LINES.replace("nine", "theirs"));
}

#[test]
fn a_set_up_for_one_clone_can_be_shared_later() {
    for between in [&["setup", "codex", "--local", "--remove"][..], &["status"]] {
        let repo = Repo::new();
        for words in [&["setup", "codex", "--local"], between, &["setup", "codex"]] {
            run(&repo, words);
        }
        assert!(repo.status().contains(".codex"));
    }
}
