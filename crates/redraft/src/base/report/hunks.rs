use std::{panic::AssertUnwindSafe, sync::Arc};

use redraft_text::{Document, diff};
use serde::Serialize;

use super::FileDiff;

/// A run of changed lines, without context.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Hunk {
    /// The number of the first removed line in the old file, from 1. If there is none, that of the line which follows.
    pub old_start: usize,
    /// Likewise for the added lines in the new file.
    pub new_start: usize,
    /// The lines that go, with their endings.
    pub removed: Vec<String>,
    /// The lines that come.
    pub added: Vec<String>,
    /// The first and last line to give as the `lines` option, to take back or land this hunk alone.
    pub lines: (usize, usize),
    /// The steps that made it, in order; for lines that only moved, all that changed the file.
    /// There are none for a change that is not made yet, or that several sessions share.
    pub steps: Vec<u64>,
}

/// For each old line the step that removed it, for each new line the step that wrote it, and all of the file's steps.
pub(crate) type Makers = [Vec<Option<u64>>; 3];
type Trace = dyn Fn(&FileDiff) -> Option<Makers> + Send + Sync;

/// Which steps have made a change.
#[derive(Clone, Default)]
pub(crate) enum MadeBy {
    #[default]
    Unknown,
    Step(u64),
    /// Tracing lines costs more than a diff does, so it waits until someone asks.
    Traced(Arc<AssertUnwindSafe<Box<Trace>>>),
}

impl MadeBy {
    pub fn traced(trace: impl Fn(&FileDiff) -> Option<Makers> + Send + Sync + 'static) -> Self {
        Self::Traced(Arc::new(AssertUnwindSafe(Box::new(trace))))
    }
}

impl FileDiff {
    /// The hunks as values. A binary or withheld file has none.
    ///
    /// ```
    /// use redraft::Restore;
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let session = redraft::Workspace::open(&folder)?.session("s")?;
    /// # std::fs::write(folder.path().join("a.txt"), "one\ntwo\nthree\n")?;
    /// session.replace("a.txt", "one", "1")?;
    /// let (first, last) = session.replace("a.txt", "three", "3")?.diff.files[0].hunk_list()[0].lines;
    /// session.rollback(0, Restore::new().path("a.txt").lines(first..=last))?;
    /// assert_eq!(session.read("a.txt")?.text()?, "1\ntwo\nthree\n");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn hunk_list(&self) -> Vec<Hunk> {
        let [Ok(old), Ok(new)] = self.sides.each_ref().map(|side| Document::decode(side.bytes())) else {
            return Vec::new();
        };
        let (old, new) = (diff::lines(old.body()), diff::lines(new.body()));
        let found = diff::hunks(&old, &new);
        let makers = match &self.made_by {
            MadeBy::Traced(trace) if !found.is_empty() => trace.0(self).unwrap_or_default(),
            MadeBy::Step(step) => [old.len(), new.len(), 0].map(|count| vec![Some(*step); count]),
            _ => Makers::default(),
        };
        let texts = |lines: &[&[u8]]| lines.iter().map(|line| String::from_utf8_lossy(line).into()).collect();
        let describe = |run: &[diff::Hunk]| {
            let (first, last) = (&run[0], &run[run.len() - 1]);
            let (gone, come) = (first.old.start..last.old.end, first.new.start..last.new.end);
            let sides = run.iter().flat_map(|it| [makers[0].get(it.old.clone()), makers[1].get(it.new.clone())]);
            let steps: std::collections::BTreeSet<u64> = sides.flatten().flatten().flatten().copied().collect();
            Hunk {
                old_start: gone.start + 1,
                new_start: come.start + 1,
                lines: (come.start + 1, come.end.max(come.start + 1)),
                removed: texts(&old[gone]),
                added: texts(&new[come]),
                steps: if steps.is_empty() {
                    makers[2].iter().flatten().copied().collect()
                } else {
                    steps.into_iter().collect()
                },
            }
        };
        // A deletion is named by the line after it, which would also name a deletion that follows that line.
        let runs = found.chunk_by(|a, b| a.new.is_empty() && b.new.is_empty() && a.new.end + 1 == b.new.start);
        runs.map(describe).collect()
    }
}
