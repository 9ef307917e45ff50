//! Moves sessions between clones through a Git remote, with the user's own `git`, credentials and hooks.

pub mod export;
mod fetch;
mod published;
mod replay;

pub use fetch::Fetched;
pub(crate) use fetch::fetch;
use redraft_store::{Reader, Update, shadow_ref};
use replay::{Replay, Tip};
use serde::Serialize;

use super::{copies::judged_steps, hooks::check_written, notes, observe::catch_up, survey::Survey};
use crate::{
    base::{Attempt, Call, Code, Error, Remedy, Result, drive},
    history::{StoredSession, check_name, find, require},
    plan::PolicyGate,
};

/// What a publish sent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Published {
    /// The session's name here.
    pub session: String,
    /// Its name on the remote, under `refs/shadow/`.
    pub remote_name: String,
    /// The last commit that was sent. There is none after a dry run, or if there was no step to send.
    pub commit: Option<String>,
    /// How many steps.
    pub step_count: u64,
    /// Private and denied files that the session changed, whose changes were not sent.
    pub private_left_out: Vec<String>,
    /// What else the caller should know.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

fn check_remote(remote: &str) -> Result<()> {
    if remote.is_empty() || remote.starts_with('-') || remote.contains(char::is_control) {
        return Err(Error::invalid(
            format!("{remote:?} cannot name a remote"),
            "Give a remote's name, such as origin, or its URL.",
        ));
    }
    Ok(())
}

/// Asks for approval if a push would run a hook that the session has written.
fn check_push_hooks(call: &Call, reader: &Reader<'_>, stored: &StoredSession) -> Result<()> {
    drive(|| {
        let gate = PolicyGate::load(call)?;
        let (survey, hooks) = (Survey::new(reader, &gate, stored)?, reader.git().push_hooks()?);
        let steps = if hooks.files_used().scripts().next().is_some() { stored.all_steps(reader)? } else { Vec::new() };
        gate.asking(|| check_written(&survey, &gate, &hooks, &survey.all(&steps)?, &[]))
    })
}

pub(crate) fn publish_notes(call: &Call, remote: &str) -> Result<usize> {
    check_remote(remote)?;
    if !call.store().has_repository() {
        return Err(Error::invalid("this folder is not a Git repository", "Publish from a clone of the project."));
    }
    find(call)?.iter().try_for_each(|(reader, stored)| check_push_hooks(call, reader, stored))?;
    notes::publish(call, remote)
}

pub(crate) fn publish(call: &Call, remote: &str, name: Option<&str>) -> Result<Published> {
    check_remote(remote)?;
    name.iter().try_for_each(|name| check_name(name))?;
    catch_up(call)?;
    let (reader, stored) = require(call)?;
    let name = name.map_or_else(|| stored.name.clone(), Into::into);
    check_push_hooks(call, &reader, &stored)?;
    let (branch, taken) = (shadow_ref(&name), || {
        let message = format!("the remote has another session called {name}; nothing was sent");
        Error::new(Code::Conflict, message, "").or(Remedy::PublishAs)
    });
    // The remote knows best what it has, and gives back the commits if they have been pruned here.
    let offered = if call.dry_run { Vec::new() } else { reader.git().fetch(remote, &[&branch])? };
    // A fresh look, which has the objects that came.
    let ((reader, stored), gate) = (require(call)?, PolicyGate::load(call)?);
    let steps = judged_steps(&reader, &gate, &stored)?;
    let start = match offered.into_iter().find(|offered| offered.0 == branch) {
        Some((_, commit)) => published::tip(&reader, &stored, &steps, commit)?.ok_or_else(taken)?,
        None => Tip { commit: None, count: 0, covers: 0 },
    };
    let flush = || match call.dry_run {
        true => Ok(()),
        false => Attempt::from(call.lock()?.try_commit(reader.git(), Update::default())?).or_refuse(),
    };
    let replay = Replay::new(&reader, &gate, &stored, &steps, &flush)?;
    let tip = replay.append_to(start)?;
    let unpushed =
        stored.record.base.map(|base| reader.git().count_unpushed(base)).transpose()?.filter(|count| *count > 0);
    let warning =
        |count| format!("the session's base goes too, with {count} commit(s) that are on no remote branch known here");
    let mut published = Published {
        warnings: unpushed.map(warning).into_iter().collect(),
        remote_name: name.clone(),
        session: stored.name.clone(),
        commit: None,
        step_count: tip.count,
        private_left_out: replay.private.iter().map(|path| call.repo.name_of(path)).collect(),
    };
    let Some(tip) = tip.commit.filter(|_| !call.dry_run) else { return Ok(published) };
    // The push reads the new objects from the disk.
    flush()?;
    if !call.store().git()?.push(remote, tip, &branch)? {
        return Err(taken());
    }
    published.commit = Some(tip.into());
    Ok(published)
}
