//! What a person must be told of a session: changes that may be anyone's, and uncommitted lines that it has removed.

use std::collections::HashSet;

use bstr::ByteSlice;
use redraft_store::{Borrowed, Node, Privacy, RepoPath, Step, StepKind};
use redraft_text::diff;

use super::{
    committed::as_it_stands,
    survey::{Survey, has_markers},
    work::Work,
};
use crate::{
    base::{Call, Result, report::Mention},
    history::{Chain, Selection, StoredSession, trail::Trail},
    plan::{Draft, PolicyGate, text_of},
};

/// So many of the commits since the base are searched for a line that is gone.
const COMMITS_SEARCHED: usize = 20;
const SESSIONS_EXAMINED: usize = 5;

/// A line's letters and digits, which no formatter changes.
fn essence(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|byte| !byte.is_ascii() || byte.is_ascii_alphanumeric()).collect()
}

pub(super) fn lines(node: &Node) -> HashSet<Vec<u8>> {
    text_of(node.bytes()).lines().map(essence).filter(|line| !line.is_empty()).collect()
}

/// Each path that an unsure step changed and that no later one has adopted or disowned, with that step.
pub(crate) fn unsettled(steps: &[Step]) -> Vec<(&Step, &redraft_store::Change)> {
    let withdrawn = crate::history::trail::withdrawn_claims(steps);
    let claims: Vec<_> =
        steps.iter().filter(|step| step.claim.is_some() && !withdrawn.contains(&step.number)).collect();
    let is_settled = |number: u64, path: &RepoPath| {
        claims
            .iter()
            .filter(|it| it.number > number && it.changes.iter().any(|change| change.path == *path))
            .flat_map(|it| &it.claim)
            .any(|claim| claim.steps.is_empty() || claim.steps.contains(&number))
    };
    let changes =
        steps.iter().filter(|step| step.unsure).flat_map(|step| step.changes.iter().map(move |change| (step, change)));
    changes
        .filter(|(step, it)| it.before.content().or(it.after.content()).is_some() && !is_settled(step.number, &it.path))
        .collect()
}

pub(crate) struct Attention<'a> {
    pub survey: &'a Survey<'a>,
    pub gate: &'a PolicyGate,
    pub work: &'a Work,
}

impl<'a> Attention<'a> {
    fn mention(&self, path: &RepoPath, number: u64) -> Mention {
        let (stored, step) = self.work.origin(number);
        Mention { path: self.gate.repo().name_of(path), session: stored.name.clone(), step }
    }

    /// The unsure changes that are still on disk, and not committed.
    pub fn unsure(&self) -> Result<Vec<Mention>> {
        let (survey, mut found) = (self.survey, Vec::new());
        for (step, change) in unsettled(&self.work.steps).into_iter().filter(|_| survey.tree.is_some()) {
            let (now, committed) = (survey.read(&change.path)?, survey.entry(survey.head()?, &change.path)?);
            let is_committed = !committed.is_absent()
                && survey.loader.load(&change.path, &committed.into())?.content() == now.content();
            found.extend(
                (!is_committed && !change.before.describes(&now)).then(|| self.mention(&change.path, step.number)),
            );
        }
        Ok(found)
    }

    /// The steps that have removed lines which were neither the session's nor committed, in the files that are `wanted`.
    pub fn overwritten(&self, wanted: &dyn Fn(&Trail<'a>) -> bool) -> Result<Vec<Mention>> {
        let has_found =
            |trail: &Trail<'_>| trail.links.iter().any(|link| !link.step.is_own() || link.before.privacy().is_some());
        let is_generated = |trail: &Trail<'_>| {
            trail.privacy() == Some(Privacy::Ignored) && self.gate.is_likely_scratch(trail.last().path)
        };
        let mut found = Vec::new();
        for chain in
            self.survey.some(&self.work.steps, &|trail| has_found(trail) && !is_generated(trail) && wanted(trail))?
        {
            let mut lost = self.lost_lines(&chain)?;
            for at in (1..chain.versions.len()).rev().filter(|at| chain.versions[*at].is_own()) {
                let Some(step) = chain.versions[at].step.filter(|_| !lost.is_empty()) else { continue };
                // Each side of a conflict is in a commit or a stash.
                if step.kind != StepKind::Edit || has_markers(&chain.load(at - 1)?) {
                    continue;
                }
                let (before, after, count) = (lines(&chain.load(at - 1)?), lines(&chain.load(at)?), lost.len());
                lost.retain(|line| !before.contains(line) || after.contains(line));
                found.extend((lost.len() < count).then(|| self.mention(&chain.versions[at].path, step.number)));
            }
        }
        Ok(found)
    }

    /// The hunks of a draft that bring such lines back. They are still not a session's.
    pub fn brought_back(&self, draft: &mut Draft) -> Result<Vec<(RepoPath, Vec<Borrowed>)>> {
        let mut found = Vec::new();
        for chain in self.survey.some(&self.work.steps, &|trail| trail.names().any(|it| draft.files.has_changed(it)))? {
            let (lost, change) = (self.lost_lines(&chain)?, draft.files.change(chain.path())?);
            let [old, new] = [&change.before, &change.after].map(|it| diff::lines(it.bytes()));
            let hunks = diff::hunks(&old, &new).into_iter();
            let hunks = hunks.filter(|hunk| new[hunk.new.clone()].iter().any(|line| lost.contains(&essence(line))));
            let borrowed: Vec<_> = hunks.map(|it| Borrowed { lines: it.new, instead: old[it.old].concat() }).collect();
            found.extend((!borrowed.is_empty()).then(|| (change.path.clone(), borrowed)));
        }
        found.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(found)
    }

    fn lost_lines(&self, chain: &Chain<'_>) -> Result<Vec<Vec<u8>>> {
        if chain.is_all_own() {
            return Ok(Vec::new());
        }
        let ([without, now], git, record) =
            (chain.sides(Selection::ALL)?.0, self.survey.loader.reader.git(), &self.work.lead().record);
        let (mut lost, all) =
            (&(&lines(&without) - &lines(&now)) - &lines(&chain.load(0)?), essence(&text_of(now.bytes())));
        // A formatter may have joined it with others, or split it.
        let old = essence(&text_of(without.bytes()));
        lost.retain(|line| all.find_iter(line).count() < old.find_iter(line).count());
        let commits = if lost.is_empty() {
            Vec::new()
        } else {
            git.commits_since(git.head()?.commit, record.base, record.started)?
        };
        for commit in commits.into_iter().take(COMMITS_SEARCHED) {
            let entry = self.survey.entry(git.tree_of(Some(commit))?, chain.path())?;
            lost = &lost - &lines(&chain.checked_out(chain.path(), &entry)?);
        }
        Ok(lost.into_iter().collect())
    }
}

/// This work tree's open sessions that are not among `own`. The lock need not be held, and had better not be.
pub(crate) fn other_sessions(call: &Call, own: &[String]) -> Result<Vec<String>> {
    let (reader, names) = (call.read()?, call.store().open_sessions()?);
    let is_open = |name: &String| {
        let stored = StoredSession::load(reader.store(), reader.git(), name).ok().flatten();
        stored.is_some_and(|stored| as_it_stands(call, &reader, stored).is_open())
    };
    // Of a crowd, it is not worth asking whether someone has committed the work of each.
    let is_crowd = names.len() > SESSIONS_EXAMINED;
    Ok(names.into_iter().filter(|name| !own.contains(name) && (is_crowd || is_open(name))).collect())
}

/// Each path once.
pub(crate) fn paths(mentions: &[Mention]) -> Vec<String> {
    mentions.iter().map(|it| it.path.clone()).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
