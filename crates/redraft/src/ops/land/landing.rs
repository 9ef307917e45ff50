//! Puts the session's changes onto the target's tree.

use std::collections::{BTreeMap, BTreeSet};

use redraft_policy::{Access, Violation};
use redraft_store::{Blob, Git, Index, Node, Oid, Privacy, RepoPath, SessionState, Staged};

use super::{Squash, conflict};
use crate::{
    base::{
        Code, Error, Remedy, Result,
        conflict::Conflict,
        policy::FILE_BYTES,
        report::{self, Diff, Landed},
        some_of,
    },
    history::{Chain, Selection, StoredSession, Viewed, combine::merge, short_branch},
    ops::{
        decisions::{self, Decisions},
        survey::{Place, Survey, places},
        work::Work,
    },
    plan::{PlannedChange, PolicyGate, PrivacyJudge, Questions},
};

/// One file of the new commit, as Git stores it.
pub(super) struct File<'a> {
    pub path: RepoPath,
    pub before: Blob,
    pub after: Blob,
    pub chain: &'a Chain<'a>,
    /// Whether it is the target's file of this name with the session's lines, and so can be had on any other version.
    pub is_by_lines: bool,
}

/// The tree that a squash is to commit.
pub(super) struct Landing<'a> {
    pub parent: Option<Oid>,
    pub tree: Oid,
    /// Sorted by path.
    pub files: Vec<File<'a>>,
    private: BTreeSet<RepoPath>,
    outside: BTreeSet<RepoPath>,
    discarded: BTreeSet<RepoPath>,
}

/// What a landing is planned from.
pub(super) struct Lander<'a> {
    pub survey: &'a Survey<'a>,
    pub gate: &'a PolicyGate,
    pub stored: &'a StoredSession,
    pub decisions: &'a Decisions<'a>,
    pub options: &'a Squash,
}

/// What has been planned so far.
struct Plan<'a> {
    judge: PrivacyJudge<'a>,
    /// Takes the new objects.
    git: &'a Git,
    index: Option<Index<'a>>,
    landing: Landing<'a>,
    files: BTreeMap<RepoPath, File<'a>>,
    conflicts: Vec<Conflict>,
}

