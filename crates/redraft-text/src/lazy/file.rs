//! The file being edited, and what is worked out about it on demand.

use std::cell::OnceCell;
use std::ops::Range;

use foldhash::HashMap;

use super::likeness::Vocabulary;
use super::shape::{self, Dialect};
use super::text::{Text, solid_lines};
use crate::{
    lineage,
    syntax::{self, Syntax},
};

pub(super) struct File<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
    pub text: Text<'a>,
    pub dialect: Dialect,
    /// How deeply nested the file is before each line, and at its end.
    nesting: Vec<i64>,
    vocabulary: OnceCell<Vocabulary>,
    parents: Vec<OnceCell<Option<usize>>>,
    heads: OnceCell<HashMap<String, usize>>,
    parses: OnceCell<bool>,
}

impl<'a> File<'a> {
    pub fn new(name: &'a str, bytes: &'a [u8], decoded: &'a str) -> Self {
        let text = Text::new(solid_lines(decoded));
        let dialect = Dialect::of(name);
        let nesting = shape::running_nesting(dialect, text.lines.iter().map(|line| line.body));
        let ((vocabulary, heads, parses), parents) = (Default::default(), vec![OnceCell::new(); text.len()]);
        File { name, bytes, text, dialect, nesting, vocabulary, parents, heads, parses }
    }

    /// What the lines in `range` open and do not close.
    pub fn nesting(&self, range: Range<usize>) -> i64 {
        self.dialect.reduce(self.nesting[range.end] - self.nesting[range.start])
    }

    /// Whether the line at `at` names a block, whose brace may be on the next line.
    pub fn heads_block(&self, at: usize) -> bool {
        let body = self.text.lines[at].body;
        let has_brace_below = self.text.lines.get(at + 1).is_some_and(|next| next.body == "{");
        !shape::is_filler(body) && (shape::opens(body) || has_brace_below)
    }

    /// The line that the one at `at` belongs to. A closing bracket belongs to the line that opened it.
    pub fn parent(&self, at: usize) -> Option<usize> {
        if self.parents[at].get().is_none() {
            // Only the top-level item around it is studied.
            let lines = &self.text.lines;
            let begins = |at: &usize| {
                lines[*at].indent.is_empty()
                    && lines[*at].body.starts_with(char::is_alphabetic)
                    && !shape::closes(lines[*at].body)
            };
            let (start, end) =
                ((0..=at).rfind(begins).unwrap_or(0), (at + 1..lines.len()).find(begins).unwrap_or(lines.len()));
            let parents = lineage::parents_of(lines[start..end].iter().map(|it| [it.indent, it.body].concat()));
            self.parents[start..]
                .iter()
                .zip(parents)
                .for_each(|(cell, parent)| _ = cell.set(parent.map(|it| start + it)));
        }
        self.parents[at].get().copied().flatten()
    }

    /// The position after the block that the line at `head` begins.
    pub fn block_end(&self, head: usize) -> usize {
        let is_inside =
            |at: &usize| self.text.lines[*at].depth() > self.text.lines[head].depth() || self.parent(*at) == Some(head);
        (head + 1..self.text.len()).find(|at| !is_inside(at)).unwrap_or(self.text.len())
    }

    /// The head of a block, or the top-level definition, that has this name.
    pub fn head_named(&self, name: &str) -> Option<usize> {
        let heads = || (0..self.text.len()).filter(|&at| self.text.lines[at].indent.is_empty() || self.heads_block(at));
        self.heads
            .get_or_init(|| {
                heads().filter_map(|at| Some((shape::name(self.text.lines[at].body)?.into(), at))).collect()
            })
            .get(name)
            .copied()
    }

    pub fn vocabulary(&self) -> &Vocabulary {
        self.vocabulary.get_or_init(|| Vocabulary::new(&self.text))
    }

    /// How `content` fares as the file's next version. A file that did not parse before cannot be judged.
    pub fn syntax_of(&self, content: &[u8]) -> Syntax {
        let parsed_before = || *self.parses.get_or_init(|| syntax::check(self.name, self.bytes) == Syntax::Sound);
        match syntax::check(self.name, content) {
            Syntax::Broken(_) | Syntax::TooHard if !parsed_before() => Syntax::Unknown,
            verdict => verdict,
        }
    }
}
