//! Protobuf files that people write.

use schemawire_registry_core::blocking::wait;
use schemawire_registry_core::model::SchemaType;
use schemawire_serde_kafka::connect::{Data, Schema, Type, Value};
use schemawire_serde_protobuf::ProtobufSerializer;
use serde_json::json;

use super::{AVRO, Bench, JSON, PROTOBUF, assert_bad, branch, decimal, read, write};

const ORDER: &str = r#"
    syntax = "proto3";
    package shop;
    import "google/protobuf/timestamp.proto";
    import "google/protobuf/wrappers.proto";
    import "google/type/date.proto";
    import "confluent/type/decimal.proto";
    message Order {
      enum State { NEW = 0; PAID = 5; }
      message Line { sint32 change = 3; }
      uint64 id = 2;
      State state = 4;
      repeated Line lines = 6;
      map<uint64, string> notes = 8;
      oneof payer { string card = 10; fixed32 account = 12; }
      google.protobuf.Timestamp at = 14;
      google.type.Date due = 16;
      confluent.type.Decimal total = 18;
      google.protobuf.Int32Value rank = 20;
      optional bool gift = 22;
      string memo = 24;
    }"#;

#[test]
fn messages_keep_their_values_in_all_formats_and_their_bytes_in_protobuf() {
    let bench = Bench::start();
    let order = json!({"id": "18446744073709551615", "state": "PAID", "lines": [{"change": -2}], "notes": {"3": "x"},
        "account": 4_000_000_000_u32, "at": "1970-01-01T00:00:01.000000002Z", "due": {"year": 1970, "month": 2, "day": 1},
        "total": {"value": "BNI=", "precision": 4, "scale": 2}, "rank": 0});
    let serializer = ProtobufSerializer::<serde_json::Value>::with_schema(&bench.0.client(), ORDER).unwrap();
    let frame = wait(serializer.serialize("in", &order)).unwrap();
    let converter = bench.converter(PROTOBUF, &[]);
    let data = read(&converter, "in", &frame).unwrap();
    let expected = Value::structure([
        ("id", decimal("18446744073709551615")),
        ("state", "PAID".into()),
        ("lines", Value::Array(vec![Value::structure([("change", (-2).into())])])),
        ("notes", Value::Map(vec![(decimal("3"), "x".into())])),
        ("payer", branch("account", 4_000_000_000_i64)),
        ("at", Value::Timestamp(1_000_000_002)),
        ("due", Value::Date(31)),
        ("total", decimal("12.34")),
        ("rank", 0.into()),
        ("gift", Value::Null),
        ("memo", "".into()),
    ]);
    assert_eq!(data.value, expected);
    for format in [AVRO, JSON, PROTOBUF] {
        assert_eq!(bench.round_trip(format, &[], &data).unwrap().value, expected, "{format}");
    }
    assert_eq!(write(&converter, "out", &data).unwrap()[5..], frame[5..]);
    let latest = bench.converter(PROTOBUF, &[("use.latest.version", "true"), ("latest.compatibility.strict", "false")]);
    assert_eq!(write(&latest, "in", &data).unwrap(), frame);
}

#[test]
fn the_indexes_choose_the_message_and_nothing_unknown_is_dropped() {
    let bench = Bench::start();
    let (start, converter) = (bench.register("t", SchemaType::Protobuf, ORDER, &[]), bench.converter(PROTOBUF, &[]));
    let read = |rest: &[u8]| read(&converter, "t", &[&start, rest].concat());
    let Data { schema, value } = read(&[4, 0, 0, 3 << 3, 1]).unwrap();
    assert_eq!(schema.annotations().name.as_deref(), Some("shop.Order.Line"));
    assert_eq!(value, Value::structure([("change", (-1).into())]));
    assert_bad(read(&[0, 4 << 3, 9]), "state: the enum `shop.Order.State` has no value 9");
    assert_bad(read(&[0, 1 << 3, 1]), "a field 1");
    assert_bad(read(&[0, 0x82, 1, 4, 2 << 3, 2, 3 << 3, 1]), "due: 0-2-1 is no full date");
}

#[test]
fn a_new_field_is_a_compatible_change_in_avro_too() {
    let bench = Bench::start();
    let (protobuf, avro) = (bench.converter(PROTOBUF, &[]), bench.converter(AVRO, &[]));
    let frames = ["", "string note = 2; repeated int32 sizes = 3; uint64 count = 4;"].map(|more| {
        let text = format!("syntax = 'proto3'; message Row {{ int32 id = 1; {more} }}");
        let frame = [bench.register("in", SchemaType::Protobuf, &text, &[]), vec![0, 8, 1]].concat();
        write(&avro, "out", &read(&protobuf, "in", &frame).unwrap()).unwrap()
    });
    assert_eq!([&frames[0][5..], &frames[1][5..]], [&[2][..], &[2, 0, 0, 2, 0]]);
}

#[test]
fn zero_keeps_its_sign_only_in_a_field_with_presence() {
    let bench = Bench::start();
    let sign = |schema| match bench.round_trip(PROTOBUF, &[], &Data::new(schema, -0.0)).unwrap().value {
        Value::Float64(zero) => zero.signum(),
        other => panic!("{other:?}"),
    };
    assert_eq!([sign(Schema::new(Type::Float64).optional()), sign(Type::Float64.into())], [-1.0, 1.0]);
}
