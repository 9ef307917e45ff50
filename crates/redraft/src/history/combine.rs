//! Three-way merges of whole paths: kind, mode and content.

use redraft_store::{Blob, Filters, Node, RepoPath};
use redraft_text::three_way::{self, pick};

use crate::base::Result;

/// What holds both sides' changes to `base`, or `None` if they collide. A mode never collides: ours wins.
pub(crate) fn merge(base: &Node, ours: &Node, theirs: &Node) -> Option<Node> {
    match (base, ours, theirs) {
        (Node::File(base_mode, base), Node::File(our_mode, ours), Node::File(their_mode, theirs)) => {
            let content = match pick(base, ours, theirs) {
                Some(whole) => whole.clone(),
                None => three_way::merge(base, ours, theirs)?.into(),
            };
            Some(Node::File(*pick(base_mode, our_mode, their_mode).unwrap_or(our_mode), content))
        }
        (Node::File(_, base), Node::File(_, ours), _) if base == ours => Some(theirs.clone()),
        (_, Node::File(_, content), Node::File(_, theirs)) if content == theirs => Some(ours.clone()),
        (Node::Dir(_), Node::Dir(_), _) if !theirs.is_dir() => Some(theirs.clone()),
        (_, Node::Dir(_), Node::Dir(_)) => Some(pick(base, ours, theirs).unwrap_or(ours).clone()),
        _ => pick(base, ours, theirs).cloned(),
    }
}

/// Like [`merge`], for files as the work tree has them. A checkout may have changed every line's ending since `base`
/// was saved, so if they collide, they are compared again as Git would store them.
pub(crate) fn merge_checked_out(
    filters: &mut Filters<'_>,
    path: &RepoPath,
    [base, ours, theirs]: [&Node; 3],
) -> Result<Option<Node>> {
    if let merged @ Some(_) = merge(base, ours, theirs) {
        return Ok(merged);
    }
    if path.is_outside() {
        return Ok(None);
    }
    let mut clean = |node| filters.clean(path, node, &Blob::Absent);
    let (base, stored, theirs) = (clean(base)?, clean(ours)?, clean(theirs)?);
    Ok(match merge(&base, &stored, &theirs) {
        Some(merged) if merged == stored => Some(ours.clone()),
        Some(merged) => Some(filters.smudge(path, &merged)?),
        None => None,
    })
}
