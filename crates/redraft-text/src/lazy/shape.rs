//! The structure that can be seen in single lines of any language: brackets, tags and steps of indentation.

use crate::syntax::extension;

/// Only so many bytes of a line are studied, since one line may be looked at for many hunks.
const LONG_LINE: usize = 1_000;

pub(super) fn start_of(body: &str) -> &str {
    &body[..body.floor_char_boundary(LONG_LINE)]
}

/// The families of languages that read differently line by line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    Code,
    Python,
    Markup,
    Yaml,
    Prose,
}

impl Dialect {
    pub fn of(name: &str) -> Self {
        match extension(name).as_str() {
            "py" | "pyi" => Dialect::Python,
            "html" | "htm" | "xhtml" | "xml" | "svg" | "vue" | "svelte" => Dialect::Markup,
            "yaml" | "yml" => Dialect::Yaml,
            "md" | "mdx" | "markdown" | "rst" | "txt" | "adoc" | "diff" | "patch" => Dialect::Prose,
            _ => Dialect::Code,
        }
    }

    /// A sum of [`nesting`], as it can be compared. The fence that ends a block of code is like the one that begins it.
    pub fn reduce(self, sum: i64) -> i64 {
        if self == Dialect::Prose { sum.rem_euclid(2) } else { sum }
    }

    /// Whether a line may well begin with `-` or `+` of its own.
    pub fn has_bullets(self) -> bool {
        matches!(self, Dialect::Yaml | Dialect::Prose)
    }
}

/// The sum of [`nesting`] before each line, and after the last.
pub(super) fn running_nesting<'a>(dialect: Dialect, bodies: impl Iterator<Item = &'a str>) -> Vec<i64> {
    let sums = bodies.scan(0, |sum, body| {
        *sum += nesting(dialect, body);
        Some(*sum)
    });
    std::iter::once(0).chain(sums).collect()
}

/// What a line opens less what it closes. Each kind of bracket counts in its own digits, so kinds do not cancel.
pub(super) fn nesting(dialect: Dialect, body: &str) -> i64 {
    match dialect {
        Dialect::Prose => i64::from(body.starts_with("```")),
        _ if is_comment(body) => block_comments(body) << 32,
        Dialect::Markup => brackets(body) + (tags(body) << 24) + (block_comments(body) << 32),
        _ => brackets(body) + (block_comments(body) << 32),
    }
}

/// 1 for a line that leaves a `/*` comment open, and -1 for one that ends it. A glob such as `/*.log` is neither.
fn block_comments(body: &str) -> i64 {
    let mut words = body.split(' ');
    match (body.contains("/*"), body.contains("*/")) {
        (true, false) => i64::from(!body.starts_with("//") && words.any(|w| matches!(w, "/*" | "/**" | "/*!" | "{/*"))),
        (false, true) => -i64::from(words.any(|word| matches!(word, "*/" | "**/" | "*/}"))),
        _ => 0,
    }
}

fn brackets(body: &str) -> i64 {
    let bytes = body.as_bytes();
    let (mut sum, mut at) = (0, 0);
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match byte {
            b'{' => sum += 1,
            b'}' => sum -= 1,
            b'(' => sum += 1 << 8,
            b')' => sum -= 1 << 8,
            b'[' => sum += 1 << 16,
            b']' => sum -= 1 << 16,
            b'/' | b'#' if at > 1 && bytes[at - 2] == b' ' && starts_remark(&bytes[at - 1..]) => break,
            b'"' | b'`' => at += quoted(&bytes[at..], byte).unwrap_or(0),
            // An apostrophe is also a lifetime, a prime or English: it quotes only where a value can begin.
            b'\'' if at == 1 || !matches!(bytes[at - 2], b'&' | b'<' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z') => {
                at += quoted(&bytes[at..], byte).unwrap_or(0);
            }
            _ => {}
        }
    }
    sum
}

fn starts_remark(rest: &[u8]) -> bool {
    rest.starts_with(b"//") || rest.starts_with(b"# ")
}

/// The length of a string up to and including its closing quote, if that is near.
fn quoted(rest: &[u8], quote: u8) -> Option<usize> {
    let mut escaped = false;
    let closes = |&byte: &u8| {
        let closes = byte == quote && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    };
    rest.iter().take(400).position(closes).map(|at| at + 1)
}

