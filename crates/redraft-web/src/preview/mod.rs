//! Serves a workspace's pages and their assets on loopback.

pub(crate) mod files;
pub(crate) mod missing;
mod notice;

use axum::http::Uri;
pub use notice::find;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use redraft::{Code, Error, Result, Workspace};

use crate::{
    loopback::{Hosts, Server},
    setting,
};

/// The port that is used unless another is asked for.
pub const DEFAULT_PORT: u16 = 8080;
/// The variable that asks for another port.
pub const PORT_VARIABLE: &str = "REDRAFT_PREVIEW_PORT";
/// The variable that gives the URL at which a proxy offers the preview.
pub const URL_VARIABLE: &str = "REDRAFT_PREVIEW_URL";

/// A running preview. Dropping it stops it.
#[derive(Debug)]
pub struct Preview {
    workspace: Workspace,
    server: Server,
    base: String,
    notice: Option<notice::Notice>,
}

impl Preview {
    /// Starts serving. `public` is the base URL of a proxy in front of `port`.
    pub fn start(workspace: &Workspace, port: u16, public: Option<&str>) -> Result<Self> {
        let public = public.filter(|url| !url.is_empty());
        let hosts = Hosts::Local { public: public.map(host_of).transpose()? };
        let server = Server::start(port, hosts, files::router(workspace, include_str!("reload.js")))?;
        let base = public.map_or_else(|| server.origin(), |url| url.trim_end_matches('/').into());
        Ok(Self { workspace: workspace.clone(), server, base, notice: None })
    }

    /// Starts serving as the variables say. If the port is taken it uses another, which no proxy stands in front of.
    pub fn start_anywhere(workspace: &Workspace) -> Result<Self> {
        let port = setting(PORT_VARIABLE).map_or(Some(DEFAULT_PORT), |port| port.to_str()?.parse().ok());
        let port = port.ok_or_else(|| {
            Error::new(Code::InvalidInput, format!("{PORT_VARIABLE} is not a port"), "Give a number up to 65535.")
        })?;
        let public = setting(URL_VARIABLE).map(|url| url.to_string_lossy().into_owned());
        match Self::start(workspace, port, public.as_deref()) {
            Err(error) if error.code() == Code::Busy => Self::start(workspace, 0, None),
            started => started,
        }
    }

    /// Lets other processes [`find`] it. In a folder without Git, this makes `.redraft/`.
    pub fn announce(&mut self) -> Result<()> {
        self.notice = Some(notice::Notice::post(&self.workspace, &self.base)?);
        Ok(())
    }

    /// The URL to give out, without a final slash.
    pub fn base(&self) -> &str {
        &self.base
    }

    /// The URL on this machine, without a final slash.
    pub fn local_base(&self) -> String {
        self.server.origin()
    }
}

fn host_of(url: &str) -> Result<String> {
    let is_base = |uri: &Uri| matches!(uri.scheme_str(), Some("http" | "https")) && !url.contains(['?', '#', '@']);
    url.parse().ok().filter(is_base).and_then(|uri| uri.host().map(Into::into)).ok_or_else(|| {
        let hint = "Give one like https://8080-box.example.com, with no user name or query.";
        Error::new(Code::InvalidInput, "the preview's public URL is not an HTTP base URL", hint)
    })
}

/// The URL of the file at `path`, which starts from the root.
pub fn url(base: &str, path: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    format!("{base}/{}", utf8_percent_encode(path, ESCAPED))
}

/// Whether a preview refuses `path` for its name alone: it is a dotfile, is in a dot directory, or leaves the root.
pub fn is_hidden(path: &str) -> bool {
    std::path::Path::new(path).has_root() || path.split(std::path::is_separator).any(|name| name.starts_with('.'))
}
