//! What reaches the registry, and what survives its failures.

use std::time::Duration;

use futures_util::future::join_all;
use schemawire::avro::{AvroDeserializer, AvroSerializer};
use schemawire::model::{Reference, SchemaId, SchemaRequest, SchemaType, Version};
use schemawire::testing::TestRegistry;
use schemawire::{ErrorKind, SchemaKey, Serialized};
use serde_json::{Value, json};

use crate::gateway::{Action, Gateway};
use crate::orders::{NewerOrder, ORDER, Order, order_frame, register, request};
use crate::support::eventually;

const OFTEN: Option<Duration> = Some(Duration::from_millis(100));

async fn gateway_with_order() -> Gateway {
    let gateway = Gateway::start().await;
    register(&gateway.registry.client(), "orders-value", request::<Order>()).await;
    gateway
}

#[tokio::test]
async fn many_tasks_that_miss_at_once_share_one_request() {
    let gateway = gateway_with_order().await;
    gateway.script(|_| Action::Delay(Duration::from_millis(100)));
    let client = gateway.client();
    let (serializer, deserializer) =
        (AvroSerializer::<Order>::new(&client).unwrap(), AvroDeserializer::<Order>::new(&client).unwrap());
    let tasks = (0..300).map(|_| {
        let (serializer, deserializer) = (serializer.clone(), deserializer.clone());
        tokio::spawn(
            async move { deserializer.deserialize("orders", &serializer.serialize("orders", &ORDER).await?).await },
        )
    });
    assert!(join_all(tasks).await.into_iter().all(|read| read.unwrap().unwrap() == ORDER));
    assert_eq!(
        gateway.take_lines(),
        ["POST /subjects/orders-value/versions", "GET /schemas/ids/1?subject=orders-value"]
    );
    let stats = client.stats().await;
    assert_eq!((stats.requests, stats.ids.misses, stats.schemas.misses, stats.schemas.entries), (2, 1, 1, 1));
}

#[tokio::test]
async fn a_warm_serializer_and_deserializer_need_no_registry() {
    let gateway = Gateway::start().await;
    let client = gateway.client();
    let (serializer, deserializer) =
        (AvroSerializer::<Order>::new(&client).unwrap(), AvroDeserializer::<Order>::new(&client).unwrap());
    for id in 0..10_000 {
        let bytes = serializer.serialize("orders", &Order { id }).await.unwrap();
        assert_eq!(deserializer.deserialize("orders", &bytes).await.unwrap(), Order { id });
        gateway.script(|_| Action::error(503));
    }
    assert_eq!(gateway.take_lines().len(), 2);
}

#[tokio::test]
async fn a_tombstone_needs_no_registry_either_way() {
    let gateway = Gateway::start().await;
    let client = gateway.client();
    assert_eq!(
        AvroSerializer::<Order>::new(&client).unwrap().serialize_record("orders", None).await.unwrap(),
        Serialized::default()
    );
    assert_eq!(
        AvroDeserializer::<Order>::new(&client).unwrap().deserialize_record("orders", None, []).await.unwrap(),
        None
    );
    assert!(gateway.take_lines().is_empty());
}

#[tokio::test]
async fn a_failed_or_cancelled_fetch_poisons_nothing() {
    let gateway = gateway_with_order().await;
    let client = gateway.builder().timeout(Duration::from_secs(2)).build().unwrap();
    let (deserializer, frame) = (AvroDeserializer::<Order>::new(&client).unwrap(), order_frame(1));
    for failure in [Action::hang(), Action::error(503)] {
        gateway.next([failure]);
        assert!(deserializer.deserialize("orders", &frame).await.unwrap_err().is_outage());
    }
    gateway.script(|_| Action::hang());
    tokio::time::timeout(Duration::from_millis(200), deserializer.deserialize("orders", &frame)).await.unwrap_err();
    gateway.recover();
    assert_eq!(deserializer.deserialize("orders", &frame).await.unwrap(), ORDER);
}

#[tokio::test]
async fn only_the_registrys_no_such_schema_makes_a_record_bad() {
    let gateway = gateway_with_order().await;
    let client = gateway.builder().remember_missing_ids(Duration::ZERO).build().unwrap();
    let deserializer = AvroDeserializer::<Order>::new(&client).unwrap();
    let codes = [40401, 404, 401, 40301, 429, 50001].map(Action::error);
    for reply in codes.into_iter().chain([
        Action::text(404, "<html>"),
        Action::text(200, "<html>"),
        Action::text(200, "{}"),
        Action::text(302, ""),
    ]) {
        gateway.next([reply]);
        let error = deserializer.deserialize("orders", &order_frame(1)).await.unwrap_err();
        assert!(error.is_outage() && !error.is_bad_record(), "{error:?}");
    }
    let error = deserializer.deserialize("orders", &order_frame(9)).await.unwrap_err();
    assert!(error.kind() == ErrorKind::UnknownSchema && error.is_bad_record(), "{error:?}");
}

#[tokio::test]
async fn an_unknown_id_is_remembered_for_as_long_as_asked() {
    let gateway = Gateway::start().await;
    let remembering = |millis| {
        AvroDeserializer::<Order>::new(
            &gateway.builder().remember_missing_ids(Duration::from_millis(millis)).build().unwrap(),
        )
        .unwrap()
    };
    let (long, brief, frame) = (remembering(600_000), remembering(100), order_frame(1));
    for _ in 0..100 {
        long.deserialize("orders", &frame).await.unwrap_err();
    }
    assert_eq!(gateway.take_lines().len(), 1);

    brief.deserialize("orders", &frame).await.unwrap_err();
    register(&gateway.registry.client(), "orders-value", request::<Order>()).await;
    eventually(async || brief.deserialize("orders", &frame).await.is_ok()).await;
}

