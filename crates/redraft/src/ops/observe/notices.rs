//! What the agent and the person must hear of a step at once.

use std::collections::BTreeSet;

use redraft_store::{Reader, RepoPath, printable_name};

use crate::{
    base::{Call, Result, report::Outcome, some_of},
    history::session_to_write,
    ops::{attention::Attention, survey::Survey, work::Work},
    plan::PolicyGate,
};

pub(super) fn unsure(outcome: &Outcome, step: u64, has_overlapped: bool) -> String {
    let cause =
        if has_overlapped { "another session's command ran at the same time" } else { "a command was not seen to end" };
    let paths = some_of(outcome.changes.iter().map(|change| printable_name(change.path.as_bytes())), 10);
    format!(
        "{cause}, so it is unsure who changed {paths}; step {step} has that, and undo and squash leave it alone until it is adopted"
    )
}

/// Says so if the new step has removed someone's uncommitted lines from any of these files.
pub(super) fn overwritten(
    call: &Call,
    reader: &Reader<'_>,
    step: u64,
    paths: &BTreeSet<RepoPath>,
) -> Result<Option<String>> {
    let (gate, stored) = (PolicyGate::lenient(call)?, session_to_write(call, reader.git())?);
    let look = || {
        let (work, survey) = (Work::of(reader, &gate, &stored)?, Survey::new(reader, &gate, &stored)?);
        Attention { survey: &survey, gate: &gate, work: &work }
            .overwritten(&|trail| trail.names().any(|it| paths.contains(it)))
    };
    // The step is made, whatever is wrong with earlier ones.
    let lost: Vec<_> = look()
        .unwrap_or_default()
        .into_iter()
        .filter(|it| it.step == step)
        .map(|it| printable_name(it.path.as_bytes()))
        .collect();
    let (paths, session) = (some_of(&lost, 10), &stored.name);
    Ok((!lost.is_empty()).then(|| format!("this removed someone's uncommitted lines from {paths}; to revert step {step} of {session} there brings them back")))
}
