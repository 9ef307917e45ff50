//! The hooks of a commit, which only a squash runs, and those of a push.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Stdio,
};

use super::{
    program::{Listener, Program},
    scratch::Scratch,
};
use crate::{Error, ErrorKind, Git, Identity, Oid, RefMove, Remedy, Result, error::Context};

const PURPOSE: &str = "run this repository's commit hooks";
const REFS: &str = "reference-transaction";

/// A repository's hooks, and the work tree that they run in.
pub struct Hooks<'a> {
    pub(super) git: &'a Git,
    pub(super) dir: PathBuf,
    /// Those that are due.
    pub(super) names: &'static [&'static str],
}

/// One commit on its way through the hooks.
pub struct HookRun<'a> {
    hooks: &'a Hooks<'a>,
    identity: &'a Identity,
    listener: Listener<'a>,
    scratch: Scratch,
}

impl Git {
    /// The hooks that `git commit` would run, or with `verify` off, `git commit --no-verify`.
    pub fn hooks(&self, verify: bool) -> Result<Hooks<'_>> {
        const NAMES: [&str; 5] = ["pre-commit", "commit-msg", "prepare-commit-msg", "post-commit", REFS];
        self.hooks_named(if verify { &NAMES } else { &NAMES[2..] })
    }

    /// The hooks that a fetch and a push would run.
    pub fn push_hooks(&self) -> Result<Hooks<'_>> {
        self.hooks_named(&["pre-push", REFS])
    }

    fn hooks_named(&self, names: &'static [&'static str]) -> Result<Hooks<'_>> {
        let configured = self.repo.config_snapshot().trusted_path("core.hooksPath").doing("read core.hooksPath")?;
        let dir = configured.map_or_else(|| self.layout.common_dir.join("hooks"), |dir| self.layout.top.join(dir));
        Ok(Hooks { git: self, dir, names })
    }
}

impl<'a> Hooks<'a> {
    /// The same hooks, to be run in another work tree.
    #[must_use]
    pub fn run_in(self, git: &'a Git) -> Self {
        Self { git, ..self }
    }

    fn has_file(&self, name: &str) -> bool {
        self.dir.join(name).metadata().is_ok_and(|found| cfg!(windows) || gix::fs::is_executable(&found))
    }

    /// The commands that the configuration has for an event. Only a recent Git runs them.
    pub(super) fn configured(&self, name: &str) -> Vec<Vec<u8>> {
        let config = self.git.repo.config_snapshot();
        let sections = config.sections_by_name("hook").into_iter().flatten();
        let due =
            sections.filter(|section| section.values("event").iter().any(|event| event.as_slice() == name.as_bytes()));
        due.map(|section| section.value("command").map(|command| command.to_vec()).unwrap_or_default()).collect()
    }

    /// Whether there is a hook of that name, and it is due.
    pub fn runs(&self, name: &str) -> bool {
        self.names.contains(&name) && (self.has_file(name) || !self.configured(name).is_empty())
    }

    /// Whether any would run before the branch moves.
    pub fn any_before_commit(&self) -> bool {
        self.names.iter().any(|name| *name != "post-commit" && self.runs(name))
    }

