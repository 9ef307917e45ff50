//! `redraft doctor` finds each sort of damage, and the commands that it gives do mend it.

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf};

use redraft::{Restore, Squash, Undo};

use crate::support::{Repo, TEN_LINES};

/// Three steps, the last with a private version.
fn worked_in(repo: Repo) -> Repo {
    let session = repo.session().with_approval();
    session.write("it's $a.txt", "first\n").unwrap();
    session.write("it's $a.txt", "second\n").unwrap();
    session.write(".env", "KEY=hidden\n").unwrap();
    repo
}

fn parts(repo: &Repo) -> Vec<String> {
    repo.workspace().doctor().unwrap().findings.into_iter().map(|finding| finding.part).collect()
}

fn only_file_in(repo: &Repo, dir: &str) -> PathBuf {
    let [entry] = fs::read_dir(repo.path(dir)).unwrap().collect::<Vec<_>>().try_into().unwrap();
    entry.unwrap().path()
}

fn object_file(repo: &Repo, revision: &str) -> PathBuf {
    let id = repo.git(&["rev-parse", revision]);
    repo.path(&format!(".git/objects/{}/{}", &id[..2], id[2..].trim()))
}

/// Expects findings in just these parts, runs their commands, and expects health.
#[track_caller]
fn run_commands(repo: &Repo, expected: &[&str]) {
    let findings = repo.workspace().doctor().unwrap().findings;
    assert_eq!(findings.iter().map(|finding| &finding.part).collect::<Vec<_>>(), expected, "{findings:#?}");
    for finding in findings {
        let output = repo.command("sh").args(["-c", finding.command.as_ref().unwrap()]).output().unwrap();
        assert!(output.status.success(), "{finding:?}: {output:?}");
    }
}

fn mend(repo: &Repo, expected: &[&str]) {
    run_commands(repo, expected);
    assert_eq!(repo.workspace().doctor().unwrap().findings, []);
}

#[test]
fn ordinary_use_is_healthy_and_looking_leaves_no_trace() {
    let (plain, repo) = (Repo::plain(), Repo::new());
    assert!(parts(&plain).is_empty() && parts(&repo).is_empty());
    assert!(!plain.path(".redraft").exists() && !repo.path(".git/redraft").exists());

    let repo = worked_in(repo);
    repo.session().squash(Squash::new().message("Land")).unwrap();
    repo.put("a.txt", "someone else's\n");
    repo.session().delete("a.txt").unwrap();
    repo.session().undo(Undo::new()).unwrap();
    repo.workspace().session("empty").unwrap().start().unwrap();
    repo.git(&["update-ref", "refs/shadow/fetched", "refs/shadow/s"]);
    repo.git(&["gc", "-q", "--prune=now"]);
    let healthy = serde_json::json!({"ok": true, "session_count": 4, "step_count": 9, "findings": [], "hooks": []});
    assert_eq!(repo.json(&["doctor"], ""), (0, healthy));
}

#[test]
fn a_deleted_branch_is_a_fault_with_the_command_that_restores_it() {
    let repo = worked_in(Repo::new());
    let command = format!("git update-ref refs/shadow/s {}", repo.git(&["rev-parse", "shadow/s"]).trim());
    repo.git(&["update-ref", "-d", "refs/shadow/s"]);
    let (status, result) = repo.json(&["doctor"], "");
    assert_eq!((status, &result["ok"], &result["error"]["code"]), (3, &false.into(), &"corrupt".into()));
    assert_eq!(result["findings"][0]["command"], command);
    let output = repo.redraft(&["doctor"]).output().unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&output.stdout).contains(&command));

    repo.session().discard().unwrap();
    assert!(parts(&repo).is_empty(), "a closed session needs no branch");
}

