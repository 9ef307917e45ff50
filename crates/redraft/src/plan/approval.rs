//! Gathers what a plan needs approval for, so that one question can name all of it.

use std::sync::atomic::Ordering;

use redraft_policy::Access;

use super::{Draft, PlannedChange, PolicyGate, PrivacyJudge};
use crate::base::{
    Attempt, Code, Error, Result,
    approval::{Approval, Question, Subject, Topic},
    report::Diff,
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

    /// Whether the plan that is under way is going to need approval.
    pub fn has_questions(&self) -> bool {
        self.questions().as_ref().is_some_and(|questions| !questions.is_empty())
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

impl Draft {
    fn unapproved_gate(&self) -> PolicyGate {
        let mut gate = self.gate.without_questions();
        gate.approval = Approval::None;
        gate
    }

    /// The changes so far, as anyone may see them.
    pub(super) fn diff_to_approve(&self) -> Result<Diff> {
        let gate = self.unapproved_gate();
        let show = |change: &PlannedChange| {
            let sides = [(&change.path, &change.before), (&change.path, &change.after)];
            let is_open = sides.into_iter().chain(change.source.iter().map(|it| (&it.0, &it.1))).all(|(path, node)| {
                gate.check_sensitive(path, Access::Read)
                    .and_then(|()| gate.check_readable(&self.call, path, node.bytes()))
                    .is_ok()
            });
            let file = PrivacyJudge::judge(&gate, None, change)?.for_reader();
            Ok(if is_open { file } else { file.withhold() })
        };
        self.files.changes().map(show).collect::<Result<_>>().map(Diff::new)
    }

    /// Whether the question about writing `path` can wait until there is a diff to show with it.
    pub fn may_ask_later(&self, path: &std::path::Path) -> bool {
        self.gate.approval.can_ask() && Self::with(&self.call, self.unapproved_gate()).read(path).is_ok()
    }

    /// Runs what leads up to an edit. The edit itself raises its questions again.
    pub fn unasked<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.gate.gather_questions();
        let result = work(self);
        self.gate.questions().take();
        result
    }
}
