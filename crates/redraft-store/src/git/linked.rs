//! Linked work trees for isolated sessions. The `git` program makes them, outside the journal.

use std::{fs, path::Path};

use crate::{
    Git, Layout, Oid, Result, TreeId,
    error::{Context, optional},
};

/// It lies in the work tree's own Git directory, so it goes when the work tree does.
const MARK: &str = "redraft-isolated";
/// Beside it, the name of the linked work tree that it was made from, if it was one.
const ORIGIN: &str = "redraft-origin";

impl Layout {
    /// For a linked work tree: the one that it was made from, or else the main one, and whether it is isolated.
    pub fn origin(&self) -> Result<Option<(Self, bool)>> {
        if self.tree_id().is_none() {
            return Ok(None);
        }
        let name = optional(fs::read_to_string(self.git_dir.join(ORIGIN))).doing("read the work tree's origin")?;
        let origin = self.sibling(&name)?.map_or_else(|| self.sibling(&None), |origin| Ok(Some(origin)))?;
        Ok(origin.map(|origin| (origin, self.git_dir.join(MARK).exists())))
    }
}

impl Git {
    /// Registers an empty work tree at the absolute path `place`, detached at `commit`.
    pub fn add_tree(&self, place: &Path, commit: Oid) -> Result<()> {
        let add = self.program("make a work tree").args(["worktree", "add", "--quiet", "--detach", "--no-checkout"]);
        add.args([place]).args([commit.to_string()]).run(b"").map(drop)
    }

    /// Checks out the files of this new work tree, whose sessions are to land on `branch`.
    pub fn fill_isolated_tree(&self, branch: Option<&str>, origin: TreeId) -> Result<()> {
        origin
            .iter()
            .try_for_each(|name| fs::write(self.layout.git_dir.join(ORIGIN), name))
            .doing("mark the work tree")?;
        fs::write(self.layout.git_dir.join(MARK), branch.unwrap_or_default()).doing("mark the work tree")?;
        let reset = ["reset", "--quiet", "--hard", "--no-recurse-submodules"];
        self.program("fill a work tree").args(reset).run(b"").map(drop)
    }

    /// Takes back [`Self::add_tree`], with all the files there.
    pub fn remove_tree(&self, place: &Path) -> Result<()> {
        self.program("remove a work tree").args(["worktree", "remove", "--force"]).args([place]).run(b"").map(drop)
    }

    /// If this work tree was made for an isolated session: the branch, if any, that it was made from.
    pub fn isolated_from(&self) -> Result<Option<Option<String>>> {
        let mark = optional(fs::read_to_string(self.layout.git_dir.join(MARK))).doing("read the work tree's mark")?;
        Ok(mark.map(|branch| Some(branch).filter(|name| name.starts_with("refs/heads/") && Self::is_valid_ref(name))))
    }
}
