//! The one way to write: an [`Update`] is staged, journalled and applied, and recovery ends what a crash cut short.
//!
//! | Phase | What happens | After a crash |
//! |---|---|---|
//! | Stage | New content and the record are written and synced | Nothing else has changed |
//! | Advance | Objects are linked and a step's files are replaced, synced; then the first ref moves | Recovery goes on, or puts the files back |
//! | Finish | The ref is synced; a squash's files and index follow; the record is closed | Recovery goes on |

mod exchange;
mod files;
mod index;
mod kept;
mod locks;
mod placing;
mod record;
mod recovery;
mod refs;
mod run;
mod slots;
mod staging;

use std::{
    collections::HashMap,
    sync::{PoisonError, RwLock},
};

pub use record::RefMove;
pub use slots::reencode;
pub(crate) use slots::{Headers, Journal};

use crate::{
    Bytes, Change, Error, ErrorKind, Format, Git, IndexChange, Ledger, Locked, Node, Oid, Reader, Result,
    SessionRecord, Stat, Step, Version, history::log_name, ledger::Entries, saved::private_name, state::to_json,
};
use record::{Keep, Record};
use run::Run;

/// Held by each update of this process, while it may hold one of Git's locks.
static UPDATING: RwLock<()> = RwLock::new(());

/// Runs `end` at a moment when this process is in no update, and so would leave none of Git's locks behind.
pub fn between_updates(end: impl FnOnce()) {
    let _quiet = UPDATING.write().unwrap_or_else(PoisonError::into_inner);
    end();
}

/// What became of an update.
#[must_use]
pub enum Committed {
    /// It is applied, and durable.
    Done,
    /// A file, ref or index entry changed after planning, as this says. Nothing was written, so plan again.
    Outdated(String),
}

/// All that one operation writes, apart from the Git objects that wait in [`Git`].
#[derive(Default)]
pub struct Update {
    record: Record,
    /// What each changed path is to hold, and what the system said of it when it was read.
    nodes: Vec<(Node, Option<Stat>)>,
    private: HashMap<Version, Bytes>,
    pub(crate) entries: Entries,
}

impl Update {
    /// Adds bytes to the private store.
    pub fn save_private(&mut self, bytes: &Bytes) -> Version {
        let version = bytes.version();
        self.private.insert(version, bytes.clone());
        version
    }

    /// Whether it has private bytes or records to store.
    pub fn saves_anything(&self) -> bool {
        !self.private.is_empty() || !self.record.files.is_empty()
    }

    /// Changes a path to `after`. Both sides of `change` must be saved, and paths must come in order.
    pub fn change_file(&mut self, change: Change, after: Node, found: Option<Stat>) {
        self.record.changes.push(change);
        self.nodes.push((after, found));
    }

    /// Adds steps, whose commits are written, to their session's log.
    pub fn log_steps(&mut self, session: &SessionRecord, steps: Vec<Step>) {
        self.entries.steps = Some((session.id.clone(), steps));
    }

    /// Moves a ref. The first move is the update's commit point.
    pub fn move_ref(&mut self, change: RefMove) {
        self.record.refs.push(change);
    }

    /// Has the index, and any changed files, follow the first ref.
    pub fn follow_in_index(&mut self, changes: Vec<IndexChange>) {
        self.record.index = Some(changes);
        self.record.files_follow = true;
    }

    pub(crate) fn put_file(&mut self, name: String, content: Option<String>) {
        self.record.files.push((name, content));
    }
}

impl Reader<'_> {
    /// Lets [`Self::load`] find the private bytes of an update that is not going to be committed.
    pub fn lend(&self, update: &Update) {
        self.lent.borrow_mut().extend(update.private.clone());
    }

    /// If a step is being written to `branch`: its commit, and its changes, which may be on disk already.
    pub fn step_under_way(&self, branch: &str) -> Result<Option<(Option<Oid>, Vec<Change>)>> {
        let record = self.store().journal()?.open.map(|slot| self.store().read_record(slot)).transpose()?.flatten();
        let record = record.filter(|record| record.refs.first().is_some_and(|first| first.name == branch));
        Ok(record.map(|record| (record.refs[0].new, record.changes)))
    }
}

