//! Choosing and configuring converters.

use schemawire_registry_core::blocking::wait;
use schemawire_registry_core::{ErrorKind, Properties, Side};
use schemawire_serde_kafka::Header;
use schemawire_serde_kafka::connect::{Converter, Data, Field, Type, Value};

use super::{AVRO, Bench, JSON, PROTOBUF, assert_bad, decimal, read, write};

#[test]
fn each_side_has_its_own_class_and_keys() {
    let bench = Bench::start();
    let properties = Properties::from([
        ("schema.registry.url", bench.0.url()),
        ("key.converter", PROTOBUF),
        ("key.converter.key.schema.id.serializer", "HeaderSchemaIdSerializer"),
        ("value.converter", AVRO),
    ]);
    let [keys, values] = [Side::Key, Side::Value].map(|side| Converter::from_properties(&properties, side).unwrap());
    let data = Data::new(Type::Int64, 7);
    assert_eq!(write(&values, "t", &data).unwrap(), [0, 0, 0, 0, 1, 14]);
    let key = wait(keys.to_bytes("t", Some(&data))).unwrap();
    let id = key.header.unwrap();
    assert_eq!((id.name, key.payload.as_deref()), ("__key_schema_id", Some(&[8, 7][..])));
    let headers = [Header { name: id.name.into(), value: Some(id.value) }];
    assert_eq!(wait(keys.to_data("t", key.payload.as_deref(), &headers)).unwrap(), Some(data));
}

#[test]
fn a_wrong_setting_is_named() {
    let bench = Bench::start();
    for (class, key, value, words) in [
        (JSON, "decimal.format", "HEX", "decimal.format"),
        (AVRO, "auto.register.schema", "false", "auto.register.schemas"),
        (PROTOBUF, "int.for.enums", "true", "int.for.enums"),
        ("StringConverter", "converter.encoding", "UTF-16", "only UTF-8"),
        ("StringConverter", "encodng", "UTF-8", "value.converter.encodng"),
        ("JsonConverter", "schemas.enable", "true", "schemas.enable=false"),
        ("YamlConverter", "schemas.enable", "false", "is none of"),
    ] {
        let error = bench.try_converter(class, &[(key, value)]).unwrap_err();
        assert!(error.kind() == ErrorKind::Config && error.to_string().contains(words), "{error:?}");
    }
}

#[test]
fn kafkas_own_converters_need_no_schema() {
    let bench = Bench::start();
    let row = Data::new(
        Type::Struct(vec![Field::new("price", Type::Decimal { scale: 2, precision: None })]),
        Value::structure([("price", decimal("1.5"))]),
    );
    let json = bench.converter("JsonConverter", &[("schemas.enable", "false"), ("decimal.format", "NUMERIC")]);
    assert_eq!(write(&json, "t", &row).unwrap(), br#"{"price":1.50}"#);
    assert_bad(read(&json, "t", b"{"), "invalid JSON");
    let text = bench.converter("StringConverter", &[]);
    assert_eq!(write(&text, "t", &row).unwrap(), br#"{"price":"AJY="}"#);
    assert_bad(
        write(&bench.converter("IntegerConverter", &[]), "t", &Data::new(Type::Int64, i64::MAX)),
        "does not fit",
    );
    for (converter, bytes, value) in [
        (json, &b"[1.10]"[..], Value::Json("[1.10]".into())),
        (text, b"ann", "ann".into()),
        (bench.converter("ByteArrayConverter", &[]), &[255], vec![255].into()),
        (bench.converter("LongConverter", &[]), &[0, 0, 0, 0, 0, 0, 1, 0], 256.into()),
        (bench.converter("IntegerConverter", &[]), &[255; 4], (-1).into()),
    ] {
        let data = read(&converter, "t", bytes).unwrap();
        assert_eq!(data.value, value);
        assert_eq!(write(&converter, "t", &data).unwrap(), bytes);
    }
}
