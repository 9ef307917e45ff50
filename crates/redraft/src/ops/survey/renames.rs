//! Finds files that were moved in a way that no step shows as a move.

use std::collections::{BTreeSet, HashMap, HashSet};

use bstr::ByteSlice;
use redraft_store::{Kind, Node, Oid, RepoPath, State};

use super::Survey;
use crate::{
    base::Result,
    history::{
        moves::Removed,
        trail::{Link, Trail},
    },
};

/// A shorter file is like others by chance.
const TELLING_BYTES: usize = 12;

/// Where a trail's file is now, and what it holds.
type End = Option<(RepoPath, Node)>;

/// How much of their lines two files share, and whether they have the same name.
type Likeness = (usize, bool);

/// Whether next to nothing is left of `old`, so that a new file may only have taken its name.
fn is_another_file(old: &Node, now: &Node) -> bool {
    let telling = |node: &'_ Node| -> Vec<Vec<u8>> {
        let words = node.bytes().lines().map(|line| line.iter().copied().filter(u8::is_ascii_alphanumeric).collect());
        words.filter(|words: &Vec<u8>| !words.is_empty()).collect()
    };
    let (old, now) = (telling(old), telling(now).into_iter().collect::<HashSet<_>>());
    old.len() > 2 && 10 * old.iter().filter(|line| now.contains(*line)).count() < old.len()
}

impl<'a> Survey<'a> {
    /// Joins a file that the session deleted with one that it made of it, so that a person's lines in it stay theirs.
    pub fn join_edited_moves(&self, trails: &mut Vec<Trail<'a>>) -> Result<()> {
        let is_made = |trail: &Trail<'_>| trail.first().step.is_own() && trail.first().before.is_absent();
        let (base, mut dirty) = (self.base()?, Vec::new());
        for (index, trail) in trails.iter().enumerate().filter(|(_, trail)| trail.is_first && !is_made(trail)) {
            let (last, has_others) = (trail.last(), trail.links.iter().any(|link| !link.step.is_own()));
            if has_others
                && last.step.is_own()
                && last.after.is_absent()
                && !self.entry(base, trail.first().from)?.is_absent()
            {
                dirty.push((index, self.loader.load(last.from, last.before)?));
            }
        }
        let (removed, mut joined) = (Removed::new(&dirty), HashMap::new());
        for (index, trail) in trails.iter().enumerate().filter(|(_, trail)| !dirty.is_empty() && is_made(trail)) {
            let source = removed.edited_into(&self.loader.load(trail.first().path, trail.first().after)?);
            source.into_iter().for_each(|(source, _)| _ = joined.entry(*source).or_insert(index));
        }
        for (&source, &made) in &joined {
            let (mut links, is_last) = (std::mem::take(&mut trails[made].links), trails[made].is_last);
            let trail = &mut trails[source];
            trail
                .links
                .pop()
                .into_iter()
                .for_each(|gone| links[0] = Link { from: gone.from, before: gone.before, ..links[0] });
            trail.links.append(&mut links);
            trail.is_last = is_last;
        }
        trails.retain(|trail| !trail.links.is_empty());
        Ok(())
    }

