use serde::{Deserialize, Serialize};

use super::{Change, Mention};

/// Whether a session still takes edits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SessionState {
    /// It does.
    Open,
    /// Its work has landed, by a squash or by commits that someone made.
    Squashed,
    /// It was closed without landing.
    Dropped,
    /// It was made in another clone, and can be reviewed and squashed here.
    Fetched,
}

impl SessionState {
    pub(crate) fn of(state: redraft_store::SessionState) -> Self {
        match state {
            redraft_store::SessionState::Open => Self::Open,
            redraft_store::SessionState::Squashed => Self::Squashed,
            redraft_store::SessionState::Dropped => Self::Dropped,
            redraft_store::SessionState::Fetched => Self::Fetched,
        }
    }
}

/// A session at a glance.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SessionInfo {
    /// Its name. Stock Git knows its branch as `shadow/<name>`.
    pub name: String,
    /// Whether it still takes edits.
    pub state: SessionState,
    /// Whether edits in this work tree go to it unless they name another.
    pub current: bool,
    /// How many steps it has.
    pub step_count: u64,
    /// The commit that it forked from, unless HEAD was unborn.
    pub base: Option<String>,
    /// The branch that it started on, unless HEAD was detached.
    pub branch: Option<String>,
    /// When it began, in seconds since 1970.
    pub started: i64,
    /// The commit that its last squash made or, if its work was committed by hand, where HEAD then was.
    pub landed: Option<String>,
    /// The absolute path of its work tree, if it is [isolated](crate::Session::start_isolated) and that still exists.
    pub work_tree: Option<String>,
}

/// What a squash did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Landed {
    /// The session's name or, of several, the oldest one's.
    pub session: String,
    /// The names of all the sessions that it is about.
    #[serde(default)]
    pub session_names: Vec<String>,
    /// The session's state afterwards.
    #[serde(default = "squashed")]
    pub state: SessionState,
    /// The branch.
    pub branch: String,
    /// The last new commit. There is none after a dry run, or if there was nothing to land.
    pub commit: Option<String>,
    /// All the new commits, oldest first.
    #[serde(default)]
    pub commits: Vec<String>,
    /// The files that they change.
    pub changes: Vec<Change>,
    /// Those of them that Git's hooks changed or added.
    #[serde(default)]
    pub changed_by_hooks: Vec<String>,
    /// The last of what the hooks and the check printed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
    /// Private files that the session changed, which never land.
    pub private_left_out: Vec<String>,
    /// Files that also hold other people's uncommitted changes, which did not land.
    pub outside_left_out: Vec<String>,
    /// Files in which someone has thrown away lines of the session's, which therefore did not land.
    #[serde(default)]
    pub discarded: Vec<String>,
    /// Files with changes that may be the session's or someone else's. They are neither undone nor landed until they are
    /// [adopted](crate::Session::adopt).
    #[serde(default)]
    pub unsure: Vec<String>,
    /// The steps that hold those changes.
    #[serde(default)]
    pub unsure_steps: Vec<Mention>,
    /// Files from which the session has removed someone's uncommitted lines.
    #[serde(default)]
    pub overwritten: Vec<String>,
    /// The steps that did so. To revert one in that file brings the lines back, also [from](crate::Restore::from_session) a closed session.
    #[serde(default)]
    pub overwritten_steps: Vec<Mention>,
    /// The names of the work tree's other open sessions.
    #[serde(default)]
    pub other_sessions: Vec<String>,
    /// What else the caller should know.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// After a dry run, the lines that would land, as a patch. Bytes that are not UTF-8 are replaced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patch: Option<String>,
}

impl Landed {
    pub(crate) fn nothing(session: String, branch: String) -> Self {
        Self {
            session_names: vec![session.clone()],
            session,
            state: SessionState::Open,
            branch,
            commit: None,
            commits: Vec::new(),
            changes: Vec::new(),
            changed_by_hooks: Vec::new(),
            output: String::new(),
            private_left_out: Vec::new(),
            outside_left_out: Vec::new(),
            discarded: Vec::new(),
            unsure: Vec::new(),
            unsure_steps: Vec::new(),
            overwritten: Vec::new(),
            overwritten_steps: Vec::new(),
            other_sessions: Vec::new(),
            warnings: Vec::new(),
            patch: None,
        }
    }
}

fn squashed() -> SessionState {
    SessionState::Squashed
}
