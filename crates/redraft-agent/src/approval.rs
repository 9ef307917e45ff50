//! What an approval handler is asked, and what it may answer.

use redraft::{
    report::{Diff, Flag},
    unstable::Subject,
};
use serde::Serialize;
use serde_json::Value;

/// How much harm a call can do. Arguments can raise a call's class, never lower it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Risk {
    /// It changes nothing.
    ReadOnly,
    /// It changes files, and can be undone.
    Mutating,
    /// It needs approval.
    Sensitive,
}

/// A call that needs approval. Nothing has been written yet.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ApprovalRequest {
    /// The tool's name.
    pub tool: String,
    /// Its arguments.
    pub arguments: Value,
    /// The call's class.
    pub risk: Risk,
    /// Why it needs approval. It holds no file's content.
    pub reason: String,
    /// The same for a program: each path that needs approval, with its rule. A squash may have none.
    pub flags: Vec<Flag>,
    /// What it would change or land, with the batch's earlier calls. A secret's content is withheld. It is empty for a
    /// read, and where the edit cannot be planned without approval.
    #[serde(skip)]
    pub diff: Diff,
    /// What a yes covers.
    #[serde(skip)]
    pub(crate) subjects: Vec<Subject>,
}

/// A handler's answer.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decision {
    /// Make the call as it is.
    Allow,
    /// Refuse it, as [`ApprovalRequired`](redraft::Code::ApprovalRequired).
    Deny,
    /// Refuse it, and tell the model why, or what to do instead.
    DenyWith(String),
    /// Make it with these arguments instead. They are validated and classed again: if they too need approval, the
    /// handler is asked about them.
    Edit(Value),
}
