//! Refuses a write that rests on a version which is no longer there, and says what has changed.

use redraft_policy::Access;
use redraft_store::{Node, RepoPath, Saved, Version};

use super::{Draft, PlannedChange, PrivacyJudge};
use crate::{
    base::{Code, Error, Result},
    history::{StoredSession, name_to_look_at, views},
};

const STEPS_SEARCHED: usize = 200;
const LINES_SHOWN: usize = 60;

impl Draft {
    /// For a write that replaces the whole file.
    pub fn check_unchanged_since_seen(&mut self, key: &RepoPath) -> Result<()> {
        let original = self.files.original(key)?;
        let seen = match self.views.get(key) {
            None if self.call.tracks_views => views::last_seen(&self.call, key)?,
            known => known.copied(),
        };
        seen.map_or(Ok(()), |seen| self.check_version(key, &original, seen))
    }

    /// Like [`Self::check_version`], for a version that the caller gave as text.
    pub fn require_version(&mut self, key: &RepoPath, version: &str) -> Result<()> {
        let malformed =
            |_| Error::invalid("that is not a file's version", "Pass the 64 hex digits that a read returned.");
        let (expected, node) = (version.parse().map_err(malformed)?, self.files.get(key)?);
        // A version is a guess at the whole file.
        let node = self.veiled(key, node)?;
        self.check_version(key, &node, expected)
    }

    pub fn check_version(&self, key: &RepoPath, node: &Node, expected: Version) -> Result<()> {
        if node.content().is_some_and(|bytes| bytes.version() == expected) {
            return Ok(());
        }
        let (path, happened) = (self.show(key), if node.is_absent() { "been deleted" } else { "changed" });
        let mut message = format!("{path} has {happened} since it was read");
        if let Ok(Some(changes)) = self.changes_since(key, expected, node) {
            message = format!("{message}:\n{changes}");
        }
        Err(Error::new(Code::Stale, message, "Read it again, and make the change on what it holds now.").at(&path))
    }

    /// The lines that differ between the version `expected` and `now`, if that is on record and may be shown.
    fn changes_since(&self, key: &RepoPath, expected: Version, now: &Node) -> Result<Option<String>> {
        let Some(old) = self.find_version(key, expected)? else { return Ok(None) };
        let gate = self.gate.without_questions();
        gate.check(key, Access::Read)?;
        [&old, now].iter().try_for_each(|node| gate.check_readable(&self.call, key, node.bytes()))?;
        let hunks =
            PrivacyJudge::judge(&gate, None, &PlannedChange::new(key.clone(), old, now.clone()))?.for_reader().hunks();
        let mut lines = hunks.lines().map(|line| line.chars().take(200).collect::<String>());
        let shown = lines.by_ref().take(LINES_SHOWN).collect::<Vec<_>>().join("\n");
        Ok(Some(shown + if lines.next().is_some() { "\n..." } else { "" }).filter(|shown| !shown.is_empty()))
    }

    fn find_version(&self, key: &RepoPath, version: Version) -> Result<Option<Node>> {
        let is_it = |saved: &&Saved| saved.content().is_some_and(|content| content.version() == Some(version));
        let reader = self.call.read()?;
        let git = reader.git();
        let stored = name_to_look_at(&self.call)?.map(|name| StoredSession::load(reader.store(), git, &name));
        if let Some(stored) = stored.transpose()?.flatten() {
            for step in stored.history(&reader)?.take(STEPS_SEARCHED) {
                let step = step?;
                let changes = step.changes.iter().filter(|change| change.path == *key);
                if let Some(saved) = changes.flat_map(|change| [&change.before, &change.after]).find(is_it) {
                    return Ok(Some(reader.load(saved)?));
                }
            }
        }
        let committed = git.read_entry(&git.entry(git.tree_of(git.head()?.commit)?, key)?)?;
        Ok(Some(committed).filter(|node| Version::of(node.bytes()) == version))
    }
}
