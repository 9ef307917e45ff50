//! Looks at a session: its state, its steps and its diffs.

use redraft_store::{self as stored, Content, Node};
use serde::Serialize;

use super::{Change, Diff, Merge, drop_implied, merges, privacy_of};
use crate::{Code, Error, Result, Session, SessionInfo, Workspace, plan::PolicyGate};

/// What made a step.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StepKind {
    /// The session changed files.
    Edit,
    /// The content was found on disk; someone else wrote it.
    Outside,
    /// [`Session::undo`].
    Undo,
    /// [`Session::redo`].
    Redo,
    /// [`Session::rollback`].
    Rollback,
    /// [`Session::revert`].
    Revert,
}

/// One commit on a session's shadow branch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// Its place in the session, from 1.
    #[serde(rename = "step")]
    pub number: u64,
    /// Its commit.
    pub commit: String,
    /// Whether the session did it, as opposed to finding it on disk.
    pub own: bool,
    /// What made it.
    pub kind: StepKind,
    /// When, in seconds since 1970.
    pub time: i64,
    /// The commit's first line.
    pub subject: String,
    /// The command or tool.
    pub tool: Option<String>,
    /// Who called it.
    pub actor: Option<String>,
    /// The turn that it belongs to.
    pub turn: Option<String>,
    /// What its lazy edits were said to be for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
    /// The command line that it observed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Whether it needed approval, and had it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub approved: bool,
    /// Whether a command or another tool made the change, and Redraft only saw it. It may hold what a person saved
    /// meanwhile.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub observed: bool,
    /// What the policy would have refused of an observed step. A squash judges those paths again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<Flag>,
    /// How each lazy edit was merged.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub merges: Vec<Merge>,
    /// The paths that it changed.
    pub changes: Vec<Change>,
}

/// A path, and the rule of the policy that objects to its change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Flag {
    /// Its path from the root.
    pub path: String,
    /// The rule, as [`Error::rule`] names it.
    pub rule: String,
}

/// A session and its net change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// The session, unless it has not started.
    pub info: Option<SessionInfo>,
    /// The files of its net change.
    pub changes: Vec<Change>,
    /// Those of them in which someone has since altered the session's own lines.
    pub entangled: Vec<String>,
    /// How many requests the policy and the verifier have refused.
    pub refusal_count: usize,
    /// How many commands were not seen to end. The next checkpoint, undo or squash records what changed since.
    pub unfinished_count: usize,
}

impl Workspace {
    pub(crate) fn flags(&self, flags: &[stored::Flag]) -> Vec<Flag> {
        flags.iter().map(|flag| Flag { path: self.name_of(&flag.path), rule: flag.rule.clone() }).collect()
    }

    pub(crate) fn step(&self, step: stored::Step) -> Step {
        let change = |change: &stored::Change| {
            let version = change.after.content().and_then(Content::version);
            self.change(&change.path, &change.before, &change.after, version, privacy_of(change))
        };
        let mut changes = step.changes.iter().map(change).collect();
        drop_implied(&mut changes, |change| change);
        Step {
            number: step.number,
            commit: step.commit.map(String::from).unwrap_or_default(),
            own: step.is_own(),
            kind: match step.kind {
                stored::StepKind::Edit => StepKind::Edit,
                stored::StepKind::Outside => StepKind::Outside,
                stored::StepKind::Undo => StepKind::Undo,
                stored::StepKind::Redo => StepKind::Redo,
                stored::StepKind::Rollback => StepKind::Rollback,
                stored::StepKind::Revert => StepKind::Revert,
            },
            merges: merges(&step),
            time: step.time,
            subject: step.subject,
            tool: step.tool,
            actor: step.actor,
            turn: step.turn,
            // One stored field holds either.
            instructions: step.instructions.clone().filter(|_| !step.observed),
            command: step.instructions.filter(|_| step.observed),
            approved: step.approved,
            observed: step.observed,
            flags: self.flags(&step.flags),
            changes,
        }
    }
}

impl Session {
    /// The session at a glance, unless it has not started.
    ///
    /// Here and in every call that looks at or takes back history, a handle without a name stands for the current
    /// session or, if that is closed, for the one that wrote last.
    pub fn info(&self) -> Result<Option<SessionInfo>> {
        self.find()?.map(|(locked, line)| line.info(locked.store(), locked.git())).transpose()
    }

    /// The session's state and the files of its net change.
    pub fn status(&self) -> Result<Status> {
        let unfinished_count = self.count_abandoned()?;
        let Some((locked, line)) = self.find()? else {
            return Ok(Status {
                info: None,
                changes: Vec::new(),
                entangled: Vec::new(),
                refusal_count: 0,
                unfinished_count,
            });
        };
        let files = line.net_diff(&locked, &PolicyGate::load(self)?)?.files;
        Ok(Status {
            info: Some(line.info(locked.store(), locked.git())?),
            entangled: files.iter().filter(|file| file.entangled).map(|file| file.change.path.clone()).collect(),
            changes: files.into_iter().map(|file| Change { version: None, ..file.change }).collect(),
            unfinished_count,
            refusal_count: self.refusals_of(&line)?.len(),
        })
    }

    /// Its steps, oldest first; none if it has not started.
    pub fn log(&self) -> Result<Vec<Step>> {
        let Some((locked, line)) = self.find()? else { return Ok(Vec::new()) };
        Ok(line.steps_after(&locked, 0)?.into_iter().map(|step| self.workspace.step(step)).collect())
    }

    /// One step, and what it changed.
    pub fn show(&self, step: u64) -> Result<(Step, Diff)> {
        let (locked, line) = self.require()?;
        line.check_step(locked.git(), step)?;
        let found = line.history(&locked)?.find(|found| !found.as_ref().is_ok_and(|found| found.number != step));
        let base = || {
            Error::new(Code::NotFound, "step 0 is the commit that the session started on", "See it with `git show`.")
        };
        let step = found.transpose()?.ok_or_else(base)?;
        let diff = PolicyGate::load(self)?.diff_of_step(&locked, &step)?;
        Ok((self.workspace.step(step), diff))
    }

    /// The net change: the disk against what a rollback to step 0 would leave. So it holds neither other people's
    /// lines nor edits that they have thrown away. For a closed session it is the own steps replayed on the base.
    pub fn diff(&self) -> Result<Diff> {
        self.find()?.map_or(Ok(Diff::default()), |(locked, line)| line.net_diff(&locked, &PolicyGate::load(self)?))
    }
}

/// The difference between the commits of two steps, outside changes included and private versions not.
pub fn diff_steps(session: &Session, from: u64, to: u64) -> Result<Diff> {
    let ((locked, line), gate) = (session.require()?, PolicyGate::load(session)?);
    let git = locked.git();
    line.check_step(git, from.max(to))?;
    let steps = line.steps_after(&locked, from.min(to).saturating_sub(1))?;
    let commit = |number| steps.iter().find(|step| step.number == number).map_or(line.record.base, |step| step.commit);
    let mut files = Vec::new();
    for (path, before, after) in git.compare(git.tree_of(commit(from))?, git.tree_of(commit(to))?)? {
        let privacy = gate.is_secret_name(&path).then_some(stored::Privacy::Secret);
        let (before, after): (Node, Node) = (git.read_entry(&before)?, git.read_entry(&after)?);
        files.push(gate.file_diff(&path, before, after, privacy));
    }
    Ok(Diff::new(files))
}
