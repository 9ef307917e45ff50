//! Finds the stored session that a handle stands for.

use redraft_store::{
    Git, Locked, Oid, RefMove, SessionRecord, SessionState, Step, Store, Update, generated_name, shadow_ref,
};

use crate::{Code, Error, Result, Session};

const NAME_LENGTH: usize = 64;

pub(crate) fn check_name(name: &str) -> Result<()> {
    let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
    if plain && (1..=NAME_LENGTH).contains(&name.len()) && Git::is_valid_ref(&shadow_ref(name)) {
        return Ok(());
    }
    let shown: String = name.chars().take(NAME_LENGTH + 1).collect();
    let hint =
        "Use 1 to 64 letters, digits, `.`, `_` and `-`, with no `..`, no dot at either end and no `.lock` ending.";
    Err(Error::invalid(format!("{shown:?} cannot name a session"), hint))
}

/// A session's record and branch, as they are stored.
#[derive(Clone)]
pub(crate) struct StoredSession {
    pub name: String,
    pub record: SessionRecord,
    /// Where the shadow branch is, if it exists.
    pub tip: Option<Oid>,
    /// Whether it is yet to be stored.
    pub is_new: bool,
}

impl StoredSession {
    pub fn load(store: &Store, git: &Git, name: &str) -> Result<Option<Self>> {
        let tip = git.read_ref(&shadow_ref(name))?;
        let record = match (store.session(name)?, tip) {
            (Some(record), _) => record,
            (None, Some(tip)) => fetched(git, tip)?,
            (None, None) => return Ok(None),
        };
        Ok(Some(Self { name: name.into(), record, tip, is_new: false }))
    }

    /// A session that forks from HEAD.
    pub fn fork(git: &Git, name: String) -> Result<Self> {
        let head = git.head()?;
        let mut record = SessionRecord::new(git.layout().tree_id(), head.commit, head.branch);
        if record.branch.is_none()
            && record.tree.is_some()
            && let Some(branch) = git.isolated_from()?
        {
            (record.isolated, record.branch) = (true, branch);
        }
        Ok(Self { name, record, tip: None, is_new: true })
    }

    pub fn is_open(&self) -> bool {
        self.record.state == SessionState::Open
    }

    /// The newest commit: the last step's, or the base.
    pub fn head(&self) -> Result<Option<Oid>> {
        if self.tip.is_none() && self.record.base.is_some() && !self.is_new {
            let hint = format!("Run `redraft doctor` to restore it, or `redraft session drop {}`.", self.name);
            return Err(Error::new(Code::Corrupt, format!("the branch {} is gone", shadow_ref(&self.name)), hint));
        }
        Ok(self.tip.or(self.record.base))
    }

    /// How many steps it has.
    pub fn length(&self, git: &Git) -> Result<u64> {
        let Some(tip) = self.head()?.filter(|tip| Some(*tip) != self.record.base) else { return Ok(0) };
        let foreign = || redraft_store::Error::corrupt(format!("{} does not end in a step", shadow_ref(&self.name)));
        Ok(git.step_header(tip)?.ok_or_else(foreign)?.number)
    }

    /// Its steps, from the newest.
    pub fn history<'a>(&self, locked: &'a Locked<'_>) -> Result<impl Iterator<Item = Result<Step>> + use<'a>> {
        Ok(locked.history(&self.record, self.head()?)?.map(|step| Ok(step?)))
    }

    /// The steps after `floor`, oldest first.
    pub fn steps_after(&self, locked: &Locked<'_>, floor: u64) -> Result<Vec<Step>> {
        let count = usize::try_from(self.length(locked.git())?.saturating_sub(floor)).unwrap_or(usize::MAX);
        let mut steps = self.history(locked)?.take(count).collect::<Result<Vec<_>>>()?;
        steps.reverse();
        Ok(steps)
    }

    /// Refuses a step number that is past the end.
    pub fn check_step(&self, git: &Git, number: u64) -> Result<()> {
        let length = self.length(git)?;
        if number <= length {
            return Ok(());
        }
        let message = format!("session {} has no step {number}; its last is {length}", self.name);
        Err(Error::new(Code::NotFound, message, "Run `redraft log` to see the steps."))
    }

    pub fn check_open(&self) -> Result<()> {
        let what = match self.record.state {
            SessionState::Open => return Ok(()),
            SessionState::Squashed => "has been squashed",
            SessionState::Dropped => "has been dropped",
            SessionState::Fetched => "was made in another clone, or its record here is lost",
        };
        let hint = "It can still be reviewed, and the next edit starts a new session.";
        Err(Error::new(Code::SessionClosed, format!("session {} {what}", self.name), hint))
    }

    /// Refuses to write to it from a work tree that is not its own.
    pub fn check_tree(&self, store: &Store) -> Result<()> {
        if self.record.tree == store.layout().tree_id() {
            return Ok(());
        }
        let place = match store.layout().sibling(&self.record.tree)? {
            Some(layout) => format!("the work tree {}", layout.top.display()),
            None => "a work tree that is gone".into(),
        };
        let hint = "Run the command there, or use another session's name.";
        Err(Error::new(Code::Conflict, format!("session {} belongs to {place}", self.name), hint))
    }

    /// Adds what starts a new session to `update`.
    pub fn put_start(&self, update: &mut Update, make_current: bool) -> Result<()> {
        update.put_session(&self.name, Some(&self.record))?;
        if make_current {
            update.put_current(&self.record.tree, &self.name)?;
        }
        Ok(())
    }

