//! Rebuilds a session's own steps on its base, without anyone else's lines.
//!
//! The same steps always give the same commits, so a second publish is a fast-forward of the first.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use redraft_store::{Change, Git, Node, Oid, Privacy, Reader, RepoPath, Saved, Step, StepKind, Version};

use crate::{
    base::{Code, Error, Result},
    commit::subject,
    history::{
        StoredSession, checked_out,
        combine::merge,
        histories,
        moves::{Moves, Removed},
    },
    plan::{PolicyGate, PrivacyJudge},
};

pub(super) struct Replayed {
    pub tip: Option<Oid>,
    pub steps: u64,
    pub private: BTreeSet<RepoPath>,
}

struct Replay<'a> {
    reader: &'a Reader<'a>,
    gate: &'a PolicyGate,
    judge: PrivacyJudge<'a>,
    /// Each path with the own changes so far, as Git would store it. One with a credential is held back from the tree.
    files: HashMap<RepoPath, Node>,
    /// What each step did to those, by path, for a later step to take back.
    done: HashMap<RepoPath, BTreeMap<u64, [Node; 2]>>,
    /// What each version that a step found stands for here.
    found: HashMap<(RepoPath, Version), Node>,
}

impl Replay<'_> {
    fn file(&self, path: &RepoPath) -> Result<Node> {
        let git = self.reader.git();
        let base = || Ok(git.read_entry(&git.entry(self.judge.first_tree(), path)?.normalized())?);
        self.files.get(path).cloned().map_or_else(base, Ok)
    }

    fn stored(&mut self, path: &RepoPath, saved: &Saved) -> Result<Node> {
        let git = self.reader.git();
        let node = match saved.content().and_then(|content| content.blob()) {
            Some(blob) => git.read_entry(&saved.map(|_| blob))?,
            None => {
                let exact = checked_out(self.reader, &mut self.judge.filters, path, saved)?;
                self.judge.filters.clean(path, &exact, &git.entry(self.judge.first_tree(), path)?)?
            }
        };
        Ok(if node.is_dir() { Node::Absent } else { node })
    }

    /// The file after the change, which starts from `source`; `None` if the change cannot be made without other people's lines.
    fn next(&mut self, step: &Step, change: &Change, source: &Change) -> Result<Option<Node>> {
        let path = &change.path;
        // What a reversal puts back may be a person's, so it takes back what was replayed instead.
        if let Some(taken) = step.reverses.clone().filter(|taken| !taken.is_empty()) {
            let mut done = self.done.get(path).into_iter().flat_map(|done| done.range(taken.clone()).rev());
            let now = self.file(path)?;
            return Ok(done.try_fold(now, |now, (_, [before, after])| merge(after, &now, before)));
        }
        if change.after.content().is_none() {
            return Ok(Some(Node::Absent));
        }
        // So may a version that comes back, as after `git stash pop`.
        if let Some(node) = version_key(path, &change.after).and_then(|key| self.found.get(&key)) {
            return Ok(Some(node.content().map_or(Node::Absent, |bytes| change.after.map(|_| bytes.clone()))));
        }
        let (before, after) = (self.stored(&source.path, &source.before)?, self.stored(path, &change.after)?);
        let now = self.file(&source.path)?;
        Ok(match () {
            () if before.is_absent() => Some(after),
            () if now.is_absent() => None,
            () => merge(&before, &now, &after),
        })
    }

    /// The files that `step` removes and that hold other people's lines, with what they held.
    fn removed_with_others<'s>(&mut self, step: &'s Step) -> Result<Vec<(&'s Change, Node)>> {
        let mut removed = Vec::new();
        for change in step.changes.iter().filter(|change| change.after.is_absent()) {
            let own = if self.is_private_path(change) { Node::Absent } else { self.file(&change.path)? };
            if !own.is_absent() {
                let held = self.stored(&change.path, &change.before)?;
                removed.extend((held.bytes() != own.bytes()).then_some((change, held)));
            }
        }
        Ok(removed)
    }

    fn is_private_path(&self, change: &Change) -> bool {
        let reasons = [change.before.privacy(), change.after.privacy()];
        change.path.is_outside()
            || self.gate.check_forbidden(&change.path, redraft_policy::Access::Write).is_err()
            || self.gate.is_secret_name(&change.path)
            || reasons.into_iter().flatten().any(|why| why != Privacy::Credential)
    }
}

