//! Remembers which ignored paths are the session's own making, and which paths were ignored until lately.

use redraft_store::RepoPath;

use super::PrivacyJudge;
use crate::{base::Result, plan::PolicyGate};

impl PolicyGate {
    fn scratch_file(&self) -> String {
        format!("made/{}", self.repo().store().layout().name_for(&RepoPath::default()))
    }

    fn scratch(&self) -> &[RepoPath] {
        self.marks.scratch.get_or_init(|| self.repo().store().recall(&self.scratch_file()).unwrap_or_default())
    }

    /// Whether a session made this ignored path, or its folder. What it takes from there is its own work.
    pub fn is_scratch(&self, path: &RepoPath) -> bool {
        self.scratch().iter().any(|made| path.below(made).is_some()) && !self.is_secret_name(path)
    }

    /// Adds to those paths. One that is gone is forgotten, since a person may make it next.
    pub fn note_scratch(&self, made: Vec<RepoPath>) {
        let (store, known) = (self.repo().store(), self.scratch());
        let mut paths: Vec<_> = known.iter().filter(|path| store.work_tree().path(path).exists()).cloned().collect();
        paths.extend(made.into_iter().filter(|path| !known.contains(path)).take(1000));
        if paths != known {
            store.remember(&self.scratch_file(), &paths);
        }
    }
}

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
