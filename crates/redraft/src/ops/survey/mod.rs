//! Holds a session's steps against the base and the disk, which gives each of its files a chain of versions.

mod places;
mod renames;

use std::cell::OnceCell;

use bstr::ByteSlice;
pub(crate) use places::{Place, places};
use redraft_store::{Blob, ErrorKind, Layout, Node, Oid, Reader, RepoPath, Staged, Stashed, Step};
use redraft_text::lineage::Choice;

use crate::{
    base::Result,
    history::{
        Chain, Loader, Selection, StoredSession,
        trail::{Trail, check_complete, trails, withdrawn_claims},
    },
    plan::{PolicyGate, PrivacyJudge},
};

pub(crate) struct Survey<'a> {
    pub loader: Loader<'a>,
    gate: &'a PolicyGate,
    stored: &'a StoredSession,
    /// The work tree whose files end the chains, if any does.
    pub tree: Option<Layout>,
    /// Whether lines that the session has copied from others count as theirs. To undo, they are its own.
    returns_borrowed: bool,
    stash: OnceCell<Vec<Stashed>>,
}

impl<'a> Survey<'a> {
    /// In the session's own work tree, while it is open.
    pub fn new(reader: &'a Reader<'a>, gate: &'a PolicyGate, stored: &'a StoredSession) -> Result<Self> {
        Ok(Self { tree: stored.live_tree(reader)?, returns_borrowed: true, ..Self::to_undo(reader, gate, stored) })
    }

    /// In this work tree.
    pub fn to_undo(reader: &'a Reader<'a>, gate: &'a PolicyGate, stored: &'a StoredSession) -> Self {
        let tree = Some(reader.store().layout().clone());
        Self { loader: Loader::new(reader), gate, stored, tree, returns_borrowed: false, stash: OnceCell::new() }
    }

    pub fn base(&self) -> Result<Oid> {
        Ok(self.loader.reader.git().tree_of(self.stored.record.base)?)
    }

    /// The tree that the files here were checked out from.
    pub fn head(&self) -> Result<Oid> {
        let git = self.loader.reader.git();
        Ok(git.tree_of(git.head()?.commit)?)
    }

    /// What `tree` has at `path`, if that is a file or a link.
    pub fn entry(&self, tree: Oid, path: &RepoPath) -> Result<Blob> {
        Ok(self.loader.reader.git().entry(tree, path)?.normalized())
    }

    /// What the base has at `path`, as a checkout would write it.
    pub fn base_version(&self, path: &RepoPath) -> Result<Node> {
        self.loader.load(path, &self.entry(self.base()?, path)?.into())
    }

    /// What is at `path` on disk. A file that cannot be read as the session's passes for a directory.
    pub fn read(&self, path: &RepoPath) -> Result<Node> {
        let (reader, limits) = (self.loader.reader, self.gate.limits());
        let Some(tree) = &self.tree else { return Ok(Node::Absent) };
        match reader.store().work_tree_of(tree).read(path, limits.file_bytes.max(limits.change_bytes)) {
            Err(error) if matches!(error.kind, ErrorKind::TooLarge | ErrorKind::Invalid) => Ok(Node::Dir(0)),
            found => self.stored.before_later_steps(reader, path, found?),
        }
    }

    /// Whether the chain's file was too large for that.
    pub fn is_outgrown(&self, chain: &Chain<'_>) -> Result<bool> {
        let Some(tree) = self.tree.as_ref().filter(|_| chain.last().step.is_none()) else { return Ok(false) };
        let found = self.loader.reader.store().work_tree_of(tree).metadata(chain.path()).ok().flatten();
        Ok(found.is_some_and(|found| found.is_file()) && chain.end()?.is_dir())
    }

    /// Like [`Self::read`], for a caller that only needs to know whether anything is there.
    pub fn stand_in(&self, path: &RepoPath) -> Result<Node> {
        let found =
            self.tree.as_ref().map(|tree| self.loader.reader.store().work_tree_of(tree).metadata(path)).transpose()?;
        Ok(found.flatten().map_or(Node::Absent, |_| Node::Dir(0)))
    }

