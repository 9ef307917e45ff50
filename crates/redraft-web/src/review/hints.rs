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
        Remedy::Resolve => "Choose a side for each conflict.",
        Remedy::Force => "Or press “Restore the files whole…”, which first shows all that would go.",
        Remedy::NameBranch => "Name the branch under “Into”.",
        Remedy::SkipHooks => "Or tick “Skip the commit hooks”.",
        Remedy::ListSteps => "The timeline lists the steps.",
        Remedy::ListComments | Remedy::ListSessions => "The page now lists those that there are.",
        Remedy::Revert => "Open a step in the timeline to press “Revert step”.",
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
