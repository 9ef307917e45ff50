//! Keeps a session from running its own code by way of Git's hooks.

use redraft_policy::{Rule, Violation};
use redraft_store::{Hooks, RepoPath};

use super::survey::Survey;
use crate::{
    base::Result,
    history::{Chain, Selection, StoredSession},
    plan::PolicyGate,
};

/// Asks for approval if `hooks` would run a file that a session has written and nobody has committed. Those that are
/// `landing` are about to be written where the hooks run.
pub(super) fn check_written(
    survey: &Survey<'_>,
    gate: &PolicyGate,
    hooks: &Hooks<'_>,
    chains: &[Chain<'_>],
    landing: &[&RepoPath],
) -> Result<()> {
    let (reader, used) = (survey.loader.reader, hooks.files_used());
    let ask = |path: &RepoPath| {
        let reason = "would be run by a Git hook, and needs approval since an agent has written it";
        gate.judge(path, Err(Violation::new(Rule::Hook, reason)))
    };
    let is_uncommitted = |path: &RepoPath| -> Result<bool> {
        let committed = survey.loader.load(path, &survey.entry(survey.head()?, path)?.into())?;
        Ok(survey.read(path)?.content().is_some_and(|now| Some(now) != committed.content()))
    };
    landing.iter().filter(|path| used.will_include(path)).try_for_each(|path| ask(path))?;
    let Some(tree) = &survey.tree else { return Ok(()) };
    for chain in chains.iter().filter(|chain| used.includes(&tree.top.join(chain.path().to_path()))) {
        let ([old, new], _) = chain.sides(Selection::ALL)?;
        let is_changed = old.content() != new.content() && is_uncommitted(chain.path())?
            || old.content() == new.content() && old != new;
        if new.content().is_some() && (is_changed || chain.own_name().is_some()) {
            ask(chain.path())?;
        }
    }
    // Another session in this work tree may have done it.
    let mut changed = Vec::new();
    for path in used.scripts().map(|file| RepoPath::new(&tree.top, file)).filter(|path| gate.check_place(path).is_ok())
    {
        changed.extend(is_uncommitted(&path)?.then(|| survey.read(&path).map(|now| (path, now))).transpose()?);
    }
    for name in if changed.is_empty() { Vec::new() } else { reader.store().session_names(reader.git())? } {
        let Some(other) = StoredSession::load(reader.store(), reader.git(), &name)? else { continue };
        for step in other.history(reader)?.take_while(|_| other.record.tree == tree.tree_id()) {
            let step = step?;
            let written =
                step.changes.iter().filter(|_| step.kind == redraft_store::StepKind::Edit && step.claim.is_none());
            let stands = |it: &&redraft_store::Change| {
                changed.iter().any(|(path, now)| it.path == *path && it.after.describes(now))
            };
            written.filter(stands).try_for_each(|change| ask(&change.path))?;
        }
    }
    Ok(())
}
