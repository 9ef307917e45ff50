use redraft::Result;
use serde_json::json;

use crate::{
    context::Context,
    render::{FAINT, NUMBER, PLAIN, age, headline},
};

/// List the session's turns, oldest first: each prompt, and the steps that it led to
#[derive(clap::Args)]
#[command(after_help = "Example:
  redraft turns")]
pub struct Turns {}

impl Turns {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        let (session, info) = context.session_to_read()?;
        let turns = session.turns()?;
        context.output.result(
            || json!({"session": info.map(|info| info.name), "turns": turns}),
            |page| {
                for turn in &turns {
                    page.text(NUMBER, headline(&turn.turn))
                        .text(FAINT, format_args!("  {}, {}", steps(&turn.steps), age(turn.time)));
                    page.line(
                        PLAIN,
                        turn.prompt.as_ref().map(|prompt| format!("  {}", headline(prompt))).unwrap_or_default(),
                    );
                }
            },
        )
    }
}

fn steps(numbers: &[u64]) -> String {
    let run = |run: &[u64]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    let runs: Vec<_> = numbers.chunk_by(|a, b| a + 1 == *b).map(run).collect();
    format!("step{} {}", if numbers.len() == 1 { "" } else { "s" }, runs.join(" "))
}
