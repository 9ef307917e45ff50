//! A session's net change: the disk against what a rollback to step 0 would leave.

use std::collections::HashMap;

use bstr::ByteSlice;
use redraft_store::{ErrorKind, Filters, Layout, Node, Oid, Reader, RepoPath, SessionState, Step};
use redraft_text::{Document, diff};

use crate::{
    base::{Result, report::Diff},
    history::{FileHistory, StoredSession, combine::merge, histories, moves::Removed},
    plan::{PlannedChange, PolicyGate, PrivacyJudge},
};

/// One file's net change, as the work tree would hold both sides.
pub(crate) struct NetChange<'a> {
    pub history: FileHistory<'a>,
    pub old: Node,
    pub new: Node,
    /// Set where other work overlaps the session's. The two sides are then the own steps replayed on the base.
    pub entangled: bool,
    /// What the file holds now, if the session is open.
    pub on_disk: Option<Node>,
    /// Where a new file was moved from, and what a rollback would put there.
    pub source: Option<(&'a RepoPath, Node)>,
}

fn file_only(node: Node) -> Node {
    if node.is_dir() { Node::Absent } else { node }
}

fn read(reader: &Reader<'_>, gate: &PolicyGate, layout: &Layout, path: &RepoPath) -> Result<Node> {
    let limit = gate.limits().file_bytes.max(gate.limits().change_bytes);
    match reader.store().work_tree_of(layout).read(path, limit) {
        // Whatever is there now, the session did not write it.
        Err(error) if matches!(error.kind, ErrorKind::TooLarge | ErrorKind::Invalid) => Ok(Node::Dir(0)),
        other => Ok(other?),
    }
}

/// Whether `now` alters lines that the session wrote in `made`, a file that it made or `moved` there.
fn alters(made: &Node, now: &Node, moved: Option<Node>) -> bool {
    if let Some(moved) = moved {
        return merge(made, now, &moved).is_none();
    }
    match [made, now].map(|node| Document::decode(node.bytes())) {
        [Ok(made), Ok(now)] => {
            let [made, now] = [&made, &now].map(|text| text.body().lines().collect::<Vec<_>>());
            diff::hunks(&made, &now).iter().any(|hunk| !hunk.old.is_empty())
        }
        _ => true,
    }
}

/// Takes other people's uncommitted lines out of both sides of a change. Where steps that count as committed removed
/// such lines, later steps that only put them back would otherwise pass for their author.
fn leave_out(sides: [Node; 2], [theirs, committed]: &[Node; 2]) -> [Node; 2] {
    match sides.each_ref().map(|side| merge(theirs, side, committed)) {
        [Some(old), Some(new)] => [old, new],
        _ => sides,
    }
}

