//! JSON Schemas that people write.

use schemawire_registry_core::Result;
use schemawire_registry_core::model::{Reference, SchemaType, Version};
use schemawire_serde_kafka::connect::{Data, Field, Schema, Type, Value};
use serde_json::json;

use super::{AVRO, Bench, JSON, PROTOBUF, assert_bad, branch, decimal, read, write};

fn read_json(bench: &Bench, schema: &serde_json::Value, text: &str) -> Result<Data> {
    let topic = format!("topic-{}", fastrand::u64(..));
    let start = bench.register(&topic, SchemaType::Json, &schema.to_string(), &[]);
    read(&bench.converter(JSON, &[]), &topic, &[&start, text.as_bytes()].concat())
}

#[test]
fn numbers_keep_every_digit_or_are_refused() {
    let bench = Bench::start();
    for (kind, text, value) in [
        ("integer", "9007199254740993", 9_007_199_254_740_993_i64.into()),
        ("integer", "1.0e2", 100.into()),
        ("number", "0.30000000000000004", (0.1 + 0.2).into()),
        ("number", "1.9999999999999998E23", 2e23.into()),
        ("integer", "18446744073709551615", decimal("18446744073709551615")),
        ("number", "9007199254740993", decimal("9007199254740993")),
        ("number", "0.1234567890123456789012", decimal("0.1234567890123456789012")),
    ] {
        let data = read_json(&bench, &json!({"type": kind}), text).unwrap();
        assert_eq!(data.value, value);
        assert_eq!(bench.round_trip(JSON, &[], &data).unwrap().value, value);
        for format in [AVRO, PROTOBUF] {
            match bench.round_trip(format, &[], &data) {
                refused if matches!(value, Value::Decimal(_)) => assert_bad(refused, "the number"),
                back => assert_eq!(back.unwrap().value, value),
            }
        }
    }
    assert_bad(read_json(&bench, &json!({"type": "number"}), "1e-999999999"), "a scale of");
}

