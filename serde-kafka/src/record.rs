//! Records on their way out and in.

use std::fmt;
use std::sync::Arc;

use rdkafka::Timestamp;

/// A record header. Kafka allows several with one name, and null values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// The name.
    pub name: String,
    /// The value.
    pub value: Option<Vec<u8>>,
}

/// A record to send. Without a value it is a tombstone.
#[derive(Debug)]
#[must_use]
pub struct Record<'a, K: ?Sized, V: ?Sized> {
    pub(crate) topic: &'a str,
    pub(crate) key: Option<&'a K>,
    pub(crate) value: Option<&'a V>,
    pub(crate) headers: Vec<(&'a str, Option<&'a [u8]>)>,
    pub(crate) partition: Option<i32>,
    pub(crate) timestamp: Option<i64>,
}

impl<'a, K: ?Sized, V: ?Sized> Record<'a, K, V> {
    /// A record for `topic`, with no key and no value.
    pub fn to(topic: &'a str) -> Self {
        Self { topic, key: None, value: None, headers: Vec::new(), partition: None, timestamp: None }
    }

    /// Sets the key.
    pub fn key(self, key: &'a K) -> Self {
        Self { key: Some(key), ..self }
    }

    /// Sets the value.
    pub fn value(self, value: &'a V) -> Self {
        Self { value: Some(value), ..self }
    }

    /// Sets key and value, either of which may be null.
    pub fn parts(self, key: Option<&'a K>, value: Option<&'a V>) -> Self {
        Self { key, value, ..self }
    }

    /// Adds a header.
    pub fn header(mut self, name: &'a str, value: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        self.headers.push((name, Some(value.as_ref())));
        self
    }

    /// Adds the headers of a received record.
    pub fn headers(mut self, headers: &'a [Header]) -> Self {
        self.headers.extend(headers.iter().map(|header| (header.name.as_str(), header.value.as_deref())));
        self
    }

    /// Sends it to this partition, in place of the one that its key hashes to.
    pub fn partition(self, partition: i32) -> Self {
        Self { partition: Some(partition), ..self }
    }

    /// Sets its time in milliseconds since 1970, in place of now.
    pub fn timestamp(self, millis: i64) -> Self {
        Self { timestamp: Some(millis), ..self }
    }
}

/// Where a record lies.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position {
    /// The topic.
    pub topic: Arc<str>,
    /// The partition.
    pub partition: i32,
    /// The offset.
    pub offset: i64,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "topic {:?}, partition {}, offset {}", self.topic, self.partition, self.offset)
    }
}

/// A record that a consumer has read.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Received<K, V> {
    /// The key, unless it is null.
    pub key: Option<K>,
    /// The value, or `None` for a tombstone.
    pub value: Option<V>,
    /// The headers, in order.
    pub headers: Vec<Header>,
    /// When it was made, or appended.
    pub timestamp: Timestamp,
    /// Where it lies.
    pub position: Position,
}

/// A record with its key and value as Kafka holds them.
pub type RawRecord = Received<Vec<u8>, Vec<u8>>;

impl<K, V> Received<K, V> {
    /// The value of the last header with this name.
    pub fn header(&self, name: &str) -> Option<&[u8]> {
        last_header(&self.headers, name)
    }
}

pub(crate) fn last_header<'a>(headers: &'a [Header], name: &str) -> Option<&'a [u8]> {
    headers.iter().rfind(|header| header.name == name)?.value.as_deref()
}
