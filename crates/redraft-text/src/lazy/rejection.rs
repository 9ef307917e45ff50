//! Every way to say no. A refusal names lines by number and never quotes them: the file may be private.

use std::fmt;
use std::ops::Range;

use super::edit::EditHunk;
use super::text::Text;

/// Why an edit was not applied.
#[derive(Clone, PartialEq, Eq)]
pub struct Rejection {
    /// The cause, with the lines at fault or the candidate places.
    pub message: String,
    /// What to send instead.
    pub hint: String,
    /// What the file would hold under each of the likeliest readings, if the edit has any.
    pub readings: Vec<Vec<u8>>,
}

impl fmt::Display for Rejection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

/// The readings are whole files, which may be private.
impl fmt::Debug for Rejection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{self} ({} readings)", self.readings.len())
    }
}

impl std::error::Error for Rejection {}

const ADD_CONTEXT: &str =
    "Put two or three unchanged lines, copied exactly from the file, before and after each change.";
const SHOW_DELETION: &str =
    "To delete lines, show the unchanged lines just before and after them with nothing in between.";
const USE_MARKER: &str = "Put `// ... existing code ...` on a line of its own wherever unchanged lines are left out.";
const MATCH_DEPTH: &str = "Indent the edit as the file is indented, with unchanged lines before and after the change.";
const RETRY: &str = "Send the edit again, with two or three unchanged lines before and after each change.";

/// "line 3" or "lines 3-5".
pub(super) fn lines((first, last): (usize, usize)) -> String {
    if last > first { format!("lines {first}-{last}") } else { format!("line {first}") }
}

fn window(text: &Text<'_>, window: &Range<usize>) -> String {
    lines((text.number(window.start), text.number(window.end.saturating_sub(1))))
}

fn refusal(message: impl Into<String>, hint: impl Into<String>) -> Rejection {
    Rejection { message: message.into(), hint: hint.into(), readings: Vec::new() }
}

/// A file with LF endings in which some lines end in CR alone.
impl Rejection {
    pub(super) fn note_return(self, number: usize) -> Self {
        let cause = format!("line {number} of the file holds a bare CR, which does not end a line here");
        refusal(format!("{self}; {cause}"), format!("{} Or give the file one kind of line ending.", self.hint))
    }

    pub(super) fn hidden_lines(number: usize) -> Self {
        refusal("the edit would replace what may be several lines", "Replace exact text instead.").note_return(number)
    }
}

/// Faults of the edit.
impl Rejection {
    pub(super) fn empty_edit() -> Self {
        refusal("the edit has no lines apart from markers", format!("Send the changed lines. {SHOW_DELETION}"))
    }

    pub(super) fn no_change() -> Self {
        let hint = format!("Read the file again: the change may be there already. {SHOW_DELETION}");
        refusal("the edit changes nothing: all of its lines are in the file, and a marker keeps what it covers", hint)
    }

    pub(super) fn inline_marker(number: usize) -> Self {
        refusal(format!("line {number} of the edit has a marker in the middle of code"), USE_MARKER)
    }

    pub(super) fn unclear_marker(number: usize) -> Self {
        refusal(format!("line {number} of the edit may be a marker or a new comment"), USE_MARKER)
    }

    pub(super) fn placeholder(text: &Text<'_>, number: usize, gone: &Range<usize>) -> Self {
        let gone = window(text, gone);
        let hint = format!("{USE_MARKER} To delete them, list them as diff lines, each after a `-`.");
        refusal(format!("line {number} of the edit may be a marker for {gone} of the file, or replace them"), hint)
    }

    pub(super) fn unreachable(number: usize, in_file: usize) -> Self {
        let message =
            format!("line {number} of the edit leaves its block, so line {in_file} of the file would never be reached");
        refusal(message, "End that part with the unchanged lines that should follow it, to show what it replaces.")
    }

    pub(super) fn vague_removal(number: usize) -> Self {
        refusal(format!("line {number} of the edit speaks of a deletion without showing its extent"), SHOW_DELETION)
    }

    pub(super) fn indented_signs(number: usize) -> Self {
        let hint = "Put `-` and `+` in the first column, or send the new lines without signs.";
        refusal(format!("line {number} of the edit looks like a diff line, but its sign is indented"), hint)
    }

    pub(super) fn nothing_to_remove(number: usize) -> Self {
        let hint = "Read the file again, and copy each `-` line from it exactly.";
        refusal(format!("line {number} of the edit removes a line that the file does not have"), hint)
    }

    pub(super) fn unanchored(hunk: &EditHunk<'_>) -> Self {
        refusal(
            format!("too little in {} of the edit matches the file to show a place", lines(hunk.numbers())),
            ADD_CONTEXT,
        )
    }