#[test]
fn unlisted_properties_stay_in_json_and_are_never_dropped() {
    let bench = Bench::start();
    let schema = json!({"type": "object", "required": ["a"],
        "properties": {"a": {"type": "integer"}, "b": {"type": "string"}, "c": {"type": "boolean", "default": true}}});
    let data = read_json(&bench, &schema, r#"{"z":[1.50],"a":1}"#).unwrap();
    let expected = [("a", 1.into()), ("b", Value::Null), ("c", true.into()), ("z", Value::Json("[1.50]".into()))];
    assert_eq!(data.value, Value::structure(expected));
    assert_eq!(bench.round_trip(JSON, &[], &data).unwrap().value, data.value);
    assert_bad(bench.round_trip(AVRO, &[], &data), "z: the schema has no such field");
    assert_bad(read_json(&bench, &schema, r#"{"a":"1"}"#), "$.a");

    bench.register("t", SchemaType::Json, &schema.to_string(), &[]);
    let latest = bench.converter(JSON, &[("use.latest.version", "true"), ("latest.compatibility.strict", "false")]);
    assert_eq!(write(&latest, "t", &data).unwrap()[5..], *br#"{"a":1,"c":true,"z":[1.50]}"#);
}

#[test]
fn a_reader_that_asks_for_the_latest_version_gets_only_its_properties() {
    let (bench, schema) = (Bench::start(), json!({"type": "object", "properties": {"a": {"type": "integer"}}}));
    let frame = [&bench.register("t", SchemaType::Json, &schema.to_string(), &[])[..], br#"{"a":1,"z":2}"#].concat();
    let latest = bench.converter(JSON, &[("use.latest.version", "true")]);
    assert_eq!(read(&latest, "t", &frame).unwrap().value, Value::structure([("a", 1.into())]));
}

#[test]
fn references_and_choices_of_objects_are_followed() {
    let bench = Bench::start();
    let event = |title, tag| json!({"title": title, "type": "object", "required": ["tag"], "properties": {"tag": {"const": tag}}});
    bench.register("paid", SchemaType::Json, &event("Paid", "paid").to_string(), &[]);
    let schema = json!({"type": "array", "items": {"oneOf": [{"$ref": "#/definitions/placed"}, {"$ref": "paid.json"}]},
        "definitions": {"placed": event("Placed", "placed")}});
    let start = bench.register(
        "t",
        SchemaType::Json,
        &schema.to_string(),
        &[Reference::new("paid.json", "paid-value", Version(1))],
    );
    let frame = [&start[..], br#"[{"tag":"paid"},{"tag":"placed"}]"#].concat();
    let data = read(&bench.converter(JSON, &[]), "t", &frame).unwrap();
    let event = |title, tag: &str| branch(title, Value::structure([("tag", tag.into())]));
    assert_eq!(data.value, Value::Array(vec![event("Paid", "paid"), event("Placed", "placed")]));
    for format in [AVRO, JSON, PROTOBUF] {
        assert_eq!(bench.round_trip(format, &[], &data).unwrap().value, data.value, "{format}");
    }
}

#[test]
fn a_long_chain_of_references_is_read_and_cannot_be_written_out() {
    let bench = Bench::start();
    let link =
        |next| json!({"type": "object", "properties": {"next": {"$ref": format!("#/definitions/{}", next % 300)}}});
    let definitions: serde_json::Map<_, _> = (0..300).map(|this| (this.to_string(), link(this + 1))).collect();
    let data = read_json(&bench, &json!({"$ref": "#/definitions/0", "definitions": definitions}), "{}").unwrap();
    assert_eq!(data.value, Value::structure([("next", Value::Null)]));
    for format in [AVRO, JSON, PROTOBUF] {
        assert!(bench.round_trip(format, &[], &data).unwrap_err().to_string().contains("nests more than 200 deep"));
    }
}

#[test]
fn what_has_no_one_type_is_carried_as_json() {
    let bench = Bench::start();
    for (schema, text) in [
        (json!({}), r#"{"a":0.10}"#),
        (json!({"type": "object"}), "{}"),
        (json!({"type": "array", "items": [{"type": "integer"}, {"type": "string"}]}), r#"[1,"a"]"#),
        (json!({"anyOf": [{"type": "string"}, {"type": "string", "connect.type": "bytes"}]}), r#""AA==""#),
        (json!({"allOf": [{"type": "integer"}, {"minimum": 1}]}), "3"),
    ] {
        let data = read_json(&bench, &schema, text).unwrap();
        assert_eq!(data.value, Value::Json(text.into()));
        assert_eq!(bench.round_trip(AVRO, &[], &data).unwrap().value, data.value);
    }
    let either = read_json(&bench, &json!({"type": ["integer", "number", "null"]}), "1.5").unwrap();
    assert_eq!(either.value, branch("double", 1.5));
    assert_bad(bench.round_trip(JSON, &[], &Data::new(Type::Json, Value::Json("1,\"b\":2".into()))), "trailing");
}

#[test]
fn the_schema_is_connects_and_closed_objects_can_gain_fields() {
    let bench = Bench::start();
    let price = Field::new("price", Type::Decimal { scale: 2, precision: None });
    let row =
        |fields| Data::new(Schema::named("Row", Type::Struct(fields)), Value::structure([("price", decimal("0.5"))]));
    let converter = bench.converter(JSON, &[("object.additional.properties", "false")]);
    write(&converter, "t", &row(vec![price.clone()])).unwrap();
    let frame =
        write(&converter, "t", &row(vec![price, Field::new("day", Schema::new(Type::Date).optional())])).unwrap();
    assert_eq!(frame[5..], *br#"{"price":"Mg==","day":null}"#);
    let expected = json!({"type": "object", "title": "Row", "additionalProperties": false, "properties": {
        "price": {"type": "string", "connect.type": "bytes", "title": "org.apache.kafka.connect.data.Decimal",
            "connect.version": 1, "connect.parameters": {"scale": "2"}, "connect.index": 0},
        "day": {"connect.index": 1, "oneOf": [{"type": "null"},
            {"type": "integer", "connect.type": "int32", "title": "org.apache.kafka.connect.data.Date", "connect.version": 1}]},
    }});
    assert_eq!(serde_json::from_str::<serde_json::Value>(&bench.schema_of(&frame)).unwrap(), expected);
}

#[test]
fn an_open_object_that_gains_a_field_is_refused_with_the_setting_that_allows_it() {
    let bench = Bench::start();
    let row = |names: &[&str]| {
        let fields = names.iter().map(|name| Field::new(name, Schema::new(Type::Int64).optional())).collect();
        Data::new(Schema::named("Row", Type::Struct(fields)), Value::structure([("id", Value::from(1))]))
    };
    let converter = bench.converter(JSON, &[]);
    write(&converter, "t", &row(&["id"])).unwrap();
    let error = write(&converter, "t", &row(&["id", "count"])).unwrap_err();
    assert!(error.to_string().contains("object.additional.properties=false"), "{error}");
    assert!(!error.is_bad_record());
}
