//! Keeps Redraft's use of the disk bounded.

use redraft_store::Collection;
use serde::Serialize;

use crate::{Result, Session, Workspace, plan::PolicyGate};

/// `redraft.toml` comes with a clone, so it cannot have history expire sooner than this.
const FEWEST_DAYS: u32 = 7;

/// Options for [`Workspace::gc`].
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let workspace = redraft::Workspace::open(&folder)?;
/// let session = workspace.session("trial")?;
/// session.create("a.txt", "one\n")?;
/// session.discard()?;
/// assert_eq!(workspace.gc(redraft::Gc::new().keep_days(0))?.expired, ["trial"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Gc {
    keep_days: Option<u32>,
    dry_run: bool,
}

impl Gc {
    /// Keeps closed sessions for as long as `redraft.toml` says, or for 30 days.
    pub fn new() -> Self {
        Self::default()
    }

    /// Expires the sessions that were squashed or dropped at least this many days ago. With 0, that is all of them.
    #[must_use]
    pub fn keep_days(self, days: u32) -> Self {
        Self { keep_days: Some(days), ..self }
    }

    /// Only reports what would be done.
    #[must_use]
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }
}

/// What [`Workspace::gc`] did or, in a dry run, would do.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Collected {
    /// The names of the sessions that expired.
    pub expired: Vec<String>,
    /// How many loose Git objects were packed.
    pub objects_packed: usize,
    /// How many private versions were removed.
    pub private_removed: usize,
    /// What had to be left undone, and why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl Workspace {
    /// Expires old closed sessions, removes private versions that nothing needs, and packs Redraft's loose objects.
    ///
    /// It covers the whole repository, and is safe beside running edits. Open sessions keep every step. After an
    /// error or a kill all is still usable, and the next run does the rest. Only the packing needs the `git` program.
    pub fn gc(&self, options: Gc) -> Result<Collected> {
        gc_with_progress(self, options, &|_| {})
    }

    fn collect(&self, options: Gc, waits: bool, progress: &dyn Fn(&str)) -> Result<Collected> {
        let mut warnings = Vec::new();
        let keep_days = match options.keep_days {
            Some(days) => days,
            None => {
                // Expiry covers every work tree's sessions, so the longest of their settings holds.
                let mut days = PolicyGate::load(&self.current_session())?.keep_days();
                for other in self.store().layout().all_trees()?.into_iter().skip(1) {
                    days = days.max(PolicyGate::load(&Self::open(other.top)?.current_session())?.keep_days());
                }
                if days < FEWEST_DAYS {
                    warnings.push(format!(
                        "gc.keep_days in redraft.toml counts as {FEWEST_DAYS}; only `redraft gc --keep-days` goes lower"
                    ));
                }
                days.max(FEWEST_DAYS)
            }
        };
        let tally = self.store().collect(&Collection { keep_days, dry_run: options.dry_run, waits, progress })?;
        warnings.extend(tally.warnings);
        Ok(Collected { expired: tally.expired, objects_packed: tally.packed, private_removed: tally.private, warnings })
    }
}

/// Like [`Workspace::gc`], and tells `progress` of each phase.
pub fn gc_with_progress(workspace: &Workspace, options: Gc, progress: &dyn Fn(&str)) -> Result<Collected> {
    workspace.collect(options, true, progress)
}

/// Collects if enough has piled up. What goes wrong joins the workspace's warnings. The lock must not be held.
pub fn gc_if_due(session: &Session) {
    let store = session.workspace.store();
    if session.dry_run || !store.needs_collection() {
        return;
    }
    match session.workspace.collect(Gc::new(), false, &|_| {}) {
        Ok(collected) => collected.warnings.into_iter().for_each(|warning| store.notice(format!("gc: {warning}"))),
        Err(error) => store.notice(format!("gc failed: {}", error.message())),
    }
}

/// The space that Redraft's files, packs and loose objects take. What `git gc` has packed is not counted.
pub fn disk_bytes(workspace: &Workspace) -> Result<u64> {
    Ok(workspace.store().disk_bytes()?)
}
