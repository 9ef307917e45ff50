//! A disk that records what it does, and fails when told to.

use std::{
    fs::File,
    io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use redraft::unstable::{ConfinedPath, Disk, Effect, RealDisk};

use super::{machine::Event, scenarios::Scenario};

/// The numbers of the calls that fail.
pub type Outage = std::ops::Range<usize>;

pub const WORKING: Outage = 0..0;

pub struct Probe {
    home: PathBuf,
    outage: Outage,
    has_links: bool,
    batches: bool,
    calls: AtomicUsize,
    events: Mutex<Vec<Event>>,
}

impl Probe {
    pub fn new(home: &Path, outage: Outage, &Scenario { has_links, batches, .. }: &Scenario) -> Arc<Self> {
        let (calls, events) = Default::default();
        Arc::new(Self { home: home.into(), outage, has_links, batches, calls, events })
    }

    pub fn calls(&self) -> usize {
        self.calls.load(Relaxed)
    }

    pub fn events(&self) -> Vec<Event> {
        self.events.lock().unwrap().clone()
    }

    fn count_call(&self) -> io::Result<()> {
        let fails = self.outage.contains(&self.calls.fetch_add(1, Relaxed));
        if fails { Err(io::Error::other("the disk failed")) } else { Ok(()) }
    }

    fn record(&self, effect: Effect<'_>) -> io::Result<()> {
        // Only the model loses power, so a real flush would just take time.
        if !matches!(effect, Effect::Sync(_) | Effect::WriteOut(_) | Effect::Flush(_)) {
            RealDisk.apply(effect)?;
        }
        let name = |path: &Path| path.strip_prefix(&self.home).unwrap().to_str().unwrap().to_owned();
        let mode = |path: &Path| path.symlink_metadata().unwrap().permissions().mode();
        self.events.lock().unwrap().push(match effect {
            Effect::Create(path, bytes, _) => Event::Write(name(path), mode(path), None, bytes.into()),
            Effect::Write(path, offset, bytes, _) => {
                Event::Write(name(path), mode(path), offset.map(|offset| offset as usize), bytes.into())
            }
            Effect::Symlink(path, target) => Event::Symlink(name(path), target.into()),
            Effect::Link(from, to) => Event::Link(name(from), name(to)),
            Effect::Rename(from, to) | Effect::Insert(from, to) => Event::Rename(name(from), name(&to.path())),
            Effect::Exchange(from, to) => Event::Exchange(name(from), name(&to.path())),
            Effect::TakeOut(from, to) => Event::Rename(name(&from.path()), name(to)),
            Effect::Remove(place) | Effect::RemoveDir(place) => Event::Remove(name(&place.path())),
            Effect::MakeDir(place, _) => Event::MakeDir(name(&place.path()), mode(&place.path())),
            Effect::SetMode(place, _) => Event::SetMode(name(&place.path()), mode(&place.path())),
            Effect::Sync(paths) => Event::Sync(paths.iter().map(|path| name(path)).collect()),
            Effect::WriteOut(paths) => Event::WriteOut(paths.iter().map(|path| name(path)).collect()),
            Effect::Flush(_) => Event::Flush,
        });
        Ok(())
    }
}

impl Disk for Probe {
    fn apply(&self, effect: Effect<'_>) -> io::Result<()> {
        // As exFAT does through FUSE.
        if !self.has_links && matches!(effect, Effect::Link(..) | Effect::Insert(..) | Effect::Exchange(..)) {
            return Err(io::ErrorKind::Unsupported.into());
        }
        let Err(error) = self.count_call() else { return self.record(effect) };
        // A disk that fills up takes part of a write.
        match effect {
            Effect::Create(path, bytes, mode) => self.record(Effect::Create(path, &bytes[..bytes.len() / 2], mode))?,
            Effect::Write(path, offset, bytes, mode) if bytes.len() > 1 => {
                self.record(Effect::Write(path, offset, &bytes[..bytes.len() / 2], mode))?;
            }
            _ => {}
        }
        Err(error)
    }

    fn open(&self, place: &ConfinedPath) -> io::Result<File> {
        self.count_call().and_then(|()| RealDisk.open(place))
    }

    fn can_batch(&self, _paths: &[PathBuf], _dir: &Path) -> bool {
        self.batches
    }
}
