//! Keeps what the policy and the verifier refused, for the reviewer.

use serde::{Deserialize, Serialize};

use crate::{Code, Error, Result, Session, line::StoredSession, report::now};

/// Refusals from before a session's first step count as its own if they are this recent.
const LEAD_SECONDS: i64 = 3600;

/// A request that was refused. It holds none of the request's content.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Refusal {
    /// When, in seconds since 1970.
    pub time: i64,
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

fn own_list(line: &StoredSession) -> String {
    format!("refusals/{}", line.record.id)
}

fn early_list(name: &str) -> String {
    format!("refusals/before-{name}")
}

impl Session {
    pub(crate) fn refusals_of(&self, line: &StoredSession) -> Result<Vec<Refusal>> {
        let (store, started) = (self.workspace.store(), line.record.started);
        let mut refusals: Vec<Refusal> = store.recall_all(&early_list(&line.name))?;
        refusals.retain(|refusal| (started - LEAD_SECONDS..=started).contains(&refusal.time));
        refusals.extend(store.recall_all(&own_list(line))?);
        Ok(refusals)
    }

    /// Readies an error for the caller, and keeps it if a reviewer would want to see it. The lock must not be held.
    pub(crate) fn explain(&self, mut error: Error) -> Error {
        if self.will_ask && error.code() == Code::ApprovalRequired {
            return error;
        }
        if let Some((key, version)) = error.0.expected.take()
            && let Ok(Some(changes)) = self.changes_since(&key, version)
        {
            error.0.message = format!("{}:\n{changes}", error.message());
        }
        if (error.rule().is_some() || error.code() == Code::VerificationFailed) && !self.dry_run && self.ensure_state()
        {
            // The refusal itself matters more than a failure to note it.
            let _ = self.keep_refusal(&error);
        }
        error
    }

    fn keep_refusal(&self, error: &Error) -> Result<()> {
        let store = self.workspace.store();
        let line = self.line_to_write(&store.git()?)?;
        let refusal = Refusal {
            time: now(),
            code: error.code().to_string(),
            rule: error.rule().map(Into::into),
            message: error.message().into(),
            tool: self.tool.clone(),
            turn: self.turn.clone(),
        };
        store.remember_also(&if line.is_new { early_list(&line.name) } else { own_list(&line) }, &refusal);
        Ok(())
    }
}

/// What the policy and the verifier have refused in this session, oldest first.
pub fn refusals(session: &Session) -> Result<Vec<Refusal>> {
    session.find()?.map_or(Ok(Vec::new()), |(_, line)| session.refusals_of(&line))
}
