//! Looks at paths and directories, as a draft leaves them. No content is shown.

use std::{
    path::Path,
    time::{SystemTime, UNIX_EPOCH},
};

use redraft_policy::Access;
use redraft_store::{Kind, RepoPath};
use serde::Serialize;

use crate::{
    base::{Error, Result},
    plan::{Draft, Links},
};

/// What is at a path.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// Its path from the root.
    pub path: String,
    /// The last part of that.
    pub name: String,
    /// Whether it is an ordinary file.
    pub is_file: bool,
    /// Whether it is a directory.
    pub is_dir: bool,
    /// Whether it is a secret file, which only approval opens.
    pub is_secret: bool,
    /// Its size in bytes.
    pub size: u64,
    /// When it last changed, in seconds since 1970.
    pub modified: f64,
}

fn seconds(time: SystemTime) -> f64 {
    time.duration_since(UNIX_EPOCH).map_or_else(|before| -before.duration().as_secs_f64(), |it| it.as_secs_f64())
}

fn describe(draft: &mut Draft, key: &RepoPath) -> Result<Option<Entry>> {
    let (size, modified) = match draft.files.kind(key)? {
        Kind::Absent => return Ok(None),
        _ if draft.files.has_changed(key) => (draft.files.get(key)?.bytes().len() as u64, SystemTime::now()),
        _ => match draft.files.tree().metadata(key)? {
            Some(found) => (found.len(), found.modified().unwrap_or(UNIX_EPOCH)),
            None => return Ok(None),
        },
    };
    let kind = draft.files.kind(key)?;
    Ok(Some(Entry {
        path: draft.call.repo.name_of(key),
        name: String::from_utf8_lossy(key.file_name()).into(),
        is_file: kind == Kind::File && (draft.files.has_changed(key) || draft.files.tree().path(key).is_file()),
        is_dir: kind == Kind::Dir,
        is_secret: draft.gate.is_secret(key)?,
        size,
        modified: seconds(modified),
    }))
}

pub(crate) fn stat(draft: &mut Draft, path: &Path) -> Result<Option<Entry>> {
    let (key, _) = draft.locate(path, Links::Follow)?;
    draft.gate.check_forbidden(&key, Access::Read)?;
    describe(draft, &key)
}

pub(crate) fn list(draft: &mut Draft, path: &Path) -> Result<Vec<Entry>> {
    let dir = draft.resolve(path, Links::Follow, Access::Read)?;
    match draft.files.kind(&dir)? {
        Kind::Dir => {}
        Kind::Absent => return Err(draft.not_found(&dir)),
        _ => return Err(Error::not_a_directory(&draft.show(&dir), "Read it as a file.")),
    }
    let mut children = draft.files.children(&dir)?;
    children.retain(|child| draft.gate.check_forbidden(child, Access::Read).is_ok());
    children.iter().filter_map(|child| describe(draft, child).transpose()).collect()
}
