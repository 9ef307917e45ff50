use napi::bindgen_prelude::{Env, PromiseRaw, Result, Unknown};
use napi_derive::napi;
use serde_json::Value;

use crate::{
    calls::{parse, promise, throwing},
    session::Session,
    workspace::Workspace,
};

/// Answers a harness's hook events as `redraft hook` does, under a workspace's own policy and rules.
#[napi]
pub struct Hooks {
    inner: redraft_agent::Hooks,
}

#[napi]
impl Hooks {
    #[napi(constructor, strict)]
    pub fn new(
        env: &Env,
        workspace: &Workspace,
        #[napi(ts_arg_type = "'claude-code' | 'codex' | 'gemini' | 'opencode'")] harness: String,
    ) -> Result<Self> {
        Ok(Self { inner: throwing(env, redraft_agent::Hooks::new(&workspace.inner, &harness))? })
    }

    /// The names of the events that it is to be given.
    #[napi(getter)]
    pub fn events(&self) -> Vec<String> {
        self.inner.events().into_iter().map(Into::into).collect()
    }

    /// The reply to one event's payload. A refusal before a tool is a reply that denies it.
    #[napi]
    pub fn answer<'e>(
        &self,
        env: &'e Env,
        #[napi(ts_arg_type = "object")] event: Unknown<'static>,
    ) -> Result<PromiseRaw<'e, Value>> {
        let (hooks, event) = (self.inner.clone(), parse(env, event)?);
        promise(env, move || hooks.answer(&event))
    }

    /// The session that the conversation with this `session_id` works in.
    #[napi]
    pub fn session<'e>(&self, env: &'e Env, conversation: String) -> Result<PromiseRaw<'e, Session>> {
        let hooks = self.inner.clone();
        promise(env, move || hooks.session(&conversation).map(Session::new))
    }
}
