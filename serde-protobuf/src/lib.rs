//! Protobuf schemas, serializer and deserializer for Schemawire.

mod schema;

pub use schema::builtins::is_built_in;
pub use schema::{MAX_COMPARED_FIELDS, MAX_NAME_LENGTH, MAX_NESTING, Schema, imports};
pub use {prost, prost_reflect, prost_types};
