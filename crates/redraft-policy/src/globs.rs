use std::path::Path;

use bstr::ByteSlice;
use globset::{Candidate, GlobBuilder, GlobSet};
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

/// Patterns that match as in `.gitignore`: one without an inner slash matches at any depth, and a directory's
/// pattern covers all that is in it. Case and Unicode normalisation are ignored, since some file systems ignore them.
#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub(crate) struct Globs {
    patterns: Vec<String>,
    set: GlobSet,
}

fn folded(text: &str) -> String {
    text.nfd().flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfc().collect()
}

fn never_matches(pattern: &str) -> Option<&'static str> {
    let (first, mut parts) = (pattern.split('/').next().unwrap_or_default(), pattern.split('/'));
    match () {
        () if pattern.contains(char::is_control) => Some("it holds a control character. Write `/` between its parts"),
        () if pattern.contains('\u{fffd}') => Some("a letter in it was lost to a wrong encoding. Type it again"),
        () if ["~", "$HOME"].contains(&first) || first.len() == 2 && first.ends_with(':') => {
            Some("write the path from this file's folder")
        }
        () if parts.any(|part| ["", ".", ".."].contains(&part)) => Some("no path has an empty part, `.` or `..`"),
        () => None,
    }
}

impl TryFrom<Vec<String>> for Globs {
    type Error = String;

    fn try_from(patterns: Vec<String>) -> Result<Self, String> {
        let mut set = GlobSet::builder();
        for pattern in &patterns {
            let body = pattern.trim_end_matches('/');
            if body.is_empty() || body.starts_with('!') || body.contains('\\') || body.trim() != body {
                return Err(format!(
                    "the pattern {pattern:?} cannot be used: write a path with `/` between its parts, \
                     and no leading `!` or surrounding space"
                ));
            }
            let anchored = body.trim_start_matches("./").trim_start_matches('/');
            if let Some(cause) = never_matches(anchored) {
                return Err(format!("the pattern {pattern:?} can never match: {cause}"));
            }
            let glob = if body.contains('/') { anchored.into() } else { format!("**/{body}") };
            for glob in [format!("{glob}/**"), glob] {
                let glob = GlobBuilder::new(&folded(&glob)).literal_separator(true).case_insensitive(true).build();
                set.add(glob.map_err(|error| format!("the pattern {pattern:?} cannot be used: {}", error.kind()))?);
            }
        }
        Ok(Self { set: set.build().map_err(|error| error.to_string())?, patterns })
    }
}

impl Globs {
    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }

    /// The first pattern that covers `path`.
    pub fn find(&self, path: &[u8]) -> Option<&str> {
        let accented = str::from_utf8(path).ok().filter(|text| !text.is_ascii()).map(folded);
        let path = accented.as_ref().map_or(path, String::as_bytes);
        let matches = self.set.matches_candidate(&Candidate::new(Path::new(&*path.to_os_str_lossy())));
        matches.first().map(|index| self.patterns[index / 2].as_str())
    }
}
