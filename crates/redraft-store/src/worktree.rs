//! Reads of the work tree. None of them follows a link.

use std::{
    fs::{self, File, Metadata},
    io::Read,
    path::{Path, PathBuf},
};

use crate::{
    Bytes, ConfinedPath, Error, ErrorKind, Node, RepoPath, Result, Stat, Store,
    error::{Context, optional},
};

/// What is at a path, without its content.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Kind {
    /// Nothing.
    Absent,
    /// A directory.
    Dir,
    /// A file, pipe, socket or device.
    File,
    /// A symbolic link to this target.
    Link(PathBuf),
}

/// A view of one work tree's files.
#[derive(Clone, Copy)]
pub struct WorkTree<'a> {
    pub(crate) top: &'a Path,
    pub(crate) store: &'a Store,
}

impl<'a> WorkTree<'a> {
    /// The absolute path of `key`.
    pub fn path(&self, key: &RepoPath) -> PathBuf {
        self.top.join(key.to_path())
    }

    pub(crate) fn confined(&self, key: &RepoPath) -> ConfinedPath {
        if key.is_outside() {
            ConfinedPath::trusted(&key.to_path())
        } else {
            ConfinedPath::new(self.top, key.to_path())
        }
    }

    /// What the system says of `key` itself. A file that is spelled otherwise is another path's.
    pub fn metadata(&self, key: &RepoPath) -> Result<Option<Metadata>> {
        Ok(self.answering_to(key)?.filter(|_| !self.store.has_aliases() || self.is_listed(key)))
    }

    /// What the system finds under that name, however it is spelled.
    pub(crate) fn answering_to(&self, key: &RepoPath) -> Result<Option<Metadata>> {
        match optional(fs::symlink_metadata(self.path(key))) {
            Err(error)
                if matches!(error.kind(), std::io::ErrorKind::InvalidFilename | std::io::ErrorKind::InvalidInput) =>
            {
                Err(Error::new(
                    ErrorKind::Invalid,
                    format!("{key} cannot be a path here: {error}"),
                    "Choose another name.",
                ))
            }
            other => other.doing(format_args!("look at {key}")),
        }
    }

    /// What tells, without a read, that `key` has been written. A write within one tick of the clock can escape it.
    pub fn stat(&self, key: &RepoPath) -> Result<Option<Stat>> {
        Ok(self.metadata(key)?.as_ref().map(Stat::of))
    }

    /// What is at `key`.
    pub fn kind(&self, key: &RepoPath) -> Result<Kind> {
        Ok(match self.metadata(key)? {
            None => Kind::Absent,
            Some(found) if found.is_dir() => Kind::Dir,
            Some(found) if found.is_symlink() => Kind::Link(self.link_target(key)?),
            Some(_) => Kind::File,
        })
    }

    fn link_target(&self, key: &RepoPath) -> Result<PathBuf> {
        fs::read_link(self.path(key)).doing(format_args!("read the link {key}"))
    }

    /// What `key` holds, taken literally: below a link or a file there is nothing.
    /// A file of more than `limit` bytes is refused before it is read.
    pub fn read(&self, key: &RepoPath, limit: u64) -> Result<Node> {
        self.read_found(key, self.metadata(key)?, limit)
    }

    pub(crate) fn read_found(&self, key: &RepoPath, found: Option<Metadata>, limit: u64) -> Result<Node> {
        let Some(found) = found else { return Ok(Node::Absent) };
        for parent in key.parents() {
            if !self.answering_to(&parent)?.is_some_and(|found| found.is_dir()) {
                return Ok(Node::Absent);
            }
        }
        if found.is_dir() {
            return Ok(Node::Dir(self.store.mode_of(&found)));
        }
        if found.is_symlink() {
            return Ok(Node::Link(self.link_target(key)?.into_os_string().into_encoded_bytes().into()));
        }
        let too_large = || Error::new(ErrorKind::TooLarge, format!("{key} is past the limit of {limit} bytes"), "");
        if found.len() > limit {
            return Err(too_large());
        }
        let mut bytes = Vec::with_capacity(usize::try_from(found.len()).unwrap_or(0) + 1);
        self.open(key)?.take(limit.saturating_add(1)).read_to_end(&mut bytes).doing(format_args!("read {key}"))?;
        if bytes.len() as u64 > limit {
            Err(too_large())
        } else {
            Ok(Node::File(self.store.mode_of(&found), Bytes::new(bytes)))
        }
    }

    /// Opens the ordinary file at `key`.
    pub fn open(&self, key: &RepoPath) -> Result<File> {
        if self.answering_to(key)?.is_some_and(|found| !found.is_file()) {
            let message = format!("{key} is a pipe, socket or device, which Redraft cannot read or save");
            return Err(Error::new(ErrorKind::Invalid, message, "Move or delete it by hand."));
        }
        self.store.disk().open(&self.confined(key)).doing(format_args!("read {key}"))
    }

    /// The paths in the directory `key`, in no order.
    pub fn children(&self, key: &RepoPath) -> Result<impl Iterator<Item = Result<RepoPath>> + use<'a>> {
        let entries = optional(fs::read_dir(self.path(key))).doing(format_args!("list {key}"))?;
        let (dir, store) = (key.clone(), self.store);
        Ok(entries.into_iter().flatten().map(move |entry| {
            Ok(dir.join(store.precomposed(entry.doing(format_args!("list {dir}"))?.file_name()).as_encoded_bytes()))
        }))
    }

    /// Whether the file at `key` has other names.
    pub fn is_hard_linked(&self, key: &RepoPath) -> Result<bool> {
        Ok(self.metadata(key)?.is_some_and(|found| found.is_file() && names(&found) > 1))
    }
}

#[cfg(unix)]
fn names(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::nlink(metadata)
}

#[cfg(not(unix))]
fn names(_metadata: &Metadata) -> u64 {
    1
}
