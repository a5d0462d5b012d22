//! Framing, properties, JAAS, the JSON parser for schemas and the JSON scanner for payloads, all on one input.

#![no_main]

use std::sync::{Arc, LazyLock};

use schemawire::json_schema::{Json, JsonOptions};
use schemawire_fuzz::reparse;
use schemawire_registry_core::json::{self, Syntax};
use schemawire_registry_core::{
    Decode, Encode, Format, Frame, Jaas, MessageIndexes, MessagePath, Properties, ReaderSchema,
};
use serde_json::Value;

type AnyJson = Json<Value>;

static PLAN: LazyLock<<AnyJson as Format>::ReadPlan> = LazyLock::new(|| {
    AnyJson::read_plan(&Arc::new(reparse("{}")), ReaderSchema::Writer, &JsonOptions::default()).unwrap()
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    frame(input);
    payload(input);
    if let Ok(text) = str::from_utf8(input) {
        schema_json(text);
        let _ = text.parse::<Properties>().map(|properties| Jaas::from_properties(&properties));
        let _ = Jaas::from_properties(&[("sasl.jaas.config", text)].into());
    }
});

fn frame(input: &[u8]) {
    let _ = (Frame::parse(Some(input), b"", true), Frame::parse(None, input, false));
    let Ok(frame) = Frame::parse(None, input, true) else { return };
    let positions: Vec<u32> = frame.indexes.iter().collect();
    let mut bytes = Vec::new();
    frame.schema.write(&mut bytes);
    bytes.extend([MessagePath::new(&positions).as_bytes(), frame.body].concat());
    let again = Frame::parse(None, &bytes, true).unwrap();
    assert_eq!((again.schema, again.indexes.iter().collect(), again.body), (frame.schema, positions, frame.body));
}

fn payload(input: &[u8]) {
    let read = |bytes: &[u8]| <AnyJson as Decode<Value>>::decode(&PLAN, MessageIndexes::FIRST, bytes);
    match (read(input), serde_json::from_slice::<Value>(input)) {
        (Ok(ours), Ok(theirs)) => {
            assert_eq!(ours, theirs);
            let mut written = Vec::new();
            AnyJson::encode(&PLAN, &ours, &mut written).unwrap();
            assert_eq!(read(&written).unwrap(), ours);
        }
        (Ok(ours), Err(error)) => {
            // We skip a byte order mark, and nest one level deeper.
            let is_expected = input.starts_with("\u{feff}".as_bytes()) || error.to_string().contains("recursion limit");
            assert!(is_expected, "we read {ours}, and serde_json says: {error}");
        }
        (Err(error), Ok(theirs)) => panic!("serde_json reads {theirs}, and we say: {error}"),
        (Err(_), Err(_)) => {}
    }
}

fn schema_json(text: &str) {
    let (strict, relaxed) = (Syntax { relaxed: false, max_depth: 200 }, Syntax { relaxed: true, max_depth: 200 });
    if let Ok(value) = json::parse(text, relaxed) {
        let printed = value.to_string();
        assert_eq!(json::parse(&printed, relaxed).unwrap().to_string(), printed);
    }
    match (json::parse(text, strict), serde_json::from_str::<Value>(text)) {
        (Ok(ours), Ok(theirs)) => assert_eq!(serde_json::from_str::<Value>(&ours.to_string()).unwrap(), theirs),
        // Its syntax check alone, since we keep numbers that no `f64` holds.
        (Ok(_), Err(_)) => {
            drop(serde_json::from_str::<Box<serde_json::value::RawValue>>(text.trim_start_matches('\u{feff}')).unwrap())
        }
        // Only a number of over 1,000 characters may be refused.
        (Err(error), Ok(_)) => assert!(text.len() > 1000, "{error}"),
        (Err(_), Err(_)) => {}
    }
}
