//! What the user has put aside with `git stash`.

use crate::{Git, Oid, Result, error::Context};

/// How many entries are looked at.
const ENTRIES: usize = 20;

/// The trees of one entry.
pub struct Stashed {
    /// Its commit.
    pub id: Oid,
    /// What HEAD had.
    pub before: Oid,
    /// The tracked files.
    pub tracked: Oid,
    /// The others, which is empty unless they were stashed too.
    pub untracked: Oid,
}

impl Git {
    /// The stash's latest entries that were made at `time` or later.
    pub fn stashed(&self, time: i64) -> Result<Vec<Stashed>> {
        self.stashed_with(None, time)
    }

    /// Like [`Self::stashed`], after an entry that may have been `dropped` since.
    pub fn stashed_with(&self, dropped: Option<Oid>, time: i64) -> Result<Vec<Stashed>> {
        const ACTION: &str = "read the stash";
        let mut commits: Vec<_> = dropped.into_iter().chain(self.stash()?).map(|id| id.0).collect();
        // With reftable there is no such file, and the newest entry has to do.
        let log =
            crate::error::optional(std::fs::read(self.layout.common_dir.join("logs/refs/stash"))).doing(ACTION)?;
        let entries = gix::refs::file::log::iter::forward(log.as_deref().unwrap_or_default()).flatten();
        commits.extend(entries.map(|entry| entry.new_oid()).collect::<Vec<_>>().into_iter().rev().take(ENTRIES));
        commits.dedup();
        let mut trees = Vec::new();
        for commit in commits.into_iter().filter_map(|id| self.repo.find_commit(id).ok()) {
            if commit.time().doing(ACTION)?.seconds >= time {
                let parent = |at| self.tree_of(commit.parent_ids().nth(at).map(|id| Oid(id.detach())));
                trees.push(Stashed {
                    id: Oid(commit.id),
                    before: parent(0)?,
                    tracked: self.tree_of(Some(Oid(commit.id)))?,
                    untracked: parent(2)?,
                });
            }
        }
        Ok(trees)
    }
}
