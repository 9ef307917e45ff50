//! The review page: served on loopback, or exported as one read-only file.
//!
//! Both are the same `document`. Served, its script posts `questions` and `actions` to `http`; exported, it finds the
//! answers embedded. Neither the routes nor that data are an interface for anything but the page.

mod actions;
mod altered;
mod document;
mod export;
mod file;
mod hints;
mod http;
mod jobs;
mod listing;
mod moves;
mod noise;
mod questions;
mod scope;
mod words;

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
pub use export::{Prompts, export};
use redraft::{Code, Error, Result, Workspace};

use crate::loopback::{Hosts, Server};

/// A running review page. Dropping it stops it.
#[derive(Debug)]
pub struct Review {
    server: Server,
    token: String,
}

impl Review {
    /// Starts serving. Port 0 is any free one. The steps that the reviewer makes name `actor`.
    pub fn start(workspace: &Workspace, port: u16, actor: Option<&str>) -> Result<Self> {
        let mut random = [0; 24];
        getrandom::fill(&mut random)
            .map_err(|error| Error::new(Code::Io, format!("no token could be made: {error}"), "Try again."))?;
        let token = URL_SAFE_NO_PAD.encode(random);
        let router = http::router(workspace, &token, actor.unwrap_or("reviewer"));
        Ok(Self { server: Server::start(port, Hosts::Local { public: None }, router)?, token })
    }

    /// The URL that opens the page on `session`. The token is in its fragment, which a browser sends to no one.
    pub fn url(&self, session: Option<&str>) -> String {
        let session = session.map(|name| format!("&session={name}")).unwrap_or_default();
        format!("{}/#token={}{session}", self.server.origin(), self.token)
    }
}
