use std::path::Path;

use redraft_policy::Access;
use redraft_store::{Node, RepoPath, Version};
use redraft_text::Document;

use crate::{
    Error, Result, Session,
    plan::{Draft, Links, READ_BYTES},
    write::PrivacyJudge,
};

/// A file that was read.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Contents {
    /// Its path from the root, with links resolved.
    pub path: String,
    /// Its exact bytes.
    pub bytes: Vec<u8>,
    /// The BLAKE3 hash of its bytes, for [`Transaction::require_version`](crate::Transaction::require_version).
    pub version: String,
}

impl Contents {
    /// Its text, without a byte-order mark: UTF-8, or UTF-16 with a mark. Another encoding is
    /// [`InvalidInput`](crate::Code::InvalidInput), and a binary file is [`Excluded`](crate::Code::Excluded).
    pub fn text(&self) -> Result<String> {
        String::from_utf8(self.body()?).map_err(|_| {
            let message = format!("{} is not UTF-8 or UTF-16", redraft_store::printable_name(self.path.as_bytes()));
            Error::invalid(message, "Decode its bytes yourself. `replace` can edit it as it is.")
        })
    }

    fn body(&self) -> Result<Vec<u8>> {
        let refused = |error| Error::text(redraft_store::printable_name(self.path.as_bytes()), error);
        Ok(Document::decode(&self.bytes).map_err(refused)?.body().into())
    }
}

/// Like [`Contents::text`], with U+FFFD for what is not UTF-8. It is for showing, never for writing back.
pub fn lossy_text(contents: &Contents) -> Result<String> {
    Ok(String::from_utf8_lossy(&contents.body()?).into())
}

impl Session {
    /// Reads a whole file. A secret file, or one with a credential that is not committed, needs
    /// [approval](Self::with_approval).
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Contents> {
        self.transaction().read(path)
    }

    pub(crate) fn read_in(&self, draft: &mut Draft, path: &Path) -> Result<(RepoPath, Version, Contents)> {
        let key = draft.resolve(path, Links::Follow, Access::Read)?;
        let bytes = match draft.files.peek(&key, (READ_BYTES, draft.gate.limits().read_bytes))? {
            Node::File(_, bytes) => bytes,
            Node::Dir(_) => return Err(draft.is_a_directory(&key)),
            Node::Absent | Node::Link(_) => return Err(Error::missing(draft.show(&key))),
        };
        self.check_readable(draft, &key, &bytes)?;
        let version = Version::of(&bytes);
        if !draft.files.has_changed(&key) {
            self.remember_view(None, &key, Some(version));
        }
        let (path, bytes) = (self.workspace.name_of(&key), std::sync::Arc::unwrap_or_clone(bytes));
        Ok((key, version, Contents { path, bytes, version: version.to_string() }))
    }

    /// Asks for approval to show `bytes` of the file at `key` if they hold a credential that Git does not have.
    pub(crate) fn check_readable(&self, draft: &Draft, key: &RepoPath, bytes: &[u8]) -> Result<()> {
        let (gate, store) = (&draft.gate, self.workspace.store());
        let committed = || {
            if !store.has_repository() {
                return Ok(Vec::new());
            }
            let git = store.git()?;
            PrivacyJudge::new(gate, &git, &self.line_to_write(&git)?)?.committed_versions(key)
        };
        gate.check_credential(key, "holds", gate.new_credential(key, bytes, committed)?)
    }
}
