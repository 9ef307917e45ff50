//! Runs the `git` program, for what gix cannot do.

use std::{
    io::{Read, Write},
    path::Path,
    process::{Child, Command, ExitStatus, Output, Stdio},
    sync::mpsc,
    time::Duration,
};

use bstr::ByteSlice;

use crate::{Error, ErrorKind, Git, Result, error::Context};

/// Variables that would point Git at another repository, or at another part of this one.
const REDIRECTS: [&str; 5] =
    ["GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE", "GIT_PREFIX"];
const OUTPUT_KEPT: usize = 4000;

/// A `git` command under construction.
pub(crate) struct Program {
    command: Command,
    purpose: &'static str,
}

impl Git {
    /// A command that runs the user's hooks. `purpose` says why Git is needed, should it be missing.
    pub(crate) fn program_with_hooks(&self, purpose: &'static str) -> Program {
        let mut program = Program::new("git", &self.layout.top, purpose);
        // Elsewhere Git finds the repository itself, and hooks do not inherit these.
        if self.layout.is_plain_folder() {
            program.command.env("GIT_DIR", &self.layout.git_dir);
        }
        program
    }

    /// A command that runs no hook.
    pub(crate) fn program(&self, purpose: &'static str) -> Program {
        self.program_with_hooks(purpose).args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"])
    }
}

/// Held while a program runs that may print to the terminal, or ask there for a password.
pub(super) fn lend_terminal() -> tracing::span::EnteredSpan {
    tracing::debug_span!("terminal").entered()
}

/// Is given a program's output as it comes.
pub type Listener<'a> = &'a (dyn Fn(&[u8]) + Sync);

impl Program {
    pub(crate) fn new(name: impl AsRef<std::ffi::OsStr>, dir: &Path, purpose: &'static str) -> Self {
        let mut command = Command::new(name);
        command.current_dir(dir);
        for name in REDIRECTS.into_iter().chain(["GIT_DIR", "GIT_WORK_TREE"]) {
            command.env_remove(name);
        }
        Self { command, purpose }
    }

    pub(crate) fn with(mut self, change: impl FnOnce(&mut Command)) -> Self {
        change(&mut self.command);
        self
    }

    pub(crate) fn args(mut self, args: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub(crate) fn index(mut self, path: &Path) -> Self {
        self.command.env("GIT_INDEX_FILE", path).env("GIT_EDITOR", ":");
        self
    }

    fn spawn(&mut self) -> Result<Child> {
        self.command.spawn().map_err(|error| {
            // A work tree that has vanished gives the same error.
            let is_missing = error.kind() == std::io::ErrorKind::NotFound
                && self.command.get_current_dir().is_some_and(Path::exists);
            let (name, purpose) = (self.command.get_program().display(), self.purpose);
            let message = format!("the {name} program is needed to {purpose}, and could not be started: {error}");
            let kind = if is_missing { ErrorKind::MissingProgram } else { ErrorKind::Io };
            Error::new(kind, message, "Install Git 2.36 or later, and put it on PATH.")
        })
    }

    /// Runs it to the end, and gives its status and the last of what it printed. That goes by way of a file, since a
    /// job that it leaves in the background would hold a pipe open.
    pub(crate) fn watch(mut self, listener: Listener<'_>, started: impl FnOnce(u32)) -> Result<(ExitStatus, String)> {
        let (purpose, _span) = (self.purpose, lend_terminal());
        let log = tempfile::NamedTempFile::new().doing(purpose)?;
        let (mut reader, file) = (log.reopen().doing(purpose)?, log.into_file());
        self.command.stdout(file.try_clone().doing(purpose)?).stderr(file);
        let mut child = self.spawn()?;
        started(child.id());
        let (running, ended) = mpsc::channel::<()>();
        let follow = move || {
            let (mut kept, mut is_running) = (Vec::new(), true);
            while is_running {
                is_running = ended.recv_timeout(Duration::from_millis(50)) == Err(mpsc::RecvTimeoutError::Timeout);
                let start = kept.len();
                let _ = reader.read_to_end(&mut kept);
                listener(&kept[start..]);
                kept.drain(..kept.len().saturating_sub(OUTPUT_KEPT));
            }
            kept.trim().to_str_lossy().into_owned()
        };
        std::thread::scope(|scope| {
            let (output, status) = (scope.spawn(follow), child.wait());
            drop(running);
            Ok((status.doing(purpose)?, output.join().unwrap_or_default()))
        })
    }

    /// Runs it to the end, whatever its status.
    pub(crate) fn output(mut self, input: &[u8]) -> Result<Output> {
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.spawn()?;
        let stdin = child.stdin.take();
        std::thread::scope(|scope| {
            // If Git stops reading, its status says why.
            scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
            child.wait_with_output().doing(self.purpose)
        })
    }

    /// Like [`Self::output`], for a program that may ask for a password.
    pub(crate) fn attended(self, input: &[u8]) -> Result<Output> {
        let _span = lend_terminal();
        self.output(input)
    }

    /// What it printed, if it succeeded.
    pub(crate) fn run(self, input: &[u8]) -> Result<String> {
        let purpose = self.purpose;
        let output = self.output(input)?;
        if output.status.success() {
            return Ok(output.stdout.trim_end().to_str_lossy().into());
        }
        Err(std::io::Error::other(output.stderr.trim().to_str_lossy())).doing(purpose)
    }
}
