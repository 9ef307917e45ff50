//! Plans a request now, and makes exactly that change later.
//!
//! A proposal keeps the request, not the change. To apply it is to make the request again, under the policy of that
//! time, with the first try's merges and approvals; and to write only if it comes to the same.

use std::sync::{Arc, Mutex, PoisonError};

use redraft_store::{PROPOSAL_DAYS, Version, now};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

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
    /// from the model. That of a held call is empty.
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

fn file(call: &Call, mut key: Value) -> String {
    key.sort_all_objects();
    let place = call.store().layout().name_for(&call.repo.root_key);
    format!("proposals/{}", Version::name_for(format!("{place}{key}").as_bytes()))
}

fn new_token() -> Result<String> {
    let mut bytes = [0; 32];
    let failed = |error| Error::new(Code::Io, format!("the system has no random numbers: {error}"), "Try again.");
    getrandom::fill(&mut bytes).map_err(failed).map(|()| Version::name_for(&bytes))
}

/// Tries a request, and writes nothing.
fn attempt(
    call: &Call,
    request: Value,
    earlier: Terms,
    plan: impl FnOnce(Caller) -> Result<Option<Diff>>,
) -> Result<(Stored, Proposal)> {
    if !call.repo.has_place_for_notes() {
        call.lock()?;
    }
    let (memo, asked) = (Memo::default(), Arc::new(Mutex::new(Asked::default())));
    *memo.terms() = earlier;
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
        Err(error) => return Err(error),
    };
    let (terms, Caller { name, actor, turn, .. }) = (memo.terms().clone(), call.caller.clone());
    let needs_approval = !asked.subjects.is_empty() && !matches!(call.approval, Approval::All);
    let reason = needs_approval.then(|| asked.reasons.join(", "));
    Ok((
        Stored { request, session: name, actor, turn, approved: asked.subjects, terms, has_failed, time: now() },
        Proposal { token: String::new(), needs_approval, reason, flags: asked.flags, diff },
    ))
}

fn load(call: &Call, file: &str) -> Option<Stored> {
    call.store().recall(file).filter(|stored: &Stored| now() - stored.time < PROPOSAL_DAYS * 24 * 60 * 60)
}

pub(crate) fn prepare(
    call: &Call,
    request: Value,
    plan: impl FnOnce(Caller) -> Result<Option<Diff>>,
) -> Result<Proposal> {
    let (stored, proposal) = attempt(call, request, Terms::default(), plan).map_err(|it| record_refusal(call, it))?;
    let token = new_token()?;
    call.store().offer(&file(call, json!(token)), &stored)?;
    Ok(Proposal { token, ..proposal })
}

pub(crate) fn apply<T>(call: &Call, token: &str, make: impl FnOnce(Caller, &Value) -> Result<T>) -> Result<T> {
    let (store, file) = (call.store(), file(call, json!(token)));
    let unknown = || {
        let message = "this workspace has no proposal with that token: it is used, expired or mistyped";
        Error::new(Code::NotFound, message, "If the change has not been made, propose it anew.")
    };
    let stored = load(call, &file).ok_or_else(unknown)?;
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

/// Like [`prepare`], under the id that a framework knows the request by. Gives nothing if it can go ahead, or fail, unasked.
pub(crate) fn hold(
    call: &Call,
    id: &str,
    request: Value,
    plan: impl FnOnce(Caller) -> Result<Option<Diff>>,
) -> Result<Option<Proposal>> {
    let file = file(call, json!([call.name, id, request]));
    let earlier = load(call, &file).filter(|it| !it.approved.is_empty());
    let tried = attempt(call, request, earlier.as_ref().map(|it| it.terms.clone()).unwrap_or_default(), plan).ok();
    // Frameworks ask again when they resume, and that must not replace what the person was shown.
    if let Some(earlier) = earlier {
        let is_same = |it: &Stored| (&it.approved, it.terms.change) == (&earlier.approved, earlier.terms.change);
        let (token, flags, diff) = Default::default();
        let stale = Proposal { token, flags, diff, needs_approval: true, reason: Some(outdated().to_string()) };
        return Ok(Some(tried.filter(|it| is_same(&it.0) && it.1.needs_approval).map_or(stale, |it| it.1)));
    }
    let Some((mut stored, proposal)) = tried else { return Ok(None) };
    stored.approved.retain(|_| proposal.needs_approval);
    if proposal.needs_approval || stored.terms.has_results() {
        call.store().offer(&file, &stored)?;
    }
    Ok(proposal.needs_approval.then_some(proposal))
}

/// Makes a request as it was [held](hold) and approved, or else as any other.
pub(crate) fn resume<T>(
    call: &Call,
    id: &str,
    request: &Value,
    make: impl FnOnce(Caller, &Value) -> Result<T>,
) -> Result<T> {
    let file = file(call, json!([call.name, id, request]));
    match load(call, &file) {
        Some(stored) if call.dry_run || call.store().claim(&file)? => {
            if !stored.approved.is_empty() {
                return redeem(call, &stored, make);
            }
            let memo = Memo::default();
            *memo.terms() = stored.terms;
            make(Caller { memo: Some(memo), ..call.caller.clone() }, request)
        }
        _ => make(call.caller.clone(), request),
    }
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
