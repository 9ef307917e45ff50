//! Crosses from Python into the engine and back.

use std::{cell::RefCell, io};

use pyo3::{
    exceptions::{PyException, PyOSError},
    prelude::*,
    sync::PyOnceLock,
};
use redraft::Code;
use serde_json::Value;

use crate::shutdown::Callback;

pyo3::import_exception!(redraft._error, Error);

thread_local! {
    /// What a callback raised. The engine calls back on the thread that called it.
    static RAISED: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

pub fn exception(error: redraft::Error) -> PyErr {
    let [rule, path] = [error.rule(), error.path()].map(|text| text.map(String::from));
    let reason = serde_json::json!(error.reason()).as_str().map(String::from);
    let conflicts: Vec<_> =
        error.conflicts().iter().cloned().map(|it| (it.id, it.path, it.line, it.session, it.other)).collect();
    let readings: Vec<_> = error.readings().iter().cloned().map(|it| (it.id, it.patch)).collect();
    let [message, hint] = [error.message(), error.hint()].map(String::from);
    let text = redraft_agent::failure_text(&error);
    let raised = Error::new_err((error.code().as_str(), message, hint, rule, path, reason, conflicts, readings, text));
    if let Some(source) = std::error::Error::source(&error) {
        Python::try_attach(|py| raised.set_cause(py, Some(cause(py, source))));
    }
    raised
}

fn cause(py: Python<'_>, source: &(dyn std::error::Error + 'static)) -> PyErr {
    let of_system = || {
        let mut chain = std::iter::successors(Some(source), |error| error.source());
        let found = chain.find_map(|error| error.downcast_ref::<io::Error>())?;
        Some(found.raw_os_error().filter(|_| cfg!(unix)).map_or_else(
            || io::Error::new(found.kind(), found.to_string()).into(),
            |number| PyOSError::new_err((number, found.to_string())),
        ))
    };
    let raised = source.downcast_ref::<PyErr>().map(|raised| raised.clone_ref(py));
    let own = || source.downcast_ref().cloned().map(exception);
    raised.or_else(own).or_else(of_system).unwrap_or_else(|| PyException::new_err(source.to_string()))
}

pub fn invalid(message: impl Into<String>, hint: impl Into<String>) -> redraft::Error {
    redraft::Error::new(Code::InvalidInput, message, hint)
}

/// Does `work` without the GIL. An exception from one of its callbacks is raised in place of its result.
pub fn unblocked<T: Send>(py: Python<'_>, work: impl FnOnce() -> redraft::Result<T> + Send) -> PyResult<T> {
    // A callback may itself call Redraft, and must not be handed the outer call's exception.
    let outer = RAISED.take();
    let result = crate::events::logging(py, || py.detach(work));
    RAISED.replace(outer).map_or_else(|| result?.map_err(exception), Err)
}

pub fn has_raised() -> bool {
    RAISED.with_borrow(Option::is_some)
}

/// Runs Python code from inside [`unblocked`]. If that raises, or an earlier callback did, the answer is `refusal`.
pub fn call_back<T>(refusal: T, work: impl FnOnce(Python<'_>) -> PyResult<T>) -> T {
    let Some(_running) = Callback::begin().filter(|_| !has_raised()) else { return refusal };
    let answer = Python::try_attach(|py| work(py).map_err(|raised| RAISED.set(Some(raised))).ok());
    answer.flatten().unwrap_or(refusal)
}

pub fn json_text(value: &Bound<'_, PyAny>) -> PyResult<String> {
    static ENCODE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    ENCODE.import(value.py(), "redraft._json", "encode")?.call1((value,))?.extract()
}

/// By way of text, so that a cycle or endless nesting is an exception and not a crash.
pub fn json(value: &Bound<'_, PyAny>) -> PyResult<Value> {
    let unusable = |error| invalid(format!("the arguments cannot be used: {error}"), "Pass plain JSON values.");
    serde_json::from_str(&json_text(value)?).map_err(|error| exception(unusable(error)))
}
