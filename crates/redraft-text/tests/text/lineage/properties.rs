//! What must hold of any versions, however they are aligned.

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use redraft_text::lineage::{Choice, Part};

use super::{landed, lineage, text, undone};

const LINES: [&str; 20] = [
    "",
    "",
    "}",
    "    }",
    "#[test]",
    "fn a() {",
    "fn b() {",
    "    if x {",
    "    } else {",
    "    one();",
    "  one();",
    "        two();",
    "    cleanup();",
    "f(a, b)",
    "f(",
    "    a,",
    "    b,",
    ")",
    "let long = line + of + words;",
    "// note",
];

/// Versions that each differ from the one before by a few insertions, removals and moves.
fn versions(count: usize) -> impl Strategy<Value = Vec<String>> {
    let some_lines = |most| prop::collection::vec(prop::sample::select(&LINES[..]), 0..most);
    let change = (0..30_usize, 0..4_usize, some_lines(4), prop::option::weighted(0.3, 0..30_usize));
    (some_lines(24), prop::collection::vec(prop::collection::vec(change, 1..4), count - 1)).prop_map(
        |(mut lines, steps)| {
            let join = |lines: &[&str]| lines.iter().map(|line| format!("{line}\n")).collect::<String>();
            let mut versions = vec![join(&lines)];
            for changes in steps {
                for (at, length, new, to) in changes {
                    let at = at % (lines.len() + 1);
                    let gone: Vec<_> = lines.splice(at..lines.len().min(at + length), new).collect();
                    to.map(|to| to % (lines.len() + 1))
                        .into_iter()
                        .for_each(|to| _ = lines.splice(to..to, gone.clone()));
                }
                versions.push(join(&lines));
            }
            versions
        },
    )
}

fn config() -> Config {
    let cases = if std::env::var_os("REDRAFT_LONG").is_some() { 4000 } else { 300 };
    Config { cases, rng_seed: RngSeed::Fixed(14), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn with_nobody_else_at_work_all_is_taken_back_and_all_lands(versions in versions(3)) {
        let versions: Vec<_> = versions.iter().map(String::as_str).collect();
        let own = lineage("aa", &versions);
        prop_assert_eq!(undone(&own, None), Some(versions[0].into()));
        prop_assert_eq!(landed(&own, versions[0], None), Some(versions[2].into()));
    }

    #[test]
    fn the_last_step_is_taken_back_exactly(versions in versions(4)) {
        let versions: Vec<_> = versions.iter().map(String::as_str).collect();
        let last = Part { versions: &|version| version == 3, lines: &[] };
        prop_assert_eq!(text(lineage("apa", &versions).take_back(last, &|_| None)), Some(versions[2].into()));
    }

    #[test]
    fn with_no_own_work_nothing_changes(versions in versions(4)) {
        let versions: Vec<_> = versions.iter().map(String::as_str).collect();
        let others = lineage("pp", &versions[..3]);
        prop_assert_eq!(undone(&others, None), Some(versions[2].into()));
        for target in [versions[0], versions[3]] {
            prop_assert_eq!(landed(&others, target, None), Some(target.into()));
        }
    }

    #[test]
    fn any_choice_settles_every_conflict(versions in versions(5)) {
        let versions: Vec<_> = versions.iter().map(String::as_str).collect();
        let mixed = lineage("apa", &versions[..4]);
        for choice in [Choice::Session, Choice::Other, Choice::Both].map(Some) {
            prop_assert!(undone(&mixed, choice).is_some() && landed(&mixed, versions[4], choice).is_some());
        }
    }
}
