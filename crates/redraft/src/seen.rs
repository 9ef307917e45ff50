//! Remembers the version of each file that an agent's tool last read or wrote, and explains a stale write.

use std::{
    collections::HashMap,
    path::Path,
    sync::{Mutex, MutexGuard, PoisonError},
};

use redraft_policy::Access;
use redraft_store::{Node, RepoPath, Saved, Version};

use crate::{
    Result, Session,
    plan::{Draft, Links, READ_BYTES},
};

const STEPS_SEARCHED: usize = 200;
const LINES_SHOWN: usize = 60;

/// Views in a plain folder that has no repository to keep them in yet.
#[derive(Default)]
pub(crate) struct Unsaved(Mutex<HashMap<String, Option<Version>>>);

impl Unsaved {
    fn views(&self) -> MutexGuard<'_, HashMap<String, Option<Version>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Session {
    fn view_file(&self, session: Option<&str>, key: &RepoPath) -> Result<String> {
        let session = session.map_or_else(|| self.name_to_write(None), |name| Ok(name.into()))?;
        Ok(format!("seen/{session}/{}", self.workspace.store().layout().name_for(key)))
    }

    /// Notes what a tool has seen of `key`. `session` is given where the lock is held.
    pub(crate) fn remember_view(&self, session: Option<&str>, key: &RepoPath, version: Option<Version>) {
        if !self.tracks_views || self.dry_run {
            return;
        }
        let Ok(file) = self.view_file(session, key) else { return };
        if session.is_some() || self.ensure_state() {
            self.workspace.0.seen.views().remove(&file);
            self.workspace.store().remember(&file, &version);
        } else {
            self.workspace.0.seen.views().insert(file, version);
        }
    }

    /// Whether there is a place for notes. A plain folder gets none before its first edit.
    pub(crate) fn ensure_state(&self) -> bool {
        let store = self.workspace.store();
        store.has_state() || store.has_repository() && store.lock().is_ok()
    }

    /// Ties a whole-file write of `path` to the version that a tool last saw.
    pub(crate) fn recall_view(&self, draft: &mut Draft, path: &Path) -> Result<()> {
        if self.tracks_views {
            let (key, _) = draft.locate(path, Links::Follow)?;
            let file = self.view_file(None, &key)?;
            let unsaved = self.workspace.0.seen.views().get(&file).copied();
            if let Some(version) = unsaved.or_else(|| self.workspace.store().recall(&file)).flatten() {
                draft.views.entry(key).or_insert(version);
            }
        }
        Ok(())
    }

    /// The lines that differ between the version `expected` and the disk, if that version is on record.
    pub(crate) fn changes_since(&self, key: &RepoPath, expected: Version) -> Result<Option<String>> {
        let Some(old) = self.find_version(key, expected)? else { return Ok(None) };
        let draft = Draft::new(self)?;
        let new = draft.files.peek(key, (READ_BYTES, draft.gate.limits().read_bytes))?;
        draft.gate.check(key, Access::Read)?;
        [&old, &new].iter().try_for_each(|node| self.check_readable(&draft, key, node.bytes()))?;
        let hunks = draft.gate.file_diff(key, old, new, None).hunks();
        let mut lines = hunks.lines().map(|line| line.chars().take(200).collect::<String>());
        let shown = lines.by_ref().take(LINES_SHOWN).collect::<Vec<_>>().join("\n");
        Ok(Some(shown + if lines.next().is_some() { "\n..." } else { "" }).filter(|shown| !shown.is_empty()))
    }

    fn find_version(&self, key: &RepoPath, version: Version) -> Result<Option<Node>> {
        let is_it = |saved: &&Saved| saved.content().is_some_and(|content| content.version() == Some(version));
        if let Some((locked, line)) = self.find()? {
            for step in line.history(&locked)?.take(STEPS_SEARCHED) {
                let step = step?;
                let changes = step.changes.iter().filter(|change| change.path == *key);
                if let Some(saved) = changes.flat_map(|change| [&change.before, &change.after]).find(is_it) {
                    return Ok(Some(locked.load(saved)?));
                }
            }
        }
        let git = self.workspace.store().git()?;
        let committed = git.read_entry(&git.entry(git.tree_of(git.head()?.commit)?, key)?)?;
        Ok(Some(committed).filter(|node| Version::of(node.bytes()) == version))
    }
}
