use redraft::unstable::observe;
use serde_json::{Value, json};

use super::{done, numbers, refused, sh};
use crate::support::Repo;

/// Session `s` has written `agent(1)` in step 1, and a person has written `mine`.
fn written() -> Repo {
    let repo = numbers();
    let session = repo.session().with_actor("coder");
    let turn = observe::start_turn(&session, "key", "Call the agent").unwrap();
    session.with_turn(&turn).replace("a", "\n8\n", "\nagent( 1 )\n").unwrap();
    observe::end_turn(&session).unwrap();
    repo.change("a", "\n15\n", "\nmine\n");
    repo
}

fn why(repo: &Repo, file: &str, text: &str) -> Value {
    let line = repo.text(file).lines().position(|line| line.contains(text)).unwrap() + 1;
    let why = done(repo, &["why", &format!("{file}:{line}")]);
    json!([why["origin"], why["session"], why["step"], why["actor"], why["prompt"]])
}

#[test]
fn a_line_is_known_however_it_has_landed_and_whatever_came_after() {
    let landings = ["true", "redraft squash", "git commit -qam Hand", "git commit -qam Hand; redraft gc"];
    let later = [
        "true",
        "sed -i '1i top' a; git commit -qa --amend -m Amended",
        "git commit -qam More --allow-empty; git switch -q main; sed -i '1i top' a; git commit -qam Top; git switch -q topic; git rebase -q main",
        "git commit -qam More --allow-empty; sed -i 's/( 1 )/(1)/' a; git commit -qam Format",
        "git commit -qam More --allow-empty; sed -i 's/( 1 )/(\\n    1,\\n)/' a; git commit -qam Wrap",
    ];
    for (landing, later) in landings.into_iter().flat_map(|landing| later.map(|later| (landing, later))) {
        let repo = written();
        sh(&repo, &format!("git switch -qc topic; {}; {later}", landing.replace("squash", "squash --into topic")));
        assert_eq!(why(&repo, "a", "agent"), json!(["own", "s", 1, "coder", "Call the agent"]), "{landing}; {later}");
        for text in ["mine", "20"] {
            assert_eq!(why(&repo, "a", text), json!(["outside", null, null, null, null]), "{landing}; {later}");
        }
    }
}

#[test]
fn each_line_of_a_long_session_over_many_files_has_its_own_step() {
    for landing in ["redraft squash", "git add .; git commit -qm Hand; redraft gc"] {
        let (repo, files) = (numbers(), ["f0", "f1", "f2", "f3", "f4", "f5", "f6"]);
        let session = repo.session();
        files.iter().for_each(|file| _ = session.create(file, "end\n").unwrap());
        for step in 8..=140 {
            session.replace(files[step % 7], "end", &format!("made in step {step};\nend")).unwrap();
        }
        sh(&repo, landing);
        for step in (8..=140).step_by(10) {
            let found = why(&repo, files[step % 7], &format!("step {step};"));
            assert_eq!(found, json!(["own", "s", step, null, null]), "{landing}");
        }
    }
}

#[test]
fn notes_outlast_the_session_and_its_steps_and_prompts_do_not() {
    for landing in ["redraft squash", "git commit -qam Hand"] {
        let repo = written();
        sh(&repo, &format!("{landing}; redraft gc --keep-days 0; git mv a 'b c'; git commit -qam Moved"));
        assert_eq!(why(&repo, "b c", "agent"), json!(["own", "s", null, "coder", null]), "{landing}");
    }
}

