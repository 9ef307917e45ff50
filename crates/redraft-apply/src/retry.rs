//! Trying again, within a bound on attempts and on time.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use crate::failure::Failure;

const MAX_ATTEMPTS: u32 = 3;
const BACKOFF_STEP: Duration = Duration::from_millis(200);
/// An agent is waiting, and another merger may be next in line.
const MAX_WAIT: Duration = Duration::from_secs(2);

pub(crate) struct GaveUp {
    pub(crate) last: Failure,
    pub(crate) attempts: u32,
}

impl From<Failure> for GaveUp {
    fn from(last: Failure) -> GaveUp {
        GaveUp { last, attempts: 0 }
    }
}

pub(crate) async fn within<T>(limit: Duration, attempt: impl AsyncFn() -> Result<T, Failure>) -> Result<T, GaveUp> {
    let started = Instant::now();
    let remaining = || limit.saturating_sub(started.elapsed());
    let mut attempts = 0;
    loop {
        attempts += 1;
        let last = match timeout(remaining(), attempt()).await {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(failure)) => failure,
            Err(_) => Failure::TimedOut,
        };
        let wait = last.retry_after().unwrap_or(BACKOFF_STEP * attempts);
        if !last.is_transient() || attempts == MAX_ATTEMPTS || wait > MAX_WAIT || wait >= remaining() {
            return Err(GaveUp { last, attempts });
        }
        sleep(wait).await;
    }
}
