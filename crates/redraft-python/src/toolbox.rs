use pyo3::{PyTraverseError, PyVisit, exceptions::PyTypeError, prelude::*, types::PyString};
use redraft_agent::Call;
use redraft_web::pages;

use crate::{
    calls::{exception, json, json_text, unblocked},
    plugins,
    report::{Answer, Definition, Proposal, Reply, each},
    session::Session,
};

/// The tools of one set, for a model.
#[pyclass(frozen, module = "redraft")]
pub struct Toolbox {
    inner: redraft_agent::Toolbox,
    /// Kept apart, where the garbage collector sees it: it is often a method of the object that owns the toolbox.
    approver: Option<Py<PyAny>>,
}

impl Toolbox {
    fn with(&self, py: Python<'_>, inner: redraft_agent::Toolbox) -> Self {
        Self { inner, approver: self.approver.as_ref().map(|approver| approver.clone_ref(py)) }
    }

    fn asking(&self, py: Python<'_>) -> redraft_agent::Toolbox {
        match self.approver.as_ref().map(|approver| approver.clone_ref(py)) {
            Some(approver) => self.inner.with_approver(move |request| plugins::decide(&approver, request)),
            None => self.inner.clone(),
        }
    }
}

fn callable(approver: Bound<'_, PyAny>) -> PyResult<Py<PyAny>> {
    match approver.is_callable() {
        true => Ok(approver.unbind()),
        false => Err(PyTypeError::new_err("approver must be a function")),
    }
}

/// A model may send half a surrogate pair. As an escape it is refused like any other bad JSON, and does not raise.
fn escaped(text: &Bound<'_, PyAny>) -> PyResult<String> {
    text.cast::<PyString>()?.call_method1("encode", ("utf-8", "backslashreplace"))?.call_method0("decode")?.extract()
}

fn as_sent(arguments: &Bound<'_, PyAny>) -> PyResult<String> {
    if arguments.is_instance_of::<PyString>() { escaped(arguments) } else { json_text(arguments) }
}

#[pymethods]
impl Toolbox {
    #[new]
    #[pyo3(signature = (session, tools = "default", *, profile = "filesystem", only = None, approver = None, preview = false))]
    fn new(
        session: &Session,
        tools: &str,
        profile: &str,
        only: Option<Vec<String>>,
        approver: Option<Bound<'_, PyAny>>,
        preview: bool,
    ) -> PyResult<Self> {
        let session = &session.inner;
        let inner = redraft_agent::Toolbox::new(session, tools.parse().map_err(exception)?)
            .with_profile(profile.parse().map_err(exception)?)
            .with_pages(if preview { pages::lasting(session) } else { pages::found(session) });
        let inner = only.iter().try_fold(inner, |tools, names| tools.only(names)).map_err(exception)?;
        Ok(Self { inner, approver: approver.map(callable).transpose()? })
    }

    fn with_session(&self, py: Python<'_>, session: &Session) -> Self {
        self.with(py, self.inner.with_session(&session.inner))
    }

    fn with_approver(&self, approver: Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self { inner: self.inner.clone(), approver: Some(callable(approver)?) })
    }

    fn direct(&self, py: Python<'_>) -> Self {
        self.with(py, self.inner.direct())
    }

    #[pyo3(signature = (*, strict = false))]
    fn definitions(&self, strict: bool) -> Vec<Definition> {
        each(self.inner.definitions().into_iter().map(|tool| if strict { tool.into_strict() } else { tool }))
    }

    fn prepare(&self, py: Python<'_>, tool: &Bound<'_, PyAny>, arguments: &Bound<'_, PyAny>) -> PyResult<Proposal> {
        let (tool, text) = (escaped(tool)?, as_sent(arguments)?);
        unblocked(py, || self.inner.prepare(&tool, Call::parse(&tool, &text)?.arguments)).map(Proposal::from)
    }

    fn apply(&self, py: Python<'_>, token: &Bound<'_, PyAny>) -> PyResult<Reply> {
        let token = escaped(token)?;
        unblocked(py, || self.inner.apply(&token)).map(Reply::from)
    }

    fn hold(&self, id: &str, tool: &Bound<'_, PyAny>, arguments: &Bound<'_, PyAny>) -> PyResult<Option<Proposal>> {
        let (py, tool, text) = (tool.py(), escaped(tool)?, as_sent(arguments)?);
        Ok(unblocked(py, || self.inner.hold(id, &tool, &text))?.map(Proposal::from))
    }

    fn resume(&self, id: &str, tool: &Bound<'_, PyAny>, arguments: &Bound<'_, PyAny>) -> PyResult<Answer> {
        let (py, tool, text) = (tool.py(), escaped(tool)?, as_sent(arguments)?);
        unblocked(py, || Ok(self.inner.resume(id, &tool, &text))).map(Answer::from)
    }

    fn call(&self, py: Python<'_>, tool: &str, arguments: &Bound<'_, PyAny>) -> PyResult<Reply> {
        let (tools, arguments) = (self.asking(py), json(arguments)?);
        unblocked(py, || tools.call(tool, arguments)).map(Reply::from)
    }

    fn answer(&self, py: Python<'_>, tool: &Bound<'_, PyAny>, arguments: &Bound<'_, PyAny>) -> PyResult<Answer> {
        let (tools, tool, text) = (self.asking(py), escaped(tool)?, as_sent(arguments)?);
        unblocked(py, || Ok(tools.answer(&tool, &text))).map(Answer::from)
    }

    fn batch(&self, py: Python<'_>, calls: Vec<(String, Bound<'_, PyAny>)>) -> PyResult<Reply> {
        let call = |(tool, arguments)| Ok(Call::new(tool, json(&arguments)?));
        let (tools, calls) = (self.asking(py), calls.into_iter().map(call).collect::<PyResult<_>>()?);
        unblocked(py, || tools.batch(calls)).map(Reply::from)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.approver)
    }
}
