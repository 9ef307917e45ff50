//! The one judge of what is private. Git, a provider and a reader get content only from a [`Judged`] change.

mod credentials;
mod ignored;
mod judged;
mod marks;
mod scratch;

use std::collections::{BTreeSet, HashMap};

pub(crate) use credentials::text_of;
pub(crate) use judged::{Cleared, Judged};
pub(crate) use marks::Mark;
pub(super) use marks::Marks;
use redraft_store::{Blob, Filters, Git, Index, Node, Oid, Privacy, RepoPath};
pub(crate) use scratch::Writes;

use crate::{
    base::Result,
    history::{StoredSession, trail::Trail},
    plan::{PlannedChange, PolicyGate},
};

pub(crate) struct PrivacyJudge<'a> {
    gate: &'a PolicyGate,
    git: &'a Git,
    pub filters: Filters<'a>,
    /// What Git already has. The first decides what counts as a submodule.
    commits: Vec<Option<Oid>>,
    first_tree: Oid,
    /// Paths that the same change removes, whose content may only be moving.
    removed: Vec<RepoPath>,
    is_repository: HashMap<RepoPath, bool>,
    once_ignored: Option<BTreeSet<RepoPath>>,
    /// Read only for a path that is ignored.
    index: Option<Index<'a>>,
}

impl<'a> PrivacyJudge<'a> {
    /// For a step of `stored`.
    pub fn new(gate: &'a PolicyGate, git: &'a Git, stored: &StoredSession) -> Result<Self> {
        Self::against(gate, git, vec![stored.head()?, stored.record.base, git.head()?.commit])
    }

    /// For what leaves `stored`. Its own branch is no proof that something may.
    pub fn for_leaving(gate: &'a PolicyGate, git: &'a Git, stored: &StoredSession) -> Result<Self> {
        Self::against(gate, git, vec![stored.record.base, git.head()?.commit])
    }

    pub fn against(gate: &'a PolicyGate, git: &'a Git, mut commits: Vec<Option<Oid>>) -> Result<Self> {
        commits.dedup();
        let first_tree = git.tree_of(commits.first().copied().flatten())?;
        let (removed, is_repository, once_ignored, index) = Default::default();
        Ok(Self {
            gate,
            git,
            filters: git.filters()?,
            commits,
            first_tree,
            removed,
            is_repository,
            once_ignored,
            index,
        })
    }

    pub fn first_tree(&self) -> Oid {
        self.first_tree
    }

