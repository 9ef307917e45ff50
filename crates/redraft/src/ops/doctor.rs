//! Finds damage in what is stored.

use serde::Serialize;

use crate::base::{Call, Result};

/// What the doctor looked at and found.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Health {
    /// How many sessions it checked.
    pub session_count: u64,
    /// How many steps it checked.
    pub step_count: u64,
    /// What is wrong. All is well if this is empty.
    pub findings: Vec<Finding>,
}

/// Something that is wrong, and how to mend it. It never holds a file's content.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Where it is: `journal`, `state`, `ref`, `step_log`, `object`, `private_store` or `lock`. More may be added.
    pub part: String,
    /// What is wrong.
    pub message: String,
    /// How to mend it.
    pub hint: String,
    /// A POSIX shell command, to run in the work tree, that does as the hint says. Read the hint first.
    pub command: Option<String>,
}

pub(crate) fn check(call: &Call) -> Result<Health> {
    let checked = call.store().check(call.warnings())?;
    let findings = checked.problems.into_iter().map(|problem| Finding {
        part: problem.part.into(),
        message: problem.message,
        hint: problem.hint,
        command: problem.command,
    });
    Ok(Health { session_count: checked.sessions, step_count: checked.steps, findings: findings.collect() })
}
