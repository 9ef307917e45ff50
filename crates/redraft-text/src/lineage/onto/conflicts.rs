//! Finds the session's changes that cannot land as they are.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::{Landing, is_own};
use crate::lineage::{
    align::Relation,
    view::View,
    weave::{Event, Id},
};

impl Landing<'_> {
    /// The session's lines that others have reworded, by the hunk that did so, unless the target has that.
    pub(super) fn reworded(&self) -> BTreeMap<usize, Vec<Id>> {
        let (weave, passes) = (self.weave, |id, _: &Event| !self.is_removed(id));
        let on_disk = weave.leads_to(|id| weave.lines[id].is_live() && !self.has[id], &passes);
        let in_target = weave.leads_to(|id| self.has[id], &passes);
        let mut found = BTreeMap::<_, Vec<_>>::new();
        for id in (0..weave.lines.len()).filter(|id| self.is_new[*id] && !self.stands(*id) && !self.is_removed(*id)) {
            let hunk = weave.lines[id].death().map(|death| death.1).filter(|hunk| on_disk[*hunk] && !in_target[*hunk]);
            hunk.into_iter().for_each(|hunk| found.entry(hunk).or_default().push(id));
        }
        found.retain(|_, ids| !ids.iter().all(|id| weave.is_blank(*id)));
        found
    }

    pub(super) fn find_conflicts(&self, view: &mut View<'_>, reworded: BTreeMap<usize, Vec<Id>>) {
        let weave = self.weave;
        let mut seeds = self.resting_on_others(view);
        seeds.extend(self.against_target(view));
        view.dispute(seeds, &is_own);
        view.check_blocks(&is_own);
        for (hunk, mut members) in reworded {
            let (theirs, hunks) = weave.successors(hunk, |id| weave.lines[id].is_live(), &|id, _| !self.is_removed(id));
            let displaced = hunks.iter().flat_map(|hunk| &weave.hunks[*hunk].removed);
            for &id in displaced.filter(|id| !weave.lines[**id].is_live() && view.shows(**id)).collect::<Vec<_>>() {
                view.other[id] = None;
                members.push(id);
            }
            theirs.iter().for_each(|id| view.other[*id] = Some(weave.lines[*id].text.clone()));
            // Where it may have been moved, the two sides differ by their place.
            view.moved.extend(hunks.iter().flat_map(|hunk| &weave.hunks[*hunk].echoes));
            view.disputes.push([members, theirs].concat());
        }
    }

    /// The session's changes to lines that the target lacks, because they are uncommitted or it has changed them too.
    fn resting_on_others(&self, view: &mut View<'_>) -> Vec<Vec<Id>> {
        let (weave, removed) = (self.weave, |id, _: &Event| self.is_removed(id));
        let lands = |view: &View<'_>, id| view.shows(id) && !self.has[id];
        let (leads, is_committed) =
            (weave.leads_to(|id| lands(view, id), &removed), weave.leads_to(|id| self.has[id], &removed));
        let mut found = Vec::new();
        for (index, hunk) in weave.hunks.iter().enumerate().filter(|(index, _)| !is_committed[*index]) {
            let is_missing = |id: &Id| {
                let is_its_end = weave.lines[*id].death().is_some_and(|death| death.1 == index);
                is_its_end
                    && self.is_removed(*id)
                    && !self.has[*id]
                    && !weave.writer(*id).1
                    && !self.is_new[*id]
                    && !weave.is_blank(*id)
            };
            let missing: Vec<_> = hunk.removed.iter().copied().filter(is_missing).collect();
            if missing.is_empty() {
                continue;
            }
            let forebears = self.forebears(&missing);
            let is_stale = |id: &Id| view.shows(*id) && self.has[*id] && !weave.lines[*id].is_live();
            let stale: Vec<_> = forebears.iter().copied().filter(is_stale).collect();
            let is_reworded = hunk.relation == Relation::Reworded;
            // A line of the session's that someone has mended is the session's to change again.
            let is_own_line = forebears.iter().any(|id| weave.writer(*id).1);
            let was_reworded = missing.iter().any(|id| weave.lines[*id].kin != *id);
            if !stale.is_empty() && (leads[index] || was_reworded) || leads[index] && is_reworded && !is_own_line {
                found.push((stale, weave.successors(index, |id| lands(view, id), &removed).0));
            } else if is_own_line {
                stale.iter().for_each(|id| view.result[*id] = None);
            }
        }
        for (stale, _) in &found {
            stale.iter().for_each(|id| view.result[*id] = None);
        }
        found.into_iter().map(|(stale, own)| [stale, own].concat()).collect()
    }

    /// The lines that others replaced in order to write `ids`, at any remove.
    fn forebears(&self, ids: &[Id]) -> Vec<Id> {
        let (mut found, mut seen, mut next) = (ids.to_vec(), HashSet::default(), 0);
        while let Some(&id) = found.get(next) {
            let birth = self.weave.lines[id].birth().filter(|_| !self.weave.writer(id).1 && !self.has[id]);
            let hunk = birth.and_then(Event::hunk).filter(|hunk| seen.insert(*hunk));
            found.extend(
                hunk.iter().flat_map(|hunk| &self.weave.hunks[*hunk].removed).filter(|id| !self.weave.is_blank(**id)),
            );
            next += 1;
        }
        found.split_off(ids.len())
    }

    /// Where the target has lines of its own in place of, or in the same place as, the session's changes.
    fn against_target(&self, view: &mut View<'_>) -> Vec<Vec<Id>> {
        let (weave, target) = (self.weave, self.target);
        let lands = |view: &View<'_>, id: Id| view.shows(id) && !self.has[id] && !weave.is_blank(id);
        let is_committed = weave.leads_to(|id| self.has[id], &|id, _| self.is_removed(id));
        let (mut seeds, mut inserted) = (Vec::<Vec<Id>>::new(), HashSet::<Id>::default());
        for hunk in target.found.hunks.iter().filter(|hunk| hunk.added.iter().any(|id| target.is_its_own(*id))) {
            let mut own = Vec::new();
            for &id in hunk.removed.iter().filter(|id| !weave.is_blank(**id)) {
                match weave.lines[id].death() {
                    Some((_, by)) if self.is_removed(id) && !is_committed[by] => {
                        own.extend(weave.successors(by, |id| lands(view, id), &|id, _| self.is_removed(id)).0);
                        own.push(id);
                    }
                    _ => own.extend(lands(view, id).then_some(id)),
                }
            }
            if !own.is_empty() {
                seeds.push(
                    own.into_iter()
                        .chain(hunk.added.iter().copied().filter(|id| weave.lines[*id].born.is_none()))
                        .collect(),
                );
            } else if hunk.removed.iter().all(|id| weave.is_blank(*id)) {
                inserted.extend(&hunk.added);
            }
        }
        let is_insertion = |id: &Id| {
            let hunk = weave.lines[*id].birth().and_then(Event::hunk);
            lands(view, *id) && hunk.is_some_and(|hunk| weave.hunks[hunk].removed.iter().all(|id| weave.is_blank(*id)))
        };
        for stretch in view.order.split(|id| view.shows(*id) && self.has[*id] && weave.lines[*id].born.is_some()) {
            if stretch.iter().any(|id| inserted.contains(id) && target.is_its_own(*id))
                && stretch.iter().any(is_insertion)
            {
                seeds.push(stretch.iter().copied().filter(|id| view.shows(*id)).collect::<Vec<_>>());
            }
        }
        seeds.iter().flatten().filter(|id| weave.lines[**id].born.is_none()).for_each(|id| view.result[*id] = None);
        seeds
    }
}
