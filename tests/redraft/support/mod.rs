//! A scratch repository in a sealed environment.

pub mod disk;
pub mod page;
pub mod provider;

use std::{
    collections::BTreeMap,
    fs,
    io::Write,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use redraft::{Code, Options, Session, Workspace, report::Observed};
use serde_json::Value;

pub const TEN_LINES: &str = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\nten\n";

/// A made-up token of a shape that the policy recognises, split so that scanners pass this file.
pub fn token() -> String {
    ["ghp", "_", &"a1B2".repeat(9)].concat()
}

#[track_caller]
pub fn code<T>(result: redraft::Result<T>) -> Code {
    result.err().expect("the call should have failed").code()
}

/// Whether a test that `needs` something can run. In CI none may be skipped.
#[track_caller]
pub fn can_run(is_met: bool, needs: &str) -> bool {
    if !is_met {
        assert!(std::env::var_os("REDRAFT_CI").is_none(), "this test needs {needs}");
        // Not `eprintln`, whose output a test that passes does not show.
        let _ = writeln!(std::io::stderr(), "skipped: a test needs {needs}");
    }
    is_met
}

pub fn is_installed(program: &str) -> bool {
    let found = std::env::split_paths(&std::env::var_os("PATH").unwrap()).any(|dir| dir.join(program).is_file());
    can_run(found, program)
}

/// Does `work` as an observed step.
pub fn observe<T>(session: &Session, description: &str, work: impl FnOnce() -> T) -> (T, Observed) {
    let observation = session.observe(description).unwrap();
    (work(), observation.finish().unwrap())
}

/// Dropping it checks the repository with `git fsck --strict`.
pub struct Repo {
    pub root: PathBuf,
    pub home: tempfile::TempDir,
}

impl Repo {
    /// A folder without Git.
    pub fn plain() -> Self {
        let home = tempfile::tempdir().unwrap();
        let root = home.path().canonicalize().unwrap().join("project");
        fs::create_dir(&root).unwrap();
        Self { root, home }
    }

    /// A repository with no commit; `options` go to `git init`.
    pub fn unborn(options: &[&str]) -> Self {
        let repo = Self::plain();
        repo.git(&[&["init", "-q", "-b", "main", "--template="], options].concat());
        // The library runs in this process, so what the machine's own configuration might set is overridden here.
        let config = "[user]\nname = Tester\nemail = tester@example.com\n[commit]\ngpgSign = false\n\
                      [core]\nautocrlf = false\nhooksPath = .git/hooks\nexcludesFile = /dev/null\n";
        fs::File::options().append(true).open(repo.path(".git/config")).unwrap().write_all(config.as_bytes()).unwrap();
        repo
    }

    /// A repository with these files committed on `main`.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let repo = Self::unborn(&[]);
        files.iter().for_each(|(path, content)| repo.put(path, content));
        repo.commit("Start");
        repo
    }

    /// A repository whose one file, `a.txt`, has ten lines.
    pub fn new() -> Self {
        Self::with(&[("a.txt", TEN_LINES)])
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn workspace(&self) -> Workspace {
        Options::new().providers(Vec::new()).open(&self.root).unwrap()
    }

    /// The session called `s`.
    pub fn session(&self) -> Session {
        self.workspace().session("s").unwrap()
    }

    /// Writes a file as a person's editor would.
    pub fn put(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub fn put_program(&self, path: &str, script: &str) {
        // A child writes it: a descriptor open in this process would leak into forks and make the program busy.
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        let mut writer = self.command("sh");
        writer.args(["-c", "cat > \"$0\" && chmod 755 \"$0\""]).arg(self.path(path));
        assert!(feed(writer, format!("#!/bin/sh\n{script}\n").as_bytes()).status.success());
    }

    /// Changes some text as a person would.
    #[track_caller]
    pub fn change(&self, path: &str, old: &str, new: &str) {
        assert!(self.text(path).contains(old));
        self.put(path, self.text(path).replacen(old, new, 1));
    }

    #[track_caller]
    pub fn text(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn mode(&self, path: &str) -> u32 {
        self.path(path).metadata().unwrap().permissions().mode() & 0o777
    }

    /// Every path outside the repository's data, with its mode and content.
    pub fn files(&self) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
        let (mut files, mut todo) = (BTreeMap::new(), vec![self.root.clone()]);
        while let Some(dir) = todo.pop() {
            for entry in fs::read_dir(dir).unwrap().map(Result::unwrap) {
                let (path, metadata) = (entry.path(), entry.metadata().unwrap());
                if path.ends_with(".git") || path.ends_with(".redraft") {
                    continue;
                }
                let target = fs::read_link(&path).map(|target| target.into_os_string().into_encoded_bytes());
                let content = target.or_else(|_| fs::read(&path)).unwrap_or_default();
                files.insert(path.strip_prefix(&self.root).unwrap().into(), (metadata.permissions().mode(), content));
                todo.extend(metadata.is_dir().then_some(path));
            }
        }
        files
    }

    /// The files, the refs and the index: all that a refusal must leave alone.
    pub fn state(&self) -> impl PartialEq + std::fmt::Debug + use<> {
        (self.files(), self.git(&["for-each-ref"]), self.git(&["ls-files", "--stage"]))
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.root).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", self.home.path()).env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        self.git_with(args, b"")
    }

    #[track_caller]
    pub fn git_with(&self, args: &[&str], input: &[u8]) -> String {
        let mut git = self.command("git");
        if self.path(".redraft/HEAD").exists() {
            git.env("GIT_DIR", ".redraft");
        }
        git.args(args);
        let output = feed(git, input);
        assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into()
    }

    pub fn commit(&self, message: &str) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
    }

    pub fn status(&self) -> String {
        self.git(&["status", "--porcelain"])
    }

    /// Whether any Git object, reachable or not, holds `text`.
    pub fn git_holds(&self, text: &str) -> bool {
        self.git(&["cat-file", "--batch-all-objects", "--batch"]).contains(text)
    }

    pub fn redraft(&self, args: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_redraft"));
        command.args(args);
        command
    }

    /// A shell with `redraft` on its PATH.
    pub fn shell(&self) -> Command {
        let binary = Path::new(env!("CARGO_BIN_EXE_redraft"));
        let mut shell = self.command("sh");
        shell.env("PATH", format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap()));
        shell
    }

    /// The binary's exit status and JSON result.
    #[track_caller]
    pub fn json(&self, args: &[&str], input: impl AsRef<[u8]>) -> (i32, Value) {
        json(self.redraft(&[&["--json"], args].concat()), input)
    }
}

pub fn feed(mut command: Command, input: &[u8]) -> Output {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    })
}

#[track_caller]
pub fn json(command: Command, input: impl AsRef<[u8]>) -> (i32, Value) {
    let output = feed(command, input.as_ref());
    let result = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("not one JSON object: {output:?}"));
    (output.status.code().unwrap(), result)
}

impl Drop for Repo {
    fn drop(&mut self) {
        if !std::thread::panicking() && (self.path(".git").exists() || self.path(".redraft/HEAD").exists()) {
            self.git(&["fsck", "--strict"]);
        }
    }
}
