use std::path::PathBuf;

use redraft::{Code, Error, Result};

use super::rollback::Scope;
use crate::{
    arguments::{Retry, parse_range},
    context::Context,
};

/// Take back some steps or a turn, and keep the later ones
#[derive(clap::Args)]
#[command(after_help = "Examples:
  redraft revert 2
  redraft revert 4-6 src/")]
pub struct Revert {
    /// The step to take back, or a range such as 4-6
    #[arg(required_unless_present = "turn")]
    step: Option<PathBuf>,
    /// Take back this turn's steps instead; `redraft turns` lists them
    #[arg(long, value_name = "ID")]
    turn: Option<String>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    retry: Retry,
}

impl Revert {
    pub fn run(mut self, context: &Context<'_>) -> Result<()> {
        let session = self.retry.apply(context.session()?).with_tool("revert");
        if let Some(turn) = &self.turn {
            // With a turn there is no step, so the first word is a path too.
            self.scope.paths.extend(self.step);
            return context.report(&session.revert_turn(turn, self.scope.options(context)?)?);
        }
        let word = self.step.unwrap_or_default();
        let steps = parse_range(&word.to_string_lossy()).map_err(|cause| {
            context.output.exit_with(crate::output::USAGE);
            Error::new(Code::InvalidInput, format!("{word:?} names no step"), format!("For the steps, {cause}."))
        })?;
        context.report(&session.revert_steps(steps, self.scope.options(context)?)?)
    }
}
