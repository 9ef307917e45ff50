//! A work tree as it would be with some changes made.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    ffi::OsStr,
    sync::{Mutex, MutexGuard, PoisonError},
};

use bstr::ByteSlice;
use redraft_policy::{Limits, Violation};
use redraft_store::{DIR_MODE, ErrorKind, Kind, Layout, Node, Privacy, RepoPath, Stat, WorkTree, fold};

use crate::base::{Error, Repo, Result, policy::FILE_BYTES};

/// One path's change.
#[derive(Debug, Clone)]
pub(crate) struct PlannedChange {
    pub path: RepoPath,
    pub before: Node,
    pub after: Node,
    /// Set where the content is private for a reason that its path does not show.
    pub privacy: Option<Privacy>,
    /// The file on disk that the new content was moved or copied from.
    pub source: Option<(RepoPath, Node)>,
}

impl PlannedChange {
    pub fn new(path: RepoPath, before: Node, after: Node) -> Self {
        Self { path, before, after, privacy: None, source: None }
    }
}

pub(crate) struct Overlay {
    repo: Repo,
    layout: Layout,
    limits: Limits,
    paths: BTreeMap<RepoPath, PlannedChange>,
    touched: BTreeSet<RepoPath>,
    /// On a disk that folds names, the planned paths by their folded form.
    spellings: HashMap<Vec<u8>, RepoPath>,
    /// The size of all old and new contents.
    bytes: u64,
    files: u64,
    found: Mutex<Findings>,
}

/// What the disk was first found to hold, wherever the plan looked.
#[derive(Default)]
struct Findings {
    kinds: HashMap<RepoPath, Kind>,
    /// Taken before the path was read.
    stats: HashMap<RepoPath, Option<Stat>>,
    children: HashMap<RepoPath, BTreeSet<RepoPath>>,
}

impl Overlay {
    pub fn new(repo: &Repo, layout: Layout, limits: Limits) -> Self {
        let (paths, touched, spellings, found) = Default::default();
        Self { repo: repo.clone(), layout, limits, paths, touched, spellings, bytes: 0, files: 0, found }
    }

    /// Lifts the limits, which do not apply to putting back what was saved. A file that has since grown beyond any
    /// that would have been saved is still not read.
    pub fn unlimited(&mut self) {
        let file_bytes = self.limits.file_bytes.saturating_mul(2).max(128 << 20);
        self.limits = Limits { file_bytes, change_bytes: u64::MAX, change_files: u64::MAX, ..self.limits };
    }

