//! Lands a session's net change on a branch, as one commit.

mod checkout;
mod landing;
mod options;

use redraft_store::{Git, Oid, RefMove, SessionState, Step, Update};
use serde::{Deserialize, Serialize};

use crate::{
    Change, Code, Error, Result, Session,
    error::{replanning, some_of},
    line::StoredSession,
    plan::PolicyGate,
    requests::Request,
    sessions::short_branch,
};
use landing::Landing;
pub use options::Squash;

/// What a squash did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Landed {
    /// The session's name.
    pub session: String,
    /// The branch.
    pub branch: String,
    /// The new commit. There is none after a dry run, or if there was nothing to land; the session then stays open.
    pub commit: Option<String>,
    /// The files that the commit changes.
    pub changes: Vec<Change>,
    /// Private files that the session changed, which never land.
    pub private_left_out: Vec<String>,
    /// Files that also hold other people's uncommitted changes, which did not land.
    pub outside_left_out: Vec<String>,
    /// What else the caller should know.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// After a dry run, the lines that would land, as a patch. Bytes that are not UTF-8 are replaced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patch: Option<String>,
}

/// A commit that has passed the hooks and the signer, and what it was made from.
struct Approved {
    tree: Oid,
    parent: Option<Oid>,
    commit: Vec<u8>,
}

impl Session {
    /// Merges the session's net change onto a branch's present tip as one commit, and closes the session.
    ///
    /// Other people's lines and private files stay out, and what was staged stays staged. The commit hooks and the
    /// signer run as for `git commit`. On an error the session, the branch and the index are as they were.
    pub fn squash(&self, options: Squash) -> Result<Landed> {
        if options.message.as_ref().is_some_and(|message| message.trim().is_empty() || message.contains('\0')) {
            return Err(Error::invalid(
                "the commit message is empty or holds a NUL",
                "Give a message, or leave it out.",
            ));
        }
        if let Some(there) = self.in_own_tree()? {
            return there.squash(options);
        }
        let request = options.request(self);
        self.workspace.store().settle()?;
        if let Some(first) = request.first_landing(self)? {
            return Ok(first);
        }
        self.check_caught_up()?;
        let (mut session, mut approved) = (self.clone(), None);
        let mut landed = replanning(|| session.try_squash(&options, &request, &mut approved))
            .map_err(|error| self.explain(error))?;
        crate::gc::gc_if_due(self);
        landed.warnings.splice(0..0, self.workspace.take_warnings());
        Ok(landed)
    }

