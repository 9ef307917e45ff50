//! What an update is going to do, as the journal holds it.

use serde::{Deserialize, Serialize};

use super::files::Move;
use crate::{Change, IndexChange, Oid, TreeId, Version};

/// One ref's compare-and-swap.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RefMove {
    /// The ref's full name.
    pub name: String,
    /// Where it must be; `None` if it must not exist.
    pub old: Option<Oid>,
    /// Where it goes; `None` deletes it.
    pub new: Option<Oid>,
    /// For the reflog of one of the user's branches.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// A staged file that is to be linked into the object database or the private store.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Keep {
    /// Its path below the common Git directory.
    pub path: String,
    /// The hash of the staged file, which a power cut may have left incomplete.
    pub check: Version,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub format: u32,
    /// Starts the names of this record's staged files, and marks the Git locks that it holds.
    pub token: String,
    /// The work tree of `changes` and `index`.
    pub tree: TreeId,
    /// Where that work tree's HEAD was.
    pub head: Option<Oid>,
    /// Where the stash was, if files change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stash: Option<Oid>,
    pub keep: Vec<Keep>,
    /// A file in the state directory, and the lines to append to it.
    pub log: Option<(String, String)>,
    pub changes: Vec<Change>,
    /// Whether the files follow the first ref, as in a squash, rather than go before it, as in a step.
    pub files_follow: bool,
    /// The first is the commit point.
    pub refs: Vec<RefMove>,
    pub index: Option<Vec<IndexChange>>,
    /// Files of the state directory to replace or remove.
    pub files: Vec<(String, Option<String>)>,
}

impl Record {
    pub fn moves(&self) -> impl Iterator<Item = Move<'_>> {
        self.changes.iter().enumerate().map(Move::forward)
    }
}
