use napi::bindgen_prelude::{Env, PromiseRaw, Result, ToNapiValue, Unknown};
use napi_derive::napi;

use crate::{
    calls::{optional, parse, promise, switch},
    options::*,
    report::*,
    transaction::{Observation, Transaction},
    workspace::Workspace,
};

/// A named line of work. Each edit is one step. The `with` methods give another handle to the same session.
#[napi]
pub struct Session {
    pub(crate) inner: redraft::Session,
    has_tool: bool,
}

impl Session {
    pub fn new(inner: redraft::Session) -> Self {
        Self { inner, has_tool: false }
    }

    fn with(&self, inner: redraft::Session) -> Self {
        Self { inner, ..*self }
    }

    fn run<'e, T: ToNapiValue + Send + 'static>(
        &self,
        env: &'e Env,
        work: impl FnOnce(&redraft::Session) -> redraft::Result<T> + Send + 'static,
    ) -> Result<PromiseRaw<'e, T>> {
        let session = self.inner.clone();
        promise(env, move || work(&session))
    }

    pub fn apply<'e>(
        &self,
        env: &'e Env,
        tool: &str,
        edit: impl FnOnce(&mut redraft::Transaction) -> redraft::Result<()> + Send + 'static,
    ) -> Result<PromiseRaw<'e, Outcome>> {
        let mut step = if self.has_tool { self.inner.transaction() } else { self.inner.with_tool(tool).transaction() };
        promise(env, move || Ok((&edit(&mut step).and_then(|()| step.commit())?).into()))
    }
}

#[napi]
impl Session {
    #[napi(getter)]
    pub fn workspace(&self) -> Workspace {
        Workspace { inner: self.inner.workspace().clone() }
    }

    /// Its name, unless this handle follows the current session.
    #[napi(getter)]
    pub fn name(&self) -> Option<String> {
        self.inner.name().map(Into::into)
    }

    /// Its steps name the tool that made them.
    #[napi]
    pub fn with_tool(&self, tool: String) -> Session {
        Self { inner: self.inner.with_tool(&tool), has_tool: !tool.is_empty() }
    }

    /// Its steps name who made them.
    #[napi]
    pub fn with_actor(&self, actor: String) -> Session {
        self.with(self.inner.with_actor(&actor))
    }

    /// Its steps belong to one turn. `id` goes into the commits, so do not pass a prompt.
    #[napi]
    pub fn with_turn(&self, id: String) -> Session {
        self.with(self.inner.with_turn(&id))
    }

    /// Its edit, undo or squash is made once however often it is sent.
    #[napi]
    pub fn with_request_id(&self, id: String) -> Session {
        self.with(self.inner.with_request_id(&id))
    }

    /// Its sensitive calls, such as reading or writing `.env`, are approved.
    #[napi]
    pub fn with_approval(&self) -> Session {
        self.with(self.inner.with_approval())
    }

    /// Its calls say what they would do, and write nothing.
    #[napi]
    pub fn with_dry_run(&self) -> Session {
        self.with(self.inner.with_dry_run())
    }

    /// Its `status`, `diff` and `squash` take every open session of the work tree as one change.
    #[napi]
    pub fn with_all_sessions(&self) -> Session {
        self.with(self.inner.with_all_sessions())
    }

    /// Begins a step of several edits.
    #[napi]
    pub fn transaction(&self) -> Transaction {
        Transaction::new(self.inner.transaction())
    }

