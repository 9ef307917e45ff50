//! A session's record and branch, as they are stored.

use redraft_store::{
    Git, Layout, Locked, Node, Oid, Reader, RefMove, RepoPath, SessionRecord, SessionState, Step, Store, Update,
    shadow_ref,
};

use super::views;
use crate::base::{Code, Error, Remedy, Result, report};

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

pub(crate) fn short_branch(name: &str) -> &str {
    name.strip_prefix("refs/heads/").unwrap_or(name)
}

#[derive(Clone)]
pub(crate) struct StoredSession {
    pub name: String,
    pub record: SessionRecord,
    /// Where the shadow branch is, if it exists.
    pub tip: Option<Oid>,
    /// Whether it is yet to be stored.
    pub is_new: bool,
    /// Whether it is stored as closed by commits that someone made, and is to be open again if it takes a step.
    pub is_resumed: bool,
}

impl StoredSession {
    pub fn load(store: &Store, git: &Git, name: &str) -> Result<Option<Self>> {
        store.check_session_spelling(git, name)?;
        let tip = git.read_ref(&shadow_ref(name))?;
        let record = match (store.session(name)?, tip) {
            (Some(record), _) => record,
            (None, Some(tip)) => fetched(git, tip)?,
            (None, None) => return Ok(None),
        };
        Ok(Some(Self { name: name.into(), record, tip, is_new: false, is_resumed: false }))
    }

    /// A session that forks from HEAD.
    pub fn fork(git: &Git, name: String) -> Result<Self> {
        let head = git.head()?;
        let mut record =
            SessionRecord::new(git.layout().tree_id(), head.commit, head.branch.or_else(|| git.rebased_branch()));
        if record.branch.is_none()
            && record.tree.is_some()
            && let Some(branch) = git.isolated_from()?
        {
            (record.isolated, record.branch) = (true, branch);
        }
        Ok(Self { name, record, tip: None, is_new: true, is_resumed: false })
    }

    /// A commit by hand does not put a session's steps out of reach.
    pub fn resumed(self) -> Self {
        if self.record.by_hand { Self { record: self.record.reopen(), is_resumed: true, ..self } } else { self }
    }

    pub fn is_open(&self) -> bool {
        self.record.state == SessionState::Open
    }

