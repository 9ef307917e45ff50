use std::os::unix::fs::symlink;

use redraft::{Code, Options, Restore, Squash, Undo, report::Privacy};

use crate::support::{Repo, code, json, token};

#[track_caller]
fn refusal<T>(result: redraft::Result<T>) -> (Code, String) {
    let error = result.err().expect("the call should have been refused");
    (error.code(), error.rule().unwrap().into())
}

#[test]
fn each_default_rule_refuses_and_names_itself() {
    let repo = Repo::with(&[("sub/a.txt", "a\n")]);
    symlink("..", repo.path("up")).unwrap();
    symlink(".git/config", repo.path("settings")).unwrap();
    symlink(".env", repo.path("notes")).unwrap();
    let (session, before) = (repo.session(), repo.state());
    let sibling = format!("{}-other/x", repo.root.display());
    let cases = [
        (&["../x", "sub/../../x", "up/x", &sibling][..], Code::OutsideWorkspace, "containment"),
        (
            &[".git/config", "sub/.GIT/x", "git~1/x", "settings", ".redraft/x", "redraft.toml"],
            Code::Protected,
            "protected",
        ),
        (&["node_modules/x.js", "sub/__pycache__/x"], Code::Excluded, "excluded"),
        (&[".env", "sub/.env.local", "notes"], Code::ApprovalRequired, "secret"),
    ];
    for (paths, code, rule) in cases {
        paths.iter().for_each(|path| assert_eq!(refusal(session.write(path, "x")), (code, rule.into()), "{path}"));
    }
    assert_eq!(refusal(session.write("key.py", token())), (Code::ApprovalRequired, "credential".into()));
    assert_eq!(refusal(session.transaction().delete_all(".")), (Code::Protected, "protected".into()));
    assert_eq!(repo.state(), before);
    for lookalike in [".environment", "my_node_modules/x", ".github/x", ".gitignore"] {
        assert!(session.write(lookalike, "#").unwrap().step.is_some());
    }
}

#[test]
fn redraft_toml_adds_rules_and_limits() {
    let policy = "[paths]\ndeny = ['*.lock']\nask = ['ci/']\nallow = ['node_modules/own']\nnot_secret = ['.env.example']\n\
                  [limits]\nfile_bytes = 10\nchange_files = 2\n";
    let repo = Repo::with(&[("redraft.toml", policy), ("big", "12345678901"), ("d/1", ""), ("d/2", ""), ("d/3", "")]);
    let session = repo.session();
    assert_eq!(refusal(session.with_approval().write("x/a.lock", "")), (Code::Protected, "paths.deny".into()));
    assert_eq!(refusal(session.write("ci/run", "")), (Code::ApprovalRequired, "paths.ask".into()));
    assert_eq!(refusal(session.write("new", "12345678901")), (Code::TooLarge, "limits.file_bytes".into()));
    assert_eq!(refusal(session.delete("big")), (Code::TooLarge, "limits.file_bytes".into()));
    assert_eq!(refusal(session.transaction().delete_all("d")), (Code::TooLarge, "limits.change_files".into()));
    session.with_approval().write("ci/run", "").unwrap();
    session.write("node_modules/own/x", "").unwrap();
    assert_eq!(session.write(".env.example", "A=").unwrap().changes[0].private, None);
    assert_eq!(session.refusals().unwrap().len(), 5);
    assert_eq!(session.log().unwrap().iter().map(|step| step.approved).collect::<Vec<_>>(), [true, false, false]);

    repo.put("redraft.toml", "\n[paths]\ndenny = []\n");
    let error = session.write("x", "").unwrap_err();
    assert_eq!((error.code(), error.message().contains("line 3")), (Code::InvalidInput, true), "{error}");
}

#[test]
fn private_versions_can_be_undone_and_never_reach_git() {
    let repo = Repo::with(&[(".gitignore", "build/\n"), ("app.py", "key = None\n")]);
    repo.git(&["init", "-q", "vendor"]);
    let (session, before) = (repo.session().with_approval(), repo.files());
    let cases = [
        (".env", "hunter2".into(), Privacy::Secret),
        ("build/out", "artefact".into(), Privacy::Ignored),
        ("vendor/lib", "vendored".into(), Privacy::Nested),
        ("app.py", token(), Privacy::Credential),
    ];
    for (path, content, why) in &cases {
        assert_eq!(session.write(path, content.as_str()).unwrap().changes[0].private, Some(*why));
    }
    session.rollback(0, Restore::new()).unwrap();
    assert_eq!(repo.files(), before);
    session.redo(Undo::new()).unwrap();
    session.create("plain.txt", "plain\n").unwrap();

    let shown = [repo.session().diff().unwrap(), repo.session().show(1).unwrap().1, repo.session().show(4).unwrap().1];
    assert!(shown.iter().all(|diff| !String::from_utf8(diff.patch()).unwrap().contains("hunter2")));
    assert!(shown.iter().all(|diff| !String::from_utf8(diff.patch()).unwrap().contains(&token())));
    assert_eq!(session.show(1).unwrap().1.files[0].after(), Some(&b"hunter2"[..]));
    assert_eq!(code(repo.session().read("app.py")), Code::ApprovalRequired);

    let landed = session.squash(Squash::new()).unwrap();
    assert_eq!(landed.private_left_out, [".env", "app.py", "build/out", "vendor/lib"]);
    for (path, content, _) in &cases {
        assert_eq!((&repo.text(path), repo.git_holds(content)), (content, false));
    }
    assert_eq!(repo.mode(".git/redraft"), 0o700);
}

