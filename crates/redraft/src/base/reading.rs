//! One way to take a lazy edit that has several.

use serde::Serialize;

const RUN_SHOWN: usize = 3;
const LINES_SHOWN: usize = 40;

/// What a lazy edit may mean.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reading {
    /// What to pass to [`LazyEdit::reading`](crate::LazyEdit::reading). It holds while the file is as it was.
    pub id: String,
    /// The change, as a unified diff. For a private file it has no lines.
    pub patch: String,
}

impl Reading {
    /// Each hunk's place in the file, and its lines.
    fn hunks(&self) -> impl Iterator<Item = (&str, &str)> {
        let hunks = self.patch.split("\n@@ ").skip(1).filter_map(|hunk| hunk.split_once('\n'));
        hunks.map(|(header, lines)| (header.split([' ', ',']).next().unwrap_or_default(), lines.trim_end_matches('\n')))
    }

    /// The hunks that not all of the readings have, with long runs cut short.
    pub(crate) fn in_brief(&self, all: &[Self]) -> Vec<String> {
        let is_common =
            |hunk: &(&str, &str)| all.len() > 1 && all.iter().all(|it| it.hunks().any(|other| other == *hunk));
        let mut shown = Vec::new();
        for (place, lines) in self.hunks().filter(|hunk| !is_common(hunk)) {
            shown.push(format!("@@ line {}", place.trim_start_matches('-')));
            for run in lines.lines().collect::<Vec<_>>().chunk_by(|a, b| a.get(..1) == b.get(..1)) {
                let (hidden, cut) = (run.len().saturating_sub(2 * RUN_SHOWN), |line: &&str| format!("{line:.200}"));
                let (head, tail) =
                    if hidden > 1 { (&run[..RUN_SHOWN], &run[RUN_SHOWN + hidden..]) } else { (run, &[][..]) };
                let gap = (hidden > 1).then(|| format!("{:.1}[{hidden} more lines]", run[0]));
                shown.extend(head.iter().map(cut).chain(gap).chain(tail.iter().map(cut)));
            }
        }
        if shown.len() > LINES_SHOWN {
            shown.splice(LINES_SHOWN.., ["[and more]".into()]);
        }
        shown
    }
}
