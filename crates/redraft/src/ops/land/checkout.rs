//! Has the index and the files follow a squash, where its branch is checked out.

use std::collections::HashMap;

use redraft_store::{
    Blob, Change, Content, Filters, Git, Index, IndexChange, Node, Oid, Privacy, Reader, RepoPath, Staged, Update,
};

use super::{
    conflict,
    landing::{File, Lander, Landing},
};
use crate::{
    base::{Code, Error, Result, repo::ShownPath},
    history::{Selection, combine::merge, short_branch},
    plan::{Cleared, Overlay, PolicyGate},
};

/// The work tree, if any, that has `branch` checked out. A branch in the middle of a rebase or merge is refused.
pub(super) fn find(reader: &Reader<'_>, branch: &str) -> Result<Option<Git>> {
    let mut found = None;
    for layout in reader.store().layout().all_trees()? {
        let git = Git::open(&layout)?;
        if let Some(operation) = git.operation_on(branch)? {
            let message = format!("a {operation} of {} is under way in {}", short_branch(branch), layout.top.display());
            return Err(Error::new(
                Code::Conflict,
                message,
                format!("Finish or abort the {operation}, then squash again."),
            ));
        }
        if found.is_none() && !git.is_bare() && git.head()?.branch.as_deref() == Some(branch) {
            found = Some(Git::open_to_commit(&layout)?);
        }
    }
    Ok(found)
}

/// What a squash is to change where its branch is checked out.
pub(super) struct Following {
    entries: Vec<IndexChange>,
    /// The session's own work tree has had the changes all along.
    is_own_tree: bool,
    /// The untracked files that land whole, as the session found them. This work tree may have the originals.
    untracked: HashMap<RepoPath, Node>,
}

/// What is staged at `path`, and whether a sparse checkout leaves it out. An unmerged path passes for a directory.
fn staged_at(index: &Index<'_>, path: &RepoPath) -> Result<(Blob, bool)> {
    Ok(match index.get(path)? {
        Staged::Entry(entry) => (entry, false),
        Staged::Sparse(entry) => (entry, true),
        Staged::Unmerged => (Blob::Dir(0), false),
    })
}

impl Following {
    pub fn plan(lander: &Lander<'_>, git: &Git, landing: &Landing<'_>) -> Result<Self> {
        let (index, mut filters, repo) = (git.index()?, git.filters()?, lander.gate.repo());
        let is_own_tree = lander.survey.tree.as_ref() == Some(git.layout());
        let (mut entries, mut conflicts) = (Vec::new(), Vec::new());
        let goes = |path: &RepoPath| landing.file(path).is_some_and(|file| file.after.is_absent());
        for file in &landing.files {
            // Where the user has staged a rename, the session's lines belong under the new name.
            let is_renamed = is_own_tree && file.is_by_lines && index.get(&file.path)? == Staged::Entry(Blob::Absent);
            let path = if is_renamed && !file.before.is_absent() { file.chain.path() } else { &file.path };
            let (before, sparse) = staged_at(&index, path)?;
            if *path != file.path && before.is_absent() {
                continue;
            }
            if before.is_absent() && !file.after.is_absent() {
                conflicts.extend(index.in_the_way_of(path).iter().filter(|it| !goes(it)).map(|it| repo.show(it)));
            }
            match restage(lander, git, &mut filters, file, path, &before)? {
                Some(after) if after == before => {}
                Some(after) => entries.push(IndexChange { path: path.clone(), before, after, sparse }),
                None => conflicts.push(repo.show(path)),
            }
        }
        let hint = "Commit, resolve or unstage (`git restore --staged`) what is staged there, then squash again.";
        conflict("what is staged overlaps the session's changes in", &conflicts, hint)?;
        let whole =
            landing.files.iter().filter(|file| !is_own_tree && file.before.is_absent() && file.chain.is_untracked());
        let untracked =
            whole.map(|file| Ok((file.path.clone(), file.chain.origin(Selection::ALL)?))).collect::<Result<_>>()?;
        Ok(Self { entries, is_own_tree, untracked })
    }

