//! Applies a patch to a draft, so that each path in it passes the policy.

mod unified;

use std::path::Path;

use redraft_store::{Bytes, Node, RepoPath};
use redraft_text::{
    Document,
    patch::{Patch, PatchError, v4a},
};

use super::edit::Edits;
use crate::{
    base::{Code, Error, Result},
    plan::{Draft, Links, PlannedChange},
};

/// Adds a patch of either kind, in any encoding, that is given in the directory `dir`.
pub(crate) fn add_any(edits: &mut Edits, dir: &Path, bytes: &[u8]) -> Result<()> {
    let hint = "Give the output of `git diff` or `diff -u`, or a patch from `*** Begin Patch` to `*** End Patch`.";
    add(edits, dir, bytes, Patch::parse(bytes).map_err(|error| Error::invalid(error.to_string(), hint)))
}

/// Applies a V4A patch, and lists its files as Codex does: those added (`A`), then modified (`M`), then deleted (`D`).
pub(crate) fn add_v4a(edits: &mut Edits, text: &str) -> Result<Vec<(char, String)>> {
    let hint = "Between `*** Begin Patch` and `*** End Patch`, give `*** Add File: PATH` with `+` lines, \
                `*** Delete File: PATH`, or `*** Update File: PATH` with chunks that start with `@@`.";
    let sections = v4a::parse(text).map_err(|error| Error::invalid(error.to_string(), hint));
    let line = |section: &v4a::Section| match &section.action {
        v4a::Action::Add(_) => ('A', section.path.clone()),
        v4a::Action::Update(_, target) => ('M', target.as_ref().unwrap_or(&section.path).clone()),
        v4a::Action::Delete => ('D', section.path.clone()),
    };
    let mut files: Vec<_> = sections.iter().flatten().map(line).collect();
    files.sort_by_key(|file| "AMD".find(file.0));
    add(edits, Path::new(""), text.as_bytes(), sections.map(Patch::V4a)).map(|()| files)
}

/// A patch that could not be read is added too, so that it spoils the transaction.
fn add(edits: &mut Edits, dir: &Path, bytes: &[u8], patch: Result<Patch>) -> Result<()> {
    let owned = dir.to_owned();
    edits.add(("patch", &[dir], &[bytes]), move |draft: &mut Draft| {
        match patch.as_ref().map_err(Error::clone)? {
            Patch::V4a(sections) => sections.iter().try_for_each(|section| apply(draft, &owned, section))?,
            Patch::Unified(files) => unified::apply(draft, &owned, files)?,
        }
        // A deletion names itself, and is only a part of this step.
        draft.step.subject.clear();
        Ok(())
    })
}

fn apply(draft: &mut Draft, dir: &Path, section: &v4a::Section) -> Result<()> {
    let path = dir.join(&section.path);
    match &section.action {
        v4a::Action::Delete => draft.delete(&path, false),
        v4a::Action::Add(text) => draft.overwrite(&path, |_, _, old| {
            let in_old_form = Document::decode(old.bytes()).and_then(|document| document.rewrite(text));
            Ok(in_old_form.unwrap_or_else(|_| text.clone().into()).into())
        }),
        v4a::Action::Update(chunks, target) => {
            if let Some(target) = target.as_ref().filter(|_| chunks.is_empty()) {
                return draft.rename(&path, &dir.join(target));
            }
            let (key, old) = draft.file_to_edit(&path)?;
            let content = Bytes::new(v4a::apply(&old, chunks).map_err(|error| misfit(draft, &key, error))?);
            let Some(target) = target.as_ref().map(|target| dir.join(target)) else {
                return draft.set_content(&key, content);
            };
            let (to, _) = draft.file_to_write(&target)?;
            if to != key {
                // Like any whole-file write, it must not replace a version that the caller has not seen.
                if !draft.files.original(&to)?.is_absent() {
                    draft.check_unchanged_since_seen(&to)?;
                    draft.check_unread_lines(&to, &content)?;
                }
                let source = Source::of(draft, &key)?;
                draft.delete(&path, false)?;
                source.put(draft, &to)?;
            }
            draft.set_content(&to, content)?;
            let is_respelled = to == key && draft.locate(&target, Links::Keep)? == draft.locate(&path, Links::Keep)?;
            if is_respelled && target.file_name() != path.file_name() { draft.rename(&path, &target) } else { Ok(()) }
        }
    }
}

/// A file on its way to another name.
struct Source {
    node: Node,
    /// Unless the file is new, or stays where it is.
    from: Option<PlannedChange>,
}

impl Source {
    fn of(draft: &mut Draft, key: &RepoPath) -> Result<Self> {
        Ok(Self { node: draft.files.get(key)?, from: Some(draft.files.change(key)?) })
    }

    fn put(self, draft: &mut Draft, key: &RepoPath) -> Result<()> {
        draft.files.put(key, self.node)?;
        self.from.map_or(Ok(()), |from| draft.files.take_from(key, from))
    }
}

fn misfit(draft: &Draft, key: &RepoPath, error: PatchError) -> Error {
    let message = format!("{}: {error}", draft.show(key));
    let error = match error {
        PatchError::Text(error) => Error::text(&draft.show(key), error),
        PatchError::NoMatch { .. } => {
            let hint = "Read the file again, and make the patch against what it holds now, with its changes in order. An `@@` header is a whole line from above the change, and is not repeated in it.";
            Error::new(Code::NoMatch, message, hint)
        }
        PatchError::Empty | PatchError::Malformed { .. } => Error::invalid(message, "Make the patch again."),
    };
    error.at(&draft.show(key))
}
