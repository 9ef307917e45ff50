//! `gc` frees space, and takes nothing that anyone needs.

use std::{
    fs,
    io::{self, Write},
    process::Stdio,
    sync::{Arc, Mutex},
    time::Duration,
};

use redraft::{
    Durability, Gc, Options, Restore, Session, Squash, Undo, Workspace,
    unstable::{self, ConfinedPath, Disk, Effect, RealDisk, observe},
};
use serde_json::{Value, json};

use crate::support::Repo;

const DAY: u64 = 86_400;

fn names(repo: &Repo, dir: &str) -> Vec<String> {
    let entries = fs::read_dir(repo.path(".git").join(dir)).into_iter().flatten();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

fn sessions(repo: &Repo) -> Vec<String> {
    let mut names: Vec<_> = repo.workspace().sessions().unwrap().into_iter().map(|info| info.name).collect();
    names.sort();
    names
}

fn loose(repo: &Repo) -> usize {
    repo.git(&["count-objects"]).split(' ').next().unwrap().parse().unwrap()
}

fn approved(workspace: &Workspace, name: &str) -> Session {
    workspace.session(name).unwrap().with_approval()
}

/// Makes a session as many days older as if it had begun, and been closed, that long ago.
fn age(repo: &Repo, name: &str, days: u64) {
    let file = format!(".git/redraft/sessions/{name}.json");
    let mut record: Value = serde_json::from_str(&repo.text(&file)).unwrap();
    for field in ["started", "closed"] {
        if let Some(time) = record[field].as_u64() {
            record[field] = json!(time - days * DAY);
        }
    }
    repo.put(&file, record.to_string());
}

/// Makes the files say that they were written that many days earlier.
fn age_files(repo: &Repo, dir: &str, days: u64) {
    for file in names(repo, dir).iter().map(|name| format!(".git/{dir}/{name}")) {
        let earlier = |line: &str| {
            let mut value: Value = serde_json::from_str(line).unwrap();
            if let Some(time) = value["time"].as_u64() {
                value["time"] = json!(time - days * DAY);
            }
            format!("{value}\n")
        };
        repo.put(&file, repo.text(&file).lines().filter(|line| !line.is_empty()).map(earlier).collect::<String>());
    }
}

/// A dropped session `old` and an open one `s`, each with a private version of its own.
fn two_sessions() -> Repo {
    let repo = Repo::with(&[("a.txt", "one\n")]);
    let (old, open) = (approved(&repo.workspace(), "old"), approved(&repo.workspace(), "s"));
    observe::start_turn(&old, "key", "a prompt").unwrap();
    let in_turn = observe::in_current_turn(&unstable::for_tools(&old)).unwrap();
    in_turn.read("a.txt").unwrap();
    in_turn.with_request_id("1").create(".env.old", "OLD=1\n").unwrap();
    old.write("../outside", "").unwrap_err();
    old.discard().unwrap();
    repo.put(".env", "KEPT=1\n");
    open.delete(".env").unwrap();
    open.write("a.txt", "two\n").unwrap();
    repo
}

fn assert_open_session_is_whole(repo: &Repo) {
    assert_eq!(repo.workspace().doctor().unwrap().findings, []);
    approved(&repo.workspace(), "s").rollback(0, Restore::new()).unwrap();
    assert_eq!([repo.text("a.txt"), repo.text(".env")], ["one\n", "KEPT=1\n"]);
}

#[test]
fn an_expired_session_goes_with_all_its_files_and_a_dry_run_only_says_so() {
    let repo = two_sessions();
    repo.put(".git/redraft/observing/gone.meanwhile", "[]\n");
    let folders = ["steps", "private", "requests", "refusals", "turns", "prompts", "seen", "observing"];
    let counts = || folders.map(|folder| names(&repo, &format!("redraft/{folder}")).len());
    let before = (repo.state(), counts(), loose(&repo));
    assert_eq!(before.1, [2, 2, 1, 1, 1, 1, 1, 1]);

    let (_, dry) = repo.json(&["gc", "--keep-days", "0", "--dry-run"], "");
    assert_eq!([&dry["expired"], &dry["private_removed"]], [&json!(["old"]), &json!(1)]);
    assert_eq!((repo.state(), counts(), loose(&repo)), before);

    let (_, done) = repo.json(&["gc", "--keep-days", "0"], "");
    assert_eq!(
        [&done["expired"], &done["private_removed"], &done["warnings"]],
        [&dry["expired"], &json!(1), &Value::Null]
    );
    assert_eq!((counts(), sessions(&repo)), ([1, 1, 0, 0, 0, 0, 0, 0], vec!["s".into()]));
    assert_eq!(repo.json(&["--session", "s", "status"], "").1["disk_bytes"], done["disk_bytes"]);
    assert_open_session_is_whole(&repo);
}

#[test]
fn a_cloned_file_cannot_go_under_a_week_and_open_sessions_never_expire() {
    let repo = two_sessions();
    let expired = || repo.workspace().gc(Gc::new()).unwrap().expired;
    age(&repo, "s", 1000);
    age_files(&repo, "redraft/steps", 1000);
    age(&repo, "old", 6);
    repo.put("redraft.toml", "[gc]\nkeep_days = 0\n");
    assert!(expired().is_empty());
    age(&repo, "old", 2);
    repo.put("redraft.toml", "");
    assert!(expired().is_empty());
    repo.put("redraft.toml", "[gc]\nkeep_days = 0\n");
    assert_eq!(expired(), ["old"]);
    assert_open_session_is_whole(&repo);
}

#[test]
fn a_request_id_is_remembered_for_a_week() {
    let repo = Repo::new();
    let edit = || repo.session().with_request_id("1").write("b.txt", "b\n").unwrap().step;
    let first = edit();
    age_files(&repo, "redraft/requests", 6);
    repo.workspace().gc(Gc::new().keep_days(0)).unwrap();
    assert_eq!(edit(), first);
    age_files(&repo, "redraft/requests", 2);
    repo.workspace().gc(Gc::new()).unwrap();
    assert!(names(&repo, "redraft/requests").is_empty());
}

#[test]
fn only_objects_that_no_other_ref_reaches_are_packed_and_packs_stay_few() {
    let repo = Repo::new();
    let landed = repo.workspace().session("landed").unwrap();
    landed.create("b.txt", "landed\n").unwrap();
    landed.squash(Squash::new()).unwrap();
    repo.git(&["tag", "-am", "A tag", "v1"]);
    repo.git_with(&["hash-object", "-w", "--stdin"], b"the user's, and unreachable");
    let theirs = repo.git(&["rev-list", "--objects", "main", "v1", "--glob=refs/notes"]).lines().count() + 1;
    for round in 0..20 {
        repo.session().write("a.txt", format!("{round}\n")).unwrap();
        assert_eq!(repo.workspace().gc(Gc::new()).unwrap().warnings, [""; 0]);
        assert_eq!(loose(&repo), theirs);
        assert!(names(&repo, "objects/pack").len() <= 2 * 8);
    }
    repo.session().rollback(1, Restore::new()).unwrap();
    assert_eq!(repo.text("a.txt"), "0\n");
}

#[test]
fn damage_keeps_all_private_data() {
    for damaged in ["sessions", "steps", "requests", "observing"] {
        let repo = two_sessions();
        repo.session().with_request_id("2").write("b.txt", "b\n").unwrap();
        observe::begin(&repo.session(), "call", &observe::Scope::Files(Vec::new()), Default::default()).unwrap();
        for name in names(&repo, &format!("redraft/{damaged}")) {
            repo.put(&format!(".git/redraft/{damaged}/{name}"), "{");
        }
        let collected = repo.workspace().gc(Gc::new().keep_days(0)).unwrap();
        assert!(collected.warnings[0].contains("all private data was kept"), "{damaged}");
        assert_eq!(names(&repo, "redraft/private").len(), 2, "{damaged}");
    }
}

#[test]
fn a_session_that_lost_its_record_keeps_its_log_and_versions() {
    let repo = two_sessions();
    let record = repo.text(".git/redraft/sessions/s.json");
    fs::remove_file(repo.path(".git/redraft/sessions/s.json")).unwrap();
    age_files(&repo, "redraft/steps", 1000);
    assert_eq!(repo.workspace().gc(Gc::new().keep_days(0)).unwrap().expired, ["old"]);
    repo.put(".git/redraft/sessions/s.json", record);
    assert_open_session_is_whole(&repo);
}

#[test]
fn what_a_running_command_deletes_can_be_brought_back_after_gc() {
    let repo = two_sessions();
    // Enough for the snapshot to get a table.
    (0..300).for_each(|number| repo.put(&format!("many/{number}/.env"), format!("N={number}\n")));
    let (session, files) = (approved(&repo.workspace(), "s"), repo.files());
    session.checkpoint().unwrap();
    assert!(repo.workspace().gc(Gc::new()).unwrap().private_removed >= 300);
    let work = || {
        fs::remove_dir_all(repo.path("many")).unwrap();
        repo.workspace().gc(Gc::new().keep_days(0)).unwrap()
    };
    assert_eq!(crate::support::observe(&session, "remove", work).0.warnings, [""; 0]);
    session.undo(Undo::new()).unwrap();
    assert_eq!(repo.files(), files);
}

/// Does nothing after a number of effects, as if the process had died, and notes those before.
struct Dying(usize, Mutex<Vec<String>>);

impl Disk for Dying {
    fn apply(&self, effect: Effect<'_>) -> io::Result<()> {
        let mut done = self.1.lock().unwrap();
        done.push(format!("{effect:?}"));
        if done.len() > self.0 { Err(io::Error::other("killed")) } else { RealDisk.apply(effect) }
    }

    fn open(&self, place: &ConfinedPath) -> io::Result<fs::File> {
        RealDisk.open(place)
    }
}

#[test]
fn a_gc_that_dies_anywhere_leaves_all_usable_and_the_next_one_finishes() {
    for effects in 0.. {
        let (repo, disk) = (two_sessions(), Arc::new(Dying(effects, Mutex::default())));
        let options = unstable::with_disk(Options::new().durability(Durability::Full), disk.clone());
        let _ = options.open(&repo.root).unwrap().gc(Gc::new().keep_days(0));
        assert_open_session_is_whole(&repo);
        age_files(&repo, "redraft/steps", 2);
        assert_eq!(repo.workspace().gc(Gc::new().keep_days(0)).unwrap().warnings, [""; 0]);
        assert_eq!((sessions(&repo).len(), names(&repo, "redraft/private").len()), (1, 1), "after {effects}");
        let done = disk.1.lock().unwrap();
        if done.len() <= effects {
            let first = |verb, part| done.iter().position(|it| it.starts_with(verb) && it.contains(part)).unwrap();
            assert!(first("Sync", ".pack") < first("Remove", "/objects/"));
            break;
        }
    }
}

#[test]
fn edits_and_undos_go_on_beside_gc() {
    let repo = Repo::new();
    std::thread::scope(|scope| {
        let editor = scope.spawn(|| {
            let session = approved(&repo.workspace(), "s");
            for round in 0..60 {
                let file = ["a.txt", ".env"][round % 2];
                session.write(file, format!("{round}\n")).unwrap();
                session.write(file, "mistake\n").unwrap();
                session.undo(Undo::new()).unwrap();
                assert_eq!(repo.text(file), format!("{round}\n"));
            }
        });
        while !editor.is_finished() {
            assert_eq!(repo.workspace().gc(Gc::new().keep_days(0)).unwrap().warnings, [""; 0]);
        }
    });
    assert_eq!(repo.workspace().doctor().unwrap().findings, []);
}

#[test]
fn it_works_in_plain_folders_and_other_formats() {
    for repo in [Repo::plain(), Repo::unborn(&["--object-format=sha256"])] {
        let old = repo.workspace().session("old").unwrap();
        old.create("old.txt", "old\n").unwrap();
        old.discard().unwrap();
        ["one\n", "two\n"].iter().for_each(|text| _ = repo.session().write("a.txt", *text).unwrap());
        let collected = repo.workspace().gc(Gc::new().keep_days(0)).unwrap();
        assert_eq!((collected.expired.len(), collected.objects_packed, collected.warnings), (1, 6, vec![]));
        repo.session().undo(Undo::new()).unwrap();
        assert_eq!(repo.text("a.txt"), "one\n");
    }
}

fn overdue() -> Repo {
    let repo = two_sessions();
    age(&repo, "old", 31);
    repo.put(".git/redraft/gc", "[0,0]\n");
    repo
}

#[test]
fn squash_and_drop_collect_when_it_is_due_even_without_git() {
    for command in [&["squash"][..], &["session", "drop"]] {
        let repo = overdue();
        let mut redraft = repo.redraft(&[&["--json", "--session", "s"], command].concat());
        redraft.env("PATH", "");
        let (status, result) = crate::support::json(redraft, "");
        assert!(status == 0 && result["warnings"].to_string().contains("the git program is needed"), "{result}");
        assert_eq!((sessions(&repo).len(), names(&repo, "redraft/private").len()), (1, 1));

        age(&repo, "s", 31);
        let next = repo.workspace().session("next").unwrap();
        next.start().and_then(|_| next.discard()).unwrap();
        assert_eq!(sessions(&repo), ["next", "s"], "it is not due again yet");
    }
}

#[test]
fn an_idle_server_collects() {
    let repo = overdue();
    let mut server = repo.redraft(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    for message in [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "status"}}),
    ] {
        writeln!(server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }
    let mut polls = (0..600).inspect(|_| std::thread::sleep(Duration::from_millis(100)));
    polls.find(|_| !repo.text(".git/redraft/gc").starts_with("[0,"));
    drop(server.stdin.take());
    server.wait().unwrap();
    assert_eq!(sessions(&repo), ["s"]);
}

