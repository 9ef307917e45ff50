//! Remembers the ordinary names that private content has come to.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
};

use redraft_store::{Node, Privacy, RepoPath, Update, Version};
use serde::{Deserialize, Serialize};

use crate::{
    base::{Repo, Result},
    plan::PolicyGate,
};

const FOLDER: &str = "moved-secrets";

/// Says that a file holds content from a private one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Mark {
    /// `Secret` or `Copied`.
    pub why: Privacy,
    /// The file as it was before, if there was one. The mark lapses when it is so again.
    pub clean: Option<Version>,
    /// Whether Git tracked the file then. If it did not, a person's commit makes a copy ordinary.
    pub was_tracked: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Stored {
    Mark(Mark),
    /// Format 1 marked only secrets.
    Secret(bool),
}

/// The marks, as one call has found them.
pub(in crate::plan) struct Marks {
    are_any: bool,
    found: Mutex<HashMap<RepoPath, Option<Mark>>>,
    pub(super) scratch: super::scratch::Scratch,
}

fn file(repo: &Repo, path: &RepoPath) -> String {
    format!("{FOLDER}/{}", repo.store().layout().name_for(path))
}

fn read(repo: &Repo, path: &RepoPath) -> Result<Option<Mark>> {
    Ok(repo.store().read_json(&file(repo, path))?.and_then(|stored| match stored {
        Stored::Mark(mark) => Some(mark),
        Stored::Secret(is_set) => is_set.then_some(Mark::whole(Privacy::Secret)),
    }))
}

impl Mark {
    /// For a new file.
    pub fn whole(why: Privacy) -> Self {
        Self { why, clean: None, was_tracked: false }
    }

    pub(super) fn is_clean(&self, node: &Node) -> bool {
        self.clean.is_some() && self.clean == node.content().map(|bytes| bytes.version())
    }
}

impl Marks {
    pub fn new(repo: &Repo) -> Self {
        Self {
            are_any: repo.store().layout().state_dir().join(FOLDER).exists(),
            found: Mutex::default(),
            scratch: Default::default(),
        }
    }

    pub fn is_current(&self, repo: &Repo) -> Result<bool> {
        let found = self.found.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let is_same = self.are_any == Self::new(repo).are_any;
        found.iter().try_fold(is_same, |is_same, (path, was)| Ok(is_same && read(repo, path)? == *was))
    }
}

impl PolicyGate {
    pub fn mark(&self, path: &RepoPath) -> Result<Option<Mark>> {
        if !self.marks.are_any || !self.may_be_secret(path) {
            return Ok(None);
        }
        let mark = read(self.repo(), path)?;
        self.marks.found.lock().unwrap_or_else(PoisonError::into_inner).entry(path.clone()).or_insert(mark);
        Ok(mark)
    }

    /// Whether a secret has come to `path`, and is still taken to be there.
    pub(in crate::plan) fn is_marked_secret(&self, path: &RepoPath) -> Result<bool> {
        let now = || self.repo().store().work_tree().read(path, self.limits().file_bytes).unwrap_or_default();
        Ok(self.mark(path)?.is_some_and(|it| it.why == Privacy::Secret && !(it.clean.is_some() && it.is_clean(&now()))))
    }

    pub fn put_mark(&self, update: &mut Update, path: &RepoPath, mark: Option<Mark>) -> Result<()> {
        match mark {
            _ if mark == self.mark(path)? => {}
            Some(mark) => update.put_json(file(self.repo(), path), &mark)?,
            None => update.remove_json(file(self.repo(), path)),
        }
        Ok(())
    }
}
