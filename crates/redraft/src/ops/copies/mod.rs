//! Follows content into the files that it is copied to: a private file's stays private, and a person's stays theirs.

mod borrowed;
mod originals;
mod private;

use std::{cell::OnceCell, collections::HashSet};

use redraft_store::{
    Blob, Borrowed, Content, Node, Oid, Privacy, Reader, RepoPath, Saved, SessionState, Step, Update, View,
};

pub(crate) use originals::{Words, quotes_a_secret};

use crate::{
    base::{Call, Repo, Result, some_of},
    history::{Loader, StoredSession, session_to_write, views},
    plan::{ChangeSet, Draft, Links, PlannedChange, PolicyGate, PrivacyJudge, text_of},
};

/// Looks for copies among one step's changes.
pub(crate) struct Copies<'a> {
    reader: &'a Reader<'a>,
    gate: &'a PolicyGate,
    stored: &'a StoredSession,
    /// The command line that made them, if it is known.
    words: Words<'a>,
    /// The ignored files that it names, as they were before it ran.
    pub originals: Vec<(RepoPath, Node)>,
    /// The blobs of HEAD's ordinary files.
    public: OnceCell<HashSet<Oid>>,
}

impl<'a> Copies<'a> {
    pub fn new(reader: &'a Reader<'a>, gate: &'a PolicyGate, stored: &'a StoredSession, command: &'a str) -> Self {
        Self { reader, gate, stored, words: Words::of(command), originals: Vec::new(), public: OnceCell::new() }
    }

    /// Saves the ignored files that the command line names, since it may move them and then rewrite them.
    pub fn save_originals(&self, update: &mut Update) -> Result<Vec<(RepoPath, Saved)>> {
        let (mut judge, tree) =
            (PrivacyJudge::for_leaving(self.gate, self.reader.git(), self.stored)?, self.reader.store().work_tree());
        let (mut budget, mut saved) = (originals::Budget::new(&[]), Vec::new());
        for path in self.words.files(self.gate) {
            let size =
                tree.metadata(&path).ok().flatten().filter(|found| found.is_file()).map_or(0, |found| found.len());
            if judge.by_path(&path)? == Some(Privacy::Ignored) && !self.gate.is_scratch(&path) && budget.allows(size) {
                let node = tree.read(&path, size).unwrap_or_default();
                saved.push((
                    path,
                    node.map(|bytes| Content::Private { version: update.save_private(bytes), why: Privacy::Ignored }),
                ));
            }
        }
        Ok(saved)
    }

    /// Whether a committed file has this very content, which is then the likelier original.
    fn is_public(&self, node: &Node) -> Result<bool> {
        let git = self.reader.git();
        let blob = git.hash_blob(node.bytes())?;
        if git.had(blob) && self.public.get().is_none() {
            let files = git.compare(git.tree_of(None)?, git.tree_of(git.head()?.commit)?)?.into_iter();
            let ordinary = files.filter(|(path, ..)| !self.gate.is_secret_name(path));
            self.public.get_or_init(|| ordinary.filter_map(|(.., entry)| entry.content().copied()).collect());
        }
        Ok(self.public.get().is_some_and(|blobs| blobs.contains(&blob)))
    }
}

/// Says what will not land of these copies, and how to have it land.
pub(crate) fn warnings(
    repo: &Repo,
    private: &[(RepoPath, RepoPath)],
    borrowed: &[(RepoPath, Vec<Borrowed>)],
) -> Vec<String> {
    let copies = private.iter().map(|(copy, original)| format!("{} (from {})", repo.show(copy), repo.show(original)));
    let private = (!private.is_empty()).then(|| {
        let way_out = "a person can commit it by hand, or list it under paths.not_secret";
        format!("a private file's content is now in {}, which will not land; {way_out}", some_of(copies, 10))
    });
    let borrowed = (!borrowed.is_empty()).then(|| {
        let paths = some_of(borrowed.iter().map(|it| repo.show(&it.0)), 10);
        format!("someone's uncommitted lines were copied into {paths}, and will not land unless they are adopted")
    });
    private.into_iter().chain(borrowed).collect()
}

