//! Lands a session's net change, or a part of it, on a branch.

mod checkout;
mod choice;
mod commits;
mod hook_edit;
mod hooked;
mod landing;
mod message;
mod options;
mod plan;
mod target;

use std::collections::HashMap;

use redraft_store::{Git, Landing, Locked, Oid, RefMove, SessionState, Step, Update};

use super::{attention::other_sessions, committed, gc, isolated::in_own_tree, notes, observe::catch_up, work::Work};
use crate::{
    base::{
        Attempt, Call, Code, Error, Result, done, drive,
        repo::ShownPath,
        report::{self, Landed},
        some_of,
    },
    commit::receipts::Request,
    history::{StoredSession, refusals::record_refusal, require_to_write, short_branch, unstarted},
    plan::PolicyGate,
};
use commits::Committer;
pub use options::Squash;
use plan::{Plan, Planner};

/// A squash, and what its attempts so far have settled.
struct Squashing<'a> {
    call: Call,
    options: &'a Squash,
    request: Request,
    /// How many steps each session had when it began, by the session's id. Later ones stay.
    shown: HashMap<String, u64>,
}

pub(crate) fn squash(call: &Call, options: &Squash) -> Result<Landed> {
    options.check_valid()?;
    if let Some(there) = in_own_tree(call)? {
        let parts = options.parts.iter().map(|part| part.in_tree(call, &there)).collect::<Result<_>>()?;
        return squash(&there, &Squash { parts, ..options.clone() });
    }
    let request = options.request(call);
    call.await_update()?;
    if let Some(first) = request.first_landing(call)? {
        return Ok(first);
    }
    catch_up(call)?;
    if let Some(name) = unstarted(call)? {
        let head = call.store().has_repository().then(|| call.store().git()?.head()).transpose()?;
        let branch = head.and_then(|head| head.branch).map(|branch| short_branch(&branch).into());
        let warnings = vec![format!("session {name} has no step yet, so there is nothing to land")];
        return Ok(Landed {
            warnings,
            ..Landed::nothing(name, options.branch.clone().or(branch).unwrap_or("main".into()))
        });
    }
    committed::refresh_shown(call);
    let mut squashing = Squashing { call: call.clone(), options, request, shown: HashMap::new() };
    let mut landed = drive(|| call.planning(|| squashing.attempt())).map_err(|error| record_refusal(call, error))?;
    if landed.commit.is_some() {
        tracing::info!(session = landed.session, commit = landed.commit, "landed");
    }
    gc::collect_if_due(call);
    landed.warnings.splice(0..0, call.warnings().take());
    // The ledger's list may name a session whose work has been committed by hand.
    landed.other_sessions = other_sessions(call, &landed.session_names).unwrap_or_default();
    Ok(landed)
}

