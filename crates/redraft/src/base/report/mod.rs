//! The plain data that calls give back.

mod contents;
mod diff;
mod hunks;
mod patch;
mod sessions;
mod steps;

pub use contents::{Contents, lossy_text};
pub use diff::{Diff, FileDiff};
pub use hunks::Hunk;
pub(crate) use hunks::{MadeBy, Makers};
use redraft_store::{self as stored, Node, RepoPath};
use serde::{Deserialize, Serialize};
pub use sessions::{Landed, SessionInfo, SessionState};
pub use steps::{Flag, Mention, Status, Step, StepKind, Turn};

use super::Repo;

/// What became of a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ChangeKind {
    /// It is new.
    Created,
    /// Its content or mode changed.
    Modified,
    /// It is gone.
    Deleted,
}

/// Why a version is kept out of Git. It can be undone like any other, but is never squashed or sent anywhere.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Privacy {
    /// It is a secret file, or was moved from one.
    Secret,
    /// It holds a credential that is not committed.
    Credential,
    /// Git ignores the path.
    Ignored,
    /// It belongs to a submodule or another nested repository.
    Nested,
    /// It lies outside the root.
    Outside,
    /// `paths.deny` covers it, and Git does not track it.
    Denied,
    /// It was moved or copied from a private file that is not secret.
    Copied,
}

/// One changed path. A directory is listed only if no change inside it implies it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Change {
    /// Its path from the root, or its absolute path if it lies outside.
    pub path: String,
    /// What became of it.
    pub kind: ChangeKind,
    /// Whether it is a directory.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub directory: bool,
    /// The version that an edit left, unless the file is gone or its content is secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Why it is kept out of Git, if so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub private: Option<Privacy>,
}

/// Why either side of a stored change is private; a reason that hides the content comes first.
pub(crate) fn privacy_of(change: &stored::Change) -> Option<stored::Privacy> {
    stored::Privacy::strongest([change.after.restriction(), change.before.restriction()])
}

impl Repo {
    pub(crate) fn change<C>(
        &self,
        path: &RepoPath,
        before: &Node<C>,
        after: &Node<C>,
        version: Option<stored::Version>,
        privacy: Option<stored::Privacy>,
    ) -> Change {
        let directory = before.content().or(after.content()).is_none();
        let exists = |node: &Node<C>| if directory { node.is_dir() } else { node.content().is_some() };
        Change {
            path: self.name_of(path),
            kind: match (exists(before), exists(after)) {
                (false, _) => ChangeKind::Created,
                (true, true) => ChangeKind::Modified,
                (true, false) => ChangeKind::Deleted,
            },
            directory,
            // The hash of a short secret is as good as the secret.
            version: version.filter(|_| !privacy.is_some_and(stored::Privacy::is_secret)).map(String::from),
            private: privacy.and_then(|why| match why {
                stored::Privacy::Secret => Some(Privacy::Secret),
                stored::Privacy::Credential => Some(Privacy::Credential),
                stored::Privacy::Ignored => Some(Privacy::Ignored),
                stored::Privacy::Nested => Some(Privacy::Nested),
                stored::Privacy::Outside => Some(Privacy::Outside),
                stored::Privacy::Denied => Some(Privacy::Denied),
                stored::Privacy::Copied => Some(Privacy::Copied),
                stored::Privacy::Untracked => None,
            }),
        }
    }
}

/// Drops the directories that hold other listed paths.
fn drop_implied<T>(items: &mut Vec<T>, change: impl Fn(&T) -> &Change) {
    let parents = |item: &T| {
        change(item).path.match_indices('/').map(|(at, _)| change(item).path[..at].to_owned()).collect::<Vec<_>>()
    };
    if items.iter().any(|item| change(item).directory) {
        let implied: std::collections::HashSet<String> = items.iter().flat_map(parents).collect();
        items.retain(|item| !(change(item).directory && implied.contains(&change(item).path)));
    }
}

/// What the verifier made of a merge.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verification {
    /// Every line was traced to the file or the edit.
    Verified,
    /// So was every line that was written, after the model's changes elsewhere were dropped.
    Repaired,
}

/// How a lazy edit was merged.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Merge {
    /// `local`, or the provider's name: `morph`, `openrouter` or that of your own.
    pub merger: String,
    /// What the verifier made of it.
    pub verification: Verification,
    /// What was dropped from the model's reply.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub repairs: Vec<String>,
}

fn merges(step: &stored::Step) -> Vec<Merge> {
    let convert = |stored::Merge { merger, repairs }| {
        let verification = if repairs.is_empty() { Verification::Verified } else { Verification::Repaired };
        Merge { merger, verification, repairs }
    };
    step.merges.iter().cloned().map(convert).collect()
}

/// What an edit, undo, redo, rollback or revert did.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The session's name.
    pub session: String,
    /// The new step's number. There is none after a dry run, or if nothing changed.
    pub step: Option<u64>,
    /// The step's commit on the shadow branch.
    pub commit: Option<String>,
    /// That commit's first line.
    pub subject: Option<String>,
    /// The paths that changed.
    pub changes: Vec<Change>,
    /// How each lazy edit was merged.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub merges: Vec<Merge>,
    /// What else the caller should know.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// The changes, with their content.
    #[serde(skip)]
    pub diff: Diff,
}

impl Outcome {
    pub(crate) fn new(session: String, step: &stored::Step, diff: Diff, warnings: Vec<String>) -> Self {
        let changes = diff.files.iter().map(|file| file.change.clone()).collect();
        let (number, commit) = (step.commit.map(|_| step.number), step.commit.map(String::from));
        let subject = step.commit.map(|_| step.subject.clone());
        let diff = diff.made_by(&number.map_or(MadeBy::Unknown, MadeBy::Step));
        Self { session, step: number, commit, subject, changes, merges: merges(step), warnings, diff }
    }
}
