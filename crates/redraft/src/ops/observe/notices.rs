//! What the agent and the person must hear of a step at once.

use std::collections::BTreeSet;

use redraft_store::{Reader, RepoPath, StepKind, printable_name};

use crate::{
    base::{Call, Result, report::Outcome, some_of},
    history::{StoredSession, session_to_write},
    ops::{
        attention::{Attention, lines},
        survey::Survey,
        work::Work,
    },
    plan::PolicyGate,
};

const VERSIONS_SEARCHED: usize = 8;

pub(super) fn unsure(outcome: &Outcome, step: u64, cause: &str) -> String {
    let paths = some_of(outcome.changes.iter().map(|change| printable_name(change.path.as_bytes())), 10);
    format!(
        "{cause}, so it is unsure who changed {paths}; step {step} has that, and undo and squash leave it alone until it is adopted"
    )
}

/// Whether it is plain from the last few steps that the newest has removed only the base's lines and the session's.
fn removes_nobodys(survey: &Survey<'_>, stored: &StoredSession, path: &RepoPath) -> Result<bool> {
    let (mut doubtful, mut looked_at) = (None, 0);
    for step in stored.history(survey.loader.reader)? {
        let step = step?;
        let change = step.changes.binary_search_by(|it| it.path.cmp(path)).ok().map(|at| &step.changes[at]);
        let Some(change) = change else { continue };
        let may_be_moved = change.before.is_absent() && step.changes.iter().any(|it| it.after.is_absent());
        let is_plain = step.kind == StepKind::Edit && step.claim.is_none() && step.borrowed.is_empty() && !may_be_moved;
        looked_at += 1;
        if !is_plain || looked_at > VERSIONS_SEARCHED {
            break;
        }
        let [before, after] = [&change.before, &change.after].map(|it| survey.loader.load(path, it));
        let (before, after) = (lines(&before?), lines(&after?));
        let left = match doubtful {
            None => &(&before - &after) - &lines(&survey.base_version(path)?),
            Some(removed) => &removed - &(&after - &before),
        };
        if left.is_empty() {
            return Ok(true);
        }
        doubtful = Some(left);
    }
    Ok(false)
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
        let survey = Survey::new(reader, &gate, &stored)?;
        // Most calls end here, and need not read the whole session.
        if paths.iter().all(|path| removes_nobodys(&survey, &stored, path).unwrap_or(false)) {
            return Ok(Vec::new());
        }
        let work = Work::of(reader, &gate, &stored)?;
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
    Ok((!lost.is_empty()).then(|| format!("this removed someone's uncommitted lines from {paths}; a revert of step {step} of {session} in those files brings them back")))
}