    pub fn tree(&self) -> WorkTree<'_> {
        self.repo.store().work_tree_of(&self.layout)
    }

    fn found(&self) -> MutexGuard<'_, Findings> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the disk is as the plan found it. A write within one tick of the clock leaves a file's times as they
    /// are, so one that is only relied on is read again. One that changes is checked as it is replaced.
    pub fn is_current(&self) -> bool {
        let (tree, found) = (self.tree(), self.found());
        let has_children = |dir, known: &BTreeSet<RepoPath>| {
            tree.children(dir).and_then(Iterator::collect).is_ok_and(|now: BTreeSet<_>| now == *known)
        };
        let mut relied_on = self.paths.values().filter(|slot| slot.before == slot.after);
        found.kinds.iter().all(|(path, kind)| tree.kind(path).is_ok_and(|now| now == *kind))
            && found.stats.iter().all(|(path, stat)| tree.stat(path).is_ok_and(|now| now == *stat))
            && found.children.iter().all(|(dir, known)| has_children(dir, known))
            && relied_on.all(|slot| tree.read(&slot.path, self.limits.file_bytes).is_ok_and(|now| now == slot.before))
    }

    pub fn stats(&self) -> HashMap<RepoPath, Option<Stat>> {
        self.found().stats.clone()
    }

    pub fn has_changes(&self) -> bool {
        self.changes().next().is_some()
    }

    /// Whether the disk has nothing at `path`, because a file or link stands where its directory is to be.
    fn is_new_ground(&self, path: &RepoPath) -> bool {
        !self.paths.is_empty()
            && path.parents().any(|dir| self.paths.get(&dir).is_some_and(|slot| !slot.before.is_dir()))
    }

    fn is_removed(&self, path: &RepoPath) -> bool {
        self.paths.get(path).is_some_and(|slot| slot.after.is_absent())
    }

    /// The path of `name` in `dir`, spelled as what answers to it is.
    pub fn spell_in(&self, dir: &RepoPath, name: &OsStr) -> Result<RepoPath> {
        let on_disk = self.tree().spell_in(dir, name)?;
        let planned = Some(&self.spellings).filter(|it| !it.is_empty()).and_then(|it| it.get(&fold(on_disk.bytes())));
        Ok(match planned.filter(|path| !self.is_removed(path)) {
            Some(planned) => planned.clone(),
            None if self.is_removed(&on_disk) || self.is_new_ground(&on_disk) => self.tree().spell_new(dir, name),
            None => on_disk,
        })
    }

    /// What stays on disk under another spelling of a path that is to be made.
    pub fn twin_in_the_way(&self) -> Result<Option<RepoPath>> {
        for slot in self.paths.values().filter(|slot| slot.before.is_absent() && !slot.after.is_absent()) {
            let listed = self.tree().spell(&slot.path)?;
            if listed != slot.path && !self.is_removed(&listed) && self.tree().kind(&listed)? != Kind::Absent {
                return Ok(Some(listed));
            }
        }
        Ok(None)
    }

    fn note_spelling(&mut self, path: &RepoPath) {
        if self.repo.store().folds_names() {
            self.spellings.insert(fold(path.bytes()), path.clone());
        }
    }

    pub fn kind(&self, path: &RepoPath) -> Result<Kind> {
        Ok(match self.paths.get(path).map(|slot| &slot.after) {
            None if self.is_new_ground(path) => Kind::Absent,
            None => {
                let kind = self.tree().kind(path)?;
                self.found().kinds.entry(path.clone()).or_insert_with(|| kind.clone());
                kind
            }
            Some(Node::Absent) => Kind::Absent,
            Some(Node::Dir(_)) => Kind::Dir,
            Some(Node::File(..)) => Kind::File,
            Some(Node::Link(target)) => Kind::Link(target.to_path_lossy().into()),
        })
    }

    /// What `path` holds, without making it part of the change. `limit` is a rule's name and size.
    pub fn peek(&self, path: &RepoPath, (rule, limit): (&'static str, u64)) -> Result<Node> {
        if let Some(slot) = self.paths.get(path) {
            return Ok(slot.after.clone());
        }
        let stat = self.tree().stat(path)?;
        self.found().stats.entry(path.clone()).or_insert(stat);
        match self.tree().read(path, limit) {
            Err(error) if error.kind == ErrorKind::TooLarge => {
                self.check_limit(path, rule, limit, u64::MAX).and(Err(error.into()))
            }
            other => Ok(other?),
        }
    }

    fn slot(&mut self, path: &RepoPath) -> Result<&mut PlannedChange> {
        let before = self.peek(path, (FILE_BYTES, self.limits.file_bytes))?;
        Ok(self.paths.entry(path.clone()).or_insert_with(|| {
            self.bytes += 2 * before.bytes().len() as u64;
            PlannedChange::new(path.clone(), before.clone(), before)
        }))
    }

    pub fn get(&mut self, path: &RepoPath) -> Result<Node> {
        Ok(self.slot(path)?.after.clone())
    }

    /// What the disk held when `path` was first looked at.
    pub fn original(&mut self, path: &RepoPath) -> Result<Node> {
        Ok(self.slot(path)?.before.clone())
    }

    pub fn has_changed(&self, path: &RepoPath) -> bool {
        self.paths.get(path).is_some_and(|slot| slot.before != slot.after)
    }

    pub fn source(&self, path: &RepoPath) -> Option<&(RepoPath, Node)> {
        self.paths.get(path)?.source.as_ref()
    }

    /// The change to `path` so far.
    pub fn change(&mut self, path: &RepoPath) -> Result<PlannedChange> {
        Ok(self.slot(path)?.clone())
    }

    /// Says that `path` gets its content from the file that `from` was about.
    pub fn take_from(&mut self, path: &RepoPath, from: PlannedChange) -> Result<()> {
        let slot = self.slot(path)?;
        slot.source = from.source.or(Some((from.path, from.before))).filter(|source| source.0 != *path);
        slot.privacy = Privacy::strongest([slot.privacy, from.privacy]);
        Ok(())
    }

    pub fn keep_private(&mut self, path: &RepoPath, why: Privacy) -> Result<()> {
        self.slot(path)?.privacy.get_or_insert(why);
        Ok(())
    }

    /// The nearest of the path's would-be directories that is a file or a link.
    pub fn obstacle(&self, path: &RepoPath) -> Result<Option<RepoPath>> {
        for dir in path.parents().collect::<Vec<_>>().into_iter().rev() {
            if !matches!(self.kind(&dir)?, Kind::Dir | Kind::Absent) {
                return Ok(Some(dir));
            }
        }
        Ok(None)
    }

    /// Sets what `path` is to hold, with any directories that it needs.
    pub fn put(&mut self, path: &RepoPath, node: Node) -> Result<()> {
        let size = node.bytes().len() as u64;
        self.check_limit(path, FILE_BYTES, self.limits.file_bytes, size)?;
        if !node.is_absent() && self.kind(path)? == Kind::Absent {
            self.make_parents(path)?;
        }
        let node = match node {
            Node::File(mode, bytes) => Node::File(self.repo.store().kept_mode(mode), bytes),
            other => other,
        };
        if !node.is_absent() {
            self.note_spelling(path);
        }
        let slot = self.slot(path)?;
        let is_first_file = slot.before == slot.after && slot.before.content().or(node.content()).is_some();
        if node.is_absent() {
            slot.source = None;
        }
        let replaced = std::mem::replace(&mut slot.after, node);
        self.touched.insert(path.clone());
        self.bytes = self.bytes + size - replaced.bytes().len() as u64;
        self.files += u64::from(is_first_file);
        Violation::limit("limits.change_bytes", self.limits.change_bytes, self.bytes)
            .and(Violation::limit("limits.change_files", self.limits.change_files, self.files))
            .map_err(|refusal| Error::refused("the change", refusal))
    }

    fn make_parents(&mut self, path: &RepoPath) -> Result<()> {
        if let Some(file) = self.obstacle(path)? {
            return Err(Error::not_a_directory(
                &self.repo.show(&file),
                "Choose another path, or move that file first.",
            ));
        }
        for dir in path.parents() {
            if self.kind(&dir)? == Kind::Dir {
                break;
            }
            self.note_spelling(&dir);
            let slot = self.slot(&dir)?;
            slot.after = if slot.before.is_dir() { slot.before.clone() } else { Node::Dir(DIR_MODE) };
        }
        Ok(())
    }

    fn check_limit(&self, path: &RepoPath, rule: &'static str, limit: u64, size: u64) -> Result<()> {
        Violation::limit(rule, limit, size).map_err(|refusal| Error::refused_at(&self.repo.show(path), refusal))
    }

    /// What is in the directory `dir`, sorted.
    pub fn children(&self, dir: &RepoPath) -> Result<BTreeSet<RepoPath>> {
        let on_disk = self.paths.get(dir).map_or(!self.is_new_ground(dir), |slot| slot.before.is_dir());
        let mut children = BTreeSet::new();
        if on_disk {
            children = self.tree().children(dir)?.collect::<redraft_store::Result<_>>()?;
            self.found().children.entry(dir.clone()).or_insert_with(|| children.clone());
        }
        let planned = self.paths.range(dir.join(b"\x01")..).map_while(|(path, slot)| Some((path.below(dir)?, slot)));
        for (_, slot) in planned.filter(|(rest, _)| !rest.contains(&b'/')) {
            _ = if slot.after.is_absent() { children.remove(&slot.path) } else { children.insert(slot.path.clone()) };
        }
        Ok(children)
    }

    /// The paths that have been [put](Self::put) since the last call.
    pub fn take_touched(&mut self) -> impl Iterator<Item = &PlannedChange> {
        std::mem::take(&mut self.touched).into_iter().filter_map(|path| self.paths.get(&path))
    }

    pub fn changes(&self) -> impl Iterator<Item = &PlannedChange> {
        self.paths.values().filter(|slot| slot.before != slot.after)
    }

    pub fn into_changes(self) -> Vec<PlannedChange> {
        self.paths.into_values().filter(|slot| slot.before != slot.after).collect()
    }
}
