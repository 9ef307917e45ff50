use std::{
    path::PathBuf,
    sync::{Mutex, OnceLock, PoisonError},
    thread::{self, ThreadId},
};

use pyo3::prelude::*;
use redraft::report;

use crate::{
    calls::{exception, invalid, unblocked},
    edits::methods_with_edits,
    report::{Contents, Outcome},
};

/// Boxed, because its hasher needs more alignment than Python gives an object.
type Open = Option<Box<redraft::Transaction>>;

/// Edits that become one step, or none.
#[pyclass(frozen, module = "redraft")]
pub struct Transaction {
    /// Empty once it is committed or discarded. It is locked only without the GIL, which a rule may need meanwhile.
    open: Mutex<Open>,
    /// The thread that has it locked.
    user: Mutex<Option<ThreadId>>,
    outcome: OnceLock<report::Outcome>,
}

fn is_over() -> redraft::Error {
    invalid("the transaction has been committed or discarded", "Begin another with `session.transaction()`.")
}

impl Transaction {
    pub fn new(transaction: redraft::Transaction) -> Self {
        Self { open: Mutex::new(Some(Box::new(transaction))), user: Mutex::default(), outcome: OnceLock::new() }
    }

    fn with_open<T>(&self, work: impl FnOnce(&mut Open) -> redraft::Result<T>) -> redraft::Result<T> {
        let (me, user) = (Some(thread::current().id()), || self.user.lock().unwrap_or_else(PoisonError::into_inner));
        if *user() == me {
            return Err(invalid("a rule or provider used the transaction that called it", "Read through the session."));
        }
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        *user() = me;
        let result = work(&mut open);
        *user() = None;
        result
    }

    fn apply<T: Send>(
        &self,
        py: Python<'_>,
        _tool: &str,
        work: impl FnOnce(&mut redraft::Transaction) -> redraft::Result<T> + Send,
    ) -> PyResult<T> {
        unblocked(py, || self.with_open(|open| work(open.as_mut().ok_or_else(is_over)?)))
    }

    /// Commits, unless it is over already.
    fn finish(&self) -> redraft::Result<Option<&report::Outcome>> {
        let outcome = self.with_open(|open| open.take().map(|open| open.commit()).transpose())?;
        Ok(outcome.map(|outcome| self.outcome.get_or_init(|| outcome)))
    }
}

methods_with_edits! {
    impl Transaction -> () {
        fn require_version(&self, py: Python<'_>, path: PathBuf, version: &str) -> PyResult<()> {
            self.apply(py, "", |step| step.require_version(path, version))
        }

        fn read(&self, py: Python<'_>, path: PathBuf) -> PyResult<Contents> {
            self.apply(py, "", |step| step.read(path)).map(Contents::from)
        }

        fn commit(&self, py: Python<'_>) -> PyResult<Outcome> {
            unblocked(py, || self.finish()?.cloned().ok_or_else(is_over)).map(Outcome::from)
        }

        fn discard(&self, py: Python<'_>) -> PyResult<()> {
            unblocked(py, || self.with_open(|open| Ok(open.take())).map(drop))
        }

        #[getter]
        fn outcome(&self) -> PyResult<Outcome> {
            let early = || invalid("the transaction has not been committed", "Read its outcome after the `with` block.");
            self.outcome.get().cloned().map(Outcome::from).ok_or_else(|| exception(early()))
        }

        fn __enter__(this: Py<Self>) -> Py<Self> {
            this
        }

        #[pyo3(signature = (kind, _error, _trace, /))]
        fn __exit__(&self, kind: &Bound<'_, PyAny>, _error: Py<PyAny>, _trace: Py<PyAny>) -> PyResult<()> {
            if !kind.is_none() {
                self.discard(kind.py())?;
            }
            unblocked(kind.py(), || self.finish().map(drop))
        }
    }
}
