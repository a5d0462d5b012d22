//! Messages that Confluent's Java Avro serializer wrote, read and written again.

use schemawire::avro::{Avro, AvroJson};
use schemawire::model::SchemaRequest;
use schemawire::testing::TestRegistry;
use schemawire::{Deserializer, Properties, SchemaSource, Serializer, Side};
use serde_json::Value;

use crate::orders::register;

type Json = Avro<AvroJson<Value>>;

fn lines(text: &str) -> impl Iterator<Item = Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap())
}

fn from_hex(hex: &Value) -> Vec<u8> {
    let digits = hex.as_str().unwrap();
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

#[tokio::test]
async fn each_recorded_frame_passes_both_ways() {
    let registry = TestRegistry::start();
    let client = registry.client();
    for step in lines(include_str!("../conformance/frames/registry.jsonl")) {
        let subject = step["path"].as_str().unwrap().split('/').nth(2).unwrap().replace("%2F", "/");
        let request: SchemaRequest = serde_json::from_value(step["body"].clone()).unwrap();
        assert_eq!(serde_json::json!(register(&client, &subject, request).await.id), step["reply"]["id"]);
    }

    let cases: Vec<_> =
        lines(include_str!("../conformance/frames/frames.jsonl")).filter(|case| case["schemaType"] == "AVRO").collect();
    assert_eq!(cases.len(), 10);
    for case in cases {
        let (about, topic) = (&case["about"], case["topic"].as_str().unwrap());
        let side = if case["side"] == "key" { Side::Key } else { Side::Value };
        let settings = case["settings"].as_object().unwrap().iter();
        let settings: Properties =
            settings.map(|(key, value)| (key, value.as_str().map_or(value.to_string(), str::to_owned))).collect();
        let (payload, header) = (from_hex(&case["hex"]), case["headers"].get(side.header_name()).map(from_hex));

        let deserializer = Deserializer::<Json>::builder(&client).properties(&settings, side).unwrap().build().unwrap();
        let value: AvroJson<Value> =
            deserializer.deserialize_with_header(topic, &payload, header.as_deref()).await.unwrap();
        assert_eq!(value.0, case["json"], "{about}");

        let key = deserializer.frame(header.as_deref(), &payload).unwrap().schema;
        let schema = client.resolve(key, None).await.unwrap().registered.clone();
        let source = schema.references.into_iter().fold(SchemaSource::new(schema.schema), SchemaSource::reference);
        let serializer = Serializer::<Json>::builder(&client)
            .properties(&settings, side)
            .unwrap()
            .build_with_schema(source)
            .unwrap();
        let written = serializer.serialize_record(topic, Some(&value)).await.unwrap();
        assert_eq!((written.payload, written.header.map(|header| header.value)), (Some(payload), header), "{about}");
    }
}
