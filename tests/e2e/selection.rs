//! Which subject and which schema the settings choose.

use std::time::Duration;

use schemawire::avro::{Avro, AvroDeserializer, AvroSchema, AvroSerializer};
use schemawire::model::{ErrorCode, Metadata, Rule, RuleMode, RuleSet, SchemaRequest, SchemaType, Version};
use schemawire::testing::TestRegistry;
use schemawire::{
    Client, Deserializer, ErrorKind, Format, IdPlacement, Listing, Properties, RecordNameStrategy, Result,
    SchemaSource, Side, SubjectStrategy, TypeSchema,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::gateway::{Action, Gateway};
use crate::orders::{NewerOrder, ORDER, Order, order_frame, register, register_both, request};
use crate::support::eventually;

const STRATEGIES: &str = "io.confluent.kafka.serializers.subject";

fn settings(url: &str, entries: &[(&str, &str)]) -> Properties {
    [("schema.registry.url", url)].iter().chain(entries).copied().collect()
}

/// The id that [`ORDER`] is written with on the topic `accounts`.
async fn id_written(registry: &TestRegistry, side: Side, entries: &[(&str, &str)]) -> Result<u8> {
    let serializer = AvroSerializer::<Order>::from_properties(&settings(registry.url(), entries), side)?;
    Ok(serializer.serialize("accounts", &ORDER).await?[4])
}

fn reader<F: Format + TypeSchema>(registry: &TestRegistry, entries: &[(&str, &str)]) -> Deserializer<F> {
    Deserializer::from_properties(&settings(registry.url(), entries), Side::Value).unwrap()
}

async fn subjects(client: &Client) -> Vec<String> {
    client.subjects(&Listing::default()).await.unwrap()
}

#[tokio::test]
async fn java_class_names_choose_the_subject_of_each_side() {
    let registry = TestRegistry::start();
    let (record, topic_record) =
        (format!("{STRATEGIES}.RecordNameStrategy"), format!("{STRATEGIES}.TopicRecordNameStrategy"));
    id_written(&registry, Side::Key, &[("value.subject.name.strategy", &record)]).await.unwrap();
    id_written(&registry, Side::Value, &[("value.subject.name.strategy", &record)]).await.unwrap();
    id_written(&registry, Side::Value, &[("value.converter.value.subject.name.strategy", &topic_record)])
        .await
        .unwrap();
    assert_eq!(subjects(&registry.client()).await, ["Order", "accounts-Order", "accounts-key"]);

    for wrong in [("value.subject.name.strategy", "org.example.Mine"), ("value.serializer", "KafkaProtobufSerializer")]
    {
        let error = id_written(&registry, Side::Value, &[wrong]).await.unwrap_err();
        assert!(error.kind() == ErrorKind::Config && error.message().starts_with(wrong.0), "{error}");
    }
}

#[tokio::test]
async fn strategies_are_set_for_each_topic_and_contexts_qualify_them() {
    let registry = TestRegistry::start();
    let client = registry.client();
    let by_region = |topic: &str| topic.split_once('.').map(|(region, _)| region.to_owned());
    let serializer = AvroSerializer::<Order>::builder(&client)
        .subject_strategy(|topic: &str, _: Side, _: Option<&str>| Some(topic.to_uppercase()))
        .subject_strategy_for("eu.mixed", RecordNameStrategy)
        .context_strategy(by_region)
        .build()
        .unwrap();
    serializer.serialize("orders", &ORDER).await.unwrap();
    let bytes = serializer.serialize("eu.mixed", &ORDER).await.unwrap();
    assert_eq!(subjects(&client).await, [":.eu:Order", "ORDERS"]);

    register(&client, ":.eu:Order", request::<NewerOrder>()).await;
    let deserializer = AvroDeserializer::<Value>::builder(&client)
        .subject_strategy(RecordNameStrategy)
        .context("eu")
        .use_latest_version(true);
    assert_eq!(
        deserializer.build().unwrap().deserialize("eu.mixed", &bytes).await.unwrap(),
        json!({"id": 7, "note": null})
    );

    let unnamed = AvroSerializer::<String>::builder(&client).subject_strategy(RecordNameStrategy).build().unwrap();
    assert_eq!(unnamed.serialize("orders", &"x".into()).await.unwrap_err().kind(), ErrorKind::Config);
}

#[tokio::test]
async fn associations_are_asked_for_only_when_the_strategy_is_named() {
    let gateway = Gateway::start().await;
    let strategy = format!("{STRATEGIES}.AssociatedNameStrategy");
    let properties = settings(&gateway.url(), &[("value.subject.name.strategy", &strategy)]);
    let serializer = AvroSerializer::<Order>::from_properties(&properties, Side::Value).unwrap();
    serializer.serialize("plain", &ORDER).await.unwrap();
    gateway.next([Action::text(200, r#"[{"subject":"linked"}]"#)]);
    serializer.serialize("orders", &ORDER).await.unwrap();
    assert_eq!(subjects(&gateway.registry.client()).await, ["linked", "plain-value"]);
}

#[tokio::test]
async fn each_setting_chooses_its_version_and_registers_nothing() {
    let registry = TestRegistry::start();
    let client = registry.client();
    let tagged = Metadata { properties: [("app".into(), "a,b".into())].into(), ..Metadata::default() };
    let first =
        register(&client, "accounts-value", SchemaRequest { metadata: Some(tagged), ..request::<Order>() }).await;
    register(
        &client,
        "accounts-value",
        SchemaRequest { metadata: Some(Metadata::default()), ..request::<NewerOrder>() },
    )
    .await;
    register_both(&client, "accounts-key").await;
    let guid = first.guid.unwrap().to_string();
    let latest = ("use.latest.version", "true");
    for (side, entries, id) in [
        (Side::Value, &[latest][..], 2),
        (Side::Value, &[("use.schema.id", "2"), ("auto.register.schemas", "false")], 2),
        (Side::Value, &[("use.schema.guid", &guid), latest], 1),
        (Side::Value, &[("use.latest.with.metadata", "app='a,b'"), latest], 1),
        (Side::Value, &[("accounts.version", "1"), latest], 1),
        (
            Side::Value,
            &[("accounts.version", "1"), ("accounts-value.version", "2"), ("auto.register.schemas", "true")],
            2,
        ),
        (Side::Value, &[("value.serializer.use.latest.version", "TRUE")], 2),
        (Side::Key, &[("value.serializer.use.latest.version", "true"), ("accounts.version", "2")], 3),
        (Side::Key, &[("accounts-key.version", "2")], 4),
        (Side::Key, &[("auto.register.schemas", "false")], 3),
    ] {
        assert_eq!(id_written(&registry, side, entries).await.unwrap(), id, "{entries:?}");
    }
    assert_eq!(client.usage().await.unwrap().used, 4);

    for contradiction in [latest, ("use.schema.id", "1")] {
        let error =
            id_written(&registry, Side::Value, &[contradiction, ("auto.register.schemas", "true")]).await.unwrap_err();
        assert!(error.kind() == ErrorKind::Config && error.message().contains(contradiction.0), "{error}");
    }
    assert!(!id_written(&registry, Side::Value, &[("use.schema.id", "99")]).await.unwrap_err().is_bad_record());
}

#[tokio::test]
async fn a_custom_strategy_names_the_key_that_pins_its_subject() {
    struct Shared;

    impl SubjectStrategy for Shared {
        fn subject(&self, _: &str, _: Side, _: Option<&str>) -> Option<String> {
            Some("shared".into())
        }

        fn version_key(&self, topic: &str, _: Side, _: &str) -> Option<String> {
            Some(format!("team.{topic}"))
        }
    }

    let registry = TestRegistry::start();
    register_both(&registry.client(), "shared").await;
    let builder = AvroSerializer::<Order>::builder(&registry.client()).subject_strategy(Shared);
    let serializer = builder.properties(&[("team.a.version", "2")].into(), Side::Value).unwrap().build().unwrap();
    assert_eq!(serializer.serialize("a", &ORDER).await.unwrap()[4], 2);
    assert_eq!(serializer.serialize("b", &ORDER).await.unwrap()[4], 1);
}

#[tokio::test]
async fn the_strict_checks_refuse_a_schema_that_cannot_read_the_programs() {
    let registry = TestRegistry::start();
    let narrower = r#"{"type":"record","name":"Order","fields":[{"name":"id","type":"int"}]}"#;
    register(&registry.client(), "accounts-value", SchemaRequest::new(SchemaType::Avro, narrower)).await;
    for (choice, check) in [
        (("use.latest.version", "true"), "latest.compatibility.strict"),
        (("use.schema.id", "1"), "id.compatibility.strict"),
    ] {
        let error = id_written(&registry, Side::Value, &[choice]).await.unwrap_err();
        assert!(error.kind() == ErrorKind::Schema && error.message().contains(check), "{error}");
        assert_eq!(id_written(&registry, Side::Value, &[choice, (check, "false")]).await.unwrap(), 1);
    }
}

#[tokio::test]
async fn a_failed_look_up_shows_the_differences_from_the_latest_version() {
    let registry = TestRegistry::start();
    let look_up = [("auto.register.schemas", "false")];
    assert_eq!(
        id_written(&registry, Side::Value, &look_up).await.unwrap_err().code(),
        Some(ErrorCode::SUBJECT_NOT_FOUND)
    );
    register(&registry.client(), "accounts-value", request::<NewerOrder>()).await;
    let error = id_written(&registry, Side::Value, &look_up).await.unwrap_err();
    assert!(error.message().contains(r#"only the registry has the field "note""#), "{error}");
    assert!(!error.is_bad_record());
}

#[tokio::test]
async fn a_field_that_the_chosen_schema_lacks_fails_by_name_and_leaves_the_buffer_alone() {
    let registry = TestRegistry::start();
    register_both(&registry.client(), "orders-value").await;
    let serializer =
        AvroSerializer::<NewerOrder>::builder(&registry.client()).pin_version("orders", Version(1)).build().unwrap();
    let mut buffer = b"kept".to_vec();
    let error = serializer
        .serialize_into("orders", &NewerOrder { id: 1, note: Some("x".into()) }, &mut buffer)
        .await
        .unwrap_err();
    assert!(error.kind() == ErrorKind::Data && error.to_string().contains("note"), "{error}");
    assert_eq!(buffer, b"kept");
}

#[tokio::test]
async fn the_programs_units_and_names_hold_under_a_chosen_version() {
    #[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
    struct Visit {
        #[avro(logical = "timestamp-millis")]
        at: i64,
        comment: Option<String>,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
    #[serde(rename = "Visit")]
    struct NewerVisit {
        #[avro(logical = "timestamp-micros")]
        at: i64,
        #[serde(alias = "comment")]
        note: Option<String>,
    }
    let registry = TestRegistry::start();
    let client = registry.client();
    let (old, new) = (Visit { at: 5, comment: Some("a".into()) }, NewerVisit { at: 5000, note: Some("a".into()) });
    let first = AvroSerializer::<Visit>::new(&client).unwrap().serialize("t", &old).await.unwrap();
    let second = AvroSerializer::<NewerVisit>::new(&client).unwrap().serialize("t", &new).await.unwrap();
    let latest = AvroSerializer::<Visit>::builder(&client).use_latest_version(true).build().unwrap();
    assert_eq!(latest.serialize("t", &old).await.unwrap(), second);
    for bytes in [first, second] {
        let latest = reader::<Avro<Visit>>(&registry, &[("use.latest.version", "true")]);
        assert_eq!(latest.deserialize("t", &bytes).await.unwrap(), old);
        let pinned = reader::<Avro<NewerVisit>>(&registry, &[("t.version", "1")]);
        assert_eq!(pinned.deserialize("t", &bytes).await.unwrap(), new);
    }
}

#[tokio::test]
async fn the_reader_schema_is_the_given_text_then_the_chosen_version_then_the_writers() {
    let registry = TestRegistry::start();
    let client = registry.client();
    register_both(&client, "orders-value").await;
    let read = async |deserializer: AvroDeserializer<Value>| {
        deserializer.deserialize("orders", &order_frame(1)).await.unwrap()
    };
    assert_eq!(read(reader(&registry, &[])).await, json!({"id": 7}));
    assert_eq!(read(reader(&registry, &[("use.latest.version", "true")])).await, json!({"id": 7, "note": null}));
    assert_eq!(read(reader(&registry, &[("orders.version", "2")])).await, json!({"id": 7, "note": null}));
    let text = r#"{"type":"record","name":"Order","fields":[{"name":"size","type":"int","default":3}]}"#;
    assert_eq!(
        read(AvroDeserializer::builder(&client).use_latest_version(true).build_with_schema(text).unwrap()).await,
        json!({"size": 3})
    );
}

#[tokio::test]
async fn both_placements_of_the_id_are_read_by_one_deserializer() {
    let registry = TestRegistry::start();
    let client = registry.client();
    let serializer = AvroSerializer::<Order>::builder(&client).id_placement(IdPlacement::Header).build().unwrap();
    assert_eq!(serializer.serialize("orders", &ORDER).await.unwrap_err().kind(), ErrorKind::Config);
    let written = serializer.serialize_record("orders", Some(&ORDER)).await.unwrap();
    let header = written.header.unwrap();
    assert_eq!((header.name, written.payload.as_deref()), ("__value_schema_id", Some(&[14][..])));

    let deserializer = AvroDeserializer::<Order>::new(&client).unwrap();
    let headers = [(header.name, &b"stale"[..]), (header.name, &header.value), ("__key_schema_id", b"other side")];
    assert_eq!(deserializer.deserialize_record("orders", Some(&[14]), headers).await.unwrap(), Some(ORDER));
    assert_eq!(deserializer.deserialize_record("orders", Some(&order_frame(1)), []).await.unwrap(), Some(ORDER));

    let bare = reader::<Avro<Order>>(
        &registry,
        &[("value.schema.id.deserializer", "ConfigSchemaIdDeserializer"), ("use.schema.id", "1")],
    );
    assert_eq!(bare.deserialize("orders", &[14]).await.unwrap(), ORDER);
}

#[tokio::test]
async fn imports_are_registered_deepest_first_and_read_back_through_a_diamond() {
    let registry = TestRegistry::start();
    let client = registry.client();
    let record = |name: &str, fields: &[(&str, &str)]| {
        let fields: Vec<_> = fields.iter().map(|(name, kind)| json!({"name": name, "type": kind})).collect();
        SchemaSource::new(json!({"type": "record", "name": name, "fields": fields}).to_string())
    };
    let side = |name| record(name, &[("d", "D")]).import("D", record("D", &[("n", "int")]));
    let schema = record("A", &[("b", "B"), ("c", "C")]).import("B", side("B")).import("C", side("C"));
    let builder = AvroSerializer::<Value>::builder(&client)
        .context("eu")
        .reference_subject_strategy(|name: &str, _: &str, _: Side| name.to_lowercase());
    let value = json!({"b": {"d": {"n": 1}}, "c": {"d": {"n": 2}}});

    let lookup_only = builder.clone().reference_lookup_only(true).build_with_schema(schema.clone()).unwrap();
    assert!(lookup_only.serialize("a", &value).await.unwrap_err().message().starts_with("the import \"D\""));
    for placement in [IdPlacement::Prefix, IdPlacement::Header] {
        let serializer = builder.clone().id_placement(placement).build_with_schema(schema.clone()).unwrap();
        let written = serializer.serialize_record("a", Some(&value)).await.unwrap();
        let headers = written.header.iter().map(|header| (header.name, header.value.as_slice()));
        let read =
            reader::<Avro<Value>>(&registry, &[]).deserialize_record("a", written.payload.as_deref(), headers).await;
        assert_eq!(read.unwrap().as_ref(), Some(&value));
    }
    assert_eq!(subjects(&client).await, [":.eu:a-value", ":.eu:b", ":.eu:c", ":.eu:d"]);
}

#[tokio::test]
async fn a_rule_that_we_cannot_run_stops_writing_and_reading_even_when_it_arrives_later() {
    let registry = TestRegistry::start();
    let client = Client::builder(registry.url()).latest_cache(10, Some(Duration::from_millis(100))).build().unwrap();
    register(&client, "accounts-value", request::<Order>()).await;
    let serializer = AvroSerializer::<Order>::builder(&client).use_latest_version(true).build().unwrap();
    let writer = serializer.for_topic("accounts").await.unwrap();

    let encrypt = Rule { name: "hide".into(), executor: Some("ENCRYPT".into()), ..Rule::default() };
    let rule_set = Some(RuleSet { domain_rules: vec![encrypt], ..RuleSet::default() });
    register(&registry.client(), "accounts-value", SchemaRequest { rule_set, ..request::<NewerOrder>() }).await;
    eventually(async || writer.write(&ORDER, &mut Vec::new()).is_err_and(|error| error.message().contains("\"hide\"")))
        .await;

    // A new version inherits the rule.
    let newer = AvroSerializer::<NewerOrder>::new(&client).unwrap();
    assert!(
        newer
            .serialize("accounts", &NewerOrder { id: 1, note: None })
            .await
            .unwrap_err()
            .message()
            .contains("\"hide\"")
    );
    let frame = [0, 0, 0, 0, 2, 14, 0];
    let error = reader::<Avro<Order>>(&registry, &[]).deserialize("accounts", &frame).await.unwrap_err();
    assert!(error.message().contains("\"hide\"") && !error.is_bad_record(), "{error}");
    let without = reader::<Avro<Order>>(&registry, &[("rule.executors._ENCRYPT_.disabled", "true")]);
    assert_eq!(without.deserialize("accounts", &frame).await.unwrap(), ORDER);
}

#[tokio::test]
async fn a_schema_of_another_format_is_no_fault_of_the_record() {
    let registry = TestRegistry::start();
    register(&registry.client(), "orders-value", SchemaRequest::new(SchemaType::Json, "{}")).await;
    let error = reader::<Avro<Order>>(&registry, &[]).deserialize("orders", &order_frame(1)).await.unwrap_err();
    assert!(error.kind() == ErrorKind::Schema && error.message().contains("is JSON"), "{error}");
}

#[tokio::test]
async fn a_migration_rule_between_the_writer_and_the_reader_is_not_passed_over() {
    let registry = TestRegistry::start();
    let client = registry.client();
    let release = |number: &str, migration_rules: Vec<Rule>| SchemaRequest {
        metadata: Some(Metadata { properties: [("release".into(), number.into())].into(), ..Metadata::default() }),
        rule_set: Some(RuleSet { migration_rules, ..RuleSet::default() }),
        ..request::<Order>()
    };
    let to_cents = Rule { name: "to_cents".into(), mode: RuleMode::Upgrade, ..Rule::default() };
    let retired = Rule { disabled: true, ..to_cents.clone() };
    register(&client, "accounts-value", request::<Order>()).await;
    register(&client, "accounts-value", release("2", vec![to_cents])).await;
    register(&client, "accounts-value", release("3", vec![retired.clone()])).await;
    register(&client, "accounts-value", release("4", vec![retired])).await;

    let latest = reader::<Avro<Order>>(&registry, &[("use.latest.version", "true")]);
    let error = latest.deserialize("accounts", &order_frame(1)).await.unwrap_err();
    assert!(error.kind() == ErrorKind::Schema && error.message().contains("\"to_cents\""), "{error}");
    assert_eq!(latest.deserialize("accounts", &order_frame(3)).await.unwrap(), ORDER);
}

#[tokio::test]
async fn an_id_of_another_context_is_written_only_if_readers_will_look_there() {
    let registry = TestRegistry::start();
    let client = registry.client();
    register(&client, "other", SchemaRequest::new(SchemaType::Avro, "\"long\"")).await;
    register(&client, ":.staging:Order", request::<Order>()).await;
    register(&client, ":.staging:accounts-value", request::<Order>()).await;

    let by_record = format!("{STRATEGIES}.RecordNameStrategy");
    for choice in [("use.latest.version", "true"), ("auto.register.schemas", "false")] {
        assert_eq!(id_written(&registry, Side::Value, &[choice]).await.unwrap(), 1);
        let entries = [choice, ("value.subject.name.strategy", &by_record)];
        let error = id_written(&registry, Side::Value, &entries).await.unwrap_err();
        assert!(error.kind() == ErrorKind::Config && error.message().contains(":.staging:Order"), "{error}");
    }
    assert_eq!(reader::<Avro<Order>>(&registry, &[]).deserialize("accounts", &order_frame(1)).await.unwrap(), ORDER);
}
