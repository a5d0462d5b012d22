//! JSON Schema rules, serializer and deserializer for Schemawire.

mod schema;

pub use schema::{Draft, MAX_SCHEMA_DEPTH, Schema};
