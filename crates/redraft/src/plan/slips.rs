//! Refuses a model's writes that are more likely slips than meant.

use std::collections::HashSet;

use bstr::ByteSlice;
use redraft_store::{Content, RepoPath};
use redraft_text::lazy;

use super::{Draft, text_of};
use crate::{
    base::{Code, Error, Result},
    history::{find, views},
};

const STEPS_SEARCHED: usize = 200;

fn lines(text: &[u8]) -> HashSet<&[u8]> {
    text.lines().map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).collect()
}

impl Draft {
    /// Only a lazy edit can leave lines out. Anywhere else, the marker would be written in their place.
    pub(super) fn check_for_markers(&self, key: &RepoPath, old: &[u8], new: &[u8]) -> Result<()> {
        if !self.call.tracks_views || old.is_empty() {
            return Ok(());
        }
        let (old, new) = (text_of(old), text_of(new));
        let start = old
            .lines_with_terminator()
            .zip(new.lines_with_terminator())
            .take_while(|(a, b)| a == b)
            .map(|it| it.0.len())
            .sum();
        let ends = old[start..].lines_with_terminator().rev().zip(new[start..].lines_with_terminator().rev());
        let end: usize = ends.take_while(|(a, b)| a == b).map(|it| it.0.len()).sum();
        let (gone, come) = (&old[start..old.len() - end], &new[start..new.len() - end]);
        let Some(line) = lazy::find_marker(&come.to_str_lossy(), &gone.to_str_lossy()) else { return Ok(()) };
        if lines(gone).is_subset(&lines(come)) {
            return Ok(());
        }
        let (path, line) = (self.show(key), line + new[..start].find_iter("\n").count());
        let message = format!(
            "line {line} of {path} would be a marker for existing code, and this tool keeps nothing in its place"
        );
        let hint = "Write those lines out, or send a lazy edit if you have a tool for one. To have that very text in the file, add it in an edit that removes nothing.";
        Err(Error::invalid(message, hint).at(&path))
    }

    /// A tool may not drop lines that it has never been shown, and that are neither committed nor its session's.
    pub fn check_unread_lines(&mut self, key: &RepoPath, new: &[u8]) -> Result<()> {
        let is_judged =
            self.call.tracks_views && !self.call.store().layout().is_plain_folder() && !self.gate.is_secret(key)?;
        if !is_judged || self.files.has_changed(key) {
            return Ok(());
        }
        let original = self.files.original(key)?;
        let parts = original.content().and_then(|bytes| views::parts_seen(&self.call, key, bytes.version()));
        if parts.is_none() && (self.views.contains_key(key) || views::last_seen(&self.call, key)?.is_some()) {
            return Ok(());
        }
        let known: Vec<_> =
            self.gate.committed_versions(&self.call, key)?.iter().map(|it| text_of(it).into_owned()).collect();
        let (old, new) = (text_of(original.bytes()), text_of(new));
        let is_unread = |(at, _): &(usize, &[u8])| !parts.iter().flatten().any(|part| part.contains(at));
        let unread = bstr::join("\n", old.lines().enumerate().filter(is_unread).map(|it| it.1));
        let lost = known.iter().fold(&lines(&unread) - &lines(&new), |lost, known| &lost - &lines(known));
        if lost.is_empty() || self.is_own_version(key)? {
            return Ok(());
        }
        let path = self.show(key);
        let message = format!("{path} has uncommitted lines that you have not read, and this would remove them");
        Err(Error::new(Code::Stale, message, "Read it, and make the change on what it holds now.").at(&path))
    }

    /// Whether the session has written all of the file that is not committed.
    fn is_own_version(&mut self, key: &RepoPath) -> Result<bool> {
        let (version, call) = (self.files.original(key)?.content().map(|it| it.version()), self.call.clone());
        let Some((reader, stored)) = find(&call)? else { return Ok(false) };
        let mut is_own = false;
        for step in stored.history(&reader)?.take(STEPS_SEARCHED) {
            let step = step?;
            let Some(change) = step.changes.iter().find(|it| it.path == *key) else { continue };
            if !step.is_own() || !is_own && change.after.content().and_then(Content::version) != version {
                return Ok(false);
            }
            is_own = true;
        }
        Ok(is_own)
    }
}
