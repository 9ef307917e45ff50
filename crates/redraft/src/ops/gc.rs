//! Keeps Redraft's use of the disk bounded.

use redraft_store::Collection;
use serde::Serialize;

use crate::{
    base::{Call, Repo, Result},
    plan::PolicyGate,
};

/// `redraft.toml` comes with a clone, so it cannot have history expire sooner than this.
const FEWEST_DAYS: u32 = 7;

/// Options for [`Workspace::gc`](crate::Workspace::gc).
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

/// What [`Workspace::gc`](crate::Workspace::gc) did or, in a dry run, would do.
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

/// With `waits`, it waits for a run that is under way.
pub(crate) fn collect(call: &Call, options: &Gc, waits: bool) -> Result<Collected> {
    let mut warnings = Vec::new();
    let keep_days = match options.keep_days {
        Some(days) => days,
        None => {
            // Expiry covers every work tree's sessions, so the longest of their settings holds.
            let mut days = PolicyGate::load(call)?.keep_days();
            for other in call.store().layout().all_trees()?.into_iter().skip(1) {
                let there = call.in_repo(Repo::open(call.repo.settings.clone(), &other.top)?);
                days = days.max(PolicyGate::load(&there)?.keep_days());
            }
            if days < FEWEST_DAYS {
                warnings.push(format!(
                    "gc.keep_days in redraft.toml counts as {FEWEST_DAYS}; only a gc that is given its own number of days goes lower"
                ));
            }
            days.max(FEWEST_DAYS)
        }
    };
    if !options.dry_run {
        super::committed::refresh_all(call);
    }
    let how = Collection { keep_days, dry_run: options.dry_run, waits, warnings: call.warnings() };
    let tally = call.store().collect(&how)?;
    warnings.extend(tally.warnings);
    Ok(Collected { expired: tally.expired, objects_packed: tally.packed, private_removed: tally.private, warnings })
}

/// Collects if enough has piled up. What goes wrong joins the call's warnings. The lock must not be held.
pub(crate) fn collect_if_due(call: &Call) {
    if call.dry_run || !call.store().needs_collection() {
        return;
    }
    match collect(call, &Gc::new(), false) {
        Ok(collected) => collected.warnings.iter().for_each(|warning| call.warnings().add(format!("gc: {warning}"))),
        Err(error) => call.warnings().add(format!("gc failed: {error}")),
    }
}
