//! What decides a later result is stored with its step, and does not rest on a file's times.

use std::fs;

use redraft::{
    Code, Gc, Undo,
    unstable::{self, observe},
};
use redraft_store::{STATE_FILES, Sort, StateFile};

use crate::support::{Repo, TEN_LINES, code};

const COMMIT_POINT: &str = "refs/shadow/b";

#[test]
fn a_step_that_died_at_its_commit_point_is_what_a_bare_undo_takes_back() {
    let repo = Repo::new();
    repo.workspace().session("a").unwrap().create("first", "").unwrap();
    assert_eq!(code(repo.dying_after(COMMIT_POINT).session("b").unwrap().create("second", "")), Code::Io);
    assert_eq!(repo.workspace().current_session().undo(Undo::new()).unwrap().session, "b");
    assert_eq!(repo.status(), "?? first\n");
}

#[test]
fn a_step_that_died_during_a_command_is_not_the_commands() {
    let repo = Repo::new();
    let observation = repo.session().observe("make").unwrap();
    repo.change("a.txt", "one", "1");
    assert_eq!(code(repo.dying_after(COMMIT_POINT).session("b").unwrap().replace("a.txt", "ten", "10")), Code::Io);
    observation.finish().unwrap();
    repo.session().undo(Undo::new()).unwrap();
    assert_eq!(repo.text("a.txt"), TEN_LINES.replace("ten", "10"));
}

#[test]
fn nor_is_a_step_whose_session_has_expired_since() {
    let (repo, other) = (Repo::new(), |repo: &Repo| repo.workspace().session("b").unwrap());
    let observation = repo.session().observe("make").unwrap();
    other(&repo).replace("a.txt", "ten", "10").unwrap();
    other(&repo).discard().unwrap();
    assert_eq!(repo.workspace().gc(Gc::new().keep_days(0)).unwrap().expired, ["b"]);
    assert_eq!(observation.finish().unwrap().outcome.step, None);
}

#[test]
fn a_tools_write_that_died_counts_as_seen_and_a_later_save_does_not() {
    let repo = Repo::new();
    let tools = unstable::for_tools(&repo.workspace().session("b").unwrap());
    tools.read("a.txt").unwrap();
    let dying = unstable::for_tools(&repo.dying_after("a.txt").session("b").unwrap());
    assert_eq!(code(dying.write("a.txt", "first\n")), Code::Io);
    tools.write("a.txt", "second\n").unwrap();

    fs::remove_dir_all(repo.path(".git/redraft/seen")).unwrap();
    repo.put("a.txt", "mine\n");
    assert_eq!(code(tools.write("a.txt", "third\n")), Code::Stale);
}

#[test]
fn what_was_ignored_stays_out_of_git_without_the_scans_cache() {
    let repo = Repo::with(&[(".gitignore", "*.db\n")]);
    repo.put("local.db", "private rows");
    repo.session().checkpoint().unwrap();
    fs::remove_dir_all(repo.path(".git/redraft/scans")).unwrap();
    repo.put(".gitignore", "");
    repo.session().checkpoint().unwrap();
    assert!(!repo.git_holds("private rows"));
}

#[test]
fn the_times_of_redrafts_own_files_decide_nothing() {
    for time in ["200001010000", "209901010000"] {
        let repo = Repo::with(&[(".gitignore", "*.db\n")]);
        let touch_all = || {
            assert!(
                repo.command("find")
                    .args([".git/redraft", "-exec", "touch", "-t", time, "{}", "+"])
                    .status()
                    .unwrap()
                    .success()
            )
        };
        repo.put("only.db", "the only copy");
        repo.session().with_request_id("1").create("a", "").unwrap();
        observe::begin(
            &repo.session(),
            "call",
            &observe::Scope::Tree,
            observe::Beginning { description: "mv", ..Default::default() },
        )
        .unwrap();
        touch_all();
        std::thread::sleep(std::time::Duration::from_millis(20));
        fs::rename(repo.path("only.db"), repo.path("moved")).unwrap();
        repo.put("made", "by the command");
        let changes = observe::finish(&repo.session(), "call", &observe::Scope::Tree, &Default::default())
            .unwrap()
            .outcome
            .changes;
        assert_eq!(changes.iter().map(|change| &change.path).collect::<Vec<_>>(), ["made", "only.db"], "{time}");
        touch_all();
        repo.workspace().gc(Gc::new()).unwrap();
        assert!(repo.session().has_made("1").unwrap());
    }
}

#[test]
fn the_manual_gives_each_file_the_sort_that_the_code_does() {
    let manual = include_str!("../../docs/format.md");
    let table = manual.split("## Files").nth(1).unwrap().split("\n## ").next().unwrap();
    let mut listed = std::collections::BTreeSet::new();
    for row in table.lines().filter(|row| row.starts_with("| `")) {
        let cells: Vec<_> = row.split(" | ").collect();
        for name in cells[0].split('`').skip(1).step_by(2).filter(|name| !name.starts_with("../")) {
            let file = StateFile::of(name).unwrap_or_else(|| panic!("{name} is not in the table"));
            let sort = match file.sort {
                Sort::Record => "Record",
                Sort::Note => "Note",
                Sort::Cache => "Cache",
            };
            assert_eq!(cells[1], sort, "{name}");
            listed.insert(file.prefix);
        }
    }
    let written = STATE_FILES.iter().filter(|file| file.lifetime != redraft_store::Lifetime::Format1);
    assert_eq!(listed, written.map(|file| file.prefix).collect());
}
