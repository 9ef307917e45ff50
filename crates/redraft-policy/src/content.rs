//! The `[[content]]` rules, on the lines that a change adds.

use std::collections::HashMap;

use bstr::ByteSlice;
use regex::bytes::Regex;
use regex_syntax::hir::{Hir, HirKind, Look};
use serde::Deserialize;

use crate::{Rule, Violation, globs::Globs};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ContentRule {
    pattern: Pattern,
    message: String,
    pub paths: Option<Globs>,
    #[serde(default)]
    action: Action,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    #[default]
    Deny,
    Ask,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
struct Pattern(Regex);

/// A change to a file's text.
#[derive(Clone, Copy)]
pub struct Addition<'a> {
    /// What the file is to hold.
    pub text: &'a [u8],
    /// What it held.
    pub old: &'a [u8],
    /// Whether `text` is only a piece, which may begin or end within a line.
    pub is_piece: bool,
}

/// Whether there is a line that `pattern` could match, as far as its endings and anchors tell.
fn fits_a_line(pattern: &Hir) -> bool {
    let is_filled = |part: &Hir| part.properties().minimum_len() != Some(0);
    let is_one_of = |part: &Hir, looks: &[Look]| matches!(part.kind(), HirKind::Look(look) if looks.contains(look));
    match pattern.kind() {
        HirKind::Literal(text) => !text.0.contains(&b'\n'),
        HirKind::Repetition(repeated) => repeated.min == 0 || fits_a_line(&repeated.sub),
        HirKind::Capture(group) => fits_a_line(&group.sub),
        HirKind::Alternation(parts) => parts.iter().any(fits_a_line),
        HirKind::Concat(parts) => parts.iter().enumerate().all(|(at, part)| {
            fits_a_line(part)
                && !(is_one_of(part, &[Look::Start, Look::StartLF]) && parts[..at].iter().any(is_filled))
                && !(is_one_of(part, &[Look::End, Look::EndLF]) && parts[at..].iter().any(is_filled))
        }),
        HirKind::Class(_) | HirKind::Look(_) | HirKind::Empty => pattern.properties().minimum_len().is_some(),
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        let refuse = |cause: &str| format!("the pattern {pattern:?} cannot be used: {cause}");
        if pattern.contains(|c: char| c.is_control() && !"\t\n".contains(c)) {
            return Err(refuse("it holds a control character. Put it in 'single quotes', so that `\\` stays as it is"));
        }
        let last_line = |error: &dyn ToString| {
            refuse(error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: "))
        };
        let parsed = regex_syntax::ParserBuilder::new().utf8(false).build().parse(&pattern);
        if !fits_a_line(&parsed.map_err(|error| last_line(&error))?) {
            return Err(refuse(
                "it can never match one line. Leave out line breaks, and write `\\$` and `\\^` for those signs",
            ));
        }
        Regex::new(&pattern).map(Self).map_err(|error| last_line(&error))
    }
}

impl ContentRule {
    pub fn covers(&self, path: &[u8]) -> bool {
        self.paths.as_ref().is_none_or(|paths| paths.find(path).is_some())
    }

    /// A line that is only moved or indented anew is not added.
    pub fn check(&self, Addition { text, old, is_piece }: Addition<'_>) -> Option<Violation> {
        let matching = |text| (1_usize..).zip(<[u8]>::lines(text)).filter(|(_, line)| self.pattern.0.is_match(line));
        let mut found = matching(text).peekable();
        found.peek()?;
        let mut there = HashMap::<_, usize>::new();
        matching(old).for_each(|(_, line)| *there.entry(line.trim_ascii()).or_default() += 1);
        let last = if is_piece { text.lines().count() } else { 0 };
        let (number, _) = found.find(|(number, line)| match there.get_mut(line.trim_ascii()) {
            Some(left @ 1..) => {
                *left -= 1;
                false
            }
            _ => !(is_piece && [1, last].contains(number) && old.contains_str(line.trim_ascii())),
        })?;
        let place = if is_piece { "a new line".into() } else { format!("line {number}") };
        let message = self.message.split_whitespace().collect::<Vec<_>>().join(" ").replace(char::is_control, "");
        Some(match self.action {
            Action::Deny => Violation::new(Rule::Content { asks: false }, format!("is refused for {place}: {message}")),
            Action::Ask => {
                Violation::new(Rule::Content { asks: true }, format!("needs approval for {place}: {message}"))
            }
        })
    }
}
