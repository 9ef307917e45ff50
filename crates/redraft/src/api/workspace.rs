use std::{fmt, path::Path, sync::Arc};

use super::Session;
use crate::{
    base::{
        Error, Repo, Result, policy::GivenPolicy, provider::MergeProvider, repo::Settings, report::SessionInfo,
        rule::Rule,
    },
    history::{check_name, turns},
    ops::{
        doctor::{self, Health},
        gc::{self, Collected, Gc},
        sessions,
    },
};

/// Whether changes are flushed to the disk before they are acknowledged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Durability {
    /// An acknowledged change survives a power cut.
    Full,
    /// Nothing is flushed, for throwaway sandboxes. Every other promise holds.
    Relaxed,
}

impl std::str::FromStr for Durability {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Error::choose("durability", name, &[("full", Self::Full), ("relaxed", Self::Relaxed)])
    }
}

/// How to open a [`Workspace`].
///
/// ```
/// use redraft::{Durability, Options};
///
/// # let sandbox = tempfile::tempdir()?;
/// let workspace = Options::new().durability(Durability::Relaxed).providers(Vec::new()).open(&sandbox)?;
/// assert!(workspace.sessions()?.is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct Options(pub(crate) Settings);

impl Options {
    /// The defaults, as the environment sets them.
    pub fn new() -> Self {
        Self::default()
    }

    /// Overrides `REDRAFT_DURABILITY`, whose default is [`Durability::Full`].
    #[must_use]
    pub fn durability(self, durability: Durability) -> Self {
        Self(Settings { is_durable: Some(durability == Durability::Full), ..self.0 })
    }

    /// Has these providers, in order, merge lazy edits, in place of those that the environment has keys for.
    /// With none, no file's content leaves the machine.
    #[must_use]
    pub fn providers(self, providers: Vec<Arc<dyn MergeProvider>>) -> Self {
        Self(Settings { providers: Some(providers), ..self.0 })
    }

    /// Adds these rules to the policy. Every one must pass a request.
    #[must_use]
    pub fn rules(mut self, rules: Vec<Arc<dyn Rule>>) -> Self {
        self.0.rules.extend(rules);
        self
    }

    /// Sets the policy. It takes the keys of `redraft.toml`, with patterns that start from the root, and `containment`:
    /// `"strict"`, or `"none"` to let paths lead out of the root. The repository's own file can tighten it, and never
    /// loosen it. A mistake in it is an error when the workspace is opened.
    ///
    /// ```
    /// use redraft::{Code, Options};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// let policy = serde_json::json!({"paths": {"deny": ["billing/"]}, "approval": "removals"});
    /// let session = Options::new().policy(policy).open(&folder)?.current_session();
    /// assert_eq!(session.create("billing/rates.csv", "").unwrap_err().code(), Code::Protected);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn policy(self, policy: impl serde::Serialize) -> Self {
        Self(Settings { policy: Some(GivenPolicy::read(policy)), ..self.0 })
    }

    /// Like [`Workspace::open`].
    pub fn open(self, root: impl AsRef<Path>) -> Result<Workspace> {
        Repo::open(self.0, root.as_ref()).map(Workspace)
    }

    /// Like [`Workspace::discover`].
    pub fn discover(self, dir: impl AsRef<Path>) -> Result<Workspace> {
        Repo::discover(self.0, dir.as_ref()).map(Workspace)
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options").field("is_durable", &self.0.is_durable).finish_non_exhaustive()
    }
}

/// A directory whose files are edited through Redraft. Handles are cheap to clone and to share between threads.
///
/// Opening one writes nothing. In a folder without Git, the first edit makes a repository in `.redraft/`.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let workspace = redraft::Workspace::open(&folder)?;
/// std::thread::scope(|scope| {
///     for name in ["docs", "tests"] {
///         let session = workspace.session(name).unwrap();
///         scope.spawn(move || session.create(format!("{name}/index.md"), "# Index\n").unwrap());
///     }
/// });
/// assert_eq!(workspace.sessions()?.len(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Workspace(pub(crate) Repo);

impl Workspace {
    /// The workspace whose root is exactly `root`: a Git work tree, a folder inside one, or a plain folder.
    pub fn open(root: impl AsRef<Path>) -> Result<Self> {
        Options::new().open(root)
    }

    /// The whole work tree that holds `dir`, or `dir` itself if there is none.
    pub fn discover(dir: impl AsRef<Path>) -> Result<Self> {
        Options::new().discover(dir)
    }

    /// The absolute path that relative paths start from, and that no edit leaves.
    pub fn root(&self) -> &Path {
        self.0.root()
    }

    /// The session called `name`, which its first edit starts. A name is 1 to 64 of `A-Z a-z 0-9 . _ -`.
    pub fn session(&self, name: &str) -> Result<Session> {
        check_name(name)?;
        Ok(Session::new(self.clone(), Some(name.into())))
    }

    /// Whichever session is the work tree's current one at the time of each call. If none is open, an edit starts one.
    pub fn current_session(&self) -> Session {
        Session::new(self.clone(), None)
    }

    /// Every session of the repository, oldest first. Those that started in the same second are in order of name.
    pub fn sessions(&self) -> Result<Vec<SessionInfo>> {
        self.current_session().run("sessions", sessions::list)
    }

    /// Expires old closed sessions, removes private versions that nothing needs, and packs Redraft's loose objects.
    ///
    /// It covers the whole repository, and is safe beside running edits. Open sessions keep every step. After an
    /// error or a kill all is still usable, and the next run does the rest. Only the packing needs the `git` program.
    pub fn gc(&self, options: Gc) -> Result<Collected> {
        self.current_session().run("gc", |call| gc::collect(call, &options, true))
    }

    /// Checks every session of the repository: refs, step logs, Git objects, the journal, the private store and locks.
    ///
    /// Like any call, it first recovers from a crash; it mends nothing else. Damage is a finding and not an error, even
    /// where it stops recovery. It reads every saved version, and writers wait meanwhile.
    pub fn doctor(&self) -> Result<Health> {
        self.current_session().run("doctor", doctor::check)
    }

    /// The prompt that began the [turn](crate::report::Step::turn) with this id, if it was recorded in this clone.
    pub fn prompt(&self, turn: &str) -> Option<String> {
        turns::prompt_of(self.0.store(), turn)
    }

    /// The warnings of calls that have ended without a result to carry them, such as a read that recovered from a
    /// crash. A result's own warnings never come here, and no other call takes them.
    pub fn take_warnings(&self) -> Vec<String> {
        self.0.unclaimed.take()
    }
}

impl fmt::Debug for Workspace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Workspace").field(&self.root()).finish()
    }
}
