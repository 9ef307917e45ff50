//! What a person has on disk neither lands, leaks nor is lost through a command.

use redraft::{Code, Squash};

use crate::{
    observed::{sh, undo},
    support::{Repo, TEN_LINES, code},
};

fn squash(repo: &Repo) -> redraft::report::Landed {
    repo.session().squash(Squash::new()).unwrap()
}

#[test]
fn lines_that_the_session_only_puts_aside_and_back_do_not_land() {
    for has_edited_first in [false, true] {
        let repo = Repo::new();
        repo.git(&["switch", "-qc", "other"]);
        repo.change("a.txt", "nine", "pulled");
        repo.commit("Other");
        repo.git(&["switch", "-q", "main"]);
        if has_edited_first {
            repo.session().replace("a.txt", "five", "own").unwrap();
        }
        repo.change("a.txt", "two", "mine");
        ["git stash -q", "git merge -q other", "git stash pop -q"].iter().for_each(|script| _ = sh(&repo, script));
        squash(&repo);
        let own = if has_edited_first { "own" } else { "five" };
        let landed = TEN_LINES.replace("nine", "pulled").replace("five", own);
        assert_eq!(
            [repo.git(&["show", "main:a.txt"]), repo.text("a.txt")],
            [landed.clone(), landed.replace("two", "mine")]
        );
    }
}

#[test]
fn nor_do_they_once_the_steps_between_are_committed() {
    let repo = Repo::new();
    let session = repo.session();
    repo.change("a.txt", "two", "mine");
    session.replace("a.txt", "mine", "two").unwrap();
    session.replace("a.txt", "five", "5").unwrap();
    repo.commit("Part");
    session.replace("a.txt", "nine", "9").unwrap();
    session.replace("a.txt", "two", "mine").unwrap();
    squash(&repo);
    assert_eq!(repo.git(&["show", "main:a.txt"]), TEN_LINES.replace("five", "5").replace("nine", "9"));
    assert!(repo.text("a.txt").contains("mine"));
}

#[test]
fn a_dry_run_of_a_squash_shows_the_lines_that_then_land() {
    let repo = Repo::new();
    repo.session().replace("a.txt", "five", "5").unwrap();
    repo.commit("Part");
    undo(&repo);
    let patch = repo.json(&["squash", "--dry-run"], "").1["patch"].as_str().unwrap().to_owned();
    assert!(patch.contains("\n-5\n+five\n"), "{patch}");
    repo.git_with(&["apply", "--cached", "--check"], patch.as_bytes());
    assert_eq!((squash(&repo).patch, repo.git(&["show", "main:a.txt"])), (None, TEN_LINES.into()));
}

#[test]
fn a_file_that_is_moved_and_edited_at_once_lands_without_a_persons_lines() {
    for scripts in [&["sed s/nine/9/ a.txt > b; rm a.txt"][..], &["sed s/nine/9/ a.txt > b", "rm a.txt"]] {
        let repo = Repo::new();
        repo.change("a.txt", "two", "mine");
        scripts.iter().for_each(|script| _ = sh(&repo, script));
        sh(&repo, "echo mine > unrelated");
        assert_eq!(squash(&repo).outside_left_out, ["b"]);
        assert_eq!(repo.git(&["show", "main:b"]), TEN_LINES.replace("nine", "9"));
        assert_eq!((repo.status().as_str(), repo.text("b").contains("mine")), (" M b\n", true));
    }
}

#[test]
fn someones_stash_stays_theirs_and_the_sessions_own_stays_its_own() {
    for script in ["git stash pop -q", "git stash apply -q"] {
        let repo = Repo::new();
        repo.change("a.txt", "two", "mine");
        repo.put("notes", "mine");
        repo.git(&["stash", "-qu"]);
        sh(&repo, &format!("{script}; echo own > b"));
        ["git stash -qu", "git stash pop -q"].iter().for_each(|script| _ = sh(&repo, script));
        assert_eq!(squash(&repo).changes.len(), 1, "{script}");
        assert_eq!(repo.status(), " M a.txt\n?? notes\n");
    }
}

