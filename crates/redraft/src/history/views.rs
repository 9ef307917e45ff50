//! The version of each file that an agent's tool last read or wrote.
//!
//! A read leaves a note. A write is known from its step, so no crash can part the two. The later of them counts.

use std::{collections::HashMap, ops::Range, sync::PoisonError};

use redraft_store::{Content, Oid, Reader, RepoPath, Stamp, Update, Version};

use super::{StoredSession, name_to_write};
use crate::base::{Call, Result};

/// The cache of a session's writes is renewed once it is this many steps behind.
const STEPS_UNCACHED: usize = 64;
const PRIVATE_READS: usize = 64;

/// For each file, the update in which a tool last wrote it and the version that it left.
type Writes = HashMap<String, (u64, Option<Version>)>;

fn note_file(call: &Call, session: &str, path: &RepoPath) -> String {
    format!("seen/{session}/{}", call.store().layout().name_for(path))
}

/// What the sessions that had this name before wrote.
fn earlier_file(session: &str) -> String {
    format!("written/{session}")
}

/// Taken before a file is read, so that a write which comes in between outranks the note.
pub(crate) fn stamp(call: &Call) -> Result<Option<Stamp>> {
    let is_noted = call.tracks_views && !call.dry_run;
    Ok(is_noted.then(|| call.store().ledger()).transpose()?.map(|ledger| Stamp::after(ledger.sequence)))
}

pub(crate) fn note_read(call: &Call, path: &RepoPath, version: Version, stamp: Option<Stamp>) {
    let Some((stamp, Ok(session))) = stamp.map(|stamp| (stamp, name_to_write(call, None))) else { return };
    let (file, has_place) = (note_file(call, &session, path), call.repo.has_place_for_notes());
    let mut unsaved = call.repo.unsaved_views.lock().unwrap_or_else(PoisonError::into_inner);
    if has_place {
        unsaved.remove(&file);
        call.store().remember_stamped(&file, &version, stamp);
    } else {
        unsaved.insert(file, (Some(version), stamp));
    }
}

fn parts_file(call: &Call, path: &RepoPath) -> Option<String> {
    name_to_write(call, None).ok().map(|session| note_file(call, &session, path) + "-parts")
}

/// The lines of this version that the session's tools were shown, if they have only seen it in pages.
pub(crate) fn parts_seen(call: &Call, path: &RepoPath, version: Version) -> Option<Vec<Range<usize>>> {
    let (seen, parts): (Version, _) = call.store().recall(&parts_file(call, path)?)?;
    (seen == version).then_some(parts)
}

/// Comes before [`note_read`]. Without `part`, all was shown.
pub(crate) fn note_part(call: &Call, path: &RepoPath, version: Version, part: Option<Range<usize>>) {
    let Some(file) = parts_file(call, path).filter(|_| call.tracks_views && !call.dry_run) else { return };
    let known = parts_seen(call, path, version);
    let is_first = || part.is_some() && last_seen(call, path).is_ok_and(|seen| seen != Some(version));
    if (known.is_some() || is_first()) && call.repo.has_place_for_notes() {
        let parts: Vec<_> = known.into_iter().flatten().chain([part.unwrap_or(0..usize::MAX)]).collect();
        call.store().remember(&file, &(version, parts));
    }
}

fn private_reads_file(call: &Call) -> Option<String> {
    name_to_write(call, None).ok().map(|session| format!("seen/{session}/private"))
}

/// The private files that the session has been shown, the latest first.
pub(crate) fn private_reads(call: &Call) -> Vec<RepoPath> {
    private_reads_file(call).and_then(|file| call.store().recall(&file)).unwrap_or_default()
}

pub(crate) fn note_private_read(call: &Call, path: &RepoPath) {
    let known = private_reads(call);
    if let Some(file) =
        private_reads_file(call).filter(|_| !known.contains(path) && !call.dry_run && call.repo.has_place_for_notes())
    {
        call.store().remember(&file, &[path].into_iter().chain(&known).take(PRIVATE_READS).collect::<Vec<_>>());
    }
}

/// The version of `path` that the session's tools last saw, if they saw a file there.
pub(crate) fn last_seen(call: &Call, path: &RepoPath) -> Result<Option<Version>> {
    let (store, session) = (call.store(), name_to_write(call, None)?);
    let file = note_file(call, &session, path);
    let unsaved = call.repo.unsaved_views.lock().unwrap_or_else(PoisonError::into_inner).get(&file).copied();
    let read = unsaved.or_else(|| store.recall_stamped(&file)).map(|(version, stamp)| (stamp.sequence, version));
    let mut written = None;
    if store.has_state() && store.has_repository() {
        let reader = call.read()?;
        if let Some(stored) = StoredSession::load(store, reader.git(), &session)? {
            written = writes(&reader, &stored, !call.dry_run)?.remove(&store.layout().name_for(path));
        }
    }
    Ok(written.into_iter().chain(read).max_by_key(|(sequence, _)| *sequence).and_then(|(_, version)| version))
}

fn writes(reader: &Reader<'_>, stored: &StoredSession, may_cache: bool) -> Result<Writes> {
    let (store, cache_file) = (reader.store(), format!("writes/{}", stored.record.id));
    let mut cache: Option<(Option<Oid>, Writes)> = store.recall_sealed(&cache_file);
    let (mut newer, mut older, mut walked) = (Writes::new(), None, 0);
    for step in reader.history(&stored.record, stored.tip)? {
        let step = step?;
        older = cache.take_if(|(tip, _)| *tip == step.commit).map(|(_, writes)| writes);
        if older.is_some() {
            break;
        }
        for change in step.changes.iter().filter(|_| step.seen) {
            let version = change.after.content().and_then(Content::version);
            newer.entry(store.layout().name_for(&change.path)).or_insert((step.sequence, version));
        }
        walked += 1;
    }
    let mut all = older
        .map_or_else(|| store.read_json(&earlier_file(&stored.name)), |older| Ok(Some(older)))?
        .unwrap_or_default();
    all.extend(newer);
    if walked > STEPS_UNCACHED && may_cache {
        store.remember_sealed(&cache_file, &(stored.tip, &all));
    }
    Ok(all)
}

/// An agent outlives a squash, so what a closed session's tools wrote passes to the next one of its name.
pub(super) fn hand_on(reader: &Reader<'_>, closed: &StoredSession, update: &mut Update) -> Result<()> {
    // A session may have been dropped because it is damaged.
    let writes = writes(reader, closed, false).unwrap_or_default();
    if !writes.is_empty() {
        update.put_stamped(earlier_file(&closed.name), &writes)?;
    }
    Ok(())
}
