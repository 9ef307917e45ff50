use std::sync::{Mutex, OnceLock, PoisonError};

use pyo3::prelude::*;

use crate::{
    calls::{exception, invalid, unblocked},
    report::Observed,
};

/// What changes during a `with` block becomes one step.
#[pyclass(frozen, module = "redraft")]
pub struct Observation {
    session: redraft::Session,
    description: String,
    open: Mutex<Option<redraft::Observation>>,
    result: OnceLock<redraft::report::Observed>,
}

impl Observation {
    pub fn new(session: redraft::Session, description: String) -> Self {
        Self { session, description, open: Mutex::default(), result: OnceLock::new() }
    }
}

#[pymethods]
impl Observation {
    #[getter]
    fn result(&self) -> PyResult<Observed> {
        let early = || invalid("the observation has not been recorded", "Read its result after the `with` block.");
        self.result.get().cloned().map(Observed::from).ok_or_else(|| exception(early()))
    }

    fn __enter__(this: Bound<'_, Self>) -> PyResult<Bound<'_, Self>> {
        let Self { session, description, open, result } = this.get();
        unblocked(this.py(), || {
            let is_used = result.get().is_some() || open.lock().unwrap_or_else(PoisonError::into_inner).is_some();
            if is_used {
                return Err(invalid("the observation has been used", "Begin another with `session.observe()`."));
            }
            let begun = session.observe(description)?;
            *open.lock().unwrap_or_else(PoisonError::into_inner) = Some(begun);
            Ok(())
        })?;
        Ok(this)
    }

    #[pyo3(signature = (_kind, _error, _trace, /))]
    fn __exit__(&self, py: Python<'_>, _kind: Py<PyAny>, _error: Py<PyAny>, _trace: Py<PyAny>) -> PyResult<()> {
        let open = self.open.lock().unwrap_or_else(PoisonError::into_inner).take();
        let observed = unblocked(py, || open.map(redraft::Observation::finish).transpose())?;
        observed.into_iter().for_each(|observed| _ = self.result.set(observed));
        Ok(())
    }
}
