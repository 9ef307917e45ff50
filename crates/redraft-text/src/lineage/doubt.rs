//! Where two alignments that are equally good give different results, that is a conflict.

use super::{
    Choice, Conflict,
    text::Text,
    view::{Rendered, join},
};
use crate::diff::{self, Hunk};

/// Differences this close together are one doubt.
const NEAR: usize = 8;

fn hunks(old: &[Text], new: &[Text]) -> Vec<Hunk> {
    let bytes = |lines: &'_ [Text]| lines.iter().map(|line| line.bytes.to_vec()).collect::<Vec<_>>();
    diff::hunks(&bytes(old), &bytes(new))
}

/// `late`, which was made from `start`, with a conflict wherever `early` differs from it.
pub(super) fn compare(
    start: &[Text],
    late: Rendered,
    early: &Rendered,
    decide: &dyn Fn(&Conflict) -> Option<Choice>,
) -> Rendered {
    if !late.conflicts.is_empty() || late.lines == early.lines {
        return late;
    }
    // Both are measured against the start, so that each doubt has a place there.
    let sides = [&late.lines, &early.lines].map(|lines| (lines, hunks(start, lines)));
    let mut spans: Vec<_> = sides.iter().flat_map(|(_, hunks)| hunks).map(|hunk| hunk.old.clone()).collect();
    spans.sort_by_key(|span| (span.start, span.end));
    spans.dedup_by(|next, last| {
        let is_near = next.start <= last.end + NEAR;
        last.end = if is_near { last.end.max(next.end) } else { last.end };
        is_near
    });
    let (mut lines, mut conflicts, mut kept) = (Vec::new(), Vec::<Conflict>::new(), 0);
    for (twin, span) in spans.into_iter().enumerate() {
        let [late, early] = sides.each_ref().map(|(lines, hunks)| {
            let shifted = |at: usize, passed: usize| {
                passed.checked_sub(1).map_or(at, |last| hunks[last].new.end + at - hunks[last].old.end)
            };
            let from = shifted(span.start, hunks.partition_point(|hunk| hunk.old.start < span.start));
            &lines[from..shifted(span.end, hunks.partition_point(|hunk| hunk.old.start <= span.end))]
        });
        let other = &start[span.clone()];
        let session = if late == other { early } else { late };
        let conflict = Conflict { line: span.start + 1, session: join(session), other: join(other), twin };
        let choice = if late == early { Some(Choice::Session) } else { decide(&conflict) };
        lines.extend_from_slice(&start[kept..span.start]);
        lines.extend(session.iter().filter(|_| matches!(choice, Some(Choice::Session | Choice::Both))).cloned());
        lines.extend(other.iter().filter(|_| choice != Some(Choice::Session)).cloned());
        conflicts.extend(choice.is_none().then_some(conflict));
        kept = span.end;
    }
    lines.extend_from_slice(&start[kept..]);
    Rendered { lines, conflicts }
}
