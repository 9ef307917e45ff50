//! Opens what each format stored. `make.sh` shows how that came about.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use crate::support::{Repo, TEN_LINES, token};

/// Pairs of a command line and what it printed when the fixture was made.
pub const ANSWERS: &str = "../answers.json";

pub fn fixture(format: u32) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/format-{format}.tar.gz"))
}

/// Runs a script that can call `redraft`, and gives what it printed.
#[track_caller]
pub fn shell(repo: &Repo, script: &str) -> String {
    let script = format!("PATH=\"$0:$PATH\"\n{script}");
    let programs = Path::new(env!("CARGO_BIN_EXE_redraft")).parent().unwrap();
    let output = repo.command("sh").args(["-exc", &script]).arg(programs).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into()
}

/// The files as they were before the fixture's sessions.
pub fn put_start(repo: &Repo) {
    let files = [
        (".gitattributes", "*.cfg text\ndos.txt text eol=crlf\n"),
        (".gitignore", ".env\n*.log\n"),
        (".env", "KEY=old\n"),
        ("redraft.toml", "paths.deny = [\"denied.txt\"]\n"),
        ("a.txt", TEN_LINES),
        ("dos.txt", "dos\r\n"),
        // Git's blob cannot give these endings back, so the bytes need a supplement.
        ("mixed.cfg", "dos\r\nunix\n"),
        ("old/notes.txt", "notes\n"),
        ("seen.txt", "seen\n"),
    ];
    let set_mode = |path, mode| fs::set_permissions(repo.path(path), fs::Permissions::from_mode(mode)).unwrap();
    for (path, content) in files {
        repo.put(path, content);
        set_mode(path, if path == ".env" { 0o600 } else { 0o644 });
    }
    set_mode("old", 0o750);
    symlink("a.txt", repo.path("link")).unwrap();
}

pub fn unpack(format: u32) -> Repo {
    let repo = Repo::plain();
    shell(&repo, &format!("tar --no-same-owner -C .. -xpmzf '{}'", fixture(format).display()));
    relink(&repo, "project.sessions/apart");
    repo
}

/// Ties a work tree, which lies beside the repository, to it again.
pub fn relink(repo: &Repo, place: &str) {
    let tree = repo.root.with_file_name(place);
    let (own, link) = (repo.path(".git/worktrees").join(tree.file_name().unwrap()), tree.join(".git"));
    fs::write(own.join("gitdir"), format!("{}\n", link.display())).unwrap();
    fs::write(link, format!("gitdir: {}\n", own.display())).unwrap();
}

/// A later release may add fields.
fn still_says(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(field, then)| now.get(field).is_some_and(|now| still_says(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| still_says(now, then))
        }
        _ => now == then,
    }
}

fn every_session_and_step_reads_as_it_did(format: u32) {
    let repo = unpack(format);
    let answers: Vec<(Vec<String>, Value)> = serde_json::from_str(&repo.text(ANSWERS)).unwrap();
    assert!(answers.len() > 50);
    for (words, then) in answers {
        let words: Vec<_> = words.iter().map(String::as_str).chain(["--approve", "sensitive"]).collect();
        let (_, now) = repo.json(&words, "");
        assert!(still_says(&now, &then), "{words:?} gave {then:#}, and now gives {now:#}");
    }
    shell(&repo, "redraft doctor");
}

