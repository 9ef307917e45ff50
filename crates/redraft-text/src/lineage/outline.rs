//! Finds a file's blocks by their indentation.

use super::text::{Kind, Text};

/// The latest line at some indentation.
#[derive(Clone, Copy)]
struct Level {
    width: usize,
    /// What deeper lines belong to.
    head: usize,
    /// What an `else` belongs to.
    first: usize,
    /// What a closing bracket belongs to.
    opener: Option<usize>,
}

/// The line that each line belongs to. A blank one, and one at the top level, has none.
pub(super) fn parents(texts: &[Text]) -> Vec<Option<usize>> {
    let (mut parents, mut levels) = (vec![None; texts.len()], Vec::<Level>::new());
    for (at, text) in texts.iter().enumerate().filter(|(_, text)| !text.is_blank()) {
        let (width, outer) = (text.width, levels.partition_point(|level| level.width < text.width));
        parents[at] = outer.checked_sub(1).map(|outer| levels[outer].head);
        // People indent comments as they please.
        if text.kind == Kind::Comment {
            continue;
        }
        let beside = levels.get(outer).copied().filter(|level| level.width == width);
        let continued = beside.and_then(|beside| match text.kind {
            Kind::Closer => beside.opener,
            Kind::Branch => Some(beside.first),
            Kind::Tail => Some(beside.first).filter(|first| beside.opener.is_none() && texts[*first].words > 0),
            _ => None,
        });
        levels.truncate(outer);
        levels.push(match continued {
            Some(first) => {
                parents[at] = Some(first);
                let is_branch = text.kind == Kind::Branch || text.words > 0 && text.parts()[1].starts_with(b"}");
                Level { width, head: if is_branch { at } else { first }, first, opener: text.opens.then_some(first) }
            }
            None => {
                let opener = text.opens.then_some(at).or(beside.and_then(|beside| beside.opener));
                Level { width, head: at, first: at, opener }
            }
        });
    }
    for at in (1..texts.len()).rev() {
        let (leader, next) = (&texts[at - 1], &texts[at]);
        if leader.kind == Kind::Leader && leader.width == next.width {
            match next.kind {
                Kind::Plain => parents[at - 1] = Some(at),
                Kind::Leader if parents[at] > Some(at) => parents[at - 1] = parents[at],
                _ => {}
            }
        }
    }
    parents
}

/// [`parents`], for lines as they are stored.
pub(crate) fn parents_of(lines: impl Iterator<Item = String>) -> Vec<Option<usize>> {
    parents(&lines.map(|line| Text::new(line.as_bytes())).collect::<Vec<_>>())
}

/// A file's blocks, as a tree.
pub(super) struct Outline {
    pub parents: Vec<Option<usize>>,
    /// Each line's, and then those of the top level.
    children: Vec<usize>,
    /// Where each of those lists starts, and where the last one ends.
    starts: Vec<usize>,
    /// A hash of each line's key and of all that belongs to it.
    pub digests: Vec<u64>,
}

impl Outline {
    pub fn new(texts: &[Text]) -> Self {
        let (parents, top) = (parents(texts), texts.len());
        let lines = || (0..top).filter(|at| !texts[*at].is_blank()).map(|at| (at, parents[at].unwrap_or(top)));
        let mut starts = vec![0; top + 2];
        lines().for_each(|(_, parent)| starts[parent] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut children = vec![0; starts[top]];
        for (at, parent) in lines().rev() {
            starts[parent] -= 1;
            children[starts[parent]] = at;
        }
        let mut digests: Vec<_> = texts.iter().map(|text| text.key).collect();
        for at in (0..top).rev() {
            let mix =
                |digest: u64, child: &usize| (digest.rotate_left(7) ^ digests[*child]).wrapping_mul(0x100_0000_01b3);
            digests[at] = children[starts[at]..starts[at + 1]].iter().fold(digests[at], mix);
        }
        Self { parents, children, starts, digests }
    }

    pub fn children(&self, parent: Option<usize>) -> &[usize] {
        let at = parent.unwrap_or(self.parents.len());
        &self.children[self.starts[at]..self.starts[at + 1]]
    }
}
