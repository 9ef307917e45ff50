use std::sync::{
    Arc, Mutex,
    atomic::{AtomicUsize, Ordering},
};

use redraft::{Code, MergeProvider, Options};
use redraft_agent::{ApprovalRequest, Call, Decision, Risk, ToolSet, Toolbox};
use serde_json::{Value, json};

use crate::support::{Repo, TEN_LINES, code, feed, token};

fn file(path: &str) -> Value {
    json!({"file_path": path, "file_contents": "KEY=1\n"})
}

/// Tools whose handler gives these answers in turn, and what it was asked.
fn answering(tools: &Toolbox, answers: Vec<Decision>) -> (Toolbox, Arc<Mutex<Vec<ApprovalRequest>>>) {
    let asked = Arc::new(Mutex::new(Vec::new()));
    let list = asked.clone();
    let handler = move |request: &ApprovalRequest| {
        let mut list = list.lock().unwrap();
        list.push(request.clone());
        answers[list.len() - 1].clone()
    };
    (tools.with_approver(handler), asked)
}

#[test]
fn edited_arguments_are_validated_and_classed_again() {
    use Decision::{Allow, Deny, Edit};
    for (answers, expected, status) in [
        (vec![Allow], None, "?? .env\n"),
        (vec![Deny], Some(Code::ApprovalRequired), ""),
        (vec![Edit(file("plain"))], None, "?? plain\n"),
        (vec![Edit(file(".env.b")), Deny], Some(Code::ApprovalRequired), ""),
        (vec![Edit(file(".env.b")), Allow], None, "?? .env.b\n"),
        (vec![Edit(file("../out"))], Some(Code::OutsideWorkspace), ""),
        (vec![Edit(json!({}))], Some(Code::InvalidInput), ""),
        (vec![Edit(file(".env")); 9], Some(Code::ApprovalRequired), ""),
    ] {
        let repo = Repo::new();
        let (tools, asked) = answering(&Toolbox::new(&repo.session(), ToolSet::Default), answers.clone());
        let result = tools.call("create_file", file(".env")).err().map(|error| error.code());
        let asked = asked.lock().unwrap();
        assert_eq!((result, repo.status().as_str(), asked.len()), (expected, status, answers.len()));
        assert_eq!(
            (asked[0].tool.as_str(), &asked[0].arguments, asked[0].risk),
            ("create_file", &file(".env"), Risk::Sensitive)
        );
    }
}

#[test]
fn an_approval_covers_one_call_of_a_batch() {
    let repo = Repo::new();
    let calls = [".env", "plain", ".env.b"].map(|path| Call::new("create_file", file(path))).to_vec();
    let batch = |last| {
        answering(&Toolbox::new(&repo.session(), ToolSet::Default), vec![Decision::Allow, last]).0.batch(calls.clone())
    };
    assert_eq!((code(batch(Decision::Deny)), repo.status()), (Code::ApprovalRequired, String::new()));
    assert_eq!(batch(Decision::Allow).unwrap().outcome.unwrap().changes.len(), 3);
    assert!(repo.session().log().unwrap()[0].approved);
    let refusals = repo.session().refusals().unwrap();
    assert!(matches!(refusals.as_slice(), [only] if only.message.contains(".env.b")), "{refusals:?}");
}

#[derive(Default)]
struct Counting(AtomicUsize);

impl MergeProvider for Counting {
    fn name(&self) -> &str {
        "counting"
    }

    fn merge(&self, request: &redraft::MergeRequest<'_>) -> redraft::Result<String> {
        self.0.fetch_add(1, Ordering::Relaxed);
        Ok(request.original.replace("six", "more\nsix"))
    }
}

