//! Lazy edits: snippets that show the changed lines, some context, and markers such as `// ... existing code ...`.
//!
//! [`merge`] applies one if it has a single reading. [`verify`] lets a model's reply choose among the readings.
//! Either way the result is made of the file's own bytes and the edit's lines; no text of a reply is ever written.
//!
//! ```
//! let file = b"fn main() {\n    start();\n    finish();\n}\n";
//! let edit = "// ... existing code ...\n    start();\n    work();\n    finish();\n// ... existing code ...\n";
//! let merged = redraft_text::lazy::merge("main.rs", file, edit).unwrap();
//! assert_eq!(merged.content, b"fn main() {\n    start();\n    work();\n    finish();\n}\n");
//! ```
//!
//! The way through: `edit` cuts the snippet into hunks, `list` finds and scores each place where a hunk could go, and
//! `rank` orders the readings of the whole edit. `judge` says, without a score, whether one may be written. `choose` takes
//! the one that is clearly ahead, and `verify` the one that a reply shows.

mod align;
mod blocks;
mod choose;
mod doubt;
mod drift;
mod edit;
mod file;
mod indent;
mod judge;
mod likeness;
mod list;
mod marker;
mod placement;
mod rank;
mod rejection;
mod render;
mod reply;
mod score;
mod shape;
mod text;
mod verify;
mod wrap;

use std::{borrow::Cow, collections::HashSet};

use bstr::ByteSlice;
pub use rejection::Rejection;

use crate::endings::are_bare_returns;

/// A file with an edit applied.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Merged {
    /// The new bytes of the file.
    pub content: Vec<u8>,
    /// What the reply got wrong and was left out, by line number and never with content. Empty if it was verified.
    pub repairs: Vec<String>,
}

/// Applies `edit` without a model, or refuses if it can be read in more than one way.
///
/// `name` is the file's path, used only to tell its language. `original` is in an ASCII-compatible encoding, without
/// a byte order mark. Untouched lines keep their bytes, and the file keeps its line endings and final newline.
pub fn merge(name: &str, original: &[u8], edit: &str) -> Result<Merged, Rejection> {
    with_file(name, original, edit, |file| {
        choose::merge(file, &plain(original, edit)).map(|content| Merged { content, repairs: Vec::new() })
    })
}

/// Applies `edit` as a model's `reply` did, or refuses if the reply cannot be traced to the file and the edit.
///
/// The arguments and the result are as for [`merge`]. A little drift away from the edit is dropped and reported.
pub fn verify(name: &str, original: &[u8], edit: &str, reply: &str) -> Result<Merged, Rejection> {
    with_file(name, original, edit, |file| verify::verify(file, &plain(original, edit), &plain(original, reply)))
}

/// The number of the first line of `text` that is a marker, or holds one, and that `original` does not have.
pub fn find_marker(text: &str, original: &str) -> Option<usize> {
    let lines = text::solid_lines(text).into_iter();
    lines.filter(|it| marker::is_unmistakable(it.body)).find(|it| !original.contains(it.body)).map(|it| it.number)
}

/// The file as a model is shown it: lossy UTF-8 with LF endings.
pub fn prompt_text(original: &[u8]) -> String {
    String::from_utf8_lossy(&with_newlines(original)).replace("\r\n", "\n")
}

/// Has `apply` see LF where the file's lines end in CR alone, and gives the result the file's endings again.
fn with_file(
    name: &str,
    original: &[u8],
    edit: &str,
    apply: impl FnOnce(&file::File<'_>) -> Result<Merged, Rejection>,
) -> Result<Merged, Rejection> {
    let bytes = with_newlines(original);
    let decoded = String::from_utf8_lossy(&bytes);
    let as_stored = |content: &mut Vec<u8>| {
        if are_bare_returns(original) {
            *content = content.replace("\n", "\r");
        }
    };
    let mut merged = apply(&file::File::new(name, &bytes, &decoded)).map_err(|mut refusal| {
        refusal.readings.iter_mut().for_each(as_stored);
        first_with_return(&bytes, |_| true).into_iter().fold(refusal, Rejection::note_return)
    })?;
    // Such a line may be several to the edit's author, who then replaces more than they can tell.
    if first_with_return(edit.as_bytes(), |_| true).is_none() && first_with_return(&bytes, |_| true).is_some() {
        let kept: HashSet<_> = merged.content.lines().collect();
        if let Some(number) = first_with_return(&bytes, |line| !kept.contains(line)) {
            return Err(Rejection::hidden_lines(number));
        }
    }
    as_stored(&mut merged.content);
    Ok(merged)
}

/// The number of the first line that has a CR inside it and passes `test`.
fn first_with_return(text: &[u8], test: impl Fn(&[u8]) -> bool) -> Option<usize> {
    text.lines().position(|line| line.trim_ascii_end().contains(&b'\r') && test(line)).map(|index| index + 1)
}

fn with_newlines(original: &[u8]) -> Cow<'_, [u8]> {
    if are_bare_returns(original) { original.replace("\r", "\n").into() } else { original.into() }
}

/// An edit or a reply, without what it may have copied of the way that the file is stored.
fn plain<'a>(original: &[u8], text: &'a str) -> Cow<'a, str> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    if are_bare_returns(original) { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() }
}
