//! A diff's files change at once: all are read, then removals are made, then the rest. So two files can swap names,
//! and a file can take a directory's place.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;
use redraft_policy::Access;
use redraft_store::{Bytes, FILE_MODE, Kind, Node, RepoPath, blob_id};
use redraft_text::{
    Document,
    patch::{
        PatchError,
        unified::{FilePatch, Mode, Relation},
    },
};

use super::{Source, misfit};
use crate::{
    base::{Error, Result},
    plan::{Draft, Links},
};

struct Write<'a> {
    file: &'a FilePatch,
    path: PathBuf,
    /// Where it is, if it changes in place.
    key: Option<RepoPath>,
    source: Source,
    content: Bytes,
}

#[derive(Default)]
struct Round<'a> {
    removals: Vec<RepoPath>,
    writes: Vec<Write<'a>>,
    touched: HashMap<PathBuf, Relation>,
}

pub(super) fn apply(draft: &mut Draft, dir: &Path, files: &[FilePatch]) -> Result<()> {
    let top = draft.gate.repo().store().layout().top.clone();
    let mut pending = Round::default();
    for file in files {
        let base = if file.is_git { &top } else { dir };
        let [mut old, mut new] = [&file.old, &file.new].map(|name| Some(base.join(name.as_ref()?.to_path_lossy())));
        if let (Some(before), Some(after), Relation::Same) = (&old, &new, file.relation) {
            // As in `diff -u a.orig a` and `diff -u a a.new`.
            let is_backup = file.old.as_ref().zip(file.new.as_ref()).is_some_and(|(old, new)| old.starts_with(new));
            let chosen = if is_backup || !exists(draft, before)? { after.clone() } else { before.clone() };
            (old, new) = (Some(chosen.clone()), Some(chosen));
        }
        // In a series of diffs, a later one builds on an earlier one.
        if let Some(old) = &old
            && let Some(&earlier) = pending.touched.get(old)
            && (!exists(draft, old)?
                || file.relation != Relation::Copy && [earlier, file.relation] != [Relation::Rename; 2])
        {
            std::mem::take(&mut pending).finish(draft, dir)?;
        }
        let changed = old.iter().filter(|_| file.relation != Relation::Copy).chain(&new);
        pending.touched.extend(changed.map(|path| (path.clone(), file.relation)));
        pending.read(draft, file, old, new)?;
    }
    pending.finish(draft, dir)
}

fn exists(draft: &Draft, path: &Path) -> Result<bool> {
    let (key, _) = draft.locate(path, Links::Keep)?;
    draft.gate.check_forbidden(&key, Access::Read)?;
    Ok(draft.files.kind(&key)? != Kind::Absent)
}

impl<'a> Round<'a> {
    fn read(
        &mut self,
        draft: &mut Draft,
        file: &'a FilePatch,
        old: Option<PathBuf>,
        new: Option<PathBuf>,
    ) -> Result<()> {
        let access = match file.relation {
            Relation::Same if new.is_some() => Access::Write,
            Relation::Same | Relation::Rename => Access::Remove,
            Relation::Copy => Access::Read,
        };
        let links = if access == Access::Write && !file.is_git { Links::Follow } else { Links::Keep };
        let Some(named) = old.as_ref().or(new.as_ref()) else { return Ok(()) };
        let (key, source) = if old.is_some() {
            let key = draft.resolve(named, links, access)?;
            let source = Source::of(draft, &key)?;
            (key, source)
        } else {
            let node =
                if file.is_link { Node::Link(Bytes::default()) } else { Node::File(FILE_MODE, Bytes::default()) };
            (draft.locate(named, links)?.0, Source { node, from: None })
        };
        let no_match = PatchError::NoMatch { line: file.line };
        let seen = if old.is_some() { draft.veiled(&key, source.node.clone())? } else { source.node.clone() };
        let before = match &seen {
            Node::Absent => return Err(draft.not_found(&key)),
            Node::Dir(_) => return Err(draft.is_a_directory(&key)),
            Node::File(..) if file.is_link => return Err(misfit(draft, &key, no_match)),
            node => node.bytes(),
        };
        if old.is_some() && file.old_id.as_ref().is_some_and(|id| *id != blob_id(Some(before), id.len() > 40)) {
            return Err(misfit(draft, &key, no_match));
        }
        let content = file.apply(before, draft.gate.limits().file_bytes).map_err(|error| misfit(draft, &key, error))?;
        // A file is deleted only if the patch knows all that is in it.
        if new.is_none() && !Document::decode(&content).is_ok_and(|left| left.body().is_empty()) {
            return Err(misfit(draft, &key, no_match));
        }
        self.removals.extend((access == Access::Remove).then(|| key.clone()));
        let key = (old.is_some() && access == Access::Write).then_some(key);
        self.writes.extend(new.map(|path| Write { file, path, key, source, content: content.into() }));
        Ok(())
    }

    fn finish(self, draft: &mut Draft, dir: &Path) -> Result<()> {
        self.removals.iter().try_for_each(|key| draft.files.put(key, Node::Absent))?;
        // Like Git, leave no empty directory behind, apart from the one that the caller is in.
        let (current, _) = draft.locate(&dir.join("."), Links::Follow)?;
        let mut parents: Vec<_> = self.removals.iter().flat_map(RepoPath::parents).collect();
        parents.sort();
        parents.dedup();
        for parent in parents.iter().rev() {
            let is_kept = current.below(parent).is_some()
                || !draft.gate.is_inside(parent)
                || draft.gate.check_removable(parent).is_err();
            if !is_kept && draft.files.children(parent)?.is_empty() {
                draft.files.put(parent, Node::Absent)?;
            }
        }
        self.writes.into_iter().try_for_each(|write| write.finish(draft))
    }
}

impl Write<'_> {
    fn finish(mut self, draft: &mut Draft) -> Result<()> {
        let is_new = self.key.is_none();
        let key = self.key.map_or_else(|| draft.resolve(&self.path, Links::Keep, Access::Write), Ok)?;
        if is_new && draft.files.kind(&key)? != Kind::Absent {
            let hint = "The patch may be applied already. If not, move that file away first.";
            return Err(draft.already_exists(&key).advising(|_| hint.into()));
        }
        if let Node::Link(target) = &mut self.source.node {
            if self.content.is_empty() || self.content.contains(&0) {
                let message = format!("{} would be a link with no usable target", draft.show(&key));
                return Err(Error::invalid(message, "Make the patch again.").at(&draft.show(&key)));
            }
            *target = self.content;
            return self.source.put(draft, &key);
        }
        if let Node::File(mode, _) = &mut self.source.node {
            match self.file.mode.filter(|_| cfg!(unix)) {
                Some(Mode::Executable) => *mode |= (*mode & 0o444) >> 2,
                Some(Mode::Plain) => *mode &= !0o111,
                Some(Mode::Link) | None => {}
            }
        }
        self.source.from.take_if(|_| !is_new);
        self.source.put(draft, &key)?;
        draft.set_content(&key, self.content)
    }
}
