use std::{
    fs,
    io::{BufRead, BufReader},
    process::Stdio,
};

use redraft::{
    Code, Restore, Squash, Undo,
    report::{Observed, UncoveredReason},
    unstable::observe::{self, Scope},
};

use crate::support::{Repo, TEN_LINES, code, feed, observe, token};

pub fn sh(repo: &Repo, script: &str) -> Observed {
    let (status, observed) =
        observe(&repo.session(), script, || repo.command("sh").args(["-ec", script]).status().unwrap());
    assert!(status.success());
    observed
}

fn paths(observed: &Observed) -> Vec<&str> {
    observed.outcome.changes.iter().map(|change| change.path.as_str()).collect()
}

pub fn undo(repo: &Repo) {
    repo.session().undo(Undo::new()).unwrap();
}

#[test]
fn undo_brings_back_all_that_a_command_destroyed() {
    for repo in [
        Repo::with(&[("go.mod", "module\n"), ("a.txt", TEN_LINES), (".gitattributes", "* text=auto\n")]),
        Repo::plain(),
    ] {
        repo.put("a.txt", "uncommitted\r\nlines\n");
        repo.put("notes/untracked", "only copy");
        repo.put("notes/key", token());
        repo.put_program("run", "true");
        fs::create_dir(repo.path("empty")).unwrap();
        std::os::unix::fs::symlink("a.txt", repo.path("link")).unwrap();
        let (before, index) = (repo.files(), fs::read(repo.path(".git/index")).ok());
        let observed = sh(
            &repo,
            "rm -rf go.mod notes empty link; echo new > a.txt; chmod 600 run; mkdir -p out/deep; echo x > out/deep/x",
        );
        let after = repo.files();
        let steps = repo.session().log().unwrap();
        let (last, found) = steps.split_last().unwrap();
        assert!(last.own && last.observed && !found.is_empty() && found.iter().all(|step| !step.own));
        assert!(!repo.git_holds("only copy"));
        assert!(matches!(&observed.outcome.warnings[..], [only] if only.contains("uncommitted lines from")));
        assert!(!repo.git_holds(&token()) && !repo.git_holds("rm -rf"));
        undo(&repo);
        assert_eq!(repo.files(), before);
        repo.session().redo(Undo::new()).unwrap();
        assert_eq!((repo.files(), fs::read(repo.path(".git/index")).ok()), (after, index));
    }
}

#[test]
fn a_write_that_keeps_size_and_time_is_seen_among_many_settled_files() {
    let names: Vec<_> = (0..300).map(|number| format!("dir{}/{number}", number % 7)).collect();
    let repo = Repo::with(&names.iter().map(|name| (name.as_str(), "old")).collect::<Vec<_>>());
    // Long enough for the cache and the user's index to be trusted.
    std::thread::sleep(std::time::Duration::from_millis(2100));
    repo.status();
    assert_eq!(sh(&repo, "true").outcome.step, None);
    for content in ["new", "two"] {
        let script =
            format!("touch -r dir1/1 ../time; printf {content} > dir1/1; touch -r ../time dir1/1; touch dir2/2");
        assert_eq!(paths(&sh(&repo, &script)), ["dir1/1"]);
    }
    assert_eq!(sh(&repo, "rm -r dir*").outcome.changes.len(), 300);
    repo.session().rollback(0, Restore::new()).unwrap();
    assert_eq!(repo.status(), "");
}

#[test]
fn what_a_scan_skips_is_reported_and_never_taken_for_a_change() {
    let repo = Repo::with(&[(".gitignore", "data/\n"), ("redraft.toml", "limits.file_bytes = 30\n"), ("a", "")]);
    repo.put("data/tracked", "old");
    repo.git(&["add", "-f", "data/tracked"]);
    repo.commit("Track one");
    ["data/db", "node_modules/x", "later/kept"].iter().for_each(|path| repo.put(path, "theirs"));
    repo.put("big", "x".repeat(31));
    repo.git(&["init", "-q", "nested"]);
    let observed = sh(&repo, "mkfifo pipe; echo 1 >> big; echo new > data/tracked; echo 1 > nested/x");
    assert_eq!(paths(&observed), ["data/tracked"]);
    use UncoveredReason::*;
    assert_eq!(
        observed.uncovered.iter().map(|skipped| (skipped.path.as_str(), skipped.reason)).collect::<Vec<_>>(),
        [("big", TooLarge), ("pipe", Special), ("nested", Nested), ("node_modules", Excluded), ("data", Ignored)]
    );
    assert_eq!(paths(&sh(&repo, "echo later/ > .gitignore")), [".gitignore"]);
    repo.session().rollback(0, Restore::new()).unwrap();
    assert_eq!([repo.text("data/db"), repo.text("later/kept"), repo.text("data/tracked")], ["theirs", "theirs", "old"]);
    assert!(sh(&repo, "rm big").outcome.warnings[0].contains("big is not covered"));
    fs::remove_dir_all(repo.path("nested")).unwrap();
}

