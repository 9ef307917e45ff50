//! What the system shows of the processes that a hook runs under. Only Linux shows anything.

use std::{env, fs};

const DEPTH: usize = 4;

pub(super) struct Process {
    pub arguments: Vec<String>,
    is_on_terminal: bool,
}

/// The nearest first.
pub(super) fn ancestors() -> Vec<Process> {
    let parent = |id: &String| {
        let status = fs::read_to_string(format!("/proc/{id}/status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("PPid:")).map(|id| id.trim().into())
    };
    let read = |id| {
        let is_terminal = |stream| {
            fs::read_link(format!("/proc/{id}/fd/{stream}"))
                .is_ok_and(|it| ["/dev/pts/", "/dev/tty"].iter().any(|start| it.to_string_lossy().starts_with(start)))
        };
        let arguments = fs::read_to_string(format!("/proc/{id}/cmdline")).ok()?.split('\0').map(Into::into).collect();
        Some(Process { arguments, is_on_terminal: is_terminal(0) && is_terminal(1) })
    };
    std::iter::successors(Some("self".to_owned()), parent).skip(1).take(DEPTH).filter_map(read).collect()
}

/// Whether Gemini CLI is sure to have someone in front of it. Its payload does not say.
pub(super) fn is_gemini_attended() -> bool {
    let is_gemini =
        |it: &Process| it.arguments.iter().take(3).any(|word| word.contains("gemini") && !word.contains(' '));
    let is_prompt = |word: &String| word.starts_with("-p") || word == "--prompt" || word.starts_with("--prompt=");
    let is_in_ci = ["CI", "GITHUB_ACTIONS"].iter().any(|name| env::var_os(name).is_some_and(|it| it == "true"));
    !is_in_ci
        && ancestors()
            .into_iter()
            .find(is_gemini)
            .is_some_and(|it| it.is_on_terminal && !it.arguments.iter().any(is_prompt))
}
