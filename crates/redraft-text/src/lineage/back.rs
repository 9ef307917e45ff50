//! The last version, with some events taken back.

use std::{collections::BTreeMap, ops::RangeInclusive};

use foldhash::{HashMap, HashSet};

use super::{
    align::Relation,
    order::{move_back, weave_in},
    text::Text,
    view::View,
    weave::{Choose, Event, Id, Line, Weave, What},
};

/// Which events count as never having happened.
struct Fates<'a> {
    weave: &'a Weave,
    taken: Choose<'a>,
    /// Other people's rewrappings that go too, since the words that they wrapped are no longer all there.
    dissolved: Vec<bool>,
    void: Vec<bool>,
}

/// Someone's change to lines that are to be taken back.
pub(super) struct Rewording {
    /// The lines as they were, and as they are now.
    pub own: Vec<Id>,
    pub theirs: Vec<Id>,
    /// What else their hunks removed.
    displaced: Vec<Id>,
}

impl<'a> Fates<'a> {
    fn new(weave: &'a Weave, taken: Choose<'a>) -> Self {
        let mut fates = Self { weave, taken, dissolved: vec![false; weave.hunks.len()], void: weave.void_hunks(taken) };
        let wraps = weave.hunks.iter().enumerate().filter(|(_, hunk)| hunk.relation == Relation::Rewrapped);
        let places = std::cell::LazyCell::new(|| weave.places());
        for (index, hunk) in wraps.filter(|(index, _)| !weave.is_chosen(*index, taken)) {
            let is_altered = |id: &Id| {
                let line = &weave.lines[*id];
                let was_there = line.is_in(hunk.version - 1);
                line.born.is_some_and(|born| born < hunk.version)
                    && fates.is_in(*id, hunk.version - 1, None) != was_there
                    || was_there && line.restylings().any(|(event, ..)| taken(*id, event))
            };
            fates.dissolved[index] = weave.span(&places, &hunk.removed).iter().any(is_altered);
        }
        if fates.dissolved.contains(&true) {
            fates.void =
                weave.void_hunks(&|id, event| taken(id, event) || event.hunk().is_some_and(|at| fates.dissolved[at]));
        }
        fates
    }

    fn drops(&self, id: Id, event: &Event) -> bool {
        let line = &self.weave.lines[id];
        let is_void = matches!(event.what, What::Removed(_))
            && event.repeats.or(event.hunk()).is_some_and(|hunk| self.void[hunk])
            && !line.is_live();
        ((self.taken)(id, event) || event.hunk().is_some_and(|hunk| self.dissolved[hunk])) && !is_void
    }

    /// Whether a line would be in `version` without the dropped events, and without the hunks of `spared`.
    fn is_in(&self, id: Id, version: usize, spared: Option<&[usize]>) -> bool {
        let line = &self.weave.lines[id];
        let mut turns = line.turns().take_while(|event| event.version <= version);
        let stands = |event: &Event| {
            !self.drops(id, event) && !spared.zip(event.hunk()).is_some_and(|(hunks, at)| hunks.contains(&at))
        };
        if line.born != Some(0) && !turns.next().is_some_and(stands) {
            return false;
        }
        while let Some(removal) = turns.next() {
            // A revival only cancels the removal before it.
            if !turns.next().is_some_and(stands) && stands(removal) {
                return false;
            }
        }
        true
    }

    /// A line's text, and the version whose style that is, unless it is the last.
    fn text(&self, id: Id) -> (Text, Option<usize>) {
        let line = &self.weave.lines[id];
        let (mut parts, mut era) = (line.text.parts(), line.death().map(|(death, _)| death.version - 1));
        let restylings: Vec<_> = line.restylings().filter(|(event, ..)| (self.taken)(id, event)).collect();
        for (event, before, after) in restylings.iter().rev() {
            let changed = (0..3).filter(|part| before.parts()[*part] != after.parts()[*part]);
            changed.for_each(|part| parts[part] = before.parts()[part]);
            era = if before.indent() == after.indent() { era } else { Some(event.version - 1) };
        }
        (if restylings.is_empty() { line.text.clone() } else { Text::from_parts(parts) }, era)
    }

