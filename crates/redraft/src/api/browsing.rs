//! A session's view of the files.

use std::path::Path;

use super::Session;
use crate::{
    base::Result,
    ops::{
        browse::Entry,
        search::{self, Match, Search},
    },
};

/// Looking at files, under the policy.
impl Session {
    /// What is at a path, if anything. A link is followed.
    pub fn stat(&self, path: impl AsRef<Path>) -> Result<Option<Entry>> {
        self.transaction().stat(path)
    }

    /// [`Transaction::list`](super::Transaction::list), for the files as they are.
    pub fn list(&self, path: impl AsRef<Path>) -> Result<Vec<Entry>> {
        self.transaction().list(path)
    }

    /// The paths of the files that match a glob, in order. One without a slash matches names at any depth. Ignored,
    /// secret and denied files are left out, and no link is followed.
    pub fn glob(&self, pattern: &str, options: Search) -> Result<Vec<String>> {
        self.transaction().0.look(|draft| search::glob(draft, pattern, &options))
    }

    /// The lines that match a regular expression, in ripgrep's syntax. It passes over what [`Self::glob`] leaves out,
    /// binary files, and files that hold a credential.
    ///
    /// ```
    /// use redraft::Search;
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let session = redraft::Workspace::open(&folder)?.current_session();
    /// session.create("app.py", "PORT = 80\n")?;
    /// session.with_approval().create(".env", "PORT=81\n")?;
    /// let found = session.grep("^PORT", Search::new())?;
    /// assert_eq!(found.iter().map(|it| (it.path.as_str(), it.line)).collect::<Vec<_>>(), [("app.py", 1)]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn grep(&self, pattern: &str, options: Search) -> Result<Vec<Match>> {
        self.transaction().0.look(|draft| search::grep(draft, pattern, &options))
    }
}
