//! Avro schemas, codec, serializer and deserializer for Schemawire.

pub mod schema;

pub use schema::Schema;
