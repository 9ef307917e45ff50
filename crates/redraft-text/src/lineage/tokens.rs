//! Splits a line into what a formatter would leave as it is.

use std::borrow::Cow;

pub(super) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The case of a number's letters is style.
pub(super) fn spelling(token: &[u8]) -> Cow<'_, [u8]> {
    if token[0].is_ascii_digit() { token.to_ascii_lowercase().into() } else { token.into() }
}

pub(super) fn bracket(token: &[u8]) -> isize {
    match token {
        b"(" | b"[" | b"{" => 1,
        b")" | b"]" | b"}" => -1,
        _ => 0,
    }
}

/// The end of the string that starts at `at`, if one does and it ends in this line.
fn string_end(line: &[u8], at: usize) -> Option<usize> {
    // After a longer word, it is an apostrophe.
    let prefix = line[..at].iter().rev().take_while(|byte| is_word(**byte));
    let mut is_escaped = false;
    let is_end = |byte: &u8| {
        let was_escaped = std::mem::replace(&mut is_escaped, *byte == b'\\');
        is_escaped &= !was_escaped;
        *byte == line[at] && !was_escaped
    };
    let is_start = prefix.clone().count() <= 2 && prefix.copied().all(|byte| b"bBfFrRuUL".contains(&byte));
    line[at + 1..].iter().position(is_end).filter(|_| is_start).map(|length| at + 1 + length)
}

/// Words and marks, less what is only style: spacing, the sort of quote, and trailing commas and semicolons.
pub(super) fn tokens(line: &[u8]) -> Vec<&[u8]> {
    let (mut tokens, mut at, mut string) = (Vec::<&[u8]>::new(), 0, None);
    // For each open bracket: whether it could still be a tuple of one item, whose comma says so.
    let mut may_be_single = Vec::new();
    while let Some(&first) = line.get(at) {
        let token = &line[at..at + line[at..].iter().take_while(|byte| is_word(**byte)).count().max(1)];
        let (before, after) = (line.get(at.wrapping_sub(1)), line.get(at + token.len()..).unwrap_or_default());
        match (first, string) {
            (b'\'' | b'"', _) => {
                string = string.map_or_else(|| string_end(line, at), |end| Some(end).filter(|end| *end != at));
                // In a shell, the sort of quote says whether a variable is one.
                let is_variable = |pair: &[u8]| pair[0] == b'$' && (is_word(pair[1]) || b"{(".contains(&pair[1]));
                let matters = string.is_some_and(|end| line[at..end].windows(2).any(is_variable));
                tokens.pop_if(|last| *last == b"\\");
                tokens.push(if matters { token } else { b"\"" });
            }
            (_, Some(_)) => tokens.push(token),
            (b'(' | b'[' | b'{', _) => {
                may_be_single
                    .push(first == b'(' && before.is_none_or(|byte| !is_word(*byte) && !b")]>!".contains(byte)));
                tokens.push(token);
            }
            (b')' | b']' | b'}', _) => {
                let is_single = may_be_single.pop() == Some(true);
                tokens.pop_if(|last| matches!(*last, b"," | b";") && !is_single);
                tokens.push(token);
            }
            (b',', _) => {
                may_be_single.last_mut().into_iter().for_each(|single| *single &= after.trim_ascii().starts_with(b")"));
                tokens.push(token);
            }
            // The space before `/path` or `-flag` parts two words of a command.
            (b' ' | b'\t', _) => {
                let starts_word = matches!(after, [b'/' | b'-' | b'.' | b'~' | b'$', next, ..] if is_word(*next) || b"-/".contains(next) && after[0] != b'/');
                tokens.extend((starts_word && tokens.last().is_some_and(|last| is_word(last[0]))).then_some(&b" "[..]));
            }
            _ if first.is_ascii_whitespace() => {}
            _ => tokens.push(token),
        }
        if let [.., b"(", name, b")", b"=", b">"] = tokens[..] {
            tokens.splice(tokens.len() - 5..tokens.len() - 2, [name]);
        }
        at += token.len();
    }
    if let [_, .., b"," | b";"] = tokens[..] {
        tokens.pop();
    }
    drop_outer_parentheses(&mut tokens);
    tokens
}

/// Those around all that follows a keyword or an `=` say nothing.
fn drop_outer_parentheses(tokens: &mut Vec<&[u8]>) {
    let close = match tokens[..] {
        [.., b")"] => tokens.len() - 1,
        [.., b")", b":" | b"{"] => tokens.len() - 2,
        _ => return,
    };
    let mut depth = 0;
    let open = (0..=close).rev().find(|&at| {
        depth += bracket(tokens[at]);
        depth == 0
    });
    if let Some(open) = open.filter(|open| open + 1 < close)
        && let [.., b"=" | b"if" | b"elif" | b"while" | b"return" | b"assert" | b"yield" | b"del"] = tokens[..open]
    {
        tokens.remove(close);
        tokens.remove(open);
    }
}
