use std::path::PathBuf;

use redraft::{Result, report::FileDiff, unstable::printable};
use serde_json::json;

use crate::{
    arguments::{AllSessions, PartFlags},
    context::Context,
    render::{ADDED, FAINT, PLAIN, Page, REMOVED, count},
};

/// Show the session's net change, or the difference between two steps
///
/// The net change holds the session's own lines that are still on disk, and have not landed. Unless it goes to a terminal, the output is a
/// patch that `git apply` takes.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  redraft diff > session.patch
  redraft diff --stat --steps 3-5 -- src/")]
pub struct Diff {
    /// The step to compare from; 0 is the base
    #[arg(conflicts_with_all = ["lines", "steps", "turn", "paths", "all"])]
    from: Option<u64>,
    /// The step to compare to [default: the last]
    to: Option<u64>,
    /// Count each file's changed lines instead
    #[arg(long)]
    stat: bool,
    #[command(flatten)]
    part: PartFlags,
    #[command(flatten)]
    all: AllSessions,
    /// Only these files and directories, taken literally
    #[arg(value_name = "PATH", last = true)]
    paths: Vec<PathBuf>,
}

impl Diff {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        let (session, info) = context.session_to_read()?;
        let diff = match self.from {
            Some(from) => {
                session.diff_between(from, self.to.or(info.as_ref().map(|info| info.step_count)).unwrap_or(0))?
            }
            None => self.all.apply(session).diff_part(self.part.part(context, &self.paths)?)?,
        };
        let json = || {
            let changes: Vec<_> = diff.files.iter().map(|file| &file.change).collect();
            let stat = |file: &FileDiff| json!({"path": file.change.path, "added": lines(file, '+'), "removed": lines(file, '-')});
            let stat = self.stat.then(|| json!({"stat": diff.files.iter().map(stat).collect::<Vec<_>>()}));
            let patch = String::from_utf8_lossy(&diff.patch()).into_owned();
            crate::render::with(
                json!({"session": info.map(|info| info.name), "changes": changes, "patch": patch}),
                stat.unwrap_or_default(),
            )
        };
        context.output.result(json, |page| if self.stat { describe_stat(page, &diff.files) } else { page.diff(&diff) })
    }
}

fn lines(file: &FileDiff, sign: char) -> usize {
    file.hunks().lines().filter(|line| line.starts_with(sign)).count()
}

fn describe_stat(page: &mut Page, files: &[FileDiff]) {
    let rows: Vec<_> =
        files.iter().map(|file| (printable(file.change.path.as_bytes()), lines(file, '+'), lines(file, '-'))).collect();
    let width = rows.iter().map(|row| row.0.chars().count()).max().unwrap_or(0);
    for ((name, added, removed), file) in rows.iter().zip(files) {
        page.text(PLAIN, format_args!("  {name:<width$}  "));
        match file.withheld {
            true => page.line(FAINT, "private"),
            false => page.text(ADDED, format_args!("+{added}")).line(REMOVED, format_args!(" -{removed}")),
        };
    }
    let (added, removed) = rows.iter().fold((0, 0), |sum, row| (sum.0 + row.1, sum.1 + row.2));
    page.line(FAINT, format_args!("{}, +{added} -{removed}", count(files.len(), "file")));
}