fn version_key(path: &RepoPath, saved: &Saved) -> Option<(RepoPath, Version)> {
    Some((path.clone(), saved.content()?.version()?))
}

pub(super) fn own_steps(reader: &Reader<'_>, gate: &PolicyGate, stored: &StoredSession) -> Result<Replayed> {
    let git: &Git = reader.git();
    let judge = PrivacyJudge::against(gate, git, vec![stored.record.base])?;
    let (mut tree, mut parent) = (judge.first_tree(), stored.record.base);
    let mut replay = Replay { reader, gate, judge, files: HashMap::new(), done: HashMap::new(), found: HashMap::new() };
    let mut replayed = Replayed { tip: None, steps: 0, private: BTreeSet::new() };
    let steps = stored.all_steps(reader)?;
    let (histories, moves) = (histories(&steps, &(1..=u64::MAX))?, Moves::of(&steps));
    let is_taken_back = |step: &Step, path: &RepoPath| {
        histories
            .binary_search_by(|history| history.path.cmp(path))
            .is_ok_and(|index| histories[index].is_cancelled(step.number))
    };
    for step in steps.iter().filter(|step| step.is_own()).cloned() {
        let (mut results, with_others) = (Vec::new(), replay.removed_with_others(&step)?);
        let removed = Removed::new(&with_others);
        for change in step.changes.iter().filter(|change| change.before.content().or(change.after.content()).is_some())
        {
            if replay.is_private_path(change) {
                replayed.private.insert(change.path.clone());
                continue;
            }
            let mut source = moves.source_of(&step, change);
            if source.is_none() && change.before.is_absent() && !with_others.is_empty() {
                source = removed.edited_into(&replay.stored(&change.path, &change.after)?).map(|file| file.0);
            }
            let node = match replay.next(&step, change, source.unwrap_or(change))? {
                Some(node) => node,
                None if is_taken_back(&step, &change.path) => continue,
                None => return Err(inseparable(gate, &step, &change.path)),
            };
            replay.judge.expect(&change.path, &node)?;
            results.push((change, node));
        }
        let (mut changes, mut entries) = (Vec::new(), Vec::new());
        for (change, node) in results {
            let path = &change.path;
            let before = replay.file(path)?;
            replay.found.extend(version_key(path, &change.before).map(|key| (key, before.clone())));
            replay.done.entry(path.clone()).or_default().insert(step.number, [before, node.clone()]);
            replay.files.insert(path.clone(), node.clone());
            let shown = replay.judge.filters.smudge(path, &node)?;
            if replay.judge.by_content(path, &shown)?.is_some() {
                replayed.private.insert(path.clone());
                continue;
            }
            replayed.private.remove(path);
            let (old, new) =
                (git.entry(tree, path)?.normalized(), node.try_map(|bytes| git.write_blob(bytes))?.normalized());
            if old != new {
                changes.push(Change { path: path.clone(), before: old.into(), after: new.clone().into() });
                entries.push((path, new));
            }
        }
        if changes.is_empty() {
            continue;
        }
        tree = git.edit_tree(tree, entries)?;
        replayed.steps += 1;
        let Step { kind, time, tool, actor, turn, merges, observed, .. } = step;
        let mut step = Step {
            number: replayed.steps,
            parent,
            kind,
            time,
            tool,
            actor,
            turn,
            merges,
            observed,
            changes,
            ..Step::default()
        };
        // The first subject may name private files, and steps by their old numbers.
        step.subject =
            format!("{}{}", if kind == StepKind::Edit { "" } else { "Take back work: " }, subject::describe(&step));
        parent = Some(git.write_step(&mut step, tree)?);
        replayed.tip = parent;
    }
    Ok(replayed)
}

fn inseparable(gate: &PolicyGate, step: &Step, path: &RepoPath) -> Error {
    let path = gate.repo().show(path);
    let message =
        format!("step {} changed {path} in lines that the session's base lacks; nothing was sent", step.number);
    let hint =
        "Those lines are someone else's. Squash the session here and push the branch, or commit them and start anew.";
    Error::new(Code::Conflict, message, hint).at(&path)
}