#[test]
fn a_denied_change_is_flagged_blocks_the_squash_and_can_be_undone() {
    for (script, rule) in [
        ("echo x > a.lock", "paths.deny"),
        ("echo > redraft.toml", "protected"),
        ("echo > redraft.toml; echo x > a.lock", "paths.deny"),
        ("echo A=1 > .env", "secret"),
    ] {
        let repo = Repo::with(&[("redraft.toml", "paths.deny = ['*.lock']\n")]);
        repo.session().create("fine", "").unwrap();
        sh(&repo, script);
        assert_eq!(repo.session().log().unwrap()[1].flags[0].rule, rule);
        assert_eq!(repo.session().squash(Squash::new()).unwrap_err().rule(), Some(rule));
        undo(&repo);
        repo.session().squash(Squash::new()).unwrap();
        assert_eq!(repo.status(), "");
    }
}

#[test]
fn other_sessions_steps_and_what_a_checkout_brings_are_left_out() {
    let repo = Repo::new();
    repo.git(&["switch", "-qc", "other"]);
    repo.put("brought/in", "");
    repo.commit("Other");
    repo.git(&["switch", "-q", "main"]);
    let other = repo.workspace().session("other").unwrap();
    let work = || {
        repo.change("a.txt", "two", "command");
        other.replace("a.txt", "nine", "other").unwrap();
        other.create("theirs/file", "").unwrap();
        repo.git(&["merge", "-q", "other"]);
    };
    assert_eq!(paths(&observe(&repo.session(), "", work).1), ["a.txt"]);
    undo(&repo);
    assert_eq!(repo.text("a.txt"), TEN_LINES.replace("nine", "other"));
    assert!(repo.path("brought/in").exists() && repo.path("theirs/file").exists());
}

#[test]
fn uncommitted_lines_that_a_hard_reset_destroyed_come_back() {
    let repo = Repo::new();
    repo.change("a.txt", "two", "2");
    repo.commit("Second");
    repo.change("a.txt", "nine", "mine");
    sh(&repo, "git reset -q --hard HEAD~");
    undo(&repo);
    assert_eq!(repo.text("a.txt"), TEN_LINES.replace("nine", "mine"));
}

#[test]
fn a_checkpoint_is_an_outside_step_that_undo_leaves_alone() {
    let repo = Repo::with(&[("a", "a"), ("gone", "g")]);
    repo.put("a", "changed");
    repo.put("new", "n");
    repo.put(".env", "hunter2");
    fs::remove_file(repo.path("gone")).unwrap();
    assert_eq!(paths(&repo.session().checkpoint().unwrap()), ["a", "gone", "new"]);
    assert_eq!(repo.session().checkpoint().unwrap().outcome.step, None);
    assert_eq!(code(repo.session().undo(Undo::new())), Code::NothingToUndo);
    assert_eq!((repo.git(&["show", "shadow/s:a"]).as_str(), repo.git_holds("hunter2")), ("changed", false));
    fs::remove_file(repo.path("new")).unwrap();
    repo.git(&["restore", "."]);
    repo.session().checkpoint().unwrap();
    assert_eq!(repo.git(&["diff", "main", "shadow/s"]), "");
}

#[test]
fn a_call_that_names_its_files_covers_ignored_ones_and_no_others() {
    let repo = Repo::with(&[(".gitignore", "*.local\n")]);
    repo.put("x.local", "old");
    let (session, before) = (repo.session(), repo.files());
    let scope = Scope::Files(vec!["x.local".into(), repo.path("new/deep/file")]);
    observe::begin(&session, "1", &scope, Default::default()).unwrap();
    ["x.local", "new/deep/file", "unnamed"].iter().for_each(|path| repo.put(path, "new"));
    observe::begin(&session, "1", &scope, Default::default()).unwrap();
    assert_eq!(
        paths(&observe::finish(&session, "1", &scope, &Default::default()).unwrap()),
        ["new/deep/file", "x.local"]
    );
    assert_eq!(observe::finish(&session, "1", &scope, &Default::default()).unwrap().outcome.step, None);
    undo(&repo);
    fs::remove_file(repo.path("unnamed")).unwrap();
    assert_eq!((repo.files(), repo.path(".git/redraft/scans").exists()), (before, false));
}

