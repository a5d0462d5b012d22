//! A Connect-style pipeline: Debezium's change events in Avro become rows in JSON, and a bad record a dead letter.
//!
//! `cargo run --example pipeline`

pub mod support;

use schemawire::avro::AvroSerializer;
use schemawire::kafka::connect::{Message, Pipeline};
use schemawire::kafka::{ByteArray, Consumer, Producer, Record, Utf8};
use schemawire::{Client, Frame};
use serde_json::json;
use support::{Broker, Registry, Result};

fn main() -> std::process::ExitCode {
    support::run(example())
}

async fn example() -> Result {
    let (broker, registry) = (Broker::find_or_start()?, Registry::find_or_start()?);
    let changes = broker.create_topic("shop.orders").await?;
    let (rows, dead) = (broker.create_topic("orders").await?, broker.create_topic("orders-dead").await?);
    capture_changes(&broker, &registry, &changes).await?;

    let source = (broker.properties(&registry).with("topics", &changes))
        .with("key.converter", "org.apache.kafka.connect.storage.StringConverter")
        .with("value.converter", "io.confluent.connect.avro.AvroConverter")
        .with("errors.tolerance", "all")
        .with("errors.deadletterqueue.topic.name", &dead);
    let sink = (broker.properties(&registry).with("topic", &rows))
        .with("key.converter", "org.apache.kafka.connect.storage.StringConverter")
        .with("value.converter", "io.confluent.connect.json.JsonSchemaConverter")
        .with("value.converter.decimal.format", "NUMERIC");

    // A row's new state is the envelope's `after`. A delete has none, and so becomes a tombstone.
    let new_state = |mut message: Message| {
        message.value = message.value.and_then(|envelope| envelope.into_field("after"));
        Ok(Some(message))
    };
    // A service would run until a signal. This one stops when its output has been shown.
    let mut shown = Ok(());
    let stop = async { shown = show(&broker, &registry, [&rows, &dead]).await };
    let summary = Pipeline::new(&source, &sink)?.run(new_state, stop).await?;
    println!("{} written, {} dead-lettered", summary.written, summary.dead_lettered);
    shown
}

/// Stands in for Debezium: an insert, a record that is not Avro, and a delete.
async fn capture_changes(broker: &Broker, registry: &Registry, topic: &str) -> Result {
    let schema = include_str!("schemas/order_change.avsc");
    let avro = AvroSerializer::<serde_json::Value>::with_schema(&Client::new(registry.url())?, schema)?;
    let row = json!({"id": 9_007_199_254_740_993_i64, "total": "1234567890123456.78", "placed": 20_000});
    let insert = avro.serialize(topic, &json!({"before": null, "after": row, "op": "c"})).await?;
    let delete = avro.serialize(topic, &json!({"before": row, "after": null, "op": "d"})).await?;
    let producer = Producer::<Utf8, ByteArray>::from_properties(&broker.properties(registry))?;
    for value in [&insert[..], b"not Avro", &delete] {
        producer.send_record(Record::to(topic).key("order-1").value(value)).await?;
    }
    Ok(producer.flush().await?)
}

async fn show(broker: &Broker, registry: &Registry, topics: [&str; 2]) -> Result {
    for (topic, count) in topics.into_iter().zip([2, 1]) {
        let mut consumer = Consumer::<Utf8, ByteArray>::from_properties(&broker.properties(registry))?;
        consumer.subscribe(&[topic])?;
        for _ in 0..count {
            let record = consumer.recv().await?;
            match (&record.value, record.header("__connect.errors.exception.message")) {
                (_, Some(cause)) => println!("Dead letter: {}", str::from_utf8(cause)?),
                (Some(frame), None) => println!("Row: {}", str::from_utf8(Frame::parse(None, frame, false)?.body)?),
                (None, None) => println!("Tombstone for {}", record.key.unwrap_or_default()),
            }
        }
    }
    Ok(())
}
