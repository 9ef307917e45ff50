//! What the user has put aside with `git stash`.

use crate::{Git, Oid, Result, error::Context};

/// How many entries are looked at.
const ENTRIES: usize = 20;

impl Git {
    /// The trees of the stash's latest entries that were made at `time` or later, with those of their untracked files.
    pub fn stashed_trees(&self, time: i64) -> Result<Vec<Oid>> {
        const ACTION: &str = "read the stash";
        let Some(newest) = self.stash()? else { return Ok(Vec::new()) };
        let mut commits = vec![newest.0];
        // With reftable there is no such file, and the newest entry has to do.
        let log =
            crate::error::optional(std::fs::read(self.layout.common_dir.join("logs/refs/stash"))).doing(ACTION)?;
        let entries = gix::refs::file::log::iter::forward(log.as_deref().unwrap_or_default()).flatten();
        commits.extend(entries.map(|entry| entry.new_oid()).collect::<Vec<_>>().into_iter().rev().take(ENTRIES));
        commits.dedup();
        let mut trees = Vec::new();
        for commit in commits.into_iter().filter_map(|id| self.repo.find_commit(id).ok()) {
            if commit.time().doing(ACTION)?.seconds >= time {
                for id in [commit.id].into_iter().chain(commit.parent_ids().nth(2).map(|id| id.detach())) {
                    trees.push(self.tree_of(Some(Oid(id)))?);
                }
            }
        }
        Ok(trees)
    }
}
