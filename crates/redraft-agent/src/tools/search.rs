//! Finding files by name and by content.

use redraft::{Result, Search, report::Match, unstable};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Arguments, Context, Effect, Wording, reading::MAX_ENTRIES, ready};

const MOST_MATCHES: usize = 200;
const LINE_CHARS: usize = 300;

fn listed(mut lines: Vec<String>, most: usize) -> Result<Wording> {
    if lines.len() > most {
        lines[most] = "[There is more; narrow the pattern or the path.]".into();
    }
    ready(if lines.is_empty() { "[Nothing matches.]".into() } else { lines.join("\n") })
}

/// A glob may be written as an absolute path.
fn from_root(context: &Context<'_>, glob: &str) -> String {
    let path = context.path(glob);
    path.strip_prefix(context.session.workspace().root()).map_or(glob.into(), |rest| format!("./{}", rest.display()))
}

/// Search the contents of files, and give each matching line as `path:line:text`, up to 200. Files that Git ignores,
/// binary files and files with secrets are not searched.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SearchFiles {
    /// A regular expression, in ripgrep's syntax. Begin with `(?i)` to ignore case.
    pattern: String,
    /// The directory or file to search. By default, the root.
    path: Option<String>,
    /// Only the files that match this glob, such as `*.py` or `src/**/*.ts`; after a `!`, all the others.
    glob: Option<String>,
}

impl Arguments for SearchFiles {
    const NAME: &str = "search_files";
    const EFFECT: Effect = Effect::Reads;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording> {
        let (top, glob) = (
            context.path(self.path.as_deref().filter(|it| !it.is_empty()).unwrap_or(".")),
            self.glob.filter(|it| !it.is_empty()).map(|it| from_root(context, &it)),
        );
        let options = glob.into_iter().fold(Search::new().path(top).limit(MOST_MATCHES + 1), Search::glob);
        let found = context.session.grep(&self.pattern, options)?;
        let word = |it: Match| {
            let cut = if it.text.chars().nth(LINE_CHARS).is_some() { " [cut]" } else { "" };
            format!("{}:{}:{:.LINE_CHARS$}{cut}", unstable::printable(it.path.as_bytes()), it.line, it.text)
        };
        if found.is_empty() {
            return ready("[Nothing matches. Ignored files and files with secrets were not searched.]");
        }
        listed(found.into_iter().map(word).collect(), MOST_MATCHES)
    }
}

/// Find files by their paths, and give up to 1,000. Files that Git ignores and secret files are left out.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct FindFiles {
    /// A glob, such as `src/**/*.ts`. One without a slash, such as `*.py`, matches names at any depth.
    pattern: String,
}

impl Arguments for FindFiles {
    const NAME: &str = "find_files";
    const EFFECT: Effect = Effect::Reads;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording> {
        let glob = from_root(context, &self.pattern);
        let names = context.session.glob(&glob, Search::new().limit(MAX_ENTRIES + 1))?;
        listed(names.iter().map(|name| unstable::printable(name.as_bytes())).collect(), MAX_ENTRIES)
    }
}
