//! Settings as text: a map, or Java's `.properties` format.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use java_properties::{LineContent, PropertiesIter};

use super::keys::looks_like_a_setting;
use crate::{Error, Result};

/// Keys and values as Kafka's and Confluent's Java clients take them.
///
/// Values are trimmed, as those clients trim them. `Debug` shows no value, since any may be a secret, and only the keys
/// that look like those of settings.
#[derive(Clone, Default)]
pub struct Properties {
    values: BTreeMap<String, String>,
    /// The line of each key that was read from a text.
    lines: BTreeMap<String, usize>,
}

impl Properties {
    /// No settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a `.properties` file in UTF-8.
    ///
    /// # Errors
    /// A `Config` error naming the file, and the line if one is malformed.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = std::fs::read_to_string(path).map_err(|cause| Error::config(&cause).with_source(cause));
        text.and_then(|text| text.parse()).map_err(|error| error.context(format_args!("cannot read {path:?}")))
    }

    /// Sets a key.
    pub fn set(&mut self, key: impl Into<String>, value: impl AsRef<str>) {
        self.set_exactly(key, value.as_ref().trim());
    }

    /// Sets a key without trimming the value, for a password that may end in a space.
    #[doc(hidden)]
    pub fn set_exactly(&mut self, key: impl Into<String>, value: &str) {
        self.values.insert(key.into(), value.to_owned());
    }

    /// Sets a key and returns the result, for chaining.
    #[must_use]
    pub fn with(mut self, key: impl Into<String>, value: impl AsRef<str>) -> Self {
        self.set(key, value);
        self
    }

    /// Removes a key and returns its value.
    pub fn remove(&mut self, key: &str) -> Option<String> {
        self.values.remove(key)
    }

    /// The value of a key.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(String::as_str)
    }

    /// The value of a key, where an empty one means the same as none.
    #[doc(hidden)]
    pub fn non_empty(&self, key: &str) -> Option<&str> {
        self.get(key).filter(|value| !value.is_empty())
    }

    /// The value of a key, parsed. Not for secrets: an error quotes the value.
    ///
    /// # Errors
    /// A `Config` error naming the key.
    #[doc(hidden)]
    pub fn parsed<T: FromStr<Err: Display>>(&self, key: &str) -> Result<Option<T>> {
        let parse = |value: &str| value.parse().map_err(|cause| invalid_value(key, value, cause));
        self.non_empty(key).map(parse).transpose()
    }

    /// The value of a key that is `true` or `false`, in any letter case.
    ///
    /// # Errors
    /// A `Config` error naming the key.
    #[doc(hidden)]
    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        let parse = |value: &str| {
            value.to_ascii_lowercase().parse().map_err(|_| invalid_value(key, value, "use true or false"))
        };
        self.non_empty(key).map(parse).transpose()
    }

    /// The value of a key that counts milliseconds.
    ///
    /// # Errors
    /// A `Config` error naming the key.
    #[doc(hidden)]
    pub fn millis(&self, key: &str) -> Result<Option<Duration>> {
        Ok(self.parsed(key)?.map(Duration::from_millis))
    }

    /// The keys that start with `prefix`, without it.
    #[must_use]
    pub fn below(&self, prefix: &str) -> Self {
        fn below<V: Clone>(entries: &BTreeMap<String, V>, prefix: &str) -> BTreeMap<String, V> {
            let strip = |(key, value): (&String, &V)| Some((key.strip_prefix(prefix)?.to_owned(), value.clone()));
            entries.iter().filter_map(strip).collect()
        }
        Self { values: below(&self.values, prefix), lines: below(&self.lines, prefix) }
    }

    /// Drops the keys that `is_dropped` chooses. Unlike a filtered [`iter`](Self::iter), it keeps the others' lines.
    #[doc(hidden)]
    #[must_use]
    pub fn without(&self, is_dropped: impl Fn(&str) -> bool) -> Self {
        let mut kept = self.clone();
        kept.values.retain(|key, _| !is_dropped(key));
        kept
    }

    /// What a log or an error may say of a key that nothing reads.
    ///
    /// A secret that was wrapped onto its own line, or that lacks the `=` before it, is parsed as a key.
    #[doc(hidden)]
    pub fn printable<'k>(&self, key: &'k str) -> Cow<'k, str> {
        if looks_like_a_setting(key, self.get(key).unwrap_or_default()) {
            return key.into();
        }
        match self.lines.get(key) {
            Some(line) => format!("<line {line}, which may hold a secret>").into(),
            None => "<a key that may hold a secret>".into(),
        }
    }

    /// Every key and value, sorted by key.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// Whether there is no key.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }
}

pub(crate) fn invalid_value(key: &str, value: &str, cause: impl Display) -> Error {
    Error::config(format_args!("{key} cannot be {value:?}: {cause}"))
}

impl FromStr for Properties {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut properties = Self::new();
        for line in PropertiesIter::new_with_encoding(text.as_bytes(), encoding_rs::UTF_8) {
            // The parser's own message may quote a line that holds a password.
            let line = line.map_err(|cause| {
                let line = cause.line_number().unwrap_or(1);
                Error::config(format_args!("line {line} has a malformed \\u escape; write a backslash as \\\\"))
            })?;
            if let LineContent::KVPair(key, value) = line.content() {
                properties.set(key, value);
                properties.lines.insert(key.clone(), line.line_number());
            }
        }
        Ok(properties)
    }
}

impl<K: Into<String>, V: AsRef<str>> Extend<(K, V)> for Properties {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, entries: I) {
        entries.into_iter().for_each(|(key, value)| self.set(key, value));
    }
}

impl<K: Into<String>, V: AsRef<str>> FromIterator<(K, V)> for Properties {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut properties = Self::new();
        properties.extend(entries);
        properties
    }
}

impl<K: Into<String>, V: AsRef<str>, const N: usize> From<[(K, V); N]> for Properties {
    fn from(entries: [(K, V); N]) -> Self {
        entries.into_iter().collect()
    }
}

impl PartialEq for Properties {
    fn eq(&self, other: &Self) -> bool {
        self.values == other.values
    }
}

impl Eq for Properties {}

impl fmt::Debug for Properties {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.values.keys().map(|key| self.printable(key))).finish()
    }
}
