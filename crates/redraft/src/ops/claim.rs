//! Disowning and adopting: steps that change no file, and say whose some changes are.

use std::{collections::BTreeSet, ops::RangeInclusive};

use redraft_policy::Access;
use redraft_store::{Claim, Node, RepoPath, State, Step, Update};
use redraft_text::{diff, lineage};

use super::{
    attention::unsettled,
    observe::catch_up,
    part::{Part, is_among},
    survey::Survey,
    work::Work,
};
use crate::{
    base::{Attempt, Call, Code, Error, Remedy, Result, done, drive, report::Outcome, some_of},
    commit::{self, receipts::Request},
    history::{Selection, as_shown, refusals::record_refusal, session_to_write},
    plan::{ChangeSet, Draft, PlannedChange},
};

/// A file that a claim is about; the lines that its hunks touch, unless it is meant whole; and the file without them.
type Claimed = (RepoPath, Vec<RangeInclusive<usize>>, Node);

struct Claiming<'a> {
    survey: &'a Survey<'a>,
    steps: &'a [Step],
    paths: &'a [RepoPath],
    numbers: Option<&'a BTreeSet<u64>>,
    lines: &'a [RangeInclusive<usize>],
}

/// Says that `part` is the session's work, or that it is not.
pub(crate) fn claim(call: &Call, part: &Part, is_own: bool) -> Result<Outcome> {
    let verb = if is_own { "adopt" } else { "disown" };
    if part.is_all() {
        return Err(Error::invalid(format!("there is nothing chosen to {verb}"), "Name paths, steps or a turn."));
    }
    let request = part.request(call, verb);
    call.await_update()?;
    if let Some(first) = request.first_result(call, None)? {
        return Ok(first);
    }
    catch_up(call)?;
    let call = &as_shown(call)?;
    super::committed::refresh(call);
    drive(|| call.planning(|| attempt(call, part, is_own, &request))).map_err(|error| record_refusal(call, error))
}

fn attempt(call: &Call, part: &Part, is_own: bool, request: &Request) -> Result<Attempt<Outcome>> {
    let opened = call.open()?;
    if let Some(first) = request.first_result(call, Some(&opened))? {
        return Ok(Attempt::Done(first));
    }
    let stored = session_to_write(call, opened.git())?;
    stored.check_writable(opened.store(), opened.git())?;
    let mut draft = Draft::new(call)?;
    let work = Work::of(&opened, &draft.gate, &stored)?;
    let (paths, numbers) = (part.locate(&draft)?, part.numbers(&opened, &work)?);
    paths.iter().try_for_each(|path| draft.gate.check_place(path).and_then(|()| part.check_lines(&mut draft, path)))?;
    let survey = Survey::new(&opened, &draft.gate, &stored)?;
    let claiming = Claiming {
        survey: &survey,
        steps: &work.steps,
        paths: &paths,
        numbers: numbers.as_ref(),
        lines: part.lines.as_slice(),
    };
    let mut files = if is_own { claiming.others_changes(&draft)? } else { claiming.own_changes()? };
    let unsure = claiming.unsure_changes(&draft)?;
    // An unsure change is claimed whole, and alone: other lines in its file are known to be someone else's.
    let numbers = match is_own && !unsure.is_empty() && part.lines.is_none() {
        true => {
            files.retain(|file| numbers.is_some() && unsure.iter().all(|it| it.1.0 != file.0));
            numbers.or_else(|| Some(unsure.iter().map(|it| it.0).collect()))
        }
        false => numbers,
    };
    files.extend(unsure.into_iter().map(|it| it.1).filter(|_| part.lines.is_none()));
    drop(survey);
    files.sort_by(|a, b| a.0.cmp(&b.0));
    files.dedup_by(|a, b| a.0 == b.0);
    if files.is_empty() {
        let whose = if is_own { "uncommitted change by anyone else" } else { "change of the session's" };
        return Err(Error::new(Code::NotFound, format!("that part holds no {whose}"), "Paths are taken literally.")
            .or(Remedy::ListSteps));
    }
    let mut changes = Vec::new();
    for (path, _, without) in &files {
        let node = draft.files.get(path)?;
        // What the session takes for its own must be something that it could have written.
        let access = if node.is_absent() { Access::Remove } else { Access::Write };
        done!(draft.gate.asking(|| if is_own { draft.gate.check(path, access) } else { Ok(()) })?);
        // Both sides name the version that the lines are counted in. A dry run shows the hunks instead.
        let before = if call.dry_run { without } else { &node }.clone();
        changes.push(PlannedChange::new(path.clone(), before, node));
    }
    let subject = format!(
        "{} changes to {}",
        if is_own { "Adopt" } else { "Disown" },
        some_of(files.iter().map(|it| it.0.in_commit()), 2)
    );
    let lines = files.into_iter().filter(|file| !file.1.is_empty()).map(|file| (file.0, file.1)).collect();
    let claim = Claim { is_own, steps: numbers.into_iter().flatten().collect(), lines };
    let step = Step { subject, claim: Some(claim), turn: None, approved: draft.gate.used_approval(), ..draft.step };
    let planned = ChangeSet::observed(draft.gate, step, Vec::new(), changes);
    commit::append_unless_dry(call, &opened, &stored, planned, Update::default(), Some(request))
}

