//! Finds damage in what is stored, and secrets that Git should not have.

use std::collections::BTreeMap;

use redraft_store::{Content, Node, Oid, Privacy, Reader};
use serde::Serialize;

use super::copies::judged_steps;
use crate::{
    base::{Call, Result, some_of},
    history::{StoredSession, trail::trails},
    plan::{PolicyGate, PrivacyJudge},
};

/// What the doctor looked at and found.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Health {
    /// How many sessions it checked.
    pub session_count: u64,
    /// How many steps it checked.
    pub step_count: u64,
    /// What is wrong. All is well if this is empty.
    pub findings: Vec<Finding>,
}

/// Something that is wrong, and how to mend it. It never holds a file's content.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Where it is: `journal`, `state`, `ref`, `step_log`, `object`, `private_store`, `lock` or `secret`. More may be added.
    pub part: String,
    /// What is wrong.
    pub message: String,
    /// How to mend it.
    pub hint: String,
    /// A POSIX shell command, to run in the work tree, that does as the hint says. Read the hint first.
    pub command: Option<String>,
}

pub(crate) fn check(call: &Call) -> Result<Health> {
    let checked = call.store().check(call.warnings())?;
    let findings = checked.problems.into_iter().map(|problem| Finding {
        part: problem.part.into(),
        message: problem.message,
        hint: problem.hint,
        command: problem.command,
    });
    let mut findings: Vec<_> = findings.collect();
    // Damaged steps cannot be read.
    if findings.is_empty() && call.store().has_repository() {
        let (reader, gate) = (call.read()?, PolicyGate::lenient(call)?);
        for name in call.store().session_names(reader.git())? {
            let stored = StoredSession::load(call.store(), reader.git(), &name)?;
            // A session that was dropped for its damage has no steps to read.
            let stored = stored.filter(|stored| stored.all_steps(&reader).is_ok());
            findings.extend(stored.map(|stored| secrets(&reader, &gate, &stored)).transpose()?.flatten());
        }
    }
    Ok(Health { session_count: checked.sessions, step_count: checked.steps, findings })
}

/// The private content, by today's rules, that a session's commits hold and that nobody has committed.
fn secrets(reader: &Reader<'_>, gate: &PolicyGate, stored: &StoredSession) -> Result<Option<Finding>> {
    let (git, steps) = (reader.git(), judged_steps(reader, gate, stored)?);
    // Nothing of Redraft's keeps a squash's commit, which may have been amended and pruned.
    let trees = [stored.record.base, stored.record.landed.filter(|id| git.has(*id)), git.head()?.commit];
    let (mut judge, mut found) = (PrivacyJudge::against(gate, git, trees.into())?, BTreeMap::new());
    let trees = trees.map(|commit| git.tree_of(commit)).into_iter().collect::<redraft_store::Result<Vec<_>>>()?;
    let trails = trails(&steps, |_| true);
    trails
        .iter()
        .filter(|it| it.first().from != it.last().path)
        .try_for_each(|it| judge.expect(it.first().from, &Node::Absent))?;
    for trail in &trails {
        let mut was_private = false;
        for link in &trail.links {
            was_private |= link.from != link.path
                && gate.as_stored(link.step, link.from, link.before).is_some_and(|why| why != Privacy::Credential);
            let Some(blob) = link.after.content().and_then(Content::blob) else { continue };
            let has = |tree: &Oid| git.entry(*tree, link.path).is_ok_and(|entry| entry.content() == Some(&blob));
            let is_private = was_private
                || gate.as_stored(link.step, link.path, link.after).is_some()
                || matches!(judge.clear(link.path, &reader.load(link.after)?)?, Err(Privacy::Credential));
            if is_private && !trees.iter().any(has) {
                found.entry(link.path).or_insert(link.step.number);
            }
        }
    }
    let (name, files) =
        (&stored.name, found.iter().map(|(path, step)| format!("{} (step {step})", gate.repo().show(path))));
    let drop = if stored.record.closed.is_none() { format!("redraft session drop {name} && ") } else { String::new() };
    Ok((!found.is_empty()).then(|| Finding {
        part: "secret".into(),
        message: format!("the branch of session {name} holds private content: {}", some_of(files, 20)),
        hint: "A squash, a publish and an export leave it out, but `git push --mirror` sends it. If it was ever pushed, change \
               those passwords, and delete the session's ref on the remote. To remove it here, first squash the work that you \
               want to keep. The command then forgets every closed session, and changes no file."
            .into(),
        command: Some(format!("{drop}redraft gc --keep-days 0 && git{} gc --prune=now", if git.layout().is_plain_folder() { " --git-dir=.redraft" } else { "" })),
    }))
}
