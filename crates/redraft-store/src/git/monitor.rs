//! Asks the hook in `core.fsmonitor` what has changed, by version 2 of Git's protocol.

use std::{process::Stdio, time::SystemTime};

use bstr::ByteSlice;
use serde::Deserialize;

use crate::{Git, RepoPath, Version, nanos_since_1970};

pub(crate) struct Monitor<'a> {
    git: &'a Git,
    hook: std::path::PathBuf,
}

impl Git {
    /// `None` also for Git's own daemon, which has no hook.
    pub(crate) fn monitor(&self) -> Option<Monitor<'_>> {
        let config = self.repo.config_snapshot();
        let speaks_2 = config.integer("core.fsmonitorHookVersion").is_none_or(|version| version == 2);
        let is_hook = speaks_2 && self.flag("core.fsmonitor").is_none() && !self.layout.is_plain_folder();
        Some(Monitor { git: self, hook: config.trusted_path("core.fsmonitor").ok()?.filter(|_| is_hook)? })
    }

    /// Stands for the ignore rules that lie outside the work tree.
    pub(crate) fn unwatched_rules(&self) -> Version {
        let configured = self.repo.config_snapshot().trusted_path("core.excludesFile").ok().flatten();
        let global = configured.or_else(|| gix::path::env::xdg_config("ignore", &mut |name| std::env::var_os(name)));
        let files = global.into_iter().chain([self.layout.common_dir.join("info/exclude")]);
        let texts: Vec<_> = files.map(|file| std::fs::read(self.layout.top.join(file)).unwrap_or_default()).collect();
        Version::of(&[texts.join(&0), vec![self.ignores_case().into()]].concat())
    }
}

/// What `.watchmanconfig` says of the folders in which Watchman sees nothing, or not all.
#[derive(Default, Deserialize)]
#[serde(default)]
struct WatchmanConfig {
    ignore_dirs: Vec<String>,
    ignore_vcs: Vec<String>,
}

impl Monitor<'_> {
    /// The folders about which its silence means nothing.
    pub fn unwatched(&self) -> Vec<RepoPath> {
        let text = std::fs::read(self.git.layout.top.join(".watchmanconfig")).unwrap_or_default();
        let WatchmanConfig { ignore_dirs, ignore_vcs } = serde_json::from_slice(&text).unwrap_or_default();
        let names = ignore_dirs.iter().chain(&ignore_vcs).map(String::as_str).chain([".hg", ".svn"]);
        names.map(|name| RepoPath::new(&self.git.layout.top, &self.git.layout.top.join(name))).collect()
    }

    /// A token for the present, and the paths that have changed since the token `since`. `None` if the hook fails.
    pub fn ask(&self, since: Option<&str>) -> Option<(String, Vec<Vec<u8>>)> {
        // For want of a token Git gives the time.
        let now = nanos_since_1970(SystemTime::now()).to_string();
        let hook = gix::command::prepare(&self.hook).with_shell().args(["2", since.unwrap_or(&now)]);
        let mut command = std::process::Command::try_from(hook.stdin(Stdio::null()).stderr(Stdio::null())).ok()?;
        let output = command.current_dir(&self.git.layout.top).output().ok().filter(|it| it.status.success())?;
        let (token, names) = output.stdout.split_once_str("\0").filter(|(token, _)| !token.is_empty())?;
        let names = names.split_str("\0").filter(|name| !name.is_empty());
        Some((token.to_str().ok()?.into(), names.map(Into::into).collect()))
    }
}
