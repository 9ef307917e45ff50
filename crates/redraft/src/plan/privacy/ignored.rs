//! Keeps a file private that was ignored until lately.

use redraft_store::RepoPath;

use super::PrivacyJudge;
use crate::base::Result;

impl PrivacyJudge<'_> {
    /// Whether it is someone's file that a scan has seen ignored, or that the committed rules ignore. To drop a rule,
    /// as a project generator does, is not to offer the file.
    pub(super) fn was_ignored(&mut self, path: &RepoPath) -> Result<bool> {
        if path.is_outside() || self.is_tracked(path)? || self.gate.is_scratch(path) {
            return Ok(false);
        }
        let seen = self.once_ignored.take().map_or_else(|| self.gate.repo().store().once_ignored(), Ok)?;
        let is_seen = self.once_ignored.insert(seen).iter().any(|top| path.below(top).is_some());
        Ok((is_seen || self.git.ignores_at_head(path)?) && !self.is_staged(path)?)
    }

    /// Whether the user has had Git track the path, as with `git add -f`.
    pub(super) fn is_staged(&mut self, path: &RepoPath) -> Result<bool> {
        let index = self.index.take().map_or_else(|| self.git.index(), Ok)?;
        Ok(self.index.insert(index).has(path))
    }
}
