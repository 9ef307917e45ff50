//! A file for each command, or pair of them. The comment on its arguments is its help.

mod batch;
mod blame;
mod call;
mod checkpoint;
mod claim;
mod comments;
mod completions;
mod create;
mod delete;
mod diff;
mod doctor;
mod edit;
mod fetch;
mod gc;
mod hook;
mod log;
mod mcp;
mod r#move;
mod patch;
mod preview;
mod publish;
mod read;
mod redo;
mod replace;
mod revert;
mod review;
mod rollback;
mod run;
mod session;
mod setup;
mod show;
mod squash;
mod status;
mod tools;
mod turns;
mod undo;
mod why;
mod write;

use redraft::Result;

use crate::context::Context;

macro_rules! commands {
    ($($module:ident :: $name:ident,)*) => {
        #[derive(clap::Subcommand)]
        pub enum Command {
            $($name($module::$name),)*
        }

        impl Command {
            pub fn run(self, context: &Context<'_>) -> Result<()> {
                match self {
                    $(Self::$name(command) => command.run(context),)*
                }
            }
        }
    };
}

commands! {
    create::Create,
    write::Write,
    replace::Replace,
    edit::Edit,
    patch::Patch,
    delete::Delete,
    r#move::Move,
    read::Read,
    call::Call,
    batch::Batch,
    run::Run,
    checkpoint::Checkpoint,
    tools::Tools,
    undo::Undo,
    redo::Redo,
    rollback::Rollback,
    revert::Revert,
    claim::Disown,
    claim::Adopt,
    squash::Squash,
    status::Status,
    log::Log,
    turns::Turns,
    show::Show,
    diff::Diff,
    blame::Blame,
    why::Why,
    comments::Comments,
    session::Session,
    publish::Publish,
    fetch::Fetch,
    mcp::Mcp,
    review::Review,
    preview::Preview,
    setup::Setup,
    hook::Hook,
    gc::Gc,
    doctor::Doctor,
    completions::Completions,
}

impl Command {
    pub fn may_land(&self) -> bool {
        matches!(self, Self::Squash(_) | Self::Call(_) | Self::Batch(_) | Self::Mcp(_) | Self::Review(_))
    }

    /// Whether it works for another program, and not for a person who waits.
    pub fn serves(&self) -> bool {
        matches!(self, Self::Mcp(_) | Self::Review(_) | Self::Preview(_) | Self::Hook(_))
    }

    /// Whether it prints JSON even without `--json`.
    pub fn prints_json(&self) -> bool {
        matches!(self, Self::Call(_) | Self::Batch(_))
    }
}
