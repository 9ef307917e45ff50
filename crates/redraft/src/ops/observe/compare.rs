//! Works out what a command did from the states before and after it, less what others did meanwhile.

use std::collections::{BTreeSet, HashMap};

use redraft_store::{Change, Entry, Filters, Node, Oid, Reader, RepoPath, State, View};

use super::{found, gaps::Gaps};
use crate::{
    base::Result,
    history::{checked_out, combine::merge},
    plan::{PlannedChange, PolicyGate},
};

struct Comparison<'a> {
    reader: &'a Reader<'a>,
    filters: Filters<'a>,
    /// The trees between which Git has moved HEAD, other than by committing.
    moves: Vec<[Oid; 2]>,
    /// Whether the commit that HEAD was at has been pruned, so that only the scans tell what Git has changed.
    is_pruned: bool,
    meanwhile: HashMap<RepoPath, Vec<Change>>,
    file_bytes: u64,
}

pub(super) struct Differences {
    pub changes: Vec<PlannedChange>,
    /// What the command did to paths that are not saved.
    pub gaps: Gaps,
    /// Whether Git has moved HEAD, other than by committing.
    pub has_moved: bool,
}

impl Comparison<'_> {
    /// What `path` would hold if the command had not touched it. Where others' changes do not fit, that is `before`,
    /// so that it is not lost.
    fn expected(&mut self, path: &RepoPath, before: Node, after: &Node) -> Result<Node> {
        let git = self.reader.git();
        let pulled = |trees: &[Oid; 2]| {
            let [old, new] = trees.map(|tree| git.entry(tree, path).map(|entry| entry.normalized()));
            Ok(Change { path: path.clone(), before: old?.into(), after: new?.into() })
        };
        let (pulled, mut expected) = (self.moves.iter().map(pulled).collect::<Result<Vec<_>>>()?, before);
        // A squash of those steps moves HEAD to where they have already led.
        let steps = self.meanwhile.remove(path).into_iter().flatten();
        for change in steps.chain(pulled).filter(|change| change.before != change.after) {
            let [from, to] =
                [&change.before, &change.after].map(|saved| checked_out(self.reader, &mut self.filters, path, saved));
            if let Some(merged) = merge(&from?, &expected, &to?) {
                // A checkout's modes depend on the umask.
                let is_same = merged != expected && merged.content().is_some() && merged.content() == after.content();
                expected = if is_same { after.clone() } else { merged };
            }
        }
        Ok(expected)
    }

    fn changes(&mut self, before: &View, after: &View) -> Result<Differences> {
        let (mut changes, mut gaps, mut others) = (Vec::new(), Gaps::default(), BTreeSet::new());
        for path in before.candidates(after)? {
            let (old, new) = (before.get(&path)?, after.get(&path)?);
            if self.is_pruned {
                let is_committed = |entry: &Option<Entry>| entry.as_ref().is_none_or(|it| it.state() == State::Clean);
                let is_checked_out = is_committed(&old) && is_committed(&new) && after.skip(&path)?.is_none();
                let blob = old.as_ref().and_then(|old| old.saved.content()?.blob());
                if is_checked_out || blob.is_some_and(|blob| !self.reader.git().has(blob)) {
                    others.extend(path.parents());
                    gaps.gone.extend(new.is_some_and(|new| new.state() == State::Missing).then_some(path));
                    continue;
                }
            }
            let skipped = (before.skip(&path)?, after.skip(&path)?);
            let was_skipped = old.as_ref().is_some_and(|old| matches!(old.state(), State::Skipped(_)));
            let was_saved = old.as_ref().is_some_and(|old| old.saved.content().is_some());
            // A file that the command has had Git ignore was saved, and so can still be put back.
            let ignored_now = (was_saved && skipped.1 == Some(redraft_store::Skip::Ignored))
                .then(|| self.reader.store().work_tree().read(&path, self.file_bytes).ok().filter(|now| !now.is_dir()))
                .flatten();
            if ignored_now.is_none() && (skipped.0.is_some() || skipped.1.is_some()) {
                others.extend(path.parents());
                if was_skipped && skipped.1.is_none() && new.is_none_or(|new| new.state() == State::Missing) {
                    gaps.gone.push(path);
                } else if was_saved {
                    gaps.outgrown.extend(old.map(|old| (path, old.saved)));
                }
                continue;
            }
            if old.as_ref().map(|old| &old.saved) == new.as_ref().map(|new| &new.saved) {
                continue;
            }
            let [old, new] = [old, new].map(|entry| found::load(self.reader, &mut self.filters, &path, entry.as_ref()));
            let (old, new) = (old?, ignored_now.map_or(new, Ok)?);
            let before = if old == new { old } else { self.expected(&path, old, &new)? };
            if before == new {
                others.extend(path.parents());
            } else {
                changes.push(PlannedChange::new(path, before, new));
            }
        }
        // A directory that came or went only with other people's files is theirs too.
        let is_dir = |change: &PlannedChange| change.before.content().or(change.after.content()).is_none();
        let own: BTreeSet<_> =
            changes.iter().filter(|change| !is_dir(change)).flat_map(|change| change.path.parents()).collect();
        changes.retain(|change| !is_dir(change) || own.contains(&change.path) || !others.contains(&change.path));
        Ok(Differences { changes, gaps, has_moved: self.is_pruned || !self.moves.is_empty() })
    }
}

/// What differs between the states `before` and `after`, less what `others` have stepped and Git has checked out.
pub(super) fn differences(
    reader: &Reader<'_>,
    gate: &PolicyGate,
    [before, after]: [&View; 2],
    others: Vec<Change>,
    ran_to_its_end: bool,
) -> Result<Differences> {
    let (git, mut meanwhile) = (reader.git(), HashMap::<_, Vec<_>>::new());
    others.into_iter().for_each(|change| meanwhile.entry(change.path.clone()).or_default().push(change));
    // Who made a commit is only known of a command that ran to its end.
    let heads = [before.snapshot.head, after.snapshot.head];
    let is_pruned = heads[0].is_some_and(|head| !git.has(head));
    let moves = if is_pruned {
        Vec::new()
    } else if ran_to_its_end {
        git.moves_since(heads[0])?
    } else {
        Vec::from_iter((heads[0] != heads[1]).then_some(heads))
    };
    let moves = moves.into_iter().map(|[old, new]| Ok([git.tree_of(old)?, git.tree_of(new)?]));
    let (moves, file_bytes) = (moves.collect::<Result<Vec<_>>>()?, gate.limits().file_bytes);
    Comparison { reader, filters: git.filters()?, moves, is_pruned, meanwhile, file_bytes }.changes(before, after)
}
