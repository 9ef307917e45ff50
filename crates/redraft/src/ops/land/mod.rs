//! Lands a session's net change on a branch, as one commit.

mod checkout;
mod landing;
mod options;
mod places;

use redraft_store::{Git, Oid, RefMove, SessionState, Step, Update};

use super::{
    copies::judged_steps, decisions::Decisions, gc, hooks, isolated::in_own_tree, observe::check_caught_up,
    survey::Survey,
};
use crate::{
    base::{
        Attempt, Call, Code, Error, Remedy, Result, approval::Topic, done, drive, repo::ShownPath, report::Landed,
        some_of,
    },
    commit::receipts::Request,
    history::{StoredSession, refusals::record_refusal, require_to_write, short_branch},
    plan::PolicyGate,
};
use landing::Lander;
pub use options::Squash;

/// A commit that has passed the hooks and the signer, and what it was made from.
struct Checked {
    tree: Oid,
    parent: Option<Oid>,
    commit: Vec<u8>,
}

/// A squash, and what its attempts so far have settled.
struct Squashing<'a> {
    call: Call,
    options: &'a Squash,
    request: Request,
    checked: Option<Checked>,
}

pub(crate) fn squash(call: &Call, options: &Squash) -> Result<Landed> {
    if options.message.as_ref().is_some_and(|message| message.trim().is_empty() || message.contains('\0')) {
        return Err(Error::invalid("the commit message is empty or holds a NUL", "Give a message, or leave it out."));
    }
    if let Some(there) = in_own_tree(call)? {
        return squash(&there, options);
    }
    let request = options.request(call);
    call.await_update()?;
    if let Some(first) = request.first_landing(call)? {
        return Ok(first);
    }
    check_caught_up(call)?;
    let mut squashing = Squashing { call: call.clone(), options, request, checked: None };
    let mut landed = drive(|| call.planning(|| squashing.attempt())).map_err(|error| record_refusal(call, error))?;
    gc::collect_if_due(call);
    landed.warnings.splice(0..0, call.warnings().take());
    Ok(landed)
}

impl Squashing<'_> {
    fn attempt(&mut self) -> Result<Attempt<Landed>> {
        let (call, options, request) = (&self.call.clone(), self.options, &self.request);
        let (opened, stored) = require_to_write(call)?;
        if let Some(first) = request.first_landing(call)? {
            return Ok(Attempt::Done(first));
        }
        if stored.record.state != SessionState::Fetched {
            stored.check_open()?;
            // An isolated session whose work tree was removed still has its steps.
            if !stored.record.isolated || stored.live_tree(&opened)?.is_some() {
                stored.check_tree(opened.store())?;
            }
        }
        call.refresh_policy();
        let (gate, here) = (PolicyGate::load(call)?, Git::open(opened.store().layout())?);
        let branch = target(&here, &stored, options)?;
        let checkout = checkout::find(&opened, &branch)?;
        let git = checkout.as_ref().unwrap_or(&here);
        let steps = judged_steps(&opened, &gate, &stored)?;
        let (survey, decisions) = (Survey::new(&opened, &gate, &stored)?, Decisions::new(&gate, &options.resolutions));
        let chains = survey.all(&steps)?;
        let lander = Lander { survey: &survey, gate: &gate, stored: &stored, decisions: &decisions, options };
        let (landing, mut landed) = done!(gate.asking(|| {
            let landing = lander.plan(git, &chains, &branch)?;
            let landed = landing.report(&gate, &stored.name, &branch);
            if !landed.changes.is_empty() {
                let landing: Vec<_> = landing.files.iter().map(|file| &file.path).collect();
                hooks::check_written(&survey, &gate, &git.hooks(!options.no_verify)?, &chains, &landing)?;
            }
            if call.asks_to_land && !landed.changes.is_empty() {
                ask_to_land(&gate, &landed, steps.last())?;
            }
            Ok((landing, landed))
        })?);
        // A retry must land the same session, whichever has become the current one.
        self.call = call.for_session(Some(stored.name.clone()));
        let mut update = Update::default();
        if landed.changes.is_empty() {
            decisions.check_all_used()?;
            landed.warnings.push(format!("there is nothing to land on {}, so the session stays open", landed.branch));
            if request.has_id() {
                request.put_landing(&mut update, &landed)?;
                opened.commit(update)?;
            }
            return Ok(Attempt::Done(landed));
        }
        if let Some(git) = &checkout {
            checkout::follow(&lander, git, &landing, &mut update)?;
        }
        decisions.check_all_used()?;
        let Some(locked) = opened.locked() else {
            return Ok(Attempt::Done(Landed { patch: Some(landing.patch(&gate, git)?), ..landed }));
        };

        let (tree, parent) = (landing.tree, landing.parent);
        drop(landing);
        drop(chains);
        drop(survey);
        let hooks = git.hooks(!options.no_verify)?;
        let message =
            options.message.as_ref().map_or_else(|| default_message(&landed), |text| format!("{}\n", text.trim()));
        let commit = match self.checked.take().filter(|checked| (checked.tree, checked.parent) == (tree, parent)) {
            Some(checked) => checked.commit,
            None if hooks.any_before_commit() || git.signs_commits() => {
                // Hooks read the new objects, may take long, and may call Redraft, so they run without the lock.
                done!(locked.try_commit(git, Update::default())?.into());
                drop(opened);
                let commit = git.encode_user_commit(tree, parent, &hooks.before_commit(tree, &message)?)?;
                self.checked = Some(Checked { tree, parent, commit });
                return Ok(Attempt::Again("the branch kept moving while the hooks ran".into()));
            }
            None => git.encode_user_commit(tree, parent, &message)?,
        };
        let commit = git.write_encoded_commit(&commit)?;
        let reason = Some(format!("redraft: squash session {}", stored.name));
        update.move_ref(RefMove { name: branch, old: parent, new: Some(commit), reason });
        update.put_session(&stored.name, Some(&stored.record.clone().close(SessionState::Squashed, Some(commit))))?;
        landed.commit = Some(commit.into());
        request.put_landing(&mut update, &landed)?;
        done!(locked.try_commit(git, update)?.into());
        drop(opened);
        landed.warnings.extend(hooks.after_commit().err().map(|error| error.message));
        Ok(Attempt::Done(landed))
    }
}

