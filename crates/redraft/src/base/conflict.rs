//! Conflicts as callers see them, and the choices that callers have made.

use std::collections::BTreeMap;

use serde::Serialize;

/// A hunk that the session and someone else want in different ways.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Conflict {
    /// Its name, for the `resolve` option. It stays the same while the conflict does.
    pub id: String,
    /// The file's path from the root.
    pub path: String,
    /// Where it is in the file on disk, from 1.
    pub line: usize,
    /// What the call would write there if nobody else had changed it. A secret or binary file has no text.
    pub session: Option<String>,
    /// The text that is in the way: someone's rewording, or the branch's own change.
    pub other: Option<String>,
}

/// What to write where there is a [`Conflict`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Resolution {
    /// Its `session` text.
    Session,
    /// Its `other` text.
    Other,
    /// The one, and then the other.
    Both,
}

impl std::str::FromStr for Resolution {
    type Err = super::Error;

    fn from_str(name: &str) -> super::Result<Self> {
        let choices = [("session", Self::Session), ("other", Self::Other), ("both", Self::Both)];
        super::Error::choose("resolution", name, &choices)
    }
}

/// By the ids of the conflicts.
#[derive(Debug, Clone, Default)]
pub(crate) struct Resolutions(pub BTreeMap<String, Resolution>);

impl Resolutions {
    /// For a request's fingerprint, which is as it always was where there are none.
    pub fn describe(&self) -> Option<Vec<u8>> {
        let each = self.0.iter().map(|(id, resolution)| format!("{id:?}={} ", *resolution as u8));
        (!self.0.is_empty()).then(|| each.collect::<String>().into())
    }
}
