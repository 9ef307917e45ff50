//! Finds the branch that a squash lands on.

use redraft_store::{Git, SessionState};

use super::Squash;
use crate::{
    base::{Code, Error, Remedy, Result},
    history::{StoredSession, short_branch},
};

/// The full name of the branch to land on.
pub(super) fn target(git: &Git, stored: &StoredSession, options: &Squash) -> Result<String> {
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
    // By the list, since some disks would find it under another spelling too.
    if head.as_ref() != Some(&branch) && !git.refs_under("refs/heads/")?.iter().any(|it| it == short_branch(name)) {
        return Err(
            unclear(Code::NotFound, format!("there is no branch {name}")).advising(|_| "It has to exist.".into())
        );
    }
    Ok(branch)
}
