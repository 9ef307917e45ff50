//! What it takes to land a session bit by bit, and to know its lines in a commit.

use foldhash::HashSet;

use super::{
    Author, Choice, Form, Lineage, Part,
    align::{Relation, Slide},
    digest,
    onto::Landing,
    target::Target,
    view::join,
    weave::{Event, Id, Weave, What},
};

/// For each line, how many of its turns, restylings and moves `target` has.
fn committed(target: &Target, count: usize) -> Vec<[usize; 3]> {
    let (weave, landing) = (&target.weave, Landing::new(target, false));
    let has = |id: Id| landing.has[id];
    let by_others = weave.leads_to(has, &|id, _| !landing.is_removed(id));
    let by_anyone = weave.leads_to(has, &|_, _| true);
    let mut texts = vec![None; weave.lines.len()];
    target.found.ids.iter().zip(&target.texts).for_each(|(id, text)| texts[*id] = Some(text));
    let shared =
        |ids: &[Id]| ids.iter().copied().filter(|id| has(*id) && weave.lines[*id].is_live()).collect::<Vec<_>>();
    let is_in_order = shared(&target.found.ids) == shared(&weave.live);
    let settled = |id: Id| {
        let line = &weave.lines[id];
        let through = |is_it: &dyn Fn(&Event) -> bool| line.events.iter().rposition(is_it).map_or(0, |at| at + 1);
        let is_wrapped = !landing.is_new[id] && line.birth().is_some_and(|birth| birth.is_own);
        let turns = match line.death() {
            _ if has(id) => through(&|event| matches!(event.what, What::Added(_))),
            Some((death, hunk)) if if death.is_own { by_anyone[hunk] } else { by_others[hunk] } => usize::MAX,
            _ if is_wrapped => through(&|event| matches!(event.what, What::Added(_))),
            _ if line.born == Some(0) => through(&|event| matches!(event.what, What::Removed(_))),
            _ => 0,
        };
        let styled = line.restylings().filter(|(.., after)| Some(*after) == texts[id]).last().map(|it| it.0.version);
        let styles = through(&|event| Some(event.version) == styled);
        if turns == usize::MAX {
            [turns; 3]
        } else {
            [turns, styles, if is_in_order && has(id) { usize::MAX } else { 0 }]
        }
    };
    (0..count).map(settled).collect()
}

impl Weave {
    /// Whether the session wrote the line, even if it has landed since.
    fn is_sessions(&self, id: Id) -> bool {
        self.lines[id].birth().is_some_and(|birth| self.versions[birth.credit].author != Author::Other)
    }
}

impl Lineage {
    /// Has the session's changes that `committed` holds count as nobody's from now on.
    pub fn settle(&mut self, committed_text: &[u8]) {
        let Some((_, body)) = Form::read(committed_text) else { return };
        let (texts, digest) = (self.texts(&body), digest(&body));
        for (weave, slide) in
            [(&mut self.weave, Slide::Late)].into_iter().chain(self.early.iter_mut().map(|it| (it, Slide::Early)))
        {
            let counts = committed(&Target::new(weave, texts.clone(), digest, slide), weave.lines.len());
            for (line, [turns, styles, moves]) in weave.lines.iter_mut().zip(counts) {
                for (at, event) in line.events.iter_mut().enumerate() {
                    event.is_own &= at
                        >= match event.what {
                            What::Added(_) | What::Removed(_) => turns,
                            What::Restyled(_) => styles,
                            What::Moved(_) => moves,
                        };
                }
            }
        }
    }

