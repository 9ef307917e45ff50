use std::{sync::Arc, time::Duration};

use napi::bindgen_prelude::{Env, PromiseRaw, Result, Unknown};
use napi_derive::napi;
use redraft::{Gc, MergeProvider, Options};
use serde::{Deserialize, de::IgnoredAny};

use crate::{
    calls::{member, optional, promise, throwing},
    plugins::{Provider, Rule},
    report::{Collected, Health, SessionInfo, each},
    session::Session,
};

const MERGE_PATIENCE_MS: u64 = 120_000;

/// `WorkspaceOptions` in `glue.ts`.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Settings {
    policy: Option<serde_json::Value>,
    durability: Option<String>,
    providers: Option<IgnoredAny>,
    rules: Option<IgnoredAny>,
    timeout_ms: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct GcOptions {
    keep_days: Option<u32>,
    dry_run: Option<bool>,
}

fn engine_options(env: &Env, given: Option<Unknown<'static>>) -> Result<Options> {
    let settings: Settings = optional(env, given)?;
    let patience = Duration::from_millis(settings.timeout_ms.unwrap_or(MERGE_PATIENCE_MS));
    let mut options = settings.policy.into_iter().fold(Options::new(), Options::policy);
    if let Some(name) = settings.durability {
        options = options.durability(throwing(env, name.parse())?);
    }
    if let Some((given, _)) = given.zip(settings.providers) {
        let wrap = |it| Ok(Arc::new(Provider::new(env, it, patience)?) as Arc<dyn MergeProvider>);
        options =
            options.providers(member::<Vec<_>>(given, "providers")?.into_iter().map(wrap).collect::<Result<_>>()?);
    }
    let rules: Vec<_> = given.zip(settings.rules).map_or(Ok(Vec::new()), |(given, _)| member(given, "rules"))?;
    rules.into_iter().try_fold(options, |options, it| Ok(options.rules(vec![Arc::new(Rule::new(env, it, patience)?)])))
}

/// A directory whose files are edited through Redraft. Opening one writes nothing.
#[napi]
pub struct Workspace {
    pub(crate) inner: redraft::Workspace,
}

#[napi]
impl Workspace {
    /// The workspace whose root is exactly `root`: a Git work tree, a folder inside one, or a plain folder.
    #[napi]
    pub fn open<'e>(
        env: &'e Env,
        root: String,
        #[napi(ts_arg_type = "import('./glue.js').WorkspaceOptions")] options: Option<Unknown<'static>>,
    ) -> Result<PromiseRaw<'e, Workspace>> {
        let options = engine_options(env, options)?;
        promise(env, move || Ok(Self { inner: options.open(root)? }))
    }

    /// The whole work tree that holds `directory`, or `directory` itself if there is none.
    #[napi]
    pub fn discover<'e>(
        env: &'e Env,
        directory: String,
        #[napi(ts_arg_type = "import('./glue.js').WorkspaceOptions")] options: Option<Unknown<'static>>,
    ) -> Result<PromiseRaw<'e, Workspace>> {
        let options = engine_options(env, options)?;
        promise(env, move || Ok(Self { inner: options.discover(directory)? }))
    }

    /// The absolute path that relative paths start from.
    #[napi(getter)]
    pub fn root(&self) -> String {
        self.inner.root().to_string_lossy().into()
    }

    /// The session called `name`, which its first edit starts. A name is 1 to 64 of `A-Z a-z 0-9 . _ -`.
    #[napi]
    pub fn session(&self, env: &Env, name: String) -> Result<Session> {
        throwing(env, self.inner.session(&name).map(Session::new))
    }

    /// Whichever session is the work tree's current one at the time of each call.
    #[napi]
    pub fn current_session(&self) -> Session {
        Session::new(self.inner.current_session())
    }

    /// The warnings that no result has carried yet.
    #[napi]
    pub fn take_warnings(&self) -> Vec<String> {
        self.inner.take_warnings()
    }

    /// Every session of the repository.
    #[napi]
    pub fn sessions<'e>(&self, env: &'e Env) -> Result<PromiseRaw<'e, Vec<SessionInfo>>> {
        let workspace = self.inner.clone();
        promise(env, move || Ok(each(&workspace.sessions()?)))
    }

    /// The prompt that began a turn, if a harness's hook has recorded it in this clone.
    #[napi]
    pub fn prompt<'e>(&self, env: &'e Env, turn: String) -> Result<PromiseRaw<'e, Option<String>>> {
        let workspace = self.inner.clone();
        promise(env, move || Ok(workspace.prompt(&turn)))
    }

    /// Checks all that is stored. Damage is a finding, and no error.
    #[napi]
    pub fn doctor<'e>(&self, env: &'e Env) -> Result<PromiseRaw<'e, Health>> {
        let workspace = self.inner.clone();
        promise(env, move || Ok((&workspace.doctor()?).into()))
    }

    /// Expires old closed sessions, and packs Redraft's objects.
    #[napi]
    pub fn gc<'e>(
        &self,
        env: &'e Env,
        #[napi(ts_arg_type = "{ keepDays?: number; dryRun?: boolean }")] options: Option<Unknown<'static>>,
    ) -> Result<PromiseRaw<'e, Collected>> {
        let (workspace, GcOptions { keep_days, dry_run }) = (self.inner.clone(), optional(env, options)?);
        let options = keep_days.into_iter().fold(Gc::new().dry_run(dry_run == Some(true)), Gc::keep_days);
        promise(env, move || Ok((&workspace.gc(options)?).into()))
    }
}
