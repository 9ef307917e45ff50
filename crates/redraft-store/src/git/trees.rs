//! Looks into, edits and compares trees.

use std::collections::BTreeMap;

use gix::objs::{self, Write as _};

use super::objects::SUBTREE;
use crate::{Blob, Error, Git, Oid, RepoPath, Result, error::Context};

const MAX_DEPTH: usize = 2048;

type Entries = BTreeMap<gix::bstr::BString, (u32, gix::ObjectId)>;

impl Git {
    fn find_tree(&self, id: gix::ObjectId) -> Result<gix::Tree<'_>> {
        self.fetch_if_promised(id);
        self.repo.find_tree(id).or_corrupt(format_args!("the tree {id}"))
    }

    /// What `tree` holds at `path`.
    pub fn entry(&self, tree: Oid, path: &RepoPath) -> Result<Blob> {
        Ok(self
            .nearest_entry(tree, path)?
            .filter(|(found, _)| found == path)
            .map(|(_, entry)| entry)
            .unwrap_or_default())
    }

    /// What `tree` holds at `path`, or else the file or submodule that stands where one of its directories would.
    pub fn nearest_entry(&self, tree: Oid, path: &RepoPath) -> Result<Option<(RepoPath, Blob)>> {
        let (mut id, mut walked) = (tree.0, RepoPath::default());
        for part in path.parts().filter(|_| !path.is_outside()) {
            let Some((mode, next)) = self.look_up(id, part)? else { break };
            (id, walked) = (next, walked.join(part));
            if walked == *path || mode != SUBTREE {
                return Ok(Some((walked, Blob::from_mode(mode, id))));
            }
        }
        Ok(None)
    }

    /// `path` as `tree` spells it, if that has it in any case or Unicode form.
    pub fn spelling_in(&self, tree: Oid, path: &RepoPath) -> Result<Option<RepoPath>> {
        let (mut dir, mut spelled) = (Some(tree.0), RepoPath::default());
        for part in path.parts() {
            let (entries, folded) = (self.entries(dir)?, crate::fold(part));
            let alike = || entries.iter().find(|(name, _)| crate::fold(name) == folded);
            let Some((name, &(mode, id))) = entries.get_key_value(part).or_else(alike) else { return Ok(None) };
            (dir, spelled) = ((mode == SUBTREE).then_some(id), spelled.join(name));
        }
        Ok(Some(spelled))
    }

    /// Two paths of `new` that a disk which folds names would take for one, unless `old` has both.
    pub fn new_twins(&self, old: Oid, new: Oid) -> Result<Option<[RepoPath; 2]>> {
        let mut todo = vec![(RepoPath::default(), Some(old.0), new.0)];
        while let Some((dir, old, new)) = todo.pop() {
            let ([old, new], mut seen) = ([self.entries(old)?, self.entries(Some(new))?], BTreeMap::new());
            for (name, &(mode, id)) in &new {
                let twin = seen.insert(crate::fold(name), name);
                if let Some(twin) = twin.filter(|twin| !old.contains_key(*twin) || !old.contains_key(name)) {
                    return Ok(Some([dir.join(twin), dir.join(name)]));
                }
                let before = old.get(name).filter(|entry| entry.0 == SUBTREE).map(|entry| entry.1);
                todo.extend((mode == SUBTREE && before != Some(id)).then(|| (dir.join(name), before, id)));
            }
        }
        Ok(None)
    }

    /// `tree` with these entries set or removed.
    pub fn edit_tree<'a>(&self, tree: Oid, entries: impl IntoIterator<Item = (&'a RepoPath, Blob)>) -> Result<Oid> {
        let what = format_args!("the tree {tree}");
        let (finder, mut buffer) = (super::cache::Finder(self), Vec::new());
        let root = objs::FindExt::find_tree(&finder, &tree.0, &mut buffer).or_corrupt(what)?.into();
        let mut editor = objs::tree::Editor::new(root, &finder, self.repo.object_hash());
        // Removals go first, so that a file can take the place of a directory.
        let (gone, set): (Vec<_>, Vec<_>) = entries.into_iter().partition(|(_, blob)| blob.entry().is_none());
        for (path, blob) in gone.into_iter().chain(set) {
            match blob.entry() {
                Some((kind, id)) => editor.upsert(path.parts(), kind, id),
                None => editor.remove(path.parts()),
            }
            .or_corrupt(what)?;
        }
        editor.write(|tree| self.repo.objects.write(tree)).map(Oid).doing("build a tree")
    }

    /// The files and links that differ between two trees, sorted by path.
    pub fn compare(&self, old: Oid, new: Oid) -> Result<Vec<(RepoPath, Blob, Blob)>> {
        let mut out = Vec::new();
        let mut todo = vec![(RepoPath::default(), Some(old.0), Some(new.0))];
        while let Some((dir, old, new)) = todo.pop() {
            let [old, new] = [self.entries(old)?, self.entries(new)?];
            for name in old.keys().chain(new.keys().filter(|name| !old.contains_key(*name))) {
                let sides = [old.get(name), new.get(name)];
                if sides[0] == sides[1] {
                    continue;
                }
                let path = RepoPath::from_bytes(dir.join(name).bytes())
                    .filter(|path| !name.contains(&b'/') && path.parts().count() < MAX_DEPTH);
                let path = path.ok_or_else(|| Error::corrupt("a tree holds a name that cannot be a path"))?;
                let [before, after] = sides
                    .map(|side| side.map(|&(mode, id)| Blob::from_mode(mode, id).normalized()).unwrap_or_default());
                let [old_tree, new_tree] =
                    sides.map(|side| side.filter(|(mode, _)| *mode == SUBTREE).map(|(_, id)| *id));
                if old_tree != new_tree {
                    todo.push((path.clone(), old_tree, new_tree));
                }
                if before != after {
                    out.push((path, before, after));
                }
            }
        }
        out.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(out)
    }

    fn entries(&self, tree: Option<gix::ObjectId>) -> Result<Entries> {
        let Some(id) = tree else { return Ok(Entries::new()) };
        let tree = self.find_tree(id)?;
        let entries = tree.iter().map(|entry| {
            entry.map(|entry| (entry.filename().into(), (entry.mode().value().into(), entry.object_id())))
        });
        entries.collect::<std::result::Result<_, _>>().or_corrupt(format_args!("the tree {id}"))
    }
}
