//! Tells a call's own changes from the others that happened during it, by what is known of the call.

use std::{ops::Range, path::PathBuf, time::Duration};

use bstr::ByteSlice;
use redraft_store::{Node, Oid, Reader, RepoPath, Staged, Stat, Step, View, nanos_since_1970};
use redraft_text::{Document, diff, patch::v4a};

use crate::{
    base::Result,
    history::{Loader, combine::merge},
    plan::{PlannedChange, text_of},
};

/// A closing hook may start this long after its command has ended.
const HOOK_DELAY: Duration = Duration::from_secs(1);

/// What an edit tool says that it does to a file.
#[derive(Debug)]
pub enum Edit {
    /// It gives it this text.
    Write(String),
    /// It replaces each old text with the new one: once or, if the last is true, everywhere.
    Replace(Vec<(String, String, bool)>),
    /// It applies these chunks of a patch.
    Patch(Vec<v4a::Chunk>),
}

/// What a harness says of a call that has ended.
#[derive(Debug, Default)]
pub struct Ending {
    /// The edits that it was to make.
    pub edits: Vec<(PathBuf, Edit)>,
    /// Whether it failed.
    pub has_failed: bool,
    /// When it began to run, which may be long after its first hook.
    pub ran_since: Option<std::time::SystemTime>,
}

impl Ending {
    /// The time from when the observation `began` until the call did, as far as that is known.
    pub(super) fn waiting(&self, began: i64) -> Range<i64> {
        let start = self.ran_since.and_then(|time| time.checked_sub(HOOK_DELAY));
        began..start.map_or(began, nanos_since_1970).max(began)
    }
}

impl Edit {
    fn apply(&self, before: &[u8]) -> Option<Vec<u8>> {
        match self {
            Self::Write(text) => Some(text.clone().into()),
            Self::Patch(chunks) => v4a::apply(before, chunks).ok(),
            Self::Replace(pairs) => {
                pairs.iter().try_fold(before.to_vec(), |bytes, (old, new, all)| match old.is_empty() {
                    true => bytes.is_empty().then(|| new.clone().into()),
                    false => Document::decode(&bytes).ok()?.replace(old, new, *all, u64::MAX).ok(),
                })
            }
        }
    }

    /// Whether a hunk may be this edit, as a harness that matches loosely would make it.
    fn may_explain(&self, old: &[&[u8]], new: &[&[u8]]) -> bool {
        let Self::Replace(pairs) = self else { return true };
        let meets = |lines: &[&[u8]], text: &str| {
            text.lines().map(essence).any(|it| !it.is_empty() && essence(lines.concat()).contains_str(it))
        };
        pairs.iter().any(|(from, to, _)| meets(new, to) || meets(old, from))
    }
}

/// Text without what a formatter or a line ending changes.
fn essence(text: impl AsRef<[u8]>) -> Vec<u8> {
    text.as_ref().iter().copied().filter(|byte| !byte.is_ascii() || byte.is_ascii_alphanumeric()).collect()
}

/// The file as the edit alone would have left it, or as it was if the edit was not made. The rest is someone else's.
pub(super) fn explained(edit: &Edit, change: &PlannedChange, has_failed: bool) -> Node {
    let (before, after) = (change.before.bytes(), change.after.bytes());
    let [old, now] = [before, after].map(text_of);
    let trimmed = |text: &[u8]| text.trim_end().lines().map(|line| line.trim_end().to_vec()).collect::<Vec<_>>();
    let with = |bytes: Vec<u8>| change.after.map(|_| bytes.into());
    if let Some(expected) = edit.apply(before) {
        let new = text_of(&expected);
        if trimmed(&new) == trimmed(&now) {
            return change.after.clone();
        }
        let ([old_lines, new_lines], [was, is]) =
            ([&old, &new].map(|text| diff::lines(text)), [&old, &now].map(essence));
        let is_made = |hunk: &diff::Hunk| {
            let [removed, added] =
                [old_lines[hunk.old.clone()].concat(), new_lines[hunk.new.clone()].concat()].map(essence);
            let is_added = new_lines[hunk.new.clone()].iter().all(|line| is.contains_str(essence(line)));
            if added.is_empty() { is.find_iter(&removed).count() < was.find_iter(&removed).count() } else { is_added }
        };
        if diff::hunks(&old_lines, &new_lines).iter().all(is_made) {
            return with(expected);
        }
    }
    if has_failed {
        return change.before.clone();
    }
    let (mut lines, new) = (diff::lines(before), diff::lines(after));
    let own: Vec<_> = diff::hunks(&lines, &new)
        .into_iter()
        .filter(|it| edit.may_explain(&lines[it.old.clone()], &new[it.new.clone()]))
        .collect();
    own.iter().rev().for_each(|hunk| _ = lines.splice(hunk.old.clone(), new[hunk.new.clone()].iter().copied()));
    if own.is_empty() { change.after.clone() } else { with(lines.concat()) }
}

