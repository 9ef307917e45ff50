//! A target, with the session's events that still stand.

mod conflicts;

use foldhash::{HashMap, HashSet};

use super::{
    align::Relation,
    order::weave_in,
    target::Target,
    text::Text,
    view::View,
    weave::{Event, Id, Line, Weave, What},
};

/// What becomes of each line.
pub(super) struct Landing<'a> {
    target: &'a Target,
    weave: &'a Weave,
    /// Whether others' formatting of the session's lines is left out.
    is_as_written: bool,
    pub has: Vec<bool>,
    /// The session's lines that the target lacks in any form.
    pub is_new: Vec<bool>,
    /// By hunk: the rewrappings that land.
    pub wraps: Vec<bool>,
    void: Vec<bool>,
}

fn is_own(_: Id, event: &Event) -> bool {
    event.is_own
}

impl Target {
    /// `is_checked_out` if the last version was made from it, so that whatever it lacks is uncommitted.
    pub fn land(&self, is_checked_out: bool) -> (Landing<'_>, View<'_>) {
        let land = |is_as_written| {
            let landing = Landing::new(self, is_as_written);
            let (view, fits) = landing.view(is_checked_out);
            (fits || is_as_written).then_some((landing, view))
        };
        land(false).or_else(|| land(true)).expect("lines land as they were written, whether they fit or not")
    }
}

impl<'a> Landing<'a> {
    pub fn new(target: &'a Target, is_as_written: bool) -> Self {
        let (weave, lines) = (&target.weave, &target.weave.lines);
        let mut has = vec![false; lines.len()];
        target.found.ids.iter().for_each(|id| has[*id] = true);
        let is_wrap = |hunk: usize| weave.hunks[hunk].relation == Relation::Rewrapped;
        let wraps: Vec<_> = (0..weave.hunks.len()).filter(|hunk| is_wrap(*hunk)).collect();
        let is_edit = |event: &Event| event.is_own && !event.hunk().is_some_and(is_wrap);

        let (places, mut is_there) = (weave.places(), has.clone());
        let mut is_edited: Vec<_> = lines.iter().map(|line| line.events.iter().any(is_edit)).collect();
        let mut is_edited_later = vec![false; weave.hunks.len()];
        let foreign = target.found.hunks.iter().filter(|hunk| hunk.relation == Relation::Rewrapped);
        foreign.flat_map(|hunk| &hunk.removed).for_each(|id| is_there[*id] = true);
        for (index, hunk) in wraps.iter().rev().map(|index| (*index, &weave.hunks[*index])) {
            is_edited_later[index] = weave.span(&places, &hunk.added).iter().any(|id| is_edited[*id]);
            let is_landed = hunk.added.iter().any(|id| is_there[*id]);
            for &id in &hunk.removed {
                (is_there[id], is_edited[id]) = (is_there[id] || is_landed, is_edited[id] || is_edited_later[index]);
            }
        }
        let is_new = lines
            .iter()
            .zip(&is_there)
            .map(|(line, is_there)| !is_there && line.birth().is_some_and(is_edit))
            .collect();
        let void = weave.void_hunks(&is_own);
        let mut landing =
            Self { target, weave, is_as_written, has, is_new, wraps: vec![false; weave.hunks.len()], void };
        for (index, hunk) in wraps.iter().map(|index| (*index, &weave.hunks[*index])) {
            let is_cut = |id: &Id| landing.has[*id] && lines[*id].events.iter().any(is_edit);
            let was_edited = weave.span(&places, &hunk.removed).iter().any(|id| landing.is_new[*id] || is_cut(id));
            let is_wanted = is_edited_later[index] || weave.is_chosen(index, &is_own) || was_edited && !is_as_written;
            let is_possible = hunk.removed.iter().all(|id| landing.has[*id] || landing.is_new[*id])
                && hunk.added.iter().all(|id| !is_there[*id])
                && hunk.removed.iter().all(|id| !lines[*id].is_live());
            if is_wanted && is_possible && !landing.void[index] {
                landing.wraps[index] = true;
                hunk.added.iter().for_each(|id| landing.is_new[*id] = true);
            }
        }
        landing
    }

    /// Whether the session has removed the line, or its wrapping.
    pub fn is_removed(&self, id: Id) -> bool {
        self.weave.lines[id].death().is_some_and(|(death, hunk)| match self.weave.hunks[hunk].relation {
            Relation::Rewrapped => self.wraps[hunk],
            _ => death.is_own && !self.void[hunk] && !self.was_borrowed(id),
        })
    }