#[test]
fn a_persons_uncommitted_credential_stays_out_while_the_sessions_line_lands() {
    let repo = Repo::new();
    repo.change("a.txt", "nine", &token());
    let outcome = repo.session().replace("a.txt", "two", "2").unwrap();
    assert!(outcome.diff.files[0].withheld);
    repo.session().squash(Squash::new()).unwrap();
    assert_eq!(repo.git(&["diff", "--numstat", "main~", "main"]), "1\t1\ta.txt\n");
    assert!(!repo.git_holds(&token()) && repo.text("a.txt").contains(&token()));
}

#[test]
fn a_committed_test_key_is_ordinary_even_when_moved() {
    let repo = Repo::with(&[("fixture", &format!("{}\nold\n", token()))]);
    let session = repo.session();
    session.rename("fixture", "moved").unwrap();
    assert_eq!(session.replace("moved", "old", "new").unwrap().changes[0].private, None);
    assert_eq!(session.squash(Squash::new()).unwrap().changes.len(), 2);
}

#[test]
fn a_moved_secret_stays_secret() {
    let repo = Repo::new();
    repo.put(".env", "PASSWORD=hunter2\nPORT=1\n");
    let (session, approved) = (repo.session(), repo.session().with_approval());
    approved.rename(".env", "notes.txt").unwrap();
    assert_eq!(code(session.read("notes.txt")), Code::ApprovalRequired);
    approved.replace("notes.txt", "PORT=1", "PORT=2").unwrap();
    session.rollback(0, Restore::new()).unwrap();
    assert!(!repo.git_holds("hunter2"));
    assert_eq!(session.create("notes.txt", "plain").unwrap().changes[0].private, None);
}

#[test]
fn a_root_inside_the_work_tree_confines_edits() {
    let repo = Repo::with(&[("a.txt", "a\n"), ("sub/b.txt", "b\n")]);
    let session = Options::new().open(repo.path("sub")).unwrap().current_session();
    assert_eq!(code(session.read("../a.txt")), Code::OutsideWorkspace);
    assert_eq!(session.write("b.txt", "new\n").unwrap().changes[0].path, "b.txt");
    assert_eq!(repo.git(&["show", "shadow/session-1:sub/b.txt"]), "new\n");
}

#[test]
fn the_workspace_policy_variable_lifts_containment_and_nothing_else() {
    let repo = Repo::new();
    let run = |value: &str, args: &[&str]| {
        let mut command = repo.redraft(&[&["--json"], args].concat());
        command.env("KEDI_WORKSPACE_POLICY", value);
        json(command, "far away").1
    };
    assert_eq!(run("none", &["write", "../beside"])["changes"][0]["private"], "outside");
    assert!(repo.path("../beside").exists() && !repo.git_holds("far away") && !repo.git_holds("beside"));
    assert_eq!(run("none", &["write", ".git/x"])["error"]["code"], "protected");
    assert_eq!(run("none", &["delete", "-r", ".."])["error"]["code"], "protected");
    assert_eq!(run("loose", &["write", "x"])["error"]["code"], "invalid_input");
    assert_eq!(run("none", &["undo"])["ok"], true);
    assert!(!repo.path("../beside").exists());
}

#[test]
fn a_request_for_approval_names_every_file_and_tells_nothing_of_their_content() {
    let repo = Repo::with(&[("dir/.env", "A=1\n"), ("dir/.env.local", "B=2\n")]);
    let error = repo.session().transaction().delete_all("dir").unwrap_err();
    assert!(["dir/.env is", "dir/.env.local is"].iter().all(|name| error.message().contains(name)), "{error}");
    assert_eq!(code(repo.session().replace("dir/.env", "A=guess", "")), Code::ApprovalRequired);
}

#[test]
fn an_excluded_link_stays_excluded_when_it_leads_to_an_approved_secret() {
    let repo = Repo::new();
    repo.put(".env", "KEY=1\n");
    std::fs::create_dir(repo.path("node_modules")).unwrap();
    std::os::unix::fs::symlink("../.env", repo.path("node_modules/link")).unwrap();
    assert_eq!(code(repo.session().with_approval().read("node_modules/link")), Code::Excluded);
}
