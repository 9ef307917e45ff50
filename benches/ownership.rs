//! What undo, blame and a rollback cost as a session and a file grow.
//!
//! `--memory` compares peaks of allocated bytes instead of times.

use std::{fs, process::Command, time::Instant};

use criterion::Criterion;
use redraft::{Durability, Options, Restore, Session, Undo};
use tempfile::TempDir;

const FILE: &str = "edited.txt";
const GROWTH: u32 = 10;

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

/// Times `large`, and gives its median ratio to `small`. They take turns, so that an uneven machine slows both alike.
fn time_ratio(criterion: &mut Criterion, name: &str, [small, large]: [&dyn Fn(); 2]) -> Option<f64> {
    let mut ratios = Vec::new();
    let mut round = || {
        let start = Instant::now();
        (0..GROWTH).for_each(|_| small());
        let all_small = start.elapsed();
        large();
        let one_large = start.elapsed() - all_small;
        ratios.push(one_large.div_duration_f64(all_small / GROWTH));
        one_large
    };
    criterion.bench_function(name, |it| it.iter_custom(|rounds| (0..rounds).map(|_| round()).sum()));
    ratios.sort_by(f64::total_cmp);
    ratios.get(ratios.len() / 2).copied()
}

fn peak(work: &dyn Fn()) -> f64 {
    MEMORY.reset_peak_usage();
    let before = MEMORY.current_usage();
    work();
    (MEMORY.peak_usage() - before) as f64
}

fn main() {
    let is_memory = std::env::args().any(|word| word == "--memory");
    let mut criterion =
        if is_memory { Criterion::default() } else { Criterion::default().sample_size(10).configure_from_args() };
    let blame: fn(&Session) = |session| drop(session.blame(FILE).unwrap());
    let rollback: fn(&Session) = |session| drop(session.with_dry_run().rollback(0, Restore::new()).unwrap());
    let pairs = [("lines", [(10_000, 10), (100_000, 10)]), ("steps", [(200, 1000), (200, 10_000)])];
    for (is_monotonous, (grown, sizes)) in [false, true].into_iter().flat_map(|same| pairs.map(|pair| (same, pair))) {
        let [small, large] = sizes.map(|(lines, steps)| worked_in(lines, steps, is_monotonous));
        for (name, work) in [("blame", blame), ("rollback", rollback)] {
            let name = format!("{name}, ten times the {grown}{}", if is_monotonous { ", equal lines" } else { "" });
            let (small, large) = (|| work(&small.1), || work(&large.1));
            let ratio = match is_memory {
                true => Some(peak(&large) / peak(&small)),
                false => time_ratio(&mut criterion, &name, [&small, &large]),
            };
            ratio.into_iter().for_each(|ratio| println!("{name}: ratio {ratio:.1}"));
        }
        if grown == "steps" && !is_monotonous && !is_memory {
            undo(&mut criterion, 10, &worked_in(200, 10, false).0);
            undo(&mut criterion, 10_000, &large.0);
        }
    }
    criterion.final_summary();
}
