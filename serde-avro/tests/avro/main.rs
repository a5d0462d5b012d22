//! Avro schemas and values, through the public interface.

mod against_apache_avro;
mod bad_payloads;
mod chosen;
mod codec_conformance;
mod codec_support;
mod codegen;
mod derive;
mod dynamic;
mod framed;
mod logical_types;
mod records;
mod resolution;
mod schema_compatibility;
mod schema_parsing;
mod schema_text;
mod support;
mod unions;
mod values;
