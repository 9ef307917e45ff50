//! Makes a request that is sent twice, under one id, happen once.

use std::path::{Path, PathBuf};

use redraft_store::{Reader, RepoPath, Step, Update, Version};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    base::{
        Call, Code, Error, Result,
        report::{Landed, Outcome},
    },
    plan::PolicyGate,
};

/// The file `requests/<hash of the id>`, which is stored in the same update as what it stands for.
#[derive(Serialize, Deserialize)]
struct Receipt<T> {
    fingerprint: String,
    /// What a tool call printed, where that cannot be worked out again from the step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    output: Option<String>,
    #[serde(flatten)]
    result: Option<T>,
}

#[derive(Serialize, Deserialize)]
struct OfStep {
    session: String,
    step: Step,
    warnings: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct OfSquash {
    session: String,
    landed: Landed,
}

#[derive(Deserialize)]
struct Owner {
    session: String,
}

/// An operation's name, its paths, and its other arguments.
pub(crate) type Asked<'a> = (&'a str, &'a [&'a Path], &'a [&'a [u8]]);

/// A request's id, if it has one, and a hash of what it asks for.
#[derive(Clone)]
pub(crate) struct Request {
    id: Option<String>,
    /// Where its receipt goes.
    file: Option<String>,
    fingerprint: blake3::Hasher,
    is_repeat: bool,
}

/// Callers often count their requests from 1, so ids of other sessions and work trees must not clash.
fn file_for(call: &Call, name: Option<&str>, id: &str) -> String {
    let tree = call.store().layout().tree_id();
    let parts = [tree.as_deref().unwrap_or_default(), name.unwrap_or_default(), id];
    format!("requests/{}", Version::name_for(parts.join("\0").as_bytes()))
}

/// The file and receipt of `id`. The same session may have been reached by its name, or as the current one.
fn find<T: DeserializeOwned>(call: &Call, id: &str) -> Result<Option<(String, Receipt<T>)>> {
    let store = call.store();
    let read = |file: String| Ok::<_, Error>(store.read_json(&file)?.map(|receipt| (file, receipt)));
    if let found @ Some(_) = read(file_for(call, call.name.as_deref(), id))? {
        return Ok(found);
    }
    let Some(name) = &call.name else {
        return store.current_session()?.map_or(Ok(None), |current| read(file_for(call, Some(&current), id)));
    };
    let unnamed = file_for(call, None, id);
    let owner = store.read_json::<Receipt<Owner>>(&unnamed)?.and_then(|receipt| receipt.result);
    if owner.is_some_and(|owner| owner.session == *name) { read(unnamed) } else { Ok(None) }
}

pub(crate) fn has_made(call: &Call, request_id: &str) -> Result<bool> {
    call.await_update()?;
    Ok(find::<()>(call, request_id)?.is_some())
}

/// If the tool call has made its step already: that, and any output that was [kept](keep_output).
pub(crate) fn kept_output(call: &Call) -> Result<Option<(Outcome, Option<String>)>> {
    let Some(id) = &call.request_id else { return Ok(None) };
    call.await_update()?;
    let Some((_, Receipt { output, result: Some(_), .. })) = find::<OfStep>(call, id)? else { return Ok(None) };
    Ok(Request::new(call).first_result(call, None)?.map(|outcome| (outcome, output)))
}

/// Adds `output` to the receipt of the tool call, if it has one.
pub(crate) fn keep_output(call: &Call, output: impl FnOnce() -> String) -> Result<()> {
    let Some(id) = call.request_id.as_ref().filter(|_| !call.dry_run) else { return Ok(()) };
    let locked = call.lock()?;
    let Some((file, receipt)) = find::<OfStep>(call, id)?.filter(|(_, receipt)| receipt.result.is_some()) else {
        return Ok(());
    };
    let mut update = Update::default();
    update.put_stamped(file, &Receipt { output: receipt.output.or_else(|| Some(output())), ..receipt })?;
    Ok(locked.commit(update)?)
}

