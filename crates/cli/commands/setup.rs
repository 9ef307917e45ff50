use redraft::Result;
use redraft_agent::hooks::{
    Harness,
    setup::{Audience, Plan},
};
use serde_json::json;

use crate::{
    context::Context,
    render::{FAINT, PLAIN, dry_run_json},
};

/// Add Redraft's hooks to a harness's config
///
/// The harness's own edit and shell tools then get the policy, history and undo. The rest of the file stays as it is.
#[derive(clap::Args)]
#[command(after_help = "Example:
  redraft setup claude-code")]
pub struct Setup {
    /// The harness to set up
    #[arg(value_parser = super::hook::harness_parser())]
    harness: Harness,
    /// Only for this clone, in a file that Git ignores
    #[arg(long, conflicts_with = "user")]
    local: bool,
    /// For you, in every Git repository and its subfolders
    #[arg(long)]
    user: bool,
    /// Take the hooks out again
    #[arg(long)]
    remove: bool,
}

impl Setup {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        let audience = if self.user {
            Audience::User
        } else if self.local {
            Audience::Local
        } else {
            Audience::Project
        };
        let (workspace, dry_run) = (context.workspace()?, context.global.dry_run);
        let plan = Plan::new(self.harness, &workspace, audience, self.remove)?;
        if !dry_run {
            plan.apply()?;
        }
        let file = self.harness.config_for(audience).display().to_string();
        let place =
            if self.user { String::new() } else { crate::hooks::place_to_start(context, self.harness, &workspace) };
        let mut result = json!({"harness": self.harness.name(), "path": file, "changed": plan.changes()});
        if dry_run {
            result["content"] = json!(plan.after);
        }
        if !self.remove && !crate::hooks::is_on_path() {
            let warning = "redraft is not on PATH, so the hooks cannot run until it is";
            result["warnings"] = json!([warning]);
            if !context.output.is_json() {
                context.output.warn(vec![warning.into()]);
            }
        }
        let what = match (self.remove, plan.changes(), dry_run) {
            (false, false, _) => "Redraft's hooks are already in",
            (false, true, false) => "Added Redraft's hooks to",
            (false, true, true) => "Would add Redraft's hooks to",
            (true, false, _) => "Redraft has no hooks in",
            (true, true, false) => "Removed Redraft's hooks from",
            (true, true, true) => "Would remove Redraft's hooks from",
        };
        context.output.result(
            || dry_run_json(&result, dry_run),
            |page| {
                page.line(PLAIN, format_args!("{what} {file}"));
                if plan.changes() && dry_run {
                    plan.after
                        .iter()
                        .flat_map(|text| text.lines())
                        .for_each(|line| _ = page.line(FAINT, format_args!("{line}")));
                } else if !self.remove && !dry_run {
                    page.line(
                        PLAIN,
                        format_args!("Start {} anew{place}{}.", self.harness.title(), self.harness.trust()),
                    );
                }
            },
        )
    }
}
