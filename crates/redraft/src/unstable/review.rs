//! What the review page needs of a session that may be very long.

pub use redraft_text::diff::{Hunk, hunks};

use redraft_store::Node;

use crate::{Diff, FileDiff, Result, Session, Step, plan::PolicyGate};

/// The newest `count` steps that `wanted` accepts, newest first. Older ones are not read.
pub fn newest_steps(session: &Session, count: usize, wanted: impl Fn(&Step) -> bool) -> Result<Vec<Step>> {
    let (locked, line) = session.require()?;
    let steps = line.history(&locked)?.map(|step| Ok(session.workspace.step(step?)));
    steps.filter(|step| step.as_ref().map_or(true, &wanted)).take(count).collect()
}

/// Gives `visit` what [`Session::show`] gives for each step, newest first, in one pass. The lock is held meanwhile.
pub fn visit_steps(session: &Session, mut visit: impl FnMut(Step, Diff)) -> Result<()> {
    let ((locked, line), gate) = (session.require()?, PolicyGate::load(session)?);
    for step in line.history(&locked)? {
        let step = step?;
        let diff = gate.diff_of_step(&locked, &step)?;
        visit(session.workspace.step(step), diff);
    }
    Ok(())
}

/// What Git would take each side for: a `file`, an `executable` or a `link`.
pub fn modes(file: &FileDiff) -> [Option<&'static str>; 2] {
    file.sides.each_ref().map(|side| match side {
        Node::File(mode, _) => Some(if mode & 0o100 == 0 { "file" } else { "executable" }),
        Node::Link(_) => Some("link"),
        Node::Absent | Node::Dir(_) => None,
    })
}
