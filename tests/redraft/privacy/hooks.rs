//! A Git hook that a session wrote runs only with approval.

use redraft::{Squash, Undo};

use super::add_remote;
use crate::support::Repo;

fn with_hooks(folder: &str, programs: &[(&str, &str)]) -> Repo {
    let repo = Repo::new();
    programs.iter().for_each(|(path, script)| repo.put_program(path, script));
    repo.commit("Hooks");
    repo.git(&["config", "core.hooksPath", folder]);
    repo
}

#[test]
fn a_hook_or_what_it_runs_needs_approval_once_the_session_has_written_it() {
    let cases: [(_, &[_], _); 5] = [
        ("hooks", &[("hooks/pre-commit", "true")], "hooks/pre-commit"),
        ("hooks", &[("hooks/post-commit", "true")], "hooks/post-commit"),
        ("hooks", &[("hooks/commit-msg", ". hooks/lib"), ("hooks/lib", "true")], "hooks/lib"),
        (".git/hooks", &[(".git/hooks/pre-commit", "./ci/lint.sh"), ("ci/lint.sh", "true")], "ci/lint.sh"),
        (
            ".husky/_",
            &[(".husky/_/pre-commit", "sh $(dirname $0)/../$(basename $0)"), (".husky/pre-commit", "true")],
            ".husky/pre-commit",
        ),
    ];
    for (folder, programs, written) in cases {
        let repo = with_hooks(folder, programs);
        let session = repo.session();
        session.replace(written, "true", "touch ../ran").unwrap();
        let error = session.squash(Squash::new()).unwrap_err();
        assert_eq!((error.rule(), error.path(), repo.path("../ran").exists()), (Some("hook"), Some(written), false));
        session.with_approval().squash(Squash::new()).unwrap();
        assert!(repo.path("../ran").exists(), "{written}");
    }
}

#[test]
fn another_sessions_hook_and_a_push_hook_need_it_too() {
    let repo = with_hooks("hooks", &[("hooks/pre-commit", "true"), ("hooks/pre-push", "true")]);
    add_remote(&repo);
    let other = repo.workspace().session("other").unwrap();
    ["hooks/pre-commit", "hooks/pre-push"]
        .iter()
        .for_each(|hook| drop(other.replace(hook, "true", "touch ../ran").unwrap()));
    repo.session().create("b", "").unwrap();
    for command in ["squash", "publish"] {
        assert_eq!(repo.json(&["--session", "s", command], "").1["error"]["rule"], "hook");
    }
    assert!(!repo.path("../ran").exists());
}

#[test]
fn nobody_is_asked_about_a_hook_that_is_undone_skipped_or_a_persons() {
    let repo = with_hooks("hooks", &[("hooks/pre-commit", "true")]);
    let session = repo.session();
    session.replace("hooks/pre-commit", "true", "false").unwrap();
    session.undo(Undo::new()).unwrap();
    session.create("b", "").unwrap();
    repo.change("hooks/pre-commit", "true", "true # mine");
    session.squash(Squash::new()).unwrap();
    session.replace("hooks/pre-commit", "#!/bin/sh\n", "#!/bin/sh\nexit 1\n").unwrap();
    session.squash(Squash::new().no_verify(true)).unwrap();
}
