//! JSON Schema rules, serializer and deserializer for Schemawire.
//!
//! [`JsonSerializer`] and [`JsonDeserializer`] write and read any serde type, and validate it both ways. The schema is
//! derived with [`JsonSchema`], given as text, or taken from the registry. [`Schema`] is the parsed schema that they
//! share with the registry server.

mod derive;
mod events;
mod format;
mod options;
mod schema;
mod tape;
mod validator;
mod write;

pub use format::{Json, JsonDeserializer, JsonSerializer, MAX_VALUE_DEPTH};
pub use options::JsonOptions;
pub use schema::{Draft, MAX_SCHEMA_DEPTH, Schema};
pub use schemars::{self, JsonSchema};
pub use serde_json;
