//! Takes one record through its phases, for the writer that made it or for recovery.

use std::path::{Path, PathBuf};

use super::{
    files::{Move, Mover, Progress},
    record::Record,
    slots::Mark,
    staging::Staging,
};
use crate::{ConfinedPath, Effect, Error, Git, Ledger, Locked, Node, Result, Stat, Store, disk::Outgoing};

pub(super) struct Run<'a> {
    locked: &'a Locked<'a>,
    pub git: &'a Git,
    pub record: &'a Record,
    slot: &'static str,
    pub staging: Staging<'a>,
    moves: Vec<Move<'a>>,
    ref_locks: Vec<PathBuf>,
    state_files: Vec<Option<PathBuf>>,
    pub index_lock: Option<PathBuf>,
    pub index: Option<PathBuf>,
    /// Files and directories that have changed since the last sync.
    pub unsynced: Vec<PathBuf>,
    pub outgoing: Outgoing,
    /// Whether the work tree may have been touched.
    began: bool,
    pub recovering: bool,
}

impl<'a> Run<'a> {
    pub fn new(locked: &'a Locked<'a>, git: &'a Git, record: &'a Record, slot: &'static str) -> Self {
        Self {
            locked,
            git,
            record,
            slot,
            staging: Staging::new(locked.store()),
            moves: Vec::new(),
            ref_locks: Vec::new(),
            state_files: Vec::new(),
            index_lock: None,
            index: None,
            unsynced: Vec::new(),
            outgoing: Outgoing::default(),
            began: false,
            recovering: false,
        }
    }

