//! Lets a scan pass over the directories in which Git's file system monitor has seen nothing happen.

use std::collections::{BTreeSet, HashSet};

use super::{Coverage, Skip, State, View};
use crate::{Reader, RepoPath, Result, Version, state::to_json};

/// Where anything may have changed since the last scan.
pub(super) struct News {
    /// The paths that the monitor has named.
    named: HashSet<RepoPath>,
    /// Those, the ones that the last scan left in doubt, and the directories above them all.
    due: HashSet<RepoPath>,
    unwatched: Vec<RepoPath>,
}

impl News {
    /// Whether all in `dir` is as it was. A directory above it may have been replaced, unless `is_same_dir`.
    pub fn spares(&self, dir: &RepoPath, is_same_dir: bool) -> bool {
        let is_watched = self.unwatched.iter().all(|it| !dir.overlaps(it));
        is_watched
            && !self.due.contains(dir)
            && (is_same_dir || !dir.parents().any(|above| self.named.contains(&above)))
    }
}

/// The path that a monitor names, unless that may stand for more, or be spelled otherwise than a scan would.
fn exactly(name: &[u8]) -> Option<RepoPath> {
    let path = RepoPath::from_bytes(name).filter(|path| !path.is_outside())?;
    path.parent().is_none_or(|dir| dir.bytes().is_ascii()).then_some(path)
}

impl Reader<'_> {
    fn token_file(&self, coverage: &Coverage<'_>) -> String {
        self.cache_file(coverage) + "-monitor"
    }

    /// A token holds only for the view that it was taken with, and while nothing changes that no monitor sees.
    fn terms(&self, coverage: &Coverage<'_>, view: &View) -> Result<Version> {
        let rules = (coverage.rules, coverage.file_bytes, self.git().unwatched_rules());
        Ok(Version::of(to_json(&(&view.snapshot, rules))?.as_bytes()))
    }

    pub(super) fn remember_token(&self, coverage: &Coverage<'_>, view: &View, token: String) {
        _ = self.terms(coverage, view).map(|it| self.store().remember_sealed(&self.token_file(coverage), &(it, token)));
    }

    /// The token for the present, and what has happened since `last`, as far as a monitor can tell.
    pub(super) fn ask_monitor(
        &self,
        coverage: &Coverage<'_>,
        last: &View,
        moved: &BTreeSet<RepoPath>,
    ) -> Result<(Option<String>, Option<News>)> {
        let Some(monitor) = self.git().monitor() else { return Ok((None, None)) };
        let (terms, kept) = (self.terms(coverage, last)?, self.store().recall_sealed(&self.token_file(coverage)));
        let since = kept.filter(|kept: &(Version, String)| kept.0 == terms).map(|kept| kept.1);
        let Some((token, names)) = monitor.ask(since.as_deref()) else { return Ok((None, None)) };
        let named = since.and_then(|_| names.iter().map(|name| exactly(name)).collect::<Option<HashSet<_>>>());
        let has_rules = |named: &HashSet<RepoPath>| named.iter().chain(moved).any(|it| it.file_name() == b".gitignore");
        let Some(named) = named.filter(|named| !has_rules(named)) else { return Ok((Some(token), None)) };

        let skipped = last.paths(|state, _| matches!(state, State::Skipped(Skip::TooLarge | Skip::Unreadable)))?;
        // These would never get a stat, and so never leave the delta.
        let fresh = last.snapshot.delta.iter().filter(|(_, entry)| entry.as_ref().is_some_and(|it| !it.is_settled()));
        let mut due = HashSet::new();
        for path in named.iter().chain(moved).chain(&skipped).chain(fresh.map(|(path, _)| path)) {
            // Above a directory that is there already, all are.
            std::iter::once(path.clone()).chain(path.parents()).all(|path| due.insert(path));
        }
        Ok((Some(token), Some(News { named, due, unwatched: monitor.unwatched() })))
    }
}
