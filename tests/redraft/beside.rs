//! A person works in the agent's files. What becomes of single lines is tested with the lineage.

use redraft::{Code, Restore, Squash, Undo};

use crate::support::{Repo, TEN_LINES, code, feed, is_installed};

fn edited() -> Repo {
    let repo = Repo::new();
    repo.session().replace("a.txt", "two", "agent").unwrap();
    repo
}

#[test]
fn a_renamed_file_is_undone_where_it_is_and_lands_under_the_branchs_name() {
    for (script, name, status) in [
        ("mv a.txt b", "a.txt", " D a.txt\n?? b\n"),
        ("git mv a.txt b", "a.txt", "R  a.txt -> b\n"),
        ("git mv a.txt b; git commit -qm Rename", "b", ""),
        ("mv a.txt b; redraft --session s checkpoint", "a.txt", " D a.txt\n?? b\n"),
    ] {
        let repo = edited();
        assert!(repo.shell().args(["-ec", script]).output().unwrap().status.success());
        let session = repo.session();
        assert_eq!(session.blame("b").unwrap()[1].step, Some(1), "{script}");
        session.undo(Undo::new()).unwrap();
        assert_eq!((repo.text("b").as_str(), repo.path("a.txt").exists()), (TEN_LINES, false), "{script}");
        session.redo(Undo::new()).unwrap();
        session.squash(Squash::new()).unwrap();
        assert_eq!(repo.git(&["show", &format!("main:{name}")]), TEN_LINES.replace("two", "agent"), "{script}");
        assert_eq!(repo.status(), status, "{script}");
    }
}

#[test]
fn a_persons_lines_go_back_with_a_file_that_the_agent_moved() {
    let repo = Repo::new();
    repo.session().rename("a.txt", "b").unwrap();
    repo.change("b", "six", "mine");
    repo.session().undo(Undo::new()).unwrap();
    assert_eq!((repo.text("a.txt"), repo.path("b").exists()), (TEN_LINES.replace("six", "mine"), false));
}

#[test]
fn a_file_of_the_old_name_is_not_overwritten() {
    let repo = Repo::new();
    repo.session().rename("a.txt", "b").unwrap();
    repo.put("a.txt", "mine\n");
    let before = repo.state();
    assert_eq!(code(repo.session().undo(Undo::new())), Code::Conflict);
    assert_eq!(repo.state(), before);
}

#[test]
fn what_was_thrown_away_is_named_and_leaves_undo_nothing_to_do() {
    let repo = edited();
    let session = repo.session();
    session.replace("a.txt", "agent\nthree\n", "again\n").unwrap();
    session.create("b", "b").unwrap();
    repo.git(&["restore", "a.txt"]);
    assert_eq!(session.revert(2, Restore::new()).unwrap().step, None);
    let landed = session.squash(Squash::new()).unwrap();
    assert_eq!((landed.discarded, landed.changes.len(), repo.status()), (vec!["a.txt".into()], 1, String::new()));
}

#[test]
fn stashed_work_stops_a_squash_until_it_is_popped_or_dropped() {
    for (way_out, lands) in [("pop", 2), ("drop", 1)] {
        let repo = edited();
        let session = repo.session();
        session.create("b", "b").unwrap();
        repo.git(&["stash", "-q"]);
        let refusal = session.squash(Squash::new()).unwrap_err();
        assert_eq!((refusal.code(), refusal.path()), (Code::Conflict, Some("a.txt")));
        assert!(session.revert(1, Restore::new()).unwrap().warnings.iter().any(|it| it.contains("stash")));
        repo.git(&["stash", way_out, "-q"]);
        assert_eq!(session.squash(Squash::new()).unwrap().changes.len(), lands);
    }
}

#[test]
fn stashed_work_is_noticed_after_further_edits_and_under_a_new_name() {
    for script in ["git stash", "git mv a.txt b; git stash"] {
        let repo = edited();
        assert!(repo.shell().args(["-ec", script]).output().unwrap().status.success());
        repo.session().replace("a.txt", "nine", "9").unwrap();
        assert!(repo.session().squash(Squash::new()).unwrap_err().message().contains("stash"), "{script}");
    }
}

#[test]
fn a_file_is_followed_though_another_has_taken_its_name() {
    let repo = edited();
    repo.git(&["mv", "a.txt", "b"]);
    repo.put("a.txt", "see b\n");
    repo.session().undo(Undo::new()).unwrap();
    assert_eq!([repo.text("a.txt"), repo.text("b")], ["see b\n", TEN_LINES]);
}

