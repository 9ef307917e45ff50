use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// What one call has to report beside its result. Clones share the list.
#[derive(Debug, Clone, Default)]
pub struct Warnings(Arc<Mutex<Vec<String>>>);

impl Warnings {
    fn list(&self) -> MutexGuard<'_, Vec<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds a sentence, unless the list has it.
    pub fn add(&self, warning: String) {
        let mut list = self.list();
        if !list.contains(&warning) {
            list.push(warning);
        }
    }

    /// Empties the list.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.list())
    }
}