#[test]
fn the_command_keeps_its_input_output_and_status() {
    let repo = Repo::new();
    let output = feed(repo.redraft(&["run", "--", "sh", "-c", "tee copy; exit 7"]), b"passed");
    assert_eq!((output.status.code(), output.stdout), (Some(7), b"passed".into()));
    let (status, result) = repo.json(&["run", "sh", "-c", "echo noise; rm copy"], "");
    assert_eq!((status, result["changes"][0]["kind"].as_str()), (0, Some("deleted")));
    let (status, result) = repo.json(&["run", "--", "no-such-program"], "");
    assert_eq!((status, result["error"]["code"].as_str()), (127, Some("not_found")));
}

#[test]
fn a_signal_reaches_the_command_and_even_a_kill_leaves_no_gap() {
    for (signal, status) in [("-TERM", Some(143)), ("-KILL", None)] {
        let repo = Repo::new();
        let mut run = repo.redraft(&["run", "--", "sh", "-c", "rm a.txt; echo ready; exec cat"]);
        let mut child = run.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let input = child.stdin.take();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        assert_eq!(repo.json(&["undo"], "").1["error"]["code"], "nothing_to_undo");
        repo.command("sh").args(["-c", &format!("kill {signal} {}", child.id())]).status().unwrap();
        assert_eq!(child.wait().unwrap().code(), status);
        drop(input);
        if status.is_none() {
            assert_eq!(repo.json(&["undo"], "").1["error"]["code"], "nothing_to_undo", "nobody saw who deleted it");
            assert_eq!(repo.json(&["adopt", "a.txt"], "").0, 0);
        }
        assert_eq!(repo.json(&["revert", "1"], "").0, 0);
        assert_eq!(repo.text("a.txt"), TEN_LINES);
    }
}

#[test]
fn undo_keeps_the_only_copy_of_what_a_command_moved_out_of_an_ignored_path() {
    let repo = Repo::with(&[(".gitignore", "*.db\ndata/\n"), ("a", "saved")]);
    ["x.db", "data/rows"].iter().for_each(|path| repo.put(path, "only copy"));
    let observed = sh(&repo, "mv x.db x.bak; mv data results; mv a b; sleep 0.05; echo new > c");
    assert!(observed.outcome.warnings[0].contains("x.bak"));
    undo(&repo);
    assert_eq!((repo.status().as_str(), repo.text("results/rows").as_str()), ("?? results/\n?? x.bak\n", "only copy"));
}

#[test]
fn a_secret_that_a_command_copies_or_moves_stays_out_of_git() {
    for ignored in ["", ".env"] {
        for script in ["cp .env copy", "mv .env moved", "(cat .env; echo MORE=1) > longer"] {
            let repo = Repo::with(&[(".gitignore", ignored)]);
            repo.put(".env", "S=hunter2\n");
            sh(&repo, script);
            repo.session().checkpoint().unwrap();
            assert!(!repo.git_holds("hunter2"), "{ignored} {script}");
        }
    }
}

#[test]
fn what_an_interrupted_command_left_is_unsure_until_it_is_adopted_or_disowned() {
    let repo = Repo::new();
    let session = repo.session();
    repo.change("a.txt", "two", "mine");
    repo.put("notes", "only copy\n");
    observe::begin(&session, "1", &Scope::Tree, Default::default()).unwrap();
    repo.change("a.txt", "nine", "anyone's");
    ["later", "mine"].iter().for_each(|path| repo.put(path, "new and untracked"));
    fs::remove_file(repo.path("notes")).unwrap();
    assert_eq!(session.status().unwrap().unfinished_count, 1);
    let landed = session.squash(Squash::new()).unwrap();
    assert_eq!((landed.commit, landed.unsure), (None, ["a.txt", "later", "mine", "notes"].map(String::from).into()));
    assert!(!repo.git_holds("new and untracked"));

    session.disown(redraft::Part::new().path("mine")).unwrap();
    session.adopt(redraft::Part::new().path("a.txt").path("later").path("notes")).unwrap();
    assert!(session.status().unwrap().unsure.is_empty());
    session.revert(landed.unsure_steps[0].step, redraft::Restore::new().path("notes")).unwrap();
    session.squash(Squash::new()).unwrap();
    assert_eq!(repo.git(&["show", "main:a.txt"]), TEN_LINES.replace("nine", "anyone's"));
    assert_eq!((repo.status(), repo.text("notes")), (" M a.txt\n?? mine\n?? notes\n".into(), "only copy\n".into()));
}

