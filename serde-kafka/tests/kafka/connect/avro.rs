//! Avro as Connect and Debezium write it.

use schemawire_registry_core::model::SchemaType;
use schemawire_serde_kafka::connect::{Data, Field, Schema, Type, Value};
use serde_json::json;

use super::{AVRO, Bench, JSON, PROTOBUF, branch, decimal, read, write};

#[test]
fn debeziums_types_come_out_as_such_and_go_back_unchanged() {
    let debezium =
        |kind, name| json!({"type": kind, "connect.version": 1, "connect.name": format!("io.debezium.time.{name}")});
    let schema = json!({"type": "record", "name": "Value", "namespace": "db.shop", "connect.name": "db.shop.Value", "fields": [
        {"name": "day", "type": debezium("int", "Date")},
        {"name": "at", "type": debezium("long", "MicroTimestamp")},
        {"name": "opens", "type": debezium("long", "MicroTime")},
        {"name": "zoned", "type": debezium("string", "ZonedTimestamp")},
        {"name": "small", "type": [{"type": "int", "connect.type": "int16"}, "null"], "default": 4},
        {"name": "price", "type": {"type": "bytes", "scale": 2, "precision": 10, "logicalType": "decimal",
            "connect.version": 1, "connect.name": "org.apache.kafka.connect.data.Decimal",
            "connect.parameters": {"scale": "2", "connect.decimal.precision": "10"}}},
        {"name": "ratio", "type": {"type": "record", "name": "VariableScaleDecimal", "namespace": "io.debezium.data",
            "connect.version": 1, "connect.name": "io.debezium.data.VariableScaleDecimal",
            "fields": [{"name": "scale", "type": "int"}, {"name": "value", "type": "bytes"}]}},
        {"name": "counts", "type": {"type": "array", "items": {"type": "record", "name": "MapEntry",
            "namespace": "io.confluent.connect.avro",
            "fields": [{"name": "key", "type": "int"}, {"name": "value", "type": "long"}]}}},
    ]});
    let bench = Bench::start();
    let mut frame = bench.register("in", SchemaType::Avro, &schema.to_string(), &[]);
    frame.extend([&[4, 6, 8, 40][..], b"1970-01-01T00:00:01Z", &[2, 4, 0xFB, 0x2E, 6, 2, 5, 2, 2, 4, 0]].concat());
    let converter = bench.converter(AVRO, &[]);
    let data = read(&converter, "in", &frame).unwrap();
    let expected = Value::structure([
        ("day", Value::Date(2)),
        ("at", Value::LocalTimestamp(3_000)),
        ("opens", Value::Time(4_000)),
        ("zoned", Value::ZonedTimestamp("1970-01-01T00:00:01Z".into())),
        ("small", Value::Null),
        ("price", decimal("-12.34")),
        ("ratio", decimal("0.005")),
        ("counts", Value::Map(vec![(1.into(), 2.into())])),
    ]);
    assert_eq!(data.value, expected);
    assert_eq!(data.value.get("zoned").unwrap().unix_nanos(), Some(1_000_000_000));

    let again = write(&converter, "out", &data).unwrap();
    assert_eq!(again[5..], frame[5..]);
    assert_eq!(serde_json::from_str::<serde_json::Value>(&bench.schema_of(&again)).unwrap(), schema);

    let json = write(&bench.converter(JSON, &[("decimal.format", "numeric")]), "json", &data).unwrap();
    let expected = r#"{"day":2,"at":3,"opens":4,"zoned":"1970-01-01T00:00:01Z","small":null,"price":-12.34,"ratio":{"scale":3,"value":"BQ=="},"counts":[{"key":1,"value":2}]}"#;
    assert_eq!(str::from_utf8(&json[5..]).unwrap(), expected);
}

#[test]
fn recursive_records_unions_and_other_logical_types_cross_formats() {
    let schema = json!({"type": "record", "name": "Link", "fields": [
        {"name": "number", "type": ["null", "long", "double"]},
        {"name": "label", "type": ["int", "string"]},
        {"name": "id", "type": {"type": "string", "logicalType": "uuid"}},
        {"name": "next", "type": ["null", "Link"]},
    ]});
    let (bench, id) = (Bench::start(), "67e55044-10b1-426f-9247-bb680e5fe0c8");
    let mut frame = bench.register("in", SchemaType::Avro, &schema.to_string(), &[]);
    frame.extend([&[2, 14, 2, 2, b'x', 72][..], id.as_bytes(), &[2, 0, 0, 6, 72], id.as_bytes(), &[0]].concat());
    let data = read(&bench.converter(AVRO, &[]), "in", &frame).unwrap();
    let link = |number, label, next| {
        Value::structure([("number", number), ("label", label), ("id", id.into()), ("next", next)])
    };
    assert_eq!(
        data.value,
        link(branch("long", 7), branch("string", "x"), link(Value::Null, branch("int", 3), Value::Null))
    );
    for format in [AVRO, JSON, PROTOBUF] {
        let other = bench.round_trip(format, &[], &data).unwrap();
        assert_eq!(other.value, data.value, "{format}");
        let next = other.into_field("next").unwrap();
        assert_eq!(
            bench
                .round_trip(format, &[], &Data::new(next.schema.clone().optional(), next.value.clone()))
                .unwrap()
                .value,
            next.value
        );
    }
}

#[test]
fn the_latest_version_takes_values_by_name_and_in_its_own_units() {
    let schema = json!({"type": "record", "name": "Row", "fields": [
        {"name": "note", "type": "string", "default": "none"},
        {"name": "at", "type": {"type": "long", "logicalType": "timestamp-micros"}},
    ]});
    let bench = Bench::start();
    let start = bench.register("t", SchemaType::Avro, &schema.to_string(), &[]);
    let at = Field::new("at", Type::Timestamp(schemawire_serde_kafka::connect::TimeUnit::Millis));
    let data = Data::new(
        Schema::named("Row", Type::Struct(vec![at])),
        Value::structure([("at", Value::Timestamp(1_000_000))]),
    );
    let latest = bench.converter(AVRO, &[("use.latest.version", "true"), ("latest.compatibility.strict", "false")]);
    assert_eq!(write(&latest, "t", &data).unwrap(), [&start[..], b"\x08none\xD0\x0F"].concat());
}
