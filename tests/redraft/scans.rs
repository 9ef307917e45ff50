//! A scan that passes over what seems unchanged still finds every change.

use std::{
    collections::BTreeSet,
    fs,
    process::{Child, Stdio},
    time::Duration,
};

use serde_json::Value;

use crate::support::{Repo, is_installed, json};

/// Each in a folder of its own, so that no other gives it away.
const CHANGES: [(&str, &[&str]); 11] = [
    ("echo more >> 0/in/deep/1", &["0/in/deep/1"]),
    ("t=$(stat -c %y 1/in/1); echo 9 9 > 1/in/1; touch -d \"$t\" 1/in/1", &["1/in/1"]),
    ("echo new > 2/in/deep/new", &["2/in/deep/new"]),
    ("rm 3/in/deep/2", &["3/in/deep/2"]),
    ("chmod +x 4/in/1", &["4/in/1"]),
    ("rm -r 5/in/deep", &["5/in/deep/1", "5/in/deep/2", "5/in/deep/3"]),
    ("mkdir -p 6/in/a/b; echo new > 6/in/a/b/c", &["6/in/a/b/c"]),
    ("rm 7/in/1; mkdir 7/in/1; echo new > 7/in/1/a", &["7/in/1", "7/in/1/a"]),
    ("mv 8/in/deep x; mv 9/in/deep 8/in/deep; mv x 9/in/deep", &["8/in/deep/1", "9/in/deep/1"]),
    ("echo more >> 10/in.c; echo more >> 10/in0", &["10/in.c", "10/in0"]),
    ("echo more >> 11/in/untracked", &["11/in/untracked"]),
];

/// Enough files for a table, all of them old enough to be trusted by their times.
fn settled_repo() -> Repo {
    let repo = Repo::unborn(&[]);
    for dir in 0..40 {
        for (name, text) in
            [("in/1", 9), ("in/deep/1", dir), ("in/deep/2", 0), ("in/deep/3", 0), ("in.c", 0), ("in0", 0)]
        {
            repo.put(&format!("{dir}/{name}"), format!("{text} 0\n"));
        }
    }
    repo.commit("Start");
    repo.put("11/in/untracked", "a person's\n");
    repo.put("12/in/deep/out.log", "ignored\n");
    repo.put(".git/info/exclude", "*.log\n");
    std::thread::sleep(Duration::from_millis(2100));
    repo
}

/// The files in the step of this shell command.
fn run(repo: &Repo, script: &str) -> BTreeSet<String> {
    let mut command = repo.redraft(&["--json", "run", "--", "sh", "-ec", script]);
    command.env("PATH", format!("{}:{}", repo.home.path().display(), std::env::var("PATH").unwrap()));
    paths(&json(command, "").1)
}

fn paths(outcome: &Value) -> BTreeSet<String> {
    assert_eq!(outcome["ok"], true, "{outcome}");
    outcome["changes"].as_array().unwrap().iter().map(|change| change["path"].as_str().unwrap().into()).collect()
}

fn assert_finds_every_change(repo: &Repo, first: &str) {
    assert_eq!(run(repo, "true"), BTreeSet::new());
    let (before, script) = (repo.files(), CHANGES.map(|(script, _)| script).join("\n"));
    let expected: BTreeSet<_> = CHANGES.iter().flat_map(|(_, paths)| *paths).map(|path| path.to_string()).collect();
    let found = run(repo, &format!("{first}\n{script}"));
    assert_eq!(found.iter().filter(|path| *path != "5/in/deep").cloned().collect::<BTreeSet<_>>(), expected);
    assert_eq!(repo.json(&["undo"], "").0, 0);
    assert_eq!(repo.files(), before);
}

#[test]
fn folders_that_are_not_listed_again_hide_no_change() {
    assert_finds_every_change(&settled_repo(), "");
}

/// A Watchman of the test's own, behind the hook that comes with Git.
struct Watchman(Child);

