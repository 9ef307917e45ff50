//! Limits a rollback or a revert to some lines of a file.

use std::ops::RangeInclusive;

use redraft_store::Node;
use redraft_text::{Document, diff};

pub(super) fn line_count(node: &Node) -> usize {
    Document::decode(node.bytes()).map_or(0, |text| diff::lines(text.body()).len())
}

/// `now`, with those of its differences from `back` taken over that touch `lines`.
/// A file that was made or deleted, a link and a binary file are one hunk.
pub(super) fn take_back(now: &Node, back: Node, lines: &RangeInclusive<usize>) -> Node {
    let (Node::File(mode, ours), Node::File(_, theirs)) = (now, &back) else { return back };
    let (Ok(ours), Ok(theirs)) = (Document::decode(ours), Document::decode(theirs)) else { return back.clone() };
    let (present, earlier) = (diff::lines(ours.body()), diff::lines(theirs.body()));
    // Compared in the direction of the diff that the reviewer saw, so that the hunks are the same.
    let touches = |hunk: &diff::Hunk| {
        let (first, last) =
            if hunk.new.is_empty() { (hunk.new.start, hunk.new.start + 1) } else { (hunk.new.start + 1, hunk.new.end) };
        first <= *lines.end() && *lines.start() <= last
    };
    let (mut body, mut kept) = (Vec::new(), 0);
    for hunk in diff::hunks(&earlier, &present).into_iter().filter(touches) {
        body.extend(present[kept..hunk.new.start].iter().chain(&earlier[hunk.old]).copied().flatten());
        kept = hunk.new.end;
    }
    body.extend(present[kept..].iter().copied().flatten());
    Node::File(*mode, ours.encode(body).into())
}