    pub fn store(&self) -> &'a Store {
        self.locked.store()
    }

    pub fn mover(&self, strict: bool) -> Mover<'a> {
        Mover {
            store: self.store(),
            tree: self.store().work_tree_of(self.git.layout()),
            warnings: self.locked.warnings(),
            token: &self.record.token,
            strict,
            taken: Vec::new(),
        }
    }

    /// Notes that the entry of `path` in its directory has changed.
    pub fn touch(&mut self, path: &Path) {
        self.unsynced.extend(path.parent().map(Path::to_owned));
    }

    /// Like [`Self::touch`], for each directory down from the Git directory: whoever made one may not have synced it.
    fn touch_the_way_to(&mut self, path: &Path) {
        let top = &self.git.layout().common_dir;
        self.unsynced.extend(path.ancestors().skip(1).take_while(|dir| dir.starts_with(top)).map(Path::to_owned));
    }

    /// If it fails, the paths stay due, so that an abort syncs them.
    pub fn sync(&mut self) -> Result<()> {
        self.staging.sync(self.unsynced.iter().cloned())?;
        self.unsynced.clear();
        Ok(())
    }

    /// Writes all that needs disk space.
    pub fn stage<'b>(&mut self, kept: impl Iterator<Item = &'b [u8]>, nodes: &[(Node, Option<Stat>)]) -> Result<()> {
        for ((staged, path), bytes) in self.kept().zip(kept) {
            self.staging.file_at(&staged, bytes, self.kept_mode(&path))?;
        }
        for (item, (node, found)) in self.record.moves().zip(nodes) {
            let item = self.stage_move("new", Move { found: *found, ..item }, node)?;
            self.moves.push(item);
        }
        self.stage_small_files()
    }

    /// Writes the record, and syncs it with all that is staged.
    /// Should a power cut keep the record but not the rest, the checksums in it tell.
    pub fn open(&mut self, ledger: Ledger, is_established: bool) -> Result<()> {
        if !is_established {
            self.unsynced.extend(self.store().establish_journal()?);
        }
        self.store().write_record(self.slot, ledger, self.record)?;
        self.unsynced.extend([self.staging.dir(), self.store().state_path(self.slot)]);
        self.sync()
    }

    fn stage_small_files(&mut self) -> Result<()> {
        for change in &self.record.refs {
            let content = self.lock_content(change);
            self.ref_locks.push(self.staging.file(content.as_bytes(), self.git.shared_mode(0o644))?);
        }
        for (_, content) in &self.record.files {
            self.state_files.push(content.as_ref().map(|text| self.staging.file(text.as_bytes(), 0o600)).transpose()?);
        }
        if self.record.index.is_some() {
            self.index_lock = Some(self.staging.file(self.marker().as_bytes(), self.git.shared_mode(0o644))?);
        }
        Ok(())
    }

    /// Picks up after a crash. A killed writer's last effects are visible but may not be durable, so they are synced.
    pub fn resume(&mut self, is_established: bool) -> Result<()> {
        if !is_established && self.record.format > 1 {
            self.unsynced.extend(self.store().establish_journal()?);
        }
        (self.began, self.recovering) = (true, true);
        self.unsynced.extend(
            self.kept().map(|(staged, _)| staged).chain([self.staging.dir(), self.store().state_path(self.slot)]),
        );
        // A step's files were checked before its ref moved, and a power cut may since have torn those that came out.
        if self.record.files_follow || !self.is_committed()? {
            self.tidy()?;
        }
        self.release_ref_locks()?;
        self.sync()
    }

    fn tidy(&self) -> Result<()> {
        let mover = self.mover(false);
        self.record.moves().try_for_each(|item| mover.tidy(&item))
    }

    /// Stages again, from the saved versions, what the crashed writer had in memory.
    pub fn restage(&mut self) -> Result<()> {
        self.link_kept()?;
        // A committed step's files were in place before its ref moved.
        if self.record.files_follow || !self.is_committed()? {
            self.moves = self.stage_moves("new", self.record.moves())?;
        }
        self.stage_small_files()?;
        self.staging.sync([])
    }

    fn stage_move(&mut self, purpose: &str, item: Move<'a>, node: &Node) -> Result<Move<'a>> {
        if item.from.content().or(item.to.content()).is_none() {
            return Ok(item);
        }
        let staged = self.mover(false).waiting_place(purpose, item.index);
        if self.recovering {
            self.store().remove(&staged)?;
        }
        self.staging.node_at(&staged, node)?;
        Ok(Move { staged: Some(staged), ..item })
    }

    fn stage_moves(&mut self, purpose: &str, moves: impl Iterator<Item = Move<'a>>) -> Result<Vec<Move<'a>>> {
        let tree = self.mover(false).tree;
        moves
            .map(|item| match item.progress(tree)? {
                Progress::Pending | Progress::Cleared => {
                    let node = self.locked.load(item.to)?;
                    self.stage_move(purpose, item, &node)
                }
                Progress::Done | Progress::Stray => Ok(item),
            })
            .collect()
    }

    /// Makes `self.moves`, and syncs them with all else that is due.
    fn move_files(&mut self, strict: bool) -> Result<()> {
        let mut mover = self.mover(strict);
        self.unsynced.extend(mover.run(&self.moves)?);
        self.sync()?;
        mover.check_taken(&self.moves)
    }

    /// Does all that comes before the commit point, makes it durable, and moves the first ref.
    pub fn advance(&mut self) -> Result<()> {
        self.link_kept()?;
        if let Some((name, lines)) = &self.record.log {
            let path = self.store().state_path(name);
            // An attempt that was taken back may have made the file, but then it synced the name.
            if self.recovering || !path.exists() {
                self.touch(&path);
            }
            self.store().apply(Effect::Write(&path, None, lines.as_bytes(), 0o600))?;
            self.unsynced.push(path);
        }
        if self.record.files_follow {
            self.prepare_index(true)?;
            let tree = self.mover(true).tree;
            for item in &self.moves {
                if item.progress(tree)? == Progress::Stray {
                    return Err(Error::changed(item.path));
                }
            }
            self.sync()?;
        } else {
            self.began = true;
            self.move_files(true)?;
        }
        match self.record.refs.first().zip(self.ref_locks.first().cloned()) {
            Some((change, staged)) => self.swap(change, &staged),
            None => Ok(()),
        }
    }

    /// Whether the commit point is behind.
    pub fn is_committed(&self) -> Result<bool> {
        self.record.refs.first().map_or(Ok(false), |change| Ok(self.git.read_ref(&change.name)? == change.new))
    }

    /// Does all that comes after the commit point, and closes the record.
    pub fn finish(&mut self) -> Result<()> {
        let record = self.record;
        if self.kept().any(|(_, path)| !path.exists()) {
            self.link_kept()?;
        }
        for (index, (change, staged)) in record.refs.iter().zip(self.ref_locks.clone()).enumerate() {
            if index > 0 && self.git.read_ref(&change.name)? == change.old {
                self.swap(change, &staged)?;
            }
            let path = self.ref_path(change);
            self.touch(&path);
            if self.recovering || change.old.is_none() {
                self.touch_the_way_to(&path);
            }
            // Nothing may follow a commit point that a power cut could still take back. A squash's notes can wait.
            if index == 0 || !record.files_follow {
                self.sync()?;
            }
            self.write_reflogs(change)?;
        }
        let mut mover = self.mover(false);
        if record.files_follow {
            self.unsynced.extend(mover.run(&self.moves)?);
            self.install_index()?;
        }
        for ((name, _), staged) in record.files.iter().zip(std::mem::take(&mut self.state_files)) {
            let path = self.store().state_path(name);
            self.make_parents(&path)?;
            match staged {
                Some(staged) => self.store().apply(Effect::Rename(&staged, &ConfinedPath::trusted(&path)))?,
                None => self.store().remove(&path)?,
            }
            self.touch_the_way_to(&path);
        }
        self.sync()?;
        mover.check_taken(&self.moves)?;
        self.release_index()?;
        self.outgoing.hold(self.moves.iter().map(|item| mover.exit(item.index)));
        // A step's record may stay open harmlessly, since only Redraft moves its ref. The user's branch moves on.
        if record.files_follow {
            return self.close(Mark::Done);
        }
        let _ = self.store().mark_record(self.slot, Mark::Done).and_then(|()| self.staging.clear());
        Ok(())
    }

    /// Puts back what was replaced and closes the record. Answers `false`, having done nothing, if it is too late.
    ///
    /// Where someone else has been at work, a file may have its new content from them, and is then left alone.
    pub fn abort(&mut self, others_were_at_work: bool) -> Result<bool> {
        if self.is_committed()? {
            return Ok(false);
        }
        let (mover, mut back) = (self.mover(false), Vec::new());
        for item in self.record.moves().filter(|_| self.began && !self.record.files_follow) {
            mover.tidy(&item)?;
            if item.progress(mover.tree)? != Progress::Done {
                // Frees the room that putting back may need.
                self.store().remove(&mover.waiting_place("new", item.index))?;
            } else if others_were_at_work && mover.is_untouched(&item)? {
                continue;
            }
            back.push(item.back());
        }
        if !back.is_empty() {
            self.link_kept()?;
            self.moves = self.stage_moves("back", back.into_iter())?;
            self.staging.sync([])?;
            self.move_files(false)?;
        }
        self.release_ref_locks()?;
        self.release_index()?;
        if let Some((name, _)) = &self.record.log {
            self.store().sync(self.store().state_path(name).parent().map(Path::to_owned))?;
        }
        self.close(Mark::TakenBack).map(|()| true)
    }

    pub fn close(&mut self, mark: Mark) -> Result<()> {
        self.store().mark_record(self.slot, mark)?;
        self.store().sync([self.store().state_path(self.slot)])?;
        let _ = self.staging.clear();
        Ok(())
    }
}
