//! Kedi's `filesystem` module.

use std::path::{Path, PathBuf};

use redraft::{
    Code, Error, Result,
    unstable::{self, Approval, Mark, Missing, Unit},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Arguments, Context, Effect, Wording, invalid, ready};

const WHOLE_READ_BYTES: u64 = 1_000_000;

fn absolute(context: &mut Context<'_>, path: &str) -> Result<String> {
    let name = context.name(Path::new(path))?;
    Ok(context.session.workspace().root().join(name).components().collect::<PathBuf>().to_string_lossy().into())
}

/// Read a text file, or a page of it. A file of over 1,000,000 bytes must be read in pages, with `max_chars`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ReadTextFile {
    /// The file.
    file_path: String,
    /// Ask to read a secret file (`.env` or `.env.*`). The user must approve.
    #[serde(default)]
    secret_files: bool,
    /// How many characters to skip. Past the end, the result is empty.
    #[serde(default)]
    offset: usize,
    /// How many characters to return at most; -1 for all.
    #[serde(default = "all")]
    max_chars: i64,
}

fn all() -> i64 {
    -1
}

impl Arguments for ReadTextFile {
    const NAME: &str = "read_text_file";
    const EFFECT: Effect = Effect::Reads;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording> {
        let (path, transaction) = (Path::new(&self.file_path), &mut context.transaction);
        let count = match self.max_chars {
            -1 => usize::MAX,
            count @ 1.. => usize::try_from(count).unwrap_or(usize::MAX),
            _ => return Err(invalid("max_chars is neither -1 nor positive", "Give a page's size, or -1 for all.")),
        };
        let size = transaction.stat(path)?.filter(|info| info.is_file).map_or(0, |info| info.size);
        if !self.secret_files && unstable::is_secret(transaction, path)? {
            let message = format!("{} is a secret file, and secret_files is not set", context.name(path)?);
            return Err(Error::new(
                Code::ApprovalRequired,
                message,
                "If you need its content, set secret_files to true.",
            ));
        }
        if self.max_chars == -1 && size > WHOLE_READ_BYTES {
            let message =
                format!("{} has {size} bytes, and a whole read takes at most {WHOLE_READ_BYTES}", context.name(path)?);
            return Err(Error::new(Code::TooLarge, message, "Read it in pages, with offset and max_chars."));
        }
        let opts_in = self.secret_files && context.toolbox.is_direct && !unstable::is_approved(&context.session);
        if opts_in {
            unstable::set_approval(transaction, Approval::All);
        }
        let page = unstable::read_page(transaction, path, Unit::Chars, self.offset, count);
        if opts_in {
            unstable::set_approval(transaction, Approval::None);
        }
        ready(page?.text)
    }
}

/// Say whether a file or directory exists.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PathExists {
    /// The path.
    path: PathBuf,
}

impl Arguments for PathExists {
    const NAME: &str = "path_exists";
    const EFFECT: Effect = Effect::Reads;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording> {
        ready(context.transaction.stat(&self.path)?.is_some())
    }
}

/// List the names in a directory, sorted. More than 1,000 are an error.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ListDirectory {
    /// The directory; `.` is the root.
    dir_path: PathBuf,
}

impl Arguments for ListDirectory {
    const NAME: &str = "list_directory";
    const EFFECT: Effect = Effect::Reads;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording> {
        let entries = super::reading::list(context, &self.dir_path)?;
        ready(entries.into_iter().map(|entry| entry.name).collect::<Vec<_>>())
    }
}

/// Give a path's `path`, `name`, `is_file`, `is_dir`, `size` in bytes and `modified_time` in seconds since 1970.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct GetFileInfo {
    /// The file or directory.
    path: String,
}

impl Arguments for GetFileInfo {
    const NAME: &str = "get_file_info";
    const EFFECT: Effect = Effect::Reads;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording> {
        let path = absolute(context, &self.path)?;
        let missing = || Error::new(Code::NotFound, format!("{path} does not exist"), "Check the path.");
        let info = context.transaction.stat(Path::new(&self.path))?.ok_or_else(missing)?;
        ready(json!({
            "path": path,
            "name": Path::new(&path).file_name().unwrap_or_default().to_string_lossy(),
            "is_file": info.is_file,
            "is_dir": info.is_dir,
            "size": info.size,
            "modified_time": info.modified,
        }))
    }
}

/// Write a whole text file, over any that is there, and give its absolute path. Missing parents are made. For a small
/// change, use `apply_patch`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct WriteTextFile {
    /// The file.
    file_path: String,
    /// Its whole content.
    content: String,
}

