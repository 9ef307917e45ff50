//! Puts one change to a path onto another version of it: kind, mode and content.

use redraft_store::Node;
use redraft_text::lineage;

/// The value that holds both sides' changes, unless each changed it in its own way.
fn pick<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if ours == base || ours == theirs { Some(theirs) } else { (theirs == base).then_some(ours) }
}

/// What holds both sides' changes to `base`, or `None` if they collide. A mode never collides: ours wins.
pub(crate) fn merge(base: &Node, ours: &Node, theirs: &Node) -> Option<Node> {
    match (base, ours, theirs) {
        (Node::File(base_mode, base), Node::File(our_mode, ours), Node::File(their_mode, theirs)) => {
            let content = match pick(base, ours, theirs) {
                Some(whole) => whole.clone(),
                None => lineage::merge(base, ours, theirs)?.into(),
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
