//! Keeps what the policy and the verifier refused, for the reviewer.

use redraft_store::now;
use serde::{Deserialize, Serialize};

use crate::{
    base::{Call, Code, Error, Result},
    history::{StoredSession, session_to_write},
};

/// Refusals from before a session's first step count as its own if they are this recent.
const LEAD_SECONDS: i64 = 3600;

/// A request that was refused. It holds none of the request's content.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Refusal {
    /// When, in seconds since 1970.
    pub time: i64,
    /// How many steps the session had then. Format 1 did not keep this.
    pub after_step: Option<u64>,
    /// The error's [`Code`], as JSON spells it.
    pub code: String,
    /// The policy's rule, if it was the policy that refused.
    pub rule: Option<String>,
    /// The error's message.
    pub message: String,
    /// The tool that asked.
    pub tool: Option<String>,
    /// The turn that it belongs to.
    pub turn: Option<String>,
}

fn own_list(stored: &StoredSession) -> String {
    format!("refusals/{}", stored.record.id)
}

fn early_list(name: &str) -> String {
    format!("refusals/before-{name}")
}

pub(crate) fn refusals_of(call: &Call, stored: &StoredSession) -> Result<Vec<Refusal>> {
    let (store, started) = (call.store(), stored.record.started);
    let mut refusals: Vec<Refusal> = store.recall_all(&early_list(&stored.name))?;
    refusals.retain(|refusal| (started - LEAD_SECONDS..=started).contains(&refusal.time));
    refusals.extend(store.recall_all(&own_list(stored))?);
    Ok(refusals)
}

/// Keeps the error if a reviewer would want to see it, and gives it back.
pub(crate) fn record_refusal(call: &Call, error: Error) -> Error {
    let is_of_interest = error.rule().is_some() || error.code() == Code::VerificationFailed;
    tracing::info!(code = error.code().as_str(), rule = error.rule(), "refused a request");
    if is_of_interest && !call.dry_run && call.repo.has_place_for_notes() {
        // The refusal itself matters more than a failure to note it.
        let _ = keep_refusal(call, &error);
    }
    error
}

fn keep_refusal(call: &Call, error: &Error) -> Result<()> {
    let store = call.store();
    let git = store.git()?;
    let stored = session_to_write(call, &git)?;
    let refusal = Refusal {
        time: now(),
        after_step: Some(stored.length(&git)?),
        code: error.code().to_string(),
        rule: error.rule().map(Into::into),
        message: error.message().into(),
        tool: call.tool.clone(),
        turn: call.turn.clone(),
    };
    store.remember_also(&if stored.is_new { early_list(&stored.name) } else { own_list(&stored) }, &refusal);
    Ok(())
}
