//! Turns the global flags into a workspace and a session.

use std::path::{Path, PathBuf};

use redraft::{
    Code, Error, Result, Session, Transaction, Workspace,
    report::{Outcome, SessionInfo},
    unstable::{self, Approval, Question, Reply},
};

use crate::{
    arguments::{EditFlags, Global},
    output::Output,
    terminal,
};

const SESSIONS_NAMED: usize = 10;

pub struct Context<'a> {
    pub global: Global,
    pub output: &'a Output,
}

impl<'a> Context<'a> {
    pub fn new(global: Global, output: &'a Output) -> Self {
        Self { global, output }
    }

    /// The absolute form of a path on the command line.
    pub fn path(&self, path: &Path) -> Result<PathBuf> {
        let current = std::env::current_dir().map_err(|error| {
            Error::new(Code::Io, format!("the current directory cannot be read: {error}"), "Change to one that exists.")
        })?;
        Ok(current.join(self.global.directory.as_deref().unwrap_or(Path::new(""))).join(path))
    }

    pub fn workspace(&self) -> Result<Workspace> {
        let workspace = match &self.global.root {
            Some(root) => Workspace::open(self.path(root)?)?,
            None => Workspace::discover(self.path(Path::new("."))?)?,
        };
        self.output.watch(&workspace);
        Ok(workspace)
    }

    pub fn session(&self) -> Result<Session> {
        // An empty variable counts as unset.
        self.session_named(self.global.session.as_deref().filter(|name| !name.is_empty()))
    }

    /// The session to look at, and what is known of it.
    ///
    /// A name that has not started is no error, since a harness sets it before the first edit. But it may be a typo,
    /// which must not read as "no changes".
    pub fn session_to_read(&self) -> Result<(Session, Option<SessionInfo>)> {
        let session = self.session()?;
        let info = session.info()?;
        if let (None, Some(name)) = (&info, self.global.session.as_deref().filter(|name| !name.is_empty())) {
            // Damage to another session is not this command's concern.
            let others = session.workspace().sessions().unwrap_or_default();
            let names: Vec<_> = others.iter().rev().take(SESSIONS_NAMED).map(|other| other.name.as_str()).collect();
            let those = match others.len() - names.len() {
                _ if names.is_empty() => String::new(),
                0 => format!("; these exist: {}", names.join(", ")),
                more => format!("; these exist: {} and {more} more", names.join(", ")),
            };
            self.output.warn_later(format!("no session called {name} has started{those}"));
        }
        Ok((session, info))
    }

    pub fn session_named(&self, name: Option<&str>) -> Result<Session> {
        let workspace = self.workspace()?;
        let mut session = name.map_or_else(|| Ok(workspace.current_session()), |name| workspace.session(name))?;
        session = unstable::requiring_start(&session);
        if let Some(actor) = &self.global.actor {
            session = session.with_actor(actor);
        }
        if self.global.approve.is_some() {
            session = session.with_approval();
        }
        Ok(if self.global.dry_run { session.with_dry_run() } else { session })
    }

    /// Whether a person is there to approve. `--json` means that a program is.
    pub fn may_ask(&self) -> bool {
        !self.global.json && terminal::is_attended()
    }

    /// A handle that asks the person at the terminal, if there is one, about whatever needs approval.
    pub fn asking(&self, session: &Session) -> Session {
        if !self.may_ask() || unstable::is_approved(session) {
            return session.clone();
        }
        let ask = |question: &Question| match terminal::confirm(question.reason(), question.diff()) {
            true => Reply::Yes,
            false => Reply::No(None),
        };
        unstable::with_approval(session, Approval::asking(ask))
    }

    /// Makes one step in the name of the command `tool`, and prints it.
    pub fn edit(
        &self,
        tool: &str,
        flags: &EditFlags,
        edit: impl Fn(&Session, &mut Transaction) -> Result<()>,
    ) -> Result<()> {
        let session = self.asking(&flags.apply(self.session()?.with_tool(tool)));
        let mut transaction = session.transaction();
        edit(&session, &mut transaction)?;
        self.report(&transaction.commit()?)
    }

    pub fn report(&self, outcome: &Outcome) -> Result<()> {
        let dry_run = self.global.dry_run;
        self.output.result(|| crate::render::outcome_json(outcome, dry_run), |page| page.outcome(outcome, dry_run))
    }
}