    fn rewordings(&self, view: &View<'_>) -> Vec<Rewording> {
        let (weave, mut found) = (self.weave, BTreeMap::<_, Vec<_>>::new());
        let (shows, stands) = (|id| view.shows(id), |id, event: &Event| !self.drops(id, event));
        let leads = weave.leads_to(shows, &stands);
        for (id, line) in weave.lines.iter().enumerate().filter(|(id, _)| !weave.is_blank(*id)) {
            let Some((death, hunk)) = line.death().filter(|(death, hunk)| stands(id, death) && leads[*hunk]) else {
                continue;
            };
            if !self.is_in(id, death.version - 1, None) || self.text(id).0 != line.text {
                found.entry(hunk).or_default().push(id);
            }
        }
        let describe = |(hunk, own)| {
            let (theirs, hunks) = weave.successors(hunk, shows, &stands);
            let removed = hunks.iter().flat_map(|hunk| &weave.hunks[*hunk].removed).copied();
            Rewording {
                own,
                theirs,
                displaced: removed.filter(|id| self.is_in(*id, usize::MAX, Some(&hunks))).collect(),
            }
        };
        let mut found: Vec<_> = found.into_iter().map(describe).collect();
        for (index, hunk) in weave.hunks.iter().enumerate().filter(|(index, _)| weave.is_chosen(*index, self.taken)) {
            let is_revived = |id: &Id| weave.lines[*id].turns().count() > usize::from(weave.lines[*id].born != Some(0));
            let theirs: Vec<_> = weave.usurpers(index).into_iter().filter(is_revived).collect();
            if !theirs.is_empty() && hunk.removed.iter().any(|id| view.shows(*id) && view.is_changed(*id)) {
                found.push(Rewording { own: hunk.added.clone(), theirs, displaced: Vec::new() });
            }
        }
        found
    }

    /// Others' lines in the midst of a statement that loses the wrapping which they rest on.
    fn inside_wraps(&self, view: &View<'_>) -> Vec<Vec<Id>> {
        let (weave, places) = (self.weave, std::cell::LazyCell::new(|| self.weave.places()));
        let wraps = weave.hunks.iter().enumerate().filter(|(_, hunk)| hunk.relation == Relation::Rewrapped);
        let undone = wraps.filter(|(_, hunk)| hunk.removed.iter().any(|id| view.shows(*id) && view.is_changed(*id)));
        let is_altered = |index: usize, id: &Id| {
            let line = &weave.lines[*id];
            view.shows(*id)
                || weave.hunks[index].added.contains(id) && line.death().is_some_and(|it| !self.drops(*id, it.0))
        };
        let altered =
            undone.filter(|(index, hunk)| weave.span(&places, &hunk.added).iter().any(|id| is_altered(*index, id)));
        altered.map(|(_, hunk)| [&hunk.removed, weave.span(&places, &hunk.added)].concat()).collect()
    }
}

impl Weave {
    fn unmoved(&self, taken: Choose<'_>) -> BTreeMap<usize, HashMap<Id, Id>> {
        let mut moves = BTreeMap::<_, HashMap<_, _>>::new();
        let moved_in = |id: Id, version| self.lines[id].moves().any(|(event, _)| event.version == version);
        for (id, line) in self.lines.iter().enumerate() {
            let heads = line.parents.iter().flatten();
            for (event, ghost) in line.moves().collect::<Vec<_>>().into_iter().rev() {
                match taken(id, event) {
                    true => _ = moves.entry(event.version).or_default().insert(id, ghost),
                    // Whoever has moved it since has the last word, unless they moved the block around it.
                    false
                        if !heads
                            .clone()
                            .any(|head| moved_in(*head, event.version) && !moves_taken(self, *head, taken)) =>
                    {
                        break;
                    }
                    false => {}
                }
            }
        }
        moves
    }

