//! All that an operation may change, read without starting a program, and without the ids that depend on the time.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use redraft_store::{Git, Layout, Oid, Reader, RealDisk, RepoPath, Result, Store, Version, shadow_ref};
use serde_json::Value;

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
    store.await_update(&Default::default())?;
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
    for name in ["refs/notes/ai", "refs/notes/redraft"] {
        let notes = git.read_ref(name)?.map(|tip| git.notes_since(None, tip)).transpose()?;
        state.extend(notes.map(|_| (name.into(), String::new())));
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
    let locked = store.lock(&Default::default())?;
    state.extend(store.current_session()?.map(|name| ("current".into(), name)));
    state.extend(records(&locked)?);
    for name in store.session_names(&git)? {
        let (record, tip) = (store.session(&name)?, git.read_ref(&shadow_ref(&name))?);
        state.insert(
            format!("session {name}"),
            format!(
                "{:?}",
                record.as_ref().map(|record| (
                    record.state,
                    record.landings.iter().map(|it| it.commits.len()).collect::<Vec<_>>()
                ))
            ),
        );
        let Some(record) = record else { continue };
        for step in locked.history(&record, tip)? {
            let step = step?;
            for change in &step.changes {
                locked.load(&change.before).and(locked.load(&change.after))?;
            }
            let commit = tree(&git, step.commit.unwrap())?;
            state.insert(
                format!("session {name} step {}", step.number),
                format!("{:?} {commit} seen: {}", step.changes, step.seen),
            );
        }
    }
    Ok(state)
}

/// What else decides later results.
fn records(reader: &Reader<'_>) -> Result<State> {
    let (store, mut state) = (reader.store(), State::new());
    state.extend(store.ledger()?.last_writer(&None).map(|writer| ("last writer".into(), format!("{writer:?}"))));
    for path in store.once_ignored()? {
        let version = Version::of(store.work_tree().read(&path, u64::MAX)?.bytes()).to_string();
        let cache = store.list_state("scans")?.pop().and_then(|name| store.recall::<Value>(&format!("scans/{name}")));
        let is_named = cache.is_some_and(|cache| cache.to_string().contains(&version));
        let is_lost = is_named && !store.list_state("private")?.contains(&version);
        state.insert(format!("once ignored {path}"), format!("lost: {is_lost}"));
    }
    for name in store.list_state("ignored")? {
        state.insert("ignored".into(), format!("{:?}", store.read_json::<Value>(&format!("ignored/{name}"))?));
    }
    for name in store.list_state("turns")? {
        let turn: Option<String> = store.read_json(&format!("turns/{name}"))?;
        let prompt = turn.map(|turn| format!("prompts/{}", Version::name_for(turn.as_bytes())));
        let texts =
            [prompt.unwrap_or_default(), format!("open-turns/{name}")].map(|file| store.recall::<String>(&file));
        state.insert(format!("turn {name}"), format!("{texts:?}"));
    }
    for name in store.list_state("observing")?.iter().map(|name| format!("observing/{name}")) {
        let meanwhile =
            store.read_json::<Value>(&name)?.and_then(|it| serde_json::from_value(it["meanwhile"].clone()).ok());
        state.insert(name.clone(), format!("{:?}", reader.changes_meanwhile(&name, meanwhile)?));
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
