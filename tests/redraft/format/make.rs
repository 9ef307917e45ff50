//! Makes the fixture of the present format.

use std::{
    fs::{self, File},
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use redraft::{
    Options, Session, Squash,
    unstable::{ConfinedPath, Disk, Effect, RealDisk, with_disk},
};
use redraft_agent::{ToolSet, Toolbox};
use serde_json::{Value, json};

use super::{
    busy::{PROPOSAL, hooked, shell_hook},
    released::{ANSWERS, fixture, put_start, shell, unpack},
};
use crate::support::{Repo, TEN_LINES, page::Page, provider::Provider, token};

/// Dies for good on the way to replacing this file.
struct DiesAt(&'static str, AtomicBool);

impl Disk for DiesAt {
    fn apply(&self, effect: Effect<'_>) -> io::Result<()> {
        let is_due = matches!(effect, Effect::Rename(_, to) | Effect::Insert(_, to) if to.path().ends_with(self.0));
        if self.1.fetch_or(is_due, Ordering::Relaxed) || is_due {
            return Err(io::Error::other("the disk is gone"));
        }
        RealDisk.apply(effect)
    }

    fn open(&self, place: &ConfinedPath) -> io::Result<File> {
        RealDisk.open(place)
    }
}

fn dying_at(repo: &Repo, folder: &str, file: &'static str) -> Session {
    let options = with_disk(Options::new(), Arc::new(DiesAt(file, AtomicBool::new(false))));
    options.open(repo.path(folder)).unwrap().session("s").unwrap()
}

/// Every file that docs/format.md lists must be there, apart from those that take a running process, a race or a long session.
fn check_coverage(repo: &Repo) {
    let manual = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/format.md")).unwrap();
    let table = manual.split("## Files").nth(1).unwrap().split("\n## ").next().unwrap();
    let cells = table.lines().filter_map(|row| row.strip_prefix("| `")?.split("` |").next());
    let is_due = |name: &&str| !["previews", "rescued", "writes"].iter().any(|rare| name.starts_with(rare));
    for name in cells.flat_map(|cell| cell.split("`, `")).filter(is_due) {
        let pattern = name.split(['<', '>', '[', ']']).step_by(2).collect::<Vec<_>>().join("*").replace("*tree*", "*");
        shell(repo, &format!("ls -d ../*/.git/redraft/{pattern}"));
    }
}

/// Adds what only the review page and the library store, and then leaves a command unfinished.
fn review_and_propose(busy: &Repo) {
    let (page, session) = (Page::serve(busy), hooked(busy));
    for action in [
        json!({"act": "looked", "step": 2}),
        json!({"act": "viewed", "key": "a.txt", "version": "v"}),
        json!({"act": "comment", "path": "a.txt", "lines": [2, 4], "removed": false, "text": "A range"}),
        json!({"act": "comment", "path": "a.txt", "lines": [1, 1], "step": 1, "removed": true, "text": "Gone"}),
    ] {
        let answer = page.act(&json!({"session": session.name(), "action": action}));
        assert!(answer.get("error").is_none(), "{answer}");
    }
    let tools = Toolbox::new(&session, ToolSet::Default);
    let proposal = tools.prepare("create_file", json!({"file_path": "proposed.txt", "file_contents": "later\n"}));
    busy.put(PROPOSAL, proposal.unwrap().token);
    shell_hook(busy, "PreToolUse");
}

/// What the commands that only look say of each session.
fn answers(repo: &Repo) -> Value {
    let ask = |words: &[&str]| {
        let (status, mut answer) = repo.json(&[words, &["--approve", "sensitive"]].concat(), "");
        assert_eq!(status, 0, "{words:?}: {answer}");
        answer.as_object_mut().unwrap().retain(|field, _| !["warnings", "disk_bytes"].contains(&field.as_str()));
        answer
    };
    let mut listed = ask(&["session", "list"]);
    listed["sessions"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|info| _ = info.as_object_mut().unwrap().remove("work_tree"));
    let mut all = vec![json!([["session", "list"], listed])];
    for info in listed["sessions"].as_array().unwrap() {
        let shows = (1..=info["step_count"].as_u64().unwrap()).map(|step| format!("show {step}"));
        for question in ["log", "log --refusals", "diff", "comments --all"].map(String::from).into_iter().chain(shows) {
            let words: Vec<_> =
                ["--session", info["name"].as_str().unwrap()].into_iter().chain(question.split(' ')).collect();
            all.push(json!([words, ask(&words)]));
        }
    }
    all.into()
}

#[test]
#[ignore = "makes the fixture of a new format"]
fn make_the_fixture() {
    let file = fixture(redraft_store::Format::Journal.newest());
    assert!(!file.exists(), "a released format's fixture must never change");
    let repo = Repo::unborn(&[]);
    put_start(&repo);
    repo.commit("Start");
    shell(&repo, "cp -a . ../landing; cp -a . ../busy");
    let provider =
        Provider::replying(&TEN_LINES.replace("two", "2").replace("six", "5.5\nsix").replace("ten", "drift"));
    let (url, token) = (provider.url(), token());
    shell(&repo, &format!("export MORPH_API_KEY=test MORPH_BASE_URL={url} TOKEN={token}\n{}", include_str!("make.sh")));

    let mut last = dying_at(&repo, "", "b.txt").transaction();
    last.replace("a.txt", "nine", "9").unwrap();
    last.create("b.txt", "bee\n").unwrap();
    last.commit().unwrap_err();
    dying_at(&repo, "../landing", ".git/index").squash(Squash::new()).unwrap_err();
    review_and_propose(&Repo { root: repo.root.with_file_name("busy"), home: tempfile::tempdir().unwrap() });
    check_coverage(&repo);

    // Git links a work tree by absolute paths, which `unpack` writes again.
    shell(&repo, "echo | tee ../*/.git/worktrees/*/gitdir ../*.sessions/*/.git ../linked/.git");
    shell(&repo, "! grep -rF \"$HOME\" \"$HOME\" >&2");
    let pack =
        format!("tar --owner=0 --group=0 --numeric-owner --sort=name --mtime=@0 -C .. -czf '{}' .", file.display());
    shell(&repo, &pack);
    repo.put(ANSWERS, format!("{:#}\n", answers(&unpack(redraft_store::Format::Journal.newest()))));
    shell(&repo, &pack);
    shell(&repo, "rm -rf .git");
}
