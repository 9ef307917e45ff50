//! Finds out how much of a session a remote has already.

use redraft_store::{Oid, Reader, SessionRecord, Step};

use super::replay::Tip;
use crate::{base::Result, history::StoredSession};

/// `None` if the commits up to `commit` were made from another session.
pub(super) fn tip(reader: &Reader<'_>, stored: &StoredSession, steps: &[Step], commit: Oid) -> Result<Option<Tip>> {
    let Some(header) = reader.git().step_header(commit).ok().flatten() else { return Ok(None) };
    let covers = match header.source {
        // A session that was fetched can be passed on, and its id here says nothing.
        Some((id, covers)) if id == stored.record.id => Some(covers),
        Some(_) if stored.record.source.is_none() => None,
        _ => covered_by_content(reader, stored, steps, commit),
    };
    Ok(covers.map(|covers| Tip { commit: Some(commit), count: header.number, covers }))
}

/// Format 1 does not say which session a commit was made from, but keeps each step's time and labels.
fn covered_by_content(reader: &Reader<'_>, stored: &StoredSession, steps: &[Step], commit: Oid) -> Option<u64> {
    let history = reader.history(&SessionRecord::new(None, None, None), Some(commit)).ok()?;
    let published: Vec<Step> = history.collect::<redraft_store::Result<_>>().ok()?;
    published.last().filter(|first| first.parent == stored.record.base)?;
    let mut own = steps.iter().filter(|step| step.is_own());
    let is_made_of = |sent: &Step, step: &Step| {
        (sent.time, sent.kind, &sent.tool, &sent.actor, &sent.turn)
            == (step.time, step.kind, &step.tool, &step.actor, &step.turn)
            && sent.changes.iter().all(|change| step.changes.iter().any(|it| it.path == change.path))
    };
    published.iter().rev().try_fold(0, |_, sent| own.find(|step| is_made_of(sent, step)).map(|step| step.number))
}
