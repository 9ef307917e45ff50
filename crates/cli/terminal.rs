//! Asks the person at the terminal for approval. Standard input carries the request, so the answer comes from the
//! terminal itself.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, IsTerminal, Write},
};

use redraft::{report::Diff, unstable::diff_in_brief};
use redraft_agent::{ApprovalRequest, Decision};

const CHARS_SHOWN: usize = 4000;

pub fn is_attended() -> bool {
    io::stderr().is_terminal()
}

/// One line of answer; `None` if there is nobody to give one.
fn ask(question: &str) -> Option<String> {
    let _paused = crate::progress::pause();
    let terminal = File::open(if cfg!(windows) { "CONIN$" } else { "/dev/tty" }).ok()?;
    write!(io::stderr(), "{question} ").ok()?;
    let mut answer = String::new();
    BufReader::new(terminal).read_line(&mut answer).ok().filter(|count| *count > 0)?;
    Some(answer.trim().into())
}

/// `text` with whatever could steer the terminal, or hide, spelled out.
fn visible(text: &str) -> String {
    text.chars().map(|c| if r#""'\"#.contains(c) { c.into() } else { c.escape_debug().to_string() }).collect()
}

/// Like [`ask`], in lower case.
pub fn answer(question: &str) -> Option<String> {
    ask(question).map(|answer| answer.to_lowercase())
}

fn choice(question: &str) -> String {
    answer(question).unwrap_or_default()
}

fn lines_of(diff: &Diff) -> String {
    diff_in_brief(diff).into_iter().map(|line| line + "\n").collect()
}

pub fn confirm(reason: &str, diff: &Diff) -> bool {
    matches!(choice(&format!("{}{}\nAllow it? [y/N]", lines_of(diff), visible(reason))).as_str(), "y" | "yes")
}

pub fn decide(request: &ApprovalRequest) -> Decision {
    let call = format!("{} {}", request.tool, request.arguments);
    let rest = match call.chars().count().saturating_sub(CHARS_SHOWN) {
        0 => String::new(),
        more => format!(" [and {more} more characters]"),
    };
    let [call, reason] = [&format!("{call:.CHARS_SHOWN$}"), &request.reason].map(|text| visible(text));
    match choice(&format!(
        "{call}{rest}\n{}{reason}\nAllow it? [y/N, e to edit, or r to refuse with a reason]",
        lines_of(&request.diff)
    ))
    .as_str()
    {
        "y" | "yes" => Decision::Allow,
        "e" | "edit" => {
            let edited =
                ask("The new arguments, as JSON on one line:").and_then(|line| serde_json::from_str(&line).ok());
            edited.map_or(Decision::Deny, Decision::Edit)
        }
        "r" => ask("The reason, for the agent:").map_or(Decision::Deny, Decision::DenyWith),
        _ => Decision::Deny,
    }
}
