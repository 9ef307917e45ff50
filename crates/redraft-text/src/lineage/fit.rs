//! Gives lines from another version the indentation and the endings that their neighbours have now.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::{
    text::{Kind, Text},
    view::View,
    weave::{Choose, Id},
};

/// How far a line looks for a neighbour.
const REACH: usize = 400;

/// What each step of indentation has become, and how often.
#[derive(Default)]
struct Steps(BTreeMap<(Vec<u8>, Vec<u8>), usize>);

impl Steps {
    /// `None` if the indentation has changed, and nothing shows what became of this sort.
    fn convert(&self, step: &[u8]) -> Option<Vec<u8>> {
        let usual = |wanted: Option<&[u8]>| {
            let steps = self.0.iter().filter(|((old, _), _)| wanted.is_none_or(|wanted| old == wanted));
            steps.max_by_key(|(_, count)| **count).map(|(pair, _)| pair)
        };
        let Some((old, new)) = usual(Some(step)).or_else(|| usual(None)) else { return Some(step.into()) };
        let whole = step.chunks(old.len()).take_while(|chunk| chunk == old).count();
        let rest = &step[whole * old.len()..];
        let is_spaces = [old, new, step].concat().iter().all(|byte| *byte == b' ');
        let rest = if is_spaces { vec![b' '; rest.len() * new.len() / old.len()] } else { rest.into() };
        (old == new || step.first().is_none_or(|first| old.contains(first))).then(|| [new.repeat(whole), rest].concat())
    }
}

#[derive(Default)]
pub(super) struct Fitted {
    /// The lines that had to change.
    pub changed: Vec<Id>,
    /// Those whose indentation cannot be told.
    pub unknown: Vec<Id>,
}

impl View<'_> {
    /// `eras` has, for each line to fit, the version whose style it is in.
    ///
    /// The `chosen` events are what the view makes, if it `lands`, and otherwise what it takes back.
    pub fn fit(&mut self, eras: &HashMap<Id, usize>, chosen: Choose<'_>, lands: bool) -> Fitted {
        let (weave, lines, shown) = (self.weave, &self.weave.lines, self.shown());
        let mut reindents = BTreeSet::new();
        for (id, line) in lines.iter().enumerate() {
            let others = line
                .restylings()
                .filter(|(event, before, after)| !chosen(id, event) && before.indent() != after.indent());
            reindents.extend(others.map(|(event, ..)| event.version));
        }
        let is_restyled =
            |id: &Id| lines[*id].restylings().next().is_some() || self.result[*id].as_ref() != Some(&lines[*id].text);
        if eras.is_empty() || reindents.is_empty() && !shown.iter().any(is_restyled) {
            return Fitted::default();
        }
        let unfitted = self.result.clone();
        // What the view itself does to a line's style is nothing that its neighbours have to follow.
        let text_then = |id: Id, era: usize| {
            let differs = lines[id].restylings().any(|(event, ..)| chosen(id, event) && (event.version > era) == lands);
            unfitted[id].as_ref().filter(|_| differs).unwrap_or_else(|| lines[id].text_in(era))
        };
        let (mut steps, mut fitted) = (HashMap::default(), Fitted::default());
        for (at, id) in shown.iter().enumerate() {
            let (Some(&era), Some(text)) = (eras.get(id), &self.result[*id]) else { continue };
            let then_and_now =
                |id: &Id| lines[*id].is_in(era).then(|| text_then(*id, era)).zip(self.result[*id].as_ref());
            let above = || shown[..at].iter().rev().take(REACH).filter_map(then_and_now);
            let below =
                || shown[at + 1..].iter().take(REACH).filter(|id| !eras.contains_key(id)).filter_map(then_and_now);

            let [indent, body, ending] = text.parts();
            let mut endings = above().chain(below()).map(|(then, now)| (then.parts()[2], now.parts()[2]));
            let ending = endings
                .find(|(then, now)| *then == ending && !then.is_empty() && !now.is_empty())
                .map_or(ending, |it| it.1);

            let is_outer = |(then, _): &(&Text, &Text)| {
                !then.is_blank() && (then.width == text.width || then.width < text.width && then.kind != Kind::Comment)
            };
            let (above, below) = (above().find(is_outer), below().find(is_outer));
            let mut siblings =
                above.into_iter().chain(below).filter(|(then, _)| then.indent() == indent).map(|it| it.1.indent());
            let indent = match (siblings.next(), siblings.next(), above) {
                _ if text.is_blank() => indent.into(),
                (Some(_), Some(later), _) if later == indent => indent.into(),
                (Some(sibling), ..) => sibling.into(),
                (_, _, Some((then, now))) if indent.starts_with(then.indent()) => {
                    let steps = steps.entry(era).or_insert_with(|| {
                        let mut steps =
                            steps_between(shown.iter().filter(|id| !eras.contains_key(id)).filter_map(then_and_now));
                        // With no indented line in common, what others did to the rest has to do.
                        let first =
                            if lands { reindents.range(..=era).next() } else { reindents.range(era + 1..).next() };
                        if let Some(before) = first.map(|first| first - 1).filter(|_| steps.0.is_empty()) {
                            let [then, now] = if lands { [era, before] } else { [before, weave.last()] };
                            let ids = weave.lines_in(then).into_iter().filter(|id| lines[*id].is_in(now));
                            steps = steps_between(ids.map(|id| (lines[id].text_in(then), lines[id].text_in(now))));
                        }
                        steps
                    });
                    let step = &indent[then.indent().len()..];
                    let converted = steps.convert(step);
                    fitted.unknown.extend(converted.is_none().then_some(*id));
                    [now.indent(), converted.as_deref().unwrap_or(step)].concat()
                }
                _ => indent.into(),
            };
            let new = Text::from_parts([&indent, body, ending]);
            if new != *text {
                fitted.changed.push(*id);
                self.result[*id] = Some(new);
            }
        }
        fitted
    }
}

fn steps_between<'a>(lines: impl Iterator<Item = (&'a Text, &'a Text)>) -> Steps {
    let (lines, mut steps): (Vec<_>, _) = (lines.filter(|(then, _)| !then.is_blank()).collect(), Steps::default());
    for pair in lines.windows(2) {
        if let Some(old) = pair[1].0.indent().strip_prefix(pair[0].0.indent()).filter(|old| !old.is_empty())
            && let Some(new) = pair[1].1.indent().strip_prefix(pair[0].1.indent()).filter(|new| !new.is_empty())
        {
            *steps.0.entry((old.into(), new.into())).or_default() += 1;
        }
    }
    steps
}
