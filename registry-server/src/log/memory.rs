//! A log that lasts as long as the process, for tests.

use std::sync::{Arc, Mutex, PoisonError};

use super::Record;

/// Clones share the records.
#[derive(Clone, Default)]
pub(crate) struct MemoryLog(Arc<Mutex<Vec<Record>>>);

impl MemoryLog {
    pub fn records(&self) -> Vec<Record> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn append(&self, records: &[Record]) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend_from_slice(records);
    }
}