    /// A handle in the session's own work tree, with this workspace's policy, rules and providers.
    #[napi]
    pub fn in_own_tree<'e>(&self, env: &'e Env) -> Result<PromiseRaw<'e, Session>> {
        let has_tool = self.has_tool;
        self.run(env, move |it| Ok(Self { inner: it.in_own_tree()?, has_tool }))
    }

    /// Reads a whole file. A secret needs approval.
    #[napi]
    pub fn read<'e>(&self, env: &'e Env, path: String) -> Result<PromiseRaw<'e, Contents>> {
        self.run(env, move |it| Ok((&it.read(path)?).into()))
    }

    /// What is at a path, if anything. A link is followed.
    #[napi]
    pub fn stat<'e>(&self, env: &'e Env, path: String) -> Result<PromiseRaw<'e, Option<Entry>>> {
        self.run(env, move |it| Ok(it.stat(path)?.as_ref().map(Into::into)))
    }

    /// What is in a directory, by default the root, less what the policy protects or denies.
    #[napi]
    pub fn list<'e>(&self, env: &'e Env, path: Option<String>) -> Result<PromiseRaw<'e, Vec<Entry>>> {
        self.run(env, move |it| Ok(each(&it.list(path.unwrap_or(".".into()))?)))
    }

    /// The files that match, less the ignored, secret and denied ones.
    #[napi]
    pub fn glob<'e>(
        &self,
        env: &'e Env,
        pattern: String,
        #[napi(ts_arg_type = "SearchOptions")] options: Option<Unknown<'static>>,
    ) -> Result<PromiseRaw<'e, Vec<String>>> {
        let options = optional::<SearchOptions>(env, options)?.build();
        self.run(env, move |it| it.glob(&pattern, options))
    }

    /// The lines that match a regular expression, in the text files that anyone may read.
    #[napi]
    pub fn grep<'e>(
        &self,
        env: &'e Env,
        pattern: String,
        #[napi(ts_arg_type = "SearchOptions")] options: Option<Unknown<'static>>,
    ) -> Result<PromiseRaw<'e, Vec<Match>>> {
        let options = optional::<SearchOptions>(env, options)?.build();
        self.run(env, move |it| Ok(each(&it.grep(&pattern, options)?)))
    }

    /// Takes back the latest own step, or turn. Other people's lines stay.
    #[napi]
    pub fn undo<'e>(
        &self,
        env: &'e Env,
        #[napi(ts_arg_type = "UndoOptions")] options: Option<Unknown<'static>>,
    ) -> Result<PromiseRaw<'e, Outcome>> {
        let options: UndoOptions = optional(env, options)?;
        let undo = if options.turn == Some(true) { redraft::Session::undo_turn } else { redraft::Session::undo };
        self.run(env, move |it| Ok((&undo(it, options.build()?)?).into()))
    }

    /// Brings back what the latest undo, rollback or revert took.
    #[napi]
    pub fn redo<'e>(
        &self,
        env: &'e Env,
        #[napi(ts_arg_type = "Omit<UndoOptions, 'turn'>")] options: Option<Unknown<'static>>,
    ) -> Result<PromiseRaw<'e, Outcome>> {
        let options = optional::<UndoOptions>(env, options)?.build();
        self.run(env, move |it| Ok((&it.redo(options?)?).into()))
    }

    /// Takes back every own step after `step`. Step 0 is the start of the session.
    #[napi]
    pub fn rollback<'e>(
        &self,
        env: &'e Env,
        #[napi(ts_arg_type = "number")] step: Unknown<'static>,
        #[napi(ts_arg_type = "RestoreOptions")] options: Option<Unknown<'static>>,
    ) -> Result<PromiseRaw<'e, Outcome>> {
        let step = parse(env, step)?;
        let options = optional::<RestoreOptions>(env, options)?.build();
        self.run(env, move |it| Ok((&it.rollback(step, options?)?).into()))
    }

    /// Takes back one own step, or those from a first to a last. The later ones stay.
    #[napi]
    pub fn revert<'e>(
        &self,
        env: &'e Env,
        #[napi(ts_arg_type = "number | [number, number]")] steps: Unknown<'static>,
        #[napi(ts_arg_type = "RestoreOptions")] options: Option<Unknown<'static>>,
    ) -> Result<PromiseRaw<'e, Outcome>> {
        let [first, last] = parse(env, steps).map(|step| [step; 2]).or_else(|_| parse(env, steps))?;
        let options = optional::<RestoreOptions>(env, options)?.build();
        self.run(env, move |it| Ok((&it.revert_steps(first..=last, options?)?).into()))
    }

    /// Takes back the steps of one turn.
    #[napi]
    pub fn revert_turn<'e>(
        &self,
        env: &'e Env,
        id: String,
        #[napi(ts_arg_type = "RestoreOptions")] options: Option<Unknown<'static>>,
    ) -> Result<PromiseRaw<'e, Outcome>> {
        let options = optional::<RestoreOptions>(env, options)?.build();
        self.run(env, move |it| Ok((&it.revert_turn(&id, options?)?).into()))
    }

    /// Says that a part is not the session's work. No file changes.
    #[napi]
    pub fn disown<'e>(
        &self,
        env: &'e Env,
        #[napi(ts_arg_type = "Part")] part: Unknown<'static>,
    ) -> Result<PromiseRaw<'e, Outcome>> {
        let part = parse::<Part>(env, part)?.build();
        self.run(env, move |it| Ok((&it.disown(part?)?).into()))
    }

    /// Says that the outside or unsure changes in a part are the session's work.
    #[napi]
    pub fn adopt<'e>(
        &self,
        env: &'e Env,
        #[napi(ts_arg_type = "Part")] part: Unknown<'static>,
    ) -> Result<PromiseRaw<'e, Outcome>> {
        let part = parse::<Part>(env, part)?.build();
        self.run(env, move |it| Ok((&it.adopt(part?)?).into()))
    }

    /// Lands the net change as one commit, and closes the session unless some of its work is left.
    #[napi]
    pub fn squash<'e>(
        &self,
        env: &'e Env,
        message: Option<String>,
        #[napi(ts_arg_type = "SquashOptions")] options: Option<Unknown<'static>>,
    ) -> Result<PromiseRaw<'e, Landed>> {
        let options = optional::<SquashOptions>(env, options)?.build(message);
        self.run(env, move |it| Ok((&it.squash(options?)?).into()))
    }

    /// The session at a glance, unless it has not started.
    #[napi]
    pub fn info<'e>(&self, env: &'e Env) -> Result<PromiseRaw<'e, Option<SessionInfo>>> {
        self.run(env, move |it| Ok(it.info()?.as_ref().map(Into::into)))
    }

    /// Its state and the files of its net change.
    #[napi]
    pub fn status<'e>(&self, env: &'e Env) -> Result<PromiseRaw<'e, Status>> {
        self.run(env, move |it| Ok((&it.status()?).into()))
    }

    /// Its steps, oldest first.
    #[napi]
    pub fn log<'e>(&self, env: &'e Env) -> Result<PromiseRaw<'e, Vec<Step>>> {
        self.run(env, move |it| Ok(each(&it.log()?)))
    }

    /// Its turns that have steps, oldest first.
    #[napi]
    pub fn turns<'e>(&self, env: &'e Env) -> Result<PromiseRaw<'e, Vec<Turn>>> {
        self.run(env, move |it| Ok(each(&it.turns()?)))
    }

    /// One step, and what it changed.
    #[napi]
    pub fn show<'e>(
        &self,
        env: &'e Env,
        #[napi(ts_arg_type = "number")] step: Unknown<'static>,
    ) -> Result<PromiseRaw<'e, Shown>> {
        let step = parse(env, step)?;
        self.run(env, move |it| Ok((&it.show(step)?).into()))
    }

    /// The net change, or that of a part, without other people's lines.
    #[napi]
    pub fn diff<'e>(
        &self,
        env: &'e Env,
        #[napi(ts_arg_type = "Part")] part: Option<Unknown<'static>>,
    ) -> Result<PromiseRaw<'e, Diff>> {
        let part = optional::<Part>(env, part)?.build();
        self.run(env, move |it| Ok((&it.diff_part(part?)?).into()))
    }

    /// The difference between the commits of two steps, outside changes included.
    #[napi]
    pub fn diff_between<'e>(
        &self,
        env: &'e Env,
        #[napi(ts_arg_type = "number")] first: Unknown<'static>,
        #[napi(ts_arg_type = "number")] second: Unknown<'static>,
    ) -> Result<PromiseRaw<'e, Diff>> {
        let (first, second) = (parse(env, first)?, parse(env, second)?);
        self.run(env, move |it| Ok((&it.diff_between(first, second)?).into()))
    }

    /// What the policy and the verifier have refused, oldest first.
    #[napi]
    pub fn refusals<'e>(&self, env: &'e Env) -> Result<PromiseRaw<'e, Vec<Refusal>>> {
        self.run(env, move |it| Ok(each(&it.refusals()?)))
    }

    /// Who wrote each line of a text file.
    #[napi]
    pub fn blame<'e>(&self, env: &'e Env, path: String) -> Result<PromiseRaw<'e, Vec<BlameLine>>> {
        self.run(env, move |it| Ok(each(&it.blame(path)?)))
    }

    /// Who wrote a line, counted from 1, in any session and whether it has landed or not.
    #[napi]
    pub fn why<'e>(
        &self,
        env: &'e Env,
        path: String,
        #[napi(ts_arg_type = "number")] line: Unknown<'static>,
    ) -> Result<PromiseRaw<'e, Why>> {
        let line = parse(env, line)?;
        self.run(env, move |it| Ok((&it.why(path, line)?).into()))
    }

    /// The reviewers' comments, oldest first.
    #[napi]
    pub fn comments<'e>(&self, env: &'e Env) -> Result<PromiseRaw<'e, Vec<Comment>>> {
        self.run(env, move |it| Ok(each(&it.comments()?)))
    }

    /// Leaves a comment for the agent on a line, counted from 1.
    #[napi]
    pub fn add_comment<'e>(
        &self,
        env: &'e Env,
        path: String,
        #[napi(ts_arg_type = "number")] line: Unknown<'static>,
        text: String,
        #[napi(ts_arg_type = "CommentOptions")] options: Option<Unknown<'static>>,
    ) -> Result<PromiseRaw<'e, Comment>> {
        let place = optional::<crate::options::CommentOptions>(env, options)?.build(parse(env, line)?);
        self.run(env, move |it| Ok((&it.add_comment(path, place, &text)?).into()))
    }

    /// Marks a comment as not done.
    #[napi]
    pub fn reopen_comment<'e>(
        &self,
        env: &'e Env,
        #[napi(ts_arg_type = "number")] id: Unknown<'static>,
    ) -> Result<PromiseRaw<'e, Comment>> {
        let id = parse(env, id)?;
        self.run(env, move |it| Ok((&it.reopen_comment(id)?).into()))
    }

    /// Gives a comment another text.
    #[napi]
    pub fn edit_comment<'e>(
        &self,
        env: &'e Env,
        #[napi(ts_arg_type = "number")] id: Unknown<'static>,
        text: String,
    ) -> Result<PromiseRaw<'e, Comment>> {
        let id = parse(env, id)?;
        self.run(env, move |it| Ok((&it.edit_comment(id, &text)?).into()))
    }

    /// Deletes a comment. The others keep their numbers.
    #[napi]
    pub fn delete_comment<'e>(
        &self,
        env: &'e Env,
        #[napi(ts_arg_type = "number")] id: Unknown<'static>,
    ) -> Result<PromiseRaw<'e, ()>> {
        let id = parse(env, id)?;
        self.run(env, move |it| it.delete_comment(id))
    }

    /// Marks a comment as done.
    #[napi]
    pub fn resolve_comment<'e>(
        &self,
        env: &'e Env,
        #[napi(ts_arg_type = "number")] id: Unknown<'static>,
    ) -> Result<PromiseRaw<'e, Comment>> {
        let id = parse(env, id)?;
        self.run(env, move |it| Ok((&it.resolve_comment(id)?).into()))
    }

    /// Pushes its own steps, without other people's lines, private files or prompts.
    #[napi]
    pub fn publish<'e>(&self, env: &'e Env, remote: String, name: Option<String>) -> Result<PromiseRaw<'e, Published>> {
        self.run(env, move |it| Ok((&it.publish(&remote, name.as_deref())?).into()))
    }

    /// Pushes the notes of who wrote the landed lines, and gives how many commits have one.
    #[napi]
    pub fn publish_notes<'e>(&self, env: &'e Env, remote: String) -> Result<PromiseRaw<'e, f64>> {
        self.run(env, move |it| Ok(it.publish_notes(&remote)? as f64))
    }

    /// Fetches the published session of this name or, on a handle without one, all of them.
    #[napi]
    pub fn fetch<'e>(&self, env: &'e Env, remote: String) -> Result<PromiseRaw<'e, Fetched>> {
        self.run(env, move |it| Ok((&it.fetch(&remote)?).into()))
    }

    /// Starts the session at HEAD and makes it the current one.
    #[napi]
    pub fn start<'e>(&self, env: &'e Env) -> Result<PromiseRaw<'e, SessionInfo>> {
        self.run(env, move |it| Ok((&it.start()?).into()))
    }

    /// Like `start`, in a new work tree. `inOwnTree` edits there. `withChanges` copies uncommitted files to it.
    #[napi]
    pub fn start_isolated<'e>(
        &self,
        env: &'e Env,
        place: Option<String>,
        #[napi(ts_arg_type = "{ withChanges?: boolean }")] options: Option<Unknown<'static>>,
    ) -> Result<PromiseRaw<'e, SessionInfo>> {
        let start = if switch(env, options, "withChanges")? {
            redraft::Session::start_isolated_with_changes
        } else {
            redraft::Session::start_isolated
        };
        self.run(env, move |it| Ok((&start(it, place.as_deref().map(AsRef::as_ref))?).into()))
    }

    /// Makes this open session the work tree's current one.
    #[napi]
    pub fn switch<'e>(&self, env: &'e Env) -> Result<PromiseRaw<'e, SessionInfo>> {
        self.run(env, move |it| Ok((&it.switch()?).into()))
    }

    /// Closes the session without landing it. Its files stay as they are, unless `remove` saves and removes its isolated work tree.
    #[napi]
    pub fn discard<'e>(
        &self,
        env: &'e Env,
        #[napi(ts_arg_type = "{ remove?: boolean }")] options: Option<Unknown<'static>>,
    ) -> Result<PromiseRaw<'e, SessionInfo>> {
        let discard = if switch(env, options, "remove")? {
            redraft::Session::discard_and_remove
        } else {
            redraft::Session::discard
        };
        self.run(env, move |it| Ok((&discard(it)?).into()))
    }

    /// Saves what is on disk now as an outside step.
    #[napi]
    pub fn checkpoint<'e>(&self, env: &'e Env) -> Result<PromiseRaw<'e, Observed>> {
        self.run(env, move |it| Ok((&it.checkpoint()?).into()))
    }

    /// Begins to watch the files, so that what a command changes becomes one step.
    #[napi]
    pub fn observe<'e>(&self, env: &'e Env, description: String) -> Result<PromiseRaw<'e, Observation>> {
        self.run(env, move |it| it.observe(&description).map(Observation::new))
    }

    /// Whether the edit, undo or squash with this request id has been made.
    #[napi]
    pub fn has_made<'e>(&self, env: &'e Env, request_id: String) -> Result<PromiseRaw<'e, bool>> {
        self.run(env, move |it| it.has_made(&request_id))
    }
}
