//! Two JSON Schemas and a payload: loading, printing, comparing and validating.

#![no_main]

use std::sync::Arc;

use schemawire::json_schema::{Json, JsonOptions, Schema};
use schemawire_fuzz::{exercise, parse, split};
use schemawire_registry_core::{Decode, Format, MessageIndexes, ReaderSchema};
use serde_json::Value;

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    schemawire_fuzz::mutate_json(data, size, max_size, seed)
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((text, other, payload)) = split(input) else { return };
    let Some(writer) = exercise::<Schema>(text, other) else { return };
    let reader = parse::<Schema>(other).map(Arc::new);
    let reader = reader.as_ref().map_or(ReaderSchema::Writer, ReaderSchema::Chosen);
    if let Ok(plan) = Json::<Value>::read_plan(&Arc::new(writer), reader, &JsonOptions::default()) {
        let _ = <Json<Value> as Decode<Value>>::decode(&plan, MessageIndexes::FIRST, payload);
    }
});
