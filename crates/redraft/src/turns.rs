//! The turn that a harness's session is in, and the prompt that began it. Prompts stay out of the commits.

use redraft_store::{RepoPath, Version};

use crate::{Result, Session, Workspace, plan::PolicyGate};

const PROMPT_CHARS: usize = 4000;

fn current_file(session: &Session) -> Result<String> {
    Ok(turn_file(&session.name_to_write(None)?))
}

fn turn_file(session: &str) -> String {
    format!("turns/{session}")
}

fn prompt_file(turn: &str) -> String {
    format!("prompts/{}", Version::name_for(turn.as_bytes()))
}

/// Begins a turn, after recording what the last one left unfinished. Gives its id.
pub fn start_turn(session: &Session, prompt: &str) -> Result<String> {
    session.finish_abandoned(crate::observe::Calls::AreOver)?;
    let (store, turn) = (session.workspace.store(), format!("{:012x}", fastrand::u64(..) >> 16));
    crate::unstable::make_state(&session.workspace)?;
    store.remember(&current_file(session)?, &turn);
    let has_credential = PolicyGate::lenient(session)?.holds_credential(&RepoPath::default(), prompt.as_bytes())?;
    let kept = if has_credential { "(This prompt held a credential, and was not kept.)" } else { prompt };
    store.remember(&prompt_file(&turn), &kept.chars().take(PROMPT_CHARS).collect::<String>());
    Ok(turn)
}

/// A handle whose steps belong to the turn that was begun last, if any.
pub fn in_current_turn(session: &Session) -> Result<Session> {
    let turn: Option<String> = session.workspace.store().recall(&current_file(session)?);
    Ok(turn.map_or_else(|| session.clone(), |turn| session.with_turn(&turn)))
}

/// The prompt that began a turn.
pub fn prompt_of(workspace: &Workspace, turn: &str) -> Option<String> {
    workspace.store().recall(&prompt_file(turn))
}

fn open_file(session: &Session) -> Result<String> {
    Ok(format!("open-turns/{}", session.name_to_write(None)?))
}

/// Notes what the harness knows the running turn by or, with no `key`, that the turn has ended.
pub fn mark_turn(session: &Session, key: Option<&str>) -> Result<()> {
    let store = session.workspace.store();
    if store.has_state() {
        store.remember(&open_file(session)?, &key);
    }
    Ok(())
}

/// Whether the turn marked with `key` is still running, so that its prompt is only being repeated.
pub fn is_in_turn(session: &Session, key: &str) -> Result<bool> {
    Ok(session.workspace.store().recall::<Option<String>>(&open_file(session)?).flatten().as_deref() == Some(key))
}

/// Whether the session is in a turn that none of `steps` belongs to.
pub(crate) fn skips_latest(session: &Session, name: &str, steps: &[redraft_store::Step]) -> bool {
    let latest: Option<String> = session.workspace.store().recall(&turn_file(name));
    latest.is_some() && steps.iter().all(|step| step.turn != latest)
}