    /// The chains of the files that the session has changed, from the base to the disk.
    pub fn all(&'a self, steps: &'a [Step]) -> Result<Vec<Chain<'a>>> {
        self.some(steps, &|_| true)
    }

    /// Like [`Self::all`], and reads only the files that are `wanted`.
    pub fn some(&'a self, steps: &'a [Step], wanted: &dyn Fn(&Trail<'a>) -> bool) -> Result<Vec<Chain<'a>>> {
        self.of_files(steps, trails(steps, |_| true), wanted)
    }

    /// Whether any of these settled chains has a change that could land.
    pub fn has_work_left(&self, pending: &[Chain<'_>]) -> Result<bool> {
        let mut judge = PrivacyJudge::for_leaving(self.gate, self.loader.reader.git(), self.stored)?;
        for chain in pending {
            if chain.changes_by(Selection::ALL)?
                && judge.by_history(&chain.trail, chain.path(), &chain.end()?)?.is_none()
                || self.is_stashed(chain, Selection::ALL)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Like [`Self::some`], with the caller's trails.
    pub fn of_files(
        &'a self,
        steps: &'a [Step],
        mut trails: Vec<Trail<'a>>,
        wanted: &dyn Fn(&Trail<'a>) -> bool,
    ) -> Result<Vec<Chain<'a>>> {
        check_complete(steps)?;
        trails.retain(|trail| !trail.is_dir());
        self.join_edited_moves(&mut trails)?;
        self.chains(steps, trails, 1, &|trail| trail.own().next().is_some() && wanted(trail), &mut |path| {
            self.read(path)
        })
    }

    /// The chain of the file at `path`, if a step has recorded it, ending in `shown`.
    pub fn chain_at(&'a self, steps: &'a [Step], path: &RepoPath, shown: &Node) -> Result<Option<Chain<'a>>> {
        let mut trails = trails(steps, |_| true);
        trails.retain(|trail| !trail.is_dir());
        self.join_edited_moves(&mut trails)?;
        // Only a file that the base lacks can be one that someone has renamed.
        let is_new = self.entry(self.base()?, path)?.is_absent();
        let wanted = |trail: &Trail<'_>| trail.last().path == path || is_new && trail.own().next().is_some();
        let mut read = |at: &RepoPath| if at == path { Ok(shown.clone()) } else { self.stand_in(at) };
        let chains = self.chains(steps, trails, 1, &wanted, &mut read)?;
        let mut chain = chains.into_iter().rfind(|chain| chain.path() == path && chain.trail.is_last);
        if let Some(chain) = &mut chain {
            chain.end_with(path, shown.clone());
            chain.keep_text()?;
        }
        Ok(chain)
    }

    /// HEAD's file at `path`, or at the name that it was moved from, with the session's changes and nobody else's.
    pub fn own_version(&self, path: &RepoPath, chain: Option<&Chain<'_>>) -> Result<Node> {
        let moved = chain.filter(|chain| chain.own_name().is_some()).map(|chain| &*chain.versions[0].path);
        let entry = self.entry(self.head()?, path)?;
        let entry =
            moved.filter(|_| entry.is_absent()).map_or(Ok(entry.clone()), |from| self.entry(self.head()?, from))?;
        let old = self.loader.load(path, &entry.into())?;
        chain.map_or(Ok(old.clone()), |chain| Ok(chain.onto(&old, true, &|_| Some(Choice::Session))?.node))
    }

    /// The chains of the `wanted` trails of `steps`. No view of them may be about a step before `floor`.
    pub fn chains(
        &'a self,
        steps: &'a [Step],
        trails: Vec<Trail<'a>>,
        floor: u64,
        wanted: &dyn Fn(&Trail<'a>) -> bool,
        read: &mut dyn FnMut(&RepoPath) -> Result<Node>,
    ) -> Result<Vec<Chain<'a>>> {
        let base = steps.first().filter(|step| step.number == 1).map(|_| self.base()).transpose()?;
        let (withdrawn, mut chains) = (withdrawn_claims(steps), Vec::new());
        for (trail, end) in self.ends(trails, wanted, read)? {
            let start = base.filter(|_| trail.is_first && !trail.is_dir()).map(|base| self.start(base, &trail, steps));
            let mut chain = Chain::new(&self.loader, trail, start.transpose()?, floor, &withdrawn);
            if self.returns_borrowed {
                chain.return_borrowed()?;
            }
            if let Some((path, node)) = end {
                chain.end_with(&path, node);
            }
            if base.is_some() && self.tree.is_some() && !chain.is_all_own() {
                self.forget_dead_merge(&mut chain)?;
            }
            chains.push(chain);
        }
        Ok(chains)
    }

    /// The base's name and entry for a file. Someone may have changed the name's case, which Git then overlooks.
    fn start(&self, base: Oid, trail: &Trail<'_>, steps: &[Step]) -> Result<(RepoPath, Blob)> {
        let (first, reader) = (trail.first(), self.loader.reader);
        let (entry, is_made) = (self.entry(base, first.from)?, first.step.is_own() && first.before.is_absent());
        let is_untouched = |name: &RepoPath| steps.iter().flat_map(|step| &step.changes).all(|it| it.path != *name);
        if entry.is_absent()
            && !is_made
            && reader.store().folds_names()
            && let Some(name) = reader.git().spelling_in(base, first.from)?.filter(is_untouched)
        {
            return self.entry(base, &name).map(|entry| (name, entry));
        }
        Ok((first.from.clone(), entry))
    }

    /// Once a merge is over, what the session did to settle it is Git's, and the conflict markers are nobody's.
    fn forget_dead_merge(&self, chain: &mut Chain<'_>) -> Result<()> {
        let (git, versions) = (self.loader.reader.git(), &chain.versions);
        let committed = Some(self.entry(self.head()?, chain.path())?);
        let Some(settled) =
            (1..versions.len()).rfind(|at| versions[*at].is_own() && versions[*at].entry() == committed)
        else {
            return Ok(());
        };
        let found = (0..settled).rfind(|at| !versions[*at].is_own()).unwrap_or(0);
        if has_markers(&chain.load(found)?) && !has_markers(&chain.load(settled)?) {
            let is_under_way =
                git.head()?.branch.map_or(Ok(Some("rebase")), |branch| git.operation_on(&branch))?.is_some();
            if !is_under_way && git.index()?.get(chain.path())? != Staged::Unmerged {
                chain.disown_until(settled);
            }
        }
        Ok(())
    }

    /// Whether all of the session's changes that are gone from the disk were committed on a branch that HEAD has left.
    pub fn is_committed_aside(&self, chain: &Chain<'_>) -> Result<bool> {
        let (git, gone) = (self.loader.reader.git(), chain.count_discarded(Selection::ALL)?);
        for tip in if gone == 0 || self.tree.is_none() {
            Vec::new()
        } else {
            git.branches_left_since(self.stored.record.started)?
        } {
            let there = chain.checked_out(chain.path(), &self.entry(git.tree_of(Some(tip))?, chain.path())?)?;
            if chain.count_kept_in(Selection::ALL, &there)? == gone {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the stash holds some of those changes that are gone from the disk.
    pub fn is_stashed(&self, chain: &Chain<'_>, selection: Selection<'_>) -> Result<bool> {
        if self.tree.is_none() || chain.count_discarded(selection)? == 0 {
            return Ok(false);
        }
        if self.stash.get().is_none() {
            let trees = self.loader.reader.git().stashed(self.stored.record.started)?;
            self.stash.get_or_init(|| trees);
        }
        let path = chain.path();
        let kept = |entry: Blob| chain.count_kept_in(selection, &chain.checked_out(path, &entry)?);
        for Stashed { before, tracked, untracked, .. } in self.stash.get().into_iter().flatten() {
            let mut entry = Some(self.entry(*untracked, path)?)
                .filter(|it| !it.is_absent())
                .map_or_else(|| self.entry(*tracked, path), Ok)?;
            if entry.is_absent() {
                let later = chain
                    .versions
                    .iter()
                    .map(|version| self.entry(*tracked, &version.path))
                    .find(|it| !it.as_ref().is_ok_and(Blob::is_absent));
                let renamed =
                    || self.renamed_in(*tracked, path)?.map_or(Ok(Blob::Absent), |name| self.entry(*tracked, &name));
                entry = later.unwrap_or_else(renamed)?;
            }
            if kept(entry)? > kept(self.entry(*before, path)?)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Whether it holds what Git writes where a merge has stopped.
pub(crate) fn has_markers(node: &Node) -> bool {
    [b"<<<<<<< ", b">>>>>>> "]
        .iter()
        .all(|mark| node.bytes().find_iter(mark).any(|at| at == 0 || node.bytes()[at - 1] == b'\n'))
}
