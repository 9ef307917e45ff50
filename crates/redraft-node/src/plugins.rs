//! JavaScript's functions as the engine's rules, merge providers and approval handler.

use std::time::Duration;

use napi::bindgen_prelude::*;
use redraft::{Code, Verdict, report};
use redraft_agent::Decision;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    calls::{Callback, late, member},
    report::{ApprovalRequest, FileDiff, MergeRequest},
};

/// A rule may run under the lock, for which other writers wait 30 seconds.
const RULE_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Said {
    Allow,
    Ask(String),
    Deny(Option<String>),
    Arguments(Value),
    Text(String),
    Failure(String),
}

pub struct Rule {
    name: String,
    hides: Option<Callback<String>>,
    judge: Option<Callback<FileDiff>>,
}

impl Rule {
    pub fn new(env: &Env, given: Unknown<'static>, patience: Duration) -> Result<Self> {
        let (has, patience) =
            (|method| given.coerce_to_object()?.has_named_property(method), patience.min(RULE_PATIENCE));
        Ok(Self {
            name: member(given, "name")?,
            hides: has("hides")?.then(|| Callback::new(env, "hides", given, patience)).transpose()?,
            judge: has("judge")?.then(|| Callback::new(env, "judge", given, patience)).transpose()?,
        })
    }
}

impl redraft::Rule for Rule {
    fn name(&self) -> &str {
        &self.name
    }

    fn hides(&self, path: &str) -> bool {
        self.hides.as_ref().is_some_and(|hides| hides.ask(path.into()).unwrap_or(true))
    }

    fn judge(&self, file: &report::FileDiff) -> Verdict {
        match self.judge.as_ref().map_or(Some(Said::Allow), |judge| judge.ask(file.into())) {
            Some(Said::Allow) => Verdict::Pass,
            Some(Said::Ask(reason)) => Verdict::Ask(reason),
            Some(Said::Deny(Some(reason))) => Verdict::Deny(reason),
            _ => Verdict::Deny("the rule gave no answer".into()),
        }
    }
}

pub struct Provider(String, Callback<MergeRequest>);

impl Provider {
    pub fn new(env: &Env, given: Unknown<'static>, patience: Duration) -> Result<Self> {
        Ok(Self(member(given, "name")?, Callback::new(env, "merge", given, patience)?))
    }
}

impl redraft::MergeProvider for Provider {
    fn name(&self) -> &str {
        &self.0
    }

    fn merge(&self, request: &redraft::MergeRequest<'_>) -> redraft::Result<String> {
        let failed = |cause| redraft::Error::new(Code::ProviderFailed, cause, "Try again, or merge locally.");
        match self.1.try_ask(request.into()) {
            Some(Said::Text(merged)) => Ok(merged),
            Some(Said::Failure(cause)) => Err(failed(cause)),
            _ => Err(failed(late().to_string())),
        }
    }
}

pub fn decide(approver: &Callback<ApprovalRequest>, request: &redraft_agent::ApprovalRequest) -> Decision {
    match approver.ask(request.into()) {
        Some(Said::Allow) => Decision::Allow,
        Some(Said::Arguments(arguments)) => Decision::Edit(arguments),
        Some(Said::Deny(Some(reason))) => Decision::DenyWith(reason),
        _ => Decision::Deny,
    }
}
