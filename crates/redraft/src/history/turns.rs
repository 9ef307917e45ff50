//! The turn that a harness's session is in, and the prompt that began it. Prompts stay out of the commits.

use redraft_policy::passwords;
use redraft_store::{Store, Update, Version};

use crate::base::Result;

pub(crate) const WITHHELD: &str = "(This prompt held or led to a secret, and was not kept.)";
/// Gemini CLI appends each file that a prompt names with `@`, after this line.
const ATTACHMENTS: &str = "--- Content from referenced files ---";

/// What the person typed.
pub(crate) fn without_attachments(prompt: &str) -> &str {
    prompt.split_once(ATTACHMENTS).map_or(prompt, |(typed, _)| typed.trim_end())
}

fn turn_file(session: &str) -> String {
    format!("turns/{session}")
}

fn key_file(session: &str) -> String {
    format!("open-turns/{session}")
}

fn prompt_file(turn: &str) -> String {
    format!("prompts/{}", Version::name_for(turn.as_bytes()))
}

/// Begins a turn, which the harness knows by `key`, and gives its id.
pub(crate) fn put_start(
    update: &mut Update,
    session: &str,
    conversation: &str,
    key: &str,
    prompt: &str,
) -> Result<String> {
    let turn = format!("{:.12}", format!("{conversation}{:016x}", fastrand::u64(..)));
    update.put_stamped(prompt_file(&turn), &prompt)?;
    update.put_stamped(turn_file(session), &turn)?;
    update.put_stamped(key_file(session), &key)?;
    Ok(turn)
}

pub(crate) fn put_end(update: &mut Update, session: &str) {
    update.remove_json(key_file(session));
}

/// The turn that was begun last.
pub(crate) fn latest(store: &Store, session: &str) -> Result<Option<String>> {
    Ok(store.read_unless_torn(&turn_file(session))?)
}

/// What the harness knows the turn by, unless it has ended.
pub(crate) fn running_key(store: &Store, session: &str) -> Result<Option<String>> {
    Ok(store.read_unless_torn(&key_file(session))?)
}

pub(crate) fn prompt_of(store: &Store, turn: &str) -> Option<String> {
    // Format 1 kept more.
    let prompt: String = store.recall(&prompt_file(turn))?;
    let typed = without_attachments(&prompt);
    Some(if passwords::is_given_in(typed.as_bytes()) { WITHHELD } else { typed }.into())
}

pub(crate) fn withhold_prompt(store: &Store, update: &mut Update, turn: &str) -> Result<()> {
    if store.recall::<String>(&prompt_file(turn)).is_some_and(|prompt| prompt != WITHHELD) {
        update.put_stamped(prompt_file(turn), &WITHHELD)?;
    }
    Ok(())
}
