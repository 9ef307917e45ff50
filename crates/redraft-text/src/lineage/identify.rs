//! Gives each line of a new version its identity: a line that is there already, one that comes back, or a new one.

use foldhash::{HashMap, HashSet};

use super::{
    align::{Alignment, Relation, returning},
    commas::is_item,
    outline,
    text::Text,
    weave::{Hunk, Id, Line, Weave},
};

/// How many lines that are gone are looked at on each side of new ones, beyond twice their number.
const REACH: usize = 300;
/// How many of the latest removals are tried one by one, before all are tried together.
const REMOVALS: usize = 4;

/// Which lines that are gone may come back.
pub(super) struct Revival<'a> {
    pub may_return: &'a dyn Fn(&Line) -> bool,
    /// Whether any equal line will do. Otherwise the session's lines come back only as whole hunks.
    pub is_expected: bool,
}

/// A version's lines, and how they differ from those that it was aligned with.
pub(super) struct Identified {
    pub ids: Vec<Id>,
    pub hunks: Vec<Hunk>,
    /// The same lines, with those that they replace in front of them.
    pub with_replaced: Vec<Id>,
}

impl Weave {
    /// Adds the lines that are new. With no `version`, they are a target's.
    pub fn identify(
        &mut self,
        (old, texts): (&[Id], &[Text]),
        alignment: &Alignment,
        mut ids: Vec<Option<Id>>,
        version: Option<usize>,
    ) -> Identified {
        let first_new = self.lines.len();
        self.lines.reserve(ids.iter().filter(|id| id.is_none()).count());
        for (id, text) in ids.iter_mut().zip(texts).filter(|(id, _)| id.is_none()) {
            *id = Some(self.lines.len());
            self.lines.push(Line::new(self.lines.len(), text.clone(), version));
        }
        let ids: Vec<Id> = ids.into_iter().flatten().collect();
        let echoes: HashMap<_, _> = alignment.echoes.iter().copied().collect();
        let (mut hunks, mut replaced) = (Vec::new(), HashMap::default());
        for found in &alignment.hunks {
            let removed: Vec<_> = found.old.iter().map(|at| old[*at]).collect();
            let added: Vec<_> = found.new.iter().map(|at| ids[*at]).collect();
            let depth = |ids: &[Id]| ids.iter().find(|id| !self.is_blank(**id)).map(|id| self.lines[*id].text.depth());
            let is_heir = found.relation != Relation::Replaced;
            if let (Some(&first), Some(&heir)) = (removed.first(), added.first())
                && added.iter().all(|id| *id >= first_new)
                && (is_heir || depth(&removed) == depth(&added))
            {
                removed.iter().for_each(|id| self.lines[*id].heir = Some(heir));
                if is_heir {
                    (self.lines[heir].kin, self.lines[heir].parents) =
                        (self.lines[first].kin, self.lines[first].parents.clone());
                }
                replaced.insert(heir, removed.clone());
            }
            let echoes = found.old.iter().filter_map(|at| Some(ids[*echoes.get(at)?])).collect();
            hunks.push(Hunk {
                version: version.unwrap_or(usize::MAX),
                removed,
                added,
                echoes,
                relation: found.relation,
            });
        }
        let mut with_replaced = Vec::with_capacity(ids.len());
        for id in &ids {
            if *id >= first_new {
                with_replaced.extend(replaced.remove(id).into_iter().flatten());
            }
            with_replaced.push(*id);
        }
        self.note_blocks(&ids[alignment.window.clone()], &texts[alignment.window.clone()]);
        Identified { ids, hunks, with_replaced }
    }

    fn note_blocks(&mut self, ids: &[Id], texts: &[Text]) {
        let (parents, mut is_bare) = (outline::parents(texts), vec![true; ids.len()]);
        for (at, parent) in parents.into_iter().enumerate() {
            if let Some(parent) = parent.filter(|parent| texts[*parent].width < texts[at].width) {
                is_bare[parent] = false;
            }
            let kin = parent.map(|parent| self.lines[ids[parent]].kin);
            let known = &mut self.lines[ids[at]].parents;
            if known.last() != Some(&kin) {
                known.retain(|known| *known != kin);
                known.push(kin);
            }
        }
        let items: Vec<_> = ids.iter().zip(texts).filter(|(_, text)| is_item(text)).collect();
        items.windows(2).for_each(|pair| self.lines[*pair[0].0].commas.note(pair[0].1, pair[1].1));
        ids.iter().zip(is_bare).for_each(|(id, is_bare)| self.lines[*id].was_bare |= is_bare);
    }

