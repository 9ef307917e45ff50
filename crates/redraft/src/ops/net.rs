//! A session's net change: the disk against what a rollback to step 0 would leave.

use std::collections::{BTreeMap, BTreeSet};

use redraft_store::{Node, Privacy, Reader, RepoPath};
use redraft_text::lineage::Choice;

use super::{
    part::{Part, is_among},
    survey::Survey,
    work::Work,
};
use crate::{
    base::{Result, report::Diff},
    history::{Chain, Selection, trail::trails},
    plan::{Draft, PlannedChange, PolicyGate, PrivacyJudge},
};

/// How much of a session's work a diff shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    All,
    /// What has yet to land.
    Pending,
}

/// One path's net change, as the work tree would hold both sides.
#[derive(Default)]
struct NetChange {
    sides: [Node; 2],
    privacy: Option<Privacy>,
    /// Whether someone has since altered the session's lines, which are shown as it wrote them.
    is_entangled: bool,
}

/// A closed session's file before and after: the base's version, and that with the session's changes.
pub(super) fn replayed(chain: &Chain<'_>) -> Result<[Node; 2]> {
    let base = chain.load(0)?;
    let landed = chain.onto(&base, false, &|_| None)?;
    // Changes that rest on other people's lines cannot be shown without them.
    if chain.is_untracked() || !landed.clashes.is_empty() && chain.sides(Selection::ALL).is_ok_and(|sides| !sides.1) {
        return Ok(chain.sides(Selection::ALL)?.0);
    }
    let new = if landed.clashes.is_empty() { landed } else { chain.onto(&base, false, &|_| Some(Choice::Session))? };
    Ok([base, new.node])
}

impl Work {
    /// The net change that has yet to land, for people and for `git apply`: as Git would store the files.
    pub(crate) fn net_diff(&self, reader: &Reader<'_>, draft: &mut Draft, part: &Part) -> Result<Diff> {
        let paths = part.locate(draft)?;
        paths.iter().try_for_each(|path| part.check_lines(draft, path))?;
        match self.lead().record.by_hand {
            true => Ok(Diff::default()),
            false => self.diff_of(reader, &draft.gate, (&paths, part), Scope::Pending),
        }
    }

    pub(super) fn diff_of(
        &self,
        reader: &Reader<'_>,
        gate: &PolicyGate,
        (paths, part): (&[RepoPath], &Part),
        scope: Scope,
    ) -> Result<Diff> {
        let (git, numbers) = (reader.git(), part.numbers(reader, self)?);
        let (mut judge, mut files) = (PrivacyJudge::for_leaving(gate, git, self.lead())?, Vec::new());
        let changes = self.net_change(reader, (gate, &mut judge), scope, (paths, numbers, part))?;
        for (path, net) in changes {
            let [before, after] = net.sides.map(|node| if node.is_dir() { Node::Absent } else { node });
            if before == after || !is_among(&path, paths) {
                continue;
            }
            let mut judged = judge.with_reason(&PlannedChange::new(path.clone(), before, after), net.privacy)?;
            if judged.privacy().is_none() {
                let tracked = git.entry(git.tree_of(self.lead().head()?)?, &path)?;
                judged = judged.converted(|node| Ok(judge.filters.clean(&path, node, &tracked)?))?;
            }
            if judged.is_change() {
                let mut file = judged.for_reader();
                file.entangled = net.is_entangled;
                files.push(if judged.privacy().is_some() && !gate.is_approved() { file.withhold() } else { file });
            }
        }
        Ok(Diff::new(files))
    }

    fn net_change(
        &self,
        reader: &Reader<'_>,
        (gate, judge): (&PolicyGate, &mut PrivacyJudge<'_>),
        scope: Scope,
        (paths, numbers, part): (&[RepoPath], Option<BTreeSet<u64>>, &Part),
    ) -> Result<BTreeMap<RepoPath, NetChange>> {
        let (survey, steps) = (Survey::new(reader, gate, self.lead())?, &self.steps);
        let is_meant = |number| numbers.as_ref().is_none_or(|numbers| numbers.contains(&number));
        let selection = Selection { steps: &is_meant, lines: part.lines.as_slice() };
        let mut chains = match &numbers {
            None => survey.all(steps)?,
            Some(numbers) => {
                let wanted = |trail: &crate::history::trail::Trail<'_>| !trail.is_dir() && trail.own().next().is_some();
                let floor = numbers.first().copied().unwrap_or(1);
                survey.chains(steps, trails(steps, |_| true), floor, &wanted, &mut |path| survey.read(path))?
            }
        };
        let mut outgrown = BTreeSet::new();
        for chain in &mut chains {
            if survey.is_outgrown(chain)? {
                chain.forget_end();
                outgrown.insert(chain.path().clone());
            }
        }
        if scope == Scope::Pending {
            self.settle(&survey, &mut chains)?;
        }
        let mut changes = BTreeMap::<_, NetChange>::new();
        for chain in chains.into_iter().filter(|chain| chain.has_any(selection)) {
            let is_replayed =
                survey.tree.is_none() && numbers.is_none() && selection.lines.is_empty() && !chain.is_settled();
            let names = match is_replayed {
                true => [&*chain.versions[0].path, chain.own_name().unwrap_or(&chain.versions[0].path)],
                false => [chain.name_without(selection), chain.path()],
            };
            // A committed credential may have moved with its file, also from a path that is not asked about.
            (names[0] != names[1]).then(|| judge.expect(names[0], &Node::Absent)).transpose()?;
            if !names.iter().any(|name| is_among(name, paths)) {
                continue;
            }
            let (mut sides, is_entangled) =
                if is_replayed { (replayed(&chain)?, false) } else { chain.sides(selection)? };
            let by_history = judge.by_history(&chain.trail, names[1], &sides[1])?;
            // A reviewer must see all that would land.
            let is_whole =
                numbers.is_none() && selection.lines.is_empty() && by_history.is_none() && chain.lands_whole()?;
            if is_whole && (is_replayed || survey.entry(survey.head()?, names[1])?.is_absent()) {
                sides[0] = Node::Absent;
            }
            let stays = !sides[1].is_absent();
            for (side, (name, node)) in names.into_iter().zip(sides).enumerate().filter(|(_, it)| !it.1.is_absent()) {
                let net = changes.entry(name.clone()).or_default();
                let stored = chain.trail.privacy_at(name).filter(|why| *why != Privacy::Credential);
                let why = match name == names[1] {
                    true => by_history.or(stored.filter(|why| !stays || *why == Privacy::Outside)),
                    false => stored,
                };
                net.privacy = Privacy::strongest([net.privacy, why]);
                (net.sides[side], net.is_entangled) =
                    (node, net.is_entangled || is_entangled || outgrown.contains(name));
            }
        }
        Ok(changes)
    }
}
