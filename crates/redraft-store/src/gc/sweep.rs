//! Removes the files of the state directory that nothing needs any more. All of it runs under the lock.

use std::collections::HashSet;

use bstr::ByteSlice;
use serde::Deserialize;

use super::{DAY, Sessions, Tally, now};
use crate::{
    ConfinedPath, Effect, Error, Lifetime, Locked, Oid, Result, STATE_FILES, SessionRecord, SessionState, Snapshot,
    Step, Store, Version, error::Context, saved::private_name, shadow_ref,
};

/// How long a request id is remembered.
const RECEIPT_DAYS: i64 = 7;

struct Sweep<'a> {
    locked: &'a Locked<'a>,
    store: &'a Store,
    expired: &'a Sessions,
    /// A file that belongs to no session goes if it was written before this.
    stale: i64,
    /// Sessions that were closed by this time expire.
    cutoff: i64,
    /// The sessions that stay, with their records and tips.
    staying: Vec<(String, Option<SessionRecord>, Option<Oid>)>,
    /// The files to remove.
    needless: Vec<String>,
    /// The files that stay, and may name private versions.
    roots: Vec<String>,
}

impl Locked<'_> {
    /// In a dry run, the `expired` sessions are still there.
    pub(super) fn sweep(&self, expired: &Sessions, cutoff: i64, dry_run: bool, tally: &mut Tally) -> Result<()> {
        let store = self.store();
        // A session's notes begin before its first step does.
        let stale = cutoff.min(now() - DAY);
        let mut sweep = Sweep {
            locked: self,
            store,
            expired,
            stale,
            cutoff,
            staying: Vec::new(),
            needless: Vec::new(),
            roots: Vec::new(),
        };
        let private = match sweep.survey().and_then(|()| sweep.needless_versions()) {
            Ok(private) => private,
            Err(error) => {
                let cause = error.message.trim_end_matches("; nothing was changed");
                tally.warnings.push(format!("all private data was kept, because the store is damaged: {cause}"));
                return Ok(());
            }
        };
        tally.private = private.len();
        if dry_run {
            return Ok(());
        }
        if !private.is_empty() {
            sweep.needless.extend(sweep.files_in("scans")?);
        }
        for path in sweep.needless.iter().rev().map(|name| store.state_path(name)) {
            if !path.is_dir() {
                store.remove(&path)?;
            }
        }
        for dir in sweep.needless.iter().map(|name| store.state_path(name)).filter(|path| path.is_dir()) {
            // It stays if it is not empty.
            let _ = store.apply(Effect::RemoveDir(&ConfinedPath::trusted(&dir)));
        }
        if sweep.needless.iter().any(|name| name.starts_with("prompts/")) && store.ledger()?.sequence > 0 {
            store.blank_records()?;
        }
        if !private.is_empty() {
            // A power cut must not bring back anything that names a version which is gone.
            let folders = ["scans", "requests", "observing", "steps"].map(|name| store.state_path(name));
            store.sync(folders.into_iter().chain(store.journal_files()))?;
        }
        private.iter().try_for_each(|version| store.remove(&store.state_path(&private_name(*version))))
    }
}

fn base_name(file: &str) -> &str {
    file.rsplit('/').next().unwrap_or(file)
}

