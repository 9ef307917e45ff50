use redraft::{Result, Session};

use crate::{
    arguments::{Resolve, Retry},
    context::Context,
};

/// Take back the session's latest step
///
/// Repeating it walks back. Lines that someone else wrote stay, even in the same file.
#[derive(clap::Args)]
#[command(after_help = "Example:
  redraft undo --turn")]
pub struct Undo {
    /// Take back every step of the latest turn
    #[arg(long)]
    turn: bool,
    /// Where other work is in the way, save it as an outside step and restore the file whole
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    resolve: Resolve,
    #[command(flatten)]
    retry: Retry,
}

impl Undo {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        let undo = if self.turn { Session::undo_turn } else { Session::undo };
        let session = self.retry.apply(context.session()?).with_tool("undo");
        context.report(&undo(
            &session,
            self.resolve.apply(redraft::Undo::new().force(self.force), redraft::Undo::resolve),
        )?)
    }
}
