//! What only Redraft's own front ends and tests need. Nothing here is a stable API.

mod browse;
pub mod conversations;
mod edits;
mod handles;
pub mod observe;
mod operations;
mod page;
pub mod proposals;
pub mod review;

use std::sync::Arc;

pub use browse::{is_secret, locate};
pub use edits::{Mark, Missing, append, apply_v4a, delete_dir, generate, insert, patch_in, rewrite, set_approval};
pub use handles::{
    asking_to_land, for_call, for_tools, guarding_templates, is_approved, requiring_start, with_approval, with_memo,
    with_own_warnings,
};
pub use operations::*;
pub use page::{Page, Unit, read_page, read_pages};
pub use redraft_policy::Limits;
use redraft_policy::Rule;
pub use redraft_store::{ConfinedPath, Disk, Effect, RealDisk, between_updates, printable_name as printable};
use redraft_text::Document;

pub use crate::base::{
    approval::{Approval, Question, Reply, Subject},
    hint::Remedy,
    memo::Memo,
    report::lossy_text,
};
use crate::{Error, Options, Result};

/// Options that send every write, and every read of the work tree, through `disk`.
pub fn with_disk(mut options: Options, disk: Arc<dyn Disk>) -> Options {
    options.0.disk = Some(disk);
    options
}

/// Text in UTF-8, or in UTF-16 with a byte-order mark, without the mark; `None` for anything else.
pub fn decode(bytes: &[u8]) -> Option<String> {
    str::from_utf8(Document::decode(bytes).ok()?.body()).ok().map(Into::into)
}

/// Like [`decode`], with U+FFFD for what is not UTF-8; `None` only for a binary file.
pub fn decode_lossy(bytes: &[u8]) -> Option<String> {
    Some(String::from_utf8_lossy(&review::body(bytes)?).into())
}

/// `error`, with `context` before its message.
pub fn in_context(error: Error, context: &str) -> Error {
    error.in_context(context)
}

/// The same error, with another message and other advice.
pub fn reworded(error: &Error, message: &str, advice: &str) -> Error {
    error.clone().saying(message.into()).advising(|_| advice.into())
}

/// The same error, with another message.
pub fn saying(error: &Error, message: &str) -> Error {
    error.clone().saying(message.into())
}

/// The system's refusal of a path that the caller has named.
pub fn unusable(path: &std::path::Path, error: std::io::Error, hint: &str) -> Error {
    Error::unusable(path, error, hint)
}

/// The id of each of the error's readings, with the few lines of diff that tell it from the others.
pub fn readings_in_brief(error: &Error) -> Vec<(&str, Vec<String>)> {
    error.readings().iter().map(|it| (it.id.as_str(), it.in_brief(error.readings()))).collect()
}

/// The start of a diff, for a question. No line of it can pose as anything else.
pub fn diff_in_brief(diff: &crate::report::Diff) -> Vec<String> {
    const MOST_LINES: usize = 200;
    let mut lines = diff.files.iter().flat_map(|file| {
        let (path, kind) = (printable(file.change.path.as_bytes()), format!("{:?}", file.change.kind));
        let head = format!("{kind} {path}{}", if file.withheld { " (private, so not shown)" } else { "" });
        let is_hidden = |c: char| c != '\t' && c.escape_debug().len() > 1 && !r#""'\"#.contains(c);
        let visible = |c| if is_hidden(c) { c.escape_debug().to_string() } else { c.into() };
        let show = |line: &str| {
            let cut = if line.chars().nth(400).is_some() { " [cut]" } else { "" };
            format!("  {}{cut}", line.chars().take(400).map(visible).collect::<String>())
        };
        [head].into_iter().chain(file.hunks().lines().map(show).collect::<Vec<_>>())
    });
    let mut shown: Vec<_> = lines.by_ref().take(MOST_LINES).collect();
    shown.extend(Some(lines.count()).filter(|more| *more > 0).map(|more| format!("[and {more} more lines]")));
    shown
}

/// The ways out that the error's hint names.
pub fn remedies(error: &Error) -> &[Remedy] {
    error.remedies()
}

/// `error`, with one more way out.
pub fn with_remedy(error: Error, remedy: Remedy) -> Error {
    error.or(remedy)
}

/// `error`, with its hint in a front end's words, unless one that is nearer to the caller has chosen them.
pub fn worded(error: Error, word: impl Fn(&Remedy) -> String) -> Error {
    error.worded(word)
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
    workspace
        .current_session()
        .run("prepare", |call| if call.store().has_state() { Ok(()) } else { call.lock().map(drop) })
}

/// Where the running previews of this root are noted. It need not exist.
pub fn previews_dir(workspace: &crate::Workspace) -> std::path::PathBuf {
    let name = redraft_store::Version::name_for(workspace.root().as_os_str().as_encoded_bytes());
    workspace.0.store().layout().state_dir().join(format!("previews/{name}"))
}