impl StoredSession {
    /// With `target`, a tree to land on, the steps that someone has already committed there count as part of the base.
    pub(crate) fn net_change<'a>(
        &self,
        reader: &Reader<'_>,
        gate: &PolicyGate,
        steps: &'a [Step],
        target: Option<Oid>,
    ) -> Result<Vec<NetChange<'a>>> {
        let (git, live) = (reader.git(), self.live_tree(reader)?);
        let (mut filters, base) = (git.filters()?, git.tree_of(self.record.base)?);
        let checked_out = |filters: &mut Filters<'_>, tree, path| -> Result<Node> {
            Ok(filters.smudge(path, &git.read_entry(&git.entry(tree, path)?.normalized())?)?)
        };
        let (mut changes, mut sources) = (Vec::new(), HashMap::new());
        for mut history in histories(steps, &(1..=u64::MAX))?.into_iter().filter(|history| !history.is_dir()) {
            let (path, mut base, mut uncommitted) = (history.path, base, Vec::new());
            if let Some(target) = target
                && git.entry(target, path)? != git.entry(base, path)?
                && let committed = checked_out(&mut filters, target, path)?
                && let Some([done, rest]) = history.split(reader, &mut filters, &committed)?
            {
                let start = checked_out(&mut filters, base, path)?;
                for [from, to] in done.gaps(reader, &mut filters, start)? {
                    let theirs = merge(&from, &committed, &to).filter(|theirs| theirs.content().is_some());
                    uncommitted.extend(theirs.map(|theirs| [theirs, committed.clone()]));
                }
                (history, base) = (rest, target);
            }
            sources.extend(history.moved_from().map(|(source, _)| (path, source)));
            let on_disk = live
                .as_ref()
                .map(|layout| self.before_later_steps(reader, path, read(reader, gate, layout, path)?))
                .transpose()?;
            let rolled_back = on_disk.as_ref().map(|now| history.take_back(reader, &mut filters, now)).transpose()?;
            let (old, new, entangled) = match rolled_back.flatten().zip(on_disk.clone()) {
                Some((old, new)) => {
                    let [old, new] = uncommitted.iter().fold([old, new], leave_out);
                    (old, new, false)
                }
                None => {
                    let mut old = checked_out(&mut filters, base, path)?;
                    let mut replayed = history.replay(reader, &mut filters, &old)?;
                    if replayed.is_none() {
                        old = history.origin(reader, &mut filters)?;
                        replayed = history.replay(reader, &mut filters, &old)?;
                    }
                    // Steps that fit neither rest on other people's lines, and cannot be shown without them.
                    let is_own = old.is_absent() && replayed.is_some();
                    let new = replayed.map_or_else(|| history.end(reader, &mut filters), Ok)?;
                    let moved =
                        history.moved_from().map(|(_, saved)| history.load(reader, &mut filters, saved)).transpose()?;
                    let entangled = on_disk.as_ref().is_some_and(|now| !is_own || alters(&new, now, moved));
                    (old, new, entangled)
                }
            };
            let (old, new, on_disk) = (file_only(old), file_only(new), on_disk.map(file_only));
            if old != new {
                changes.push(NetChange { history, old, new, entangled, on_disk, source: None });
            }
        }
        let gone: HashMap<_, _> =
            changes.iter().filter(|net| net.new.is_absent()).map(|net| (net.history.path, net.old.clone())).collect();
        for net in &mut changes {
            let mut earlier =
                std::iter::successors(sources.get(net.history.path), |path| sources.get(*path)).take(sources.len());
            net.source =
                earlier.find_map(|path| Some((*path, gone.get(path)?.clone()))).filter(|_| net.old.is_absent());
        }
        // Only where the old file held uncommitted lines does it matter that a new one came from it.
        let mut dirty = Vec::new();
        for net in changes.iter().filter(|net| net.new.is_absent() && target.is_some()) {
            let committed = checked_out(&mut filters, base, net.history.path)?;
            dirty.extend(
                (!committed.is_absent() && committed.bytes() != net.old.bytes())
                    .then(|| (net.history.path, net.old.clone())),
            );
        }
        let removed = Removed::new(&dirty);
        for net in changes.iter_mut().filter(|net| net.old.is_absent() && net.source.is_none() && !dirty.is_empty()) {
            net.source = removed.edited_into(&net.new).cloned();
        }
        Ok(changes)
    }

    /// The net change for people and for `git apply`: as Git would store the files.
    pub(crate) fn net_diff(&self, reader: &Reader<'_>, gate: &PolicyGate) -> Result<Diff> {
        let (git, steps) = (reader.git(), self.all_steps(reader)?);
        let changes = self.net_change(reader, gate, &steps, None)?;
        let mut judge = match self.record.state {
            SessionState::Fetched => PrivacyJudge::against(gate, git, vec![self.record.base])?,
            _ => PrivacyJudge::new(gate, git, self)?,
        };
        let mut files = Vec::new();
        for NetChange { history, old, new, entangled, .. } in changes {
            let privacy = history.privacy().filter(|why| *why != redraft_store::Privacy::Credential);
            let mut change = PlannedChange { path: history.path.clone(), before: old, after: new, privacy };
            let why = PrivacyJudge::judge(gate, Some(&mut judge), &change)?;
            if why.is_none() {
                let tracked = git.entry(judge.first_tree(), history.path)?;
                change.before = judge.filters.clean(history.path, &change.before, &tracked)?;
                change.after = judge.filters.clean(history.path, &change.after, &tracked)?;
            }
            if change.before != change.after {
                let mut file = gate.file_diff(history.path, change.before, change.after, why);
                file.entangled = entangled;
                files.push(if why.is_some() && !gate.is_approved() { file.withhold() } else { file });
            }
        }
        Ok(Diff::new(files))
    }
}
