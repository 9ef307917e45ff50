use redraft::{Code, Restore, Squash, Undo, report::Origin::*};
use redraft_agent::{ToolSet, Toolbox};
use serde_json::json;

use crate::support::{Repo, TEN_LINES, code};

#[test]
fn blame_tells_the_base_the_session_and_a_person_apart() {
    let repo = Repo::with(&[("a", "base\nrestored\nold\n")]);
    let session = repo.session();
    session.with_turn("t1").replace("a", "old", "own").unwrap();
    session.replace("a", "restored\n", "").unwrap();
    session.undo(Undo::new()).unwrap();
    repo.change("a", "base", "found\nbase");
    session.rename("a", "b").unwrap();
    repo.change("b", "own", "own\nunrecorded");
    let blame =
        || session.blame("b").unwrap().into_iter().map(|line| (line.text, line.origin, line.step)).collect::<Vec<_>>();
    let expected = [
        ("found", Outside, Some(4)),
        ("base", Base, None),
        ("restored", Base, None),
        ("own", Own, Some(1)),
        ("unrecorded", Outside, None),
    ];
    assert_eq!(blame(), expected.map(|(text, origin, step)| (text.into(), origin, step)));
    let own = &repo.json(&["blame", "b"], "").1["lines"][3];
    assert_eq!((&own["line"], &own["tool"], &own["turn"]), (&json!(4), &json!("replace"), &json!("t1")));
    repo.put(".env", "A=1");
    assert_eq!([code(session.blame("a")), code(session.blame(".env"))], [Code::NotFound, Code::ApprovalRequired]);
}

#[test]
fn one_hunk_is_reverted_and_the_rest_lands() {
    let repo = Repo::new();
    let session = repo.session();
    session.write("a.txt", TEN_LINES.replace("two", "2").replace("five\n", "").replace("nine", "9")).unwrap();
    let (seen, all) = (session.read("a.txt").unwrap().version, repo.files());
    let hunk = |line| Restore::new().path("a.txt").lines(line..=line);
    assert_eq!(session.rollback(0, hunk(7)).unwrap().step, None);
    assert_eq!(code(session.rollback(0, hunk(99))), Code::InvalidInput);
    session.rollback(0, hunk(4).if_version(&seen)).unwrap();
    assert_eq!(code(session.rollback(0, hunk(2).if_version(&seen))), Code::Stale);
    session.undo(Undo::new()).unwrap();
    assert_eq!(repo.files(), all);
    repo.change("a.txt", "seven", "person");
    assert_eq!(repo.json(&["revert", "1", "a.txt", "--lines", "1-5"], "").0, 0);
    session.squash(Squash::new()).unwrap();
    assert_eq!(repo.git(&["show", "main:a.txt"]), TEN_LINES.replace("nine", "9"));
    assert_eq!(repo.text("a.txt"), TEN_LINES.replace("nine", "9").replace("seven", "person"));
}

#[test]
fn a_comment_follows_its_line_and_reaches_the_agent() {
    let repo = Repo::new();
    let session = repo.session();
    session.replace("a.txt", "five", "5").unwrap();
    assert_eq!(repo.json(&["comments", "add", "a.txt", "5", "Spell it out"], "").1["id"], 1);
    assert_eq!(code(session.add_comment("a.txt", 11, "x")), Code::InvalidInput);
    session.replace("a.txt", "one\n", "").unwrap();
    let tools = Toolbox::new(&session, ToolSet::Default);
    let list = || tools.call("list_comments", json!({})).unwrap().output;
    assert_eq!(list(), "Comment 1 on a.txt, line 4:\n> 5\nSpell it out\n");
    assert_eq!(code(tools.call("resolve_comment", json!({"id": 2}))), Code::NotFound);
    tools.call("resolve_comment", json!({"id": 1})).unwrap();
    assert_eq!(list(), "No open comments.");

    session.with_approval().create(".env", "A=hunter2").unwrap();
    assert_eq!(session.with_approval().add_comment(".env", 1, "Why?").unwrap().quote, None);
}

#[test]
fn an_export_replaces_only_an_earlier_one() {
    let repo = Repo::new();
    repo.session().create("b", "").unwrap();
    for path in ["a.txt", ".git/config"] {
        assert_eq!(repo.json(&["review", "--output", path], "").1["error"]["code"], "already_exists");
    }
    (0..2).for_each(|_| assert_eq!(repo.json(&["review", "--output", "review.html"], "").0, 0));
}

#[test]
fn taking_back_part_of_the_work_says_what_it_did_and_what_is_in_the_way() {
    let repo = Repo::with(&[("a.txt", TEN_LINES), ("b", "b")]);
    let session = repo.session();
    session.replace("a.txt", "two", "2").unwrap();
    session.replace("a.txt", "nine", "9").unwrap();
    repo.change("a.txt", "2", "person");
    assert!(session.revert(1, Restore::new()).unwrap_err().message().ends_with("by step 2, and outside the session)"));
    session.rename("b", "c").unwrap();
    let outcome = session.rollback(0, Restore::new().path("c")).unwrap();
    assert_eq!(
        (outcome.subject.unwrap().as_str(), outcome.warnings[0].contains("from b")),
        ("Roll back c to step 0", true)
    );
}
