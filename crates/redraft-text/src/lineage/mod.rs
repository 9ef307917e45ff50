//! Who wrote each line of a file.
//!
//! A [`Lineage`] is given a file's versions one by one. Each is aligned with the one before, so that a line keeps its
//! identity when it is moved or formatted, and gathers events. Every question is then a view of those events: the last
//! version without some of them, or another version with them. No view aligns anything again.

mod advance;
mod align;
mod back;
mod commas;
mod doubt;
mod fit;
mod form;
mod identify;
mod onto;
mod order;
mod outline;
mod parts;
mod replay;
mod soundness;
mod stretch;
mod target;
mod text;
mod tokens;
mod view;
mod weave;

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    ops::RangeInclusive,
};

use foldhash::HashSet;

use align::Slide;
use form::Form;
pub use form::{MAX_LINES, lines, value_onto, value_without};
pub(crate) use outline::parents_of;
pub use parts::lines_before;
use replay::Replay;
use target::Target;
use text::Text;
use view::{Rendered, join};
use weave::{Event, Id, Weave, What};

/// Who made a version, which decides whose its changes are and which lines it can bring back.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Author {
    /// Anyone but the session.
    Other,
    /// The session, by an edit. Text that it types again is a new line.
    Edit,
    /// The session, by a command, which may bring back what was there before.
    Command,
    /// The session, by taking work back.
    Reversal {
        /// Whether that work is in the lineage too.
        is_inside: bool,
    },
}

/// A hunk that two sides want in different ways.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Conflict {
    /// Where it is in the last version, from 1.
    pub line: usize,
    /// What would be there if nobody else had changed it.
    pub session: Vec<u8>,
    /// What is in the way.
    pub other: Vec<u8>,
    /// Tells apart conflicts that have the same two sides.
    pub twin: usize,
}

/// What to write where there is a [`Conflict`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    /// The session's side.
    Session,
    /// The other side.
    Other,
    /// The one and then the other.
    Both,
}

/// Gives the choice that has been made for a conflict, if any.
pub type Decide<'a> = &'a dyn Fn(&Conflict) -> Option<Choice>;

/// Some of the session's changes.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    /// Tells the versions that made them.
    pub versions: &'a dyn Fn(usize) -> bool,
    /// If there are any, only the hunks that touch these lines of the last version, counted from 1.
    pub lines: &'a [RangeInclusive<usize>],
}

/// A file that a view gives.
#[derive(Debug, Clone)]
pub struct Merged {
    /// Its content, with the other side of each undecided conflict.
    pub bytes: Vec<u8>,
    /// The conflicts that nobody has decided.
    pub conflicts: Vec<Conflict>,
    /// Whether the target has lines that no version has.
    pub has_new_lines: bool,
}

/// Names a line, whatever becomes of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LineId(Id);

/// A text file's versions, numbered from 0, and the identity of their lines.
///
/// Each method gives `None` for a file that is binary or has more than [`MAX_LINES`], or whose result has no encoding.
#[derive(Debug, Clone)]
pub struct Lineage {
    weave: Weave,
    /// The same with uncertain hunks at their other extreme, once there has been one.
    early: Option<Weave>,
    forms: Vec<Form>,
}

fn digest(body: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    body.hash(&mut hasher);
    hasher.finish()
}

/// The file that holds the changes from `base` to `ours` and to `theirs`, unless they are in conflict.
pub fn merge(base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    if ours == base || ours == theirs || theirs == base {
        return Some(if theirs == base { ours } else { theirs }.into());
    }
    let mut lineage = Lineage::new(base)?;
    lineage.push(theirs, Author::Edit)?;
    lineage.onto(ours, false, &|_| None).filter(|merged| merged.conflicts.is_empty()).map(|merged| merged.bytes)
}

impl Lineage {
    /// Starts with a version that is nobody's work.
    pub fn new(first: &[u8]) -> Option<Self> {
        let mut lineage = Self { weave: Weave::default(), early: None, forms: Vec::new() };
        lineage.push(first, Author::Other).map(|()| lineage)
    }

    fn texts(&self, body: &[u8]) -> Vec<Text> {
        self.weave.stretch_between(0, 0, body).texts
    }

    /// Adds the next version.
    pub fn push(&mut self, bytes: &[u8], author: Author) -> Option<()> {
        let (form, body) = Form::read(bytes)?;
        // An empty file says nothing of how its lines are stored.
        let last = self.forms.last().copied().unwrap_or(form);
        if last.or(form) != last {
            self.forms.iter_mut().for_each(|earlier| *earlier = earlier.or(form));
        }
        self.forms.push(if bytes.is_empty() { last.or(form) } else { form.or(last) });
        let digest = digest(&body);
        let stretch = match self.weave.twin(digest, author) {
            Some(_) => self.weave.stretch_between(0, 0, &body),
            None => self.weave.stretch(&body),
        };
        let next = self.weave.prepare(&stretch, digest, author, Slide::Late);
        if next.alignment.is_uncertain && self.early.is_none() {
            self.early = Some(self.weave.clone());
        }
        self.weave.advance(next);
        self.early.iter_mut().for_each(|early| early.advance(early.prepare(&stretch, digest, author, Slide::Early)));
        Some(())
    }