    /// Frees the name of a closed session, which stays as `<name>.<number>`.
    fn archive(&self, locked: &Locked<'_>) -> Result<()> {
        let stem = self.name[..self.name.len().min(NAME_LENGTH - 8)].trim_end_matches('.');
        let name = first_free(locked.store(), Some(locked.git()), 1, |number| format!("{stem}.{number}"))?;
        let mut update = Update::default();
        if self.tip.is_some() {
            update.move_ref(RefMove { name: shadow_ref(&name), old: None, new: self.tip, reason: None });
            update.move_ref(RefMove { name: shadow_ref(&self.name), old: self.tip, new: None, reason: None });
        }
        update.put_session(&name, Some(&self.record))?;
        update.put_session(&self.name, None)?;
        Ok(locked.commit(update)?)
    }

    /// Clears the way for this new session: a closed one may hold its name.
    pub fn claim_name(&self, locked: &Locked<'_>) -> Result<()> {
        locked.store().count_session(&self.name, 0);
        Self::load(locked.store(), locked.git(), &self.name)?.map_or(Ok(()), |closed| closed.archive(locked))
    }
}

/// The record of a session that is known only by its commits.
fn fetched(git: &Git, tip: Oid) -> Result<SessionRecord> {
    let mut record = SessionRecord::new(None, Some(tip), None).close(SessionState::Fetched, None);
    record.id = tip.to_string();
    while let Some(step) = record.base.map(|id| git.step_header(id)).transpose()?.flatten() {
        (record.base, record.started) = (step.parent, step.time);
        record.closed = record.closed.filter(|_| step.commit != Some(tip)).or(Some(step.time));
        if step.number == 1 {
            break;
        }
    }
    Ok(record)
}

fn first_free(store: &Store, git: Option<&Git>, from: u64, name: impl Fn(u64) -> String) -> Result<String> {
    let mut number = from;
    loop {
        let name = name(number);
        let branch = git.map(|git| git.read_ref(&shadow_ref(&name))).transpose()?.flatten();
        if branch.is_none() && store.session(&name)?.is_none() {
            return Ok(name);
        }
        number += 1;
    }
}

/// The name that the next unnamed session gets.
pub(crate) fn next_name(store: &Store, git: Option<&Git>) -> Result<String> {
    first_free(store, git, store.session_counter(), generated_name)
}

impl Session {
    fn open_current(&self) -> Result<Option<String>> {
        self.if_open_here(self.workspace.store().current_session()?)
    }

    /// A handle that writes to the session which this one shows, if that still takes edits.
    pub(crate) fn as_shown(&self) -> Result<Self> {
        let name = self.if_open_here(self.name_to_look_at()?)?.or(self.name.clone());
        Ok(Self { name, ..self.clone() })
    }

    fn if_open_here(&self, name: Option<String>) -> Result<Option<String>> {
        let store = self.workspace.store();
        let Some(name) = name else { return Ok(None) };
        let is_open =
            |record: SessionRecord| record.state == SessionState::Open && record.tree == store.layout().tree_id();
        Ok(store.session(&name)?.is_some_and(is_open).then_some(name))
    }

    /// The name of the session that an edit would go to.
    pub(crate) fn name_to_write(&self, git: Option<&Git>) -> Result<String> {
        match &self.name {
            Some(name) => Ok(name.clone()),
            None => self.open_current()?.map_or_else(|| next_name(self.workspace.store(), git), Ok),
        }
    }

    /// The open session that an edit goes to, or the new one that it would start.
    pub(crate) fn line_to_write(&self, git: &Git) -> Result<StoredSession> {
        let name = self.name_to_write(Some(git))?;
        match StoredSession::load(self.workspace.store(), git, &name)? {
            Some(line) if line.is_open() => Ok(line),
            _ => StoredSession::fork(git, name),
        }
    }

    /// A harness's session is never made the current one, but is the one that a person means once it has written.
    pub(crate) fn name_to_look_at(&self) -> Result<Option<String>> {
        let store = self.workspace.store();
        Ok(match (&self.name, store.last_writer()) {
            (Some(name), _) => Some(name.clone()),
            (None, Some((name, true))) => Some(name),
            (None, last) => self.open_current()?.or(last.map(|(name, _)| name)).or(store.current_session()?),
        })
    }

    /// The session to look at or to undo in, with the lock; `None` if it has not started.
    pub(crate) fn find(&self) -> Result<Option<(Locked<'_>, StoredSession)>> {
        let store = self.workspace.store();
        // Looking at a repository that Redraft never wrote to should leave no trace in it.
        let branch_only = |name: &String| store.git().and_then(|git| git.read_ref(&shadow_ref(name))).ok().flatten();
        if !store.has_state() && self.name.as_ref().and_then(branch_only).is_none() {
            return Ok(None);
        }
        let locked = store.lock()?;
        let name = self.name_to_look_at()?;
        let line = name.map(|name| StoredSession::load(store, locked.git(), &name)).transpose()?.flatten();
        Ok(line.map(|line| (locked, line)))
    }

    /// Like [`Self::find`], where a session that has not started is an error.
    pub(crate) fn require(&self) -> Result<(Locked<'_>, StoredSession)> {
        self.find()?.ok_or_else(|| self.not_started(Code::NotFound))
    }

    pub(crate) fn not_started(&self, code: Code) -> Error {
        let message = match &self.name {
            Some(name) => format!("there is no session called {name}"),
            None => "no session has started in this work tree".into(),
        };
        let layout = self.workspace.store().layout();
        if !layout.is_plain_folder() && layout.top.join(".redraft/HEAD").exists() {
            let hint = "The sessions from before `git init` are in .redraft/. Move .git aside to work with them.";
            return Error::new(code, message, hint);
        }
        Error::new(code, message, "The first edit starts one. `redraft session list` shows those that exist.")
    }
}
