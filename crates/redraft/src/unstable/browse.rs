//! Looks at paths and directories, as a transaction's edits so far leave them. No content is shown.

use std::{path::Path, time::SystemTime};

use redraft_policy::Access;
use redraft_store::Kind;

use crate::{
    Code, Error, Result, Transaction,
    plan::{Draft, Links},
};

/// What is at a path, with links followed.
#[derive(Debug, Clone)]
pub struct Info {
    /// Whether it is an ordinary file.
    pub is_file: bool,
    /// Whether it is a directory.
    pub is_dir: bool,
    /// Its size in bytes.
    pub size: u64,
    /// When it last changed.
    pub modified: SystemTime,
}

/// What is at `path`, if anything.
pub fn info(transaction: &mut Transaction, path: &Path) -> Result<Option<Info>> {
    transaction.0.look(|draft| describe(draft, path))
}

fn describe(draft: &mut Draft, path: &Path) -> Result<Option<Info>> {
    let (key, _) = draft.locate(path, Links::Follow)?;
    draft.gate.check_forbidden(&key, Access::Read)?;
    if draft.files.kind(&key)? == Kind::Absent {
        return Ok(None);
    }
    if draft.files.has_changed(&key) {
        let node = draft.files.get(&key)?;
        let (is_dir, size) = (node.is_dir(), node.bytes().len() as u64);
        return Ok(Some(Info { is_file: !is_dir, is_dir, size, modified: SystemTime::now() }));
    }
    Ok(draft.files.tree().metadata(&key)?.map(|found| Info {
        is_file: found.is_file(),
        is_dir: found.is_dir(),
        size: found.len(),
        modified: found.modified().unwrap_or(SystemTime::UNIX_EPOCH),
    }))
}

/// The sorted names in a directory, each with whether it is a directory (a link is not). What the policy protects or
/// denies is left out, and more than `limit` names are [`Code::TooLarge`].
pub fn list(transaction: &mut Transaction, path: &Path, limit: usize) -> Result<Vec<(String, bool)>> {
    transaction.0.look(|draft| entries(draft, path, limit))
}

fn entries(draft: &mut Draft, path: &Path, limit: usize) -> Result<Vec<(String, bool)>> {
    let dir = draft.resolve(path, Links::Follow, Access::Read)?;
    let shown = draft.show(&dir);
    match draft.files.kind(&dir)? {
        Kind::Dir => {}
        Kind::Absent => return Err(draft.not_found(&dir)),
        _ => return Err(Error::not_a_directory(&shown, "Read it as a file.")),
    }
    let mut entries = Vec::new();
    for child in draft.files.children(&dir)? {
        if draft.gate.check_forbidden(&child, Access::Read).is_err() {
            continue;
        }
        if entries.len() == limit {
            let message = format!("{shown} has more than {limit} entries");
            return Err(
                Error::new(Code::TooLarge, message, "List a directory in it, or name a file directly.").at(&shown)
            );
        }
        let name = child.bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        entries.push((String::from_utf8_lossy(name).into(), draft.files.kind(&child)? == Kind::Dir));
    }
    Ok(entries)
}

/// The name that results give to the file which `path` leads to.
pub fn locate(transaction: &mut Transaction, path: &Path) -> Result<String> {
    transaction.0.look(|draft| Ok(draft.call.repo.name_of(&draft.locate(path, Links::Follow)?.0)))
}

/// Whether `path` leads to a secret file, or through a link that is named as one.
pub fn is_secret(transaction: &mut Transaction, path: &Path) -> Result<bool> {
    transaction.0.look(|draft| {
        let (key, aliases) = draft.locate(path, Links::Follow)?;
        let is_secret = |path| Ok(draft.gate.is_guarded_template(path) || draft.gate.is_secret(path)?);
        aliases.iter().chain([&key]).try_fold(false, |found, path| if found { Ok(true) } else { is_secret(path) })
    })
}
