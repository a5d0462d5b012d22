//! What several test modules share.

use schemawire_registry_core::model::CompatibilityPolicy;
use schemawire_registry_core::{Checks, Difference, ParsedSchema};
use schemawire_serde_json_schema::Schema;
use serde_json::Value;

/// The cases in a file under `tests/conformance`.
pub fn recorded(file: &str) -> Vec<Value> {
    let file = std::fs::File::open(format!("{}/../tests/conformance/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let cases = serde_json::Deserializer::from_reader(std::io::BufReader::new(file)).into_iter();
    let cases: Vec<Value> = cases.map(Result::unwrap).collect();
    assert!(!cases.is_empty());
    cases
}

pub fn parse(text: impl ToString) -> Schema {
    Schema::parse(&text.to_string(), &[], Checks::NEW).unwrap()
}

pub fn differences(reader: impl ToString, writer: impl ToString) -> Vec<Difference> {
    parse(reader).differences(&parse(writer), CompatibilityPolicy::Strict).unwrap()
}
