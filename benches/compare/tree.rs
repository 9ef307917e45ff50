//! A repository to measure in, and each way to record an edit in it.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use redraft::{Durability, Options, Session};
use serde_json::{Value, json};

use crate::measure::time;

const MARK: &str = ".git/made-by-the-benchmark";

pub struct Tree {
    pub root: PathBuf,
    /// The directory of the edited files, from the root.
    folder: String,
    pub has_jj: bool,
}

/// 20 KB of text that differs from any other `number`'s in one line.
pub fn content(number: usize) -> String {
    let line =
        |index: usize| format!("\tvalue_{index} = compute(state, {:08x});\n", index.wrapping_mul(2_654_435_761) as u32);
    (0..260).map(line).chain([format!("<{number}>\n")]).chain((260..520).map(line)).collect()
}

impl Tree {
    /// 900 small files.
    pub fn generated(root: &Path, folder: &str) -> Self {
        for number in 0..900 {
            let path = root.join(format!("src/{}/{number}.c", number / 30));
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, number.to_string()).unwrap();
        }
        Self::commit(root, folder)
    }

    /// Makes a repository of the files in `root`, or resets one that an earlier run made.
    pub fn commit(root: &Path, folder: &str) -> Self {
        let mut tree = Self { root: root.into(), folder: folder.into(), has_jj: root.join(".jj").exists() };
        if root.join(MARK).exists() {
            let _ = fs::remove_dir_all(root.join(".git/redraft"));
            tree.shell("git for-each-ref --format='delete %(refname)' refs/shadow | git update-ref --stdin");
            tree.shell("git reset -q --hard start; git gc -q --prune=now");
            return tree;
        }
        assert!(!root.join(".git").exists(), "give a scratch copy of a source tree, not a repository");
        fs::create_dir_all(root.join(folder)).unwrap();
        (0..110).for_each(|file| fs::write(root.join(tree.file(file)), content(0)).unwrap());
        tree.has_jj =
            tree.command("jj").args(["git", "init", "--no-colocate"]).output().is_ok_and(|ran| ran.status.success());
        tree.shell(
            "git init -q -b main; git config gc.auto 0; git config maintenance.auto false; echo .jj >.git/info/exclude",
        );
        tree.shell("git -c core.compression=1 add .; git commit -qm Start; git tag start; git gc -q");
        File::create(root.join(MARK)).unwrap();
        tree
    }

    pub fn file(&self, number: usize) -> String {
        format!("{}/edited_{number}.c", self.folder)
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        let identity =
            ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL", "JJ_USER", "JJ_EMAIL"];
        command.envs(identity.map(|name| (name, "bench"))).env("HOME", env!("CARGO_TARGET_TMPDIR"));
        command
    }

    pub fn run(&self, program: &str, args: &[&str]) -> String {
        let output = self.command(program).args(args).output().unwrap();
        assert!(output.status.success(), "{program} {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    pub fn shell(&self, script: &str) -> String {
        self.run("sh", &["-ec", script])
    }

    pub fn session(&self, name: &str, durability: Durability) -> Session {
        Options::new().durability(durability).open(&self.root).unwrap().session(name).unwrap()
    }

    pub fn save(&self, file: usize, number: usize) {
        fs::write(self.root.join(self.file(file)), content(number)).unwrap();
    }

    /// The text that makes a file differ from the others.
    pub fn mark(&self, file: usize) -> String {
        let text = fs::read_to_string(self.root.join(self.file(file))).unwrap();
        text.lines().find(|line| line.starts_with('<')).unwrap().into()
    }

    pub fn library_edit(&self, session: &Session, file: usize, number: usize) -> f64 {
        let old = self.mark(file);
        time(|| session.replace(self.file(file), &old, &format!("<{number}>")).unwrap().step.unwrap())
    }

    pub fn cli_edit(&self, file: usize, number: usize) -> f64 {
        let (old, new) = (self.mark(file), format!("<{number}>"));
        time(|| {
            self.run(crate::REDRAFT, &["--session", "cli", "replace", &self.file(file), "--old", &old, "--new", &new])
        })
    }

    /// Of the command or any program that it starts, if GNU `time` is there to tell.
    pub fn peak_megabytes(&self, args: &[&str]) -> Option<f64> {
        let output = self.command("/usr/bin/time").args(["-f", "%M", crate::REDRAFT]).args(args).output().ok()?;
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Some(String::from_utf8(output.stderr).ok()?.lines().last()?.parse::<f64>().ok()? / 1e3)
    }

    /// The time of Claude Code's two hooks around a tool's `work`.
    pub fn hooks(&self, tool: &str, input: Value, work: impl Fn()) -> f64 {
        let hook = |event| {
            let payload = json!({"hook_event_name": event, "session_id": "bench", "cwd": self.root, "tool_name": tool, "tool_input": input});
            let mut command = self.command(crate::REDRAFT);
            command.args(["hook", "claude-code"]).stdin(Stdio::piped()).stdout(Stdio::piped());
            time(|| {
                let mut child = command.spawn().unwrap();
                child.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
                let output = child.wait_with_output().unwrap();
                assert!(output.status.success() && !String::from_utf8_lossy(&output.stdout).contains("deny"));
            })
        };
        let before = hook("PreToolUse");
        work();
        before + hook("PostToolUse")
    }

    pub fn durable_write(&self, file: usize, number: usize) -> f64 {
        let (path, bytes) = (self.root.join(self.file(file)), content(number));
        time(|| {
            let mut temporary = File::create(path.with_extension("tmp")).unwrap();
            temporary.write_all(bytes.as_bytes()).and_then(|()| temporary.sync_all()).unwrap();
            fs::rename(path.with_extension("tmp"), &path).unwrap();
            File::open(path.parent().unwrap()).unwrap().sync_all().unwrap();
        })
    }

    pub fn add_and_commit(&self) -> f64 {
        time(|| [self.run("git", &["add", "."]), self.run("git", &["commit", "-qm", "Edit"])])
    }

    pub fn plumbing(&self, file: usize) -> f64 {
        time(|| {
            self.run("git", &["update-index", &self.file(file)]);
            let tree = self.run("git", &["write-tree"]);
            let commit = self.run("git", &["commit-tree", "-p", "HEAD", "-m", "Edit", &tree]);
            self.run("git", &["update-ref", "HEAD", &commit])
        })
    }
}
