//! Words hints with the review page's controls. What it has no control for takes a command.

use redraft::{
    Error,
    unstable::{self, Remedy},
};
use serde_json::{Value, json};

/// An error as the page takes it. `can_force` has it offer the button.
pub(super) fn for_page(error: Error) -> Value {
    let can_force = unstable::remedies(&error).contains(&Remedy::Force);
    let mut shown = json!(unstable::worded(error, word));
    shown["can_force"] = can_force.into();
    shown
}

fn word(remedy: &Remedy) -> String {
    match remedy {
        Remedy::ChangePolicy(change) => return format!("You can {change} in redraft.toml."),
        Remedy::Resolve => "In a terminal, the same command shows each conflict and lets you choose a side.",
        Remedy::Force => "Or save what is there and restore the file whole.",
        Remedy::NameBranch => "Name the branch to land on.",
        Remedy::SkipHooks => "In a terminal, `redraft squash --no-verify` skips the hook.",
        Remedy::ListSteps | Remedy::ListComments | Remedy::ListSessions => "Reload to see those that there are now.",
        Remedy::Revert => "Any step can be reverted from the list of steps.",
        Remedy::Checkpoint => "In a terminal, `redraft checkpoint` records it.",
        Remedy::Doctor => "In a terminal, `redraft doctor` says what is damaged and how to mend it.",
        Remedy::DropSession(name) => {
            return format!("In a terminal, `redraft session drop {name}` gives the session up.");
        }
        Remedy::Approve
        | Remedy::ChooseReading
        | Remedy::DeleteAll
        | Remedy::ReplaceAll
        | Remedy::Redo
        | Remedy::SwitchSession(_)
        | Remedy::PublishAs
        | Remedy::ChooseFolder => "",
    }
    .into()
}
