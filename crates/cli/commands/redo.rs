use redraft::{Result, Undo};

use crate::{
    arguments::{Resolve, Retry},
    context::Context,
};

/// Bring back what the latest undo, rollback or revert took
#[derive(clap::Args)]
#[command(after_help = "Example:
  redraft undo && redraft redo")]
pub struct Redo {
    /// Where other work is in the way, save it as an outside step and restore the file whole
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    resolve: Resolve,
    #[command(flatten)]
    retry: Retry,
}

impl Redo {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        let options = self.resolve.apply(Undo::new().force(self.force), Undo::resolve);
        context.report(&self.retry.apply(context.session()?).with_tool("redo").redo(options)?)
    }
}
