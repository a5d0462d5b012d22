//! Payloads that are malformed, or that are built to exhaust memory, time or stack.

use schemawire_registry_core::ParsedSchema;
use schemawire_registry_core::model::CompatibilityPolicy;
use schemawire_serde_avro::{AvroJson, AvroOptions, AvroSchema, Decoder, Encoder, Generic, PlainJson};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::codec_support::*;
use crate::support::{record, recorded};

/// Checks every way of reading, and of skipping, a value.
#[track_caller]
fn assert_unreadable(text: &str, bytes: &[u8], expected: &str) {
    assert_refused(decode::<Value>(text, bytes).map(drop), expected);
    assert_refused(decode::<PlainJson>(text, bytes).map(drop), expected);
    assert_refused(decode::<Generic>(text, bytes).map(drop), expected);
    assert_refused(decode::<IgnoredAny>(text, bytes), expected);
    let writer = record("Outer", &format!(r#"{{"name":"skipped","type":{text}}}"#));
    assert_refused(resolve::<Value>(&writer, &record("Outer", ""), bytes), expected);
}

#[test]
fn lengths_are_checked_against_the_bytes_left() {
    assert_unreadable(r#""string""#, &hex("FEFFFFFF0F 41"), "2147483647 bytes are needed and 1 are left");
    assert_unreadable(r#""bytes""#, &[1], "the length -1 is negative");
    assert_unreadable(r#""long""#, &[0xFF; 30], "an integer is longer than 64 bits");
    assert_unreadable(r#""long""#, &hex("FFFFFFFFFFFFFFFFFF02"), "an integer is longer than 64 bits");
    assert_unreadable(r#""long""#, &[0x80], "the payload is cut short");
    assert_unreadable(r#""double""#, &[0; 7], "8 bytes are needed and 7 are left");
    assert_unreadable(r#"{"type":"fixed","name":"F","size":2000000000}"#, &[0], "cut short");
    let array = r#"{"type":"array","items":"int"}"#;
    assert_unreadable(array, &hex("FEFFFFFF0F"), "a block claims 2147483647 items");
    assert_unreadable(array, &hex("FFFFFFFFFFFFFFFFFF01 00"), "a block claims 9223372036854775808 items");
    assert_unreadable(array, &hex("01 01 02 00"), "the length -1 is negative");
}

#[test]
fn indexes_booleans_and_text_are_checked() {
    assert_unreadable(r#"["null","int"]"#, &[4], "2 is out of range for a union's index");
    assert_unreadable(r#"["null","int","string"]"#, &[1], "-1 is out of range for a union's index");
    assert_unreadable(r#"{"type":"enum","name":"E","symbols":["A"]}"#, &[2], "1 is out of range for an enum's index");
    assert_unreadable(r#""boolean""#, &[2], "2 is out of range for a boolean");
    assert_refused(decode::<Option<i32>>(r#"["null","int"]"#, &[4]), "a union's index");
    for length in [1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63] {
        for place in 0..length {
            let mut bytes = [&[2 * length as u8][..], &vec![b'a'; length], &[b'a'; 40]].concat();
            bytes[1 + place] = 0xC3;
            assert_refused(decode::<&str>(r#""string""#, &bytes), "not valid UTF-8");
        }
    }
}

#[test]
fn one_budget_bounds_the_values_that_take_no_bytes() {
    let nested = r#"{"type":"array","items":{"type":"array","items":"null"}}"#;
    let inner = encode(r#"{"type":"array","items":"null"}"#, &vec![(); 300_000]).unwrap();
    let bytes = [&hex("D00F")[..], &inner.repeat(1000), &[0]].concat();
    assert_unreadable(nested, &bytes, "avro.max.empty.values");
    assert_refused(decode::<Vec<Vec<()>>>(nested, &bytes), "avro.max.empty.values");

    let limited =
        |limit| Decoder::new(&schema(nested)).unwrap().with_options(AvroOptions::default().max_empty_values(limit));
    assert_eq!(limited(4).decode(&hex("04 0400 0400 00")).ok(), Some(vec![vec![(); 2]; 2]));
    assert_refused(limited(3).decode::<Vec<Vec<()>>>(&hex("04 0400 0400 00")), "more than 3 values that take no bytes");
}

#[test]
fn records_that_double_at_each_level_are_bounded_too() {
    let doubling = (1..60).fold(record("R0", ""), |inner, level| {
        record(
            &format!("R{level}"),
            &format!(r#"{{"name":"a","type":{inner}}},{{"name":"b","type":"R{}"}}"#, level - 1),
        )
    });
    assert_refused(decode::<IgnoredAny>(&doubling, &[]), "avro.max.empty.values");
}

#[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
struct Link {
    next: Option<Box<Link>>,
}

#[test]
fn deep_values_are_a_depth_error() {
    let (text, too_deep) = (Link::schema_text().unwrap(), "nests more than 128 deep");
    let chain = |links: usize| [vec![2; links - 1], vec![0]].concat();
    assert_unreadable(&text, &chain(100_000), too_deep);
    assert_refused(decode::<Link>(&text, &chain(100_000)), too_deep);
    let deepest: Link = decode(&text, &chain(128)).unwrap();
    assert_eq!(encode(&text, &decode::<AvroJson>(&text, &chain(128)).unwrap()).unwrap(), chain(128));
    assert_eq!(encode(&text, &deepest).unwrap(), chain(128));
    let deeper = Link { next: Some(deepest.into()) };
    assert_refused(encode(&text, &deeper), too_deep);
    assert_refused(encode(&text, &PlainJson(r#"{"next":"#.repeat(100_000))), "deep");

    let options = AvroOptions::default().max_depth(129);
    assert_eq!(Encoder::new(&schema(&text)).with_options(options).encode(&deeper).unwrap(), chain(129));
    assert_eq!(Decoder::new(&schema(&text)).unwrap().with_options(options).decode(&chain(129)).ok(), Some(deeper));
}

#[test]
fn look_alike_records_inside_each_other_end_in_an_error() {
    let fields = |own: &str| format!(r#"{{"name":"next","type":{own}}}"#);
    let text = record("A", &fields(&format!(r#"["null","A",{}]"#, record("B", &fields(r#"["null","A","B"]"#)))));
    let json = format!("{}null{}", r#"{"next":"#.repeat(100), "}".repeat(100));
    assert!(encode(&text, &PlainJson(json)).unwrap_err().is_bad_record());
}

#[test]
fn trailing_bytes_are_refused_on_request() {
    let decoder = || Decoder::new(&schema(r#""int""#)).unwrap();
    assert_eq!(decoder().decode(&[2, 0]).ok(), Some(1));
    let strict = decoder().with_options(AvroOptions::default().fail_on_trailing_data(true));
    assert_eq!(strict.decode(&[2]).ok(), Some(1));
    assert_refused(strict.decode::<i32>(&[2, 0]), "1 bytes follow the value");
}

#[test]
fn cut_or_damaged_payloads_never_panic() {
    let mut random = fastrand::Rng::with_seed(3);
    for case in recorded("avro/resolution.jsonl") {
        let [writer, reader] = ["writer", "reader"].map(|side| schema(case[side].as_str().unwrap()));
        let (decoder, mut bytes) = (Decoder::resolving(&writer, &reader).unwrap(), hex(case["hex"].as_str().unwrap()));
        let are_compatible = reader.differences(&writer, CompatibilityPolicy::Strict).unwrap().is_empty();
        for _ in 0..bytes.len().min(4) {
            assert!(decoder.decode::<Value>(&bytes[..random.usize(..bytes.len())]).is_err(), "{case}");
        }
        for _ in 0..bytes.len().min(8) {
            let place = random.usize(..bytes.len());
            bytes[place] = random.u8(..);
            assert_eq!(decoder.decode::<Value>(&bytes).is_ok(), decoder.decode::<PlainJson>(&bytes).is_ok(), "{case}");
            if let Err(error) = decoder.decode::<Generic>(&bytes) {
                assert!(error.is_bad_record() || !are_compatible, "{error}: {case}");
            }
        }
    }
}