impl Locked<'_> {
    /// Applies `update` to this work tree, wholly or not at all. An error's message says which.
    pub fn commit(&self, update: Update) -> Result<()> {
        match self.try_commit(self.git(), update)? {
            Committed::Done => Ok(()),
            Committed::Outdated(cause) => Err(Error::new(ErrorKind::Busy, cause, "Try again.")),
        }
    }

    /// Like [`Self::commit`], for the work tree and the new objects of `git`, and a caller that can plan again.
    pub fn try_commit(&self, git: &Git, update: Update) -> Result<Committed> {
        let Update { mut record, nodes, private, mut entries } = update;
        let _span = tracing::debug_span!("journal", paths = nodes.len()).entered();
        let objects = git.take_new_objects()?.into_iter().map(|(id, bytes)| (Git::loose_name(id), Bytes::new(bytes)));
        let private = private.into_iter().map(|(version, bytes)| (format!("redraft/{}", private_name(version)), bytes));
        let kept: Vec<(String, Bytes)> = objects.chain(private).collect();
        record.keep = kept.iter().map(|(path, bytes)| Keep { path: path.clone(), check: bytes.version() }).collect();
        record.format = Format::Journal.newest();
        record.token = format!("{:016x}", fastrand::u64(..));
        record.tree = git.layout().tree_id();
        record.head = git.head()?.commit;
        record.stash = if record.changes.is_empty() { None } else { git.stash()? };

        let mut journal = self.store().journal()?;
        // The update before, under this same lock, was done but could not be marked so.
        if journal.open.is_some() {
            self.recover()?;
            journal = self.store().journal()?;
        }
        let mut ledger = Ledger::clone(&journal.ledger);
        if ledger.open.is_none() {
            ledger.open = Some(self.store().find_open_sessions()?);
        }
        let mut ledger = ledger.after(journal.newest, &record.tree, &mut entries);
        if let Some((session, steps)) = &entries.steps {
            // A newline on each side, so that a line which a crash tore or left blank spoils neither neighbour.
            let lines = steps.iter().map(|step| Ok(format!("\n{}\n", to_json(step)?))).collect::<Result<_>>()?;
            record.log = Some((log_name(session), lines));
        }

        // Damage that prevents measuring is no reason to refuse the update.
        ledger.space = entries.space.or(ledger.space).or_else(|| self.store().measure_space().ok());
        if let Some(space) = &mut ledger.space {
            kept.iter().for_each(|(path, bytes)| space.keep(self.store(), path, bytes));
            record.files.iter().for_each(|(name, text)| space.replace(self.store(), name, text.as_deref()));
            record.log.iter().for_each(|(_, lines)| space.append(lines));
        }

        let _updating = UPDATING.read().unwrap_or_else(PoisonError::into_inner);
        let mut run = Run::new(self, git, &record, journal.free);
        let staged = run.stage(kept.iter().map(|(_, bytes)| bytes.as_slice()), &nodes);
        let advanced = staged.and_then(|()| run.open(ledger, journal.is_established)).and_then(|()| run.advance());
        let finish = |run: &mut Run<'_>| run.finish().map(|()| Committed::Done).map_err(|it| unfinished(it, &record));
        if let Err(mut error) = advanced {
            match run.abort(true) {
                Ok(true) if error.kind == ErrorKind::Changed => return Ok(Committed::Outdated(error.message)),
                Ok(true) => error.message += "; nothing was changed",
                // The ref did move, and the failure came after it.
                Ok(false) => return finish(&mut run),
                Err(_) => {
                    error.kind = ErrorKind::Io;
                    error.message +=
                        "; the change may be half applied, and the next Redraft command will finish it or take it back";
                }
            }
            return Err(error);
        }
        finish(&mut run)
    }
}

fn unfinished(mut error: Error, record: &Record) -> Error {
    error.kind = ErrorKind::Io;
    error.message += if record.log.is_some() || record.files_follow {
        "; the change is committed, and the next Redraft command will finish writing it"
    } else {
        // Such an update may only pave the way for an edit, which must not be reported as made.
        "; no file was changed, and the next Redraft command will finish updating its own records"
    };
    error
}
