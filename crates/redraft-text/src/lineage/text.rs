//! What can be told of one line alone, in any language: its words, its depth and its part in a block.

use std::{
    borrow::Cow,
    hash::{DefaultHasher, Hash, Hasher},
    ops::Deref,
    sync::Arc,
};

use bstr::ByteSlice;

use super::tokens::{bracket, is_word, spelling, tokens};
use crate::endings;

const TAB_WIDTH: usize = 8;
/// A line with fewer words may well be typed twice.
pub(super) const TELLING_WORDS: usize = 3;
const COMPARED_BYTES: usize = 400;

/// The part that a line plays among those at its depth.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Blank,
    Plain,
    Comment,
    /// An attribute or a doc comment, which belongs to the next line.
    Leader,
    /// It closes the bracket that an earlier line opened.
    Closer,
    /// It ends the head of a block, as a lone `{` does.
    Tail,
    /// It goes on from the block before it, as `else` does.
    Branch,
}

/// How many more brackets of each sort are opened than closed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Balance([isize; 3]);

impl Balance {
    fn of(token: &[u8]) -> Self {
        Self([b"()", b"[]", b"{}"].map(|pair| isize::from(*token == pair[..1]) - isize::from(*token == pair[1..])))
    }

    pub fn less(self, other: Self) -> Self {
        Self([0, 1, 2].map(|sort| self.0[sort] - other.0[sort]))
    }

    pub fn is_even(self) -> bool {
        self == Self::default()
    }
}

impl std::iter::Sum for Balance {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, next| Self([0, 1, 2].map(|sort| sum.0[sort] + next.0[sort])))
    }
}

/// A line with its ending. Clones are cheap.
#[derive(Debug, Clone)]
pub(super) struct Text(Arc<Shape>);

#[derive(Debug)]
pub(super) struct Shape {
    pub bytes: Box<[u8]>,
    /// Equal for two lines that a formatter could turn into each other.
    pub key: u64,
    pub width: usize,
    pub kind: Kind,
    /// A string counts for one more.
    pub words: usize,
    pub balance: Balance,
    /// Whether it leaves a bracket of its own open.
    pub opens: bool,
    pub ends_in_comma: bool,
}

impl Deref for Text {
    type Target = Shape;

    fn deref(&self) -> &Shape {
        &self.0
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.bytes == other.bytes
    }
}

impl Text {
    pub fn new(bytes: &[u8]) -> Self {
        let [indent, body, _] = parts(bytes);
        let tokens = tokens(body);
        let (mut balance, mut lowest) = (0, 0);
        for token in &tokens {
            balance += bracket(token);
            lowest = lowest.min(balance);
        }
        let mut key = DefaultHasher::new();
        let mut words = Cow::Borrowed(&tokens[..]);
        // Formatters sort what a line imports.
        if let [b"use" | b"import" | b"from", ..] | [b"pub", b"use", ..] = words[..]
            && let Some(list) = words.iter().rposition(|token| matches!(*token, b"{" | b"import"))
        {
            words.to_mut()[list..].sort_unstable();
        }
        words.iter().for_each(|word| spelling(word).hash(&mut key));
        Self(Arc::new(Shape {
            bytes: bytes.into(),
            key: key.finish(),
            width: indent.iter().map(|byte| if *byte == b'\t' { TAB_WIDTH } else { 1 }).sum(),
            kind: kind(body.trim(), &tokens, balance),
            words: tokens.iter().filter(|token| is_word(token[0])).count() + usize::from(tokens.contains(&&b"\""[..])),
            balance: tokens.iter().filter(|token| bracket(token) != 0).map(|token| Balance::of(token)).sum(),
            opens: balance > lowest,
            ends_in_comma: bytes.trim_end().ends_with(b","),
        }))
    }

    pub fn from_parts(parts: [&[u8]; 3]) -> Self {
        Self::new(&parts.concat())
    }

