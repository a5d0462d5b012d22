use schemawire_registry_core::model::{SchemaId, SchemaRequest, SchemaType};
use schemawire_registry_core::{Checks, Client, ParsedSchema, ResolvedReference, WriteOptions};
use schemawire_serde_protobuf::Schema;
use serde_json::Value;

/// The lines of a file under the repository's `tests/conformance`.
pub fn cases(file: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(format!("{}/../tests/conformance/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let cases: Vec<_> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(!cases.is_empty());
    cases
}

pub fn text<'a>(case: &'a Value, key: &str) -> &'a str {
    case[key].as_str().unwrap()
}

pub fn parse(text: &str) -> Schema {
    parse_with(text, &[])
}

pub fn parse_with(text: &str, imports: &[(&str, &str)]) -> Schema {
    let references: Vec<_> = imports.iter().map(|&(name, text)| ResolvedReference::local(name, text)).collect();
    Schema::parse(text, &references, Checks::NEW).unwrap_or_else(|error| panic!("{error}\n{text:.2000}"))
}

pub fn proto3(body: &str) -> String {
    format!("syntax = \"proto3\"; {body}")
}

pub async fn register(client: &Client, subject: &str, body: &str) -> SchemaId {
    let request = SchemaRequest::new(SchemaType::Protobuf, body);
    client.register(subject, &request, &WriteOptions::default()).await.unwrap().id.unwrap()
}

pub fn hex(digits: &str) -> Vec<u8> {
    let digits = digits.replace(' ', "");
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

/// A payload with this id, followed by indexes and a body in hex.
pub fn framed(id: SchemaId, rest: &str) -> Vec<u8> {
    hex(&format!("00{:08x}{rest}", id.0))
}
