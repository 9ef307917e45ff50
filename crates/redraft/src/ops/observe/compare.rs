//! Works out what a command did from the states before and after it, less what others did meanwhile.

use std::collections::{BTreeSet, HashMap};

use redraft_policy::Access;
use redraft_store::{Change, Filters, Flag, Node, Oid, Reader, RepoPath, State, Step, Update, View};

use super::{
    Observed, found,
    gaps::{self, Gaps},
    look, origins, pending,
    pending::OpenObservation,
};
use crate::{
    base::{Call, Opened, Result, approval::Exposure, some_of},
    commit,
    history::{checked_out, combine::merge, session_to_write},
    plan::{ChangeSet, PlannedChange, PolicyGate, Questions},
};

struct Comparison<'a> {
    reader: &'a Reader<'a>,
    filters: Filters<'a>,
    /// HEAD's tree before and after.
    trees: [Oid; 2],
    meanwhile: HashMap<RepoPath, Vec<Change>>,
    file_bytes: u64,
}

/// Whether the end of a command was reported.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Seen,
    Missed,
}

impl Comparison<'_> {
    /// What `path` would hold if the command had not touched it. Where others' changes do not fit, that is `before`,
    /// so that it is not lost.
    fn expected(&mut self, path: &RepoPath, before: Node, after: &Node) -> Result<Node> {
        let git = self.reader.git();
        let [old, new] = self.trees.map(|tree| git.entry(tree, path).map(|entry| entry.normalized()));
        let pulled = Change { path: path.clone(), before: old?.into(), after: new?.into() };
        let mut expected = before;
        // A commit of those steps moves HEAD to where they have already led.
        for change in self
            .meanwhile
            .remove(path)
            .into_iter()
            .flatten()
            .chain([pulled])
            .filter(|change| change.before != change.after)
        {
            let [from, to] =
                [&change.before, &change.after].map(|saved| checked_out(self.reader, &mut self.filters, path, saved));
            if let Some(merged) = merge(&from?, &expected, &to?) {
                // A checkout's modes depend on the umask.
                let is_same = merged != expected && merged.content().is_some() && merged.content() == after.content();
                expected = if is_same { after.clone() } else { merged };
            }
        }
        Ok(expected)
    }

    /// The command's changes, and what it did to paths that are not saved.
    fn changes(&mut self, before: &View, after: &View) -> Result<(Vec<PlannedChange>, Gaps)> {
        let (mut changes, mut gaps, mut others) = (Vec::new(), Gaps::default(), BTreeSet::new());
        for path in before.candidates(after)? {
            let (old, new) = (before.get(&path)?, after.get(&path)?);
            let skipped = (before.skip(&path)?, after.skip(&path)?);
            let was_skipped = old.as_ref().is_some_and(|old| matches!(old.state(), State::Skipped(_)));
            let was_saved = old.as_ref().is_some_and(|old| old.saved.content().is_some());
            // A file that the command has had Git ignore was saved, and so can still be put back.
            let ignored_now = (was_saved && skipped.1 == Some(redraft_store::Skip::Ignored))
                .then(|| self.reader.store().work_tree().read(&path, self.file_bytes).ok().filter(|now| !now.is_dir()))
                .flatten();
            if ignored_now.is_none() && (skipped.0.is_some() || skipped.1.is_some()) {
                others.extend(path.parents());
                if was_skipped && skipped.1.is_none() && new.is_none_or(|new| new.state() == State::Missing) {
                    gaps.gone.push(path);
                } else if was_saved {
                    gaps.outgrown.push(path);
                }
                continue;
            }
            if old.as_ref().map(|old| &old.saved) == new.as_ref().map(|new| &new.saved) {
                continue;
            }
            let [old, new] = [old, new].map(|entry| found::load(self.reader, &mut self.filters, &path, entry.as_ref()));
            let (old, new) = (old?, ignored_now.map_or(new, Ok)?);
            let before = if old == new { old } else { self.expected(&path, old, &new)? };
            if before == new {
                others.extend(path.parents());
            } else {
                changes.push(PlannedChange { path, before, after: new, privacy: None });
            }
        }
        // A directory that came or went only with other people's files is theirs too.
        let is_dir = |change: &PlannedChange| change.before.content().or(change.after.content()).is_none();
        let own: BTreeSet<_> =
            changes.iter().filter(|change| !is_dir(change)).flat_map(|change| change.path.parents()).collect();
        changes.retain(|change| !is_dir(change) || own.contains(&change.path) || !others.contains(&change.path));
        Ok((changes, gaps))
    }
}

