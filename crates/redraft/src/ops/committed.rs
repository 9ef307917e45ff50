//! A commit by hand is a landing too. No hook tells of one, so it is found when a session is next looked at.
//!
//! A look only reports how the session stands. Whatever writes next stores that, and notes the commits' lines.

use std::collections::HashMap;

use redraft_store::{Head, Landing, Oid, Reader, SessionRecord, SessionState, Update};

use super::{
    attention::Attention,
    notes::{self, Authors},
    observe::pending,
    survey::Survey,
    work::Work,
};
use crate::{
    base::{Attempt, Call, Result},
    history::{Chain, Selection, StoredSession, name_to_look_at, trail::Trail, turns},
    plan::PolicyGate,
};

/// What the caller knows of the session's last turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Turn {
    MayRun,
    IsOver,
}

/// The commits at which a session was last found to need nothing.
fn cache_file(record: &SessionRecord) -> String {
    format!("uncommitted/{}", record.id)
}

/// The last commit that is known to hold what has landed of it.
fn known(record: &SessionRecord) -> Option<Oid> {
    record.landings.last().and_then(|landing| landing.commits.last().copied()).or(record.base)
}

/// HEAD, if it may have moved in a way that matters to the session.
fn moved_head(reader: &Reader<'_>, name: &str, record: &SessionRecord) -> Result<Option<Head>> {
    let (store, git) = (reader.store(), reader.git());
    // Nobody takes back a squash that other sessions have followed.
    let is_last = || store.ledger().is_ok_and(|it| it.last_writer(&record.tree).is_some_and(|last| last.name == name));
    let may_change =
        record.state == SessionState::Open || record.by_hand || record.state == SessionState::Squashed && is_last();
    if record.tree != store.layout().tree_id() || record.isolated || !may_change {
        return Ok(None);
    }
    let head = git.head()?;
    if record.state == SessionState::Open {
        let has_moved = head.commit != known(record)
            || git.branches_left_since(record.started)?.iter().any(|tip| Some(*tip) != record.base);
        return Ok(has_moved.then_some(head));
    }
    // To go to another branch takes nothing away.
    let is_there =
        record.landings.last().is_some_and(|landing| head.branch.as_deref().unwrap_or("HEAD") == landing.branch);
    let Some(landed) = record.landed.filter(|_| is_there) else { return Ok(None) };
    Ok((head.commit.map(|tip| git.is_ancestor(landed, tip)).transpose()? != Some(true)).then_some(head))
}

/// Whether the session has taken out lines that someone had not committed. Were a later session to put them back, as
/// `git stash pop` does, they would pass for its own.
fn holds_lines_aside(reader: &Reader<'_>, gate: &PolicyGate, stored: &StoredSession) -> Result<bool> {
    let (work, survey) = (Work::of(reader, gate, stored)?, Survey::new(reader, gate, stored)?);
    let head = survey.head()?;
    let is_tracked = |trail: &Trail<'_>| survey.entry(head, trail.last().path).is_ok_and(|entry| !entry.is_absent());
    Ok(!Attention { survey: &survey, gate, work: &work }.overwritten(&is_tracked)?.is_empty())
}

/// Whether someone has committed work of this open session, and none is left.
fn is_all_committed(reader: &Reader<'_>, gate: &PolicyGate, stored: &StoredSession) -> Result<bool> {
    let (work, survey) = (Work::of(reader, gate, stored)?, Survey::new(reader, gate, stored)?);
    let since = reader.git().tree_of(known(&stored.record))?;
    let changed = reader.git().compare(since, survey.head()?)?;
    let is_changed = |path| changed.binary_search_by(|it| it.0.cmp(path)).is_ok();
    let has_left = !reader.git().branches_left_since(stored.record.started)?.is_empty();
    if !has_left && !work.steps.iter().flat_map(|step| &step.changes).any(|change| is_changed(&change.path)) {
        return Ok(false);
    }
    let mut before = survey.all(&work.steps)?;
    let mut now = before.clone();
    survey.settle(&mut before, since)?;
    work.settle(&survey, &mut now)?;
    let mut has_committed = false;
    for (before, now) in before.iter().zip(&now) {
        if survey.is_stashed(before, Selection::ALL)? {
            return Ok(false);
        }
        has_committed = has_committed || before.changes_by(Selection::ALL)? && !now.changes_by(Selection::ALL)?;
        has_committed = has_committed || has_left && survey.is_committed_aside(before)?;
    }
    Ok(has_committed && !survey.has_work_left(&now)?)
}

