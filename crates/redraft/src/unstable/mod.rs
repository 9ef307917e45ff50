//! What only Redraft's own front ends and tests need. Nothing here is a stable API.

mod browse;
mod edits;
mod page;
pub mod review;

use std::{path::Path, sync::Arc};

pub use browse::{Info, info, list};
pub use edits::{Missing, append, delete_dir, generate, insert, rewrite, undo_file};
pub use page::{Page, Unit, read_page};
pub use redraft_policy::Limits;
use redraft_policy::Rule;
pub use redraft_store::{ConfinedPath, Disk, Effect, RealDisk, printable_name as printable};
use redraft_text::Document;

/// Observations for a harness's hooks.
pub mod observe {
    pub use crate::observe::calls::*;
}

pub use crate::doctor::{Finding, Health, doctor};
pub use crate::gc::{disk_bytes, gc_if_due, gc_with_progress};
pub use crate::patch::{apply_v4a, patch_in};
pub use crate::plan::{Approval, one_question};
pub use crate::read::lossy_text;
pub use crate::refusals::{Refusal, refusals};
pub use crate::report::history::diff_steps;
pub use crate::requests::{for_call, keep_output, kept_output};
pub use crate::review::{BlameLine, Comment, Origin, at_home, blame, comment, comments, resolve_comment};
pub use crate::share::{Fetched, Published, fetch, publish};
pub use crate::transaction::resume::{Mark, set_approval};
use crate::{
    Error, Options, Result, Session, Transaction,
    plan::{Links, PolicyGate},
};

/// Options that send every write, and every read of the work tree, through `disk`.
pub fn with_disk(mut options: Options, disk: Arc<dyn Disk>) -> Options {
    options.disk = Some(disk);
    options
}

/// A handle for an agent's tools: what they read and write is remembered, and a whole-file write over any other
/// version is stale.
pub fn for_tools(session: &Session) -> Session {
    Session { tracks_views: true, ..session.clone() }
}

/// A handle whose squash needs approval for just what it would land.
pub fn asking_to_land(session: &Session) -> Session {
    Session { asks_to_land: true, ..session.clone() }
}

/// A handle with this approval in place of its own.
pub fn with_approval(session: &Session, approval: Approval) -> Session {
    Session { approval, ..session.clone() }
}

/// If approval would lift `error`, the rules that ask for it.
pub fn question_in(error: &Error) -> Option<&[crate::report::Flag]> {
    (!error.0.subjects.is_empty()).then_some(&error.0.flags)
}

/// A handle for a caller that asks someone for approval. It tells [`declined`] if the answer is no.
pub fn for_asking(session: &Session) -> Session {
    Session { will_ask: true, ..session.clone() }
}

/// Keeps for the reviewer that approval was not given.
pub fn declined(session: &Session, error: Error) -> Error {
    Session { will_ask: false, ..session.clone() }.explain(error)
}

/// The limits in force.
pub fn limits(session: &Session) -> Result<Limits> {
    Ok(PolicyGate::load(session)?.limits())
}

/// Whether the handle's sensitive calls are approved.
pub fn is_approved(session: &Session) -> bool {
    matches!(session.approval, Approval::All)
}

/// The name that results give to the file which `path` leads to, as the transaction's edits so far leave things.
pub fn locate(transaction: &mut Transaction, path: &Path) -> Result<String> {
    let workspace = transaction.session().workspace.clone();
    Ok(workspace.name_of(&transaction.draft()?.locate(path, Links::Follow)?.0))
}

/// Whether `path` leads to a secret file, or through a link that is named as one.
pub fn is_secret(transaction: &mut Transaction, path: &Path) -> Result<bool> {
    let draft = transaction.draft()?;
    let (key, aliases) = draft.locate(path, Links::Follow)?;
    aliases.iter().try_fold(draft.gate.is_secret(&key)?, |found, alias| Ok(found || draft.gate.is_secret(alias)?))
}

/// Text in UTF-8, or in UTF-16 with a byte-order mark, without the mark; `None` for anything else.
pub fn decode(bytes: &[u8]) -> Option<String> {
    str::from_utf8(Document::decode(bytes).ok()?.body()).ok().map(Into::into)
}

/// Like [`decode`], with U+FFFD for what is not UTF-8; `None` only for a binary file.
pub fn decode_lossy(bytes: &[u8]) -> Option<String> {
    Some(String::from_utf8_lossy(Document::decode(bytes).ok()?.body()).into())
}

/// `error`, with `context` before its message.
pub fn in_context(mut error: Error, context: &str) -> Error {
    error.0.message = format!("{context}: {error}");
    error
}

/// The refusal of `what` for passing the limit called `rule`.
pub fn too_large(what: &str, rule: &'static str, limit: u64) -> Error {
    Error::refused(
        what,
        redraft_policy::Violation::new(Rule::Limit(rule), format!("is past the limit of {limit} bytes")),
    )
}

/// Makes the state directory, and in a plain folder the repository, as a first edit would.
pub fn make_state(workspace: &crate::Workspace) -> Result<()> {
    if !workspace.store().has_state() {
        workspace.store().lock()?;
    }
    Ok(())
}

/// Where the running previews of this root are noted. It need not exist.
pub fn previews_dir(workspace: &crate::Workspace) -> std::path::PathBuf {
    let name = redraft_store::Version::name_for(workspace.root().as_os_str().as_encoded_bytes());
    workspace.store().layout().state_dir().join(format!("previews/{name}"))
}