impl Watchman {
    fn start(repo: &Repo) -> Self {
        let (home, program) = (repo.home.path().display(), repo.shell().args(["-c", "command -v watchman"]).output());
        let program = String::from_utf8(program.unwrap().stdout).unwrap();
        let files = format!("-U {home}/socket -o {home}/log --pidfile {home}/pid -n --no-spawn --no-local");
        repo.put_program("../watchman", &format!("#!/bin/sh\nexec {} {files} \"$@\"\n", program.trim()));
        let server = Self(repo.command(repo.path("../watchman")).arg("-f").stderr(Stdio::null()).spawn().unwrap());
        let is_watching =
            || repo.command(repo.path("../watchman")).args(["watch", "."]).output().unwrap().status.success();
        assert!((0..200).any(|_| is_watching() || (std::thread::sleep(Duration::from_millis(50)), false).1));
        repo.git(&["init", "-q", "../stock"]);
        // Or a `git` that calls the hook would start a Watchman that nothing stops.
        let hook = format!("#!/bin/sh\nPATH={home}:$PATH exec ../stock/.git/hooks/fsmonitor-watchman.sample \"$@\"\n");
        repo.put_program("../monitor", &hook);
        repo.git(&["config", "core.fsmonitor", "../monitor"]);
        server
    }
}

impl Drop for Watchman {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

#[test]
fn watchman_hides_no_change_even_if_it_loses_track() {
    if !is_installed("watchman") {
        return;
    }
    for first in ["", "watchman watch-del . >/dev/null; trap 'watchman watch . >/dev/null' EXIT"] {
        let repo = settled_repo();
        let _server = Watchman::start(&repo);
        assert_finds_every_change(&repo, first);
        let notes = fs::read_dir(repo.path(".git/redraft/scans")).unwrap();
        assert!(notes.map(|note| fs::read_to_string(note.unwrap().path()).unwrap()).any(|text| text.contains("\"c:")));
    }
}

#[test]
fn a_monitor_is_believed_only_while_its_answer_can_be_complete() {
    let repo = settled_repo();
    repo.put_program("../monitor", "#!/bin/sh\n. ../answer\n");
    repo.git(&["config", "core.fsmonitor", "../monitor"]);
    let quiet = r"printf 'token\000'";
    for (dir, (answer, also, is_found)) in [
        (quiet, "", false),
        (r"printf 'token\000DIR/in/deep/1\000'", "", true),
        (r"printf 'token\000/\000'", "", true),
        (r"printf 'token\000DIR/\000'", "", true),
        (r"printf 'token\000.gitignore\000'", "", true),
        (r"printf 'token\000'; exit 1", "", true),
        ("", "", true),
        (quiet, "echo '*.tmp' >> .git/info/exclude", true),
    ]
    .into_iter()
    .enumerate()
    {
        // A scan of everything, so that the last case's change is not taken for this one's.
        repo.put("../answer", r"printf 'token\000/\000'");
        run(&repo, "true");
        repo.put("../answer", answer.replace("DIR", &dir.to_string()));
        let found = run(&repo, &format!("echo more >> {dir}/in/deep/1\n{also}"));
        assert_eq!(found.contains(&format!("{dir}/in/deep/1")), is_found, "{answer} {also}");
    }
}

#[test]
fn a_file_whose_ignore_rule_has_gone_is_seen_in_a_folder_that_has_not_changed() {
    let repo = settled_repo();
    let is_uncovered = || repo.json(&["checkpoint"], "").1["uncovered"].to_string().contains("out.log");
    assert!(is_uncovered());
    repo.put(".git/info/exclude", "");
    assert!(!is_uncovered());
}

#[test]
fn a_folder_that_watchman_is_told_to_ignore_is_scanned() {
    let repo = settled_repo();
    repo.put(".watchmanconfig", r#"{"ignore_dirs": ["1/in", "2/"], "ignore_vcs": ["3"]}"#);
    repo.put_program("../monitor", "#!/bin/sh\nprintf 'token\\000'\n");
    repo.git(&["config", "core.fsmonitor", "../monitor"]);
    run(&repo, "true");
    let found = run(&repo, "for dir in 0 1 2 3; do echo more >> $dir/in/deep/1; done");
    assert_eq!(Vec::from_iter(found), ["1/in/deep/1", "2/in/deep/1", "3/in/deep/1"]);
}

#[test]
fn a_persons_write_that_the_monitor_missed_is_not_the_next_commands() {
    let repo = settled_repo();
    repo.put_program("../monitor", "#!/bin/sh\nprintf 'token\\000'\n");
    repo.git(&["config", "core.fsmonitor", "../monitor"]);
    run(&repo, "true");
    fs::write(repo.path("1/in/1"), "a person's\n").unwrap();
    std::thread::sleep(Duration::from_millis(20));
    // A new rule has the second scan look everywhere.
    let found = run(&repo, "echo '*.tmp' >> .git/info/exclude; echo more >> 2/in/1");
    assert_eq!(Vec::from_iter(found), ["2/in/1"]);
    assert_eq!((repo.json(&["undo"], "").0, repo.text("1/in/1").as_str()), (0, "a person's\n"));
}