    /// Says that the last version has been taken back, or has taken back an earlier one.
    pub fn cancel_last(&mut self) {
        let weaves = std::iter::once(&mut self.weave).chain(&mut self.early);
        weaves.filter_map(|weave| weave.versions.last_mut()).for_each(|version| version.is_cancelled = true);
    }

    /// Says of a part, whoever made it, that it is the session's work or that it is not.
    pub fn claim(&mut self, part: Part<'_>, is_own: bool) {
        for weave in std::iter::once(&mut self.weave).chain(&mut self.early) {
            let is_meant = |_, event: &Event| event.is_own != is_own && (part.versions)(event.credit);
            let touched = Self::touched(weave, &is_meant, part);
            for (id, line) in
                weave.lines.iter_mut().enumerate().filter(|(id, _)| touched.as_ref().is_none_or(|it| it.contains(id)))
            {
                line.events.iter_mut().filter(|event| is_meant(id, event)).for_each(|event| event.is_own = is_own);
            }
        }
    }

    fn touched(weave: &Weave, choose: weave::Choose<'_>, part: Part<'_>) -> Option<HashSet<Id>> {
        (!part.lines.is_empty()).then(|| weave.touched(&weave.without(choose).0, part.lines))
    }

    fn with_part<T>(weave: &Weave, part: Part<'_>, work: impl FnOnce(weave::Choose<'_>) -> T) -> T {
        // A move and its undo are unwound too, or the lines would seem to have been moved since.
        let is_unwound =
            |event: &Event| matches!(event.what, What::Moved(_)) && weave.versions[event.version].is_cancelled;
        let is_meant = |_, event: &Event| event.is_own && ((part.versions)(event.credit) || is_unwound(event));
        let touched = Self::touched(weave, &is_meant, part);
        work(&|id, event| is_meant(id, event) && touched.as_ref().is_none_or(|touched| touched.contains(&id)))
    }

    fn is_own(&self, version: usize) -> bool {
        self.weave.versions[version].author != Author::Other
    }

    fn form_without(&self, part: Part<'_>) -> Option<Form> {
        value_without(&self.forms, |at| self.is_own(at) && (part.versions)(at) && part.lines.is_empty())
    }

    /// For each line of the last version, the version that wrote it and whether it is the session's.
    pub fn writers(&self) -> Vec<(usize, bool)> {
        self.weave.live.iter().map(|id| self.weave.writer(*id)).collect()
    }

    /// The line of the last version that has this number, counted from 1.
    pub fn line(&self, number: usize) -> Option<LineId> {
        self.weave.live.get(number.checked_sub(1)?).copied().map(LineId)
    }

    /// Where that line is in the last version, or what has taken its place.
    pub fn number_of(&self, LineId(id): LineId) -> usize {
        let lines = &self.weave.lines;
        let id = std::iter::successors(Some(id), |id| lines[*id].heir.filter(|_| !lines[*id].is_live()))
            .last()
            .unwrap_or(id);
        let above = self.weave.order.iter().take_while(|other| **other != id).filter(|other| lines[**other].is_live());
        (above.count() + 1).min(self.weave.live.len().max(1))
    }

    /// The number that a line of the last version has in `version`, if it is there.
    pub fn number_in(&self, LineId(id): LineId, version: usize) -> Option<usize> {
        self.weave.lines_in(version).iter().position(|other| *other == id).map(|at| at + 1)
    }

    /// How many of a part's lines someone else has thrown away, or put back.
    pub fn count_discarded(&self, part: Part<'_>) -> usize {
        Self::with_part(&self.weave, part, |choose| self.weave.discarded(choose).len())
    }

    /// How many of those are not thrown away in `other`, which is no version.
    pub fn count_kept_in(&self, part: Part<'_>, other: &[u8]) -> usize {
        let Some((_, body)) = Form::read(other) else { return 0 };
        let has: HashSet<_> =
            Target::new(&self.weave, self.texts(&body), digest(&body), Slide::Late).found.ids.into_iter().collect();
        let discarded = Self::with_part(&self.weave, part, |choose| self.weave.discarded(choose));
        discarded.iter().filter(|id| has.contains(id) != self.weave.lines[**id].is_live()).count()
    }

    /// The last version without a part.
    pub fn take_back(&self, part: Part<'_>, decide: Decide<'_>) -> Option<Merged> {
        let render = |weave: &Weave| {
            Self::with_part(weave, part, |taken| {
                let (mut view, _) = weave.without(taken);
                view.check_blocks(taken);
                view.render(decide)
            })
        };
        let start = self.weave.texts_in(&self.weave.live, usize::MAX);
        let Rendered { lines, conflicts } = match &self.early {
            Some(early) => doubt::compare(&start, render(&self.weave), &render(early), decide),
            None => render(&self.weave),
        };
        Some(Merged { bytes: self.form_without(part)?.write(join(&lines))?, conflicts, has_new_lines: false })
    }

    /// A part as a change: the last version without it, and with it. The last is `true` if others have reworded some
    /// of its lines, which both sides then show as the session wrote them.
    pub fn sides(&self, part: Part<'_>) -> Option<([Vec<u8>; 2], bool)> {
        let weave = &self.weave;
        let (old, reworded) = Self::with_part(weave, part, |taken| {
            let (view, reworded) = weave.without(taken);
            (join(view.order.iter().filter_map(|id| view.result[*id].as_ref())), reworded)
        });
        let live = |id: Id| weave.lines[id].is_live();
        let deaths: HashSet<_> =
            reworded.iter().flat_map(|it| &it.own).filter_map(|id| Some(weave.lines[*id].death()?.1)).collect();
        let (mut theirs, mut hunks) = (HashSet::default(), HashSet::default());
        for (lines, passed) in deaths.into_iter().map(|hunk| weave.successors(hunk, live, &|_, _| true)) {
            let is_shown = reworded.iter().any(|it| it.theirs.iter().any(|id| live(*id) && lines.contains(id)));
            hunks.extend(passed.into_iter().filter(|_| is_shown));
            theirs.extend(lines.into_iter().filter(|_| is_shown));
        }
        let is_rewording =
            |id, event: &Event| event.hunk().is_some_and(|hunk| hunks.contains(&hunk) || theirs.contains(&id));
        let is_by_others = theirs.iter().any(|id| !weave.writer(*id).1);
        let (view, _) = weave.without(&is_rewording);
        let new = join(view.order.iter().filter_map(|id| view.result[*id].as_ref()));
        Some(([self.form_without(part)?.write(old)?, self.forms.last()?.write(new)?], is_by_others))
    }

    fn form_onto(&self, target: Form, bytes: &[u8]) -> Option<Form> {
        if bytes.is_empty() {
            self.forms.last().copied()
        } else {
            Some(value_onto(&self.forms, |at| self.is_own(at), target.or(self.forms[0])))
        }
    }

    /// `target` with the session's changes that still stand in the last version.
    ///
    /// It `is_checked_out` if the last version is that with uncommitted changes.
    pub fn onto(&self, target: &[u8], is_checked_out: bool, decide: Decide<'_>) -> Option<Merged> {
        let (form, body) = Form::read(target)?;
        let place = |weave, slide| Target::new(weave, self.texts(&body), digest(&body), slide);
        let late = place(&self.weave, Slide::Late);
        let mut rendered = late.land(is_checked_out).1.render(decide);
        if late.is_uncertain || self.early.is_some() {
            let early = place(self.early.as_ref().unwrap_or(&self.weave), Slide::Early);
            rendered = doubt::compare(&late.texts, rendered, &early.land(is_checked_out).1.render(decide), decide);
        }
        let has_new_lines = late.found.ids.iter().any(|id| late.is_its_own(*id));
        Some(Merged {
            bytes: self.form_onto(form, target)?.write(join(&rendered.lines))?,
            conflicts: rendered.conflicts,
            has_new_lines,
        })
    }

    /// Gives `visit` the file after each of `versions` as it would be on `base`, with nobody else's lines and none that
    /// has since been undone or thrown away. `stands` tells the versions that no later one takes back.
    ///
    /// Gives the conflicts instead, if the session's changes rest on lines that `base` lacks.
    pub fn replay(
        &self,
        base: &[u8],
        stands: &dyn Fn(usize) -> bool,
        versions: impl IntoIterator<Item = usize>,
        mut visit: impl FnMut(usize, Vec<u8>),
    ) -> Option<Vec<Conflict>> {
        let (form, body) = Form::read(base)?;
        let target = Target::new(&self.weave, self.texts(&body), digest(&body), Slide::Late);
        let (landing, mut view) = target.land(false);
        // A rewording stays behind like any other line of someone else's.
        let lines = &target.weave.lines;
        let is_rewording =
            |id: &Id| !landing.has[*id] && !view.shows(*id) && lines[*id].is_live() && view.other[*id].is_some();
        view.disputes = view.disputes.iter().filter(|ids| !ids.iter().any(is_rewording)).cloned().collect();
        let conflicts = view.render(&|_| None).conflicts;
        if conflicts.is_empty() {
            let (form, mut replay) = (self.form_onto(form, base)?, Replay::new(&target, &landing, view, stands));
            for version in versions {
                visit(version, form.write(replay.at(version))?);
            }
        }
        Some(conflicts)
    }
}
