//! Finds files and blocks of lines that have only changed their place.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
};

use redraft::report::{ChangeKind, Diff};

use super::file::File;

/// A line that more files have says nothing of where one went.
const COMMON_IN_FILES: usize = 50;
const BLOCK_LINES: usize = 3;
const BLOCK_LETTERS: usize = 20;

/// For each created file that shares half of its lines with a deleted one, that one. Both are places in `diff`.
pub(super) fn sources(diff: &Diff) -> HashMap<usize, usize> {
    let of_kind = |kind, side: usize| {
        let files = diff.files.iter().enumerate().filter(move |(_, file)| file.change.kind == kind);
        files.map(move |(at, file)| (at, File::of(file).sides()[side])).filter(|(_, bytes)| !bytes.is_empty())
    };
    let lines = |bytes| -> HashSet<&[u8]> {
        <[u8]>::split(bytes, |byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|it| !it.is_empty()).collect()
    };
    let (mut by_content, mut by_line, mut sizes) =
        (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new(), HashMap::new());
    for (at, bytes) in of_kind(ChangeKind::Deleted, 0) {
        by_content.entry(bytes).or_default().push(at);
        sizes.insert(at, lines(bytes).into_iter().map(|line| by_line.entry(line).or_default().push(at)).count());
    }
    let (name, mut candidates) = (|at: usize| diff.files[at].change.path.rsplit('/').next(), Vec::new());
    for (at, bytes) in of_kind(ChangeKind::Created, 1).filter(|_| !sizes.is_empty()) {
        let (own, mut shared) = (lines(bytes), HashMap::<usize, usize>::new());
        let holders = own.iter().filter_map(|line| by_line.get(line));
        let (telling, common): (Vec<_>, Vec<_>) = holders.partition(|files| files.len() <= COMMON_IN_FILES);
        telling.into_iter().flatten().for_each(|from| *shared.entry(*from).or_default() += 1);
        let percent = |(from, count): (usize, usize)| {
            let common = common.iter().filter(|files| files.binary_search(&from).is_ok()).count();
            (from, 200 * (count + common) / (own.len() + sizes[&from]))
        };
        let equal = by_content.get(bytes).into_iter().flatten().map(|from| (*from, 101));
        let alike = shared.into_iter().map(percent).filter(|it| it.1 >= 50).chain(equal);
        candidates.extend(alike.map(|(from, percent)| (Reverse((percent, name(from) == name(at))), at, from)));
    }
    candidates.sort_unstable();
    let (mut sources, mut taken) = (HashMap::new(), HashSet::new());
    for (_, at, from) in candidates {
        if !sources.contains_key(&at) && taken.insert(from) {
            sources.insert(at, from);
        }
    }
    sources
}

/// The runs of lines that a diff removes, and those that it adds.
#[derive(Default)]
pub(super) struct Blocks([HashSet<u64>; 2]);

fn windows<'a>(lines: &'a [&str]) -> impl Iterator<Item = (usize, u64)> + 'a {
    let letters = |lines: &[&str]| lines.iter().flat_map(|it| it.chars()).filter(|it| it.is_alphanumeric()).count();
    lines.windows(BLOCK_LINES).enumerate().filter(move |(_, it)| letters(it) >= BLOCK_LETTERS).map(|(at, lines)| {
        let mut hasher = DefaultHasher::new();
        lines.hash(&mut hasher);
        (at, hasher.finish())
    })
}

impl Blocks {
    pub fn note(&mut self, sides: [&[&str]; 2]) {
        self.0.iter_mut().zip(sides).for_each(|(seen, lines)| seen.extend(windows(lines).map(|it| it.1)));
    }

    /// For each removed line and each added one, whether it is in a run that is on the other side somewhere.
    pub fn moved(&self, sides: [&[&str]; 2]) -> [Vec<bool>; 2] {
        [0, 1].map(|side| {
            let mut moved = vec![false; sides[side].len()];
            let found = windows(sides[side]).filter(|(_, hash)| self.0[1 - side].contains(hash));
            found.for_each(|(at, _)| moved[at..at + BLOCK_LINES].fill(true));
            moved
        })
    }
}
