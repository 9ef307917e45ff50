use std::fmt;

use redraft_store::{Node, Privacy, RepoPath};
use redraft_text::{Document, diff};

use super::{Change, MadeBy, drop_implied, patch};
use crate::base::Repo;

/// Some changes, with their content.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diff {
    /// The changed paths, sorted.
    pub files: Vec<FileDiff>,
}

impl Diff {
    pub(crate) fn new(mut files: Vec<FileDiff>) -> Self {
        drop_implied(&mut files, |file| &file.change);
        Self { files }
    }

    pub(crate) fn made_by(mut self, made_by: &MadeBy) -> Self {
        self.files.iter_mut().for_each(|file| file.made_by = made_by.clone());
        self
    }

    /// The changes as a patch that `git apply` takes. A file whose content is withheld gets only a comment.
    pub fn patch(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.files.iter().for_each(|file| patch::write_notes(&mut out, file));
        self.files.iter().for_each(|file| patch::write_file(&mut out, file));
        out
    }
}

/// One path's change, with its content.
#[derive(Clone)]
#[non_exhaustive]
pub struct FileDiff {
    /// The path, and what became of it.
    pub change: Change,
    /// Whether the content is left out because it is private. [Approval](crate::Session::with_approval) shows it.
    pub withheld: bool,
    /// Whether someone has since altered these lines, so that this shows the session's steps and not the disk.
    pub entangled: bool,
    pub(crate) key: RepoPath,
    pub(crate) sides: [Node; 2],
    /// Whether the repository names its objects by SHA-256.
    pub(super) sha256: bool,
    pub(super) made_by: MadeBy,
}

impl PartialEq for FileDiff {
    fn eq(&self, other: &Self) -> bool {
        (&self.change, self.withheld, self.entangled, &self.sides)
            == (&other.change, other.withheld, other.entangled, &other.sides)
    }
}

impl Eq for FileDiff {}

impl FileDiff {
    /// The old bytes or link target, unless there was no file or the content is withheld.
    pub fn before(&self) -> Option<&[u8]> {
        self.sides[0].content().map(|bytes| bytes.as_slice())
    }

    /// The new bytes or link target, likewise.
    pub fn after(&self) -> Option<&[u8]> {
        self.sides[1].content().map(|bytes| bytes.as_slice())
    }

    /// The old and the new permission bits, such as `0o644`. What is no file has none, and nor has a withheld one.
    pub fn modes(&self) -> (Option<u32>, Option<u32>) {
        self.sides.each_ref().map(|side| if let Node::File(mode, _) = side { Some(*mode) } else { None }).into()
    }

    /// The changed lines as text, from the first `@@` on. A binary or withheld file has none.
    pub fn hunks(&self) -> String {
        match self.sides.each_ref().map(|side| Document::decode(side.bytes())) {
            [Ok(old), Ok(new)] => String::from_utf8_lossy(&diff::unified(old.body(), new.body()).text).into(),
            _ => String::new(),
        }
    }

    pub(crate) fn withhold(self) -> Self {
        Self { withheld: !self.change.directory, sides: Default::default(), ..self }
    }
}

impl fmt::Debug for FileDiff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileDiff")
            .field("change", &self.change)
            .field("withheld", &self.withheld)
            .finish_non_exhaustive()
    }
}

impl Repo {
    /// A change with its content, whatever that is.
    pub(crate) fn open_diff(&self, path: &RepoPath, before: Node, after: Node, privacy: Option<Privacy>) -> FileDiff {
        let version = after.content().map(|bytes| bytes.version());
        let change = self.change(path, &before, &after, version, privacy);
        let (sha256, made_by) = (self.store().uses_sha256(), MadeBy::Unknown);
        FileDiff {
            change,
            withheld: false,
            entangled: false,
            key: path.clone(),
            sides: [before, after],
            sha256,
            made_by,
        }
    }
}
