//! Judges what a command has already done.

use redraft_policy::{Access, Rule};
use redraft_store::Flag;

use crate::{
    base::{Result, approval::Exposure, some_of},
    history::moves::Removed,
    plan::{PlannedChange, PolicyGate, Questions},
};

const NAMED: usize = 10;

fn check(gate: &PolicyGate, change: &PlannedChange) -> Result<()> {
    let PlannedChange { path, before, after, source, .. } = change;
    gate.check(path, if after.is_absent() { Access::Remove } else { Access::Write })?;
    let known = || Ok(source.iter().map(|it| &it.1).chain([before]).map(|node| node.bytes().into()).collect());
    gate.check_credential(path, Exposure::Added, gate.new_credential(path, after.bytes(), known)?)?;
    gate.check_content(change, Questions::Open)?;
    gate.check_change(path, before, after, Questions::Open)
}

/// The rules by which the policy would have refused these changes, and the warnings that say so.
pub(super) fn judge(gate: &PolicyGate, changes: &[PlannedChange]) -> Result<(Vec<Flag>, Vec<String>)> {
    let files = || changes.iter().filter(|change| change.before.content().or(change.after.content()).is_some());
    let removed: Vec<_> =
        files().filter(|it| it.after.is_absent()).map(|it| (it.path.clone(), it.before.clone())).collect();
    let (removed, mut flags, mut reasons) = (Removed::new(&removed), Vec::new(), Vec::new());
    for change in files() {
        let mut verdict = check(gate, change);
        // A move adds nothing.
        if let Some(source) =
            (verdict.is_err() && change.before.is_absent()).then(|| removed.edited_into(&change.after)).flatten()
        {
            verdict = check(gate, &PlannedChange { source: Some(source.clone()), ..change.clone() });
        }
        let Err(error) = verdict else { continue };
        let rule = error.rule().ok_or_else(|| error.clone())?;
        reasons.extend((rule == Rule::Content { asks: false }.name()).then(|| error.message().to_owned()));
        flags.push(Flag { path: change.path.clone(), rule: rule.into() });
    }
    let flagged = flags.iter().map(|flag| format!("{} (rule: {})", gate.repo().show(&flag.path), flag.rule));
    let summary =
        (!flags.is_empty()).then(|| format!("the policy would have refused the change to {}", some_of(flagged, NAMED)));
    Ok((flags, summary.into_iter().chain(reasons.into_iter().take(NAMED)).collect()))
}
