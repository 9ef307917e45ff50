//! What has been approved, and who can be asked about the rest.

use std::{
    collections::HashSet,
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use redraft_policy::Rule;
use redraft_store::{Node, Oid, RepoPath, Version};
use serde::Serialize;

use super::{
    Error, Result,
    report::{Diff, Flag},
    some_of,
};

const REASONS_SHOWN: usize = 20;

/// One thing that a yes covers. A person takes a while to answer, and their yes must not cover what turns up meanwhile.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Subject(pub(crate) Topic);

impl Subject {
    fn shown(path: &RepoPath, before: &Node) -> Self {
        Self(Topic::Shown(path.clone(), before.content().map(|bytes| bytes.version())))
    }

    /// A name that can be stored.
    pub(crate) fn digest(&self) -> String {
        Version::name_for(serde_json::json!(self.0).to_string().as_bytes())
    }

    /// Whether a yes would let the caller learn something of a secret.
    pub(crate) fn is_secret(&self) -> bool {
        matches!(self.0, Topic::Credential(..)) || matches!(self.0, Topic::Path(_, rule) if rule == Rule::Secret.name())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub(crate) enum Topic {
    /// A path that this rule of the policy makes sensitive.
    Path(RepoPath, &'static str),
    /// A credential of this sort in a file.
    Credential(RepoPath, Exposure, &'static str),
    /// A change that the embedding program's rule of this name asks about, with what it found.
    Rule { path: RepoPath, rule: String, finding: String },
    /// A change that was shown, to the file as it then was.
    Shown(RepoPath, Option<Version>),
    /// A session's steps up to `tip`, landing these blobs on a branch.
    Landing { session: String, tip: Option<Oid>, branch: String, files: Vec<(RepoPath, Option<Oid>)> },
}

/// What a request has to do with a credential.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub(crate) enum Exposure {
    Shown,
    Added,
    /// It would stay in view, but no longer be recognised.
    Disguised,
}

/// Which sensitive requests may go ahead.
#[derive(Debug, Clone, Default)]
pub enum Approval {
    /// None.
    #[default]
    None,
    /// Those to which someone says yes. They are asked while no lock is held.
    Asking(Arc<Asker>),
    /// Any.
    All,
}

/// Someone to ask, and what they have said yes to.
pub struct Asker {
    ask: Box<dyn Fn(&Question) -> Reply + Send + Sync>,
    granted: Mutex<HashSet<Subject>>,
}

/// The answer to a question.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reply {
    /// The request is planned again, with this much approved.
    Yes,
    /// It is refused, and a reviewer can see that. Any reason goes to the caller.
    No(Option<String>),
    /// It ends unanswered, since the caller is going to make another in its place.
    Withdrawn,
}

/// All that one request needs approval for.
pub struct Question {
    subjects: Vec<Subject>,
    flags: Vec<Flag>,
    diff: Diff,
    refusal: Error,
    approval: Approval,
}

impl Approval {
    /// Has `ask` decide.
    pub fn asking(ask: impl Fn(&Question) -> Reply + Send + Sync + 'static) -> Self {
        Self::Asking(Arc::new(Asker { ask: Box::new(ask), granted: Mutex::default() }))
    }

    pub(crate) fn can_ask(&self) -> bool {
        matches!(self, Self::Asking(_))
    }

    /// Takes every yes back if one of these files is no longer as it was shown, and says whether it did.
    pub(crate) fn lapses<'a>(&self, mut files: impl Iterator<Item = (&'a RepoPath, &'a Node)>) -> bool {
        let Self::Asking(asker) = self else { return false };
        let mut granted = asker.granted();
        let shown: HashSet<_> =
            granted.iter().filter_map(|it| if let Topic::Shown(path, _) = &it.0 { Some(path) } else { None }).collect();
        let has_lapsed =
            files.any(|(path, before)| shown.contains(path) && !granted.contains(&Subject::shown(path, before)));
        if has_lapsed {
            granted.clear();
        }
        has_lapsed
    }

    pub(crate) fn covers(&self, subject: &Subject) -> bool {
        match self {
            Self::None => false,
            Self::Asking(asker) => asker.granted().contains(subject),
            Self::All => true,
        }
    }
}

impl Asker {
    fn granted(&self) -> MutexGuard<'_, HashSet<Subject>> {
        self.granted.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Asker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Asker").finish_non_exhaustive()
    }
}

impl Question {
    /// The refusals that approval would lift as one question, if there are any.
    pub(crate) fn of(mut parts: Vec<(Subject, Error)>, approval: &Approval) -> Option<Self> {
        let mut asked = HashSet::new();
        parts.retain(|(subject, _)| asked.insert(subject.clone()));
        // One that no rule raised is about the whole request.
        parts.sort_by_key(|(_, refusal)| refusal.rule().is_some());
        let (subjects, refusals): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let flag = |refusal: &Error| Some(Flag { path: refusal.path()?.into(), rule: refusal.rule()?.into() });
        let refusal = refusals.first()?.clone().saying(some_of(&refusals, REASONS_SHOWN));
        let flags = refusals.iter().filter_map(flag).collect();
        Some(Self { subjects, flags, diff: Diff::default(), refusal, approval: approval.clone() })
    }

    /// The same question with the change that it is about, if there is anybody to show that to.
    pub(crate) fn showing(mut self, diff: impl FnOnce() -> Result<Diff>) -> Result<Self> {
        if self.approval.can_ask() {
            self.diff = diff()?;
            let shown = self.diff.files.iter().filter(|file| !file.withheld);
            self.subjects.extend(shown.map(|file| Subject::shown(&file.key, &file.sides[0])));
        }
        Ok(self)
    }

    /// The change so far. A secret's content is withheld.
    pub fn diff(&self) -> &Diff {
        &self.diff
    }

    /// What a yes would cover.
    pub fn subjects(&self) -> &[Subject] {
        &self.subjects
    }

    /// Each path that needs approval, with its rule.
    pub fn flags(&self) -> &[Flag] {
        &self.flags
    }

    /// Why, for a person. It holds no file's content.
    pub fn reason(&self) -> &str {
        self.refusal.message()
    }

    pub(crate) fn into_refusal(self) -> Error {
        self.refusal
    }

    /// Asks whoever there is to ask. Without a yes, the request is refused.
    pub(crate) fn put(self) -> Result<()> {
        let Approval::Asking(asker) = &self.approval else { return Err(self.refusal) };
        match (asker.ask)(&self) {
            Reply::Yes => {
                asker.granted().extend(self.subjects);
                Ok(())
            }
            Reply::No(None) => Err(self.refusal.in_context("not approved")),
            Reply::No(Some(reason)) => Err(self.refusal.in_context("not approved").answered(&reason)),
            // No rule has had the last word, so there is nothing for a reviewer to see.
            Reply::Withdrawn => Err(Error::new(self.refusal.code(), self.reason(), "Send the request again.")),
        }
    }
}
