//! What a reviewer asks of a session beyond its history: who wrote a line, and comments on it.

mod anchor;
mod blame;
mod comments;
mod place;

use std::path::Path;

pub(crate) use blame::blame;
pub use blame::{BlameLine, Origin};
pub use comments::Comment;
pub(crate) use comments::{Amendment, amend_comment, comment, comments};
pub use place::Place;
use redraft_policy::Access;
use redraft_store::{Node, Reader, RepoPath, Step};
use redraft_text::Document;

use super::{net::replayed, survey::Survey};
use crate::{
    base::{Call, Error, Repo, Result, drive, policy::READ_BYTES},
    history::{StoredSession, find, require},
    plan::{Draft, Links, Overlay},
};

/// The session's own work tree, which is the only one that may write to it, and its name; unless that is this one.
pub(crate) fn home(call: &Call) -> Result<Option<(Repo, String)>> {
    let Some((reader, stored)) = find(call)? else { return Ok(None) };
    let home = stored.live_tree(&reader)?.filter(|home| home != call.store().layout());
    home.map(|home| Ok((call.repo.in_tree(home)?, stored.name))).transpose()
}

/// A file under review, which the caller may read.
struct Reviewed<'a> {
    reader: Reader<'a>,
    stored: StoredSession,
    steps: Vec<Step>,
    path: RepoPath,
    node: Node,
    needed_approval: bool,
}

impl<'a> Reviewed<'a> {
    /// The file need not be on disk.
    fn open(call: &'a Call, path: &Path) -> Result<Self> {
        drive(|| {
            call.looking(|| {
                Draft::new(call)?.asking(|draft| {
                    let path = draft.resolve(path, Links::Follow, Access::Read)?;
                    let (reader, stored) = require(call)?;
                    let steps = stored.all_steps(&reader)?;
                    let node = shown(&reader, &stored, &steps, draft, &path)?;
                    Ok(Self { reader, stored, steps, path, node, needed_approval: draft.gate.used_approval() })
                })
            })
        })
    }
}

/// The file as the review shows it: on disk while the session is open, and then as its net change has it.
fn shown(reader: &Reader<'_>, stored: &StoredSession, steps: &[Step], draft: &Draft, path: &RepoPath) -> Result<Node> {
    let node = match stored.live_tree(reader)? {
        Some(home) => {
            let limits = draft.gate.limits();
            let now = Overlay::new(&draft.call.repo, home, limits).peek(path, (READ_BYTES, limits.read_bytes))?;
            stored.before_later_steps(reader, path, now)?
        }
        None => {
            let survey = Survey::new(reader, &draft.gate, stored)?;
            let chains = survey.all(steps)?;
            match chains.iter().rfind(|chain| chain.path() == path) {
                Some(chain) => replayed(chain).map(|[_, new]| new)?,
                None if chains.iter().any(|chain| *chain.versions[0].path == *path) => Node::Absent,
                None => survey.base_version(path)?,
            }
        }
    };
    match &node {
        Node::Absent => return Err(draft.not_found(path)),
        Node::Dir(_) => return Err(draft.is_a_directory(path)),
        Node::File(_, bytes) | Node::Link(bytes) => {
            Document::decode(bytes).map_err(|error| Error::text(&draft.show(path), error))?
        }
    };
    draft.gate.check_readable(&draft.call, path, node.bytes())?;
    Ok(node)
}
