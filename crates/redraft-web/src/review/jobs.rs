//! Lets the page follow and cancel a squash, whose hooks and check may take long.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

use redraft::{Result, Session};
use serde::Deserialize;
use serde_json::{Value, json};

const OUTPUT_KEPT: usize = 64 << 10;

#[derive(Clone, Default)]
struct Job {
    is_cancelled: Arc<AtomicBool>,
    output: Vec<u8>,
}

#[derive(Deserialize)]
pub(super) struct Inquiry {
    job: String,
    #[serde(default)]
    cancel: bool,
}

#[derive(Clone, Default)]
pub(super) struct Jobs(Arc<Mutex<HashMap<String, Job>>>);

impl Jobs {
    fn all(&self) -> MutexGuard<'_, HashMap<String, Job>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A handle whose call is the job `id`.
    pub fn watch(&self, id: &str, session: &Session) -> Session {
        let (jobs, id) = (self.clone(), id.to_owned());
        let is_cancelled = self.all().entry(id.clone()).or_default().is_cancelled.clone();
        session.with_cancel(is_cancelled).with_output(move |bytes| {
            let mut all = jobs.all();
            let output = &mut all.entry(id.clone()).or_default().output;
            output.extend_from_slice(bytes);
            output.drain(..output.len().saturating_sub(OUTPUT_KEPT));
        })
    }

    /// What it has printed. A cancellation may overtake the job itself.
    pub fn answer(&self, Inquiry { job, cancel }: Inquiry) -> Result<Value> {
        let job = self.all().entry(job).or_default().clone();
        job.is_cancelled.fetch_or(cancel, Ordering::Relaxed);
        Ok(json!({"output": String::from_utf8_lossy(&job.output)}))
    }
}