#[test]
fn a_call_that_runs_redraft_itself_is_covered_to_its_end() {
    for command in ["squash", "checkpoint"] {
        let repo = Repo::new();
        let session = repo.session();
        repo.put("untracked", "only copy");
        session.create("b", "").unwrap();
        observe::begin(&session, "1", &Scope::Tree, Default::default()).unwrap();
        assert_eq!(repo.json(&["--session", "s", command], "").0, 0);
        fs::remove_file(repo.path("untracked")).unwrap();
        assert_eq!(paths(&observe::finish(&session, "1", &Scope::Tree, &Default::default()).unwrap()), ["untracked"]);
        undo(&repo);
        assert_eq!(repo.text("untracked"), "only copy");
    }
}

#[test]
fn an_interrupted_call_takes_in_a_persons_changes_only_once() {
    let repo = Repo::new();
    let session = repo.session();
    observe::begin(&session, "1", &Scope::Tree, Default::default()).unwrap();
    repo.put("by the call", "");
    assert_eq!(code(session.undo(Undo::new())), Code::NothingToUndo);
    repo.put("person's", "");
    assert_eq!(code(session.undo(Undo::new())), Code::NothingToUndo);
    assert!(observe::finish_all(&session, true).unwrap().is_empty());
    assert_eq!(
        (session.status().unwrap().unsure, observe::is_begun(&session, "1").unwrap()),
        (vec!["by the call".into()], false)
    );
}

#[test]
fn a_secret_moved_out_of_an_ignored_path_is_marked_and_in_no_step() {
    let repo = Repo::with(&[(".gitignore", "*.local\n")]);
    repo.put(".env", "S=hunter2\n");
    repo.session().with_approval().rename(".env", "x.local").unwrap();
    assert_eq!(paths(&sh(&repo, "mv x.local moved")), ["x.local"]);
    assert_eq!(code(repo.session().read("moved")), Code::ApprovalRequired);
}

const PRUNE: &str = "git reflog expire --expire=now --all; git gc -q --prune=now";

#[test]
fn a_command_that_prunes_the_commit_it_began_at_is_undone_and_what_it_purged_stays_on_disk() {
    let rewrites = [
        ("true", "purged", Some("by mistake\n")),
        ("git rm -q --cached purged", "purged", Some("by mistake\n")),
        (
            "git rm -q --cached purged; mkdir -p .git/info; echo purged >>.git/info/exclude",
            "purged",
            Some("by mistake\n"),
        ),
        ("git rm -q purged", "purged", None),
        ("echo other >purged; git add purged", "purged", Some("other\n")),
        ("echo new >added; git add added", "added", Some("new\n")),
    ];
    for (rewrite, path, left) in rewrites {
        let repo = Repo::with(&[("a.txt", TEN_LINES), ("purged", "by mistake\n")]);
        repo.put("idea", "only copy");
        let observed =
            sh(&repo, &format!("{rewrite}; git commit -q --amend -m Again; {PRUNE}; rm idea; echo x >a.txt"));
        assert_eq!(paths(&observed), ["a.txt", "idea"], "{rewrite}");
        undo(&repo);
        assert_eq!([repo.text("a.txt"), repo.text("idea")], [TEN_LINES, "only copy"], "{rewrite}");
        assert_eq!(fs::read_to_string(repo.path(path)).ok().as_deref(), left, "{rewrite}");
        repo.script("redraft checkpoint; redraft doctor; git fsck --strict");
    }
}

#[test]
fn doctor_passes_after_a_squash_is_amended_and_pruned() {
    let repo = Repo::with(&[("a.txt", TEN_LINES)]);
    repo.script(&format!("echo new | redraft create b; redraft squash; git commit -q --amend -m Again; {PRUNE}"));
    assert!(repo.script("redraft doctor").contains("All is well"));
}

#[test]
fn a_stash_that_a_command_pops_and_prunes_is_not_the_sessions() {
    let repo = Repo::with(&[("a.txt", "one\n")]);
    repo.script("echo mine >>a.txt; git stash -q; echo new | redraft create b --session s");
    let warnings = sh(&repo, &format!("git stash pop -q; {PRUNE}")).outcome.warnings;
    assert!(warnings.iter().any(|warning| warning.contains("dropped and pruned")), "{warnings:?}");
    undo(&repo);
    assert_eq!((repo.text("a.txt").as_str(), repo.path("b").exists()), ("one\nmine\n", false));
}
