use std::path::Path;

use redraft_policy::Access;
use redraft_store::{Reader, RepoPath, Update, now};
use redraft_text::lineage::lines;
use serde::{Deserialize, Serialize};

use super::{
    Reviewed,
    anchor::{self, Anchor},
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

/// A reviewer's note on a line, for the agent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Comment {
    /// Its number in the session, from 1.
    pub id: u64,
    /// The file's path from the root.
    pub path: String,
    /// Where the line is now or, if it has been changed, where it was.
    pub line: usize,
    /// The start of the line as the reviewer saw it, unless the file is secret.
    pub quote: Option<String>,
    /// What the reviewer wrote.
    pub text: String,
    /// When, in seconds since 1970.
    pub time: i64,
    /// Whether it has been marked as done.
    pub done: bool,
}

/// One item of the list in `comments/<session id>`.
#[derive(Clone, Serialize, Deserialize)]
struct Stored {
    path: RepoPath,
    line: usize,
    /// There is none if no step had recorded the line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    anchor: Option<Anchor>,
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

fn report(call: &Call, index: usize, Stored { path, line, quote, text, time, done, .. }: Stored) -> Comment {
    let may_be_read = |_: &String| PolicyGate::load(call).and_then(|gate| gate.check(&path, Access::Read)).is_ok();
    let quote = quote.filter(may_be_read);
    Comment { id: index as u64 + 1, path: call.repo.name_of(&path), line, quote, text, time, done }
}

pub(crate) fn comment(call: &Call, path: &Path, line: usize, text: &str) -> Result<Comment> {
    if text.trim().is_empty() || text.len() > TEXT_BYTES {
        return Err(Error::invalid(format!("a comment must have 1 to {TEXT_BYTES} bytes"), "Say what should change."));
    }
    let Reviewed { reader, stored, steps, path, node, needed_approval } = Reviewed::open(call, path)?;
    let shown = lines(node.bytes());
    let Some(quoted) = line.checked_sub(1).and_then(|index| shown.get(index)) else {
        let (path, hint) = (call.repo.show(&path), format!("Choose one from 1 to {}.", shown.len()));
        return Err(Error::invalid(format!("{path} has no line {line}"), hint).at(&path));
    };
    // The agent reads comments without approval.
    let quote = (!needed_approval).then(|| quote(quoted));
    let anchor = anchor::set(&Survey::new(&reader, &PolicyGate::load(call)?, &stored)?, &steps, &path, &node, line)?;
    let call = &call.for_session(Some(stored.name.clone()));
    let (opened, owner) = require_to_write(call)?;
    let mut comments = load(&opened, &owner)?;
    comments.push(Stored { path, line, anchor, quote, text: text.trim().into(), time: now(), done: false });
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
    for comment in comments.iter_mut().filter(|it| owner.is_open() && it.anchor.is_none() && it.quote.is_some()) {
        let shown =
            shown(&reader, &owner, &[], &draft, &comment.path).map(|node| lines(node.bytes())).unwrap_or_default();
        let places = (1..).zip(shown).filter(|(_, line)| Some(quote(line)) == comment.quote).map(|(number, _)| number);
        comment.line = places.min_by_key(|number: &usize| number.abs_diff(comment.line)).unwrap_or(comment.line);
    }
    Ok(comments.into_iter().enumerate().map(|(index, comment)| report(call, index, comment)).collect())
}

pub(crate) fn resolve_comment(call: &Call, id: u64) -> Result<Comment> {
    let (opened, owner) = require_to_write(call)?;
    let mut comments = load(&opened, &owner)?;
    let Some(index) = usize::try_from(id).ok().and_then(|id| id.checked_sub(1)).filter(|index| *index < comments.len())
    else {
        let message = format!("session {} has no comment {id}", owner.name);
        return Err(Error::new(Code::NotFound, message, "").or(Remedy::ListComments));
    };
    comments[index].done = true;
    store(call, &opened, &owner, &comments, index)
}
