//! Merging and verifying, parsing aside: the file's name has no grammar.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use redraft_text::lazy;

const NAME: &str = "bench.m";
const MARKER: &str = "// ... existing code ...\n";

struct Case {
    original: String,
    edit: String,
    reply: String,
}

/// Changes every `stride`th line of a file, and shows `context` lines on either side of each.
fn case(count: usize, stride: usize, context: usize, line: fn(usize) -> String, change: fn(&str) -> String) -> Case {
    let before: Vec<String> = (0..count).map(line).collect();
    let mut after = before.clone();
    let mut edit = MARKER.to_owned();
    for at in (stride / 2..count).step_by(stride) {
        after[at] = change(&before[at]);
        edit += &(after[at.saturating_sub(context)..count.min(at + context + 1)].concat() + MARKER);
    }
    Case { original: before.concat(), edit, reply: after.concat() }
}

fn rewrite(line: &str) -> String {
    line.replace(");", ", checked);")
}

fn insert(line: &str) -> String {
    format!("{line}    report();\n")
}

fn distinct(at: usize) -> String {
    format!("    total_{at} = combine(total_{}, input_{at});\n", at / 2)
}

fn same(_: usize) -> String {
    "    total = combine(total, input);\n".to_owned()
}

fn lazy_edits(criterion: &mut Criterion) {
    for count in [1_000, 10_000] {
        let cases = [
            ("three hunks", case(count, count / 3, 2, distinct, rewrite)),
            ("three hunks, no context", case(count, count / 3, 0, distinct, rewrite)),
            ("a hunk every 20 lines", case(count, 20, 2, distinct, rewrite)),
            ("the whole file", case(count, count, count, distinct, rewrite)),
            ("same lines, one hunk", case(count, count, 2, same, insert)),
            ("same lines, a hunk every 20", case(count, 20, 2, same, insert)),
            ("same lines, the whole file", case(count, count, count, same, insert)),
        ];
        for (label, Case { original, edit, reply }) in &cases {
            let merge = || lazy::merge(NAME, black_box(original.as_bytes()), edit);
            let verify = || lazy::verify(NAME, black_box(original.as_bytes()), edit, reply);
            // Where every line is the same, a refusal is a fair answer, and must be as quick.
            for result in [merge(), verify()] {
                assert!(
                    result.map_or(label.starts_with("same"), |merged| merged.content == reply.as_bytes()),
                    "{label}"
                );
            }
            let mut group = criterion.benchmark_group(*label);
            group.bench_function(BenchmarkId::new("merge", count), |bencher| bencher.iter(merge));
            group.bench_function(BenchmarkId::new("verify", count), |bencher| bencher.iter(verify));
        }
    }
}

criterion_group!(benches, lazy_edits);
criterion_main!(benches);
