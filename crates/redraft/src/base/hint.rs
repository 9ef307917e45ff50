//! What to do about an error. The engine knows no front end, so what depends on one is a value.

use redraft_policy::Rule;

/// A next step that each front end words in its own terms.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Remedy {
    /// Have the request approved.
    Approve,
    /// Repeat a lazy edit with one of its readings.
    ChooseReading,
    /// Make this change in `redraft.toml`, which no agent may write.
    ChangePolicy(String),
    /// Choose a side for each conflict.
    Resolve,
    /// Save what is in the way, and restore the file whole.
    Force,
    /// Name the branch to land on.
    NameBranch,
    /// Land without the commit hooks.
    SkipHooks,
    /// Replace every match.
    ReplaceAll,
    /// Delete a directory with all that is in it.
    DeleteAll,
    /// Look at the session's steps.
    ListSteps,
    /// Look at the sessions that exist.
    ListSessions,
    /// Look at the comments.
    ListComments,
    /// Bring back what was undone.
    Redo,
    /// Take back a step by its number.
    Revert,
    /// Record what is on disk.
    Checkpoint,
    /// Have the damage looked at.
    Doctor,
    /// Close the session of this name.
    DropSession(String),
    /// Go on with the session of this name.
    SwitchSession(String),
    /// Publish under another name.
    PublishAs,
    /// Work in another folder.
    ChooseFolder,
}

impl Remedy {
    /// For a program that calls the library, by names that Rust and Python share.
    pub fn for_library(&self) -> String {
        match self {
            Self::ChooseReading => {
                "Or repeat the same edit with the id of one of the error's `readings` as its `reading`."
            }
            Self::Approve => "Ask the user, and if they agree, repeat the call through `with_approval`.",
            Self::ChangePolicy(change) => return format!("The user can {change} in redraft.toml."),
            Self::Resolve => "The `resolve` option chooses a side for each of the error's `conflicts`.",
            Self::Force => "With the `force` option, the present content is saved and the file is restored whole.",
            Self::NameBranch => "Name the branch to land on with the `branch` option.",
            Self::SkipHooks => "The `no_verify` option skips the hook.",
            Self::ReplaceAll => "`replace_all` replaces every match.",
            Self::DeleteAll => "A transaction's `delete_all` deletes it with all that is in it.",
            Self::ListSteps => "The session's `log` lists its steps.",
            Self::ListSessions => "The workspace's `sessions` lists those that exist.",
            Self::ListComments => "List the comments to see their numbers.",
            Self::Redo => "`redo` brings back what was undone.",
            Self::Revert => "`revert` takes back any step.",
            Self::Checkpoint => "Then `checkpoint` records it.",
            Self::Doctor => "The user can have Redraft's doctor say what is damaged and how to mend it.",
            Self::DropSession(name) => return format!("To give session {name} up, `discard` it."),
            Self::SwitchSession(name) => return format!("To go on with session {name}, `switch` to it."),
            Self::PublishAs => "Publish it under another name.",
            Self::ChooseFolder => "Open a project's folder instead.",
        }
        .into()
    }
}

impl From<redraft_store::Remedy> for Remedy {
    fn from(remedy: redraft_store::Remedy) -> Self {
        match remedy {
            redraft_store::Remedy::Doctor => Self::Doctor,
            redraft_store::Remedy::SkipHooks => Self::SkipHooks,
            redraft_store::Remedy::ChooseFolder => Self::ChooseFolder,
        }
    }
}

/// Advice that suits every caller, and the remedies that follow it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Hint {
    pub advice: String,
    pub remedies: Vec<Remedy>,
}

impl Hint {
    pub fn word(&self, word: impl Fn(&Remedy) -> String) -> String {
        let sentences = std::iter::once(self.advice.clone()).chain(self.remedies.iter().map(word));
        sentences.filter(|sentence| !sentence.is_empty()).collect::<Vec<_>>().join(" ")
    }

    /// For a refusal by `rule`.
    pub fn of(rule: Rule) -> Self {
        let change = |change: &str| Remedy::ChangePolicy(change.into());
        let (advice, remedies) = match rule {
            Rule::Containment => {
                ("Use a path inside the workspace. Links are followed, so check where they lead.", vec![])
            }
            Rule::Protected => ("No setting lifts this rule. A person can change the file by hand.", vec![]),
            Rule::Excluded => {
                ("Change the source that it comes from.", vec![change("list the path under paths.allow")])
            }
            Rule::Binary => {
                ("Write, move or delete it whole. If it is UTF-16 text, save it with a byte-order mark.", vec![])
            }
            Rule::Deny => ("Use another path.", vec![change("change paths.deny")]),
            Rule::Ask | Rule::Approval | Rule::Content { asks: true } => ("", vec![Remedy::Approve]),
            Rule::Content { asks: false } => ("Change it so that it meets the rule.", vec![]),
            Rule::Hook => ("It can run any command, so read it first.", vec![Remedy::Approve]),
            Rule::Secret | Rule::Credential => {
                ("", vec![Remedy::Approve, change("list a path that holds no real secret under paths.not_secret")])
            }
            Rule::Limit(name @ super::policy::FILE_BYTES) => {
                ("Make the file smaller, or leave it out.", vec![change(&format!("raise {name}"))])
            }
            Rule::Limit(name) => ("Work on a smaller part.", vec![change(&format!("raise {name}"))]),
        };
        Self { advice: advice.into(), remedies }
    }
}
