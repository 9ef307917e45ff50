//! Says whether a harness's hooks are installed, and have fired.

use std::{env, path::Path};

use redraft::Workspace;
use redraft_agent::hooks::{
    Harness,
    setup::{self, Installed},
};

use crate::{
    context::Context,
    render::{FAINT, PLAIN, Page, age},
};

pub fn is_on_path() -> bool {
    let program = format!("redraft{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(&program).is_file())
}

/// Where the harness finds the project's hooks, as the end of a sentence.
pub fn place_to_start(context: &Context<'_>, harness: Harness, workspace: &Workspace) -> String {
    let is_at_root =
        context.path(Path::new(".")).ok().and_then(|it| it.canonicalize().ok()) == workspace.root().canonicalize().ok();
    if is_at_root || harness.looks_upward() {
        " here".into()
    } else {
        format!(" in {}, since it does not look above its own folder", workspace.root().display())
    }
}

pub struct Hooks {
    pub installed: Vec<Installed>,
    /// A line for each, and whether it asks something of the user.
    lines: Vec<(String, bool)>,
}

impl Hooks {
    pub fn find(context: &Context<'_>, workspace: &Workspace) -> Self {
        let describe = |harness: Harness| {
            let (found, title) = (setup::installed(harness, workspace)?, harness.title());
            let is_for_user = found.files.is_empty() || found.files.iter().any(|file| Path::new(file).is_absolute());
            let place = if is_for_user { " here".into() } else { place_to_start(context, harness, workspace) };
            let line = match found.fired {
                _ if !is_on_path() => (format!("{title}'s hooks do nothing, since redraft is not on PATH."), true),
                None => (
                    format!("{title}'s hooks are installed, and have not fired. Start it{place}{}.", harness.trust()),
                    true,
                ),
                Some(time) if place != " here" => {
                    (format!("{title}'s hooks last fired {}. Start it{place}.", age(time)), true)
                }
                Some(time) => (format!("{title}'s hooks last fired {}.", age(time)), false),
            };
            Some((found, line))
        };
        let (installed, lines) = Harness::ALL.into_iter().filter_map(describe).unzip();
        Self { installed, lines }
    }

    pub fn are_well(&self) -> bool {
        self.lines.iter().all(|line| !line.1)
    }

    pub fn describe(&self, page: &mut Page) {
        self.lines.iter().for_each(|(line, is_urgent)| _ = page.line(if *is_urgent { PLAIN } else { FAINT }, line));
    }
}
