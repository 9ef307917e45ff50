use std::path::Path;

use redraft_policy::Access;
use redraft_store::{Reader, RepoPath, Update, now};
use redraft_text::lineage::lines;
use serde::{Deserialize, Serialize};

use super::{
    anchor::{self, Anchor},
    place::{Found, Place},
    shown,
};
use crate::{
    base::{Call, Code, Error, Opened, Remedy, Result},
    history::{StoredSession, find, require_to_write},
    ops::survey::Survey,
    plan::{Draft, PolicyGate},
};

const TEXT_BYTES: usize = 20_000;
const QUOTE_CHARS: usize = 300;
const QUOTE_LINES: usize = 100;

/// A reviewer's note on some lines, for the agent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Comment {
    /// Its number in the session, from 1.
    pub id: u64,
    /// The file's path from the root.
    pub path: String,
    /// Where the first line is now or, if it has been changed or removed, where it was.
    pub line: usize,
    /// The last line, if there are several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_line: Option<usize>,
    /// The step in whose diff it was made, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<u64>,
    /// Whether it is about the old side of a diff.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub removed: bool,
    /// The lines as the reviewer saw them, up to 100 of 300 characters each, unless the file is secret.
    pub quote: Option<String>,
    /// What the reviewer wrote.
    pub text: String,
    /// When, in seconds since 1970.
    pub time: i64,
    /// Whether it has been marked as done.
    pub done: bool,
}

impl Comment {
    /// Its lines in words, such as `3`, `3-5` or `3-5 (removed, in step 2)`.
    pub fn lines_in_words(&self) -> String {
        let last = self.last_line.map(|last| format!("-{last}")).unwrap_or_default();
        let remarks = [self.removed.then(|| "removed".into()), self.step.map(|step| format!("in step {step}"))];
        let remarks = remarks.into_iter().flatten().collect::<Vec<String>>().join(", ");
        format!("{}{last}{}", self.line, if remarks.is_empty() { remarks } else { format!(" ({remarks})") })
    }
}

/// One item of the list in `comments/<session id>`. One that was deleted has no text, and keeps its number taken.
#[derive(Clone, Serialize, Deserialize)]
struct Stored {
    path: RepoPath,
    line: usize,
    /// There is none if no step had recorded the line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    anchor: Option<Anchor>,
    /// How many lines follow the first.
    #[serde(default)]
    more: usize,
    step: Option<u64>,
    #[serde(default)]
    removed: bool,
    quote: Option<String>,
    text: String,
    time: i64,
    done: bool,
}

fn file(owner: &StoredSession) -> String {
    format!("comments/{}", owner.record.id)
}

fn load(reader: &Reader<'_>, owner: &StoredSession) -> Result<Vec<Stored>> {
    Ok(reader.store().read_json(&file(owner))?.unwrap_or_default())
}

fn quote(line: &str) -> String {
    line.chars().take(QUOTE_CHARS).collect()
}

/// Gives the comment at `index`.
fn store(
    call: &Call,
    opened: &Opened<'_>,
    owner: &StoredSession,
    comments: &[Stored],
    index: usize,
) -> Result<Comment> {
    let mut update = Update::default();
    update.put_json(file(owner), &comments)?;
    opened.commit(update)?;
    Ok(report(call, index, comments[index].clone()))
}

fn report(call: &Call, index: usize, stored: Stored) -> Comment {
    let Stored { path, line, more, step, removed, quote, text, time, done, .. } = stored;
    let may_be_read = |_: &String| PolicyGate::load(call).and_then(|gate| gate.check(&path, Access::Read)).is_ok();
    let (quote, last_line) = (quote.filter(may_be_read), (more > 0).then_some(line + more));
    let (id, path) = (index as u64 + 1, call.repo.name_of(&path));
    Comment { id, path, line, last_line, step, removed, quote, text, time, done }
}

fn checked(text: &str) -> Result<String> {
    if text.trim().is_empty() || text.len() > TEXT_BYTES {
        return Err(Error::invalid(format!("a comment must have 1 to {TEXT_BYTES} bytes"), "Say what should change."));
    }
    Ok(text.trim().into())
}

pub(crate) fn comment(call: &Call, path: &Path, place: Place, text: &str) -> Result<Comment> {
    let (text, Found { session, path, lines, anchor }) = (checked(text)?, place.find(call, path)?);
    let quote = lines.map(|it| it.iter().take(QUOTE_LINES).map(|line| quote(line)).collect::<Vec<_>>().join("\n"));
    let call = &call.for_session(Some(session));
    let (opened, owner) = require_to_write(call)?;
    let (mut comments, Place { lines, step, removed }) = (load(&opened, &owner)?, place);
    let (line, more) = (*lines.start(), lines.end() - lines.start());
    comments.push(Stored { path, line, anchor, more, step, removed, quote, text, time: now(), done: false });
    store(call, &opened, &owner, &comments, comments.len() - 1)
}

pub(crate) fn comments(call: &Call) -> Result<Vec<Comment>> {
    let Some((reader, owner)) = find(call)? else { return Ok(Vec::new()) };
    let (draft, mut comments) = (Draft::new(call)?, load(&reader, &owner)?);
    if owner.is_open() && !comments.is_empty() {
        let (steps, survey) = (owner.all_steps(&reader)?, Survey::new(&reader, &draft.gate, &owner)?);
        let mut anchored: Vec<_> =
            comments.iter_mut().filter_map(|it| Some((it.anchor?, &mut it.path, &mut it.line))).collect();
        anchor::follow(&survey, &steps, &mut anchored)?;
    }
    for comment in comments.iter_mut().filter(|it| owner.is_open() && it.anchor.is_none() && !it.removed) {
        let Some(first) = comment.quote.as_ref().and_then(|quote| quote.split('\n').next()) else { continue };
        let shown =
            shown(&reader, &owner, &[], &draft, &comment.path).map(|node| lines(node.bytes())).unwrap_or_default();
        let places = (1..).zip(shown).filter(|(_, line)| quote(line) == first).map(|(number, _)| number);
        comment.line = places.min_by_key(|number: &usize| number.abs_diff(comment.line)).unwrap_or(comment.line);
    }
    let kept = comments.into_iter().enumerate().filter(|(_, comment)| !comment.text.is_empty());
    Ok(kept.map(|(index, comment)| report(call, index, comment)).collect())
}

pub(crate) enum Amendment<'a> {
    Done(bool),
    Text(&'a str),
    Delete,
}

pub(crate) fn amend_comment(call: &Call, id: u64, amendment: Amendment<'_>) -> Result<Comment> {
    let (opened, owner) = require_to_write(call)?;
    let mut comments = load(&opened, &owner)?;
    let exists = |index: &usize| comments.get(*index).is_some_and(|comment| !comment.text.is_empty());
    let Some(index) = usize::try_from(id).ok().and_then(|id| id.checked_sub(1)).filter(exists) else {
        let message = format!("session {} has no comment {id}", owner.name);
        return Err(Error::new(Code::NotFound, message, "").or(Remedy::ListComments));
    };
    let comment = &mut comments[index];
    match amendment {
        Amendment::Done(done) => comment.done = done,
        Amendment::Text(text) => comment.text = checked(text)?,
        Amendment::Delete => (comment.text, comment.quote, comment.anchor) = Default::default(),
    }
    store(call, &opened, &owner, &comments, index)
}
