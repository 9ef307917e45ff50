//! A session's net change: the disk against what a rollback to step 0 would leave.

use std::collections::HashMap;

use bstr::ByteSlice;
use redraft_store::{ErrorKind, Filters, Layout, Locked, Node, Oid, RepoPath, SessionState, Step};
use redraft_text::{Document, diff};

use crate::{
    Diff, Result,
    combine::merge,
    line::StoredSession,
    moves::Removed,
    plan::{PlannedChange, PolicyGate},
    undo::trail::{FileHistory, trails},
    write::PrivacyJudge,
};

/// One file's net change, as the work tree would hold both sides.
pub(crate) struct NetChange<'a> {
    pub trail: FileHistory<'a>,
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

fn read(locked: &Locked<'_>, gate: &PolicyGate, layout: &Layout, path: &RepoPath) -> Result<Node> {
    let limit = gate.limits().file_bytes.max(gate.limits().change_bytes);
    match locked.store().work_tree_of(layout).read(path, limit) {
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
    /// The work tree whose files show the session's state, unless it is closed or that tree is gone.
    pub(crate) fn live_tree(&self, locked: &Locked<'_>) -> Result<Option<Layout>> {
        Ok(if self.is_open() { locked.store().layout().sibling(&self.record.tree)? } else { None })
    }

    /// Every step, for [`Self::net_change`].
    pub(crate) fn all_steps(&self, locked: &Locked<'_>) -> Result<Vec<Step>> {
        let mut steps = self.steps_after(locked, 0)?;
        // Another clone's private versions were never meant to be here.
        if !self.is_open() {
            steps.iter_mut().for_each(|step| step.incomplete = false);
        }
        Ok(steps)
    }

    /// With `target`, a tree to land on, the steps that someone has already committed there count as part of the base.
    pub(crate) fn net_change<'a>(
        &self,
        locked: &Locked<'_>,
        gate: &PolicyGate,
        steps: &'a [Step],
        target: Option<Oid>,
    ) -> Result<Vec<NetChange<'a>>> {
        let (git, live) = (locked.git(), self.live_tree(locked)?);
        let (mut filters, base) = (git.filters()?, git.tree_of(self.record.base)?);
        let checked_out = |filters: &mut Filters<'_>, tree, path| -> Result<Node> {
            Ok(filters.smudge(path, &git.read_entry(&git.entry(tree, path)?.normalized())?)?)
        };
        let (mut changes, mut sources) = (Vec::new(), HashMap::new());
        for mut trail in trails(steps, &(1..=u64::MAX))?.into_iter().filter(|trail| !trail.is_dir()) {
            let (path, mut base, mut uncommitted) = (trail.path, base, Vec::new());
            if let Some(target) = target
                && git.entry(target, path)? != git.entry(base, path)?
                && let committed = checked_out(&mut filters, target, path)?
                && let Some([done, rest]) = trail.split(locked, &mut filters, &committed)?
            {
                let start = checked_out(&mut filters, base, path)?;
                for [from, to] in done.gaps(locked, &mut filters, start)? {
                    let theirs = merge(&from, &committed, &to).filter(|theirs| theirs.content().is_some());
                    uncommitted.extend(theirs.map(|theirs| [theirs, committed.clone()]));
                }
                (trail, base) = (rest, target);
            }
            sources.extend(trail.moved_from().map(|(source, _)| (path, source)));
            let on_disk = live.as_ref().map(|layout| read(locked, gate, layout, path)).transpose()?;
            let rolled_back = on_disk.as_ref().map(|now| trail.take_back(locked, &mut filters, now)).transpose()?;
            let (old, new, entangled) = match rolled_back.flatten().zip(on_disk.clone()) {
                Some((old, new)) => {
                    let [old, new] = uncommitted.iter().fold([old, new], leave_out);
                    (old, new, false)
                }
                None => {
                    let mut old = checked_out(&mut filters, base, path)?;
                    let mut replayed = trail.replay(locked, &mut filters, &old)?;
                    if replayed.is_none() {
                        old = trail.origin(locked, &mut filters)?;
                        replayed = trail.replay(locked, &mut filters, &old)?;
                    }
                    // Steps that fit neither rest on other people's lines, and cannot be shown without them.
                    let is_own = old.is_absent() && replayed.is_some();
                    let new = replayed.map_or_else(|| trail.end(locked, &mut filters), Ok)?;
                    let moved =
                        trail.moved_from().map(|(_, saved)| trail.load(locked, &mut filters, saved)).transpose()?;
                    let entangled = on_disk.as_ref().is_some_and(|now| !is_own || alters(&new, now, moved));
                    (old, new, entangled)
                }
            };
            let (old, new, on_disk) = (file_only(old), file_only(new), on_disk.map(file_only));
            if old != new {
                changes.push(NetChange { trail, old, new, entangled, on_disk, source: None });
            }
        }
        let gone: HashMap<_, _> =
            changes.iter().filter(|net| net.new.is_absent()).map(|net| (net.trail.path, net.old.clone())).collect();
        for net in &mut changes {
            let mut earlier =
                std::iter::successors(sources.get(net.trail.path), |path| sources.get(*path)).take(sources.len());
            net.source =
                earlier.find_map(|path| Some((*path, gone.get(path)?.clone()))).filter(|_| net.old.is_absent());
        }
        // Only where the old file held uncommitted lines does it matter that a new one came from it.
        let mut dirty = Vec::new();
        for net in changes.iter().filter(|net| net.new.is_absent() && target.is_some()) {
            let committed = checked_out(&mut filters, base, net.trail.path)?;
            dirty.extend(
                (!committed.is_absent() && committed.bytes() != net.old.bytes())
                    .then(|| (net.trail.path, net.old.clone())),
            );
        }
        let removed = Removed::new(&dirty);
        for net in changes.iter_mut().filter(|net| net.old.is_absent() && net.source.is_none() && !dirty.is_empty()) {
            net.source = removed.edited_into(&net.new).cloned();
        }
        Ok(changes)
    }

    /// The net change for people and for `git apply`: as Git would store the files.
    pub(crate) fn net_diff(&self, locked: &Locked<'_>, gate: &PolicyGate) -> Result<Diff> {
        let (git, steps) = (locked.git(), self.all_steps(locked)?);
        let changes = self.net_change(locked, gate, &steps, None)?;
        let mut sorter = match self.record.state {
            SessionState::Fetched => PrivacyJudge::against(gate, git, vec![self.record.base])?,
            _ => PrivacyJudge::new(gate, git, self)?,
        };
        let mut files = Vec::new();
        for NetChange { trail, old, new, entangled, .. } in changes {
            let privacy = trail.privacy().filter(|why| *why != redraft_store::Privacy::Credential);
            let mut change = PlannedChange { path: trail.path.clone(), before: old, after: new, privacy };
            let why = PrivacyJudge::judge(gate, Some(&mut sorter), &change)?;
            if why.is_none() {
                let tracked = git.entry(sorter.first_tree(), trail.path)?;
                change.before = sorter.filters.clean(trail.path, &change.before, &tracked)?;
                change.after = sorter.filters.clean(trail.path, &change.after, &tracked)?;
            }
            if change.before != change.after {
                let mut file = gate.file_diff(trail.path, change.before, change.after, why);
                file.entangled = entangled;
                files.push(if why.is_some() && !gate.is_approved() { file.withhold() } else { file });
            }
        }
        Ok(Diff::new(files))
    }
}
