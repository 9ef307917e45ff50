//! Finds the lines of a copy that were someone's uncommitted work in its original.

use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;
use redraft_policy::{
    copies::{Original, Originals, is_telling, lines},
    is_backup_of,
};
use redraft_store::{Borrowed, Node, Privacy, RepoPath, Step};
use redraft_text::{diff, is_binary};

use super::{
    Copies,
    originals::{Budget, has_backup},
};
use crate::{
    base::Result,
    ops::survey::Survey,
    plan::{PlannedChange, text_of},
};

/// A file that was joined from more is compared with the likeliest.
const MOST_SOURCES: usize = 16;

/// For each line of `new`, the line of `old` that it is or that was rewritten into it.
fn origins(old: &[&[u8]], new: &[&[u8]]) -> Vec<Option<usize>> {
    let [old, new] = [old, new].map(|lines| lines.iter().map(|line| line.trim_ascii()).collect::<Vec<_>>());
    let (mut places, mut at) = (Vec::new(), 0);
    for hunk in diff::hunks(&old, &new) {
        let is_rewritten = hunk.old.len() == hunk.new.len();
        let changed = (hunk.old.start..).take(hunk.new.len()).map(|from| is_rewritten.then_some(from));
        places.extend((at..hunk.old.start).map(Some).chain(changed));
        at = hunk.old.end;
    }
    places.extend((at..old.len()).map(Some));
    places
}

