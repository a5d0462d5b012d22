//! JSON, and apache-avro's values.

use apache_avro::types::Value as Apache;
use schemawire_serde_avro::{AvroJson, Encoder, Generic, PlainJson, Schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::codec_support::*;
use crate::support::record;

fn invoice() -> String {
    let fields = r#"{"name":"id","type":"long"},
        {"name":"total","type":{"type":"bytes","logicalType":"decimal","precision":30,"scale":2}},
        {"name":"at","type":["null",{"type":"long","logicalType":"timestamp-millis"}]},
        {"name":"data","type":"bytes"},{"name":"ratio","type":"float"},{"name":"limit","type":"double"}"#;
    record("Invoice", fields)
}

const PLAIN: &str = r#"{"id":9223372036854775807,"total":"12345678901234567890123456.78","at":"1969-12-31T23:59:59.75Z","data":"6Q==","ratio":0.1,"limit":"-Infinity"}"#;

#[test]
fn plain_json_keeps_every_digit() {
    let bytes = encode(&invoice(), &PlainJson(PLAIN)).unwrap();
    assert_eq!(decode::<PlainJson>(&invoice(), &bytes).unwrap().0, PLAIN);
    let value: Value = decode(&invoice(), &bytes).unwrap();
    assert_eq!(value, serde_json::from_str::<Value>(PLAIN).unwrap());
    assert_eq!(encode(&invoice(), &value).unwrap(), bytes);
    let as_numbers = PLAIN.replace(r#""12345678901234567890123456.78""#, "12345678901234567890123456.78");
    let as_numbers = as_numbers.replace(r#""1969-12-31T23:59:59.75Z""#, "-250");
    assert_eq!(encode(&invoice(), &PlainJson(as_numbers)).unwrap(), bytes);
}

#[test]
fn avros_json_encoding_wraps_unions_and_shows_underlying_values() {
    let bytes = encode(&invoice(), &PlainJson(PLAIN)).unwrap();
    let AvroJson(mut value) = decode::<AvroJson<Value>>(&invoice(), &bytes).unwrap();
    assert_eq!((&value["at"], &value["data"]), (&json!({"long": -250}), &json!("é")));
    assert_eq!(encode(&invoice(), &AvroJson(value.clone())).unwrap(), bytes);
    value["at"] = json!(-250);
    assert_refused(encode(&invoice(), &AvroJson(value.clone())), "Invoice.at: expected null or timestamp-millis");
    value["at"] = json!({"int": -250});
    assert_refused(encode(&invoice(), &AvroJson(value)), r#"found the branch "int""#);
}

#[test]
fn bad_json_is_a_data_error_that_names_the_field() {
    let with = |from: &str, to: &str| encode(&invoice(), &PlainJson(PLAIN.replace(from, to)));
    assert_refused(with("807", "808"), "Invoice.id: expected long, found 9223372036854775808");
    assert_refused(with("9223372036854775807", "1.5"), "Invoice.id: expected long");
    assert_refused(with("6Q==", "é"), "Invoice.data: \"é\" is not base64");
    assert_refused(with(r#""-Infinity""#, "1e999"), "Invoice.limit: expected double, found 1e999");
    assert_refused(with("ratio", "rate"), "Invoice.rate: record Invoice has no such field");
    assert_refused(with("}", ""), "line 1");
}

#[test]
fn json_inside_a_struct_follows_the_same_rules() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Envelope {
        body: Value,
    }
    let text = record("Envelope", r#"{"name":"body","type":{"type":"map","values":["int","string"]}}"#);
    assert_wire(&text, Envelope { body: json!({"A": 1}) }, "02 0241 00 02 00");
    let raw = serde_json::value::RawValue::from_string("[1, 2]".into()).unwrap();
    assert_eq!(encode(r#"{"type":"array","items":"int"}"#, &raw).unwrap(), hex("04 02 04 00"));
}

#[test]
fn apache_values_are_converted_to_the_schemas_unit_and_branch() {
    let micros = r#"["null","string",{"type":"long","logicalType":"timestamp-micros"}]"#;
    let schema = Schema::try_from(&apache_avro::Schema::parse_str(micros).unwrap()).unwrap();
    let write = |value: Apache| Encoder::new(&schema).encode(&Generic(value));
    assert_eq!(write(Apache::TimestampMillis(1)).unwrap(), hex("04 D00F"));
    assert_eq!(write(Apache::Union(1, Apache::String("A".into()).into())).unwrap(), hex("02 0241"));
    assert_refused(write(Apache::TimestampNanos(1)), "has no exact value");
    assert_refused(write(Apache::Date(1)), "has no exact value");
    assert_refused(write(Apache::Union(3, Apache::Null.into())), "found the branch 3");
}

#[test]
fn a_dynamic_decimal_or_time_must_be_within_its_type() {
    let money = r#"{"type":"bytes","logicalType":"decimal","precision":3,"scale":2}"#;
    let unscaled = |bytes: &[u8]| Generic(Apache::Decimal(apache_avro::Decimal::new(bytes).unwrap()));
    assert_eq!(encode(money, &unscaled(&[0x03, 0xE7])).unwrap(), hex("04 03E7"));
    assert_refused(encode(money, &unscaled(&[0x03, 0xE8])), "10.00 has too many digits for decimal(3, 2)");
    let time = r#"{"type":"int","logicalType":"time-millis"}"#;
    assert!(encode(time, &Generic(Apache::TimeMillis(86_399_999))).is_ok());
    for count in [-1, 86_400_000] {
        assert_refused(encode(time, &Generic(Apache::TimeMillis(count))), "is not within a day");
    }
}

#[test]
fn a_uuid_string_that_is_no_uuid_is_read_as_the_string() {
    let read: Generic = decode(r#"{"type":"string","logicalType":"uuid"}"#, b"\x08junk").unwrap();
    assert_eq!(read.0, Apache::String("junk".into()));
}
