//! Finds a path's one true spelling, on disks where a file answers to several.

use std::{
    ffi::{OsStr, OsString},
    path::Path,
};

use bstr::ByteSlice;
use gix::validate::path::component;

use crate::{Error, ErrorKind, RepoPath, Result, Stat, WorkTree, error::Context, fold, printable};

impl WorkTree<'_> {
    /// The path of `name` in `dir`, spelled as the directory lists it if it exists.
    pub fn spell_in(&self, dir: &RepoPath, name: &OsStr) -> Result<RepoPath> {
        let parent = self.path(dir);
        let key = |name: &OsStr| RepoPath::new(self.top, &parent.join(name));
        if !self.store.has_aliases() {
            return Ok(key(name));
        }
        self.check_portable(name, &key(name))?;
        let name = self.store.precomposed(name.into());
        let spelled = key(&self.listed_name(&parent, &name)?.unwrap_or(name));
        // The way to the top keeps the spelling that the work tree was opened by.
        let is_same = |own: &&Path| {
            let stat = |path: &Path| path.symlink_metadata().ok().map(|found| Stat::of(&found)).map(|it| (it.1, it.2));
            spelled.is_outside()
                && fold(RepoPath::new(Path::new(""), own).bytes()) == fold(spelled.bytes())
                && stat(own) == stat(&spelled.to_path())
        };
        Ok(self.top.ancestors().find(is_same).map_or(spelled, |own| RepoPath::new(self.top, own)))
    }

    /// The path that `name` would have in `dir` if nothing answered to it yet.
    pub fn spell_new(&self, dir: &RepoPath, name: &OsStr) -> RepoPath {
        RepoPath::new(self.top, &self.path(dir).join(self.store.precomposed(name.into())))
    }

    /// [`Self::spell_in`] for each part of a path in the work tree.
    pub fn spell(&self, key: &RepoPath) -> Result<RepoPath> {
        if key.is_outside() || !self.store.has_aliases() {
            return Ok(key.clone());
        }
        key.to_path().iter().try_fold(RepoPath::default(), |dir, name| self.spell_in(&dir, name))
    }

    /// Whether each directory on the way lists the next part just so.
    pub(crate) fn is_listed(&self, key: &RepoPath) -> bool {
        let is_listed = |path: &Path| {
            let listing = |(dir, name)| self.store.listing(dir, name).map_or(true, |names| names.contains(name));
            path.parent().zip(path.file_name()).is_none_or(listing)
        };
        let depth = if key.is_outside() { 1 } else { key.to_path().iter().count() };
        self.path(key).ancestors().take(depth).all(is_listed)
    }

    fn listed_name(&self, dir: &Path, name: &OsStr) -> Result<Option<OsString>> {
        let exists = || dir.join(name).symlink_metadata().is_ok();
        let names = match exists().then(|| self.store.listing(dir, name)) {
            Some(Err(error)) if error.kind() == std::io::ErrorKind::PermissionDenied => return Ok(None),
            Some(names) => names.doing(format_args!("list {}", dir.display()))?,
            None => return Ok(None),
        };
        let folded = fold(name.as_encoded_bytes());
        let alike = || names.iter().find(|listed| fold(listed.as_encoded_bytes()) == folded);
        // Only the system knows what one of Windows's short names stands for.
        let long = || {
            let path = Some(dir.join(name)).filter(|path| !path.is_symlink())?;
            names.get(dunce::canonicalize(path).ok()?.file_name()?)
        };
        match names.get(name).or_else(alike).or_else(long) {
            None if exists() => {
                let message = format!("{} is only another name for a file", printable(name.as_encoded_bytes()));
                Err(Error::new(ErrorKind::Invalid, message, "Use the name that its directory lists."))
            }
            found => Ok(found.cloned()),
        }
    }

    /// Windows and its disks take some names for devices, streams or other names.
    fn check_portable(&self, name: &OsStr, key: &RepoPath) -> Result<()> {
        if !cfg!(windows) && (key.is_outside() || !self.store.folds_names() || self.store.has_modes()) {
            return Ok(());
        }
        let options = component::Options { protect_windows: true, protect_hfs: false, protect_ntfs: true };
        // The policy has its own word on Git's directory.
        if name.eq_ignore_ascii_case(".git") || component(name.as_encoded_bytes().as_bstr(), None, options).is_ok() {
            return Ok(());
        }
        let hint = "Choose a name that is no device's, such as NUL, has none of <>:\"|?* and ends in no dot or space.";
        Err(Error::new(ErrorKind::Invalid, format!("{key} cannot be a path on this disk"), hint))
    }
}
