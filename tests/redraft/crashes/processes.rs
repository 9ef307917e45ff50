//! The real binary: killed, crowded and held to a file-size limit.

use std::{
    fs,
    process::Stdio,
    thread,
    time::{Duration, Instant},
};

use redraft::Code;

use super::is_long_run;
use crate::support::{Repo, TEN_LINES, code, feed};

#[track_caller]
fn succeed(repo: &Repo, args: &[&str]) {
    let (status, result) = repo.json(args, "");
    assert_eq!(status, 0, "{args:?}: {result}");
}

fn is_mid_change(repo: &Repo) -> bool {
    let is_open = |slot| fs::read(repo.path(slot)).is_ok_and(|record| record.starts_with(b"+"));
    is_open(".git/redraft/journal-0") || is_open(".git/redraft/journal-1")
}

#[test]
fn a_kill_at_a_random_moment_leaves_all_or_nothing() {
    let repo = Repo::unborn(&[]);
    (0..12).for_each(|number| repo.put(&format!("left/{}/{number}", number % 3), number.to_string()));
    repo.commit("Start");
    let (left, started) = (repo.files(), Instant::now());
    succeed(&repo, &["--session", "s", "move", "left", "right"]);
    let (right, span) = (repo.files(), started.elapsed());
    let (mut random, mut mid_change) = (fastrand::Rng::with_seed(9), 0);
    let rounds = if is_long_run() { 600 } else { 18 };

    for round in 0..rounds {
        let (from, to) = if repo.files() == left { ("left", "right") } else { ("right", "left") };
        let moving = ["move", from, to];
        let args = [&moving[..], &["undo"], &["squash"]][round % 3];
        let mut command = repo.redraft(&[&["--session", "s"], args].concat());
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        // Most of a run is start-up, so every other kill waits for the writing to begin.
        while round % 2 == 0 && !is_mid_change(&repo) && child.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_micros(100));
        }
        thread::sleep(span.mul_f64(random.f64() * if round % 2 == 0 { 0.1 } else { 1.2 }));
        child.kill().unwrap();
        let acknowledged = child.wait().unwrap().success();
        mid_change += usize::from(is_mid_change(&repo));

        succeed(&repo, &["session", "list"]);
        let files = repo.files();
        assert!(files == left || files == right, "round {round}: {args:?} left {:?}", files.keys());
        let side = if files == left { "left" } else { "right" };
        assert!(!acknowledged || args[0] != "move" || side == to, "round {round}: an acknowledged move was lost");
        // Between archiving the name and the next step, there is no such branch.
        let tip = if repo.session().info().unwrap().is_some() { "shadow/s" } else { "main" };
        assert_eq!(repo.git(&["ls-tree", "--name-only", tip]).trim(), side, "round {round}: {args:?}");
        assert_eq!(repo.git(&["write-tree"]), repo.git(&["rev-parse", "main^{tree}"]), "round {round}: {args:?}");
    }
    println!("{rounds} kills, {mid_change} with a record open");
}

#[test]
fn eight_processes_make_sixty_four_steps_while_the_user_commits() {
    let edits = if is_long_run() { 50 } else { 8 };
    // The size stays the same, since `git add` fails on a file that anyone's save has shortened after its stat.
    let slots: Vec<String> = (0..8 * edits).map(|slot| format!("#{slot:03}")).collect();
    let repo = Repo::with(&[("shared", &slots.join("\n"))]);
    thread::scope(|scope| {
        let edit = |slot: &String| succeed(&repo, &["replace", "shared", "--old", slot, "--new", "done"]);
        let writers: Vec<_> = slots.chunks(edits).map(|own| scope.spawn(move || own.iter().for_each(edit))).collect();
        for round in (0..).take_while(|_| !writers.iter().all(|writer| writer.is_finished())) {
            repo.put("mine", format!("{round}"));
            repo.commit("Mine");
        }
    });
    assert_eq!(repo.text("shared"), vec!["done"; slots.len()].join("\n"));
    // A commit that takes all of a session's work closes it, and the next edit starts another.
    let own_steps = |info: &redraft::report::SessionInfo| {
        let range = format!("{}..shadow/{}", info.base.as_ref().unwrap(), info.name);
        repo.git(&["log", "--format=", "--numstat", &range])
    };
    let steps: String = repo.workspace().sessions().unwrap().iter().map(own_steps).collect();
    assert_eq!(steps, "1\t1\tshared\n".repeat(slots.len()));
    let mut committed: Vec<_> = repo.git(&["log", "--format=", "--name-only"]).lines().map(String::from).collect();
    committed.retain(|path| path != "mine" && path != "shared");
    assert_eq!(committed, [""; 0], "the user's `git add -A` caught a temporary file");
}

#[test]
fn the_second_writer_of_one_version_is_stale() {
    let repo = Repo::new();
    let [mut first, mut second] = ["a", "b"].map(|name| repo.workspace().session(name).unwrap().transaction());
    for (transaction, text) in [(&mut first, "first"), (&mut second, "second")] {
        transaction.read("a.txt").unwrap();
        transaction.write("a.txt", text).unwrap();
    }
    first.commit().unwrap();
    assert_eq!((code(second.commit()), repo.text("a.txt")), (Code::Stale, "first".into()));
}

#[test]
fn a_file_size_limit_leaves_the_old_content() {
    let mut random = fastrand::Rng::with_seed(1);
    // The first passes the limit as a Git object, and the second only as a file.
    for content in [(0..400_000).map(|_| random.alphanumeric()).collect(), "same\n".repeat(80_000)] {
        let repo = Repo::new();
        let before = repo.state();
        let mut limited = repo.command("sh");
        limited.args(["-c", "ulimit -f 64 && exec \"$0\" write a.txt", env!("CARGO_BIN_EXE_redraft")]);
        let output = feed(limited, content.as_bytes());
        assert!(String::from_utf8_lossy(&output.stderr).contains("nothing was changed"), "{output:?}");
        assert_eq!((repo.state(), repo.text("a.txt")), (before, TEN_LINES.into()));
        assert_eq!(repo.json(&["write", "a.txt"], &content).0, 0);
        assert_eq!(repo.text("a.txt"), content);
    }
}
