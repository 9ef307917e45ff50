//! Looks at paths, as a transaction's edits so far leave them. No content is shown.

use std::path::Path;

use crate::{Result, Transaction, plan::Links};

/// The name that results give to the file which `path` leads to.
pub fn locate(transaction: &mut Transaction, path: &Path) -> Result<String> {
    transaction.0.look(|draft| Ok(draft.call.repo.name_of(&draft.locate(path, Links::Follow)?.0)))
}

/// Whether `path` leads to a secret file, or through a link that is named as one.
pub fn is_secret(transaction: &mut Transaction, path: &Path) -> Result<bool> {
    transaction.0.look(|draft| {
        let (key, aliases) = draft.locate(path, Links::Follow)?;
        let is_secret = |path| Ok(draft.gate.is_guarded_template(path) || draft.gate.is_secret(path)?);
        aliases.iter().chain([&key]).try_fold(false, |found, path| if found { Ok(true) } else { is_secret(path) })
    })
}
