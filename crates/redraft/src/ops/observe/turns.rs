//! Begins and ends the turns of a harness's session.

use redraft_store::Update;

use super::{Calls, finish_abandoned};
use crate::{
    base::{Call, Result},
    history::{name_to_write, turns},
    ops::{
        committed::{self, Turn},
        copies,
    },
    plan::PolicyGate,
};

const PROMPT_CHARS: usize = 4000;

/// Begins a turn, after recording what the last one left unfinished. Gives its id.
pub(crate) fn start(call: &Call, key: &str, prompt: &str) -> Result<String> {
    finish_abandoned(call, Calls::AreOver)?;
    committed::refresh_after(call, Turn::IsOver);
    let typed = turns::without_attachments(prompt);
    let kept = if copies::quotes_a_secret(&PolicyGate::lenient(call)?, typed) { turns::WITHHELD } else { typed };
    let kept: String = kept.chars().take(PROMPT_CHARS).collect();
    let (locked, mut update) = (call.lock()?, Update::default());
    let turn = turns::put_start(&mut update, &name_to_write(call, None)?, &call.conversation, key, &kept)?;
    locked.commit(update)?;
    Ok(turn)
}

pub(crate) fn end(call: &Call) -> Result<()> {
    let (name, mut update) = (name_to_write(call, None)?, Update::default());
    if turns::running_key(call.store(), &name)?.is_some() {
        turns::put_end(&mut update, &name);
        call.lock()?.commit(update)?;
    }
    committed::refresh_after(call, Turn::IsOver);
    Ok(())
}