    /// Takes the index and the files from the first tree to the last, which the hooks have made of the one planned.
    pub fn apply(
        &self,
        gate: &PolicyGate,
        git: &Git,
        [old, planned, new]: [Oid; 3],
        update: &mut Update,
    ) -> Result<()> {
        let mut entries = self.entries.clone();
        if planned == new && self.is_own_tree {
            update.follow_in_index(entries);
            return Ok(());
        }
        let index = git.index()?;
        for (path, planned, new) in git.compare(planned, new)? {
            let (before, sparse) = staged_at(&index, &path)?;
            let entry = entries.iter().position(|entry| entry.path == path).map(|at| entries.swap_remove(at));
            let entry = entry.unwrap_or(IndexChange { path, after: before.clone(), before, sparse });
            let after = match entry.after.is_dir() {
                true => None,
                false => merge(&git.read_entry(&planned)?, &git.read_entry(&entry.after)?, &git.read_entry(&new)?),
            };
            let after = after.map_or(Ok(entry.after.clone()), |node| Cleared::restaged(node).write(git))?;
            entries.extend((after != entry.before).then_some(IndexChange { after, ..entry }));
        }
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        update.follow_in_index(entries);
        if self.is_own_tree {
            return Ok(());
        }
        let is_hidden = |path: &RepoPath| {
            staged_at(&index, path).is_ok_and(|it| it.1)
                && git.layout().top.join(path.to_path()).symlink_metadata().is_err()
        };
        let files: Vec<_> = git.compare(old, new)?.into_iter().filter(|file| !is_hidden(&file.0)).collect();
        update_files(gate, git, files, &self.untracked, update)
    }
}

/// What to stage so that the user's staged changes stay staged on top of the new commit.
fn restage(
    lander: &Lander<'_>,
    git: &Git,
    filters: &mut Filters<'_>,
    file: &File<'_>,
    path: &RepoPath,
    staged: &Blob,
) -> Result<Option<Blob>> {
    let chain = file.chain;
    if staged.is_dir() {
        return Ok(None);
    }
    let is_known = chain.versions.iter().any(|version| version.entry().as_ref() == Some(staged));
    if *staged == file.before
        || *staged == file.after
        || !file.is_by_lines && is_known && !chain.is_cut && !file.after.is_absent()
    {
        return Ok(Some(file.after.clone()));
    }
    let merged = if file.is_by_lines && !staged.is_absent() && !chain.is_cut {
        let merged =
            chain.onto(&chain.checked_out(path, staged)?, true, &|clash| lander.decisions.decide(chain, clash))?;
        merged.clashes.is_empty().then(|| filters.clean(path, &merged.node, staged)).transpose()?
    } else {
        merge(&git.read_entry(&file.before)?, &git.read_entry(staged)?, &git.read_entry(&file.after)?)
    };
    merged.map(|node| Cleared::restaged(node).write(git)).transpose()
}

fn update_files(
    gate: &PolicyGate,
    git: &Git,
    files: Vec<(RepoPath, Blob, Blob)>,
    untracked: &HashMap<RepoPath, Node>,
    update: &mut Update,
) -> Result<()> {
    let mut filters = git.filters()?;
    let mut overlay = Overlay::new(gate.repo(), git.layout().clone(), gate.limits());
    overlay.unlimited();
    let mut conflicts = Vec::new();
    let (removed, written): (Vec<_>, Vec<_>) = files.iter().partition(|file| file.2.is_absent());
    for (path, before, after) in removed.into_iter().chain(written) {
        let [before, after] = [before, after].map(|entry| filters.smudge(path, &git.read_entry(entry)?));
        let now = overlay.get(path)?;
        let before = untracked.get(path).filter(|_| !now.is_absent()).cloned().map_or(before, Ok);
        match merge(&before?, &now, &after?) {
            Some(Node::Absent) => {
                overlay.put(path, Node::Absent)?;
                for dir in path.parents() {
                    if now.is_absent() || !overlay.children(&dir)?.is_empty() {
                        break;
                    }
                    overlay.put(&dir, Node::Absent)?;
                }
            }
            Some(merged) if overlay.obstacle(path)?.is_none() => overlay.put(path, merged)?,
            _ => conflicts.push(ShownPath(path.to_string())),
        }
    }
    let what = format!("uncommitted changes in {} are in the way of", git.layout().top.display());
    conflict(&what, &conflicts, "Commit or stash them, then squash again.")?;
    for change in overlay.into_changes() {
        // Recovery needs both sides, and no step holds them.
        let [before, after] = [&change.before, &change.after].map(|node| {
            node.map(|bytes| Content::Private { version: update.save_private(bytes), why: Privacy::Outside })
        });
        update.change_file(Change { path: change.path, before, after }, change.after, None);
    }
    Ok(())
}
