use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use pyo3::prelude::*;
use redraft::{Gc, MergeProvider, Options};

use crate::{
    calls::{exception, json, unblocked},
    plugins::{Interruption, Plugin},
    report::{Collected, Health, SessionInfo},
    session::Session,
};

type Objects<'py> = Option<Vec<Bound<'py, PyAny>>>;

/// A directory whose files are edited through Redraft.
#[pyclass(frozen, module = "redraft")]
pub struct Workspace(pub redraft::Workspace);

type Policy<'py> = Option<Bound<'py, PyAny>>;

fn options(
    policy: Policy<'_>,
    durability: Option<&str>,
    providers: Objects<'_>,
    rules: Objects<'_>,
) -> PyResult<Options> {
    let mut options = Options::new();
    if let Some(policy) = policy {
        options = options.policy(json(&policy)?);
    }
    if let Some(name) = durability {
        options = options.durability(name.parse().map_err(exception)?);
    }
    if let Some(providers) = providers {
        let wrap = |object| Ok(Arc::new(Plugin::new(object, &["merge"])?) as Arc<dyn MergeProvider>);
        options = options
            .providers(providers.into_iter().map(wrap).collect::<PyResult<_>>()?)
            .rules(vec![Arc::new(Interruption)]);
    }
    let add = |options: Options, rule| Ok(options.rules(vec![Arc::new(Plugin::new(rule, &["hides", "judge"])?)]));
    rules.into_iter().flatten().try_fold(options, add)
}

#[pymethods]
impl Workspace {
    #[new]
    #[pyo3(signature = (root, *, policy = None, durability = None, providers = None, rules = None))]
    fn new(
        py: Python<'_>,
        root: PathBuf,
        policy: Policy<'_>,
        durability: Option<&str>,
        providers: Objects<'_>,
        rules: Objects<'_>,
    ) -> PyResult<Self> {
        let options = options(policy, durability, providers, rules)?;
        unblocked(py, || options.open(root)).map(Self)
    }

    #[staticmethod]
    #[pyo3(signature = (directory, *, policy = None, durability = None, providers = None, rules = None))]
    fn discover(
        py: Python<'_>,
        directory: PathBuf,
        policy: Policy<'_>,
        durability: Option<&str>,
        providers: Objects<'_>,
        rules: Objects<'_>,
    ) -> PyResult<Self> {
        let options = options(policy, durability, providers, rules)?;
        unblocked(py, || options.discover(directory)).map(Self)
    }

    #[getter]
    fn root(&self) -> &Path {
        self.0.root()
    }

    fn session(&self, name: &str) -> PyResult<Session> {
        self.0.session(name).map(Session::new).map_err(exception)
    }

    fn current_session(&self) -> Session {
        Session::new(self.0.current_session())
    }

    fn sessions(&self, py: Python<'_>) -> PyResult<Vec<SessionInfo>> {
        Ok(unblocked(py, || self.0.sessions())?.into_iter().map(SessionInfo::from).collect())
    }

    fn doctor(&self, py: Python<'_>) -> PyResult<Health> {
        unblocked(py, || self.0.doctor()).map(Health::from)
    }

    fn prompt(&self, turn: &str) -> Option<String> {
        self.0.prompt(turn)
    }

    fn take_warnings(&self) -> Vec<String> {
        self.0.take_warnings()
    }

    #[pyo3(signature = (*, keep_days = None, dry_run = false))]
    fn gc(&self, py: Python<'_>, keep_days: Option<u32>, dry_run: bool) -> PyResult<Collected> {
        let options = keep_days.into_iter().fold(Gc::new().dry_run(dry_run), Gc::keep_days);
        unblocked(py, || self.0.gc(options)).map(Collected::from)
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }
}
