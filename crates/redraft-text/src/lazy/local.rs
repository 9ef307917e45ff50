//! The local merger: applies an edit only if one reading stands clear of the rest.

use super::choose::{Choice, Ranking};
use super::edit::{self, EditHunk, EditLine, Sign};
use super::file::File;
use super::place::{self, Candidates};
use super::placement::Placement;
use super::rejection::Rejection;
use super::render::{Placed, render};
use super::text::solid_lines;
use super::{doubt, gentler, indent};
use crate::syntax::Syntax;

/// How far ahead of the next reading the chosen one must be.
const MARGIN: f32 = 3.0;
/// The score of a place that only the neighbouring hunks vouch for.
const WEDGED: f32 = 6.0;
/// How far behind the best reading another may be, to be taken when the best does not parse.
const FALLBACK: f32 = 4.0;
/// How many readings are written out and parsed.
const MOST_READINGS: usize = 8;

pub(super) fn merge(file: &File<'_>, edit: &str) -> Result<Vec<u8>, Rejection> {
    let hunks = edit::parse(file, edit)?;
    let mut candidates = hunks.iter().map(|hunk| place::candidates(file, hunk, None)).collect::<Vec<_>>();
    wedge(file, &hunks, &mut candidates);
    let ranking = rank(file, &hunks, &candidates)?;
    let placements = |picks: &[usize]| -> Vec<&Placement> {
        candidates.iter().zip(picks).map(|(candidates, &pick)| &candidates.placements[pick]).collect()
    };
    let mut chosen = (ranking.best.clone(), 0.0, write(file, &hunks, &placements(&ranking.best)));
    let mut tried = 1;
    for rival in &ranking.rivals {
        if rival.deficit >= if chosen.2.is_ok() { chosen.1 + MARGIN } else { FALLBACK } {
            break;
        }
        let (hunk, options) = (&hunks[rival.hunk], &candidates[rival.hunk].placements);
        let (one, other) = (&options[chosen.0[rival.hunk]], &options[rival.pick]);
        if one.changes_nothing(hunk) && other.changes_nothing(hunk) {
            continue;
        }
        let ambiguous = || {
            let close =
                ranking.rivals.iter().filter(|close| close.hunk == rival.hunk && close.deficit < chosen.1 + MARGIN);
            let windows = [one].into_iter().chain(close.map(|close| &options[close.pick])).map(|place| &place.window);
            Rejection::ambiguous(&file.text, hunk, windows)
        };
        tried += 1;
        if tried > MOST_READINGS {
            return Err(chosen.2.clone().err().unwrap_or_else(ambiguous));
        }
        let picks = ranking.picks(rival);
        match (&chosen.2, write(file, &hunks, &placements(&picks))) {
            (Ok(content), Ok(other)) if !same_lines(content, &other) => return Err(ambiguous()),
            (Err(_), Ok(other)) => chosen = (picks, rival.deficit, Ok(other)),
            _ => {}
        }
    }
    let reading = placements(&chosen.0);
    let has_markers = edit::has_markers(edit, &hunks);
    for ((hunk, placement), candidates) in hunks.iter().zip(&reading).zip(&candidates) {
        if placement.score < candidates.left_out + MARGIN && !placement.changes_nothing(hunk) {
            return Err(Rejection::ambiguous(
                &file.text,
                hunk,
                candidates.placements.iter().map(|place| &place.window),
            ));
        }
        if let Some(other) = gentler::find(file, hunk, placement, &candidates.placements) {
            return Err(Rejection::ambiguous(&file.text, hunk, [&placement.window, &other.window].into_iter()));
        }
        doubt::check(file, hunk, placement, has_markers)?;
    }
    let content = chosen.2?;
    if content == file.bytes
        && (hunks.iter().any(|hunk| may_delete(file, hunk)) || (has_markers && may_trim(file, edit, &hunks, &reading)))
    {
        return Err(Rejection::no_change());
    }
    Ok(content)
}

/// Whether a hunk that matches the file as it is could also start at an earlier line, and mean to delete the rest.
fn may_delete(file: &File<'_>, hunk: &EditHunk<'_>) -> bool {
    let Some(first) = hunk.lines.first() else { return false };
    file.text.lines.iter().filter(|line| line.body == first.line.body).nth(1).is_some()
}

