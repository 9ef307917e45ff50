use redraft::{Code, Squash, report::SessionState::*};

use crate::support::{Repo, code};

fn listed(repo: &Repo) -> Vec<(String, redraft::report::SessionState, u64)> {
    let mut all: Vec<_> =
        repo.workspace().sessions().unwrap().into_iter().map(|info| (info.name, info.state, info.step_count)).collect();
    all.sort_by(|a, b| a.0.cmp(&b.0));
    all
}

#[test]
fn the_edit_after_a_squash_starts_a_new_session() {
    let repo = Repo::new();
    let session = repo.workspace().current_session();
    assert_eq!(session.create("b", "").unwrap().session, "session-1");
    session.squash(Squash::new()).unwrap();
    assert_eq!(session.log().unwrap().len(), 1);
    assert_eq!(session.create("c", "").unwrap().session, "session-2");
    assert_eq!(repo.git(&["rev-parse", "shadow/session-2~"]), repo.git(&["rev-parse", "main"]));
}

#[test]
fn a_reused_name_archives_the_closed_session() {
    let repo = Repo::new();
    let first = repo.session().create("b", "").unwrap();
    repo.session().squash(Squash::new()).unwrap();
    repo.git(&["pack-refs", "--all"]);
    assert_eq!(repo.session().create("c", "").unwrap().step, Some(1));
    assert_eq!(listed(&repo), [("s".into(), Open, 1), ("s.1".into(), Squashed, 1)]);
    assert_eq!(repo.git(&["rev-parse", "shadow/s.1"]).trim(), first.commit.unwrap());
}

#[test]
fn start_switch_and_drop_steer_unnamed_edits_and_touch_no_file() {
    let repo = Repo::new();
    let workspace = repo.workspace();
    let [a, b] = ["a", "b"].map(|name| workspace.session(name).unwrap());
    let edit = |path| workspace.current_session().create(path, "").unwrap().session;
    a.start().unwrap();
    b.start().unwrap();
    assert_eq!(code(a.start()), Code::AlreadyExists);
    assert_eq!(edit("1"), "b");
    a.switch().unwrap();
    assert_eq!(edit("2"), "a");
    a.discard().unwrap();
    assert_eq!(code(a.switch()), Code::SessionClosed);
    assert_eq!(edit("3"), "session-1");
    assert_eq!(listed(&repo), [("a".into(), Dropped, 1), ("b".into(), Open, 1), ("session-1".into(), Open, 1)]);
    assert_eq!(repo.status(), "?? 1\n?? 2\n?? 3\n");
}

#[test]
fn a_name_must_be_plain_and_valid_in_a_ref() {
    let repo = Repo::new();
    for name in ["", "a/b", "a b", "a..b", ".a", "a.", "a.lock", "é", &"x".repeat(65)] {
        assert_eq!(code(repo.workspace().session(name)), Code::InvalidInput, "{name}");
    }
}

#[test]
fn a_generated_name_is_not_used_again_after_its_session_expires() {
    let repo = Repo::new();
    let (workspace, mut names) = (repo.workspace(), Vec::new());
    for name in [None, None, Some("session-1"), None] {
        let session = name.map_or(workspace.current_session(), |name| workspace.session(name).unwrap());
        names.push(session.start().unwrap().name);
        session.discard().unwrap();
        assert_eq!(repo.json(&["gc", "--keep-days", "0"], "").0, 0);
        assert_eq!(listed(&repo), []);
    }
    assert_eq!(names, ["session-1", "session-2", "session-1", "session-3"]);
}

#[test]
fn dropping_a_closed_session_changes_nothing_and_says_so() {
    for (close, said) in [(&["squash"][..], "Already squashed: s"), (&["session", "drop"], "Already dropped: s")] {
        let repo = Repo::new();
        repo.session().create("b", "").unwrap();
        assert_eq!(repo.json(close, "").0, 0);
        let stored =
            || ["sessions/s.json", "journal-0", "journal-1"].map(|name| repo.text(&format!(".git/redraft/{name}")));
        let before = stored();
        let output = repo.redraft(&["session", "drop"]).output().unwrap();
        assert!(output.status.success() && output.stdout.starts_with(said.as_bytes()), "{output:?}");
        assert_eq!(stored(), before);
    }
}
