//! Applies the embedding program's own rules.

use redraft_store::{Node, Privacy, RepoPath, printable};

use super::{Draft, PolicyGate};
use crate::base::{
    Code, Error, Remedy, Result,
    approval::Topic,
    rule::{Rule, Verdict},
};

/// Whether a rule's question still has to be answered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Questions {
    Open,
    /// The change was approved when it was made, if it had to be.
    Settled,
}

impl PolicyGate {
    pub fn has_rules(&self) -> bool {
        self.rules().next().is_some()
    }

    fn rules(&self) -> impl Iterator<Item = &dyn Rule> {
        self.repo().settings.rules.iter().map(|rule| &**rule)
    }

    pub(super) fn check_visible(&self, path: &RepoPath) -> Result<()> {
        let repo = self.repo();
        let names = || [path.clone()].into_iter().chain(path.parents()).map(|key| (repo.name_of(&key), key));
        let is_named = |(name, key): &(String, RepoPath)| name != "." && (self.is_inside(key) || !self.is_inside(path));
        match self.rules().find(|rule| names().filter(is_named).any(|(name, _)| rule.hides(&name))) {
            Some(rule) => {
                let subject = format!("{} is out of bounds", repo.show(path));
                Err(Error::by_rule(rule.name(), Code::Protected, subject, "Use another path.").at(&repo.show(path)))
            }
            None => Ok(()),
        }
    }

    pub fn check_change(&self, path: &RepoPath, before: &Node, after: &Node, questions: Questions) -> Result<()> {
        if !self.has_rules() || before == after {
            return Ok(());
        }
        let privacy = self.is_secret(path)?.then_some(Privacy::Secret);
        let file = self.repo().open_diff(path, before.clone(), after.clone(), privacy);
        let mut asked = Vec::new();
        for rule in self.rules() {
            let refusal = |code, verb, reason: &str, hint| {
                let subject = format!("{} {verb}: {}", self.repo().show(path), printable(reason.as_bytes()));
                Error::by_rule(rule.name(), code, subject, hint).at(&self.repo().show(path))
            };
            match rule.judge(&file) {
                Verdict::Ask(reason) if questions == Questions::Open => {
                    let question = refusal(Code::ApprovalRequired, "needs approval", &reason, "").or(Remedy::Approve);
                    asked.push((
                        Topic::Rule { path: path.clone(), rule: rule.name().into(), finding: reason },
                        question,
                    ));
                }
                Verdict::Pass | Verdict::Ask(_) => {}
                Verdict::Deny(reason) => {
                    return Err(refusal(
                        Code::Protected,
                        "is refused",
                        &reason,
                        "Change it so that it meets the rule.",
                    ));
                }
            }
        }
        asked.into_iter().try_for_each(|(topic, refusal)| self.ask(topic, refusal))
    }
}

impl Draft {
    /// Has the rules judge each path that has been set since they last did.
    pub fn check_rules(&mut self) -> Result<()> {
        for change in self.files.take_touched() {
            self.denials.remove(&change.path);
            match self.gate.check_change(&change.path, &change.before, &change.after, Questions::Open) {
                Err(denial) if denial.code() == Code::Protected => _ = self.denials.insert(change.path.clone(), denial),
                other => other?,
            }
        }
        Ok(())
    }
}
