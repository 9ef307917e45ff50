//! The real disk, with a test's own code run around each of Redraft's effects.

use std::{fs::File, io, path::Path, sync::Arc};

use redraft::{
    Options, Workspace,
    unstable::{ConfinedPath, Disk, Effect, RealDisk, with_disk},
};

use super::Repo;

struct Watched<A, O>(A, O);

impl<A: Fn(Effect<'_>) -> io::Result<()> + Send + Sync, O: Fn(&Path) + Send + Sync> Disk for Watched<A, O> {
    fn apply(&self, effect: Effect<'_>) -> io::Result<()> {
        self.0(effect)
    }

    fn open(&self, place: &ConfinedPath) -> io::Result<File> {
        self.1(&place.path());
        RealDisk.open(place)
    }
}

/// Options whose disk has `apply` carry out each effect, and tells `open` of each file that is read.
pub fn watched(
    apply: impl Fn(Effect<'_>) -> io::Result<()> + Send + Sync + 'static,
    open: impl Fn(&Path) + Send + Sync + 'static,
) -> Options {
    with_disk(Options::new().providers(Vec::new()), Arc::new(Watched(apply, open)))
}

/// Carries an effect out. No test here loses power, so a flush would only take time.
pub fn apply(effect: Effect<'_>) -> io::Result<()> {
    if matches!(effect, Effect::Sync(_)) { Ok(()) } else { RealDisk.apply(effect) }
}

/// Whether the effect replaces, makes or removes the file at a path with this ending.
pub fn moves(effect: Effect<'_>, ending: &str) -> bool {
    match effect {
        Effect::Rename(_, place)
        | Effect::Insert(_, place)
        | Effect::Exchange(_, place)
        | Effect::TakeOut(place, _) => place.path().ends_with(ending),
        _ => false,
    }
}

impl Repo {
    pub fn workspace_with(&self, apply: impl Fn(Effect<'_>) -> io::Result<()> + Send + Sync + 'static) -> Workspace {
        watched(apply, |_| {}).open(&self.root).unwrap()
    }

    /// A workspace whose process dies just after it has moved the file with this ending.
    pub fn dying_after(&self, ending: &'static str) -> Workspace {
        let is_dead = std::sync::atomic::AtomicBool::new(false);
        self.workspace_with(move |effect| {
            match is_dead.fetch_or(moves(effect, ending), std::sync::atomic::Ordering::Relaxed) {
                true => Err(io::Error::other("the process is gone")),
                false => apply(effect),
            }
        })
    }
}
