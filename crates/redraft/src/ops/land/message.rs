//! The messages of a squash's commits.

use redraft_store::{RepoPath, printable_name};

use crate::base::{Repo, some_of};

/// `given`, or else a list of the files; and then the prompts, quoted so that no line of one is a trailer or a comment.
pub(super) fn compose(
    repo: &Repo,
    given: Option<&str>,
    paths: &[RepoPath],
    sessions: &[String],
    prompts: &[String],
) -> String {
    let by_default = || {
        let files = some_of(paths.iter().map(|path| printable_name(repo.name_of(path).as_bytes())), 3);
        let plural = if sessions.len() == 1 { "" } else { "s" };
        format!("Update {files}\n\nSquashed from the Redraft session{plural} {}.\n", sessions.join(", "))
    };
    let quote =
        |prompt: &String| prompt.lines().map(|line| format!("> {}\n", line.replace('\0', ""))).collect::<String>();
    let message = given.map_or_else(by_default, Into::into);
    prompts.iter().fold(message, |message, prompt| format!("{}\n\n{}", message.trim_end(), quote(prompt)))
}
