//! How Rust values map to JSON. `serde_json` is the judge.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use schemawire_registry_core::{ErrorKind, Properties};
use schemawire_serde_json_schema::{JsonOptions, MAX_VALUE_DEPTH};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::support::{Codec, parse};

#[derive(Serialize, Deserialize, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Shape {
    Dot,
    Circle(u8),
    Line(u8, u8),
    Square { side: u8 },
}

#[derive(Serialize, Deserialize, Debug, PartialEq)]
struct Metres(f32);

#[derive(Serialize, Deserialize, Debug, PartialEq)]
struct Everything<'a> {
    borrowed: &'a str,
    escaped: String,
    letter: char,
    wide: (i128, u128, u64, i64),
    length: Metres,
    shapes: Vec<Shape>,
    by_number: BTreeMap<i64, ()>,
    by_flag: BTreeMap<bool, Option<u8>>,
    by_shape: BTreeMap<Shape, f64>,
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
}

#[test]
fn every_serde_shape_is_written_as_serde_json_writes_it_and_read_back() {
    let value = Everything {
        borrowed: "订单",
        escaped: "a \"long\" line\n\u{1}".into(),
        letter: '\\',
        wide: (i128::MIN, u128::MAX, u64::MAX, i64::MIN),
        length: Metres(7.038531e-26),
        shapes: vec![Shape::Dot, Shape::Circle(1), Shape::Line(1, 2), Shape::Square { side: 3 }],
        by_number: [(-1, ())].into(),
        by_flag: [(false, None), (true, Some(1))].into(),
        by_shape: [(Shape::Dot, 0.1 + 0.2)].into(),
        bytes: vec![0, 255],
    };
    let codec = Codec::new("{}");
    let body = codec.write(&value).unwrap();
    assert_eq!(body, serde_json::to_string(&value).unwrap());
    assert_eq!(codec.read::<Everything>(&body).unwrap(), value);
}

