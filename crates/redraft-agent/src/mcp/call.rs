//! Makes one tool call, and words its result. All of this may block.

use std::sync::{Arc, Mutex, atomic::AtomicBool};

use blake3::Hash;
use redraft::{
    Error, Result,
    unstable::{
        self, Memo, Subject, conversations,
        observe::{self, Comments},
    },
};
use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use serde_json::{Value, json};

use super::{Server, recent::lock};
use crate::{
    ApprovalRequest, Decision,
    call::{failure_text, for_context},
    hints::for_model,
};

/// A call as the client sent it.
pub struct Call {
    pub tool: String,
    pub arguments: JsonObject,
    pub harness: Option<&'static str>,
    pub is_cancelled: Arc<AtomicBool>,
}

impl Call {
    /// The same for the same tool and arguments, in whatever order they come.
    pub fn digest(&self) -> Hash {
        let mut call = json!([self.tool, self.arguments]);
        call.sort_all_objects();
        blake3::hash(call.to_string().as_bytes())
    }
}

pub enum Attempt {
    Done(CallToolResult),
    /// Nothing was written. The user must be asked about this.
    Sensitive(ApprovalRequest),
}

/// Whose word a sensitive call goes by.
#[derive(Clone)]
pub enum Approval {
    /// There is nobody to ask.
    Unavailable,
    /// The user has agreed to this call as far as it is about these subjects. The memo has the merges that they saw.
    Given(Vec<Subject>, Memo),
}

impl Approval {
    pub fn and(self, request: ApprovalRequest) -> Self {
        match self {
            Self::Given(earlier, memo) => Self::Given([earlier, request.subjects].concat(), memo),
            Self::Unavailable => self,
        }
    }
}

impl Server {
    pub(super) fn attempt(&self, call: &Call, approval: Approval) -> Result<Attempt> {
        self.idle.note_call();
        let mut arguments = call.arguments.clone();
        let scope = self.catalogue.take_scope(&call.tool, &mut arguments)?;
        let session = (self.open_session)(scope.session.as_deref())?.with_cancel(call.is_cancelled.clone());
        let session = match call.harness.filter(|_| session.name().is_none()) {
            Some(harness) => conversations::joined(&session, harness)?,
            None => session,
        };
        let session = scope.request_id.iter().fold(session, |session, id| session.with_request_id(id));
        let mut session = scope.turn.iter().fold(session, |session, turn| session.with_turn(turn));
        let mut toolbox = self.toolbox.clone();
        let unapproved = Arc::new(Mutex::new(None));
        if let Approval::Given(given, memo) = approval {
            session = unstable::with_memo(&session, &memo);
            let unapproved = unapproved.clone();
            toolbox = toolbox.with_approver(move |request| {
                if request.subjects.iter().all(|it| given.contains(it)) {
                    return Decision::Allow;
                }
                *lock(&unapproved) = Some(request.clone());
                Decision::Deny
            });
        }
        match unstable::with_own_warnings(&session, |session| {
            toolbox.with_session(session).call(&call.tool, arguments.into())
        }) {
            // The others are of calls that failed, or of the tidying in a pause.
            Ok((reply, own)) => {
                let mut result = success(
                    for_context(toolbox.set, reply.output),
                    [session.workspace().take_warnings(), own].concat(),
                );
                let news = observe::news(&unstable::for_tools(&session), Comments::New).unwrap_or_default();
                result.content.extend((!news.is_empty()).then(|| ContentBlock::text(news.join("\n"))));
                Ok(Attempt::Done(result))
            }
            Err(error) => lock(&unapproved).take().map(Attempt::Sensitive).ok_or(error),
        }
    }
}

fn success(output: Value, warnings: Vec<String>) -> CallToolResult {
    let mut result = match output {
        Value::String(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
        Value::Object(_) => CallToolResult::structured(output),
        other => CallToolResult::success(vec![ContentBlock::text(other.to_string())]),
    };
    result.content.extend(warnings.iter().map(|warning| ContentBlock::text(format!("warning: {warning}"))));
    result
}

/// A tool error, which the model gets to see, as opposed to a protocol error.
pub fn failure(error: &Error) -> CallToolResult {
    let error = &for_model(error.clone());
    let mut result = CallToolResult::error(vec![ContentBlock::text(failure_text(error))]);
    result.structured_content = Some(json!({"error": error}));
    result
}
