//! Has the index and the files follow a squash, where its branch is checked out.

use redraft_store::{
    Blob, Change, Content, Filters, Git, IndexChange, Node, Privacy, Reader, RepoPath, Staged, Update,
};

use super::{
    conflict,
    landing::{File, Lander, Landing},
};
use crate::{
    base::{Code, Error, Result, repo::ShownPath},
    history::{combine::merge, short_branch},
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
            found = Some(git);
        }
    }
    Ok(found)
}

pub(super) fn follow(lander: &Lander<'_>, git: &Git, landing: &Landing<'_>, update: &mut Update) -> Result<()> {
    let (index, mut filters, gate) = (git.index()?, git.filters()?, lander.gate);
    let is_own_tree = lander.survey.tree.as_ref() == Some(git.layout());
    let (mut entries, mut staged_conflicts, mut checked_out) = (Vec::new(), Vec::new(), Vec::new());
    for file in &landing.files {
        // Where the user has staged a rename, the session's lines belong under the new name.
        let is_renamed = is_own_tree && file.is_by_lines && index.get(&file.path)? == Staged::Entry(Blob::Absent);
        let path = if is_renamed && !file.before.is_absent() { file.chain.path() } else { &file.path };
        let (before, sparse) = match index.get(path)? {
            Staged::Entry(entry) => (entry, false),
            Staged::Sparse(entry) => (entry, true),
            Staged::Unmerged => (Blob::Dir(0), false),
        };
        if *path != file.path && before.is_absent() {
            continue;
        }
        match restage(lander, git, &mut filters, file, path, &before)? {
            Some(after) if after == before => {}
            Some(after) => entries.push(IndexChange { path: path.clone(), before, after, sparse }),
            None => staged_conflicts.push(gate.repo().show(path)),
        }
        let is_hidden = sparse && git.layout().top.join(path.to_path()).symlink_metadata().is_err();
        checked_out.extend((!is_hidden).then_some(file));
    }
    let hint = "Commit, resolve or unstage (`git restore --staged`) what is staged there, then squash again.";
    conflict("what is staged overlaps the session's changes in", &staged_conflicts, hint)?;
    update.follow_in_index(entries);
    // The session's own work tree has had the changes all along.
    if is_own_tree { Ok(()) } else { update_files(gate, git, &mut filters, &checked_out, update) }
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
    if *staged == file.before || *staged == file.after || !file.is_by_lines && is_known && !file.after.is_absent() {
        return Ok(Some(file.after.clone()));
    }
    let merged = if file.is_by_lines && !staged.is_absent() {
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
    filters: &mut Filters<'_>,
    files: &[&File<'_>],
    update: &mut Update,
) -> Result<()> {
    let mut overlay = Overlay::new(gate.repo(), git.layout().clone(), gate.limits());
    overlay.unlimited();
    let mut conflicts = Vec::new();
    let (removed, written): (Vec<&File<'_>>, Vec<_>) = files.iter().partition(|file| file.after.is_absent());
    for file in removed.into_iter().chain(written) {
        let path = &file.path;
        let [before, after] = [&file.before, &file.after].map(|entry| filters.smudge(path, &git.read_entry(entry)?));
        let now = overlay.get(path)?;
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