/// Elements opened less elements closed.
fn tags(body: &str) -> i64 {
    const VOID: [&str; 13] =
        ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"];
    let count = |tag: &str| {
        let name = tag.split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
        let inside = tag.split('>').next().unwrap_or_default();
        let empty = inside.ends_with('/') || VOID.iter().any(|void| void.eq_ignore_ascii_case(name));
        match tag.bytes().next() {
            Some(b'/') => -1,
            Some(first) if first.is_ascii_alphabetic() && !empty => 1,
            _ => 0,
        }
    };
    body.split('<').skip(1).map(count).sum()
}

pub(super) fn is_comment(body: &str) -> bool {
    ["//", "/*", "* ", "*/", "# ", "-- ", "<!--"].iter().any(|opener| body.starts_with(opener)) || body == "*"
}

/// The line without a comment at its end.
pub(super) fn without_remark(body: &str) -> &str {
    [" //", " # ", " -- "].iter().fold(body, |code, remark| code.split(remark).next().unwrap_or(code)).trim_end()
}

/// Whether the line after this one is expected to be deeper.
pub(super) fn opens(body: &str) -> bool {
    if body.len() > LONG_LINE {
        return body.ends_with('{');
    }
    let code = without_remark(body);
    let last_word = code.rsplit(' ').next().unwrap_or_default();
    !is_comment(body)
        && (code.ends_with(['{', '(', '[', ':'])
            || matches!(last_word, "then" | "do" | "else" | "=" | "=>" | "->")
            || (code.starts_with('<') && tags(code) > 0)
            || is_bare_signature(code))
}

/// A function's head in Lua or Ruby. With an `=` it is a whole function, as in Scala.
fn is_bare_signature(code: &str) -> bool {
    let defines = code.split(' ').take(2).any(|word| matches!(word, "function" | "def"));
    defines && code.ends_with(')') && !code.contains(" = ")
}

/// The first few dozen words of a line.
pub(super) fn words(body: &str) -> impl Iterator<Item = &str> {
    let is_between = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_';
    start_of(body).split(is_between).filter(|word| !word.is_empty()).take(64)
}

/// What a line defines, assigns or labels: a function's name, a key, a test's title or a selector.
pub(super) fn name(body: &str) -> Option<&str> {
    const KINDS: [&str; 8] = ["class", "enum", "interface", "module", "object", "struct", "trait", "type"];
    let code = start_of(without_remark(body));
    // Go names the receiver first.
    let code = code.strip_prefix("func (").and_then(|rest| rest.split_once(')')).map_or(code, |it| it.1.trim_start());
    let is_end = |&(at, c): &(usize, char)| match c {
        ':' => !code[at + 1..].starts_with(':') && !code[..at].ends_with(':'),
        '<' => at > 0 && !code[at..].contains("> ") && code[..at].contains(' '),
        _ => "(={".contains(c),
    };
    let (title, rest) = code.split_at(code.char_indices().find(is_end)?.0);
    if title.is_empty() || is_comment(body) || is_control(body) || closes(body) || exits(body) || is_import(body) {
        return None;
    }
    let quote = rest.strip_prefix('(').and_then(|it| it.chars().next()).filter(|c| "'\"`".contains(*c));
    let name = match (quote, title.split(' ').skip_while(|word| !KINDS.contains(word)).nth(1)) {
        (Some(quote), _) if opens(body) => rest.split(quote).nth(1),
        // A call.
        _ if rest.starts_with('(') && !title.contains(' ') && (!rest.ends_with('{') || brackets(rest) != 1) => None,
        (_, Some(name)) if !name.is_empty() => Some(name),
        _ if rest.starts_with('{') || title.starts_with(['"', '\'', '<']) => Some(title),
        _ => title.trim_end().rsplit(' ').next(),
    };
    name.map(|name| name.trim().trim_start_matches(['*', '&'])).filter(|name| !name.is_empty())
}

/// What a line gives a value to: all before its `=` or `:`.
pub(super) fn target(body: &str) -> Option<&str> {
    let (target, _) = start_of(body).split_once([':', '='])?;
    (name(body).is_some() && !target.contains('(')).then(|| target.trim_end())
}

