use redraft::Result;

use super::call::{Tools, print};
use crate::{arguments::EditFlags, context::Context, input};

/// Make several tool calls as one step, all or none
///
/// The calls are a JSON array on standard input. The result is JSON, and its output lists each call's.
#[derive(clap::Args)]
#[command(after_help = "Example:
  echo '[{\"tool\": \"delete_file\", \"arguments\": {\"file_path\": \"a.py\"}},
         {\"tool\": \"delete_file\", \"arguments\": {\"file_path\": \"b.py\"}}]' | redraft batch")]
pub struct Batch {
    #[command(flatten)]
    tools: Tools,
    #[command(flatten)]
    flags: EditFlags,
}

impl Batch {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        let session = self.flags.apply(context.session()?);
        let calls = input::json(&session, r#"a JSON array of {"tool": ..., "arguments": {...}}"#)?;
        print(context, self.tools.attended(context, &session)?.batch(calls)?)
    }
}
