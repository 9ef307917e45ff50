//! Gives agents' tools their preview URLs and PDFs.

use std::sync::{Arc, Mutex, PoisonError};

use redraft::{Result, Session, Workspace};
use redraft_agent::Pages;

use crate::preview::{self, Preview};

struct WebPages {
    workspace: Workspace,
    may_start: bool,
    own: Mutex<Option<Preview>>,
    /// Where its preview goes on once it is dropped.
    heir: Option<&'static Mutex<Vec<Preview>>>,
}

/// Pages whose URLs are those of a preview that is already running.
pub fn found(session: &Session) -> Arc<dyn Pages> {
    Arc::new(WebPages { workspace: session.workspace().clone(), may_start: false, own: Mutex::default(), heir: None })
}

/// Like [`found`], but with no preview running, one starts when it is first needed, and lives as long as the pages.
pub fn on_demand(session: &Session) -> Arc<dyn Pages> {
    Arc::new(WebPages { workspace: session.workspace().clone(), may_start: true, own: Mutex::default(), heir: None })
}

/// Like [`on_demand`], and a preview that has started lives as long as the process, since its URLs are given out.
pub fn lasting(session: &Session) -> Arc<dyn Pages> {
    static STARTED: Mutex<Vec<Preview>> = Mutex::new(Vec::new());
    Arc::new(WebPages {
        workspace: session.workspace().clone(),
        may_start: true,
        own: Mutex::default(),
        heir: Some(&STARTED),
    })
}

impl Drop for WebPages {
    fn drop(&mut self) {
        let own = self.own.get_mut().unwrap_or_else(PoisonError::into_inner);
        self.heir.iter().for_each(|heir| heir.lock().unwrap_or_else(PoisonError::into_inner).extend(own.take()));
    }
}

impl WebPages {
    fn base(&self) -> Option<String> {
        let mut own = self.own.lock().unwrap_or_else(PoisonError::into_inner);
        let running = own.as_ref().map(|preview| preview.base().into()).or_else(|| preview::find(&self.workspace));
        if running.is_some() || !self.may_start {
            return running;
        }
        let started = Preview::start_anywhere(&self.workspace);
        let preview = own.insert(started.inspect_err(|error| eprintln!("warning: {error}. {}", error.hint())).ok()?);
        // It serves this process's URLs even if others cannot find it.
        let _ = preview.announce();
        Some(preview.base().into())
    }
}

impl Pages for WebPages {
    fn url(&self, path: &str) -> Option<String> {
        if preview::is_hidden(path) { None } else { Some(preview::url(&self.base()?, path)) }
    }

    fn pdf(&self, path: &str) -> Result<Vec<u8>> {
        self.pdf_and_missing(path).map(|printed| printed.0)
    }

    fn pdf_and_missing(&self, path: &str) -> Result<(Vec<u8>, Vec<String>)> {
        crate::pdf::print(&self.workspace, path)
    }
}
