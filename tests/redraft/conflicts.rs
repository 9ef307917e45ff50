//! A conflict is a hunk, which the caller can decide.

use redraft::{Code, Resolution, Restore, Squash, Undo};
use serde_json::json;

use crate::support::{Repo, TEN_LINES, code};

/// The agent has changed three lines, and a person has reworded the first and written another.
fn reworded() -> Repo {
    let repo = Repo::new();
    repo.session()
        .write("a.txt", TEN_LINES.replace("two", "teh second").replace("six", "6").replace("nine", "9"))
        .unwrap();
    repo.change("a.txt", "teh second\n", "the second\nmine\n");
    repo
}

#[test]
fn each_choice_decides_its_hunk_and_no_other() {
    for (side, undone, landed) in [
        ("session", "two", "teh second"),
        ("other", "the second", "the second"),
        ("both", "two\nthe second", "teh second\nthe second"),
    ] {
        for (command, session) in [("undo", "two\n"), ("squash", "teh second\n")] {
            let repo = reworded();
            let conflicts = repo.json(&[command], "").1["error"]["conflicts"].clone();
            let id = conflicts[0]["id"].as_str().unwrap();
            assert_eq!(
                conflicts,
                json!([{"id": id, "path": "a.txt", "line": 2, "session": session, "other": "the second\n"}])
            );
            // The id outlasts other changes to the file.
            repo.change("a.txt", "one", "zero\none");
            assert_eq!(repo.json(&[command, "--resolve", &format!("{id}={side}")], "").0, 0);
            match command {
                "undo" => assert_eq!(
                    repo.text("a.txt"),
                    format!("zero\n{}", TEN_LINES.replace("two", &format!("{undone}\nmine")))
                ),
                _ => assert_eq!(
                    repo.git(&["show", "main:a.txt"]),
                    TEN_LINES.replace("two", landed).replace("six", "6").replace("nine", "9")
                ),
            }
        }
    }
}

#[test]
fn the_commands_that_the_terminal_shows_work() {
    let repo = reworded();
    let shown = String::from_utf8(repo.redraft(&["squash", "-m", "It's mine"]).output().unwrap().stderr).unwrap();
    assert!(shown.contains("session | teh second") && shown.contains("other | the second"), "{shown}");
    let command = shown.lines().find(|line| line.ends_with("=other")).unwrap();
    assert!(repo.shell().args(["-c", command]).output().unwrap().status.success());
    assert_eq!(repo.git(&["log", "-1", "--format=%s"]), "It's mine\n");
}

#[test]
fn the_other_hunks_are_shown_and_can_be_reverted() {
    let repo = reworded();
    let session = repo.session();
    let hunks = session.diff().unwrap().files[0].hunks();
    assert_eq!(hunks.lines().filter(|line| line.starts_with('+')).collect::<Vec<_>>(), ["+teh second", "+6", "+9"]);
    session.rollback(0, Restore::new().path("a.txt").lines(7..=7)).unwrap();
    assert_eq!(repo.text("a.txt"), TEN_LINES.replace("two", "the second\nmine").replace("nine", "9"));
}

#[test]
fn a_resolution_for_no_conflict_is_refused() {
    let repo = Repo::new();
    repo.session().create("b", "").unwrap();
    let before = repo.state();
    assert_eq!(code(repo.session().undo(Undo::new().resolve("0123abcd", Resolution::Session))), Code::InvalidInput);
    assert_eq!(code(repo.session().squash(Squash::new().resolve("0123abcd", Resolution::Other))), Code::InvalidInput);
    assert_eq!((repo.json(&["undo", "--resolve", "0123abcd=mine"], "").0, repo.state()), (2, before));
}

#[test]
fn a_secret_or_binary_file_has_a_conflict_without_text() {
    for (path, [first, own, theirs]) in
        [(".env", ["K=hunter1\n", "K=hunter2\n", "K=hunter3\n"]), ("data", ["\0a", "\0b", "\0c"])]
    {
        let repo = Repo::new();
        repo.put(path, first);
        let session = repo.session().with_approval();
        session.write(path, own).unwrap();
        repo.put(path, theirs);
        let refusal = session.undo(Undo::new()).unwrap_err();
        let [conflict] = refusal.conflicts() else { panic!("{refusal:?}") };
        assert_eq!((&conflict.session, &conflict.other), (&None, &None));
        session.undo(Undo::new().resolve(&conflict.id, Resolution::Session)).unwrap();
        assert_eq!((repo.text(path).as_str(), repo.git_holds("hunter")), (first, false));
    }
}

#[test]
fn the_branchs_own_change_is_the_other_side() {
    let repo = Repo::new();
    repo.git(&["switch", "-qc", "theirs"]);
    repo.change("a.txt", "two", "theirs");
    repo.commit("Theirs");
    repo.git(&["switch", "-q", "main"]);
    repo.session().write("a.txt", TEN_LINES.replace("two", "2").replace("nine", "9")).unwrap();
    let conflict = repo.session().squash(Squash::new().branch("theirs")).unwrap_err().conflicts()[0].clone();
    assert_eq!((conflict.session.as_deref(), conflict.other.as_deref()), (Some("2\n"), Some("theirs\n")));
    repo.session().squash(Squash::new().branch("theirs").resolve(conflict.id, Resolution::Other)).unwrap();
    assert_eq!(repo.git(&["show", "theirs:a.txt"]), TEN_LINES.replace("two", "theirs").replace("nine", "9"));
}
