//! The file tools of Kortix (Suna).

use std::path::Path;

use redraft::{
    LazyEdit, Result,
    report::Outcome,
    unstable::{self, Missing, Unit},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Arguments, Context, Effect, ToolSet, Wording, files, invalid, reading, ready, summary};

const MOST_FILES: usize = 100;

pub(super) fn wrap(set: ToolSet, output: Value) -> Value {
    if set == ToolSet::Kortix { json!({"success": true, "output": output}) } else { output }
}

/// A sentence, and in the default set a diff.
fn describe(set: ToolSet, outcome: Option<&Outcome>, name: &str) -> String {
    if set == ToolSet::Kortix { summary::sentence(outcome, name) } else { summary::with_diff(outcome, name) }
}

fn report(set: ToolSet, name: String) -> Wording {
    Box::new(move |outcome| wrap(set, describe(set, outcome, &name).into()))
}

/// Like [`report`], with where to see the file if it is a page.
fn report_written(context: &mut Context<'_>, path: &Path) -> Result<Wording> {
    let (set, name, pages) = (context.set, context.name(path)?, context.toolbox.pages.clone());
    if files::html_stem(&name).is_none() {
        return Ok(report(set, name));
    }
    Ok(Box::new(move |outcome| {
        let preview = match pages.and_then(|pages| pages.url(&name)) {
            Some(url) => format!("HTML file preview available at: {url}"),
            None => "No preview is running. The user can start Redraft's preview to see this page.".into(),
        };
        wrap(set, format!("{}\n{preview}", describe(set, outcome, &name)).into())
    }))
}

/// Like [`report`], with both versions of the file in the Kortix set.
fn report_contents(context: &mut Context<'_>, path: &Path, argument: String) -> Result<Wording> {
    let (set, name) = (context.set, context.name(path)?);
    if set != ToolSet::Kortix {
        return Ok(report(set, name));
    }
    let (session, path) = (context.session.clone(), path.to_owned());
    Ok(Box::new(move |outcome| {
        let [original, updated] = match summary::find(outcome, &name) {
            Some(file) => [file.before(), file.after()].map(|bytes| bytes.and_then(unstable::decode_lossy)),
            None => std::array::repeat(session.read(path).and_then(|file| unstable::lossy_text(&file)).ok()),
        };
        let message = summary::sentence(outcome, &name);
        wrap(
            set,
            json!({"message": message, "file_path": argument, "original_content": original, "updated_content": updated}),
        )
    }))
}

/// Text, or JSON that is to be stored as text.
fn contents(value: Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text),
        Value::Object(_) | Value::Array(_) if may_be_rounded(&value) => Err(invalid(
            "file_contents has a number that is too long or too large to be stored exactly from an object",
            "Pass the content as a string.",
        )),
        Value::Object(_) | Value::Array(_) => Ok(format!("{value:#}\n")),
        _ => Err(invalid("file_contents is neither text nor a JSON object", "Pass the content as a string.")),
    }
}

/// Arguments arrive parsed, so a number that no 64-bit integer holds has been through an `f64`, and its text is gone.
/// serde_json's `arbitrary_precision` would keep it, but changes parsing for the whole of a program that embeds this.
fn may_be_rounded(value: &Value) -> bool {
    match value {
        Value::Number(number) if number.as_i128().is_none() => number.as_f64().is_none_or(|float| {
            let digits =
                format!("{float:e}").bytes().take_while(|byte| *byte != b'e').filter(u8::is_ascii_digit).count();
            digits > f64::DIGITS as usize || float.abs() >= 10_f64.powi(f64::DIGITS as i32)
        }),
        Value::Array(items) => items.iter().any(may_be_rounded),
        Value::Object(fields) => fields.values().any(may_be_rounded),
        _ => false,
    }
}

fn set_permissions(context: &mut Context<'_>, path: &Path, permissions: Option<Value>) -> Result<()> {
    let Some(permissions) = permissions else { return Ok(()) };
    let digits = permissions.as_str().map_or_else(|| permissions.to_string(), Into::into);
    let malformed =
        |_| invalid(format!("{:?} is not a file mode", format!("{digits:.20}")), "Give octal digits, such as \"755\".");
    context.transaction.set_mode(path, u32::from_str_radix(&digits, 8).map_err(malformed)?)
}

/// Create a file, with any missing parents. An existing file is refused: change it with `edit_file`, `str_replace` or
/// `full_file_rewrite`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CreateFile {
    /// The file, from the root.
    file_path: String,
    /// Its whole content. A JSON object is stored as JSON.
    #[schemars(extend("type" = ["string", "object"]))]
    file_contents: Value,
    /// Its mode, in octal.
    #[schemars(with = "Option<String>", extend("default" = "644"))]
    permissions: Option<Value>,
}

impl Arguments for CreateFile {
    const NAME: &str = "create_file";
    const EFFECT: Effect = Effect::Adds;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording> {
        let path = context.path(&self.file_path);
        context.transaction.create(&path, contents(self.file_contents)?)?;
        set_permissions(context, &path, self.permissions)?;
        report_written(context, &path)
    }
}

/// Read text files, with line numbers. The numbers are not part of the file. The result says when there is more.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ReadFile {
    /// The file, from the root.
    file_path: Option<String>,
    /// Several files, in place of `file_path`.
    file_paths: Option<Vec<String>>,
    /// The first line to show, from 1.
    offset: Option<usize>,
    /// How many lines to show of each file.
    #[schemars(extend("default" = reading::DEFAULT_LINES))]
    limit: Option<usize>,
}

