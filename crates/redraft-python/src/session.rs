use std::{collections::BTreeMap, path::PathBuf};

use pyo3::prelude::*;
use redraft::{Resolution, Restore, Squash, Undo};

use crate::{
    calls::{invalid, unblocked},
    edits::methods_with_edits,
    observation::Observation,
    report::{Contents, Diff, Landed, Observed, Outcome, SessionInfo, Status, Step},
    transaction::Transaction,
    workspace::Workspace,
};

/// A named line of work. Each edit is one step.
#[pyclass(frozen, module = "redraft")]
pub struct Session {
    pub inner: redraft::Session,
    has_tool: bool,
}

impl Session {
    pub fn new(inner: redraft::Session) -> Self {
        Self { inner, has_tool: false }
    }

    fn with(&self, inner: redraft::Session) -> Self {
        Self { inner, ..*self }
    }

    fn apply(
        &self,
        py: Python<'_>,
        tool: &str,
        edit: impl FnOnce(&mut redraft::Transaction) -> redraft::Result<()> + Send,
    ) -> PyResult<Outcome> {
        let mut step = if self.has_tool { self.inner.transaction() } else { self.inner.with_tool(tool).transaction() };
        unblocked(py, || edit(&mut step).and_then(|()| step.commit())).map(Outcome)
    }
}

fn limited(paths: Option<Vec<PathBuf>>, force: bool, resolve: Sides) -> redraft::Result<Restore> {
    // A filter that matched nothing must not take back everything.
    if paths.as_ref().is_some_and(Vec::is_empty) {
        return Err(invalid("paths is empty", "Name at least one path, or leave paths out for all of them."));
    }
    resolved(paths.into_iter().flatten().fold(Restore::new().force(force), Restore::path), resolve, Restore::resolve)
}

/// The side to take for each conflict, by its id.
type Sides = Option<BTreeMap<String, String>>;

fn resolved<T>(options: T, sides: Sides, resolve: fn(T, String, Resolution) -> T) -> redraft::Result<T> {
    sides.into_iter().flatten().try_fold(options, |options, (id, side)| Ok(resolve(options, id, side.parse()?)))
}

