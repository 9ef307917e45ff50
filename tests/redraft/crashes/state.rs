//! All that an operation may change, read without starting a program, and without the ids that depend on the time.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use redraft_store::{Git, Layout, Oid, RealDisk, RepoPath, Result, Store, shadow_ref};

use super::machine::{Image, read_image};

pub type State = BTreeMap<String, String>;

/// The work trees' files, and any lock that would stop the user's Git.
pub fn files(image: &Image) -> State {
    let is_data = |path: &str| path.split('/').any(|part| part == ".git" || part == ".redraft");
    let shown = image.iter().filter(|(path, _)| !is_data(path) || path.ends_with(".lock"));
    shown.map(|(path, (mode, data))| (format!("file {path}"), format!("{mode:o} {}", data.escape_ascii()))).collect()
}

/// Recovers, and reads the state. Each object and saved version that it reaches must load.
pub fn recover_and_read(home: &Path, root: &Path) -> Result<State> {
    let store = Store::new(Layout::discover(root)?, Arc::new(RealDisk), false);
    store.settle()?;
    let image = read_image(home);
    let mut state = files(&image);
    state.extend(image.into_keys().filter(|path| path.contains("/requests/")).map(|path| (path, String::new())));
    if !store.has_repository() {
        return Ok(state);
    }
    let git = store.git()?;
    if let Some(tip) = git.read_ref("refs/heads/main")? {
        state.insert("branch".into(), tree(&git, tip)?);
    }
    for layout in store.layout().all_trees()?.iter().filter(|layout| !layout.is_plain_folder()) {
        let other = (layout != store.layout()).then(|| Git::open(layout)).transpose()?;
        let index = other.as_ref().unwrap_or(&git).index()?;
        for path in super::scenarios::INDEXED {
            let entry = index.get(&RepoPath::new(&layout.top, &layout.top.join(path)))?;
            state.insert(format!("index {:?} {path}", layout.tree_id()), format!("{entry:?}"));
        }
    }
    if !store.has_state() {
        return Ok(state);
    }
    let locked = store.lock()?;
    state.extend(store.current_session()?.map(|name| ("current".into(), name)));
    for name in store.session_names(&git)? {
        let (record, tip) = (store.session(&name)?, git.read_ref(&shadow_ref(&name))?);
        state.insert(format!("session {name}"), format!("{:?}", record.as_ref().map(|record| record.state)));
        let Some(record) = record else { continue };
        for step in locked.history(&record, tip)? {
            let step = step?;
            for change in &step.changes {
                locked.load(&change.before).and(locked.load(&change.after))?;
            }
            let commit = tree(&git, step.commit.unwrap())?;
            state.insert(format!("session {name} step {}", step.number), format!("{:?} {commit}", step.changes));
        }
    }
    Ok(state)
}

fn tree(git: &Git, commit: Oid) -> Result<String> {
    let tree = git.tree_of(Some(commit))?;
    for (_, _, entry) in git.compare(git.tree_of(None)?, tree)? {
        git.read_entry(&entry)?;
    }
    Ok(tree.to_string())
}

/// The keys whose values differ.
pub fn differences<'a>(one: &'a State, other: &'a State) -> Vec<&'a String> {
    let keys = one.keys().chain(other.keys().filter(|key| !one.contains_key(*key)));
    keys.filter(|key| one.get(*key) != other.get(*key)).collect()
}
