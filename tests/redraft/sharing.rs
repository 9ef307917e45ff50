use redraft::{Code, LazyEdit, Squash, Undo, report::SessionState};

use crate::support::{Repo, TEN_LINES, code, token};

/// A sandbox, a reviewer's clone, and the path of the bare remote that they share.
fn clones() -> (Repo, Repo, String) {
    let sandbox = Repo::with(&[("a.txt", TEN_LINES), ("b.txt", TEN_LINES), (".gitignore", "*.log\n")]);
    let remote = sandbox.home.path().join("remote.git").display().to_string();
    sandbox.git(&["clone", "-q", "--bare", ".", &remote]);
    let reviewer = Repo::unborn(&[]);
    for repo in [&sandbox, &reviewer] {
        repo.git(&["remote", "add", "origin", &remote]);
    }
    reviewer.git(&["pull", "-q", "origin", "main"]);
    (sandbox, reviewer, remote)
}

fn holds(repo: &Repo, remote: &str, text: &str) -> bool {
    repo.git(&["--git-dir", remote, "cat-file", "--batch-all-objects", "--batch"]).contains(text)
}

#[test]
fn only_the_sessions_own_lines_travel_and_land_in_another_clone() {
    let (sandbox, reviewer, remote) = clones();
    ["a.txt", "b.txt"].iter().for_each(|path| sandbox.change(path, "nine", "personal"));
    let session = sandbox.session().with_approval();
    let edit = LazyEdit::new("// ... existing code ...\none\ntwo\nadded\nthree\n// ... existing code ...\n");
    session.edit("a.txt", edit.instructions("the prompt")).unwrap();
    session.delete("a.txt").unwrap();
    session.undo(Undo::new()).unwrap();
    session.rename("b.txt", "dir/c.txt").unwrap();
    session.create(".env", "hunter2").unwrap();
    session.create("run.log", "ignored text").unwrap();
    session.create("app.py", format!("kept\n{}\n", token())).unwrap();
    assert_eq!(session.publish("origin", None).unwrap().private_left_out, [".env", "app.py", "run.log"]);
    assert_eq!(reviewer.json(&["fetch", "origin"], "").1["sessions"][0]["step_count"], 2);

    session.replace("app.py", &token(), "clean").unwrap();
    assert_eq!(sandbox.json(&["publish"], "").1["step_count"], 3);
    for text in ["personal", "the prompt", "hunter2", "ignored text", "run.log", &token()] {
        assert!(!holds(&sandbox, &remote, text), "{text}");
    }
    let fetched = reviewer.session();
    assert_eq!(fetched.fetch("origin").unwrap().sessions[0].state, SessionState::Fetched);
    assert_eq!((fetched.blame("app.py").unwrap()[0].step, reviewer.status()), (Some(3), String::new()));
    assert_eq!(code(fetched.undo(Undo::new())), Code::SessionClosed);
    assert_eq!(reviewer.json(&["doctor"], "").0, 0);
    fetched.squash(Squash::new()).unwrap();
    assert_eq!(
        ["a.txt", "dir/c.txt", "app.py"].map(|path| reviewer.text(path)),
        [&TEN_LINES.replace("three", "added\nthree"), TEN_LINES, "kept\nclean\n"]
    );
    assert_eq!((reviewer.status(), reviewer.path("b.txt").exists()), (String::new(), false));
    assert_eq!(fetched.fetch("origin").unwrap().sessions, []);
}

#[test]
fn steps_that_rest_on_a_persons_lines_send_nothing() {
    for path in ["a.txt", "untracked"] {
        let (sandbox, _, remote) = clones();
        sandbox.session().create("fine", "").unwrap();
        sandbox.put(path, "personal\nlines\n");
        sandbox.session().replace(path, "lines", "edited").unwrap();
        assert_eq!(code(sandbox.session().publish("origin", None)), Code::Conflict);
        assert_eq!(sandbox.git(&["ls-remote", &remote, "refs/shadow/*"]), "");
    }
}

#[test]
fn names_that_clash_overwrite_nothing() {
    let (sandbox, reviewer, _) = clones();
    sandbox.session().create("theirs", "").unwrap();
    sandbox.session().publish("origin", None).unwrap();
    let own = reviewer.session().create("mine", "").unwrap();
    assert_eq!(code(reviewer.session().publish("origin", None)), Code::Conflict);
    assert_eq!(reviewer.session().fetch("origin").unwrap().sessions[0].name, "origin-s");
    assert_eq!(reviewer.git(&["rev-parse", "shadow/s"]).trim(), own.commit.unwrap());
    assert_eq!(reviewer.session().publish("origin", Some("other")).unwrap().step_count, 1);
    assert_eq!(code(reviewer.session().publish("--upload-pack=x", None)), Code::InvalidInput);
    assert_eq!(code(reviewer.session().fetch("nowhere")), Code::NotFound);
}

