//! Threads that wait for the device side by side, since it can serve several at once.

use std::{
    fs::File,
    io,
    path::PathBuf,
    sync::{
        Arc, LazyLock, Mutex, OnceLock, PoisonError, RwLock,
        atomic::{AtomicUsize, Ordering},
        mpsc::{SyncSender, sync_channel},
    },
};

/// With the caller, one for each file in an edit's largest round.
const HELPERS: usize = 11;

/// glibc reserves 64 MB of addresses for each thread, which a cap on memory counts in full.
static ALLOWED: LazyLock<usize> = LazyLock::new(|| if super::os::has_address_limit() { 1 } else { HELPERS });

type Job = Box<dyn FnOnce() + Send>;

/// Each lives as long as the process, since starting a thread costs as much as a sync.
static THREADS: [OnceLock<Option<SyncSender<Job>>>; HELPERS] = [const { OnceLock::new() }; HELPERS];

/// The job is dropped if that helper is busy, or gone after a fork.
fn offer(helper: usize, job: impl FnOnce() + Send + 'static) {
    let start = || {
        let (sender, jobs) = sync_channel::<Job>(1);
        let thread = std::thread::Builder::new().name("redraft-disk".into());
        thread.spawn(move || jobs.into_iter().for_each(|job| job())).ok().map(|_| sender)
    };
    if let Some(thread) = THREADS[helper].get_or_init(start) {
        _ = thread.try_send(Box::new(job));
    }
}

#[derive(Default)]
struct Batch {
    /// Read by whoever is at work on them.
    files: RwLock<Vec<File>>,
    #[cfg(target_os = "linux")]
    started: AtomicUsize,
    synced: AtomicUsize,
    failure: Mutex<Option<io::Error>>,
}

impl Batch {
    fn work(&self) {
        let files = self.files.read().unwrap_or_else(PoisonError::into_inner);
        let next = |count: &AtomicUsize| files.get(count.fetch_add(1, Ordering::Relaxed));
        #[cfg(target_os = "linux")]
        std::iter::from_fn(|| next(&self.started)).for_each(super::batch::start_writing);
        for error in std::iter::from_fn(|| next(&self.synced)).filter_map(|file| super::os::sync(file).err()) {
            self.failure.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
        }
    }
}

/// The caller works too, so all is done even if no helper comes.
pub(super) fn sync_all(files: Vec<File>) -> io::Result<()> {
    let helpers = files.len().saturating_sub(1).min(*ALLOWED);
    let batch = Arc::new(Batch { files: files.into(), ..Batch::default() });
    for helper in 0..helpers {
        let batch = batch.clone();
        offer(helper, move || batch.work());
    }
    batch.work();
    // This waits for the syncs under way, and leaves no file open for a helper that comes late.
    batch.files.write().unwrap_or_else(PoisonError::into_inner).clear();
    batch.failure.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
}

/// Files that are about to lose their last name. Freeing their blocks can take as long as a sync, and is done by
/// whoever closes them last, so they are held open and left to a helper.
#[derive(Default)]
pub(crate) struct Outgoing(Vec<File>);

impl Outgoing {
    const MOST: usize = 32;

    pub fn hold(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        let room = Self::MOST - self.0.len();
        self.0.extend(paths.into_iter().take(room).filter_map(|path| crate::stat::pin(&path)));
    }
}

impl Drop for Outgoing {
    fn drop(&mut self) {
        let files = std::mem::take(&mut self.0);
        if !files.is_empty() {
            offer(0, move || drop(files));
        }
    }
}
