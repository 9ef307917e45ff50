//! Sessions with a linked work tree of their own.

use std::{fs, io, path::Path};

use redraft_store::{Git, Layout, SessionState, Skip, State, Update, printable};

use super::{observe, sessions};
use crate::{
    base::{Call, Code, Error, Repo, Result, repo::ShownPath, report::SessionInfo, some_of},
    history::{StoredSession, require},
    plan::PolicyGate,
};

pub(crate) fn start(call: &Call, place: Option<&Path>, with_changes: bool) -> Result<SessionInfo> {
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
        with_changes.then(|| copy_changes(call, &there)).transpose()?;
        sessions::start(&there.for_session(Some(stored.name.clone())))
    };
    let info = start().inspect_err(|_| _ = git.remove_tree(&place))?;
    Ok(SessionInfo { current: false, ..info })
}

fn failed(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::unusable(path, error, "Mend that, and try again.")
}

/// Gives the new work tree this one's uncommitted files. They are on disk before the session is, so they are not its work.
fn copy_changes(call: &Call, there: &Call) -> Result<()> {
    let (gate, gate_there, mut update) = (PolicyGate::load(call)?, PolicyGate::load(there)?, Update::default());
    let view = gate.covering(|coverage| call.read().map(|reader| reader.scan_dry(coverage)))??;
    let [from, to] = [call, there].map(|call| call.store().work_tree());
    let is_changed = |state| matches!(state, State::Dirty | State::Skipped(Skip::TooLarge));
    for path in view.paths(|state, is_tracked| {
        is_tracked && (is_changed(state) || matches!(state, State::Missing | State::Dir(_)))
    })? {
        // A sparse checkout may lack it.
        let found = Some(to.path(&path)).filter(|file| file.symlink_metadata().is_ok_and(|found| !found.is_dir()));
        found.iter().try_for_each(|file| fs::remove_file(file).map_err(failed(file)))?;
        path.parents().take_while(|dir| fs::remove_dir(to.path(dir)).is_ok()).for_each(drop);
    }
    for path in view.paths(|state, _| is_changed(state))? {
        let (original, copy) = (from.path(&path), to.path(&path));
        copy.parent().into_iter().try_for_each(fs::create_dir_all).map_err(failed(&copy))?;
        match fs::read_link(&original) {
            #[cfg(unix)]
            Ok(target) => std::os::unix::fs::symlink(target, &copy),
            _ => fs::copy(&original, &copy).map(drop),
        }
        .map_err(failed(&original))?;
        gate_there.put_mark(&mut update, &path, gate.mark(&path)?)?;
    }
    Ok(there.lock()?.commit(update)?)
}

/// Drops a session, and removes its work tree. What its branch cannot hold is moved to a folder beside that.
pub(crate) fn remove(call: &Call) -> Result<SessionInfo> {
    let (reader, stored) = require(call)?;
    let layout = stored.record.isolated.then(|| call.store().layout().sibling(&stored.record.tree)).transpose()?;
    let no_tree = || {
        Error::invalid(format!("session {} has no work tree of its own", stored.name), "Drop it without removing one.")
    };
    let Some(layout) = layout.ok_or_else(no_tree)? else { return sessions::discard(call) };
    let in_the_way =
        |what: String, hint| Err(Error::new(Code::Conflict, format!("{} {what}", layout.top.display()), hint));
    for name in call.store().session_names(reader.git())?.into_iter().filter(|name| *name != stored.name) {
        if call
            .store()
            .session(&name)?
            .is_some_and(|it| it.state == SessionState::Open && it.tree == stored.record.tree)
        {
            return in_the_way(format!("also has the open session {name}"), "Squash or drop that first.");
        }
    }
    let Some((origin, _)) = layout.origin()? else {
        return in_the_way("is the last work tree".into(), "Remove it with Git.");
    };
    let in_tree = |layout: &Layout| {
        Repo::open(call.repo.settings.clone(), &layout.top)
            .map(|repo| call.in_repo(repo).for_session(Some(stored.name.clone())))
    };
    let (there, home) = (in_tree(&layout)?, in_tree(&origin)?);
    if call.dry_run {
        return sessions::discard(&there);
    }
    stored.is_open().then(|| observe::checkpoint(&there)).transpose()?;
    let info = sessions::discard(&there)?;
    let (locked, gate) = (there.lock()?, PolicyGate::lenient(&there)?);
    let (view, git) = (gate.covering(|coverage| locked.scan(coverage))?, locked.git());
    let kept = git.tree_of(StoredSession::load(there.store(), git, &stored.name)?.map_or(Ok(None), |it| it.head())?)?;
    let mut paths = view.paths(|state, _| matches!(state, State::Dirty | State::Skipped(_)))?;
    paths.extend(git.compare(kept, git.tree_of(git.head()?.commit)?)?.into_iter().map(|it| it.0));
    let mut names = (1..).map(|count| {
        layout.top.with_added_extension(if count == 1 { "saved".into() } else { format!("saved-{count}") })
    });
    let (folder, mut moved) = (names.find(|it| it.symlink_metadata().is_err()).unwrap_or_default(), Vec::new());
    for path in paths {
        let is_unsaved = match view.get(&path)?.map(|entry| (entry.state(), entry.blob)) {
            Some((State::Clean | State::Dirty, blob)) => blob.normalized() != git.entry(kept, &path)?.normalized(),
            Some((State::Skipped(_), _)) => !gate.is_excluded(&path) && path.bytes() != ".git",
            _ => false,
        };
        if is_unsaved {
            let (file, place) = (layout.top.join(path.to_path()), folder.join(path.to_path()));
            place
                .parent()
                .into_iter()
                .try_for_each(fs::create_dir_all)
                .and_then(|()| fs::rename(&file, &place))
                .map_err(failed(&file))?;
            moved.push(path);
        }
    }
    if !moved.is_empty() {
        call.warnings().add(format!(
            "{} is not in the session's history, and is now in {}",
            some_of(&moved, 10),
            folder.display()
        ));
    }
    home.store().git()?.remove_tree(&layout.top)?;
    Ok(SessionInfo { work_tree: None, ..info })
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