#[test]
fn the_note_is_in_git_ais_format_and_keeps_what_is_there() {
    let repo = written();
    repo.session().create("b c", "1\n2\n3\n").unwrap();
    repo.commit("Hand");
    let theirs = json!({"schema_version": "authorship/3.0.0", "base_commit_sha": "0", "prompts": {}, "humans": {"h_1": {"author": "T"}}});
    repo.git(&["notes", "--ref=ai", "add", "-m", &format!("a\n  h_1 15\n---\n{theirs}")]);
    repo.git(&["notes", "--ref=ai", "add", "-m", "Of another kind", "HEAD~"]);
    done(&repo, &["gc"]);
    let note = repo.git(&["notes", "--ref=ai", "show"]);
    let (lines, metadata) = note.split_once("---\n").unwrap();
    let metadata: Value = serde_json::from_str(metadata).unwrap();
    let key = |tool: &str| {
        let (key, record) =
            metadata["sessions"].as_object().unwrap().iter().find(|it| it.1["agent_id"]["tool"] == tool).unwrap();
        let hashed = format!("printf %s {tool}:{} | sha256sum | cut -c1-14", record["agent_id"]["id"]);
        assert_eq!(*key, format!("s_{}", sh(&repo, &hashed)));
        key
    };
    let expected =
        format!("\"b c\"\n  {}::t_{:014x} 1-3\na\n  h_1 15\n  {}::t_{:014x} 8\n", key("redraft"), 2, key("coder"), 1);
    assert_eq!((lines, &metadata["humans"]), (expected.as_str(), &theirs["humans"]));
    assert_eq!(repo.git(&["notes", "--ref=ai", "show", "HEAD~"]), "Of another kind\n");
}

#[test]
fn clones_exchange_notes_and_lose_none() {
    let repo = written();
    let script = "git clone -q --bare . ../origin; git remote add origin ../origin; git clone -q ../origin ../other
        redraft squash --prompts; git push -q origin main
        (cd ../other; git config user.name T; git config user.email t@example.com; git pull -q; r 2 theirs --session t; redraft squash; git push -q; redraft publish --notes)
        redraft publish --notes; git stash -q; git pull -q origin main; cd ../other; redraft fetch";
    sh(&repo, script);
    assert_eq!(why(&repo, "a", "theirs"), json!(["own", "t", null, null, null]));
    let there = done(&repo, &["-C", "../other", "why", "a:8"]);
    assert_eq!([&there["session"], &there["prompt"]], ["s", "Call the agent"]);
    assert_eq!(
        sh(&repo, "git -C ../origin for-each-ref --format='%(refname)'"),
        "refs/heads/main refs/notes/ai refs/notes/redraft"
    );
}

#[test]
fn a_setting_turns_notes_off() {
    let repo = written();
    repo.put("redraft.toml", "notes = false\n");
    assert_eq!(sh(&repo, "redraft squash >/dev/null; git for-each-ref refs/notes"), "");
    assert_eq!(why(&repo, "a", "agent")[2], 1);
}

#[test]
fn a_place_that_is_no_line_is_refused() {
    let repo = written();
    assert_eq!(
        ["a:0", "a:21", "b:1"].map(|place| refused(&repo, &["why", place])["code"].clone()),
        ["invalid_input", "invalid_input", "not_found"]
    );
    assert_eq!(repo.json(&["why", "a"], "").0, 2);
}

#[test]
fn a_line_is_known_after_a_hook_has_wrapped_it_and_after_a_fixup() {
    let repo = written();
    repo.put_program(".git/hooks/pre-commit", "sed -i 's/( 1 )/(\\n    1,\\n)/' a; git add a");
    sh(
        &repo,
        "redraft squash -m Call; redraft gc --keep-days 0; git checkout -q a; r 2 fixed --session t
        GIT_AUTHOR_DATE=2020-01-01T00:00:00Z redraft squash --session t -m 'fixup! Call'
        GIT_SEQUENCE_EDITOR=true git rebase -qi --autosquash HEAD~2",
    );
    assert_eq!(["agent", "    1,", "fixed"].map(|text| why(&repo, "a", text)[1].clone()), ["s", "s", "t"]);
}

#[test]
fn a_commit_of_the_same_second_is_no_rewrite_of_its_parent() {
    let repo = numbers();
    sh(
        &repo,
        "export GIT_AUTHOR_DATE=2020-01-01T00:00:00Z; r 4 '4\nreturn'; redraft squash; echo return >> a; git commit -qam Mine",
    );
    assert_eq!(["a:5", "a:22"].map(|place| done(&repo, &["why", place])["origin"].clone()), ["own", "outside"]);
}
