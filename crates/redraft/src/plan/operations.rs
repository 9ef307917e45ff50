//! What each sort of edit does to a draft.

use std::path::{Path, is_separator};

use redraft_policy::Access;
use redraft_store::{Bytes, DIR_MODE, FILE_MODE, Kind, Node, RepoPath};
use redraft_text::{Document, TextError};

use super::{Draft, Links, PlannedChange};
use crate::base::{Code, Error, Reason, Remedy, Result, approval::Exposure};

impl Draft {
    /// The resolved path of a file that is to be written, and what is there, [veiled](Self::veiled).
    pub fn file_to_write(&mut self, path: &Path) -> Result<(RepoPath, Node)> {
        let key = self.resolve(path, Links::Follow, Access::Write)?;
        let ends_in_slash = path.as_os_str().as_encoded_bytes().last().is_some_and(|&last| is_separator(last.into()));
        if ends_in_slash || self.files.kind(&key)? == Kind::Dir {
            return Err(self.is_a_directory(&key));
        }
        let node = self.files.get(&key)?;
        self.veiled(&key, node).map(|node| (key, node))
    }

    /// Like [`Self::file_to_write`], for a file that must exist.
    pub fn file_to_edit(&mut self, path: &Path) -> Result<(RepoPath, Bytes)> {
        match self.file_to_write(path)? {
            (key, Node::File(_, bytes)) => Ok((key, bytes)),
            (key, _) => Err(self.not_found(&key)),
        }
    }

    pub fn is_a_directory(&self, key: &RepoPath) -> Error {
        let path = self.show(key);
        let error = Error::invalid(format!("{path} names a directory, not a file"), "Name a file in it.");
        error.at(&path).because(Reason::IsADirectory)
    }

    pub fn not_found(&self, key: &RepoPath) -> Error {
        let error = Error::missing(&self.show(key));
        if matches!(self.files.obstacle(key), Ok(Some(_))) { error.because(Reason::NotADirectory) } else { error }
    }

    pub fn already_exists(&self, key: &RepoPath) -> Error {
        let (path, hint) = (self.show(key), "Edit or overwrite it instead, or choose another name.");
        let error = Error::new(Code::AlreadyExists, format!("{path} already exists"), hint).at(&path);
        if matches!(self.files.kind(key), Ok(Kind::Dir)) { error.because(Reason::IsADirectory) } else { error }
    }

    /// Gives a file new content, and keeps its mode.
    pub fn set_content(&mut self, key: &RepoPath, content: Bytes) -> Result<()> {
        let old = self.files.get(key)?;
        let mode = if let Node::File(mode, _) = old { mode } else { FILE_MODE };
        let veiled = self.veil(key, &old)?;
        let seen = veiled.as_ref().map_or(old.bytes(), |veiled| &veiled.bytes);
        self.check_for_markers(key, seen, &content)?;
        self.check_encoding(key, seen, &content)?;
        let added = self.gate.new_credential(key, &content, || Ok(vec![seen.into()]))?;
        let disguised = self.gate.disguised_credential(key, seen, &content);
        let (content, are_recognised) = veiled.as_ref().map_or((content.clone(), true), |veiled| veiled.lift(content));
        let disguised = disguised.or(veiled.filter(|_| !are_recognised).map(|veiled| veiled.sort));
        self.files.put(key, Node::File(mode, content))?;
        self.gate.check_credential(key, Exposure::Added, added)?;
        self.gate.check_credential(key, Exposure::Disguised, disguised.filter(|_| added.is_none()))
    }

    /// Git would take a file's first UTF-8 for its `working-tree-encoding`, and commit other letters.
    fn check_encoding(&self, key: &RepoPath, old: &[u8], new: &[u8]) -> Result<()> {
        let store = self.call.store();
        if new.is_ascii()
            || !old.is_ascii()
            || str::from_utf8(new).is_err()
            || key.is_outside()
            || !store.has_repository()
        {
            return Ok(());
        }
        let Some(encoding) = store.git()?.filters()?.other_encoding(key)? else { return Ok(()) };
        let path = self.show(key);
        let message = format!(".gitattributes keeps {path} in {encoding:.40}, and the new text is UTF-8");
        Err(Error::invalid(message, "Use only ASCII in the edit, or write the whole file in that encoding.").at(&path))
    }

    pub fn create(&mut self, path: &Path, content: Bytes) -> Result<()> {
        let key = self.resolve(path, Links::Keep, Access::Write)?;
        if self.files.kind(&key)? != Kind::Absent {
            return Err(self.already_exists(&key));
        }
        let (key, _) = self.file_to_write(path)?;
        self.set_content(&key, content)
    }

    /// Replaces a whole file, unless it has changed since the caller saw it.
    pub fn overwrite(
        &mut self,
        path: &Path,
        content: impl FnOnce(&Self, &RepoPath, &Node) -> Result<Bytes>,
    ) -> Result<()> {
        let (key, old) = self.file_to_write(path)?;
        let content = content(self, &key, &old)?;
        if old.content().is_some_and(|old| *old != content) {
            self.check_unchanged_since_seen(&key)?;
            self.check_unread_lines(&key, &content)?;
        }
        if self.missing.contains(&key) && self.files.original(&key)?.content().is_some_and(|old| *old != content) {
            let message = format!("{} has been created since it was found missing", self.show(&key));
            return Err(Error::new(Code::Stale, message, "Read it, and make the change on what it holds now.")
                .at(&self.show(&key)));
        }
        self.set_content(&key, content)
    }