impl Sweep<'_> {
    fn files_in(&self, folder: &str) -> Result<Vec<String>> {
        Ok(self.store.list_state(folder)?.iter().map(|name| format!("{folder}/{name}")).collect())
    }

    fn is_staying(&self, name: &str) -> bool {
        self.staying.iter().any(|(staying, ..)| staying == name)
    }

    fn is_stale(&self, file: &str) -> bool {
        self.store.written(file) < self.stale
    }

    fn survey(&mut self) -> Result<()> {
        let (store, git) = (self.store, self.locked.git());
        let gone: HashSet<&str> = self.expired.iter().map(|(_, record)| record.id.as_str()).collect();
        for name in store.session_names(git)? {
            let (record, tip) = (store.session(&name)?, git.read_ref(&shadow_ref(&name))?);
            if !record.as_ref().is_some_and(|record| gone.contains(record.id.as_str())) {
                self.staying.push((name, record, tip));
            }
        }
        let mut ids: HashSet<String> = self.staying.iter().filter_map(|it| Some(it.1.as_ref()?.id.clone())).collect();
        // A branch without a record goes by its tip, and its old log may be all that is left of an open session.
        let bare: HashSet<Oid> = self.staying.iter().filter(|it| it.1.is_none()).filter_map(|it| it.2).collect();
        ids.extend(bare.iter().map(Oid::to_string));

        let (mut turns, mut gone_turns, mut gone_commits) = (HashSet::new(), HashSet::new(), HashSet::new());
        let mut commits = HashSet::new();
        let prompt_of = |turn: &String| Version::name_for(turn.as_bytes());
        for file in self.files_in("steps")? {
            let (id, steps) = (base_name(&file), store.recall_all::<Step>(&file)?);
            let prompts = steps.iter().filter_map(|step| step.turn.as_ref().map(prompt_of));
            let has_branch = steps.iter().any(|step| step.commit.is_some_and(|commit| bare.contains(&commit)));
            if ids.contains(id) || has_branch || !(gone.contains(id) || self.is_stale(&file)) {
                turns.extend(prompts);
                commits.extend(steps.iter().filter_map(|step| step.commit));
                ids.insert(id.into());
                self.roots.push(file);
            } else {
                gone_turns.extend(prompts);
                gone_commits.extend(steps.iter().filter_map(|step| step.commit));
                self.needless.push(file);
            }
        }
        for file in self.files_in("open-turns")?.iter().filter(|file| !self.is_needless_note(base_name(file), file)) {
            turns.extend(store.recall::<String>(&file.replacen("open-", "", 1)).as_ref().map(prompt_of));
        }
        let is_migrated = store.ledger()?.sequence > 0;
        // The logs have been seen to, and the other lifetimes have surveys of their own.
        let skipped = [Lifetime::Kept, Lifetime::Named, Lifetime::Request, Lifetime::Observation];
        for row in STATE_FILES.iter().skip(1).filter(|row| !skipped.contains(&row.lifetime)) {
            for file in store.files_of(row)? {
                let owner = file[row.prefix.len()..].split('/').next().unwrap_or_default();
                let is_needless = match row.lifetime {
                    Lifetime::SessionId => !ids.contains(owner) && (gone.contains(owner) || self.is_stale(&file)),
                    Lifetime::SessionName if store.state_path(&file).is_dir() => !self.is_staying(owner),
                    Lifetime::SessionName => self.is_needless_note(owner, &file),
                    Lifetime::Turn => {
                        !turns.contains(owner) && (gone_turns.contains(owner) || store.written(&file) <= self.cutoff)
                    }
                    Lifetime::Proposal => store.written(&file) < now() - crate::PROPOSAL_DAYS * DAY,
                    Lifetime::Process => !store.is_held(&file)?,
                    Lifetime::Format1 => is_migrated,
                    Lifetime::Kept | Lifetime::Named | Lifetime::Request | Lifetime::Observation => false,
                };
                self.needless.extend(is_needless.then_some(file));
            }
        }
        // Two sessions that make the same edit in the same second have the same commit.
        self.survey_receipts(&(&gone_commits - &commits))?;
        self.survey_observations()
    }

    /// Whether a file that is kept under a session's name is left from a session that is gone.
    fn is_needless_note(&self, session: &str, file: &str) -> bool {
        let closed = self.expired.iter().find(|(name, _)| name == session).and_then(|(_, record)| record.closed);
        let is_from_then = |closed| self.store.written(file) <= closed;
        !self.is_staying(session) && (closed.is_some_and(is_from_then) || self.is_stale(file))
    }

    fn survey_receipts(&mut self, gone_commits: &HashSet<Oid>) -> Result<()> {
        #[derive(Deserialize)]
        struct Receipt {
            step: Option<Step>,
        }
        let oldest = now() - RECEIPT_DAYS * DAY;
        for file in self.files_in("requests")? {
            let is_needless = self.store.written(&file) < oldest || {
                let commit = self.store.read_json::<Receipt>(&file)?.and_then(|receipt| receipt.step?.commit);
                commit.is_some_and(|commit| gone_commits.contains(&commit))
            };
            if is_needless { &mut self.needless } else { &mut self.roots }.push(file);
        }
        Ok(())
    }

    fn survey_observations(&mut self) -> Result<()> {
        #[derive(Deserialize)]
        struct OpenObservation {
            snapshot: Snapshot,
        }
        let files = self.files_in("observing")?;
        for file in &files {
            match file.strip_suffix(".meanwhile") {
                Some(owner) if !files.iter().any(|file| file == owner) => self.needless.push(file.clone()),
                Some(_) => self.roots.push(file.clone()),
                None => {
                    let table =
                        self.store.read_json::<OpenObservation>(file)?.and_then(|pending| pending.snapshot.table);
                    self.roots.extend(table.map(private_name).into_iter().chain([file.clone()]));
                }
            }
        }
        Ok(())
    }

    /// The private versions that no root names.
    fn needless_versions(&self) -> Result<HashSet<Version>> {
        let names = self.store.list_state("private")?;
        let mut versions: HashSet<Version> = names.iter().filter_map(|name| name.parse().ok()).collect();
        for root in &self.roots {
            if versions.is_empty() {
                break;
            }
            let missing = || std::io::Error::from(std::io::ErrorKind::NotFound);
            let bytes = self.store.read_state(root)?.ok_or_else(missing).or_corrupt(root)?;
            if root.starts_with("private/") && base_name(root).parse() != Ok(Version::of(&bytes)) {
                return Err(Error::corrupt(format!("{root} does not match its hash")));
            }
            // Whatever looks like a version counts, so that a torn line or an unknown field keeps what it names.
            let words = bytes.split(|byte| !byte.is_ascii_hexdigit()).filter(|word| word.len() == 64);
            words.filter_map(|word| word.to_str().ok()?.parse().ok()).for_each(|it: Version| _ = versions.remove(&it));
        }
        if !versions.is_empty() {
            self.check_logs()?;
        }
        Ok(versions)
    }

    /// Refuses if a step has private versions and has lost the line that names them.
    fn check_logs(&self) -> Result<()> {
        for (name, record, tip) in &self.staying {
            let Some(record) = record.as_ref().filter(|record| record.state != SessionState::Fetched) else { continue };
            for step in self.locked.history(record, *tip)? {
                // A session that was fetched and then closed never had its private versions here.
                if step?.incomplete && record.source.is_none() {
                    return Err(Error::corrupt(format!("the step log of session {name} lacks a step")));
                }
            }
        }
        Ok(())
    }
}
