use std::net::{Ipv4Addr, SocketAddr};

use redraft::{Result, Session};
use redraft_agent::mcp::{Listener, Server};
use redraft_web::pages;
use serde_json::json;

use super::call::Tools;
use crate::{context::Context, input, render};

const TOKEN: &str = "REDRAFT_MCP_TOKEN";

/// Serve the tools to an agent over the Model Context Protocol
///
/// It speaks on standard input and output, unless --http is given. The client's user is asked about each sensitive
/// call; if the client cannot ask, the call is refused.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  claude mcp add redraft -- redraft mcp
  redraft mcp --http --tools kedi --profile readonlyfs")]
pub struct Mcp {
    /// Serve HTTP on this loopback port [default: 8765]. The bearer token is REDRAFT_MCP_TOKEN, else a new one is printed
    #[arg(long, value_name = "PORT", num_args = 0..=1, default_missing_value = "8765", value_parser = parse_address)]
    http: Option<SocketAddr>,
    #[command(flatten)]
    tools: Tools,
}

fn parse_address(text: &str) -> std::result::Result<SocketAddr, &'static str> {
    let port = text.parse::<u16>().map(|port| (Ipv4Addr::LOCALHOST, port).into());
    port.or_else(|_| text.parse()).map_err(|_| "give a port, or an address such as [::1]:8765")
}

impl Mcp {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        let session = context.session()?;
        let toolbox = self.tools.open(&session)?.with_pages(pages::on_demand(&session));
        let limit = input::request_bytes(&session)?;
        let server = Server::new(
            toolbox,
            context.global.session.clone().filter(|name| !name.is_empty()),
            sessions(context, session),
            limit,
        );
        let Some(address) = self.http else { return server.serve_stdio() };

        let given = std::env::var_os(TOKEN).filter(|token| !token.is_empty());
        let listener = Listener::bind(address, given.as_ref().map(|token| token.to_string_lossy().into()))?;
        let (url, token) = (listener.url(), given.is_none().then(|| listener.token()));
        context.output.result(
            || render::with(json!({"url": url}), token.map(|token| json!({"token": token})).unwrap_or_default()),
            |page| {
                let token = token.map_or(format!("the value of {TOKEN}"), Into::into);
                page.text(anstyle::Style::new(), format!("Serving MCP at {url}\nBearer token: {token}\n"));
            },
        )?;
        server.serve_http(listener)
    }
}

/// Opens the session that a call names, in the same workspace and under the same flags as `usual`.
fn sessions(context: &Context<'_>, usual: Session) -> impl Fn(Option<&str>) -> Result<Session> + use<> {
    let global = &context.global;
    let (actor, approved, dry_run) = (global.actor.clone(), global.approve.is_some(), global.dry_run);
    move |name| {
        let Some(name) = name else { return Ok(usual.clone()) };
        let session = actor.iter().fold(usual.workspace().session(name)?, |session, actor| session.with_actor(actor));
        let session = if approved { session.with_approval() } else { session };
        Ok(if dry_run { session.with_dry_run() } else { session })
    }
}
