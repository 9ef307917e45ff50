//! Shares out work that brings more work.

use std::sync::{Condvar, Mutex, PoisonError};

pub(super) struct Queue<T> {
    /// What waits, and how many threads may still add to it.
    state: Mutex<(Vec<T>, usize)>,
    changed: Condvar,
}

impl<T> Queue<T> {
    pub fn new(first: T) -> Self {
        Self { state: Mutex::new((vec![first], 0)), changed: Condvar::new() }
    }

    /// `None` once all is done. Each that is taken must be answered with [`Self::done`].
    pub fn take(&self) -> Option<T> {
        let state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = self.changed.wait_while(state, |(waiting, busy)| waiting.is_empty() && *busy > 0);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        let next = state.0.pop()?;
        state.1 += 1;
        Some(next)
    }

    pub fn done(&self, more: Vec<T>) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let was_empty = state.0.is_empty();
        state.0.extend(more);
        state.1 -= 1;
        if was_empty {
            self.changed.notify_all();
        }
    }
}