#[test]
fn a_fetched_session_is_judged_by_this_clones_policy() {
    for (path, expected) in
        [("redraft.toml", Code::Protected), ("x.lock", Code::Protected), ("ci/run", Code::ApprovalRequired)]
    {
        let (forger, reviewer, _) = clones();
        forger.put(path, "");
        forger.commit("Looks fine\n\nRedraft-Format: 1\nRedraft-Step: 1\nRedraft-Kind: edit");
        forger.git(&["push", "-q", "origin", "HEAD:refs/shadow/s", "HEAD~:refs/shadow/no-steps"]);
        reviewer.put("redraft.toml", "paths = { deny = ['*.lock'], ask = ['ci/'] }");
        let fetched = reviewer.workspace().current_session().fetch("origin").unwrap();
        assert_eq!((fetched.sessions.len(), fetched.warnings.len()), (1, 1));
        let before = reviewer.state();
        assert_eq!(code(reviewer.session().squash(Squash::new())), expected);
        assert_eq!(reviewer.state(), before);
    }
}

#[test]
fn what_a_command_brought_back_or_was_denied_is_not_sent_and_an_undone_step_is_no_obstacle() {
    let (sandbox, _, remote) = clones();
    let session = sandbox.session();
    sandbox.put("redraft.toml", "paths.deny = ['b.txt']");
    sandbox.change("a.txt", "nine", "personal");
    for script in ["git stash -q", "git stash pop -q", "echo denied >> b.txt; echo fine > c"] {
        crate::support::observe(&session, script, || sandbox.command("sh").args(["-ec", script]).status().unwrap());
    }
    session.replace("a.txt", "personal", "personally").unwrap();
    session.undo(Undo::new()).unwrap();
    let published = session.publish("origin", None).unwrap();
    assert_eq!(
        (published.step_count, published.private_left_out, published.warnings.len()),
        (1, vec!["b.txt".to_owned()], 1)
    );
    assert!(!holds(&sandbox, &remote, "personal") && !holds(&sandbox, &remote, "denied"));
}

#[test]
fn a_file_that_is_moved_and_edited_at_once_travels_without_a_persons_lines() {
    let (sandbox, _reviewer, remote) = clones();
    sandbox.change("a.txt", "two", "personal");
    crate::observed::sh(&sandbox, "sed s/nine/edited/ a.txt > c.txt; rm a.txt");
    sandbox.session().publish("origin", None).unwrap();
    assert!(holds(&sandbox, &remote, &TEN_LINES.replace("nine", "edited")) && !holds(&sandbox, &remote, "personal"));
}

#[test]
fn what_is_gone_is_in_no_object_sent_and_a_later_publish_only_adds() {
    let (sandbox, reviewer, remote) = clones();
    let session = sandbox.session();
    for (path, old, new) in [
        ("a.txt", "two", "sketch"),
        ("a.txt", "sketch", "thrown"),
        ("b.txt", "two", "sent"),
        ("b.txt", "six", "undone"),
    ] {
        session.replace(path, old, new).unwrap();
    }
    session.undo(Undo::new()).unwrap();
    sandbox.git(&["restore", "a.txt"]);
    let first = session.publish("origin", None).unwrap();
    assert_eq!(first.step_count, 1);
    assert!(["sketch", "thrown", "undone"].iter().all(|text| !holds(&sandbox, &remote, text)));

    sandbox.git(&["restore", "b.txt"]);
    sandbox.git(&["prune"]);
    session.create("c.txt", "later").unwrap();
    let second = session.publish("origin", None).unwrap();
    assert_eq!(
        (second.step_count, sandbox.git(&["rev-parse", &format!("{}~2", second.commit.unwrap())]).trim()),
        (3, first.commit.unwrap().as_str())
    );
    reviewer.session().fetch("origin").unwrap();
    assert_eq!(reviewer.git(&["diff", "--name-only", "main", "shadow/s"]), "c.txt\n");
}

#[test]
fn a_session_that_was_published_without_naming_its_source_carries_on() {
    let (sandbox, _, remote) = clones();
    let session = sandbox.session();
    // With nobody else's lines, those commits were the steps themselves.
    let first = session.replace("a.txt", "two", "2").unwrap().commit.unwrap();
    sandbox.git(&["push", "-q", "origin", "refs/shadow/s"]);
    session.replace("a.txt", "six", "6").unwrap();
    assert_eq!(session.publish("origin", None).unwrap().step_count, 2);
    assert_eq!(sandbox.git(&["--git-dir", &remote, "rev-parse", "refs/shadow/s~"]).trim(), first);
}
