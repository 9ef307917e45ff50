//! Applies the `credential` rule.

use std::borrow::Cow;

use redraft_policy::{Rule, Violation, credentials};
use redraft_store::RepoPath;
use redraft_text::Document;

use super::PrivacyJudge;
use crate::{
    base::{
        Call, Error, Result,
        approval::{Exposure, Topic},
    },
    history::session_to_write,
    plan::PolicyGate,
};

/// A file's text, or the bytes of one that has none.
pub(crate) fn text_of(bytes: &[u8]) -> Cow<'_, [u8]> {
    Document::decode(bytes).map_or(bytes.into(), Document::into_body)
}

impl PolicyGate {
    /// The credentials that `text` holds and the `known` versions do not. Those are fetched only if needed.
    pub(in crate::plan) fn new_credentials<'a>(
        &self,
        path: &RepoPath,
        text: &'a [u8],
        known: impl FnOnce() -> Result<Vec<Vec<u8>>>,
    ) -> Result<Vec<credentials::Credential<'a>>> {
        let found = credentials::find(text);
        if found.is_empty() || !self.may_be_secret(path) {
            return Ok(Vec::new());
        }
        Ok(credentials::not_in(found, &known()?.iter().map(|bytes| text_of(bytes)).collect::<Vec<_>>().join(&b'\n')))
    }

    /// The sort of the first of those in a file.
    pub fn new_credential(
        &self,
        path: &RepoPath,
        bytes: &[u8],
        known: impl FnOnce() -> Result<Vec<Vec<u8>>>,
    ) -> Result<Option<&'static str>> {
        Ok(self.new_credentials(path, &text_of(bytes), known)?.first().map(|found| found.name))
    }

    /// The sort of any credential that `bytes` hold, committed or not.
    pub fn any_credential(&self, path: &RepoPath, bytes: &[u8]) -> Option<&'static str> {
        credentials::find(&text_of(bytes)).first().map(|found| found.name).filter(|_| self.may_be_secret(path))
    }

    /// The sort of a credential that a change from `old` to `new` would leave in view, but unrecognised.
    pub fn disguised_credential(&self, path: &RepoPath, old: &[u8], new: &[u8]) -> Option<&'static str> {
        credentials::first_disguised(&text_of(old), &text_of(new)).filter(|_| self.may_be_secret(path))
    }

    /// The versions of `path` that Git has, whose credentials anyone may read.
    pub(in crate::plan) fn committed_versions(&self, call: &Call, path: &RepoPath) -> Result<Vec<Vec<u8>>> {
        if !call.store().has_repository() {
            return Ok(Vec::new());
        }
        let git = call.store().git()?;
        PrivacyJudge::new(self, &git, &session_to_write(call, &git)?)?.committed_versions(path)
    }

    /// Asks for approval to show `bytes` of the file at `key` if they hold a credential that Git does not have.
    pub fn check_readable(&self, call: &Call, key: &RepoPath, bytes: &[u8]) -> Result<()> {
        let committed = || self.committed_versions(call, key);
        self.check_credential(key, Exposure::Shown, self.new_credential(key, bytes, committed)?)
    }

    /// Asks for approval if a credential of some sort was `found`.
    pub fn check_credential(&self, path: &RepoPath, exposure: Exposure, found: Option<&'static str>) -> Result<()> {
        let Some(sort) = found else { return Ok(()) };
        // A secret file has been asked about as such.
        if self.is_secret(path)? {
            return Ok(());
        }
        let verb = match exposure {
            Exposure::Shown => "holds",
            Exposure::Added => "would gain",
            Exposure::Disguised => "would show most of",
        };
        let violation = Violation::new(Rule::Credential, format!("{verb} {sort}, and needs approval"));
        self.ask(Topic::Credential(path.clone(), exposure, sort), Error::refused_at(&self.repo().show(path), violation))
    }
}
