use std::{
    ops::RangeInclusive,
    path::Path,
    sync::{Arc, atomic::AtomicBool},
};

use super::{Observation, Transaction, Workspace};
use crate::{
    base::{
        Call, Result,
        approval::Approval,
        call::{Caller, Listener},
        report::{Contents, Diff, Landed, Outcome, SessionInfo, Status, Step, Turn},
    },
    commit::receipts,
    ops::{
        claim, inspect, isolated,
        land::{self, Squash},
        lazy::LazyEdit,
        observe::{self, Observed},
        part::Part,
        sessions,
        undo::{self, Restore, Reversal, Undo},
    },
};

/// A named line of work in one work tree.
///
/// The `with_*` methods give a handle to the same session whose calls carry some context. Handles are cheap.
/// Paths are relative to the workspace's root; an absolute path inside it is fine.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let session = redraft::Workspace::open(&folder)?.session("fix-login")?;
/// let turn = session.with_actor("coder").with_turn("prompt-1");
/// turn.create("login.py", "TRIES = 1\n")?;
/// turn.replace("login.py", "1", "3")?;
/// assert_eq!(session.log()?[1].actor.as_deref(), Some("coder"));
///
/// session.undo_turn(redraft::Undo::new())?;
/// assert!(session.diff()?.files.is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Session {
    pub(crate) workspace: Workspace,
    pub(crate) caller: Caller,
}

/// Labels end up in every commit, so they stay short.
const LABEL_CHARS: usize = 200;

fn label(text: &str) -> Option<String> {
    Some(text.chars().take(LABEL_CHARS).collect()).filter(|_| !text.is_empty())
}

impl Session {
    pub(crate) fn new(workspace: Workspace, name: Option<String>) -> Self {
        Self { workspace, caller: Caller { name, ..Caller::default() } }
    }

    pub(crate) fn with(&self, change: impl FnOnce(&mut Caller)) -> Self {
        let mut changed = self.clone();
        change(&mut changed.caller);
        changed
    }

    fn call(&self) -> Call {
        Call::new(&self.workspace.0, self.caller.clone())
    }

    /// Does `work` as one call.
    pub(crate) fn run<T>(&self, operation: &str, work: impl FnOnce(&Call) -> T) -> T {
        let call = self.call();
        let _span = call.span(operation);
        work(&call)
    }

    /// A handle whose steps name `tool`, unless they name another.
    fn or_tool(&self, tool: &str) -> Self {
        self.with(|caller| _ = caller.tool.get_or_insert_with(|| tool.into()))
    }

    /// The workspace that it belongs to.
    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// Its name, unless this handle follows the [current session](Workspace::current_session).
    pub fn name(&self) -> Option<&str> {
        self.caller.name.as_deref()
    }

    /// A handle whose steps name the tool that made them.
    #[must_use]
    pub fn with_tool(&self, tool: &str) -> Self {
        self.with(|caller| caller.tool = label(tool))
    }

    /// A handle whose steps name who made them.
    #[must_use]
    pub fn with_actor(&self, actor: &str) -> Self {
        self.with(|caller| caller.actor = label(actor))
    }

    /// A handle whose steps belong to one turn, which [`undo_turn`](Self::undo_turn) takes back at once.
    /// `id` goes into the commits, so do not pass the prompt itself.
    #[must_use]
    pub fn with_turn(&self, id: &str) -> Self {
        self.with(|caller| caller.turn = label(id))
    }

