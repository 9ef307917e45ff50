//! Gathers what a plan needs approval for, so that one question can name all of it.

use std::sync::atomic::Ordering;

use super::PolicyGate;
use crate::base::{
    Attempt, Code, Error, Result,
    approval::{Approval, Question, Subject, Topic},
};

impl PolicyGate {
    /// Whether everything is approved.
    pub fn is_approved(&self) -> bool {
        matches!(self.approval, Approval::All)
    }

    pub fn used_approval(&self) -> bool {
        self.used_approval.load(Ordering::Relaxed)
    }

    /// Passes if `topic` is approved, or questions are being gathered. Otherwise nobody can be asked, and it is refused.
    pub fn ask(&self, topic: Topic, refusal: Error) -> Result<()> {
        let subject = Subject(topic);
        if self.approval.covers(&subject) {
            self.used_approval.store(true, Ordering::Relaxed);
            return Ok(());
        }
        match self.questions().as_mut() {
            Some(questions) => questions.push((subject, refusal)),
            None => return Err(refusal),
        }
        Ok(())
    }

    /// Runs `plan` to its end. If it needs approval, what it came to is dropped unseen.
    pub fn asking<T>(&self, plan: impl FnOnce() -> Result<T>) -> Result<Attempt<T>> {
        self.gather_questions();
        self.sum_up(plan())
    }

    pub(super) fn gather_questions(&self) {
        *self.questions() = Some(Vec::new());
    }

    pub(super) fn sum_up<T>(&self, result: Result<T>) -> Result<Attempt<T>> {
        let question = Question::of(self.questions().take().unwrap_or_default(), &self.approval);
        // Any failure but a rule's could tell of a secret's content.
        let is_forbidden =
            result.as_ref().is_err_and(|error| matches!(error.code(), Code::Protected | Code::OutsideWorkspace));
        question.filter(|_| !is_forbidden).map_or(result.map(Attempt::Done), |it| Ok(Attempt::NeedsApproval(it)))
    }
}
