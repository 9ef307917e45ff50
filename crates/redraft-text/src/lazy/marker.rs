//! Tells the lines that speak about an edit from the lines that belong in the file.

use std::sync::LazyLock;

use regex::Regex;

/// A line that may be addressed to the merger.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Aside {
    /// Stands for lines that are kept: `// ... existing code ...`.
    Marker,
    /// Names a part of the edit: `// FIRST_EDIT`.
    Label,
    /// A marker or a real comment: `// ... and so on`.
    Unclear,
    /// An order to delete, or a real comment: `// removed the helper`.
    Removal,
    /// A marker that shares its line with code: `fn f() { /* ... existing code ... */ }`.
    Inline,
}

const OPENERS: [&str; 14] = ["{/*", "<!--", "/*", "(*", "{#", "{-", "\"\"\"", "//", "--", "#", ";", "%", "* ", "REM "];
const CLOSERS: [&str; 7] = ["*/}", "-->", "*/", "*)", "#}", "-}", "\"\"\""];
const KEPT: [&str; 14] = [
    "existing",
    "unchanged",
    "rest",
    "remaining",
    "remainder",
    "other",
    "previous",
    "same",
    "omitted",
    "keep",
    "more",
    "original",
    "etc",
    "snip",
];

/// Markers without an ellipsis, which must match a whole comment.
static KEPT_PHRASE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let rest = r"(the )?(rest|remainder) of (the )?(\w+ )?(code|file|function|method|class|implementation|content)s?";
    let existing = r"(keep )?(existing|unchanged|remaining|previous) (\w+ )?(code|content|implementation)( here)?";
    let unchanged = r"(\S+ ){0,6}\(?((remains?|stays?) (unchanged|the same|as is)|omitted for brevity)\)?";
    let short = r"((all )?(the )?(rest|other|existing|remaining|everything) (\S+ ){0,5})?\(?unchanged\)?";
    Regex::new(&format!(r"(?i-u:^)(?i)({rest}|{existing}|{unchanged}|{short})\.?$")).ok()
});

/// Comments that say nothing but that code is kept, such as `keep existing logic here`.
static PLACEHOLDER: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let code = r"(code|logic|implementation|body|contents?|lines|stuff|methods|functions|imports|fields|cases|tests)";
    let which = r"(existing|unchanged|previous|original|remaining|rest of( the)?)";
    let fate = r"( (goes |go |stays |remains )?here| as (is|before)| unchanged| omitted)?";
    let named = format!(r"((keep|leave) )?(all )?(the )?{which} ([a-z]+ ){{0,2}}{code}{fate}");
    let same =
        format!(r"({code} )?(same |unchanged )?as before|same {code} as before|no changes? (here|below|above)|snip");
    Regex::new(&format!(r"(?i-u)^(todo:? )?({named}|{same}|{code} (omitted|unchanged))\.?$")).ok()
});
/// Words that a comment standing for kept code tends to have, beside those of `KEPT`.
const HINTS: [&str; 12] = [
    "before",
    "above",
    "below",
    "here",
    "changes",
    "untouched",
    "old",
    "prior",
    "elided",
    "truncated",
    "kept",
    "usual",
];

/// Whether a comment has a word that speaks of code left out.
pub(super) fn hints_at_kept(body: &str) -> bool {
    let is_hint = |word: &str| KEPT.iter().chain(&HINTS).any(|hint| hint.eq_ignore_ascii_case(word));
    body.split(|c: char| !c.is_alphanumeric() && c != '_').any(is_hint)
}

/// Whether a comment is short and begins with such a word: `rest as it was`.
pub(super) fn leads_with_hint(body: &str) -> bool {
    let mut words = uncomment(body).0.split(' ');
    words.next().is_some_and(hints_at_kept) && words.count() < 5
}

/// Whether the line is only a few such words in brackets: `[same as above]`.
pub(super) fn is_bracketed_hint(body: &str) -> bool {
    let inner = body.strip_prefix(['[', '<', '(']).and_then(|rest| rest.strip_suffix([']', '>', ')']));
    inner.is_some_and(|inner| inner.chars().all(|c| c.is_alphabetic() || c == ' ') && hints_at_kept(inner))
}

