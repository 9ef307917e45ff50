//! Threads that wait for the device side by side, since it can serve several at once.

use std::{
    fs::File,
    io,
    path::PathBuf,
    sync::{
        Arc, LazyLock, OnceLock,
        atomic::{AtomicUsize, Ordering},
        mpsc::{Sender, SyncSender, channel, sync_channel},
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

struct Batch {
    files: Vec<File>,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    started: AtomicUsize,
    synced: AtomicUsize,
    results: Sender<io::Result<()>>,
}

impl Batch {
    fn take<'a>(&'a self, count: &'a AtomicUsize) -> impl Iterator<Item = &'a File> {
        std::iter::from_fn(|| self.files.get(count.fetch_add(1, Ordering::Relaxed)))
    }

    fn work(&self) {
        #[cfg(target_os = "linux")]
        self.take(&self.started).for_each(super::batch::start_writing);
        self.take(&self.synced).for_each(|file| _ = self.results.send(super::os::sync(file)));
    }
}

/// The caller works too, so all is done even if no helper comes.
pub(super) fn sync_all(files: Vec<File>) -> io::Result<()> {
    let (count, (results, finished)) = (files.len(), channel());
    let batch = Arc::new(Batch { files, started: 0.into(), synced: 0.into(), results });
    for helper in 0..count.saturating_sub(1).min(*ALLOWED) {
        let batch = batch.clone();
        offer(helper, move || batch.work());
    }
    batch.work();
    finished.iter().take(count).collect::<Vec<_>>().into_iter().collect()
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
