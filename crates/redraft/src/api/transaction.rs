use std::{
    fmt,
    path::{Path, PathBuf},
};

use redraft_policy::Access;
use redraft_store::Bytes;

use crate::{
    base::{
        Call, Result,
        report::{Contents, Outcome},
    },
    ops::{
        browse::{self, Entry},
        edit::Edits,
        lazy::LazyEdit,
        patch,
    },
    plan::{Draft, Links},
};

/// Edits to several files that become one step, or none.
///
/// Each edit sees the ones before it and fails at once if it cannot be made. Nothing is written, and no lock is held,
/// until [`commit`](Self::commit). If a file has changed by then, the edits are made again on what it holds. After a
/// failed edit the transaction cannot be committed. Dropping it discards it.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let session = redraft::Workspace::open(&folder)?.current_session();
/// let mut transaction = session.transaction();
/// transaction.create("bin/greet", "#!/bin/sh\necho hello\n")?;
/// transaction.set_mode("bin/greet", 0o755)?;
/// transaction.create("README.md", "Run bin/greet.\n")?;
/// assert_eq!(transaction.commit()?.changes.len(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "nothing is written until `commit`"]
pub struct Transaction(pub(crate) Edits);

impl Transaction {
    pub(crate) fn new(call: Call) -> Self {
        Self(Edits::new(call))
    }

    /// Makes a new file, with its directories. An existing one is [`AlreadyExists`](crate::Code::AlreadyExists).
    pub fn create(&mut self, path: impl AsRef<Path>, content: impl Into<Vec<u8>>) -> Result<()> {
        let content = Bytes::new(content.into());
        self.0.add_at(("create", path.as_ref(), &[&content.clone()]), move |draft, path| {
            draft.create(path, content.clone())
        })
    }

    /// Stores `content` byte for byte, in a new file or over an old one, whose mode stays.
    pub fn write(&mut self, path: impl AsRef<Path>, content: impl Into<Vec<u8>>) -> Result<()> {
        let content = Bytes::new(content.into());
        self.0.add_at(("write", path.as_ref(), &[&content.clone()]), move |draft, path| {
            draft.overwrite(path, |_, _, _| Ok(content.clone()))
        })
    }

    /// Replaces the one occurrence of `old`. Matching is exact, except that LF also matches CRLF.
    /// The file keeps its encoding, line endings and mode.
    pub fn replace(&mut self, path: impl AsRef<Path>, old: &str, new: &str) -> Result<()> {
        self.substitute(path.as_ref(), old, new, false)
    }

    /// Like [`replace`](Self::replace), for every occurrence. There must be at least one.
    pub fn replace_all(&mut self, path: impl AsRef<Path>, old: &str, new: &str) -> Result<()> {
        self.substitute(path.as_ref(), old, new, true)
    }

    fn substitute(&mut self, path: &Path, old: &str, new: &str, all: bool) -> Result<()> {
        let request = [old.as_bytes(), new.as_bytes(), &[all.into()]];
        let (old, new) = (old.to_owned(), new.to_owned());
        self.0.add_at(("replace", path, &request), move |draft, path| {
            draft.change_text(path, |text, limit| text.replace(&old, &new, all, limit))
        })
    }

    /// Merges a lazy edit into a file. A provider's merge is verified line by line before it counts.
    ///
    /// A save that is made during the call is kept, or the commit is [`Stale`](crate::Code::Stale).
    pub fn edit(&mut self, path: impl AsRef<Path>, edit: impl Into<LazyEdit>) -> Result<()> {
        let (path, edit) = (path.as_ref(), edit.into());
        let parts: Vec<_> =
            [&edit.code, &edit.instructions].into_iter().chain(&edit.reading).map(String::as_bytes).collect();
        self.0.add_prepared(("edit", path, &parts), |draft| {
            let merged = edit.merge(draft, path)?;
            Ok(move |draft: &mut Draft| merged.apply(draft))
        })
    }

    /// Sets a file's permission bits, such as `0o755`.
    pub fn set_mode(&mut self, path: impl AsRef<Path>, mode: u32) -> Result<()> {
        self.0.add_at(("mode", path.as_ref(), &[&mode.to_le_bytes()]), move |draft, path| draft.set_mode(path, mode))
    }