    /// The last version with none of the session's changes but a part. If the part rests on others, it gives the
    /// versions that made those.
    pub fn only(&self, part: Part<'_>) -> Option<Result<Vec<u8>, Vec<usize>>> {
        let weave = &self.weave;
        let is_meant = |_, event: &Event| event.is_own && (part.versions)(event.credit);
        let touched = Self::touched(weave, &is_meant, part);
        let is_kept = |id: Id, event: &Event| is_meant(id, event) && touched.as_ref().is_none_or(|it| it.contains(&id));
        let is_taken = |id: Id, event: &Event| event.is_own && !is_kept(id, event);
        let (mut view, _) = weave.without(&is_taken);
        view.check_blocks(&is_taken);
        let stays = |id: &Id| {
            let line = &weave.lines[*id];
            line.is_live()
                && weave.is_sessions(*id)
                && !weave.is_blank(*id)
                && line.birth().is_some_and(|it| !is_taken(*id, it))
        };
        let needed = view.disputes.iter().filter(|ids| ids.iter().any(stays)).flatten();
        let needed: HashSet<_> = needed
            .flat_map(|id| weave.lines[*id].events.iter().filter(|it| is_taken(*id, it)).map(|it| it.credit))
            .collect();
        if !needed.is_empty() {
            return Some(Err(needed.into_iter().collect()));
        }
        // What someone else has made of the rest does not land either way.
        let lines = view.render(&|_| Some(Choice::Session)).lines;
        self.form_without(Part { versions: &|at| !(part.versions)(at), lines: part.lines })?.write(join(&lines)).map(Ok)
    }

    /// For each line of `other`, which is no version: the version that removed it, if that is the session's.
    pub fn removers_in(&self, other: &[u8]) -> Option<Vec<Option<usize>>> {
        let (_, body) = Form::read(other)?;
        let Target { weave, found, .. } = Target::new(&self.weave, self.texts(&body), digest(&body), Slide::Late);
        let remover = |id: &Id| {
            let line = &weave.lines[*id];
            line.death().map(|it| it.0).or(line.events.last()).filter(|it| it.is_own).map(|event| event.credit)
        };
        Some(found.ids.iter().map(remover).collect())
    }

    /// For each line of `other`, which is no version: the version that wrote it, if it is the session's and has not
    /// been undone.
    pub fn writers_in(&self, other: &[u8]) -> Option<Vec<Option<usize>>> {
        let (_, body) = Form::read(other)?;
        let Target { weave, found, .. } = Target::new(&self.weave, self.texts(&body), digest(&body), Slide::Late);
        let wraps = found.hunks.iter().filter(|hunk| hunk.relation == Relation::Rewrapped);
        let wrapped: foldhash::HashMap<_, _> =
            wraps.flat_map(|hunk| hunk.added.iter().map(|id| (*id, &hunk.removed))).collect();
        let writer = |id: &Id| {
            let is_undone = |death: &Event| matches!(weave.versions[death.version].author, Author::Reversal { .. });
            let (version, is_own) = weave.writer(*id);
            (is_own && !weave.lines[*id].death().is_some_and(|(death, _)| is_undone(death))).then_some(version)
        };
        let of = |id: &Id| match wrapped.get(id).filter(|_| weave.lines[*id].born.is_none()) {
            Some(lines) => lines.iter().filter_map(writer).max(),
            None => writer(id),
        };
        Some(found.ids.iter().map(of).collect())
    }
}

/// For each line of `new`, its number in `old`, from 1, however it was moved or formatted.
pub fn lines_before(old: &[u8], new: &[u8]) -> Vec<Option<usize>> {
    let Some(lineage) = Lineage::new(old).and_then(|mut it| it.push(new, Author::Other).map(|()| it)) else {
        return Vec::new();
    };
    let weave = &lineage.weave;
    // The first version's lines have their places for ids.
    let before = |line: &Id| {
        let Some(birth) = weave.lines[*line].birth() else { return Some(line + 1) };
        let hunk = Some(&weave.hunks[birth.hunk()?]).filter(|hunk| hunk.relation == Relation::Rewrapped)?;
        let place = hunk.added.iter().position(|id| id == line)? * hunk.removed.len() / hunk.added.len();
        hunk.removed.get(place).map(|id| id + 1)
    };
    weave.live.iter().map(before).collect()
}
