//! Numbered pages and directory trees.

use std::path::Path;

use redraft::{
    Code, Error, Result,
    report::Entry,
    unstable::{self, Page},
};

use super::Context;

pub(super) const DEFAULT_LINES: usize = 2000;
/// About so much fits a model's context, several times over.
pub(crate) const RESULT_BYTES: usize = 96_000;
pub(super) const MAX_ENTRIES: usize = 1000;

/// A page of lines that starts at line `first`, numbered, in `room` bytes. `read_on` words the argument that starts at another line.
pub(super) fn numbered(
    Page { text, mut has_more, total_lines }: Page,
    first: usize,
    room: usize,
    read_on: fn(usize) -> String,
) -> String {
    let (mut page, mut next, mut is_cut) = (String::new(), first, has_more && !text.ends_with('\n'));
    for line in text.lines() {
        if page.len() + line.len() > room && next > first {
            (has_more, is_cut) = (true, page.len() > room && next == first + 1);
            break;
        }
        is_cut |= line.len() > room;
        page += &format!("{next:>6}\t{}\n", &line[..line.floor_char_boundary(room)]);
        next += 1;
    }
    if is_cut {
        page += "[This line is too long, and was cut.]\n";
    }
    match total_lines {
        Some(0) => "[The file is empty.]\n".into(),
        Some(total) if first > total => format!("[The file has only {total} lines.]\n"),
        None if text.is_empty() => format!("[The file has fewer than {first} lines.]\n"),
        Some(total) if has_more && next <= total => {
            format!("{page}[{} more lines; read on with {}.]\n", total + 1 - next, read_on(next))
        }
        None if has_more => format!("{page}[There is more; read on with {}.]\n", read_on(next)),
        _ => page,
    }
}

pub(super) fn list(context: &mut Context<'_>, dir: &Path) -> Result<Vec<Entry>> {
    let entries = context.transaction.list(dir)?;
    if entries.len() <= MAX_ENTRIES {
        return Ok(entries);
    }
    let message = format!("{} has more than {MAX_ENTRIES} entries", unstable::printable(context.name(dir)?.as_bytes()));
    Err(Error::new(Code::TooLarge, message, "List a directory in it, or name a file directly."))
}

/// The paths in `dir`, `depth` levels down, a line each. A directory's ends in `/`.
pub(super) fn tree(context: &mut Context<'_>, dir: &Path, depth: usize, hidden: bool) -> Result<String> {
    let mut entries = |dir: &Path, prefix: &str, depth: usize| -> Result<Vec<_>> {
        let names = list(context, dir)?.into_iter().rev();
        let shown = names.filter(|entry| hidden || !entry.name.starts_with('.'));
        Ok(shown
            .map(|entry| (format!("{prefix}{}{}", entry.name, if entry.is_dir { "/" } else { "" }), depth - 1))
            .collect())
    };
    let (mut todo, mut lines) = (entries(dir, "", depth)?, Vec::new());
    while let Some((path, depth)) = todo.pop() {
        if lines.len() == MAX_ENTRIES {
            lines.push("[There is more; list a directory further down.]".into());
            break;
        }
        let inside =
            if depth > 0 && path.ends_with('/') { entries(&dir.join(&path), &path, depth) } else { Ok(Vec::new()) };
        let note =
            inside.map(|inside| todo.extend(inside)).err().map(|error| format!(" [not listed: {}]", error.code()));
        lines.push(unstable::printable(path.as_bytes()) + &note.unwrap_or_default());
    }
    Ok(if lines.is_empty() { "[Nothing is listed here.]".into() } else { lines.join("\n") })
}
