use std::path::PathBuf;

use redraft::{
    Result,
    report::{BlameLine, Origin},
};
use serde_json::json;

use crate::{
    context::Context,
    render::{FAINT, NUMBER, PLAIN, word},
};

/// Show who wrote each line of a file: a step of the session, its base, or someone outside it
#[derive(clap::Args)]
#[command(after_help = "Example:
  redraft blame src/app.py")]
pub struct Blame {
    /// The file
    path: PathBuf,
}

impl Blame {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        let path = context.path(&self.path)?;
        let session = context.session()?;
        let lines = context.asking(&session).blame(&path)?;
        let info = session.info()?;
        context.output.result(
            || json!({"session": info.map(|info| info.name), "lines": lines}),
            |page| {
                let width = lines.iter().map(|line| author(line).chars().count()).max().unwrap_or(0);
                for line in &lines {
                    page.text(
                        if line.origin == Origin::Own { NUMBER } else { FAINT },
                        format_args!("{:<width$}", author(line)),
                    );
                    page.text(FAINT, format_args!(" {:>5}  ", line.line)).line(PLAIN, &line.text);
                }
            },
        )
    }
}

fn author(line: &BlameLine) -> String {
    let (Origin::Own, Some(step)) = (line.origin, line.step) else { return word(line.origin) };
    let parts =
        [Some(format!("step {step}")), line.tool.clone(), line.turn.as_ref().map(|turn| format!("turn {turn:.12}"))];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ").replace('\n', " ")
}
