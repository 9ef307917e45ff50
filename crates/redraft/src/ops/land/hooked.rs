//! Watches a `pre-commit` hook, to land what it stages and to record what it mends.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
};

use redraft_store::{Blob, Filters, Git, Locked, Node, Oid, Reader, RepoPath, State, Step, StepKind, Update, View};

use super::{
    conflict,
    hook_edit::{hooks_own, is_formatting, on_staged_lines},
    plan::Plan,
};
use crate::{
    base::{Call, Result, report::Landed, some_of},
    commit,
    history::{Loader, StoredSession, combine::merge},
    ops::work::Work,
    plan::{ChangeSet, PlannedChange, PolicyGate, PrivacyJudge},
};

/// The tool of the steps that hold what hooks have written.
pub(super) const HOOK_TOOL: &str = "git-hook";

pub(super) struct Watch<'a> {
    call: &'a Call,
    gate: &'a PolicyGate,
    git: &'a Git,
    here: &'a Git,
    /// The disk before the hooks, and the number of the last update then.
    view: View,
    sequence: u64,
    /// The session that takes what they write, and its last turn.
    owner: (StoredSession, Option<String>),
    amended: RefCell<BTreeSet<RepoPath>>,
}

impl<'a> Watch<'a> {
    pub fn begin(
        call: &'a Call,
        gate: &'a PolicyGate,
        (git, here): (&'a Git, &'a Git),
        locked: &Locked<'_>,
        work: &Work,
    ) -> Result<Self> {
        let (view, last) =
            (gate.covering(|coverage| locked.scan(coverage))?, work.steps.iter().rfind(|step| step.is_own()));
        let owner =
            (work.origin(last.map_or(0, |step| step.number)).0.clone(), last.and_then(|step| step.turn.clone()));
        Ok(Self {
            call,
            gate,
            git,
            here,
            view,
            sequence: locked.store().ledger()?.sequence,
            owner,
            amended: RefCell::default(),
        })
    }

    /// What was at `path` before the hooks, if that was saved.
    fn before(&self, reader: &Reader<'_>, path: &RepoPath) -> Result<Option<Node>> {
        Ok(match self.view.get(path)? {
            _ if !self.gate.is_inside(path) || self.view.skip(path)?.is_some() => None,
            Some(entry) if matches!(entry.state(), State::Clean | State::Dirty) => {
                Some(Loader::new(reader).load(path, &entry.saved)?)
            }
            _ => Some(Node::Absent),
        })
    }

    /// The versions that sessions have written since the hooks began, oldest first.
    fn meanwhile(&self, reader: &Reader<'_>) -> Result<BTreeMap<RepoPath, Vec<Node>>> {
        let (store, mut steps) = (reader.store(), Vec::new());
        for name in
            if store.ledger()?.sequence == self.sequence { Vec::new() } else { store.session_names(reader.git())? }
        {
            let stored = StoredSession::load(store, reader.git(), &name)?;
            let Some(stored) = stored.filter(|it| it.is_open() && it.record.tree == store.layout().tree_id()) else {
                continue;
            };
            let newer =
                stored.history(reader)?.map_while(|step| step.ok().filter(|step| step.sequence > self.sequence));
            steps.extend(newer.filter(Step::is_own));
        }
        steps.sort_by_key(|step| step.sequence);
        let mut versions = BTreeMap::<_, Vec<_>>::new();
        for change in steps.into_iter().flat_map(|step| step.changes) {
            versions.entry(change.path).or_default().push(reader.load(&change.after)?);
        }
        Ok(versions)
    }

