//! Redraft beside its peers, as a table. `docs/performance.md` has the method.
//!
//!     cargo bench --bench compare -- [--edits] [--commands] [--status] [--landing] [--sessions] [TREE]
//!
//! TREE is a scratch copy of a large source tree, which is made a repository and edited. Without it, both trees are
//! small. Each flag chooses a part, and without any, all are run.

mod growth;
mod measure;
mod tree;

use measure::{Times, side, time};
use redraft::{Durability::*, Squash, Undo};
use serde_json::json;
use tree::Tree;

const REDRAFT: &str = env!("CARGO_BIN_EXE_redraft");
/// Six levels deep, and through the widest directories, if the tree is Linux.
const FOLDER: &str = "drivers/net/ethernet/intel/ice";

const PARTS: [&str; 5] = ["--edits", "--commands", "--status", "--landing", "--sessions"];
const RATIOS: [(&str, &str); 27] = [
    ("git add and commit", "library edit"),
    ("Git plumbing", "library edit"),
    ("jj snapshot", "library edit"),
    ("library edit", "durable write"),
    ("library edit without syncs", "durable write"),
    ("git add and commit", "CLI edit"),
    ("library edit", "library edit, small tree"),
    ("git add and commit, small tree", "library edit, small tree"),
    ("Git plumbing, small tree", "library edit, small tree"),
    ("undo", "library edit"),
    ("100-file transaction", "library edit"),
    ("squash of 1,000 steps", "git add and commit of 100 files"),
    ("squash of one file of 1,000 steps", "git add and commit of one file"),
    ("squash of one file of 1,000 steps, small tree", "git add and commit of one file, small tree"),
    ("why", "git blame -L"),
    ("why, small tree", "git blame -L, small tree"),
    ("warm scan", "git status"),
    ("hooks of a command that writes", "git status"),
    ("hooks of a command that writes, with Watchman", "git status"),
    ("hooks of a command that writes, with Watchman", "git status, with Watchman"),
    ("status at 3,000 steps", "status at 300 steps"),
    ("status beside 300 sessions", "status beside 30 sessions"),
    ("edit beside 1,000 closed sessions", "edit beside none"),
    ("edit after 10,000 steps", "edit after 10 steps"),
    ("CLI edit", "library edit"),
    ("hooks of a command that reads", "CLI edit"),
    ("hooks of an edit tool", "CLI edit"),
];

fn main() {
    let has = |flag: &str| std::env::args().any(|argument| argument == flag);
    if !has("--bench") {
        return;
    }
    // The system's temporary directory is often in memory, where a sync costs nothing.
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let generated = |name: &str| Tree::generated(&scratch.path().join(name), FOLDER);
    let given = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let (small, large) =
        (generated("small"), given.map_or_else(|| generated("large"), |root| Tree::commit(root.as_ref(), FOLDER)));
    println!("Files: {}\n", large.run("git", &["ls-files"]).lines().count());

    println!("| Side | Runs | Median, ms | 99th percentile, ms |\n|---|---|---|---|");
    let (mut times, mut notes) = (Times::default(), Vec::new());
    let wants = |part| has(part) || !PARTS.into_iter().any(has);
    if wants("--edits") {
        edits(&mut times, &large, &small);
        notes.extend(peak_memory(&large).into_iter().chain(flushes(&large)));
    }
    if wants("--commands") {
        commands(&mut times, &large);
    }
    if wants("--status") {
        growth::status(&mut times, &generated);
        notes.extend(growth::publish(&generated("published")));
    }
    if wants("--landing") {
        parts(
            &mut times,
            &large,
            ["squash of one file of 1,000 steps", "git add and commit of one file", "why", "git blame -L"],
        );
        parts(
            &mut times,
            &small,
            [
                "squash of one file of 1,000 steps, small tree",
                "git add and commit of one file, small tree",
                "why, small tree",
                "git blame -L, small tree",
            ],
        );
    }
    if wants("--sessions") {
        squashes(&mut times, &large);
        growth::closed_sessions(&mut times, &generated("crowded"), &generated("empty"));
        notes.push(growth::long_session(&mut times, &large));
    }
    println!("\n| This | Over this | Ratio |\n|---|---|---|");
    for (over, under) in RATIOS {
        times.ratio(over, under).into_iter().for_each(|ratio| println!("| {over} | {under} | {ratio:.2} |"));
    }
    notes.iter().for_each(|note| println!("\n{note}"));
}

fn edits(times: &mut Times, large: &Tree, small: &Tree) {
    let [session, in_small] = [large, small].map(|tree| tree.session("library", Full));
    let relaxed = large.session("library", Relaxed);
    let saved = |tree: &Tree, number, record: &dyn Fn() -> f64| time(|| tree.save(103, number)) + record();
    let mut sides = vec![
        side("library edit", 60, |number| large.library_edit(&session, 100, number)),
        side("library edit without syncs", 60, |number| large.library_edit(&relaxed, 100, number)),
        side("durable write", 60, |number| large.durable_write(101, number)),
        side("CLI edit", 25, |number| large.cli_edit(102, number)),
        side("hooks of a command that reads", 25, |number| {
            large.hooks("Bash", json!({"command": format!("grep -c {number} {} | head", large.file(102))}), || ())
        }),
        side("hooks of an edit tool", 25, |number| {
            let input = json!({"file_path": large.file(106), "old_string": large.mark(106), "new_string": format!("<{number}>")});
            large.hooks("Edit", input, || large.save(106, number))
        }),
        side("library edit, small tree", 60, |number| small.library_edit(&in_small, 100, number)),
        side("undo", 25, |number| {
            large.library_edit(&session, 100, number);
            time(|| session.undo(Undo::new()).unwrap())
        }),
        side("100-file transaction", 3, |number| {
            let marks: Vec<_> = (0..100).map(|file| large.mark(file)).collect();
            time(|| {
                let mut transaction = session.transaction();
                for (file, old) in marks.iter().enumerate() {
                    transaction.replace(large.file(file), old, &format!("<{number} {file}>")).unwrap();
                }
                transaction.commit().unwrap()
            })
        }),
        side("git add and commit", 3, |number| saved(large, number, &|| large.add_and_commit())),
        side("Git plumbing", 3, |number| saved(large, number, &|| large.plumbing(103))),
        side("git add and commit, small tree", 5, |number| saved(small, number, &|| small.add_and_commit())),
        side("Git plumbing, small tree", 5, |number| saved(small, number, &|| small.plumbing(103))),
    ];
    if large.has_jj {
        let snapshot = || time(|| large.run("jj", &["util", "snapshot"]));
        snapshot();
        sides.push(side("jj snapshot", 3, move |number| saved(large, number, &snapshot)));
    }
    times.take(5, sides);
}

