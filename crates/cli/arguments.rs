//! The flags that several commands share.

use std::{ops::RangeInclusive, path::PathBuf, str::FromStr};

use clap::{Args, CommandFactory, Parser, ValueEnum};
use redraft::{Resolution, Session};

use crate::commands::Command;

/// Undoable, policy-checked file edits, each a commit on a Git shadow branch.
#[derive(Parser)]
#[command(
    name = "redraft",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  redraft replace src/app.py --old 'retries = 1' --new 'retries = 3'
  redraft diff                          see the session's net change
  redraft undo                          take back the last step
  redraft squash -m 'Retry more often'  land the session as one commit

Exit status: 0 done, 1 refused with nothing changed, 2 wrong usage, 3 a fault."
)]
pub struct Arguments {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub directory: Option<PathBuf>,
    /// Confine the workspace to DIR [default: the work tree that holds the current directory]
    #[arg(long, value_name = "DIR", global = true)]
    pub root: Option<PathBuf>,
    /// The session to work in [default: the work tree's current one]
    #[arg(long, value_name = "NAME", env = "REDRAFT_SESSION", hide_env_values = true, global = true)]
    pub session: Option<String>,
    /// Who is making the changes, for the log
    #[arg(long, value_name = "NAME", env = "REDRAFT_ACTOR", hide_env_values = true, global = true)]
    pub actor: Option<String>,
    /// Approve calls of this class, such as reading or writing .env
    #[arg(long, value_name = "CLASS", global = true)]
    pub approve: Option<Approve>,
    /// Say what would happen, and write nothing
    #[arg(long, global = true)]
    pub dry_run: bool,
    /// Print the result, or the error, as one JSON object
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Approve {
    Sensitive,
}

/// What every edit, undo and squash takes.
#[derive(Args)]
pub struct Retry {
    /// Do it once, however often it is sent with this id
    #[arg(long, value_name = "ID")]
    request_id: Option<String>,
}

impl Retry {
    pub fn apply(&self, session: Session) -> Session {
        self.request_id.iter().fold(session, |session, id| session.with_request_id(id))
    }
}

/// What every command that can meet a conflict takes.
#[derive(Args)]
pub struct Resolve {
    /// Decide one conflict that the command was refused for; repeat it for others
    #[arg(long, value_name = "ID=session|other|both", value_parser = parse_resolution)]
    resolve: Vec<(String, Resolution)>,
}

impl Resolve {
    pub fn apply<T>(&self, options: T, resolve: fn(T, String, Resolution) -> T) -> T {
        self.resolve.iter().fold(options, |options, (id, resolution)| resolve(options, id.clone(), *resolution))
    }
}

fn parse_resolution(text: &str) -> Result<(String, Resolution), &'static str> {
    let parsed = text.split_once('=').and_then(|(id, side)| Some((id.into(), side.parse().ok()?)));
    parsed.ok_or("give a conflict's id, `=`, and session, other or both")
}

#[derive(Args)]
pub struct AllSessions {
    /// Take every open session of this work tree as one change
    #[arg(long)]
    all: bool,
}

impl AllSessions {
    pub fn apply(&self, session: Session) -> Session {
        if self.all { session.with_all_sessions() } else { session }
    }
}

/// What narrows a session's work to a part, besides paths.
#[derive(Args)]
pub struct PartFlags {
    /// Only the hunks that touch these lines of the one PATH, such as 12 or 12-15
    #[arg(long, value_name = "RANGE", value_parser = parse_range::<usize>, requires = "paths")]
    lines: Option<RangeInclusive<usize>>,
    /// Only what these steps did, such as 3 or 3-5
    #[arg(long, value_name = "RANGE", value_parser = parse_range::<u64>)]
    steps: Option<RangeInclusive<u64>>,
    /// Only what this turn did; `redraft turns` lists them
    #[arg(long, value_name = "ID")]
    turn: Option<String>,
}

impl PartFlags {
    pub fn part(&self, context: &crate::context::Context<'_>, paths: &[PathBuf]) -> redraft::Result<redraft::Part> {
        let part = self.lines.clone().into_iter().fold(redraft::Part::new(), redraft::Part::lines);
        let part = self.steps.clone().into_iter().fold(part, redraft::Part::steps);
        let part = self.turn.iter().fold(part, redraft::Part::turn);
        paths.iter().try_fold(part, |part, path| Ok(part.path(context.path(path)?)))
    }
}

pub fn parse_range<T: FromStr + PartialOrd>(text: &str) -> Result<RangeInclusive<T>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let range = first.parse().ok().zip(last.parse().ok()).map(|(first, last)| first..=last);
    range.filter(|range| !range.is_empty()).ok_or("give a number, or two with a dash between them")
}

/// What every edit takes.
#[derive(Args)]
pub struct EditFlags {
    #[command(flatten)]
    retry: Retry,
    /// The turn that the step belongs to, for `undo --turn`
    #[arg(long, value_name = "ID", env = "REDRAFT_TURN", hide_env_values = true)]
    turn: Option<String>,
}

impl EditFlags {
    pub fn apply(&self, session: Session) -> Session {
        self.turn.iter().fold(self.retry.apply(session), |session, turn| session.with_turn(turn))
    }
}

pub fn parse_mode(digits: &str) -> Result<u32, String> {
    u32::from_str_radix(digits, 8).map_err(|_| "give octal digits, such as 644 or 755".into())
}

/// Whether a command line that could not be parsed was meant to print JSON.
pub fn asks_for_json() -> bool {
    let lenient = Arguments::command().ignore_errors(true).try_get_matches_from(crate::words());
    crate::words().iter().take_while(|word| *word != "--").any(|word| word == "--json")
        || lenient.is_ok_and(|matches| matches!(matches.subcommand_name(), Some("call" | "batch")))
}
