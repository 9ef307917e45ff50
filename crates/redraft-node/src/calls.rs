//! Crosses from JavaScript into the engine and back. The engine never runs on the event loop's thread.

use std::{
    cell::Cell,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::mpsc::{SyncSender, sync_channel},
    time::Duration,
};

use napi::{
    bindgen_prelude::*,
    threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode},
};
use napi_derive::napi;
use redraft::Code;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// What `glue.ts` does for this side.
struct Glue {
    make_error: FunctionRef<FnArgs<(Value, Option<u32>)>, Unknown<'static>>,
    to_json: FunctionRef<Unknown<'static>, String>,
    guard: FunctionRef<FnArgs<(String, Unknown<'static>)>, Unknown<'static>>,
}

/// Only the package's own entry point calls this.
#[napi]
pub fn init(env: &Env, glue: Unknown<'_>) -> Result<()> {
    let (make_error, to_json, guard) = (member(glue, "makeError")?, member(glue, "toJson")?, member(glue, "guard")?);
    env.set_instance_data(Glue { make_error, to_json, guard }, (), drop)
}

fn glue(env: &Env) -> Result<&'static Glue> {
    env.get_instance_data::<Glue>()?.map(|glue| &*glue).ok_or_else(|| Error::from_reason("Import the package itself."))
}

thread_local! {
    /// Why a callback has failed this thread's call: what it threw, by its number in `glue.ts`, or that it was late.
    static FAILED: Cell<Option<Option<u32>>> = const { Cell::new(None) };
}

pub fn invalid(message: impl Into<String>, hint: &str) -> redraft::Error {
    redraft::Error::new(Code::InvalidInput, message, hint)
}

fn make_error(env: &Env, error: &redraft::Error, thrown: Option<u32>) -> Result<Unknown<'static>> {
    let (mut fields, cause) = (json!(error), std::error::Error::source(error).map(ToString::to_string));
    (fields["text"], fields["cause"]) = (redraft_agent::failure_text(error).into(), cause.into());
    glue(env)?.make_error.borrow_back(env)?.call((fields, thrown).into())
}

pub fn throwing<T>(env: &Env, result: redraft::Result<T>) -> Result<T> {
    result.map_err(|error| make_error(env, &error, None).map_or_else(|failed| failed, Error::from))
}

/// An error as a value.
pub struct Failure(pub redraft::Error);

impl ToNapiValue for Failure {
    unsafe fn to_napi_value(env: sys::napi_env, failure: Self) -> Result<sys::napi_value> {
        make_error(&Env::from_raw(env), &failure.0, None).map(|error| error.raw())
    }
}

/// By way of text, so that a cycle is an exception and not a crash.
pub fn json_text(env: &Env, value: Unknown<'static>) -> Result<String> {
    glue(env)?.to_json.borrow_back(env)?.call(value)
}

/// Options or a number. A misspelt option must not be dropped, nor NaN read as step 0.
pub fn parse<T: DeserializeOwned>(env: &Env, value: Unknown<'static>) -> Result<T> {
    let unusable = |error| invalid(format!("an argument cannot be used: {error}"), "See the method's types.");
    throwing(env, serde_json::from_str(&json_text(env, value)?).map_err(unusable))
}

pub fn optional<T: DeserializeOwned + Default>(env: &Env, value: Option<Unknown<'static>>) -> Result<T> {
    value.map_or_else(|| Ok(T::default()), |value| parse(env, value))
}

/// Options that are one switch.
pub fn switch(env: &Env, options: Option<Unknown<'static>>, name: &str) -> Result<bool> {
    let mut given: std::collections::BTreeMap<String, bool> = optional(env, options)?;
    let is_on = given.remove(name) == Some(true);
    let unknown = |(other, _)| Err(invalid(format!("there is no option {other}"), &format!("The only one is {name}.")));
    throwing(env, given.pop_first().map_or(Ok(is_on), unknown))
}

pub fn member<T: FromNapiValue>(object: Unknown<'_>, name: &str) -> Result<T> {
    object.coerce_to_object()?.get_named_property_unchecked(name)
}

/// Does `work` on a pool that grows, since calls that wait for callbacks would use up one of a fixed size.
pub fn promise<'env, T: ToNapiValue + Send + 'static>(
    env: &'env Env,
    work: impl FnOnce() -> redraft::Result<T> + Send + 'static,
) -> Result<PromiseRaw<'env, T>> {
    let (deferred, promise) = env.create_deferred()?;
    let task = blocking::unblock(move || {
        FAILED.set(None);
        let broken = || redraft::Error::new(Code::Io, "the call broke off", "Read the file to see if it was made.");
        let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(broken()));
        let failed = FAILED.take();
        deferred.resolve(move |env| match failed {
            None => throwing(&env, result),
            Some(thrown) => Err(make_error(&env, &late(), thrown)?.into()),
        });
    });
    task.detach();
    Ok(PromiseRaw::new(env.raw(), promise.raw()))
}

pub fn late() -> redraft::Error {
    redraft::Error::new(Code::Busy, "a callback did not answer in time", "Have it answer sooner, or raise timeoutMs.")
}

fn has_failed() -> bool {
    FAILED.get().is_some()
}

/// Takes one callback's answer to the thread that waits for it.
#[napi]
pub struct Responder {
    sender: SyncSender<std::result::Result<String, u32>>,
}

#[napi]
impl Responder {
    #[napi]
    pub fn answer(&self, json: String) {
        let _ = self.sender.try_send(Ok(json));
    }

    #[napi]
    pub fn fail(&self, thrown: u32) {
        let _ = self.sender.try_send(Err(thrown));
    }
}

type Asked<T> = FnArgs<(T, Responder)>;

/// A JavaScript function that the engine's threads can call. It does not keep the process alive.
pub struct Callback<T: ToNapiValue + 'static>(
    ThreadsafeFunction<Asked<T>, (), Asked<T>, Status, false, true>,
    Duration,
);

impl<T: ToNapiValue + 'static> Callback<T> {
    /// `role` tells `glue.ts` what `given` is, and how to check its answers.
    pub fn new(env: &Env, role: &str, given: Unknown<'static>, patience: Duration) -> Result<Self> {
        let guarded = glue(env)?.guard.borrow_back(env)?.call((role.into(), given).into())?;
        Ok(Self(FromNapiValue::from_unknown(guarded)?, patience))
    }

    /// Nothing if it is late. What it throws fails the whole call, and no later callback is asked.
    pub fn try_ask<A: DeserializeOwned>(&self, question: T) -> Option<A> {
        let (sender, answers) = sync_channel(1);
        if !has_failed() {
            self.0.call((question, Responder { sender }).into(), ThreadsafeFunctionCallMode::NonBlocking);
            let answer = answers.recv_timeout(self.1).ok()?.map_err(|thrown| FAILED.set(Some(Some(thrown))));
            return serde_json::from_str(&answer.ok()?).ok();
        }
        None
    }

    /// Likewise, and to be late fails the call too.
    pub fn ask<A: DeserializeOwned>(&self, question: T) -> Option<A> {
        self.try_ask(question).or_else(|| {
            FAILED.set(FAILED.get().or(Some(None)));
            None
        })
    }
}
