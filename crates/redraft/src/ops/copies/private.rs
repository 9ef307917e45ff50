//! Finds the files that have gained a private file's content.

use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;
use redraft_policy::{
    copies::{Original, Originals, lines},
    is_backup_of,
};
use redraft_store::{Bytes, Node, Privacy, RepoPath, View, nanos_since_1970};
use redraft_text::is_binary;

use super::{
    Copies,
    originals::{Budget, candidates, has_backup, quotes, secrets},
};
use crate::{
    base::Result,
    plan::{PlannedChange, PrivacyJudge, inherited, text_of},
};

/// A shorter line, or binary file, turns up by chance.
const TELLING_BYTES: usize = 6;

struct PrivateFile {
    path: RepoPath,
    node: Node,
    why: Privacy,
    is_suspect: bool,
    /// Whether the command has removed it, or written it.
    is_gone: bool,
    is_written: bool,
}

/// What a look for private content has come to.
#[derive(Default)]
pub(crate) struct Found {
    /// Each copy, with its original.
    pub copies: Vec<(RepoPath, RepoPath)>,
    /// The private files that the command line names, which it may have printed.
    pub named: Vec<RepoPath>,
    /// Whether the command line itself holds some.
    pub is_quoted: bool,
}

impl Copies<'_> {
    fn private_files(
        &self,
        paths: Vec<RepoPath>,
        before: Option<&View>,
        began: i64,
        changes: &[PlannedChange],
    ) -> Result<Vec<PrivateFile>> {
        let mut judge = PrivacyJudge::for_leaving(self.gate, self.reader.git(), self.stored)?;
        let (tree, mut files, mut budget) = (self.reader.store().work_tree(), Vec::new(), Budget::new(changes));
        for change in changes.iter().filter(|change| matches!(change.before, Node::File(..))) {
            let (path, node, is_gone) = (change.path.clone(), change.before.clone(), change.after.is_absent());
            let why = judge.as_original(&path, &node)?;
            files.extend(why.map(|why| PrivateFile { path, node, why, is_suspect: true, is_gone, is_written: false }));
        }
        for (path, node) in self.originals.clone() {
            let is_gone = !tree.path(&path).exists();
            files.push(PrivateFile { path, node, why: Privacy::Ignored, is_suspect: true, is_gone, is_written: false });
        }
        for path in paths {
            if judge.as_original(&path, &Node::Link(Bytes::default()))?.is_none() {
                continue;
            }
            let Some(found) = tree.metadata(&path).ok().flatten().filter(|found| found.is_file()) else { continue };
            let is_suspect = self.words.name(&path) || has_backup(&path, changes);
            let is_written = found.modified().is_ok_and(|time| nanos_since_1970(time) > began);
            // What a build has just made from a new file is not that file's original.
            let was_there = before.map_or(Ok(true), |view| view.get(&path).map(|entry| entry.is_some()))?;
            if is_written && !is_suspect && !self.gate.is_secret_name(&path) || !budget.allows(found.len()) {
                continue;
            }
            let Ok(node) = tree.read(&path, self.gate.limits().file_bytes) else { continue };
            let is_gone = false;
            let why = judge.as_original(&path, &node)?;
            let is_suspect = is_suspect && (was_there || !is_written);
            files.extend(why.map(|why| PrivateFile { path, node, why, is_suspect, is_gone, is_written }));
        }
        // A build's copy of a committed file holds nothing private.
        files.retain(|file| file.why.is_secret() || !self.is_public(&file.node).unwrap_or(false));
        files.sort_by_key(|file| !file.why.is_secret());
        Ok(files)
    }

    /// Sets the privacy of those of `changes` that hold private content. The command `began` at that time, in
    /// nanoseconds, and found the files as they are in `before`.
    pub fn keep_private(
        &self,
        now: &View,
        before: Option<&View>,
        began: i64,
        changes: &mut [PlannedChange],
    ) -> Result<Found> {
        let paths = if changes.is_empty() {
            self.words.files(self.gate)
        } else {
            candidates(self.gate, now, &self.words, changes)?
        };
        self.compare(self.private_files(paths, before, began, changes)?, changes)
    }

    /// The same for what a person has written. Their ignored files may as well have been made from that, so only
    /// secrets count.
    pub fn keep_secret(&self, now: &View, changes: &mut [PlannedChange]) -> Result<()> {
        if !changes.is_empty() {
            let paths = secrets(self.gate, now, &self.words)?;
            self.compare(self.private_files(paths, None, i64::MAX, &[])?, changes)?;
        }
        Ok(())
    }

    /// The same for what a caller has typed after it was shown the private files at `paths`. No other file counts, or
    /// the verdict would tell whether a guess at one was right.
    pub fn keep_shown(&self, paths: Vec<RepoPath>, changes: &mut [PlannedChange]) -> Result<Found> {
        self.compare(self.private_files(paths, None, i64::MAX, &[])?, changes)
    }

    fn compare(&self, mut files: Vec<PrivateFile>, changes: &mut [PlannedChange]) -> Result<Found> {
        let command = self.words.text;
        let is_typed = |file: &PrivateFile| {
            lines(file.node.bytes()).any(|it| it.len() >= TELLING_BYTES && command.as_bytes().contains_str(it))
        };
        let secrets: Vec<_> =
            files.iter().filter(|file| file.why.is_secret() || file.is_suspect).map(|file| &file.node).collect();
        let is_quoted = quotes(command, &secrets) || files.iter().any(|file| file.is_written && is_typed(file));
        let named = files.iter().filter(|file| self.words.name(&file.path)).map(|file| file.path.clone()).collect();
        files.retain(|file| file.is_suspect || !file.is_written || file.why.is_secret());
        let mut found = Found { is_quoted, named, copies: Vec::new() };
        if files.is_empty() || changes.is_empty() {
            return Ok(found);
        }

        let texts: Vec<_> = files.iter().map(|file| text_of(file.node.bytes())).collect();
        let originals = files.iter().zip(&texts).map(|(file, text)| Original {
            text: if is_binary(text) { b"" } else { text },
            is_private: true,
            is_secret: file.why.is_secret(),
            is_suspect: file.is_suspect,
        });
        let originals = Originals::new(originals.collect());
        let is_whole = |(file, text): &(&PrivateFile, &_)| {
            file.is_gone && !file.node.bytes().is_empty() || is_binary(text) && text.len() >= TELLING_BYTES
        };
        let whole: HashMap<_, _> = files
            .iter()
            .zip(texts.iter().map(|text| &**text))
            .filter(is_whole)
            .map(|(file, _)| (file.node.bytes(), file))
            .collect();
        // What an ordinary file had is no secret, wherever the command has put it.
        let is_ordinary = |change: &&PlannedChange| files.iter().all(|file| file.path != change.path);
        let removed = changes.iter().filter(|change| change.after.is_absent()).filter(is_ordinary);
        let (git, mut public) = (self.reader.git(), Vec::new());
        for path in
            self.words.files(self.gate).iter().filter(|path| files.iter().all(|file| file.path != **path)).take(64)
        {
            public.push(git.read_entry(&git.entry(git.tree_of(git.head()?.commit)?, path)?.normalized())?);
        }
        let removed = removed.map(|change| &change.before).chain(&public).map(|node| text_of(node.bytes()));
        let removed = removed.collect::<Vec<_>>().join(&b'\n');
        let removed_lines: HashSet<_> = lines(&removed).collect();

        for change in changes.iter_mut().filter(|change| matches!(change.after, Node::File(..))) {
            let (old, new) = (text_of(change.before.bytes()), text_of(change.after.bytes()));
            let had: HashSet<_> = lines(&old).collect();
            let like = originals.copied_into(&new, |line| had.contains(line) || removed_lines.contains(line));
            // Lines that the command line gives were typed, not copied.
            let is_typed = lines(&new).all(|line| had.contains(line) || command.as_bytes().contains_str(line));
            let like = like.into_iter().filter(|(_, is_certain)| *is_certain || !is_typed);
            // A template has most lines of the file that it stands for, and all of one that was just made from it.
            let is_template = self.gate.is_template(&change.path);
            let like =
                like.into_iter().filter(|(at, is_certain)| !is_template || *is_certain && !files[*at].is_written);
            let by_content = originals.with_password_in(&new, &[&old, &removed]).into_iter().chain(like.map(|it| it.0));
            let is_backed_up = |file: &&PrivateFile| {
                change.before.is_absent() && file.is_suspect && is_backup_of(change.path.bytes(), file.path.bytes())
            };
            let sources = by_content
                .map(|index| &files[index])
                .chain(whole.get(change.after.bytes()).copied())
                .chain(files.iter().filter(is_backed_up));
            let Some(source) = sources.filter(|file| file.path != change.path).min_by_key(|file| !file.why.is_secret())
            else {
                continue;
            };
            let is_news = self.gate.may_be_secret(&change.path) && !self.gate.is_secret_name(&change.path);
            if is_news && !self.is_public(&change.after)? {
                found.copies.push((change.path.clone(), source.path.clone()));
                change.privacy = Privacy::strongest([change.privacy, Some(inherited(source.why))]);
            }
        }
        Ok(found)
    }
}