    /// The newest commit: the last step's, or the base.
    pub fn head(&self) -> Result<Option<Oid>> {
        if self.tip.is_none() && self.record.base.is_some() && !self.is_new {
            let gone = Error::new(Code::Corrupt, format!("the branch {} is gone", shadow_ref(&self.name)), "");
            return Err(gone.or(Remedy::Doctor).or(Remedy::DropSession(self.name.clone())));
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
    pub fn history<'a>(&self, reader: &'a Reader<'_>) -> Result<impl Iterator<Item = Result<Step>> + use<'a>> {
        Ok(reader.history(&self.record, self.head()?)?.map(|step| Ok(step?)))
    }

    /// The steps after `floor`, oldest first.
    pub fn steps_after(&self, reader: &Reader<'_>, floor: u64) -> Result<Vec<Step>> {
        let count = usize::try_from(self.length(reader.git())?.saturating_sub(floor)).unwrap_or(usize::MAX);
        // The count comes from a commit, which may be a stranger's.
        let mut steps = Vec::with_capacity(count.min(1 << 16));
        self.history(reader)?.take(count).try_for_each(|step| step.map(|step| steps.push(step)))?;
        steps.reverse();
        Ok(steps)
    }

    /// The work tree whose files show the session's state, unless it is closed or that tree is gone.
    pub fn live_tree(&self, reader: &Reader<'_>) -> Result<Option<Layout>> {
        Ok(if self.is_open() { reader.store().layout().sibling(&self.record.tree)? } else { None })
    }

    /// Every step, oldest first.
    pub fn all_steps(&self, reader: &Reader<'_>) -> Result<Vec<Step>> {
        let mut steps = self.steps_after(reader, 0)?;
        // Another clone's private versions were never meant to be here.
        if !self.is_open() {
            steps.iter_mut().for_each(|step| step.incomplete = false);
        }
        Ok(steps)
    }

    /// What `path` held when this was loaded, given that it has since been seen to hold `now`. Without the lock, the
    /// session's next steps may have come in between, and must not pass for someone else's work.
    pub fn before_later_steps(&self, reader: &Reader<'_>, path: &RepoPath, now: Node) -> Result<Node> {
        if reader.is_alone() {
            return Ok(now);
        }
        let branch = shadow_ref(&self.name);
        let under_way = reader.step_under_way(&branch)?.filter(|(commit, _)| *commit != self.tip);
        let (mut later, tip) =
            (under_way.map(|(_, changes)| changes).unwrap_or_default(), reader.git().read_ref(&branch)?);
        if tip != self.tip && reader.store().session(&self.name)?.is_some_and(|record| record.id == self.record.id) {
            for step in reader.history(&self.record, tip)? {
                match step? {
                    step if step.commit == self.tip => break,
                    step if step.is_own() => later.extend(step.changes),
                    _ => {}
                }
            }
        }
        match later.iter().rfind(|change| change.path == *path) {
            // An update that has not come to the files may not have put its saved versions in place either.
            Some(first) if !first.before.describes(&now) => Ok(reader.load(&first.before).unwrap_or(now)),
            _ => Ok(now),
        }
    }

    pub fn info(&self, store: &Store, git: &Git) -> Result<report::SessionInfo> {
        let record = &self.record;
        let own_tree = record.isolated.then(|| store.layout().sibling(&record.tree).ok()).flatten().flatten();
        Ok(report::SessionInfo {
            name: self.name.clone(),
            state: report::SessionState::of(record.state),
            current: self.is_open() && store.current_session()?.as_ref() == Some(&self.name),
            // A session whose branch is damaged must still be listed, so that it can be dropped.
            step_count: self.length(git).unwrap_or(0),
            base: record.base.map(String::from),
            branch: record.branch.as_deref().map(short_branch).map(Into::into),
            started: record.started,
            landed: record.landed.map(String::from),
            work_tree: own_tree.map(|layout| layout.top.to_string_lossy().into()),
        })
    }

    /// Refuses a step number that is past the end.
    pub fn check_step(&self, git: &Git, number: u64) -> Result<()> {
        let length = self.length(git)?;
        if number <= length {
            return Ok(());
        }
        let message = format!("session {} has no step {number}; its last is {length}", self.name);
        Err(Error::new(Code::NotFound, message, "").or(Remedy::ListSteps))
    }

    pub fn check_steps(&self, git: &Git, steps: &std::ops::RangeInclusive<u64>) -> Result<()> {
        if steps.is_empty() {
            return Err(Error::invalid("the range of steps is empty", "Give the first step, and then the last."));
        }
        self.check_step(git, *steps.end())
    }

    pub fn check_open(&self) -> Result<()> {
        let what = match self.record.state {
            SessionState::Open => return Ok(()),
            SessionState::Squashed => "has been squashed",
            SessionState::Dropped => "has been dropped",
            SessionState::Fetched => {
                let message = format!("session {} was made in another clone, or its record here is lost", self.name);
                let hint = "It can be reviewed and squashed, but takes no steps. Use another session's name.";
                return Err(Error::new(Code::SessionClosed, message, hint).or(Remedy::DropSession(self.name.clone())));
            }
        };
        let hint = "It can still be reviewed, and the next edit starts a new session.";
        Err(Error::new(Code::SessionClosed, format!("session {} {what}", self.name), hint))
    }

    /// Refuses to write to it from a work tree that is not its own, or to start it in place of work that has not landed.
    pub fn check_writable(&self, store: &Store, git: &Git) -> Result<()> {
        let holder = self.is_new.then(|| Self::load(store, git, &self.name)).transpose()?.flatten();
        holder.filter(|holder| holder.record.state == SessionState::Fetched).iter().try_for_each(Self::check_open)?;
        self.check_tree(store)
    }

    /// Refuses a work tree that is not its own.
    pub fn check_tree(&self, store: &Store) -> Result<()> {
        if self.record.tree == store.layout().tree_id() {
            return Ok(());
        }
        let place = match store.layout().sibling(&self.record.tree)? {
            Some(layout) => format!("the work tree {}", layout.top.display()),
            None => "a work tree that is gone".into(),
        };
        let hint = "Work there, or use another session's name.";
        Err(Error::new(Code::Conflict, format!("session {} belongs to {place}", self.name), hint))
    }

    /// Adds what starts a new session to `update`.
    pub fn put_start(&self, update: &mut Update, make_current: bool) -> Result<()> {
        update.put_session(&self.name, Some(&self.record))?;
        update.retire_name(&self.name);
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
        views::hand_on(locked, self, &mut update)?;
        Ok(locked.commit(update)?)
    }

    /// Clears the way for this new session: a closed one may hold its name.
    pub fn claim_name(&self, locked: &Locked<'_>) -> Result<()> {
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

pub(super) fn first_free(store: &Store, git: Option<&Git>, from: u64, name: impl Fn(u64) -> String) -> Result<String> {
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
