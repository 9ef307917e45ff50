//! Shows where someone has since changed the session's lines in a file.

use redraft::{Code, Restore, Result, Session, unstable::review::hunks};
use serde_json::{Value, json};

use super::file::{self, File};

/// Where the new side and the disk differ, as both ranges from 0; and the conflicts that taking the file back would meet.
pub(super) fn describe(session: &Session, file: File<'_>) -> Result<Value> {
    let session = session.in_own_tree()?.with_dry_run();
    let on_disk = session.read(file.path()).ok().and_then(|contents| file::text(&contents.bytes)).unwrap_or_default();
    let shown = file.texts().map(|[_, new]| new).unwrap_or_default();
    let found = hunks(&shown.lines().collect::<Vec<_>>(), &on_disk.lines().collect::<Vec<_>>());
    let ranges: Vec<_> = found.iter().map(|it| [it.old.start, it.old.end, it.new.start, it.new.end]).collect();
    let conflicts = match session.rollback(0, file.paths().fold(Restore::new(), Restore::path)) {
        Err(error) if error.code() == Code::Conflict => error.conflicts().to_vec(),
        _ => Vec::new(),
    };
    Ok(json!({"ranges": ranges, "conflicts": conflicts}))
}