fn commands(times: &mut Times, tree: &Tree) {
    tree.shell("git commit -qam Clean --allow-empty");
    let scan = |_| time(|| tree.run(REDRAFT, &["--session", "scan", "checkpoint"]));
    let status = |_| time(|| tree.run("git", &["status", "--porcelain"]));
    let command = |number| tree.hooks("Bash", json!({"command": "make generate"}), || tree.save(107, number));
    // Neither side trusts the times of a file that has only just been written.
    std::thread::sleep(std::time::Duration::from_secs(3));
    status(0);
    times.take(1, vec![side("first scan", 1, scan)]);
    let mut sides = vec![
        side("warm scan", 5, scan),
        side("git status", 5, status),
        side("hooks of a command that writes", 5, command),
    ];
    let is_watched = tree.command("watchman").args(["watch", "."]).output().is_ok_and(|ran| ran.status.success());
    if is_watched {
        // The first try after a full scan only fetches a token.
        let watched = |name, is_git: bool| {
            let call = move |number| if is_git { status(number) } else { command(number) };
            side(name, 3, move |number| {
                tree.run("git", &["config", "core.fsmonitor", ".git/hooks/fsmonitor-watchman.sample"]);
                let taken = (call(number + 1_000_000), call(number)).1;
                tree.run("git", &["config", "--unset", "core.fsmonitor"]);
                taken
            })
        };
        sides.push(watched("hooks of a command that writes, with Watchman", false));
        sides.push(watched("git status, with Watchman", true));
    }
    times.take(5, sides);
    is_watched.then(|| tree.run("watchman", &["watch-del", "."]));
}

fn squashes(times: &mut Times, tree: &Tree) {
    tree.shell("git commit -qam Clean --allow-empty");
    let squash = |number: usize| {
        // Or what the other sides left would set off a collection in the squash.
        tree.run(REDRAFT, &["gc"]);
        let session = tree.session("squashed", Relaxed);
        (0..1000).for_each(|step| _ = tree.library_edit(&session, step % 100, number * 1000 + step));
        measure::flush();
        time(|| tree.session("squashed", Full).squash(Squash::new()).unwrap().commit.unwrap())
    };
    let commit = |number: usize| {
        (0..100).for_each(|file| tree.save(file, number * 1000 + file));
        tree.add_and_commit()
    };
    times.take(7, vec![side("squash of 1,000 steps", 1, squash), side("git add and commit of 100 files", 1, commit)]);
}

/// Both sides are whole processes.
fn parts(times: &mut Times, tree: &Tree, [squash, commit, why, blame]: [&'static str; 4]) {
    tree.shell("git commit -qam Clean --allow-empty");
    let session = tree.session("parts", Relaxed);
    (0..1000).for_each(|step| _ = tree.library_edit(&session, step % 100, 7000 + step));
    tree.run(REDRAFT, &["gc"]);
    let next = std::cell::Cell::new(0);
    let land = |_| {
        let file = tree.file(next.replace(next.get() + 1));
        time(|| tree.run(REDRAFT, &["--session", "parts", "squash", &file]))
    };
    times.take(5, vec![side(squash, 3, land)]);
    // `git add .` would take the session's other files too.
    tree.run(REDRAFT, &["--session", "parts", "squash"]);
    let by_git = |number| {
        tree.save(103, 5000 + number);
        tree.add_and_commit()
    };
    times.take(5, vec![side(commit, 3, by_git)]);

    let file = tree.file(0);
    let line = tree.run("git", &["grep", "-hn", "^<", "--", &file]).split(':').next().unwrap().to_owned();
    let (place, range) = (format!("{file}:{line}"), format!("-L{line},{line}"));
    assert!(tree.run(REDRAFT, &["why", &place]).contains("parts"));
    let ask = side(why, 10, |_| time(|| tree.run(REDRAFT, &["why", &place])));
    times.take(5, vec![ask, side(blame, 10, |_| time(|| tree.run("git", &["blame", &range, "--", &file])))]);
}

fn peak_memory(tree: &Tree) -> Option<String> {
    let edit = ["--session", "cli", "replace", &tree.file(102), "--old", &tree.mark(102), "--new", "<0>"];
    Some(format!("Peak memory of a CLI edit: {:.1} MB", tree.peak_megabytes(&edit)?))
}

/// Each sync asks the device for a flush.
fn flushes(tree: &Tree) -> Option<String> {
    let edit = ["--session", "cli", "replace", &tree.file(102), "--old", &tree.mark(102), "--new", "<1>"];
    let output = tree.command("strace").args(["-f", "-e", "fsync,fdatasync", REDRAFT]).args(edit).output().ok()?;
    Some(format!("Syncs in a CLI edit: {}", String::from_utf8_lossy(&output.stderr).matches("sync(").count()))
}
