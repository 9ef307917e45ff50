//! The steps of one session, or of all that are open in a work tree, as one history.

use redraft_store::{Git, Oid, Reader, SessionState, Step};

use super::{committed, copies::judged_steps, survey::Survey};
use crate::{
    base::{Call, Error, Result},
    history::{Chain, StoredSession},
    plan::PolicyGate,
};

pub(crate) struct Work {
    /// At least one, and the oldest first.
    pub sessions: Vec<StoredSession>,
    /// Oldest first. Those of several sessions are numbered anew.
    pub steps: Vec<Step>,
    /// For each of those, the place of its session and its number there.
    origins: Vec<(usize, u64)>,
}

impl Work {
    pub fn of(reader: &Reader<'_>, gate: &PolicyGate, stored: &StoredSession) -> Result<Self> {
        Ok(Self { steps: judged_steps(reader, gate, stored)?, sessions: vec![stored.clone()], origins: Vec::new() })
    }

    /// What a call stands for: the session that it has found, unless it is about all and some are open.
    pub fn for_call(call: &Call, reader: &Reader<'_>, gate: &PolicyGate, found: &StoredSession) -> Result<Self> {
        let (store, git, mut sessions) = (reader.store(), reader.git(), Vec::new());
        for name in if call.is_about_all { store.session_names(git)? } else { Vec::new() } {
            let Some(stored) = StoredSession::load(store, git, &name)? else { continue };
            if stored.record.tree == store.layout().tree_id() {
                let stored = committed::reopened_if_reset(call, reader, stored);
                sessions.extend((stored.is_open() && stored.length(git)? > 0).then_some(stored));
            }
        }
        match sessions.as_slice() {
            [] => Self::of(reader, gate, found),
            [only] => Self::of(reader, gate, only),
            _ => Self::merged(reader, gate, sessions),
        }
    }

    fn merged(reader: &Reader<'_>, gate: &PolicyGate, sessions: Vec<StoredSession>) -> Result<Self> {
        let mut logs = Vec::new();
        for stored in sessions {
            // What one session found of another's work would pass for someone else's.
            logs.push((
                judged_steps(reader, gate, &stored)?
                    .into_iter()
                    .filter(|step| step.is_own() || step.unsure)
                    .collect::<Vec<_>>(),
                stored,
            ));
        }
        logs.sort_by_key(|(steps, stored)| (stored.record.started, steps.first().map(|step| step.sequence)));
        let (logs, sessions): (Vec<_>, Vec<_>) = logs.into_iter().unzip();
        let placed = logs.into_iter().enumerate().flat_map(|(at, steps)| steps.into_iter().map(move |step| (at, step)));
        let mut placed: Vec<_> = placed.collect();
        placed.sort_by_key(|(_, step)| (step.sequence, step.time));
        let origins: Vec<_> = placed.iter().map(|(at, step)| (*at, step.number)).collect();
        let numbered = || (1..).zip(&origins);
        let renumber = |(number, (at, mut step)): (u64, (usize, Step))| {
            let own = || numbered().filter(|(_, it)| it.0 == at).map(|(new, it)| (new, it.1));
            if let Some(range) = &step.reverses {
                let taken: Vec<_> = own().filter(|it| step.takes_back(it.1)).map(|it| it.0).collect();
                let first = own().find(|it| it.1 >= *range.start()).map_or(number, |it| it.0);
                let range = first..=taken.last().copied().unwrap_or(first);
                step.keeps = range.clone().filter(|number| taken.binary_search(number).is_err()).collect();
                step.reverses = Some(range);
            }
            if let Some(claim) = &mut step.claim {
                claim.steps = match claim.steps.is_empty() {
                    true if !claim.is_own => own().map(|it| it.0).collect(),
                    _ => claim.steps.iter().filter_map(|old| Some(own().find(|it| it.1 >= *old)?.0)).collect(),
                };
            }
            Step { number, ..step }
        };
        Ok(Self { steps: (1..).zip(placed).map(renumber).collect(), sessions, origins })
    }

    /// The session whose base and work tree stand for all.
    pub fn lead(&self) -> &StoredSession {
        &self.sessions[0]
    }

    pub fn names(&self) -> Vec<String> {
        self.sessions.iter().map(|stored| stored.name.clone()).collect()
    }

    /// The session that made the step with this number, and the number that it has there.
    pub fn origin(&self, number: u64) -> (&StoredSession, u64) {
        let found = usize::try_from(number.wrapping_sub(1)).ok().and_then(|at| self.origins.get(at));
        found.map_or((self.lead(), number), |(at, number)| (&self.sessions[*at], *number))
    }

    /// Refuses step numbers where they could be any session's.
    pub fn check_numbered(&self) -> Result<()> {
        match self.sessions.len() {
            1 => Ok(()),
            _ => Err(Error::invalid(
                "each session numbers its own steps",
                "Name one session, or choose by turn or path.",
            )),
        }
    }

    /// The tips of the branches that parts of it have landed on, other than `branch`.
    pub fn landed_elsewhere(&self, git: &Git, branch: Option<&str>) -> Result<Vec<Oid>> {
        let landings = self.sessions.iter().flat_map(|stored| &stored.record.landings);
        let names: std::collections::BTreeSet<_> = landings.map(|landing| landing.branch.as_str()).collect();
        names
            .into_iter()
            .filter(|name| Some(*name) != branch)
            .filter_map(|name| git.read_ref(name).transpose())
            .map(|tip| Ok(tip?))
            .collect()
    }

    /// Leaves in `chains` only what has yet to land. A session that is over keeps all, to be reviewed.
    pub fn settle(&self, survey: &Survey<'_>, chains: &mut [Chain<'_>]) -> Result<()> {
        let (git, record) = (survey.loader.reader.git(), &self.lead().record);
        if matches!(record.state, SessionState::Squashed | SessionState::Dropped) {
            return Ok(());
        }
        // What is committed in an isolated work tree is on no branch.
        let is_here = survey.tree.as_ref() == Some(git.layout()) && !record.isolated;
        let head = is_here.then(|| git.head()).transpose()?;
        let mut commits = self.landed_elsewhere(git, head.as_ref().and_then(|head| head.branch.as_deref()))?;
        commits.extend(head.and_then(|head| head.commit));
        commits.into_iter().try_for_each(|commit| survey.settle(chains, git.tree_of(Some(commit))?))
    }
}
