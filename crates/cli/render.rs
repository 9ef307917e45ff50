//! Results as text for people. Nothing that a file, a name or a message holds can steer the terminal.

use std::{fmt::Display, io::Write};

use anstyle::{AnsiColor, Style};
use redraft::{
    report::{Change, ChangeKind, Diff, Merge, Outcome},
    unstable::printable,
};
use serde::Serialize;
use serde_json::{Value, json};

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const NUMBER: Style = AnsiColor::Yellow.on_default();
pub const ADDED: Style = AnsiColor::Green.on_default();
pub const REMOVED: Style = AnsiColor::Red.on_default();
const PLACE: Style = AnsiColor::Cyan.on_default();

const CHANGES_LISTED: usize = 50;
const DIFF_LINES_AFTER_EDIT: usize = 40;

/// Text on its way to one stream.
pub struct Page {
    bytes: Vec<u8>,
    colour: bool,
    terminal: bool,
    warnings: Vec<String>,
}

/// `text` with its control characters spelled out, apart from tabs and line ends.
fn harmless(text: &str) -> String {
    let is_odd = |c: char| {
        c.is_control() && !matches!(c, '\n' | '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.replace("\r\n", "\n")
        .chars()
        .map(|c| if is_odd(c) { c.escape_default().to_string() } else { c.into() })
        .collect()
}

/// A unit variant's name in JSON.
pub fn word(value: impl Serialize) -> String {
    json!(value).as_str().unwrap_or_default().into()
}

pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The start of a prompt's first line.
pub fn headline(text: &str) -> String {
    const CHARS: usize = 72;
    let (text, mut chars) = (text.trim(), 0);
    let is_cut = |c: char| {
        chars += 1;
        chars > CHARS || c.is_control()
    };
    text.find(is_cut).map_or(text.into(), |end| format!("{}…", &text[..end]))
}

/// How long ago a time was, which is in seconds since 1970.
pub fn age(time: i64) -> String {
    let seconds = jiff::Timestamp::now().as_second() - time;
    let unit = [(86_400, "day"), (3600, "hour"), (60, "minute")].into_iter().find(|unit| seconds >= unit.0);
    unit.map_or("just now".into(), |(length, name)| format!("{} ago", count(seconds / length, name)))
}

/// `value`'s fields, with those of `more`.
pub fn with(value: impl Serialize, more: Value) -> Value {
    let mut value = json!(value);
    if let (Value::Object(fields), Value::Object(more)) = (&mut value, more) {
        fields.extend(more);
    }
    value
}

pub fn dry_run_json(value: impl Serialize, dry_run: bool) -> Value {
    with(value, if dry_run { json!({"dry_run": true}) } else { Value::Null })
}

pub fn outcome_json(outcome: &Outcome, dry_run: bool) -> Value {
    let fields = match outcome.merges.as_slice() {
        [only] => with(outcome, json!(only)),
        _ => json!(outcome),
    };
    let patch = dry_run.then(|| json!({"patch": String::from_utf8_lossy(&outcome.diff.patch())}));
    with(dry_run_json(fields, dry_run), patch.unwrap_or_default())
}

impl Page {
    pub fn new(colour: bool, terminal: bool) -> Self {
        Self { bytes: Vec::new(), colour, terminal, warnings: Vec::new() }
    }

    /// The text, and the warnings that belong on standard error.
    pub fn finish(self) -> (Vec<u8>, Vec<String>) {
        (self.bytes, self.warnings)
    }

    pub fn warnings(&mut self, warnings: &[String]) {
        self.warnings.extend_from_slice(warnings);
    }

    pub fn text(&mut self, style: Style, text: impl Display) -> &mut Self {
        let style = if self.colour { style } else { PLAIN };
        let _ = write!(self.bytes, "{style}{}{style:#}", harmless(&text.to_string()));
        self
    }

    pub fn line(&mut self, style: Style, text: impl Display) -> &mut Self {
        self.text(style, text).bytes.push(b'\n');
        self
    }

    pub fn notice(&mut self, label: &str, text: &str) {
        let style = if label.starts_with("error") { REMOVED } else { NUMBER };
        self.text(style.bold(), label).line(PLAIN, format_args!(": {text}"));
    }

    /// A file's bytes: exact for a program, harmless for a terminal.
    pub fn content(&mut self, bytes: &[u8]) {
        if self.terminal {
            self.text(PLAIN, String::from_utf8_lossy(bytes));
        } else {
            self.bytes.extend_from_slice(bytes);
        }
    }

    pub fn change(&mut self, change: &Change) {
        let style = match change.kind {
            ChangeKind::Created => ADDED,
            ChangeKind::Deleted => REMOVED,
            _ => NUMBER,
        };
        let slash = if change.directory { "/" } else { "" };
        self.text(style, format_args!("  {:<9}", word(change.kind)));
        self.text(PLAIN, format_args!("{}{slash}", printable(change.path.as_bytes())));
        self.line(FAINT, change.private.map(|why| format!(" (private: {})", word(why))).unwrap_or_default());
    }

    pub fn changes(&mut self, changes: &[Change]) {
        changes.iter().take(CHANGES_LISTED).for_each(|change| self.change(change));
        if changes.len() > CHANGES_LISTED {
            self.line(FAINT, format_args!("  and {} more", changes.len() - CHANGES_LISTED));
        }
    }

    pub fn merges(&mut self, merges: &[Merge]) {
        for merge in merges {
            self.line(FAINT, format_args!("  merged by {}, {}", merge.merger, word(merge.verification)));
            merge.repairs.iter().for_each(|repair| _ = self.line(FAINT, format_args!("    {repair}")));
        }
    }

    pub fn outcome(&mut self, outcome: &Outcome, dry_run: bool) {
        self.warnings(&outcome.warnings);
        match outcome.step {
            Some(step) => self.text(NUMBER, format_args!("Step {step}")).line(
                PLAIN,
                format_args!(" of {}: {}", outcome.session, outcome.subject.as_deref().unwrap_or_default()),
            ),
            None if outcome.changes.is_empty() => self.line(PLAIN, "Nothing changed."),
            None => self.line(PLAIN, "Dry run; nothing was written."),
        };
        // The subject of a plain edit has already named its one file.
        let is_named = |change: &Change| {
            change.private.is_none()
                && outcome
                    .subject
                    .as_ref()
                    .is_some_and(|subject| subject.split_once(' ').is_some_and(|(_, rest)| rest == change.path))
        };
        if !matches!(outcome.changes.as_slice(), [only] if is_named(only)) {
            self.changes(&outcome.changes);
        }
        self.merges(&outcome.merges);
        if dry_run {
            self.diff(&outcome.diff);
        } else if let (true, [file]) = (self.terminal, outcome.diff.files.as_slice()) {
            let hunks = file.hunks();
            if file.change.kind == ChangeKind::Modified && hunks.lines().count() <= DIFF_LINES_AFTER_EDIT {
                self.patch(&hunks);
            }
        }
    }

    /// A patch that `git apply` takes, or on a terminal one for the eye.
    pub fn diff(&mut self, diff: &Diff) {
        if !self.terminal && !self.colour {
            return self.bytes.extend(diff.patch());
        }
        for file in &diff.files {
            self.line(STRONG, format_args!("{} {}", word(file.change.kind), printable(file.change.path.as_bytes())));
            let hunks = file.hunks();
            let is_same = file.before().unwrap_or_default() == file.after().unwrap_or_default();
            match () {
                () if file.withheld => {
                    self.line(FAINT, "private, so its content is not shown (--approve sensitive shows it)")
                }
                () if file.entangled => {
                    self.line(FAINT, "someone has since altered these lines; this is the session's own work")
                }
                () if hunks.is_empty() && !is_same => self.line(FAINT, "binary, or changed only in its encoding"),
                () => self,
            };
            self.patch(&hunks);
        }
    }

    pub fn patch(&mut self, hunks: &str) {
        for line in hunks.lines() {
            let style = match line.bytes().next() {
                Some(b'+') => ADDED,
                Some(b'-') => REMOVED,
                Some(b'@') => PLACE,
                _ => PLAIN,
            };
            self.line(style, line);
        }
    }
}
