use indicatif::HumanBytes;
use redraft::{Result, report::Collected, unstable};
use serde_json::json;

use crate::{
    context::Context,
    render::{FAINT, PLAIN, Page, count, dry_run_json, with},
};

/// Free disk space: pack steps, and expire sessions that were closed long ago
///
/// Open sessions keep every step, and your own branches and objects are left alone. It also runs by itself now and
/// then, after a squash or a drop and in an idle MCP server.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  redraft gc
  redraft gc --keep-days 0 --dry-run")]
pub struct Gc {
    /// Expire sessions that were squashed or dropped this long ago [default: gc.keep_days in redraft.toml, or 30]
    #[arg(long, value_name = "DAYS")]
    keep_days: Option<u32>,
}

impl Gc {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        let (workspace, dry_run) = (context.workspace()?, context.global.dry_run);
        let options = self.keep_days.into_iter().fold(redraft::Gc::new().dry_run(dry_run), redraft::Gc::keep_days);
        let (collected, bytes) = (workspace.gc(options)?, unstable::disk_bytes(&workspace).ok());
        let json = || dry_run_json(with(&collected, json!({"disk_bytes": bytes})), dry_run);
        context.output.result(json, |page| {
            describe(page, &collected, dry_run);
            describe_space(page, bytes);
        })
    }
}

fn describe(page: &mut Page, collected: &Collected, dry_run: bool) {
    page.warnings(&collected.warnings);
    let [expire, remove, pack] =
        if dry_run { ["Dry run; this would expire", "remove", "pack"] } else { ["Expired", "removed", "packed"] };
    let sessions = count(collected.expired.len(), "session");
    let (versions, objects) =
        (count(collected.private_removed, "private version"), count(collected.objects_packed, "object"));
    page.line(PLAIN, format_args!("{expire} {sessions}, {remove} {versions} and {pack} {objects}."));
    collected.expired.iter().for_each(|name| _ = page.line(FAINT, format_args!("  {name}")));
}

pub(super) fn describe_space(page: &mut Page, bytes: Option<u64>) {
    if let Some(bytes) = bytes.filter(|bytes| *bytes > 0) {
        page.line(FAINT, format_args!("Redraft uses {} here.", HumanBytes(bytes)));
    }
}
