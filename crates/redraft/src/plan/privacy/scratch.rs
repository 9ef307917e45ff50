//! Remembers which ignored paths are the session's own making, for as long as nobody else writes there.

use std::{collections::VecDeque, sync::OnceLock};

use redraft_store::RepoPath;

use crate::plan::PolicyGate;

const MOST_PATHS: usize = 1000;
/// So many entries of a folder, from the top down, are looked at for someone else's changes.
const ENTRIES_CHECKED: usize = 200;

/// The paths, as one call has found them.
#[derive(Default)]
pub(in crate::plan) struct Scratch {
    /// With the time, by the disk's clock, up to which all changes to them were a session's.
    stored: OnceLock<(i64, Vec<RepoPath>)>,
    unchanged: OnceLock<Vec<RepoPath>>,
    /// What the call that is just over may have written, with all below it.
    written: Vec<RepoPath>,
}

impl PolicyGate {
    fn scratch_file(&self) -> String {
        format!("made/{}", self.repo().store().layout().name_for(&RepoPath::default()))
    }

    fn stored_scratch(&self) -> &(i64, Vec<RepoPath>) {
        self.marks.scratch.stored.get_or_init(|| self.repo().store().recall(&self.scratch_file()).unwrap_or_default())
    }

    fn scratch(&self) -> &[RepoPath] {
        let (time, paths) = self.stored_scratch();
        let unchanged = || paths.iter().filter(|path| !self.is_changed_since(path, *time)).cloned().collect::<Vec<_>>();
        self.marks.scratch.unchanged.get_or_init(unchanged)
    }

    fn is_changed_since(&self, top: &RepoPath, time: i64) -> bool {
        let (tree, mut todo, mut room) =
            (self.repo().store().work_tree(), VecDeque::from([top.clone()]), ENTRIES_CHECKED);
        let written = &self.marks.scratch.written;
        while let Some(path) = todo.pop_front() {
            if written.iter().any(|place| path.below(place).is_some()) {
                continue;
            }
            let Ok(Some(found)) = tree.metadata(&path) else { continue };
            let holds_written = written.iter().any(|place| place.below(&path).is_some());
            if redraft_store::Stat::of(&found).changed() > time && !holds_written {
                return true;
            }
            if found.is_dir() {
                let count = todo.len();
                todo.extend(tree.children(&path).into_iter().flatten().flatten().take(room));
                room -= todo.len() - count;
            }
        }
        false
    }

    /// Takes the latest changes at or below `written` for those of a call that has just ended. A call that is still open
    /// vouches for nothing, since it may have been turned down.
    pub fn after_call(mut self, written: Vec<RepoPath>) -> Self {
        self.marks.scratch = Scratch { written, ..Scratch::default() };
        self
    }

    /// Whether a session made this ignored path, or its folder. Someone may have written there since.
    pub fn was_scratch(&self, path: &RepoPath) -> bool {
        self.stored_scratch().1.iter().any(|made| path.below(made).is_some())
    }

    /// Whether nobody has. What a session takes from there is its own work.
    pub fn is_scratch(&self, path: &RepoPath) -> bool {
        self.was_scratch(path) && self.scratch().iter().any(|it| path.below(it).is_some()) && !self.is_secret_name(path)
    }

    /// Looks for others' changes now, before a step makes its own.
    pub fn check_scratch(&self) {
        self.scratch();
    }

    /// Adds to those paths, and forgets the ones in doubt. So it does one that is gone, since a person may make it next.
    pub fn note_scratch(&self, made: Vec<RepoPath>, is_in_doubt: impl Fn(&RepoPath) -> bool) {
        let (store, known) = (self.repo().store(), self.scratch());
        let is_kept = |path: &&RepoPath| store.work_tree().path(path).exists() && !is_in_doubt(path);
        let mut paths: Vec<_> = known.iter().filter(is_kept).cloned().collect();
        paths.extend(made.into_iter().filter(|path| !known.contains(path)).take(MOST_PATHS));
        if !(paths.is_empty() && self.stored_scratch().1.is_empty()) {
            store.remember(&self.scratch_file(), &(store.disk_time().unwrap_or(0), paths));
        }
    }
}
