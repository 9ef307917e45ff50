//! Makes diffs that leave out what the caller may not see.

use redraft_store::{Node, Privacy, Reader, RepoPath, Step};

use super::PolicyGate;
use crate::base::{
    Result,
    report::{Diff, FileDiff, privacy_of},
};

impl PolicyGate {
    /// A change as the caller may see it.
    pub(crate) fn file_diff(&self, path: &RepoPath, before: Node, after: Node, privacy: Option<Privacy>) -> FileDiff {
        let file = self.repo().open_diff(path, before, after, privacy);
        // History may hold paths that the policy has since denied, or that lie outside this root.
        let is_unreadable = self.check_forbidden(path, redraft_policy::Access::Read).is_err();
        if is_unreadable || privacy.is_some_and(Privacy::is_secret) && !self.is_approved() {
            file.withhold()
        } else {
            file
        }
    }

    pub(crate) fn diff_of_step(&self, reader: &Reader<'_>, step: &Step) -> Result<Diff> {
        let mut files = Vec::new();
        for change in step.changes.iter().filter(|_| step.claim.is_none()) {
            let privacy = self.is_secret_name(&change.path).then_some(Privacy::Secret).or(privacy_of(change));
            files.push(self.file_diff(
                &change.path,
                reader.load(&change.before)?,
                reader.load(&change.after)?,
                privacy,
            ));
        }
        Ok(Diff::new(files))
    }
}