#[test]
fn the_setting_asks_about_removals_or_all_changes_and_nothing_is_merged_twice() {
    for (setting, questions) in [("sensitive", 0), ("removals", 1), ("changes", 2)] {
        let repo = Repo::with(&[("a.txt", TEN_LINES), ("b", ""), ("redraft.toml", &format!("approval = {setting:?}"))]);
        let provider = Arc::new(Counting::default());
        let session = Options::new().providers(vec![provider.clone()]).open(&repo.root).unwrap().current_session();
        let (tools, asked) = answering(&Toolbox::new(&session, ToolSet::Default), vec![Decision::Allow; 2]);
        let lazy = "// ... existing code ...\nfour\nfive\nmore\nsix\n// ... existing code ...\n";
        let calls = vec![
            Call::new("read_file", json!({"file_path": "b"})),
            Call::new("edit_file", json!({"target_file": "a.txt", "code_edit": lazy})),
            Call::new("delete_file", json!({"file_path": "b"})),
        ];
        tools.batch(calls).unwrap();
        assert_eq!((asked.lock().unwrap().len(), provider.0.load(Ordering::Relaxed)), (questions, 1));
        assert_eq!(
            (repo.text("a.txt"), repo.status()),
            (TEN_LINES.replace("six", "more\nsix"), " M a.txt\n D b\n".into())
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_person_at_a_terminal_is_asked_and_a_program_is_not() {
    if !crate::support::is_installed("script") {
        return;
    }
    let edit = format!("e\n{}\n", file("plain"));
    for (command, typed, is_asked, made) in [
        ("call create_file", "y\n", true, Some(".env")),
        ("call create_file", "\n", true, None),
        ("call create_file", edit.as_str(), true, Some("plain")),
        ("create .env", "yes\n", true, Some(".env")),
        ("create .env", "n\n", true, None),
        ("create .env --json", "", false, None),
        ("call create_file 2>&1 | cat", "", false, None),
    ] {
        let repo = Repo::new();
        repo.put("../input", file(".env").to_string());
        let mut terminal = repo.command("script");
        terminal.env("REDRAFT", env!("CARGO_BIN_EXE_redraft")).args([
            "-qc",
            &format!("<../input \"$REDRAFT\" {command}"),
            "/dev/null",
        ]);
        let screen = String::from_utf8(feed(terminal, typed.as_bytes()).stdout).unwrap();
        assert_eq!(
            (screen.contains("Allow it?"), screen.contains("approval_required")),
            (is_asked, made.is_none()),
            "{command}: {screen}"
        );
        assert_eq!(repo.status(), made.map(|path| format!("?? {path}\n")).unwrap_or_default());
        assert!(made.is_none_or(|path| repo.text(path).contains("KEY=1")));
    }
}

/// Says yes to the first question after `meanwhile`, and no to any other. Gives the reasons that it was asked with.
fn asked_twice(
    repo: &Repo,
    set: ToolSet,
    call: (&str, Value),
    meanwhile: impl Fn() + Send + Sync + 'static,
) -> [String; 2] {
    let reasons = Arc::new(Mutex::new(Vec::new()));
    let list = reasons.clone();
    let tools = Toolbox::new(&repo.workspace().current_session(), set).with_approver(move |request| {
        let mut list = list.lock().unwrap();
        list.push(request.reason.clone());
        if list.len() > 1 {
            return Decision::Deny;
        }
        meanwhile();
        Decision::Allow
    });
    assert_eq!(code(tools.call(call.0, call.1)), Code::ApprovalRequired);
    reasons.lock().unwrap().clone().try_into().unwrap()
}

/// Squashes with a yes that comes after `meanwhile`.
fn squash_after(repo: &Repo, meanwhile: impl Fn() + Send + Sync + 'static) {
    let tools = Toolbox::new(&repo.workspace().current_session(), ToolSet::Default).with_approver(move |_| {
        meanwhile();
        Decision::Allow
    });
    tools.call("squash", json!({})).unwrap();
}

#[test]
fn a_yes_to_a_squash_does_not_cover_a_later_step_or_another_session() {
    for name in ["session-1", "other"] {
        let repo = Repo::new();
        repo.workspace().current_session().create("b", "shown\n").unwrap();
        let later = repo.workspace().session(name).unwrap();
        squash_after(&repo, move || {
            later.create("late", "").and_then(|_| later.replace("b", "shown\n", "shown\nlate\n")).unwrap();
            later.switch().unwrap();
        });
        assert_eq!(repo.git(&["ls-tree", "--name-only", "main"]), "a.txt\nb\n");
        assert_eq!(repo.git(&["show", "main:b"]), "shown\n");
        assert_eq!(repo.workspace().session(name).unwrap().status().unwrap().changes.len(), 2);
    }
}

#[test]
fn nor_does_it_cover_what_a_person_makes_of_the_same_steps() {
    let repo = Repo::new();
    repo.workspace().current_session().create("b", "one\ntwo\n").unwrap();
    let file = repo.path("b");
    asked_twice(&repo, ToolSet::Default, ("squash", json!({})), move || std::fs::write(&file, "one\n").unwrap());
    assert_eq!(repo.git(&["ls-tree", "--name-only", "main"]), "a.txt\n");
}

#[test]
fn a_yes_does_not_cover_a_secret_that_turns_up_meanwhile() {
    let repo = Repo::new();
    repo.put("dir/.env", "KEY=1\n");
    let late = repo.path("dir/.env.prod");
    let removal = ("remove_directory", json!({"dir_path": "dir"}));
    let [_, again] = asked_twice(&repo, ToolSet::Kedi, removal, move || std::fs::write(&late, "KEY=2\n").unwrap());
    assert!(again.starts_with("dir/.env.prod is") && repo.path("dir/.env").exists(), "{again}");

    let link = repo.path("link");
    std::os::unix::fs::symlink("dir/.env", &link).unwrap();
    let [_, again] = asked_twice(&repo, ToolSet::Default, ("read_file", json!({"file_path": "link"})), move || {
        std::fs::remove_file(&link).and_then(|()| std::os::unix::fs::symlink("dir/.env.prod", &link)).unwrap();
    });
    assert!(again.starts_with("dir/.env.prod is"), "{again}");
}

#[test]
fn one_question_covers_all_the_secrets_of_a_read() {
    let repo = Repo::new();
    repo.put(".env.local", token());
    repo.put("other", token());
    std::os::unix::fs::symlink(".env.local", repo.path(".env")).unwrap();
    let (tools, asked) = answering(&Toolbox::new(&repo.session(), ToolSet::Default), vec![Decision::Allow]);
    tools.call("read_file", json!({"file_paths": [".env", "a.txt", "other"]})).unwrap();
    let flags: Vec<_> = asked.lock().unwrap().iter().map(|request| json!(request.flags)).collect();
    assert_eq!(flags, [json!([{"path": ".env.local", "rule": "secret"}, {"path": "other", "rule": "credential"}])]);
}

#[test]
fn a_yes_to_a_squash_does_not_cover_a_new_session_of_the_same_name() {
    let repo = Repo::new();
    let session = repo.session();
    session.start().and_then(|_| session.write("a.txt", "good")).unwrap();
    squash_after(&repo, move || {
        session.undo(redraft::Undo::new()).and_then(|_| session.discard()).unwrap();
        session.start().and_then(|_| session.write("a.txt", "unseen")).unwrap();
    });
    assert_eq!(repo.git(&["show", "main:a.txt"]), TEN_LINES);
}

#[test]
fn a_yes_does_not_cover_another_reason_about_the_same_file() {
    let repo = Repo::new();
    repo.put("c", token());
    let file = repo.path("c");
    let swap = move || std::fs::write(&file, ["AK", "IA", "ABCDEFGH12345678"].concat()).unwrap();
    let [_, again] = asked_twice(&repo, ToolSet::Default, ("read_file", json!({"file_path": "c"})), swap);
    assert!(again.contains("AWS"), "{again}");
}

#[test]
fn a_credential_can_be_removed_but_not_disguised_without_approval() {
    let repo = Repo::new();
    repo.put("c", format!("t={}\nother\n", token()));
    let session = repo.session();
    for (old, new) in [("ghp_", "ghp_ "), ("t=", "tx")] {
        assert_eq!(session.replace("c", old, new).unwrap_err().rule(), Some("credential"));
    }
    session.replace("c", "other", "line").unwrap();
    session.write("c", "t=$TOKEN\nline\n").unwrap();
}
