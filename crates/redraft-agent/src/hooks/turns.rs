//! Begins and ends a conversation's turns.

use redraft::{
    Result,
    unstable::{
        conversations::Activity,
        observe::{self, Comments},
    },
};

use super::{Hook, HookReply, asked};

/// Claude Code sends a prompt that begins so when a background task has ended.
const NOTICE: &str = "<task-notification>";

impl Hook<'_> {
    pub(super) fn prompt(&self) -> Result<HookReply> {
        let ((key, prompt), session) = (self.payload.turn(), self.here.enter(Activity::Starts)?);
        if observe::is_in_turn(&session, &key)? {
            return Ok(HookReply::QUIET);
        }
        let mut warnings = self.finish_all(true)?;
        if prompt.trim_start().starts_with(NOTICE) {
            return Ok(HookReply::Tell(self.message(warnings), String::new()));
        }
        let news = observe::news(&session, Comments::All)
            .inspect_err(|error| warnings.push(error.message().into()))
            .unwrap_or_default();
        observe::start_turn(&session, &key, &prompt)?;
        let news = if news.is_empty() {
            String::new()
        } else {
            format!("From Redraft, which keeps the history of your edits:\n{}", news.join("\n"))
        };
        Ok(HookReply::Tell(self.message(warnings), news))
    }

    pub(super) fn stop(&self, for_good: bool) -> Result<HookReply> {
        let warnings = self.finish_all(for_good)?;
        for conversation in self.conversations() {
            observe::end_turn(&conversation.session()?)?;
            conversation.enter(Activity::Stops)?;
        }
        Ok(HookReply::Tell(self.message(warnings), String::new()))
    }

    fn finish_all(&self, for_good: bool) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        for conversation in self.conversations() {
            let session = conversation.session()?;
            for id in if observe::has_open_calls(&session) { self.payload.rejected_calls() } else { Vec::new() } {
                [asked(&id), id].iter().try_for_each(|id| observe::call_off(&session, id))?;
            }
            warnings.extend(observe::finish_all(&session, for_good)?.into_iter().flat_map(|outcome| outcome.warnings));
        }
        Ok(warnings)
    }
}
