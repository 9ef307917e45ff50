//! Entry points for `fuzz/`.

use crate::{RepoPath, Step};
pub use crate::{journal::reencode as journal_record, message::parse as parse_message};

/// The commit message of `step`.
pub fn format_message(step: &Step) -> String {
    crate::message::format(step)
}

/// The key of these stored bytes, if they are a plain path.
pub fn key(bytes: &[u8]) -> Option<RepoPath> {
    RepoPath::from_bytes(bytes)
}

/// The reverse of [`crate::printable`].
pub fn unquote(text: &str) -> Option<Vec<u8>> {
    crate::path::unquote(text).map(Into::into)
}
