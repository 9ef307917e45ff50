use std::{ops::RangeInclusive, path::PathBuf};

use redraft::{Restore, Result};

use crate::{
    arguments::{Resolve, Retry, parse_range},
    context::Context,
};

/// Take back every own step after STEP
///
/// `rollback 0` takes back the whole session. Other people's work stays, and `redo` brings yours back.
#[derive(clap::Args)]
#[command(after_help = "Example:
  redraft rollback 3 src/")]
pub struct Rollback {
    /// The last step to keep
    step: u64,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    retry: Retry,
}

impl Rollback {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        context.report(
            &self
                .retry
                .apply(context.session()?)
                .with_tool("rollback")
                .rollback(self.step, self.scope.options(context)?)?,
        )
    }
}

/// What a rollback or a revert may touch.
#[derive(clap::Args)]
pub struct Scope {
    /// Only these files and directories, taken literally
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Only the hunks that touch these lines of the one PATH, such as 12 or 12-15
    #[arg(long, value_name = "RANGE", value_parser = parse_range::<usize>)]
    lines: Option<RangeInclusive<usize>>,
    /// Where other work is in the way, save it as an outside step and restore the file whole
    #[arg(long)]
    force: bool,
    /// Take back the steps of this other session, even one that has landed, as a step of the current one
    #[arg(long, value_name = "NAME")]
    from: Option<String>,
    #[command(flatten)]
    resolve: Resolve,
}

impl Scope {
    pub fn options(&self, context: &Context<'_>) -> Result<Restore> {
        let options = self.lines.clone().into_iter().fold(Restore::new().force(self.force), Restore::lines);
        let options = self.from.iter().fold(self.resolve.apply(options, Restore::resolve), Restore::from_session);
        self.paths.iter().try_fold(options, |options, path| Ok(options.path(context.path(path)?)))
    }
}
