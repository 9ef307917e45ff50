//! How a file stores its lines, and other things that it has one of, such as a mode.

use std::borrow::Cow;

use bstr::ByteSlice;
use encoding_rs::Encoding;

use crate::{Document, endings};

/// A file with more lines is one hunk.
pub const MAX_LINES: usize = 500_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Form {
    mark: Option<&'static Encoding>,
    /// Whether lines end in CR alone, unless no line has an ending.
    bare_returns: Option<bool>,
}

impl Form {
    /// `None` if the file is binary, or too long.
    pub fn read(bytes: &[u8]) -> Option<(Self, Cow<'_, [u8]>)> {
        let (mark, body) = Document::decode(bytes).ok()?.into_parts();
        let bare_returns = body.find_byteset("\r\n").map(|_| endings::are_bare_returns(&body));
        let body = if bare_returns == Some(true) { body.replace("\r", "\n").into() } else { body };
        let fits = body.len() <= MAX_LINES || body.find_iter("\n").nth(MAX_LINES).is_none();
        fits.then_some((Self { mark, bare_returns }, body))
    }

    /// The same, with the endings of `other` if it has none.
    pub fn or(self, other: Self) -> Self {
        Self { bare_returns: self.bare_returns.or(other.bare_returns), ..self }
    }

    /// `None` if one side's lines do not fit the encoding that the other chose, or a first line would pass for a mark.
    pub fn write(self, body: Vec<u8>) -> Option<Vec<u8>> {
        let body = if self.bare_returns == Some(true) { body.replace("\r\n", "\n").replace("\n", "\r") } else { body };
        let bytes = Document::marked(self.mark).encode(body.clone());
        Document::decode(&bytes).is_ok_and(|written| written.body() == body).then_some(bytes)
    }
}

/// The last of a property's `values`, one for each version, without the changes of the `taken` versions.
pub fn value_without<T: PartialEq + Copy>(values: &[T], taken: impl Fn(usize) -> bool) -> Option<T> {
    let back = |value, at: usize| if taken(at) && value == values[at] { values[at - 1] } else { value };
    Some((1..values.len()).rev().fold(*values.last()?, back))
}

/// `target`, or the last of `values` if that is the work of the `own` versions.
pub fn value_onto<T: PartialEq + Copy>(values: &[T], own: impl Fn(usize) -> bool, target: T) -> T {
    let was_set = |at: &usize| own(*at) && values[*at] != values[at - 1];
    let last_change = (1..values.len()).rfind(|at| values[*at] != values[at - 1]);
    // Only a target that has one of the session's values needs the change that led back from it.
    let is_news = value_without(values, &own).as_ref() != values.last()
        || last_change.is_some_and(|at| was_set(&at))
            && (1..values.len()).filter(was_set).any(|at| values[at] == target);
    values.last().copied().filter(|_| is_news).unwrap_or(target)
}

/// A text file's lines as a lineage counts them, without their endings. Anything else has none.
pub fn lines(bytes: &[u8]) -> Vec<String> {
    let Ok(text) = Document::decode(bytes) else { return Vec::new() };
    let body = String::from_utf8_lossy(text.body());
    if endings::are_bare_returns(text.body()) {
        body.split_terminator('\r').map(Into::into).collect()
    } else {
        body.lines().map(Into::into).collect()
    }
}