    /// Whether someone else had removed the line before the session first brought it back, as `git stash` does.
    fn was_borrowed(&self, id: Id) -> bool {
        let line = &self.weave.lines[id];
        let first = line.turns().skip(usize::from(line.born != Some(0))).find(|event| event.is_own);
        first.is_some_and(|first| matches!(first.what, What::Added(_))) && !self.weave.writer(id).1
    }

    /// Whether the line is in the last version, however that wraps it.
    fn stands(&self, id: Id) -> bool {
        self.weave.lines[id].death().is_none_or(|(_, index)| {
            let hunk = &self.weave.hunks[index];
            hunk.relation == Relation::Rewrapped && !self.wraps[index] && hunk.added.iter().all(|id| self.stands(*id))
        })
    }

    /// Whether the session has brought back a line of the base that the target has lost.
    fn is_restored(&self, line: &Line, is_checked_out: bool) -> bool {
        let mut turns = line.turns().rev();
        let (Some(revival), Some(removal)) = (turns.next(), turns.next().and_then(Event::hunk)) else { return false };
        let is_committed = is_checked_out || self.weave.hunks[removal].added.iter().any(|id| self.has[*id]);
        line.born == Some(0) && revival.is_own && matches!(revival.what, What::Added(_)) && is_committed
    }

    /// The text of a line of the session's, and the version whose style that is.
    fn new_text(&self, id: Id) -> (Text, usize) {
        let line = &self.weave.lines[id];
        let last = line.death().map_or(self.weave.last(), |(death, _)| death.version - 1);
        let own = line.restylings().filter(|(event, ..)| event.is_own).map(|(event, ..)| event.version).last();
        let era = if self.is_as_written { own.or(line.born.filter(|born| *born > 0)).unwrap_or(last) } else { last };
        (line.text_in(era).clone(), era)
    }

    /// The target's line with the session's changes of style, and whether its indentation is among them.
    fn restyled(&self, id: Id, text: &Text) -> Option<(Text, Option<usize>)> {
        let line = &self.weave.lines[id];
        let own: Vec<_> = line.restylings().filter(|(event, ..)| event.is_own).collect();
        let (mut parts, mut era) = (text.parts(), None);
        for (at, part) in parts.iter_mut().enumerate() {
            let mut changes = own.iter().filter(|(_, before, after)| before.parts()[at] != after.parts()[at]);
            let Some(first) = changes.next() else { continue };
            let (last, now) = (changes.next_back().unwrap_or(first), line.text.parts()[at]);
            // It stands unless the line is back as it was. An undo of what was committed lands all the same.
            let is_committed = own.iter().any(|change| change.2.parts()[at] == *part);
            // Only its neighbours can tell a line that is back at its old depth from one in a file indented anew.
            if at == 0 && now != last.2.parts()[at] && (!self.is_as_written || now == first.1.parts()[at]) {
                (*part, era) = (now, Some(line.death().map_or(self.weave.last(), |(death, _)| death.version - 1)));
            } else if now != first.1.parts()[at] || now == last.2.parts()[at] && is_committed {
                *part = last.2.parts()[at];
                era = era.or((at == 0).then_some(last.0.version));
            }
        }
        (!own.is_empty()).then(|| (Text::from_parts(parts), era))
    }

    /// The order of the target, with the lines that `has_moved` where the last version has them.
    pub fn arrange(target: &Target, has_moved: &dyn Fn(Id) -> bool) -> Vec<Id> {
        let (weave, ids) = (&target.weave, &target.found.with_replaced);
        // What the session has removed may since have gone along with what it moved.
        let any_moved = weave.order.iter().any(|id| has_moved(*id));
        let is_adrift =
            |id: Id| has_moved(id) || any_moved && weave.lines[id].death().is_some_and(|(death, _)| death.is_own);
        let is_placed = |id: &Id| weave.lines[*id].born.is_some() && !is_adrift(*id);
        let fixed: Vec<_> = ids.iter().copied().filter(is_placed).collect();
        // A moved line that someone has since deleted has only its neighbours in the target to go by.
        let is_lost = |id: &Id| has_moved(*id) && !weave.lines[*id].is_live() && weave.lines[*id].heir.is_none();
        let source: Vec<_> = weave.order.iter().copied().filter(|id| !is_lost(id)).collect();
        let known = weave_in(&weave.lines, &fixed, &source, |_| false, |_| false);
        weave_in(&weave.lines, &known, ids, has_moved, |_| false)
    }

