use super::Session;
use crate::{
    base::Result,
    ops::observe::{Observed, Running},
};

/// Changes that Redraft does not make itself, such as a command's, on their way to becoming one step that can be undone.
///
/// All that changes between [`Session::observe`] and [`finish`](Self::finish) counts as the session's work, even what
/// a person saves meanwhile. The policy can judge it only afterwards: a change that it would have refused is
/// [flagged](Observed::flags), and blocks the squash. Ignored folders and oversized files are not covered.
///
/// No lock is held. Dropping it finishes it too. After a panic or a crash, the next checkpoint, undo or squash records
/// all changes up to then.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let session = redraft::Workspace::open(&folder)?.current_session();
/// # std::fs::write(folder.path().join("notes.txt"), "An idea\n")?;
/// let observation = session.observe("tidy up")?;
/// let removal = std::fs::remove_file(session.workspace().root().join("notes.txt"));
/// observation.finish()?;
/// removal?;
///
/// session.undo(redraft::Undo::new())?;
/// assert_eq!(session.read("notes.txt")?.bytes, b"An idea\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[must_use = "it ends when it is dropped"]
pub struct Observation {
    session: Session,
    running: Running,
    is_finished: bool,
}

impl Observation {
    pub(super) fn begin(session: Session, description: &str) -> Result<Self> {
        let running = session.run("observe", |call| Running::begin(call, description))?;
        Ok(Self { session, running, is_finished: false })
    }

    /// Records what has changed. After an error the changes stay on disk, and [`Session::checkpoint`] records them.
    pub fn finish(mut self) -> Result<Observed> {
        self.record()
    }

    fn record(&mut self) -> Result<Observed> {
        self.is_finished = true;
        self.session.run("finish observation", |call| self.running.finish(call))
    }
}

impl Drop for Observation {
    fn drop(&mut self) {
        // Left open, it would take what a person saves later for its own. A rule could panic again.
        if !self.is_finished && !std::thread::panicking() {
            let _ = self.record();
        }
    }
}
