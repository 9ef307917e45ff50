//! Takes a squash's commits through the hooks, the signer and the check.

use std::sync::{Mutex, PoisonError};

use redraft_store::{Git, HookRun, Hooks, Identity, Locked, Oid, RefMove, Update};

use super::{Squash, hooked::Watch, plan::Plan};
use crate::{
    base::{Attempt, Call, Code, Error, Result, report::Landed},
    ops::work::Work,
    plan::PolicyGate,
};

const OUTPUT_KEPT: usize = 16 << 10;

pub(super) struct Committer<'a> {
    call: &'a Call,
    gate: &'a PolicyGate,
    /// Has the new objects, and the settings of the tree where the branch is checked out.
    git: &'a Git,
    /// Where the hooks run.
    here: &'a Git,
    hooks: &'a Hooks<'a>,
    options: &'a Squash,
    identity: Identity,
    watch: Option<Watch<'a>>,
    output: Mutex<Vec<u8>>,
}

impl<'a> Committer<'a> {
    pub fn new(
        call: &'a Call,
        gate: &'a PolicyGate,
        (git, here): (&'a Git, &'a Git),
        hooks: &'a Hooks<'a>,
        options: &'a Squash,
    ) -> Result<Self> {
        Ok(Self {
            call,
            gate,
            git,
            here,
            hooks,
            options,
            identity: git.identity()?,
            watch: None,
            output: Mutex::default(),
        })
    }

    /// Whether it runs other programs, so that the lock must not be held.
    pub fn is_slow(&self) -> bool {
        self.hooks.any_before_commit() || self.git.signs_commits() || self.options.check.is_some()
    }

    /// Saves what is on disk, to tell it from what the hooks write.
    pub fn watch_disk(&mut self, locked: &Locked<'_>, work: &Work) -> Result<()> {
        if self.hooks.runs("pre-commit") {
            self.watch = Some(Watch::begin(self.call, self.gate, (self.git, self.here), locked, work)?);
        }
        Ok(())
    }

    fn listener(&self) -> impl Fn(&[u8]) + Sync {
        let (output, listener) = (&self.output, &self.call.listener);
        move |bytes| {
            listener.iter().for_each(|listener| (listener.0)(bytes));
            let mut output = output.lock().unwrap_or_else(PoisonError::into_inner);
            output.extend_from_slice(bytes);
            let excess = output.len().saturating_sub(OUTPUT_KEPT);
            output.drain(..excess);
        }
    }

    pub fn output(&self) -> String {
        String::from_utf8_lossy(&self.output.lock().unwrap_or_else(PoisonError::into_inner)).into()
    }

    /// Lets other programs read the new objects.
    fn flush(&self) -> Result<()> {
        Attempt::from(self.call.lock()?.try_commit(self.git, Update::default())?).or_refuse()
    }

    /// Gives the commits, oldest first. No ref leads to them yet.
    pub fn make(&self, plan: &Plan, landed: &mut Landed) -> Result<Vec<Oid>> {
        let (git, listener, start) = (self.git, self.listener(), self.git.tree_of(plan.parent)?);
        let run = self.hooks.any_before_commit().then(|| self.hooks.begin(&self.identity, &listener)).transpose()?;
        let (mut made, mut planned, mut last) = (Vec::new(), start, start);
        for commit in &plan.commits {
            // What the hooks made of an earlier commit's files stays, unless this one changes them again.
            let changes = git.compare(std::mem::replace(&mut planned, commit.tree), commit.tree)?;
            let mut tree = git.edit_tree(last, changes.iter().map(|(path, _, after)| (path, after.clone())))?;
            let mut message = git.clean_message(commit.message.as_bytes(), false)?;
            if let Some(run) = &run {
                tree = self.pre_commit(run, start, tree, landed)?;
                message = run.message(&message)?;
            }
            let message = git.clean_message(&message, true)?;
            if message.trim_ascii().is_empty() {
                let code = if run.is_some() { Code::HookFailed } else { Code::InvalidInput };
                return Err(Error::new(
                    code,
                    "nothing is left of the commit message",
                    "Give one that the hooks and commit.cleanup keep.",
                ));
            }
            if std::mem::replace(&mut last, tree) != tree {
                let parent = made.last().copied().or(plan.parent);
                made.push(git.write_encoded_commit(&git.encode_user_commit(
                    tree,
                    parent,
                    &self.identity,
                    &message,
                )?)?);
            }
        }
        if last != planned {
            let repo = self.gate.repo();
            landed.changed_by_hooks = git.compare(planned, last)?.iter().map(|it| repo.name_of(&it.0)).collect();
            let changes = git.compare(start, last)?;
            landed.changes =
                changes.iter().map(|(path, before, after)| repo.change(path, before, after, None, None)).collect();
        }
        if let Some((command, commit)) = self.options.check.as_ref().zip(made.last()) {
            self.flush()?;
            let hint = "Nothing has landed. The check sees only what would be committed, so add what it lacks to the part, or mend the work.";
            let refuse = |ending| Error::new(Code::CheckFailed, format!("the check failed {ending}"), hint);
            self.here.check(*commit, &self.gate.repo().root_key, command, &listener)?.map_err(refuse)?;
        }
        Ok(made)
    }

    /// Has the hooks find the changes from `start` to `tree` staged, and gives that tree with their own changes.
    fn pre_commit(&self, run: &HookRun<'_>, start: Oid, tree: Oid, landed: &mut Landed) -> Result<Oid> {
        let (git, head) = (self.git, self.here.tree_of(self.here.head()?.commit)?);
        let staged =
            git.edit_tree(head, git.compare(start, tree)?.iter().map(|(path, _, after)| (path, after.clone())))?;
        self.flush()?;
        run.stage(staged)?;
        let Some(watch) = &self.watch else { return Ok(tree) };
        let passed = run.pre_commit();
        let amended = run.staged().map_err(Error::from).and_then(|after| watch.amend(tree, [staged, after], landed));
        passed.map_err(Error::from).and(amended)
    }

    /// What the hooks have mended on disk becomes the session's, so that the next squash has it.
    pub fn after_refusal(&self, plan: &Plan, error: Error) -> Error {
        let Some(watch) = &self.watch else { return error };
        match watch.record(plan) {
            Ok(None) => error,
            Ok(Some(advice)) => error.advising(|before| format!("{advice} {before}")),
            Err(cause) => {
                error.advising(|before| format!("What the hooks changed on disk is not recorded ({cause}). {before}"))
            }
        }
    }

    /// Has `reference-transaction` agree to the move that `commit` makes, and tells it how that went.
    pub fn announcing(&self, moved: &RefMove, commit: impl FnOnce() -> Result<Attempt<()>>) -> Result<Attempt<()>> {
        if !self.hooks.runs("reference-transaction") {
            return commit();
        }
        let listener = self.listener();
        let run = self.flush().and_then(|()| Ok(self.hooks.begin(&self.identity, &listener)?))?;
        let result = run.announce("prepared", moved).map_err(Error::from).and_then(|()| commit());
        // Git ignores the hook's status from here on.
        let _ = run.announce(if matches!(result, Ok(Attempt::Done(()))) { "committed" } else { "aborted" }, moved);
        result
    }

    pub fn after_commit(&self) -> redraft_store::Result<()> {
        self.git.hooks(true)?.after_commit(&self.identity, &self.listener())
    }
}
