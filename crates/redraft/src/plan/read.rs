//! Reads a file under the policy.

use std::path::Path;

use redraft_policy::Access;
use redraft_store::{Node, RepoPath, Stamp, Version};

use super::{Draft, Links, PolicyGate, PrivacyJudge};
use crate::{
    base::{Call, Result, approval::Exposure, policy::READ_BYTES, report::Contents},
    history::{session_to_write, views},
};

/// What a read found on disk. It counts only once the caller has been shown it.
#[derive(Clone)]
pub(crate) struct Sighting {
    pub path: RepoPath,
    /// `None` for no file.
    pub version: Option<Version>,
    pub stamp: Option<Stamp>,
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
        Ok((contents, (!self.files.has_changed(&key)).then_some(Sighting { path: key, version, stamp })))
    }

    /// Ties later writes of the path to what the caller has been shown.
    pub fn note(&mut self, Sighting { path, version, .. }: &Sighting) {
        match version {
            Some(version) => _ = (self.missing.remove(path), self.views.insert(path.clone(), *version)),
            None => _ = self.missing.insert(path.clone()),
        }
    }
}

impl PolicyGate {
    /// Asks for approval to show `bytes` of the file at `key` if they hold a credential that Git does not have.
    pub fn check_readable(&self, call: &Call, key: &RepoPath, bytes: &[u8]) -> Result<()> {
        let committed = || {
            if !call.store().has_repository() {
                return Ok(Vec::new());
            }
            let git = call.store().git()?;
            PrivacyJudge::new(self, &git, &session_to_write(call, &git)?)?.committed_versions(key)
        };
        self.check_credential(key, Exposure::Shown, self.new_credential(key, bytes, committed)?)
    }
}