    fn try_squash(&mut self, options: &Squash, request: &Request, approved: &mut Option<Approved>) -> Result<Landed> {
        let this = self.clone();
        let (locked, line) = this.require()?;
        if let Some(first) = request.first_landing(self)? {
            return Ok(first);
        }
        // A retry must land the same session, whichever has become the current one.
        self.name = Some(line.name.clone());
        if line.record.state != SessionState::Fetched {
            line.check_open()?;
            // An isolated session whose work tree was removed still has its steps.
            if !line.record.isolated || line.live_tree(&locked)?.is_some() {
                line.check_tree(locked.store())?;
            }
        }
        let (gate, here) = (PolicyGate::load(self)?, Git::open(locked.store().layout())?);
        let branch = target(&here, &line, options)?;
        let checkout = checkout::find(&locked, &branch)?;
        let git = checkout.as_ref().unwrap_or(&here);
        let steps = line.all_steps(&locked)?;
        gate.gather_questions();
        let planned =
            Landing::plan(&locked, &gate, git, &line, &steps, &branch, options.include_outside).and_then(|landing| {
                let landed = landing.report(&gate, &line.name, &branch);
                if self.asks_to_land && !landed.changes.is_empty() {
                    ask_to_land(&gate, &landed, steps.last())?;
                }
                Ok((landing, landed))
            });
        let (landing, mut landed) = gate.ask_once(planned)?;
        let mut update = Update::default();
        if landed.changes.is_empty() {
            landed.warnings.push(format!("there is nothing to land on {}, so the session stays open", landed.branch));
            if request.has_id() && !self.dry_run {
                request.put_landing(&mut update, &landed)?;
                locked.commit(update)?;
            }
            return Ok(landed);
        }
        if let Some(git) = &checkout {
            checkout::follow(&locked, &gate, git, &line, &landing, &mut update)?;
        }
        if self.dry_run {
            return Ok(Landed { patch: Some(landing.patch(&gate, git)?), ..landed });
        }

        let (tree, parent) = (landing.tree, landing.parent);
        let hooks = git.hooks(!options.no_verify)?;
        let message =
            options.message.as_ref().map_or_else(|| default_message(&landed), |text| format!("{}\n", text.trim()));
        let commit = match approved.take().filter(|approved| (approved.tree, approved.parent) == (tree, parent)) {
            Some(approved) => approved.commit,
            None if hooks.any_before_commit() || git.signs_commits() => {
                // Hooks read the new objects, may take long, and may call Redraft, so they run without the lock.
                locked.commit_in(git, Update::default())?;
                drop(locked);
                let commit = git.encode_user_commit(tree, parent, &hooks.before_commit(tree, &message)?)?;
                *approved = Some(Approved { tree, parent, commit });
                let mut again = Error::new(Code::Busy, "the branch kept moving while the hooks ran", "Try again.");
                again.0.replan = true;
                return Err(again);
            }
            None => git.encode_user_commit(tree, parent, &message)?,
        };
        let commit = git.write_encoded_commit(&commit)?;
        let reason = Some(format!("redraft: squash session {}", line.name));
        update.move_ref(RefMove { name: branch, old: parent, new: Some(commit), reason });
        update.put_session(&line.name, Some(&line.record.clone().close(SessionState::Squashed, Some(commit))))?;
        landed.commit = Some(commit.into());
        request.put_landing(&mut update, &landed)?;
        locked.commit_in(git, update)?;
        drop(locked);
        landed.warnings.extend(hooks.after_commit().err().map(|error| error.message));
        Ok(landed)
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
    let hint = "Ask the user to approve it (on the command line: --approve sensitive), or to run `redraft squash`.";
    gate.ask(Error::new(Code::ApprovalRequired, message, hint))
}

fn paths(landed: &Landed, shown: usize) -> String {
    some_of(landed.changes.iter().map(|change| redraft_store::printable_name(change.path.as_bytes())), shown)
}

/// The full name of the branch to land on.
fn target(git: &Git, line: &StoredSession, options: &Squash) -> Result<String> {
    const HINT: &str = "Name the branch to land on (--into BRANCH).";
    let head = git.head()?.branch;
    let Some(name) = &options.branch else {
        let started_on = if line.record.state == SessionState::Fetched { &head } else { &line.record.branch };
        return match started_on {
            Some(branch) if Some(branch) == head.as_ref() => Ok(branch.clone()),
            Some(branch) if line.record.isolated => match git.read_ref(branch)? {
                Some(_) => Ok(branch.clone()),
                None => Err(Error::new(Code::NotFound, format!("the branch {} is gone", short_branch(branch)), HINT)),
            },
            Some(branch) => {
                Err(Error::invalid(format!("HEAD has left {}, where the session started", short_branch(branch)), HINT))
            }
            None => Err(Error::invalid("the session started on no branch", HINT)),
        };
    };
    let branch = format!("refs/heads/{}", short_branch(name));
    if !Git::is_valid_ref(&branch) {
        return Err(Error::invalid(format!("{name:?} cannot name a branch"), HINT));
    }
    if head.as_ref() != Some(&branch) && git.read_ref(&branch)?.is_none() {
        return Err(Error::new(
            Code::NotFound,
            format!("there is no branch {name}"),
            "Make it first with `git branch`.",
        ));
    }
    Ok(branch)
}

fn default_message(landed: &Landed) -> String {
    format!("Update {}\n\nSquashed from the Redraft session {}.\n", paths(landed, 3), landed.session)
}

fn conflict(what: &str, paths: Vec<String>, hint: &str) -> Result<()> {
    if paths.is_empty() {
        Ok(())
    } else {
        Err(Error::new(Code::Conflict, format!("{what}: {}", some_of(paths, 10)), hint))
    }
}
