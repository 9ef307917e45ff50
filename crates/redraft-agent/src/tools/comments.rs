//! The reviewer's comments.

use redraft::{Result, report::Comment};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Arguments, Context, Effect, Wording, ready};

/// List the comments that a reviewer has left on your changes and that are still open. Deal with each, then call
/// `resolve_comment`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ListComments {}

impl Arguments for ListComments {
    const NAME: &str = "list_comments";
    const EFFECT: Effect = Effect::Reads;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording> {
        let describe = |comment: Comment| {
            let (lines, Comment { id, path, quote, text, .. }) = (comment.lines_in_words(), comment);
            let quote: String = quote.iter().flat_map(|it| it.split('\n')).map(|line| format!("> {line}\n")).collect();
            format!("Comment {id} on {path}, line {lines}:\n{quote}{text}\n")
        };
        let open: Vec<_> =
            context.alone()?.comments()?.into_iter().filter(|comment| !comment.done).map(describe).collect();
        ready(if open.is_empty() { "No open comments.".into() } else { open.join("\n") })
    }
}

/// Mark a reviewer's comment as done, once you have dealt with it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ResolveComment {
    /// The comment's number, as `list_comments` gives it.
    id: u64,
}

impl Arguments for ResolveComment {
    const NAME: &str = "resolve_comment";
    const EFFECT: Effect = Effect::Adds;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording> {
        ready(format!("Comment {} is done.", context.alone()?.resolve_comment(self.id)?.id))
    }
}