    /// The `wanted` trails, each with what it has come to on disk. One whose file is missing is looked for.
    pub(super) fn ends(
        &self,
        trails: Vec<Trail<'a>>,
        wanted: &dyn Fn(&Trail<'a>) -> bool,
        read: &mut dyn FnMut(&RepoPath) -> Result<Node>,
    ) -> Result<Vec<(Trail<'a>, End)>> {
        let (mut ends, mut missing) = (Vec::new(), Vec::new());
        for (index, trail) in trails.iter().enumerate() {
            let path = trail.last().path;
            let is_read = self.tree.is_some() && trail.is_last && wanted(trail);
            let end = is_read.then(|| read(path)).transpose()?;
            let last = trail.links.iter().rfind(|link| link.step.is_own() || link.after.content().is_some());
            if let Some((last, now)) = last.filter(|last| matches!(last.after, Node::File(..))).zip(end.as_ref())
                && (now.is_absent() || matches!(now, Node::File(..)) && !trail.last().after.describes(now))
                && let old = self.loader.load(last.path, last.after)?
                && (now.is_absent() || is_another_file(&old, now))
            {
                missing.push((index, old));
            }
            ends.push(end.map(|node| (path.clone(), node)));
        }
        let mut trails: Vec<_> = trails.into_iter().map(|trail| Some((wanted(&trail), trail))).collect();
        if !missing.is_empty() {
            let holders = trails.iter().flatten().enumerate().filter(|(_, it)| it.1.is_last);
            let holders: HashMap<_, _> = holders.map(|(index, it)| (it.1.last().path, index)).collect();
            let is_foreign = |trail: &Trail<'_>| !trail.first().step.is_own() || !trail.first().before.is_absent();
            let may_be = |path: &RepoPath| {
                holders.get(path).is_none_or(|at| trails[*at].as_ref().is_some_and(|it| is_foreign(&it.1)))
            };
            let lost = |index: usize| {
                trails[index].as_ref().and_then(|it| it.1.own().next_back().or(it.1.links.last())).copied()
            };
            for (index, path) in self.find_renamed(&missing, &lost, &may_be)? {
                let later =
                    holders.get(&path).and_then(|at| trails[*at].take()).map(|it| it.1.links).unwrap_or_default();
                if let Some((_, trail)) = &mut trails[index] {
                    trail.links.pop_if(|link| !link.step.is_own() && link.after.is_absent());
                    trail.links.extend(later);
                    ends[index] = Some((path.clone(), read(&path)?));
                }
            }
        }
        Ok(trails.into_iter().zip(ends).filter_map(|(trail, end)| Some((trail.filter(|it| it.0)?.1, end))).collect())
    }

    /// For each of the `missing` files, the one with its name in another case, or else the new file that is most like it.
    fn find_renamed(
        &self,
        missing: &[(usize, Node)],
        lost: &dyn Fn(usize) -> Option<Link<'a>>,
        may_be: &dyn Fn(&RepoPath) -> bool,
    ) -> Result<Vec<(usize, RepoPath)>> {
        let Some(layout) = &self.tree else { return Ok(Vec::new()) };
        let (tree, removed) = (self.loader.reader.store().work_tree_of(layout), Removed::new(missing));
        let since = missing.iter().filter_map(|it| lost(it.0)).map(|link| link.step.time).min().unwrap_or(0);
        let mut found = HashMap::<usize, Vec<_>>::new();
        for path in self.new_files()?.into_iter().filter(|path| may_be(path)) {
            let Some(stat) = tree.stat(&path).ok().flatten().filter(|stat| stat.is_touched_since(since)) else {
                continue;
            };
            let node = self.read(&path).unwrap_or_default();
            if let Some(((index, old), shared)) = removed.most_like(&node)
                && let Some(link) = lost(*index)
                && *link.path != path
                && stat.is_touched_since(link.step.time)
                && (old.bytes().len() >= TELLING_BYTES || path.file_name() == link.path.file_name())
            {
                found.entry(*index).or_default().push(((shared, path.file_name() == link.path.file_name()), path));
            }
        }
        for (index, link) in missing.iter().filter_map(|it| Some((it.0, lost(it.0)?))) {
            if let Some(spelled) = tree.spell(link.path).ok().filter(|it| it != link.path && may_be(it))
                && tree.kind(&spelled)? == Kind::File
            {
                found.insert(index, vec![(Likeness::default(), spelled)]);
            }
        }
        let best = |(index, mut paths): (usize, Vec<(Likeness, RepoPath)>)| {
            paths.sort();
            let (score, path) = paths.pop()?;
            paths.last().is_none_or(|next| next.0 < score).then_some((index, path))
        };
        Ok(found.into_iter().filter_map(best).collect())
    }

    /// The files here that the base lacks, committed or not.
    fn new_files(&self) -> Result<BTreeSet<RepoPath>> {
        let (reader, gate) = (self.loader.reader, self.gate);
        if self.tree.as_ref() != Some(reader.store().layout()) {
            return Ok(BTreeSet::new());
        }
        let view = gate.covering(|coverage| reader.scan_dry(coverage))?;
        let mut paths = view.paths(|state, is_tracked| state == State::Dirty && !is_tracked)?;
        paths.extend(self.added_in(self.head()?)?);
        paths.retain(|path| gate.is_inside(path) && !gate.is_secret_name(path) && !gate.is_denied(path));
        Ok(paths)
    }

    fn added_in(&self, tree: Oid) -> Result<Vec<RepoPath>> {
        let changes = self.loader.reader.git().compare(self.base()?, tree)?;
        Ok(changes.into_iter().filter(|(_, before, _)| before.is_absent()).map(|(path, ..)| path).collect())
    }

    /// The name that `tree` has given the base's file at `path`, if just one of its new files is like that.
    pub fn renamed_in(&self, tree: Oid, path: &RepoPath) -> Result<Option<RepoPath>> {
        let git = self.loader.reader.git();
        let old = [((), git.read_entry(&self.entry(self.base()?, path)?)?)];
        let (removed, mut found) = (Removed::new(&old), Vec::new());
        for path in self.added_in(tree)?.into_iter().filter(|_| old[0].1.bytes().len() >= TELLING_BYTES) {
            let entry = self.entry(tree, &path)?;
            if entry
                .content()
                .and_then(|blob| git.blob_size(*blob))
                .is_some_and(|size| size <= 4 * old[0].1.bytes().len() as u64)
            {
                found.extend(removed.edited_into(&git.read_entry(&entry)?).map(|_| path));
            }
        }
        Ok(found.pop().filter(|_| found.is_empty()))
    }
}
