//! Remembers which ignored paths are the session's own making, for as long as nobody else writes there.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::OnceLock,
    time::Duration,
};

use redraft_store::{RepoPath, Stat};
use serde::{Deserialize, Serialize};

use crate::plan::PolicyGate;

const MOST_PATHS: usize = 1000;
/// So many are remembered after they have gone, so that their removal is not taken for the loss of someone's work.
const MOST_GONE: usize = 100;
/// So many entries of a folder, from the top down, are looked at for someone else's changes.
const ENTRIES_CHECKED: usize = 200;
/// How many milliseconds it waits for the disk's clock to move on.
const LONGEST_TICK: usize = 20;

/// How sure it is that all at an ignored path is a session's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Claim {
    /// It was written while a command ran, as a build's output is. So is a file that a person saves meanwhile.
    Likely,
    /// Each call that wrote there named it.
    Sure,
}

type Claims = BTreeMap<RepoPath, Claim>;

/// What a call that is just over has written. One that is still open counts for nothing: it may have been turned down.
#[derive(Default)]
pub(crate) struct Writes {
    /// The files and folders that it named.
    pub named: Vec<RepoPath>,
    /// Whether it may have written anywhere else.
    pub is_command: bool,
    /// When it began to run, by the disk's clock.
    pub since: i64,
    /// Whether it has moved something that was written while it waited to run.
    pub has_moved_others: bool,
}

/// The paths, as one call has found them.
#[derive(Default)]
pub(in crate::plan) struct Scratch {
    /// With the time, by the disk's clock, up to which they held.
    stored: OnceLock<(i64, Claims)>,
    standing: OnceLock<Claims>,
    writes: Option<Writes>,
}

impl PolicyGate {
    fn scratch_file(&self) -> String {
        format!("made/{}", self.repo().store().layout().name_for(&RepoPath::default()))
    }

    fn stored_claims(&self) -> &(i64, Claims) {
        self.marks.scratch.stored.get_or_init(|| self.repo().store().recall(&self.scratch_file()).unwrap_or_default())
    }

    fn claims(&self) -> &Claims {
        let (time, stored) = self.stored_claims();
        let weigh =
            |(path, claim): (&RepoPath, &Claim)| Some((path.clone(), self.claim_since(path, *time)?.min(*claim)));
        self.marks.scratch.standing.get_or_init(|| stored.iter().filter_map(weigh).collect())
    }

    /// When `top` and the first entries below it last changed.
    fn change_times(&self, top: &RepoPath) -> Vec<(RepoPath, i64)> {
        let (tree, mut todo, mut times) = (self.repo().store().work_tree(), VecDeque::from([top.clone()]), Vec::new());
        while let Some(path) = todo.pop_front() {
            let Ok(Some(found)) = tree.metadata(&path) else { continue };
            if found.is_dir() {
                let room = ENTRIES_CHECKED - times.len() - todo.len();
                todo.extend(tree.children(&path).into_iter().flatten().flatten().take(room));
            }
            times.push((path, Stat::of(&found).changed()));
        }
        times
    }

    /// What the changes at `top` since `time` leave of a claim.
    fn claim_since(&self, top: &RepoPath, time: i64) -> Option<Claim> {
        let (times, writes) = (self.change_times(top), self.marks.scratch.writes.as_ref());
        if times.is_empty() && writes.is_some_and(|writes| writes.has_moved_others) {
            return None;
        }
        let mut claim = if times.len() > ENTRIES_CHECKED { Claim::Likely } else { Claim::Sure };
        for (path, changed) in times.iter().filter(|(_, changed)| *changed > time) {
            let writes = writes.filter(|writes| *changed >= writes.since)?;
            if !writes.named.iter().any(|named| path.overlaps(named)) {
                claim = writes.is_command.then_some(Claim::Likely)?;
            }
        }
        Some(claim)
    }

    /// A gate that takes these writes for the session's.
    pub fn after_call(mut self, writes: Writes) -> Self {
        self.marks.scratch = Scratch { writes: Some(writes), ..Scratch::default() };
        self
    }

    /// The ignored paths that a session made. Someone may have written there since.
    pub fn once_scratch(&self) -> impl Iterator<Item = &RepoPath> {
        self.stored_claims().1.keys()
    }

    /// Whether this is one of them, or lies in one.
    pub fn was_scratch(&self, path: &RepoPath) -> bool {
        self.once_scratch().any(|made| path.below(made).is_some())
    }

    fn is_claimed(&self, path: &RepoPath, least: Claim) -> bool {
        self.was_scratch(path)
            && self.claims().iter().any(|(made, claim)| *claim >= least && path.below(made).is_some())
            && !self.is_secret_name(path)
    }

    /// Whether nobody else has written there. What a session takes from there is its own work.
    pub fn is_scratch(&self, path: &RepoPath) -> bool {
        self.is_claimed(path, Claim::Sure)
    }

    /// Whether that is likely: enough to spare a warning, and not enough to let its content into Git.
    pub fn is_likely_scratch(&self, path: &RepoPath) -> bool {
        self.is_claimed(path, Claim::Likely)
    }

    /// Looks for others' changes now, before a step makes its own.
    pub fn check_scratch(&self) {
        self.claims();
    }

    /// Adds to those paths, and forgets the ones in doubt. One that is gone is only likely, since a person may make it next.
    pub fn note_scratch(&self, made: Vec<RepoPath>, is_in_doubt: impl Fn(&RepoPath) -> bool) {
        let (store, mut claims, mut gone) = (self.repo().store(), self.claims().clone(), 0);
        claims.retain(|path, claim| {
            if store.work_tree().path(path).exists() {
                return !is_in_doubt(path);
            }
            (*claim, gone) = (Claim::Likely, gone + 1);
            gone <= MOST_GONE
        });
        for path in made.into_iter().take(MOST_PATHS) {
            let is_observed = self.marks.scratch.writes.is_some();
            let claim = if is_observed { self.claim_since(&path, i64::MIN) } else { Some(Claim::Sure) };
            claims.remove(&path);
            claims.extend(claim.map(|claim| (path, claim)));
        }
        if claims.is_empty() && self.stored_claims().1.is_empty() {
            return;
        }
        // A write in this tick of the clock may be yet to come, so the claims hold only up to the one before.
        let newest = claims.keys().flat_map(|path| self.change_times(path)).map(|(_, changed)| changed).max();
        let now = || store.disk_time().unwrap_or(0);
        for _ in (0..LONGEST_TICK).take_while(|_| Some(now()) <= newest) {
            std::thread::sleep(Duration::from_millis(1));
        }
        store.remember(&self.scratch_file(), &(now() - 1, claims));
    }
}
