//! Works out all that a squash is to commit, before any hook has run.

use std::collections::{BTreeSet, HashMap};

use redraft_store::{Git, Hooks, Oid, Reader, RepoPath, StepKind, Update, printable_name};

use super::{
    Squash,
    checkout::Following,
    choice::{Chooser, with_mendings},
    landing::{Lander, Landing},
    message,
};
use crate::{
    base::{
        Attempt, Call, Code, Error, Remedy, Result,
        approval::Topic,
        done,
        report::{Diff, Landed, SessionState},
        some_of,
    },
    history::{Chain, Selection, trail::Trail, turns::prompt_of},
    ops::{
        attention::{Attention, paths},
        decisions::Decisions,
        hooks,
        notes::Authors,
        survey::Survey,
        work::Work,
    },
    plan::{Draft, PolicyGate},
};

pub(super) struct PlannedCommit {
    pub tree: Oid,
    pub message: String,
}

#[derive(Default)]
pub(super) struct Plan {
    pub parent: Option<Oid>,
    /// Oldest first.
    pub commits: Vec<PlannedCommit>,
    /// Where the branch is checked out.
    pub following: Option<Following>,
    pub authors: HashMap<RepoPath, Authors>,
    /// Whether some of the work stays in the session.
    pub has_rest: bool,
}

impl Plan {
    /// The last tree that was planned, or else the parent's.
    pub fn tree(&self, git: &Git) -> Result<Oid> {
        self.commits.last().map_or_else(|| Ok(git.tree_of(self.parent)?), |commit| Ok(commit.tree))
    }

    /// The parent's tree, the one that was planned, and the one that the hooks have made of it in `tip`.
    pub fn trees(&self, git: &Git, tip: Oid) -> Result<[Oid; 3]> {
        Ok([git.tree_of(self.parent)?, self.tree(git)?, git.tree_of(Some(tip))?])
    }
}

pub(super) struct Planner<'a> {
    pub call: &'a Call,
    pub reader: &'a Reader<'a>,
    pub gate: &'a PolicyGate,
    pub work: &'a Work,
    pub options: &'a Squash,
    pub hooks: &'a Hooks<'a>,
    pub is_late: &'a dyn Fn(u64) -> bool,
}

/// A tree on the way, and the turns that it adds.
type Stage<'a> = (Oid, Vec<&'a str>);

