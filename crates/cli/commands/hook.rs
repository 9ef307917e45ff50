use clap::builder::{PossibleValuesParser, TypedValueParser};
use redraft::{Code, Error, Result, Workspace};
use redraft_agent::hooks::{self, Harness, Reach};

use crate::{context::Context, input};

/// The workspace's own limits cannot apply, since only the payload says where it is.
const PAYLOAD_BYTES: u64 = 512 << 20;

/// Answer one event of a harness, read from standard input
///
/// The harness runs this around its own tools, once `redraft setup` has told it to.
#[derive(clap::Args)]
#[command(after_help = "Example:
  redraft hook claude-code < event.json")]
pub struct Hook {
    /// The harness that sends the event
    #[arg(value_parser = harness_parser())]
    harness: Harness,
    /// Do nothing in a folder without Git
    #[arg(long)]
    git_only: bool,
}

pub fn harness_parser() -> impl TypedValueParser<Value = Harness> {
    PossibleValuesParser::new(Harness::ALL.map(Harness::name))
        .try_map(|name| Harness::ALL.into_iter().find(|harness| harness.name() == name).ok_or("unknown harness"))
}

impl Hook {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        if context.global.dry_run {
            return Err(Error::new(Code::InvalidInput, "a hook has no dry run", "Leave --dry-run out."));
        }
        let blocked = |_: &Error| context.output.exit_with(hooks::BLOCK);
        let root = context.global.root.as_deref().map(|root| context.path(root)).transpose().inspect_err(blocked)?;
        let open = root.map(|root| move || Workspace::open(&root));
        match hooks::answer(
            self.harness,
            input::read(PAYLOAD_BYTES).inspect_err(blocked)?,
            Reach { root: open.as_ref().map(|open| open as _), needs_git: self.git_only },
        ) {
            Ok(reply) => reply.map_or(Ok(()), |reply| context.output.raw(format!("{reply}\n").as_bytes())),
            Err((error, status)) => {
                context.output.exit_with(status);
                Err(error)
            }
        }
    }
}
