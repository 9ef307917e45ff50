//! The page as one HTML document, whose policy lets nothing run or load but its own script and style.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::Value;
use sha2::{Digest, Sha256};

const STYLES: [&str; 3] =
    [include_str!("assets/theme.css"), include_str!("assets/layout.css"), include_str!("assets/diff.css")];

/// These are joined into one module, so imports are dropped and top-level names are unique among them all.
const MODULES: [&str; 22] = [
    include_str!("assets/dom.js"),
    include_str!("assets/state.js"),
    include_str!("assets/source.js"),
    include_str!("assets/syntax.js"),
    include_str!("assets/lines.js"),
    include_str!("assets/place.js"),
    include_str!("assets/picks.js"),
    include_str!("assets/plans.js"),
    include_str!("assets/actions.js"),
    include_str!("assets/landing.js"),
    include_str!("assets/drafts.js"),
    include_str!("assets/comments.js"),
    include_str!("assets/conflicts.js"),
    include_str!("assets/diff.js"),
    include_str!("assets/card.js"),
    include_str!("assets/files.js"),
    include_str!("assets/tree.js"),
    include_str!("assets/timeline.js"),
    include_str!("assets/summary.js"),
    include_str!("assets/header.js"),
    include_str!("assets/keys.js"),
    include_str!("assets/main.js"),
];

pub(super) struct Document {
    pub html: String,
    /// Its content security policy, which it also holds.
    pub policy: String,
}

impl Document {
    /// With `answers` the page needs no server, and may reach none.
    pub fn new(answers: Option<&Value>) -> Self {
        let (style, script) = (join(&STYLES), join(&MODULES));
        let policy = format!(
            "default-src 'none'; script-src '{}'; style-src '{}'; connect-src '{}'; img-src data:; \
             base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
            hash(&script),
            hash(&style),
            if answers.is_some() { "none" } else { "self" },
        );
        let answers = answers.map_or_else(String::new, |answers| {
            let json = answers.to_string().replace('<', "\\u003c");
            format!(r#"<script type="application/json" id="answers">{json}</script>"#)
        });
        let html = format!(
            r#"<!doctype html>
<!-- A Redraft review -->
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Redraft review</title>
<style>{style}</style>
{}{answers}
<script type="module">{script}</script>
</html>
"#,
            include_str!("assets/body.html")
        );
        Self { html, policy }
    }
}

/// Line endings become LF, as they do before a browser hashes the text.
fn join(sources: &[&str]) -> String {
    let (mut joined, mut is_import) = (String::new(), false);
    for line in sources.iter().flat_map(|source| source.lines()) {
        is_import |= line.starts_with("import ");
        joined.extend([line, "\n"].into_iter().filter(|_| !is_import));
        is_import &= !line.ends_with(';');
    }
    joined
}

fn hash(text: &str) -> String {
    format!("sha256-{}", STANDARD.encode(Sha256::digest(text)))
}