    /// The last version without the `taken` events. Where those lines have been reworded since, the rewordings go
    /// too. It gives both, for each such place.
    pub fn without<'a>(&'a self, taken: Choose<'a>) -> (View<'a>, Vec<Rewording>) {
        let (fates, moves) = (Fates::new(self, taken), self.unmoved(taken));
        let moved = moves.values().flat_map(HashMap::keys).copied().collect();
        let arrange = move |stays: &dyn Fn(Id) -> bool| {
            moves.iter().rev().fold(self.order.clone(), |order, (&version, ghosts)| {
                let ghosts: HashMap<_, _> =
                    ghosts.iter().filter(|(id, _)| !stays(**id)).map(|(id, ghost)| (*id, *ghost)).collect();
                // The order as it was is exact, unless a later move has to stay.
                let later_stays = |(id, line): (Id, &Line)| {
                    line.moves().any(|(it, _)| it.version >= version && (stays(id) || !taken(id, it)))
                };
                if let Some((_, earlier)) = self.earlier_orders.iter().find(|it| it.0 == version)
                    && !self.lines.iter().enumerate().any(later_stays)
                {
                    return weave_in(&self.lines, earlier, &order, |id| ghosts.contains_key(&id), |_| false);
                }
                let is_anchor = |id: Id| {
                    let line = &self.lines[id];
                    let is_moved_since = line.moves().any(|(event, _)| event.version > version && !taken(id, event));
                    line.is_in(version - 1) && !is_moved_since
                };
                move_back(&self.lines, &order, &ghosts, is_anchor)
            })
        };
        let mut view = View::new(self, self.live.clone(), &self.texts_in(&self.live, usize::MAX), Box::new(arrange));
        view.moved = moved;
        let mut eras = HashMap::default();
        let mut show = |view: &mut View<'_>, id: Id| {
            let (text, era) = fates.text(id);
            view.result[id] = Some(text);
            eras.extend(era.map(|era| (id, era)));
        };
        for id in (0..self.lines.len()).filter(|id| !self.lines[*id].events.is_empty()) {
            if fates.is_in(id, usize::MAX, None) { show(&mut view, id) } else { view.result[id] = None }
        }
        let (mut seeds, mut reworded) = (Vec::new(), Vec::new());
        for Rewording { own, theirs, displaced } in fates.rewordings(&view) {
            theirs.iter().for_each(|id| view.result[*id] = None);
            displaced.iter().for_each(|id| show(&mut view, *id));
            let hunks: HashSet<_> =
                own.iter().filter_map(|id| self.lines[*id].turns().rfind(|it| fates.drops(*id, it))?.hunk()).collect();
            // What a hunk replaced cannot come back in part.
            let hunks = hunks
                .iter()
                .map(|hunk| &self.hunks[*hunk])
                .filter(|hunk| !hunk.removed.iter().all(|id| self.is_blank(*id)));
            let beside = hunks.flat_map(|hunk| hunk.added.iter().chain(&hunk.removed));
            seeds.push(beside.filter(|id| view.is_changed(**id)).chain(&theirs).chain(&displaced).copied().collect());
            reworded.push(Rewording { own, theirs, displaced });
        }
        seeds.extend(fates.inside_wraps(&view));
        view.drop_spacing();
        seeds.extend(view.fit(&eras, taken, false).unknown.into_iter().map(|id| vec![id]));
        view.fit_commas();
        view.dispute(seeds, &|id, event| fates.drops(id, event));
        (view, reworded)
    }

    /// The lines of those hunks of `view` that touch some lines of the last version, counted from 1.
    pub fn touched(&self, view: &View<'_>, ranges: &[RangeInclusive<usize>]) -> HashSet<Id> {
        let disputed: HashSet<_> = view.disputes.iter().flatten().collect();
        let end = self.order.iter().rfind(|id| view.result[**id].is_some());
        // A line that was once the last shows no change if it is no longer so.
        let lacks_only_ending = |id: &Id| {
            let texts = view.result[*id].as_ref().zip(view.other[*id].as_ref());
            Some(id) != end
                && texts.is_some_and(|(was, is)| {
                    is.bytes.strip_prefix(&*was.bytes).is_some_and(|it| it == b"\n" || it == b"\r\n")
                })
        };
        let is_edge = |id: &Id| {
            view.other[*id].is_some() && (!view.is_changed(*id) || lacks_only_ending(id)) && !disputed.contains(id)
        };
        let (mut touched, mut passed) = (HashSet::default(), 0);
        let stretches: Vec<_> = self.order.chunk_by(|a, b| is_edge(a) == is_edge(b)).collect();
        let is_shown = |id: &&Id| view.other[**id].is_some() || view.result[**id].is_some();
        for (index, &stretch) in stretches.iter().enumerate() {
            let count = stretch.iter().filter(|id| view.other[**id].is_some()).count();
            let (first, last) = if count == 0 { (passed, passed + 1) } else { (passed + 1, passed + count) };
            passed += count;
            if is_edge(&stretch[0]) {
                continue;
            }
            // A diff may show lines that only come, or only go, at any place that they could slide to.
            let lines: Vec<_> = stretch.iter().filter(is_shown).collect();
            let slides = count == 0 || lines.iter().all(|id| view.result[**id].is_none());
            let is_equal = |(a, b): &(&Id, &&Id)| slides && self.lines[**a].text.bytes == self.lines[***b].text.bytes;
            let [above, below] =
                [index.wrapping_sub(1), index + 1].map(|at| stretches.get(at).copied().unwrap_or_default());
            let up = above.iter().rev().zip(lines.iter().rev().cycle()).take_while(is_equal).count();
            let down = below.iter().zip(lines.iter().cycle()).take_while(is_equal).count();
            if ranges.iter().any(|range| first - up <= *range.end() && *range.start() <= last + down) {
                touched.extend(stretch);
            }
        }
        // The place that a line has moved from is one end of the same change.
        let movers =
            (0..self.lines.len()).filter(|id| self.lines[*id].moves().any(|(_, ghost)| touched.contains(&ghost)));
        let movers: Vec<_> = movers.collect();
        touched.extend(movers);
        touched
    }
}

