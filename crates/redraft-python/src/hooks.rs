use pyo3::prelude::*;

use crate::{
    calls::{exception, json, unblocked},
    record::{Object, plain},
    session::Session,
    workspace::Workspace,
};

/// Answers a harness's hook events.
#[pyclass(frozen, module = "redraft")]
pub struct Hooks(redraft_agent::Hooks);

#[pymethods]
impl Hooks {
    #[new]
    #[pyo3(signature = (workspace, harness = "claude-code"))]
    fn new(workspace: &Workspace, harness: &str) -> PyResult<Self> {
        redraft_agent::Hooks::new(&workspace.0, harness).map(Self).map_err(exception)
    }

    #[getter]
    fn events(&self) -> Vec<&'static str> {
        self.0.events()
    }

    fn answer<'py>(&self, event: &Bound<'py, PyAny>) -> Object<'py> {
        let (py, event) = (event.py(), json(event)?);
        plain(py, &unblocked(py, || self.0.answer(&event))?)
    }

    fn session(&self, py: Python<'_>, conversation: &str) -> PyResult<Session> {
        unblocked(py, || self.0.session(conversation)).map(Session::new)
    }
}
