//! The append-only logs that hold a registry's state.

mod embedded;
pub(crate) mod kafka;
mod memory;

use bytes::Bytes;

pub(crate) use embedded::EmbeddedLog;
pub(crate) use memory::MemoryLog;

/// One entry of a log, in Confluent's format.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// Compaction keeps the last record of each key, comparing bytes. A null key reads as an empty one.
    pub key: Bytes,
    /// `None` is a tombstone.
    pub value: Option<Bytes>,
    /// Milliseconds since the Unix epoch.
    pub timestamp: i64,
}

impl Record {
    pub(crate) fn copied(key: &[u8], value: Option<&[u8]>, timestamp: i64) -> Self {
        Self { key: Bytes::copy_from_slice(key), value: value.map(Bytes::copy_from_slice), timestamp }
    }

    /// The bytes of the key and the value together.
    pub(crate) fn size(&self) -> usize {
        self.key.len() + self.value.as_ref().map_or(0, Bytes::len)
    }
}
