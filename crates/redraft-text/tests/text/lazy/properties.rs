use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;

fn config() -> Config {
    let cases = if std::env::var_os("REDRAFT_LONG").is_some() { 20_000 } else { 200 };
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A file, a change to it, and the lazy edit that shows the change.
#[derive(Debug)]
struct Change {
    before: Vec<String>,
    after: Vec<String>,
    edit: String,
}

fn file(lines: &[String]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

/// A statement, often one that the file has elsewhere too.
fn statement(kind: u8, id: usize) -> String {
    match kind {
        0 => "  notify(listeners);".to_owned(),
        1 => "  count += 1;".to_owned(),
        2 => format!("  store_{id}(key, value);"),
        _ => format!("  int field_{id} = read_{id}(source);"),
    }
}

/// Functions, some of which have a run of statements replaced. Either the run or its replacement may be empty.
fn change() -> impl Strategy<Value = Change> {
    let body = || prop::collection::vec(0..5_u8, 0..4);
    let function = (body(), body(), body(), prop::option::weighted(0.4, body()));
    (prop::collection::vec(function, 2..9), 2..4_usize, any::<bool>()).prop_map(
        |(functions, context, outer_markers)| {
            let (mut before, mut after, mut shown) = (Vec::new(), Vec::new(), Vec::new());
            for (id, (top, old, bottom, new)) in functions.iter().enumerate() {
                let run = |kinds: &[u8], base: usize| -> Vec<String> {
                    kinds.iter().zip(id * 100 + base..).map(|(&kind, id)| statement(kind, id)).collect()
                };
                let head = [vec![format!("void task_{id}() {{")], run(top, 0)].concat();
                let tail = [run(bottom, 20), vec!["}".to_owned()]].concat();
                before.extend([head.clone(), run(old, 10), tail.clone()].concat());
                after.extend(head);
                let start = after.len();
                after.extend(new.as_ref().map_or(run(old, 10), |new| run(new, 30)));
                shown.extend(new.as_ref().map(|_| start..after.len()));
                after.extend(tail);
            }
            // Context that lies wholly within repeated lines cannot say how many there are, so it runs on to a named one.
            let is_named = |at: &usize| after[*at].contains('_');
            for range in &mut shown {
                let start = (0..=range.start.saturating_sub(context)).rfind(is_named).unwrap_or(0);
                *range = start..range.end + context;
                range.end = (range.end - 1..after.len())
                    .find(|at| is_named(at) || after[*at] == "}")
                    .map_or(after.len(), |at| at + 1);
            }
            let is_shown = |at: usize| shown.iter().any(|range| range.contains(&at));
            let mut lines: Vec<&str> = (0..after.len()).map(|at| if is_shown(at) { &after[at] } else { "~" }).collect();
            lines.dedup_by(|a, b| *a == "~" && *b == "~");
            let edit = lines.join("\n");
            Change { edit: if outer_markers { edit } else { edit.trim_matches(['~', '\n']).to_owned() }, before, after }
        },
    )
}

/// Text made of the pieces that the merger treats specially.
fn odd_text() -> impl Strategy<Value = String> {
    let pieces = [
        "\n",
        "\n",
        "\n",
        "\r\n",
        "\r",
        " ",
        "\t",
        "a",
        "long_name = 1",
        "é",
        "{",
        "}",
        "(",
        "'",
        "\"",
        "+",
        "-",
        "~",
        "...",
        "```",
        "@@",
        "//",
        ":",
        "<p>",
        "</p>",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..60).prop_map(|pieces| pieces.concat())
}

/// The properties below would also hold if everything were refused.
#[test]
fn most_edits_are_not_refused() {
    let mut runner = TestRunner::new(config());
    let changes = std::iter::repeat_with(|| change().new_tree(&mut runner).unwrap().current());
    let (mut merged, mut verified) = (0, 0);
    for change in changes.filter(|change| change.before != change.after).take(100) {
        merged += u32::from(merge("a.m", &file(&change.before), &change.edit).is_ok());
        verified += u32::from(verify("a.m", &file(&change.before), &change.edit, &file(&change.after)).is_ok());
    }
    assert!(merged >= 70 && verified >= 90, "{merged} merged and {verified} verified of 100");
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn an_edit_merges_back_to_its_change_or_is_refused(change in change()) {
        if let Ok(merged) = merge("a.m", &file(&change.before), &change.edit) {
            prop_assert_eq!(merged, file(&change.after));
        }
    }

    #[test]
    fn a_sound_reply_is_written_as_it_is_or_refused(change in change()) {
        if let Ok(verified) = verify("a.m", &file(&change.before), &change.edit, &file(&change.after)) {
            prop_assert_eq!(verified, (file(&change.after), Vec::new()));
        }
    }

    #[test]
    fn a_damaged_reply_is_repaired_or_refused(change in change(), at: prop::sample::Index, kind in 0..6) {
        let mut reply = change.after.clone();
        // Damage to a line that recurs can be another reading of the edit, so pick one that does not.
        let unique: Vec<usize> = (0..reply.len()).filter(|&at| reply[at].contains('_')).collect();
        let at = *at.get(&unique);
        match kind {
            0 => reply.truncate(at),
            1 => drop(reply.remove(at)),
            2 => reply[at] = spell("~"),
            3 => reply[at] = reply[at].replace('_', "_x"),
            4 => reply.insert(at, reply[at].clone()),
            _ => reply[at] = reply[at].trim_start().to_owned(),
        }
        if let Ok((written, _)) = verify("a.m", &file(&change.before), &change.edit, &file(&reply)) {
            prop_assert_eq!(written, file(&change.after));
        }
    }

    #[test]
    fn odd_input_yields_only_lines_of_the_file_or_the_edit(
        name in prop::sample::select(vec!["a.m", "a.py", "a.md", "a.html", "a.json"]),
        parts in [odd_text(), odd_text(), odd_text(), odd_text(), odd_text()],
    ) {
        let [top, context, old, new, bottom] = parts.each_ref().map(|part| spell(part));
        let original = [&*top, &context, &old, &bottom].join("\n");
        let (edit, reply) = ([&*context, &new].join("\n"), [&*top, &context, &new, &bottom].join("\n"));
        let results = [merge(name, &original, &edit), verify(name, &original, &edit, &reply).map(|verified| verified.0)];
        for line in results.iter().flatten().flat_map(|written| written.lines()) {
            prop_assert!(original.contains(line.trim()) || edit.contains(line.trim()), "{line:?}");
        }
    }
}
