//! Rebuilds a session's own steps on its base, without anyone else's lines, and without those that are gone again.

use std::collections::{BTreeMap, BTreeSet};

use redraft_store::{Blob, Change, Git, Node, Oid, Privacy, Reader, RepoPath, Step, StepKind};

use crate::{
    base::{Code, Error, Result},
    commit::subject,
    history::{
        Selection, StoredSession,
        trail::{Link, Trail, trails},
    },
    ops::survey::Survey,
    plan::{PolicyGate, PrivacyJudge},
};

const BYTES_HELD: usize = 4 << 20;
/// Each step has a tree for every folder above its files.
const STEPS_HELD: u64 = 100;

/// What each step is to set, by its number.
type Entries = BTreeMap<u64, BTreeMap<RepoPath, Blob>>;

pub(super) struct Replay<'a> {
    git: &'a Git,
    stored: &'a StoredSession,
    steps: &'a [Step],
    entries: Entries,
    /// Moves the new objects from memory to the disk.
    flush: &'a dyn Fn() -> Result<()>,
    pub private: BTreeSet<RepoPath>,
}

/// The last commit of a published session.
#[derive(Clone, Copy)]
pub(super) struct Tip {
    pub commit: Option<Oid>,
    pub count: u64,
    /// How many of the session's steps it covers.
    pub covers: u64,
}

/// Whether each side of a link is private as a whole.
fn private_sides(gate: &PolicyGate, link: &Link<'_>) -> [bool; 2] {
    link.sides().map(|(path, saved)| {
        path.is_outside()
            || gate.check_forbidden(path, redraft_policy::Access::Write).is_err()
            || gate.as_stored(link.step, path, saved).is_some_and(|why| why != Privacy::Credential)
    })
}

impl<'a> Replay<'a> {
    pub fn new(
        reader: &'a Reader<'a>,
        gate: &PolicyGate,
        stored: &'a StoredSession,
        steps: &'a [Step],
        flush: &'a dyn Fn() -> Result<()>,
    ) -> Result<Self> {
        let (git, survey) = (reader.git(), Survey::new(reader, gate, stored)?);
        let mut judge = PrivacyJudge::against(gate, git, vec![stored.record.base])?;
        let mut replay = Self { git, stored, steps, entries: Entries::new(), flush, private: BTreeSet::new() };
        // A file that has moved to a private place is deleted where it was.
        let mut trails = trails(steps, |link| private_sides(gate, link) != [false, true]);
        let is_private =
            |trail: &Trail<'_>| !trail.is_dir() && trail.own().any(|link| private_sides(gate, link) != [false; 2]);
        replay.private.extend(trails.extract_if(.., |trail| is_private(trail)).map(|trail| trail.last().path.clone()));
        let chains = survey.of_files(steps, trails, &|_| true)?;
        chains
            .iter()
            .filter(|it| it.own_name().is_some())
            .try_for_each(|it| judge.expect(&it.versions[0].path, &Node::Absent))?;
        let mut held = 0;
        for chain in chains.iter().filter(|chain| chain.has_any(Selection::ALL)) {
            if chain.last().exists() && judge.by_history(&chain.trail, chain.path(), &chain.end()?)?.is_some() {
                replay.private.insert(chain.path().clone());
                continue;
            }
            let (mut name, mut is_there) = (&*chain.versions[0].path, chain.versions[0].exists());
            let staged = chain.stages(|(number, path, node)| {
                judge.expect(path, &node)?;
                let entries = replay.entries.entry(number).or_default();
                if is_there && (name != path || node.content().is_none()) {
                    entries.entry(name.clone()).or_insert(Blob::Absent);
                }
                (name, is_there) = (path, node.content().is_some());
                // A version with a credential is held back until a later one is clean.
                match judge.clear(path, &node)? {
                    _ if !is_there => {}
                    Err(_) => _ = replay.private.insert(path.clone()),
                    Ok(cleared) => {
                        let tracked = git.entry(judge.first_tree(), path)?;
                        let stored = cleared.filtered(|node| judge.filters.clean(path, node, &tracked))?;
                        entries.insert(path.clone(), stored.write(git)?);
                        replay.private.remove(path);
                    }
                }
                held += node.bytes().len();
                if held > BYTES_HELD {
                    held = 0;
                    flush()?;
                }
                Ok(())
            });
            staged?.map_err(|step| inseparable(gate, step, chain.path()))?;
        }
        Ok(replay)
    }

    /// Adds to what has been published: one step for all that has gone since, and then the later steps.
    pub fn append_to(&self, mut tip: Tip) -> Result<Tip> {
        let (git, covered) = (self.git, tip.covers);
        let edit = |tree, entries: &BTreeMap<RepoPath, Blob>| {
            git.edit_tree(tree, entries.iter().map(|(path, it)| (path, it.clone())))
        };
        let mut tree = self
            .entries
            .range(..=covered)
            .try_fold(git.tree_of(self.stored.record.base)?, |tree, it| edit(tree, it.1))?;
        tip = self.commit(
            tip,
            tree,
            Step { kind: StepKind::Revert, time: redraft_store::now(), ..Step::default() },
            covered,
        )?;
        for (number, entries) in self.entries.range(covered + 1..) {
            let Ok(index) = self.steps.binary_search_by_key(number, |step| step.number) else { continue };
            let Step { kind, time, tool, actor, turn, merges, observed, .. } = self.steps[index].clone();
            // What the session has adopted is its own edit to anyone else.
            let kind = if kind == StepKind::Outside { StepKind::Edit } else { kind };
            tree = edit(tree, entries)?;
            tip = self.commit(
                tip,
                tree,
                Step { kind, time, tool, actor, turn, merges, observed, ..Step::default() },
                *number,
            )?;
            (tip.count % STEPS_HELD == STEPS_HELD - 1).then(self.flush).transpose()?;
        }
        Ok(tip)
    }

    fn commit(&self, tip: Tip, tree: Oid, step: Step, covers: u64) -> Result<Tip> {
        let parent = tip.commit.or(self.stored.record.base);
        let changes = self.git.compare(self.git.tree_of(parent)?, tree)?.into_iter();
        let changes: Vec<_> =
            changes.map(|(path, before, after)| Change { path, before: before.into(), after: after.into() }).collect();
        if changes.is_empty() {
            return Ok(tip);
        }
        let mut step = Step {
            number: tip.count + 1,
            parent,
            changes,
            source: Some((self.stored.record.id.clone(), covers)),
            ..step
        };
        // The first subject may name private files, and steps by their old numbers.
        step.subject = format!(
            "{}{}",
            if step.kind == StepKind::Edit { "" } else { "Take back work: " },
            subject::describe(&step)
        );
        Ok(Tip { commit: Some(self.git.write_step(&mut step, tree)?), count: step.number, covers })
    }
}

fn inseparable(gate: &PolicyGate, step: u64, path: &RepoPath) -> Error {
    let path = gate.repo().show(path);
    let message =
        format!("the steps up to {step} changed {path} in lines that the session's base lacks; nothing was sent");
    let hint =
        "Those lines are someone else's. Squash the session here and push the branch, or commit them and start anew.";
    Error::new(Code::Conflict, message, hint).at(&path)
}
