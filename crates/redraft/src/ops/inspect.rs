//! Looks at a session: its state, its steps and its diffs. None of this takes the lock.

use redraft_store::Node;

use super::{
    attention::{Attention, other_sessions, paths},
    committed::{as_it_stands, reopened_if_reset},
    observe::count_abandoned,
    part::Part,
    survey::Survey,
    work::Work,
};
use crate::{
    base::{
        Call, Code, Error, Result,
        report::{Change, Diff, FileDiff, MadeBy, Makers, SessionInfo, Status, Step, Turn},
    },
    history::{StoredSession, find, refusals::refusals_of, require, trail::Trail, turns::prompt_of},
    plan::{Draft, PlannedChange, PolicyGate, PrivacyJudge},
};

pub(crate) fn info(call: &Call) -> Result<Option<SessionInfo>> {
    find(call)?
        .map(|(reader, stored)| as_it_stands(call, &reader, stored).info(reader.store(), reader.git()))
        .transpose()
}

pub(crate) fn status(call: &Call) -> Result<Status> {
    call.looking(|| status_now(call))
}

fn status_now(call: &Call) -> Result<Status> {
    let (found, unfinished_count) = (find(call)?, count_abandoned(call)?);
    let Some((reader, stored)) = found else {
        return Ok(Status {
            info: None,
            session_names: Vec::new(),
            changes: Vec::new(),
            entangled: Vec::new(),
            unsure: Vec::new(),
            unsure_steps: Vec::new(),
            overwritten: Vec::new(),
            overwritten_steps: Vec::new(),
            other_sessions: if call.store().has_state() { call.store().open_sessions()? } else { Vec::new() },
            refusal_count: 0,
            unfinished_count,
        });
    };
    let (stored, mut draft) = (as_it_stands(call, &reader, stored), Draft::new(call)?);
    let work = Work::for_call(call, &reader, &draft.gate, &stored)?;
    let files = work.net_diff(&reader, &mut draft, &Part::new())?.files;
    let survey = Survey::new(&reader, &draft.gate, work.lead())?;
    let attention = Attention { survey: &survey, gate: &draft.gate, work: &work };
    let (unsure_steps, overwritten_steps) = (attention.unsure()?, attention.overwritten(&|_| true)?);
    Ok(Status {
        unsure: paths(&unsure_steps),
        overwritten: paths(&overwritten_steps),
        unsure_steps,
        overwritten_steps,
        other_sessions: other_sessions(call, &work.names())?,
        info: Some(stored.info(reader.store(), reader.git())?),
        session_names: work.names(),
        entangled: files.iter().filter(|file| file.entangled).map(|file| file.change.path.clone()).collect(),
        changes: files.into_iter().map(|file| Change { version: None, ..file.change }).collect(),
        unfinished_count,
        refusal_count: refusals_of(call, &stored)?.len(),
    })
}

pub(crate) fn log(call: &Call) -> Result<Vec<Step>> {
    let Some((reader, stored)) = find(call)? else { return Ok(Vec::new()) };
    Ok(stored.steps_after(&reader, 0)?.into_iter().map(|step| call.repo.step(step)).collect())
}

pub(crate) fn turns(call: &Call) -> Result<Vec<Turn>> {
    let Some((reader, stored)) = find(call)? else { return Ok(Vec::new()) };
    let (mut turns, mut places) = (Vec::<Turn>::new(), std::collections::HashMap::new());
    for step in stored.steps_after(&reader, 0)?.into_iter().filter(redraft_store::Step::is_own) {
        let Some(turn) = step.turn else { continue };
        let place = *places.entry(turn.clone()).or_insert(turns.len());
        if place == turns.len() {
            turns.push(Turn { prompt: prompt_of(call.store(), &turn), turn, steps: Vec::new(), time: step.time });
        }
        turns[place].steps.push(step.number);
    }
    Ok(turns)
}

pub(crate) fn first_prompt(call: &Call) -> Result<Option<String>> {
    let Some((reader, stored)) = find(call)? else { return Ok(None) };
    Ok(reader.first_turn(&stored.record)?.and_then(|turn| prompt_of(call.store(), &turn)))
}

pub(crate) fn show(call: &Call, step: u64) -> Result<(Step, Diff)> {
    let (reader, stored) = require(call)?;
    stored.check_step(reader.git(), step)?;
    let found = stored.history(&reader)?.find(|found| !found.as_ref().is_ok_and(|found| found.number != step));
    let base =
        || Error::new(Code::NotFound, "step 0 is the commit that the session started on", "See it with `git show`.");
    let step = found.transpose()?.ok_or_else(base)?;
    let diff = PolicyGate::load(call)?.diff_of_step(&reader, &step)?.made_by(&MadeBy::Step(step.number));
    Ok((call.repo.step(step), diff))
}

