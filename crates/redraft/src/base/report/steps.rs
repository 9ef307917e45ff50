use redraft_store::{self as stored, Content};
use serde::Serialize;

use super::{Change, Merge, SessionInfo, drop_implied, merges, privacy_of};
use crate::base::Repo;

/// What made a step.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StepKind {
    /// The session changed files.
    Edit,
    /// The content was found on disk; someone else wrote it.
    Outside,
    /// [`Session::undo`](crate::Session::undo).
    Undo,
    /// [`Session::redo`](crate::Session::redo).
    Redo,
    /// [`Session::rollback`](crate::Session::rollback).
    Rollback,
    /// [`Session::revert`](crate::Session::revert).
    Revert,
    /// [`Session::disown`](crate::Session::disown).
    Disown,
    /// [`Session::adopt`](crate::Session::adopt).
    Adopt,
}

/// The steps that one prompt led to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Turn {
    /// Its id.
    pub turn: String,
    /// The prompt, if a harness's hook has recorded it in this clone.
    pub prompt: Option<String>,
    /// The numbers of its steps.
    pub steps: Vec<u64>,
    /// When the first was made, in seconds since 1970.
    pub time: i64,
}

/// One commit on a session's shadow branch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// Its place in the session, from 1.
    #[serde(rename = "step")]
    pub number: u64,
    /// Its commit.
    pub commit: String,
    /// Whether the session did it, as opposed to finding it on disk.
    pub own: bool,
    /// What made it.
    pub kind: StepKind,
    /// When, in seconds since 1970.
    pub time: i64,
    /// The commit's first line.
    pub subject: String,
    /// The command or tool.
    pub tool: Option<String>,
    /// Who called it.
    pub actor: Option<String>,
    /// The turn that it belongs to.
    pub turn: Option<String>,
    /// What its lazy edits were said to be for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
    /// The command line that it observed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Whether it needed approval, and had it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub approved: bool,
    /// Whether a command or another tool made the change, and Redraft only saw it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub observed: bool,
    /// For an outside step: whether a command of the session's may as well have made it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unsure: bool,
    /// What the policy would have refused of an observed step. A squash judges those paths again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<Flag>,
    /// How each lazy edit was merged.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub merges: Vec<Merge>,
    /// The paths that it changed.
    pub changes: Vec<Change>,
}

/// A path, and the rule of the policy that objects to its change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Flag {
    /// Its path from the root.
    pub path: String,
    /// The rule, as [`Error::rule`](crate::Error::rule) names it.
    pub rule: String,
}

/// One file of one step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Mention {
    /// Its path from the root.
    pub path: String,
    /// The session's name.
    pub session: String,
    /// The step's number.
    pub step: u64,
}

/// A session and its net change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// The session, unless it has not started.
    pub info: Option<SessionInfo>,
    /// The names of the sessions whose changes these are.
    pub session_names: Vec<String>,
    /// The files of its net change.
    pub changes: Vec<Change>,
    /// Those of them in which someone has since altered the session's own lines.
    pub entangled: Vec<String>,
    /// Files with changes that may be the session's or someone else's. They are neither undone nor landed until they are
    /// [adopted](crate::Session::adopt).
    pub unsure: Vec<String>,
    /// The steps that hold those changes.
    pub unsure_steps: Vec<Mention>,
    /// Files from which the session has removed someone's uncommitted lines.
    pub overwritten: Vec<String>,
    /// The steps that did so. To revert one in that file brings the lines back, also [from](crate::Restore::from_session) a closed session.
    pub overwritten_steps: Vec<Mention>,
    /// The names of the work tree's other open sessions.
    pub other_sessions: Vec<String>,
    /// How many requests the policy and the verifier have refused.
    pub refusal_count: usize,
    /// How many commands were not seen to end. The next checkpoint, undo or squash records what changed since.
    pub unfinished_count: usize,
}

impl Repo {
    pub(crate) fn flags(&self, flags: &[stored::Flag]) -> Vec<Flag> {
        flags.iter().map(|flag| Flag { path: self.name_of(&flag.path), rule: flag.rule.clone() }).collect()
    }

    pub(crate) fn step(&self, step: stored::Step) -> Step {
        let change = |change: &stored::Change| {
            let version = change.after.content().and_then(Content::version);
            self.change(&change.path, &change.before, &change.after, version, privacy_of(change))
        };
        let mut changes = step.changes.iter().filter(|_| step.claim.is_none()).map(change).collect();
        drop_implied(&mut changes, |change| change);
        // Format 1 kept words that wrote a secret, or gave one.
        let wrote_secret =
            step.changes.iter().any(|change| change.after.privacy().is_some_and(stored::Privacy::is_secret));
        let is_private = |words: &String| wrote_secret || redraft_policy::passwords::is_given_in(words.as_bytes());
        let words = step.instructions.clone().filter(|words| step.exposed.is_empty() && !is_private(words));
        Step {
            number: step.number,
            commit: step.commit.map(String::from).unwrap_or_default(),
            own: step.is_own(),
            kind: match step.kind {
                _ if step.claim.as_ref().is_some_and(|claim| claim.is_own) => StepKind::Adopt,
                _ if step.claim.is_some() => StepKind::Disown,
                stored::StepKind::Edit => StepKind::Edit,
                stored::StepKind::Outside => StepKind::Outside,
                stored::StepKind::Undo => StepKind::Undo,
                stored::StepKind::Redo => StepKind::Redo,
                stored::StepKind::Rollback => StepKind::Rollback,
                stored::StepKind::Revert => StepKind::Revert,
            },
            merges: merges(&step),
            time: step.time,
            subject: step.subject,
            tool: step.tool,
            actor: step.actor,
            turn: step.turn,
            // One stored field holds either.
            instructions: words.clone().filter(|_| !step.observed),
            command: words.filter(|_| step.observed),
            approved: step.approved,
            observed: step.observed,
            unsure: step.unsure,
            flags: self.flags(&step.flags),
            changes,
        }
    }
}
