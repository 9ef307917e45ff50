use std::os::unix::fs::symlink;

use redraft::{Code, Restore, Undo};

use crate::support::{Repo, TEN_LINES, code};

#[test]
fn git_applies_the_net_change() {
    let repo =
        Repo::with(&[("a.txt", TEN_LINES), ("gone", "g\n"), ("run", "r"), ("crlf", "a\r\nb\r\n"), ("data", "\0old")]);
    symlink("a.txt", repo.path("link")).unwrap();
    repo.commit("Link");
    let session = repo.session();
    let mut transaction = session.transaction();
    transaction.replace("a.txt", "ten\n", "10").unwrap();
    transaction.replace("crlf", "b", "c").unwrap();
    transaction.write("data", (0..=255).collect::<Vec<u8>>()).unwrap();
    transaction.set_mode("run", 0o755).unwrap();
    ["gone", "link"].iter().for_each(|path| transaction.delete(path).unwrap());
    ["link", "with space", "新\n\"name"].iter().for_each(|path| transaction.create(path, "text\n").unwrap());
    transaction.create("empty", "").unwrap();
    transaction.commit().unwrap();
    let (files, patch) = (repo.files(), session.diff().unwrap().patch());
    session.rollback(0, Restore::new()).unwrap();
    repo.git_with(&["apply"], &patch);
    assert_eq!(
        repo.files()
            .into_iter()
            .map(|(path, (mode, bytes))| (path, (mode & !0o022, bytes)))
            .collect::<std::collections::BTreeMap<_, _>>(),
        files
    );
}

#[test]
fn the_net_change_leaves_out_a_persons_lines_and_step_diffs_do_not() {
    let repo = Repo::new();
    let session = repo.session();
    session.replace("a.txt", "one", "1").unwrap();
    repo.change("a.txt", "five", "person");
    session.replace("a.txt", "ten", "10").unwrap();
    let added = |diff: redraft::report::Diff| {
        diff.files[0].hunks().lines().filter(|line| line.starts_with('+')).collect::<String>()
    };
    assert_eq!(added(session.diff().unwrap()), "+1+10");
    assert_eq!(added(session.diff_between(0, 3).unwrap()), "+1+person+10");
    assert_eq!(added(session.diff_between(2, 1).unwrap()), "+five");
    assert_eq!(added(session.show(3).unwrap().1), "+10");
    assert_eq!(code(session.show(4)), Code::NotFound);
}

#[test]
fn the_log_is_rebuilt_from_the_commits_alone() {
    let repo = Repo::new();
    let session = repo.session().with_actor("agent\nRedraft-Step: 9").with_turn("t1");
    session.replace("a.txt", "two", "2").unwrap();
    session.create("b", "b").unwrap();
    session.undo(Undo::new()).unwrap();
    let summary = || {
        let steps = session.log().unwrap().into_iter();
        steps
            .map(|step| {
                (step.number, step.commit, step.kind, step.tool, step.actor, step.turn, step.changes[0].path.clone())
            })
            .collect::<Vec<_>>()
    };
    let before = summary();
    std::fs::remove_dir_all(repo.path(".git/redraft")).unwrap();
    assert_eq!(summary(), before);
}

#[test]
fn looking_leaves_no_trace() {
    for repo in [Repo::new(), Repo::plain()] {
        let session = repo.workspace().current_session();
        assert_eq!((session.status().unwrap().info, session.log().unwrap().len()), (None, 0));
        assert_eq!(repo.workspace().sessions().unwrap(), []);
        assert_eq!(code(session.undo(Undo::new())), Code::NothingToUndo);
        assert!(!repo.path(".git/redraft").exists() && !repo.path(".redraft").exists());
    }
}

#[test]
fn a_file_that_has_grown_past_the_limits_is_refused_unread() {
    let repo = Repo::with(&[("a", "one\n")]);
    assert_eq!(repo.json(&["create", "out.txt"], "start\n").0, 0);
    std::fs::File::options().write(true).open(repo.path("out.txt")).unwrap().set_len(300 << 20).unwrap();
    for command in [&["undo"][..], &["rollback", "0", "--force"]] {
        assert_eq!(repo.json(command, "").1["error"]["code"], "too_large");
    }
    assert_eq!(repo.path("out.txt").metadata().unwrap().len(), 300 << 20);

    std::fs::File::options().write(true).open(repo.path("out.txt")).unwrap().set_len(3 << 30).unwrap();
    assert_eq!(repo.json(&["squash"], "").1["error"]["code"], "too_large");
    let diff = repo.workspace().current_session().diff().unwrap();
    assert!(diff.files[0].entangled && diff.files[0].change.path == "out.txt");
}

#[test]
fn a_conflict_that_comes_of_a_files_length_says_so() {
    let repo = Repo::with(&[("a", "one\n")]);
    repo.session().replace("a", "one", "two").unwrap();
    repo.put("a", format!("two\n{}", "\n".repeat(500_001)));
    for command in ["undo", "squash"] {
        let (_, answer) = repo.json(&[command], "");
        assert!(answer["error"]["message"].as_str().unwrap().contains("more than 500000 lines"), "{command}");
    }
}
