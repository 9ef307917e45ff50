//! Text as a list of its non-blank lines. Alignment ignores blank lines and indentation; positions index this list.

use foldhash::{HashMap, HashMapExt};

/// A line that is not blank.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line<'a> {
    pub indent: &'a str,
    /// The line without the space at either end.
    pub body: &'a str,
    /// The space after the body, without the line ending.
    pub trailing: &'a str,
    /// Where it is in its source, counted from 1, blank lines included.
    pub number: usize,
}

impl<'a> Line<'a> {
    pub fn new(raw: &'a str, number: usize) -> Option<Self> {
        let rest = raw.trim_start_matches([' ', '\t']);
        let body = rest.trim_end_matches([' ', '\t', '\r']);
        let trailing = rest[body.len()..].trim_end_matches('\r');
        (!body.is_empty()).then(|| Line { indent: &raw[..raw.len() - rest.len()], body, trailing, number })
    }

    pub fn depth(&self) -> isize {
        self.indent.len() as isize
    }
}

/// Lines, and where each body occurs among them.
pub(super) struct Text<'a> {
    pub lines: Vec<Line<'a>>,
    /// For each line, a number shared by all lines with its body.
    pub ids: Vec<u32>,
    id_of: HashMap<&'a str, u32>,
    /// Positions grouped by id, and the offset of each group.
    positions: Vec<usize>,
    groups: Vec<usize>,
}

impl<'a> Text<'a> {
    pub fn new(lines: Vec<Line<'a>>) -> Self {
        let mut id_of = HashMap::with_capacity(lines.len().min(1 << 16));
        let mut intern = |line: &Line<'a>| {
            let next = id_of.len() as u32;
            *id_of.entry(line.body).or_insert(next)
        };
        let ids: Vec<u32> = lines.iter().map(&mut intern).collect();
        let mut groups = vec![0; id_of.len() + 1];
        ids.iter().for_each(|&id| groups[id as usize] += 1);
        (1..groups.len()).for_each(|id| groups[id] += groups[id - 1]);
        let mut positions = vec![0; ids.len()];
        for (at, &id) in ids.iter().enumerate().rev() {
            groups[id as usize] -= 1;
            positions[groups[id as usize]] = at;
        }
        Text { lines, ids, id_of, positions, groups }
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn id(&self, body: &str) -> Option<u32> {
        self.id_of.get(body).copied()
    }

    /// The positions of the lines with this body, in order.
    pub fn find(&self, body: &str) -> &[usize] {
        self.id(body).map_or(&[], |id| &self.positions[self.groups[id as usize]..self.groups[id as usize + 1]])
    }

    pub fn has(&self, body: &str) -> bool {
        self.id_of.contains_key(body)
    }

    /// The line just before position `at`.
    pub fn before(&self, at: usize) -> Option<&Line<'a>> {
        self.lines.get(at.checked_sub(1)?)
    }

    /// How many blank lines come just before the line at `at`.
    pub fn blanks_before(&self, at: usize) -> usize {
        self.lines[at].number - self.before(at).map_or(0, |line| line.number) - 1
    }

    /// The line number to tell a person for position `at`, which may be the end.
    pub fn number(&self, at: usize) -> usize {
        self.lines.get(at).or(self.lines.last()).map_or(1, |line| line.number)
    }
}

pub(super) fn solid_lines(source: &str) -> Vec<Line<'_>> {
    source.split('\n').zip(1..).filter_map(|(raw, number)| Line::new(raw, number)).collect()
}

/// Takes off a code fence that wraps all of `lines`, unless it may be the file's own.
pub(super) fn unfence(lines: &mut Vec<Line<'_>>, file: &Text<'_>) {
    let [first, inner @ .., last] = lines.as_slice() else { return };
    let is_fence = |line: &Line<'_>| line.body.starts_with("```");
    let closes = is_fence(last) && last.body.bytes().all(|byte| byte == b'`');
    let own = file.lines.first().is_some_and(|line| line.body == first.body)
        && inner.first().is_none_or(|line| line.body != first.body);
    if is_fence(first) && closes && !own {
        lines.pop();
        lines.remove(0);
    }
}

/// Whether two texts differ only in their blank lines and line endings.
pub(super) fn same_lines(one: &[u8], other: &[u8]) -> bool {
    let lines = |text| bstr::ByteSlice::lines(text).map(<[u8]>::trim_ascii_end).filter(|line| !line.is_empty());
    lines(one).eq(lines(other))
}
