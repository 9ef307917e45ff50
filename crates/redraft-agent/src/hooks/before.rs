//! Judges a call, and saves what it may change.

use std::{
    error::Error as _,
    io,
    path::{Path, PathBuf},
};

use redraft::{
    Code, Error, Result, Session,
    unstable::{
        conversations::Activity,
        observe::{self, Beginning, Edit, Named, Scope, Unsaved},
        printable,
    },
};

use super::{
    Action, Harness, Hook, HookReply, ToolCall, asked,
    places::reached,
    shell::{Removal, Script},
};
use crate::hints::for_model;

const PATHS_NAMED: usize = 5;

pub(super) fn deny(harness: Harness, error: &Error) -> HookReply {
    let title = harness.title();
    let hint = match error.code() {
        Code::OutsideWorkspace => format!(
            "Use a path inside the workspace. To allow others, the user can add their folder in {title}'s settings, or \
             start {title} with REDRAFT_WORKSPACE_POLICY=none."
        ),
        Code::ApprovalRequired => format!(
            "A hook cannot ask for approval in {title}. The user can do it by hand, or list the path in \
             redraft.toml under paths.not_secret or paths.allow."
        ),
        _ => for_model(error.clone()).hint().into(),
    };
    HookReply::Deny(format!("Redraft stopped this call: {}. {hint}", error.message()))
}

fn is_disk_full(error: &Error) -> bool {
    let kinds = std::iter::successors(error.source(), |cause| (*cause).source())
        .filter_map(|it| it.downcast_ref::<io::Error>());
    kinds.map(io::Error::kind).any(|kind| matches!(kind, io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded))
}

/// Whether a removal is sure to take what has no copy. What tools generate counts only for a removal that names nothing.
fn takes(removal: &Removal, unsaved: &Unsaved) -> bool {
    match removal {
        Removal::Path(path) if unsaved.is_generated || path.is_symlink() || !path.exists() => false,
        Removal::Path(path) => unsaved.path.starts_with(reached(path)),
        Removal::Nested(places) => unsaved.is_nested && places.iter().any(|it| unsaved.path.starts_with(reached(it))),
        Removal::Ignored(places, has_folders) => {
            unsaved.is_ignored
                && (*has_folders || !unsaved.path.is_dir())
                && places.iter().any(|it| unsaved.path.starts_with(reached(it)))
        }
    }
}

