//! What has been approved, and what has still to be asked.

use std::{
    collections::HashSet,
    sync::{Arc, atomic::Ordering},
};

use redraft_store::RepoPath;

use super::PolicyGate;
use crate::{Code, Error, Result, error::some_of, report::Flag};

const REASONS_SHOWN: usize = 20;

/// Which sensitive requests may go ahead.
#[derive(Debug, Clone, Default)]
pub enum Approval {
    /// None.
    #[default]
    None,
    /// Those that raise no other questions than these. A person takes a while to answer, and their yes must not cover
    /// what has turned up meanwhile.
    Of(Arc<HashSet<String>>),
    /// Any.
    All,
}

impl Approval {
    /// This, and what `question` asks for.
    #[must_use]
    pub fn and(&self, question: &Error) -> Self {
        let asked = question.0.subjects.iter().cloned();
        match self {
            Self::None => Self::Of(Arc::new(asked.collect())),
            Self::Of(earlier) => Self::Of(Arc::new(earlier.iter().cloned().chain(asked).collect())),
            Self::All => Self::All,
        }
    }

    fn covers(&self, subject: &str) -> bool {
        matches!(self, Self::Of(subjects) if subjects.contains(subject)) || matches!(self, Self::All)
    }
}

impl PolicyGate {
    /// Whether everything is approved.
    pub fn is_approved(&self) -> bool {
        matches!(self.approval, Approval::All)
    }

    pub fn used_approval(&self) -> bool {
        self.used_approval.load(Ordering::Relaxed)
    }

    pub(super) fn ask_about_path(&self, path: &RepoPath, mut question: Error) -> Result<()> {
        let path = self.workspace().name_of(path);
        question.0.flags.extend(question.0.rule.clone().map(|rule| Flag { path, rule }));
        self.ask(question)
    }

    /// Passes if `question` has been answered with a yes.
    pub fn ask(&self, mut question: Error) -> Result<()> {
        let subject = question.message().to_owned();
        if self.approval.covers(&subject) {
            self.used_approval.store(true, Ordering::Relaxed);
            return Ok(());
        }
        question.0.subjects.push(subject);
        match self.questions().as_mut() {
            Some(questions) => questions.push(question),
            None => return Err(question),
        }
        Ok(())
    }

    /// From now on what needs approval does not stop the plan, so that one question can name all of it.
    pub fn gather_questions(&self) {
        *self.questions() = Some(Vec::new());
    }

    /// The gathered questions as one, or else the plan's `result`.
    pub fn ask_once<T>(&self, result: Result<T>) -> Result<T> {
        let questions = self.questions().take().unwrap_or_default();
        // Any failure but a rule's could tell of a secret's content.
        let is_forbidden =
            result.as_ref().is_err_and(|error| matches!(error.code(), Code::Protected | Code::OutsideWorkspace));
        one_question(questions).filter(|_| !is_forbidden).map_or(result, Err)
    }
}

/// Requests for approval as one, if there are any.
pub fn one_question(mut questions: Vec<Error>) -> Option<Error> {
    questions.dedup_by(|a, b| a.message() == b.message());
    // One that no rule raised is about the whole request.
    questions.sort_by_key(|question| question.rule().is_some());
    let mut first = questions.first()?.clone();
    first.0.message = some_of(&questions, REASONS_SHOWN);
    first.0.subjects = questions.iter().flat_map(|question| question.0.subjects.clone()).collect();
    first.0.flags = questions.into_iter().flat_map(|question| question.0.flags).collect();
    Some(first)
}