/// Whether `new` has a line for each of `old`, and most of those share half their words, as after a `sed`.
fn is_rewritten(old: &[u8], new: &[u8]) -> bool {
    let is_alike = |(old, new): &(&[u8], &[u8])| {
        let words: HashSet<_> =
            old.split(|byte| !byte.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        2 * new.split(|byte| !byte.is_ascii_alphanumeric()).filter(|word| words.contains(word)).count()
            >= words.len().max(1)
    };
    let count = lines(old).count();
    count > 2 && count == lines(new).count() && 2 * lines(old).zip(lines(new)).filter(is_alike).count() > count
}

/// The lines of `copy` that `original` has and `own` lacks, of those that `is_new` tells.
pub(super) fn others_lines([own, original, copy]: [&[u8]; 3], is_new: impl Fn(usize) -> bool) -> Vec<Borrowed> {
    let [own, original, copy] = [own, original, copy].map(diff::lines);
    let [old, new] = [&own, &original].map(|lines| lines.iter().map(|line| line.trim_ascii_end()).collect::<Vec<_>>());
    let hunks = diff::hunks(&old, &new);
    let by_line: HashMap<_, _> =
        hunks.iter().enumerate().flat_map(|(index, hunk)| hunk.new.clone().map(move |at| (at, index))).collect();
    // A line may have been copied twice, or out of order.
    let known: HashSet<_> = own.iter().map(|line| line.trim_ascii()).collect();
    let by_text = by_line.iter().map(|(at, index)| (original[*at].trim_ascii(), *index));
    let by_text: HashMap<_, _> = by_text.filter(|(line, _)| is_telling(line) && !known.contains(line)).collect();
    let hunk_of = |(at, from): (usize, Option<usize>)| {
        let index = from.and_then(|from| by_line.get(&from)).or(by_text.get(copy[at].trim_ascii()))?;
        is_new(at).then_some((at, *index))
    };
    let copied: Vec<_> = origins(&original, &copy).into_iter().enumerate().filter_map(hunk_of).collect();
    let mut replaced = HashSet::new();
    let borrow = |run: &[(usize, usize)]| Borrowed {
        lines: run[0].0..run[0].0 + run.len(),
        instead: if replaced.insert(run[0].1) { own[hunks[run[0].1].old.clone()].concat() } else { Vec::new() },
    };
    copied.chunk_by(|a, b| (a.0 + 1, a.1) == *b).map(borrow).collect()
}

impl Copies<'_> {
    /// What `changes` have copied from others' work at the uncommitted `paths`, which `read` gives as they were before.
    /// A binary file or a patch cannot be parted, so one with someone's work is made private instead.
    pub fn borrowed(
        &self,
        paths: impl Iterator<Item = RepoPath>,
        read: &dyn Fn(&RepoPath) -> Result<Node>,
        steps: &dyn Fn() -> Result<Vec<Step>>,
        changes: &mut [PlannedChange],
    ) -> Result<Vec<(RepoPath, Vec<Borrowed>)>> {
        let is_open = |change: &PlannedChange| matches!(change.after, Node::File(..)) && change.privacy.is_none();
        if !changes.iter().any(is_open) {
            return Ok(Vec::new());
        }
        let changed =
            |path: &RepoPath| changes.binary_search_by(|change| change.path.cmp(path)).ok().map(|at| &changes[at]);
        let is_suspect = |path: &RepoPath| {
            has_backup(path, changes)
                || self.words.lead_to(path, changes) && changed(path).is_none_or(|it| it.after.is_absent())
        };
        let (mut paths, mut budget, mut files) = (paths.collect::<Vec<_>>(), Budget::new(changes), Vec::new());
        // A file is no copy of itself.
        paths.retain(|path| !matches!(&*changes, [only] if only.path == *path));
        paths.retain(|path| !self.gate.is_secret(path).unwrap_or(true));
        paths.sort_by_cached_key(|path| !is_suspect(path));
        for path in paths {
            let size = changed(&path).map(|change| change.before.bytes().len() as u64);
            let on_disk = || self.reader.store().work_tree().metadata(&path).ok().flatten().map(|found| found.len());
            if budget.allows(size.or_else(on_disk).unwrap_or(1)) {
                files.push((read(&path)?, is_suspect(&path), path));
            }
        }
        // A move is followed as one file, with each line's writer.
        let moved: HashSet<_> = changes
            .iter()
            .filter(|it| it.after.is_absent())
            .filter_map(|it| it.before.content().map(|it| it.version()))
            .collect();
        let texts: Vec<_> = files.iter().map(|file| text_of(file.0.bytes())).collect();
        let originals = files.iter().zip(&texts).map(|(file, text)| Original {
            text,
            is_private: false,
            is_secret: false,
            is_suspect: file.1,
        });
        let (originals, mut history, mut borrowed) = (Originals::new(originals.collect()), None, Vec::new());
        for change in changes.iter_mut().filter(|change| is_open(change)) {
            if change.before.is_absent() && change.after.content().is_some_and(|it| moved.contains(&it.version())) {
                continue;
            }
            let (old, new) = (text_of(change.before.bytes()).into_owned(), text_of(change.after.bytes()).into_owned());
            let had: HashSet<_> = lines(&old).collect();
            let is_known = |line: &[u8]| had.contains(line) || self.words.text.as_bytes().contains_str(line);
            let is_backup = |at: &usize| files[*at].1 && is_backup_of(change.path.bytes(), files[*at].2.bytes());
            let is_same = |at: &usize| {
                files[*at].1 && (*texts[*at] == *new || change.before.is_absent() && is_rewritten(&texts[*at], &new))
            };
            let patched: HashSet<_> = lines(&new).filter_map(|line| line.strip_prefix(b"+++ b/")).collect();
            let is_patched = |at: &usize| patched.contains(&**files[*at].2.bytes());
            let sure =
                (0..files.len()).filter(|at| is_backup(at) || is_same(at) || is_patched(at)).map(|at| (at, true));
            let mut sources: Vec<_> =
                sure.chain(originals.copied_into(&new, is_known)).filter(|it| files[it.0].2 != change.path).collect();
            sources.truncate(MOST_SOURCES);
            if sources.is_empty() || self.is_public(&change.after)? {
                continue;
            }
            let steps = history.take().map_or_else(steps, Ok)?;
            let steps = &*history.insert(steps);
            let hunks = diff::hunks(&diff::lines(&old), &diff::lines(&new));
            let (mut found, mut sessions): (Vec<Borrowed>, HashSet<Vec<u8>>) = Default::default();
            for (index, is_certain) in sources {
                let (node, _, path) = &files[index];
                let own = self.own_version(steps, path, node)?;
                if is_patched(&index) {
                    let had: HashSet<_> = lines(own.bytes()).collect();
                    let added: HashSet<_> =
                        lines(&new).filter_map(|line| Some(line.strip_prefix(b"+")?.trim_ascii())).collect();
                    let has_others = lines(&texts[index]).any(|line| !had.contains(line) && added.contains(line));
                    change.privacy = change.privacy.or(has_others.then_some(Privacy::Copied));
                    continue;
                }
                if is_binary(&new) {
                    change.privacy = (is_certain && own.content() != node.content()).then_some(Privacy::Copied);
                    break;
                }
                // A line that was rewritten may match someone's by chance, as after a rename that they had begun.
                let is_new =
                    |at: usize| hunks.iter().any(|hunk| hunk.new.contains(&at) && (is_certain || hunk.old.is_empty()));
                let (own, all) = (text_of(own.bytes()), diff::lines(&new));
                let is_free = |at: usize| {
                    !found.iter().any(|it| it.lines.contains(&at)) && !sessions.contains(all[at].trim_ascii())
                };
                let more = others_lines([&own, &texts[index], &new], |at| is_new(at) && is_free(at));
                found.extend(more);
                sessions.extend(lines(&own).map(<[u8]>::to_vec));
                if is_certain {
                    break;
                }
            }
            found.sort_by_key(|it| it.lines.start);
            borrowed.extend(Some((change.path.clone(), found)).filter(|it| !it.1.is_empty()));
        }
        Ok(borrowed)
    }

    /// The file that is `node` at `path`, with nobody's uncommitted changes but the session's.
    pub(super) fn own_version(&self, steps: &[Step], path: &RepoPath, node: &Node) -> Result<Node> {
        let survey = Survey::new(self.reader, self.gate, self.stored)?;
        survey.own_version(path, survey.chain_at(steps, path, node)?.as_ref())
    }
}
