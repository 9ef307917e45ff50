//! Repositories, files and mishaps as people have them. The binary runs them, so no outer configuration has a say.

mod bare;
mod filters;
mod hooks;
mod layouts;
mod limits;
mod text;
mod undo;
mod users_git;

use serde_json::Value;

use crate::support::{Repo, TEN_LINES, feed};

impl Repo {
    /// Runs a shell script at the root, as a person would, and gives what it printed.
    #[track_caller]
    pub fn script(&self, script: &str) -> String {
        let mut shell = self.shell();
        shell.args(["-ec", script]).env("REDRAFT_SESSION", "s");
        let output = feed(shell, b"");
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into()
    }

    /// The result of a command of the session `s` that must succeed.
    #[track_caller]
    fn done(&self, args: &[&str], input: impl AsRef<[u8]>) -> Value {
        let (status, result) = self.json(&[&["--session", "s"], args].concat(), input);
        assert_eq!(status, 0, "{args:?}: {result}");
        result
    }

    /// The error of a command of the session `s` that must fail, and change nothing.
    #[track_caller]
    fn failure(&self, args: &[&str], input: impl AsRef<[u8]>) -> Value {
        let before = self.state();
        let (status, result) = self.json(&[&["--session", "s"], args].concat(), input);
        assert_ne!(status, 0, "{args:?}: {result}");
        assert_eq!(self.state(), before);
        result["error"].clone()
    }

    #[track_caller]
    fn swap(&self, path: &str, old: &str, new: &str) -> Value {
        self.done(&["replace", path, "--old", old, "--new", new], "")
    }

    /// Edits `a.txt`, makes `new/file` and moves `dir/old`; takes it all back, and brings it back again.
    fn edit_undo_and_redo(&self) {
        let before = self.files();
        self.swap("a.txt", "two", "2");
        self.done(&["create", "new/file"], "new\n");
        self.done(&["move", "dir/old", "dir/moved"], "");
        let after = self.files();
        for (command, files) in [("undo", before), ("redo", after)] {
            (0..3).for_each(|_| _ = self.done(&[command], ""));
            assert_eq!(self.files(), files);
        }
    }

    /// Checks that the latest commit is the work of [`Self::edit_undo_and_redo`], and that nothing is left over.
    fn assert_landed(&self) {
        let changes = self.git(&["diff", "--name-status", "--relative", "HEAD~", "HEAD"]);
        assert_eq!(changes, "M\ta.txt\nR100\tdir/old\tdir/moved\nA\tnew/file\n");
        assert_eq!(self.git(&["show", "HEAD:./a.txt"]), TEN_LINES.replace("two", "2"));
        assert_eq!(self.status(), "");
        self.git(&["fsck", "--strict"]);
    }
}

/// A repository with `a.txt`, `dir/old` and `far/away` committed; `options` go to `git init`.
fn project(options: &[&str]) -> Repo {
    let repo = Repo::unborn(options);
    for (path, text) in [("a.txt", TEN_LINES), ("dir/old", "old\n"), ("far/away", "far\n")] {
        repo.put(path, text);
    }
    repo.script("git config --global user.name Tester; git config --global user.email tester@example.com");
    repo.commit("Start");
    repo
}
