//! Shows the choices that an error leaves: each conflict's two sides, or a lazy edit's readings.

use redraft::{Conflict, unstable::printable};

use crate::render::{ADDED, FAINT, PLAIN, Page, REMOVED, STRONG, count};

const LINES_SHOWN: usize = 20;
const CONFLICTS_SHOWN: usize = 20;

/// This process's command line, as a shell would take it.
fn command_line() -> String {
    let words: Vec<_> = crate::words().iter().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    // Quoting would make `ID=side` harder to read, and no shell minds it after the first word.
    let quote =
        |word: &String| match word.chars().all(|c| c.is_ascii_alphanumeric() || "=-".contains(c)) && !word.is_empty() {
            true => word.clone(),
            false => shlex::try_quote(word).unwrap_or_default().into(),
        };
    words.iter().map(quote).fold("redraft".into(), |line, word| format!("{line} {word}"))
}

pub fn describe(page: &mut Page, conflicts: &[Conflict]) {
    // Options cannot follow a `--`.
    let command = command_line();
    let (start, rest) = command.split_at(command.find(" -- ").unwrap_or(command.len()));
    for conflict in conflicts.iter().take(CONFLICTS_SHOWN) {
        page.line(
            STRONG,
            format_args!("\n{}:{}  conflict {}", printable(conflict.path.as_bytes()), conflict.line, conflict.id),
        );
        for (label, text, style) in [("session", &conflict.session, ADDED), ("other", &conflict.other, REMOVED)] {
            match text.as_deref() {
                None => _ = page.line(FAINT, format_args!("  {label:>7}   (secret or binary, so not shown)")),
                Some("") => _ = page.line(FAINT, format_args!("  {label:>7}   (nothing)")),
                Some(text) => {
                    for (at, line) in text.lines().take(LINES_SHOWN).enumerate() {
                        page.text(FAINT, format_args!("  {:>7} | ", if at == 0 { label } else { "" }))
                            .line(style, line);
                    }
                    if let more @ 1.. = text.lines().count().saturating_sub(LINES_SHOWN) {
                        page.line(FAINT, format_args!("            and {}", count(more, "more line")));
                    }
                }
            }
        }
        for side in ["session", "other", "both"] {
            page.line(PLAIN, format_args!("  {start} --resolve {}={side}{rest}", conflict.id));
        }
    }
    if let more @ 1.. = conflicts.len().saturating_sub(CONFLICTS_SHOWN) {
        page.line(FAINT, format_args!("\nand {}; --json lists them all", count(more, "more conflict")));
    }
    if conflicts.len() > 1 {
        page.line(FAINT, "\nNothing is written until each conflict has its --resolve in one command.");
    }
}

pub fn describe_readings(page: &mut Page, error: &redraft::Error) {
    for (id, lines) in redraft::unstable::readings_in_brief(error) {
        page.line(STRONG, format_args!("\n--reading {id}"));
        for line in lines {
            let style = [('+', ADDED), ('-', REMOVED), ('@', FAINT)].into_iter().find(|it| line.starts_with(it.0));
            page.line(style.map_or(PLAIN, |it| it.1), line);
        }
    }
}
