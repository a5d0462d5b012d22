//! A writer's schema, a reader's schema and a payload, which is taken as Avro binary and as JSON.

#![no_main]

use schemawire::avro::{AvroJson, AvroOptions, Decoder, Encoder, Generic, PlainJson, Schema};
use schemawire_fuzz::{parse, split};

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    schemawire_fuzz::mutate_json(data, size, max_size, seed)
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((writer, reader, payload)) = split(input) else { return };
    let Some(writer) = parse::<Schema>(writer) else { return };
    // The default of a million would only slow the search.
    let options = AvroOptions::default().max_empty_values(1000);
    let Ok(decoder) = Decoder::new(&writer).map(|decoder| decoder.with_options(options)) else { return };
    round_trip(&decoder, &writer, payload);

    if let Some(reader) = parse::<Schema>(reader)
        && let Ok(resolving) = Decoder::resolving(&writer, &reader)
    {
        round_trip(&resolving.with_options(options), &reader, payload);
    }

    if let Ok(text) = str::from_utf8(payload) {
        let encoder = Encoder::new(&writer);
        for bytes in [encoder.encode(&PlainJson(text)), encoder.encode(&AvroJson(text))].into_iter().flatten() {
            whole(&writer).decode::<AvroJson>(&bytes).expect("we read what we wrote");
        }
    }
});

fn whole(schema: &Schema) -> Decoder {
    Decoder::new(schema).unwrap().with_options(AvroOptions::default().fail_on_trailing_data(true))
}

/// Whatever `decoder` reads is a value of `schema`, and survives being written and read again.
fn round_trip(decoder: &Decoder, schema: &Schema, payload: &[u8]) {
    let encoder = Encoder::new(schema);
    let _ = decoder.decode::<serde_json::Value>(payload).map(|value| encoder.encode(&value));
    let _ = decoder.decode::<PlainJson>(payload).map(|value| encoder.encode(&value));
    let _ = decoder.decode::<Generic>(payload).map(|value| encoder.encode(&value));

    let Ok(value) = decoder.decode::<AvroJson>(payload) else { return };
    let bytes = encoder.encode(&value).unwrap_or_else(|error| panic!("{error}, writing {}", value.0));
    let again = whole(schema).decode::<AvroJson>(&bytes).unwrap();
    // Compared as values, since a map may repeat a key.
    let json = |text: &str| serde_json::from_str::<serde_json::Value>(text).ok();
    assert_eq!(json(&again.0), json(&value.0));
}
