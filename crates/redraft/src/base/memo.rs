//! What one try at a request leaves for the next, so that the next makes the same change without the slow work.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use redraft_store::Version;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Call, Code, Error, Result};

/// A request's slow results, and the change that it came to. Clones share them.
#[derive(Debug, Clone, Default)]
pub struct Memo(Arc<Mutex<Terms>>);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Terms {
    /// A digest of the change.
    pub change: Option<Version>,
    /// Merges and printed pages, by a digest of what each was made from.
    made: BTreeMap<String, (String, serde_json::Value)>,
    /// Whether a try that comes to anything else is stale.
    #[serde(skip)]
    pub is_binding: bool,
    /// Whether the latest try has come as far as a change.
    #[serde(skip)]
    pub is_reached: bool,
}

impl Terms {
    pub fn has_results(&self) -> bool {
        !self.made.is_empty()
    }
}

impl Memo {
    pub(crate) fn terms(&self) -> MutexGuard<'_, Terms> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn outdated() -> Error {
    let message = "the change would no longer be the one that was proposed; nothing was changed";
    Error::new(Code::Stale, message, "Look at the files again, and propose it anew.")
}

fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Version {
    Version::of(parts.into_iter().map(|part| Version::of(part.as_ref()).to_string()).collect::<String>().as_bytes())
}

impl Call {
    /// The content that `make` gives for these `inputs`, and what else it has to say. An earlier try's is used again.
    pub fn once<T: Serialize + DeserializeOwned>(
        &self,
        inputs: &[&[u8]],
        make: impl FnOnce() -> Result<(Vec<u8>, T)>,
    ) -> Result<(Vec<u8>, T)> {
        let Some(memo) = &self.memo else { return make() };
        let key = digest(inputs).to_string();
        let unpack = |(content, rest): &(String, _)| base85::decode(content).ok().zip(T::deserialize(rest).ok());
        if let Some(known) = memo.terms().made.get(&key).and_then(unpack) {
            return Ok(known);
        }
        if memo.terms().is_binding && memo.terms().change.is_some() {
            return Err(outdated());
        }
        let (content, rest) = make()?;
        memo.terms().made.insert(key, (base85::encode(&content), serde_json::json!(rest)));
        Ok((content, rest))
    }

    /// Notes the change that `describe` tells of or, where one was proposed, refuses any other.
    pub fn hold_to_proposal(&self, describe: impl FnOnce() -> Vec<String>) -> Result<()> {
        let Some(mut terms) = self.memo.as_ref().map(Memo::terms) else { return Ok(()) };
        let change = Some(digest(describe()));
        if terms.is_binding && terms.change != change {
            return Err(outdated());
        }
        (terms.change, terms.is_reached) = (change, true);
        Ok(())
    }
}
