//! The files in `observing/`: each the state before a command that has not been recorded yet.

use redraft_store::{Change, Locked, Oid, RepoPath, Snapshot, Store, Update, Version};
use serde::{Deserialize, Serialize};

use crate::{Result, Session, report::now};

const FOLDER: &str = "observing";

/// Who is to finish an observation.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Closer {
    /// The process that began it or, if that has died, whoever next needs the history.
    Process,
    /// A harness's closing hook, or whoever next needs the history.
    Hook,
    /// Only that hook. The call has been recorded once already, so if it is over, later changes are not its own.
    HookAlone,
}

/// Whose observations to look for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Whose {
    Own,
    /// For a handle without a name, also the calls of any harness, whose session may not have written yet.
    AlsoHooks,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct OpenObservation {
    pub closer: Closer,
    /// `None` for the work tree's current session.
    pub session: Option<String>,
    /// The workspace's root, from the top of the work tree.
    root: String,
    pub started: i64,
    pub tool: Option<String>,
    pub actor: Option<String>,
    pub turn: Option<String>,
    pub description: Option<String>,
    /// Whether it covers only the files that its snapshot names.
    pub named: bool,
    /// The start of the text that the tool said it would write.
    pub announced: Option<String>,
    /// Where `refs/stash` was.
    pub stash: Option<Oid>,
    pub snapshot: Snapshot,
}

/// The file of the session's observation `id`.
pub(crate) fn name(session: &Session, id: &str) -> String {
    let call = format!("{} {id}", session.name.as_deref().unwrap_or_default());
    format!("{FOLDER}/{}-{}", tree_mark(session.workspace.store()), Version::name_for(call.as_bytes()))
}

fn tree_mark(store: &Store) -> String {
    Version::name_for(store.layout().tree_id().unwrap_or_default().as_bytes())[..8].into()
}

fn meanwhile_file(name: &str) -> String {
    format!("{name}.meanwhile")
}

/// The observations under way in this work tree.
pub(crate) fn names(store: &Store) -> Result<Vec<String>> {
    let mark = tree_mark(store);
    let names = store.list_state(FOLDER)?.into_iter().filter(|name| name.starts_with(&mark) && !name.contains('.'));
    Ok(names.map(|name| format!("{FOLDER}/{name}")).collect())
}

pub(super) fn load(store: &Store, name: &str) -> Result<Option<OpenObservation>> {
    Ok(store.read_json(name)?)
}

/// Those of the session that nobody is waiting to finish, newest first: each then gets the changes of its own time.
pub(super) fn abandoned(
    session: &Session,
    locked: &Locked<'_>,
    whose: Whose,
) -> Result<Vec<(String, OpenObservation)>> {
    let (store, mut found) = (locked.store(), Vec::new());
    let (current, root) = (session.name_to_look_at()?, session.workspace.0.root_key.to_string());
    for name in names(store)? {
        let is_ours = |pending: &OpenObservation| {
            let is_any_hook = whose == Whose::AlsoHooks && session.name.is_none() && pending.closer == Closer::Hook;
            pending.root == root && (pending.session == session.name || pending.session == current || is_any_hook)
        };
        if let Some(pending) = load(store, &name)?.filter(is_ours)
            && !store.is_held(&name)?
        {
            found.push((name, pending));
        }
    }
    found.sort_by_key(|(_, pending)| std::cmp::Reverse(pending.started));
    Ok(found)
}

/// Tells the observations under way of a step, so that they do not take its changes for their command's.
pub(crate) fn tell_of(store: &Store, changes: &[Change]) {
    names(store).unwrap_or_default().iter().for_each(|name| store.remember_also(&meanwhile_file(name), &changes));
}

/// The changes that steps have made since the observation began, oldest first.
pub(super) fn meanwhile(store: &Store, name: &str) -> Result<Vec<Change>> {
    Ok(store.recall_all::<Vec<Change>>(&meanwhile_file(name))?.concat())
}

pub(crate) fn remove(update: &mut Update, name: &str) {
    update.remove_json(meanwhile_file(name));
    update.remove_json(name.into());
}

impl OpenObservation {
    pub(super) fn new(
        session: &Session,
        closer: Closer,
        named: bool,
        description: Option<String>,
        snapshot: Snapshot,
    ) -> Self {
        let Session { workspace, name, tool, actor, turn, .. } = session.clone();
        let root = workspace.0.root_key.to_string();
        Self {
            closer,
            session: name,
            root,
            started: now(),
            tool,
            actor,
            turn,
            description,
            named,
            announced: None,
            stash: None,
            snapshot,
        }
    }

    /// The files that it covers, unless it covers all.
    pub(super) fn files(&self) -> Option<Vec<RepoPath>> {
        self.named.then(|| self.snapshot.delta.keys().cloned().collect())
    }

    pub(super) fn resumed(self, snapshot: Snapshot, stash: Option<Oid>) -> Self {
        Self { closer: Closer::HookAlone, snapshot, stash, ..self }
    }

    pub(super) fn put(&self, update: &mut Update, name: &str) -> Result<()> {
        Ok(update.put_json(name.into(), self)?)
    }
}
