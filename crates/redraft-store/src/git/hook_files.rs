//! Tells which files Git's hooks would run or be steered by.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::hooks::Hooks;
use crate::RepoPath;

/// The programs that manage hooks, each with how the names of its settings start.
const MANAGERS: &[(&str, &[&str])] = &[
    ("pre-commit", &[".pre-commit-config."]),
    ("prek", &[".pre-commit-config.", "prek.toml"]),
    ("lefthook", &["lefthook.", ".lefthook.", "lefthook-local.", ".lefthook-local."]),
    ("overcommit", &[".overcommit."]),
    ("lint-staged", &[".lintstagedrc", "lint-staged.config."]),
    ("husky", &[".huskyrc", "husky.config."]),
];
const HOOK_NAME_STARTS: &[&str] = &["pre-", "post-", "prepare-", "commit-msg", "applypatch-", "reference-", "push-to-"];
const RUNNERS: &[&str] =
    &[".", "source", "sh", "bash", "zsh", "python", "python3", "node", "tsx", "ruby", "perl", "run"];
const SCRIPT_BYTES: u64 = 1 << 20;

/// The files that some hooks use.
pub struct HookFiles {
    top: PathBuf,
    dirs: Vec<PathBuf>,
    names: &'static [&'static str],
    /// The hooks that would run, with their links resolved.
    scripts: Vec<PathBuf>,
    /// All their text.
    text: Vec<u8>,
}

impl Hooks<'_> {
    /// What they would use, as far as their own text tells.
    pub fn files_used(&self) -> HookFiles {
        let dir = dunce::canonicalize(&self.dir).unwrap_or_else(|_| self.dir.clone());
        // Husky generates a folder `_` of hooks, each of which runs its namesake in the folder above.
        let above = dir.parent().filter(|_| dir.ends_with("_")).map(Path::to_owned);
        let dirs: Vec<_> = [dir].into_iter().chain(above).collect();
        let names = self.names.iter().filter(|name| self.runs(name));
        let scripts: Vec<_> = names
            .flat_map(|name| dirs.iter().filter_map(move |dir| dunce::canonicalize(dir.join(name)).ok()))
            .collect();
        let small = scripts.iter().filter(|file| file.metadata().is_ok_and(|found| found.len() <= SCRIPT_BYTES));
        let text = small
            .filter_map(|file| std::fs::read(file).ok())
            .chain(self.names.iter().flat_map(|name| self.configured(name)));
        let text = text.flat_map(|text| [b"\nhook\n".to_vec(), text]).flatten().collect();
        HookFiles { top: self.git.layout.top.clone(), dirs, names: self.names, scripts, text }
    }
}

impl HookFiles {
    /// The hooks themselves.
    pub fn scripts(&self) -> impl Iterator<Item = &Path> {
        self.scripts.iter().map(PathBuf::as_path)
    }

    /// Whether they use the file at the absolute path `file`.
    pub fn includes(&self, file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let is_helper = !HOOK_NAME_STARTS.iter().any(|start| name.starts_with(start)) && !name.ends_with(".md");
        let is_setting = |(program, starts): &(&str, &[&str])| {
            self.text.contains_str(program) && starts.iter().any(|it| name.starts_with(it))
        };
        let is_called = |relative: &Path| {
            let words = self.text.split(|byte| byte.is_ascii_whitespace() || b"\"'`;|&()".contains(byte));
            let words: Vec<_> = words.filter(|word| !word.is_empty() && !word.starts_with(b"-")).collect();
            let is_it = |word: &[u8]| {
                let start = word.strip_suffix(relative.as_os_str().as_encoded_bytes());
                start.is_some_and(|start| start.is_empty() || start.ends_with(b"/"))
            };
            let is_program = file.metadata().is_ok_and(|found| gix::fs::is_executable(&found));
            words
                .windows(2)
                .any(|pair| is_it(pair[1]) && (is_program || RUNNERS.iter().any(|it| pair[0] == it.as_bytes())))
        };
        self.scripts.iter().any(|script| script == file)
            || !self.text.is_empty()
                && (is_helper && self.dirs.iter().any(|dir| *dir != self.top && file.starts_with(dir))
                    || MANAGERS.iter().any(is_setting)
                    || file.strip_prefix(&self.top).is_ok_and(is_called))
    }

    /// Whether they use `path` of their work tree once a squash has written it there, which is before `post-commit`.
    pub fn will_include(&self, path: &RepoPath) -> bool {
        let file = self.top.join(path.to_path());
        let last = "post-commit";
        self.names.contains(&last) && self.dirs.iter().any(|dir| dir.join(last) == file)
            || self.scripts.iter().any(|script| script.ends_with(last)) && self.includes(&file)
    }
}
