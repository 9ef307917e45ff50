use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::{Change, Oid, Privacy, RepoPath, StepLink};

/// What made a step.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    /// The session changed files.
    #[default]
    Edit,
    /// The content was found on disk; someone else wrote it.
    Outside,
    /// It took back the latest work.
    Undo,
    /// It brought back what was taken.
    Redo,
    /// It took back all after a step.
    Rollback,
    /// It took back one step.
    Revert,
}

/// How a lazy edit was merged.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Merge {
    /// Who merged it.
    pub merger: String,
    /// The drift that was dropped, by line number.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repairs: Vec<String>,
}

/// An observed change that the policy would have refused.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flag {
    /// The path.
    pub path: RepoPath,
    /// The rule's name.
    pub rule: String,
}

/// A step that changes no file, and says whose some earlier changes are. Its `changes` name the files as they then were.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    /// Whether they are the session's.
    pub is_own: bool,
    /// The steps that made them; any, if there are none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<u64>,
    /// The lines that their hunks touch. A file that is not listed is meant whole.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<(RepoPath, Vec<RangeInclusive<usize>>)>,
}

/// Lines that a step has copied from someone's uncommitted work. Undo takes them with the rest, but they never leave.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Borrowed {
    /// Where they are in the file as the step left it, counted from 0.
    pub lines: std::ops::Range<usize>,
    /// What they had replaced in the original.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub instead: Vec<u8>,
}

/// One line of `steps/<session id>`: all that the commit says, and what it must not.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    /// Its commit, once made.
    pub commit: Option<Oid>,
    /// The commit before it.
    pub parent: Option<Oid>,
    /// Its place in the session, from 1.
    pub number: u64,
    /// What made it.
    pub kind: StepKind,
    /// When, in seconds since 1970.
    pub time: i64,
    /// The commit's first line.
    pub subject: String,
    /// The command or tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// Who called it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actor: Option<String>,
    /// The prompt's turn that it belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn: Option<String>,
    /// The steps whose own changes it took back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reverses: Option<RangeInclusive<u64>>,
    /// The own steps among those that it left standing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keeps: Vec<u64>,
    /// The paths that it took back, if not all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<RepoPath>,
    /// What it disowns or adopts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claim: Option<Claim>,
    /// What it copied of someone's uncommitted work, sorted by path.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub borrowed: Vec<(RepoPath, Vec<Borrowed>)>,
    /// The copies of private files that format 1 took for ordinary. They are found anew, and never stored.
    #[serde(skip)]
    pub exposed: Vec<(RepoPath, Privacy)>,
    /// For a published step: the id of the session that it was made from, and how many of its steps it covers.
    #[serde(skip)]
    pub source: Option<(String, u64)>,
    /// Its lazy edits.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub merges: Vec<Merge>,
    /// What the caller said that it was for. This stays out of the commit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
    /// Whether it needed approval and had it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub approved: bool,
    /// Whether something else made the change, and Redraft only saw it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub observed: bool,
    /// Whether its command was not seen to end, so that it holds all that anyone changed. Only format 1 set this.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub interrupted: bool,
    /// For an outside step: whether a command of the session's may as well have made it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unsure: bool,
    /// The stash entry that its command made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stashed: Option<Oid>,
    /// Whether an agent took work back with it, through its tools, and not a person.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub by_agent: bool,
    /// What the policy would have refused of it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<Flag>,
    /// Whether an agent's tool made it, so that the agent has seen each file as the step left it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub seen: bool,
    /// The [number](crate::Ledger::sequence) of its update; 0 in format 1. The store sets this and the next.
    pub sequence: u64,
    /// The step before it in its work tree, unless that is its parent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub follows: Option<StepLink>,
    /// What it did, sorted by path.
    pub changes: Vec<Change>,
    /// Set where only the commit was found and it had private versions or a claim, which only the lost line could name.
    #[serde(skip)]
    pub incomplete: bool,
}

impl Step {
    /// Whether the session did it.
    pub fn is_own(&self) -> bool {
        self.kind != StepKind::Outside
    }

    /// Whether it took back the step with this number, in some paths at least.
    pub fn takes_back(&self, number: u64) -> bool {
        self.reverses.as_ref().is_some_and(|steps| steps.contains(&number))
            && self.keeps.binary_search(&number).is_err()
    }
}