impl Arguments for WriteTextFile {
    const NAME: &str = "write_text_file";
    const EFFECT: Effect = Effect::Sets;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording> {
        unstable::rewrite(&mut context.transaction, Path::new(&self.file_path), &self.content, Missing::Create)?;
        ready(absolute(context, &self.file_path)?)
    }
}

/// Change one text file. `add` makes a new file, `update` replaces text that occurs exactly once, and `append` adds to
/// the end of a file, which is made if need be. If the result starts with `Patch rejected`, nothing changed: read the
/// file and correct the call.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ApplyPatch {
    /// `add`, `update` or `append`.
    operation: String,
    /// The file.
    file_path: String,
    /// For `add` and `append`: the text.
    #[serde(default)]
    content: String,
    /// For `update`: the exact text to replace, with enough around it to occur once.
    #[serde(default)]
    old_text: String,
    /// For `update`: what replaces it.
    #[serde(default)]
    new_text: String,
}

impl Arguments for ApplyPatch {
    const NAME: &str = "apply_patch";
    const EFFECT: Effect = Effect::Edits;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording> {
        let (path, transaction) = (Path::new(&self.file_path), &mut context.transaction);
        let start = Mark::of(transaction);
        // A path out of bounds is an error even where the patch would be rejected.
        transaction.stat(path)?;
        let (verb, done) = match self.operation.trim().to_lowercase().as_str() {
            "add" | "append" if self.content.is_empty() && !self.new_text.is_empty() => {
                return reject(context, invalid("add and append take their text in content", "Move the text there."));
            }
            "update" if self.new_text.is_empty() && !self.content.is_empty() => {
                return reject(context, invalid("update takes its new text in new_text", "Move the text there."));
            }
            "add" => ("added", transaction.create(path, self.content)),
            "append" => ("appended", unstable::append(transaction, path, &self.content)),
            "update" if self.old_text.is_empty() => {
                return reject(context, invalid("old_text is empty", "Give text that occurs exactly once."));
            }
            "update" => ("updated", transaction.replace(path, &self.old_text, &self.new_text)),
            other => {
                return reject(
                    context,
                    invalid(format!("{:?} is not an operation", format!("{other:.40}")), "Use add, update or append."),
                );
            }
        };
        let Err(error) = done else { return ready(format!("{verb} {}", absolute(context, &self.file_path)?)) };
        let conflict = match error.code() {
            Code::AlreadyExists => unstable::reworded(&error, error.message(), "Use update or append."),
            Code::NoMatch => unstable::reworded(&error, &format!("{error} (0 matches)"), error.hint()),
            Code::AmbiguousMatch => {
                unstable::reworded(&error, error.message(), "Add neighbouring lines until it occurs once.")
            }
            _ => return Err(error),
        };
        start.rewind(transaction);
        reject(context, conflict)
    }
}

/// An agent gets a conflict as an ordinary result, except in a batch, which happens wholly or not at all.
fn reject(context: &Context<'_>, conflict: Error) -> Result<Wording> {
    if context.toolbox.is_direct || context.is_batch {
        return Err(conflict);
    }
    ready(format!("Patch rejected; no changes made: {conflict}. {}", conflict.hint()))
}

/// Make a directory and its parents, and give its absolute path. One that exists is fine.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CreateDirectory {
    /// The directory.
    dir_path: String,
}

impl Arguments for CreateDirectory {
    const NAME: &str = "create_directory";
    const EFFECT: Effect = Effect::Adds;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording> {
        context.transaction.create_dir(&self.dir_path)?;
        ready(absolute(context, &self.dir_path)?)
    }
}

/// Remove a file, which must exist, and give its absolute path.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RemoveFile {
    /// The file. A link is removed, and its target stays.
    file_path: String,
}

impl Arguments for RemoveFile {
    const NAME: &str = "remove_file";
    const EFFECT: Effect = Effect::Sets;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording> {
        context.transaction.delete(&self.file_path)?;
        ready(absolute(context, &self.file_path)?)
    }
}

/// Remove a directory with all that is in it, and give its absolute path. If it holds a secret, the user must approve.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RemoveDirectory {
    /// The directory.
    dir_path: String,
}

impl Arguments for RemoveDirectory {
    const NAME: &str = "remove_directory";
    const EFFECT: Effect = Effect::Sets;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording> {
        unstable::delete_dir(&mut context.transaction, Path::new(&self.dir_path))?;
        ready(absolute(context, &self.dir_path)?)
    }
}
