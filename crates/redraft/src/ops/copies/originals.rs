//! Gathers the files that a step may have copied from. A scan does not read ignored files, and there can be millions,
//! so the likeliest come first and the rest are read while a budget lasts.

use std::collections::{BTreeSet, HashSet};

use bstr::ByteSlice;
use redraft_policy::{
    copies::{Original, Originals},
    is_backup_of, passwords,
};
use redraft_store::{Node, RepoPath, Skip, State, View};

use crate::{
    base::Result,
    plan::{PlannedChange, PolicyGate, text_of},
};

const MOST_FILES: usize = 1000;
const MOST_BYTES: u64 = 8 << 20;
/// A larger file is read only if a new one has its size.
const FILE_BYTES: u64 = 1 << 20;
/// An ignored folder with more in it is a tool's, as are those that have these names.
const FOLDER_ENTRIES: usize = 200;
const GENERATED: &[&str] =
    &["target", "dist", "build", "out", "bin", "obj", "venv", ".venv", "vendor", "coverage", "htmlcov", "site"];
const MOST_WORDS: usize = 400;

/// A command line or a prompt, for the files that it names.
pub(crate) struct Words<'a> {
    pub(super) text: &'a str,
    words: Vec<&'a str>,
}

impl<'a> Words<'a> {
    pub fn of(text: &'a str) -> Self {
        let words = text.split(|c: char| c.is_whitespace() || "\"'`;|&<>()=,@\\".contains(c));
        Self { text, words: words.filter(|word| !word.is_empty()).take(MOST_WORDS).collect() }
    }

    /// Whether it names `path`, from whichever folder.
    pub fn name(&self, path: &RepoPath) -> bool {
        let name = path.file_name();
        let is_it = |word: &&str| {
            let parts = word
                .rsplit('/')
                .filter(|part| !part.is_empty())
                .take_while(|part| !part.starts_with('$') && ![".", ".."].contains(part));
            let mut pairs = parts.zip(path.bytes().rsplit_str("/")).peekable();
            pairs.peek().is_some() && pairs.all(|(word, part)| word.as_bytes() == part)
        };
        self.words.iter().any(is_it)
            || name.contains(&b' ') && self.text.replace("\\ ", " ").as_bytes().contains_str(name)
    }

    /// Whether it may have copied the file at `path`: by name, by a pattern, or with its folder into one of `changes`.
    pub(super) fn lead_to(&self, path: &RepoPath, changes: &[PlannedChange]) -> bool {
        let fits = |word: &&str| {
            let pattern = word.rsplit('/').next().and_then(|last| last.split_once('*'));
            pattern.is_some_and(|(start, end)| {
                path.file_name().starts_with_str(start) && path.file_name().ends_with_str(end)
            })
        };
        let has_namesake = || changes.iter().any(|it| it.before.is_absent() && it.path.file_name() == path.file_name());
        self.name(path) || self.words.iter().any(fits) || path.parents().any(|dir| self.name(&dir)) && has_namesake()
    }

    /// The files that it names, or whose folders it does.
    pub(super) fn files(&self, gate: &PolicyGate) -> Vec<RepoPath> {
        let inside = self.paths(gate).filter(|path| gate.is_inside(path) && *path != gate.repo().root_key);
        inside.flat_map(|path| files_in(gate, path)).collect()
    }

    /// Those words that name a file or a folder.
    pub fn only_paths(&self, gate: &PolicyGate) -> String {
        let paths = self.words.iter().copied().filter(|word| gate.repo().root().join(word).exists());
        paths.collect::<Vec<_>>().join(" ")
    }

    /// The paths that its words lead to in a folder that exists, whether or not they do.
    pub fn new_paths(&self, gate: &PolicyGate) -> impl Iterator<Item = RepoPath> {
        let repo = gate.repo();
        self.words.iter().filter(|word| word.contains('/') && !word.contains(['*', '?'])).filter_map(|word| {
            let path = repo.root().join(word);
            let path = dunce::canonicalize(path.parent()?).ok()?.join(path.file_name()?);
            Some(RepoPath::new(&repo.store().layout().top, &path)).filter(|path| gate.is_inside(path))
        })
    }

    /// The files and folders that its words lead to from the root.
    pub fn paths(&self, gate: &PolicyGate) -> impl Iterator<Item = RepoPath> {
        let repo = gate.repo();
        self.words.iter().filter_map(|word| {
            let word =
                word.find(['*', '?']).map_or(Some(*word), |glob| word[..glob].rsplit_once('/').map(|it| it.0))?;
            let from_home = word.strip_prefix("~/").or(word.strip_prefix("$HOME/"));
            let path = from_home.map_or(Some(repo.root().join(word)), |rest| Some(std::env::home_dir()?.join(rest)))?;
            Some(RepoPath::new(&repo.store().layout().top, &dunce::canonicalize(path).ok()?))
        })
    }
}

/// How much more may be read.
pub(super) struct Budget {
    files: usize,
    bytes: u64,
    /// The sizes of the step's files.
    sizes: HashSet<u64>,
}

impl Budget {
    pub fn new(changes: &[PlannedChange]) -> Self {
        let sizes = changes.iter().map(|change| change.after.bytes().len() as u64).collect();
        Self { files: MOST_FILES, bytes: MOST_BYTES, sizes }
    }