    /// Changes the text of an existing file.
    pub fn change_text(
        &mut self,
        path: &Path,
        change: impl FnOnce(&Document<'_>, u64) -> std::result::Result<Vec<u8>, TextError>,
    ) -> Result<()> {
        let (key, old) = self.file_to_edit(path)?;
        let new = Document::decode(&old).and_then(|document| change(&document, self.gate.limits().file_bytes));
        self.set_content(&key, new.map_err(|error| Error::text(&self.show(&key), error))?.into())
    }

    pub fn set_mode(&mut self, path: &Path, mode: u32) -> Result<()> {
        if mode > 0o777 || mode & 0o400 == 0 {
            let hint = "Give three octal digits that let the owner read the file, such as 644 or 755 (in code, 0o644).";
            return Err(Error::invalid(format!("{mode:03o} cannot be a file's mode"), hint));
        }
        let (key, _) = self.file_to_edit(path)?;
        let bytes = self.files.get(&key)?.content().cloned().unwrap_or_default();
        self.files.put(&key, Node::File(mode, bytes))
    }

    pub fn create_dir(&mut self, path: &Path) -> Result<()> {
        let key = self.resolve(path, Links::Follow, Access::Write)?;
        match self.files.kind(&key)? {
            Kind::Dir => Ok(()),
            Kind::Absent => self.files.put(&key, Node::Dir(DIR_MODE)),
            Kind::File | Kind::Link(_) => {
                let hint = "A file has that name. Move it away, or choose another name.";
                Err(self.already_exists(&key).because(Reason::NotADirectory).advising(|_| hint.into()))
            }
        }
    }

    fn removable(&mut self, path: &Path) -> Result<RepoPath> {
        let key = self.resolve(path, Links::Keep, Access::Remove)?;
        match self.files.kind(&key)? {
            Kind::Absent => Err(self.not_found(&key)),
            Kind::Dir => self.gate.check_removable(&key).map(|()| key),
            Kind::File | Kind::Link(_) => Ok(key),
        }
    }

    /// Removes `top` and all that is in it, and gives what was there, each directory before its contents.
    fn take(&mut self, top: &RepoPath) -> Result<Vec<PlannedChange>> {
        let (mut taken, mut todo) = (Vec::new(), vec![top.clone()]);
        while let Some(key) = todo.pop() {
            self.gate.check_forbidden(&key, Access::Remove)?;
            self.gate.check_sensitive(&key, Access::Remove)?;
            let file = self.files.change(&key)?;
            if file.after.is_dir() {
                todo.extend(self.files.children(&key)?);
            }
            self.files.put(&key, Node::Absent)?;
            taken.push(file);
        }
        Ok(taken)
    }

    pub fn delete(&mut self, path: &Path, recursive: bool) -> Result<()> {
        let key = self.removable(path)?;
        if !recursive && self.files.kind(&key)? == Kind::Dir {
            let path = self.show(&key);
            let error = Error::invalid(format!("{path} is a directory"), "Delete its files one by one.");
            return Err(error.or(Remedy::DeleteAll).at(&path).because(Reason::IsADirectory));
        }
        if let Some(&seen) = self.views.get(&key) {
            let original = self.files.original(&key)?;
            original.content().map_or(Ok(()), |_| self.check_version(&key, &original, seen))?;
        }
        self.step.subject = format!("Delete {}", RepoPath::in_commit(&key));
        self.take(&key).map(drop)
    }

    pub fn rename(&mut self, from: &Path, to: &Path) -> Result<()> {
        let (name, from) = (to.file_name(), self.removable(from)?);
        let to = match (self.resolve(to, Links::Keep, Access::Write)?, name) {
            // It may be another spelling of the same name.
            (to, Some(name)) if to == from => self.files.tree().spell_new(&from.parent().unwrap_or_default(), name),
            (to, _) => to,
        };
        if self.files.kind(&to)? != Kind::Absent {
            return Err(self.already_exists(&to));
        }
        if to.below(&from).is_some() && self.files.kind(&from)? == Kind::Dir {
            let message = format!("{} cannot be moved into itself", self.show(&from));
            return Err(Error::invalid(message, "Choose a target outside it."));
        }
        for source in self.take(&from)? {
            let target = to.join(source.path.below(&from).unwrap_or_default());
            self.gate.check_forbidden(&target, Access::Write)?;
            self.gate.check_sensitive(&target, Access::Write)?;
            self.files.put(&target, source.after.clone())?;
            if !source.after.is_dir() {
                self.files.take_from(&target, source)?;
            }
        }
        self.step.subject = format!("Move {} to {}", RepoPath::in_commit(&from), RepoPath::in_commit(&to));
        Ok(())
    }
}