    /// Readies the hooks for one commit.
    pub fn begin(&'a self, identity: &'a Identity, listener: Listener<'a>) -> Result<HookRun<'a>> {
        Ok(HookRun { hooks: self, identity, listener, scratch: Scratch::new()? })
    }

    fn program(&self, name: &str, input: Option<&Path>) -> Result<Program> {
        let mut program = self.git.program_with_hooks(PURPOSE).with(|it| _ = it.stdin(Stdio::null()));
        if let Some(input) = input.filter(|_| self.configured(name).is_empty()) {
            // Before 2.40, `git hook run` passes no input on.
            let input = fs::File::open(input).doing(PURPOSE)?;
            let shell = Program::new("sh", &self.git.layout.top, PURPOSE).args(["-c", r#""$0" "$@""#]);
            return Ok(shell.args([self.dir.join(name)]).with(|it| _ = it.stdin(input)));
        }
        if self.git.hooks_named(&[])?.dir != self.dir {
            program = program.args(["-c", &format!("core.hooksPath={}", self.dir.display())]);
        }
        let input = input.map(|file| format!("--to-stdin={}", file.display()));
        Ok(program.args(["hook", "run", "--ignore-missing"]).args(input).args([name, "--"]))
    }

    /// Runs `post-commit`.
    pub fn after_commit(&self, identity: &Identity, listener: Listener<'_>) -> Result<()> {
        self.run("post-commit", None, identity, (listener, &drop), |program| program.index(&self.git.index_path()))
    }

    fn run(
        &self,
        name: &str,
        input: Option<&Path>,
        identity: &Identity,
        (listener, started): (Listener<'_>, &dyn Fn(u32)),
        finish: impl FnOnce(Program) -> Program,
    ) -> Result<()> {
        if !self.runs(name) {
            return Ok(());
        }
        let program = finish(self.program(name, input)?).with(|command| _ = command.envs(identity.variables()));
        let (status, said) = program.watch(listener, started)?;
        if status.success() {
            return Ok(());
        }
        let message = format!("the {name} hook refused ({status}){}{said}", if said.is_empty() { "" } else { ":\n" });
        let error =
            Error::new(ErrorKind::Hook, message, "Mend what it reports and squash again. The session is intact.");
        Err(if ["pre-commit", "commit-msg"].contains(&name) { error.with(Remedy::SkipHooks) } else { error })
    }
}

impl HookRun<'_> {
    fn plumbing(&self) -> Program {
        self.hooks.git.program(PURPOSE).index(&self.scratch.path().join("index")).args(["-c", "core.splitIndex=false"])
    }

    /// Has the hooks find `tree` staged.
    pub fn stage(&self, tree: Oid) -> Result<()> {
        // A copy knows which files a sparse checkout leaves out, and spares Git from reading the unchanged ones.
        self.hooks.git.copy_index(&self.scratch.path().join("index")).doing("copy Git's index")?;
        self.plumbing().args(["read-tree", "--reset", &tree.to_string()]).run(b"")?;
        // Hooks that ask Git what is unstaged need the stat data, which the changed entries lack.
        self.plumbing().args(["update-index", "-q", "--refresh"]).output(b"").map(drop)
    }

    /// What is staged now.
    pub fn staged(&self) -> Result<Oid> {
        self.plumbing().args(["write-tree"]).run(b"")?.parse().map_err(Error::corrupt)
    }

    fn run(&self, name: &str, args: &[&Path]) -> Result<()> {
        let (index, started) = (self.scratch.path().join("index"), |id| self.scratch.tell(format_args!("await {id}")));
        let result = self
            .hooks
            .run(name, None, self.identity, (self.listener, &started), |program| program.args(args).index(&index));
        self.scratch.tell(format_args!("done"));
        result
    }

    /// Runs `pre-commit`.
    pub fn pre_commit(&self) -> Result<()> {
        self.run("pre-commit", &[])
    }

    /// Gives the message as its hooks leave it.
    pub fn message(&self, message: &[u8]) -> Result<Vec<u8>> {
        let layout = &self.hooks.git.layout;
        let file = layout.git_dir.join("COMMIT_EDITMSG");
        fs::write(&file, message).doing("write the commit message")?;
        let named = file.strip_prefix(&layout.top).unwrap_or(&file);
        self.run("prepare-commit-msg", &[named, Path::new("message")])?;
        self.run("commit-msg", &[named])?;
        fs::read(&file).doing("read the commit message")
    }

    /// Tells `reference-transaction` that the move is `prepared`, `committed` or `aborted`.
    pub fn announce(&self, state: &str, RefMove { name, old, new, .. }: &RefMove) -> Result<()> {
        let ([old, new], input) =
            ([old, new].map(|id| id.unwrap_or(self.hooks.git.null_id())), self.scratch.path().join("refs"));
        fs::write(&input, format!("{old} {new} {name}\n")).doing(PURPOSE)?;
        self.hooks.run(REFS, Some(&input), self.identity, (self.listener, &drop), |program| program.args([state]))
    }
}