impl Request {
    pub fn new(call: &Call) -> Self {
        let mut fingerprint = blake3::Hasher::new();
        call.tool_call.iter().for_each(|digest| _ = fingerprint.update(digest.to_string().as_bytes()));
        let file = call.request_id.as_ref().map(|id| file_for(call, call.name.as_deref(), id));
        Self { id: call.request_id.clone(), file, fingerprint, is_repeat: false }
    }

    pub fn has_id(&self) -> bool {
        self.id.is_some()
    }

    /// Adds to what is asked for. It is stored through its hash, so it must not change between releases.
    pub fn describe(&mut self, call: &Call, (name, paths, rest): Asked<'_>) {
        if !self.has_id() || call.tool_call.is_some() {
            return;
        }
        // From the top of the work tree, so that it is the same from any root and after the repository has moved.
        let (root, top) = (call.repo.root(), &call.store().layout().top);
        let keys: Vec<_> =
            paths.iter().map(|path| RepoPath::new(top, &root.join(path).components().collect::<PathBuf>())).collect();
        let paths = keys.iter().map(|key| &**key.bytes());
        for part in [name.as_bytes()].into_iter().chain(paths).chain(rest.iter().copied()) {
            self.fingerprint.update(&(part.len() as u64).to_le_bytes()).update(part);
        }
    }

    fn receipt<T: DeserializeOwned>(&self, call: &Call) -> Result<Option<Receipt<T>>> {
        Ok(self.id.as_ref().map(|id| find(call, id)).transpose()?.flatten().map(|(_, receipt)| receipt))
    }

    /// Whether the id has been used. If so there is nothing to plan.
    pub fn is_repeat(&mut self, call: &Call) -> Result<bool> {
        self.is_repeat = self.is_repeat || self.receipt::<()>(call)?.is_some();
        Ok(self.is_repeat)
    }

    /// Like [`Self::is_repeat`], after waiting for any step that is being written.
    pub fn has_landed(&mut self, call: &Call) -> bool {
        self.has_id() && call.open().is_ok() && self.is_repeat(call).unwrap_or(false)
    }

    fn first<T: DeserializeOwned>(&self, call: &Call) -> Result<Option<T>> {
        let Some(Receipt { fingerprint, result, .. }) = self.receipt(call)? else { return Ok(None) };
        if fingerprint != self.fingerprint.finalize().to_string() {
            let message = "a different request has already been made under this id";
            return Err(Error::invalid(
                message,
                "If this was a retry, its work is done. If not, give it an id of its own.",
            ));
        }
        let damaged = || Error::new(Code::Corrupt, "this request's receipt is damaged", "Use a new request id.");
        result.ok_or_else(damaged).map(Some)
    }

    /// What the request returned the first time, if this is not the first.
    pub fn first_result(&self, call: &Call, reader: Option<&Reader<'_>>) -> Result<Option<Outcome>> {
        let Some(OfStep { session: name, step, warnings }) = self.first(call)? else { return Ok(None) };
        let diff = |reader: &Reader<'_>| PolicyGate::load(call)?.diff_of_step(reader, &step);
        let diff = reader.map_or_else(|| diff(&call.read()?), diff)?;
        Ok(Some(Outcome::new(name, &step, diff, warnings)))
    }

    /// Likewise for a squash.
    pub fn first_landing(&self, call: &Call) -> Result<Option<Landed>> {
        Ok(self.first(call)?.map(|OfSquash { landed, .. }| landed))
    }

    fn put<T: Serialize>(&self, update: &mut Update, result: impl FnOnce() -> T) -> Result<()> {
        let Some(file) = self.file.clone() else { return Ok(()) };
        let fingerprint = self.fingerprint.finalize().to_string();
        Ok(update.put_stamped(file, &Receipt { fingerprint, output: None, result: Some(result()) })?)
    }

    pub fn put_step(&self, update: &mut Update, session: &str, step: &Step, warnings: &[String]) -> Result<()> {
        self.put(update, || OfStep { session: session.into(), step: step.clone(), warnings: warnings.into() })
    }

    pub fn put_landing(&self, update: &mut Update, landed: &Landed) -> Result<()> {
        self.put(update, || OfSquash { session: landed.session.clone(), landed: landed.clone() })
    }
}
