use std::path::PathBuf;

use redraft::{Part, Result, Session, report::Outcome};

use crate::{
    arguments::{PartFlags, Retry},
    context::Context,
};

/// Say that a part of the session's work is not its own, so that undo and squash leave it alone
///
/// No file changes. It is a step, which `undo` takes back.
#[derive(clap::Args)]
#[command(after_help = "Example:
  redraft disown notes.txt")]
pub struct Disown {
    #[command(flatten)]
    claim: Claim,
}

/// Say that someone else's uncommitted changes are the session's work, so that undo and squash take them too
///
/// No file changes. It is a step, which `undo` takes back.
#[derive(clap::Args)]
#[command(after_help = "Example:
  redraft adopt src/app.py --lines 12-15")]
pub struct Adopt {
    #[command(flatten)]
    claim: Claim,
}

#[derive(clap::Args)]
struct Claim {
    /// Only these files and directories, taken literally
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    part: PartFlags,
    #[command(flatten)]
    retry: Retry,
}

impl Claim {
    fn run(self, context: &Context<'_>, claim: fn(&Session, Part) -> Result<Outcome>) -> Result<()> {
        let session = context.asking(&self.retry.apply(context.session()?));
        context.report(&claim(&session, self.part.part(context, &self.paths)?)?)
    }
}

impl Disown {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        self.claim.run(context, Session::disown)
    }
}

impl Adopt {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        self.claim.run(context, Session::adopt)
    }
}
