use serde_json::json;

use super::{done, landed, numbers, pending, refused, sh, state};
use crate::support::{feed, is_installed};

#[test]
fn files_hunks_steps_and_turns_land_one_after_another() {
    let repo = numbers();
    sh(
        &repo,
        "r 2 two --turn t1; r 6 six --turn t2; r 10 ten --turn t3; r 14 x --turn t3; echo b | redraft create b; sed -i s/^19/mine/ a",
    );
    let disk = repo.files();
    for (part, lines, left) in [
        (&["b"][..], "+b", "-2 +two -6 +six -10 +ten -14 +x"),
        (&["a", "--lines", "14"], "-14 +x", "-2 +two -6 +six -10 +ten"),
        (&["--steps", "2"], "-6 +six", "-2 +two -10 +ten"),
        (&["--turn", "t3"], "-10 +ten", "-2 +two"),
    ] {
        let result = done(&repo, &[&["squash"], part].concat());
        assert_eq!([landed(&repo, "main"), pending(&repo, &[])], [lines, left]);
        assert_eq!((&result["state"], &result["commits"]), (&json!("open"), &json!([result["commit"]])));
    }
    assert_eq!(done(&repo, &["squash", "a"])["state"], "squashed");
    assert_eq!((repo.files(), repo.status(), landed(&repo, "main")), (disk, " M a\n".into(), "-2 +two".into()));
    let record: serde_json::Value = serde_json::from_str(&repo.text(".git/redraft/sessions/session-1.json")).unwrap();
    assert_eq!(record["landings"].as_array().unwrap().len(), 5);
}

#[test]
fn a_part_that_matches_nothing_or_rests_on_a_step_is_refused() {
    let repo = numbers();
    sh(
        &repo,
        "r 2 'first try'; r 'first try' 'second try'; echo one | redraft create b; redraft replace b --old one --new 'one\ntwo'",
    );
    for part in [&["typo"][..], &["a", "typo"], &["a", "--lines", "15"], &["--turn", "none"], &["b", "--steps", "1"]] {
        assert_eq!(refused(&repo, &[&["squash"], part].concat())["code"], "not_found", "{part:?}");
    }
    for (steps, needed) in [("2", "step 1"), ("4", "step 3")] {
        let error = refused(&repo, &["squash", "--steps", steps]);
        assert!(error["code"] == "conflict" && error["hint"].as_str().unwrap().contains(needed), "{error}");
    }
    done(&repo, &["squash", "--steps", "1"]);
    assert_eq!([landed(&repo, "main"), pending(&repo, &["--", "a"])], ["-2 +first try", "-first try +second try"]);
    done(&repo, &["squash", "--steps", "2"]);
    assert_eq!(landed(&repo, "main"), "-first try +second try");
    assert_eq!(refused(&repo, &["squash", "a"])["code"], "not_found");
}

#[test]
fn a_part_brings_back_nothing_that_was_undone() {
    let repo = numbers();
    sh(&repo, "r 2 two; r 6 six; redraft undo; r 10 ten; r 14 x; redraft squash --steps 1-2");
    assert_eq!([landed(&repo, "main"), pending(&repo, &[])], ["-2 +two", "-10 +ten -14 +x"]);
    sh(&repo, "redraft revert 1; redraft squash --steps 4");
    assert_eq!([landed(&repo, "main"), pending(&repo, &[])], ["-10 +ten", "-two +2 -14 +x"]);
}

#[test]
fn a_move_lands_under_either_name_and_what_was_staged_stays_staged() {
    let repo = numbers();
    sh(&repo, "r 2 two; r 9 nine; sed -i s/^19/mine/ a; git add a; redraft squash a --lines 9");
    assert_eq!(sh(&repo, "git diff --cached | grep '^+[a-z]'; git diff"), "+two +mine");
    sh(&repo, "git reset -q; redraft move a b; echo c | redraft create c; redraft squash a");
    assert_eq!((sh(&repo, "git ls-tree --name-only main"), pending(&repo, &[])), ("b".into(), "+c".into()));
}

#[test]
fn a_session_that_is_kept_open_goes_on() {
    let repo = numbers();
    sh(&repo, "r 2 two; redraft squash --keep-open; git commit -q --allow-empty -m Other");
    assert_eq!([state(&repo), pending(&repo, &[])], ["open", ""]);
    assert_eq!(sh(&repo, "r two II; redraft log | grep -c 'Edit a'"), "2");
    done(&repo, &["squash"]);
    assert_eq!(landed(&repo, "main"), "-two +II");
}