#[test]
fn a_small_edit_of_a_20_kb_file_costs_under_2_kb() {
    const STEPS: u64 = 1000;
    let mut random = fastrand::Rng::with_seed(1);
    let mut line = || format!("let value_{:08x} = call({:010});\n", random.u32(..), random.u32(..));
    let mut lines: Vec<_> = (0..525).map(|_| line()).collect();
    let repo = Repo::with(&[("src/a.rs", &lines.concat())]);
    let session = Options::new().durability(Durability::Relaxed).open(&repo.root).unwrap().session("s").unwrap();
    for step in 0..STEPS as usize {
        lines[step * 37 % 525] = line();
        session.write("src/a.rs", lines.concat()).unwrap();
    }
    let before = unstable::disk_bytes(&repo.workspace()).unwrap();
    // Loose objects are counted in a few directories, so these stand for the many more that make a collection due.
    (0..200).for_each(|number| repo.put(&format!(".git/objects/17/tmp_obj_{number}"), ""));
    session.discard().unwrap();
    let after = unstable::disk_bytes(&repo.workspace()).unwrap();
    println!("{} bytes a step before, and {} after", before / STEPS, after / STEPS);
    assert!(before / STEPS > 8000 && (500..=2000).contains(&(after / STEPS)));
}

#[test]
fn the_longest_age_of_any_work_tree_holds_and_a_persons_commit_keeps_its_branch() {
    let repo = Repo::new();
    repo.session().create("b", "").unwrap();
    repo.session().discard().unwrap();
    age(&repo, "s", 40);
    repo.put("redraft.toml", "gc.keep_days = 3650");
    repo.git(&["worktree", "add", "-q", "../linked"]);
    assert!(Workspace::open(repo.path("../linked")).unwrap().gc(Gc::new()).unwrap().expired.is_empty());

    let own = repo.git(&["commit-tree", "-p", "shadow/s", "-m", "Mine", "HEAD^{tree}"]);
    repo.git(&["update-ref", "refs/shadow/s", own.trim()]);
    assert!(repo.workspace().gc(Gc::new().keep_days(0)).unwrap().expired.is_empty());
}