/// Sets the privacy of what an edit has typed from private files that its session has read. Gives warnings.
pub(crate) fn follow_reads(call: &Call, gate: &PolicyGate, changes: &mut [PlannedChange]) -> Result<Vec<String>> {
    let shown = views::private_reads(call);
    if shown.is_empty() {
        return Ok(Vec::new());
    }
    let reader = call.read()?;
    let found = Copies::new(&reader, gate, &session_to_write(call, reader.git())?, "").keep_shown(shown, changes)?;
    Ok(warnings(&call.repo, &found.copies, &[]))
}

/// Notes the private ones among these files as shown to the session.
pub(crate) fn note_reads(call: &Call, paths: &[std::path::PathBuf]) -> Result<()> {
    let draft = Draft::new(call)?;
    for path in paths {
        let key = draft.locate(path, Links::Follow)?.0;
        if draft.gate.is_secret_name(&key) || draft.gate.is_inside(&key) && draft.is_private(&key)? {
            call.store().has_state().then_some(()).map_or_else(|| call.lock().map(drop), Ok)?;
            views::note_private_read(call, &key);
        }
    }
    Ok(())
}

/// Gives the step of a patch what its copies have borrowed.
pub(crate) fn follow_sources(reader: &Reader<'_>, stored: &StoredSession, planned: &mut ChangeSet) -> Result<()> {
    let is_left = |path: &RepoPath| {
        planned
            .changes()
            .binary_search_by(|it| it.path.cmp(path))
            .is_ok_and(|at| planned.changes()[at].after.is_absent())
    };
    let mut borrowed = Vec::new();
    for change in planned.changes() {
        if let Some((path, node)) = change.source.as_ref().filter(|source| !is_left(&source.0)) {
            let own =
                Copies::new(reader, &planned.gate, stored, "").own_version(&stored.all_steps(reader)?, path, node)?;
            let texts = [&own, node, &change.after].map(|node| text_of(node.bytes()));
            let lines = borrowed::others_lines(texts.each_ref().map(|text| &**text), |_| true);
            borrowed.extend((!lines.is_empty()).then(|| (change.path.clone(), lines)));
        }
    }
    planned.warnings.extend(warnings(planned.gate.repo(), &[], &borrowed));
    planned.step.borrowed = borrowed;
    Ok(())
}

/// A session's steps, for landing or sending. Format 1 did not look for most copies, so that is done now.
pub(crate) fn judged_steps(reader: &Reader<'_>, gate: &PolicyGate, stored: &StoredSession) -> Result<Vec<Step>> {
    let (mut steps, git, loader) = (stored.all_steps(reader)?, reader.git(), Loader::new(reader));
    let is_old = |step: &Step| step.sequence == 0 && step.observed && step.is_own() && !step.incomplete;
    if stored.record.state == SessionState::Fetched || !steps.iter().any(is_old) {
        return Ok(steps);
    }
    let is_here = stored.record.tree == reader.store().layout().tree_id();
    let view = if is_here { gate.covering(|coverage| reader.scan_dry(coverage))? } else { View::default() };
    for at in 0..steps.len() {
        let step = &steps[at];
        if !is_old(step) {
            continue;
        }
        let load = |it: &redraft_store::Change| {
            Ok(PlannedChange::new(
                it.path.clone(),
                loader.load(&it.path, &it.before)?,
                loader.load(&it.path, &it.after)?,
            ))
        };
        let mut changes = step.changes.iter().map(load).collect::<Result<Vec<_>>>()?;
        let command = step.instructions.clone().unwrap_or_default();
        let copies = Copies::new(reader, gate, stored, &command);
        copies.keep_private(&view, None, (step.time + 1) * 1_000_000_000, &mut changes)?;
        // Its scans put every uncommitted file into the branch.
        let found = git.compare(git.tree_of(stored.record.base)?, git.tree_of(step.parent)?)?;
        let read = |path: &RepoPath| {
            let entry = found.binary_search_by(|it| it.0.cmp(path)).map_or(Blob::Absent, |at| found[at].2.clone());
            loader.load(path, &entry.into())
        };
        let paths = found.iter().map(|it| it.0.clone());
        let borrowed = copies.borrowed(paths, &read, &|| Ok(steps[..at].to_vec()), &mut changes)?;
        steps[at].borrowed = borrowed;
        steps[at].exposed = changes.into_iter().filter_map(|change| Some((change.path, change.privacy?))).collect();
    }
    Ok(steps)
}
