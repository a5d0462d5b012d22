use prost::Message;
use prost_reflect::ReflectMessage;
use protobuf_samples::shop;
use schemawire_registry_core::{ErrorKind, RecordNameStrategy};
use schemawire_registry_server::TestRegistry;
use schemawire_serde_protobuf::{
    DynamicMessage, Options, ProtobufDeserializer, ProtobufSerializer, schema_source, to_json,
};
use serde_json::{Value, json};

use crate::support::{framed, parse, proto3, register};

#[tokio::test]
async fn a_dynamic_message_is_written_as_its_typed_twin_is() {
    let server = TestRegistry::start();
    let client = server.client();
    let stock = shop::Stock { counts: [("bolts".to_owned(), 3)].into() };
    let source = schema_source(&shop::Cart::default().descriptor()).unwrap();
    let writer = ProtobufSerializer::<DynamicMessage>::with_schema(&client, source).unwrap();
    let bytes = writer.serialize("stock", &stock.transcode_to_dynamic()).await.unwrap();
    assert_eq!(
        bytes,
        ProtobufSerializer::<shop::Stock>::new(&client).unwrap().serialize("stock", &stock).await.unwrap()
    );

    let read =
        ProtobufDeserializer::<DynamicMessage>::new(&client).unwrap().deserialize("stock", &bytes).await.unwrap();
    assert_eq!(to_json(&read).unwrap(), r#"{"counts":{"bolts":3}}"#);
    let error = writer.serialize("stock", &shop::Paid::default().transcode_to_dynamic()).await.unwrap_err();
    assert_eq!(error.to_string(), "the chosen schema does not define the message `shop.Paid`");
}

#[tokio::test]
async fn json_is_written_with_the_latest_schema_and_read_back_in_canonical_form() {
    let server = TestRegistry::start();
    let client = server.client();
    let text = "import 'google/protobuf/duration.proto';
        message M { float ratio = 1; bytes raw = 2; optional int64 big_id = 3; google.protobuf.Duration wait = 4; }";
    register(&client, "t-value", &proto3(text)).await;
    let value = serde_json::from_str(r#"{"ratio": 0.10, "raw": "yv4", "big_id": 0, "wait": "1.5s"}"#).unwrap();
    let bytes = ProtobufSerializer::<Value>::new(&client).unwrap().serialize("t", &value).await.unwrap();
    let read = ProtobufDeserializer::<Value>::new(&client).unwrap().deserialize("t", &bytes).await.unwrap();
    assert_eq!(read, json!({"ratio": 0.1, "raw": "yv4=", "bigId": "0", "wait": "1.500s"}));
}

#[tokio::test]
async fn json_that_does_not_fit_is_refused_with_its_path() {
    let server = TestRegistry::start();
    let text = "message M { repeated Line lines = 1; optional M next = 2; } message Line { required int32 count = 1; }";
    let writer = ProtobufSerializer::<Value>::with_schema(&server.client(), text).unwrap();
    for (value, cause) in [
        (json!({"lines": [{"count": 1}, {"count": "many"}]}), "M.lines[1].count: "),
        (json!({"lines": [{}]}), "M.lines[0].count: the field is required"),
        (json!({"colour": 1}), "colour"),
        ((0..200).fold(json!({}), |next, _| json!({"next": next})), "nests more than"),
    ] {
        let error = writer.serialize("t", &value).await.unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[tokio::test]
async fn the_message_chosen_for_json_names_the_subject() {
    let server = TestRegistry::start();
    let client = server.client();
    let writer = |name| {
        let builder = ProtobufSerializer::<Value>::builder(&client).subject_strategy(RecordNameStrategy);
        builder
            .options(Options::default().message(name))
            .build_with_schema("package p; message A {} message B {}")
            .unwrap()
    };
    let bytes = writer("B").serialize("t", &json!({})).await.unwrap();
    assert_eq!(bytes, framed(client.latest("p.B").await.unwrap().id.unwrap(), "02 02"));
    let error = writer("C").serialize("t", &json!({})).await.unwrap_err();
    assert!(error.to_string().contains(r#"it has ["p.A", "p.B"]"#), "{error}");
}

#[tokio::test]
async fn a_reader_schema_is_matched_by_message_name() {
    let server = TestRegistry::start();
    let client = server.client();
    let id = register(&client, "t-value", &proto3("message A { int32 old = 1; } message B {}")).await;
    let reader =
        ProtobufDeserializer::<Value>::with_schema(&client, proto3("message C {} message A { int64 new = 1; }"))
            .unwrap();
    assert_eq!(reader.deserialize("t", &framed(id, "00 08 07")).await.unwrap(), json!({"new": "7"}));
    for (indexes, kind) in [("02 02", ErrorKind::Schema), ("02 04", ErrorKind::Data)] {
        assert_eq!(reader.deserialize("t", &framed(id, indexes)).await.unwrap_err().kind(), kind);
    }
}

#[tokio::test]
async fn a_long_chain_of_any_is_an_error_and_not_a_stack_overflow() {
    let server = TestRegistry::start();
    let client = server.client();
    let text = proto3("import 'google/protobuf/any.proto'; message M { google.protobuf.Any inner = 1; }");
    let id = register(&client, "t-value", &text).await;
    let wrap = |value, _| {
        prost_types::Any { type_url: "type.googleapis.com/google.protobuf.Any".into(), value }.encode_to_vec()
    };
    let mut bytes = framed(id, "00");
    prost::encoding::bytes::encode(1, &(0..3000).fold(Vec::new(), wrap), &mut bytes);
    let error = ProtobufDeserializer::<Value>::new(&client).unwrap().deserialize("t", &bytes).await.unwrap_err();
    assert!(error.is_bad_record() && error.to_string().contains("nests more than"), "{error}");
}

fn message(text: &str, json: Value) -> DynamicMessage {
    let descriptor = parse(text).descriptor().unwrap().messages().next().unwrap();
    DynamicMessage::deserialize(descriptor, json).unwrap()
}

#[tokio::test]
async fn a_message_that_fits_does_not_vouch_for_those_after_it() {
    let server = TestRegistry::start();
    let client = server.client();
    let flat = proto3("message M { int32 a = 1; }");
    let strict = "message M { required int32 a = 1; }".to_owned();
    let recursive = proto3("message M { int32 a = 1; M next = 2; }");
    for (topic, text, refusal) in
        [("flat", &flat, "lacks"), ("strict", &strict, "required"), ("deep", &recursive, "nests")]
    {
        let serializer = ProtobufSerializer::<DynamicMessage>::with_schema(&client, text).unwrap();
        let good = message(text, json!({"a": 1}));
        serializer.serialize(topic, &good).await.unwrap();
        let empty = || DynamicMessage::new(good.descriptor());
        let bad = match topic {
            "flat" => message(&recursive, json!({"next": {}})),
            "strict" => empty(),
            _ => (0..101).fold(empty(), |inner, _| {
                let mut outer = empty();
                outer.set_field_by_name("next", prost_reflect::Value::Message(inner));
                outer
            }),
        };
        let error = serializer.serialize(topic, &bad).await.unwrap_err();
        assert!(error.to_string().contains(refusal), "{error}");
    }
}

#[tokio::test]
async fn a_narrower_reader_refuses_only_the_values_that_do_not_fit() {
    let server = TestRegistry::start();
    let client = server.client();
    let id = register(&client, "t-value", &proto3("message M { int64 a = 1; }")).await;
    let reader = ProtobufDeserializer::<Value>::with_schema(&client, proto3("message M { int32 a = 1; }")).unwrap();
    assert_eq!(reader.deserialize("t", &framed(id, "00 08 07")).await.unwrap(), json!({"a": 7}));
    assert_eq!(reader.deserialize("t", &framed(id, "00 08 8080808010")).await.unwrap_err().path(), "M.a");
}

#[tokio::test]
async fn a_number_stays_a_number_however_it_is_spelt() {
    let server = TestRegistry::start();
    let client = server.client();
    register(
        &client,
        "t-value",
        &proto3("import 'google/protobuf/struct.proto'; message M { google.protobuf.Value a = 1; }"),
    )
    .await;
    let spelt: Value = serde_json::from_str(r#"{"a": 1.50}"#).unwrap();
    let bytes = ProtobufSerializer::<Value>::new(&client).unwrap().serialize("t", &spelt).await.unwrap();
    let read = ProtobufDeserializer::<Value>::new(&client).unwrap().deserialize("t", &bytes).await.unwrap();
    assert_eq!(read, json!({"a": 1.5}));
}

#[tokio::test]
async fn an_integer_that_a_double_has_rounded_is_refused() {
    let server = TestRegistry::start();
    let client = server.client();
    register(&client, "t-value", &proto3("message M { repeated int64 a = 1; uint64 b = 2; double c = 3; }")).await;
    let serializer = ProtobufSerializer::<Value>::new(&client).unwrap();
    let write = async |text| serializer.serialize("t", &serde_json::from_str(text).unwrap()).await;
    for (text, path) in [
        (r#"{"a": [1, 9007199254740993.0]}"#, "M.a[1]"),
        (r#"{"a": [-9223372036854775809]}"#, "M.a[0]"),
        (r#"{"b": 18446744073709551616}"#, "M.b"),
    ] {
        assert_eq!(write(text).await.unwrap_err().path(), path);
    }
    let bytes = write(r#"{"a": [1e3, 9007199254740993], "c": 1e300}"#).await.unwrap();
    let read = ProtobufDeserializer::<Value>::new(&client).unwrap().deserialize("t", &bytes).await.unwrap();
    assert_eq!((&read["a"], read["c"].as_f64()), (&json!(["1000", "9007199254740993"]), Some(1e300)));
}

#[tokio::test]
async fn a_float_reads_as_its_shortest_digits() {
    let server = TestRegistry::start();
    let client = server.client();
    let id = register(&client, "t-value", &proto3("message M { N n = 1; } message N { float x = 1; }")).await;
    let reader = ProtobufDeserializer::<Value>::new(&client).unwrap();
    let read = reader.deserialize("t", &framed(id, "00 0a 05 0d cdcccc3d")).await.unwrap();
    assert_eq!(read, json!({"n": {"x": 0.1}}));
}
