use std::{
    io::Read,
    path::{Path, PathBuf},
};

use anstyle::Style;
use redraft::{Code, Error, Result, unstable::printable};
use redraft_web::review::{self, Prompts};
use serde_json::json;

use crate::{context::Context, render::dry_run_json};

/// Review sessions in a browser: read, comment, revert and squash
///
/// Serves a page on this machine until stopped. Its URL holds a token that lets anyone who has it read and change the
/// sessions.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  redraft review
  redraft review --output review.html")]
pub struct Review {
    /// The port on 127.0.0.1; 0 takes any free one
    #[arg(long, default_value_t = 0, conflicts_with = "output")]
    port: u16,
    /// Write the session as one read-only HTML file instead, with no private content
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Put prompts, instructions, command lines and comments in that file too
    #[arg(long, requires = "output")]
    prompts: bool,
}

impl Review {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        match &self.output {
            Some(file) => export(context, file, if self.prompts { Prompts::Include } else { Prompts::Omit }),
            None => serve(context, self.port),
        }
    }
}

fn serve(context: &Context<'_>, port: u16) -> Result<()> {
    // This also checks the name, which goes into the URL.
    let session = context.session()?;
    let review = review::Review::start(session.workspace(), port, context.global.actor.as_deref())?;
    let url = review.url(context.global.session.as_deref().filter(|name| !name.is_empty()));
    context.output.result(
        || dry_run_json(json!({"url": url}), context.global.dry_run),
        |page| _ = page.line(Style::new(), format!("Review at {url}")),
    )?;
    if context.global.dry_run {
        return Ok(());
    }
    loop {
        std::thread::park();
    }
}

fn export(context: &Context<'_>, file: &Path, prompts: Prompts) -> Result<()> {
    let (html, path) = (review::export(&context.session()?, prompts)?, context.path(file)?);
    let (shown, dry_run) = (printable(file.as_os_str().as_encoded_bytes()), context.global.dry_run);
    let unusable = |error| redraft::unstable::unusable(file, error, "Name a file in a folder that exists.");
    if path.is_dir() {
        return Err(unusable(std::io::ErrorKind::IsADirectory.into()));
    }
    if path.symlink_metadata().is_ok_and(|found| found.len() > 0) && !is_export(&path) {
        let message = format!("{shown} already exists, and is not an earlier export");
        return Err(Error::new(Code::AlreadyExists, message, "Choose another name, or delete that file first."));
    }
    if !dry_run {
        std::fs::write(&path, &html).map_err(unusable)?;
    }
    let verb = if dry_run { "Dry run; this would write" } else { "Wrote" };
    context.output.result(
        || dry_run_json(json!({"path": path.to_string_lossy(), "bytes": html.len()}), dry_run),
        |page| _ = page.line(Style::new(), format!("{verb} {shown}")),
    )
}

fn is_export(path: &Path) -> bool {
    const START: &[u8] = b"<!doctype html>\n<!-- A Redraft review -->";
    let mut start = [0; START.len()];
    path.is_file()
        && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == START
}
