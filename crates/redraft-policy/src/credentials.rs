//! Recognises well-known credentials by their published shapes. It does not judge by entropy: a false alarm keeps a
//! file out of the squash, so only what is near certain counts.

use std::{collections::HashSet, ops::Range, sync::LazyLock};

use aho_corasick::packed::Searcher;
use bstr::ByteSlice;

use crate::passwords::is_stand_in;

/// A family of tokens: a prefix, then at least `length` characters of its alphabet.
struct Shape {
    name: &'static str,
    prefixes: &'static [&'static str],
    length: usize,
    /// Allowed beside ASCII letters and digits.
    punctuation: &'static [u8],
}

const SHAPES: &[Shape] = &[
    Shape { name: "an AWS access key", prefixes: &["AKIA", "ASIA"], length: 16, punctuation: b"" },
    Shape { name: "a GitHub token", prefixes: &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], length: 30, punctuation: b"" },
    Shape { name: "a GitHub token", prefixes: &["github_pat_"], length: 40, punctuation: b"_" },
    Shape { name: "a GitLab token", prefixes: &["glpat-"], length: 20, punctuation: b"_-" },
    Shape { name: "a Slack token", prefixes: &["xoxb-", "xoxp-", "xoxa-", "xapp-"], length: 20, punctuation: b"-" },
    Shape { name: "a Stripe key", prefixes: &["sk_live_", "rk_live_"], length: 20, punctuation: b"" },
    Shape { name: "a Google API key", prefixes: &["AIza"], length: 35, punctuation: b"_-" },
    Shape {
        name: "a model provider's key",
        prefixes: &["sk-ant-", "sk-proj-", "sk-svcacct-", "sk-admin-", "sk-or-"],
        length: 24,
        punctuation: b"_-",
    },
    Shape { name: "a model provider's key", prefixes: &["sk-", "hf_"], length: 32, punctuation: b"" },
    Shape { name: "an npm token", prefixes: &["npm_"], length: 36, punctuation: b"" },
    Shape { name: "a PyPI token", prefixes: &["pypi-AgE"], length: 50, punctuation: b"_-" },
];

const KEY_HEADER: &str = "PRIVATE KEY";
const AFTER_SCHEME: &str = "://";
const NPM_KEYS: [&str; 3] = ["_auth", "_password", "npmAuthToken"];
/// No host with its user and password, and no line of an npm setting, is longer.
const LONGEST: usize = 4096;

/// The shortest run of Base64 that is taken for a key's body.
const KEY_BODY: usize = 16;

/// Most text has nothing that a credential could begin with. This tells so in one pass, where the processor can.
static ANY_SIGN: LazyLock<Option<Searcher>> = LazyLock::new(|| {
    let prefixes = SHAPES.iter().flat_map(|shape| shape.prefixes);
    Searcher::new(prefixes.chain(&NPM_KEYS).chain(&[KEY_HEADER, AFTER_SCHEME]))
});

/// A credential in some text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Credential<'a> {
    /// What sort it is, with an article.
    pub name: &'static str,
    /// What tells it from others of its sort. Never show it.
    pub text: &'a [u8],
    /// Where all that must not be shown is.
    pub span: Range<usize>,
}

/// Every credential in `text`.
pub fn find(text: &[u8]) -> Vec<Credential<'_>> {
    if ANY_SIGN.as_ref().is_some_and(|signs| signs.find(text).is_none()) {
        return Vec::new();
    }
    let mut found: Vec<_> = text.find_iter(KEY_HEADER).filter_map(|at| private_key(text, at)).collect();
    found.extend(text.find_iter(AFTER_SCHEME).filter_map(|at| url_password(text, at + AFTER_SCHEME.len())));
    for key in NPM_KEYS {
        found.extend(text.find_iter(key).filter_map(|at| npm_token(text, at, key)));
    }
    for shape in SHAPES {
        for prefix in shape.prefixes {
            let mut scanned = 0;
            for at in text.find_iter(prefix) {
                if at < scanned || !starts_word(&text[..at]) {
                    continue;
                }
                let rest = &text[at + prefix.len()..];
                let body = &rest[..run(rest, shape.punctuation)];
                scanned = at + prefix.len() + body.len();
                if body.len() >= shape.length && !body.ends_with(b"EXAMPLE") {
                    found.push(Credential { name: shape.name, text: &text[at..scanned], span: at..scanned });
                }
            }
        }
    }
    found
}

/// The sort of a credential of `old` that is no longer recognised in `new`, although much of it is still there.
pub fn first_disguised(old: &[u8], new: &[u8]) -> Option<&'static str> {
    const TELLING_RUN: usize = 8;
    let found = find(old);
    let intact: HashSet<_> = find(if found.is_empty() { b"" } else { new }).iter().map(|it| it.text).collect();
    // The first half holds the prefix, which all of its sort share.
    let remains = |text: &[u8]| {
        new.contains_str(text) || text[text.len() / 2..].windows(TELLING_RUN).any(|run| new.contains_str(run))
    };
    found.iter().find(|it| !intact.contains(it.text) && remains(it.text)).map(|it| it.name)
}

