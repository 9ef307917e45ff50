//! Finds where a target has each of the session's files, whoever has moved it.

use std::collections::HashSet;

use redraft_store::{Blob, Oid, RepoPath};

use crate::{base::Result, history::Chain, ops::survey::Survey};

/// Where the target has a file, if anywhere, and where the file is to land.
pub(crate) struct Place {
    pub from: Option<RepoPath>,
    pub to: RepoPath,
    /// The name that the session moved it from, if the target has the file under both.
    pub left: Option<RepoPath>,
}

pub(crate) fn places(survey: &Survey<'_>, chains: &[Chain<'_>], target: Oid) -> Result<Vec<Place>> {
    let (base, mut taken) = (survey.base()?, HashSet::new());
    let mut places: Vec<_> =
        chains.iter().map(|chain| Place { from: None, to: chain.path().clone(), left: None }).collect();
    // A file of the base has the first right to its name.
    let (firsts, later): (Vec<_>, Vec<_>) = chains.iter().zip(&mut places).partition(|(chain, _)| chain.trail.is_first);
    for (chain, place) in firsts.into_iter().chain(later) {
        let start = &*chain.versions[0].path;
        let at_start = survey.entry(target, start)?;
        let is_at_start = chain.trail.is_first && !at_start.is_absent();
        let mut names: Vec<_> = chain.versions.iter().rev().map(|version| &*version.path).collect();
        names.dedup();
        for name in names.into_iter().filter(|name| !(taken.contains(*name) || is_at_start && *name == start)) {
            let entry = survey.entry(target, name)?;
            let is_its_own = !is_at_start
                || chain.versions.iter().any(|it| *it.path == *name && it.entry().as_ref() == Some(&entry));
            if place.from.is_none() && !entry.is_absent() && entry != survey.entry(base, name)? && is_its_own {
                place.from = Some(name.clone());
            }
        }
        if !is_at_start && place.from.is_none() && chain.trail.is_first && chain.versions[0].exists() {
            place.from = survey.renamed_in(target, start)?.filter(|name| !taken.contains(name));
        } else if is_at_start && place.from.is_none() {
            place.from = Some(start.clone());
        } else if is_at_start && chain.own_name().is_some() && at_start == survey.entry(base, start)? {
            place.left = Some(start.clone());
        }
        taken.extend(place.from.iter().chain(&place.left).cloned());
        let is_moved_on = place.from.as_ref() == Some(chain.path());
        if let Some(name) = chain.own_name().filter(|_| !is_moved_on).or(place.from.as_ref()) {
            place.to = name.clone();
        }
    }
    Ok(places)
}

impl Survey<'_> {
    /// Has what the tree `committed` holds of these chains count as nobody's work.
    pub fn settle(&self, chains: &mut [Chain<'_>], committed: Oid) -> Result<()> {
        let base = self.base()?;
        let places = if committed == base { Vec::new() } else { places(self, chains, committed)? };
        for (chain, Place { from, left, .. }) in chains.iter_mut().zip(places) {
            let entry = from.as_ref().map_or(Ok(Blob::Absent), |from| self.entry(committed, from))?;
            let start = chain.versions[0].path.clone().into_owned();
            let at_base = if chain.trail.is_first { self.entry(base, &start)? } else { Blob::Absent };
            if left.is_none() && (entry != at_base || from.as_ref().is_some_and(|from| *from != start)) {
                // A file that someone has renamed is the same file.
                let name = from.filter(|from| chain.versions.iter().any(|version| *version.path == *from));
                chain.settle(&name.unwrap_or_else(|| chain.path().clone()), &entry)?;
            }
        }
        Ok(())
    }
}
