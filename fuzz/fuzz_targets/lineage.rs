//! Input: `base~ours~theirs`. No view of a lineage panics or invents a word, and each is exact where one side is alone.
#![no_main]

use std::collections::HashSet;

use redraft_fuzz::fields;
use redraft_text::{
    diff,
    lineage::{self, Author, Choice, Lineage, Part},
};

const ALL: Part<'static> = Part { versions: &|_| true, lines: &[] };

fn words(bytes: &[u8]) -> HashSet<String> {
    lineage::lines(bytes).iter().flat_map(|line| line.split_ascii_whitespace()).map(Into::into).collect()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [base, ours, theirs] = fields(input);
    let (old, new) = (diff::lines(base), diff::lines(ours));
    let mut patched = old.clone();
    for hunk in diff::hunks(&old, &new).into_iter().rev() {
        patched.splice(hunk.old, new[hunk.new].iter().copied());
    }
    assert_eq!(patched, new);
    let unified = diff::unified(base, ours);
    assert_eq!(old.len() + unified.added, new.len() + unified.removed);

    let Some(mut own) = Lineage::new(base) else { return };
    let Some(()) = own.push(ours, Author::Edit) else { return };
    if input.is_ascii() && !input.contains(&b'\r') {
        assert_eq!(own.take_back(ALL, &|_| None).unwrap().bytes, base);
        assert_eq!(own.onto(base, true, &|_| None).unwrap().bytes, ours);
    }
    if let Some(merged) = lineage::merge(base, ours, theirs).filter(|_| input.is_ascii() && !input.contains(&b'\r')) {
        // A formatter's changes to quotes, commas and spacing are no additions, so only whole names are compared.
        let names = |bytes: &[u8]| -> HashSet<Vec<u8>> {
            bytes.split(|byte| !byte.is_ascii_alphanumeric()).filter(|it| !it.is_empty()).map(Into::into).collect()
        };
        let added = &(&names(ours) | &names(theirs)) - &names(base);
        assert!(added.is_subset(&names(&merged)));
    }
    let mut both = own.clone();
    let Some(()) = both.push(theirs, Author::Other) else { return };
    assert_eq!(both.writers().len(), lineage::lines(theirs).len());
    both.sides(ALL);
    both.replay(base, &|_| true, [1], |_, _| {});
    let known: HashSet<_> = [base, ours, theirs].into_iter().flat_map(words).collect();
    for choice in [Choice::Session, Choice::Other, Choice::Both] {
        let decide = |_: &_| Some(choice);
        for merged in [both.take_back(ALL, &decide), both.onto(base, true, &decide), own.onto(theirs, false, &decide)] {
            let Some(merged) = merged.filter(|_| input.is_ascii() && !input.contains(&b'\r')) else { continue };
            assert!(merged.conflicts.is_empty() && words(&merged.bytes).is_subset(&known));
        }
    }
});
