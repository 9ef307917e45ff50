//! Words hints with the command line's flags and commands.

use redraft::{
    Error,
    unstable::{self, Remedy},
};

pub fn for_command_line(error: Error) -> Error {
    unstable::worded(error, |remedy| {
        match remedy {
            Remedy::ChooseReading => "Or send the same edit again with --reading and the id of the one that you mean.",
            Remedy::Approve => "Ask the user to approve it (on the command line: --approve sensitive).",
            Remedy::ChangePolicy(change) => return format!("A person can {change} in redraft.toml."),
            Remedy::Resolve => "Choose a side for each conflict (--resolve ID=session|other|both).",
            Remedy::Force => "Or force it (--force), which saves the present content and then restores the file whole.",
            Remedy::NameBranch => "Name the branch to land on (--into BRANCH).",
            Remedy::SkipHooks => "--no-verify skips the hook.",
            Remedy::ReplaceAll => "Or replace every match (--all).",
            Remedy::DeleteAll => "Or delete it with all that is in it (--recursive).",
            Remedy::ListSteps => "`redraft log` shows the steps.",
            Remedy::ListSessions => "`redraft session list` shows those that exist.",
            Remedy::ListComments => "`redraft comments` lists them.",
            Remedy::Redo => "`redraft redo` brings back what was undone.",
            Remedy::Revert => "`redraft revert` works on any step.",
            Remedy::Checkpoint => "Then `redraft checkpoint` records it.",
            Remedy::Doctor => "`redraft doctor` says what is damaged and how to mend it.",
            Remedy::DropSession(name) => return format!("`redraft session drop {name}` gives the session up."),
            Remedy::SwitchSession(name) => return format!("Or go on with it (`redraft session switch {name}`)."),
            Remedy::PublishAs => "Publish it under another name (--as NAME).",
            Remedy::ChooseFolder => "Change to a project's folder, or name one with --root.",
        }
        .into()
    })
}