fn moves_taken(weave: &Weave, id: Id, taken: Choose<'_>) -> bool {
    weave.lines[id].moves().any(|(event, _)| taken(id, event))
}

impl View<'_> {
    /// Removes the blank lines that a formatter put around lines which go, as far as they would now pile up.
    fn drop_spacing(&mut self) {
        let weave = self.weave;
        let stays = |view: &Self, id: &Id| view.shows(*id) && !weave.is_blank(*id);
        let stretches: Vec<Vec<Id>> = self.order.split(|id| stays(self, id)).map(Into::into).collect();
        for (index, stretch) in stretches.iter().enumerate().filter(|(_, stretch)| stretch.len() > 1) {
            let on_disk: Vec<_> = stretch.iter().filter(|id| self.other[**id].is_some()).collect();
            let is_blank = |id: &&&Id| weave.is_blank(***id);
            let [before, after] =
                [on_disk.iter().take_while(is_blank).count(), on_disk.iter().rev().take_while(is_blank).count()];
            let wanted = match () {
                () if before == on_disk.len() => continue,
                () if index + 1 == stretches.len() => after,
                () if index == 0 => before,
                () => before.max(after),
            };
            let surplus = stretch.iter().filter(|id| self.shows(**id)).count().saturating_sub(wanted);
            let came = on_disk
                .iter()
                .filter(|id| !weave.is_blank(***id))
                .map(|id| weave.lines[**id].turns().next_back().map(|it| it.version))
                .min();
            let is_spacing = |id: &&Id| {
                self.shows(**id)
                    && weave.is_spacing(**id)
                    && !weave.writer(**id).1
                    && weave.lines[**id].born > came.flatten()
            };
            let spacing: Vec<_> = stretch.iter().filter(is_spacing).take(surplus).collect();
            spacing.into_iter().for_each(|id| self.result[*id] = None);
        }
    }
}
