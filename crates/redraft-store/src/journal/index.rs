//! Has the user's index follow a squash, under Git's own lock.

use super::{locks::lock_of, run::Run};
use crate::{ConfinedPath, Effect, Error, Result};

impl Run<'_> {
    /// Takes `index.lock` and stages the new index. Unless `strict`, an entry that has changed is left as it is.
    pub fn prepare_index(&mut self, strict: bool) -> Result<()> {
        let (Some(changes), Some(marker), None) = (&self.record.index, self.index_lock.clone(), &self.index) else {
            return Ok(());
        };
        let path = self.git.index_path();
        if self.store().read_file(&lock_of(&path))?.is_none_or(|found| found != self.marker().as_bytes()) {
            // An earlier attempt may have left it torn.
            self.release_lock(&path, &self.marker())?;
            self.take_lock(&marker, &path)?;
        }
        self.touch(&path);
        if self.git.head()?.branch.as_ref() != self.record.refs.first().map(|change| &change.name) {
            return if strict { Err(Error::changed("HEAD")) } else { Ok(()) };
        }
        let index = self.git.index()?;
        let mut due = Vec::new();
        for change in changes {
            match index.holds(&change.path, &change.before)? {
                true => due.push(change),
                false if strict => return Err(Error::changed("the index")),
                false => {}
            }
        }
        self.index = Some(self.staging.file(&index.with_changes(&due)?, self.git.shared_mode(0o644))?);
        Ok(())
    }

    pub fn install_index(&mut self) -> Result<()> {
        self.prepare_index(false)?;
        let Some(staged) = self.index.clone() else { return Ok(()) };
        let path = self.git.index_path();
        self.staging.sync([])?;
        self.store().apply(Effect::Rename(&staged, &ConfinedPath::trusted(&path)))?;
        self.touch(&path);
        Ok(())
    }

    pub fn release_index(&mut self) -> Result<()> {
        if self.record.index.is_some() {
            self.release_lock(&self.git.index_path(), &self.marker())?;
        }
        self.sync()
    }
}