/// Whether a harness's turn or a command is still going on in it.
fn is_at_work(reader: &Reader<'_>, name: &str, turn: Turn) -> Result<bool> {
    let store = reader.store();
    let is_its = |file: &String| {
        pending::load(store, file).ok().flatten().is_some_and(|it| it.session.is_none_or(|it| it == name))
    };
    Ok(turn == Turn::MayRun && turns::running_key(store, name)?.is_some() || pending::names(store)?.iter().any(is_its))
}

fn judged(reader: &Reader<'_>, gate: &PolicyGate, stored: &StoredSession, head: Head) -> Result<SessionRecord> {
    if !stored.is_open() && !stored.record.by_hand {
        let mut open = stored.clone();
        open.record.landings.pop();
        open.record = open.record.reopen();
        let (work, survey) = (Work::of(reader, gate, &open)?, Survey::new(reader, gate, &open)?);
        let mut chains = survey.all(&work.steps)?;
        work.settle(&survey, &mut chains)?;
        return Ok(if survey.has_work_left(&chains)? { &open } else { stored }.record.clone());
    }
    let open = stored.clone().resumed();
    if !is_all_committed(reader, gate, &open)? {
        return Ok(open.record);
    }
    let (branch, step_count) = (head.branch.unwrap_or("HEAD".into()), stored.length(reader.git())?);
    let mut record = open.record.close(SessionState::Squashed, head.commit);
    record.landings.push(Landing { branch, commits: head.commit.into_iter().collect(), step_count });
    (record.by_hand, record.closed) = (true, stored.record.closed.or(record.closed));
    Ok(record)
}

/// The session, closed if its work has been committed since it was stored, or open if those commits are gone.
pub(crate) fn as_it_stands(call: &Call, reader: &Reader<'_>, stored: StoredSession) -> StoredSession {
    let judge = || match moved_head(reader, &stored.name, &stored.record)? {
        Some(head) if !stored.is_open() || !is_at_work(reader, &stored.name, Turn::MayRun)? => {
            judged(reader, &PolicyGate::load(call)?, &stored, head).map(Some)
        }
        _ => Ok(None),
    };
    // A session that is damaged must still be listed.
    StoredSession { record: judge().ok().flatten().unwrap_or_else(|| stored.record.clone()), ..stored }
}

/// Like [`as_it_stands`], but one that is stored as open stays so.
pub(crate) fn reopened_if_reset(call: &Call, reader: &Reader<'_>, stored: StoredSession) -> StoredSession {
    if stored.is_open() { stored } else { as_it_stands(call, reader, stored) }
}

/// Stores how the session that an edit would go to stands. The lock must not be held.
pub(crate) fn refresh(call: &Call) {
    refresh_after(call, Turn::MayRun);
}

pub(crate) fn refresh_after(call: &Call, turn: Turn) {
    let name = || call.name.clone().map_or_else(|| call.store().current_session(), |it| Ok(Some(it)));
    refresh_each(call, turn, || Ok(name()?.into_iter().collect()));
}

/// Like [`refresh`], for the session or sessions that the call looks at.
pub(crate) fn refresh_shown(call: &Call) {
    if call.is_about_all {
        refresh_all(call)
    } else {
        refresh_each(call, Turn::MayRun, || Ok(name_to_look_at(call)?.into_iter().collect()))
    }
}

pub(crate) fn refresh_all(call: &Call) {
    refresh_each(call, Turn::MayRun, || Ok(call.store().session_names(&call.store().git()?)?));
}

