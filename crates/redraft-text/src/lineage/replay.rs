//! The session's versions one by one, on a base, with no line that has since been undone or thrown away.

use super::{
    Author,
    onto::Landing,
    target::Target,
    text::Text,
    view::{View, join},
    weave::{Event, Id},
};

/// When each line comes and goes.
pub(super) struct Replay<'a> {
    target: &'a Target,
    view: View<'a>,
    /// By line: the first version that has it, and the first that no longer does.
    lives: Vec<Option<(usize, usize)>>,
    /// The order, and the last own move that it has.
    order: Option<(Option<usize>, Vec<Id>)>,
    /// The versions in which the session moved lines, sorted.
    moves: Vec<usize>,
}

impl<'a> Replay<'a> {
    /// `stands` tells the versions whose steps have not been taken back.
    pub fn new(target: &'a Target, landing: &Landing<'_>, view: View<'a>, stands: &dyn Fn(usize) -> bool) -> Self {
        let (weave, lines) = (view.weave, &view.weave.lines);
        // A rewrapping by someone else comes with the first step that needs it.
        let (places, mut times) = (weave.places(), weave.hunks.iter().map(|hunk| hunk.version).collect::<Vec<_>>());
        for (index, hunk) in weave.hunks.iter().enumerate().filter(|(index, _)| landing.wraps[*index]) {
            let own = |ids| weave.span(&places, ids).iter().flat_map(|id| &lines[*id].events).filter(|it| it.is_own);
            let born = hunk.removed.iter().filter_map(|id| lines[*id].birth()?.hunk()).map(|hunk| times[hunk]);
            let before = own(&hunk.removed).map(|event| event.version).chain(born).max();
            times[index] = before.or_else(|| own(&hunk.added).map(|event| event.version).min()).unwrap_or(hunk.version);
        }
        let time =
            |event: &Event| event.hunk().filter(|hunk| landing.wraps[*hunk]).map_or(event.credit, |hunk| times[hunk]);
        let mut lives = vec![None; lines.len()];
        for (id, line) in lines.iter().enumerate().rev() {
            let from = match line.turns().next().filter(|_| !landing.has[id]) {
                Some(birth) if line.born != Some(0) => time(birth),
                Some(_) => line.turns().next_back().map_or(0, time),
                None => 0,
            };
            let until = line.death().filter(|_| !view.shows(id)).map_or(usize::MAX, |(death, _)| time(death));
            let is_draft = || {
                let Some((death, hunk)) = line.death().filter(|_| landing.is_new[id] && landing.is_removed(id)) else {
                    return false;
                };
                let mut heirs = weave.written(hunk).peekable();
                let is_undone = matches!(weave.versions[death.version].author, Author::Reversal { .. });
                !is_undone
                    && stands(from)
                    && stands(until)
                    && (heirs.peek().is_none() || heirs.any(|heir| lives[heir].is_some()))
            };
            lives[id] = (view.shows(id) || landing.has[id] || is_draft()).then_some((from, until));
        }
        let moves = view.moved.iter().flat_map(|id| lines[*id].moves()).filter(|(event, _)| event.is_own);
        let mut moves: Vec<_> = moves.map(|(event, _)| event.version).collect();
        moves.sort_unstable();
        Self { target, view, lives, order: None, moves }
    }

    pub fn at(&mut self, version: usize) -> Vec<u8> {
        let (view, lines) = (&self.view, &self.view.weave.lines);
        let last_move = self.moves[..self.moves.partition_point(|at| *at <= version)].last().copied();
        self.order.take_if(|(made_for, _)| *made_for != last_move);
        let has_moved =
            |id: Id| view.moved.contains(&id) && lines[id].moves().any(|(it, _)| it.is_own && it.version <= version);
        let (_, order) = self.order.get_or_insert_with(|| (last_move, Landing::arrange(self.target, &has_moved)));
        let text = |id: &Id| -> Option<&Text> {
            self.lives[*id].filter(|(from, until)| (*from..*until).contains(&version))?;
            let is_restyled_later = lines[*id].restylings().any(|(event, ..)| event.is_own && event.version > version);
            let earlier = view.other[*id].as_ref().unwrap_or_else(|| lines[*id].text_in(version));
            Some(view.result[*id].as_ref().filter(|_| !is_restyled_later).unwrap_or(earlier))
        };
        join(order.iter().filter_map(text))
    }
}
