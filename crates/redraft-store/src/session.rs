//! What is stored about a session beside its shadow branch.

use serde::{Deserialize, Serialize};

use crate::{Format, Git, Oid, Result, Store, TreeId, Update, error::Context, now, state::to_json};

pub(crate) const SHADOW: &str = "refs/shadow/";

/// The name that an unnamed session gets.
pub fn generated_name(number: u64) -> String {
    format!("session-{number}")
}

fn number_in(name: &str) -> Option<u64> {
    name.strip_prefix("session-")?.parse::<u32>().ok().map(u64::from)
}

/// The ref of the session called `name`.
pub fn shadow_ref(name: &str) -> String {
    format!("{SHADOW}{name}")
}

/// Whether a session still takes edits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SessionState {
    /// It does.
    Open,
    /// Its work has landed.
    Squashed,
    /// It was closed without landing.
    Dropped,
    /// Only its branch is here: it was made in another clone.
    Fetched,
}

/// The file `sessions/<name>.json`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionRecord {
    format: u32,
    /// Names the session's other files, and survives a change of name.
    pub id: String,
    /// Whether it still takes edits.
    pub state: SessionState,
    /// The work tree that it belongs to.
    pub tree: TreeId,
    /// The commit that it was forked from, unless HEAD was unborn.
    pub base: Option<Oid>,
    /// The ref that HEAD named then, unless it was detached.
    pub branch: Option<String>,
    /// Whether its work tree was made for sessions, and is detached so that they can land on `branch`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub isolated: bool,
    /// When it began, in seconds since 1970.
    pub started: i64,
    /// When it was closed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub closed: Option<i64>,
    /// For a fetched session, a hash of the remote and of its name there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The commit that its last squash made or, if it was closed `by_hand`, where HEAD then was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub landed: Option<Oid>,
    /// Whether it closed because someone had committed all its work.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_hand: bool,
    /// Its squashes, oldest first. If it closed `by_hand`, the last is where HEAD then was.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub landings: Vec<Landing>,
}

/// One squash, and what it took. The lines are those of its commits.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Landing {
    /// The full name of the branch.
    pub branch: String,
    /// Its commits, oldest first.
    pub commits: Vec<Oid>,
    /// How many steps the session had.
    pub step_count: u64,
}

impl SessionRecord {
    /// An open session that begins now.
    pub fn new(tree: TreeId, base: Option<Oid>, branch: Option<String>) -> Self {
        let (id, started) = (format!("{:016x}", fastrand::u64(..)), now());
        Self {
            format: Format::Session.newest(),
            id,
            state: SessionState::Open,
            tree,
            base,
            branch,
            isolated: false,
            started,
            closed: None,
            source: None,
            landed: None,
            by_hand: false,
            landings: Vec::new(),
        }
    }

    /// The session, closed now.
    pub fn close(self, state: SessionState, landed: Option<Oid>) -> Self {
        Self { state, landed, closed: Some(now()), by_hand: false, ..self }
    }

    /// The session, open again.
    pub fn reopen(mut self) -> Self {
        self.landings.pop_if(|_| self.by_hand);
        let landed = self.landings.last().and_then(|landing| landing.commits.last().copied());
        Self { state: SessionState::Open, closed: None, by_hand: false, landed, ..self }
    }
}

fn session_file(name: &str) -> String {
    format!("sessions/{name}.json")
}

pub(crate) fn tree_file(tree: &TreeId, what: &str) -> String {
    format!("trees/{what}{}", tree.as_ref().map(|name| format!("-{name}")).unwrap_or_default())
}

impl Store {
    /// The stored record of the session called `name`.
    pub fn session(&self, name: &str) -> Result<Option<SessionRecord>> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        // The version is read apart, since the rest may have changed its shape.
        let Some(bytes) = self.read_state(&session_file(name))? else { return Ok(None) };
        let path = self.state_path(&session_file(name));
        let Versioned { format } = serde_json::from_slice(&bytes).or_corrupt(path.display())?;
        Format::Session.check(format)?;
        serde_json::from_slice(&bytes).or_corrupt(path.display())
    }

    /// Refuses a name that the disk would take for that of another session.
    pub fn check_session_spelling(&self, git: &Git, name: &str) -> Result<()> {
        let names = if self.folds_names() { self.session_names(git)? } else { Vec::new() };
        let is_listed = names.iter().any(|other| other == name);
        let Some(other) = names.iter().find(|other| !is_listed && other.eq_ignore_ascii_case(name)) else {
            return Ok(());
        };
        let message = format!("this disk cannot tell the session {name} from the session {other}");
        Err(crate::Error::new(crate::ErrorKind::Invalid, message, format!("Write {other}, or choose another name.")))
    }

    /// The session that edits in this work tree go to unless they name one.
    pub fn current_session(&self) -> Result<Option<String>> {
        self.read_json(&tree_file(&self.layout().tree_id(), "current"))
    }

    /// The names of all sessions, sorted, with those that only have a branch.
    pub fn session_names(&self, git: &Git) -> Result<Vec<String>> {
        let files = crate::layout::list_names(&self.state_path("sessions"))?;
        let mut names: Vec<String> =
            files.iter().filter_map(|file| file.strip_suffix(".json")).map(Into::into).collect();
        names.extend(git.refs_under(SHADOW)?);
        names.sort();
        names.dedup();
        Ok(names)
    }
}

impl Update {
    /// Stores a session's record under `name`, or removes the one that is there.
    pub fn put_session(&mut self, name: &str, record: Option<&SessionRecord>) -> Result<()> {
        self.entries.reshapes = true;
        let open_in = record.filter(|record| record.state == SessionState::Open).map(|record| record.tree.clone());
        self.entries.sessions.push((name.into(), open_in));
        self.put_file(session_file(name), record.map(to_json).transpose()?);
        Ok(())
    }

    /// Makes `name` the current session of a work tree.
    pub fn put_current(&mut self, tree: &TreeId, name: &str) -> Result<()> {
        self.entries.reshapes = true;
        self.put_json(tree_file(tree, "current"), &name)
    }

    /// Makes `name` the last writer of the update's work tree. Without `by_hook`, what is known of that stays.
    pub fn set_last_writer(&mut self, name: &str, by_hook: Option<bool>) {
        self.entries.writer = Some((name.into(), by_hook));
    }

    /// Keeps `name`, if it is a [generated one](generated_name), from being generated again.
    pub fn retire_name(&mut self, name: &str) {
        self.entries.next_session = self.entries.next_session.max(number_in(name).map_or(0, |number| number + 1));
    }
}
