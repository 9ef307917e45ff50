use std::path::PathBuf;

use redraft::Result;
use serde_json::json;

use crate::{
    context::Context,
    render::{FAINT, NUMBER, PLAIN, Page, STRONG},
};

/// Say which session, step and prompt a line came from, also after it has landed
///
/// It looks through amends, rebases and commits that only formatted the line.
#[derive(clap::Args)]
#[command(after_help = "Example:
  redraft why src/app.py:12")]
pub struct Why {
    /// A file as it is on disk, and a line of it
    #[arg(value_name = "PATH:LINE", value_parser = parse_place)]
    place: (PathBuf, usize),
}

fn parse_place(text: &str) -> std::result::Result<(PathBuf, usize), &'static str> {
    let parsed = text.rsplit_once(':').and_then(|(path, line)| Some((path.into(), line.parse().ok()?)));
    parsed.ok_or("give a path, a colon and a line's number")
}

impl Why {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        let session = context.asking(&context.session_named(None)?);
        let why = session.why(context.path(&self.place.0)?, self.place.1)?;
        context.output.result(|| json!(why), |page| describe(page, &why))
    }
}

fn describe(page: &mut Page, why: &redraft::report::Why) {
    match &why.session {
        Some(session) => page.text(PLAIN, "Written in session ").text(STRONG, session),
        None => page.text(PLAIN, "No session is known to have written it"),
    };
    let facts = [
        why.step.map(|step| format!("step {step}")),
        why.actor.as_ref().map(|it| format!("by {it}")),
        why.turn.as_ref().map(|it| format!("turn {it}")),
    ];
    facts.iter().flatten().for_each(|fact| _ = page.text(PLAIN, format_args!(", {fact}")));
    match &why.commit {
        Some(commit) => page.text(PLAIN, "; committed in ").line(NUMBER, &commit[..10]),
        None => page.line(PLAIN, "; not committed"),
    };
    why.prompt.iter().flat_map(|prompt| prompt.lines()).for_each(|line| _ = page.line(FAINT, format_args!("> {line}")));
}