/// Whether an edit that uses markers has none at one end, where the file goes on: it may mean to delete that end.
fn may_trim(file: &File<'_>, edit: &str, hunks: &[EditHunk<'_>], reading: &[&Placement]) -> bool {
    let lines = solid_lines(edit);
    let opens = hunks.first().zip(lines.first()).is_some_and(|(hunk, line)| hunk.numbers().0 == line.number);
    let ends = hunks.last().zip(lines.last()).is_some_and(|(hunk, line)| hunk.numbers().1 == line.number);
    (opens && reading.first().is_some_and(|place| place.window.start > 0))
        || (ends && reading.last().is_some_and(|place| place.window.end < file.text.len()))
}

/// Offers each hunk the place between its neighbours, where they touch: the markers around it then stand for nothing.
fn wedge(file: &File<'_>, hunks: &[EditHunk<'_>], candidates: &mut [Candidates]) {
    let best: Vec<_> =
        candidates.iter().map(|candidates| candidates.placements.first().map(|best| best.window.clone())).collect();
    for (k, hunk) in hunks.iter().enumerate().filter(|(_, hunk)| hunks.len() > 1 && !hunk.has(Sign::Minus)) {
        let from = k.checked_sub(1).map_or(Some(0), |above| best[above].as_ref().map(|window| window.end));
        let to = best.get(k + 1).map_or(Some(file.text.len()), |below| below.as_ref().map(|window| window.start));
        let is_known = |line: Option<&EditLine<'_>>| {
            line.is_some_and(|line| line.sign == Sign::Plain && file.text.has(line.line.body))
        };
        if let Some(at) =
            from.filter(|_| from == to && !is_known(hunk.lines.first()) && hunk.nesting(file.dialect) == 0)
        {
            candidates[k].placements.push(Placement { window: at..at, anchors: [].into(), score: WEDGED });
        }
    }
}

/// Ranks the readings, or refuses if a hunk fits nowhere.
pub(super) fn rank(file: &File<'_>, hunks: &[EditHunk<'_>], candidates: &[Candidates]) -> Result<Ranking, Rejection> {
    if let Some((hunk, _)) = hunks.iter().zip(candidates).find(|(_, candidates)| candidates.placements.is_empty()) {
        let missing = hunk.lines.iter().find(|line| line.sign == Sign::Minus && !file.text.has(line.line.body));
        return Err(
            missing.map_or_else(|| Rejection::unanchored(hunk), |line| Rejection::nothing_to_remove(line.line.number))
        );
    }
    let choices = |candidates: &Candidates| -> Vec<Choice> {
        candidates.placements.iter().map(|placement| (placement.window.clone(), placement.score)).collect()
    };
    Ok(Ranking::new(&candidates.iter().map(choices).collect::<Vec<_>>()))
}

pub(super) fn same_lines(one: &[u8], other: &[u8]) -> bool {
    let (one, other) = (String::from_utf8_lossy(one), String::from_utf8_lossy(other));
    let lines = |text| solid_lines(text).into_iter().map(|line| (line.indent, line.body));
    lines(&one).eq(lines(&other))
}

/// The reading's bytes, if they are well formed.
fn write(file: &File<'_>, hunks: &[EditHunk<'_>], placements: &[&Placement]) -> Result<Vec<u8>, Rejection> {
    let place = |(hunk, &placement)| Placed { hunk, placement, indents: indent::layout(file, hunk, placement).indents };
    let content = render(file, &hunks.iter().zip(placements).map(place).collect::<Vec<_>>())?;
    match file.judge(&content) {
        Syntax::Sound => Ok(content),
        Syntax::Broken(line) => Err(Rejection::breaks_syntax(Some(line))),
        Syntax::TooHard => Err(Rejection::breaks_syntax(None)),
        Syntax::Unknown => {
            let change = |(hunk, placement): (&EditHunk<'_>, &&Placement)| {
                hunk.nesting(file.dialect) - file.nesting(placement.window.clone())
            };
            let total: i64 = hunks.iter().zip(placements).map(change).sum();
            let mends = total + file.nesting(0..file.text.len()) == 0;
            match hunks.iter().zip(placements).find(|&placed| total != 0 && !mends && change(placed) != 0) {
                Some((hunk, _)) if file.text.len() > 0 => Err(Rejection::unbalanced(hunk)),
                _ => Ok(content),
            }
        }
    }
}
