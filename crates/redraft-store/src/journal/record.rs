//! The journal is one file that holds at most one record: what the update under way is going to do.

use std::io::Read;

use serde::{Deserialize, Serialize};

use super::files::Move;
use crate::{Change, Effect, Format, IndexChange, Oid, Result, Store, TreeId, Version, error::Context, state::to_json};

/// A record starts with one of these. Flipping that byte closes it.
const OPEN: u8 = b'+';
const CLOSED: u8 = b'-';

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

    fn encode(&self) -> Result<Vec<u8>> {
        let json = to_json(self)?;
        Ok(format!("{}{} {json}\n", char::from(OPEN), Version::of(json.as_bytes())).into_bytes())
    }

    /// `None` for a closed record, and for a torn one, whose update had not begun.
    fn decode(bytes: &[u8]) -> Result<Option<Self>> {
        let line = bytes.strip_prefix(&[OPEN]).and_then(|rest| rest.split(|&byte| byte == b'\n').next());
        let parts = line.and_then(|line| str::from_utf8(line).ok()?.split_once(' '));
        let Some((_, json)) = parts.filter(|(hash, json)| hash.parse() == Ok(Version::of(json.as_bytes()))) else {
            return Ok(None);
        };
        let value: serde_json::Value = serde_json::from_str(json).or_corrupt("the journal")?;
        Format::Journal
            .check(value["format"].as_u64().and_then(|format| format.try_into().ok()).unwrap_or(u32::MAX))?;
        serde_json::from_value(value).map(Some).or_corrupt("the journal")
    }
}

/// The open record in `bytes`, if there is one, as it would be written.
pub fn reencode(bytes: &[u8]) -> Option<Vec<u8>> {
    Record::decode(bytes).ok()??.encode().ok()
}

impl Store {
    pub(super) fn journal_path(&self) -> std::path::PathBuf {
        self.state_path("journal")
    }

    pub(crate) fn has_open_record(&self) -> Result<bool> {
        let Some(mut file) = self.open_file(&self.journal_path())? else { return Ok(false) };
        let mut mark = [CLOSED];
        Ok(file.read(&mut mark).doing("read the journal")? == 1 && mark == [OPEN])
    }

    pub(super) fn read_record(&self) -> Result<Option<Record>> {
        Record::decode(&self.read_file(&self.journal_path())?.unwrap_or_default())
    }

    pub(super) fn write_record(&self, record: &Record) -> Result<()> {
        self.apply(Effect::Write(&self.journal_path(), Some(0), &record.encode()?, 0o600))
    }

    pub(super) fn close_record(&self) -> Result<()> {
        self.apply(Effect::Write(&self.journal_path(), Some(0), &[CLOSED], 0o600))
    }
}
