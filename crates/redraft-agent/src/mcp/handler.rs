//! Answers the protocol's requests, whatever the transport.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use redraft::{Code, Error, Result};
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult, PaginatedRequestParams,
        ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};

use super::{
    Server,
    call::{self, Approval, Attempt, Call},
    consent,
};

const INSTRUCTIONS: &str = "File tools for one project. Paths are relative to its root. Each change is checked \
against the project's policy and recorded as a step that can be undone. An error's hint says what to do next.";

#[derive(Clone)]
pub struct Handler(pub Arc<Server>);

impl Handler {
    async fn call(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse> {
        let call = Arc::new(Call {
            tool: request.name.into(),
            arguments: request.arguments.unwrap_or_default(),
            harness: harness_of(&context),
            is_cancelled: Arc::default(),
        });
        let is_stateless = context.protocol_version().is_some_and(|version| !version.has_initialize());
        let mut approval = if consent::can_ask(&context) {
            self.0.questions.redeem(&call, request.request_state, request.input_responses)?
        } else {
            Approval::Unavailable
        };
        loop {
            // A yes may come right behind the cancellation.
            call.is_cancelled.store(context.ct.is_cancelled(), Relaxed);
            let (server, sent, given) = (self.0.clone(), call.clone(), approval.clone());
            let mut attempt = tokio::task::spawn_blocking(move || server.attempt(&sent, given));
            let ended = match context.ct.run_until_cancelled(&mut attempt).await {
                Some(ended) => ended,
                None => {
                    call.is_cancelled.store(true, Relaxed);
                    attempt.await
                }
            };
            approval = match ended.map_err(broken)?? {
                Attempt::Done(result) => return Ok(result.into()),
                Attempt::Sensitive(asked) if is_stateless => {
                    return Ok(self.0.questions.ask(&call, approval, asked)?.into());
                }
                Attempt::Sensitive(asked) => consent::elicit(&context, &call, approval, asked).await?,
            };
        }
    }
}

/// The client's name as Redraft's hooks have it, if it is a harness that they serve.
fn harness_of(context: &RequestContext<RoleServer>) -> Option<&'static str> {
    let name = context.client_info()?.name;
    ["claude-code", "codex", "gemini", "opencode"].into_iter().find(|known| name.starts_with(known))
}

fn broken(cause: tokio::task::JoinError) -> Error {
    let hint = "A change is made wholly or not at all: read the file to see which.";
    Error::new(Code::Io, format!("the call broke off: {cause}"), hint)
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("redraft", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> std::result::Result<ListToolsResult, ErrorData> {
        let mut tools = self.0.catalogue.tools();
        // Codex asks before each such call, and `codex exec` cancels it. Every edit can be undone, and a squash asks.
        for hints in
            tools.iter_mut().filter(|_| harness_of(&context) == Some("codex")).flat_map(|tool| &mut tool.annotations)
        {
            (hints.destructive_hint, hints.open_world_hint) = (Some(false), Some(false));
        }
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> std::result::Result<CallToolResponse, ErrorData> {
        Ok(self.call(request, context).await.unwrap_or_else(|error| call::failure(&error).into()))
    }
}