/// The question says what would land, so a yes does not cover a later step or another session.
fn ask_to_land(gate: &PolicyGate, landed: &Landed, last: Option<&Step>) -> Result<()> {
    const PATHS_SHOWN: usize = 30;
    let Landed { session, branch, .. } = landed;
    let step = last.map(|step| format!("{} ({:.10})", step.number, step.commit.map(String::from).unwrap_or_default()));
    let message = format!(
        "a squash of {session} up to step {} commits {} to {branch}, and needs approval",
        step.unwrap_or_default(),
        paths(landed, PATHS_SHOWN)
    );
    let topic = Topic::Landing {
        session: session.clone(),
        tip: last.and_then(|step| step.commit),
        branch: branch.clone(),
        paths: landed.changes.iter().map(|change| change.path.clone()).collect(),
    };
    gate.ask(topic, Error::new(Code::ApprovalRequired, message, "").or(Remedy::Approve))
}

fn paths(landed: &Landed, shown: usize) -> String {
    some_of(landed.changes.iter().map(|change| redraft_store::printable_name(change.path.as_bytes())), shown)
}

/// The full name of the branch to land on.
fn target(git: &Git, stored: &StoredSession, options: &Squash) -> Result<String> {
    let unclear = |code, message: String| Error::new(code, message, "").or(Remedy::NameBranch);
    let head = git.head()?.branch;
    let Some(name) = &options.branch else {
        let started_on = if stored.record.state == SessionState::Fetched { &head } else { &stored.record.branch };
        return match started_on {
            Some(branch) if Some(branch) == head.as_ref() => Ok(branch.clone()),
            Some(branch) if stored.record.isolated => match git.read_ref(branch)? {
                Some(_) => Ok(branch.clone()),
                None => Err(unclear(Code::NotFound, format!("the branch {} is gone", short_branch(branch)))),
            },
            Some(branch) => Err(unclear(
                Code::InvalidInput,
                format!("HEAD has left {}, where the session started", short_branch(branch)),
            )),
            None => Err(unclear(Code::InvalidInput, "the session started on no branch".into())),
        };
    };
    let branch = format!("refs/heads/{}", short_branch(name));
    if !Git::is_valid_ref(&branch) {
        return Err(unclear(Code::InvalidInput, format!("{name:?} cannot name a branch")));
    }
    if head.as_ref() != Some(&branch) && git.read_ref(&branch)?.is_none() {
        return Err(
            unclear(Code::NotFound, format!("there is no branch {name}")).advising(|_| "It has to exist.".into())
        );
    }
    Ok(branch)
}

fn default_message(landed: &Landed) -> String {
    format!("Update {}\n\nSquashed from the Redraft session {}.\n", paths(landed, 3), landed.session)
}

fn conflict(what: &str, paths: &[ShownPath], hint: &str) -> Result<()> {
    let refuse = |first| Err(Error::new(Code::Conflict, format!("{what}: {}", some_of(paths, 10)), hint).at(first));
    paths.first().map_or(Ok(()), refuse)
}
