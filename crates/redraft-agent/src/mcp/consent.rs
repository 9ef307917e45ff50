//! Asks the user about a sensitive call, in the way of either protocol revision.

use std::time::{Duration, Instant};

use blake3::Hash;
use redraft::{
    Code, Error, Result,
    unstable::{diff_in_brief, printable},
};
use rmcp::{
    RoleServer,
    model::{
        ElicitRequest, ElicitRequestParams, ElicitationSchema, InputRequest, InputRequiredResult, InputResponses,
        ServerRequest,
    },
    schemars::JsonSchema,
    service::RequestContext,
};
use serde::Deserialize;

use super::{
    call::{Approval, Call},
    recent::Recent,
};
use crate::ApprovalRequest;

const QUESTION: &str = "approval";
const PATIENCE: Duration = Duration::from_secs(60 * 60);
const NO_ANSWER: &str = "the question came back without an answer";
const SHOWN_CHARS: usize = 2000;

// The field is required, because some clients accept an empty form without showing it. Codex declines one with a title.
#[derive(Deserialize, JsonSchema)]
#[schemars(crate = "rmcp::schemars", extend("title" = null))]
struct Form {
    #[schemars(title = "Allow this call")]
    approve: bool,
}

pub fn can_ask(context: &RequestContext<RoleServer>) -> bool {
    context.client_capabilities().and_then(|it| it.elicitation).is_some_and(|it| it.supports_form())
}

/// Asks over the open connection, as revisions with a handshake do.
pub async fn elicit(
    context: &RequestContext<RoleServer>,
    call: &Call,
    earlier: Approval,
    request: ApprovalRequest,
) -> Result<Approval> {
    let failed = |cause| unanswered(&request.reason, &format!("the client failed to ask ({cause})"));
    let question = ServerRequest::ElicitRequest(form(call, &request)?);
    let mut sent = context.peer.send_cancellable_request(question, Default::default()).await.map_err(failed)?;
    match context.ct.run_until_cancelled(&mut sent.rx).await {
        Some(Ok(answer)) => judge(&serde_json::json!(answer.map_err(failed)?), earlier, request),
        _ => {
            let _ = sent.cancel(Some("the call was cancelled".into())).await;
            Err(unanswered(&request.reason, NO_ANSWER))
        }
    }
}

fn form(call: &Call, request: &ApprovalRequest) -> Result<ElicitRequest> {
    let (requested_schema, message) =
        (ElicitationSchema::from_type::<Form>().map_err(cannot_ask)?, message(call, request));
    Ok(ElicitRequest::new(ElicitRequestParams::FormElicitationParams { meta: None, message, requested_schema }))
}

fn judge(answer: &serde_json::Value, earlier: Approval, request: ApprovalRequest) -> Result<Approval> {
    match (answer["action"].as_str(), Form::deserialize(&answer["content"]).map(|form| form.approve)) {
        (Some("accept"), Ok(true)) => Ok(earlier.and(request)),
        (Some("accept"), Ok(false)) | (Some("decline"), _) => Err(declined(&request.reason)),
        _ => Err(unanswered(&request.reason, NO_ANSWER)),
    }
}

struct Question {
    call: Hash,
    earlier: Approval,
    request: ApprovalRequest,
    asked: Instant,
}

/// The questions that stateless clients have yet to answer, by the random ticket that each was sent with.
#[derive(Default)]
pub struct Questions(Recent<String, Question>);

impl Questions {
    /// The result that has the client ask, and send the call again with the answer.
    pub fn ask(&self, call: &Call, earlier: Approval, request: ApprovalRequest) -> Result<InputRequiredResult> {
        let form = form(call, &request)?;
        let ticket = random_token().map_err(cannot_ask)?;
        self.0.insert(ticket.clone(), Question { call: call.digest(), earlier, request, asked: Instant::now() });
        let requests = [(QUESTION.into(), InputRequest::Elicitation(form))];
        Ok(InputRequiredResult::new(Some(requests.into()), Some(ticket)))
    }

    /// An answer counts once, and only for the call that was asked about. Any other is as good as none.
    pub fn redeem(&self, call: &Call, ticket: Option<String>, answers: Option<InputResponses>) -> Result<Approval> {
        let question = ticket.and_then(|ticket| self.0.remove(&ticket));
        let question = question.filter(|it| it.call == call.digest() && it.asked.elapsed() < PATIENCE);
        let Some((question, answer)) = question.zip(answers.and_then(|mut answers| answers.remove(QUESTION))) else {
            return Ok(Approval::Given(Vec::new(), Default::default()));
        };
        judge(&answer, question.earlier, question.request)
    }
}

pub fn random_token() -> std::result::Result<String, getrandom::Error> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)?;
    Ok(Hash::from_bytes(bytes).to_string())
}

/// Each argument keeps to one line, so that none can pose as the question or push another out of sight.
fn message(call: &Call, request: &ApprovalRequest) -> String {
    let mut lines = vec![format!("Allow {}? {}", shown(&call.tool), request.reason)];
    for (name, value) in &call.arguments {
        let value = value.as_str().map_or_else(|| shown(&value.to_string()), shown);
        lines.push(format!("  {}: {value}", shown(name)));
    }
    lines.extend(diff_in_brief(&request.diff));
    lines.join("\n")
}

fn shown(text: &str) -> String {
    let (head, rest) = text.split_at(text.char_indices().nth(SHOWN_CHARS).map_or(text.len(), |(end, _)| end));
    let head = printable(head.as_bytes());
    if rest.is_empty() { head } else { format!("{head} (and {} more bytes)", rest.len()) }
}

fn declined(reason: &str) -> Error {
    let hint = "Nothing was changed. Do not try another way round; ask the user how to go on.";
    Error::new(Code::ApprovalRequired, format!("the user did not approve the call: {reason}"), hint)
}

fn unanswered(reason: &str, cause: &str) -> Error {
    let hint = "Nothing was changed. The user may not have seen the question, so tell them what you wanted to do.";
    Error::new(Code::ApprovalRequired, format!("{cause}, so the call has no approval: {reason}"), hint)
}

fn cannot_ask(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::Io, format!("the user could not be asked: {cause}; nothing was changed"), "Try again.")
}
