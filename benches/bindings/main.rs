//! What a call from Python or TypeScript costs beside the same call in Rust. Name `python`, `typescript` or both.
//!
//! Each needs a release build of its package. Without `--bench`, as under `cargo test`, it makes only a few calls.

#[path = "../support/mod.rs"]
mod support;

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::{Command, Stdio},
    time::Duration,
};

use redraft::{Durability, Options};
use redraft_agent::{ToolSet, Toolbox};
use serde_json::json;
use support::{FILE, median_ms, repository, timed};

/// The two sides take turns at this many calls, so that they meet the same disk and neither starts each call cold.
const RUN: usize = 10;

fn arguments(old: &str, new: &str) -> serde_json::Value {
    json!({"file_path": FILE, "old_str": old, "new_str": new})
}

fn interpreter(language: &str) -> Command {
    let (program, script) = if language == "python" { ("python3", "calls.py") } else { ("node", "calls.js") };
    let mut command = Command::new(program);
    command.arg(format!("{}/benches/bindings/{script}", env!("CARGO_MANIFEST_DIR")));
    command
}

fn compare(language: &str, call: &str, (durability, setting): (Durability, &str), runs: usize) {
    let (ours, theirs) = (repository(), repository());
    let session = Options::new().durability(durability).open(&ours).unwrap().current_session();
    let tools = Toolbox::new(&session, ToolSet::Default);
    let mut command = interpreter(language);
    let mut child =
        command.arg(setting).current_dir(&theirs).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();

    let (mut in_rust, mut in_other) = (Vec::new(), Vec::new());
    for first in (0..runs).map(|run| run * RUN) {
        let texts: Vec<_> = (first..first + RUN).map(|at| (format!("<{at}>"), format!("<{}>", at + 1))).collect();
        timed(&mut in_rust, || {
            for (old, new) in &texts {
                match call {
                    "edit" => drop(session.replace(FILE, old, new).unwrap()),
                    "read" => drop(session.read(FILE).unwrap()),
                    "tool" => drop(tools.call("str_replace", arguments(old, new)).unwrap()),
                    _ => drop(tools.apply(&tools.prepare("str_replace", arguments(old, new)).unwrap().token).unwrap()),
                }
            }
        });
        writeln!(child.stdin.as_ref().unwrap(), "{call} {RUN} {first}").unwrap();
        in_other.push(Duration::from_nanos(answers.next().expect("the script failed").unwrap().parse().unwrap()));
    }
    assert!(child.wait().unwrap().success());
    assert_eq!(fs::read(ours.path().join(FILE)).unwrap(), fs::read(theirs.path().join(FILE)).unwrap());
    let [rust, other] = [in_rust, in_other].map(|times| median_ms(times) / RUN as f64);
    println!("{call}, {setting}: Rust {rust:.3} ms, {language} {other:.3} ms, ratio {:.2}", other / rust);
}

fn main() {
    let runs = if std::env::args().any(|word| word == "--bench") { 200 } else { 2 };
    let (full, relaxed) = ((Durability::Full, "full"), (Durability::Relaxed, "relaxed"));
    for (call, durability) in [("edit", full), ("edit", relaxed), ("tool", full), ("proposal", full), ("read", full)] {
        let languages = std::env::args().filter(|word| word == "python" || word == "typescript");
        languages.for_each(|language| compare(&language, call, durability, runs));
    }
}