    /// A handle whose edit, undo or squash is made once however often it is sent, also across a crash. A repeat
    /// returns the first result, and another request with the same `id` is
    /// [`Code::InvalidInput`](crate::Code::InvalidInput). A refusal does not use an id up, and an empty one is none.
    ///
    /// An id belongs to the work tree and the session's name, and is remembered for seven days, even if the session is
    /// closed and its name used again. So choose ids that never recur, such as a model's call ids or UUIDs.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let session = redraft::Workspace::open(&folder)?.current_session();
    /// let request = session.with_request_id("call-17");
    /// assert_eq!(request.create("a.txt", "one\n")?.commit, request.create("a.txt", "one\n")?.commit);
    /// assert!(request.create("b.txt", "two\n").is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn with_request_id(&self, id: &str) -> Self {
        self.with(|caller| caller.request_id = (!id.is_empty()).then(|| id.into()))
    }

    /// Whether the edit, undo or squash with this [request id](Self::with_request_id) has been made.
    pub fn has_made(&self, request_id: &str) -> Result<bool> {
        self.run("has made", |call| receipts::has_made(call, request_id))
    }

    /// A handle whose sensitive calls, such as reading or writing `.env`, are approved.
    #[must_use]
    pub fn with_approval(&self) -> Self {
        self.with(|caller| caller.approval = Approval::All)
    }

    /// A handle whose calls say what they would do, and write nothing.
    #[must_use]
    pub fn with_dry_run(&self) -> Self {
        self.with(|caller| caller.dry_run = true)
    }

    /// A handle whose [`status`](Self::status), [`diff`](Self::diff) and [`squash`](Self::squash) take every open session
    /// of the work tree as one change.
    #[must_use]
    pub fn with_all_sessions(&self) -> Self {
        self.with(|caller| caller.is_about_all = true)
    }

    /// A handle that gives `listener` what a squash's hooks and check print, as it comes.
    #[must_use]
    pub fn with_output(&self, listener: impl Fn(&[u8]) + Send + Sync + 'static) -> Self {
        self.with(|caller| caller.listener = Some(Listener(Arc::new(listener))))
    }

    /// A handle whose calls write nothing once `is_cancelled` is set, unless they have begun to. They are then
    /// [`Busy`](crate::Code::Busy). A hook or check that is running is waited for.
    #[must_use]
    pub fn with_cancel(&self, is_cancelled: Arc<AtomicBool>) -> Self {
        self.with(|caller| caller.is_cancelled = Some(is_cancelled))
    }

    /// Begins a step of several edits.
    pub fn transaction(&self) -> Transaction {
        Transaction::new(self.call())
    }

    fn step(&self, tool: &str, edit: impl FnOnce(&mut Transaction) -> Result<()>) -> Result<Outcome> {
        self.or_tool(tool).run(tool, |call| {
            let mut transaction = Transaction::new(call.clone());
            edit(&mut transaction)?;
            transaction.0.commit()
        })
    }

    /// Reads a whole file. A secret file, or one with a credential that is not committed, needs
    /// [approval](Self::with_approval).
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Contents> {
        self.run("read", |call| Transaction::new(call.clone()).read(path))
    }

    /// [`Transaction::create`], as a step of its own.
    pub fn create(&self, path: impl AsRef<Path>, content: impl Into<Vec<u8>>) -> Result<Outcome> {
        self.step("create", |transaction| transaction.create(path, content))
    }

    /// [`Transaction::write`], as a step of its own.
    pub fn write(&self, path: impl AsRef<Path>, content: impl Into<Vec<u8>>) -> Result<Outcome> {
        self.step("write", |transaction| transaction.write(path, content))
    }

    /// [`Transaction::replace`], as a step of its own.
    pub fn replace(&self, path: impl AsRef<Path>, old: &str, new: &str) -> Result<Outcome> {
        self.step("replace", |transaction| transaction.replace(path, old, new))
    }

    /// [`Transaction::edit`], as a step of its own.
    pub fn edit(&self, path: impl AsRef<Path>, edit: impl Into<LazyEdit>) -> Result<Outcome> {
        self.step("edit", |transaction| transaction.edit(path, edit))
    }

    /// [`Transaction::delete`], as a step of its own.
    pub fn delete(&self, path: impl AsRef<Path>) -> Result<Outcome> {
        self.step("delete", |transaction| transaction.delete(path))
    }

    /// [`Transaction::rename`], as a step of its own.
    pub fn rename(&self, from: impl AsRef<Path>, to: impl AsRef<Path>) -> Result<Outcome> {
        self.step("move", |transaction| transaction.rename(from, to))
    }

    /// Saves what is on disk, before something else changes it. Reviewers see `description`; the commit does not.
    pub fn observe(&self, description: &str) -> Result<Observation> {
        Observation::begin(self.or_tool("run"), description)
    }

    /// Saves what is on disk now as an outside step, if the shadow branch lacks any of it.
    ///
    /// First it records what the session's interrupted commands changed. A handle without a name uses the session
    /// that [`Self::log`] shows, if that is open.
    pub fn checkpoint(&self) -> Result<Observed> {
        self.run("checkpoint", observe::checkpoint)
    }

    /// The session at a glance, unless it has not started.
    ///
    /// Here and in every call that looks at or takes back history, a handle without a name stands for the current
    /// session or, if that is closed, for the one that wrote last. Looking takes no lock, and writes nothing unless
    /// a crash has left something to recover.
    pub fn info(&self) -> Result<Option<SessionInfo>> {
        self.run("info", inspect::info)
    }

    /// The session's state and the files of its net change.
    pub fn status(&self) -> Result<Status> {
        self.run("status", inspect::status)
    }

    /// Its steps, oldest first; none if it has not started.
    pub fn log(&self) -> Result<Vec<Step>> {
        self.run("log", inspect::log)
    }

    /// One step, and what it changed.
    pub fn show(&self, step: u64) -> Result<(Step, Diff)> {
        self.run("show", |call| inspect::show(call, step))
    }

    /// The net change: the disk against what a rollback to step 0 would leave. So it holds neither other people's
    /// lines, nor edits that they have thrown away, nor what has landed. For a closed session it is the own steps replayed on the base.
    pub fn diff(&self) -> Result<Diff> {
        self.diff_part(Part::new())
    }

    /// The net change of a part: the disk against what it would be without that part.
    pub fn diff_part(&self, part: Part) -> Result<Diff> {
        self.run("diff", |call| inspect::diff(call, &part))
    }

    /// Its [turns](Self::with_turn) that have steps, oldest first.
    pub fn turns(&self) -> Result<Vec<Turn>> {
        self.run("turns", inspect::turns)
    }

    /// Says that a part is not the session's work, so that undo and squash leave it alone.
    ///
    /// No file changes. It is a step, and [`Self::undo`] takes it back.
    pub fn disown(&self, part: Part) -> Result<Outcome> {
        self.or_tool("disown").run("disown", |call| claim::claim(call, &part, false))
    }

    /// Says that other people's uncommitted changes in a part are the session's work. It is a step, as with
    /// [`Self::disown`]. The policy judges each path as if the session wrote it.
    pub fn adopt(&self, part: Part) -> Result<Outcome> {
        self.or_tool("adopt").run("adopt", |call| claim::claim(call, &part, true))
    }

    /// Takes back the latest own step that still stands. Repeating it walks back, as in an editor.
    ///
    /// Lines that someone else wrote stay, even in the same file. If they have reworded the step's lines or built on
    /// them, the error lists those [conflicts](crate::Error::conflicts) and nothing is written.
    pub fn undo(&self, options: Undo) -> Result<Outcome> {
        self.run("undo", |call| undo::reverse(call, Reversal::Undo, &options.0))
    }

    /// Like [`Self::undo`], for every step of the latest [turn](Self::with_turn).
    pub fn undo_turn(&self, options: Undo) -> Result<Outcome> {
        self.run("undo turn", |call| undo::reverse(call, Reversal::Turn, &options.0))
    }

    /// Brings back what the latest undo, rollback or revert took. After a new edit there is nothing to redo.
    pub fn redo(&self, options: Undo) -> Result<Outcome> {
        self.run("redo", |call| undo::reverse(call, Reversal::Redo, &options.0))
    }

    /// Like [`Self::redo`], for the undo, rollback or revert that made `step`, whatever has happened since.
    pub fn redo_step(&self, step: u64, options: Undo) -> Result<Outcome> {
        self.run("redo", |call| undo::reverse(call, Reversal::RedoStep(step), &options.0))
    }

    /// Takes back every own step after `step`. Step 0 is the start of the session, and is no error if it has none yet.
    pub fn rollback(&self, step: u64, options: Restore) -> Result<Outcome> {
        self.run("rollback", |call| undo::reverse(call, Reversal::Rollback(step), &options))
    }

    /// Takes back one own step, and keeps the later ones.
    pub fn revert(&self, step: u64, options: Restore) -> Result<Outcome> {
        self.revert_steps(step..=step, options)
    }

    /// Takes back the own steps among these, and keeps the later ones.
    pub fn revert_steps(&self, steps: RangeInclusive<u64>, options: Restore) -> Result<Outcome> {
        self.run("revert", |call| undo::reverse(call, Reversal::Revert(*steps.start(), *steps.end()), &options))
    }

    /// Takes back the steps of one [turn](Self::turns). If it has none, nothing changes.
    pub fn revert_turn(&self, id: &str, options: Restore) -> Result<Outcome> {
        self.run("revert turn", |call| undo::reverse(call, Reversal::RevertTurn(id), &options))
    }

    /// Merges the session's net change onto a branch's present tip as one commit, and closes the session unless
    /// some of its work is left. A session that has no step yet lands nothing.
    ///
    /// Other people's lines and private files stay out, and what was staged stays staged. The commit hooks and the
    /// signer run as for `git commit`. On an error the branch and the index are as they were, and so is the session,
    /// but for a step with what a hook has formatted.
    pub fn squash(&self, options: Squash) -> Result<Landed> {
        self.run("squash", |call| land::squash(call, &options))
    }

    /// Starts the session at HEAD and makes it the current one. A handle without a name starts a fresh session.
    ///
    /// An open session of that name is [`AlreadyExists`](crate::Code::AlreadyExists). A closed one is kept as
    /// `<name>.<number>`.
    pub fn start(&self) -> Result<SessionInfo> {
        self.run("start", sessions::start)
    }

    /// Like [`Self::start`], in a new linked work tree that is detached at HEAD and has no uncommitted changes.
    ///
    /// The work tree is made at `place`, by default `<top>.sessions/<name>` beside this one. To edit, use
    /// [`Self::in_own_tree`]. A squash lands on the branch that is checked out here, and leaves the work tree.
    pub fn start_isolated(&self, place: Option<&Path>) -> Result<SessionInfo> {
        self.run("start isolated", |call| isolated::start(call, place, false))
    }

    /// Like [`Self::start_isolated`], with a copy of this work tree's uncommitted files, other than ignored ones. They
    /// are not the session's work, and do not land with it.
    pub fn start_isolated_with_changes(&self, place: Option<&Path>) -> Result<SessionInfo> {
        self.run("start isolated", |call| isolated::start(call, place, true))
    }

    /// Makes this open session the work tree's current one. No file changes.
    pub fn switch(&self) -> Result<SessionInfo> {
        self.run("switch", sessions::switch)
    }

    /// Closes the session without landing it. Its files stay as they are, and its history stays reviewable.
    /// To take its changes back too, [roll back](Self::rollback) to step 0 first. One that is already squashed or
    /// dropped stays as it is.
    pub fn discard(&self) -> Result<SessionInfo> {
        self.run("discard", sessions::discard)
    }

    /// Like [`Self::discard`], and removes the session's isolated work tree after a [checkpoint](Self::checkpoint).
    /// Ignored and private files are moved to `<work tree>.saved`, and a [warning](Workspace::take_warnings) says so.
    pub fn discard_and_remove(&self) -> Result<SessionInfo> {
        self.run("discard", isolated::remove)
    }
}
