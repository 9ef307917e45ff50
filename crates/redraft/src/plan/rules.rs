//! Applies the rules on content: those of `redraft.toml`, and the embedding program's own.

use redraft_policy::Addition;
use redraft_store::{Node, Privacy, RepoPath, printable};

use super::{Draft, PlannedChange, PolicyGate, text_of};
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

    /// The `[[content]]` rules, on a file that was at `source` before.
    pub fn check_added(
        &self,
        path: &RepoPath,
        source: &RepoPath,
        addition: Addition<'_>,
        questions: Questions,
    ) -> Result<()> {
        let mut found = Vec::new();
        for layer in &self.loaded.layers {
            let violations = layer.policy.check_content(layer.relative(path), layer.relative(source), addition);
            found.extend(violations.into_iter().map(|violation| layer.explain(violation)));
        }
        found.retain(|violation| !violation.rule.asks() || questions == Questions::Open);
        found.sort_by_key(|violation| violation.rule.asks());
        found.into_iter().try_for_each(|violation| {
            let topic = Topic::Rule {
                path: path.clone(),
                rule: violation.rule.name().into(),
                finding: violation.reason.clone(),
            };
            let (asks, refusal) = (violation.rule.asks(), Error::refused_at(&self.repo().show(path), violation));
            if asks { self.ask(topic, refusal) } else { Err(refusal) }
        })
    }

    /// The same, on a whole change.
    pub fn check_content(&self, change: &PlannedChange, questions: Questions) -> Result<()> {
        let (source, old) = change.source.as_ref().map_or((&change.path, &change.before), |it| (&it.0, &it.1));
        let is_judged = self.loaded.layers.iter().any(|layer| layer.policy.judges_content());
        let Node::File(_, bytes) = &change.after else { return Ok(()) };
        let Some(Ok(new)) = is_judged.then(|| redraft_text::Document::decode(bytes)) else { return Ok(()) };
        let addition = Addition { text: new.body(), old: &text_of(old.bytes()), is_piece: false };
        self.check_added(&change.path, source, addition, questions)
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
            let own = || self.gate.check_change(&change.path, &change.before, &change.after, Questions::Open);
            match self.gate.check_content(change, Questions::Open).and_then(|()| own()) {
                Err(denial) if denial.code() == Code::Protected => _ = self.denials.insert(change.path.clone(), denial),
                other => other?,
            }
        }
        Ok(())
    }
}
