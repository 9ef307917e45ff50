//! Says what an observed step could not cover, and where any copy of it is.

use redraft_store::{Content, Git, Oid, RepoPath, Saved};

use crate::base::{Repo, Result, some_of};

const PATHS_NAMED: usize = 10;

/// The paths that a command touched and its step leaves out.
#[derive(Default)]
pub(super) struct Gaps {
    /// They were never saved, and are gone.
    pub gone: Vec<RepoPath>,
    /// They seem to have been moved from those.
    pub moved_in: Vec<RepoPath>,
    /// They were saved, and now cannot be.
    pub outgrown: Vec<(RepoPath, Saved)>,
}

impl Gaps {
    /// `tip` is the shadow branch's commit from before the command.
    pub fn warnings(&self, repo: &Repo, git: &Git, tip: Option<Oid>) -> Result<Vec<String>> {
        let list = |paths: &[RepoPath]| some_of(paths.iter().map(|path| repo.show(path)), PATHS_NAMED);
        let mut warnings = Vec::new();
        if !self.gone.is_empty() {
            let mut warning = format!("{} is not covered and is gone; no copy was saved", list(&self.gone));
            if !self.moved_in.is_empty() {
                warning += &format!(", so undo leaves alone {}, which may have come from there", list(&self.moved_in));
            }
            warnings.push(warning);
        } else if !self.moved_in.is_empty() {
            warnings.push(format!(
                "undo leaves alone {}, which may have come from an ignored file or folder",
                list(&self.moved_in)
            ));
        }
        for (path, saved) in self.outgrown.iter().take(PATHS_NAMED) {
            let mut warning = format!("what became of {} is not covered, and undo leaves it alone", repo.show(path));
            if let Some(tip) = tip
                && git.entry(git.tree_of(Some(tip))?, path)?.content().is_some()
            {
                let place = if git.layout().is_plain_folder() { " --git-dir=.redraft" } else { "" };
                warning += &format!("; `git{place} show {tip}:{path}` prints an earlier version");
            } else if let Some(Content::Private { version, .. }) = saved.content() {
                let copy = git.layout().state_dir().join(format!("private/{version}"));
                warning += &format!("; until the next gc, {} is its earlier version", copy.display());
            }
            warnings.push(warning);
        }
        Ok(warnings)
    }
}
