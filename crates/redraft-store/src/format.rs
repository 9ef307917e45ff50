//! The things that carry a format number. Each has its own, so that a change to one leaves the others readable.

use crate::{Error, ErrorKind, Result};

/// Something that is stored with a format number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// A step's commit, which other clones read too.
    Commit,
    /// A session's record.
    Session,
    /// The journal, and with it the rest of the state directory.
    Journal,
}

impl Format {
    /// The newest that this Redraft knows.
    pub const fn newest(self) -> u32 {
        match self {
            Self::Commit | Self::Session => 1,
            Self::Journal => 2,
        }
    }

    /// Refuses what a later release wrote.
    pub(crate) fn check(self, found: u32) -> Result<()> {
        let newest = self.newest();
        if found <= newest {
            return Ok(());
        }
        let what = match self {
            Self::Commit => "a step's commit",
            Self::Session => "the session",
            Self::Journal => "the journal",
        };
        let message = format!("{what} has format {found}, and this Redraft reads up to {newest}; nothing was changed");
        Err(Error::new(ErrorKind::Corrupt, message, "Upgrade Redraft."))
    }
}
