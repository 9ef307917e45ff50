//! The tool sets: each a table over the library's operations.
//!
//! A tool is the type of its arguments. The type's comments are what the model reads, and `docs/tools.md` too.

mod anthropic;
mod codex;
mod comments;
mod files;
mod history;
mod kedi;
mod kortix;
pub(crate) mod reading;
mod schema;
mod search;
mod summary;

use std::path::{Path, PathBuf};

use redraft::{Code, Error, Result, Session, Transaction, report::Outcome, unstable};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Definition, Profile, Risk, ToolSet, Toolbox};

const DEFAULT: &[Tool] = &[
    Tool::of::<kortix::CreateFile>(),
    Tool::of::<kortix::ReadFile>(),
    Tool::of::<kortix::EditFile>(),
    Tool::of::<kortix::StrReplace>(),
    Tool::of::<kortix::FullFileRewrite>(),
    Tool::of::<kortix::DeleteFile>(),
    Tool::of::<files::ExportToPdf>(),
    Tool::of::<codex::ApplyPatch>(),
    Tool::of::<files::ListDirectory>(),
    Tool::of::<search::SearchFiles>(),
    Tool::of::<search::FindFiles>(),
    Tool::of::<files::MoveFile>(),
    Tool::of::<history::Undo>(),
    Tool::of::<history::Redo>(),
    Tool::of::<history::Rollback>(),
    Tool::of::<history::Revert>(),
    Tool::of::<history::Log>(),
    Tool::of::<history::Diff>(),
    Tool::of::<history::Squash>(),
    Tool::of::<comments::ListComments>(),
    Tool::of::<comments::ResolveComment>(),
];

const KORTIX: &[Tool] = &[
    Tool::of::<kortix::CreateFile>(),
    Tool::of::<kortix::ReadFile>(),
    Tool::of::<kortix::EditFile>(),
    Tool::of::<kortix::StrReplace>(),
    Tool::of::<kortix::FullFileRewrite>(),
    Tool::of::<kortix::DeleteFile>(),
    Tool::of::<files::ExportToPdf>(),
];

const KEDI: &[Tool] = &[
    Tool::of::<kedi::ReadTextFile>(),
    Tool::of::<kedi::PathExists>(),
    Tool::of::<kedi::ListDirectory>(),
    Tool::of::<kedi::GetFileInfo>(),
    Tool::of::<kedi::WriteTextFile>(),
    Tool::of::<kedi::ApplyPatch>(),
    Tool::of::<kedi::CreateDirectory>(),
    Tool::of::<kedi::RemoveFile>(),
    Tool::of::<kedi::RemoveDirectory>(),
];

impl ToolSet {
    pub(crate) fn tools(self, profile: Profile) -> impl Iterator<Item = &'static Tool> {
        let table = match (self, profile) {
            (Self::Default, _) => DEFAULT,
            (Self::Kortix, _) => KORTIX,
            (Self::Kedi, _) => KEDI,
            (Self::Anthropic, Profile::ReadOnlyFs) => const { &[Tool::of::<anthropic::Viewer>()] },
            (Self::Anthropic, Profile::Filesystem) => const { &[Tool::of::<anthropic::Editor>()] },
            (Self::Codex, _) => const { &[Tool::of::<codex::ApplyPatch>()] },
        };
        table.iter().filter(move |tool| profile == Profile::Filesystem || tool.effect == Effect::Reads)
    }
}

impl Toolbox {
    pub(crate) fn tools(&self) -> impl Iterator<Item = &'static Tool> {
        let is_chosen = |tool: &&Tool| self.only.as_ref().is_none_or(|only| only.contains(&tool.name));
        self.set.tools(self.profile).filter(is_chosen)
    }

    pub(crate) fn find(&self, name: &str) -> Result<&'static Tool> {
        let wanted = if name == anthropic::OLDER_NAME { anthropic::NAME } else { name };
        self.tools().find(|tool| tool.name == wanted).ok_or_else(|| {
            let (set, offered) = (self.set.name(), self.profile.name());
            let (name, among) = (format!("{name:.100}"), if self.only.is_some() { "on offer from" } else { "in" });
            let message = format!("there is no tool {name:?} {among} the set {set} with the profile {offered}");
            match self.tools().map(|tool| tool.name).collect::<Vec<_>>().join(", ").as_str() {
                "" => invalid(message, "Ask the user for another set or profile."),
                names => invalid(message, &format!("The tools are {names}.")),
            }
        })
    }
}

