//! Syncs files side by side. A sync mostly waits for the device, which can serve several at once.

use std::{
    fs::File,
    io,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicUsize, Ordering},
        mpsc::{Sender, SyncSender, channel, sync_channel},
    },
};

const HELPERS: usize = 3;
const FILES_PER_THREAD: usize = 3;

struct Batch {
    files: Vec<File>,
    next: AtomicUsize,
    results: Sender<io::Result<()>>,
}

impl Batch {
    fn work(&self) {
        while let Some(file) = self.files.get(self.next.fetch_add(1, Ordering::Relaxed)) {
            let _ = self.results.send(super::os::sync(file));
        }
    }
}

/// They live as long as the process, since starting a thread costs as much as a sync.
static THREADS: LazyLock<Vec<SyncSender<Arc<Batch>>>> = LazyLock::new(|| {
    let start = |_| {
        let (sender, batches) = sync_channel::<Arc<Batch>>(1);
        let thread = std::thread::Builder::new().name("redraft-sync".into());
        thread.spawn(move || batches.into_iter().for_each(|batch| batch.work())).ok().map(|_| sender)
    };
    (0..HELPERS).filter_map(start).collect()
});

/// The caller works too, so all is done even if the threads are busy, or gone after a fork.
pub(super) fn sync_all(files: Vec<File>) -> io::Result<()> {
    let (count, (results, finished)) = (files.len(), channel());
    let batch = Arc::new(Batch { files, next: AtomicUsize::new(0), results });
    if let helpers @ 1.. = (count / FILES_PER_THREAD).saturating_sub(1) {
        THREADS.iter().take(helpers).for_each(|thread| _ = thread.try_send(batch.clone()));
    }
    batch.work();
    finished.iter().take(count).collect::<Vec<_>>().into_iter().collect()
}