/// What kind of aside `body` is, judged by its words alone.
pub(super) fn aside(body: &str) -> Option<Aside> {
    if body == "@@" || body.starts_with("@@ ") || body.starts_with("*** Update File:") {
        return Some(Aside::Marker);
    }
    let (inner, commented) = uncomment(body);
    // It says only what leaving the lines out says too.
    let is_bare_removal =
        commented && inner.rsplit(": ").next().is_some_and(|it| it.eq_ignore_ascii_case("removed code"));
    if is_label(inner, commented)
        || is_bare_removal
        || matches!(body, "*** Begin Patch" | "*** End Patch" | r"\ No newline at end of file")
    {
        return Some(Aside::Label);
    }
    let inner = inner.trim_start_matches(['(', '[', '<']).trim_end_matches([')', ']', '>']).trim();
    let after = inner.strip_prefix("...").or(inner.strip_prefix('…'));
    let trails_off = inner.ends_with("...") || inner.ends_with('…');
    let is_kept = |word: &str| KEPT.iter().any(|kept| kept.eq_ignore_ascii_case(word));
    let is_removal =
        |word: &str| ["remove", "removed", "delete", "deleted"].iter().any(|w| w.eq_ignore_ascii_case(word));
    let words = || inner.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    match after {
        Some(_) if commented && words().any(is_removal) && !words().any(is_kept) => Some(Aside::Removal),
        Some(rest) if commented && (trails_off || rest.is_empty() || words().any(is_kept)) => Some(Aside::Marker),
        Some(_) if commented => Some(Aside::Unclear),
        Some("") if inner == body => Some(Aside::Marker),
        // `...rest` is a spread, and `... more` in prose may be prose.
        Some(rest) if !rest.is_empty() && trails_off => Some(Aside::Marker),
        Some(rest) if rest.starts_with(' ') && words().take(2).any(is_kept) => Some(Aside::Marker),
        _ if commented && trails_off && words().take(2).any(is_kept) => Some(Aside::Marker),
        _ if commented && words().any(|word| is_kept(word) || word == "is") && is_kept_phrase(inner) => {
            Some(Aside::Marker)
        }
        _ if (commented || is_bracketed_hint(body)) && is_placeholder(body, inner) => Some(Aside::Marker),
        _ if commented && words().next().into_iter().chain(words().next_back()).any(is_removal) => Some(Aside::Removal),
        _ => has_inline_marker(body).then_some(Aside::Inline),
    }
}

/// Whether the line is or holds a marker that nobody would mean to have in a file.
pub(super) fn is_unmistakable(body: &str) -> bool {
    let has_ellipsis = body.contains("...") || body.contains('…');
    let names_kept =
        || ["existing", "unchanged", "rest of", "remain", "omitted"].iter().any(|it| body.to_lowercase().contains(it));
    let is_spelt_out = || has_ellipsis || is_kept_phrase(uncomment(body).0);
    matches!(aside(body), Some(Aside::Marker | Aside::Inline)) && names_kept() && is_spelt_out()
}

/// Whether a marker names what it stands for, as `existing handlers` does. A new one of those comes after them.
pub(super) fn names_a_kind(body: &str) -> bool {
    let mut words = super::shape::words(body).skip_while(|word| !["existing", "other", "previous"].contains(word));
    words.next().is_some() && words.last().is_some_and(|it| it.ends_with('s') && !["lines", "contents"].contains(&it))
}

fn is_kept_phrase(inner: &str) -> bool {
    KEPT_PHRASE.as_ref().is_some_and(|phrase| phrase.is_match(inner))
}

fn is_placeholder(body: &str, inner: &str) -> bool {
    // Bullets, headings and documentation are written for the reader.
    !["* ", "##", "///", "/**", "\"\"\""].iter().any(|opener| body.starts_with(opener))
        && hints_at_kept(inner)
        && PLACEHOLDER.as_ref().is_some_and(|phrase| phrase.is_match(inner))
}

/// The text of a comment, and whether it was one.
fn uncomment(body: &str) -> (&str, bool) {
    let bare = body.strip_prefix('(').filter(|rest| rest.starts_with(['/', '#'])).unwrap_or(body);
    let Some(inner) = OPENERS.iter().find_map(|opener| bare.strip_prefix(opener)) else { return (body, false) };
    let inner = CLOSERS.iter().find_map(|closer| inner.strip_suffix(closer)).unwrap_or(inner);
    (inner.trim_start_matches(['/', '*', '#', ';', '-', '!']).trim(), true)
}

fn is_label(inner: &str, commented: bool) -> bool {
    const ORDINALS: [&str; 9] = ["FIRST", "SECOND", "THIRD", "FOURTH", "FIFTH", "SIXTH", "NEXT", "LAST", "FINAL"];
    let mut words = inner.split([' ', '_', ':']);
    match (words.next(), words.next()) {
        (Some(ordinal), Some("EDIT")) if ORDINALS.contains(&ordinal) => commented || words.next().is_none(),
        (Some("BEGIN" | "START" | "END"), Some("REPLACE" | "INSERT" | "EDIT" | "CHANGE")) => commented,
        (Some("EDIT"), Some(number)) => commented && words.next().is_none() && number.parse::<u8>().is_ok(),
        _ => false,
    }
}

fn has_inline_marker(body: &str) -> bool {
    let Some((code, rest)) = body.split_once("...") else { return false };
    let in_string = ['"', '`', '\''].iter().any(|&quote| code.matches(quote).count() % 2 == 1);
    let rest = rest.trim_start();
    let after_opener = ["/*", "//", "<!--", "#", "--", "{"].iter().any(|opener| code.trim_end().ends_with(opener));
    let names_kept = ["existing ", "rest of ", "unchanged "].iter().any(|words| rest.starts_with(words));
    let empty_block = code.trim_end().trim_end_matches("/*").trim_end().ends_with('{')
        && rest.trim_start_matches("*/").trim_start().starts_with('}');
    let is_spelt_out = names_kept && rest.split_once("...").is_some_and(|it| it.0.split(' ').count() <= 5);
    !in_string && !super::shape::is_comment(body) && (after_opener && names_kept || is_spelt_out || empty_block)
}