fn refresh_each(call: &Call, turn: Turn, names: impl FnOnce() -> Result<Vec<String>>) {
    let is_due = !call.dry_run && call.store().has_state() && call.store().has_repository();
    // What is wrong here is the concern of whatever the call goes on to do, or of nobody's.
    for name in is_due.then(names).and_then(Result::ok).unwrap_or_default() {
        if let Err(error) = store_standing(call, &name, turn) {
            tracing::debug!(code = %error.code(), "a commit by hand could not be recorded");
        }
    }
}

fn store_standing(call: &Call, name: &str, turn: Turn) -> Result<()> {
    let (store, reader) = (call.store(), call.read()?);
    let Some(record) = store.session(name)? else { return Ok(()) };
    if moved_head(&reader, name, &record)?.is_none() {
        return Ok(());
    }
    let tips: Vec<_> =
        reader.git().head()?.commit.into_iter().chain(reader.git().branches_left_since(record.started)?).collect();
    if store.recall(&cache_file(&record)).as_ref() == Some(&tips) {
        return Ok(());
    }
    let (locked, gate, mut update) = (call.lock()?, PolicyGate::load(call)?, Update::default());
    let Some(stored) = StoredSession::load(store, locked.git(), name)? else { return Ok(()) };
    let Some(head) = moved_head(&locked, name, &stored.record)? else { return Ok(()) };
    let last = stored.history(&locked)?.find(|step| step.as_ref().is_ok_and(|step| step.is_own())).transpose()?;
    let is_same_turn = turn == Turn::MayRun && call.turn.is_some() && last.is_some_and(|step| step.turn == call.turn);
    if stored.is_open() && (is_same_turn || is_at_work(&locked, name, turn)?) {
        return Ok(());
    }
    let mut record = judged(&locked, &gate, &stored, head)?;
    if record.by_hand && !stored.record.by_hand && holds_lines_aside(&locked, &gate, &stored)? {
        record = stored.record.clone();
    }
    let has_notes = gate.keeps_notes() && put_notes(&locked, &gate, &stored.clone().resumed(), &tips, &mut update)?;
    if has_notes || record != stored.record {
        update.put_session(name, Some(&record))?;
        Attempt::from(locked.try_commit(locked.git(), update)?).or_refuse()?;
    }
    store.remember(&cache_file(&record), &tips);
    Ok(())
}

/// Notes the session's lines in the commits that lead to `tips`. Gives whether there are any such commits.
fn put_notes(
    reader: &Reader<'_>,
    gate: &PolicyGate,
    stored: &StoredSession,
    tips: &[Oid],
    update: &mut Update,
) -> Result<bool> {
    let (git, work, survey) = (reader.git(), Work::of(reader, gate, stored)?, Survey::new(reader, gate, stored)?);
    let (mut commits, mut trees, base) = (Vec::new(), Vec::new(), survey.base()?);
    for tip in tips.iter().copied().map(Some) {
        let more: Vec<_> = git.commits_since(tip, stored.record.base, stored.record.started)?;
        commits.extend(more.into_iter().filter(|it| !commits.contains(it)).collect::<Vec<_>>());
        trees.push(git.tree_of(tip)?);
    }
    let is_changed = |path| trees.iter().any(|tree| survey.entry(*tree, path).ok() != survey.entry(base, path).ok());
    let mut authors = HashMap::new();
    let chains = survey.some(&work.steps, &|trail| !commits.is_empty() && trail.names().any(is_changed))?;
    Chain::trace_ahead(&chains);
    for chain in chains {
        let Some(found) = Authors::of(&chain, &work)?.map(std::rc::Rc::new) else { continue };
        authors.extend(chain.versions.iter().map(|version| (version.path.clone().into_owned(), found.clone())));
    }
    notes::put(git, update, &commits, &|path| authors.get(path).map(|it| &**it), None)?;
    Ok(!authors.is_empty())
}