    pub fn allows(&mut self, size: u64) -> bool {
        let fits = self.files > 0 && size <= FILE_BYTES.min(self.bytes);
        if fits {
            (self.files, self.bytes) = (self.files - 1, self.bytes - size);
        }
        size > 0 && (fits || self.sizes.contains(&size))
    }
}

/// Whether one of the new files is named as a backup of `path`.
pub(super) fn has_backup(path: &RepoPath, changes: &[PlannedChange]) -> bool {
    let near = changes.partition_point(|change| change.path < *path);
    changes[near..].iter().take(8).any(|it| it.before.is_absent() && is_backup_of(it.path.bytes(), path.bytes()))
}

/// The files at or below `top`, or none if there are too many.
fn files_in(gate: &PolicyGate, top: RepoPath) -> Vec<RepoPath> {
    let (tree, mut files, mut todo, mut seen) = (gate.repo().store().work_tree(), Vec::new(), vec![top], 0);
    while let Some(path) = todo.pop() {
        if !tree.metadata(&path).is_ok_and(|found| found.is_some_and(|found| found.is_dir())) {
            files.push(path);
        } else if !gate.is_excluded(&path) && gate.check_place(&path).is_ok() && !tree.path(&path).join(".git").exists()
        {
            let count = todo.len();
            todo.extend(tree.children(&path).into_iter().flatten().flatten().take(FOLDER_ENTRIES + 1));
            seen += todo.len() - count;
        }
        if seen > FOLDER_ENTRIES {
            return Vec::new();
        }
    }
    files
}

/// The secret files in the root, and those that `words` name.
fn nearest_secrets(gate: &PolicyGate, words: &Words<'_>) -> Vec<RepoPath> {
    let tree = gate.repo().store().work_tree();
    let in_root = tree.children(&gate.repo().root_key).into_iter().flatten().flatten();
    in_root.chain(words.paths(gate)).filter(|path| gate.is_secret_name(path)).collect()
}

/// Those, and the uncommitted files that are secret, denied or marked.
pub(super) fn secrets(gate: &PolicyGate, view: &View, words: &Words<'_>) -> Result<Vec<RepoPath>> {
    let mut paths: BTreeSet<_> = nearest_secrets(gate, words).into_iter().collect();
    for path in view.paths(|state, _| state == State::Dirty)? {
        paths.extend(
            (gate.is_secret_name(&path) || gate.is_denied(&path) || gate.mark(&path)?.is_some()).then_some(path),
        );
    }
    Ok(paths.into_iter().collect())
}

/// The paths that may be private, the likeliest originals first.
pub(super) fn candidates(
    gate: &PolicyGate,
    view: &View,
    words: &Words<'_>,
    changes: &[PlannedChange],
) -> Result<Vec<RepoPath>> {
    let mut paths = secrets(gate, view, words)?;
    paths.extend(words.files(gate).into_iter().chain(gate.repo().store().once_ignored()?));
    // A harness's edit tool is observed without a scan.
    let new = changes.iter().filter(|change| change.before.is_absent() && change.after.content().is_some());
    let folders: BTreeSet<_> =
        new.take(8).flat_map(|it| [it.path.parent().unwrap_or_default(), gate.repo().root_key.clone()]).collect();
    let tree = gate.repo().store().work_tree();
    let beside: Vec<_> = folders
        .iter()
        .flat_map(|dir| tree.children(dir).into_iter().flatten().flatten().take(FOLDER_ENTRIES))
        .collect();
    let ignored = view.paths(|state, _| state == State::Skipped(Skip::Ignored))?;
    let (likely, others): (Vec<_>, Vec<_>) =
        ignored.into_iter().partition(|path| words.name(path) || has_backup(path, changes));
    let is_by_hand = |path: &RepoPath| !GENERATED.iter().any(|name| path.file_name() == name.as_bytes());
    let ignored = likely.into_iter().chain(others).filter(is_by_hand).flat_map(|path| files_in(gate, path));
    let mut seen = BTreeSet::new();
    Ok(paths
        .into_iter()
        .chain(ignored.take(4 * MOST_FILES))
        .chain(beside)
        .filter(|path| !gate.is_excluded(path) && seen.insert(path.clone()))
        .collect())
}

/// Whether `text` gives a password, or enough of one of `files` to be a copy.
pub(super) fn quotes(text: &str, files: &[&Node]) -> bool {
    let texts: Vec<_> = files.iter().map(|node| text_of(node.bytes())).collect();
    let originals = texts.iter().map(|text| Original { text, is_private: true, is_secret: true, is_suspect: false });
    let originals = Originals::new(originals.collect());
    passwords::is_given_in(text.as_bytes())
        || originals.with_password_in(text.as_bytes(), &[]).is_some()
        || !originals.copied_into(text.as_bytes(), |_| false).is_empty()
}

/// The same, for the secret files that are at hand without a scan.
pub(crate) fn quotes_a_secret(gate: &PolicyGate, text: &str) -> bool {
    let tree = gate.repo().store().work_tree();
    let read = |path: RepoPath| tree.read(&path, FILE_BYTES).ok();
    let files: Vec<_> = nearest_secrets(gate, &Words::of(text)).into_iter().filter_map(read).collect();
    quotes(text, &files.iter().collect::<Vec<_>>())
}