#[test]
fn raw_values_pass_through_and_are_validated() {
    let codec = Codec::new(json!({"items": {"type": "object"}}));
    let raw: Vec<&RawValue> = codec.read(r#"[{"a": 1.10}]"#).unwrap();
    assert_eq!(codec.write(&raw).unwrap(), r#"[{"a": 1.10}]"#);
    assert_eq!(codec.write(&[RawValue::from_string("1".into()).unwrap()]).unwrap_err().path(), "$[0]");
}

#[test]
fn nan_and_infinity_are_errors_even_without_validation() {
    let codec = Codec::with(parse("{}"), None, &JsonOptions::default().validate(false));
    let error = codec.write(&BTreeMap::from([("a b", [Some(1.0), Some(f64::NAN)])])).unwrap_err();
    assert_eq!(error.to_string(), r#"$["a b"][1]: NaN cannot be written, since JSON has only finite numbers"#);
    assert!(codec.write(&Metres(f32::NEG_INFINITY)).is_err());
    assert!(codec.read::<Metres>("1e39").is_err());
}

#[test]
fn a_value_that_the_rust_type_cannot_hold_is_an_error_with_its_path() {
    let codec = Codec::new("{}");
    for (body, path) in [
        (r#"{"a":[{"Circle":256}]}"#, "$.a[0].Circle"),
        (r#"{"a":["Dot",{"Line":[1,2,3]}]}"#, "$.a[1].Line"),
        (r#"{"a":[{"Square":{"side":-1}}]}"#, "$.a[0].Square.side"),
        (r#"{"a":[{"Circle":1,"Dot":null}]}"#, "$.a[0]"),
        (r#"{"a":[{"Circle":1.5}]}"#, "$.a[0].Circle"),
    ] {
        let error = codec.read::<BTreeMap<String, Vec<Shape>>>(body).unwrap_err();
        assert_eq!((error.kind(), &*error.path()), (ErrorKind::Data, path), "{error}");
    }
}

#[test]
fn malformed_payloads_are_bad_records_with_the_place() {
    let codec = Codec::new("{}");
    let bodies: [&[u8]; 10] =
        [b"", b"{\"a\":1", b"[1,]", b"01", b"1 2", b"\"\\ud800\"", b"\"\xff\"", b"NaN", b"\"a\nb\"", b"[1.e1]"];
    for body in bodies {
        let error = codec.read::<Value>(body).unwrap_err();
        assert!(error.is_bad_record() && error.message().contains("line"), "{error}");
    }
    assert!(codec.read::<f64>("1e999").is_err());
    assert_eq!(codec.read::<Value>("\u{feff} [ 1 ,\r\n2 ] ").unwrap(), json!([1, 2]));
}

#[test]
fn deep_values_are_refused_both_ways() {
    struct Endless;
    impl Serialize for Endless {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_seq([Endless])
        }
    }
    let codec = Codec::new(json!({"anyOf": [{"type": "null"}, {"items": {"$ref": "#"}}]}));
    let nested = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
    let deepest: Value = codec.read(&nested(MAX_VALUE_DEPTH)).unwrap();
    assert_eq!(codec.write(&deepest).unwrap(), nested(MAX_VALUE_DEPTH));
    assert!(codec.read::<Value>(&nested(100_000)).unwrap_err().message().contains("nests more than 128"));
    assert!(codec.write(&Endless).unwrap_err().message().contains("nests more than 128"));
}

#[test]
fn options_omit_nulls_indent_and_refuse_unknown_properties() {
    let properties = Properties::from([
        ("json.default.property.inclusion", "non_null"),
        ("json.indent.output", "true"),
        ("json.fail.unknown.properties", "true"),
    ]);
    let codec = Codec::with(parse("{}"), None, &JsonOptions::from_properties(&properties).unwrap());
    let written = codec.write(&json!({"a": null, "b": [null, {"c": null}], "d": "\\\"[:,", "e": null})).unwrap();
    assert_eq!(written, serde_json::to_string_pretty(&json!({"b": [null, {}], "d": "\\\"[:,"})).unwrap());
    assert_eq!(codec.read::<Shape>(r#"{"Square":{"side":1,"top":2}}"#).unwrap_err().path(), "$.Square.top");

    let error = JsonOptions::from_properties(&Properties::from([("json.schema.spec.version", "8")])).unwrap_err();
    assert!(error.to_string().contains("json.schema.spec.version") && error.to_string().contains("draft_7"));
}

fn any_json() -> impl Strategy<Value = Value> {
    let text = || "[a-c\"\\\\\n é😀]{0,20}";
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        (-1000..1000).prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        text().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 48, 6, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..6).prop_map(Value::from),
            prop::collection::btree_map(text(), inner, 0..6).prop_map(Value::from_iter),
        ]
    })
}

#[test]
fn random_and_damaged_texts_agree_with_serde_json() {
    let codec = Codec::new("{}");
    let config =
        ProptestConfig { cases: 1_000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() };
    let damage = prop::sample::select(b"\"\\,:[]{}0-. \0\xff".to_vec());
    proptest!(config, |(value in any_json(), place: prop::sample::Index, byte in damage)| {
        let mut body = codec.write(&value).unwrap().into_bytes();
        prop_assert_eq!(&body, &serde_json::to_vec(&value).unwrap());
        prop_assert_eq!(codec.read::<Value>(&body).unwrap(), value);
        *place.get_mut(&mut body) = byte;
        let ours = codec.read::<Value>(&body).ok().map(|value| same_numbers(&value));
        prop_assert_eq!(ours, serde_json::from_slice(&body).ok().map(|value| same_numbers(&value)));
    });
}

#[test]
fn escapes_and_decimals_agree_with_serde_json() {
    let codec = Codec::new("{}");
    let every_ascii: String = (0..128_u8).map(char::from).collect();
    assert_eq!(codec.write(&every_ascii).unwrap(), serde_json::to_string(&every_ascii).unwrap());
    let config =
        ProptestConfig { cases: 3_000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() };
    let escapes = r#""(é|\\["\\/bfnrtx]|\\u(00|20|[dD][8bcF])[0aFé+][09c]|\\ud83d\\uDE[04]0){0,3}"?"#;
    proptest!(config, |(string in escapes, decimal in r"-?[0-9]{1,10}\.[0-9]{0,15}")| {
        prop_assert_eq!(codec.read::<String>(&string).ok(), serde_json::from_str(&string).ok());
        let theirs = serde_json::from_str(&decimal).ok().map(f64::to_bits);
        prop_assert_eq!(codec.read(&decimal).ok().map(f64::to_bits), theirs);
    });
}

/// Undoes the spellings that `serde_json` keeps under its `arbitrary_precision` feature.
fn same_numbers(value: &Value) -> Value {
    schemawire_registry_core::json::Value::from(value).to_serde()
}

#[test]
fn a_valid_payload_of_a_shape_that_the_rust_type_refuses_is_no_bad_record() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Order {
        id: u8,
    }
    let unchecked = Codec::with(parse("{}"), None, &JsonOptions::default().validate(false));
    for (body, path) in [("[{}]", "$[0]"), (r#"[{"id":"a"}]"#, "$[0].id")] {
        let error = Codec::new("{}").read::<Vec<Order>>(body).unwrap_err();
        assert_eq!((error.kind(), &*error.path()), (ErrorKind::Schema, path), "{error}");
        assert!(unchecked.read::<Vec<Order>>(body).unwrap_err().is_bad_record());
    }
    assert!(Codec::new("{}").read::<Order>(r#"{"id":null}"#).unwrap_err().is_bad_record());
    assert!(Codec::new(r#"{"required":["id"]}"#).read::<Order>("{}").unwrap_err().is_bad_record());
}