#[test]
fn a_committed_line_that_is_then_reworded_does_not_stop_the_rest() {
    let repo = edited();
    repo.commit("Keep that");
    repo.change("a.txt", "agent", "agent, reworded");
    repo.session().replace("a.txt", "nine", "9").unwrap();
    repo.session().squash(Squash::new()).unwrap();
    assert_eq!(repo.git(&["show", "main:a.txt"]), TEN_LINES.replace("two", "agent").replace("nine", "9"));
}

#[test]
fn the_markers_of_a_merge_that_is_over_never_come_back() {
    let repo = Repo::new();
    for (branch, word) in [("-qcother", "theirs"), ("main", "ours")] {
        repo.git(&["switch", "-q", branch]);
        repo.change("a.txt", "five", word);
        repo.commit(word);
    }
    assert!(!repo.command("git").args(["merge", "other"]).output().unwrap().status.success());
    let (session, ours) = (repo.session(), TEN_LINES.replace("five", "ours"));
    session.write("a.txt", &*ours).unwrap();
    assert!(session.with_dry_run().undo(Undo::new()).unwrap().diff.files[0].hunks().contains("+<<<<<<<"));
    repo.git(&["reset", "-q", "--hard"]);
    assert_eq!(session.status().unwrap().changes, []);
    session.undo(Undo::new()).unwrap();
    assert_eq!(repo.text("a.txt"), ours);
}

#[test]
fn rustfmt_changes_nobodys_ownership() {
    if !is_installed("rustfmt") {
        return;
    }
    let base = "fn main() {\n    first();\n    last();\n}\n";
    let repo = Repo::with(&[("a.rs", base)]);
    let long = format!("if ready {{ report({}) ; }}\n    last", ["a_rather_long_argument"; 6].join(","));
    repo.session().replace("a.rs", "last", &long).unwrap();
    let formatted =
        String::from_utf8(feed(std::process::Command::new("rustfmt"), repo.text("a.rs").as_bytes()).stdout).unwrap();
    assert!(formatted.lines().count() > 10);
    repo.put("a.rs", format!("{formatted}// mine\n"));
    assert_eq!(
        repo.session().with_dry_run().undo(Undo::new()).unwrap().diff.files[0].after().unwrap(),
        format!("{base}// mine\n").as_bytes()
    );
    repo.session().squash(Squash::new()).unwrap();
    assert_eq!(repo.git(&["show", "main:a.rs"]), formatted);
}

#[test]
fn undos_and_redos_around_a_persons_edits_still_lead_back_to_the_start() {
    let repo = edited();
    let session = repo.session();
    session
        .write("a.txt", TEN_LINES.replace("two\n", "again\n").replace("four\n", "").replace("ten\n", "ten\nfour\n"))
        .unwrap();
    session.rollback(0, Restore::new()).unwrap();
    let mut expected = TEN_LINES.to_owned();
    for (word, is_redo) in
        [("six", false), ("", true), ("", false), ("seven", false), ("eight", true), ("nine", false), ("", false)]
    {
        repo.change("a.txt", word, &word.to_uppercase());
        expected = expected.replacen(word, &word.to_uppercase(), 1);
        if is_redo { session.redo(Undo::new()) } else { session.undo(Undo::new()) }.unwrap();
    }
    assert_eq!(repo.text("a.txt"), expected);
}

#[test]
fn a_comment_stays_on_its_line_through_edits_and_moves() {
    let repo = Repo::new();
    let session = repo.session();
    session.create("f", "fn one() {\n    1\n}\n\nfn two() {\n    2\n}\n").unwrap();
    session.add_comment("f", 7, "On the last brace").unwrap();
    session.replace("f", "fn one", "use a;\nuse b;\nuse c;\n\nfn one").unwrap();
    session.rename("f", "g").unwrap();
    repo.change("g", "use a;\n", "");
    let comment = &session.comments().unwrap()[0];
    assert_eq!((comment.path.as_str(), comment.line), ("g", 10));
}

#[test]
fn a_file_with_too_many_lines_is_one_hunk() {
    let long = "x\n".repeat(redraft_text::lineage::MAX_LINES + 1);
    let repo = Repo::with(&[("long", &format!("first\n{long}"))]);
    repo.session().replace("long", "first", "agent").unwrap();
    repo.put("long", format!("agent\n{long}mine\n"));
    let refusal = repo.session().undo(Undo::new()).unwrap_err();
    assert_eq!(refusal.conflicts().iter().map(|conflict| conflict.line).collect::<Vec<_>>(), [1]);
}
