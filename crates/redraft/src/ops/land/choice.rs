//! Narrows a session's chains to what a squash is to take.

use std::{collections::BTreeSet, ops::RangeInclusive};

use redraft_store::{Reader, RepoPath, Step, StepKind};

use super::hooked::HOOK_TOOL;
use crate::{
    base::{Code, Error, Remedy, Result, some_of},
    history::{Chain, Narrowed, Selection, trail::Trail},
    ops::{
        part::{Part, is_among},
        work::Work,
    },
    plan::{Draft, PolicyGate},
};

/// One part, by this work tree's paths and these steps' numbers.
struct Wanted {
    paths: Vec<RepoPath>,
    lines: Option<RangeInclusive<usize>>,
    numbers: Option<BTreeSet<u64>>,
}

/// What the parts ask of one file.
struct Asked {
    numbers: Option<BTreeSet<u64>>,
    lines: Vec<RangeInclusive<usize>>,
}

pub(super) struct Chooser<'a> {
    work: &'a Work,
    gate: &'a PolicyGate,
    /// None stands for everything.
    parts: Vec<Wanted>,
    is_late: &'a dyn Fn(u64) -> bool,
}

pub(super) struct Chosen<'a> {
    pub chains: Vec<Chain<'a>>,
    /// What has yet to land of the files that were left out, or cut.
    pub rest: Vec<Chain<'a>>,
}

/// These steps, with those that only mend them: what has taken them back, and what Git's hooks have made of them.
pub(super) fn with_mendings(steps: &[Step], mut numbers: BTreeSet<u64>) -> BTreeSet<u64> {
    for step in steps.iter().filter(|step| step.is_own()) {
        let is_mending = match &step.reverses {
            Some(range) => numbers.range(range.clone()).any(|number| step.takes_back(*number)),
            None => step.kind != StepKind::Edit || step.tool.as_deref() == Some(HOOK_TOOL),
        };
        numbers.extend(is_mending.then_some(step.number));
    }
    numbers
}

impl Wanted {
    fn names(&self, chain: &Chain<'_>) -> bool {
        is_among(chain.path(), &self.paths) || is_among(chain.name_without(Selection::ALL), &self.paths)
    }
}

