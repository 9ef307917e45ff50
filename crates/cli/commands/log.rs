use redraft::{Result, Session};
use serde_json::json;

use crate::{
    context::Context,
    render::{FAINT, NUMBER, PLAIN, STRONG, headline},
};

/// List the session's steps, oldest first, under the prompts that led to them
///
/// Stock Git reads them too: `git log -p shadow/NAME`.
#[derive(clap::Args)]
#[command(after_help = "Example:
  redraft log")]
pub struct Log {
    /// List what the policy and the verifier refused instead
    #[arg(long)]
    refusals: bool,
}

impl Log {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        let (session, info) = context.session_to_read()?;
        let name = info.map(|info| info.name);
        if self.refusals {
            return refusals(context, &session, name);
        }
        let steps = session.log()?;
        context.output.result(
            || json!({"session": name, "steps": steps}),
            |page| {
                let mut turn = None;
                for step in &steps {
                    if step.own && step.turn.as_ref() != std::mem::replace(&mut turn, step.turn.as_ref()) {
                        let prompt = turn.and_then(|turn| session.workspace().prompt(turn));
                        match (prompt, turn) {
                            (Some(prompt), _) => page.line(STRONG, format_args!("> {}", headline(&prompt))),
                            (None, Some(turn)) => page.line(STRONG, format_args!("Turn {}", headline(turn))),
                            (None, None) => page.line(FAINT, "Outside any turn"),
                        };
                    }
                    page.text(NUMBER, format_args!("{:>4}", step.number))
                        .text(FAINT, format_args!("  {:.10}  ", step.commit));
                    page.text(if step.own { PLAIN } else { FAINT }, &step.subject);
                    page.text(FAINT, if step.observed { " (observed)" } else { "" });
                    page.line(NUMBER, if step.flags.is_empty() { "" } else { " (flagged)" });
                }
            },
        )
    }
}

fn refusals(context: &Context<'_>, session: &Session, name: Option<String>) -> Result<()> {
    let refusals = session.refusals()?;
    context.output.result(
        || json!({"session": name, "refusals": refusals}),
        |page| {
            refusals.iter().for_each(|refusal| {
                _ = page.text(NUMBER, &refusal.code).line(PLAIN, format_args!(": {}", refusal.message))
            });
        },
    )
}
