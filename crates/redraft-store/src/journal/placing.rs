//! Gives staged files their names in the Git directory, with the modes that Git would.

use std::{io::ErrorKind as Io, path::Path};

use super::run::Run;
use crate::{ConfinedPath, Effect, Error, Result, error::Context};

impl Run<'_> {
    /// Gives `staged` the name `to`, unless that is taken. Without hard links, `copy` puts its content there.
    pub(super) fn link(
        &mut self,
        staged: &Path,
        to: &Path,
        copy: fn(&mut Self, &[u8], &Path) -> Result<bool>,
    ) -> Result<bool> {
        // `git gc` removes empty directories, so one may vanish again between the two calls.
        for _ in 0..3 {
            match self.store().disk().apply(Effect::Link(staged, to)) {
                Err(error) if error.kind() == Io::NotFound => self.make_parents(to)?,
                Err(error) if error.kind() == Io::AlreadyExists => return Ok(false),
                Err(error) if error.kind() == Io::Unsupported => {
                    self.make_parents(to)?;
                    let bytes =
                        self.store().read_file(staged)?.ok_or_else(|| Error::corrupt("a staged file is missing"))?;
                    return Ok(!to.exists() && copy(self, &bytes, to)?);
                }
                other => return other.doing(Effect::Link(staged, to)).map(|()| true),
            }
        }
        self.store().attempt(Effect::Link(staged, to), &[Io::AlreadyExists])
    }

    pub(super) fn make_parents(&mut self, path: &Path) -> Result<()> {
        let missing: Vec<_> = path.ancestors().skip(1).take_while(|dir| !dir.exists()).collect();
        for dir in missing.into_iter().rev() {
            if self.store().make_dir(dir, 0o777)? {
                self.share(dir, 0o2755)?;
            }
            self.touch(dir);
        }
        Ok(())
    }

    /// Opens something new to the others in a shared repository, unless it is in the private store.
    pub(super) fn share(&self, path: &Path, usual: u32) -> Result<()> {
        let mode = self.git.shared_mode(usual);
        if mode == usual || cfg!(windows) || path.starts_with(self.git.layout().state_dir()) {
            return Ok(());
        }
        self.store().apply(Effect::SetMode(&ConfinedPath::trusted(path), mode))
    }
}
