//! Finds where a target has each of the session's files, whoever has moved it.

use std::collections::HashSet;

use redraft_store::{Oid, RepoPath};

use crate::{base::Result, history::Chain, ops::survey::Survey};

/// Where the target has a file, if anywhere, and where the file is to land.
pub(super) struct Place {
    pub from: Option<RepoPath>,
    pub to: RepoPath,
    /// The name that the session moved it from, if the target has the file under both.
    pub left: Option<RepoPath>,
}

pub(super) fn places(survey: &Survey<'_>, chains: &[Chain<'_>], target: Oid) -> Result<Vec<Place>> {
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
