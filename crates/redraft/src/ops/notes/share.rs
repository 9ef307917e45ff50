//! Carries notes between clones. Neither side's note is ever lost.

use redraft_store::{Git, Oid, RefMove, Update};

use super::{AUTHORSHIP, REWRITES, authorship::Note, rewrites};
use crate::{
    base::{Call, Code, Error, Result},
    ops::committed,
};

/// The refs to fetch.
pub(crate) const REFS: [&str; 2] = [AUTHORSHIP, REWRITES];

/// The notes of both, unless ours has all.
fn merge(git: &Git, name: &str, ours: Option<Oid>, theirs: Oid) -> Result<Option<Oid>> {
    let mut notes = Vec::new();
    for (key, text) in git.notes_since(ours, theirs)? {
        let merged = match git.note(ours, &key)? {
            None => Some(text),
            Some(here) if name == REWRITES => Some(rewrites::merged(&here, &text)),
            Some(here) => Note::parse(&text).and_then(|note| note.added_to(Some(&here))),
        };
        notes.extend(merged.map(|text| (key, text)));
    }
    Ok(match ours {
        Some(ours) if git.is_ancestor(theirs, ours)? => None,
        Some(ours) if !git.is_ancestor(ours, theirs)? => Some(git.write_notes(Some(ours), Some(theirs), &notes)?),
        _ => Some(theirs),
    })
}

/// Adds the notes among the remote's refs to those here. Gives whether there were new ones.
pub(crate) fn merge_fetched(call: &Call, offered: &[(String, Oid)]) -> Result<bool> {
    let (opened, mut update, mut has_new) = (call.open()?, Update::default(), false);
    for (name, theirs) in offered.iter().filter(|it| REFS.contains(&it.0.as_str())) {
        let old = opened.git().read_ref(name)?;
        if let new @ Some(_) = merge(opened.git(), name, old, *theirs)? {
            update.move_ref(RefMove { name: name.clone(), old, new, reason: None });
            has_new = true;
        }
    }
    has_new.then(|| opened.commit(update)).transpose()?;
    Ok(has_new)
}

/// Pushes the notes, with those that the remote has. Gives how many commits they are about.
pub(crate) fn publish(call: &Call, remote: &str) -> Result<usize> {
    committed::refresh_all(call);
    if !call.dry_run {
        merge_fetched(call, &call.store().git()?.fetch(remote, &REFS)?)?;
    }
    let git = call.store().git()?;
    for name in REFS.into_iter().filter(|_| !call.dry_run) {
        if git.read_ref(name)?.map(|tip| git.push(remote, tip, name)).transpose()? == Some(false) {
            return Err(Error::new(Code::Busy, "someone else has just published notes", "Publish again."));
        }
    }
    git.read_ref(AUTHORSHIP)?.map_or(Ok(0), |tip| Ok(git.notes_since(None, tip)?.len()))
}