impl Claiming<'_> {
    fn own_changes(&self) -> Result<Vec<Claimed>> {
        let is_meant = |number| self.numbers.is_none_or(|numbers| numbers.contains(&number));
        let (selection, mut files) = (Selection { steps: &is_meant, lines: self.lines }, Vec::new());
        for chain in self.survey.all(self.steps)?.into_iter().filter(|chain| is_among(chain.path(), self.paths)) {
            let [old, new] = chain.sides(selection)?.0;
            if old != new || chain.name_without(selection) != chain.path() {
                let lines = if chain.lineage()?.is_some() { self.lines } else { &[] };
                files.push((chain.path().clone(), lines.into(), old));
            }
        }
        Ok(files)
    }

    /// Each with its step.
    fn unsure_changes(&self, draft: &Draft) -> Result<Vec<(u64, Claimed)>> {
        let is_meant = |number, path| {
            self.numbers.is_none_or(|it| it.contains(&number))
                && is_among(path, self.paths)
                && draft.gate.is_inside(path)
        };
        let changes = unsettled(self.steps).into_iter().filter(|(step, change)| is_meant(step.number, &change.path));
        changes
            .map(|(step, it)| {
                Ok((step.number, (it.path.clone(), Vec::new(), self.survey.loader.load(&it.path, &it.before)?)))
            })
            .collect()
    }

    fn others_changes(&self, draft: &Draft) -> Result<Vec<Claimed>> {
        let (survey, gate) = (self.survey, &draft.gate);
        let mut paths: BTreeSet<_> = match self.numbers {
            Some(numbers) => {
                let steps = self.steps.iter().filter(|step| numbers.contains(&step.number));
                steps.flat_map(|step| &step.changes).map(|change| change.path.clone()).collect()
            }
            None => {
                let view = gate.covering(|coverage| survey.loader.reader.scan_dry(coverage))?;
                view.paths(|state, _| matches!(state, State::Dirty | State::Missing))?
            }
        };
        paths.retain(|path| is_among(path, self.paths) && gate.is_inside(path));
        let (chains, mut files) = (survey.all(self.steps)?, Vec::new());
        for path in paths {
            let (committed, now) = (survey.entry(survey.head()?, &path)?, survey.read(&path)?);
            let chain = chains.iter().find(|chain| *chain.path() == path);
            let with_own = survey.own_version(&path, chain)?;
            if now.is_dir() || with_own.content() == now.content() {
                continue;
            }
            // What has been committed or pulled since the base is not to be had.
            let is_whole = self.lines.is_empty() && committed == survey.entry(survey.base()?, &path)?;
            let lines = changed_lines(&with_own, &now, self.lines);
            if is_whole || lineage::Lineage::new(now.bytes()).is_none() || now.is_absent() {
                files.push((path, Vec::new(), with_own));
            } else if !lines.is_empty() {
                files.push((path, lines, with_own));
            }
        }
        Ok(files)
    }
}

/// The lines of `new` that each hunk touches, of those hunks that touch some of `chosen`, if there are any.
fn changed_lines(old: &Node, new: &Node, chosen: &[RangeInclusive<usize>]) -> Vec<RangeInclusive<usize>> {
    let touched = |hunk: diff::Hunk| {
        if hunk.new.is_empty() { hunk.new.start..=hunk.new.start + 1 } else { hunk.new.start + 1..=hunk.new.end }
    };
    let is_chosen =
        |lines: &RangeInclusive<usize>| chosen.iter().all(|it| lines.start() <= it.end() && it.start() <= lines.end());
    diff::hunks(&lineage::lines(old.bytes()), &lineage::lines(new.bytes()))
        .into_iter()
        .map(touched)
        .filter(is_chosen)
        .collect()
}
