//! The handles that are used up: a transaction and an observation.

use std::sync::{Arc, Mutex, PoisonError};

use napi::bindgen_prelude::{Env, PromiseRaw, Result, ToNapiValue};
use napi_derive::napi;

use crate::{
    calls::{invalid, promise},
    report::{Contents, Observed, Outcome},
};

/// Empty once it is over. It is locked and dropped only off the event loop's thread, which a rule may need meanwhile.
struct Open<T: Send + 'static>(Arc<Mutex<Option<T>>>);

impl<T: Send + 'static> Open<T> {
    fn run<'e, R: ToNapiValue + Send + 'static>(
        &self,
        env: &'e Env,
        work: impl FnOnce(&mut Option<T>) -> Option<redraft::Result<R>> + Send + 'static,
    ) -> Result<PromiseRaw<'e, R>> {
        let (open, is_over) = (self.0.clone(), || Err(invalid("it is already over", "Begin another.")));
        promise(env, move || work(&mut open.lock().unwrap_or_else(PoisonError::into_inner)).unwrap_or_else(is_over))
    }
}

impl<T: Send + 'static> Drop for Open<T> {
    fn drop(&mut self) {
        let open = std::mem::take(&mut self.0);
        blocking::unblock(move || drop(open)).detach();
    }
}

/// Edits that become one step, or none. Await each before the next. Nothing is written until `commit`.
#[napi]
pub struct Transaction {
    open: Open<redraft::Transaction>,
}

impl Transaction {
    pub fn new(transaction: redraft::Transaction) -> Self {
        Self { open: Open(Arc::new(Mutex::new(Some(transaction)))) }
    }

    pub fn apply<'e, R: ToNapiValue + Send + 'static>(
        &self,
        env: &'e Env,
        _tool: &str,
        work: impl FnOnce(&mut redraft::Transaction) -> redraft::Result<R> + Send + 'static,
    ) -> Result<PromiseRaw<'e, R>> {
        self.open.run(env, |open| open.as_mut().map(work))
    }
}

#[napi]
impl Transaction {
    /// A file as the edits so far leave it. If it then changes, a `write` or `delete` is `stale`.
    #[napi]
    pub fn read<'e>(&self, env: &'e Env, path: String) -> Result<PromiseRaw<'e, Contents>> {
        self.apply(env, "", move |step| Ok((&step.read(path)?).into()))
    }

    /// Has the transaction be `stale` unless the file has this version.
    #[napi]
    pub fn require_version<'e>(&self, env: &'e Env, path: String, version: String) -> Result<PromiseRaw<'e, ()>> {
        self.apply(env, "", move |step| step.require_version(path, &version))
    }

    /// Writes the edits as one step.
    #[napi]
    pub fn commit<'e>(&self, env: &'e Env) -> Result<PromiseRaw<'e, Outcome>> {
        self.open.run(env, |open| open.take().map(|step| Ok((&step.commit()?).into())))
    }

    /// Ends it without writing anything.
    #[napi]
    pub fn discard<'e>(&self, env: &'e Env) -> Result<PromiseRaw<'e, ()>> {
        self.open.run(env, |open| {
            *open = None;
            Some(Ok(()))
        })
    }
}

/// All that changes until `finish` counts as the session's work, even what a person saves meanwhile.
#[napi]
pub struct Observation {
    open: Open<redraft::Observation>,
}

impl Observation {
    pub fn new(observation: redraft::Observation) -> Self {
        Self { open: Open(Arc::new(Mutex::new(Some(observation)))) }
    }
}

#[napi]
impl Observation {
    /// Records what has changed, as one step.
    #[napi]
    pub fn finish<'e>(&self, env: &'e Env) -> Result<PromiseRaw<'e, Observed>> {
        self.open.run(env, |open| open.take().map(|it| Ok((&it.finish()?).into())))
    }
}
