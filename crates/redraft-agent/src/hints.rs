//! Words hints for a model, which has its tools and a user to ask, but no flags and no commands.

use redraft::{
    Error,
    unstable::{self, Remedy},
};

pub(crate) fn for_model(error: Error) -> Error {
    unstable::worded(error, |remedy| {
        match remedy {
            Remedy::ChooseReading => {
                "Or send the same edit again with `reading` set to the id of the one that you mean."
            }
            Remedy::Approve => "Ask the user to approve it, or to do it themselves.",
            Remedy::ChangePolicy(change) => return format!("Only the user can {change} in the policy."),
            Remedy::Resolve => "Only the user can choose a side in a conflict.",
            Remedy::Force => "Only the user can have the file restored whole.",
            Remedy::NameBranch => "Ask the user which branch to land on, and give it as `into`.",
            Remedy::SkipHooks => "Only the user can skip the hook.",
            Remedy::ReplaceAll => "Or, if the tool can, ask it to replace all.",
            Remedy::ListSteps => "The `log` tool lists the steps.",
            Remedy::ListComments => "The `list_comments` tool gives their numbers.",
            Remedy::Redo => "The `redo` tool brings back what was undone.",
            Remedy::Revert => "The `revert` tool takes back any step.",
            Remedy::Checkpoint => "Ask the user to have Redraft record it.",
            Remedy::Doctor => "Tell the user that Redraft's stored data needs checking.",
            Remedy::DropSession(name) => return format!("Only the user can give session {name} up."),
            Remedy::ChooseFolder => "Ask the user to start you in a project's folder.",
            Remedy::DeleteAll | Remedy::ListSessions | Remedy::SwitchSession(_) | Remedy::PublishAs => "",
        }
        .into()
    })
}
