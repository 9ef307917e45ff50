//! A session's net change: the disk against what a rollback to step 0 would leave.

use std::collections::{BTreeMap, BTreeSet};

use redraft_store::{Node, Privacy, Reader, RepoPath, SessionState};
use redraft_text::lineage::Choice;

use super::{
    part::{Part, is_among},
    survey::Survey,
};
use crate::{
    base::{Result, report::Diff},
    history::{Chain, Selection, StoredSession, trail::trails},
    plan::{Draft, PlannedChange, PolicyGate, PrivacyJudge},
};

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

impl StoredSession {
    /// The net change for people and for `git apply`: as Git would store the files.
    pub(crate) fn net_diff(&self, reader: &Reader<'_>, draft: &mut Draft, part: &Part) -> Result<Diff> {
        let (git, steps, paths) = (reader.git(), self.all_steps(reader)?, part.locate(draft)?);
        paths.iter().try_for_each(|path| part.check_lines(draft, path))?;
        let (gate, numbers) = (&draft.gate, part.numbers(reader, self, &steps)?);
        let mut judge = match self.record.state {
            SessionState::Fetched => PrivacyJudge::against(gate, git, vec![self.record.base])?,
            _ => PrivacyJudge::new(gate, git, self)?,
        };
        let mut files = Vec::new();
        for (path, net) in self.net_change(reader, gate, &steps, (&paths, numbers, part))? {
            let [before, after] = net.sides.map(|node| if node.is_dir() { Node::Absent } else { node });
            if before == after || !is_among(&path, &paths) {
                continue;
            }
            let mut change =
                PlannedChange { path, before, after, privacy: net.privacy.filter(|why| *why != Privacy::Credential) };
            let (why, path) = (PrivacyJudge::judge(gate, Some(&mut judge), &change)?, &change.path);
            if why.is_none() {
                let tracked = git.entry(judge.first_tree(), path)?;
                change.before = judge.filters.clean(path, &change.before, &tracked)?;
                change.after = judge.filters.clean(path, &change.after, &tracked)?;
            }
            if change.before != change.after {
                let mut file = gate.file_diff(path, change.before, change.after, why);
                file.entangled = net.is_entangled;
                files.push(if why.is_some() && !gate.is_approved() { file.withhold() } else { file });
            }
        }
        Ok(Diff::new(files))
    }

    fn net_change(
        &self,
        reader: &Reader<'_>,
        gate: &PolicyGate,
        steps: &[redraft_store::Step],
        (paths, numbers, part): (&[RepoPath], Option<BTreeSet<u64>>, &Part),
    ) -> Result<BTreeMap<RepoPath, NetChange>> {
        let survey = Survey::new(reader, gate, self)?;
        let is_meant = |number| numbers.as_ref().is_none_or(|numbers| numbers.contains(&number));
        let selection = Selection { steps: &is_meant, lines: part.lines.as_slice() };
        let chains = match &numbers {
            None => survey.all(steps)?,
            Some(numbers) => {
                let wanted = |trail: &crate::history::trail::Trail<'_>| !trail.is_dir() && trail.own().next().is_some();
                let floor = numbers.first().copied().unwrap_or(1);
                survey.chains(steps, trails(steps, |_| true), floor, &wanted, &mut |path| survey.read(path))?
            }
        };
        let mut changes = BTreeMap::<_, NetChange>::new();
        for chain in chains.into_iter().filter(|chain| chain.has_any(selection)) {
            let is_replayed = survey.tree.is_none() && numbers.is_none() && selection.lines.is_empty();
            let names = match is_replayed {
                true => [&*chain.versions[0].path, chain.own_name().unwrap_or(&chain.versions[0].path)],
                false => [chain.name_without(selection), chain.path()],
            };
            if !names.iter().any(|name| is_among(name, paths)) {
                continue;
            }
            let (sides, is_entangled) =
                if is_replayed { (replayed(&chain)?, false) } else { chain.sides(selection)? };
            for (side, (name, node)) in names.into_iter().zip(sides).enumerate().filter(|(_, it)| !it.1.is_absent()) {
                let net = changes.entry(name.clone()).or_default();
                let secret = chain.trail.privacy().filter(|why| *why == Privacy::Secret);
                net.privacy = secret.or(net.privacy).or(chain.trail.privacy_at(name));
                (net.sides[side], net.is_entangled) = (node, net.is_entangled || is_entangled);
            }
        }
        Ok(changes)
    }
}
