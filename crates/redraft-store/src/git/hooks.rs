//! The commit hooks, which only a squash runs, and those of a push.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::{Error, ErrorKind, Git, Oid, Remedy, Result, error::Context};

const PURPOSE: &str = "run this repository's commit hooks";
const OUTPUT_KEPT: usize = 4000;

/// A work tree's commit hooks.
pub struct Hooks<'a> {
    pub(super) git: &'a Git,
    pub(super) dir: PathBuf,
    /// Those that are due.
    pub(super) names: &'static [&'static str],
}

impl Git {
    /// The hooks that `git commit` would run, or with `verify` off, `git commit --no-verify`.
    pub fn hooks(&self, verify: bool) -> Result<Hooks<'_>> {
        const NAMES: [&str; 4] = ["pre-commit", "commit-msg", "prepare-commit-msg", "post-commit"];
        self.hooks_named(if verify { &NAMES } else { &NAMES[2..] })
    }

    /// The hooks that a fetch and a push would run.
    pub fn push_hooks(&self) -> Result<Hooks<'_>> {
        self.hooks_named(&["pre-push", "reference-transaction"])
    }

    fn hooks_named(&self, names: &'static [&'static str]) -> Result<Hooks<'_>> {
        let configured = self.repo.config_snapshot().trusted_path("core.hooksPath").doing("read core.hooksPath")?;
        let dir = configured.map_or_else(|| self.layout.common_dir.join("hooks"), |dir| self.layout.top.join(dir));
        Ok(Hooks { git: self, dir, names })
    }
}

impl Hooks<'_> {
    pub(super) fn runs(&self, name: &str) -> bool {
        let executable = |found: std::fs::Metadata| cfg!(windows) || gix::fs::is_executable(&found);
        self.names.contains(&name) && self.dir.join(name).metadata().is_ok_and(executable)
    }

    /// Whether [`Self::before_commit`] has anything to run.
    pub fn any_before_commit(&self) -> bool {
        ["pre-commit", "prepare-commit-msg", "commit-msg"].into_iter().any(|name| self.runs(name))
    }

    /// Runs the hooks on a temporary index that holds `tree`, and gives the message as they left it.
    pub fn before_commit(&self, tree: Oid, message: &str) -> Result<String> {
        if !self.any_before_commit() {
            return Ok(message.into());
        }
        let scratch = tempfile::tempdir().doing("make a temporary directory")?;
        let (index, file) = (scratch.path().join("index"), scratch.path().join("COMMIT_EDITMSG"));
        let plumbing = || self.git.program(PURPOSE).index(&index).args(["-c", "core.splitIndex=false"]);
        // A copy knows which files a sparse checkout leaves out, and spares Git from reading the unchanged ones.
        self.git.copy_index(&index).doing("copy Git's index")?;
        plumbing().args(["read-tree", "--reset", &tree.to_string()]).run(b"")?;
        // Hooks that ask Git what is unstaged need the stat data, which the changed entries lack.
        plumbing().args(["update-index", "-q", "--refresh"]).output(b"")?;
        std::fs::write(&file, message).doing("write the commit message")?;
        self.run("pre-commit", Some(&index), &[])?;
        self.run("prepare-commit-msg", Some(&index), &[&file, Path::new("message")])?;
        self.run("commit-msg", Some(&index), &[&file])?;
        if plumbing().args(["write-tree"]).run(b"")? != tree.to_string() {
            let hint = "Make the hook's changes part of the session and squash again.";
            return Err(Error::new(ErrorKind::Hook, "a commit hook changed what was to be committed", hint)
                .with(Remedy::SkipHooks));
        }
        let message = std::fs::read(&file).doing("read the commit message")?;
        if message.trim().is_empty() {
            let hint = "Mend the hook and squash again.";
            return Err(
                Error::new(ErrorKind::Hook, "a commit hook left the message empty", hint).with(Remedy::SkipHooks)
            );
        }
        Ok(message.to_str_lossy().into())
    }

    /// Runs `post-commit`.
    pub fn after_commit(&self) -> Result<()> {
        self.run("post-commit", None, &[])
    }

    fn run(&self, name: &str, index: Option<&Path>, args: &[&Path]) -> Result<()> {
        if !self.runs(name) {
            return Ok(());
        }
        let program = self.git.program_with_hooks(PURPOSE).args(["hook", "run", name, "--"]).args(args);
        let output = index.into_iter().fold(program, |program, index| program.index(index)).output(b"")?;
        if output.status.success() {
            return Ok(());
        }
        let said = output.stderr[output.stderr.len().saturating_sub(OUTPUT_KEPT)..].trim().to_str_lossy();
        let message =
            format!("the {name} hook refused ({}){}{said}", output.status, if said.is_empty() { "" } else { ":\n" });
        Err(Error::new(ErrorKind::Hook, message, "Mend what it reports and squash again. The session is intact.")
            .with(Remedy::SkipHooks))
    }
}
