//! Searches the files on disk by name and by content. What could not be read without approval is passed over.

use std::{
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use globset::{GlobBuilder, GlobMatcher};
use grep_regex::RegexMatcherBuilder;
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks};
use redraft_policy::Access;
use redraft_store::{Kind, RepoPath};

use crate::{
    base::{Error, Result},
    plan::{Draft, Links},
};

/// A line that matches.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Match {
    /// Its file, from the root.
    pub path: String,
    /// Its number, from 1.
    pub line: u64,
    /// Its text, without the ending.
    pub text: String,
}

/// Options for [`Session::grep`](crate::Session::grep) and [`Session::glob`](crate::Session::glob).
#[derive(Debug, Clone)]
pub struct Search {
    path: PathBuf,
    glob: Option<String>,
    limit: usize,
}

impl Default for Search {
    fn default() -> Self {
        Self { path: ".".into(), glob: None, limit: usize::MAX }
    }
}

impl Search {
    /// Every file below the root, and every result.
    pub fn new() -> Self {
        Self::default()
    }

    /// Looks only in this directory or file.
    #[must_use]
    pub fn path(self, path: impl AsRef<Path>) -> Self {
        Self { path: path.as_ref().into(), ..self }
    }

    /// Has `grep` look only in the files that match this glob or, after a `!`, in all the others.
    #[must_use]
    pub fn glob(self, glob: impl Into<String>) -> Self {
        Self { glob: Some(glob.into()), ..self }
    }

    /// Stops after this many results.
    #[must_use]
    pub fn limit(self, limit: usize) -> Self {
        Self { limit, ..self }
    }
}

/// As in `.gitignore`, a glob without a slash is about the name, at any depth.
fn matcher(glob: &str) -> Result<GlobMatcher> {
    let glob = if glob.contains('/') { glob.trim_start_matches("./").into() } else { format!("**/{glob}") };
    let built = GlobBuilder::new(&glob).literal_separator(true).build();
    let hint = "Use `*`, `**`, `?` and `{a,b}`, as in `src/**/*.rs`.";
    Ok(built.map_err(|error| Error::invalid(format!("that is not a glob: {}", error.kind()), hint))?.compile_matcher())
}

/// Visits the files below `top` that Git does not ignore and the policy does not hide, in order. No link is followed.
fn walk(
    draft: &mut Draft,
    top: &Path,
    glob: Option<&str>,
    mut visit: impl FnMut(&RepoPath, &Path) -> ControlFlow<()>,
) -> Result<()> {
    let others = glob.and_then(|glob| glob.strip_prefix('!'));
    let (key, glob) = (draft.resolve(top, Links::Follow, Access::Read)?, others.or(glob).map(matcher).transpose()?);
    if draft.files.kind(&key)? == Kind::Absent {
        return Err(draft.not_found(&key));
    }
    let (start, root) = (draft.files.tree().path(&key), draft.call.repo.root().to_owned());
    let mut walker = ignore::WalkBuilder::new(&start);
    walker.hidden(false).ignore(false).require_git(false).parents(!draft.call.store().layout().is_plain_folder());
    walker
        .sort_by_file_name(Ord::cmp)
        .filter_entry(|entry| ![".git", ".redraft"].iter().any(|it| entry.file_name() == *it));
    for entry in walker.build().flatten().filter(|entry| entry.file_type().is_some_and(|it| it.is_file())) {
        let (path, key) = (entry.path(), RepoPath::new(&draft.call.store().layout().top, entry.path()));
        let is_wanted = |glob: &GlobMatcher| {
            [&start, &root].iter().any(|base| path.strip_prefix(base).is_ok_and(|it| glob.is_match(it)))
                == others.is_none()
        };
        if glob.as_ref().is_none_or(is_wanted)
            && draft.gate.check_forbidden(&key, Access::Read).is_ok()
            && !draft.gate.is_secret(&key)?
            && visit(&key, path).is_break()
        {
            break;
        }
    }
    Ok(())
}

pub(crate) fn glob(draft: &mut Draft, pattern: &str, search: &Search) -> Result<Vec<String>> {
    let (repo, mut names) = (draft.call.repo.clone(), Vec::new());
    walk(draft, &search.path, Some(pattern), |key, _| {
        names.push(repo.name_of(key));
        if names.len() < search.limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    names.truncate(search.limit);
    Ok(names)
}

pub(crate) fn grep(draft: &mut Draft, pattern: &str, search: &Search) -> Result<Vec<Match>> {
    let regex = RegexMatcherBuilder::new().multi_line(true).crlf(true).line_terminator(Some(b'\n')).build(pattern);
    let regex = regex.map_err(|error| {
        let hint = "Put a backslash before each of `( ) [ { . * + ? |` that is meant as text.";
        Error::invalid(format!("that is not a regular expression: {:.300}", error.to_string()), hint)
    })?;
    let (mut reader, mut found) = (Draft::with(&draft.call, draft.gate.without_questions()), Vec::new());
    let mut searcher = SearcherBuilder::new()
        .binary_detection(BinaryDetection::quit(0))
        .heap_limit(usize::try_from(draft.gate.limits().read_bytes).ok().map(|it| it.max(1 << 20)))
        .build();
    walk(draft, &search.path, search.glob.as_deref(), |key, path| {
        let mut has_match = false;
        let first = sinks::Bytes(|_, _| {
            has_match = true;
            Ok(false)
        });
        let _ = searcher.search_path(&regex, path, first);
        // What is shown comes from the bytes that the policy has judged.
        let contents = has_match.then(|| reader.read(path).and_then(|it| it.0).ok()).flatten();
        if let Some(contents) = contents.filter(|_| reader.is_private(key).is_ok_and(|is_private| !is_private)) {
            let note = |line, text: &str| {
                let text = text.trim_end_matches(['\r', '\n']).into();
                found.push(Match { path: contents.path.clone(), line, text });
                Ok(found.len() < search.limit)
            };
            let _ = searcher.search_slice(&regex, &contents.bytes, sinks::Lossy(note));
        }
        if found.len() < search.limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    found.truncate(search.limit);
    Ok(found)
}
