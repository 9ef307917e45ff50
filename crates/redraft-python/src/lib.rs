//! `redraft._native`, the classes of the Python package. `python/redraft/_native.pyi` has their types and manual.
#![cfg(feature = "extension")]

mod calls;
mod edits;
mod events;
mod hooks;
mod observation;
mod options;
mod plugins;
mod record;
mod report;
mod session;
mod shutdown;
mod toolbox;
mod transaction;
mod workspace;

// Python aligns an object to 16 bytes, and pyo3 does not check that this is enough for what a class holds.
const _: () = assert!(
    align_of::<(
        observation::Observation,
        session::Session,
        toolbox::Toolbox,
        transaction::Transaction,
        workspace::Workspace
    )>() <= 16
);

#[pyo3::pymodule(name = "_native")]
mod module {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        hooks::Hooks,
        observation::Observation,
        plugins::MergeRequest,
        report::{
            Answer, ApprovalRequest, BlameLine, Change, Collected, Comment, Contents, Definition, Diff, Entry, Fetched,
            FileDiff, Finding, Flag, Health, Hunk, Landed, Match, Mention, Merge, Observed, Outcome, Proposal,
            Published, Refusal, Reply, SessionInfo, Status, Step, Turn, Uncovered, Why,
        },
        session::Session,
        toolbox::Toolbox,
        transaction::Transaction,
        workspace::Workspace,
    };

    #[pymodule_export]
    #[expect(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `redraft` command, and ends the process.
    #[pyfunction]
    fn _run_command(py: Python<'_>, arguments: Vec<std::ffi::OsString>) {
        py.detach(|| redraft_cli::main(arguments))
    }

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        let py = module.py();
        // Nothing can be imported while the interpreter shuts down, when a `__del__` may still fail in a call.
        py.get_type::<crate::calls::Error>();
        py.import("atexit")?.call_method1("register", (wrap_pyfunction!(crate::shutdown::end_callbacks, module)?,))?;
        crate::events::begin(py)
    }
}
