//! JSON Schema rules, serializer and deserializer for Schemawire.
//!
//! [`JsonSerializer`] and [`JsonDeserializer`] write and read any serde type, and validate it both ways. The schema is
//! derived with [`JsonSchema`], given as text, or taken from the registry.

mod derive;
mod events;
mod format;
mod options;
mod schema;
mod tape;
mod validator;
mod write;

pub use format::{Json, JsonDeserializer, JsonSerializer};
pub use options::JsonOptions;
pub use schema::Draft;
pub use schemars::{self, JsonSchema};
pub use serde_json;
#[doc(hidden)]
pub use {
    format::MAX_VALUE_DEPTH,
    schema::{MAX_SCHEMA_DEPTH, Schema},
};
