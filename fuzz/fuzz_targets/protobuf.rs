//! Two `.proto` texts and some bytes, which are taken as a message and as damage to the first text's descriptor.

#![no_main]

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use schemawire::protobuf::{Options, Protobuf, Schema};
use schemawire_fuzz::{exercise, parse, split};
use schemawire_registry_core::{Decode, Format, MessageIndexes, ParsedSchema, ReaderSchema};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((text, other, bytes)) = split(input) else { return };
    let Some(writer) = exercise::<Schema>(text, other) else { return };
    let _ = writer.formatted_text("ignore_extensions");

    // Random bytes are almost never a descriptor, so this edits a real one: each pair is a step and a new byte.
    if let Ok(Some(serialized)) = writer.formatted_text("serialized") {
        let (mut descriptor, mut at) = (BASE64_STANDARD.decode(serialized).unwrap(), 0);
        for edit in bytes.chunks_exact(2) {
            at += usize::from(edit[0]);
            descriptor.get_mut(at).into_iter().for_each(|byte| *byte = edit[1]);
        }
        let _ = exercise::<Schema>(&BASE64_STANDARD.encode(descriptor), "").map(|schema| schema.descriptor().is_ok());
    }

    let reader = parse::<Schema>(other).map(Arc::new);
    let reader = reader.as_ref().map_or(ReaderSchema::Writer, ReaderSchema::Chosen);
    if let Ok(plan) = Protobuf::<Value>::read_plan(&Arc::new(writer), reader, &Options::default()) {
        let _ = <Protobuf<Value> as Decode<Value>>::decode(&plan, MessageIndexes::FIRST, bytes);
    }
});
