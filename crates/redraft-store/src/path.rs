use std::{
    fmt::{self, Write},
    path::{Path, PathBuf},
};

use bstr::{BStr, BString, ByteSlice};
use serde::{Deserialize, Serialize};

/// A path with its links resolved: relative to the top of the work tree, or absolute if it lies outside.
/// Its parts are joined by `/`, and a directory sorts before all that is in it.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct RepoPath(BString);

impl RepoPath {
    /// The path as a commit may name it.
    pub fn in_commit(&self) -> String {
        if self.is_outside() { "a file outside the work tree".into() } else { self.to_string() }
    }

    /// The key of the resolved, absolute `path`. That of `top` itself is empty.
    pub fn new(top: &Path, path: &Path) -> Self {
        let bytes = path.strip_prefix(top).unwrap_or(path).as_os_str().as_encoded_bytes();
        Self(gix::path::to_unix_separators_on_windows(bytes.as_bstr()).into_owned())
    }

    /// A key from stored bytes, unless it could lead anywhere but where it says.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut parts = bytes.strip_prefix(b"/").unwrap_or(bytes).split_str("/");
        let plain = parts.all(|part| !matches!(part, b"" | b"." | b"..") && !part.contains(&0));
        plain.then(|| Self(bytes.into()))
    }

    /// The path's bytes.
    pub fn bytes(&self) -> &BStr {
        self.0.as_bstr()
    }

    /// The path in the system's own form.
    pub fn to_path(&self) -> PathBuf {
        self.0.to_path_lossy().into_owned()
    }

    /// Whether the path lies outside the work tree.
    pub fn is_outside(&self) -> bool {
        self.0.to_path_lossy().has_root()
    }

    /// Its last part.
    pub fn file_name(&self) -> &[u8] {
        self.bytes().rsplit(|byte| *byte == b'/').next().unwrap_or_default()
    }

    /// The directory that holds the path, unless that is the top.
    pub fn parent(&self) -> Option<Self> {
        self.0.rfind_byte(b'/').filter(|&slash| slash > 0).map(|slash| Self(self.0[..slash].into()))
    }

    /// The directories above the path, nearest first.
    pub fn parents(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(self.parent(), Self::parent)
    }

    /// The path of `name` inside this directory.
    pub fn join(&self, name: &[u8]) -> Self {
        Self(
            if self.0.is_empty() || name.is_empty() {
                [&self.0, name].concat()
            } else {
                [&self.0, &b"/"[..], name].concat()
            }
            .into(),
        )
    }

    /// The rest of the path below `dir`, which is empty for `dir` itself.
    pub fn below(&self, dir: &Self) -> Option<&[u8]> {
        if dir.0.is_empty() {
            return (!self.is_outside()).then_some(&self.0);
        }
        let rest = self.0.strip_prefix(dir.0.as_slice())?;
        if rest.is_empty() { Some(rest) } else { rest.strip_prefix(b"/") }
    }

    /// Whether the two are the same, or one lies below the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.below(other).or(other.below(self)).is_some()
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = &BStr> {
        self.0.split_str("/").map(ByteSlice::as_bstr)
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.0))
    }
}

impl From<RepoPath> for String {
    fn from(key: RepoPath) -> Self {
        key.to_string()
    }
}

impl TryFrom<String> for RepoPath {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        unquote(&text).and_then(|bytes| Self::from_bytes(&bytes)).ok_or_else(|| format!("{text:?} is not a plain path"))
    }
}

/// `bytes` as one harmless line: unchanged if they are ordinary text, else in Git's C-style quotes.
pub fn printable(bytes: &[u8]) -> String {
    let odd = |c: char| c.is_control() || matches!(c, '"' | '\\' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if let Ok(text) = bytes.to_str()
        && !text.contains(odd)
        && text.trim() == text
    {
        return text.into();
    }
    let mut out = String::from('"');
    for (start, end, c) in bytes.char_indices() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            c if odd(c) || c == char::REPLACEMENT_CHARACTER => {
                bytes[start..end].iter().for_each(|byte| _ = write!(out, "\\{byte:03o}"));
            }
            c => out.push(c),
        }
    }
    out + "\""
}

/// Like [`printable`], for a path as results name it: one that is not UTF-8 is in quotes already.
pub fn printable_name(name: &[u8]) -> String {
    let raw = name.to_str().ok().filter(|name| name.starts_with('"')).and_then(unquote).filter(|raw| !raw.is_utf8());
    printable(raw.as_ref().map_or(name, |raw| raw))
}

/// The reverse of [`printable`].
pub(crate) fn unquote(text: &str) -> Option<BString> {
    let (bytes, used) = gix::quote::ansi_c::undo(text.as_bytes().as_bstr()).ok()?;
    (used == text.len()).then(|| bytes.into_owned())
}
