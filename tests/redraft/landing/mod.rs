//! Landing in parts, by hand and through hooks, and what is remembered of it.

mod attempts;
mod by_hand;
mod check;
mod like_git;
mod parts;
mod property;
mod why;

use serde_json::Value;

use crate::support::{Repo, feed};

/// `a` holds the numbers from 1 to 20, one to a line.
fn numbers() -> Repo {
    Repo::with(&[("a", &(1..=20).map(|number| format!("{number}\n")).collect::<String>())])
}

/// What a script prints, with spaces for line breaks. In it, `r OLD NEW` replaces a whole line of `a`.
#[track_caller]
fn sh(repo: &Repo, script: &str) -> String {
    let replace =
        "r() { old=$1 new=$2; shift 2; redraft replace a --old \"\n$old\n\" --new \"\n$new\n\" \"$@\" >/dev/null; }";
    let mut shell = repo.shell();
    shell.args(["-ec", &format!("{replace}\n{script}")]);
    let output = feed(shell, b"");
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn done(repo: &Repo, args: &[&str]) -> Value {
    let (status, result) = repo.json(args, "");
    assert_eq!(status, 0, "{result}");
    result
}

/// The error of a command that must change nothing.
#[track_caller]
fn refused(repo: &Repo, args: &[&str]) -> Value {
    let (before, (status, result)) = (repo.state(), repo.json(args, ""));
    assert_eq!((status, repo.state()), (1, before), "{result}");
    result["error"].clone()
}

fn changed_lines(patch: &str) -> String {
    let is_change = |line: &&str| line.starts_with(['+', '-']) && !line.starts_with("+++") && !line.starts_with("---");
    patch.lines().filter(is_change).collect::<Vec<_>>().join(" ")
}

/// The lines that a commit changes.
fn landed(repo: &Repo, commit: &str) -> String {
    changed_lines(&repo.git(&["show", "--format=", commit]))
}

/// The lines that `redraft diff` shows.
fn pending(repo: &Repo, more: &[&str]) -> String {
    changed_lines(done(repo, &[&["diff"], more].concat())["patch"].as_str().unwrap())
}

fn state(repo: &Repo) -> String {
    done(repo, &["status"])["state"].as_str().unwrap().into()
}