#[test]
fn each_turn_that_has_lines_left_is_a_commit() {
    let repo = numbers();
    let turns = "r 2 two --turn t1; echo x | redraft create scratch --turn t1; r 6 gone --turn t2; redraft undo
        echo b | redraft create b --turn t3; redraft delete scratch --turn t4; r 10 ten --turn t5";
    sh(&repo, turns);
    let commits = done(&repo, &["squash", "--by-turn"])["commits"].clone();
    let commits: Vec<_> = commits.as_array().unwrap().iter().map(|it| landed(&repo, it.as_str().unwrap())).collect();
    assert_eq!(commits, ["-2 +two", "+b", "-10 +ten"]);
    assert_eq!(sh(&repo, "git log -3 --format=%s; git status --short"), "Update a Update b Update a");
}

#[test]
fn a_hook_that_refuses_one_turn_stops_them_all() {
    let repo = numbers();
    sh(&repo, "r 2 two --turn t1; r 6 BAD --turn t2");
    repo.put_program(".git/hooks/pre-commit", "! git diff --cached | grep BAD");
    assert_eq!(refused(&repo, &["squash", "--by-turn"])["code"], "hook_failed");
}

#[test]
fn a_prompt_goes_in_only_on_request_and_stays_text() {
    for has_asked in [false, true] {
        let repo = numbers();
        let prompt = "Spell it\n\nSigned-off-by: Nobody";
        let turn = redraft::unstable::observe::start_turn(&repo.session(), "key", prompt).unwrap();
        repo.session().with_turn(&turn).replace("a", "12", "twelve").unwrap();
        repo.session().squash(redraft::Squash::new().by_turn(true).prompts(has_asked).message("Spell")).unwrap();
        assert_eq!(repo.git_holds("Spell it"), has_asked);
        assert_eq!(repo.git(&["log", "-1", "--format=%s%(trailers)"]), "Spell\n");
    }
}

#[test]
fn all_sessions_land_as_one_change() {
    let repo = numbers();
    sh(&repo, "r 2 first --session x; r first second --session y; r 6 six --session x; r 9 gone --session y; r 12 kept --session x
        redraft undo --session y; echo b | redraft create b --session y; sed -i s/^19/mine/ a");
    let all = "-2 +second -6 +six -12 +kept +b";
    assert_eq!(pending(&repo, &["--all"]), all);
    assert_eq!(done(&repo, &["status", "--all"])["session_names"], json!(["x", "y"]));
    assert_eq!(refused(&repo, &["squash", "--all", "--steps", "1"])["code"], "invalid_input");
    done(&repo, &["squash", "--all"]);
    assert_eq!((landed(&repo, "main"), sh(&repo, "redraft session list | grep -c squashed")), (all.into(), "2".into()));
    assert_eq!([2, 6].map(|line| done(&repo, &["why", &format!("a:{line}")])["session"].clone()), ["y", "x"]);
}

#[test]
fn an_edit_that_is_made_while_a_hook_runs_stays_in_the_session() {
    let repo = numbers();
    repo.put_program(
        ".git/hooks/pre-commit",
        "env -u GIT_INDEX_FILE redraft replace a --old 15 --new late; git add -A",
    );
    sh(&repo, "r 2 two; redraft squash");
    assert_eq!([landed(&repo, "main"), pending(&repo, &[]), state(&repo)], ["-2 +two", "-15 +late", "open"]);
}

#[test]
fn the_terminal_asks_hunk_by_hunk() {
    let repo = numbers();
    sh(
        &repo,
        "r 2 two; redraft replace a --old '\n5\n' --new '\n'; redraft replace a --old '\n7\n' --new '\n'; r 9 nine; r 11 eleven; r 18 x; echo b | redraft create b",
    );
    assert_eq!(refused(&repo, &["squash", "-i"])["code"], "invalid_input");
    if !is_installed("script") {
        return;
    }
    let mut shell = repo.shell();
    shell.args(["-c", "script -qec 'redraft squash -i' /dev/null"]);
    assert!(feed(shell, b"n\n?\ny\nn\na\nn\n").status.success());
    assert_eq!([landed(&repo, "main"), pending(&repo, &[])], ["-5 -7 -11 +eleven -18 +x", "-2 +two -9 +nine +b"]);
}
