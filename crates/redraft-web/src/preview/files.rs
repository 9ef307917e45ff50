//! Answers a request with a file, if the policy lets anyone read it.

use axum::{
    Router,
    extract::State,
    http::{HeaderMap, StatusCode, Uri, header},
    response::{IntoResponse, Redirect, Response},
    routing::get,
};
use percent_encoding::percent_decode_str;
use redraft::{Code, Error, Result, Workspace, report::Contents, unstable::review};

use super::is_hidden;

/// A page that a browser opens gets `script`, ahead of its own.
pub(crate) fn router(workspace: &Workspace, script: &'static str) -> Router {
    Router::new().fallback_service(get(serve).with_state((workspace.clone(), script)))
}

/// Reads a file as a visitor does.
pub(crate) fn read(workspace: &Workspace, path: &str) -> Result<Contents> {
    let hidden = || {
        let message = "a preview serves no dotfile, and nothing outside the root";
        Err(Error::new(Code::Protected, message, "Keep the page and its assets in ordinary folders of the workspace."))
    };
    if is_hidden(path) {
        return hidden();
    }
    // A fresh handle has no approval, and a dry run keeps a browser's requests out of the log of refusals.
    let file = workspace.current_session().with_dry_run().read(path)?;
    // A name that is not UTF-8 comes quoted, which would hide a leading dot or slash.
    if is_hidden(file.path.trim_start_matches('"')) { hidden() } else { Ok(file) }
}

async fn serve(State((workspace, script)): State<(Workspace, &'static str)>, asked: HeaderMap, uri: Uri) -> Response {
    let is_opened = asked.get(header::ACCEPT).is_some_and(|kinds| kinds.as_bytes().starts_with(b"text/html"));
    let headers = [
        ("cache-control", "no-store"),
        ("x-content-type-options", "nosniff"),
        // Other sites may not load the files as their scripts or images.
        ("cross-origin-resource-policy", "same-origin"),
    ];
    let answer = tokio::task::spawn_blocking(move || answer(&workspace, &uri, is_opened.then_some(script))).await;
    (headers, answer.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)).into_response()
}

fn answer(workspace: &Workspace, uri: &Uri, script: Option<&str>) -> Response {
    let Ok(path) = percent_decode_str(uri.path().trim_start_matches('/')).decode_utf8() else {
        return (StatusCode::BAD_REQUEST, "The path is not UTF-8.\n").into_response();
    };
    let path = if uri.path().ends_with('/') { format!("{path}index.html") } else { path.into() };
    let error = match read(workspace, &path) {
        Ok(file) => {
            let (kind, version) = (content_type(&path, &file.bytes), file.version.clone());
            let script = script.filter(|_| kind.starts_with("text/html"));
            let body = script.and_then(|script| with_script(&file, script)).unwrap_or(file.bytes);
            return ([("content-type", kind), ("redraft-version", version)], body).into_response();
        }
        Err(error) => error,
    };
    if error.code() == Code::InvalidInput && read(workspace, &format!("{path}/index.html")).is_ok() {
        // Relative, because a proxy may have taken a prefix off the path.
        let name = uri.path().rsplit('/').next().unwrap_or_default();
        return Redirect::temporary(&format!("./{name}/")).into_response();
    }
    // The error's own message may name paths outside the root.
    let (status, reason) = match error.code() {
        Code::NotFound => (StatusCode::NOT_FOUND, "There is no such file"),
        Code::InvalidInput => (StatusCode::NOT_FOUND, "That is not a file, or redraft.toml cannot be used"),
        code if code.is_fault() => (StatusCode::INTERNAL_SERVER_ERROR, "The file cannot be read"),
        _ => (StatusCode::FORBIDDEN, "A preview serves no dotfile, and nothing that the policy guards"),
    };
    (status, format!("{reason} ({}).\n", error.code())).into_response()
}

/// The script goes after the doctype, which must come first, and after `<meta charset>`, which must come early.
fn with_script(page: &Contents, script: &str) -> Option<Vec<u8>> {
    let body = review::body(&page.bytes)?;
    let start = body[..body.len().min(1024)].to_ascii_lowercase();
    let end_of = |word: &[u8]| {
        let at = start.windows(word.len()).position(|it| it == word)?;
        Some(at + body[at..].iter().position(|byte| *byte == b'>')? + 1)
    };
    let declared =
        end_of(b"charset=").filter(|at| !start[..start.len().min(*at)].windows(7).any(|it| it == b"<script"));
    let (head, rest) = body.split_at(declared.or_else(|| end_of(b"<!doctype")).unwrap_or(0));
    // What had a byte-order mark is UTF-8 now.
    let mark = if review::marked_encoding(&page.bytes).is_some() { "\u{feff}" } else { "" };
    let script = format!(r#"<script data-version="{}">{script}document.currentScript.remove()</script>"#, page.version);
    Some([mark.as_bytes(), head, script.as_bytes(), rest].concat())
}

/// Text in another encoding is left to say which, as with `<meta charset>`.
fn content_type(path: &str, bytes: &[u8]) -> String {
    let kind = mime_guess::from_path(path).first_or_octet_stream();
    if kind.type_() == "text" && str::from_utf8(bytes).is_ok() {
        format!("{kind}; charset=utf-8")
    } else {
        kind.to_string()
    }
}
