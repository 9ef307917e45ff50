//! What a repository's configuration asks of a program that writes in it.

use crate::{Error, ErrorKind, Git, Result};

/// Those that Redraft obeys, or that ask nothing of it.
const EXTENSIONS: [&str; 9] = [
    "noop",
    "noop-v1",
    "objectFormat",
    "partialClone",
    "preciousObjects",
    "refStorage",
    "relativeWorktrees",
    "submodulePathConfig",
    "worktreeConfig",
];

/// From version 1 on, no program may touch a repository that has an extension which it does not know.
pub(super) fn check_extensions(repo: &gix::Repository) -> Result<()> {
    let config = repo.config_snapshot();
    if config.integer("core.repositoryFormatVersion").unwrap_or(0) == 0 {
        return Ok(());
    }
    let sections = config.sections_by_name("extensions").into_iter().flatten();
    for section in sections.filter(|section| section.meta().source == gix::config::Source::Local) {
        let mut names = section.value_names().map(|name| name.to_string());
        if let Some(name) = names.find(|name| !EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(name))) {
            let message = format!("this repository has extensions.{name}, which Redraft does not know");
            return Err(Error::new(ErrorKind::Invalid, message, "Upgrade Redraft, or work in a clone without it."));
        }
    }
    Ok(())
}

impl Git {
    pub(crate) fn precomposes(&self) -> bool {
        self.flag("core.precomposeUnicode") == Some(true)
    }

    /// Whether Git takes names that differ only in case for one.
    pub fn ignores_case(&self) -> bool {
        self.flag("core.ignoreCase") == Some(true)
    }

    /// Whether Git takes the executable bit from the disk.
    pub fn trusts_modes(&self) -> bool {
        self.flag("core.fileMode") != Some(false)
    }

    /// The mode that `core.sharedRepository` gives a file or directory which would have had `usual`.
    pub(crate) fn shared_mode(&self, usual: u32) -> u32 {
        const KEY: &str = "core.sharedRepository";
        let value = self.repo.config_snapshot().string(KEY).map(|value| value.to_string()).unwrap_or_default();
        let access = match (value.as_str(), u32::from_str_radix(&value, 8)) {
            (_, Ok(exact @ 3..)) => exact & 0o666,
            ("group" | "all" | "world" | "everybody", _) | (_, Ok(1 | 2)) => 0o664,
            _ if self.flag(KEY) == Some(true) => 0o664,
            _ => return usual,
        };
        let access = if usual & 0o200 == 0 { access & 0o444 } else { access };
        let search = if usual & 0o100 == 0 { 0 } else { (access & 0o444) >> 2 };
        usual & 0o7000 | access | search
    }
}
