//! Session handles that only front ends need.

use redraft_store::{Version, Warnings};

use super::{Approval, Memo};
use crate::{Result, Session};

/// A handle for an agent's tools: what they read and write is remembered, and a whole-file write over any other
/// version is stale.
pub fn for_tools(session: &Session) -> Session {
    session.with(|caller| caller.tracks_views = true)
}

/// A handle for which `.env.example` and its like need approval, as Kedi's tools have it.
pub fn guarding_templates(session: &Session) -> Session {
    session.with(|caller| caller.guards_templates = true)
}

/// A handle whose request id, if it has one, stands for the tool call that `describe` gives.
pub fn for_call(session: &Session, describe: impl FnOnce() -> String) -> Session {
    // Its paths start from the root.
    let digest = |_| Version::of(&[&**session.workspace.0.root_key.bytes(), b"\0", describe().as_bytes()].concat());
    session.with(|caller| caller.tool_call = session.caller.request_id.as_ref().map(digest))
}

/// A handle whose squash needs approval for just what it would land.
pub fn asking_to_land(session: &Session) -> Session {
    session.with(|caller| caller.asks_to_land = true)
}

/// A handle with this approval in place of its own.
pub fn with_approval(session: &Session, approval: Approval) -> Session {
    session.with(|caller| caller.approval = approval)
}

/// Whether the handle's sensitive calls are approved.
pub fn is_approved(session: &Session) -> bool {
    matches!(session.caller.approval, Approval::All)
}

/// A handle for which a session that has not started is an error even where there is nothing to do, since a person may
/// have mistyped its name.
pub fn requiring_start(session: &Session) -> Session {
    session.with(|caller| caller.requires_start = true)
}

/// A handle whose lazy edits are merged once, however often the call is made with this `memo`.
pub fn with_memo(session: &Session, memo: &Memo) -> Session {
    session.with(|caller| caller.memo = Some(memo.clone()))
}

/// The result of `work`, with the warnings of its calls that no result of theirs carried. If it fails, they are left
/// for [`take_warnings`](crate::Workspace::take_warnings).
pub fn with_own_warnings<T>(session: &Session, work: impl FnOnce(&Session) -> Result<T>) -> Result<(T, Vec<String>)> {
    let warnings = Warnings::default();
    let result = work(&session.with(|caller| caller.warnings = Some(warnings.clone())));
    if result.is_err() {
        warnings.take().into_iter().for_each(|warning| session.workspace.0.unclaimed.add(warning));
    }
    Ok((result?, warnings.take()))
}
