//! Avro schemas and values, through the public interface.

mod codegen;
mod schema_compatibility;
mod schema_parsing;
mod schema_text;
mod support;
