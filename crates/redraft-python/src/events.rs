//! Hands the engine's events to `logging`. They wait until their call returns, so that no handler runs under the lock.

use std::{cell::RefCell, fmt::Write};

use pyo3::{prelude::*, sync::PyOnceLock};
use tracing::{Event, Level, Metadata, field::Field, span};

use crate::shutdown::Callback;

type Events = Vec<(Level, String)>;

thread_local! {
    static WAITING: RefCell<Option<Events>> = const { RefCell::new(None) };
}

static LOGGER: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

struct Collector;

impl tracing::Subscriber for Collector {
    fn enabled(&self, about: &Metadata<'_>) -> bool {
        about.is_event() && about.target().starts_with("redraft")
    }

    fn event(&self, event: &Event<'_>) {
        let mut line = String::new();
        event.record(&mut |field: &Field, value: &dyn std::fmt::Debug| {
            _ = if field.name() == "message" { write!(line, "{value:?}") } else { write!(line, " {field}={value:?}") }
        });
        WAITING.with_borrow_mut(|waiting| waiting.as_mut().map(|it| it.push((*event.metadata().level(), line))));
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

pub fn begin(py: Python<'_>) -> PyResult<()> {
    let _ = LOGGER.set(py, py.import("logging")?.call_method1("getLogger", ("redraft",))?.unbind());
    let _ = tracing::subscriber::set_global_default(Collector);
    Ok(())
}

/// Does `work`, and then logs its events.
pub fn logging<T>(py: Python<'_>, work: impl FnOnce() -> T) -> PyResult<T> {
    let outer = WAITING.replace(Some(Vec::new()));
    let result = work();
    for (level, line) in WAITING.replace(outer).unwrap_or_default() {
        if let Some((logger, _running)) = LOGGER.get(py).zip(Callback::begin()) {
            logger.call_method1(py, if level <= Level::INFO { "info" } else { "debug" }, (line,))?;
        }
    }
    Ok(result)
}
