//! Sessions with a linked work tree of their own.

use std::path::Path;

use redraft_store::{Git, Update, printable};

use super::sessions;
use crate::base::{Call, Code, Error, Repo, Result, repo::ShownPath, report::SessionInfo};

pub(crate) fn start(call: &Call, place: Option<&Path>) -> Result<SessionInfo> {
    let store = call.store();
    let no_commit = || {
        let hint = "Commit to a Git repository first, or start a session that shares this folder.";
        Error::invalid("an isolated session needs a Git commit to check out", hint)
    };
    if store.layout().is_plain_folder() {
        return Err(no_commit());
    }
    // Git fails on a work tree that another process has half registered.
    let (opened, git) = (call.open()?, store.git()?);
    let stored = sessions::to_start(call, &git)?;
    let commit = stored.record.base.ok_or_else(no_commit)?;
    let place = match place {
        Some(place) => call.repo.root().join(place),
        None => store.layout().top.with_added_extension("sessions").join(&stored.name),
    };
    check_free(&place)?;
    if call.dry_run {
        let work_tree = Some(place.to_string_lossy().into());
        return Ok(SessionInfo { work_tree, current: false, ..stored.info(store, &git)? });
    }
    // The checkout runs without the lock, and no other session may take the name meanwhile.
    let mut update = Update::default();
    update.retire_name(&stored.name);
    opened.commit(update)?;
    git.add_tree(&place, commit)?;
    drop(opened);
    let start = || {
        let there = call.in_repo(Repo::open(call.repo.settings.clone(), &place)?);
        Git::open(there.store().layout())?
            .fill_isolated_tree(stored.record.branch.as_deref(), store.layout().tree_id())?;
        sessions::start(&there.for_session(Some(stored.name.clone())))
    };
    let info = start().inspect_err(|_| _ = git.remove_tree(&place))?;
    Ok(SessionInfo { current: false, ..info })
}

/// The same call in its session's own work tree, if that is isolated and another one.
pub(super) fn in_own_tree(call: &Call) -> Result<Option<Call>> {
    let store = call.store();
    let record = call.name.as_ref().map(|name| store.session(name)).transpose()?.flatten();
    let Some(record) = record.filter(|record| record.isolated && record.tree != store.layout().tree_id()) else {
        return Ok(None);
    };
    store.layout().sibling(&record.tree)?.map(|layout| Ok(call.in_repo(call.repo.in_tree(layout)?))).transpose()
}

fn check_free(place: &Path) -> Result<()> {
    match place.symlink_metadata() {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(()),
        Err(error) => return Err(Error::unusable(place, error, "Choose another place.")),
        Ok(_) => {}
    }
    let message = format!("{} already exists", printable(place.as_os_str().as_encoded_bytes()));
    let hint = "Choose another name or place. `git worktree remove` clears the work tree of a closed session.";
    Err(Error::new(Code::AlreadyExists, message, hint).at(&ShownPath::of(place)))
}
