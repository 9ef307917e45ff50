//! Tells the changes that a tool has probably made. They are dimmed or folded, and never left out.

use super::file::File;

const GENERATED_ENDINGS: [&str; 13] = [
    ".lock",
    ".lockfile",
    "-lock.json",
    "-lock.yaml",
    "npm-shrinkwrap.json",
    "packages.lock.json",
    "go.sum",
    ".min.js",
    ".min.css",
    ".js.map",
    ".css.map",
    ".pb.go",
    "_pb2.py",
];
/// The languages whose layout is known to mean little; those in which both quotes mean the same come first.
const QUOTED_EITHER_WAY: [&str; 8] = ["py", "pyi", "js", "jsx", "mjs", "cjs", "ts", "tsx"];
const FREE_FORM: [&str; 11] = ["rs", "go", "java", "kt", "swift", "cs", "c", "h", "cc", "cpp", "json"];
/// A line break after one of these ends the statement.
const ENDING_WORDS: [&str; 5] = ["return", "throw", "yield", "break", "continue"];

/// A remark in the file counts only if the change has not put it there.
pub(super) fn is_generated(file: File<'_>) -> bool {
    let says_so = |side: &[u8]| {
        let start = String::from_utf8_lossy(&side[..side.len().min(1000)]);
        start.lines().take(5).any(|line| line.contains("@generated") || line.contains("DO NOT EDIT"))
    };
    GENERATED_ENDINGS.iter().any(|ending| file.path().ends_with(ending)) || says_so(file.sides()[0])
}

/// The lines without their layout, and each line's indentation with the place in that text where it starts.
fn essence<'a>(language: &str, lines: &[&'a str]) -> (String, Vec<(usize, &'a str)>) {
    let (mut text, mut starts, mut depth) = (String::new(), Vec::new(), 0);
    let is_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let spell = |quote| if QUOTED_EITHER_WAY.contains(&language) { '"' } else { quote };
    for line in lines.iter().filter(|line| !line.trim().is_empty()) {
        if line.trim_start().starts_with([')', ']', '}']) && text.ends_with(',') {
            text.pop();
        }
        starts.push((text.len(), &line[..line.len() - line.trim_start().len()]));
        let (mut quote, mut is_apart, mut has_remark) = (None, true, false);
        for letter in line.trim().chars() {
            let would_join =
                is_name(letter) && text.ends_with(is_name) || "+-".contains(letter) && text.ends_with(letter);
            match quote {
                _ if matches!(letter, '"' | '\'' | '`') && quote.is_none_or(|open| open == letter) => {
                    quote = quote.xor(Some(letter));
                    text.push(if letter == '`' { letter } else { spell(letter) });
                }
                Some(_) => text.push(letter),
                None if letter.is_whitespace() => {}
                None => {
                    has_remark |= letter == '#' || letter == '/' && text.ends_with('/');
                    depth += i32::from("([{".contains(letter)) - i32::from(")]}".contains(letter));
                    text.extend((is_apart && would_join).then_some(' ').into_iter().chain([letter]));
                }
            }
            is_apart = letter.is_whitespace();
        }
        let is_statement = language.starts_with("py") && depth <= 0 && !text.ends_with(',');
        if has_remark || is_statement || ENDING_WORDS.iter().any(|word| text.ends_with(word)) {
            text.push('\n');
        }
    }
    (text, starts)
}

/// Whether the lines differ only in spaces, line breaks, quotes and trailing commas, where those have no meaning.
pub(super) fn is_reformatting(path: &str, removed: &[&str], added: &[&str]) -> bool {
    let language = path.rsplit('.').next().unwrap_or_default();
    if !QUOTED_EITHER_WAY.contains(&language) && !FREE_FORM.contains(&language) {
        return false;
    }
    let ((old, old_starts), (new, new_starts)) = (essence(language, removed), essence(language, added));
    let is_shifted = |(at, indent): &(usize, &str)| {
        new_starts.binary_search_by_key(at, |it| it.0).is_ok_and(|found| new_starts[found].1 != *indent)
    };
    !old.is_empty() && old == new && !(language.starts_with("py") && old_starts.iter().any(is_shifted))
}
