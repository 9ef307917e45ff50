//! What the tools build their proposals on.

use serde_json::Value;

use crate::{
    Result, Session,
    ops::proposal,
    report::{Diff, Proposal},
};

/// Has `plan` try a request on a handle that writes nothing, and keeps what it came to, with `request`.
pub fn prepare(
    session: &Session,
    request: Value,
    plan: impl FnOnce(&Session) -> Result<Option<Diff>>,
) -> Result<Proposal> {
    session.run("prepare", |call| proposal::prepare(call, request, |caller| plan(&session.with(|it| *it = caller))))
}

/// Has `make` carry out a proposal's request, on a handle that writes that very change or nothing.
pub fn apply<T>(session: &Session, token: &str, make: impl FnOnce(&Session, &Value) -> Result<T>) -> Result<T> {
    session.run("apply", |call| {
        proposal::apply(call, token, |caller, request| make(&session.with(|it| *it = caller), request))
    })
}

/// Like [`prepare`], under a framework's id for the request, and only if it needs approval.
pub fn hold(
    session: &Session,
    id: &str,
    request: Value,
    plan: impl FnOnce(&Session) -> Result<Option<Diff>>,
) -> Result<Option<Proposal>> {
    session.run("hold", |call| proposal::hold(call, id, request, |caller| plan(&session.with(|it| *it = caller))))
}

/// Like [`apply`] for a request that is held. Any other is made as it is.
pub fn resume<T>(session: &Session, id: &str, request: &Value, make: impl FnOnce(&Session) -> Result<T>) -> Result<T> {
    session
        .run("resume", |call| proposal::resume(call, id, request, |caller, _| make(&session.with(|it| *it = caller))))
}
