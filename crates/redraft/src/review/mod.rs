//! What a reviewer asks of a session beyond its history: who wrote a line, and comments on it.

mod blame;
mod comments;

pub use blame::{BlameLine, Origin, blame};
pub use comments::{Comment, comment, comments, resolve_comment};
use redraft_store::{Locked, Node, RepoPath, Step};
use redraft_text::Document;

use crate::{
    Error, Options, Result, Session,
    line::StoredSession,
    plan::{Draft, Links, READ_BYTES},
};

/// A handle in the session's own work tree, which is the only one that may write to it.
pub fn at_home(session: &Session) -> Result<Session> {
    let here = session.workspace.store().layout();
    let home =
        session.find()?.map(|(locked, line)| Ok::<_, Error>((line.live_tree(&locked)?, line.name))).transpose()?;
    let Some((Some(home), name)) = home.filter(|(home, _)| home.as_ref() != Some(here)) else {
        return Ok(session.clone());
    };
    let options: Options = session.workspace.0.options.clone();
    let workspace = options.open(home.top.join(session.workspace.0.root_key.to_path()))?;
    Ok(Session { workspace, name: Some(name), ..session.clone() })
}

/// A text file's lines, without their endings. Anything else has none.
fn lines(node: &Node) -> Vec<String> {
    let text = Document::decode(node.bytes()).map(|document| String::from_utf8_lossy(document.body()).into_owned());
    text.unwrap_or_default().lines().map(Into::into).collect()
}

impl Session {
    /// The path, if the caller may read it. A file that is under review need not be on disk.
    fn reviewed(&self, path: &std::path::Path) -> Result<(Draft, RepoPath)> {
        let mut draft = Draft::new(self)?;
        let key = draft.resolve(path, Links::Follow, redraft_policy::Access::Read)?;
        Ok((draft, key))
    }

    /// The file as the review shows it: on disk while the session is open, and then as its net change has it.
    fn shown(
        &self,
        locked: &Locked<'_>,
        line: &StoredSession,
        steps: &[Step],
        draft: &Draft,
        path: &RepoPath,
    ) -> Result<Node> {
        let node = match line.live_tree(locked)? {
            Some(home) => {
                let limits = draft.gate.limits();
                crate::plan::Overlay::new(&self.workspace, home, limits).peek(path, (READ_BYTES, limits.read_bytes))?
            }
            None => {
                let net =
                    line.net_change(locked, &draft.gate, steps, None)?.into_iter().find(|net| net.trail.path == path);
                net.map_or_else(|| line.base_version(locked, path), |net| Ok(net.new))?
            }
        };
        match &node {
            Node::Absent => return Err(Error::missing(draft.show(path))),
            Node::Dir(_) => return Err(draft.is_a_directory(path)),
            Node::File(_, bytes) | Node::Link(bytes) => {
                Document::decode(bytes).map_err(|error| Error::text(draft.show(path), error))?
            }
        };
        self.check_readable(draft, path, node.bytes())?;
        Ok(node)
    }
}

impl StoredSession {
    fn base_version(&self, locked: &Locked<'_>, path: &RepoPath) -> Result<Node> {
        let git = locked.git();
        let stored = git.read_entry(&git.entry(git.tree_of(self.record.base)?, path)?.normalized())?;
        Ok(git.filters()?.smudge(path, &stored)?)
    }
}
