//! What a program can learn from an error, and whose words its hint is in.

use std::{error::Error as _, io};

use redraft::{Code, Error, Reason, Restore, Squash, Undo};
use redraft_agent::{ToolSet, Toolbox};
use serde_json::json;

use crate::support::{Repo, TEN_LINES, code};

#[test]
fn an_error_names_its_path_and_tells_a_directory_from_a_file() {
    let repo = Repo::with(&[("a.txt", TEN_LINES), ("dir/file", "")]);
    let session = repo.session();
    let (is, is_not) = (Some(Reason::IsADirectory), Some(Reason::NotADirectory));
    for (error, expected) in [
        (session.read("dir").err(), (Code::InvalidInput, "dir", is)),
        (session.write("./dir", "").err(), (Code::InvalidInput, "dir", is)),
        (session.delete("dir").err(), (Code::InvalidInput, "dir", is)),
        (session.create("dir", "").err(), (Code::AlreadyExists, "dir", is)),
        (session.create("a.txt/b", "").err(), (Code::InvalidInput, "a.txt", is_not)),
        (session.read("a.txt/b").err(), (Code::NotFound, "a.txt/b", is_not)),
        (session.transaction().create_dir("a.txt").err(), (Code::AlreadyExists, "a.txt", is_not)),
        (session.read("gone").err(), (Code::NotFound, "gone", None)),
        (session.replace(repo.path("a.txt"), "zero", "").err(), (Code::NoMatch, "a.txt", None)),
        (session.edit("a.txt", "# ... existing code ...\n").err(), (Code::AmbiguousEdit, "a.txt", None)),
        (session.transaction().set_mode("a.txt", 0).err(), (Code::InvalidInput, "a.txt", None)),
        (session.rename("a.txt", "dir/file").err(), (Code::AlreadyExists, "dir/file", None)),
        (session.write("dir/.env", "").err(), (Code::ApprovalRequired, "dir/.env", None)),
        (session.write(".git/config", "").err(), (Code::Protected, ".git/config", None)),
    ] {
        let error = error.unwrap();
        assert_eq!((error.code(), error.path().unwrap(), error.reason()), expected, "{error}");
    }
    session.create("new", "").unwrap();
    for (words, path, reason) in [
        ("read dir", "dir", "is_a_directory"),
        ("blame a.txt/b", "a.txt/b", "not_a_directory"),
        ("review --output dir", "dir", "is_a_directory"),
        ("review --output a.txt/b", "a.txt/b", "not_a_directory"),
        ("session start apart --isolated --at a.txt/b", "a.txt/b", "not_a_directory"),
        ("--root a.txt/b status", "a.txt/b", "not_a_directory"),
    ] {
        let error = &repo.json(&words.split(' ').collect::<Vec<_>>(), "").1["error"];
        assert!(error["path"].as_str().is_some_and(|named| named.ends_with(path)), "{words}: {error}");
        assert_eq!(error["reason"], reason, "{words}");
    }
}

#[test]
fn a_fault_keeps_the_systems_error_as_its_source() {
    let repo = Repo::new();
    let full = repo.workspace_with(|_| Err(io::ErrorKind::StorageFull.into()));
    let kind = |error: Error| error.source()?.downcast_ref::<io::Error>().map(io::Error::kind);
    assert_eq!(kind(full.current_session().create("b", "").unwrap_err()), Some(io::ErrorKind::StorageFull));
    assert_eq!(kind(redraft::Workspace::open(repo.path("gone")).unwrap_err()), Some(io::ErrorKind::NotFound));
}

/// A session whose one edit a person has since reworded.
fn in_conflict() -> Repo {
    let repo = Repo::with(&[("a.txt", TEN_LINES), ("dir/file", ""), ("node_modules/x", "")]);
    repo.session().replace("a.txt", "two", "2").unwrap();
    repo.change("a.txt", "2", "II");
    repo
}

#[track_caller]
fn assert_names_no_command(error: &Error) {
    let text = format!("{error} {}", error.hint());
    assert!(!error.hint().is_empty() && !text.contains("--") && !text.contains("`redraft "), "{text}");
}

#[test]
fn no_model_is_told_to_use_a_flag_or_a_command() {
    let repo = in_conflict();
    let tools = Toolbox::new(&repo.session(), ToolSet::Default);
    for (tool, arguments, expected) in [
        ("undo", json!({}), Code::Conflict),
        ("redo", json!({}), Code::NothingToUndo),
        ("revert", json!({"step": 9}), Code::NotFound),
        ("rollback", json!({"step": 0, "paths": ["dir"]}), Code::NotFound),
        ("squash", json!({}), Code::Conflict),
        ("squash", json!({"into": "no..branch"}), Code::InvalidInput),
        ("delete_file", json!({"file_path": "dir"}), Code::InvalidInput),
        ("delete_file", json!({"file_path": "node_modules/x"}), Code::Excluded),
        ("read_file", json!({"file_path": ".env"}), Code::ApprovalRequired),
        ("resolve_comment", json!({"id": 4}), Code::NotFound),
    ] {
        let error = tools.call(tool, arguments.clone()).unwrap_err();
        assert_eq!(error.code(), expected, "{error}");
        assert_names_no_command(&error);
        assert!(!error.hint().contains("redraft.toml") && !error.hint().contains("with_approval"), "{}", error.hint());
        assert_eq!(
            repo.json(&["--session", "s", "call", tool], arguments.to_string()).1["error"]["hint"],
            error.hint()
        );
    }
}

#[test]
fn a_program_gets_the_librarys_names_and_the_command_line_its_flags() {
    let repo = in_conflict();
    let session = repo.session();
    for (error, option, words, flag) in [
        (session.undo(Undo::new()).err(), "`force`", "undo", "--force"),
        (session.squash(Squash::new()).err(), "`resolve`", "squash", "--resolve"),
        (session.delete("dir").err(), "`delete_all`", "delete dir", "--recursive"),
        (session.read(".env").err(), "`with_approval`", "read .env", "--approve sensitive"),
        (session.revert(9, Restore::new()).err(), "`log`", "revert 9", "`redraft log`"),
        (session.start().err(), "`switch`", "session start s", "`redraft session switch s`"),
    ] {
        let error = error.unwrap();
        assert_names_no_command(&error);
        assert!(error.hint().contains(option), "{}", error.hint());
        let hint = repo.json(&words.split(' ').collect::<Vec<_>>(), "").1["error"]["hint"].to_string();
        assert!(hint.contains(flag) && !hint.contains(option), "{hint}");
    }
}

#[test]
fn an_edit_does_not_take_the_name_of_a_fetched_session() {
    let repo = Repo::new();
    repo.git(&["init", "-q", "--bare", "../origin"]);
    repo.session().create("b", "").unwrap();
    for words in [&["publish", "../origin", "--as", "theirs"][..], &["fetch", "../origin"]] {
        assert_eq!(repo.json(words, "").0, 0);
    }
    let (theirs, before) = (repo.workspace().session("theirs").unwrap(), repo.state());
    assert_eq!(
        (code(theirs.create("c", "")), code(theirs.observe("make"))),
        (Code::SessionClosed, Code::SessionClosed)
    );
    assert_eq!(repo.state(), before);
}
