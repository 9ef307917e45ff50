//! Tells a hook's own change to one file from the lines that it has only found on disk.

use std::collections::HashMap;

use redraft_store::Node;
use redraft_text::{
    diff::{self, Hunk},
    lineage::{Author, Choice, Lineage},
};

use crate::plan::text_of;

/// How often each word is in it. No formatter changes that by much.
fn words(bytes: &[u8]) -> HashMap<Vec<u8>, usize> {
    let mut counts = HashMap::new();
    let text = text_of(bytes).to_ascii_lowercase();
    let all = text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    all.for_each(|word| *counts.entry(word.into()).or_default() += 1);
    counts
}

fn distance(a: &Node, b: &Node) -> usize {
    let (a, mut b) = (words(a.bytes()), words(b.bytes()));
    a.iter().map(|(word, count)| count.abs_diff(b.remove(word).unwrap_or(0))).sum::<usize>() + b.values().sum::<usize>()
}

/// Whether the hook has worked on what was staged and not on the disk, as lint-staged does.
fn is_made_from_staged(staged: &Node, disk: &Node, after: &Node) -> bool {
    let [old, on_disk, new] = [staged, disk, after].map(|node| diff::lines(node.bytes()));
    let unstaged = diff::hunks(&old, &on_disk);
    let meets = |hunk: &&Hunk| unstaged.iter().any(|it| it.old.start <= hunk.old.end && hunk.old.start <= it.old.end);
    let keeps_words = |hunk: &Hunk| words(&old[hunk.old.clone()].concat()) == words(&new[hunk.new.clone()].concat());
    distance(after, staged) < distance(after, disk) && diff::hunks(&old, &new).iter().filter(meets).all(keeps_words)
}

/// `after`, less those hunks on lines which are only on `disk` that `is_dropped` tells by their two sides.
fn without_unstaged(staged: &[u8], disk: &[u8], after: &[u8], is_dropped: fn(&[u8], &[u8]) -> bool) -> Vec<u8> {
    let [staged, disk, mut after] = [staged, disk, after].map(diff::lines);
    let unstaged: Vec<_> = diff::hunks(&staged, &disk).into_iter().map(|hunk| hunk.new).collect();
    for Hunk { old, new } in diff::hunks(&disk, &after).into_iter().rev() {
        let is_others = unstaged.iter().any(|lines| lines.start < old.end && old.start < lines.end);
        if is_others && is_dropped(&disk[old.clone()].concat(), &after[new.clone()].concat()) {
            after.splice(new, disk[old].iter().copied());
        }
    }
    after.concat()
}

/// `staged` with the hook's own changes, given that it has staged `after` and could have `found` these on disk.
pub(super) fn hooks_own(staged: &Node, found: &[Node], after: &Node) -> Option<Node> {
    let last = found.last()?;
    if found.iter().all(|it| it.content() == staged.content()) {
        return Some(after.clone());
    }
    if found.iter().any(|it| it.content() == after.content()) {
        return None;
    }
    match (staged, after) {
        (Node::File(..), Node::File(..)) if is_made_from_staged(staged, last, after) => Some(after.clone()),
        (Node::File(mode, staged), Node::File(_, after)) => {
            let mut lineage = Lineage::new(staged)?;
            found.iter().try_for_each(|it| lineage.push(it.bytes(), Author::Other))?;
            // To reword a line makes it one's own.
            let after = without_unstaged(staged, last.bytes(), after, |old, new| words(old) != words(new));
            lineage.push(&after, Author::Command)?;
            let merged = lineage.onto(staged, false, &|_| Some(Choice::Other))?.bytes;
            let (allowed, others) = (words(staged), words(last.bytes()));
            let is_leaked = words(&merged).keys().any(|word| !allowed.contains_key(word) && others.contains_key(word));
            (!is_leaked).then(|| Node::File(*mode, merged.into()))
        }
        (_, Node::Absent) => Some(Node::Absent),
        _ => None,
    }
}

/// Whether the change only lays out or sorts what was there, as a formatter does.
pub(super) fn is_formatting(before: &Node, after: &Node) -> bool {
    let marks = |node: &Node| {
        let mut marks: Vec<_> =
            node.bytes().iter().filter(|it| it.is_ascii_punctuation() && !b"\"';,()\\".contains(it)).copied().collect();
        marks.sort_unstable();
        marks
    };
    after.content().is_some() && words(before.bytes()) == words(after.bytes()) && marks(before) == marks(after)
}

/// `after`, less what it has made of lines that are on `disk` and not `staged`.
pub(super) fn on_staged_lines(staged: &Node, disk: &Node, after: &Node) -> Node {
    match (staged, disk) {
        (Node::File(_, staged), Node::File(_, disk)) => {
            after.map(|after| without_unstaged(staged, disk, after, |_, _| true).into())
        }
        _ => after.clone(),
    }
}
