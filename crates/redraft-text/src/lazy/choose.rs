//! The local merger: takes the reading that stands clear of the rest, or else asks which one is meant.

use super::edit::{self, EditHunk, Sign, Twist};
use super::file::File;
use super::placement::Placement;
use super::rank::Ranking;
use super::rejection::Rejection;
use super::render::Placed;
use super::text::same_lines;
use super::{doubt, indent, judge, list};

/// How far ahead of the next reading the chosen one must be.
const MARGIN: f32 = 3.0;
/// How far behind the best reading another may be, to be taken when the judge refuses the best.
const FALLBACK: f32 = 8.0;
/// How many readings are judged, how many are offered, and how far behind they may be.
const MOST_JUDGED: usize = 14;
const MOST_OFFERED: usize = 4;
const FAR_BEHIND: f32 = 20.0;

/// A reading that the judge has passed.
struct Reading {
    picks: Vec<usize>,
    deficit: f32,
    content: Vec<u8>,
}

/// The readings of an edit, which are judged as they are asked for, best first.
struct Readings<'a> {
    file: &'a File<'a>,
    hunks: Vec<EditHunk<'a>>,
    placements: Vec<Vec<Placement>>,
    ranking: Ranking,
    /// How many have been looked at, and how many of them judged.
    counts: (usize, usize),
    passed: Vec<Reading>,
    /// Why the best one did not pass.
    refusal: Option<Rejection>,
}

pub(super) fn merge(file: &File<'_>, edit: &str) -> Result<Vec<u8>, Rejection> {
    let mut readings = Readings::new(file, edit, &[])?;
    let (question, twists) = match readings.choose() {
        Ok(content) => return Ok(content),
        Err(doubt) => doubt,
    };
    // The last place is for one that deletes more or less than the best, if there is any.
    let length = |it: &Reading| it.content.split(|byte| *byte == b'\n').filter(|line| !line.is_empty()).count();
    let other_kind = |passed: &[Reading]| passed.iter().position(|it| length(it) != length(&passed[0]));
    while (readings.passed.len() < MOST_OFFERED || other_kind(&readings.passed).is_none())
        && readings.judge_next(FAR_BEHIND)
    {}
    if let Some(at) = other_kind(&readings.passed).filter(|at| *at >= MOST_OFFERED) {
        readings.passed.swap(at, MOST_OFFERED - 1);
    }
    let mut offered: Vec<_> = readings.passed.into_iter().map(|it| it.content).collect();
    for twists in twists.iter().rev() {
        let Ok(mut twisted) = Readings::new(file, edit, twists) else { continue };
        while twisted.passed.is_empty() && twisted.judge_next(FALLBACK) {}
        let new = twisted.passed.pop().filter(|new| offered.iter().all(|it| !same_lines(it, &new.content)));
        new.into_iter().for_each(|it| offered.insert(offered.len().min(1), it.content));
    }
    offered.retain(|it| *it != file.bytes);
    offered.truncate(MOST_OFFERED);
    Err(Rejection { readings: offered, ..question })
}

/// Ranks the readings, or refuses if a hunk fits nowhere.
pub(super) fn rank(
    file: &File<'_>,
    hunks: &[EditHunk<'_>],
    placements: &[Vec<Placement>],
) -> Result<Ranking, Rejection> {
    if let Some((hunk, _)) = hunks.iter().zip(placements).find(|(_, found)| found.is_empty()) {
        let missing = hunk.lines.iter().find(|line| line.sign == Sign::Minus && !file.text.has(line.line.body));
        return Err(
            missing.map_or_else(|| Rejection::unanchored(hunk), |it| Rejection::nothing_to_remove(it.line.number))
        );
    }
    let choices = |found: &Vec<Placement>| found.iter().map(|it| (it.window.clone(), it.score)).collect();
    Ok(Ranking::new(&placements.iter().map(choices).collect::<Vec<_>>()))
}

impl<'a> Readings<'a> {
    fn new(file: &'a File<'a>, edit: &'a str, twists: &[(usize, Twist)]) -> Result<Self, Rejection> {
        let hunks = edit::parse(file, edit, twists)?;
        let placements = list::placements(file, &hunks);
        let ranking = rank(file, &hunks, &placements)?;
        Ok(Self { file, hunks, placements, ranking, counts: (0, 0), passed: Vec::new(), refusal: None })
    }

    fn placed(&self, picks: &[usize]) -> Vec<Placed<'_>> {
        let place = |(index, pick): (usize, &usize)| {
            let (hunk, placement) = (&self.hunks[index], &self.placements[index][*pick]);
            Placed { hunk, placement, indents: indent::layout(self.file, hunk, placement).indents }
        };
        picks.iter().enumerate().map(place).collect()
    }

    /// Judges the next reading, if there is one that is less than `limit` behind the best.
    fn judge_next(&mut self, limit: f32) -> bool {
        let (picks, deficit) = match self.counts.0.checked_sub(1).map(|it| self.ranking.rivals.get(it)) {
            None => (self.ranking.best.clone(), 0.0),
            Some(Some(rival)) if rival.deficit < limit && self.counts.1 < MOST_JUDGED => {
                (self.ranking.picks(rival), rival.deficit)
            }
            Some(_) => return false,
        };
        self.counts.0 += 1;
        let is_idle = |index: usize, pick: usize| self.placements[index][pick].changes_nothing(&self.hunks[index]);
        let is_as = |known: &Reading| {
            let mut both = known.picks.iter().zip(&picks).enumerate();
            both.all(|(index, (a, b))| a == b || is_idle(index, *a) && is_idle(index, *b))
        };
        if !self.passed.iter().any(is_as) {
            self.counts.1 += 1;
            match judge::write(self.file, &self.placed(&picks)) {
                Ok(content) if self.passed.iter().any(|it| same_lines(&it.content, &content)) => {}
                Ok(content) => self.passed.push(Reading { picks, deficit, content }),
                Err(refusal) => _ = self.refusal.get_or_insert(refusal),
            }
        }
        true
    }

    /// The clear reading, or the question to ask with the other ways to take the edit.
    fn choose(&mut self) -> Result<Vec<u8>, doubt::Doubt> {
        while self.passed.is_empty() && self.judge_next(FALLBACK) {}
        let Some(limit) = self.passed.first().map(|it| it.deficit + MARGIN) else {
            let doubt = doubt::check(self.file, &self.hunks, &self.placements, &self.ranking.best).err();
            let refusal = self.refusal.clone().unwrap_or_else(Rejection::empty_edit);
            return Err(doubt.filter(|it| !it.1.is_empty()).unwrap_or((refusal, Vec::new())));
        };
        while self.passed.len() == 1 && self.judge_next(limit) {}
        let chosen = &self.passed[0];
        doubt::check(self.file, &self.hunks, &self.placements, &chosen.picks)?;
        let unjudged = self.ranking.rivals.get(self.counts.0 - 1).filter(|it| it.deficit < limit).map(|it| it.hunk);
        let differing =
            self.passed.get(1).and_then(|other| other.picks.iter().zip(&chosen.picks).position(|(a, b)| a != b));
        let Some(index) = differing.or(unjudged) else { return Ok(self.passed.swap_remove(0).content) };
        let close = self.ranking.rivals.iter().filter(|it| it.hunk == index && it.deficit < limit).map(|it| it.pick);
        let windows = [chosen.picks[index]].into_iter().chain(close).map(|pick| &self.placements[index][pick].window);
        Err((Rejection::ambiguous(&self.file.text, &self.hunks[index], windows), Vec::new()))
    }
}
