//! Reads a file under the policy.

use std::{ops::Range, path::Path};

use redraft_policy::Access;
use redraft_store::{Node, Privacy, RepoPath, Stamp, Version};

use super::{Draft, Links, PrivacyJudge};
use crate::{
    base::{Result, policy::READ_BYTES, report::Contents},
    history::views,
};

/// What a read found on disk. It counts only once the caller has been shown it.
#[derive(Clone)]
pub(crate) struct Sighting {
    pub path: RepoPath,
    /// `None` for no file.
    pub version: Option<Version>,
    pub stamp: Option<Stamp>,
    /// The lines that were shown, from 0, unless all were.
    pub part: Option<Range<usize>>,
}

impl Draft {
    /// A file as the edits so far leave it, if there is one. Unless they have changed it, that is a sighting.
    pub fn read(&mut self, path: &Path) -> Result<(Result<Contents>, Option<Sighting>)> {
        let (key, stamp) = (self.resolve(path, Links::Follow, Access::Read)?, views::stamp(&self.call)?);
        let (version, contents) = match self.files.peek(&key, (READ_BYTES, self.gate.limits().read_bytes))? {
            Node::File(_, bytes) => {
                self.gate.check_readable(&self.call, &key, &bytes)?;
                let (version, path) = (bytes.version(), self.call.repo.name_of(&key));
                (Some(version), Ok(Contents { path, bytes: bytes.into_vec(), version: version.to_string() }))
            }
            Node::Dir(_) => return Err(self.is_a_directory(&key)),
            Node::Absent | Node::Link(_) => (None, Err(self.not_found(&key))),
        };
        Ok((contents, (!self.files.has_changed(&key)).then_some(Sighting { path: key, version, stamp, part: None })))
    }

    /// Whether Git may not have the file at `key`.
    pub fn is_private(&self, key: &RepoPath) -> Result<bool> {
        if !self.call.store().has_repository() {
            return self.gate.is_secret(key);
        }
        let git = self.call.store().git()?;
        let mut judge = PrivacyJudge::against(&self.gate, &git, vec![git.head()?.commit])?;
        Ok(judge.by_path(key)?.is_some_and(|why| why != Privacy::Nested) || self.gate.mark(key)?.is_some())
    }

    /// Ties later writes of the path to what the caller has been shown.
    pub fn note(&mut self, Sighting { path, version, .. }: &Sighting) {
        match version {
            Some(version) => _ = (self.missing.remove(path), self.views.insert(path.clone(), *version)),
            None => _ = self.missing.insert(path.clone()),
        }
    }
}
