//! What a reviewer asks of a session, and how it gets to them.

use std::path::Path;

use super::{Session, Workspace};
use crate::{
    base::{Result, report::Diff},
    history::{
        find,
        refusals::{Refusal, refusals_of},
    },
    ops::{
        inspect,
        notes::{self, Why},
        review::{self, Amendment, BlameLine, Comment, Place},
        share::{self, Fetched, Published},
    },
};

/// Reviewing and sharing.
impl Session {
    /// The difference between the commits of two steps, outside changes included. A private file is listed without
    /// its content.
    pub fn diff_between(&self, from: u64, to: u64) -> Result<Diff> {
        self.run("diff steps", |call| inspect::diff_steps(call, from, to))
    }

    /// Who wrote each line of a text file: as it is on disk or, once the session is closed, as the session left it.
    ///
    /// Moves are followed, and a line that an undo brought back is its first author's.
    pub fn blame(&self, path: impl AsRef<Path>) -> Result<Vec<BlameLine>> {
        self.run("blame", |call| review::blame(call, path.as_ref()))
    }

    /// Who wrote a line of a text file as it is on disk, counted from 1, in any session and whether it has landed or not.
    pub fn why(&self, path: impl AsRef<Path>, line: usize) -> Result<Why> {
        self.run("why", |call| notes::why(call, path.as_ref(), line))
    }

    /// What the policy and the verifier have refused in this session, oldest first.
    pub fn refusals(&self) -> Result<Vec<Refusal>> {
        self.run("refusals", |call| find(call)?.map_or(Ok(Vec::new()), |(_, stored)| refusals_of(call, &stored)))
    }

    /// The reviewers' comments, oldest first, done or not.
    pub fn comments(&self) -> Result<Vec<Comment>> {
        self.run("comments", review::comments)
    }

    /// Leaves a comment for the agent on a line, counted from 1, of the file as [`Self::blame`] shows it; or on any [`Place`].
    pub fn add_comment(&self, path: impl AsRef<Path>, line: impl Into<Place>, text: &str) -> Result<Comment> {
        self.run("comment", |call| review::comment(call, path.as_ref(), line.into(), text))
    }

    /// Marks a comment as done.
    pub fn resolve_comment(&self, id: u64) -> Result<Comment> {
        self.run("resolve comment", |call| review::amend_comment(call, id, Amendment::Done(true)))
    }

    /// Marks a comment as not done.
    pub fn reopen_comment(&self, id: u64) -> Result<Comment> {
        self.run("reopen comment", |call| review::amend_comment(call, id, Amendment::Done(false)))
    }

    /// Gives a comment another text.
    pub fn edit_comment(&self, id: u64, text: &str) -> Result<Comment> {
        self.run("edit comment", |call| review::amend_comment(call, id, Amendment::Text(text)))
    }

    /// Deletes a comment. The others keep their numbers.
    pub fn delete_comment(&self, id: u64) -> Result<()> {
        self.run("delete comment", |call| review::amend_comment(call, id, Amendment::Delete)).map(drop)
    }

    /// A handle in the session's own work tree, which is the only one that may write to it. It keeps this
    /// workspace's policy, rules and providers, so it is the way to edit in an [isolated](Self::start_isolated) session.
    pub fn in_own_tree(&self) -> Result<Self> {
        let Some((repo, name)) = self.run("find", review::home)? else { return Ok(self.clone()) };
        Ok(Self { workspace: Workspace(repo), ..self.with(|caller| caller.name = Some(name)) })
    }

    /// Pushes the session's own steps, replayed on its base, to `remote`: a name or a URL. There it is called `name`,
    /// or as it is here. Publishing again sends the later steps.
    ///
    /// No outside line, private version or prompt is sent. If a step cannot be separated from other people's lines, the
    /// error is [`Conflict`](crate::Code::Conflict) and nothing is sent. The base commit and its history go too.
    pub fn publish(&self, remote: &str, name: Option<&str>) -> Result<Published> {
        self.run("publish", |call| share::publish(call, remote, name))
    }

    /// Pushes the notes of who wrote the landed lines, after adding the remote's own. Gives how many commits have one.
    pub fn publish_notes(&self, remote: &str) -> Result<usize> {
        self.run("publish notes", |call| share::publish_notes(call, remote))
    }

    /// Fetches the session of this name from `remote` or, on a handle without a name, all that are published there.
    ///
    /// They can then be reviewed and squashed. They are untrusted: a squash applies this workspace's policy to every
    /// file. One whose name is taken here gets the remote's name in front.
    pub fn fetch(&self, remote: &str) -> Result<Fetched> {
        self.run("fetch", |call| share::fetch(call, remote))
    }
}
