//! `[[content]]` in `redraft.toml`.

use redraft::{Code, Squash};

use crate::{
    observed::{sh, undo},
    support::{Repo, code},
};

const POLICY: &str = r"
[[content]]
pattern = '\beval\('
message = 'Parse it with literal_eval.'
paths = ['*.py']

[[content]]
pattern = '@skip$'
message = 'Say why the test is skipped.'
action = 'ask'
";

fn ruled() -> Repo {
    Repo::with(&[("redraft.toml", POLICY), ("old.py", "x = 1\neval(old)\n"), ("notes.txt", "eval(this)\n")])
}

#[test]
fn only_added_lines_are_judged_and_the_message_is_passed_on() {
    let repo = ruled();
    let session = repo.session();
    let wide: Vec<u8> = "\u{feff}eval(x)".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for refused in [
        session.with_approval().replace("old.py", "x = 1", "eval(old)"),
        session.create("new.py", wide),
        session.create("new.py", b"caf\xe9 = eval(x)".to_vec()),
        session.rename("notes.txt", "notes.py"),
    ] {
        let error = refused.unwrap_err();
        assert_eq!((error.code(), error.rule()), (Code::Protected, Some("content")));
        assert!(error.message().contains("Parse it with literal_eval."), "{error}");
    }
    session.replace("old.py", "eval(old)", "if x:\n    eval(old)").unwrap();
    session.rename("old.py", "moved.py").unwrap();
    assert_eq!(sh(&repo, "mv moved.py again.py").flags, []);
    session.create("more.txt", "eval(that)\n").unwrap();
    assert_eq!(code(session.create("test.py", "@skip\r\n")), Code::ApprovalRequired);
    session.with_approval().create("test.py", "@skip\r\n").unwrap();
    session.replace("test.py", "@skip", "@skip\npass").unwrap();
    assert_eq!(session.squash(Squash::new()).unwrap().changes.len(), 4);
}

#[test]
fn a_commands_line_is_flagged_and_cannot_land() {
    let repo = ruled();
    assert!(sh(&repo, "echo 'eval(new)' >> old.py").outcome.warnings.concat().contains("line 3: Parse it"));
    assert_eq!(repo.session().with_approval().squash(Squash::new()).unwrap_err().rule(), Some("content"));
    undo(&repo);
    sh(&repo, "echo @skip >> old.py");
    assert_eq!(code(repo.session().squash(Squash::new())), Code::ApprovalRequired);
    repo.session().with_approval().squash(Squash::new()).unwrap();
}

#[test]
fn a_harnesss_edit_is_stopped_with_the_message() {
    let repo = ruled();
    let answer = |old: &str, new: &str| {
        let input = serde_json::json!({"file_path": "old.py", "old_string": old, "new_string": new});
        let payload = serde_json::json!({"session_id": "1", "cwd": repo.root, "hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": input});
        String::from_utf8(
            crate::support::feed(repo.redraft(&["hook", "claude-code"]), payload.to_string().as_bytes()).stdout,
        )
        .unwrap()
    };
    assert!(answer("1", "eval(y)").contains("Parse it with literal_eval."));
    assert_eq!(answer("1\neval(", "2\neval("), "");
}
