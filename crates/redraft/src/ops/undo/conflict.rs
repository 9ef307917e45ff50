//! Says what stands in the way of taking work back.

use redraft_store::Step;

use crate::{
    base::{Code, Error, Remedy, policy::FILE_BYTES, some_of},
    history::FileHistory,
    plan::Draft,
};

/// Whether someone has changed the file since the last step that touched it.
fn is_unrecorded(draft: &Draft, history: &FileHistory<'_>, steps: &[Step]) -> bool {
    let last = steps.iter().rev().flat_map(|step| &step.changes).find(|change| change.path == *history.path);
    let now = draft.files.peek(history.path, (FILE_BYTES, u64::MAX)).ok();
    last.zip(now).is_some_and(|(last, now)| !last.after.describes(&now))
}

pub(super) fn conflict(draft: &Draft, histories: &[&FileHistory<'_>], steps: &[Step], force: bool) -> Error {
    let describe = |history: &&FileHistory<'_>| {
        let name = |step: &&Step| format!("step {}{}", step.number, if step.is_own() { "" } else { " (outside)" });
        let unrecorded = is_unrecorded(draft, history, steps);
        let by = match history.others(steps).as_slice() {
            [] => "outside the session".into(),
            others if unrecorded => format!("by {}, and outside the session", some_of(others.iter().map(name), 5)),
            others => format!("by {}", some_of(others.iter().map(name), 5)),
        };
        format!("{} (since changed {by})", draft.show(history.path))
    };
    let hint = if force {
        "A directory with other files in it stands where the file was. Move it away, then try again."
    } else if histories
        .iter()
        .any(|history| !is_unrecorded(draft, history, steps) && history.others(steps).into_iter().any(Step::is_own))
    {
        "Take back the later steps first."
    } else {
        "Change those lines by hand."
    };
    let message = format!("other work is in the way in {}", some_of(histories.iter().map(describe), 10));
    let error = histories
        .iter()
        .fold(Error::new(Code::Conflict, message, hint), |error, history| error.at(&draft.show(history.path)));
    if force { error } else { error.or(Remedy::Force) }
}