    /// Fills in those of `ids` that bring back lines which once stood in the same place and are not among `old`.
    pub fn revive(
        &self,
        (old, texts): (&[Id], &[Text]),
        alignment: &Alignment,
        ids: &mut [Option<Id>],
        revival: &Revival<'_>,
    ) {
        if self.order.len() == old.len() || ids.iter().all(Option::is_some) {
            return;
        }
        let mut is_new: Vec<_> = ids.iter().map(Option::is_none).collect();
        let wrapped = alignment.hunks.iter().filter(|hunk| hunk.relation == Relation::Rewrapped);
        wrapped.flat_map(|hunk| &hunk.new).for_each(|at| is_new[*at] = revival.is_expected);
        let (kept, mut taken): (HashSet<_>, HashSet<_>) =
            (ids.iter().flatten().copied().collect(), old.iter().copied().collect());
        let is_edge = |id: &Id| kept.contains(id) && !self.is_blank(*id);
        let places = std::cell::OnceCell::<HashMap<Id, usize>>::new();
        let place = |id: Id| match alignment.hunks.len() {
            ..8 => self.order.iter().position(|other| *other == id),
            _ => places
                .get_or_init(|| self.order.iter().enumerate().map(|(at, id)| (*id, at)).collect())
                .get(&id)
                .copied(),
        };
        let mut start = 0;
        for run in is_new.chunk_by(|a, b| a == b) {
            let lines = start..start + run.len();
            start = lines.end;
            if !run[0] {
                continue;
            }
            let from = ids[..lines.start].iter().rev().flatten().find(|id| is_edge(id)).and_then(|id| place(*id));
            let to = ids[lines.end..].iter().flatten().find(|id| is_edge(id)).and_then(|id| place(*id));
            let (reach, is_open) = (REACH + 2 * lines.len(), |at: &usize| !is_edge(&self.order[*at]));
            let mut near: Vec<_> =
                (from.map_or(0, |from| from + 1)..self.order.len()).take_while(is_open).take(reach).collect();
            near.extend((0..to.unwrap_or(self.order.len())).rev().take_while(is_open).take(reach));
            near.sort_unstable();
            near.dedup();
            let may_return = |id: &Id| {
                !taken.contains(id) && self.lines[*id].born.is_some() && (revival.may_return)(&self.lines[*id])
            };
            let gone: Vec<_> = near.into_iter().map(|at| self.order[at]).filter(may_return).collect();
            self.revive_run(&gone, &texts[lines.clone()], &mut ids[lines.clone()], revival);
            taken.extend(ids[lines].iter().flatten());
        }
    }

    fn revive_run(&self, gone: &[Id], texts: &[Text], ids: &mut [Option<Id>], revival: &Revival<'_>) {
        let keys: HashSet<_> = texts.iter().map(|text| text.key).collect();
        let removed_in = |id: &Id| self.lines[*id].death().map(|(death, _)| death.version);
        let mut removals: Vec<_> =
            gone.iter().filter(|id| keys.contains(&self.lines[**id].text.key)).map(removed_in).collect();
        removals.sort_unstable();
        removals.dedup();
        let together = (removals.len() > 1).then_some(None);
        for removal in removals.into_iter().rev().take(REMOVALS).map(Some).chain(together) {
            let used: HashSet<_> = ids.iter().flatten().copied().collect();
            let is_offered = |id: &Id| !used.contains(id) && removal.is_none_or(|removal| removed_in(id) == removal);
            let olds: Vec<_> = gone.iter().copied().filter(is_offered).collect();
            let news: Vec<_> = (0..ids.len()).filter(|at| ids[*at].is_none()).collect();
            let found = returning(
                &self.texts_in(&olds, usize::MAX),
                &news.iter().map(|at| texts[*at].clone()).collect::<Vec<_>>(),
            );
            let mut pairs: Vec<_> = news.iter().zip(found).filter_map(|(new, old)| Some((*new, olds[old?]))).collect();
            let is_whole_run = pairs.len() == ids.len();
            if !revival.is_expected {
                let back: HashSet<_> = pairs.iter().map(|pair| pair.1).collect();
                let mut is_whole = HashMap::default();
                let whole =
                    |hunk: usize| self.hunks[hunk].removed.iter().all(|id| back.contains(id) || self.is_blank(*id));
                pairs.retain(|(_, id)| {
                    let (is_own, death) = (self.writer(*id).1, self.lines[*id].death());
                    !is_own || death.is_some_and(|(_, hunk)| *is_whole.entry(hunk).or_insert_with(|| whole(hunk)))
                });
            }
            let says_enough =
                |(_, id): &(usize, Id)| self.lines[*id].text.words > 0 || revival.is_expected && !self.is_blank(*id);
            if is_whole_run || pairs.iter().any(says_enough) {
                pairs.into_iter().for_each(|(new, id)| ids[new] = Some(id));
            }
        }
    }
}
