//! The server behind `redraft mcp`. Nothing here is a stable API.
//!
//! One thread speaks the protocol and each tool call runs on another. Nothing waits for a person while it holds a
//! thread or a lock: a sensitive call is refused, the user is asked, and the call is made again.

mod call;
mod catalogue;
mod consent;
mod handler;
mod http;
mod idle;
mod recent;
mod stdio;

use std::{fmt::Display, sync::Arc, time::Duration};

pub use http::Listener;
use redraft::{Code, Error, Result, Session};

use crate::Toolbox;

/// How long calls that are under way may take once the server is told to stop.
const GRACE: Duration = Duration::from_secs(5);

type OpenSession = dyn Fn(Option<&str>) -> Result<Session> + Send + Sync;

/// A toolbox, served over the Model Context Protocol.
pub struct Server {
    toolbox: Toolbox,
    open_session: Box<OpenSession>,
    request_bytes: usize,
    catalogue: catalogue::Catalogue,
    questions: consent::Questions,
    idle: idle::Idle,
}

impl Server {
    /// `open_session` gives the handle for a call's `session` argument, which must be `only` if that is given. A
    /// request may have `request_bytes`.
    pub fn new(
        toolbox: Toolbox,
        only: Option<String>,
        open_session: impl Fn(Option<&str>) -> Result<Session> + Send + Sync + 'static,
        request_bytes: u64,
    ) -> Self {
        Self {
            catalogue: catalogue::Catalogue::new(toolbox.definitions(), only),
            toolbox,
            idle: idle::Idle::new(open_session(None).ok()),
            open_session: Box::new(open_session),
            request_bytes: request_bytes.try_into().unwrap_or(usize::MAX),
            questions: consent::Questions::default(),
        }
    }

    /// Serves standard input and output until the input ends.
    pub fn serve_stdio(self) -> Result<()> {
        self.run(stdio::serve)
    }

    /// Serves streamable HTTP until it is interrupted.
    pub fn serve_http(self, listener: Listener) -> Result<()> {
        self.run(|handler| listener.serve(handler))
    }

    fn run<F: Future<Output = Result<()>>>(self, serve: impl FnOnce(handler::Handler) -> F) -> Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(stopped)?;
        // It outlives the runtime: a provider may own a runtime too, which cannot be dropped inside another.
        let server = Arc::new(self);
        let result = runtime.block_on(serve(handler::Handler(server.clone())));
        runtime.shutdown_timeout(GRACE);
        result
    }
}

fn stopped(cause: impl Display) -> Error {
    Error::new(Code::Io, format!("the MCP server stopped: {cause}"), "Start it again; every finished step is kept.")
}