    /// Takes account of a change that is made at the same time as those to be judged.
    pub fn expect(&mut self, path: &RepoPath, after: &Node) -> Result<()> {
        match after {
            Node::Absent => self.removed.push(path.clone()),
            Node::File(_, rules) if !path.is_outside() && path.to_path().ends_with(".gitignore") => {
                self.filters.expect_ignore_file(path, rules)?;
            }
            Node::File(_, rules) if !path.is_outside() && path.to_path().ends_with(".gitattributes") => {
                self.filters.expect_attributes_file(path, rules)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn entries(&self, path: &RepoPath) -> Result<Vec<Blob>> {
        let entry = |commit: &Option<Oid>| Ok(self.git.entry(self.git.tree_of(*commit)?, path)?.normalized());
        let mut entries = self.commits.iter().map(entry).collect::<Result<Vec<_>>>()?;
        entries.retain(|entry| !entry.is_absent());
        entries.dedup();
        Ok(entries)
    }

    /// Whether any of those commits has the path.
    pub fn is_tracked(&self, path: &RepoPath) -> Result<bool> {
        for commit in &self.commits {
            if !self.git.entry(self.git.tree_of(*commit)?, path)?.normalized().is_absent() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The versions of `path` that Git already has, as a checkout would write them.
    pub fn committed_versions(&mut self, path: &RepoPath) -> Result<Vec<Vec<u8>>> {
        let mut versions = Vec::new();
        for entry in self.entries(path)? {
            let stored = self.git.read_entry(&entry)?;
            versions.push(self.filters.smudge(path, &stored).unwrap_or(stored).bytes().into());
        }
        Ok(versions)
    }

    /// Why no version of `path` may reach Git, if so.
    pub fn by_path(&mut self, path: &RepoPath) -> Result<Option<Privacy>> {
        Ok(Some(match () {
            () if self.gate.is_secret_name(path) => Privacy::Secret,
            () if !self.gate.is_inside(path) => Privacy::Outside,
            () if self.is_nested(path)? => Privacy::Nested,
            () if self.filters.is_ignored(path)? && !self.is_tracked(path)? && !self.is_staged(path)? => {
                Privacy::Ignored
            }
            () if self.gate.is_denied(path) && !self.is_tracked(path)? => Privacy::Denied,
            () => return Ok(None),
        }))
    }

    fn is_nested(&mut self, path: &RepoPath) -> Result<bool> {
        let top = &self.git.layout().top;
        for dir in path.parents() {
            let look = |dir: &RepoPath| {
                let dot_git = top.join(dir.to_path()).join(".git");
                dot_git.read_dir().map_or_else(|_| dot_git.symlink_metadata().is_ok(), |mut all| all.next().is_some())
            };
            if *self.is_repository.entry(dir).or_insert_with_key(look) {
                return Ok(true);
            }
        }
        Ok(self
            .git
            .nearest_entry(self.first_tree, path)?
            .is_some_and(|(at, entry)| at != *path && entry.is_submodule()))
    }

    /// Whether `node` holds a credential that Git does not have yet.
    fn by_content(&mut self, path: &RepoPath, node: &Node) -> Result<Option<Privacy>> {
        let gate = self.gate;
        let mut found = gate.new_credential(path, node.bytes(), || self.committed_versions(path))?;
        // A file usually keeps its name as it moves, which spares reading all the others for each.
        for wants_same_name in [true, false] {
            if found.is_none() || self.removed.is_empty() {
                break;
            }
            let is_source = |it: &&RepoPath| !wants_same_name || it.file_name() == path.file_name();
            let sources: Vec<_> = self.removed.iter().filter(is_source).chain([path]).cloned().collect();
            let versions = sources.iter().map(|source| self.committed_versions(source)).collect::<Result<Vec<_>>>();
            found = gate.new_credential(path, node.bytes(), || Ok(versions?.concat()))?;
        }
        Ok(found.map(|_| Privacy::Credential))
    }

    /// The mark on a file that holds `node`, unless it has lapsed.
    fn mark(&mut self, path: &RepoPath, node: &Node) -> Result<Option<Mark>> {
        let Some(mark) = self.gate.mark(path)?.filter(|mark| !mark.is_clean(node)) else { return Ok(None) };
        let head = self.git.entry(self.git.tree_of(self.git.head()?.commit)?, path)?.normalized();
        let is_committed =
            !head.is_absent() && (!mark.was_tracked || self.git.read_entry(&head)?.bytes() == node.bytes());
        Ok(Some(mark).filter(|_| mark.why == Privacy::Secret || node.content().is_some() && !is_committed))
    }

    /// Why a file is private as a whole.
    fn by_place(&mut self, path: &RepoPath, node: &Node) -> Result<Option<Privacy>> {
        Ok(Privacy::strongest([self.by_path(path)?, self.mark(path, node)?.map(|mark| mark.why)]))
    }

    /// Why a move or a copy of a file is private.
    pub fn as_original(&mut self, path: &RepoPath, node: &Node) -> Result<Option<Privacy>> {
        Ok(match self.by_place(path, node)? {
            Some(Privacy::Ignored) if self.gate.is_scratch(path) => self.mark(path, node)?.map(|mark| mark.why),
            None if self.was_ignored(path)? => Some(Privacy::Ignored),
            why => why,
        })
    }

    /// Why a file is private by where it has been, if its steps or today's rules say so. It holds `end` now.
    pub fn by_history(&mut self, trail: &Trail<'_>, path: &RepoPath, end: &Node) -> Result<Option<Privacy>> {
        let (cancelled, mut reasons) = (trail.cancelled(1), vec![self.by_place(path, end)?]);
        let standing = || trail.own().filter(|link| !cancelled.contains(&link.step.number));
        let mut names: Vec<_> = standing().flat_map(|link| [link.from, link.path]).collect();
        names.dedup();
        let had_secret_name = names.into_iter().any(|name| self.gate.is_secret_name(name));
        reasons.push((had_secret_name && self.gate.may_be_secret(path)).then_some(Privacy::Secret));
        for link in standing() {
            let [before, after] = link.sides().map(|(path, saved)| self.gate.as_judged(link.step, path, saved));
            let lasting = [before, after].map(|why| why.filter(|why| matches!(why, Privacy::Secret | Privacy::Copied)));
            // Only the step knew whether the session had made an ignored file. Format 1 did not ask.
            let is_decided = |why| why == Privacy::Credential || why == Privacy::Ignored && link.step.sequence > 0;
            let left = before.filter(|why| link.from != link.path && !is_decided(*why)).map(inherited);
            let why = Privacy::strongest([lasting[0], lasting[1], left]).filter(|_| self.gate.may_be_secret(path));
            let is_new = link.from != link.path || link.before.is_absent();
            let is_committed = why == Some(Privacy::Copied) && is_new && self.is_tracked(path)?;
            reasons.push(why.filter(|_| !is_committed));
        }
        // A rule may have gone since, but the content stays out until the session changes it again.
        let last =
            trail.own().rfind(|link| !cancelled.contains(&link.step.number)).and_then(|it| it.after.restriction());
        let was_kept_out = last.filter(|why| matches!(why, Privacy::Ignored | Privacy::Nested | Privacy::Denied));
        reasons.push(if was_kept_out.is_some() && !self.is_tracked(path)? && !self.is_staged(path)? {
            was_kept_out
        } else {
            None
        });
        Ok(Privacy::strongest(reasons))
    }

    /// Judges both sides of a change.
    pub fn change(&mut self, change: &PlannedChange) -> Result<Judged<'a>> {
        let PlannedChange { path, before, after, privacy, source } = change;
        let carried = source.as_ref().map(|(path, node)| self.as_original(path, node)).transpose()?.flatten();
        let mark = self.mark(path, before)?;
        let is_unveiled = before.content().is_some() && self.was_ignored(path)? && !self.filters.is_ignored(path)?;
        let gained = Privacy::strongest([*privacy, carried.map(inherited), is_unveiled.then_some(Privacy::Copied)]);
        let why = Privacy::strongest([gained, mark.map(|mark| mark.why)]);
        let mut judged = self.with_reason(change, why)?;
        let is_due =
            |why: &Privacy| matches!(why, Privacy::Secret | Privacy::Copied) && !self.gate.is_secret_name(path);
        judged.mark = match (why.filter(is_due).filter(|_| after.content().is_some()), mark) {
            (Some(why), Some(mark)) => Some(Mark { why, ..mark }).filter(|mark| !mark.is_clean(after)),
            (Some(why), None) => {
                let clean = before.content().filter(|_| !is_unveiled).map(|bytes| bytes.version());
                Some(Mark { why, clean, was_tracked: self.is_tracked(path)? })
            }
            (None, _) => None,
        };
        Ok(judged)
    }

    /// Judges a change whose place has been seen to, and found private for this reason if any.
    pub fn with_reason(&mut self, change: &PlannedChange, why: Option<Privacy>) -> Result<Judged<'a>> {
        let why = Privacy::strongest([why, self.by_path(&change.path)?]);
        let mut judge = |node| self.by_content(&change.path, node).map(|found| Privacy::strongest([found, why]));
        let reasons = [judge(&change.before)?, judge(&change.after)?];
        Ok(Judged::new(self.gate, change, reasons))
    }

    /// Judges what a file is to hold somewhere else, and gives it up unless it is private.
    pub fn clear(&mut self, path: &RepoPath, node: &Node) -> Result<std::result::Result<Cleared, Privacy>> {
        Ok(self.with_reason(&PlannedChange::new(path.clone(), Node::Absent, node.clone()), None)?.for_git(1))
    }

    /// Like [`Self::change`]. Without a repository there is no `judge`, and nothing is committed.
    pub fn judge(gate: &'a PolicyGate, judge: Option<&mut Self>, change: &PlannedChange) -> Result<Judged<'a>> {
        if let Some(judge) = judge {
            return judge.change(change);
        }
        let PlannedChange { path, before, after, privacy, source } = change;
        let holds = |node: &Node| gate.any_credential(path, node.bytes()).is_some();
        let why = match () {
            () if gate.is_secret(path)? || source.as_ref().is_some_and(|it| gate.is_secret_name(&it.0)) => {
                Some(Privacy::Secret)
            }
            () if holds(before) || holds(after) => Some(Privacy::Credential),
            () => (!gate.is_inside(path)).then_some(Privacy::Outside),
        };
        Ok(Judged::new(gate, change, [Privacy::strongest([why, *privacy]); 2]))
    }
}

/// Why a copy is private, if this is why its original is.
pub(crate) fn inherited(why: Privacy) -> Privacy {
    if why.is_secret() { Privacy::Secret } else { Privacy::Copied }
}
