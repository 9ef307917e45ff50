//! Shows on a terminal what the library is at, once that has taken a while. The library's spans say what it is.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use indicatif::ProgressBar;
use tracing::{
    Event, Metadata, Subscriber,
    span::{Attributes, EnteredSpan, Id, Record},
};

const PATIENCE: Duration = Duration::from_millis(700);
const TICK: Duration = Duration::from_millis(100);

/// Spans by name. While the innermost has no words, someone else is using the terminal.
const PHASES: [(&str, Option<&str>); 11] = [
    ("redraft", Some("Going through the steps and files")),
    ("edit", Some("Working out the edit")),
    ("provider", Some("Waiting for the model")),
    ("lock", Some("Waiting for another Redraft process")),
    ("recover", Some("Recovering an interrupted change")),
    ("scan", Some("Scanning the work tree")),
    ("commit", Some("Saving versions")),
    ("journal", Some("Writing to the disk")),
    ("collect", Some("Removing what no step needs")),
    ("pack", Some("Packing objects")),
    ("terminal", None),
];

struct Shown {
    /// The phases that have been entered, each with when the wait in it began.
    entered: Vec<(usize, Instant)>,
    spinner: Option<ProgressBar>,
}

static SHOWN: Mutex<Shown> = Mutex::new(Shown { entered: Vec::new(), spinner: None });

fn shown() -> MutexGuard<'static, Shown> {
    SHOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shown {
    fn draw(&mut self) {
        let waited = self.entered.first().map(|(_, since)| since.elapsed()).filter(|waited| *waited > PATIENCE);
        match self.entered.last().and_then(|(phase, _)| PHASES[*phase].1).zip(waited) {
            Some((words, waited)) => {
                let spinner = self.spinner.get_or_insert_with(ProgressBar::new_spinner);
                spinner.set_message(format!("{words}, {} s", waited.as_secs()));
                spinner.tick();
            }
            None => self.clear(),
        }
    }

    fn clear(&mut self) {
        self.spinner.take().iter().for_each(ProgressBar::finish_and_clear);
    }
}

fn phase_of(span: &Metadata<'_>) -> Option<usize> {
    PHASES.iter().position(|(name, _)| *name == span.name()).filter(|_| span.target().starts_with("redraft"))
}

/// A span's id is its phase, from 1.
struct Follower;

impl Subscriber for Follower {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_span() && phase_of(metadata).is_some()
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        Id::from_u64(phase_of(span.metadata()).unwrap_or(0) as u64 + 1)
    }

    fn enter(&self, span: &Id) {
        let (mut shown, phase) = (shown(), span.into_u64() as usize - 1);
        shown.entered.push((phase, Instant::now()));
        if PHASES[phase].1.is_none() {
            shown.clear();
        }
    }

    fn exit(&self, _: &Id) {
        let mut shown = shown();
        match shown.entered.pop().zip(shown.entered.first_mut()) {
            // The time that a person or their program has taken is no wait for Redraft.
            Some(((phase, since), first)) if PHASES[phase].1.is_none() => first.1 += since.elapsed(),
            Some(_) => {}
            None => shown.clear(),
        }
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn event(&self, _: &Event<'_>) {}
}

/// Standard error must be a terminal, and the library be called from one thread at a time.
pub fn follow() {
    if tracing::subscriber::set_global_default(Follower).is_ok() {
        std::thread::spawn(|| {
            loop {
                std::thread::sleep(TICK);
                shown().draw();
            }
        });
    }
}

/// Keeps the terminal clear until it is dropped.
pub fn pause() -> EnteredSpan {
    tracing::debug_span!("terminal").entered()
}
