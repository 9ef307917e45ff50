//! Chooses a part of a session.

use std::{
    collections::BTreeSet,
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use redraft_store::{Reader, RepoPath, Step};

use super::work::Work;
use crate::{
    base::{Call, Error, Result},
    commit::receipts::Request,
    plan::{Draft, Links},
};

/// A part of a session's work. Each setting narrows it.
///
/// ```
/// use redraft::Part;
///
/// # let folder = tempfile::tempdir()?;
/// # let session = redraft::Workspace::open(&folder)?.current_session();
/// session.with_turn("first").create("a.txt", "one\n")?;
/// session.with_turn("second").create("b.txt", "two\n")?;
/// assert_eq!(session.diff_part(Part::new().turn("second"))?.files[0].change.path, "b.txt");
///
/// session.disown(Part::new().path("a.txt"))?;
/// assert_eq!(session.status()?.changes.len(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Part {
    pub(super) paths: Vec<PathBuf>,
    pub(super) lines: Option<RangeInclusive<usize>>,
    steps: Option<RangeInclusive<u64>>,
    turn: Option<String>,
}

impl Part {
    /// All of it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only this file or directory, and any others that are added. It is no pattern.
    #[must_use]
    pub fn path(mut self, path: impl AsRef<Path>) -> Self {
        self.paths.push(path.as_ref().into());
        self
    }

    /// Only the hunks that touch these lines of the one [`path`](Self::path), as it is on disk, counted from 1.
    #[must_use]
    pub fn lines(self, lines: RangeInclusive<usize>) -> Self {
        Self { lines: Some(lines), ..self }
    }

    /// Only what these steps did.
    #[must_use]
    pub fn steps(self, steps: RangeInclusive<u64>) -> Self {
        Self { steps: Some(steps), ..self }
    }

    /// Only what the steps of this [turn](crate::Session::with_turn) did.
    #[must_use]
    pub fn turn(self, id: impl Into<String>) -> Self {
        Self { turn: Some(id.into()), ..self }
    }

    pub(super) fn is_all(&self) -> bool {
        self.paths.is_empty() && self.lines.is_none() && self.steps.is_none() && self.turn.is_none()
    }

    pub(super) fn request(&self, call: &Call, asked: &str) -> Request {
        let mut request = Request::new(call);
        self.describe(call, asked, &mut request);
        request
    }

    pub(super) fn describe(&self, call: &Call, asked: &str, request: &mut Request) {
        let paths = self.paths.iter().map(PathBuf::as_path).collect::<Vec<_>>();
        let lines = self.lines.as_ref().map(|it| format!("{}-{}", it.start(), it.end())).unwrap_or_default();
        let steps = self.steps.as_ref().map(|it| format!("{}-{}", it.start(), it.end())).unwrap_or_default();
        request.describe(
            call,
            (asked, &paths, &[&lines, &steps, self.turn.as_deref().unwrap_or_default()].map(str::as_bytes)),
        );
    }

    /// The same part, with each path of the caller's work tree at its place in another.
    pub(super) fn in_tree(&self, call: &Call, there: &Call) -> Result<Self> {
        let (draft, [from, to]) = (Draft::new(call)?, [call, there].map(|call| call.store().work_tree()));
        let moved = |path: &PathBuf| {
            let key = draft.locate(path, Links::Keep).ok().map(|it| it.0).filter(|key| !key.is_outside());
            key.filter(|key| !from.path(key).starts_with(there.repo.root())).map_or(path.clone(), |key| to.path(&key))
        };
        Ok(Self { paths: self.paths.iter().map(moved).collect(), ..self.clone() })
    }

    /// The paths from the top of the work tree; none if it is about all.
    pub(super) fn locate(&self, draft: &Draft) -> Result<Vec<RepoPath>> {
        let paths = self.paths.iter().map(|path| Ok(draft.locate(path, Links::Keep)?.0)).collect::<Result<Vec<_>>>()?;
        match &self.lines {
            Some(lines) if lines.is_empty() => {
                Err(Error::invalid("the range of lines is empty", "Give the first line, and then the last."))
            }
            Some(_) if paths.len() != 1 || draft.files.kind(&paths[0])? == redraft_store::Kind::Dir => {
                Err(Error::invalid("lines and a version apply to one file", "Give exactly one file's path."))
            }
            _ => Ok(paths),
        }
    }

    /// Refuses lines that the file at `path` does not have.
    pub(super) fn check_lines(&self, draft: &mut Draft, path: &RepoPath) -> Result<()> {
        let Some(lines) = &self.lines else { return Ok(()) };
        let count = redraft_text::lineage::lines(draft.files.get(path)?.bytes()).len();
        let (path, hint) = (draft.show(path), format!("Count the lines as the file is now: it has {count}."));
        match *lines.start() {
            first if first > count + 1 => Err(Error::invalid(format!("{path} has no line {first}"), hint).at(&path)),
            _ => Ok(()),
        }
    }

    /// The numbers of the steps that it is about, unless that is all of them.
    pub(super) fn numbers(&self, reader: &Reader<'_>, work: &Work) -> Result<Option<BTreeSet<u64>>> {
        if let Some(range) = &self.steps {
            work.check_numbered()?;
            work.lead().check_steps(reader.git(), range)?;
        }
        let is_meant = |step: &&Step| {
            self.steps.as_ref().is_none_or(|range| range.contains(&step.number))
                && (self.turn.is_none() || self.turn == step.turn)
        };
        Ok((self.steps.is_some() || self.turn.is_some())
            .then(|| work.steps.iter().filter(is_meant).map(|step| step.number).collect()))
    }
}

/// Whether `path` is one of `paths` or lies below one. No paths stand for all.
pub(super) fn is_among(path: &RepoPath, paths: &[RepoPath]) -> bool {
    paths.is_empty() || paths.iter().any(|top| path.below(top).is_some())
}
