use clap::builder::{PossibleValuesParser, TypedValueParser};
use redraft::{Result, Session};
use redraft_agent::{Profile, Reply, ToolSet, Toolbox};
use serde_json::json;

use crate::{arguments::EditFlags, context::Context, input, render, terminal};

/// Call one of an agent's tools
///
/// Its arguments are a JSON object on standard input, and paths in them start from the root. The result is JSON.
#[derive(clap::Args)]
#[command(after_help = "Example:
  echo '{\"file_path\": \"app.py\"}' | redraft call read_file")]
pub struct Call {
    /// The tool's name
    tool: String,
    #[command(flatten)]
    tools: Tools,
    #[command(flatten)]
    flags: EditFlags,
}

impl Call {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        let session = self.flags.apply(context.session()?);
        let arguments = input::json(&session, "the tool's arguments as one JSON object")?;
        print(context, self.tools.attended(context, &session)?.call(&self.tool, arguments)?)
    }
}

/// Which tools are on offer.
#[derive(clap::Args)]
pub struct Tools {
    /// The tool set
    #[arg(long = "tools", value_name = "SET", default_value = "default")]
    #[arg(value_parser = PossibleValuesParser::new(ToolSet::ALL.iter().map(|set| set.name())).try_map(|name| name.parse::<ToolSet>()))]
    set: ToolSet,
    /// How much of the set is on offer
    #[arg(long, default_value = "filesystem")]
    #[arg(value_parser = PossibleValuesParser::new(Profile::ALL.iter().map(|one| one.name())).try_map(|name| name.parse::<Profile>()))]
    profile: Profile,
    /// Offer only these tools
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    only: Option<Vec<String>>,
}

impl Tools {
    pub fn open(&self, session: &Session) -> Result<Toolbox> {
        let tools =
            Toolbox::new(session, self.set).with_profile(self.profile).with_pages(redraft_web::pages::found(session));
        self.only.iter().try_fold(tools, |tools, names| tools.only(names))
    }

    /// Like [`Self::open`], asking the person at the terminal for approval if there is one.
    pub fn attended(&self, context: &Context<'_>, session: &Session) -> Result<Toolbox> {
        let tools = self.open(session)?;
        Ok(if context.may_ask() { tools.with_approver(terminal::decide) } else { tools })
    }
}

pub fn print(context: &Context<'_>, reply: Reply) -> Result<()> {
    let step = reply.outcome.map_or(json!({}), |outcome| render::outcome_json(&outcome, context.global.dry_run));
    context.output.result(|| render::with(step, json!({"output": reply.output})), |_| {})
}
