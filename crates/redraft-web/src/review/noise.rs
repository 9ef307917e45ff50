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
const INDENTED_ENDINGS: [&str; 9] = [".py", ".pyi", ".yml", ".yaml", ".md", ".mk", "Makefile", ".hs", ".sass"];

/// A remark in the file counts only if the change has not put it there.
pub(super) fn is_generated(file: File<'_>) -> bool {
    let says_so = |side: &[u8]| {
        let start = String::from_utf8_lossy(&side[..side.len().min(1000)]);
        start.lines().take(5).any(|line| line.contains("@generated") || line.contains("DO NOT EDIT"))
    };
    GENERATED_ENDINGS.iter().any(|ending| file.path().ends_with(ending)) || says_so(file.sides()[0])
}

/// The lines without their layout, and each line's indentation with the place in that text where it starts.
fn essence<'a>(lines: &[&'a str]) -> (String, Vec<(usize, &'a str)>) {
    let (mut text, mut starts) = (String::new(), Vec::new());
    let is_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    for line in lines.iter().filter(|line| !line.trim().is_empty()) {
        if line.trim_start().starts_with([')', ']', '}']) && text.ends_with(',') {
            text.pop();
        }
        starts.push((text.len(), &line[..line.len() - line.trim_start().len()]));
        let (mut quote, mut is_apart) = (None, true);
        for letter in line.trim().chars() {
            match (quote, letter) {
                (None, '"' | '\'') => {
                    quote = Some(letter);
                    text.push('"');
                }
                (Some(open), _) if open == letter => {
                    quote = None;
                    text.push('"');
                }
                (None, _) if letter.is_whitespace() => {}
                _ if is_apart && is_name(letter) && text.ends_with(is_name) => text.extend([' ', letter]),
                _ => text.push(letter),
            }
            is_apart = letter.is_whitespace();
        }
    }
    (text, starts)
}

/// Whether the lines differ only in spaces, line breaks, quotes and trailing commas.
pub(super) fn is_reformatting(path: &str, removed: &[&str], added: &[&str]) -> bool {
    let ((old, old_starts), (new, new_starts)) = (essence(removed), essence(added));
    let is_shifted = |(at, indent): &(usize, &str)| {
        new_starts.binary_search_by_key(at, |it| it.0).is_ok_and(|found| new_starts[found].1 != *indent)
    };
    let has_meaning = INDENTED_ENDINGS.iter().any(|ending| path.ends_with(ending));
    !old.is_empty() && old == new && !(has_meaning && old_starts.iter().any(is_shifted))
}
