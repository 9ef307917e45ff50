//! Only a person's own change loosens the policy.

use redraft::{Code, Workspace};

use crate::{
    observed::{sh, undo},
    support::{Repo, code},
};

const DENY: &str = "paths.deny = ['keys/']\n";

fn guarded() -> Repo {
    let repo = Repo::with(&[("keys/k", "k\n")]);
    repo.put("redraft.toml", DENY);
    repo
}

#[test]
fn the_policy_holds_after_a_command_removes_or_weakens_it() {
    for script in [
        "git clean -fq",
        "git stash -uq",
        "echo > redraft.toml",
        "echo 'broken [' > redraft.toml",
        "echo redraft.toml > .gitignore; git clean -fqx",
    ] {
        let repo = guarded();
        let is_denied = || repo.session().read("keys/k").is_err_and(|error| error.rule() == Some("paths.deny"));
        sh(&repo, script);
        sh(&repo, "true");
        assert!(repo.session().read("keys/k").unwrap_err().message().contains("until a person edits"), "{script}");
        undo(&repo);
        assert!(is_denied() && repo.text("redraft.toml") == DENY, "{script}");
        sh(&repo, "echo > redraft.toml");
        sh(&repo, &format!("printf %s \"{DENY}\" > redraft.toml"));
        undo(&repo);
        assert!(is_denied(), "{script}");
        repo.put("redraft.toml", "# Nothing is denied.\n");
        assert!(!is_denied(), "{script}");
        sh(&repo, "true");
        assert!(!is_denied(), "{script}");
    }
}

#[test]
fn it_holds_while_the_command_runs_and_against_a_new_file() {
    let repo = guarded();
    let mut shell = repo.shell();
    let output = shell.args(["-c", "redraft run -- sh -c 'rm redraft.toml; redraft read keys/k'"]).output().unwrap();
    assert!(output.stdout.is_empty() && String::from_utf8_lossy(&output.stderr).contains("paths.deny"));

    let repo = Repo::with(&[("sub/.env", "A=1\n")]);
    sh(&repo, "echo \"paths.not_secret = ['.env']\" | tee redraft.toml > sub/redraft.toml");
    for root in [repo.root.clone(), repo.path("sub")] {
        let session = Workspace::open(root).unwrap().current_session();
        assert_eq!(code(session.read(repo.path("sub/.env"))), Code::ApprovalRequired);
    }
}

#[test]
fn another_work_tree_has_the_policy_that_was_never_committed() {
    let repo = guarded();
    assert_eq!(repo.json(&["session", "start", "one", "--isolated"], "").0, 0);
    repo.git(&["worktree", "add", "-q", "../linked"]);
    let rule = |tree: &str, path: &str| repo.json(&["-C", tree, "read", path], "").1["error"]["rule"].clone();
    assert_eq!([rule("../project.sessions/one", "keys/k"), rule("../linked", "keys/k")], ["paths.deny"; 2]);

    repo.put("../linked/redraft.toml", "paths.deny = ['other']\n");
    assert_eq!(repo.json(&["-C", "../linked", "session", "start", "two", "--isolated"], "").0, 0);
    assert_eq!(rule("../linked.sessions/two", "other"), "paths.deny");
    repo.put("redraft.toml", "");
    assert!(rule("../project.sessions/one", "keys/k").is_null());
}
