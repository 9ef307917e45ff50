use std::path::PathBuf;

use redraft::{Result, report::Comment, unstable::printable};
use serde_json::json;

use crate::{
    context::Context,
    render::{FAINT, NUMBER, PLAIN, Page, STRONG, dry_run_json, with},
};

/// List the reviewer's open comments, add one, or mark one as done
#[derive(clap::Args)]
#[command(after_help = "Example:
  redraft comments add src/app.py 12 'Handle the timeout'")]
pub struct Comments {
    /// List those that are done too
    #[arg(long)]
    all: bool,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Comment on a line
    Add {
        /// The file
        path: PathBuf,
        /// The line's number
        line: usize,
        /// What to say
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Mark a comment as done
    Done {
        /// Its number
        id: u64,
    },
}

impl Comments {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        let (session, info) = context.session_to_read()?;
        let name = json!({"session": info.map(|info| info.name)});
        let comment = match self.action {
            Some(Action::Add { path, line, text }) => session.add_comment(context.path(&path)?, line, &text)?,
            Some(Action::Done { id }) => session.resolve_comment(id)?,
            None => {
                let comments: Vec<_> =
                    session.comments()?.into_iter().filter(|comment| self.all || !comment.done).collect();
                let list = |page: &mut Page| comments.iter().for_each(|comment| describe(page, comment));
                return context.output.result(|| with(name, json!({"comments": comments})), list);
            }
        };
        context.output.result(
            || dry_run_json(with(name, json!(comment)), context.global.dry_run),
            |page| describe(page, &comment),
        )
    }
}

fn describe(page: &mut Page, comment: &Comment) {
    page.text(NUMBER, format_args!("{} ", comment.id));
    page.text(STRONG, format_args!("{}:{}", printable(comment.path.as_bytes()), comment.lines_in_words()));
    page.line(FAINT, if comment.done { " (done)" } else { "" });
    comment
        .quote
        .iter()
        .flat_map(|it| it.split('\n'))
        .for_each(|line| _ = page.line(FAINT, format_args!("  > {line}")));
    comment.text.lines().for_each(|line| _ = page.line(PLAIN, format_args!("  {line}")));
}
