//! Records what a call has changed.

use std::{path::PathBuf, time::SystemTime};

use redraft::{
    Result,
    report::{Observed, UncoveredReason},
    unstable::{
        observe::{self, Beginning, Ending, Scope},
        printable,
    },
};

use super::{Action, Hook, HookReply, ToolCall, asked, places::reached};

const PATHS_NAMED: usize = 5;

impl Hook<'_> {
    pub(super) fn after(&self, mut call: ToolCall, now: SystemTime) -> Result<HookReply> {
        let mut found = (&self.here, call.id.clone(), false);
        // The command may have been a `cd` into another work tree.
        for conversation in self.conversations() {
            for (id, was_asked) in [(call.id.clone(), false), (asked(&call.id), true)] {
                if observe::is_begun(&conversation.session()?, &id)? {
                    found = (conversation, id, was_asked);
                }
            }
        }
        let (scope, named) = match &call.action {
            Action::Edits(files) if self.in_project(files).is_empty() => return Ok(HookReply::QUIET),
            Action::Edits(files) => (self.scope(&self.in_project(files)), Vec::new()),
            Action::Runs { script, dir, .. } => (Scope::Tree, script.paths(dir)),
            Action::Reads(_) | Action::CallsRedraft => return Ok(HookReply::QUIET),
        };
        let session = self.session_for(found.0, &call)?;
        let ran_since = self.payload.duration().and_then(|duration| now.checked_sub(duration));
        let mut ending = Ending { edits: Vec::new(), has_failed: self.payload.has_failed(), ran_since };
        if let Action::Edits(files) = &mut call.action {
            ending.edits.extend(files.drain(..).filter_map(|file| Some((file.path, file.edit?))));
        }
        let observed = observe::finish(
            &if found.2 { session.with_approval() } else { session.clone() },
            &found.1,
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
        let gaps = gaps(&observed, &named, session.workspace().root());
        let message = self.message(gaps.into_iter().chain(observed.outcome.warnings).collect());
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
