//! The repository, through gix. New objects wait in memory for the journal.

mod cache;
mod commits;
mod filters;
mod hook_files;
mod hooks;
mod index;
mod linked;
mod loose;
mod monitor;
mod notes;
mod objects;
mod program;
mod refs;
mod remote;
mod rules;
mod scratch;
mod settings;
mod stash;
mod trees;
mod user;

use std::{
    cell::RefCell,
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex, PoisonError},
    time::SystemTime,
};

pub use filters::Filters;
pub use hook_files::HookFiles;
pub use hooks::{HookRun, Hooks};
pub use index::{Index, IndexChange, Staged};
pub use notes::Blamed;
pub use objects::{Blob, blob_id, deflate};
pub use program::Listener;
pub use refs::Head;
pub use stash::Stashed;
pub use user::Identity;

use crate::{Layout, Result, error::Context};

/// One work tree's view of the repository.
pub struct Git {
    repo: gix::Repository,
    layout: Layout,
    cache: Arc<cache::TreeCache>,
    /// The trees that this view has looked into.
    trees: RefCell<HashMap<gix::ObjectId, Arc<cache::Tree>>>,
    /// The last few commits read: a step asks for its parent, its base and HEAD again and again.
    commits: RefCell<VecDeque<(crate::Oid, commits::Commit)>>,
    is_partial: std::cell::OnceCell<bool>,
}

/// Keeps the repository open between calls, until its configuration or its packs change.
#[derive(Default)]
pub(crate) struct Repository(
    Mutex<Option<([Option<SystemTime>; 2], gix::ThreadSafeRepository)>>,
    Arc<cache::TreeCache>,
);

impl Repository {
    pub(crate) fn uses_sha256(&self) -> bool {
        let cached = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        cached.as_ref().is_some_and(|(_, shared)| shared.objects.object_hash() == gix::hash::Kind::Sha256)
    }

    pub(crate) fn open(&self, layout: &Layout) -> Result<Git> {
        let modified = |name| layout.common_dir.join(name).metadata().and_then(|found| found.modified()).ok();
        let stamp = ["config", "objects/pack"].map(modified);
        let mut cached = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let shared = match cached.take() {
            Some((old, shared)) if old == stamp => shared,
            _ => open(layout, None)?.into_sync(),
        };
        let repo = cached.insert((stamp, shared)).1.to_thread_local();
        Ok(Git { cache: self.1.clone(), ..Git::new(repo, layout) })
    }
}

fn open(layout: &Layout, trust: Option<gix::sec::Trust>) -> Result<gix::Repository> {
    let mut permissions = gix::open::Permissions::default();
    // Without HOME, gix would look up the account's home directory, and Git does not.
    if cfg!(unix) && std::env::var_os("HOME").is_none() {
        permissions.env.home = gix::sec::Permission::Deny;
    }
    let options =
        gix::open::Options::default().permissions(permissions).open_path_as_is(true).with_enforced_trust(trust);
    let what = format_args!("the repository at {}", layout.git_dir.display());
    let mut repo = gix::open_opts(&layout.git_dir, options).or_corrupt(what)?;
    // gix obeys an inherited GIT_WORK_TREE and GIT_NAMESPACE, which are meant for some other command.
    repo.set_workdir(layout.top.clone()).or_corrupt(what)?;
    repo.clear_namespace();
    settings::check_extensions(&repo).map(|()| repo)
}

impl Git {
    /// Opens a work tree's repository afresh, with the configuration as it is now.
    pub fn open(layout: &Layout) -> Result<Self> {
        Ok(Self::new(open(layout, None)?, layout))
    }

    fn new(repo: gix::Repository, layout: &Layout) -> Self {
        let mut repo = repo.with_object_memory();
        repo.objects.ignore_replacements = true;
        let (cache, trees, commits, is_partial) = Default::default();
        Self { repo, layout: layout.clone(), cache, trees, commits, is_partial }
    }

    /// Where this work tree is.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    fn flag(&self, key: &str) -> Option<bool> {
        self.repo.config_snapshot().boolean(key)
    }
}