/// The rule, if any, by which the policy would have refused the change.
fn judge(gate: &PolicyGate, change: &PlannedChange) -> Result<Option<Flag>> {
    let access = if change.after.is_absent() { Access::Remove } else { Access::Write };
    let added = gate.new_credential(&change.path, change.after.bytes(), || Ok(vec![change.before.bytes().into()]))?;
    let verdict =
        gate.check(&change.path, access).and_then(|()| gate.check_credential(&change.path, Exposure::Added, added));
    match verdict.and_then(|()| gate.check_change(&change.path, &change.before, &change.after, Questions::Open)) {
        Ok(()) => Ok(None),
        Err(error) => {
            error.rule().map(|rule| Some(Flag { path: change.path.clone(), rule: rule.into() })).ok_or(error.clone())
        }
    }
}

/// Appends the observation's own step, if its command changed anything, and ends the observation.
pub(super) fn record_observed(
    call: &Call,
    opened: &Opened<'_>,
    name: &str,
    pending: OpenObservation,
    end: End,
) -> Result<Observed> {
    let (git, gate) = (opened.git(), PolicyGate::lenient(call)?);
    let (files, stored) = (pending.files(), session_to_write(call, git)?);
    let (began, others) =
        (pending.began(opened.store(), name)?, opened.changes_meanwhile(name, pending.meanwhile.clone())?);
    let OpenObservation { tool, actor, turn, description, named, announced, stash, snapshot, .. } = pending;
    let (before, mut update) = (opened.view(snapshot)?, Update::default());
    let after = look(&gate, opened, files.as_deref(), &mut update)?;
    opened.lend(&update);

    let mut meanwhile = HashMap::<_, Vec<_>>::new();
    others.into_iter().for_each(|change| meanwhile.entry(change.path.clone()).or_default().push(change));
    let trees = [git.tree_of(before.snapshot.head)?, git.tree_of(after.snapshot.head)?];
    let (mut changes, mut gaps) =
        Comparison { reader: opened, filters: git.filters()?, trees, meanwhile, file_bytes: gate.limits().file_bytes }
            .changes(&before, &after)?;
    origins::follow_secrets(opened, &gate, &after, &mut changes)?;
    gaps.moved_in = origins::leave_out_unsaved(opened, &gate, began, &gaps.gone, &mut changes)?;
    origins::follow_ignored(opened, after.snapshot.head, &mut changes)?;
    if end == End::Missed && announced.is_some_and(|text| !origins::is_written(&text, &changes)) {
        changes.clear();
    }

    let files = changes.iter().filter(|change| change.before.content().or(change.after.content()).is_some());
    let flags: Vec<_> = files.filter_map(|change| judge(&gate, change).transpose()).collect::<Result<_>>()?;
    let mut warnings = Vec::new();
    if !flags.is_empty() {
        let flagged = flags.iter().map(|flag| format!("{} (rule: {})", call.repo.show(&flag.path), flag.rule));
        warnings.push(format!("the policy would have refused the change to {}", some_of(flagged, 10)));
    }
    warnings.extend(gaps.warnings(&call.repo, git, stored.head()?)?);
    if !named && !changes.is_empty() {
        warnings.extend(gaps::stash_warning(stash, git.read_ref(super::STASH)?));
    }
    if trees[0] != trees[1] {
        warnings.push("HEAD moved, and what was committed or checked out is left to Git: undo leaves it alone".into());
    }
    let (approved, instructions) = (gate.used_approval(), description);
    let flagged = call.repo.flags(&flags);
    let step = Step {
        tool,
        actor,
        turn,
        instructions,
        observed: true,
        interrupted: end == End::Missed,
        approved,
        flags,
        ..Step::default()
    };
    let planned = ChangeSet::observed(gate, step, warnings, changes);
    let mut ending = Update::default();
    pending::remove(&mut ending, name);
    let outcome = commit::append_unless_dry(call, opened, &stored, planned, ending, None)?.or_refuse()?;
    Ok(Observed { outcome, flags: flagged, uncovered: found::uncovered(&call.repo, &after)? })
}
