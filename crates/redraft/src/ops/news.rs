//! Tells an agent what a person has done to its work since it was last told.

use redraft_store::{StepKind, printable_name};

use super::review;
use crate::{
    base::{Call, Result, some_of},
    history::find,
};

/// So many steps back is far enough, and so many lines are enough of each sort.
const STEPS_READ: usize = 200;
const LINES: usize = 8;
const COMMENT_CHARS: usize = 400;

/// Which of the open comments to give.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Comments {
    /// All of them.
    All,
    /// Those that have not been given yet.
    New,
}

/// A line for each step with which a person took work back, and for each open comment.
pub(crate) fn news(call: &Call, wanted: Comments) -> Result<Vec<String>> {
    let Some((reader, stored)) = find(call)?.filter(|(_, stored)| stored.is_open()) else { return Ok(Vec::new()) };
    let file = format!("told/{}", stored.record.id);
    let told @ (last_step, last_comment): (u64, u64) = call.store().recall(&file).unwrap_or_default();
    let (length, mut lines) = (stored.length(reader.git())?, Vec::new());
    for step in stored.steps_after(&reader, last_step.max(length.saturating_sub(STEPS_READ as u64)))? {
        let verb = match step.kind {
            StepKind::Edit | StepKind::Outside => continue,
            _ if step.by_agent || step.changes.is_empty() => continue,
            StepKind::Redo => "brought back your changes to",
            _ => "took back changes to",
        };
        let paths = step.changes.iter().map(|change| printable_name(call.repo.name_of(&change.path).as_bytes()));
        lines.push(format!("The user {verb} {} ({}).", some_of(paths, 10), step.subject));
    }
    lines.drain(..lines.len().saturating_sub(LINES));
    if !lines.is_empty() {
        lines.push("Read those files again, and do not put back what was taken out unless you are asked to.".into());
    }
    let comments = review::comments(call)?;
    let open: Vec<_> =
        comments.iter().filter(|it| !it.done && (wanted == Comments::All || it.id > last_comment)).collect();
    for comment in open.iter().take(LINES) {
        let text = comment.text.split_whitespace().collect::<Vec<_>>().join(" ");
        lines.push(format!(
            "Open review comment {} at {}:{}: {text:.COMMENT_CHARS$}",
            comment.id,
            printable_name(comment.path.as_bytes()),
            comment.lines_in_words()
        ));
    }
    lines.extend((open.len() > LINES).then(|| format!("{} more review comments are open.", open.len() - LINES)));
    let now = (length, comments.last().map_or(0, |comment| comment.id));
    if now != told && !call.dry_run {
        call.store().remember(&file, &now);
    }
    Ok(lines)
}