    /// `tree`, with what the hook itself has changed between the first of these staged trees and the second.
    pub fn amend(&self, tree: Oid, [before, after]: [Oid; 2], landed: &mut Landed) -> Result<Oid> {
        if before == after {
            return Ok(tree);
        }
        let (git, reader, repo) = (self.git, self.call.read()?, self.gate.repo());
        let (mut meanwhile, mut entries, mut unfit) = (self.meanwhile(&reader)?, Vec::new(), Vec::new());
        let mut judge = PrivacyJudge::against(self.gate, self.here, vec![self.here.head()?.commit])?;
        let list = |list: &mut Vec<String>, name: String| list.extend((!list.contains(&name)).then_some(name));
        for (path, staged, now) in
            git.compare(before, after)?.into_iter().filter(|it| !it.1.is_submodule() && !it.2.is_submodule())
        {
            let found = self.before(&reader, &path)?.into_iter().chain(meanwhile.remove(&path).unwrap_or_default());
            let clean = |filters: &mut Filters<'_>, node: Node| filters.clean(&path, &node, &staged);
            let found = found.map(|node| clean(&mut judge.filters, node)).collect::<redraft_store::Result<Vec<_>>>()?;
            let [staged, now, planned] =
                [&staged, &now, &git.entry(tree, &path)?.normalized()].map(|it: &Blob| git.read_entry(it));
            let (staged, now) = (staged?, now?);
            let Some(own) = hooks_own(&staged, &found, &now) else {
                let is_private = judge.clear(&path, &now)?.is_err();
                list(
                    if is_private { &mut landed.private_left_out } else { &mut landed.outside_left_out },
                    repo.name_of(&path),
                );
                continue;
            };
            match merge(&staged, &planned?, &own).map(|node| judge.clear(&path, &node)).transpose()? {
                Some(Ok(cleared)) => entries.push((path, cleared.write(git)?)),
                Some(Err(_)) => list(&mut landed.private_left_out, repo.name_of(&path)),
                None => unfit.push(repo.show(&path)),
            }
        }
        conflict(
            "what the hooks changed does not fit the branch in",
            &unfit,
            "Bring this work tree up to date with the branch.",
        )?;
        self.amended.borrow_mut().extend(entries.iter().map(|entry| entry.0.clone()));
        Ok(git.edit_tree(tree, entries.iter().map(|(path, entry)| (path, entry.clone())))?)
    }

    /// Records what the hooks have written, and says so. A person may have typed meanwhile, so a change that no hook
    /// has staged is unsure unless it only formats a file that was to land.
    pub fn record(&self, plan: &Plan) -> Result<Option<String>> {
        // What they wrote is recorded even if the squash was cancelled meanwhile.
        let locked = self.call.store().lock(self.call.warnings())?;
        let (amended, repo) = (self.amended.borrow(), self.gate.repo());
        let stored = StoredSession::load(locked.store(), locked.git(), &self.owner.0.name)?;
        let is_same = |it: &StoredSession| {
            it.record.id == self.owner.0.record.id && it.record.tree == locked.store().layout().tree_id()
        };
        let Some(stored) = stored.filter(|it| it.is_open() && is_same(it)) else { return Ok(None) };
        let landing = self.git.compare(self.git.tree_of(plan.parent)?, plan.tree(self.git)?)?;
        let landing: BTreeMap<_, _> = landing.into_iter().map(|(path, _, entry)| (path, entry)).collect();
        let (now, meanwhile) = (self.gate.covering(|coverage| locked.scan(coverage))?, self.meanwhile(&locked)?);
        let (mut changes, mut unsure) = (Vec::new(), Vec::new());
        for path in self.view.candidates(&now)?.into_iter().filter(|path| !meanwhile.contains_key(path)) {
            let after =
                locked.store().work_tree().read(&path, self.gate.limits().file_bytes).ok().filter(|it| !it.is_dir());
            let Some((before, after)) = self.before(&locked, &path)?.zip(after).filter(|it| it.0 != it.1) else {
                continue;
            };
            let staged = landing.get(&path).map(|entry| self.git.read_entry(entry)).transpose()?;
            match staged {
                Some(staged) if amended.contains(&path) || is_formatting(&before, &after) => {
                    let after = on_staged_lines(&self.here.filters()?.smudge(&path, &staged)?, &before, &after);
                    changes.extend((before != after).then(|| PlannedChange::new(path, before, after)));
                }
                None if amended.contains(&path) => changes.push(PlannedChange::new(path, before, after)),
                _ => unsure.push(PlannedChange::new(path, before, after)),
            }
        }
        let mut advice = Vec::new();
        for (changes, unsure) in [(changes, false), (unsure, true)].into_iter().filter(|it| !it.0.is_empty()) {
            let paths = some_of(changes.iter().map(|change| repo.show(&change.path)), 10);
            let (kind, turn) = (if unsure { StepKind::Outside } else { StepKind::Edit }, self.owner.1.clone());
            let step = Step { kind, unsure, tool: Some(HOOK_TOOL.into()), turn, observed: true, ..Step::default() };
            let planned = ChangeSet::observed(self.gate.without_questions(), step, Vec::new(), changes);
            let stored = StoredSession::load(locked.store(), locked.git(), &stored.name)?.unwrap_or(stored.clone());
            commit::append(&self.call.for_session(None), &locked, &stored, planned, Update::default(), None)?
                .or_refuse()?;
            advice.push(match unsure {
                false => format!("The hooks changed {paths}, which the next squash takes along."),
                true => format!("{paths} changed while they ran; if that was their doing, `adopt` it."),
            });
        }
        Ok((!advice.is_empty()).then(|| advice.join(" ")))
    }
}