    /// Makes a directory and its parents. One that exists is fine.
    pub fn create_dir(&mut self, path: impl AsRef<Path>) -> Result<()> {
        self.0.add_at(("mkdir", path.as_ref(), &[]), Draft::create_dir)
    }

    /// Deletes a file or a link. A link's target stays.
    pub fn delete(&mut self, path: impl AsRef<Path>) -> Result<()> {
        self.0.add_at(("delete", path.as_ref(), &[]), |draft, path| draft.delete(path, false))
    }

    /// Deletes a file, or a directory with all that is in it.
    pub fn delete_all(&mut self, path: impl AsRef<Path>) -> Result<()> {
        self.0.add_at(("delete all", path.as_ref(), &[]), |draft, path| draft.delete(path, true))
    }

    /// Moves a file, link or directory, and makes the target's parents. The target must not exist.
    pub fn rename(&mut self, from: impl AsRef<Path>, to: impl AsRef<Path>) -> Result<()> {
        let paths: [PathBuf; 2] = [from.as_ref().into(), to.as_ref().into()];
        self.0.add(("move", &[from.as_ref(), to.as_ref()], &[]), move |draft: &mut Draft| {
            draft.rename(&paths[0], &paths[1])
        })
    }

    /// Has the transaction be [`Stale`](crate::Code::Stale) unless the file has this [version](Contents::version).
    pub fn require_version(&mut self, path: impl AsRef<Path>, version: &str) -> Result<()> {
        let expected = version.to_owned();
        self.0.add_at(("version", path.as_ref(), &[version.as_bytes()]), move |draft, path| {
            let key = draft.resolve(path, Links::Follow, Access::Read)?;
            draft.require_version(&key, &expected)
        })
    }

    /// A file as the edits so far leave it. If it then changes or appears on disk, to [`write`](Self::write) or
    /// [`delete`](Self::delete) it in this transaction is [`Stale`](crate::Code::Stale). A failed read does not spoil
    /// the transaction.
    ///
    /// A read is no part of a [repeated request](crate::Session::with_request_id), and then sees what the first one left.
    /// Where edits rest on reads, ask [`Session::has_made`](crate::Session::has_made) before you retry.
    pub fn read(&mut self, path: impl AsRef<Path>) -> Result<Contents> {
        self.0.read(path.as_ref())
    }

    /// What is at a path as the edits so far leave it, if anything. A link is followed.
    pub fn stat(&mut self, path: impl AsRef<Path>) -> Result<Option<Entry>> {
        self.0.look(|draft| browse::stat(draft, path.as_ref()))
    }

    /// What is in a directory as the edits so far leave it, sorted by name. A link is neither a file nor a directory.
    /// What the policy protects or denies is left out.
    pub fn list(&mut self, path: impl AsRef<Path>) -> Result<Vec<Entry>> {
        self.0.look(|draft| browse::list(draft, path.as_ref()))
    }

    /// Applies a patch to any number of files: V4A (`*** Begin Patch`), or a unified diff from `git diff` or `diff -u`.
    ///
    /// Paths in Git's diffs start at the top of the work tree, and all others at the root. Lines that are not in the
    /// file are [`NoMatch`](crate::Code::NoMatch).
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let session = redraft::Workspace::open(&folder)?.current_session();
    /// let mut transaction = session.transaction();
    /// transaction.patch("*** Begin Patch\n*** Add File: a.txt\n+Hello\n*** End Patch")?;
    /// transaction.patch("--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-Hello\n+Goodbye\n")?;
    /// assert_eq!(transaction.read("a.txt")?.bytes, b"Goodbye\n");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn patch(&mut self, patch: impl AsRef<[u8]>) -> Result<()> {
        patch::add_any(&mut self.0, Path::new(""), patch.as_ref())
    }

    /// Writes the edits as one step. On an error, files and branch are as they were.
    pub fn commit(self) -> Result<Outcome> {
        let _span = self.0.call().span("commit");
        self.0.commit()
    }
}

impl fmt::Debug for Transaction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transaction")
            .field("session", &self.0.call().name)
            .field("edits", &self.0.count())
            .finish_non_exhaustive()
    }
}
