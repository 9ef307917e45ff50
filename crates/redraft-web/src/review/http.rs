//! The routes. The document holds no data; all else needs the token, and must come from the page's own origin.

use std::sync::Arc;

use axum::{
    Router,
    body::Bytes,
    extract::{Request, State},
    http::{StatusCode, header},
    middleware::{self, Next},
    response::{Html, IntoResponse, Response},
    routing::{get, post},
};
use blake3::Hash;
use redraft::{Code, Error, Result, Workspace};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{actions::Order, document::Document, hints, jobs::Jobs, questions::Reader, scope::Scope};

pub(super) fn router(workspace: &Workspace, token: &str, actor: &str) -> Router {
    let reader = Arc::new(Reader::new(workspace));
    let ask = move |body| answer(body, move |question| reader.answer(question));
    let (workspace, actor, jobs) = (workspace.clone(), actor.to_owned(), Jobs::default());
    let watched = jobs.clone();
    let carry_out = move |order: Order| {
        let scope = Scope::open(&workspace, &order.session)?;
        let home = if scope.is_all { scope.session.clone() } else { scope.session.in_own_tree()? };
        let home = order.job.iter().fold(home, |home, id| watched.watch(id, &home));
        order.carry_out(&scope, &home.with_tool("review").with_actor(&actor))
    };
    let act = move |body| answer(body, carry_out);
    let follow = move |body| answer(body, move |inquiry| jobs.answer(inquiry));

    let Document { html, policy } = Document::new(None);
    let headers = [
        (header::CONTENT_SECURITY_POLICY, format!("{policy}; frame-ancestors 'none'")),
        (header::CACHE_CONTROL, "no-store".into()),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff".into()),
        (header::HeaderName::from_static("cross-origin-opener-policy"), "same-origin".into()),
    ];
    Router::new()
        .route("/ask", post(ask))
        .route("/act", post(act))
        .route("/job", post(follow))
        .route_layer(middleware::from_fn_with_state(blake3::hash(token.as_bytes()), admit))
        .route("/", get((headers, Html(html))))
}

async fn admit(State(expected): State<Hash>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let value = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let hint = "Open the whole URL that `redraft review` printed. Each run makes a new one.";
    let refuse = |status, message| reply(status, Err(Error::new(Code::Protected, message, hint)));
    // Another port is another origin, so a previewed page is kept out too.
    let origin = value(header::ORIGIN).and_then(|origin| origin.strip_prefix("http://"));
    if origin.is_none() || origin != value(header::HOST) {
        return refuse(StatusCode::FORBIDDEN, "the request did not come from the review page");
    }
    // Hashes are compared in constant time.
    let token = value(header::AUTHORIZATION).and_then(|credentials| credentials.strip_prefix("Bearer "));
    if token.is_none_or(|token| blake3::hash(token.as_bytes()) != expected) {
        return refuse(StatusCode::UNAUTHORIZED, "the token is missing or wrong");
    }
    next.run(request).await
}

async fn answer<T: DeserializeOwned>(body: Bytes, work: impl FnOnce(T) -> Result<Value> + Send + 'static) -> Response {
    let malformed = |error| Error::new(Code::InvalidInput, format!("the request is malformed: {error}"), "Reload.");
    let failed = |error| Error::new(Code::Io, format!("the request failed: {error}"), "Reload to see what was done.");
    let result = tokio::task::spawn_blocking(move || work(serde_json::from_slice(&body).map_err(malformed)?)).await;
    reply(StatusCode::OK, result.map_err(failed).flatten())
}

fn reply(status: StatusCode, result: Result<Value>) -> Response {
    let headers = [(header::CONTENT_TYPE, "application/json"), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")];
    (status, headers, result.unwrap_or_else(|error| json!({"error": hints::for_page(error)})).to_string())
        .into_response()
}
