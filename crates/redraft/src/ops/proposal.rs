//! Plans a request now, and makes exactly that change later.
//!
//! A proposal keeps the request, not the change. To apply it is to make the request again, under the policy of that
//! time, with the first try's merges and approvals; and to write only if it comes to the same.

use std::sync::{Arc, Mutex, PoisonError};

use redraft_store::{PROPOSAL_DAYS, Version, now};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    base::{
        Call, Code, Error, Result,
        approval::{Approval, Question, Reply, Subject},
        call::Caller,
        memo::{Memo, Terms, outdated},
        report::{Diff, Flag},
    },
    history::refusals::record_refusal,
};

/// A call that has been planned and not made.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Proposal {
    /// What applies it, once and within seven days. It holds no content. Whoever has it can approve the call, so keep it
    /// from the model.
    pub token: String,
    /// Whether the policy wants someone to say yes first.
    pub needs_approval: bool,
    /// Why, if so.
    pub reason: Option<String>,
    /// Each path that needs approval, with its rule. A squash may have none.
    pub flags: Vec<Flag>,
    /// What it would change, or land. A secret's content is withheld.
    #[serde(skip)]
    pub diff: Diff,
}

/// The file `proposals/<hash>`.
#[derive(Serialize, Deserialize)]
struct Stored {
    request: Value,
    session: Option<String>,
    actor: Option<String>,
    turn: Option<String>,
    /// Digests of what a yes covers.
    approved: Vec<String>,
    terms: Terms,
    /// Whether the try ended in an error that could not be shown without approval.
    has_failed: bool,
    time: i64,
}

#[derive(Default)]
struct Asked {
    subjects: Vec<String>,
    reasons: Vec<String>,
    flags: Vec<Flag>,
    diff: Diff,
    is_of_secret: bool,
}

fn file(call: &Call, token: &str) -> String {
    let place = call.store().layout().name_for(&call.repo.root_key);
    format!("proposals/{}", Version::name_for(format!("{place}\0{token}").as_bytes()))
}

fn new_token() -> Result<String> {
    let mut bytes = [0; 32];
    let failed = |error| Error::new(Code::Io, format!("the system has no random numbers: {error}"), "Try again.");
    getrandom::fill(&mut bytes).map_err(failed).map(|()| Version::name_for(&bytes))
}

pub(crate) fn prepare(
    call: &Call,
    request: Value,
    plan: impl FnOnce(Caller) -> Result<Option<Diff>>,
) -> Result<Proposal> {
    if !call.repo.has_place_for_notes() {
        call.lock()?;
    }
    let (memo, asked) = (Memo::default(), Arc::new(Mutex::new(Asked::default())));
    let noted = asked.clone();
    let approval = Approval::asking(move |question| {
        let mut noted = noted.lock().unwrap_or_else(PoisonError::into_inner);
        noted.subjects.extend(question.subjects().iter().map(Subject::digest));
        noted.reasons.push(question.reason().into());
        noted.flags.extend_from_slice(question.flags());
        noted.diff = question.diff().clone();
        noted.is_of_secret |= question.subjects().iter().any(Subject::is_secret);
        Reply::Yes
    });
    let tried =
        plan(Caller { approval, memo: Some(memo.clone()), dry_run: true, request_id: None, ..call.caller.clone() });
    let asked = std::mem::take(&mut *asked.lock().unwrap_or_else(PoisonError::into_inner));
    let has_failed = tried.is_err();
    let diff = match tried {
        Ok(diff) => diff.unwrap_or(asked.diff),
        // Any failure but a rule's could tell of a secret's content.
        Err(error) if asked.is_of_secret && !matches!(error.code(), Code::Protected | Code::OutsideWorkspace) => {
            Diff::default()
        }
        Err(error) => return Err(record_refusal(call, error)),
    };
    let (token, terms, Caller { name, actor, turn, .. }) = (new_token()?, memo.terms().clone(), call.caller.clone());
    let needs_approval = !asked.subjects.is_empty() && !matches!(call.approval, Approval::All);
    let stored =
        Stored { request, session: name, actor, turn, approved: asked.subjects, terms, has_failed, time: now() };
    call.store().offer(&file(call, &token), &stored)?;
    let reason = needs_approval.then(|| asked.reasons.join(", "));
    Ok(Proposal { token, needs_approval, reason, flags: asked.flags, diff })
}

pub(crate) fn apply<T>(call: &Call, token: &str, make: impl FnOnce(Caller, &Value) -> Result<T>) -> Result<T> {
    let (store, file) = (call.store(), file(call, token));
    let unknown = || {
        let message = "this workspace has no proposal with that token: it is used, expired or mistyped";
        Error::new(Code::NotFound, message, "If the change has not been made, propose it anew.")
    };
    let is_fresh = |stored: &Stored| now() - stored.time < PROPOSAL_DAYS * 24 * 60 * 60;
    let stored = store.recall::<Stored>(&file).filter(is_fresh).ok_or_else(unknown)?;
    if let Some((theirs, _)) = stored.session.as_ref().zip(call.name.as_ref()).filter(|(theirs, ours)| theirs != ours) {
        return Err(Error::invalid(format!("that proposal is for session {theirs}"), "Apply it in that session."));
    }
    if !call.dry_run && !store.claim(&file)? {
        return Err(unknown());
    }
    let result = redeem(call, &stored, make);
    // After any other error nothing has changed, and the caller may try again.
    if !call.dry_run && result.as_ref().is_err_and(|error| error.code() != Code::Io) {
        let _ = store.offer(&file, &stored);
    }
    result
}

fn redeem<T>(call: &Call, stored: &Stored, make: impl FnOnce(Caller, &Value) -> Result<T>) -> Result<T> {
    use Code::*;
    let (memo, approved) = (Memo::default(), stored.approved.clone());
    *memo.terms() = stored.terms.clone();
    memo.terms().is_binding = true;
    let is_covered = move |question: &Question| question.subjects().iter().all(|it| approved.contains(&it.digest()));
    let own = call.caller.clone();
    let caller = Caller {
        approval: Approval::asking(move |question| if is_covered(question) { Reply::Yes } else { Reply::Withdrawn }),
        memo: Some(memo.clone()),
        request_id: None,
        name: own.name.or(stored.session.clone()),
        actor: own.actor.or(stored.actor.clone()),
        turn: own.turn.or(stored.turn.clone()),
        ..own
    };
    let result = make(caller, &stored.request);
    match result.as_ref().map_err(Error::code) {
        Ok(_) if stored.terms.change.is_some() && !memo.terms().is_reached => Err(outdated()),
        Err(ApprovalRequired) if !stored.has_failed => Err(outdated()),
        Err(NotFound | AlreadyExists | NoMatch | AmbiguousMatch | Conflict | NothingToUndo) if !stored.has_failed => {
            result.map_err(|error| outdated().caused_by(error))
        }
        _ => result,
    }
}