pub(crate) fn diff(call: &Call, part: &Part) -> Result<Diff> {
    call.looking(|| {
        let Some((reader, stored)) = find(call)? else { return Ok(Diff::default()) };
        let (stored, mut draft) = (reopened_if_reset(call, &reader, stored), Draft::new(call)?);
        let work = Work::for_call(call, &reader, &draft.gate, &stored)?;
        let diff = work.net_diff(&reader, &mut draft, part)?;
        Ok(match (work.sessions.as_slice(), work.steps.last()) {
            ([only], Some(last)) => diff.made_by(&steps_up_to(call, only, last.number)),
            _ => diff,
        })
    })
}

/// Traces a diff's lines through the steps that the session has now, whatever happens before anyone asks.
fn steps_up_to(call: &Call, stored: &StoredSession, last: u64) -> MadeBy {
    let (repo, stored) = (call.repo.clone(), stored.clone());
    let trace = move |file: &FileDiff| -> Result<Option<Makers>> {
        let call = Call::new(&repo, Default::default());
        let (reader, gate) = (call.read()?, PolicyGate::load(&call)?);
        let (mut steps, mut survey) = (stored.all_steps(&reader)?, Survey::new(&reader, &gate, &stored)?);
        steps.retain(|step| step.number <= last);
        survey.tree = None;
        let is_named = |trail: &Trail<'_>| trail.links.iter().any(|link| [link.from, link.path].contains(&&file.key));
        let Some(chain) = survey.some(&steps, &is_named)?.pop() else { return Ok(None) };
        let Some(lineage) = chain.lineage()? else { return Ok(None) };
        let found = [lineage.removers_in(file.sides[0].bytes()), lineage.writers_in(file.sides[1].bytes())];
        let number = |version: Option<usize>| Some(chain.versions[version?].step?.number);
        let [removers, writers] = found.map(|versions| versions.into_iter().flatten().map(number).collect());
        Ok(Some([removers, writers, chain.trail.own().map(|link| Some(link.step.number)).collect()]))
    };
    MadeBy::traced(move |file| trace(file).ok().flatten())
}

/// The difference between the commits of two steps, outside changes included. Private files have no content.
pub(crate) fn diff_steps(call: &Call, from: u64, to: u64) -> Result<Diff> {
    let ((reader, stored), gate) = (require(call)?, PolicyGate::load(call)?);
    let git = reader.git();
    stored.check_step(git, from.max(to))?;
    let steps = stored.steps_after(&reader, from.min(to).saturating_sub(1))?;
    let commit =
        |number| steps.iter().find(|step| step.number == number).map_or(stored.record.base, |step| step.commit);
    let (mut judge, mut files) = (PrivacyJudge::for_leaving(&gate, git, &stored)?, Vec::new());
    let changes = git.compare(git.tree_of(commit(from))?, git.tree_of(commit(to))?)?;
    changes.iter().filter(|it| it.2.is_absent()).try_for_each(|it| judge.expect(&it.0, &Node::Absent))?;
    for (path, before, after) in changes {
        let change = PlannedChange::new(path, git.read_entry(&before)?, git.read_entry(&after)?);
        files.push(judge.with_reason(&change, None)?.for_reader());
    }
    let between: Vec<_> = steps.iter().filter(|it| it.number > from.min(to) && it.number <= from.max(to)).collect();
    let kept_out = gate.diff_of_step(&reader, &kept_out_of_git(&between, from > to))?.files;
    files.retain(|file| kept_out.iter().all(|it| it.key != file.key));
    files.extend(kept_out.into_iter().map(|it| if it.change.private.is_some() { it.withhold() } else { it }));
    files.sort_by(|a, b| a.key.cmp(&b.key));
    Ok(Diff::new(files).made_by(&steps_up_to(call, &stored, from.max(to))))
}

/// What these steps together did to the files that their commits do not hold, as one step.
fn kept_out_of_git(steps: &[&redraft_store::Step], is_backwards: bool) -> redraft_store::Step {
    let mut whole = std::collections::BTreeMap::new();
    for change in steps.iter().filter(|step| step.claim.is_none()).flat_map(|step| &step.changes) {
        whole.entry(&change.path).or_insert_with(|| change.clone()).after = change.after.clone();
    }
    whole.retain(|_, it| it.before.privacy().or(it.after.privacy()).is_some() && !it.before.same(&it.after));
    whole.values_mut().filter(|_| is_backwards).for_each(|it| std::mem::swap(&mut it.before, &mut it.after));
    let exposed = steps.iter().flat_map(|step| step.exposed.clone()).collect();
    let sequence = steps.first().map_or(0, |step| step.sequence);
    redraft_store::Step { changes: whole.into_values().collect(), exposed, sequence, ..Default::default() }
}
