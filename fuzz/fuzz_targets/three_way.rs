//! Input: `base~ours~theirs`. A merge invents no line, and loses none that a side added.
#![no_main]

use bstr::ByteSlice;
use redraft_fuzz::{assert_no_invented_line, fields};
use redraft_text::{Document, diff, lineage};

/// A CR at the end of the last line cannot be told from half of its ending.
fn without_cr(line: &[u8]) -> &[u8] {
    line.trim_end_with(|c| c == '\r')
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

    let Some(merged) = lineage::merge(base, ours, theirs) else { return };
    let [Ok(base), Ok(ours), Ok(theirs), Ok(merged)] = [base, ours, theirs, &merged].map(Document::decode) else {
        return;
    };
    let [base, ours, theirs, merged] = [&base, &ours, &theirs, &merged].map(Document::body);
    assert_no_invented_line(merged, &[ours, theirs], without_cr);
    for side in [ours, theirs] {
        assert_no_invented_line(side, &[base, merged], without_cr);
    }
});
