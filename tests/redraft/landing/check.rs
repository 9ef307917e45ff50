use std::{thread, time::Duration};

use super::{done, landed, numbers, refused, sh};
use crate::support::Repo;

fn wait_until(is_so: impl Fn() -> bool) {
    assert!((0..3000).any(|_| is_so() || (thread::sleep(Duration::from_millis(10)), false).1));
}

#[test]
fn the_check_sees_exactly_the_tree_that_would_land() {
    let repo = numbers();
    sh(&repo, "r 2 two; r 6 six; echo b | redraft create b; echo mine >> a; echo mine > untracked");
    let error = refused(&repo, &["squash", "a", "--check", "echo it needs b; cat b"]);
    assert!(error["code"] == "check_failed" && error["message"].as_str().unwrap().contains("it needs b"), "{error}");
    repo.put_program(".git/hooks/pre-commit", "echo made > made; git add made");
    let result =
        done(&repo, &["squash", "a", "--lines", "2", "--check", "ls; grep '[a-z]' a; git status --short; rm a"]);
    assert_eq!(result["output"], "a\nmade\ntwo\n");
    assert_eq!([landed(&repo, "main"), sh(&repo, "git worktree list | wc -l")], ["-2 +two +made", "1"]);
}

#[test]
fn a_kill_ends_the_check_and_removes_its_checkout() {
    let repo = numbers();
    sh(&repo, "r 2 two");
    let script = format!("echo \"$$ $PWD\" > '{}'; sleep 60", repo.path("../started").display());
    let (before, mut squash) = (repo.state(), repo.redraft(&["squash", "--check", &script]).spawn().unwrap());
    wait_until(|| std::fs::read_to_string(repo.path("../started")).is_ok_and(|it| it.ends_with('\n')));
    squash.kill().and_then(|()| squash.wait()).unwrap();
    let started = repo.text("../started");
    let (pid, checkout) = started.trim().split_once(' ').unwrap();
    wait_until(|| !std::path::Path::new(checkout).exists());
    wait_until(|| !sh(&repo, &format!("ps -o stat= -p {pid} || true")).starts_with(['S', 'R']));
    assert_eq!(repo.state(), before);
}

#[test]
fn sigterm_and_ctrl_c_leave_no_lock() {
    for (round, signal) in ["TERM", "INT"].into_iter().cycle().take(12).enumerate() {
        let repo = Repo::new();
        repo.session().write("a.txt", "new\n").unwrap();
        let mut squash =
            repo.redraft(&["--session", "s", "squash"]).stdout(std::process::Stdio::null()).spawn().unwrap();
        while !repo.path(".git/index.lock").exists() && squash.try_wait().unwrap().is_none() {}
        let signal = if signal == "TERM" { rustix::process::Signal::TERM } else { rustix::process::Signal::INT };
        if squash.try_wait().unwrap().is_none() {
            rustix::process::kill_process(rustix::process::Pid::from_child(&squash), signal).unwrap();
        }
        squash.wait().unwrap();
        assert_eq!(sh(&repo, "find .git -name '*.lock'; git status --short"), "", "round {round}");
    }
}
