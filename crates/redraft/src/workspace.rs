use std::{
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
};

use redraft_store::{Disk, Layout, RealDisk, RepoPath, Store, printable};

use crate::{Code, Error, MergeProvider, Result, Rule, Session, seen::Unsaved};

/// Whether changes are flushed to the disk before they are acknowledged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Durability {
    /// An acknowledged change survives a power cut.
    Full,
    /// Nothing is flushed, for throwaway sandboxes. Every other promise holds.
    Relaxed,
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
pub struct Options {
    durability: Option<Durability>,
    pub(crate) providers: Option<Vec<Arc<dyn MergeProvider>>>,
    pub(crate) rules: Vec<Arc<dyn Rule>>,
    pub(crate) disk: Option<Arc<dyn Disk>>,
}

impl Options {
    /// The defaults, as the environment sets them.
    pub fn new() -> Self {
        Self::default()
    }

    /// Overrides `REDRAFT_DURABILITY`, whose default is [`Durability::Full`].
    #[must_use]
    pub fn durability(self, durability: Durability) -> Self {
        Self { durability: Some(durability), ..self }
    }

    /// Has these providers, in order, merge lazy edits, in place of those that the environment has keys for.
    /// With none, no file's content leaves the machine.
    #[must_use]
    pub fn providers(self, providers: Vec<Arc<dyn MergeProvider>>) -> Self {
        Self { providers: Some(providers), ..self }
    }

    /// Adds these rules to the policy. Every one must pass a request.
    #[must_use]
    pub fn rules(mut self, rules: Vec<Arc<dyn Rule>>) -> Self {
        self.rules.extend(rules);
        self
    }

    /// Like [`Workspace::open`].
    pub fn open(self, root: impl AsRef<Path>) -> Result<Workspace> {
        let root = canonical(root.as_ref())?;
        self.finish(Layout::discover(&root)?, root)
    }

    /// Like [`Workspace::discover`].
    pub fn discover(self, dir: impl AsRef<Path>) -> Result<Workspace> {
        let layout = Layout::discover(&canonical(dir.as_ref())?)?;
        let root = layout.top.clone();
        self.finish(layout, root)
    }

    pub(crate) fn finish(self, layout: Layout, root: PathBuf) -> Result<Workspace> {
        let durable = match self.durability {
            Some(durability) => durability == Durability::Full,
            None => setting("REDRAFT_DURABILITY", ["full", "relaxed"])?.unwrap_or(true),
        };
        let root_key = RepoPath::new(&layout.top, &root);
        let store = Store::new(layout, self.disk.clone().unwrap_or_else(|| Arc::new(RealDisk)), durable);
        Ok(Workspace(Arc::new(Shared { root, root_key, store, options: self, seen: Unsaved::default() })))
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options").field("durability", &self.durability).finish_non_exhaustive()
    }
}

fn canonical(dir: &Path) -> Result<PathBuf> {
    let shown = printable(dir.as_os_str().as_encoded_bytes());
    let hint = "Name a directory that exists.";
    match dunce::canonicalize(dir) {
        Ok(found) if found.is_dir() => Ok(found),
        Ok(_) => Err(Error::invalid(format!("{shown} is not a directory"), hint)),
        Err(error) => Err(Error::new(Code::NotFound, format!("{shown} cannot be opened: {error}"), hint)),
    }
}

/// Whether the variable `name` holds the first of its two values; `None` if it is unset or empty.
pub(crate) fn setting(name: &str, values: [&str; 2]) -> Result<Option<bool>> {
    let Some(value) = std::env::var_os(name).filter(|value| !value.is_empty()) else { return Ok(None) };
    match values.iter().position(|known| value == *known) {
        Some(index) => Ok(Some(index == 0)),
        None => Err(Error::invalid(
            format!("{name} has the unknown value {value:?}"),
            format!("Set it to {} or {}, or unset it.", values[0], values[1]),
        )),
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
pub struct Workspace(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    root: PathBuf,
    pub root_key: RepoPath,
    store: Store,
    pub options: Options,
    pub seen: Unsaved,
}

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
        &self.0.root
    }

    /// The session called `name`, which its first edit starts. A name is 1 to 64 of `A-Z a-z 0-9 . _ -`.
    pub fn session(&self, name: &str) -> Result<Session> {
        crate::line::check_name(name)?;
        Ok(Session::new(self.clone(), Some(name.into())))
    }

    /// Whichever session is the work tree's current one at the time of each call. If none is open, an edit starts one.
    pub fn current_session(&self) -> Session {
        Session::new(self.clone(), None)
    }

    /// What recovery from a crash, or an automatic gc, has had to report, and no result has carried yet.
    pub fn take_warnings(&self) -> Vec<String> {
        self.store().take_notices()
    }

    pub(crate) fn store(&self) -> &Store {
        &self.0.store
    }

    /// `key` as results name it: relative to the root, or absolute if it lies outside.
    pub(crate) fn name_of(&self, key: &RepoPath) -> String {
        match key.below(&self.0.root_key) {
            Some(b"") => ".".into(),
            Some(rest) => str::from_utf8(rest).map_or_else(|_| printable(rest), Into::into),
            None => self.store().work_tree().path(key).to_string_lossy().into(),
        }
    }

    /// `key` as messages name it, on one harmless line.
    pub(crate) fn show(&self, key: &RepoPath) -> String {
        redraft_store::printable_name(self.name_of(key).as_bytes())
    }
}

impl fmt::Debug for Workspace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Workspace").field(&self.root()).finish()
    }
}