/// The name that a line declares with a keyword.
pub(super) fn declared(body: &str) -> Option<&str> {
    const KEYWORDS: [&str; 10] = ["const", "def", "fn", "func", "function", "let", "local", "type", "val", "var"];
    name(body).filter(|name| words(body).take_while(|word| word != name).any(|word| KEYWORDS.contains(&word)))
}

/// Whether one block is unlikely to hold both lines, since they define the same thing or both leave it.
pub(super) fn are_one_statement(old: &str, new: &str) -> bool {
    exits(old) && exits(new) || name(old).is_some_and(|old| name(new) == Some(old))
}

/// Whether a second copy of the line would be a mistake, as of an import or the head of a definition.
pub(super) fn is_singular(body: &str) -> bool {
    is_import(body) && !opens(body)
        || body.starts_with("## ")
        || opens(body) && !body.starts_with('<') && name(body).is_some()
}

/// Whether a line of C may hold a macro, by the way that those are usually spelt.
pub(super) fn may_use_macro(body: &str) -> bool {
    let is_loud = |word: &str| {
        word.len() > 2
            && word.bytes().any(|it| it.is_ascii_uppercase())
            && !word.bytes().any(|it| it.is_ascii_lowercase())
    };
    body.starts_with('#') || words(body).any(|word| is_loud(word) || word.starts_with("__") || word.contains("each"))
}

/// Whether the line only leads in what follows it, as a decorator or a bare `/**` does.
pub(super) fn is_leader(body: &str) -> bool {
    body.starts_with('@') || body.starts_with("#[") || body == "/**"
}

/// Whether `new` has most of the words of `old`.
pub(super) fn are_alike(old: &str, new: &str) -> bool {
    2 * words(old).filter(|word| words(new).any(|it| it == *word)).count() > words(old).count()
}

pub(super) fn is_import(body: &str) -> bool {
    ["import ", "from ", "#include ", "use ", "using "].iter().any(|word| body.starts_with(word))
}

/// Whether this line is expected to be shallower than the one before.
pub(super) fn closes(body: &str) -> bool {
    body.starts_with(['}', ')', ']'])
        || body.starts_with("</")
        || matches!(first_word(body), "else" | "elif" | "elseif" | "elsif" | "except" | "finally")
        || matches!(body, "end" | "end)" | "end," | "fi" | "done" | "esac")
}

fn first_word(body: &str) -> &str {
    start_of(body).split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default()
}

/// Whether the line heads a block of statements that is not a definition.
pub(super) fn is_control(body: &str) -> bool {
    let word = first_word(body.strip_prefix("async ").unwrap_or(body));
    const WORDS: [&str; 14] = [
        "if", "elif", "else", "for", "foreach", "while", "loop", "do", "with", "try", "except", "finally", "match",
        "switch",
    ];
    WORDS.contains(&word) && opens(body)
}

/// Whether the statement leaves its block, whatever happens.
pub(super) fn exits(body: &str) -> bool {
    let word = first_word(body);
    let rest = &body[word.len()..];
    let is_conditional = (rest.contains(" if ") || rest.contains(" unless ")) && !rest.contains(" else ");
    matches!(word, "return" | "raise" | "throw" | "break" | "continue")
        && (rest.is_empty() || rest.starts_with([' ', ';', '(']))
        && !rest.starts_with(" =")
        && (!is_conditional || rest.contains(" for "))
}

/// Whether a line says nothing of where it is, like a closing bracket.
pub(super) fn is_filler(body: &str) -> bool {
    (closes(body) && body.len() <= 10) || !start_of(body).chars().any(char::is_alphanumeric)
}

/// How odd it is for `below` to follow `above`, each given with its depth: 0 is natural, 2 is a broken block.
pub(super) fn misfit(above: (&str, isize), below: (&str, isize)) -> u32 {
    let step = below.1 - above.1;
    let continues = below.0.starts_with(['.', '?', ':', '&', '|', '+', '*', '<']) && !below.0.starts_with("</");
    match (opens(above.0), closes(below.0)) {
        (true, false) if step <= 0 => 2,
        (false, true) if step >= 0 => 2,
        (true, true) if step != 0 => 1,
        (false, false) if step > 1 && !continues => 2,
        (false, false) if step != 0 => 1,
        _ => 0,
    }
}
