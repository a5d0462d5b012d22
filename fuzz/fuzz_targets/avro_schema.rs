//! Two Avro schemas: parsing, printing, comparing, compiling plans and generating code.

#![no_main]

use schemawire::avro::codegen::Codegen;
use schemawire::avro::{Decoder, Encoder, Schema};
use schemawire_fuzz::{exercise, split};

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    schemawire_fuzz::mutate_json(data, size, max_size, seed)
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((text, other, _)) = split(input) else { return };
    let Some(schema) = exercise::<Schema>(text, other) else { return };
    let _ = (Encoder::new(&schema), Decoder::new(&schema));
    let _ = Codegen::new().source("root", text).and_then(|codegen| codegen.generate());
});
