//! Line differences, and their unified form.

use std::{hash::Hash, io::Write, ops::Range};

use bstr::ByteSlice;
use gix_imara_diff::{Algorithm, Diff, InternedInput, Interner};

const CONTEXT: usize = 3;

/// A run of old lines and the run of new lines that takes its place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk {
    /// Indices of the lines that go.
    pub old: Range<usize>,
    /// Indices of the lines that come.
    pub new: Range<usize>,
}

/// The lines of `text`, with their endings.
pub fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.lines_with_terminator().collect()
}

/// What differs between two lists of lines. A hunk that could stand in several places follows the indentation.
pub fn hunks<T: AsRef<[u8]> + Hash + Eq>(old: &[T], new: &[T]) -> Vec<Hunk> {
    compare(old, new, |diff, input| diff.postprocess_lines(input))
}

/// The indices of the items that two lists have in common. A hunk that could stand in several places stands late.
pub(crate) fn matches(old: &[u64], new: &[u64]) -> Vec<(usize, usize)> {
    let hunks =
        if old == new { Vec::new() } else { compare(old, new, |diff, input| diff.postprocess_no_heuristic(input)) };
    let (mut pairs, mut from) = (Vec::new(), (0, 0));
    for hunk in hunks.into_iter().chain([Hunk { old: old.len()..old.len(), new: new.len()..new.len() }]) {
        pairs.extend((from.0..hunk.old.start).zip(from.1..));
        from = (hunk.old.end, hunk.new.end);
    }
    pairs
}

fn compare<T: Hash + Eq>(old: &[T], new: &[T], slide: impl Fn(&mut Diff, &InternedInput<&T>)) -> Vec<Hunk> {
    let mut input = InternedInput { before: Vec::new(), after: Vec::new(), interner: Interner::new(old.len()) };
    input.update_before(old.iter());
    input.update_after(new.iter());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    slide(&mut diff, &input);
    let range = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| Hunk { old: range(hunk.before), new: range(hunk.after) }).collect()
}

/// The hunks of a unified diff, without file headers.
#[derive(Debug, Default)]
pub struct Unified {
    /// From the first `@@` on, in the files' own bytes.
    pub text: Vec<u8>,
    /// Lines added.
    pub added: usize,
    /// Lines removed.
    pub removed: usize,
}

/// Compares two texts as `git diff` does.
pub fn unified(old: &[u8], new: &[u8]) -> Unified {
    let (old, new) = (lines(old), lines(new));
    let mut out = Unified::default();
    for group in hunks(&old, &new).chunk_by(|a, b| b.old.start - a.old.end <= 2 * CONTEXT) {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let (lead, trail) = (first.old.start.min(CONTEXT), (old.len() - last.old.end).min(CONTEXT));
        let shown = first.old.start - lead..last.old.end + trail;
        let _ =
            writeln!(out.text, "@@ -{} +{} @@", span(&shown), span(&(first.new.start - lead..last.new.end + trail)));
        let mut at = shown.start;
        for hunk in group {
            push_lines(&mut out.text, b' ', &old[at..hunk.old.start]);
            push_lines(&mut out.text, b'-', &old[hunk.old.clone()]);
            push_lines(&mut out.text, b'+', &new[hunk.new.clone()]);
            out.removed += hunk.old.len();
            out.added += hunk.new.len();
            at = hunk.old.end;
        }
        push_lines(&mut out.text, b' ', &old[at..shown.end]);
    }
    out
}

fn span(range: &Range<usize>) -> String {
    match range.len() {
        0 => format!("{},0", range.start),
        1 => format!("{}", range.start + 1),
        count => format!("{},{count}", range.start + 1),
    }
}

fn push_lines(out: &mut Vec<u8>, sign: u8, lines: &[&[u8]]) {
    for line in lines {
        out.push(sign);
        out.extend_from_slice(line);
        if !line.ends_with(b"\n") {
            out.extend_from_slice(b"\n\\ No newline at end of file\n");
        }
    }
}
