//! Anthropic's text editor: one tool with five commands.

use std::path::Path;

use redraft::{
    Result,
    unstable::{self, Missing, Unit},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Arguments, Context, Effect, Wording, history, invalid, reading, ready, summary};

pub(super) const NAME: &str = "str_replace_based_edit_tool";
pub(super) const OLDER_NAME: &str = "str_replace_editor";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Command {
    View,
    Create,
    StrReplace,
    Insert,
    UndoEdit,
}

/// View, create and edit text files. `view` shows a file with line numbers, or two levels of a directory without
/// hidden entries. `create` writes a whole file, over any that is there. `str_replace` replaces text that occurs exactly
/// once. `insert` adds lines. `undo_edit` takes back the last edit of that file, and can be repeated.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Editor {
    /// What to do.
    command: Command,
    /// The file or directory, absolute or from the root.
    path: String,
    /// For `view`: the first and last line, from 1; -1 is the end. By default, the first 2,000 lines.
    view_range: Option<[i64; 2]>,
    /// For `create`: the whole content.
    file_text: Option<String>,
    /// For `str_replace`: the exact text, with its indentation and without line numbers.
    old_str: Option<String>,
    /// For `str_replace`: what replaces it; leave it out to delete. `insert` takes it in place of `insert_text`.
    new_str: Option<String>,
    /// For `insert`: the line to insert after; 0 is the top.
    insert_line: Option<usize>,
    /// For `insert`: the new lines.
    insert_text: Option<String>,
}

fn needed<T>(argument: Option<T>, name: &str) -> Result<T> {
    argument.ok_or_else(|| invalid(format!("this command needs {name}"), &format!("Add {name} and call it again.")))
}

impl Arguments for Editor {
    const NAME: &str = NAME;
    const EFFECT: Effect = Effect::Edits;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording> {
        let (path, transaction) = (Path::new(&self.path), &mut context.transaction);
        match self.command {
            Command::View => return view(context, path, self.view_range),
            Command::Create => {
                let stray = [&self.new_str, &self.insert_text].into_iter().flatten().any(|text| !text.is_empty());
                if stray && self.file_text.as_ref().is_none_or(String::is_empty) {
                    return Err(invalid(
                        "create takes its text in file_text",
                        "Move the text there, and call it again.",
                    ));
                }
                unstable::rewrite(transaction, path, &needed(self.file_text, "file_text")?, Missing::Create)?
            }
            Command::StrReplace => {
                let stray = [&self.file_text, &self.insert_text].into_iter().flatten().any(|text| !text.is_empty());
                if stray && self.new_str.as_ref().is_none_or(String::is_empty) {
                    return Err(invalid(
                        "str_replace takes its new text in new_str",
                        "Move the text there, and call it again.",
                    ));
                }
                transaction.replace(path, &needed(self.old_str, "old_str")?, &self.new_str.unwrap_or_default())?
            }
            Command::Insert => {
                let text = needed(
                    [self.insert_text, self.new_str]
                        .into_iter()
                        .flatten()
                        .reduce(|a, b| if a.is_empty() { b } else { a }),
                    "insert_text",
                )?;
                unstable::insert(transaction, path, needed(self.insert_line, "insert_line")?, &text)?;
            }
            Command::UndoEdit => {
                let outcome = unstable::undo_file(context.alone()?, path)?;
                return history::report(context, outcome);
            }
        }
        let name = context.name(path)?;
        Ok(Box::new(move |outcome| summary::with_diff(outcome, &name).into()))
    }
}

fn view(context: &mut Context<'_>, path: &Path, range: Option<[i64; 2]>) -> Result<Wording> {
    if context.transaction.stat(path)?.is_some_and(|info| info.is_dir) {
        return match range {
            Some(_) => Err(invalid("a directory has no lines", "Leave out view_range.")),
            None => ready(reading::tree(context, path, 2, false)?),
        };
    }
    let (first, limit) = match range.map(|range| (range[1], range.map(usize::try_from))) {
        None => (1, reading::DEFAULT_LINES),
        Some((-1, [Ok(first @ 1..), _])) => (first, usize::MAX),
        Some((_, [Ok(first @ 1..), Ok(last)])) if last >= first => (first, last - first + 1),
        Some(_) => {
            return Err(invalid("view_range is not a range of lines", "Give [first, last], from 1; last may be -1."));
        }
    };
    let page = unstable::read_page(&mut context.transaction, path, Unit::Lines, first - 1, limit)?;
    ready(reading::numbered(page, first, reading::RESULT_BYTES, |next| format!("view_range=[{next}, -1]")))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum OnlyView {
    View,
}

/// View a text file with line numbers, or two levels of a directory without hidden entries. Nothing can be changed.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Viewer {
    /// What to do.
    command: OnlyView,
    /// The file or directory, absolute or from the root.
    path: String,
    /// The first and last line, from 1; -1 is the end. By default, the first 2,000 lines.
    view_range: Option<[i64; 2]>,
}

impl Arguments for Viewer {
    const NAME: &str = NAME;
    const EFFECT: Effect = Effect::Reads;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording> {
        let Self { command: OnlyView::View, path, view_range } = self;
        view(context, Path::new(&path), view_range)
    }
}
