use std::{
    ffi::OsString,
    io,
    path::Path,
    process::{Command, ExitStatus},
};

use redraft::{Result, unstable::observe};
use serde_json::json;

use super::checkpoint::list_uncovered;
use crate::{context::Context, render::with};

/// What a shell exits with for a command that is missing, and for one that cannot be run.
const MISSING: i32 = 127;
const NOT_RUNNABLE: i32 = 126;

/// Run a command, and record what it changed as one step that can be undone
///
/// Its input, output, signals and exit status pass through; with --json its output goes to standard error. Small
/// ignored files are saved first, but ignored folders and oversized files are not covered. The policy can only flag a
/// change afterwards.
#[derive(clap::Args)]
#[command(after_help = "Example:
  redraft run -- cargo fmt")]
pub struct Run {
    /// The turn that the step belongs to, for `undo --turn`
    #[arg(long, value_name = "ID", env = "REDRAFT_TURN", hide_env_values = true)]
    turn: Option<String>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

impl Run {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        let session = self.turn.iter().fold(context.session()?, |session, turn| session.with_turn(turn));
        let mut words = self.command.iter();
        let mut command = Command::new(words.next().cloned().unwrap_or_default());
        command.args(words).current_dir(context.path(Path::new("."))?);
        let line = observe::describe(&command);
        #[cfg(windows)]
        let mut command = with_extension(command);
        if context.global.dry_run {
            let nothing = session.transaction().commit()?;
            let json = || with(nothing, json!({"flags": [], "uncovered": [], "exit_code": null, "dry_run": true}));
            return context
                .output
                .result(json, |page| _ = page.line(Default::default(), format_args!("Dry run; {line} was not run.")));
        }
        if context.output.is_json() {
            command.stdout(io::stderr());
        }
        let observation = session.observe(&line)?;
        let status = supervise(&mut command);
        let observed = observation.finish()?;
        let status = status.map_err(|error| {
            context.output.exit_with(if error.kind() == io::ErrorKind::NotFound { MISSING } else { NOT_RUNNABLE });
            observe::cannot_start(&command, &error)
        })?;
        context.output.exit_with(status_of(status));
        if context.output.is_json() {
            return context.output.result(|| with(&observed, json!({"exit_code": status_of(status)})), |_| {});
        }
        context.output.aside(|page| {
            match observed.outcome.step {
                Some(_) => page.outcome(&observed.outcome, false),
                None => page.warnings(&observed.outcome.warnings),
            }
            list_uncovered(page, &observed);
        });
        Ok(())
    }
}

/// Outlives the signals that end the command, so that what it did is still recorded.
#[cfg(unix)]
fn supervise(command: &mut Command) -> io::Result<ExitStatus> {
    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::{consts::*, iterator::Signals};

    let mut signals = Signals::new([SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGCHLD])?;
    let mut child = command.spawn()?;
    // Only now, so that the command goes on ignoring what `nohup` has said to.
    [SIGHUP, SIGQUIT].into_iter().try_for_each(|signal| signals.add_signal(signal))?;
    // A terminal sends its keys' signals to the command itself.
    let is_in_foreground = std::fs::File::open("/dev/tty").is_ok_and(|terminal| {
        rustix::termios::tcgetpgrp(terminal).is_ok_and(|group| group == rustix::process::getpgrp())
    });
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        let passed = signals
            .wait()
            .filter(|&signal| signal != SIGCHLD && !(is_in_foreground && [SIGINT, SIGQUIT].contains(&signal)));
        passed.filter_map(Signal::from_named_raw).for_each(|signal| _ = kill_process(Pid::from_child(&child), signal));
    }
}

/// The console sends Ctrl-C to the command itself.
#[cfg(windows)]
fn supervise(command: &mut Command) -> io::Result<ExitStatus> {
    let _ = ctrlc::set_handler(|| {});
    command.status()
}

/// Finds the program as a shell would, so that `npm` is `npm.cmd`.
#[cfg(windows)]
fn with_extension(command: Command) -> Command {
    let dir = command.get_current_dir().unwrap_or(Path::new("."));
    let Ok(program) = which::which_in(command.get_program(), std::env::var_os("PATH"), dir) else { return command };
    let mut found = Command::new(program);
    found.args(command.get_args()).current_dir(dir);
    found
}

/// The status as a shell gives it: 128 and the signal's number for a command that was killed.
fn status_of(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}
