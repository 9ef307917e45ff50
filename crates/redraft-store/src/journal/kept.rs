//! Puts an update's Git objects and private versions in their places.

use std::path::{Path, PathBuf};

use super::run::Run;
use crate::{ConfinedPath, Effect, Result, Version};

impl<'a> Run<'a> {
    /// The staged copy and the destination of each kept file.
    pub fn kept(&self) -> impl Iterator<Item = (PathBuf, PathBuf)> + use<'a> {
        let (dir, common, record) = (self.staging.dir(), &self.git.layout().common_dir, self.record);
        record
            .keep
            .iter()
            .enumerate()
            .map(move |(index, keep)| (dir.join(format!("{}-{index}", record.token)), common.join(&keep.path)))
    }

    /// On Windows a read-only file could be neither synced nor have its staged name deleted.
    pub fn kept_mode(&self, path: &Path) -> u32 {
        match () {
            () if cfg!(windows) => 0o644,
            () if path.starts_with(self.store().layout().state_dir()) => 0o400,
            () => self.git.shared_mode(0o444),
        }
    }

    /// Whoever else has just put a file of this name there has put the same content.
    fn copy_kept(&mut self, bytes: &[u8], path: &Path) -> Result<bool> {
        let copy = self.staging.file(bytes, self.kept_mode(path))?;
        self.staging.sync([])?;
        self.store().apply(Effect::Rename(&copy, &ConfinedPath::trusted(path))).map(|()| true)
    }

    /// Whether all kept files were staged whole. If not, the first sync never ended and nothing else was touched.
    pub fn is_staged(&self) -> Result<bool> {
        for ((staged, _), keep) in self.kept().zip(&self.record.keep) {
            if self.store().read_file(&staged)?.is_none_or(|bytes| Version::of(&bytes) != keep.check) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Links, rather than moves, so that an object which `git gc` prunes before a ref holds it can be put back.
    pub fn link_kept(&mut self) -> Result<()> {
        for (staged, path) in self.kept() {
            if self.recovering && !staged.exists() {
                continue;
            }
            if !self.link(&staged, &path, Self::copy_kept)? {
                // Git does not sync its loose objects, so this one may be at risk, or an earlier power cut's victim.
                if path.metadata().is_ok_and(|found| found.len() == 0) {
                    self.store().remove(&path)?;
                    self.link(&staged, &path, Self::copy_kept)?;
                }
                self.unsynced.push(path.clone());
            }
            self.touch(&path);
            // Git, or an attempt that failed, may have made the object's directory and never synced its name.
            self.touch(path.parent().unwrap_or(&path));
        }
        Ok(())
    }
}
