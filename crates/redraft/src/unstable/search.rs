//! Searches the files on disk by name and by content. What could not be read without approval is passed over.

use std::{ops::ControlFlow, path::Path};

use globset::{GlobBuilder, GlobMatcher};
use grep_regex::RegexMatcherBuilder;
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks};
use redraft_policy::Access;
use redraft_store::{Kind, RepoPath};

use crate::{
    Error, Result, Transaction,
    plan::{Draft, Links},
};

/// A line that matches.
pub struct Found {
    /// Its file, from the root.
    pub path: String,
    /// Its number, from 1.
    pub line: u64,
    /// Its text.
    pub text: String,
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
            && visit(&key, path).is_break()
        {
            break;
        }
    }
    Ok(())
}

/// The first `limit` files whose paths match.
pub fn find_files(transaction: &mut Transaction, top: &Path, glob: &str, limit: usize) -> Result<Vec<String>> {
    transaction.0.look(|draft| {
        let (repo, mut names) = (draft.call.repo.clone(), Vec::new());
        walk(draft, top, Some(glob), |key, _| {
            names.push(repo.name_of(key));
            if names.len() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        Ok(names)
    })
}

/// The first `limit` lines that match a regular expression.
pub fn search_files(
    transaction: &mut Transaction,
    pattern: &str,
    top: &Path,
    glob: Option<&str>,
    limit: usize,
) -> Result<Vec<Found>> {
    let regex =
        RegexMatcherBuilder::new().multi_line(true).crlf(true).line_terminator(Some(b'\n')).build(pattern).map_err(
            |error| {
                Error::invalid(
                    format!("that is not a regular expression: {:.300}", error.to_string()),
                    "Put a backslash before each of `( ) [ { . * + ? |` that is meant as text.",
                )
            },
        )?;
    transaction.0.look(|draft| {
        let (mut reader, mut found) = (Draft::with(&draft.call, draft.gate.without_questions()), Vec::new());
        let mut builder = SearcherBuilder::new();
        let mut searcher = builder
            .binary_detection(BinaryDetection::quit(0))
            .heap_limit(usize::try_from(draft.gate.limits().read_bytes).ok().map(|it| it.max(1 << 20)))
            .build();
        walk(draft, top, glob, |key, path| {
            let mut has_match = false;
            let _ = searcher.search_path(
                &regex,
                path,
                sinks::Bytes(|_, _| {
                    has_match = true;
                    Ok(false)
                }),
            );
            // What is shown comes from the bytes that the policy has judged.
            let contents = has_match.then(|| reader.read(path).and_then(|it| it.0).ok()).flatten();
            if let Some(contents) = contents.filter(|_| reader.is_private(key).is_ok_and(|is_private| !is_private)) {
                let note = |line, text: &str| {
                    found.push(Found { path: contents.path.clone(), line, text: text.trim_end().into() });
                    Ok(found.len() < limit)
                };
                let _ = searcher.search_slice(&regex, &contents.bytes, sinks::Lossy(note));
            }
            if found.len() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        Ok(found)
    })
}
