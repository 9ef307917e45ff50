//! Says which lines a comment is about, and finds them.

use std::{ops::RangeInclusive, path::Path};

use redraft_store::RepoPath;
use redraft_text::lineage::lines;

use super::{
    Reviewed,
    anchor::{self, Anchor},
};
use crate::{
    base::{Call, Error, Result, approval::Approval, call::Caller},
    history::require,
    ops::{inspect, part::Part, survey::Survey},
    plan::{Draft, Links, PolicyGate},
};

/// The lines that a [comment](crate::Session::add_comment) is about, counted from 1. A number is one line.
///
/// ```
/// use redraft::Place;
///
/// # let folder = tempfile::tempdir()?;
/// # let session = redraft::Workspace::open(&folder)?.current_session();
/// session.create("a.txt", "one\ntwo\nthree\n")?;
/// session.replace("a.txt", "one\ntwo\n", "")?;
/// let comment = session.add_comment("a.txt", Place::lines(1..=2).in_step(2).removed(true), "Keep these.")?;
/// assert_eq!(comment.quote.as_deref(), Some("one\ntwo"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Place {
    pub(super) lines: RangeInclusive<usize>,
    pub(super) step: Option<u64>,
    pub(super) removed: bool,
}

impl From<usize> for Place {
    fn from(line: usize) -> Self {
        Self::lines(line..=line)
    }
}

impl Place {
    /// These lines of the file, as [`blame`](crate::Session::blame) shows it.
    pub fn lines(lines: RangeInclusive<usize>) -> Self {
        Self { lines, step: None, removed: false }
    }

    /// Counts them in this step's diff.
    #[must_use]
    pub fn in_step(self, step: u64) -> Self {
        Self { step: Some(step), ..self }
    }

    /// Counts them on the old side of the step's diff, or of the net change.
    #[must_use]
    pub fn removed(self, removed: bool) -> Self {
        Self { removed, ..self }
    }
}

pub(super) struct Found {
    pub session: String,
    pub path: RepoPath,
    /// There are none if the agent could not read them without approval.
    pub lines: Option<Vec<String>>,
    pub anchor: Option<Anchor>,
}

impl Place {
    pub(super) fn find(&self, call: &Call, path: &Path) -> Result<Found> {
        if self.step.is_some() || self.removed { self.in_diff(call, path) } else { self.in_file(call, path) }
    }

    fn in_file(&self, call: &Call, path: &Path) -> Result<Found> {
        let Reviewed { reader, stored, steps, path, node, needed_approval } = Reviewed::open(call, path)?;
        let (lines, gate) = (self.among(call, &path, node.bytes())?, PolicyGate::load(call)?);
        let anchor = anchor::set(&Survey::new(&reader, &gate, &stored)?, &steps, &path, &node, *self.lines.start())?;
        Ok(Found { session: stored.name, path, lines: (!needed_approval).then_some(lines), anchor })
    }

    fn in_diff(&self, call: &Call, given: &Path) -> Result<Found> {
        let call = &Call::new(&call.repo, Caller { approval: Approval::default(), ..call.caller.clone() });
        let (session, path) = (require(call)?.1.name, Draft::new(call)?.locate(given, Links::Keep)?.0);
        let diff = match self.step {
            Some(step) => inspect::show(call, step)?.1,
            None => inspect::diff(call, &Part::new().path(given))?,
        };
        let file = diff.files.iter().find(|file| file.key == path && !file.withheld).ok_or_else(|| {
            let path = call.repo.show(&path);
            Error::invalid(format!("that diff shows no line of {path}"), "Choose a file that it shows.").at(&path)
        })?;
        let lines = self.among(call, &path, file.sides[usize::from(!self.removed)].bytes())?;
        let anchor = self.step.filter(|_| !self.removed).map(|step| Anchor { step, line: *self.lines.start() });
        Ok(Found { session, path, lines: Some(lines), anchor })
    }

    fn among(&self, call: &Call, path: &RepoPath, content: &[u8]) -> Result<Vec<String>> {
        let (all, (first, last)) = (lines(content), self.lines.clone().into_inner());
        let chosen = first.checked_sub(1).and_then(|start| all.get(start..last)).filter(|it| !it.is_empty());
        chosen.map(<[String]>::to_vec).ok_or_else(|| {
            let (path, hint) = (call.repo.show(path), format!("Choose one from 1 to {}.", all.len()));
            let named = if first == last { format!("line {first}") } else { format!("lines {first} to {last}") };
            Error::invalid(format!("{path} has no {named}"), hint).at(&path)
        })
    }
}
