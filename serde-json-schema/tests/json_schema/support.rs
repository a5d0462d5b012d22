//! What several test modules share.

use std::sync::Arc;

use schemawire_registry_core::model::CompatibilityPolicy;
use schemawire_registry_core::{
    Checks, Decode, Difference, Encode, Format, MessagePath, ParsedSchema, ReaderSchema, Result,
};
use schemawire_serde_json_schema::{Json, JsonOptions, Schema};
use serde::{Deserialize, Serialize};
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

/// Writes and reads bodies with one schema, as a serializer and a deserializer do once they have chosen it.
pub struct Codec {
    writing: <Json<()> as Format>::WritePlan,
    reading: <Json<()> as Format>::ReadPlan,
}

impl Codec {
    pub fn new(schema: impl ToString) -> Self {
        Self::with(parse(schema), None, &JsonOptions::default())
    }

    pub fn with(writer: Schema, reader: Option<Schema>, options: &JsonOptions) -> Self {
        let (writer, reader) = (Arc::new(writer), reader.map(Arc::new));
        let reader = reader.as_ref().map_or(ReaderSchema::Writer, ReaderSchema::Chosen);
        Self {
            writing: Json::<()>::write_plan(&writer, None, options).unwrap(),
            reading: Json::<()>::read_plan(&writer, reader, options).unwrap(),
        }
    }

    pub fn write(&self, value: &impl Serialize) -> Result<String> {
        let mut out = Vec::new();
        Json::<()>::encode(&self.writing, value, &mut out).map(|()| String::from_utf8(out).unwrap())
    }

    pub fn read<'de, T: Deserialize<'de>>(&self, body: &'de (impl AsRef<[u8]> + ?Sized)) -> Result<T> {
        Json::<()>::decode(&self.reading, MessagePath::new(&[0]).indexes(), body.as_ref())
    }
}