impl<'a> Lander<'a> {
    pub fn plan(&self, git: &'a Git, chains: &'a [Chain<'a>], branch: &str) -> Result<Landing<'a>> {
        let parent = git.read_ref(branch)?;
        // Attributes and ignore rules are those of the session's work tree, which may have changed them.
        let mut judge = PrivacyJudge::against(self.gate, self.survey.loader.reader.git(), vec![parent])?;
        let target = judge.first_tree();
        for chain in chains {
            judge.expect(chain.path(), &chain.end()?)?;
            chain.own_name().iter().try_for_each(|_| judge.expect(&chain.versions[0].path, &Node::Absent))?;
        }
        let (private, outside, discarded) = Default::default();
        let landing = Landing { parent, tree: target, files: Vec::new(), private, outside, discarded };
        let mut plan = Plan { judge, git, index: None, landing, files: BTreeMap::new(), conflicts: Vec::new() };
        let places = places(self.survey, chains, target)?;
        let left: BTreeSet<_> = places.iter().flat_map(|it| it.from.iter().chain(&it.left)).collect();
        let mut stashed = Vec::new();
        for (chain, place) in chains.iter().zip(&places).filter(|(chain, _)| chain.has_any(Selection::ALL)) {
            let is_taken = place.from.as_ref() != Some(&place.to) && !left.contains(&place.to);
            self.check_read(chain)?;
            self.land(&mut plan, chain, place, is_taken)?;
            if chain.count_discarded(Selection::ALL)? > 0 && !self.survey.is_committed_aside(chain)? {
                plan.landing.discarded.insert(chain.path().clone());
                stashed.extend(
                    self.survey.is_stashed(chain, Selection::ALL)?.then(|| self.gate.repo().show(chain.path())),
                );
            }
        }
        let hint = "Bring it back with `git stash pop`, or give it up with `git stash drop`. Then squash again.";
        conflict("some of the session's work is in Git's stash, and would not land", &stashed, hint)?;
        self.check_conflicts(plan.conflicts, branch)?;

        let mut landing =
            Landing { files: plan.files.into_values().filter(|it| it.before != it.after).collect(), ..plan.landing };
        landing.tree = git.edit_tree(target, landing.files.iter().map(|file| (&file.path, file.after.clone())))?;
        if let Some(file) = landing.files.iter().find(|file| !git.accepts(&file.path, &file.after)) {
            let path = self.gate.repo().show(&file.path);
            let hint = "Rename it or take it back, or land the other files as a part.";
            return Err(Error::invalid(format!("Git refuses to track {path}, as `git add` would"), hint).at(&path));
        }
        let folds = git.ignores_case() || self.gate.repo().store().folds_names();
        if let Some(twins) = folds.then(|| git.new_twins(target, landing.tree)).transpose()?.flatten() {
            let [one, other] = twins.map(|path| self.gate.repo().show(&path));
            let message =
                format!("{} would have both {one} and {other}, which are one name here", short_branch(branch));
            let hint = "Commit the spelling that you want with `git mv`, or spell it on disk as Git has it. Then squash again.";
            return Err(Error::new(Code::Conflict, message, hint).at(&other));
        }
        // A file that lands where the target has a directory, or the reverse, would take other files with it.
        let changed = git.compare(target, landing.tree)?.into_iter().map(|(path, ..)| path);
        let colliding: Vec<_> =
            changed.filter(|path| landing.file(path).is_none()).map(|path| self.gate.repo().show(&path)).collect();
        let hint = "It has a file where the session has a directory, or the reverse. Move one of them, or have the part take both.";
        conflict(&format!("the session's changes do not fit {} in", short_branch(branch)), &colliding, hint)?;
        Ok(landing)
    }

    /// Whether a file that was too large to read still has the session's lines is unknown. Only a private one needs none.
    fn check_read(&self, chain: &Chain<'_>) -> Result<()> {
        if !self.survey.is_outgrown(chain)? || chain.trail.privacy_at(chain.path()).is_some() {
            return Ok(());
        }
        let path = self.gate.repo().show(chain.path());
        let size = Violation::limit(FILE_BYTES, self.gate.limits().file_bytes, u64::MAX);
        size.map_err(|violation| Error::refused(&path, violation).at(&path))
    }

    fn check_conflicts(&self, conflicts: Vec<Conflict>, branch: &str) -> Result<()> {
        let Some(first) = conflicts.first().map(|first| crate::base::repo::ShownPath(first.path.clone())) else {
            return Ok(());
        };
        let message = format!(
            "the session's changes meet someone else's, on disk or in {}, at {}{}",
            short_branch(branch),
            some_of(decisions::places(&conflicts), 10),
            decisions::why_whole(&conflicts)
        );
        Err(Error::new(Code::Conflict, message, "").at(&first).over(conflicts))
    }

    /// The target's file with the session's changes, as the work tree would hold it; and whether that is by lines.
    fn merged(&self, chain: &Chain<'_>, place: &Place, entry: &Blob, target: &Node) -> Result<(Viewed, bool)> {
        let (survey, decide) = (self.survey, |clash: &_| self.decisions.decide(chain, clash));
        let committed = survey.entry(survey.head()?, place.from.as_ref().unwrap_or(&place.to))?;
        let is_untracked = chain.is_untracked() && entry.is_absent();
        if !(is_untracked || self.options.include_outside && survey.tree.is_some()) {
            return Ok((chain.onto(target, survey.tree.is_some() && committed == *entry, &decide)?, true));
        }
        let ([old, _], now) = (chain.sides(Selection::ALL)?.0, chain.end()?);
        let is_asked_for =
            chain.own_name().is_some() && (self.options.include_outside || !is_untracked || chain.lands_whole()?);
        if old == now && !is_asked_for && chain.onto(target, true, &|_| None)?.node == *target {
            return Ok((target.clone().into(), false));
        }
        let committed = chain.checked_out(&place.to, &committed)?;
        let whole = if is_untracked { Some(now.clone()) } else { merge(&committed, target, &now) };
        Ok((whole.map_or_else(|| Viewed::either(now, target.clone(), &decide), Into::into), false))
    }

    /// The name `is_taken` if whatever the target has there is another file, which stays.
    fn land(&self, plan: &mut Plan<'a>, chain: &'a Chain<'a>, place: &Place, is_taken: bool) -> Result<()> {
        let (survey, path, tree) = (self.survey, &place.to, plan.judge.first_tree());
        let entry = place.from.as_ref().map_or(Ok(Blob::Absent), |from| survey.entry(tree, from))?;
        let is_outside = chain.trail.privacy_at(path) == Some(Privacy::Outside) || path.is_outside();
        let is_private = is_outside || plan.judge.by_history(&chain.trail, path, &chain.end()?)?.is_some();
        let sources = place.from.iter().filter(|from| *from != path).chain(&place.left);
        // Deleting a tracked secret gives nothing away.
        if is_private && (entry.is_absent() || chain.last().exists()) {
            let [old, new] = chain.sides(Selection::ALL)?.0;
            if old != new || chain.own_name().is_some() {
                is_outside.then_some(()).map_or_else(|| self.check_policy(chain, path, &new), Ok)?;
                plan.landing.private.insert(path.clone());
                sources.into_iter().try_for_each(|from| self.put(plan, chain, from, &Node::Absent, false))?;
            }
            return Ok(());
        }
        let target = chain.checked_out(place.from.as_ref().unwrap_or(path), &entry)?;
        let (mut merged, is_by_lines) = self.merged(chain, place, &entry, &target)?;
        let there = survey.entry(tree, path)?;
        if is_taken && !there.is_absent() && !merged.node.is_absent() && merged.clashes.is_empty() {
            let there = chain.checked_out(path, &there)?;
            if there.content() != merged.node.content() {
                merged = Viewed::either(merged.node, there, &|clash| self.decisions.decide(chain, clash));
            }
        }
        if !merged.clashes.is_empty() {
            self.check_policy(chain, path, &merged.node)?;
            plan.conflicts.extend(merged.clashes.iter().map(|clash| self.decisions.describe(chain, clash)));
            return Ok(());
        }
        let (node, is_moved) = (merged.node, sources.clone().next().is_some());
        // All that it holds is someone else's: the session has only moved or copied it.
        if node.is_absent() && entry.is_absent() && chain.is_carried() {
            plan.landing.outside.insert(chain.path().clone());
        }
        if node == target && !is_moved {
            return Ok(());
        }
        if plan.judge.clear(path, &node)?.is_err() && !node.is_absent() {
            self.check_policy(chain, path, &node)?;
            plan.landing.private.insert(path.clone());
        } else if !node.is_absent() || !is_moved && !entry.is_absent() {
            let source = place.from.clone().map(|from| (from, target.clone()));
            let change = PlannedChange { source, ..PlannedChange::new(path.clone(), target, node.clone()) };
            let was_approved = chain.trail.own().any(|link| link.step.approved) && self.stored.record.source.is_none();
            self.gate.check_content(&change, self.questions(chain, was_approved))?;
            self.put(plan, chain, path, &node, is_by_lines && !is_moved)?;
            if is_by_lines && self.leaves_others_out(chain, path, &entry, &node)? {
                plan.landing.outside.insert(chain.path().clone());
            }
        }
        sources.into_iter().try_for_each(|from| self.put(plan, chain, from, &Node::Absent, false))
    }

    fn questions(&self, chain: &Chain<'_>, was_approved: bool) -> Questions {
        let is_settled = was_approved && !chain.trail.is_flagged() && !self.options.include_outside;
        if is_settled { Questions::Settled } else { Questions::Open }
    }

    /// Whether the file on disk has uncommitted changes that are not the session's.
    fn leaves_others_out(&self, chain: &Chain<'_>, path: &RepoPath, entry: &Blob, landed: &Node) -> Result<bool> {
        let (survey, now) = (self.survey, chain.end()?);
        if survey.tree.is_none() || now.content() == landed.content() || chain.is_all_own() {
            return Ok(false);
        }
        let committed = survey.entry(survey.head()?, path)?;
        Ok(committed == *entry
            || committed.is_absent()
            || chain.onto(&chain.checked_out(path, &committed)?, true, &|_| None)?.node.content() != now.content())
    }

    fn put(
        &self,
        plan: &mut Plan<'a>,
        chain: &'a Chain<'a>,
        path: &RepoPath,
        node: &Node,
        is_by_lines: bool,
    ) -> Result<()> {
        // Another file may have taken the name that this one leaves.
        if node.is_absent() && plan.files.contains_key(path) {
            return Ok(());
        }
        self.check_policy(chain, path, node)?;
        let before = self.survey.entry(plan.judge.first_tree(), path)?;
        if self.gate.has_rules() {
            let was_approved = chain.trail.own().next_back().is_some_and(|link| link.step.approved);
            self.gate.check_change(
                path,
                &chain.checked_out(path, &before)?,
                node,
                self.questions(chain, was_approved),
            )?;
        }
        // Where the disk has no executable bit or no links, a new file takes those from the index or its old entry.
        let origin = if before.is_absent() { &chain.versions[0].path } else { path };
        let mut like = self.survey.entry(plan.judge.first_tree(), origin)?;
        if before.is_absent() && !plan.git.trusts_modes() && self.survey.tree.as_ref() == Some(plan.git.layout()) {
            let index = plan.index.take().map_or_else(|| plan.git.index(), Ok)?;
            if let Staged::Entry(staged @ Node::File(..)) = plan.index.insert(index).get(path)? {
                like = staged;
            }
        }
        let after = match plan.judge.clear(path, node)? {
            Ok(cleared) => cleared.filtered(|node| plan.judge.filters.clean(path, node, &like))?.write(plan.git)?,
            Err(_) if node.is_absent() => Blob::Absent,
            Err(_) => return Ok(()),
        };
        plan.files.insert(path.clone(), File { path: path.clone(), before, after, chain, is_by_lines });
        Ok(())
    }

    /// The policy may have changed since the steps were made, and another clone's steps never met it.
    fn check_policy(&self, chain: &Chain<'_>, path: &RepoPath, node: &Node) -> Result<()> {
        let (gate, access) = (self.gate, if node.is_absent() { Access::Remove } else { Access::Write });
        let is_flagged = chain.trail.is_flagged();
        gate.check_forbidden(path, access)
            .map_err(|error| if is_flagged { error.or(Remedy::Revert) } else { error })?;
        if chain.trail.is_flagged() || self.stored.record.state == SessionState::Fetched && !gate.is_secret(path)? {
            gate.check(path, access)?;
            let size = Violation::limit(FILE_BYTES, gate.limits().file_bytes, node.bytes().len() as u64);
            size.map_err(|refusal| Error::refused_at(&gate.repo().show(path), refusal))?;
        }
        Ok(())
    }
}

impl<'a> Landing<'a> {
    pub fn file(&self, path: &RepoPath) -> Option<&File<'a>> {
        self.files.binary_search_by(|file| file.path.cmp(path)).ok().map(|at| &self.files[at])
    }

    pub fn report(&self, gate: &PolicyGate, work: &Work, branch: &str) -> Landed {
        let repo = gate.repo();
        let names = |paths: &BTreeSet<RepoPath>| paths.iter().map(|path| repo.name_of(path)).collect();
        let change = |file: &File<'_>| repo.change(&file.path, &file.before, &file.after, None, None);
        Landed {
            session_names: work.names(),
            state: report::SessionState::of(work.lead().record.state),
            other_sessions: repo
                .store()
                .open_sessions()
                .into_iter()
                .flatten()
                .filter(|it| !work.names().contains(it))
                .collect(),
            changes: self.files.iter().map(change).collect(),
            private_left_out: names(&self.private),
            outside_left_out: names(&self.outside),
            discarded: names(&self.discarded),
            warnings: self
                .files
                .iter()
                .flat_map(|file| [caution(gate, file), whole(gate, file).filter(|_| self.parent.is_some())])
                .flatten()
                .collect(),
            ..Landed::nothing(work.lead().name.clone(), short_branch(branch).into())
        }
    }

    /// What the commit would change, as Git would show it.
    pub fn diff(&self, gate: &PolicyGate, git: &Git) -> Result<Diff> {
        let (mut judge, mut files) = (PrivacyJudge::against(gate, git, vec![self.parent])?, Vec::new());
        self.files.iter().filter(|it| it.after.is_absent()).try_for_each(|it| judge.expect(&it.path, &Node::Absent))?;
        for File { path, before, after, .. } in &self.files {
            let change = PlannedChange::new(path.clone(), git.read_entry(before)?, git.read_entry(after)?);
            files.push(judge.with_reason(&change, None)?.for_reader());
        }
        Ok(Diff::new(files))
    }
}

fn whole(gate: &PolicyGate, file: &File<'_>) -> Option<String> {
    let is_whole = file.before.is_absent() && !file.after.is_absent() && file.chain.is_untracked();
    is_whole.then(|| {
        format!("{} was untracked, so it lands whole, with the lines that it had", gate.repo().show(&file.path))
    })
}

fn caution(gate: &PolicyGate, file: &File<'_>) -> Option<String> {
    let trail = &file.chain.trail;
    let mut interrupted = trail.own().map(|link| link.step).filter(|step| step.interrupted);
    let (step, path) =
        (interrupted.find(|step| !trail.cancelled(1).contains(&step.number))?.number, gate.repo().show(&file.path));
    Some(format!("{path} may hold a person's changes, since the command of step {step} was not seen to end"))
}
