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
