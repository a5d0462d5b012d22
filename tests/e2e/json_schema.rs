//! JSON serializers and deserializers against our registry.

use schemawire::json_schema::{Json, JsonDeserializer, JsonSchema, JsonSerializer, schemars};
use schemawire::model::{SchemaRequest, SchemaType};
use schemawire::testing::TestRegistry;
use schemawire::{
    ErrorKind, Properties, Result, SchemaSource, Side, TopicRecordNameStrategy, WriteOptions, schema_text,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Serialize, Deserialize, JsonSchema, Debug, PartialEq)]
struct Paid {
    id: u32,
}

#[derive(Serialize, Deserialize, JsonSchema, Debug, PartialEq)]
struct Refunded {
    id: u32,
}

#[derive(Serialize, Deserialize, JsonSchema, Debug, PartialEq)]
struct Closed {
    reason: String,
}

#[derive(Serialize, Deserialize, JsonSchema, Debug, PartialEq)]
enum Event {
    Paid(Paid),
    Refunded(Refunded),
    Closed(Closed),
}

#[tokio::test]
async fn a_struct_gains_an_optional_field_and_each_release_reads_the_other() -> Result<()> {
    #[derive(Serialize, Deserialize, JsonSchema, Debug, PartialEq)]
    #[serde(rename = "Paid")]
    struct Newer {
        id: u32,
        note: Option<String>,
    }
    let server = TestRegistry::start();
    let client = server.client();
    let old = JsonSerializer::new(&client)?.serialize("payments", &Paid { id: 1 }).await?;
    let new = JsonSerializer::new(&client)?.serialize("payments", &Newer { id: 2, note: Some("late".into()) }).await?;
    assert_ne!(old[..5], new[..5]);
    assert_eq!(
        JsonDeserializer::<Newer>::new(&client)?.deserialize("payments", &old).await?,
        Newer { id: 1, note: None }
    );
    assert_eq!(JsonDeserializer::<Paid>::new(&client)?.deserialize("payments", &new).await?, Paid { id: 2 });

    let breaking = JsonSerializer::new(&client)?.serialize("payments", &Closed { reason: String::new() }).await;
    assert_eq!(breaking.unwrap_err().kind(), ErrorKind::Rejected);

    let dynamic = JsonSerializer::<Value>::new(&client)?;
    assert_eq!(dynamic.serialize("payments", &json!({"id": 2, "note": "late"})).await?, new);
    assert_eq!(dynamic.serialize("payments", &json!({"id": -1})).await.unwrap_err().path(), "$.id");
    Ok(())
}

#[tokio::test]
async fn event_types_under_their_own_subjects_read_into_an_enum() -> Result<()> {
    let server = TestRegistry::start();
    let client = server.client();
    let paid = JsonSerializer::builder(&client).subject_strategy(TopicRecordNameStrategy).build()?;
    let refunded = JsonSerializer::builder(&client).subject_strategy(TopicRecordNameStrategy).build()?;
    let payloads = [paid.serialize("t", &Paid { id: 1 }).await?, refunded.serialize("t", &Refunded { id: 1 }).await?];
    assert_eq!(payloads[0][5..], payloads[1][5..]);

    let events = JsonDeserializer::<Event>::new(&client)?;
    assert_eq!(events.deserialize("t", &payloads[0]).await?, Event::Paid(Paid { id: 1 }));
    assert_eq!(events.deserialize("t", &payloads[1]).await?, Event::Refunded(Refunded { id: 1 }));
    Ok(())
}

