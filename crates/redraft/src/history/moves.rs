//! Finds the moves in steps, which record each as a removal and a new file.

use std::collections::{BTreeMap, HashMap};

use redraft_store::{Change, Node, RepoPath, Step};
use redraft_text::diff;

/// The source of each moved file, by the step's number and the new path.
pub(crate) struct Moves<'a>(HashMap<(u64, &'a RepoPath), &'a Change>);

fn backwards(change: &Change) -> impl Iterator<Item = &u8> {
    change.path.bytes().iter().rev()
}

impl<'a> Moves<'a> {
    pub fn of(steps: impl IntoIterator<Item = &'a Step>) -> Self {
        let mut moves = HashMap::new();
        for step in steps {
            let mut removed = HashMap::<_, Vec<_>>::new();
            for change in step.changes.iter().filter(|it| it.after.is_absent() && it.before.content().is_some()) {
                removed.entry(change.before.identity()).or_default().push(change);
            }
            removed.values_mut().for_each(|equal| equal.sort_by(|a, b| backwards(a).cmp(backwards(b))));
            for change in step.changes.iter().filter(|change| change.before.is_absent()) {
                let source = removed.get(&change.after.identity()).and_then(|equal| most_alike(equal, change));
                moves.extend(source.map(|source| ((step.number, &change.path), source)));
            }
        }
        Self(moves)
    }

    /// The removal in the same step that makes the new file of `change` a move.
    pub fn source_of(&self, step: &Step, change: &'a Change) -> Option<&'a Change> {
        self.0.get(&(step.number, &change.path)).copied()
    }
}

/// Of equal files, the one whose path ends most like that of `change`. They are sorted by their endings, so it is a
/// neighbour of the place where that path would go.
fn most_alike<'a>(equal: &[&'a Change], change: &Change) -> Option<&'a Change> {
    let place = equal.partition_point(|source| backwards(source).lt(backwards(change)));
    let likeness = |source: &&Change| backwards(source).zip(backwards(change)).take_while(|(a, b)| a == b).count();
    equal[place.saturating_sub(1)..].iter().take(2).copied().max_by_key(likeness)
}

/// Removed files, each with what its caller knows it by, among which to find one that was moved and edited at once.
pub(crate) struct Removed<'a, T> {
    files: &'a [(T, Node)],
    /// The one file that has each line, unless several do.
    owners: HashMap<&'a [u8], Option<usize>>,
}

impl<'a, T> Removed<'a, T> {
    pub fn new(files: &'a [(T, Node)]) -> Self {
        let mut owners = HashMap::new();
        for (index, (_, old)) in files.iter().enumerate() {
            for line in diff::lines(old.bytes()) {
                let owner = owners.entry(line).or_insert(Some(index));
                *owner = owner.filter(|owner| *owner == index);
            }
        }
        Self { files, owners }
    }

    /// The file that `new` is most like, if half of their lines are the same.
    pub fn edited_into(&self, new: &Node) -> Option<&'a (T, Node)> {
        self.most_like(new).map(|found| found.0)
    }

    /// The same, and how many of their lines are the same in a thousand.
    pub fn most_like(&self, new: &Node) -> Option<(&'a (T, Node), usize)> {
        let (new, mut votes) = (diff::lines(new.bytes()), BTreeMap::<usize, usize>::new());
        new.iter().filter_map(|line| *self.owners.get(line)?).for_each(|owner| *votes.entry(owner).or_default() += 1);
        let file = &self.files[votes.into_iter().max_by_key(|vote| vote.1)?.0];
        let old = diff::lines(file.1.bytes());
        let same = old.len() - diff::hunks(&old, &new).iter().map(|hunk| hunk.old.len()).sum::<usize>();
        Some((file, 1000 * same / old.len().max(new.len()))).filter(|found| found.1 >= 500)
    }
}

#[cfg(test)]
mod tests {
    use redraft_store::{Content, Privacy, Version};

    use super::*;

    #[test]
    fn each_of_many_equal_files_is_traced_to_its_own_old_path() {
        let file = Node::File(0o644, Content::Private { version: Version::of(b""), why: Privacy::Ignored });
        let key = |top, number| RepoPath::try_from(format!("{top}/{number}/__init__.py")).unwrap();
        let new = (0..20_000).map(|at| Change { path: key("new", at), before: Node::Absent, after: file.clone() });
        let old = (0..20_000).map(|at| Change { path: key("old", at), before: file.clone(), after: Node::Absent });
        let steps = [Step { changes: new.chain(old).collect(), ..Step::default() }];
        let (moves, (new, old)) = (Moves::of(&steps), steps[0].changes.split_at(20_000));
        assert!(new.iter().zip(old).all(|(new, old)| moves.source_of(&steps[0], new) == Some(old)));
    }
}
