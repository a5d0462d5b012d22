//! The settings that only Avro has.

use schemawire_registry_core::{Error, Properties, Result};

/// Limits and switches for one encoder, decoder, serializer or deserializer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct AvroOptions {
    pub(crate) fail_on_trailing_data: bool,
    pub(crate) remove_java_properties: bool,
    pub(crate) max_depth: u32,
    pub(crate) max_empty_values: usize,
}

impl Default for AvroOptions {
    fn default() -> Self {
        Self {
            fail_on_trailing_data: false,
            remove_java_properties: false,
            max_depth: 128,
            max_empty_values: 1_000_000,
        }
    }
}

impl AvroOptions {
    /// Reads the key that each method below names. Other keys are left alone.
    ///
    /// # Errors
    /// A `Config` error naming the key.
    pub fn from_properties(properties: &Properties) -> Result<Self> {
        let default = Self::default();
        Ok(Self {
            fail_on_trailing_data: properties.flag("avro.fail.on.trailing.data")?.unwrap_or_default(),
            remove_java_properties: properties.flag("avro.remove.java.properties")?.unwrap_or_default(),
            max_depth: properties.parsed("avro.max.depth")?.unwrap_or(default.max_depth),
            max_empty_values: properties.parsed("avro.max.empty.values")?.unwrap_or(default.max_empty_values),
        })
    }

    /// Refuses bytes left over after the value (`avro.fail.on.trailing.data`). Off by default, as in Java.
    pub fn fail_on_trailing_data(self, fail_on_trailing_data: bool) -> Self {
        Self { fail_on_trailing_data, ..self }
    }

    /// Drops `avro.java.string` from the program's schema before it is registered or looked up
    /// (`avro.remove.java.properties`). Off by default.
    pub fn remove_java_properties(self, remove_java_properties: bool) -> Self {
        Self { remove_java_properties, ..self }
    }

    /// How deep records, arrays and maps may nest in a value (`avro.max.depth`). 128 by default.
    ///
    /// Each level takes stack, so a much higher limit needs a thread with a larger one.
    pub fn max_depth(self, max_depth: u32) -> Self {
        Self { max_depth, ..self }
    }

    /// How many values that take no bytes, such as the items of an array of `null`, one message may hold
    /// (`avro.max.empty.values`). A million by default. The length of the message bounds all other values.
    pub fn max_empty_values(self, max_empty_values: usize) -> Self {
        Self { max_empty_values, ..self }
    }

    #[cold]
    pub(crate) fn too_deep(&self) -> Error {
        Error::data(format_args!("the value nests more than {} deep (avro.max.depth)", self.max_depth))
    }
}