#[tokio::test]
async fn an_enum_is_written_under_a_choice_of_references_or_under_its_own_schema() -> Result<()> {
    let server = TestRegistry::start();
    let client = server.client();
    let choice = SchemaSource::new(r#"{"oneOf": [{"$ref": "paid.json"}, {"$ref": "closed.json"}]}"#)
        .import("paid.json", schema_text::<Json<Paid>>()?)
        .import("closed.json", schema_text::<Json<Closed>>()?);
    let event = Event::Paid(Paid { id: 1 });
    let bare = JsonSerializer::with_schema(&client, choice)?.serialize("bare", &event).await?;
    let wrapped = JsonSerializer::new(&client)?.serialize("wrapped", &event).await?;
    assert_eq!((&bare[5..], &wrapped[5..]), (&br#"{"id":1}"#[..], &br#"{"Paid":{"id":1}}"#[..]));

    let events = JsonDeserializer::<Event>::new(&client)?;
    assert_eq!(events.deserialize("bare", &bare).await?, event);
    assert_eq!(events.deserialize("wrapped", &wrapped).await?, event);
    Ok(())
}

#[tokio::test]
async fn settings_choose_the_draft_and_the_shape_of_a_derived_schema() -> Result<()> {
    #[derive(Serialize, Deserialize, JsonSchema, Debug, PartialEq)]
    struct Mixed {
        pair: (u8, Option<String>),
        event: Option<Event>,
        any: Value,
    }
    let server = TestRegistry::start();
    for (version, uri) in
        [("draft_4", "draft-04"), ("draft_6", "draft-06"), ("draft_2019_09", "2019-09"), ("DRAFT_2020_12", "2020-12")]
    {
        let properties = Properties::from([
            ("schema.registry.url", server.url()),
            ("json.schema.spec.version", version),
            ("json.oneof.for.nullables", "true"),
        ]);
        let serializer = JsonSerializer::from_properties(&properties, Side::Value)?;
        let value = Mixed { pair: (1, None), event: Some(Event::Paid(Paid { id: 1 })), any: json!([]) };
        let mut payload = serializer.serialize(version, &value).await?;
        let text = server.client().latest(&format!("{version}-value")).await?.schema;
        assert!(text.contains(uri) && text.contains(r#""oneOf":[{"type":"null"},{"type":"string"}]"#), "{text}");

        let deserializer = JsonDeserializer::<Mixed>::new(&server.client())?;
        assert_eq!(deserializer.deserialize(version, &payload).await?, value);
        payload.splice(5.., *br#"{"pair":[1,2]}"#);
        let refusal = deserializer.deserialize_as::<Value>(version, &payload).await.unwrap_err();
        assert_eq!(refusal.path(), "$.pair[1]");
    }
    Ok(())
}

fn recorded(file: &str) -> Vec<Value> {
    let text =
        std::fs::read_to_string(format!("{}/tests/conformance/frames/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn bytes(hex: &Value) -> Vec<u8> {
    let hex = hex.as_str().unwrap();
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

#[tokio::test]
async fn frames_of_the_java_serializer_are_read_and_written_byte_for_byte() -> Result<()> {
    let server = TestRegistry::start();
    let client = server.client();
    for step in recorded("registry.jsonl") {
        let subject = step["path"].as_str().unwrap().split('/').nth(2).unwrap().replace("%2F", "/");
        let request: SchemaRequest = serde_json::from_value(step["body"].clone()).unwrap();
        client.register(&subject, &request, &WriteOptions::default()).await?;
    }
    let mut frames = recorded("frames.jsonl");
    frames.retain(|frame| frame["schemaType"] == SchemaType::Json.to_string());
    assert!(!frames.is_empty());
    for frame in frames {
        let (topic, payload) = (frame["topic"].as_str().unwrap(), bytes(&frame["hex"]));
        let side = if frame["side"] == "key" { Side::Key } else { Side::Value };
        let header = frame["headers"].get(side.header_name()).map(bytes);
        let mut properties = Properties::from([("schema.registry.url", server.url())]);
        frame["settings"]
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(key, value)| properties.set(key, value.as_str().unwrap()));

        let deserializer = JsonDeserializer::<Value>::from_properties(&properties, side)?;
        let headers = header.iter().map(|value| (side.header_name(), value.as_slice()));
        assert_eq!(
            deserializer.deserialize_record(topic, Some(&payload), headers).await?.as_ref(),
            Some(&frame["json"])
        );

        let schema = client.latest(if side == Side::Key { "users-key" } else { "users-value" }).await?.schema;
        let serializer =
            JsonSerializer::<Value>::builder(&client).properties(&properties, side)?.build_with_schema(schema)?;
        let written = serializer.serialize_record(topic, Some(&frame["json"])).await?;
        assert_eq!((written.payload, written.header.map(|header| header.value)), (Some(payload), header), "{frame}");
    }
    Ok(())
}