    /// The indentation, the rest, and the ending.
    pub fn parts(&self) -> [&[u8]; 3] {
        parts(&self.bytes)
    }

    pub fn indent(&self) -> &[u8] {
        self.parts()[0]
    }

    pub fn ends_with(&self, mark: &str) -> bool {
        self.bytes.trim_end().ends_with(mark.as_bytes())
    }

    pub fn is_blank(&self) -> bool {
        self.kind == Kind::Blank
    }

    /// Orders lines by how deep they lie. One that goes on from a block lies between its head and its body.
    pub fn depth(&self) -> usize {
        2 * self.width + usize::from(matches!(self.kind, Kind::Closer | Kind::Tail | Kind::Branch))
    }

    /// What stays when a formatter breaks or joins lines.
    pub fn flow(&self) -> Vec<Cow<'_, [u8]>> {
        let mut tokens = tokens(self.parts()[1]);
        let marks = tokens.iter().take_while(|token| self.kind == Kind::Comment && !is_word(token[0])).count();
        tokens.drain(..marks);
        tokens.retain(|token| bracket(token) == 0 && !matches!(*token, b"," | b";" | b"\\" | b"\"" | b" "));
        tokens.into_iter().map(spelling).collect()
    }

    /// Its brackets, which are all that there is to a line without words.
    pub fn brackets(&self) -> Vec<Cow<'_, [u8]>> {
        self.bytes.chunks(1).filter(|token| bracket(token) != 0).map(Cow::Borrowed).collect()
    }

    /// The sorted pairs of neighbouring bytes, for [`likeness`].
    pub fn grain(&self) -> Vec<[u8; 2]> {
        let mut pairs: Vec<_> = self.bytes.trim().windows(2).take(COMPARED_BYTES).map(|it| [it[0], it[1]]).collect();
        pairs.sort_unstable();
        pairs
    }
}

/// How much two [grains](Text::grain) have in common, in percent.
pub(super) fn likeness(a: &[[u8; 2]], b: &[[u8; 2]]) -> usize {
    let (mut left, mut right, mut shared) = (0, 0, 0);
    while let (Some(x), Some(y)) = (a.get(left), b.get(right)) {
        shared += usize::from(x == y);
        (left, right) = (left + usize::from(x <= y), right + usize::from(y <= x));
    }
    (200 * shared).checked_div(a.len() + b.len()).unwrap_or(0)
}

fn parts(line: &[u8]) -> [&[u8]; 3] {
    let (text, ending) = endings::split(line);
    let (indent, body) = text.split_at(text.iter().position(|byte| !b" \t".contains(byte)).unwrap_or(0));
    [indent, body, ending]
}

fn kind(body: &[u8], tokens: &[&[u8]], balance: isize) -> Kind {
    let is_decorator = || {
        let name = body[1..].iter().take_while(|byte| is_word(**byte) || **byte == b'.').count();
        name > 0 && matches!(body.get(1 + name), None | Some(b'('))
    };
    let is_code = || tokens.len() == 1 || body.find_byteset(":{(").is_some();
    match tokens {
        [] => Kind::Blank,
        [b"#", b"[", ..] if balance == 0 => Kind::Leader,
        [b"@", ..] if balance == 0 && is_decorator() => Kind::Leader,
        _ if body.starts_with(b"///") => Kind::Leader,
        _ if body.starts_with(b"//") || body.starts_with(b"#") && balance == 0 => Kind::Comment,
        [b")" | b"]" | b"}", ..] => Kind::Closer,
        [b"{" | b"where"] => Kind::Tail,
        [b"end" | b"fi" | b"done" | b"esac"] | [b"<", b"/", ..] => Kind::Branch,
        [_, b"=" | b".", ..] => Kind::Plain,
        [b"elif" | b"elsif" | b"elseif" | b"rescue", ..] => Kind::Branch,
        [b"else" | b"except" | b"finally" | b"catch" | b"ensure", ..] if is_code() => Kind::Branch,
        _ => Kind::Plain,
    }
}
