//! Serves a page that is being printed, and notes what it does not get.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex, PoisonError},
};

use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderValue, header},
    middleware::{self, Next},
    response::Response,
    routing::post,
};
use percent_encoding::percent_decode_str;
use redraft::Workspace;

use super::files;

const NAMES_KEPT: usize = 30;
/// The sandbox has no dialogs, for which a printer would wait for ever. The rest has the browser report other sites.
const POLICY: &str = "sandbox allow-scripts allow-same-origin; \
                      default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'";

#[derive(Clone, Default)]
pub(crate) struct Missing(Arc<Mutex<BTreeSet<String>>>);

impl Missing {
    pub fn router(&self, workspace: &Workspace) -> Router {
        let missing = self.clone();
        files::router(workspace, include_str!("missing.js"))
            .route("/.missing", post(async move |url: String| missing.note(&url)))
            .layer(middleware::from_fn_with_state(self.clone(), watch))
    }

    pub fn names(&self) -> Vec<String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    fn note(&self, url: &str) {
        let name = percent_decode_str(url.trim_start_matches('/')).decode_utf8_lossy();
        let mut names = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if names.len() < NAMES_KEPT && name != "favicon.ico" {
            names.insert(format!("{name:.200}"));
        }
    }
}

async fn watch(State(missing): State<Missing>, request: Request, next: Next) -> Response {
    let path = request.uri().path().to_owned();
    let mut response = next.run(request).await;
    if response.status().is_client_error() || response.status().is_server_error() {
        missing.note(&path);
    }
    response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
    response
}
