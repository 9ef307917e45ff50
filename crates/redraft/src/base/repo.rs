//! An opened repository, as seen from one root.

use std::{
    collections::HashMap,
    fmt,
    ops::Deref,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use redraft_store::{Disk, Layout, RealDisk, RepoPath, Stamp, Store, Version, Warnings, printable, printable_name};

use super::{Code, Error, Result, policy::GivenPolicy, provider::MergeProvider, rule::Rule};

/// What the embedding program has chosen.
#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub is_durable: Option<bool>,
    pub providers: Option<Vec<Arc<dyn MergeProvider>>>,
    pub rules: Vec<Arc<dyn Rule>>,
    pub policy: Option<Result<GivenPolicy>>,
    pub disk: Option<Arc<dyn Disk>>,
}

#[derive(Clone)]
pub(crate) struct Repo(Arc<Shared>);

pub(crate) struct Shared {
    root: PathBuf,
    pub root_key: RepoPath,
    store: Store,
    pub settings: Settings,
    /// What tools have read in a plain folder that has no repository to note it in yet.
    pub unsaved_views: Mutex<HashMap<String, (Option<Version>, Stamp)>>,
    /// The warnings of calls that had no result to carry them.
    pub unclaimed: Warnings,
}

impl Deref for Repo {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

/// A path as results name it. It displays on one harmless line.
#[derive(Debug, Clone)]
pub(crate) struct ShownPath(pub String);

impl ShownPath {
    /// For a path that need not lie in the root.
    pub fn of(path: &Path) -> Self {
        Self(path.to_string_lossy().into())
    }
}

impl fmt::Display for ShownPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable_name(self.0.as_bytes()))
    }
}

impl Repo {
    pub fn open(settings: Settings, root: &Path) -> Result<Self> {
        let root = canonical(root)?;
        Self::new(settings, Layout::discover(&root)?, root)
    }

    pub fn discover(settings: Settings, dir: &Path) -> Result<Self> {
        let layout = Layout::discover(&canonical(dir)?)?;
        let root = layout.top.clone();
        Self::new(settings, layout, root)
    }

    /// The same root in another of the repository's work trees.
    pub fn in_tree(&self, layout: Layout) -> Result<Self> {
        let root = layout.top.join(self.root_key.to_path()).components().collect();
        Self::new(self.settings.clone(), layout, root)
    }

    fn new(settings: Settings, layout: Layout, root: PathBuf) -> Result<Self> {
        settings.policy.clone().transpose()?.iter().try_for_each(|given| given.check(&root))?;
        let is_durable = match settings.is_durable {
            Some(chosen) => chosen,
            None => setting("REDRAFT_DURABILITY", ["full", "relaxed"])?.unwrap_or(true),
        };
        let store = Store::new(layout, settings.disk.clone().unwrap_or_else(|| Arc::new(RealDisk)), is_durable);
        let root_key = store.work_tree().spell(&RepoPath::new(&store.layout().top, &root))?;
        let root = store.work_tree().path(&root_key).components().collect();
        let (unsaved_views, unclaimed) = Default::default();
        Ok(Self(Arc::new(Shared { root, root_key, store, settings, unsaved_views, unclaimed })))
    }

    pub fn root(&self) -> &Path {
        &self.0.root
    }

    pub fn store(&self) -> &Store {
        &self.0.store
    }

    /// Whether there is a place for notes, once it has been made. A plain folder gets none before its first edit.
    pub fn has_place_for_notes(&self) -> bool {
        let store = self.store();
        store.has_state() || store.has_repository() && store.prepare().is_ok()
    }

    /// `key` as results name it: relative to the root, or absolute if it lies outside.
    pub fn name_of(&self, key: &RepoPath) -> String {
        match key.below(&self.root_key) {
            Some(b"") => ".".into(),
            Some(rest) => str::from_utf8(rest).map_or_else(|_| printable(rest), Into::into),
            None => self.store().work_tree().path(key).to_string_lossy().into(),
        }
    }

    /// `key` as messages and errors name it.
    pub fn show(&self, key: &RepoPath) -> ShownPath {
        ShownPath(self.name_of(key))
    }
}

fn canonical(dir: &Path) -> Result<PathBuf> {
    let (shown, hint) = (ShownPath::of(dir), "Name a directory that exists.");
    match dunce::canonicalize(dir) {
        Ok(found) if found.is_dir() => Ok(found),
        Ok(_) => Err(Error::not_a_directory(&shown, hint)),
        Err(error) => Err(Error::unusable(dir, error, hint).with_code(Code::NotFound)),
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