    /// The view, and whether the formatting that it takes over fits.
    fn view(&self, is_checked_out: bool) -> (View<'a>, bool) {
        let (weave, target) = (self.weave, self.target);
        let moved: HashSet<_> =
            (0..weave.lines.len()).filter(|id| weave.lines[*id].moves().any(|(event, _)| event.is_own)).collect();
        let movers = moved.clone();
        let arrange = move |stays: &dyn Fn(Id) -> bool| Self::arrange(target, &|id| movers.contains(&id) && !stays(id));
        let mut view = View::new(weave, target.found.ids.clone(), &target.texts, Box::new(arrange));
        view.moved = moved;

        let reworded = self.reworded();
        let is_reworded: HashSet<_> = reworded.values().flatten().collect();
        let mut eras = HashMap::default();
        for (id, line) in weave.lines.iter().enumerate().filter(|(_, line)| !line.events.is_empty()) {
            let (text, era) = match &view.other[id] {
                Some(_) if self.is_removed(id) => (None, None),
                Some(text) => {
                    self.restyled(id, text).map_or((Some(text.clone()), None), |(text, era)| (Some(text), era))
                }
                None if self.is_new[id] && self.stands(id)
                    || is_reworded.contains(&id)
                    || self.is_restored(line, is_checked_out) =>
                {
                    let (text, era) = self.new_text(id);
                    (Some(text), Some(era))
                }
                None => continue,
            };
            view.result[id] = text;
            eras.extend(era.map(|era| (id, era)));
        }
        self.drop_spacing_of_others(&mut view);
        if !self.is_as_written {
            self.add_spacing(&mut view, &mut eras);
        }
        let is_formatted = |id: &Id| {
            let line = &weave.lines[*id];
            line.restylings().any(|(event, ..)| !event.is_own) || line.birth().is_some_and(|birth| !birth.is_own)
        };
        let fitted = view.fit(&eras, &is_own, true);
        let fits = !fitted.changed.iter().chain(&fitted.unknown).filter(|id| !self.has[**id]).any(is_formatted);
        self.keep_open_end(&mut view);
        view.fit_commas();
        self.find_conflicts(&mut view, reworded);
        // A line that someone has put into a block of their own does not fit either.
        let is_astray =
            view.disputes.iter().flatten().any(|id| self.is_new[*id] && view.shows(*id) && is_formatted(id));
        (view, fits && !is_astray)
    }

    /// Leaves out the blank lines that the session's formatter has put around lines which do not land.
    fn drop_spacing_of_others(&self, view: &mut View<'_>) {
        let weave = self.weave;
        for (run, beside) in weave.blank_runs() {
            if beside.iter().any(|id| !view.shows(*id)) && !beside.iter().any(|id| self.is_new[*id]) {
                run.iter()
                    .filter(|id| self.is_new[**id] && weave.is_spacing(**id))
                    .for_each(|id| view.result[*id] = None);
            }
        }
    }

    /// Takes over the blank lines that a formatter has put beside the lines that land.
    fn add_spacing(&self, view: &mut View<'_>, eras: &mut HashMap<Id, usize>) {
        let weave = self.weave;
        for (run, beside) in weave.blank_runs() {
            if beside.iter().any(|id| self.is_new[*id]) {
                for &id in run.iter().filter(|id| weave.is_spacing(**id) && !self.has[**id] && !weave.writer(**id).1) {
                    view.result[id] = Some(weave.lines[id].text.clone());
                    eras.insert(id, weave.last());
                }
            }
        }
    }

    /// The newline that someone had to add in order to write below the session's last line is theirs.
    fn keep_open_end(&self, view: &mut View<'_>) {
        let Some(&id) = view.order.iter().rfind(|id| view.shows(**id)) else { return };
        let line = &self.weave.lines[id];
        if let (Some((event, before, _)), Some(text)) = (line.restylings().last(), &view.result[id])
            && self.is_new[id]
            && !event.is_own
            && before.parts()[2].is_empty()
            && self.weave.live.last() != Some(&id)
        {
            view.result[id] = Some(Text::from_parts([text.indent(), text.parts()[1], b""]));
        }
    }
}
