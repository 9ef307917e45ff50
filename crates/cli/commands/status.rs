use redraft::{
    Result,
    unstable::{self, printable},
};
use serde_json::{Value, json};

use crate::{
    arguments::AllSessions,
    attention,
    context::Context,
    hooks::Hooks,
    render::{FAINT, PLAIN, Page, STRONG, count, with, word},
};

/// Show the session and the files of its net change
#[derive(clap::Args)]
#[command(after_help = "Example:
  redraft status")]
pub struct Status {
    #[command(flatten)]
    all: AllSessions,
}

impl Status {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        let status = self.all.apply(context.session_to_read()?.0).status()?;
        // Damage that prevents measuring must not hide the session.
        let bytes = unstable::disk_bytes(&context.workspace()?).ok();
        let hooks = Hooks::find(context, &context.workspace()?);
        let json = || {
            let name = status.info.as_ref().map(|info| &info.name);
            let summary = json!({"session_names": status.session_names, "changes": status.changes, "entangled": status.entangled, "unsure": status.unsure, "unsure_steps": status.unsure_steps, "overwritten": status.overwritten, "overwritten_steps": status.overwritten_steps, "other_sessions": status.other_sessions, "hooks": hooks.installed, "refusal_count": status.refusal_count, "unfinished_count": status.unfinished_count, "disk_bytes": bytes});
            with(
                with(json!({"session": name}), status.info.as_ref().map_or_else(not_started, |info| json!(info))),
                summary,
            )
        };
        context.output.result(json, |page| {
            describe(page, &status, context.global.session.as_deref());
            hooks.describe(page);
            super::gc::describe_space(page, bytes);
        })
    }
}

/// The fields of a session, for when there is none.
fn not_started() -> Value {
    json!({
        "name": null, "state": null, "current": false, "step_count": 0, "base": null, "branch": null, "started": null,
        "landed": null, "work_tree": null,
    })
}

fn describe(page: &mut Page, status: &redraft::report::Status, asked_for: Option<&str>) {
    if status.unfinished_count > 0 {
        let commands = count(status.unfinished_count, "command");
        page.line(
            PLAIN,
            format_args!("{commands} not seen to end; `redraft checkpoint` records what has changed since."),
        );
    }
    let Some(info) = &status.info else {
        let name = asked_for.filter(|name| !name.is_empty()).map(|name| format!(" called {name}")).unwrap_or_default();
        page.line(PLAIN, format_args!("No session{name} has started. The first edit starts one."));
        return;
    };
    let branch = info.branch.as_ref().map(|branch| format!(" on {branch}")).unwrap_or_default();
    match status.session_names == [info.name.as_str()] {
        true => page
            .text(STRONG, &info.name)
            .line(PLAIN, format_args!(": {}{branch}, {}", word(info.state), count(info.step_count, "step"))),
        false => page.text(STRONG, status.session_names.join(", ")).line(PLAIN, ": open"),
    };
    if status.changes.is_empty() {
        page.line(FAINT, "  no net change");
    }
    status.changes.iter().for_each(|change| page.change(change));
    for path in &status.entangled {
        page.line(
            PLAIN,
            format_args!("Someone has since altered the session's lines in {}.", printable(path.as_bytes())),
        );
    }
    let is_open = info.state == redraft::report::SessionState::Open;
    attention::describe(page, [&status.unsure_steps, &status.overwritten_steps], &status.other_sessions, is_open);
    if status.refusal_count > 0 {
        page.line(
            FAINT,
            format_args!("{} refused; `redraft log --refusals` lists them.", count(status.refusal_count, "request")),
        );
    }
}