impl Hook<'_> {
    pub(super) fn before(&self, call: ToolCall) -> Result<HookReply> {
        let result = match &call.action {
            Action::Reads(path) => return self.before_read(path),
            // The server goes by the conversation that has called last.
            Action::CallsRedraft => {
                return self.here.enter(Activity::GoesOn).map(|_| HookReply::QUIET).or(Ok(HookReply::QUIET));
            }
            Action::Runs { script, .. } if script.approves() => {
                return Ok(HookReply::Deny(
                    "Redraft stopped this call: only the user may pass --approve. Ask them to run it.".into(),
                ));
            }
            Action::Runs { script, dir, .. } if script.only_reads() => {
                let files: Vec<_> = script.paths(dir).into_iter().filter(|path| path.is_file()).collect();
                (!files.is_empty()).then(|| self.here.session().map(|session| observe::note_reads(&session, &files)));
                return Ok(HookReply::QUIET);
            }
            Action::Runs { line, script, dir } => self.before_command(&call, line, script, dir),
            Action::Edits(files) => self.before_edits(&call, files),
        };
        match (result, &call.action) {
            (Err(error), Action::Runs { script, dir, .. }) if is_disk_full(&error) => {
                let is_harmless =
                    script.only_removes(dir).map(|paths| observe::is_expendable(&self.here.session()?, &paths));
                Ok(if is_harmless.transpose()? == Some(true) { HookReply::QUIET } else { self.on_full_disk() })
            }
            (Err(error), _) if is_disk_full(&error) => Ok(self.on_full_disk()),
            (result, _) => result,
        }
    }

    fn on_full_disk(&self) -> HookReply {
        self.ask(
            "the disk is full, so this call could not be undone",
            "Commands that only read still pass, and so does `rm` of ignored or committed files.",
        )
    }

    fn ask(&self, doubt: &str, hint: &str) -> HookReply {
        match self.harness.can_ask() {
            true => HookReply::Ask(format!("Redraft: {doubt}")),
            false => HookReply::Deny(format!("Redraft stopped this call: {doubt}. {hint}")),
        }
    }

    /// The question that `check` raises, if it does and the harness can ask.
    fn question(&self, session: &Session, check: impl Fn(&Session) -> Result<()>) -> Result<Option<String>> {
        // A question is no refusal, so the first check leaves no note.
        match check(&session.with_dry_run()) {
            // Approval must not hide a rule that it does not lift.
            Err(error) if error.code() == Code::ApprovalRequired && self.harness.can_ask() => {
                check(&session.with_approval()).map(|()| Some(error.message().into()))
            }
            Err(_) => check(session).map(|()| None),
            Ok(()) => Ok(None),
        }
    }

    fn before_read(&self, path: &Path) -> Result<HookReply> {
        let session = self.here.session()?;
        let question = self.question(&session, |session| observe::check_read(session, path))?;
        observe::note_reads(&session, &[path.into()]);
        Ok(question.map_or(HookReply::QUIET, |question| HookReply::Ask(format!("Redraft: {question}"))))
    }

    /// Those of a tool's files that are Redraft's to judge and record.
    pub(super) fn in_project<'f>(&self, files: &'f [Named]) -> Vec<&'f Named> {
        files.iter().filter(|file| !self.harness.may_write(&file.path, self.here.workspace.root())).collect()
    }

    pub(super) fn scope(&self, files: &[&Named]) -> Scope {
        // Gemini CLI looks for a file whose path ends so.
        let is_lost =
            |it: &&Named| matches!(&it.edit, Some(Edit::Replace(pairs)) if !pairs[0].0.is_empty()) && !it.path.exists();
        match self.harness == Harness::Gemini && files.iter().any(is_lost) {
            true => Scope::Tree,
            false => Scope::Files(files.iter().map(|file| file.path.clone()).collect()),
        }
    }

    fn before_edits(&self, call: &ToolCall, files: &[Named]) -> Result<HookReply> {
        let (files, mut questions) = (self.in_project(files), Vec::new());
        if files.is_empty() {
            return Ok(HookReply::QUIET);
        }
        let session = self.here.session()?.with_tool(&call.tool);
        for file in &files {
            questions.extend(self.question(&observe::in_current_turn(&session)?, |it| {
                observe::check(it, &file.path, file.added.as_deref())
            })?);
        }
        let id = if questions.is_empty() { call.id.clone() } else { asked(&call.id) };
        let added = files.iter().filter_map(|file| file.added.as_deref()).collect::<Vec<_>>().join("\n");
        let beginning = Beginning { announced: Some(&added), ..Beginning::default() };
        observe::begin(&self.session_for(&self.here, call)?, &id, &self.scope(&files), beginning)?;
        Ok(match questions.is_empty() {
            true => HookReply::Tell(self.message(Vec::new()), String::new()),
            false => HookReply::Ask(format!("Redraft: {}", questions.join("; "))),
        })
    }

    fn before_command(&self, call: &ToolCall, line: &str, script: &Script, dir: &Path) -> Result<HookReply> {
        let (removals, mut lost) = (script.removals(dir), Vec::new());
        let doomed: Vec<_> = removals.iter().flat_map(Removal::places).map(|it| reached(it)).collect();
        let beginning = Beginning { description: line, doomed: &doomed, ..Beginning::default() };
        let places = || [&self.here].into_iter().chain(&self.visited);
        for conversation in places() {
            let unsaved = observe::begin(&self.session_for(conversation, call)?, &call.id, &Scope::Tree, beginning)?;
            lost.extend(
                unsaved.into_iter().filter(|it| removals.iter().any(|removal| takes(removal, it))).map(|it| it.path),
            );
            let history = conversation.workspace.root().join(".git");
            lost.extend((history.is_dir() && doomed.contains(&history)).then_some(history));
        }
        if lost.is_empty() {
            return Ok(HookReply::Tell(self.message(Vec::new()), String::new()));
        }
        if !self.harness.can_ask() {
            places().try_for_each(|it| observe::call_off(&it.session()?, &call.id))?;
        }
        let name = |it: &PathBuf| {
            printable(it.strip_prefix(self.here.workspace.root()).unwrap_or(it).as_os_str().as_encoded_bytes())
        };
        let (names, more) = (
            lost.iter().take(PATHS_NAMED).map(name).collect::<Vec<_>>().join(", "),
            if lost.len() > PATHS_NAMED { " and more" } else { "" },
        );
        Ok(self.ask(
            &format!("this deletes {names}{more}, of which no copy can be saved"),
            "Leave that out, or ask the user to run it.",
        ))
    }
}
