//! Keeps the disk bounded: expires closed sessions, sweeps away what nothing needs, and packs Redraft's objects.
//!
//! Each phase only removes what the one before has made needless for good, so a run may be killed anywhere.

mod pack;
mod space;
mod sweep;

use std::{fs::File, time::Duration};

pub(crate) use space::Space;

use crate::{
    Effect, Error, ErrorKind, Locked, RefMove, Result, SessionRecord, SessionState, Store, Update, Warnings,
    error::Context, layout::list_names, lock::Held, now, shadow_ref,
};

const DAY: i64 = 86_400;
/// Held during a run. It notes when the last one was, and the sample of loose objects that it left.
const MARK: &str = "gc";
/// The directories whose loose objects are counted.
const SAMPLED: [&str; 4] = ["17", "57", "97", "d7"];
const OBJECTS_PER_SAMPLE: u64 = 64;
/// About 12,000 objects or 50 MB: enough that an ordinary squash does not pay for a collection.
const SAMPLE_GROWTH: usize = 188;
/// Edits get their turn at the lock after this many sessions.
const SESSIONS_AT_ONCE: usize = 32;
const RUN_WAIT: Duration = Duration::from_secs(30);

/// How to collect.
pub struct Collection<'a> {
    /// How long a closed session is kept.
    pub keep_days: u32,
    /// Whether only to find out what would be done.
    pub dry_run: bool,
    /// Whether to wait for a run that is under way. Otherwise nothing is done.
    pub waits: bool,
    /// Takes what recovery has to report.
    pub warnings: &'a Warnings,
}

/// What a collection did.
#[derive(Debug, Default)]
pub struct Tally {
    /// The sessions that expired.
    pub expired: Vec<String>,
    /// How many loose objects were packed.
    pub packed: usize,
    /// How many private versions were removed.
    pub private: usize,
    /// What had to be left undone.
    pub warnings: Vec<String>,
}

type Sessions = Vec<(String, SessionRecord)>;

impl Store {
    /// When a file was last written, as it says itself. If that is unknown, it counts as new.
    fn written(&self, name: &str) -> i64 {
        let lines = self.recall_all::<serde_json::Value>(name).unwrap_or_default();
        let items = lines.iter().flat_map(|line| line.as_array().map_or(std::slice::from_ref(line), Vec::as_slice));
        // Format 1 stamped few files.
        let modified = || self.modified(name).map_or(i64::MAX, |nanos| nanos / 1_000_000_000);
        items.filter_map(|item| item["time"].as_i64()).max().unwrap_or_else(modified)
    }

    fn sample(&self) -> usize {
        let objects = self.layout().common_dir.join("objects");
        SAMPLED.iter().map(|dir| list_names(&objects.join(dir)).map_or(0, |names| names.len())).sum()
    }

    /// Whether a day has passed, or many loose objects have come, since the last collection. This is cheap.
    pub fn needs_collection(&self) -> bool {
        let (last, left): (i64, usize) = self.recall(MARK).unwrap_or_else(|| (self.written("lock"), 0));
        self.has_state() && (now().saturating_sub(last) > DAY || self.sample() >= left.saturating_add(SAMPLE_GROWTH))
    }

    /// Collects. The lock must not be held.
    pub fn collect(&self, how: &Collection<'_>) -> Result<Tally> {
        let mut tally = Tally::default();
        if !self.has_state() {
            return Ok(tally);
        }
        if how.dry_run {
            return self.run_phases(how, &mut tally).map(|()| tally);
        }
        let Some(_turn) = self.take_turn(how)? else { return Ok(tally) };
        let result = self.run_phases(how, &mut tally);
        // Also after a failure, so that every squash does not try again.
        self.remember(MARK, &(now(), self.sample()));
        result.map(|()| tally)
    }

    fn take_turn(&self, how: &Collection<'_>) -> Result<Option<Held>> {
        let path = self.state_path(MARK);
        self.apply(Effect::Write(&path, None, b"", 0o600))?;
        let file = File::options().write(true).open(&path).doing("open the lock of gc")?;
        let turn = Held::wait(file, if how.waits { RUN_WAIT } else { Duration::ZERO }, "take the lock of gc")?;
        if how.waits && turn.is_none() {
            return Err(Error::new(ErrorKind::Busy, "another gc is running", "Try again when it has finished."));
        }
        Ok(turn)
    }

    fn run_phases(&self, how: &Collection<'_>, tally: &mut Tally) -> Result<()> {
        let cutoff = now() - i64::from(how.keep_days) * DAY;
        let _span = tracing::debug_span!("collect").entered();
        let mut expired = Sessions::new();
        let names = self.session_names(self.lock(how.warnings)?.git())?;
        for names in names.chunks(SESSIONS_AT_ONCE) {
            expired.extend(self.lock(how.warnings)?.expire(names, cutoff, how.dry_run)?);
        }
        self.lock(how.warnings)?.sweep(&expired, cutoff, how.dry_run, tally)?;
        tally.expired = expired.into_iter().map(|(name, _)| name).collect();
        if let Err(error) = self.pack(how, tally) {
            tally.warnings.push(format!("packing was not finished, and nothing is lost: {error}"));
        }
        if !how.dry_run {
            let mut update = Update::default();
            update.entries.space = self.measure_space().ok();
            self.lock(how.warnings)?.commit(update)?;
        }
        Ok(())
    }
}

impl Locked<'_> {
    /// Removes the record and the branch of each of these sessions that was closed by `cutoff`.
    fn expire(&self, names: &[String], cutoff: i64, dry_run: bool) -> Result<Sessions> {
        let (mut update, mut expired) = (Update::default(), Sessions::new());
        for name in names {
            // The sweep reports what cannot be read. A branch without a record may be an open session's.
            let Ok(Some(record)) = self.store().session(name) else { continue };
            let is_closed = matches!(record.state, SessionState::Squashed | SessionState::Dropped);
            if !is_closed || record.closed.is_none_or(|closed| closed > cutoff) {
                continue;
            }
            let Ok(old) = self.git().read_ref(&shadow_ref(name)) else { continue };
            // Someone may have put a commit of their own on the branch, which `doctor` reports.
            if old.is_some_and(|tip| Some(tip) != record.base && matches!(self.git().step_header(tip), Ok(None))) {
                continue;
            }
            if old.is_some() {
                update.move_ref(RefMove { name: shadow_ref(name), old, new: None, reason: None });
            }
            update.put_session(name, None)?;
            update.retire_name(name);
            expired.push((name.clone(), record));
        }
        if !dry_run && !expired.is_empty() {
            self.copy_meanwhile(&mut update)?;
            update.entries.trees = Some(self.store().layout().all_trees()?.iter().map(|tree| tree.tree_id()).collect());
            self.commit(update)?;
        }
        Ok(expired)
    }
}