#[test]
fn pruning_a_plain_folder_leaves_no_second_copy_of_a_pack() {
    let repo = Repo::plain();
    repo.put("big", (0..200_000).map(|_| fastrand::u8(..)).collect::<Vec<_>>());
    repo.session().delete("big").unwrap();
    repo.workspace().gc(Gc::new()).unwrap();
    repo.session().discard().unwrap();
    repo.workspace().gc(Gc::new().keep_days(0)).unwrap();
    let packs = fs::read_dir(repo.path(".redraft/objects/pack")).unwrap();
    assert!(packs.map(|entry| entry.unwrap().metadata().unwrap().len()).sum::<u64>() < 300_000);
}

#[test]
fn the_space_that_status_reports_follows_edits_and_gits_own_packing() {
    let repo = Repo::new();
    let session = Options::new().durability(Durability::Relaxed).open(&repo.root).unwrap().session("s").unwrap();
    let du = || {
        let output = repo.shell().args(["-c", "find .git -type f -printf '%k\\n'"]).output().unwrap().stdout;
        String::from_utf8(output).unwrap().lines().map(|size| size.parse::<f64>().unwrap() * 1024.0).sum::<f64>()
    };
    let (before, reported) = (du(), || unstable::disk_bytes(&repo.workspace()).unwrap() as f64);
    for step in 0..600 {
        session.write("a/b/c/d/e/f/g.txt", format!("{step}\n")).unwrap();
    }
    let (loose, measured) = (reported(), du() - before);
    assert!((0.95..1.05).contains(&(loose / measured)), "{loose} against {measured}");
    repo.git(&["gc", "-q"]);
    assert!(reported() < loose / 5.0);
}
