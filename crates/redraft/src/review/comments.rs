use std::path::Path;

use redraft_store::{Locked, RepoPath, Update};
use serde::{Deserialize, Serialize};

use super::lines;
use crate::{Code, Error, Result, Session, line::StoredSession, plan::Draft, report::now};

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
    quote: Option<String>,
    text: String,
    time: i64,
    done: bool,
}

fn file(line: &StoredSession) -> String {
    format!("comments/{}", line.record.id)
}

fn load(locked: &Locked<'_>, line: &StoredSession) -> Result<Vec<Stored>> {
    Ok(locked.store().read_json(&file(line))?.unwrap_or_default())
}

fn quote(line: &str) -> String {
    line.chars().take(QUOTE_CHARS).collect()
}

impl Session {
    /// Gives the comment at `index`.
    fn store_comments(
        &self,
        locked: &Locked<'_>,
        line: &StoredSession,
        comments: &[Stored],
        index: usize,
    ) -> Result<Comment> {
        if !self.dry_run {
            let mut update = Update::default();
            update.put_json(file(line), &comments)?;
            locked.commit(update)?;
        }
        Ok(self.comment_at(index, comments[index].clone()))
    }

    fn comment_at(&self, index: usize, Stored { path, line, quote, text, time, done }: Stored) -> Comment {
        Comment { id: index as u64 + 1, path: self.workspace.name_of(&path), line, quote, text, time, done }
    }
}

/// Leaves a comment on a line, counted from 1, of the file as [`blame`](super::blame) shows it.
pub fn comment(session: &Session, path: impl AsRef<Path>, line: usize, text: &str) -> Result<Comment> {
    if text.trim().is_empty() || text.len() > TEXT_BYTES {
        return Err(Error::invalid(format!("a comment must have 1 to {TEXT_BYTES} bytes"), "Say what should change."));
    }
    let (draft, path) = session.reviewed(path.as_ref())?;
    let (locked, owner) = session.require()?;
    let shown = lines(&session.shown(&locked, &owner, &owner.all_steps(&locked)?, &draft, &path)?);
    let Some(quoted) = line.checked_sub(1).and_then(|index| shown.get(index)) else {
        let message = format!("{} has no line {line}", draft.show(&path));
        return Err(Error::invalid(message, format!("Choose one from 1 to {}.", shown.len())));
    };
    // The agent reads comments without approval.
    let quote = (!draft.gate.used_approval()).then(|| quote(quoted));
    let mut comments = load(&locked, &owner)?;
    comments.push(Stored { path, line, quote, text: text.trim().into(), time: now(), done: false });
    session.store_comments(&locked, &owner, &comments, comments.len() - 1)
}

/// The session's comments, oldest first, done or not.
pub fn comments(session: &Session) -> Result<Vec<Comment>> {
    let Some((locked, owner)) = session.find()? else { return Ok(Vec::new()) };
    let (draft, mut comments) = (Draft::new(session)?, load(&locked, &owner)?);
    for comment in comments.iter_mut().filter(|comment| owner.is_open() && comment.quote.is_some()) {
        let shown =
            session.shown(&locked, &owner, &[], &draft, &comment.path).map(|node| lines(&node)).unwrap_or_default();
        let places = (1..).zip(shown).filter(|(_, line)| Some(quote(line)) == comment.quote).map(|(number, _)| number);
        comment.line = places.min_by_key(|number: &usize| number.abs_diff(comment.line)).unwrap_or(comment.line);
    }
    Ok(comments.into_iter().enumerate().map(|(index, comment)| session.comment_at(index, comment)).collect())
}

/// Marks a comment as done.
pub fn resolve_comment(session: &Session, id: u64) -> Result<Comment> {
    let (locked, owner) = session.require()?;
    let mut comments = load(&locked, &owner)?;
    let Some(index) = usize::try_from(id).ok().and_then(|id| id.checked_sub(1)).filter(|index| *index < comments.len())
    else {
        let message = format!("session {} has no comment {id}", owner.name);
        return Err(Error::new(Code::NotFound, message, "`redraft comments` lists them."));
    };
    comments[index].done = true;
    session.store_comments(&locked, &owner, &comments, index)
}
