//! Says what stands in the way of taking work back.

use redraft_store::Step;

use super::trail::FileHistory;
use crate::{
    Code, Error,
    error::some_of,
    plan::{Draft, FILE_BYTES},
};

/// Whether someone has changed the file since the last step that touched it.
fn is_unrecorded(draft: &Draft, trail: &FileHistory<'_>, steps: &[Step]) -> bool {
    let last = steps.iter().rev().flat_map(|step| &step.changes).find(|change| change.path == *trail.path);
    let now = draft.files.peek(trail.path, (FILE_BYTES, u64::MAX)).ok();
    last.zip(now).is_some_and(|(last, now)| !last.after.describes(&now))
}

pub(super) fn conflict(draft: &Draft, trails: &[&FileHistory<'_>], steps: &[Step], force: bool) -> Error {
    const FORCE: &str = "force it (--force), which saves the present content and then restores the file whole.";
    let describe = |trail: &&FileHistory<'_>| {
        let name = |step: &&Step| format!("step {}{}", step.number, if step.is_own() { "" } else { " (outside)" });
        let unrecorded = is_unrecorded(draft, trail, steps);
        let by = match trail.others(steps).as_slice() {
            [] => "outside the session".into(),
            others if unrecorded => format!("by {}, and outside the session", some_of(others.iter().map(name), 5)),
            others => format!("by {}", some_of(others.iter().map(name), 5)),
        };
        format!("{} (since changed {by})", draft.show(trail.path))
    };
    let hint = if force {
        "A directory with other files in it stands where the file was. Move it away, then try again.".into()
    } else if trails
        .iter()
        .any(|trail| !is_unrecorded(draft, trail, steps) && trail.others(steps).into_iter().any(Step::is_own))
    {
        format!("Take back the later steps first, or {FORCE}")
    } else {
        format!("Change those lines by hand, or {FORCE}")
    };
    let message = format!("other work is in the way in {}", some_of(trails.iter().map(describe), 10));
    Error::new(Code::Conflict, message, hint)
}