impl Arguments for ReadFile {
    const NAME: &str = "read_file";
    const EFFECT: Effect = Effect::Reads;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording> {
        let paths: Vec<_> = self.file_path.into_iter().chain(self.file_paths.into_iter().flatten()).collect();
        if paths.is_empty() || self.limit == Some(0) {
            return Err(invalid(
                "there is nothing to read",
                "Give file_path or file_paths, and a limit of at least 1.",
            ));
        }
        let paths: Vec<_> = paths.iter().map(|argument| context.path(argument)).collect();
        let (first, limit) = (self.offset.unwrap_or(1).max(1), self.limit.unwrap_or(reading::DEFAULT_LINES));
        if paths.len() > MOST_FILES {
            return Err(invalid(
                format!("{} files are too many for one call", paths.len()),
                "Read up to 100 at a time.",
            ));
        }
        let read = unstable::read_pages(&mut context.transaction, &paths, Unit::Lines, first - 1, limit)?;
        // Short files leave their share to the long ones.
        let mut sizes: Vec<_> = read.iter().map(|page| page.text.len() + 8 * page.text.lines().count()).collect();
        sizes.sort_unstable();
        let mut room = reading::RESULT_BYTES;
        let share = (1..=sizes.len()).rev().zip(sizes).map(|(left, size)| {
            let share = room / left;
            room -= size.min(share);
            share
        });
        let (share, mut pages) = (share.max().unwrap_or_default(), Vec::new());
        for (path, page) in paths.iter().zip(read) {
            let page = reading::numbered(page, first, share, |next| format!("offset={next}"));
            pages.push(if paths.len() > 1 { format!("==> {} <==\n{page}", context.name(path)?) } else { page });
        }
        ready(wrap(context.set, pages.join("\n").into()))
    }
}

/// Edit an existing file by writing only what changes. Give each change with two or three unchanged lines around it,
/// in the order of the file, and put the comment `// ... existing code ...` (in the file's language) wherever you skip
/// lines, at the start and the end too. To delete lines, show their neighbours with nothing between. Make all changes
/// to one file in one call.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct EditFile {
    /// The file, from the root.
    target_file: String,
    /// What the edit is for, in one sentence.
    #[serde(default)]
    instructions: String,
    /// The changed lines, their neighbours and the markers.
    code_edit: String,
    /// Only after this very edit was refused with several readings: the id of the one that you mean.
    reading: Option<String>,
}

impl Arguments for EditFile {
    const NAME: &str = "edit_file";
    const EFFECT: Effect = Effect::Edits;
    const OPEN_WORLD: bool = true;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording> {
        let path = context.path(&self.target_file);
        let edit = LazyEdit::new(self.code_edit).instructions(self.instructions);
        context
            .transaction
            .edit(&path, self.reading.into_iter().filter(|id| !id.is_empty()).fold(edit, LazyEdit::reading))?;
        report_contents(context, &path, self.target_file)
    }
}

/// Replace exact text in a file. It must occur once, unless `replace_all` is set; several matches are refused with
/// their line numbers.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct StrReplace {
    /// The file, from the root.
    file_path: String,
    /// The exact text, with its indentation and without line numbers.
    old_str: String,
    /// What replaces it.
    new_str: String,
    /// Replace every occurrence.
    #[schemars(extend("default" = false))]
    replace_all: Option<bool>,
}

impl Arguments for StrReplace {
    const NAME: &str = "str_replace";
    const EFFECT: Effect = Effect::Edits;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording> {
        let path = context.path(&self.file_path);
        match self.replace_all {
            Some(true) => context.transaction.replace_all(&path, &self.old_str, &self.new_str)?,
            _ => context.transaction.replace(&path, &self.old_str, &self.new_str)?,
        }
        report_contents(context, &path, self.file_path)
    }
}

/// Replace all of an existing file. It is refused if someone has changed the file since you last read or wrote it, or
/// if it has uncommitted lines that you have not read.
/// For a small change, use `edit_file` or `str_replace`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct FullFileRewrite {
    /// The file, from the root.
    file_path: String,
    /// Its whole content. A JSON object is stored as JSON.
    #[schemars(extend("type" = ["string", "object"]))]
    file_contents: Value,
    /// A new mode, in octal. By default the mode stays.
    #[schemars(with = "Option<String>")]
    permissions: Option<Value>,
}

impl Arguments for FullFileRewrite {
    const NAME: &str = "full_file_rewrite";
    const EFFECT: Effect = Effect::Sets;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording> {
        let path = context.path(&self.file_path);
        unstable::rewrite(&mut context.transaction, &path, &contents(self.file_contents)?, Missing::Refuse)?;
        set_permissions(context, &path, self.permissions)?;
        report_written(context, &path)
    }
}

/// Delete a file, which must exist.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct DeleteFile {
    /// The file, from the root.
    file_path: String,
}

impl Arguments for DeleteFile {
    const NAME: &str = "delete_file";
    const EFFECT: Effect = Effect::Sets;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording> {
        let path = context.path(&self.file_path);
        context.transaction.delete(&path)?;
        Ok(report(context.set, context.name(&path)?))
    }
}
