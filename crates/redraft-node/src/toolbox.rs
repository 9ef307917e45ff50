use std::time::Duration;

use napi::bindgen_prelude::{Env, FromNapiValue, PromiseRaw, Result, ToNapiValue, Unknown, ValueType};
use napi_derive::napi;
use redraft_agent::Call;
use redraft_web::pages;
use serde::Deserialize;

use crate::{
    calls::{Callback, json_text, member, optional, parse, promise, throwing},
    plugins::decide,
    report::{Answer, Definition, Proposal, Reply, each},
    session::Session,
};

const APPROVAL_PATIENCE_MS: u64 = 600_000;

/// `ToolboxOptions` in `glue.ts`. JSON has no functions, so the approver is not among them.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Settings {
    tools: Option<String>,
    profile: Option<String>,
    only: Option<Vec<String>>,
    preview: Option<bool>,
    timeout_ms: Option<u64>,
}

impl Settings {
    fn open(&self, session: &redraft::Session) -> redraft::Result<redraft_agent::Toolbox> {
        let tools = redraft_agent::Toolbox::new(session, self.tools.as_deref().unwrap_or("default").parse()?)
            .with_profile(self.profile.as_deref().unwrap_or("filesystem").parse()?)
            .with_pages(if self.preview == Some(true) { pages::lasting(session) } else { pages::found(session) });
        self.only.iter().try_fold(tools, |tools, names| tools.only(names))
    }
}

/// The tools of one set, for a model. A call that changes files is one step. Its input is JSON, as text or parsed.
#[napi]
pub struct Toolbox {
    inner: redraft_agent::Toolbox,
}

impl Toolbox {
    fn run<'e, T: ToNapiValue + Send + 'static>(
        &self,
        env: &'e Env,
        input: Unknown<'static>,
        work: impl FnOnce(&redraft_agent::Toolbox, &str) -> redraft::Result<T> + Send + 'static,
    ) -> Result<PromiseRaw<'e, T>> {
        let text =
            if input.get_type()? == ValueType::String { String::from_unknown(input)? } else { json_text(env, input)? };
        let tools = self.inner.clone();
        promise(env, move || work(&tools, &text))
    }
}

#[napi]
impl Toolbox {
    #[napi(constructor, strict)]
    pub fn new(
        env: &Env,
        session: &Session,
        #[napi(ts_arg_type = "import('./glue.js').ToolboxOptions")] options: Option<Unknown<'static>>,
    ) -> Result<Self> {
        let settings: Settings = optional(env, options)?;
        let mut inner = throwing(env, settings.open(&session.inner))?;
        if let Some(approver) = options.map(|given| member(given, "approver")).transpose()?.flatten() {
            let patience = Duration::from_millis(settings.timeout_ms.unwrap_or(APPROVAL_PATIENCE_MS));
            let approver = Callback::new(env, "approve", approver, patience)?;
            inner = inner.with_approver(move |request| decide(&approver, request));
        }
        Ok(Self { inner })
    }

    /// The same tools and settings, on another session handle.
    #[napi(strict)]
    pub fn with_session(&self, session: &Session) -> Toolbox {
        Self { inner: self.inner.with_session(&session.inner) }
    }

    /// The tools as a program's own functions: no approver is asked, and a patch that Kedi would reject is an error.
    #[napi]
    pub fn direct(&self) -> Toolbox {
        Self { inner: self.inner.direct() }
    }

    /// The tools on offer.
    #[napi]
    pub fn definitions(&self) -> Vec<Definition> {
        each(&self.inner.definitions())
    }

    /// The tools on offer, with schemas for OpenAI's strict mode.
    #[napi]
    pub fn strict_definitions(&self) -> Vec<Definition> {
        self.inner.definitions().into_iter().map(|tool| (&tool.into_strict()).into()).collect()
    }

    /// Calls one tool. A refusal rejects.
    #[napi]
    pub fn call<'e>(
        &self,
        env: &'e Env,
        tool: String,
        #[napi(ts_arg_type = "string | object")] input: Unknown<'static>,
    ) -> Result<PromiseRaw<'e, Reply>> {
        self.run(env, input, move |tools, text| Ok((&tools.call(&tool, Call::parse(&tool, text)?.arguments)?).into()))
    }

    /// From a model's call to the text that goes back to it. A refusal does not reject.
    #[napi]
    pub fn answer<'e>(
        &self,
        env: &'e Env,
        tool: String,
        #[napi(ts_arg_type = "string | object")] input: Unknown<'static>,
    ) -> Result<PromiseRaw<'e, Answer>> {
        self.run(env, input, move |tools, text| Ok((&tools.answer(&tool, text)).into()))
    }

    /// Makes several calls as one step, all or none.
    #[napi]
    pub fn batch<'e>(
        &self,
        env: &'e Env,
        #[napi(ts_arg_type = "Array<{ tool: string; arguments: object }>")] calls: Unknown<'static>,
    ) -> Result<PromiseRaw<'e, Reply>> {
        let (tools, calls) = (self.inner.clone(), parse(env, calls)?);
        promise(env, move || Ok((&tools.batch(calls)?).into()))
    }

    /// Plans a call, and gives its diff and a token. No file or ref changes.
    #[napi]
    pub fn prepare<'e>(
        &self,
        env: &'e Env,
        tool: String,
        #[napi(ts_arg_type = "string | object")] input: Unknown<'static>,
    ) -> Result<PromiseRaw<'e, Proposal>> {
        self.run(
            env,
            input,
            move |tools, text| Ok((&tools.prepare(&tool, Call::parse(&tool, text)?.arguments)?).into()),
        )
    }

    /// Makes exactly the change that was proposed, as approved. It is `stale` if it would now differ.
    #[napi]
    pub fn apply<'e>(&self, env: &'e Env, token: String) -> Result<PromiseRaw<'e, Reply>> {
        let tools = self.inner.clone();
        promise(env, move || Ok((&tools.apply(&token)?).into()))
    }

    /// If the call with this id needs approval, gives its proposal, which has no token, and holds it for `resume`.
    #[napi]
    pub fn hold<'e>(
        &self,
        env: &'e Env,
        id: String,
        tool: String,
        #[napi(ts_arg_type = "string | object")] input: Unknown<'static>,
    ) -> Result<PromiseRaw<'e, Option<Proposal>>> {
        self.run(env, input, move |tools, text| Ok(tools.hold(&id, &tool, text)?.as_ref().map(Into::into)))
    }

    /// Like `answer`, except that a held call is applied as approved. Call it only once the call may run.
    #[napi]
    pub fn resume<'e>(
        &self,
        env: &'e Env,
        id: String,
        tool: String,
        #[napi(ts_arg_type = "string | object")] input: Unknown<'static>,
    ) -> Result<PromiseRaw<'e, Answer>> {
        self.run(env, input, move |tools, text| Ok((&tools.resume(&id, &tool, text)).into()))
    }
}
