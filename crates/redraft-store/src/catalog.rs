//! Every file of the state directory, with its sort and its lifetime. `docs/format.md` has the same table in words.

use crate::{Result, Store};

/// How long a proposal waits.
pub const PROPOSAL_DAYS: i64 = 7;

/// How a file is written, and so what a crash can do to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    /// In a journalled update. No crash loses it.
    Record,
    /// Without a sync. Its loss leaves information missing.
    Note,
    /// At any time. Its loss costs only time.
    Cache,
}

/// When gc removes a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    /// Never: whatever wrote it removes it, or it stays.
    Kept,
    /// With the session whose id names it.
    SessionId,
    /// With the session whose name it has, or whose name its folder has.
    SessionName,
    /// With the last step of its turn.
    Turn,
    /// After a week, or with its step.
    Request,
    /// After [`PROPOSAL_DAYS`].
    Proposal,
    /// With its observation.
    Observation,
    /// Once nothing names it.
    Named,
    /// Once no process holds it.
    Process,
    /// Once a journal of format 2 holds what it held.
    Format1,
}

/// A file, or the files whose names start alike.
#[derive(Debug, Clone, Copy)]
pub struct StateFile {
    /// How their paths in the state directory start.
    pub prefix: &'static str,
    /// How they are written.
    pub sort: Sort,
    /// When they go.
    pub lifetime: Lifetime,
    /// Set for a JSON record that stops commands if it is damaged: what follows from deleting it.
    pub without_it: Option<&'static str>,
}

const fn file(prefix: &'static str, sort: Sort, lifetime: Lifetime) -> StateFile {
    StateFile { prefix, sort, lifetime, without_it: None }
}

const fn json(prefix: &'static str, lifetime: Lifetime, without_it: &'static str) -> StateFile {
    StateFile { without_it: Some(without_it), ..file(prefix, Sort::Record, lifetime) }
}

/// The table. Logs come first, so that they are removed last: they tell the next gc whose the rest was.
pub const STATE_FILES: &[StateFile] = {
    use {Lifetime::*, Sort::*};
    &[
        file("steps/", Record, SessionId),
        file("sessions/", Record, Kept),
        file("private/", Record, Named),
        file("journal", Record, Kept),
        file("staging/", Record, Kept),
        file("rescued/", Record, Kept),
        json(
            "moved-secrets/",
            Kept,
            "A private file that was moved or copied to an ordinary name will count as ordinary.",
        ),
        json("policies/", Kept, "That redraft.toml will count as it is, even if a command has weakened it."),
        json("requests/", Request, "If that request is sent again, it will count as a new one."),
        json("comments/", SessionId, "That session's comments will be gone."),
        json("trees/current", Kept, "Then choose the current session again with `redraft session switch`."),
        json("observing/", Observation, "What that command changed will count as someone else's work."),
        json("written/", SessionName, "Some whole-file writes will not be checked for staleness."),
        json("ignored/", Kept, "A file whose ignore rule has gone since the last scan may enter Git."),
        json("conversations/", Kept, "A harness's next prompt may start another session."),
        file("trees/unignored", Record, Kept),
        file("turns/", Record, SessionName),
        file("open-turns/", Record, SessionName),
        file("prompts/", Record, Turn),
        file("refusals/before-", Note, SessionName),
        file("refusals/", Note, SessionId),
        file("seen/", Note, SessionName),
        file("proposals/", Note, Proposal),
        file("reviewed/", Note, SessionId),
        file("told/", Note, SessionId),
        file("made/", Note, Kept),
        file("running/", Note, Process),
        file("previews/", Note, Kept),
        file("gc", Note, Kept),
        file("lock", Note, Kept),
        file("clock", Cache, Kept),
        file("scans/", Cache, Kept),
        file("writes/", Cache, SessionId),
        file("uncommitted/", Cache, SessionId),
        file("trees/last", Note, Format1),
        file("session-counter", Note, Format1),
    ]
};

impl StateFile {
    /// The row that covers a path in the state directory.
    pub fn of(path: &str) -> Option<&'static Self> {
        STATE_FILES.iter().find(|row| path.starts_with(row.prefix))
    }
}

impl Store {
    /// The paths of the row's files. Those in a folder of their own come before that folder.
    pub(crate) fn files_of(&self, row: &StateFile) -> Result<Vec<String>> {
        let folder = row.prefix.rfind('/').map_or("", |slash| &row.prefix[..=slash]);
        let mut files = Vec::new();
        for path in self.list_state(folder)?.iter().map(|name| format!("{folder}{name}")) {
            if StateFile::of(&path).is_some_and(|found| found.prefix == row.prefix) {
                files.extend(self.list_state(&path)?.iter().map(|name| format!("{path}/{name}")));
                files.push(path);
            }
        }
        Ok(files)
    }
}