/// Whether the changed files hold each line that a tool `announced`, and whether they have gained no other.
pub(super) fn as_announced(announced: &str, changes: &[PlannedChange]) -> (bool, bool) {
    let texts: Vec<_> =
        changes.iter().map(|change| [&change.before, &change.after].map(|it| text_of(it.bytes()))).collect();
    let is_written = announced.lines().all(|line| texts.iter().any(|[_, text]| text.contains_str(line.trim())));
    let is_announced = |line: &&[u8]| {
        line.trim().is_empty() || announced.lines().any(|it| !it.trim().is_empty() && line.contains_str(it.trim()))
    };
    let has_no_other = |[old, new]: &[std::borrow::Cow<'_, [u8]>; 2]| {
        let [old, new] = [old, new].map(|text| diff::lines(text));
        diff::hunks(&old, &new).into_iter().all(|hunk| !hunk.new.is_empty() && new[hunk.new].iter().all(is_announced))
    };
    (is_written, texts.iter().all(has_no_other))
}

/// Takes out what was saved while the call was `waiting` to run.
pub(super) fn drop_earlier(reader: &Reader<'_>, waiting: &Range<i64>, changes: &mut Vec<PlannedChange>) {
    if waiting.is_empty() {
        return;
    }
    let tree = reader.store().work_tree();
    // A file that has gone is dated by its folder. One that is older than the observation came with its folder.
    let changed = |path: &RepoPath| {
        let mut places = std::iter::once(path.clone()).chain(path.parents()).chain([RepoPath::default()]);
        places.find_map(|path| tree.metadata(&path).ok().flatten()).map(|found| Stat::of(&found).changed())
    };
    changes.retain(|change| !changed(&change.path).is_some_and(|time| waiting.contains(&time)));
}

/// Takes out what was written before the observation `began`, and hidden from its first scan by a file system monitor.
pub(super) fn drop_overlooked(reader: &Reader<'_>, before: &View, began: i64, changes: &mut Vec<PlannedChange>) {
    let is_older = |path: &RepoPath| {
        let (old, now) = (before.get(path).ok()??.stat()?, Stat::of(&reader.store().work_tree().metadata(path).ok()??));
        Some(now.is_same_file(old) && now != old && now.changed() < began)
    };
    changes.retain(|change| change.after.content().is_none() || is_older(&change.path) != Some(true));
}

/// Takes out what a merge, a pick or a rebase has written where it stopped, or where it was given up.
pub(super) fn drop_stopped(reader: &Reader<'_>, changes: &mut Vec<PlannedChange>) -> Result<()> {
    let (index, loader, mut own) = (reader.git().index()?, Loader::new(reader), Vec::new());
    for change in changes.drain(..) {
        let is_gits = match index.get(&change.path)? {
            Staged::Unmerged => true,
            Staged::Entry(entry) | Staged::Sparse(entry) => {
                loader.load(&change.path, &entry.into())?.content() == change.after.content()
            }
        };
        own.extend((!is_gits).then_some(change));
    }
    *changes = own;
    Ok(())
}

/// Takes out what a stash entry has brought, unless one of these steps made that. `top` was the newest entry before.
pub(super) fn drop_unstashed(
    reader: &Reader<'_>,
    top: Oid,
    steps: &[Step],
    changes: &mut Vec<PlannedChange>,
) -> Result<()> {
    let (git, loader) = (reader.git(), Loader::new(reader));
    let mut entries = git.stashed_with(Some(top), 0)?;
    entries.retain(|entry| steps.iter().all(|step| step.stashed != Some(entry.id)));
    let mut own = Vec::new();
    for change in changes.drain(..) {
        let mut is_theirs = false;
        for entry in &entries {
            let load = |tree| loader.load(&change.path, &git.entry(tree, &change.path)?.normalized().into());
            let [old, tracked, untracked] = [load(entry.before)?, load(entry.tracked)?, load(entry.untracked)?];
            let new = if untracked.is_absent() { tracked } else { untracked };
            let is_applied = || match merge(&old, &change.before, &new) {
                Some(merged) => merged.content() == change.after.content(),
                None => crate::ops::survey::has_markers(&change.after),
            };
            is_theirs |= old != new && is_applied();
        }
        own.extend((!is_theirs).then_some(change));
    }
    *changes = own;
    Ok(())
}
