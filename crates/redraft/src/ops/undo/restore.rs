//! Plans each file's way back.

use redraft_policy::Access;
use redraft_store::{Kind, Node, Reader, RepoPath, Step};

use super::{Restore, conflict::conflict};
use crate::{
    base::{Code, Error, Remedy, Result},
    history::{
        Chain, Selection, StoredSession, Viewed,
        trail::{Link, Trail, check_complete, trails},
    },
    ops::{
        decisions::Decisions,
        part::is_among,
        survey::{Survey, has_markers},
    },
    plan::{Draft, PolicyGate},
};

/// Some steps of a session that are to be taken back.
pub(super) struct Restoring<'a> {
    pub reader: &'a Reader<'a>,
    pub source: &'a StoredSession,
    pub options: &'a Restore,
    pub only: &'a [RepoPath],
    pub selection: Selection<'a>,
    /// The first of them.
    pub floor: u64,
}

/// A file, where it is to be, and what it is to hold there.
struct Way<'c, 'a> {
    chain: &'c Chain<'a>,
    path: &'c RepoPath,
    back: Viewed,
}

impl Restoring<'_> {
    /// `steps` run from the first to be taken back to the tip. Gives whether they had changed any file.
    pub fn plan(&self, draft: &mut Draft, steps: &[Step]) -> Result<bool> {
        check_complete(steps.iter().filter(|step| (self.selection.steps)(step.number)))?;
        match self.plan_with(draft, steps)? {
            Some(had_changes) => Ok(had_changes),
            // What someone has put there may be an earlier version, which only the whole history can tell.
            None => Ok(self.plan_with(draft, &self.source.all_steps(self.reader)?)?.unwrap_or(true)),
        }
    }

    fn is_taken(&self, link: &Link<'_>) -> bool {
        link.step.is_own() && (self.selection.steps)(link.step.number)
    }

    /// `None` if it takes the earlier steps too.
    fn plan_with(&self, draft: &mut Draft, steps: &[Step]) -> Result<Option<bool>> {
        let gate = PolicyGate::load(&draft.call)?;
        let survey = Survey::to_undo(self.reader, &gate, self.source);
        let chains = self.chains(&survey, draft, steps)?;
        let (decisions, mut ways) = (Decisions::new(&gate, &self.options.resolutions), Vec::new());
        let is_whole = steps.first().is_none_or(|step| step.number == 1);
        for chain in &chains {
            let mut back = chain.take_back(self.selection, &|clash| decisions.decide(chain, clash))?;
            if !is_whole && self.is_doubtful(&survey, chain, &back)? {
                return Ok(None);
            }
            if self.options.force && !back.clashes.is_empty() {
                back = chain.origin(self.selection)?.into();
            }
            ways.push(Way { chain, path: chain.name_without(self.selection), back });
        }
        for chain in chains.iter().filter(|chain| !chain.is_undisturbed(self.selection)) {
            if survey.is_stashed(chain, self.selection)? {
                let path = draft.show(chain.path());
                draft.warnings.push(format!(
                    "some of that work on {path} is in Git's stash, and comes back if the stash is applied"
                ));
            }
        }
        let blocked = self.put(draft, &ways)?;
        let clashing = ways.iter().filter(|way| !way.back.clashes.is_empty());
        let conflicts: Vec<_> = clashing
            .clone()
            .flat_map(|way| way.back.clashes.iter().map(|it| decisions.describe(way.chain, it)))
            .collect();
        let stuck: Vec<_> = clashing.map(|way| way.chain).chain(blocked).collect();
        if !stuck.is_empty() {
            return Err(conflict(draft, &stuck, conflicts, self.selection, self.options.force));
        }
        decisions.check_all_used().map(|()| Some(!chains.is_empty()))
    }

    fn is_doubtful(&self, survey: &Survey<'_>, chain: &Chain<'_>, back: &Viewed) -> Result<bool> {
        if chain.is_undisturbed(self.selection) {
            return Ok(has_markers(&back.node));
        }
        Ok(!back.clashes.is_empty()
            || !self.options.resolutions.0.is_empty()
            || chain.count_discarded(self.selection)? > 0
            || survey.base_version(chain.path())?.content() == chain.end()?.content()
            || has_markers(&back.node))
    }

    /// The files at or below the chosen paths that the steps have changed.
    fn chains<'a>(&self, survey: &'a Survey<'a>, draft: &mut Draft, steps: &'a [Step]) -> Result<Vec<Chain<'a>>> {
        let (only, has_lines) = (self.only, !self.selection.lines.is_empty());
        // One end of a move can be taken back alone.
        let is_followed = |link: &Link<'_>| {
            has_lines || !self.is_taken(link) || is_among(link.from, only) == is_among(link.path, only)
        };
        let is_changed = |trail: &Trail<'_>| trail.own().any(|link| self.is_taken(link) || link.step.claim.is_some());
        let mut chains = survey
            .chains(steps, trails(steps, is_followed), self.floor, &is_changed, &mut |path| draft.files.get(path))?;
        chains.retain(|chain| chain.has_any(self.selection));
        let is_at =
            |chain: &Chain<'_>, top: &RepoPath| chain.versions.iter().any(|version| version.path.below(top).is_some());
        for path in only {
            draft.gate.check_place(path)?;
            if !chains.iter().any(|chain| is_at(chain, path)) {
                let (path, hint) = (draft.show(path), "Paths are taken literally.");
                return Err(Error::new(Code::NotFound, format!("those steps did not change {path}"), hint)
                    .or(Remedy::ListSteps)
                    .at(&path));
            }
        }
        // A directory that was made for the file goes with it, if it is then empty.
        let is_around = |chain: &Chain<'_>, path: &RepoPath| chain.trail.is_dir() && path.below(chain.path()).is_some();
        chains.retain(|chain| only.is_empty() || only.iter().any(|path| is_at(chain, path) || is_around(chain, path)));
        chains.sort_by(|a, b| a.path().cmp(b.path()));
        let moves = trails(if only.is_empty() { &[] } else { steps }, |_| true);
        for link in
            moves.iter().flat_map(|trail| &trail.links).filter(|link| !is_followed(link) && is_among(link.path, only))
        {
            let [path, source] = [link.path, link.from].map(|path| draft.show(path));
            let warning = format!("{path} was moved from {source}, which is gone until you take that back too");
            if !draft.warnings.contains(&warning) {
                draft.warnings.push(warning);
            }
        }
        Ok(chains)
    }

    /// Gives the files for which something else is in the way.
    fn put<'c, 'a>(&self, draft: &mut Draft, ways: &[Way<'c, 'a>]) -> Result<Vec<&'c Chain<'a>>> {
        let (mut changing, mut blocked) = (Vec::new(), Vec::new());
        for way in ways.iter().filter(|way| way.back.clashes.is_empty()) {
            let (chain, now) = (way.chain, way.chain.end()?);
            if way.back.node != now || way.path != chain.path() && !now.is_absent() {
                for path in [way.path, chain.path()] {
                    // What the policy could not prevent, it must not keep in place.
                    match chain.trail.is_flagged() {
                        true => draft.gate.check_place(path)?,
                        false => draft.gate.check_forbidden(path, Access::Restore)?,
                    }
                }
                changing.push((way, now));
            }
        }
        // From the inside out, so that each directory is as empty as it will get.
        for (Way { chain, path, back }, now) in changing.iter().rev().filter(|(_, now)| !now.is_absent()) {
            if now.is_dir() == back.node.is_dir() && !back.node.is_absent() && *path == chain.path() {
                continue;
            }
            if !now.is_dir() || draft.files.children(chain.path())?.is_empty() {
                draft.files.put(chain.path(), Node::Absent)?;
            } else if !back.node.is_absent() {
                blocked.push(*chain);
            }
        }
        changing.sort_by_key(|(way, _)| way.path);
        for (Way { chain, path, back }, now) in changing {
            for name in [*path, chain.path()] {
                chain
                    .trail
                    .privacy_to_restore(name)
                    .into_iter()
                    .try_for_each(|why| draft.files.keep_private(name, why))?;
            }
            let there = draft.files.kind(path)?;
            let is_taken = there != Kind::Absent && (*path != chain.path() || now.is_absent() && !back.node.is_dir());
            if back.node.is_absent() || !back.node.is_dir() && there == Kind::Dir && !is_taken {
                continue;
            }
            let obstacle = draft.files.obstacle(path)?;
            if (obstacle.is_some() || is_taken && draft.files.get(path)? != back.node)
                && (!self.options.force || there == Kind::Dir)
            {
                blocked.push(*chain);
                continue;
            }
            if let Some(file) = &obstacle {
                draft.gate.check_forbidden(file, Access::Restore)?;
                draft.files.put(file, Node::Absent)?;
            }
            draft.files.put(path, back.node.clone())?;
        }
        Ok(blocked)
    }
}
