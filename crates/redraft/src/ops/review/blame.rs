use std::{collections::HashMap, path::Path};

use redraft_store::{Filters, Reader, RepoPath, Saved, Step};
use redraft_text::diff;
use serde::Serialize;

use super::{Reviewed, lines};
use crate::{
    base::{Call, Result},
    history::{StoredSession, checked_out, moves::Moves},
};

/// Whose a line is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Origin {
    /// It was in the commit that the session started on.
    Base,
    /// The session wrote it.
    Own,
    /// A person or another session did.
    Outside,
}

/// One line of a file, and who wrote it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BlameLine {
    /// Its number, from 1.
    pub line: usize,
    /// Its text, without the ending.
    pub text: String,
    /// Whose it is.
    pub origin: Origin,
    /// The step that wrote it or, for an outside line, the one that found it, if any has.
    pub step: Option<u64>,
    /// That step's tool.
    pub tool: Option<String>,
    /// That step's turn.
    pub turn: Option<String>,
}

type Author<'a> = (Origin, Option<&'a Step>);

const UNRECORDED: Author<'static> = (Origin::Outside, None);

#[derive(Default)]
struct Blamed<'a> {
    lines: Vec<String>,
    authors: Vec<Author<'a>>,
    /// Who wrote each line that has been removed, so that an undo gives it back to them.
    removed: HashMap<String, Author<'a>>,
}

impl<'a> Blamed<'a> {
    fn advance(&mut self, lines: Vec<String>, author: Author<'a>, restores: bool) {
        let (mut authors, mut kept) = (Vec::with_capacity(lines.len()), 0);
        for hunk in diff::hunks(&self.lines, &lines) {
            authors.extend_from_slice(&self.authors[kept..hunk.old.start]);
            kept = hunk.old.end;
            authors.extend(
                lines[hunk.new].iter().map(|line| *self.removed.get(line).filter(|_| restores).unwrap_or(&author)),
            );
            self.removed.extend(hunk.old.map(|index| (self.lines[index].clone(), self.authors[index])));
        }
        authors.extend_from_slice(&self.authors[kept..]);
        (self.lines, self.authors) = (lines, authors);
    }
}

/// A step, the file's name after it, and the file before and after.
type Link<'a> = (&'a Step, &'a RepoPath, [&'a Saved; 2]);

/// The changes that led to the file at `path`, under whichever names it had, oldest first; and its first name.
fn lineage<'a>(steps: &'a [Step], mut path: &'a RepoPath) -> (Vec<Link<'a>>, &'a RepoPath) {
    let (mut changes, moves) = (Vec::new(), Moves::of(steps));
    for step in steps.iter().rev() {
        let Ok(index) = step.changes.binary_search_by(|change| change.path.cmp(path)) else { continue };
        let change = &step.changes[index];
        let source = moves.source_of(step, change).unwrap_or(change);
        changes.push((step, path, [&source.before, &change.after]));
        path = &source.path;
    }
    changes.reverse();
    (changes, path)
}

fn follow<'a>(
    reader: &Reader<'_>,
    filters: &mut Filters<'_>,
    stored: &StoredSession,
    steps: &'a [Step],
    path: &'a RepoPath,
) -> Result<Blamed<'a>> {
    let (changes, first_name) = lineage(steps, path);
    let (mut blamed, mut last) = (Blamed::default(), None::<&Saved>);
    blamed.advance(lines(&stored.base_version(reader, first_name)?), (Origin::Base, None), false);
    for (step, path, [before, after]) in changes {
        if step.is_own() && !last.is_some_and(|last| last.same(before)) {
            blamed.advance(lines(&checked_out(reader, filters, path, before)?), UNRECORDED, true);
        }
        let origin = if step.is_own() { Origin::Own } else { Origin::Outside };
        let restores = step.observed || step.kind != redraft_store::StepKind::Edit;
        blamed.advance(lines(&checked_out(reader, filters, path, after)?), (origin, Some(step)), restores);
        last = Some(after);
    }
    Ok(blamed)
}

pub(crate) fn blame(call: &Call, path: &Path) -> Result<Vec<BlameLine>> {
    let Reviewed { reader, stored, steps, path, node: shown, .. } = Reviewed::open(call, path)?;
    let mut blamed = follow(&reader, &mut reader.git().filters()?, &stored, &steps, &path)?;
    blamed.advance(lines(&shown), UNRECORDED, true);
    let describe = |(line, (text, (origin, step))): (usize, (String, Author<'_>))| {
        let [tool, turn] = [step.and_then(|step| step.tool.clone()), step.and_then(|step| step.turn.clone())];
        BlameLine { line, text, origin, step: step.map(|step| step.number), tool, turn }
    };
    Ok((1..).zip(blamed.lines.into_iter().zip(blamed.authors)).map(describe).collect())
}
