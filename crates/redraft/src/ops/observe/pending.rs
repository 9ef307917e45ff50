//! The files in `observing/`: each the state before a command that has not been recorded yet.

use redraft_store::{Meanwhile, Oid, Reader, RepoPath, Saved, Snapshot, Store, Update, Version, now};
use serde::{Deserialize, Serialize};

use crate::{
    base::{Call, Result, call::Caller},
    history::{name_to_look_at, name_to_write},
};

const FOLDER: &str = "observing";
/// A harness's call that has had no closing hook for so many seconds was probably turned down.
const LONGEST_CALL: i64 = 600;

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
    /// In place of a description that held a secret: its words that are paths.
    pub paths: Option<String>,
    /// The ignored files that it names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub originals: Vec<(RepoPath, Saved)>,
    /// The small ignored files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<(RepoPath, Saved)>,
    /// The paths in ignored folders that it names, and that were not there.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub expected: Vec<RepoPath>,
    /// Whether a command of another session's has run at the same time.
    #[serde(default)]
    pub overlaps: bool,
    /// Whether its call has ended, and has left a job running.
    #[serde(default)]
    pub lingers: bool,
    /// Where a merge or the like had stopped.
    pub stopped_at: Option<String>,
    /// Whether it covers only the files that its snapshot names.
    pub named: bool,
    /// The start of the text that the tool said it would write.
    pub announced: Option<String>,
    /// Where `refs/stash` was.
    pub stash: Option<Oid>,
    /// When its snapshot was taken, in nanoseconds by the disk's clock. Format 1 had neither this nor the next.
    began: Option<i64>,
    pub meanwhile: Option<Meanwhile>,
    pub snapshot: Snapshot,
}

/// The file of the session's observation `id`.
pub(crate) fn name(call: &Call, id: &str) -> String {
    let described = format!("{} {id}", call.name.as_deref().unwrap_or_default());
    call.store().layout().observation_prefix() + &Version::name_for(described.as_bytes())
}

/// The file that a process holds while it waits to finish the observation.
pub(super) fn running_file(name: &str) -> String {
    name.replacen(FOLDER, "running", 1)
}

/// The observations under way in this work tree.
pub(crate) fn names(store: &Store) -> Result<Vec<String>> {
    let (prefix, names) = (store.layout().observation_prefix(), store.list_state(FOLDER)?.into_iter());
    let names = names.map(|name| format!("{FOLDER}/{name}"));
    Ok(names.filter(|name| name.starts_with(&prefix) && !name.contains('.')).collect())
}

pub(crate) fn load(store: &Store, name: &str) -> Result<Option<OpenObservation>> {
    Ok(store.read_json(name)?)
}

/// Those of the session that nobody is waiting to finish, newest first: each then gets the changes of its own time.
pub(super) fn abandoned(call: &Call, whose: Whose) -> Result<Vec<(String, OpenObservation)>> {
    let (store, mut found) = (call.store(), Vec::new());
    let (current, root) = (name_to_look_at(call)?, call.repo.root_key.to_string());
    for name in names(store)? {
        let is_ours = |pending: &OpenObservation| {
            let is_any_hook = whose == Whose::AlsoHooks && call.name.is_none() && pending.closer == Closer::Hook;
            pending.root == root && (pending.session == call.name || pending.session == current || is_any_hook)
        };
        if let Some(pending) = load(store, &name)?.filter(is_ours)
            && !store.is_held(&running_file(&name))?
            // Without the lock, its process may have finished it a moment ago.
            && store.modified(&name).is_ok()
        {
            found.push((name, pending));
        }
    }
    found.sort_by_key(|(_, pending)| std::cmp::Reverse((pending.started, pending.began)));
    Ok(found)
}

/// The observations of other sessions whose calls may be running now.
pub(super) fn of_others(call: &Call, session: &str) -> Result<Vec<(String, OpenObservation)>> {
    let (store, mut found) = (call.store(), Vec::new());
    for name in names(store)? {
        let Some(pending) = load(store, &name).ok().flatten() else { continue };
        let is_running = match pending.closer {
            Closer::Process => store.is_held(&running_file(&name))?,
            Closer::Hook | Closer::HookAlone => !pending.lingers && now() - pending.started < LONGEST_CALL,
        };
        if is_running
            && !pending.is_running_redraft()
            && name_to_write(&call.for_session(pending.session.clone()), None)? != session
        {
            found.push((name, pending));
        }
    }
    Ok(found)
}

pub(super) fn remove(update: &mut Update, name: &str) {
    update.remove_json(name.into());
}

impl OpenObservation {
    pub(super) fn new(
        call: &Call,
        closer: Closer,
        named: bool,
        description: Option<String>,
        snapshot: Snapshot,
    ) -> Self {
        let Caller { name: session, tool, actor, turn, .. } = call.caller.clone();
        let (root, started) = (call.repo.root_key.to_string(), now());
        let (announced, paths, originals, stash, began, meanwhile) = Default::default();
        Self {
            closer,
            session,
            root,
            started,
            tool,
            actor,
            turn,
            description,
            paths,
            originals,
            named,
            ignored: Vec::new(),
            expected: Vec::new(),
            overlaps: false,
            lingers: false,
            stopped_at: None,
            announced,
            stash,
            began,
            meanwhile,
            snapshot,
        }
    }

    pub(super) fn began(&self, store: &Store, name: &str) -> Result<i64> {
        Ok(self.began.map_or_else(|| store.modified(name), Ok)?)
    }

    /// Whether it is a harness's call that may be the one from which this process was started.
    pub(super) fn is_running_redraft(&self) -> bool {
        let words =
            self.description.iter().flat_map(|line| line.split(|c: char| c.is_whitespace() || ";&|(/".contains(c)));
        self.closer != Closer::Process
            && !self.lingers
            && now() - self.started < LONGEST_CALL
            && words.into_iter().any(|word| word == "redraft")
    }

    /// The files that it covers, unless it covers all.
    pub(super) fn files(&self) -> Option<Vec<RepoPath>> {
        self.named.then(|| self.snapshot.delta.keys().cloned().collect())
    }

    pub(super) fn resumed(self, snapshot: Snapshot, stash: Option<Oid>) -> Self {
        Self { closer: Closer::HookAlone, snapshot, stash, ignored: Vec::new(), ..self }
    }

    /// Stores it as beginning now.
    pub(super) fn put(self, reader: &Reader<'_>, update: &mut Update, name: &str) -> Result<()> {
        let (began, meanwhile) = (Some(reader.store().disk_time()?), Some(reader.from_now()?));
        Ok(update
            .put_json(name.into(), &Self { began, meanwhile, stopped_at: Some(reader.git().stopped_at()), ..self })?)
    }
}
