//! Finds a lineage's lines in a version that is no part of it, such as a branch's.

use foldhash::HashSet;

use super::{
    align::{Slide, align},
    identify::{Identified, Revival},
    text::Text,
    weave::{Id, Weave, What},
};

/// A version to land on, and how it differs from the lineage's nearest one.
pub(super) struct Target {
    /// With the lines that only the target has.
    pub weave: Weave,
    pub texts: Vec<Text>,
    pub found: Identified,
    pub is_uncertain: bool,
}

impl Target {
    pub fn new(weave: &Weave, texts: Vec<Text>, digest: u64, slide: Slide) -> Self {
        let mut weave = weave.clone();
        let exact = weave.versions.iter().rposition(|version| version.digest == digest);
        let nearest = exact.filter(|_| !texts.is_empty()).unwrap_or_else(|| weave.nearest(&texts));
        // Where a file is as it began, none of its lines is one that was typed again.
        let nearest = if weave.versions[0].digest == digest { 0 } else { nearest };
        let old = weave.lines_in(nearest);
        let old_texts = weave.texts_in(&old, nearest);
        let same: Option<Vec<_>> = (old_texts == texts).then(|| (0..old.len()).map(Some).collect());
        let alignment = align(&old_texts, &texts, same.as_deref(), slide);
        let mut ids: Vec<_> = alignment.kept.iter().map(|at| at.map(|at| old[at])).collect();
        weave.revive((&old, &texts), &alignment, &mut ids, &Revival { may_return: &|_| true, is_expected: true });
        let found = weave.identify((&old, &texts), &alignment, ids, None);
        Self { weave, texts, found, is_uncertain: alignment.is_uncertain }
    }

    pub fn is_its_own(&self, id: Id) -> bool {
        self.weave.lines[id].born.is_none() && !self.weave.is_blank(id)
    }
}

impl Weave {
    /// The earliest version that has most of `texts`, and least else.
    fn nearest(&self, texts: &[Text]) -> usize {
        let (keys, mut gains): (HashSet<_>, _) =
            (texts.iter().map(|text| text.key).collect(), vec![0; self.versions.len()]);
        for line in self.lines.iter().filter(|line| line.text.words > 0) {
            let worth = if keys.contains(&line.text.key) { 1 } else { -1 };
            line.turns()
                .for_each(|it| gains[it.version] += if matches!(it.what, What::Added(_)) { worth } else { -worth });
        }
        let scores = gains.into_iter().scan(0_isize, |score, gain| {
            *score += gain;
            Some(*score)
        });
        scores.enumerate().min_by_key(|(_, score)| -score).map_or(0, |(version, _)| version)
    }
}
