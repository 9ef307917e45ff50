//! Turns, ranges of steps, other sessions' steps, and saying whose a change is.

use redraft::{Code, Part, Restore, Squash, Undo, report::StepKind};
use serde_json::json;

use crate::support::{Repo, TEN_LINES, code};

/// Steps 1 and 3 are turn `x`, and step 2 is turn `y`.
fn in_turns() -> Repo {
    let repo = Repo::new();
    for (turn, old, new) in [("x", "two", "2"), ("y", "five", "5"), ("x", "nine", "9")] {
        repo.session().with_turn(turn).replace("a.txt", old, new).unwrap();
    }
    repo
}

fn added(repo: &Repo, part: Part) -> String {
    let diff = repo.session().diff_part(part).unwrap();
    diff.files
        .iter()
        .flat_map(|file| {
            file.hunks().lines().filter_map(|line| line.strip_prefix('+')).map(String::from).collect::<Vec<_>>()
        })
        .collect()
}

#[test]
fn turns_are_listed_and_each_setting_narrows_a_diff() {
    let repo = in_turns();
    let turns = repo.json(&["turns"], "").1["turns"].clone();
    assert_eq!((&turns[0]["turn"], &turns[0]["steps"], &turns[1]["steps"]), (&json!("x"), &json!([1, 3]), &json!([2])));
    assert_eq!(added(&repo, Part::new().turn("x")), "29");
    assert_eq!(added(&repo, Part::new().steps(2..=3)), "59");
    assert_eq!(added(&repo, Part::new().steps(2..=3).turn("x")), "9");
    assert_eq!(added(&repo, Part::new().path("a.txt").lines(4..=5)), "5");
    assert_eq!(added(&repo, Part::new().path("b")), "");
    assert_eq!(code(repo.session().diff_part(Part::new().steps(2..=4))), Code::NotFound);
    let stat = &repo.json(&["diff", "--stat", "--turn", "y", "--", "a.txt"], "").1["stat"];
    assert_eq!(*stat, json!([{"path": "a.txt", "added": 1, "removed": 1}]));
}

#[test]
fn a_turn_or_a_range_is_reverted_and_the_steps_between_still_stand() {
    let repo = in_turns();
    let session = repo.session();
    assert_eq!(session.revert_turn("none", Restore::new()).unwrap().step, None);
    session.revert_turn("x", Restore::new()).unwrap();
    assert_eq!(repo.text("a.txt"), TEN_LINES.replace("five", "5"));
    session.undo(Undo::new()).unwrap();
    assert_eq!(repo.json(&["revert", "2-3"], "").0, 0);
    assert_eq!(repo.text("a.txt"), TEN_LINES.replace("two", "2"));
}

#[test]
fn another_sessions_steps_are_taken_back_as_a_step_of_this_one() {
    let repo = in_turns();
    repo.session().squash(Squash::new()).unwrap();
    let later = repo.workspace().session("later").unwrap();
    assert_eq!(code(later.revert(2, Restore::new().from_session("nobody"))), Code::NotFound);
    assert_eq!(later.revert(2, Restore::new().from_session("s")).unwrap().session, "later");
    later.squash(Squash::new()).unwrap();
    assert_eq!(repo.git(&["show", "main:a.txt"]), TEN_LINES.replace("two", "2").replace("nine", "9"));
}

#[test]
fn a_disowned_part_is_left_alone_until_that_is_undone() {
    for part in [Part::new().turn("y"), Part::new().steps(2..=2), Part::new().path("a.txt").lines(5..=5)] {
        let repo = in_turns();
        let (session, files) = (repo.session(), repo.files());
        let outcome = session.disown(part).unwrap();
        assert_eq!((outcome.step, outcome.changes.len(), repo.files()), (Some(4), 0, files));
        assert_eq!((session.log().unwrap()[3].kind, added(&repo, Part::new())), (StepKind::Disown, "29".into()));
        assert_eq!(session.blame("a.txt").unwrap()[4].origin, redraft::report::Origin::Outside);
        session.undo(Undo::new()).unwrap();
        assert_eq!(added(&repo, Part::new()), "259");
        session.redo(Undo::new()).unwrap();
        session.rollback(0, Restore::new()).unwrap();
        assert_eq!((repo.text("a.txt"), added(&repo, Part::new())), (TEN_LINES.replace("five", "5"), String::new()));
        assert_eq!(repo.json(&["doctor"], "").0, 0);
    }
}

#[test]
fn what_is_adopted_lands_and_is_rolled_back() {
    for lands in [true, false] {
        let repo = in_turns();
        let session = repo.session();
        ["one", "seven"].iter().for_each(|word| repo.change("a.txt", word, &word.to_uppercase()));
        repo.put("dir/new", "mine\n");
        session.adopt(Part::new().path("a.txt").lines(7..=7)).unwrap();
        session.adopt(Part::new().path("dir")).unwrap();
        if lands {
            session.squash(Squash::new()).unwrap();
            assert_eq!((repo.git(&["diff", "-U0"]).matches("\n+O").count(), repo.status().as_str()), (1, " M a.txt\n"));
            assert!(repo.git(&["show", "main:a.txt"]).contains("SEVEN"));
        } else {
            session.rollback(0, Restore::new()).unwrap();
            assert_eq!((repo.text("a.txt"), repo.path("dir/new").exists()), (TEN_LINES.replace("one", "ONE"), false));
        }
    }
}

#[test]
fn a_claim_on_nothing_or_against_the_policy_is_refused() {
    let repo = in_turns();
    let session = repo.session();
    repo.put("redraft.toml", "");
    assert_eq!(code(session.disown(Part::new())), Code::InvalidInput);
    assert_eq!(code(session.disown(Part::new().path("redraft.toml"))), Code::NotFound);
    assert_eq!(code(session.adopt(Part::new().path("a.txt"))), Code::NotFound);
    assert_eq!(code(session.adopt(Part::new().path("redraft.toml"))), Code::Protected);
    assert_eq!(session.log().unwrap().len(), 3);
}

#[test]
fn a_rewording_can_be_adopted_and_a_dry_run_shows_it() {
    let repo = in_turns();
    repo.change("a.txt", "5", "V");
    let part = || Part::new().path("a.txt");
    assert!(repo.session().with_dry_run().adopt(part()).unwrap().diff.files[0].hunks().contains("-5\n+V\n"));
    repo.session().adopt(part()).unwrap();
    repo.session().squash(Squash::new()).unwrap();
    assert_eq!(repo.status(), "");
}

#[test]
fn a_part_shows_its_own_lines_where_a_later_step_has_changed_them() {
    let repo = in_turns();
    repo.session().replace("a.txt", "5", "V").unwrap();
    assert_eq!(added(&repo, Part::new().turn("y")), "5");
}
