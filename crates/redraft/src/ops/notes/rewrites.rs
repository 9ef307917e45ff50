//! Finds a line's note again once its commit has been amended or rebased.
//!
//! Both keep a commit's author and date. Under a hash of those lies a line of JSON for each file of each noted commit.

use std::collections::HashSet;

use bstr::ByteSlice;
use redraft_store::{Git, Oid, RepoPath};
use serde::{Deserialize, Serialize};

use crate::base::Result;

#[derive(Serialize, Deserialize)]
struct Entry {
    commit: Oid,
    path: RepoPath,
    /// The number and the mark of each line that the commit adds, whoever wrote it.
    lines: Vec<(usize, String)>,
}

/// A short hash of a line, which formatting does not change.
fn mark(line: &[u8]) -> String {
    let words: Vec<u8> = line.iter().copied().filter(|byte| !byte.is_ascii() || byte.is_ascii_alphanumeric()).collect();
    blake3::hash(if words.is_empty() { line.trim() } else { &words }).to_hex()[..8].into()
}

/// It is as long as a commit's id, since Git takes nothing else for the name of a note.
pub(super) fn key(git: &Git, commit: Oid) -> Result<String> {
    Ok(blake3::hash(&git.authorship(commit)?).to_hex()[..commit.to_string().len()].into())
}

pub(super) fn entry(commit: Oid, path: &RepoPath, added: &[(usize, Vec<u8>)]) -> Vec<u8> {
    let entry = Entry { commit, path: path.clone(), lines: added.iter().map(|it| (it.0, mark(&it.1))).collect() };
    [serde_json::to_vec(&entry).unwrap_or_default(), b"\n".into()].concat()
}

pub(super) fn merged(ours: &[u8], theirs: &[u8]) -> Vec<u8> {
    let mut seen = HashSet::new();
    ours.lines()
        .chain(theirs.lines())
        .filter(|line| seen.insert(*line))
        .flat_map(|line| [line, b"\n"].concat())
        .collect()
}

/// Where one of the `added` lines of `commit` was in the commits that it may have been, the latest first.
pub(super) fn earlier_places(
    entries: &[u8],
    commit: Oid,
    path: &RepoPath,
    added: &[(usize, Vec<u8>)],
    line: usize,
) -> Vec<(Oid, RepoPath, usize)> {
    let Some(at) = added.iter().position(|it| it.0 == line) else { return Vec::new() };
    let wanted = mark(&added[at].1);
    let twins_above = added[..at].iter().filter(|it| mark(&it.1) == wanted).count();
    let entries = entries.lines().rev().filter_map(|line| serde_json::from_slice::<Entry>(line).ok());
    let entries = entries.filter(|entry| entry.commit != commit && entry.path.file_name() == path.file_name());
    entries
        .filter_map(|it| {
            Some((it.commit, it.path, it.lines.iter().filter(|line| line.1 == wanted).nth(twins_above)?.0))
        })
        .collect()
}