/// Those of `found` that `known` does not hold.
pub fn not_in<'a>(mut found: Vec<Credential<'a>>, known: &[u8]) -> Vec<Credential<'a>> {
    let known: HashSet<_> = find(known).into_iter().map(|credential| credential.text).collect();
    found.retain(|credential| !known.contains(credential.text));
    found
}

/// `text` with what `cover` gives in place of each line of these credentials.
pub fn covered(text: &[u8], found: &[Credential<'_>], mut cover: impl FnMut(&[u8]) -> Vec<u8>) -> Vec<u8> {
    let mut spans: Vec<_> = found.iter().map(|it| it.span.clone()).collect();
    spans.sort_by_key(|span| span.start);
    let (mut out, mut done) = (Vec::new(), 0);
    for span in spans {
        let start = span.start.max(done);
        out.extend(&text[done..start]);
        done = span.end.max(done);
        let is_ending = |byte: &u8| b"\r\n".contains(byte);
        for run in text[start..done].chunk_by(|a, b| is_ending(a) == is_ending(b)) {
            out.extend(if is_ending(&run[0]) { run.to_vec() } else { cover(run) });
        }
    }
    [&out, &text[done..]].concat()
}

/// The password of a URL whose host part begins at `start`.
fn url_password(text: &[u8], start: usize) -> Option<Credential<'_>> {
    let rest = &text[start..text.len().min(start + LONGEST)];
    let authority = &rest[..rest.find_byteset(b" \t\r\n\0\"'`<>/\\").unwrap_or(rest.len())];
    let (user, password) = authority[..authority.rfind_byte(b'@')?].split_once_str(":")?;
    let digits = password.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let is_port = digits > 0 && password.get(digits).is_some_and(|next| b"?#,;)".contains(next));
    let is_local = [&b"@localhost"[..], b"@127.0.0.1"].iter().any(|host| authority.contains_str(host));
    let is_sample = is_local && is_stand_in(user) && is_stand_in(password.trim_end_with(|c| c.is_ascii_digit()));
    let is_pattern = user.find_byteset("[(|").is_some();
    let span = start + user.len() + 1..start + user.len() + 1 + password.len();
    let is_real =
        password.len() >= 4 && password != user && !is_port && !is_sample && !is_pattern && !is_stand_in(password);
    is_real.then_some(Credential { name: "a URL with a password", text: password, span })
}

/// The value of a setting such as `//host/:_authToken=`, whose `key` is `at` that place.
fn npm_token<'a>(text: &'a [u8], at: usize, key: &str) -> Option<Credential<'a>> {
    let rest = &text[at + key.len()..text.len().min(at + LONGEST)];
    let (rest, is_token) = rest.strip_prefix(b"Token").map_or((rest, key.ends_with("Token")), |rest| (rest, true));
    let before = text[..at].last().copied().unwrap_or(b'\n');
    let rest = rest.trim_ascii_start().strip_prefix(if key.starts_with('_') { b"=" } else { b":" })?;
    let rest = rest.trim_start_with(|c| " \"'".contains(c));
    let (value, after) = rest.split_at(run(rest, b"+/=_-."));
    // Code has variables of these names too.
    let is_setting = (before == b':'
        || before == b'\n' && is_token
        || value.iter().any(u8::is_ascii_digit) && b"\n ".contains(&before))
        && after.first().is_none_or(|next| b"\r\n\0\"' ".contains(next));
    let start = text.len().min(at + LONGEST) - rest.len();
    let found = Credential { name: "an npm token", text: value, span: start..start + value.len() };
    (is_setting && value.len() >= 6 && !is_stand_in(value)).then_some(found)
}

fn run(text: &[u8], punctuation: &[u8]) -> usize {
    text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || punctuation.contains(byte)).count()
}

/// Inside a longer word or a Base64 blob, a prefix is chance. After an escaped newline it is not.
fn starts_word(before: &[u8]) -> bool {
    before.ends_with(b"\\n") || before.last().is_none_or(|byte| !byte.is_ascii_alphanumeric() && *byte != b'+')
}

/// A PEM header counts only with key material after it: code that parses keys holds the header alone.
fn private_key(text: &[u8], at: usize) -> Option<Credential<'_>> {
    let label = &text[at.saturating_sub(32)..at];
    label.rfind("-----BEGIN ").filter(|&start| !label[start..].contains_str("END"))?;
    let block = &text[at..text.len().min(at + 8192)];
    let block = &block[..block.find("-----END").unwrap_or(block.len())];
    let is_material = |word: &&[u8]| {
        word.len() >= KEY_BODY && word.iter().filter(|byte| byte.is_ascii_uppercase()).count() * 5 >= word.len()
    };
    let words = || block.split(|byte| !byte.is_ascii_alphanumeric() && !b"+/".contains(byte));
    // Keys of one type share their first line, so the last ones identify it.
    words().take(40).find(is_material)?;
    let text = words().filter(is_material).rev().take(2).last()?;
    let header = block.find("-----").map_or(0, |dashes| dashes + 5);
    Some(Credential { name: "a private key", text, span: at + header..at + block.len() })
}