#[test]
fn an_ignored_secret_file_is_saved_privately_and_comes_back() {
    for script in ["cp /dev/null .env", "git clean -qfdx"] {
        let repo = Repo::with(&[(".gitignore", ".env\n")]);
        repo.put(".env", "K=hunter2\n");
        assert!(sh(&repo, script).outcome.warnings[0].contains("secret"));
        undo(&repo);
        assert_eq!((repo.text(".env").as_str(), repo.git_holds("hunter2")), ("K=hunter2\n", false));
    }
}

#[test]
fn undo_keeps_an_unsaved_file_that_was_moved_and_then_written() {
    let repo = Repo::with(&[(".gitignore", "x.db\n")]);
    repo.put("x.db", "only copy\n");
    let has_birth_times = repo.path("x.db").metadata().unwrap().created().is_ok();
    if !crate::support::can_run(has_birth_times, "a file system that keeps birth times") {
        return;
    }
    std::thread::sleep(std::time::Duration::from_millis(20));
    let warnings = sh(&repo, "sleep 0.05; mv x.db kept; echo more >> kept; echo new > made").outcome.warnings;
    assert!(warnings[0].contains("undo leaves alone kept,"), "{warnings:?}");
    undo(&repo);
    assert_eq!((repo.status().as_str(), repo.text("kept").as_str()), ("?? kept\n", "only copy\nmore\n"));
    assert_eq!(repo.text("x.db"), "only copy\n");
}

#[test]
fn a_saved_file_that_leaves_the_scans_sight_can_be_had_back() {
    let repo = Repo::with(&[("redraft.toml", "limits.file_bytes = 30\n")]);
    ["notes", "dir/notes"].iter().for_each(|path| repo.put(path, "mine"));
    let before = repo.files();
    sh(&repo, "printf 'notes\\ndir' > .gitignore; echo gone > notes; rm dir/notes");
    undo(&repo);
    assert_eq!(repo.files(), before);
    let warning = sh(&repo, "seq 100 > notes").outcome.warnings.remove(0);
    assert_eq!(repo.text(warning.split(' ').find(|word| word.starts_with('/')).unwrap()), "mine");
    repo.put("plain", "mine");
    let warnings = sh(&repo, "seq 100 > plain").outcome.warnings;
    assert_eq!(repo.git(&warnings[0].split('`').nth(1).unwrap().split(' ').skip(1).collect::<Vec<_>>()), "mine");
}

#[test]
fn denied_files_and_copies_of_secrets_stay_out_of_git() {
    let repo = Repo::with(&[("redraft.toml", "paths.deny = ['keys/']\n")]);
    repo.put("keys/k", "hunter1");
    [".env", "env.bak"].iter().for_each(|path| repo.put(path, "K=hunter2\n"));
    let before = repo.files();
    repo.put("longer", "K=hunter2\nL=1\n");
    repo.session().checkpoint().unwrap();
    std::fs::remove_file(repo.path("longer")).unwrap();
    assert_eq!(code(repo.session().read("env.bak")), Code::ApprovalRequired);
    sh(&repo, "echo hunter3 > keys/k; rm env.bak");
    undo(&repo);
    assert_eq!((repo.files(), repo.git_holds("hunter")), (before, false));
}

#[test]
fn a_look_at_a_branch_that_ignores_less_puts_nothing_into_git() {
    let repo = Repo::new();
    repo.git(&["branch", "old"]);
    repo.put(".gitignore", "local.json\ndata/\n");
    repo.commit("Ignore");
    ["local.json", "data/rows"].iter().for_each(|path| repo.put(path, "hunter2"));
    ["git switch -q old", "true", "rm local.json"].iter().for_each(|script| _ = sh(&repo, script));
    undo(&repo);
    sh(&repo, "git switch -q main");
    assert_eq!((repo.text("local.json").as_str(), repo.git_holds("hunter2")), ("hunter2", false));
}