fn a_crashed_step_and_a_pending_command_are_finished_and_all_is_undone(format: u32) {
    let (repo, expected) = (unpack(format), Repo::plain());
    assert!(repo.text("a.txt").contains('9') && !repo.path("b.txt").exists(), "the last step is half applied");
    shell(&repo, "redraft session drop reused");
    assert_eq!(repo.json(&["status"], "").1["session"], "s", "the interrupted step's session wrote last");
    assert_eq!(repo.text("b.txt"), "bee\n");

    let sessions = repo.workspace().sessions().unwrap();
    let hooked = &sessions.iter().find(|info| info.name.starts_with("claude")).unwrap().name;
    let turn = repo.workspace().session(hooked).unwrap().log().unwrap().pop().unwrap().turn.unwrap();
    assert_eq!(repo.workspace().prompt(&turn).as_deref(), Some("Tidy up"));
    shell(
        &repo,
        &format!(
            "export REDRAFT_SESSION={hooked}; redraft adopt pending.txt; redraft rollback 0; test ! -e pending.txt; test -e meanwhile.txt"
        ),
    );
    shell(&repo, "REDRAFT_WORKSPACE_POLICY=none redraft --session s rollback 0; rmdir nested");

    put_start(&expected);
    expected.put("a.txt", format!("{TEN_LINES}mine\n"));
    expected.put("landed.txt", "landed\n");
    fs::set_permissions(expected.path("landed.txt"), fs::Permissions::from_mode(0o644)).unwrap();
    assert_eq!(repo.files(), expected.files());
}

fn a_crashed_squash_is_finished(format: u32) {
    let repo = unpack(format);
    let printed =
        shell(&repo, "cd ../landing; test -e .git/index.lock; redraft doctor >&2; git status -s; git show :a.txt");
    assert_eq!(printed, TEN_LINES.replace("one", "1"));
}

fn receipts_and_views_still_count(format: u32) {
    let repo = unpack(format);
    shell(&repo, "redraft --session s status");
    let before = repo.state();
    let repeat = |words: &str| repo.json(&words.split(' ').collect::<Vec<_>>(), "").1;
    assert_eq!(repeat("--session s replace a.txt --old two --new 2 --request-id first")["step"], 1);
    assert_eq!(repeat("--session s undo --request-id undo")["step"], 5);
    assert_eq!(repeat("squash -m Land --request-id land")["commit"], repo.git(&["rev-parse", "main"]).trim());
    let calls = ["read_file", "delete_file"].map(|tool| json!({"tool": tool, "arguments": {"file_path": "dos.txt"}}));
    let batch = repo.json(&["--session", "s", "batch", "--request-id", "batch"], json!(calls).to_string()).1;
    assert!(batch["output"][0].as_str().unwrap().contains("DOS"), "{batch}");
    assert_eq!(repo.state(), before);

    repo.put("seen.txt", "changed\n");
    let rewrite = r#"{"file_path": "seen.txt", "file_contents": ""}"#;
    assert_eq!(repo.json(&["--session", "s", "call", "full_file_rewrite"], rewrite).1["error"]["code"], "stale");
}

fn what_was_private_stays_out_of_git_and_the_rest_lands(format: u32) {
    let repo = unpack(format);
    assert_eq!(repo.json(&["--session", "s", "read", "plain.txt"], "").1["error"]["rule"], "secret");
    shell(&repo, "redraft --session s checkpoint");
    for private in ["KEY=old", &token(), "ignored\n", "denied\n"] {
        assert!(!repo.git_holds(&format!("\n{private}")), "{private}");
    }
    // A squash may set off a gc, which by now expires the closed sessions, the fetched one among them.
    shell(&repo, "redraft --session theirs squash; redraft --session apart squash");
    assert_eq!(repo.git(&["show", "main:apart.txt", "main:theirs.txt"]), "apart\ntheirs\n");
}

macro_rules! in_every_format {
    ($($check:ident),*) => {
        $(mod $check {
            #[test]
            fn format_1() {
                super::$check(1);
            }

            #[test]
            fn format_2() {
                super::$check(2);
            }
        })*
    };
}

in_every_format!(
    every_session_and_step_reads_as_it_did,
    a_crashed_step_and_a_pending_command_are_finished_and_all_is_undone,
    a_crashed_squash_is_finished,
    receipts_and_views_still_count,
    what_was_private_stays_out_of_git_and_the_rest_lands
);
