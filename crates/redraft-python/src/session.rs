#![expect(clippy::too_many_arguments, reason = "they are keyword arguments in Python")]

use std::path::PathBuf;

use pyo3::prelude::*;
use redraft::{Squash, Undo};

use crate::{
    calls::unblocked,
    edits::methods_with_edits,
    observation::Observation,
    options::{Part, Sides, resolved, restore, search, some},
    report::*,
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
        unblocked(py, || edit(&mut step).and_then(|()| step.commit())).map(Outcome::from)
    }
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
            unblocked(py, || self.inner.read(path)).map(Contents::from)
        }

        #[pyo3(signature = (*, turn = false, force = false, resolve = None))]
        fn undo(&self, py: Python<'_>, turn: bool, force: bool, resolve: Sides) -> PyResult<Outcome> {
            let undo = if turn { redraft::Session::undo_turn } else { redraft::Session::undo };
            unblocked(py, || undo(&self.inner, resolved(Undo::new().force(force), resolve, Undo::resolve)?)).map(Outcome::from)
        }

        #[pyo3(signature = (*, force = false, resolve = None))]
        fn redo(&self, py: Python<'_>, force: bool, resolve: Sides) -> PyResult<Outcome> {
            unblocked(py, || self.inner.redo(resolved(Undo::new().force(force), resolve, Undo::resolve)?)).map(Outcome::from)
        }

        #[pyo3(signature = (
            step, *, paths = None, lines = None, if_version = None, from_session = None, force = false, resolve = None
        ))]
        fn rollback(
            &self,
            py: Python<'_>,
            step: u64,
            paths: Option<Vec<PathBuf>>,
            lines: Option<[usize; 2]>,
            if_version: Option<String>,
            from_session: Option<String>,
            force: bool,
            resolve: Sides,
        ) -> PyResult<Outcome> {
            let options = restore(paths, lines, if_version, from_session, force, resolve);
            unblocked(py, || self.inner.rollback(step, options?)).map(Outcome::from)
        }

        #[pyo3(signature = (
            step = None, last = None, *, turn = None,
            paths = None, lines = None, if_version = None, from_session = None, force = false, resolve = None
        ))]
        fn revert(
            &self,
            py: Python<'_>,
            step: Option<u64>,
            last: Option<u64>,
            turn: Option<&str>,
            paths: Option<Vec<PathBuf>>,
            lines: Option<[usize; 2]>,
            if_version: Option<String>,
            from_session: Option<String>,
            force: bool,
            resolve: Sides,
        ) -> PyResult<Outcome> {
            let options = restore(paths, lines, if_version, from_session, force, resolve);
            let reverted = match (step, last, turn) {
                (Some(step), _, None) => unblocked(py, || self.inner.revert_steps(step..=last.unwrap_or(step), options?)),
                (None, None, Some(turn)) => unblocked(py, || self.inner.revert_turn(turn, options?)),
                _ => Err(pyo3::exceptions::PyTypeError::new_err("revert takes either steps or a turn")),
            };
            reverted.map(Outcome::from)
        }

        fn disown(&self, py: Python<'_>, part: Part) -> PyResult<Outcome> {
            unblocked(py, || self.inner.disown(part.build()?)).map(Outcome::from)
        }

        fn adopt(&self, py: Python<'_>, part: Part) -> PyResult<Outcome> {
            unblocked(py, || self.inner.adopt(part.build()?)).map(Outcome::from)
        }

        #[pyo3(signature = (
            message = None, *, branch = None, parts = None, until = None, check = None, keep_open = false,
            by_turn = false, prompts = false, include_outside = false, no_verify = false, resolve = None
        ))]
        fn squash(
            &self,
            py: Python<'_>,
            message: Option<&str>,
            branch: Option<&str>,
            parts: Option<Vec<Part>>,
            until: Option<u64>,
            check: Option<&str>,
            keep_open: bool,
            by_turn: bool,
            prompts: bool,
            include_outside: bool,
            no_verify: bool,
            resolve: Sides,
        ) -> PyResult<Landed> {
            let options = Squash::new().include_outside(include_outside).no_verify(no_verify);
            let options = options.keep_open(keep_open).by_turn(by_turn).prompts(prompts);
            let options = branch.into_iter().fold(message.into_iter().fold(options, Squash::message), Squash::branch);
            let options = until.into_iter().fold(check.into_iter().fold(options, Squash::check), Squash::until);
            let land = || {
                let options = some("parts", parts)?.into_iter().try_fold(options, |all, it| it.build().map(|it| all.part(it)));
                self.inner.squash(resolved(options?, resolve, Squash::resolve)?)
            };
            unblocked(py, land).map(Landed::from)
        }

        fn turns(&self, py: Python<'_>) -> PyResult<Vec<Turn>> {
            unblocked(py, || self.inner.turns()).map(each)
        }

        fn refusals(&self, py: Python<'_>) -> PyResult<Vec<Refusal>> {
            unblocked(py, || self.inner.refusals()).map(each)
        }

        fn blame(&self, py: Python<'_>, path: PathBuf) -> PyResult<Vec<BlameLine>> {
            unblocked(py, || self.inner.blame(path)).map(each)
        }

        fn why(&self, py: Python<'_>, path: PathBuf, line: usize) -> PyResult<Why> {
            unblocked(py, || self.inner.why(path, line)).map(Why::from)
        }

        fn comments(&self, py: Python<'_>) -> PyResult<Vec<Comment>> {
            unblocked(py, || self.inner.comments()).map(each)
        }

        #[pyo3(signature = (path, line, text, *, last_line = None, step = None, removed = false))]
        #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
        fn add_comment(
            &self,
            py: Python<'_>,
            path: PathBuf,
            line: usize,
            text: &str,
            last_line: Option<usize>,
            step: Option<u64>,
            removed: bool,
        ) -> PyResult<Comment> {
            let place = redraft::Place::lines(line..=last_line.unwrap_or(line)).removed(removed);
            let place = step.into_iter().fold(place, redraft::Place::in_step);
            unblocked(py, || self.inner.add_comment(path, place, text)).map(Comment::from)
        }

        fn reopen_comment(&self, py: Python<'_>, id: u64) -> PyResult<Comment> {
            unblocked(py, || self.inner.reopen_comment(id)).map(Comment::from)
        }

        fn edit_comment(&self, py: Python<'_>, id: u64, text: &str) -> PyResult<Comment> {
            unblocked(py, || self.inner.edit_comment(id, text)).map(Comment::from)
        }

        fn delete_comment(&self, py: Python<'_>, id: u64) -> PyResult<()> {
            unblocked(py, || self.inner.delete_comment(id))
        }

        fn resolve_comment(&self, py: Python<'_>, id: u64) -> PyResult<Comment> {
            unblocked(py, || self.inner.resolve_comment(id)).map(Comment::from)
        }

        #[pyo3(signature = (remote = "origin", *, name = None))]
        fn publish(&self, py: Python<'_>, remote: &str, name: Option<&str>) -> PyResult<Published> {
            unblocked(py, || self.inner.publish(remote, name)).map(Published::from)
        }

        #[pyo3(signature = (remote = "origin"))]
        fn publish_notes(&self, py: Python<'_>, remote: &str) -> PyResult<usize> {
            unblocked(py, || self.inner.publish_notes(remote))
        }

        #[pyo3(signature = (remote = "origin"))]
        fn fetch(&self, py: Python<'_>, remote: &str) -> PyResult<Fetched> {
            unblocked(py, || self.inner.fetch(remote)).map(Fetched::from)
        }

        fn stat(&self, py: Python<'_>, path: PathBuf) -> PyResult<Option<Entry>> {
            Ok(unblocked(py, || self.inner.stat(path))?.map(Entry::from))
        }

        #[pyo3(signature = (path = PathBuf::from(".")))]
        fn list(&self, py: Python<'_>, path: PathBuf) -> PyResult<Vec<Entry>> {
            unblocked(py, || self.inner.list(path)).map(each)
        }

        #[pyo3(signature = (pattern, path = None, *, limit = None))]
        fn glob(&self, py: Python<'_>, pattern: &str, path: Option<PathBuf>, limit: Option<usize>) -> PyResult<Vec<String>> {
            unblocked(py, || self.inner.glob(pattern, search(path, None, limit)))
        }

        #[pyo3(signature = (pattern, path = None, *, glob = None, limit = None))]
        fn grep(
            &self,
            py: Python<'_>,
            pattern: &str,
            path: Option<PathBuf>,
            glob: Option<String>,
            limit: Option<usize>,
        ) -> PyResult<Vec<Match>> {
            unblocked(py, || self.inner.grep(pattern, search(path, glob, limit))).map(each)
        }

        fn with_all_sessions(&self) -> Self {
            self.with(self.inner.with_all_sessions())
        }

        fn in_own_tree(&self, py: Python<'_>) -> PyResult<Self> {
            Ok(self.with(unblocked(py, || self.inner.in_own_tree())?))
        }

        fn info(&self, py: Python<'_>) -> PyResult<Option<SessionInfo>> {
            Ok(unblocked(py, || self.inner.info())?.map(SessionInfo::from))
        }

        fn status(&self, py: Python<'_>) -> PyResult<Status> {
            unblocked(py, || self.inner.status()).map(Status::from)
        }

        fn log(&self, py: Python<'_>) -> PyResult<Vec<Step>> {
            Ok(unblocked(py, || self.inner.log())?.into_iter().map(Step::from).collect())
        }

        fn show(&self, py: Python<'_>, step: u64) -> PyResult<(Step, Diff)> {
            unblocked(py, || self.inner.show(step)).map(|(step, diff)| (step.into(), diff.into()))
        }

        #[pyo3(signature = (part = None))]
        fn diff(&self, py: Python<'_>, part: Option<Part>) -> PyResult<Diff> {
            unblocked(py, || self.inner.diff_part(part.map(Part::build).transpose()?.unwrap_or_default())).map(Diff::from)
        }

        fn diff_between(&self, py: Python<'_>, first: u64, second: u64) -> PyResult<Diff> {
            unblocked(py, || self.inner.diff_between(first, second)).map(Diff::from)
        }

        fn start(&self, py: Python<'_>) -> PyResult<SessionInfo> {
            unblocked(py, || self.inner.start()).map(SessionInfo::from)
        }

        #[pyo3(signature = (place = None, *, with_changes = false))]
        fn start_isolated(&self, py: Python<'_>, place: Option<PathBuf>, with_changes: bool) -> PyResult<SessionInfo> {
            let start = if with_changes { redraft::Session::start_isolated_with_changes } else { redraft::Session::start_isolated };
            unblocked(py, || start(&self.inner, place.as_deref())).map(SessionInfo::from)
        }

        fn switch(&self, py: Python<'_>) -> PyResult<SessionInfo> {
            unblocked(py, || self.inner.switch()).map(SessionInfo::from)
        }

        #[pyo3(signature = (*, remove = false))]
        fn discard(&self, py: Python<'_>, remove: bool) -> PyResult<SessionInfo> {
            let discard = if remove { redraft::Session::discard_and_remove } else { redraft::Session::discard };
            unblocked(py, || discard(&self.inner)).map(SessionInfo::from)
        }

        fn checkpoint(&self, py: Python<'_>) -> PyResult<Observed> {
            unblocked(py, || self.inner.checkpoint()).map(Observed::from)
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
