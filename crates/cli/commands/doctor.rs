use redraft::{Code, Error, Result, report::Health};
use serde_json::json;

use crate::{
    context::Context,
    hooks::Hooks,
    render::{PLAIN, Page, STRONG, count, with},
};

/// Look for damage in what Redraft has stored, and say how to mend it
#[derive(clap::Args)]
#[command(after_help = "Example:
  redraft doctor")]
pub struct Doctor {}

impl Doctor {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        let health = context.workspace()?.doctor()?;
        let hooks = Hooks::find(context, &context.workspace()?);
        let (json, text) =
            (with(&health, json!({"hooks": hooks.installed})), |page: &mut Page| describe(page, &health, &hooks));
        if health.findings.is_empty() {
            return context.output.result(|| json, text);
        }
        context.output.evidence(json, text)?;
        let message = format!("found {}", count(health.findings.len(), "problem"));
        Err(Error::new(Code::Corrupt, message, "Mend each as its finding says, then check again."))
    }
}

fn describe(page: &mut Page, health: &Health, hooks: &Hooks) {
    for finding in &health.findings {
        page.text(STRONG, &finding.part).line(PLAIN, format_args!(": {}", finding.message));
        page.line(PLAIN, format_args!("  {}", finding.hint));
        if let Some(command) = &finding.command {
            page.line(STRONG, format_args!("  $ {command}"));
        }
    }
    hooks.describe(page);
    let verdict = if health.findings.is_empty() && hooks.are_well() { " All is well." } else { "" };
    let (sessions, steps) = (count(health.session_count, "session"), count(health.step_count, "step"));
    page.line(PLAIN, format_args!("Checked {sessions} and {steps}.{verdict}"));
}
