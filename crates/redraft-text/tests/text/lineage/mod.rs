mod encodings;
mod properties;
mod table;

use redraft_text::lineage::{Author, Choice, Lineage, Merged, Part};

const ALL: Part<'static> = Part { versions: &|_| true, lines: &[] };

/// `authors` has an `a` for each of the agent's versions and a `p` for each of a person's, after the first.
fn lineage(authors: &str, versions: &[&str]) -> Lineage {
    let mut lineage = Lineage::new(versions[0].as_bytes()).unwrap();
    assert_eq!(authors.len() + 1, versions.len());
    for (author, version) in authors.chars().zip(&versions[1..]) {
        let author = match author {
            'a' => Author::Edit,
            'u' => Author::Reversal { is_inside: true },
            _ => Author::Other,
        };
        lineage.push(version.as_bytes(), author).unwrap();
    }
    lineage
}

/// `None` for a conflict.
fn text(merged: Option<Merged>) -> Option<String> {
    merged.filter(|merged| merged.conflicts.is_empty()).map(|merged| String::from_utf8(merged.bytes).unwrap())
}

fn undone(lineage: &Lineage, choice: Option<Choice>) -> Option<String> {
    text(lineage.take_back(ALL, &|_| choice))
}

fn landed(lineage: &Lineage, target: &str, choice: Option<Choice>) -> Option<String> {
    text(lineage.onto(target.as_bytes(), true, &|_| choice))
}

#[test]
fn a_comma_that_was_written_below_an_ended_line_is_no_conflict() {
    let (plain, odd) = ("z()\n", "z();\n,\n");
    assert_eq!(landed(&lineage("a", &[plain, odd]), plain, None).as_deref(), Some(odd));
    assert_eq!(undone(&lineage("a", &[odd, plain]), None).as_deref(), Some(odd));
}