impl<'a> Chooser<'a> {
    pub fn new(
        (reader, draft): (&Reader<'_>, &mut Draft),
        (work, gate): (&'a Work, &'a PolicyGate),
        parts: &[Part],
        is_late: &'a dyn Fn(u64) -> bool,
    ) -> Result<Self> {
        let mut wanted = Vec::new();
        for part in parts.iter().filter(|_| !parts.iter().any(Part::is_all)) {
            let paths = part.locate(draft)?;
            if work.lead().is_open() {
                paths.iter().try_for_each(|path| part.check_lines(draft, path))?;
            }
            wanted.push(Wanted { paths, lines: part.lines.clone(), numbers: part.numbers(reader, work)? });
        }
        Ok(Self { work, gate, parts: wanted, is_late })
    }

    pub fn is_part(&self) -> bool {
        !self.parts.is_empty()
    }

    pub fn takes_all(&self) -> bool {
        !self.is_part() && !self.work.steps.iter().any(|step| step.is_own() && (self.is_late)(step.number))
    }

    /// Whether the parts may be about this file. A path that no step names may be one that someone has renamed.
    pub fn may_want(&self) -> impl Fn(&Trail<'_>) -> bool {
        let changed = || self.work.steps.iter().flat_map(|step| &step.changes);
        let is_known = |top: &RepoPath| changed().any(|change| change.path.below(top).is_some());
        let is_any = !self.is_part() || !self.parts.iter().flat_map(|part| &part.paths).all(is_known);
        move |trail| is_any || self.parts.iter().any(|part| trail.names().any(|name| is_among(name, &part.paths)))
    }

    fn asked_of(&self, chain: &Chain<'_>) -> Result<Option<Asked>> {
        let parts: Vec<_> = self.parts.iter().filter(|part| part.names(chain)).collect();
        if !self.is_part() || parts.iter().any(|part| part.lines.is_none() && part.numbers.is_none()) {
            return Ok(Some(Asked { numbers: None, lines: Vec::new() }));
        }
        let Some(first) = parts.first() else { return Ok(None) };
        if parts.iter().all(|part| part.lines.is_none()) {
            let numbers = parts.iter().flat_map(|part| part.numbers.iter().flatten().copied()).collect();
            return Ok(Some(Asked { numbers: Some(numbers), lines: Vec::new() }));
        }
        let lines = parts
            .iter()
            .map(|part| part.lines.clone().filter(|_| part.numbers == first.numbers))
            .collect::<Option<_>>();
        let path = self.gate.repo().show(chain.path());
        let mixed = || {
            Error::invalid(
                format!("the parts choose from {path} both by lines and by steps"),
                "Land them one after the other.",
            )
        };
        Ok(Some(Asked { numbers: first.numbers.clone(), lines: lines.ok_or_else(mixed)? }))
    }

    /// Refuses a part, or a path of one, in which nothing is left to land. `pending` is settled.
    pub fn check_matched(&self, pending: &[Chain<'_>]) -> Result<()> {
        for part in &self.parts {
            let is_meant = |number| part.numbers.as_ref().is_none_or(|numbers| numbers.contains(&number));
            let selection = Selection { steps: &is_meant, lines: part.lines.as_slice() };
            for paths in part.paths.chunks(1).chain(part.paths.is_empty().then_some(&[][..])) {
                let alone = Wanted { paths: paths.into(), lines: None, numbers: None };
                let mut changes = pending.iter().filter(|chain| alone.names(chain)).map(|it| it.changes_by(selection));
                if changes.find(|has| !matches!(has, Ok(false))).transpose()?.is_none() {
                    let place = paths.first().map(|path| format!(" in {}", self.gate.repo().show(path)));
                    let message = format!(
                        "that part holds no change of the session's that is yet to land{}",
                        place.unwrap_or_default()
                    );
                    let hint = "Paths are taken literally, and the session's diff and its turns show what there is.";
                    return Err(Error::new(Code::NotFound, message, hint).or(Remedy::ListSteps));
                }
            }
        }
        Ok(())
    }

    /// `pending` has the same `chains`, settled. Of what the parts ask for, only the steps `within` are taken.
    pub fn choose<'c>(
        &self,
        chains: &[Chain<'c>],
        pending: &[Chain<'c>],
        within: Option<&BTreeSet<u64>>,
    ) -> Result<Chosen<'c>> {
        let mut chosen = Chosen { chains: Vec::new(), rest: Vec::new() };
        for (chain, pending) in chains.iter().zip(pending) {
            let Some(Asked { numbers, lines }) = self.asked_of(pending)? else {
                chosen.rest.push(pending.clone());
                continue;
            };
            let numbers = match (numbers, within) {
                (Some(numbers), Some(within)) => Some(&numbers & within),
                (numbers, within) => numbers.or(within.cloned()),
            };
            let is_among = |numbers: &Option<BTreeSet<u64>>, number| {
                !(self.is_late)(number) && numbers.as_ref().is_none_or(|numbers| numbers.contains(&number))
            };
            if !pending.has_any(Selection { steps: &|number| is_among(&numbers, number), lines: &[] }) {
                chosen.rest.push(pending.clone());
                continue;
            }
            let (numbers, mut chain) = (numbers.map(|it| with_mendings(&self.work.steps, it)), chain.clone());
            match chain.narrow(pending, Selection { steps: &|number| is_among(&numbers, number), lines: &lines })? {
                Narrowed::Whole => {}
                Narrowed::Cut => chosen.rest.push(pending.clone()),
                Narrowed::RestsOn(needed) => return Err(self.rests_on(&chain, needed, !lines.is_empty())),
            }
            chosen.chains.push(chain);
        }
        Ok(chosen)
    }

    fn rests_on(&self, chain: &Chain<'_>, needed: Vec<u64>, is_by_lines: bool) -> Error {
        let name = |number: u64| {
            let (stored, own) = self.work.origin(number);
            let session = (self.work.sessions.len() > 1).then(|| format!(" of {}", stored.name));
            let turn = self.work.steps.iter().find(|step| step.number == number).and_then(|step| step.turn.as_ref());
            format!(
                "step {own}{}{}",
                session.unwrap_or_default(),
                turn.map(|turn| format!(" (turn {turn})")).unwrap_or_default()
            )
        };
        let (needed, path) =
            (some_of(BTreeSet::from_iter(needed).into_iter().map(name), 10), self.gate.repo().show(chain.path()));
        let hint = match is_by_lines {
            true => format!("Add the lines that {needed} changed, or land the whole file."),
            false => format!("Add {needed} to the part, or land that first."),
        };
        Error::new(Code::Conflict, format!("in {path}, that part rests on {needed}, which it leaves out"), hint)
            .at(&path)
    }
}