impl Planner<'_> {
    /// `git` takes the new objects, and is where `branch` is checked out if it `is_checked_out`.
    pub fn plan(&self, git: &Git, is_checked_out: bool, branch: &str) -> Result<Attempt<(Plan, Landed)>> {
        let Self { call, reader, gate, work, options, .. } = *self;
        let (survey, decisions) = (Survey::new(reader, gate, work.lead())?, Decisions::new(gate, &options.resolutions));
        let chooser = Chooser::new((reader, &mut Draft::new(call)?), (work, gate), &options.parts, self.is_late)?;
        let (may_want, used, top) = (chooser.may_want(), self.hooks.files_used(), &reader.store().layout().top);
        let is_read = |trail: &Trail<'_>| may_want(trail) || used.includes(&top.join(trail.last().path.to_path()));
        let mut chains = survey.some(&work.steps, &is_read)?;
        for tip in work.landed_elsewhere(git, Some(branch))? {
            survey.settle(&mut chains, git.tree_of(Some(tip))?)?;
        }
        let target = git.tree_of(git.read_ref(branch)?)?;
        let mut pending = if chooser.takes_all() && !options.by_turn { Vec::new() } else { chains.clone() };
        survey.settle(&mut pending, target)?;
        chooser.check_matched(&pending)?;
        let chosen = (!chooser.takes_all()).then(|| chooser.choose(&chains, &pending, None)).transpose()?;
        let taken = chosen.as_ref().map_or(&chains, |chosen| &chosen.chains);

        let lander = Lander { survey: &survey, gate, stored: work.lead(), decisions: &decisions, options };
        let mut shown = Diff::default();
        let attempt = gate.asking(|| {
            let landing = lander.plan(git, taken, branch)?;
            let landed = landing.report(gate, work, branch);
            let mut stages = Vec::new();
            if !landing.files.is_empty() {
                let paths: Vec<_> = landing.files.iter().map(|file| &file.path).collect();
                hooks::check_written(&survey, gate, self.hooks, &chains, &paths)?;
                stages = match options.by_turn {
                    true => self.by_turn(&lander, git, (&chooser, &chains, &pending), (&landing, branch))?,
                    false => vec![(landing.tree, Vec::new())],
                };
                call.asks_to_land.then(|| self.ask_to_land(&landed, &landing)).transpose()?;
            }
            if gate.has_questions() && gate.approval.can_ask() {
                shown = landing.diff(gate, git)?;
            }
            Ok((landing, stages, landed))
        })?;
        let (landing, stages, mut landed) = match attempt {
            Attempt::NeedsApproval(question) => return question.showing(|| Ok(shown)).map(Attempt::NeedsApproval),
            other => done!(other),
        };
        let attention = Attention { survey: &survey, gate, work };
        (landed.unsure_steps, landed.overwritten_steps) = (attention.unsure()?, attention.overwritten(&is_read)?);
        (landed.unsure, landed.overwritten) = (paths(&landed.unsure_steps), paths(&landed.overwritten_steps));
        let mut plan = Plan { parent: landing.parent, commits: self.commits(git, target, stages)?, ..Plan::default() };
        if is_checked_out && !plan.commits.is_empty() {
            let following = plan.following.insert(Following::plan(&lander, git, &landing)?);
            // What is in the way is better known before the hooks than after.
            following.apply(gate, git, [target, landing.tree, landing.tree], &mut Update::default())?;
        }
        decisions.check_all_used()?;
        if plan.commits.is_empty() {
            let branch = &landed.branch;
            landed.warnings.push(match work.lead().is_resumed {
                true => format!("there is nothing to land on {branch}: the session's work has been committed"),
                false => format!("there is nothing to land on {branch}, so the session stays open"),
            });
            landed.state = if work.lead().is_resumed { SessionState::Squashed } else { landed.state };
        } else if call.dry_run {
            landed.patch = Some(String::from_utf8_lossy(&landing.diff(gate, git)?.patch()).into());
        } else {
            if let Some(chosen) = &chosen {
                plan.has_rest =
                    survey.has_work_left(&chosen.rest)? || self.has_work_besides(&survey, &is_read, target)?;
            }
            let noted = landing.files.iter().filter(|file| gate.keeps_notes() && !file.after.is_absent());
            Chain::trace_ahead(noted.clone().map(|file| file.chain));
            for file in noted {
                let Some(mut authors) = Authors::of(file.chain, work)? else { continue };
                authors.planned = self.hooks.runs("pre-commit").then(|| git.read_entry(&file.after)).transpose()?;
                plan.authors.insert(file.path.clone(), authors);
            }
        }
        Ok(Attempt::Done((plan, landed)))
    }

    /// Whether any of the files that were not read has work left. The last to be changed usually tells.
    fn has_work_besides<'s>(
        &'s self,
        survey: &'s Survey<'s>,
        is_read: &dyn Fn(&Trail<'_>) -> bool,
        target: Oid,
    ) -> Result<bool> {
        let (git, steps) = (self.reader.git(), &self.work.steps);
        for floor in [steps.iter().rev().nth(8).map_or(0, |step| step.number), 0] {
            let mut chains = survey.some(steps, &|trail| !is_read(trail) && trail.last().step.number > floor)?;
            let tips = self.work.landed_elsewhere(git, None)?.into_iter().map(|tip| git.tree_of(Some(tip)));
            tips.chain([Ok(target)]).try_for_each(|tree| survey.settle(&mut chains, tree?))?;
            if survey.has_work_left(&chains)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The steps of each turn, in order. Those that have none go together as long as they follow each other.
    fn turns(&self) -> Vec<(Option<&str>, BTreeSet<u64>)> {
        let mut turns: Vec<(Option<&str>, BTreeSet<u64>)> = Vec::new();
        for step in self.work.steps.iter().filter(|step| step.kind == StepKind::Edit) {
            let turn = step.turn.as_deref();
            match turns.iter().rposition(|it| it.0 == turn).filter(|at| turn.is_some() || at + 1 == turns.len()) {
                Some(at) => _ = turns[at].1.insert(step.number),
                None => turns.push((turn, [step.number].into())),
            }
        }
        turns
    }

    /// A tree for each turn that has lines left. One that cannot stand without a later turn goes with that.
    fn by_turn<'c>(
        &self,
        lander: &Lander<'_>,
        git: &Git,
        (chooser, chains, pending): (&Chooser<'_>, &[Chain<'c>], &[Chain<'c>]),
        (whole, branch): (&Landing<'_>, &str),
    ) -> Result<Vec<Stage<'_>>> {
        // A file that came and went is in no commit.
        let lands = |chain: &Chain<'_>| whole.files.iter().any(|file| file.chain.trail.is_same(&chain.trail));
        let (chains, pending): (Vec<_>, Vec<_>) =
            chains.iter().cloned().zip(pending.iter().cloned()).filter(|it| lands(&it.0)).unzip();
        let (mut stages, mut within, mut turns) = (Vec::<Stage<'_>>::new(), BTreeSet::new(), Vec::new());
        for (turn, numbers) in self.turns() {
            within.extend(&numbers);
            let numbers = with_mendings(&self.work.steps, numbers);
            let selection = Selection { steps: &|number| numbers.contains(&number), lines: &[] };
            if pending
                .iter()
                .map(|chain| chain.changes_by(selection))
                .find(|has| !matches!(has, Ok(false)))
                .transpose()?
                .is_none()
            {
                continue;
            }
            turns.extend(turn);
            let chosen = chooser.choose(&chains, &pending, Some(&within));
            match chosen.and_then(|chosen| Ok(lander.plan(git, &chosen.chains, branch)?.tree)) {
                Ok(tree) if tree == stages.last().map_or(git.tree_of(whole.parent)?, |stage| stage.0) => turns.clear(),
                Ok(tree) => stages.push((tree, std::mem::take(&mut turns))),
                Err(error) if error.code().is_fault() => return Err(error),
                Err(_) => {}
            }
        }
        match stages.last_mut() {
            Some(last) if turns.is_empty() || last.0 == whole.tree => last.0 = whole.tree,
            _ => stages.push((whole.tree, turns)),
        }
        Ok(stages)
    }

    fn commits(&self, git: &Git, mut last: Oid, stages: Vec<Stage<'_>>) -> Result<Vec<PlannedCommit>> {
        let commit = |(tree, turns): Stage<'_>| {
            let paths: Vec<_> =
                git.compare(std::mem::replace(&mut last, tree), tree)?.into_iter().map(|it| it.0).collect();
            let prompts =
                turns.iter().filter(|_| self.options.prompts).filter_map(|turn| prompt_of(self.call.store(), turn));
            let (given, prompts) = (self.options.message.as_deref(), prompts.collect::<Vec<_>>());
            Ok(PlannedCommit {
                tree,
                message: message::compose(self.gate.repo(), given, &paths, &self.work.names(), &prompts),
            })
        };
        stages.into_iter().map(commit).collect()
    }

    /// The question is about this very tree, so a yes covers nothing else.
    fn ask_to_land(&self, landed: &Landed, landing: &Landing<'_>) -> Result<()> {
        const PATHS_SHOWN: usize = 30;
        let Landed { session, branch, .. } = landed;
        let last = self.work.steps.iter().rfind(|step| !(self.is_late)(step.number));
        let step =
            last.map(|step| format!("{} ({:.10})", step.number, step.commit.map(String::from).unwrap_or_default()));
        let paths = some_of(landed.changes.iter().map(|change| printable_name(change.path.as_bytes())), PATHS_SHOWN);
        let message = format!(
            "a squash of {session} up to step {} commits {paths} to {branch}, and needs approval",
            step.unwrap_or_default()
        );
        let files = landing.files.iter().map(|file| (file.path.clone(), file.after.content().copied())).collect();
        let topic = Topic::Landing {
            session: session.clone(),
            tip: last.and_then(|step| step.commit),
            branch: branch.clone(),
            files,
        };
        self.gate.ask(topic, Error::new(Code::ApprovalRequired, message, "").or(Remedy::Approve))
    }
}
