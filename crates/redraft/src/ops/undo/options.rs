use std::{
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use redraft_store::{Kind, RepoPath};

use crate::{
    base::{
        Call, Error, Result,
        conflict::{Resolution, Resolutions},
    },
    commit::receipts::Request,
    ops::part::Part,
    plan::Draft,
};

/// Options for [`Session::undo`](crate::Session::undo), [`Session::undo_turn`](crate::Session::undo_turn) and [`Session::redo`](crate::Session::redo).
#[derive(Debug, Clone, Default)]
pub struct Undo(pub(crate) Restore);

impl Undo {
    /// No force.
    pub fn new() -> Self {
        Self::default()
    }

    /// Like [`Restore::force`].
    #[must_use]
    pub fn force(self, force: bool) -> Self {
        Self(self.0.force(force))
    }

    /// Like [`Restore::resolve`].
    #[must_use]
    pub fn resolve(self, id: impl Into<String>, resolution: Resolution) -> Self {
        Self(self.0.resolve(id, resolution))
    }
}

/// Options for [`Session::rollback`](crate::Session::rollback) and [`Session::revert`](crate::Session::revert).
///
/// ```
/// use redraft::{Restore, Undo};
///
/// # let folder = tempfile::tempdir()?;
/// # let session = redraft::Workspace::open(&folder)?.current_session();
/// session.create("keep.txt", "good\n")?;
/// session.create("tmp/scratch.txt", "bad\n")?;
/// session.rollback(0, Restore::new().path("tmp"))?;
/// assert_eq!(session.status()?.changes.len(), 1);
///
/// session.redo(Undo::new())?;
/// assert_eq!(session.read("tmp/scratch.txt")?.bytes, b"bad\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Restore {
    pub(super) force: bool,
    pub(super) part: Part,
    pub(super) resolutions: Resolutions,
    pub(super) from: Option<String>,
    version: Option<String>,
}

impl Restore {
    /// All paths, and no force.
    pub fn new() -> Self {
        Self::default()
    }

    /// Where someone else's work is in the way, saves it as an outside step and restores the file whole.
    #[must_use]
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// Decides one of the [conflicts](crate::Error::conflicts) that the same call has been refused for.
    #[must_use]
    pub fn resolve(mut self, id: impl Into<String>, resolution: Resolution) -> Self {
        self.resolutions.0.insert(id.into(), resolution);
        self
    }

    /// Takes back the steps of the session called `name`, even one that has landed, as a step of this one.
    #[must_use]
    pub fn from_session(self, name: impl Into<String>) -> Self {
        Self { from: Some(name.into()), ..self }
    }

    /// Limits it to this file or directory, and any others that are added. It is no pattern.
    #[must_use]
    pub fn path(self, path: impl AsRef<Path>) -> Self {
        Self { part: self.part.path(path), ..self }
    }

    /// Limits it further, in the one [`path`](Self::path), to the hunks that touch these lines of the file as it is
    /// now, counted from 1. Lines that were deleted touch the lines on either side.
    #[must_use]
    pub fn lines(self, lines: RangeInclusive<usize>) -> Self {
        Self { part: self.part.lines(lines), ..self }
    }

    /// Has it be [`Stale`](crate::Code::Stale) unless the one [`path`](Self::path) has this
    /// [version](crate::report::Contents::version).
    #[must_use]
    pub fn if_version(self, version: impl Into<String>) -> Self {
        Self { version: Some(version.into()), ..self }
    }

    pub(super) fn request(&self, call: &Call, asked: &str) -> Request {
        let mut request = Request::new(call);
        let lines =
            self.part.lines.as_ref().map(|lines| format!("{}-{}", lines.start(), lines.end())).unwrap_or_default();
        let version = self.version.as_deref().unwrap_or_default();
        let paths: Vec<_> = self.part.paths.iter().map(PathBuf::as_path).collect();
        let (force, resolutions) = ([u8::from(self.force)], self.resolutions.describe());
        let from = self.from.as_ref().map(|name| format!("from {name}"));
        let mut rest = vec![&force[..], lines.as_bytes(), version.as_bytes()];
        rest.extend(resolutions.as_deref().into_iter().chain(from.as_deref().map(str::as_bytes)));
        request.describe(call, (asked, &paths, &rest));
        request
    }

    /// Refuses options that are about one file, unless there is one and it is as the caller saw it.
    pub(super) fn check_file(&self, draft: &mut Draft, only: &[RepoPath]) -> Result<()> {
        match only {
            _ if self.part.lines.is_none() && self.version.is_none() => Ok(()),
            [path] if draft.files.kind(path)? != Kind::Dir => {
                self.version.iter().try_for_each(|version| draft.require_version(path, version))?;
                self.part.check_lines(draft, path)
            }
            _ => Err(Error::invalid("lines and a version apply to one file", "Give exactly one file's path.")),
        }
    }
}
