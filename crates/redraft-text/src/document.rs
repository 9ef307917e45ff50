use std::borrow::Cow;

use bstr::ByteSlice;
use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use crate::{endings, replace};

/// Why a text edit cannot be made.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum TextError {
    /// The file is not text.
    #[error("the file is binary")]
    Binary,
    /// The file's encoding is unknown, so there is no right way to store the text.
    #[error("the file is not Unicode (line {line} is not valid UTF-8), and the text is not plain ASCII")]
    NotUnicode {
        /// The first line that is not UTF-8.
        line: usize,
    },
    /// An empty string matches everywhere.
    #[error("the text to replace is empty")]
    EmptyPattern,
    /// The text to replace is not there.
    #[error("the text to replace was not found")]
    NoMatch {
        /// A sentence on where it nearly is, and how it differs.
        near: Option<String>,
    },
    /// A match may begin in the middle of a character.
    #[error("the file is not Unicode, and the match in line {line} may be the second byte of a character")]
    InsideCharacter {
        /// The match's line.
        line: usize,
    },
    /// The text to replace is there several times.
    #[error("the text to replace occurs {count} times")]
    Ambiguous {
        /// How many matches there are.
        count: usize,
        /// The lines of the first few.
        lines: Vec<usize>,
    },
    /// The replacements would make the file longer than the caller allows.
    #[error("the result would be {bytes} bytes")]
    TooLarge {
        /// The size that the result would have.
        bytes: u64,
    },
}

/// Git's test for a binary file: a NUL near the start.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(8000)].contains(&0)
}

/// A text file: its byte-order mark, and a body in an ASCII-compatible encoding.
#[derive(Debug, Clone)]
pub struct Document<'a> {
    marked: Option<&'static Encoding>,
    body: Cow<'a, [u8]>,
}

impl<'a> Document<'a> {
    /// Takes the byte-order mark off and decodes UTF-16. Any other encoding stays as bytes.
    pub fn decode(bytes: &'a [u8]) -> Result<Self, TextError> {
        let (marked, body) = match Encoding::for_bom(bytes) {
            None => (None, Cow::Borrowed(bytes)),
            Some((encoding, mark)) if encoding == UTF_8 => (Some(encoding), Cow::Borrowed(&bytes[mark..])),
            Some((encoding, mark)) => {
                let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]);
                (Some(encoding), Cow::Owned(text.ok_or(TextError::Binary)?.into_owned().into_bytes()))
            }
        };
        if is_binary(&body) { Err(TextError::Binary) } else { Ok(Self { marked, body }) }
    }

    /// The text, without a byte-order mark.
    pub fn body(&self) -> &[u8] {
        &self.body
    }

    /// Likewise, for keeping.
    pub fn into_body(self) -> Cow<'a, [u8]> {
        self.body
    }

    /// The encoding that its byte-order mark names, and its body.
    pub(crate) fn into_parts(self) -> (Option<&'static Encoding>, Cow<'a, [u8]>) {
        (self.marked, self.body)
    }

    /// An empty file with the mark of this encoding.
    pub(crate) fn marked(marked: Option<&'static Encoding>) -> Self {
        Self { marked, body: Cow::Borrowed(b"") }
    }

    /// The bytes of a file with this one's encoding and another body.
    pub fn encode(&self, body: Vec<u8>) -> Vec<u8> {
        match self.marked {
            None => body,
            Some(encoding) if encoding == UTF_8 => ["\u{feff}".as_bytes(), &body].concat(),
            Some(encoding) => {
                let unit = if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
                std::iter::once(0xfeff).chain(body.to_str_lossy().encode_utf16()).flat_map(unit).collect()
            }
        }
    }

    /// Refuses text that could only be stored by guessing the file's encoding.
    pub fn accept(&self, text: &[u8]) -> Result<(), TextError> {
        if text.is_ascii() {
            return Ok(());
        }
        match self.body.to_str() {
            Ok(_) => Ok(()),
            Err(error) => {
                Err(TextError::NotUnicode { line: self.body[..error.valid_up_to()].find_iter("\n").count() + 1 })
            }
        }
    }

    /// Refuses a new body that mixes UTF-8 lines into a file in another encoding.
    pub fn accept_lines(&self, body: &[u8]) -> Result<(), TextError> {
        if self.body.is_utf8() {
            return Ok(());
        }
        let is_ending = |byte: &u8| b"\r\n".contains(byte);
        let known: std::collections::HashSet<&[u8]> = self.body.split(is_ending).collect();
        body.split(is_ending).filter(|line| !known.contains(line)).try_for_each(|line| self.accept(line))
    }

    /// The file with the one occurrence of `old`, or with `all` of them, replaced. It may have up to `limit` bytes.
    pub fn replace(&self, old: &str, new: &str, all: bool, limit: u64) -> Result<Vec<u8>, TextError> {
        self.accept(old.as_bytes())?;
        self.accept(new.as_bytes())?;
        // A reader may have passed the mark on, and the body has none.
        let (old, new) = match old.strip_prefix('\u{feff}') {
            Some(old) if self.marked.is_some() => (old, new.trim_start_matches('\u{feff}')),
            _ => (old, new),
        };
        let [old, new] = [old, new].map(|text| endings::for_bare_returns(&self.body, text));
        Ok(self.encode(replace::replace(&self.body, &old, &new, all, limit)?))
    }

    /// The file with `text` as its whole content, in its own encoding and line endings.
    pub fn rewrite(&self, text: &str) -> Result<Vec<u8>, TextError> {
        let text = if self.marked.is_some() { text.trim_start_matches('\u{feff}') } else { text };
        let text = endings::for_bare_returns(&self.body, text);
        let body = endings::carry_over(&self.body, &text, endings::at(&self.body, 0));
        self.accept_lines(&body)?;
        Ok(self.encode(body))
    }
}
