//! Records what a call has changed.

use std::{path::PathBuf, time::SystemTime};

use redraft::{
    Result,
    report::{Observed, UncoveredReason},
    unstable::{
        conversations::Conversation,
        observe::{self, Beginning, Ending, Scope},
        printable,
    },
};

use super::{Action, Hook, HookReply, ToolCall, asked, places::reached};

const PATHS_NAMED: usize = 5;

impl Hook<'_> {
    pub(super) fn after(&self, mut call: ToolCall, now: SystemTime) -> Result<HookReply> {
        // The command may have been a `cd` into another work tree.
        let mut begun: Vec<(&Conversation, _, _)> = Vec::new();
        for conversation in self.conversations() {
            for (id, was_asked) in [(call.id.clone(), false), (asked(&call.id), true)] {
                let is_new = begun.iter().all(|it| it.0.workspace.root() != conversation.workspace.root());
                if is_new && observe::is_begun(&conversation.session()?, &id)? {
                    begun.push((conversation, id, was_asked));
                }
            }
        }
        begun.extend(begun.is_empty().then(|| (&self.here, call.id.clone(), false)));
        let (scope, named) = match &call.action {
            Action::Edits(files) if self.in_project(files).is_empty() => return Ok(HookReply::QUIET),
            Action::Edits(files) => (self.scope(&self.in_project(files)), Vec::new()),
            Action::Runs { script, dir, .. } => (Scope::Tree, script.paths(dir)),
            Action::Reads(_) | Action::CallsRedraft => return Ok(HookReply::QUIET),
        };
        let ran_since = self.payload.duration().and_then(|duration| now.checked_sub(duration));
        let mut ending = Ending { edits: Vec::new(), has_failed: self.payload.has_failed(), ran_since };
        if let Action::Edits(files) = &mut call.action {
            ending.edits.extend(files.drain(..).filter_map(|file| Some((file.path, file.edit?))));
        }
        let mut warnings = Vec::new();
        for (conversation, id, was_asked) in begun {
            let session = self.session_for(conversation, &call)?;
            let observed = observe::finish(
                &if was_asked { session.with_approval() } else { session.clone() },
                &id,
                &scope,
                &ending,
            )?;
            if let Action::Runs { line, script, .. } = &call.action
                && script.leaves_a_job
            {
                observe::begin(
                    &session,
                    "job",
                    &scope,
                    Beginning { description: line, lingers: true, ..Beginning::default() },
                )?;
            }
            // A work tree that the hooks have followed the command into is covered by its own session.
            let is_covered = |path: &PathBuf| {
                self.conversations().any(|it| {
                    it.workspace.root() != session.workspace().root()
                        && !session.workspace().root().starts_with(it.workspace.root())
                        && reached(path).starts_with(it.workspace.root())
                })
            };
            let named: Vec<_> = named.iter().filter(|it| !is_covered(it)).cloned().collect();
            warnings.extend(
                gaps(&observed, &named, session.workspace().root()).into_iter().chain(observed.outcome.warnings),
            );
        }
        let message = self.message(warnings);
        Ok(HookReply::Tell(message.clone(), message))
    }
}

/// Names the files that nobody would expect to be left out, and the other repositories that the command has `named`.
fn gaps(observed: &Observed, named: &[PathBuf], root: &std::path::Path) -> Vec<String> {
    let list = |what: &str, is_meant: &dyn Fn(UncoveredReason, &str) -> bool| {
        let mut gaps = observed.uncovered.iter().filter(|skipped| is_meant(skipped.reason, &skipped.path));
        let paths: Vec<_> = gaps.by_ref().take(PATHS_NAMED).map(|skipped| printable(skipped.path.as_bytes())).collect();
        let more = if gaps.next().is_some() { " and more" } else { "" };
        (!paths.is_empty()).then(|| format!("{what}, so not covered by undo: {}{more}", paths.join(", ")))
    };
    let is_named = |path: &str| named.iter().any(|it| reached(it).starts_with(root.join(path)));
    let unsaved = list("unreadable or too large", &|reason, _| {
        matches!(reason, UncoveredReason::Unreadable | UncoveredReason::TooLarge)
    });
    unsaved
        .into_iter()
        .chain(list("another repository", &|reason, path| reason == UncoveredReason::Nested && is_named(path)))
        .collect()
}