impl Squashing<'_> {
    fn attempt(&mut self) -> Result<Attempt<Landed>> {
        let (call, options) = (&self.call.clone(), self.options);
        let (opened, found) = require_to_write(call)?;
        if let Some(first) = self.request.first_landing(call)? {
            return Ok(Attempt::Done(first));
        }
        call.refresh_policy();
        let (gate, here) = (PolicyGate::load(call)?, Git::open_to_commit(opened.store().layout())?);
        let mut work = Work::for_call(call, &opened, &gate, &found)?;
        let mut branch = String::new();
        for stored in &work.sessions {
            if stored.record.state != SessionState::Fetched {
                stored.check_open()?;
                // An isolated session whose work tree was removed still has its steps.
                if !stored.record.isolated || stored.live_tree(&opened)?.is_some() {
                    stored.check_tree(opened.store())?;
                }
            }
            branch = target::target(&here, stored, options)?;
        }
        // A retry must land the same steps of the same session, whichever has become the current one.
        self.call = call.for_session(Some(found.name));
        self.pin(&mut work, &here)?;
        let checkout = checkout::find(&opened, &branch)?;
        let git = checkout.as_ref().unwrap_or(&here);
        let hooks = git.hooks(!options.no_verify)?.run_in(&here);
        let is_late = |number| self.is_late(&work, number);
        let planner =
            Planner { call, reader: &opened, gate: &gate, work: &work, options, hooks: &hooks, is_late: &is_late };
        let (plan, mut landed) = done!(planner.plan(git, checkout.is_some(), &branch)?);
        let Some(locked) = opened.locked() else { return Ok(Attempt::Done(landed)) };
        if plan.commits.is_empty() {
            return self.land_nothing(locked, landed);
        }

        let mut committer = Committer::new(call, &gate, (git, &here), &hooks, options)?;
        // Hooks, the signer and the check read the new objects, may take long, and may call Redraft.
        let held = if committer.is_slow() {
            committer.watch_disk(locked, &work).map(|()| drop(opened)).map(|()| None)?
        } else {
            Some(opened)
        };
        let made = committer.make(&plan, &mut landed).map_err(|error| committer.after_refusal(&plan, error))?;
        let Some(&tip) = made.last() else { return self.land_nothing(&call.lock()?, landed) };
        let reason = Some(format!("redraft: squash session {}", work.names().join(", ")));
        let moved = RefMove { name: branch, old: plan.parent, new: Some(tip), reason };
        done!(committer.announcing(&moved, || {
            let opened = held.map_or_else(|| call.open(), Ok)?;
            let mut update = Update::default();
            update.move_ref(moved.clone());
            plan.following.iter().try_for_each(|it| it.apply(&gate, git, plan.trees(git, tip)?, &mut update))?;
            done!(self.record(&opened, &work, &plan, (&moved.name, &made), &mut landed, &mut update)?);
            if gate.keeps_notes() {
                let prompts = options.prompts.then(|| call.store());
                notes::put(git, &mut update, &made, &|path| plan.authors.get(path), prompts)?;
            }
            self.request.put_landing(&mut update, &landed)?;
            opened.locked().map_or(Ok(Attempt::Done(())), |locked| Ok(locked.try_commit(git, update)?.into()))
        })?);
        landed.warnings.extend(committer.after_commit().err().map(|error| error.message));
        landed.output = committer.output();
        Ok(Attempt::Done(landed))
    }

    fn pin(&mut self, work: &mut Work, git: &Git) -> Result<()> {
        if let Some(step) = self.options.until {
            work.check_numbered()?;
            work.lead().check_step(git, step)?;
        }
        if self.shown.is_empty() {
            for stored in &work.sessions {
                self.shown.insert(stored.record.id.clone(), self.options.until.map_or_else(|| stored.length(git), Ok)?);
            }
        }
        // A late step that adopts something would add to what the earlier ones did.
        let is_due = |step: &Step| !step.claim.as_ref().is_some_and(|it| it.is_own && self.is_late(work, step.number));
        let mut due = work.steps.iter().map(is_due).collect::<Vec<_>>().into_iter();
        work.steps.retain(|_| due.next() == Some(true));
        Ok(())
    }

    fn is_late(&self, work: &Work, number: u64) -> bool {
        let (stored, number) = work.origin(number);
        self.shown.get(&stored.record.id).is_none_or(|shown| number > *shown)
    }

    fn land_nothing(&self, locked: &Locked<'_>, landed: Landed) -> Result<Attempt<Landed>> {
        if self.request.has_id() {
            let mut update = Update::default();
            self.request.put_landing(&mut update, &landed)?;
            locked.commit(update)?;
        }
        Ok(Attempt::Done(landed))
    }

    /// Journals the landing in each session, and closes those that have nothing left.
    fn record(
        &self,
        reader: &redraft_store::Reader<'_>,
        work: &Work,
        plan: &Plan,
        (branch, commits): (&str, &[Oid]),
        landed: &mut Landed,
        update: &mut Update,
    ) -> Result<Attempt<()>> {
        let tip = commits.last().copied();
        (landed.commit, landed.commits) = (tip.map(String::from), commits.iter().map(Oid::to_string).collect());
        landed.state = report::SessionState::Squashed;
        for planned in &work.sessions {
            let now = StoredSession::load(reader.store(), reader.git(), &planned.name)?.map(StoredSession::resumed);
            let Some(now) = now.filter(|now| now.record == planned.record) else {
                return Ok(Attempt::Again(format!("session {} kept changing while the hooks ran", planned.name)));
            };
            let step_count = self.shown.get(&now.record.id).copied().unwrap_or(0);
            let has_new_steps = now.steps_after(reader, planned.length(reader.git())?)?.iter().any(Step::is_own);
            let mut record = now.record;
            record.landings.push(Landing { branch: branch.into(), commits: commits.into(), step_count });
            if self.options.keep_open || plan.has_rest || has_new_steps {
                (record.landed, landed.state) = (tip, report::SessionState::of(record.state));
            } else {
                record = record.close(SessionState::Squashed, tip);
            }
            update.put_session(&planned.name, Some(&record))?;
        }
        Ok(Attempt::Done(()))
    }
}

fn conflict(what: &str, paths: &[ShownPath], hint: &str) -> Result<()> {
    let refuse = |first| Err(Error::new(Code::Conflict, format!("{what}: {}", some_of(paths, 10)), hint).at(first));
    paths.first().map_or(Ok(()), refuse)
}
