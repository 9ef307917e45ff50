//! What the review page needs of a session that may be very long.

pub use redraft_text::diff::{Hunk, hunks};

use redraft_store::Node;

use crate::{
    Result, Session,
    history::require,
    plan::PolicyGate,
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

/// Gives `visit` what [`Session::show`] gives for each step, newest first, in one pass.
pub fn visit_steps(session: &Session, mut visit: impl FnMut(Step, Diff)) -> Result<()> {
    session.run("show", |call| {
        let ((reader, stored), gate) = (require(call)?, PolicyGate::load(call)?);
        for step in stored.history(&reader)? {
            let step = step?;
            let diff = gate.diff_of_step(&reader, &step)?;
            visit(call.repo.step(step), diff);
        }
        Ok(())
    })
}

/// What Git would take each side for: a `file`, an `executable` or a `link`.
pub fn modes(file: &FileDiff) -> [Option<&'static str>; 2] {
    file.sides.each_ref().map(|side| match side {
        Node::File(mode, _) => Some(if mode & 0o100 == 0 { "file" } else { "executable" }),
        Node::Link(_) => Some("link"),
        Node::Absent | Node::Dir(_) => None,
    })
}
