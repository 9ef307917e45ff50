//! Finds passwords by the words in front of them. This is a guess, so it only ever judges a prompt or a command
//! line, or picks out what to look for in copies of a file that is private already.

use bstr::ByteSlice;

const SHORTEST: usize = 6;
const PASSWORD_WORDS: &[&str] = &["password", "passwd", "passphrase", "pass", "pwd", "pw", "bearer"];
const TOKEN_WORDS: &[&str] = &["secret", "token", "key", "auth", "credential", "credentials"];
/// A value that is made of these alone stands in for a real one.
const STAND_INS: &[&str] = &[
    "a",
    "access",
    "admin",
    "api",
    "app",
    "auth",
    "bar",
    "baz",
    "be",
    "change",
    "changed",
    "database",
    "db",
    "default",
    "dev",
    "dummy",
    "empty",
    "example",
    "fake",
    "false",
    "foo",
    "goes",
    "guest",
    "here",
    "hidden",
    "insert",
    "it",
    "key",
    "local",
    "login",
    "me",
    "mongo",
    "my",
    "mysql",
    "name",
    "new",
    "none",
    "not",
    "npm",
    "null",
    "oauth",
    "basic",
    "old",
    "pass",
    "passwd",
    "password",
    "placeholder",
    "please",
    "postgres",
    "pw",
    "pwd",
    "random",
    "real",
    "redacted",
    "redis",
    "replace",
    "root",
    "sample",
    "secret",
    "some",
    "string",
    "test",
    "the",
    "this",
    "tiger",
    "to",
    "todo",
    "token",
    "true",
    "user",
    "value",
    "word",
    "x",
    "your",
];

/// Whether `value` is a variable, or only shows where a password would go.
pub(crate) fn is_stand_in(value: &[u8]) -> bool {
    let is_escape = value.get(1..3).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
    if value.first().is_none_or(|first| b"$<[(*".contains(first) || *first == b'%' && !is_escape)
        || value.contains(&b'{')
    {
        return true;
    }
    let letters: Vec<_> = value.iter().filter(|byte| !b"-_.*!".contains(byte)).map(u8::to_ascii_lowercase).collect();
    // Whether the letters up to each place are such words.
    let mut ends = vec![true];
    for end in 1..=letters.len() {
        ends.push(STAND_INS.iter().any(|word| letters[..end].ends_with_str(word) && ends[end - word.len()]));
        if !ends.iter().rev().take(16).any(|is_end| *is_end) {
            return false;
        }
    }
    ends[letters.len()]
}

/// A value that follows a word such as `password`.
pub(crate) struct Password<'a> {
    pub value: &'a [u8],
    /// What stands between the two, without spaces and quotes.
    sign: Option<u8>,
    /// Whether the word can mean nothing else.
    is_named_outright: bool,
}

impl Password<'_> {
    /// Whether it is unlike a word or a name, so that it does not turn up by chance.
    pub fn is_unmistakable(&self) -> bool {
        let has = |test: fn(&u8) -> bool| self.value.iter().any(test);
        self.value.len() > SHORTEST
            && has(u8::is_ascii_alphabetic)
            && !self.value.contains_str("://")
            && !self.value.starts_with(b"/")
            && (has(u8::is_ascii_digit)
                && (self.is_named_outright || self.value.len() >= if self.sign.is_some() { 10 } else { 20 })
                || self.is_named_outright && self.sign.is_some() && has(|byte| b"-!@#+^".contains(byte)))
    }

    /// Whether it is set as a setting is, where code would name another value.
    pub fn is_assigned(&self) -> bool {
        self.sign.is_some() && self.is_named_outright && !self.value.contains(&b'.')
    }
}

/// The passwords in one line.
pub(crate) fn in_line(line: &[u8]) -> Vec<Password<'_>> {
    let is_gap = |byte: &u8| byte.is_ascii_whitespace() || b"=:\"'`,;".contains(byte);
    let (mut found, mut key, mut sign) = (Vec::new(), None, None);
    for run in line.chunk_by(|a, b| is_gap(a) == is_gap(b)) {
        if is_gap(&run[0]) {
            sign = sign.or(run.iter().copied().find(|byte| b"=:".contains(byte)));
        } else if key.is_none() || !matches!(run, b"is" | b"to") {
            let is_value = run.len() >= SHORTEST && !run.contains(&b'(') && key.is_some() && !is_stand_in(run);
            let password = |is_named_outright| Password { value: run, sign, is_named_outright };
            found.extend(key.filter(|_| is_value).map(password));
            let ends_in =
                |word: &&str| run[run.len().saturating_sub(word.len())..].eq_ignore_ascii_case(word.as_bytes());
            key =
                PASSWORD_WORDS.iter().any(ends_in).then_some(true).or(TOKEN_WORDS.iter().any(ends_in).then_some(false));
            sign = None;
        }
    }
    found
}

/// The value of a line `NAME=value` in a file of secrets, if it would not turn up elsewhere by chance.
pub(crate) fn in_setting(line: &[u8]) -> Option<&[u8]> {
    let (name, value) = line.split_once_str("=")?;
    let (name, value) =
        (name.trim_ascii().to_ascii_lowercase(), value.trim_with(|c| c.is_whitespace() || "\"'".contains(c)));
    let is_named = PASSWORD_WORDS.iter().chain(TOKEN_WORDS).any(|word| name.ends_with_str(word));
    let is_random =
        |run: &&[u8]| run.len() >= 20 && run.iter().any(u8::is_ascii_digit) && run.iter().any(u8::is_ascii_alphabetic);
    let random = value.split(|byte| !byte.is_ascii_alphanumeric()).find(is_random);
    Some(value)
        .filter(|value| is_named && value.len() >= 12 && !value.starts_with(b"/") && !is_stand_in(value))
        .or(random)
}

/// Whether a command such as `curl -u name:password` or `mysql -ppassword` has one among its options.
fn is_option(text: &[u8]) -> bool {
    let words: Vec<_> = text.fields().collect();
    let is_real =
        |value: &[u8]| value.len() >= SHORTEST && value.iter().any(u8::is_ascii_alphabetic) && !is_stand_in(value);
    let after_user = |pair: &[&[u8]]| {
        matches!(pair[0], b"-u" | b"--user") && pair[1].split_once_str(":").is_some_and(|it| is_real(it.1))
    };
    words.windows(2).any(after_user)
        || words.iter().any(|word| word.starts_with(b"mysql") || word.starts_with(b"mariadb"))
            && words.iter().any(|word| word.strip_prefix(b"-p").is_some_and(is_real))
}

/// Whether a prompt or a command line seems to give a password, or holds a credential.
pub fn is_given_in(text: &[u8]) -> bool {
    !crate::credentials::find(text).is_empty()
        || is_option(text)
        || text.lines().flat_map(in_line).any(|it| it.is_unmistakable() || it.is_assigned() && it.sign == Some(b'='))
}
