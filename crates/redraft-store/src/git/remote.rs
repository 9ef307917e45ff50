//! Pushes and fetches, which are the user's own: their `git`, credentials and hooks.

use bstr::ByteSlice;

use crate::{Error, ErrorKind, Git, Oid, Result};

const PURPOSE: &str = "reach a remote";

impl Git {
    /// Whether `remote` is none of what Git would take it for: a remote's name, an alias, a URL or a path.
    fn is_unknown(&self, remote: &str) -> bool {
        let is_path = |ending| self.layout.top.join(format!("{remote}{ending}")).exists();
        let expanded = || self.program(PURPOSE).args(["ls-remote", "--get-url", "--", remote]).run(b"");
        let is_place =
            remote.contains(':') || remote.starts_with('~') || ["", ".git", ".bundle"].into_iter().any(is_path);
        let is_named = self.repo.remote_names().iter().any(|name| name.as_bytes() == remote.as_bytes());
        !is_place && !is_named && expanded().is_ok_and(|url| url == remote)
    }

    fn failed(&self, verb: &str, remote: &str, output: &std::process::Output) -> Error {
        if self.is_unknown(remote) {
            let hint =
                "Give a name that `git remote` lists, a URL, or a repository's path from the top of the work tree.";
            return Error::new(ErrorKind::NotFound, format!("there is no remote called {remote:?}"), hint);
        }
        // With --porcelain, the reason for a rejection is on standard output.
        let rejections =
            output.stdout.lines().filter(|line| line.starts_with(b"!")).filter_map(|line| line.rsplit_str("\t").next());
        let said = bstr::join("\n", rejections.chain([output.stderr.trim()]));
        let message = format!("git {verb} failed; no session or file was changed: {:.2000}", said.to_str_lossy());
        Error::new(ErrorKind::Io, message, format!("Check the remote's name, and that `git {verb}` works with it."))
    }

    /// Moves the remote's ref `name` forward to `commit`. Answers `false` if it is on another line of commits.
    pub fn push(&self, remote: &str, commit: Oid, name: &str) -> Result<bool> {
        let args = [
            "push",
            "--porcelain",
            "--no-follow-tags",
            "--recurse-submodules=no",
            "--",
            remote,
            &format!("{commit}:{name}"),
        ];
        let output = self.program_with_hooks(PURPOSE).args(args).attended(b"")?;
        match output.status.success() {
            false if !output.stdout.contains_str("\t[rejected]") => Err(self.failed("push", remote, &output)),
            pushed => Ok(pushed),
        }
    }

    /// How many commits up to `commit` are on no remote-tracking branch.
    pub fn count_unpushed(&self, commit: Oid) -> Result<u64> {
        let counted =
            self.program(PURPOSE).args(["rev-list", "--count", &commit.to_string(), "--not", "--remotes"]).run(b"")?;
        Ok(counted.parse().unwrap_or(0))
    }

    /// Gets the objects of the remote's refs that match one of `patterns`, and moves no ref. Gives their names and commits.
    pub fn fetch(&self, remote: &str, patterns: &[&str]) -> Result<Vec<(String, Oid)>> {
        let listed = self
            .program_with_hooks(PURPOSE)
            .args(["ls-remote", "--refs", "--", remote])
            .args(patterns)
            .attended(b"")?;
        if !listed.status.success() {
            return Err(self.failed("fetch", remote, &listed));
        }
        let parse = |line: &str| line.split_once('\t').and_then(|(id, name)| Some((name.to_owned(), id.parse().ok()?)));
        let mut refs: Vec<(String, Oid)> = listed.stdout.to_str_lossy().lines().filter_map(parse).collect();
        refs.retain(|(name, _)| {
            patterns.iter().any(|it| name.starts_with(it.trim_end_matches('*'))) && Self::is_valid_ref(name)
        });
        if !refs.is_empty() {
            let args = [
                "fetch",
                "--no-tags",
                "--no-write-fetch-head",
                "--no-auto-gc",
                "--recurse-submodules=no",
                "--refmap=",
                "--stdin",
            ];
            let names: String = refs.iter().map(|(name, _)| format!("{name}\n")).collect();
            let output = self.program_with_hooks(PURPOSE).args(args).args(["--", remote]).attended(names.as_bytes())?;
            if !output.status.success() {
                return Err(self.failed("fetch", remote, &output));
            }
        }
        Ok(refs)
    }
}