    pub(super) fn ambiguous<'a>(
        text: &Text<'_>,
        hunk: &EditHunk<'_>,
        windows: impl Iterator<Item = &'a Range<usize>>,
    ) -> Self {
        let mut windows: Vec<&Range<usize>> = windows.take(7).collect();
        let more = if windows.len() > 6 { ", or elsewhere" } else { "" };
        windows.truncate(6);
        windows.sort_by_key(|window| (window.start, window.end));
        windows.dedup();
        let overlap = windows.windows(2).all(|pair| pair[1].start < pair[0].end);
        let places: Vec<String> = windows.iter().map(|range| window(text, range)).collect();
        let hint = match overlap {
            true => {
                "Begin and end that part with unchanged lines that occur only once, to show which lines it replaces."
            }
            false => "Add unchanged lines that occur only at the place you mean, such as the enclosing definition.",
        };
        let part = lines(hunk.numbers());
        refusal(format!("{part} of the edit could stand for {} of the file{more}", places.join(" or ")), hint)
    }

    pub(super) fn missing_marker(text: &Text<'_>, hunk: &EditHunk<'_>, gone: &Range<usize>) -> Self {
        let (part, gone) = (lines(hunk.numbers()), window(text, gone));
        let hint = format!("{USE_MARKER} To delete them, list them as diff lines, each after a `-`.");
        refusal(
            format!("{gone} of the file would be deleted by {part} of the edit, which may only lack a marker"),
            hint,
        )
    }

    pub(super) fn new_or_renamed(text: &Text<'_>, hunk: &EditHunk<'_>, old: &Range<usize>) -> Self {
        let (part, old) = (lines(hunk.numbers()), window(text, old));
        refusal(format!("{part} of the edit could replace {old} of the file or be a new block beside it"), ADD_CONTEXT)
    }

    pub(super) fn would_repeat(number: usize, in_file: usize) -> Self {
        let message =
            format!("line {number} of the edit is line {in_file} of the file, out of order, and would be repeated");
        refusal(message, format!("If it is context, keep the file's order. {USE_MARKER} If it is new: {ADD_CONTEXT}"))
    }

    pub(super) fn unclear_depth(number: usize) -> Self {
        refusal(format!("it is unclear how deep line {number} of the edit should be indented"), MATCH_DEPTH)
    }

    pub(super) fn overlap(one: (usize, usize), other: (usize, usize), number: usize) -> Self {
        let message = format!("{} and {} of the edit both change line {number} of the file", lines(one), lines(other));
        refusal(message, "Show each part of the file once, in the file's order.")
    }

    pub(super) fn unbalanced(hunk: &EditHunk<'_>) -> Self {
        let message = format!("{} of the edit would leave a bracket or tag unmatched", lines(hunk.numbers()));
        refusal(message, format!("Check the brackets of the new lines. {ADD_CONTEXT}"))
    }

    pub(super) fn breaks_syntax(number: Option<usize>) -> Self {
        let place = number.map_or(String::new(), |number| format!(", at line {number} of the result"));
        let hint = format!(
            "Check the brackets, commas and indentation of the new lines and of those beside them. {ADD_CONTEXT}"
        );
        refusal(format!("the file parses now and would not after the edit{place}"), hint)
    }

    pub(super) fn not_unicode(number: usize) -> Self {
        let message = format!("the file is not UTF-8, and line {number} of the edit would add non-ASCII text to it");
        refusal(message, "Write new lines in ASCII, or convert the file to UTF-8 first.")
    }
}

/// Faults of the reply.
impl Rejection {
    pub(super) fn not_applied() -> Self {
        refusal("the model's merge changes nothing", format!("{RETRY} {SHOW_DELETION}"))
    }

    pub(super) fn marker_leaked(number: usize) -> Self {
        refusal(format!("the model's merge has a marker in place of code, at its line {number}"), RETRY)
    }

    pub(super) fn line_missing(number: usize) -> Self {
        let hint = format!("If that line is context, copy it exactly from the file. {RETRY}");
        refusal(format!("the model's merge lacks line {number} of the edit, or has it out of place"), hint)
    }

    pub(super) fn line_invented(number: usize) -> Self {
        refusal(format!("line {number} of the model's merge is in neither the file nor that part of the edit"), RETRY)
    }

    pub(super) fn not_deleted(number: usize) -> Self {
        let hint = format!("To delete them, list them as diff lines, each after a `-`. {USE_MARKER}");
        refusal(format!("the model's merge keeps lines that the edit leaves out before its line {number}"), hint)
    }

    pub(super) fn wrong_depth(number: usize) -> Self {
        refusal(format!("the model's merge indents line {number} of the edit in a way that does not fit"), MATCH_DEPTH)
    }

    pub(super) fn drift_beside_edit(drift: &str) -> Self {
        let message = format!("the model's merge {drift} of the file, beside the edit, which does not show that");
        refusal(message, format!("{RETRY} {SHOW_DELETION}"))
    }

    pub(super) fn applied_elsewhere(place: &str) -> Self {
        refusal(format!("the model's merge puts part of the edit at {place} of the file, away from its context"), RETRY)
    }

    pub(super) fn much_drift(drift: &str) -> Self {
        let message = format!("the model's merge strays too far from the edit: it {drift} of the file");
        refusal(message, format!("{RETRY} {SHOW_DELETION}"))
    }
}
