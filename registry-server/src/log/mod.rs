//! The append-only logs that hold a registry's state.

use bytes::Bytes;

/// One entry of a log, in Confluent's format.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Record {
    /// Compaction keeps the last record of each key, comparing bytes. A null key reads as an empty one.
    pub key: Bytes,
    /// `None` is a tombstone.
    pub value: Option<Bytes>,
    /// Milliseconds since the Unix epoch.
    pub timestamp: i64,
}
