//! The results, as read-only classes. A field becomes a Python value only when it is asked for.

use pyo3::{IntoPyObjectExt, prelude::*, types::PyBytes};
use pythonize::pythonize;
use redraft::report;
use serde::Serialize;

use crate::calls::exception;

fn plain<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    Ok(pythonize(py, value)?)
}

/// Defines a class around a Rust value. `plain` fields are as JSON has them, and `nested` ones hold other such
/// classes; `repr` shows both, and `==` also looks at the `compared` ones. A `json` class also has `to_dict`.
macro_rules! record {
    ($name:ident($inner:ty) json $($rest:tt)*) => {
        record!(@more $name($inner) {
            fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
                plain(py, &self.0)
            }
        } $($rest)*);
    };
    ($name:ident($inner:ty) $($rest:tt)*) => {
        record!(@more $name($inner) {} $($rest)*);
    };
    (@more $name:ident($inner:ty) { $($json:tt)* }
        plain [$($field:ident),*] $(nested [$($child:ident: $wrap:expr),*])? $(compared [$($compared:ident),*])?
        $({ $($method:tt)* })?) => {
        #[pyclass(frozen, module = "redraft")]
        pub struct $name(pub $inner);
        const _: () = assert!(align_of::<$name>() <= 16);

        #[pymethods]
        impl $name {
            $(#[getter]
            fn $field<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
                plain(py, &self.0.$field)
            })*

            $($(#[getter]
            fn $child<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
                $wrap(self.0.$child.clone()).into_bound_py_any(py)
            })*)?

            fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
                describe(this.as_any(), &[$(stringify!($field),)* $($(stringify!($child),)*)?])
            }

            fn __eq__(this: &Bound<'_, Self>, other: &Bound<'_, Self>) -> PyResult<bool> {
                let fields = [$(stringify!($field),)* $($(stringify!($child),)*)? $($(stringify!($compared),)*)?];
                are_equal(this.as_any(), other.as_any(), &fields)
            }

            $($json)*
            $($($method)*)?
        }
    };
}

fn describe(record: &Bound<'_, PyAny>, fields: &[&str]) -> PyResult<String> {
    let show = |field: &&str| Ok(format!("{field}={}", record.getattr(*field)?.repr()?));
    let fields = fields.iter().map(show).collect::<PyResult<Vec<_>>>()?;
    Ok(format!("{}({})", record.get_type().name()?, fields.join(", ")))
}

fn are_equal(one: &Bound<'_, PyAny>, other: &Bound<'_, PyAny>, fields: &[&str]) -> PyResult<bool> {
    fields.iter().try_fold(true, |so_far, field| Ok(so_far && one.getattr(*field)?.eq(other.getattr(*field)?)?))
}

fn each<T, U>(wrap: fn(T) -> U) -> impl Fn(Vec<T>) -> Vec<U> {
    move |items| items.into_iter().map(wrap).collect()
}

fn maybe<T, U>(wrap: fn(T) -> U) -> impl Fn(Option<T>) -> Option<U> {
    move |item| item.map(wrap)
}

record!(Change(report::Change) json plain [path, kind, directory, version, private]);
record!(Merge(report::Merge) json plain [merger, verification, repairs]);
record!(Flag(report::Flag) json plain [path, rule]);
record!(Uncovered(report::Uncovered) json plain [path, reason]);
record!(Collected(report::Collected) json plain [expired, objects_packed, private_removed, warnings]);
record!(SessionInfo(report::SessionInfo) json
    plain [name, state, current, step_count, base, branch, started, landed, work_tree]);
record!(Status(report::Status) json
    plain [entangled, refusal_count, unfinished_count] nested [info: maybe(SessionInfo), changes: each(Change)]);
record!(Landed(report::Landed) json
    plain [session, branch, commit, private_left_out, outside_left_out, discarded, warnings, patch]
    nested [changes: each(Change)]);
record!(Observed(report::Observed) json
    plain [] nested [outcome: Outcome, flags: each(Flag), uncovered: each(Uncovered)]);
record!(Step(report::Step) json
    plain [number, commit, own, kind, time, subject, tool, actor, turn, instructions, command, approved, observed]
    nested [flags: each(Flag), merges: each(Merge), changes: each(Change)]);
record!(Outcome(report::Outcome) json
    plain [session, step, commit, subject, warnings] nested [changes: each(Change), merges: each(Merge)] {
    #[getter]
    fn diff(&self) -> Diff {
        Diff(self.0.diff.clone())
    }
});
record!(Diff(report::Diff) plain [] nested [files: each(FileDiff)] {
    fn patch(&self, py: Python<'_>) -> Vec<u8> {
        py.detach(|| self.0.patch())
    }
});
record!(FileDiff(report::FileDiff) plain [withheld, entangled] nested [change: Change] compared [before, after, modes] {
    #[getter]
    fn before(&self) -> Option<&[u8]> {
        self.0.before()
    }

    #[getter]
    fn after(&self) -> Option<&[u8]> {
        self.0.after()
    }

    #[getter]
    fn modes(&self) -> (Option<u32>, Option<u32>) {
        self.0.modes()
    }

    fn hunks(&self, py: Python<'_>) -> String {
        py.detach(|| self.0.hunks())
    }
});
record!(Contents(report::Contents) plain [path, version] {
    #[getter]
    fn bytes<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &self.0.bytes)
    }

    fn text(&self) -> PyResult<String> {
        self.0.text().map_err(exception)
    }
});
record!(Reply(redraft_agent::Reply) plain [output] nested [outcome: maybe(Outcome)]);
record!(ApprovalRequest(redraft_agent::ApprovalRequest) json plain [tool, arguments, risk, reason]
    nested [flags: each(Flag)]);
record!(Answer(redraft_agent::Answer) plain [text] nested [outcome: maybe(Outcome)] {
    #[getter]
    fn error(&self) -> Option<PyErr> {
        self.0.error.clone().map(exception)
    }
});
record!(Definition(redraft_agent::Definition)
    plain [name, description, schema, risk, destructive, idempotent, open_world] {
    fn to_openai<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &self.0.to_openai())
    }

    fn to_anthropic<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &self.0.to_anthropic())
    }

    fn to_mcp<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &self.0.to_mcp())
    }
});
