//! What the review page needs of a session that may be very long.

pub use redraft_text::diff::{Hunk, hunks};

use redraft_store::Node;

pub use crate::ops::share::export::Exported;
use crate::{
    Result, Session,
    history::require,
    ops::share::export,
    report::{Diff, FileDiff, Step},
};

/// The newest `count` steps that `wanted` accepts, newest first. Older ones are not read.
pub fn newest_steps(session: &Session, count: usize, wanted: impl Fn(&Step) -> bool) -> Result<Vec<Step>> {
    session.run("log", |call| {
        let (reader, stored) = require(call)?;
        let steps = stored.history(&reader)?.map(|step| Ok(call.repo.step(step?)));
        steps.filter(|step| step.as_ref().map_or(true, &wanted)).take(count).collect()
    })
}

/// What an export may hold. `visit` gets each step, newest first, with its diff unless that is left out.
pub fn export(session: &Session, visit: impl FnMut(Step, Option<Diff>)) -> Result<Exported> {
    session.run("export", |call| export::export(call, visit))
}

/// What Git would take each side for: a `file`, an `executable` or a `link`.
pub fn modes(file: &FileDiff) -> [Option<&'static str>; 2] {
    file.sides.each_ref().map(|side| match side {
        Node::File(mode, _) => Some(if mode & 0o100 == 0 { "file" } else { "executable" }),
        Node::Link(_) => Some("link"),
        Node::Absent | Node::Dir(_) => None,
    })
}

/// A text file's content without its byte-order mark, and in UTF-8 if it was UTF-16.
pub fn body(bytes: &[u8]) -> Option<std::borrow::Cow<'_, [u8]>> {
    redraft_text::Document::decode(bytes).ok().map(redraft_text::Document::into_body)
}

/// The name of the encoding that a file's byte-order mark stands for.
pub fn marked_encoding(bytes: &[u8]) -> Option<&'static str> {
    encoding_rs::Encoding::for_bom(bytes).map(|found| found.0.name())
}

/// For each file, whether `.gitattributes` has `linguist-generated` for it.
pub fn marked_generated(session: &Session, diff: &Diff) -> Result<Vec<bool>> {
    session.run("attributes", |call| {
        let git = call.store().git()?;
        let mut filters = git.filters()?;
        Ok(diff.files.iter().map(|file| filters.is_generated(&file.key).unwrap_or(false)).collect())
    })
}

/// What the reviewer has looked at in a session, after `change` has had its say.
pub fn marks<T>(session: &Session, change: impl FnOnce(&mut T)) -> Result<T>
where
    T: serde::Serialize + serde::de::DeserializeOwned + Default + Clone + PartialEq,
{
    session.run("marks", |call| {
        let file = format!("reviewed/{}", require(call)?.1.record.id);
        let before: T = call.store().recall(&file).unwrap_or_default();
        let mut after = before.clone();
        change(&mut after);
        if after != before {
            call.store().remember(&file, &after);
        }
        Ok(after)
    })
}

/// Whether some words give a password or a credential.
pub fn gives_secret(words: &str) -> bool {
    redraft_policy::passwords::is_given_in(words.as_bytes())
}
