//! Sorts versions into those that Git may have and those that stay private.

use std::collections::HashMap;

use redraft_store::{Blob, Filters, Git, Node, Oid, Privacy, RepoPath};

use crate::{
    base::Result,
    history::StoredSession,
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
}

impl<'a> PrivacyJudge<'a> {
    /// For a step of `stored`.
    pub fn new(gate: &'a PolicyGate, git: &'a Git, stored: &StoredSession) -> Result<Self> {
        Self::against(gate, git, vec![stored.head()?, stored.record.base, git.head()?.commit])
    }

    pub fn against(gate: &'a PolicyGate, git: &'a Git, mut commits: Vec<Option<Oid>>) -> Result<Self> {
        commits.dedup();
        let first_tree = git.tree_of(commits.first().copied().flatten())?;
        let (removed, is_repository) = Default::default();
        Ok(Self { gate, git, filters: git.filters()?, commits, first_tree, removed, is_repository })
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
            () if self.gate.is_secret(path)? => Privacy::Secret,
            () if !self.gate.is_inside(path) => Privacy::Outside,
            () if self.is_nested(path)? => Privacy::Nested,
            () if self.filters.is_ignored(path)? && self.entries(path)?.is_empty() => Privacy::Ignored,
            () if self.gate.is_denied(path) && self.entries(path)?.is_empty() => Privacy::Denied,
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
    pub fn by_content(&mut self, path: &RepoPath, node: &Node) -> Result<Option<Privacy>> {
        let gate = self.gate;
        let mut found = gate.new_credential(path, node.bytes(), || self.committed_versions(path))?;
        if found.is_some() && !self.removed.is_empty() {
            let sources: Vec<_> = self.removed.iter().chain([path]).cloned().collect();
            let versions = sources.iter().map(|source| self.committed_versions(source)).collect::<Result<Vec<_>>>();
            found = gate.new_credential(path, node.bytes(), || Ok(versions?.concat()))?;
        }
        Ok(found.map(|_| Privacy::Credential))
    }

    /// Why `node` must stay private. A credential outranks `by_path`, since it also hides the content from view.
    pub fn by_both(&mut self, path: &RepoPath, node: &Node, by_path: Option<Privacy>) -> Result<Option<Privacy>> {
        if by_path == Some(Privacy::Secret) { Ok(by_path) } else { Ok(self.by_content(path, node)?.or(by_path)) }
    }

    /// Why either side of a change is private. Without a repository there is no `judge`, and nothing is committed.
    pub fn judge(gate: &PolicyGate, judge: Option<&mut Self>, change: &PlannedChange) -> Result<Option<Privacy>> {
        let PlannedChange { path, before, after, privacy } = change;
        if let Some(judge) = judge {
            let by_path = privacy.or(judge.by_path(path)?);
            let by_after = judge.by_both(path, after, by_path)?;
            return judge.by_both(path, before, by_after);
        }
        let holds = |node: &Node| gate.holds_credential(path, node.bytes());
        Ok(match () {
            () if gate.is_secret(path)? || privacy.is_some() => Some(Privacy::Secret),
            () if holds(before)? || holds(after)? => Some(Privacy::Credential),
            () => (!gate.is_inside(path)).then_some(Privacy::Outside),
        })
    }
}