#[test]
fn a_branch_that_is_gone_moved_or_unreadable_is_put_back() {
    let damages: [fn(&Repo); 4] = [
        |repo| _ = repo.git(&["update-ref", "-d", "refs/shadow/s"]),
        |repo| _ = repo.git(&["update-ref", "refs/shadow/s", "shadow/s~2"]),
        |repo| {
            let who = ["-c", "user.name=T", "-c", "user.email=t@example.com"];
            let commit = repo.git(&[&who[..], &["commit-tree", "-m", "Mine", "shadow/s^{tree}"]].concat());
            repo.git(&["update-ref", "refs/shadow/s", commit.trim()]);
        },
        |repo| repo.put(if repo.path(".git").exists() { ".git/refs/shadow/s" } else { ".redraft/refs/shadow/s" }, ""),
    ];
    for repo in [Repo::new(), Repo::plain()].map(worked_in) {
        let tip = repo.git(&["rev-parse", "shadow/s"]);
        for damage in damages {
            damage(&repo);
            mend(&repo, &["ref"]);
            assert_eq!(repo.git(&["rev-parse", "shadow/s"]), tip);
        }
    }
}

#[test]
fn lost_versions_that_are_still_on_disk_are_saved_again() {
    let repo = worked_in(Repo::new());
    let private = only_file_in(&repo, ".git/redraft/private");
    fs::remove_file(&private).unwrap();
    fs::remove_file(object_file(&repo, "shadow/s:it's $a.txt")).unwrap();
    mend(&repo, &["private_store", "object"]);

    fs::remove_file(&private).unwrap();
    fs::write(&private, "KEY=hiddem\n").unwrap();
    assert!(!repo.json(&["doctor"], "").1.to_string().contains("KEY="));
    mend(&repo, &["private_store"]);
    repo.session().with_approval().rollback(0, Restore::new()).unwrap();
    assert_eq!((repo.files().len(), repo.text("a.txt")), (1, TEN_LINES.into()));
}

#[test]
fn what_only_a_backup_can_restore_is_named_without_a_command() {
    let repo = worked_in(Repo::new());
    for (path, part) in [
        (only_file_in(&repo, ".git/redraft/steps"), "step_log"),
        (object_file(&repo, "shadow/s~2:it's $a.txt"), "object"),
        (object_file(&repo, "shadow/s~2^{tree}"), "object"),
        (object_file(&repo, "shadow/s~1"), "object"),
    ] {
        let backup = repo.home.path().join("backup");
        fs::rename(&path, &backup).unwrap();
        let [finding] = repo.workspace().doctor().unwrap().findings.try_into().unwrap();
        assert_eq!((finding.part.as_str(), finding.command), (part, None));
        fs::rename(&backup, &path).unwrap();
    }
}

#[test]
fn loose_permissions_damaged_records_and_stale_locks_are_mended() {
    let repo = worked_in(Repo::new());
    fs::set_permissions(repo.path(".git/redraft"), fs::Permissions::from_mode(0o755)).unwrap();
    for path in ["redraft/trees/current", "redraft/sessions/s.json", "index.lock", "refs/shadow/s.lock"] {
        repo.put(&format!(".git/{path}"), "");
    }
    mend(&repo, &["private_store", "state", "state", "lock", "lock"]);
    assert_eq!(repo.mode(".git/redraft"), 0o700);
    repo.session().squash(Squash::new().message("Land")).unwrap();
    assert_eq!(repo.git(&["show", "main:it's $a.txt"]), "second\n");
    assert!(parts(&repo).is_empty());
}

#[test]
fn the_rest_is_checked_when_recovery_fails() {
    let repo = worked_in(Repo::new());
    repo.put(".git/redraft/journal", crate::format::open_record(r#"{"format":1}"#));
    assert_eq!(crate::support::code(repo.session().create("new", "n")), redraft::Code::Corrupt);
    repo.git(&["update-ref", "-d", "refs/shadow/s"]);
    run_commands(&repo, &["journal", "ref"]);
    assert_eq!(parts(&repo), ["state"], "what was set aside is still to be looked over");
    repo.session().status().unwrap();
}

#[test]
fn private_versions_that_went_with_the_whole_state_directory_are_missed() {
    let repo = Repo::new();
    repo.session().with_approval().create(".env", "A=1").unwrap();
    std::fs::remove_dir_all(repo.path(".git/redraft")).unwrap();
    let (status, result) = repo.json(&["doctor"], "");
    assert_eq!((status, result["findings"][0]["part"].as_str()), (3, Some("state")));
}
