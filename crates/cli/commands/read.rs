use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use redraft::{Result, report::Contents};
use serde_json::{Value, json};

use crate::{context::Context, render::with};

/// Print a file, if the policy allows
///
/// With --json the result has the file's version, for `write --if-version`. A file that is not UTF-8 also has its exact
/// bytes in `base64`.
#[derive(clap::Args)]
#[command(after_help = "Example:
  redraft read app.py --json")]
pub struct Read {
    /// The file
    path: PathBuf,
}

impl Read {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        let path = context.path(&self.path)?;
        let file = context.asking(&context.session()?.with_tool("read")).read(&path)?;
        let text = redraft::unstable::lossy_text(&file)?;
        context.output.result(|| to_json(&file, text), |page| page.content(&file.bytes))
    }
}

fn to_json(file: &Contents, decoded: String) -> Value {
    let content = match str::from_utf8(&file.bytes) {
        Ok(exact) => json!({"content": exact}),
        Err(_) => json!({"content": decoded, "base64": BASE64_STANDARD.encode(&file.bytes)}),
    };
    with(json!({"path": file.path, "version": file.version}), content)
}