methods_with_edits! {
    impl Session -> Outcome {
        #[getter]
        fn workspace(&self) -> Workspace {
            Workspace(self.inner.workspace().clone())
        }

        #[getter]
        fn name(&self) -> Option<&str> {
            self.inner.name()
        }

        fn with_tool(&self, tool: &str) -> Self {
            Self { inner: self.inner.with_tool(tool), has_tool: !tool.is_empty() }
        }

        fn with_actor(&self, actor: &str) -> Self {
            self.with(self.inner.with_actor(actor))
        }

        fn with_turn(&self, id: &str) -> Self {
            self.with(self.inner.with_turn(id))
        }

        fn with_request_id(&self, id: &str) -> Self {
            self.with(self.inner.with_request_id(id))
        }

        fn with_approval(&self) -> Self {
            self.with(self.inner.with_approval())
        }

        fn with_dry_run(&self) -> Self {
            self.with(self.inner.with_dry_run())
        }

        fn transaction(&self) -> Transaction {
            Transaction::new(self.inner.transaction())
        }

        fn read(&self, py: Python<'_>, path: PathBuf) -> PyResult<Contents> {
            unblocked(py, || self.inner.read(path)).map(Contents)
        }

        #[pyo3(signature = (*, turn = false, force = false, resolve = None))]
        fn undo(&self, py: Python<'_>, turn: bool, force: bool, resolve: Sides) -> PyResult<Outcome> {
            let undo = if turn { redraft::Session::undo_turn } else { redraft::Session::undo };
            unblocked(py, || undo(&self.inner, resolved(Undo::new().force(force), resolve, Undo::resolve)?)).map(Outcome)
        }

        #[pyo3(signature = (*, force = false, resolve = None))]
        fn redo(&self, py: Python<'_>, force: bool, resolve: Sides) -> PyResult<Outcome> {
            unblocked(py, || self.inner.redo(resolved(Undo::new().force(force), resolve, Undo::resolve)?)).map(Outcome)
        }

        #[pyo3(signature = (step, *, paths = None, force = false, resolve = None))]
        fn rollback(
            &self,
            py: Python<'_>,
            step: u64,
            paths: Option<Vec<PathBuf>>,
            force: bool,
            resolve: Sides,
        ) -> PyResult<Outcome> {
            unblocked(py, || self.inner.rollback(step, limited(paths, force, resolve)?)).map(Outcome)
        }

        #[pyo3(signature = (step, *, paths = None, force = false, resolve = None))]
        fn revert(
            &self,
            py: Python<'_>,
            step: u64,
            paths: Option<Vec<PathBuf>>,
            force: bool,
            resolve: Sides,
        ) -> PyResult<Outcome> {
            unblocked(py, || self.inner.revert(step, limited(paths, force, resolve)?)).map(Outcome)
        }

        #[pyo3(signature = (
            message = None, *, branch = None, include_outside = false, no_verify = false, resolve = None
        ))]
        fn squash(
            &self,
            py: Python<'_>,
            message: Option<&str>,
            branch: Option<&str>,
            include_outside: bool,
            no_verify: bool,
            resolve: Sides,
        ) -> PyResult<Landed> {
            let options = Squash::new().include_outside(include_outside).no_verify(no_verify);
            let options = branch.into_iter().fold(message.into_iter().fold(options, Squash::message), Squash::branch);
            unblocked(py, || self.inner.squash(resolved(options, resolve, Squash::resolve)?)).map(Landed)
        }

        fn info(&self, py: Python<'_>) -> PyResult<Option<SessionInfo>> {
            Ok(unblocked(py, || self.inner.info())?.map(SessionInfo))
        }

        fn status(&self, py: Python<'_>) -> PyResult<Status> {
            unblocked(py, || self.inner.status()).map(Status)
        }

        fn log(&self, py: Python<'_>) -> PyResult<Vec<Step>> {
            Ok(unblocked(py, || self.inner.log())?.into_iter().map(Step).collect())
        }

        fn show(&self, py: Python<'_>, step: u64) -> PyResult<(Step, Diff)> {
            unblocked(py, || self.inner.show(step)).map(|(step, diff)| (Step(step), Diff(diff)))
        }

        fn diff(&self, py: Python<'_>) -> PyResult<Diff> {
            unblocked(py, || self.inner.diff()).map(Diff)
        }

        fn start(&self, py: Python<'_>) -> PyResult<SessionInfo> {
            unblocked(py, || self.inner.start()).map(SessionInfo)
        }

        #[pyo3(signature = (place = None))]
        fn start_isolated(&self, py: Python<'_>, place: Option<PathBuf>) -> PyResult<SessionInfo> {
            unblocked(py, || self.inner.start_isolated(place.as_deref())).map(SessionInfo)
        }

        fn switch(&self, py: Python<'_>) -> PyResult<SessionInfo> {
            unblocked(py, || self.inner.switch()).map(SessionInfo)
        }

        fn discard(&self, py: Python<'_>) -> PyResult<SessionInfo> {
            unblocked(py, || self.inner.discard()).map(SessionInfo)
        }

        fn checkpoint(&self, py: Python<'_>) -> PyResult<Observed> {
            unblocked(py, || self.inner.checkpoint()).map(Observed)
        }

        fn observe(&self, description: String) -> Observation {
            Observation::new(self.inner.clone(), description)
        }

        fn has_made(&self, py: Python<'_>, request_id: &str) -> PyResult<bool> {
            unblocked(py, || self.inner.has_made(request_id))
        }

        fn __repr__(&self) -> String {
            format!("Session({:?}, {:?})", self.inner.name().unwrap_or("(current)"), self.inner.workspace())
        }
    }
}
