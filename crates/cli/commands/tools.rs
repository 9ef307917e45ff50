use redraft::Result;
use redraft_agent::Definition;
use serde_json::{Value, json};

use super::call;
use crate::context::Context;

/// Print the agents' tools, with their JSON Schemas
///
/// The result is a JSON array, ready for a model's `tools` parameter. `redraft call` answers the model's calls.
#[derive(clap::Args)]
#[command(after_help = "Example:
  redraft tools --tools kedi --format anthropic")]
#[group(id = "listing")]
pub struct Tools {
    #[command(flatten)]
    offer: call::Tools,
    /// Whose shape to print
    #[arg(long, default_value = "mcp")]
    format: Format,
    /// Give schemas for OpenAI's strict mode, where an optional argument is a required one that may be null
    #[arg(long)]
    strict: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// OpenAI's Chat Completions
    Openai,
    /// Anthropic's Messages
    Anthropic,
    /// The Model Context Protocol
    Mcp,
}

impl Format {
    fn shape(self, tool: &Definition) -> Value {
        match self {
            Self::Openai => tool.to_openai(),
            Self::Anthropic => tool.to_anthropic(),
            Self::Mcp => tool.to_mcp(),
        }
    }
}

impl Tools {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        let definitions = self.offer.open(&context.session()?)?.definitions().into_iter();
        let tools: Value =
            definitions.map(|tool| self.format.shape(&if self.strict { tool.into_strict() } else { tool })).collect();
        context.output.result(|| json!({"tools": tools}), |page| page.content(format!("{tools:#}\n").as_bytes()))
    }
}