fn invalid(message: impl Into<String>, hint: &str) -> Error {
    Error::new(Code::InvalidInput, message, hint)
}

/// What a tool plans its call with.
pub(crate) struct Context<'a> {
    pub toolbox: &'a Toolbox,
    pub transaction: Transaction,
    /// Approved if this call is.
    pub session: Session,
    pub set: ToolSet,
    pub is_batch: bool,
    /// The step of a tool that works outside the transaction.
    pub outcome: Option<Outcome>,
}

impl Context<'_> {
    /// The path that a tool's argument stands for. Kortix's prompts call the root `/workspace`.
    fn path(&self, argument: &str) -> PathBuf {
        let (root, path) = (self.session.workspace().root(), Path::new(argument));
        let is_alias = match self.set {
            ToolSet::Kortix => !path.starts_with(root),
            ToolSet::Default => !root.starts_with("/workspace"),
            _ => false,
        };
        let rest = argument.strip_prefix("/workspace").filter(|_| is_alias && path.starts_with("/workspace"));
        rest.map_or_else(|| path.into(), |rest| root.join(rest.trim_start_matches('/')))
    }

    /// The name that results give to `path`.
    fn name(&mut self, path: &Path) -> Result<String> {
        unstable::locate(&mut self.transaction, path)
    }

    /// The session, for a tool that works on its history and so cannot share a step.
    fn alone(&self) -> Result<&Session> {
        if self.is_batch {
            return Err(invalid("history cannot be used in a batch", "Make that call on its own."));
        }
        Ok(&self.session)
    }
}

/// Words a call's result once its step, if any, is written.
pub(crate) type Wording = Box<dyn FnOnce(Option<&Outcome>) -> Value>;

fn ready(output: impl Into<Value>) -> Result<Wording> {
    let output = output.into();
    Ok(Box::new(|_| output))
}

/// What a tool does to the workspace.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Reads,
    /// It replaces nothing, and a repeat does no more.
    Adds,
    /// It may replace or remove, and a repeat does no more.
    Sets,
    /// A repeat may change the files again.
    Edits,
    /// It moves one of the user's branches.
    Lands,
}

/// A tool, as the type of its arguments.
pub(crate) trait Arguments: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const EFFECT: Effect;
    const OPEN_WORLD: bool = false;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording>;
}

pub(crate) struct Tool {
    pub name: &'static str,
    effect: Effect,
    open_world: bool,
    describe: fn() -> (String, Value),
    pub plan: fn(&mut Context<'_>, &Value) -> Result<Wording>,
}

impl Tool {
    const fn of<A: Arguments>() -> Self {
        Self {
            name: A::NAME,
            effect: A::EFFECT,
            open_world: A::OPEN_WORLD,
            describe: schema::describe::<A>,
            plan: |context, arguments| schema::parse::<A>(arguments)?.plan(context),
        }
    }

    pub fn risk(&self) -> Risk {
        match self.effect {
            Effect::Reads => Risk::ReadOnly,
            Effect::Adds | Effect::Sets | Effect::Edits => Risk::Mutating,
            Effect::Lands => Risk::Sensitive,
        }
    }

    pub fn definition(&self) -> Definition {
        let (description, schema) = (self.describe)();
        Definition {
            name: self.name.into(),
            description,
            schema,
            risk: self.risk(),
            destructive: !matches!(self.effect, Effect::Reads | Effect::Adds),
            idempotent: !matches!(self.effect, Effect::Edits | Effect::Lands),
            open_world: self.open_world,
            strict: false,
        }
    }
}
