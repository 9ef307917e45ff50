//! Compares a reading with the reply. What differs is drift: a little, away from the edit, is dropped and reported.

use foldhash::{HashMap, HashSet};
use gix_imara_diff::{Algorithm, Diff, InternedInput, Token};

use super::edit::Sign;
use super::file::File;
use super::rejection::{Rejection, lines};
use super::render::Placed;
use super::shape;
use super::text::{Line, Text};

/// A reply that drifts on more lines than this, and than one in a hundred, is no witness to anything.
const MOST_DRIFT: usize = 6;
/// Bounds the report, and the work of the comparison.
const MOST_DRIFT_EVER: usize = 24;

/// A line of the result.
struct Traced<'a> {
    indent: &'a str,
    body: &'a str,
    /// Its position in the file, or that of the window that holds it.
    at: usize,
    in_hunk: bool,
}

fn trace<'a>(file: &File<'a>, reading: &'a [Placed<'a>]) -> Vec<Traced<'a>> {
    let own = |at: usize| {
        let Line { indent, body, .. } = file.text.lines[at];
        Traced { indent, body, at, in_hunk: false }
    };
    let mut sorted: Vec<&Placed<'_>> = reading.iter().collect();
    sorted.sort_by_key(|placed| (placed.placement.window.start, placed.placement.window.end));
    let mut traced = Vec::with_capacity(file.text.len());
    let mut copied = 0;
    for Placed { hunk, placement, indents } in sorted {
        let at = placement.window.start;
        traced.extend((copied..at).map(own));
        // Context that two hunks share is written once.
        let shared = placement.anchors.iter().take_while(|anchor| anchor.at < copied).last();
        let lines = hunk.lines.iter().zip(indents).skip(shared.map_or(0, |anchor| anchor.line + 1));
        let written = lines.filter(|(line, _)| line.sign != Sign::Minus);
        traced.extend(written.map(|(line, indent)| Traced { indent, body: line.line.body, at, in_hunk: true }));
        copied = copied.max(placement.window.end);
    }
    traced.extend((copied..file.text.len()).map(own));
    traced
}

/// One line for each place where the reply drifted, or a refusal if that cannot be put right with confidence.
pub(super) fn repairs(file: &File<'_>, reading: &[Placed<'_>], reply: &Text<'_>) -> Result<Vec<String>, Rejection> {
    let ours = trace(file, reading);
    let our_lines = || ours.iter().map(|line| (line.indent, line.body));
    let their_lines = || reply.lines.iter().map(|line| (line.indent, line.body));
    if our_lines().eq(their_lines()) {
        return Ok(Vec::new());
    }
    let mut input = InternedInput::default();
    input.update_before(our_lines());
    input.update_after(their_lines());
    if is_far_apart(&input.before, &input.after) {
        let same = input.before.iter().zip(&input.after).take_while(|(ours, theirs)| ours == theirs).count();
        let first = file.text.number(ours.get(same).map_or(file.text.len(), |line| line.at));
        return Err(Rejection::much_drift(&format!("changed much from line {first}")));
    }
    let diff = Diff::compute(Algorithm::Myers, &input);
    let sent: HashSet<&str> = reading.iter().flat_map(|placed| &placed.hunk.lines).map(|line| line.line.body).collect();
    let pairs = reading.iter().flat_map(|placed| placed.hunk.lines.windows(2));
    let sent_pairs: HashSet<(&str, &str)> = pairs.map(|pair| (pair[0].line.body, pair[1].line.body)).collect();
    let mut allowance = (ours.len() / 100).clamp(MOST_DRIFT, MOST_DRIFT_EVER);
    let mut repairs = Vec::new();
    for change in diff.hunks() {
        let range = change.before.start as usize..change.before.end as usize;
        let (lost, added) =
            (&ours[range.clone()], &reply.lines[change.after.start as usize..change.after.end as usize]);
        let number = |line: Option<&Traced<'_>>| file.text.number(line.map_or(file.text.len(), |line| line.at));
        let first = number(ours.get(range.start));
        let place = lines((first, lost.last().map_or(first, |line| number(Some(line)))));
        let is_respaced = squeezed(lost.iter().map(|line| line.body)).eq(squeezed(added.iter().map(|line| line.body)));
        let (drift, repair) = match (lost.is_empty(), added.is_empty()) {
            (true, _) => (format!("added text before {place}"), format!("dropped text added before {place}")),
            (_, true) => (format!("left out {place}"), format!("restored {place}, left out")),
            _ if is_respaced => (format!("respaced {place}"), format!("restored {place}, respaced")),
            _ => (format!("changed {place}"), format!("restored {place}, changed")),
        };
        let around =
            if is_respaced { lost } else { &ours[range.start.saturating_sub(1)..ours.len().min(range.end + 1)] };
        if around.iter().any(|line| line.in_hunk) {
            return Err(Rejection::drift_beside_edit(&drift));
        }
        // The model may have meant the edit for this place, or for this place too.
        let adds_sent = added.iter().any(|line| sent.contains(line.body) && !shape::is_filler(line.body));
        let joins_sent = added.is_empty()
            && around
                .first()
                .zip(around.last())
                .is_some_and(|(above, below)| sent_pairs.contains(&(above.body, below.body)));
        if (adds_sent && !is_respaced) || joins_sent {
            return Err(Rejection::applied_elsewhere(&place));
        }
        allowance = allowance.checked_sub(lost.len().max(added.len())).ok_or_else(|| Rejection::much_drift(&drift))?;
        repairs.push(repair);
    }
    Ok(repairs)
}

/// Whether two texts surely differ by more than can be repaired. Diffing such texts can take more than linear time.
fn is_far_apart(ours: &[Token], theirs: &[Token]) -> bool {
    const RUN: usize = 16;
    let mut surplus: HashMap<&[Token], isize> = HashMap::default();
    ours.windows(RUN).for_each(|run| *surplus.entry(run).or_default() += 1);
    theirs.windows(RUN).for_each(|run| *surplus.entry(run).or_default() -= 1);
    surplus.values().map(|count| count.unsigned_abs()).sum::<usize>() > 2 * RUN * MOST_DRIFT_EVER
}

fn squeezed<'a>(bodies: impl Iterator<Item = &'a str>) -> impl Iterator<Item = char> {
    bodies.flat_map(str::chars).filter(|c| !c.is_whitespace())
}
