//! Moves refs, under Git's locks.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::{RefMove, locks::lock_of, run::Run};
use crate::{ConfinedPath, Effect, Error, Result};

impl Run<'_> {
    /// The content of a lock that does not go on to become the file.
    pub(super) fn marker(&self) -> String {
        format!("held by Redraft {}; any redraft command releases it\n", self.record.token)
    }

    pub(super) fn lock_content(&self, change: &RefMove) -> String {
        change.new.map_or_else(|| self.marker(), |id| format!("{id}\n"))
    }

    pub(super) fn ref_path(&self, change: &RefMove) -> PathBuf {
        self.git.layout().common_dir.join(&change.name)
    }

    fn packed_refs(&self) -> PathBuf {
        self.git.layout().common_dir.join("packed-refs")
    }

    pub(super) fn release_ref_locks(&mut self) -> Result<()> {
        let record = self.record;
        record
            .refs
            .iter()
            .try_for_each(|change| self.release_lock(&self.ref_path(change), &self.lock_content(change)))?;
        self.release_lock(&self.packed_refs(), &self.marker())
    }

    /// The compare-and-swap. `staged` holds [`Self::lock_content`].
    pub(super) fn swap(&mut self, change: &RefMove, staged: &Path) -> Result<()> {
        if self.git.uses_reftable() {
            return self.git.swap_in_reftable(
                &change.name,
                change.old,
                change.new,
                change.reason.as_deref().unwrap_or("redraft"),
            );
        }
        let path = self.ref_path(change);
        self.take_lock(staged, &path)?;
        if self.git.read_ref(&change.name)? != change.old {
            return Err(Error::changed(&change.name));
        }
        if change.new.is_some() {
            self.outgoing.hold([path.clone()]);
            return self.store().apply(Effect::Rename(&lock_of(&path), &ConfinedPath::trusted(&path)));
        }
        self.unpack(&change.name, staged)?;
        self.store().remove(&path)?;
        self.release_ref_locks()
    }

    /// Takes a ref out of `packed-refs`, or deleting its loose file would bring an older value back.
    fn unpack(&mut self, name: &str, marker: &Path) -> Result<()> {
        let path = self.packed_refs();
        self.take_lock(marker, &path)?;
        let packed = self.store().read_file(&path)?.unwrap_or_default();
        let ending = format!(" {name}\n");
        let rest: Vec<u8> =
            packed.lines_with_terminator().filter(|line| !line.ends_with_str(&ending)).flatten().copied().collect();
        if rest.len() < packed.len() {
            let staged = self.staging.file(&rest, self.git.shared_mode(0o644))?;
            self.staging.sync([])?;
            self.store().apply(Effect::Rename(&staged, &ConfinedPath::trusted(&path)))?;
            self.git.reread_packed_refs()?;
            self.store().git()?.reread_packed_refs()?;
            self.store().sync([self.git.layout().common_dir.clone()])?;
        }
        Ok(())
    }

    /// Notes the move of one of the user's branches in its reflog, and in HEAD's where it is checked out.
    pub(super) fn write_reflogs(&mut self, change: &RefMove) -> Result<()> {
        let (Some(new), Some(reason), false) = (change.new, &change.reason, self.git.uses_reftable()) else {
            return Ok(());
        };
        let Some(line) = self.git.reflog_line(change.old, new, reason) else { return Ok(()) };
        let layout = self.git.layout();
        let head = self.record.index.as_ref().map(|_| layout.git_dir.join("logs/HEAD"));
        for path in std::iter::once(layout.common_dir.join("logs").join(&change.name)).chain(head) {
            let log = self.store().read_file(&path)?.unwrap_or_default();
            if !log.lines().next_back().is_some_and(|last| last.contains_str(format!(" {new} "))) {
                self.make_parents(&path)?;
                self.store().apply(Effect::Write(&path, None, line.as_bytes(), 0o666))?;
                log.is_empty().then(|| self.share(&path, 0o644)).transpose()?;
            }
        }
        Ok(())
    }
}
