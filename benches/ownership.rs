//! What undo, blame and a rollback cost as a session and a file grow.
//!
//! `--memory` prints each one's peak of allocated bytes instead.

use std::{fs, process::Command, time::Instant};

use criterion::Criterion;
use redraft::{Durability, Options, Restore, Session, Undo, unstable};
use tempfile::TempDir;

const FILE: &str = "edited.txt";

#[global_allocator]
static MEMORY: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

/// A session that has changed one line at a time, all over the file. A person has then written at its top.
fn worked_in(lines: usize, steps: usize, is_monotonous: bool) -> (TempDir, Session) {
    let dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let line = |number| if is_monotonous { "same();\n".into() } else { format!("line({number});\n") };
    let mut text: Vec<String> = (0..lines).map(line).collect();
    fs::write(dir.path().join(FILE), text.concat()).unwrap();
    let commit = "-c user.name=Bench -c user.email=bench@example.com commit -q --no-gpg-sign -n -m Start";
    for args in ["init -q", "add .", commit] {
        assert!(Command::new("git").current_dir(&dir).args(args.split(' ')).status().unwrap().success());
    }
    let session = Options::new().durability(Durability::Relaxed).open(&dir).unwrap().current_session();
    for step in 0..steps {
        text[1 + step * 7919 % (lines - 1)] = format!("step({step});\n");
        session.write(FILE, text.concat()).unwrap();
    }
    fs::write(dir.path().join(FILE), format!("mine();\n{}", text.concat())).unwrap();
    (dir, session)
}

fn undo(criterion: &mut Criterion, steps: usize, dir: &TempDir) {
    let session = Options::new().durability(Durability::Full).open(dir).unwrap().current_session();
    let mut count = 0;
    for (name, timed) in [("edit", 0), ("undo", 1)] {
        let mut round = || {
            count += 1;
            let start = Instant::now();
            session.replace(FILE, "mine", &format!("mine{count}")).unwrap();
            let edit = start.elapsed();
            session.undo(Undo::new()).unwrap();
            [edit, start.elapsed() - edit][timed]
        };
        criterion.bench_function(&format!("{name} from step {steps}"), |it| {
            it.iter_custom(|rounds| (0..rounds).map(|_| round()).sum())
        });
    }
}

fn main() {
    let is_memory = std::env::args().any(|word| word == "--memory");
    let mut criterion =
        if is_memory { Criterion::default() } else { Criterion::default().sample_size(10).configure_from_args() };
    let sizes = [(10_000, 10), (100_000, 10), (200, 1000), (200, 10_000)];
    for ((lines, steps), is_monotonous) in [false, true].into_iter().flat_map(|same| sizes.map(|size| (size, same))) {
        let (dir, session) = worked_in(lines, steps, is_monotonous);
        let blame = || drop(unstable::blame(&session, FILE).unwrap());
        let rollback = || drop(session.with_dry_run().rollback(0, Restore::new()).unwrap());
        for (name, work) in [("blame", &blame as &dyn Fn()), ("rollback", &rollback)] {
            let name = format!("{name}, {lines} {}lines, {steps} steps", if is_monotonous { "equal " } else { "" });
            if is_memory {
                MEMORY.reset_peak_usage();
                let before = MEMORY.current_usage();
                work();
                println!("{name}: {} kB", (MEMORY.peak_usage() - before) / 1000);
            } else {
                criterion.bench_function(&name, |bencher| bencher.iter(work));
            }
        }
        if steps == 10_000 && !is_monotonous && !is_memory {
            undo(&mut criterion, 10, &worked_in(lines, 10, false).0);
            undo(&mut criterion, steps, &dir);
        }
    }
    criterion.final_summary();
}
