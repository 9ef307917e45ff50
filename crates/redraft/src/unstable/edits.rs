//! Edits that only some tool sets have.

use std::path::Path;

use bstr::ByteSlice;
use redraft_store::{Bytes, Kind, Node};
use redraft_text::Document;

use super::Approval;
use crate::{
    Error, Result, Transaction,
    ops::{edit::Position, patch},
    plan::{Draft, Links},
};

/// `text` with the line ending of the first line of `body`, if there is one.
fn in_endings_of(body: &[u8], text: &str) -> String {
    match body.find_byte(b'\n') {
        Some(at) if body[..at].ends_with(b"\r") => text.replace("\r\n", "\n").replace('\n', "\r\n"),
        _ => text.into(),
    }
}

/// Adds `text` to the end of a file, which is made if need be.
pub fn append(transaction: &mut Transaction, path: &Path, text: &str) -> Result<()> {
    let added = text.to_owned();
    transaction.0.add_at(("append", path, &[text.as_bytes()]), move |draft, path| {
        let (key, old) = draft.file_to_write(path)?;
        let new = Document::decode(old.bytes()).and_then(|document| {
            document.accept(added.as_bytes())?;
            Ok(document.encode([document.body(), in_endings_of(document.body(), &added).as_bytes()].concat()))
        });
        draft.set_content(&key, new.map_err(|error| Error::text(&draft.show(&key), error))?.into())
    })
}

/// Puts `text` on lines of its own after line `after`, which is 0 for the top.
pub fn insert(transaction: &mut Transaction, path: &Path, after: usize, text: &str) -> Result<()> {
    let added = text.to_owned();
    transaction.0.add_at(("insert", path, &[&after.to_le_bytes(), text.as_bytes()]), move |draft, path| {
        let (key, old) = draft.file_to_edit(path)?;
        let refused = |error| Error::text(&draft.show(&key), error);
        let document = Document::decode(&old).map_err(refused)?;
        document.accept(added.as_bytes()).map_err(refused)?;
        let body = document.body();
        let lines = body.lines_with_terminator().count();
        if after > lines {
            let message = format!("{} has no line {after}", draft.show(&key));
            return Err(Error::invalid(message, format!("Give a line from 0 to {lines}.")));
        }
        let (head, tail) = body.split_at(body.lines_with_terminator().take(after).map(<[u8]>::len).sum());
        let added = match () {
            () if !head.is_empty() && !head.ends_with(b"\n") => format!("\n{added}"),
            () if added.ends_with('\n') => added.clone(),
            () => format!("{added}\n"),
        };
        draft.set_content(&key, document.encode([head, in_endings_of(body, &added).as_bytes(), tail].concat()).into())
    })
}

/// Like [`Transaction::delete_all`], but refuses what is not a directory.
pub fn delete_dir(transaction: &mut Transaction, path: &Path) -> Result<()> {
    transaction.0.add_at(("delete dir", path, &[]), move |draft, path| {
        let key = draft.resolve(path, Links::Keep, redraft_policy::Access::Remove)?;
        match draft.files.kind(&key)? {
            Kind::Dir | Kind::Absent => draft.delete(path, true),
            _ => Err(Error::not_a_directory(&draft.show(&key), "Remove it as a file.")),
        }
    })
}

/// Stores the content that `make` gives at `path`, and passes its warnings on. It runs once,
/// without the lock, and only if the policy lets `path` be written.
pub fn generate(
    transaction: &mut Transaction,
    path: &Path,
    make: impl FnOnce() -> Result<(Vec<u8>, Vec<String>)>,
) -> Result<()> {
    transaction.0.add_prepared(("generate", path, &[]), |draft| {
        let (content, warnings) = draft.call.once(&[path.as_os_str().as_encoded_bytes()], make)?;
        let (path, content) = (path.to_owned(), Bytes::new(content));
        Ok(move |draft: &mut Draft| {
            let (key, _) = draft.file_to_write(&path)?;
            draft.warnings.extend(warnings.clone());
            draft.set_content(&key, content.clone())
        })
    })
}

/// Whether a whole-file write may make the file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Missing {
    /// It may.
    Create,
    /// The file must exist.
    Refuse,
}

/// Gives a file `text` as its whole content, in the encoding and line endings that it has.
pub fn rewrite(transaction: &mut Transaction, path: &Path, text: &str, missing: Missing) -> Result<()> {
    let content = text.to_owned();
    transaction.0.add_at(("rewrite", path, &[text.as_bytes()]), move |draft, path| {
        draft.overwrite(path, |draft, key, old| match old {
            Node::Absent if missing == Missing::Refuse => Err(draft.not_found(key)),
            old => {
                let rewritten = Document::decode(old.bytes()).and_then(|document| document.rewrite(&content));
                Ok(rewritten.map_err(|error| Error::text(&draft.show(key), error))?.into())
            }
        })
    })
}

/// Like [`Transaction::patch`], for a patch in any encoding that is given in the directory `dir`.
pub fn patch_in(transaction: &mut Transaction, dir: &Path, bytes: &[u8]) -> Result<()> {
    patch::add_any(&mut transaction.0, dir, bytes)
}

/// Applies a V4A patch, and lists its files as Codex does: those added (`A`), then modified (`M`), then deleted (`D`).
pub fn apply_v4a(transaction: &mut Transaction, text: &str) -> Result<Vec<(char, String)>> {
    patch::add_v4a(&mut transaction.0, text)
}

/// Sets what is approved of the reads and edits from here on. Those before keep what they had.
pub fn set_approval(transaction: &mut Transaction, approval: Approval) {
    transaction.0.set_approval(approval);
}

/// A point in a transaction, between two edits.
pub struct Mark(Position);

impl Mark {
    /// The point that `transaction` has reached.
    pub fn of(transaction: &Transaction) -> Self {
        Self(transaction.0.position())
    }

    /// Whether no edit has been asked for since.
    pub fn is_current(&self, transaction: &Transaction) -> bool {
        self.0.count == transaction.0.count()
    }

    /// Forgets every edit since, failed or not.
    pub fn rewind(&self, transaction: &mut Transaction) {
        transaction.0.rewind(&self.0);
    }
}