#[tokio::test]
async fn one_schema_is_registered_for_each_topic_and_small_caches_only_cost_requests() {
    let gateway = Gateway::start().await;
    let client = gateway.builder().cache_capacity(4).build().unwrap();
    let serializer = AvroSerializer::<Order>::new(&client).unwrap();
    for _ in 0..2 {
        for topic in 0..40 {
            assert_eq!(serializer.serialize(&format!("t{topic}"), &ORDER).await.unwrap(), order_frame(1));
        }
        assert_eq!(client.stats().await.ids.entries, 4);
        assert!(gateway.take_lines().len() >= 32);
    }
    assert_eq!(client.subjects(&Default::default()).await.unwrap().len(), 40);
}

#[tokio::test]
async fn many_topics_and_ids_each_keep_their_own_plan_whatever_the_capacity() {
    let registry = TestRegistry::start();
    let mut records = Vec::new();
    for number in 0..60 {
        // The bodies are all alike, so only the plan tells the values apart.
        let (topic, symbol) = (format!("t{:02}", number / 2), format!("S{number}"));
        let schema = json!({"type": "enum", "name": "E", "symbols": [symbol], "default": symbol}).to_string();
        let serializer = AvroSerializer::<Value>::with_schema(&registry.client(), schema).unwrap();
        records.push((serializer.serialize(&topic, &json!(symbol)).await.unwrap(), topic, symbol));
    }
    for capacity in [1, 48, 10_000] {
        let client = schemawire::Client::builder(registry.url()).cache_capacity(capacity).build().unwrap();
        let deserializer = AvroDeserializer::<Value>::new(&client).unwrap();
        for (frame, topic, symbol) in records.iter().chain(&records) {
            assert_eq!(deserializer.deserialize(topic, frame).await.unwrap(), *symbol);
        }
        let is_cached = |(frame, topic, _): &&(Vec<u8>, String, String)| {
            deserializer.deserialize_if_cached::<Value>(topic, frame, None).is_some()
        };
        assert_eq!(records.iter().filter(is_cached).count(), capacity.min(records.len()));
    }
}

#[tokio::test]
async fn latest_is_refreshed_in_the_background_and_outlasts_an_outage() {
    let gateway = gateway_with_order().await;
    let client = gateway.builder().latest_cache(10, OFTEN).build().unwrap();
    let serializer = AvroSerializer::<Order>::builder(&client).use_latest_version(true).build().unwrap();
    let writer = serializer.for_topic("orders").await.unwrap();

    gateway.script(|_| Action::error(503));
    register(&gateway.registry.client(), "orders-value", request::<NewerOrder>()).await;
    let before = client.stats().await.requests;
    eventually(async || client.stats().await.requests > before + 2).await;
    assert_eq!(serializer.serialize("orders", &ORDER).await.unwrap(), order_frame(1));

    gateway.recover();
    eventually(async || writer.schema().unwrap() == SchemaKey::Id(SchemaId(2))).await;
    let mut bytes = Vec::new();
    writer.write(&ORDER, &mut bytes).unwrap();
    assert_eq!(bytes, [0, 0, 0, 0, 2, 14, 0]);
}

#[tokio::test]
async fn one_id_means_another_schema_in_another_context() {
    let registry = TestRegistry::start();
    let client = registry.client();
    register(&client, "us-value", SchemaRequest::new(SchemaType::Avro, r#""long""#)).await;
    register(&client, ":.eu:eu-value", request::<Order>()).await;
    let deserializer = AvroDeserializer::<Value>::new(&client).unwrap();
    assert_eq!(deserializer.deserialize("us", &order_frame(1)).await.unwrap(), json!(7));
    assert_eq!(deserializer.deserialize("eu", &order_frame(1)).await.unwrap(), json!({"id": 7}));
}

#[tokio::test]
async fn a_version_number_that_returns_after_a_hard_delete_is_fetched_afresh() {
    let registry = TestRegistry::start();
    let (admin, deserializer) =
        (registry.client(), AvroDeserializer::<Value>::new(&schemawire::Client::new(registry.url()).unwrap()).unwrap());
    for field in ["first", "second"] {
        let inner = json!({"type": "record", "name": "Inner", "fields": [{"name": field, "type": "long"}]});
        register(&admin, "inner", SchemaRequest::new(SchemaType::Avro, inner.to_string())).await;
        let outer = SchemaRequest::new(
            SchemaType::Avro,
            r#"{"type":"record","name":"Outer","fields":[{"name":"inner","type":"Inner"}]}"#,
        );
        let outer = SchemaRequest { references: vec![Reference::new("Inner", "inner", Version(1))], ..outer };
        let id = register(&admin, "outer-value", outer).await.id.unwrap();
        assert_eq!(
            deserializer.deserialize("outer", &order_frame(id.0 as u8)).await.unwrap(),
            json!({"inner": {field: 7}})
        );
        for (subject, permanent) in [("outer-value", false), ("outer-value", true), ("inner", false), ("inner", true)] {
            admin.delete_subject(subject, permanent).await.unwrap();
        }
    }
}
