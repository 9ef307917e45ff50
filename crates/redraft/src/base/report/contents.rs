use redraft_text::Document;

use crate::base::{Error, Result, repo::ShownPath};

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
            let path = ShownPath(self.path.clone());
            let message = format!("{path} is not UTF-8 or UTF-16");
            Error::invalid(message, "Decode its bytes yourself. `replace` can edit it as it is.").at(&path)
        })
    }

    fn body(&self) -> Result<Vec<u8>> {
        let refused = |error| Error::text(&ShownPath(self.path.clone()), error);
        Ok(Document::decode(&self.bytes).map_err(refused)?.body().into())
    }
}

/// Like [`Contents::text`], with U+FFFD for what is not UTF-8. It is for showing, never for writing back.
pub fn lossy_text(contents: &Contents) -> Result<String> {
    Ok(String::from_utf8_lossy(&contents.body()?).into())
}
