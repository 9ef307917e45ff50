//! Decides what becomes of a record that a crash left open.

use std::fmt;

use super::{files::Progress, run::Run, slots::Mark, staging::Staging};
use crate::{
    ErrorKind, Git, Locked, Remedy, Result,
    session::{SHADOW, tree_file},
};

impl Locked<'_> {
    pub(crate) fn recover(&self) -> Result<()> {
        let store = self.store();
        let journal = store.journal()?;
        if let Some(slot) = journal.open {
            let _span = tracing::info_span!("recover").entered();
            self.end_open_record(slot, journal.is_established).map_err(|mut error| {
                error.message = format!("an interrupted change could not be recovered yet: {}", error.message);
                if error.kind == ErrorKind::Io { error.with(Remedy::Doctor) } else { error }
            })?;
        }
        Staging::new(store).clear()
    }

    fn end_open_record(&self, slot: &'static str, is_established: bool) -> Result<()> {
        let store = self.store();
        let Some(mut record) = store.read_record(slot)? else { return store.mark_record(slot, Mark::TakenBack) };
        let layout = store.layout().sibling(&record.tree)?;
        if layout.is_none() {
            // The work tree is gone, and its files and index with it.
            (record.changes, record.index) = (Vec::new(), None);
        }
        let git = Git::open(layout.as_ref().unwrap_or(store.layout()))?;
        self.end_run(Run::new(self, &git, &record, slot), layout.is_some(), is_established)?;
        // Format 1 noted the last writer only once its step was done.
        let moved = record.refs.first().filter(|_| record.format == 1 && record.log.is_some());
        if let Some((name, moved)) = moved.and_then(|moved| Some((moved.name.strip_prefix(SHADOW)?, moved)))
            && git.read_ref(&moved.name)? == moved.new
            && let Some(step) = moved.new.map(|commit| git.step_header(commit)).transpose()?.flatten()
            && step.is_own()
            && store.ledger()?.last_writer(&record.tree).is_none_or(|last| last.name != name)
        {
            store.remember(&tree_file(&record.tree, "last"), &(name, step.observed));
        }
        Ok(())
    }

    fn end_run(&self, mut run: Run<'_>, has_tree: bool, is_established: bool) -> Result<()> {
        let committed = run.is_committed()?;
        if !committed && !run.is_staged()? {
            return run.close(Mark::TakenBack);
        }
        run.resume(is_established)?;
        if committed {
            return run.restage().and_then(|()| run.finish());
        }
        let obstacle = match if has_tree { obstacle(&run)? } else { Some(Obstacle::TreeGone) } {
            Some(obstacle) => obstacle,
            None => match run.restage().and_then(|()| run.advance()) {
                Ok(()) => return run.finish(),
                // Some of its records may be in place, and what they held before is not kept.
                Err(error) if run.record.refs.is_empty() && run.record.changes.is_empty() => return Err(error),
                Err(error) => Obstacle::Failed(error.message),
            },
        };
        if !run.abort(obstacle.shows_others_at_work())? {
            return run.finish();
        }
        self.warnings().add(format!("an interrupted change was taken back, because {obstacle}"));
        Ok(())
    }
}

/// Why a record cannot go forward.
enum Obstacle {
    Written(Vec<String>),
    HeadMoved,
    Stashed,
    /// These were changed, and are as before again: by a person's hand, or by a power cut.
    PutBack(Vec<String>),
    TreeGone,
    Failed(String),
}

impl Obstacle {
    fn shows_others_at_work(&self) -> bool {
        matches!(self, Self::Written(_) | Self::HeadMoved | Self::Stashed)
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Written(paths) => {
                write!(f, "someone has since written {}, which was left as it is", paths.join(", "))
            }
            Self::HeadMoved => f.write_str("HEAD has moved since"),
            Self::Stashed => f.write_str("the stash has changed since"),
            Self::PutBack(paths) => write!(f, "its change to {} is no longer on disk", paths.join(", ")),
            Self::TreeGone => f.write_str("its work tree is gone"),
            Self::Failed(cause) => f.write_str(cause),
        }
    }
}

fn obstacle(run: &Run<'_>) -> Result<Option<Obstacle>> {
    let (record, mover, mut written, mut put_back) = (run.record, run.mover(false), Vec::new(), Vec::new());
    // Format 1 noted neither the stash nor which files it had come to.
    let keeps_track = record.format > 1 && !record.changes.is_empty();
    for item in record.moves() {
        let is_file = item.from.content().or(item.to.content()).is_some();
        match item.progress(mover.tree)? {
            Progress::Stray => written.push(item.path.to_string()),
            Progress::Pending if keeps_track && is_file && !mover.is_untouched(&item)? => {
                put_back.push(item.path.to_string())
            }
            _ => {}
        }
    }
    Ok(match () {
        () if !written.is_empty() => Some(Obstacle::Written(written)),
        // A record without a ref has no commit point, and may be half applied already: it can only go on.
        () if !record.refs.is_empty() && run.git.head()?.commit != record.head => Some(Obstacle::HeadMoved),
        () if keeps_track && run.git.stash()? != record.stash => Some(Obstacle::Stashed),
        () => (!put_back.is_empty()).then_some(Obstacle::PutBack(put_back)),
    })
}
