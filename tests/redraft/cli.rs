use std::process::Stdio;

use serde_json::json;

use crate::support::{self, Repo, TEN_LINES, feed};

#[test]
fn the_main_job_runs_through_the_binary() {
    let repo = Repo::new();
    let ok = |args: &[&str], input: &str| {
        let (status, result) = repo.json(args, input);
        assert_eq!((status, &result["ok"]), (0, &json!(true)), "{result}");
        result
    };
    ok(&["session", "start", "job"], "");
    let created = ok(&["create", "bin/run", "--mode", "755"], "run\n");
    assert_eq!(
        (&created["session"], &created["step"], &created["changes"][0]["path"]),
        (&json!("job"), &json!(1), &json!("bin/run"))
    );
    ok(&["-C", "bin", "replace", "../a.txt", "--old", "two", "--new", "--two"], "");
    let read = ok(&["read", "bin/run"], "");
    ok(&["write", "bin/run", "--if-version", read["version"].as_str().unwrap()], "ran\n");
    ok(&["move", "bin", "tools"], "");
    ok(&["call", "create_file"], r#"{"file_path": "b", "file_contents": ""}"#);
    ok(&["batch"], r#"[{"tool": "delete_file", "arguments": {"file_path": "b"}}]"#);
    ok(&["delete", "-r", "tools"], "");
    for args in [&["undo"][..], &["revert", "2"], &["redo"], &["rollback", "0"], &["undo"]] {
        ok(args, "");
    }
    assert_eq!(ok(&["log"], "")["steps"].as_array().unwrap().len(), 12);
    assert_eq!(ok(&["status"], "")["changes"].as_array().unwrap().len(), 2);
    assert!(ok(&["show", "2"], "")["patch"].as_str().unwrap().contains("+--two"));
    assert_eq!(ok(&["squash", "--dry-run"], "")["commit"], json!(null));
    assert_eq!(ok(&["squash", "-m", "Job"], "")["commit"], repo.git(&["rev-parse", "main"]).trim());
    assert_eq!(ok(&["session", "list"], "")["sessions"][0]["state"], "squashed");
    assert_eq!(
        repo.git(&["ls-tree", "-r", "--format=%(objectmode) %(path)", "main"]),
        "100644 a.txt\n100755 tools/run\n"
    );
}

#[test]
fn failures_are_one_json_object_with_the_right_exit_status() {
    let repo = Repo::new();
    let before = repo.state();
    let nested = "[".repeat(100_000);
    for (args, input, status, code) in [
        (&["read", "missing"][..], "", 1, "not_found"),
        (&["-C", "missing", "status"], "", 1, "not_found"),
        (&["--root", "a.txt", "status"], "", 1, "invalid_input"),
        (&["call", "read_file"], "{", 1, "invalid_input"),
        (&["batch"], &nested, 1, "invalid_input"),
        (&["write", "a.txt", "--if-version", &"0".repeat(64)], "", 1, "stale"),
        (&["rollback", "first"], "", 2, "usage"),
        (&["unknown"], "", 2, "usage"),
    ] {
        let (exit, result) = repo.json(args, input);
        assert_eq!((exit, &result["ok"], &result["error"]["code"]), (status, &json!(false), &json!(code)), "{args:?}");
        assert!(["message", "hint"].iter().all(|field| !result["error"][field].as_str().unwrap().is_empty()));
    }
    assert_eq!(support::json(repo.redraft(&["call"]), "").1["error"]["code"], "usage");
    assert_eq!(repo.state(), before);
}

#[test]
fn output_is_coloured_only_when_asked_and_never_steers_the_terminal() {
    let repo = Repo::new();
    repo.session().create("\u{1b}[2Jname", "\u{1b}]0;title\u{7}\n").unwrap();
    let run = |command: &str, variables: &[(&str, &str)]| {
        let mut redraft = repo.redraft(&[command]);
        redraft.envs(variables.iter().copied());
        String::from_utf8(feed(redraft, b"").stdout).unwrap()
    };
    let coloured = run("diff", &[("CLICOLOR_FORCE", "1")]);
    assert!(coloured.contains("\u{1b}[32m+") && !coloured.contains("\u{1b}]") && !coloured.contains("\u{1b}[2J"));
    assert!(run("diff", &[]).contains("+\u{1b}]0;title"));
    assert!(!run("status", &[("NO_COLOR", "1"), ("CLICOLOR_FORCE", "1")]).contains('\u{1b}'));
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let repo = Repo::with(&[("big", &TEN_LINES.repeat(20_000))]);
    let mut child = repo.redraft(&["read", "big"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn every_command_has_an_example_and_a_completion() {
    let repo = Repo::plain();
    let print = |args: &[&str]| String::from_utf8(feed(repo.redraft(args), b"").stdout).unwrap();
    let (help, completions) = (print(&["--help"]), print(&["completions", "bash"]));
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<_> = listed
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert!(commands.len() >= 20);
    for command in commands {
        assert!(print(&[command, "--help"]).contains("Example"), "{command}");
        assert!(completions.contains(command));
    }
}

#[test]
fn a_long_wait_shows_on_a_terminal_and_nowhere_else() {
    if !crate::support::is_installed("script") {
        return;
    }
    let repo = Repo::new();
    repo.session().create("b.txt", "b\n").unwrap();
    let behind_the_lock = |line: &str| {
        let lock = std::fs::File::open(repo.path(".git/redraft/lock")).unwrap();
        lock.lock().unwrap();
        repo.put("../shown", "");
        let mut command = repo.shell();
        command.env("TERM", "xterm").args(["-c", &format!("{line} >../shown 2>&1")]);
        let mut child = command.stdin(std::process::Stdio::null()).spawn().unwrap();
        let shown = || std::fs::read_to_string(repo.path("../shown")).unwrap_or_default();
        // A terminal gets as long as a busy machine needs.
        for _ in (0..if line.starts_with("script") { 200 } else { 15 }).take_while(|_| shown().is_empty()) {
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        lock.unlock().unwrap();
        assert!(child.wait().unwrap().success());
        shown()
    };
    assert!(!behind_the_lock("redraft delete b.txt").contains("Waiting"));
    let shown = behind_the_lock("script -qec 'redraft delete a.txt' /dev/null");
    let (waiting, result) = shown.rsplit_once("\u{1b}[2K").unwrap();
    assert!(waiting.contains("Waiting for another Redraft process") && result.contains("a.txt"), "{shown:?}");
}
