//! Reads patches, and applies them to one file's bytes. Paths are handed on as the patch spells them.

mod binary;
mod hunks;
mod names;
mod search;
pub mod unified;
pub mod v4a;

use bstr::ByteSlice;

use crate::{Document, TextError};

/// Why a patch cannot be read or applied. It never quotes the file.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum PatchError {
    /// There is no change in it.
    #[error("the patch names no file to change")]
    Empty,
    /// It is damaged, or asks for what cannot be done.
    #[error("line {line} of the patch: {reason}")]
    Malformed {
        /// Where, counting from 1.
        line: usize,
        /// What is wrong.
        reason: &'static str,
    },
    /// The lines that a hunk expects are not in the file.
    #[error("line {line} of the patch expects lines that the file does not have")]
    NoMatch {
        /// The line of the patch, counting from 1.
        line: usize,
    },
    /// The file cannot take the text.
    #[error(transparent)]
    Text(#[from] TextError),
}

type Result<T> = std::result::Result<T, PatchError>;

fn malformed<T>(line: usize, reason: &'static str) -> Result<T> {
    Err(PatchError::Malformed { line, reason })
}

/// What a line of a hunk does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Sign {
    Keep,
    Remove,
    Add,
}

impl Sign {
    fn of(byte: u8) -> Option<Self> {
        match byte {
            b' ' => Some(Self::Keep),
            b'-' => Some(Self::Remove),
            b'+' => Some(Self::Add),
            _ => None,
        }
    }
}

/// A patch in either format.
#[derive(Debug)]
pub enum Patch {
    /// The format of Codex's `apply_patch`.
    V4a(Vec<v4a::Section>),
    /// What `git diff` and `diff -u` write.
    Unified(Vec<unified::FilePatch>),
}

impl Patch {
    /// Reads a patch, which may itself have been saved with a byte-order mark, as UTF-16 or with CRLF.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let decoded = Document::decode(bytes);
        let bytes = decoded.as_ref().map_or(bytes, Document::body);
        let opening = bytes.lines().map(|line| line.trim()).filter(|line| !line.is_empty()).take(2);
        if !opening.into_iter().any(|line| line == v4a::BEGIN.as_bytes()) {
            return unified::parse(bytes).map(Self::Unified);
        }
        match bytes.to_str() {
            Ok(text) => v4a::parse(text).map(Self::V4a),
            Err(error) => malformed(bytes[..error.valid_up_to()].find_iter("\n").count() + 1, "it is not UTF-8"),
        }
    }
}
