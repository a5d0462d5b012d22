//! Typed producers and consumers on a real broker.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use futures_util::StreamExt;
use schemawire::avro::{Avro, AvroSerializer};
use schemawire::blocking::wait;
use schemawire::kafka::rdkafka::consumer::Consumer as _;
use schemawire::kafka::rdkafka::producer::Producer as _;
use schemawire::kafka::rdkafka::{ClientContext, Offset, Statistics, Timestamp, TopicPartitionList};
use schemawire::kafka::{ByteArray, Consumer, Long, Producer, ReadFormat, Record, RecvError, Utf8};
use schemawire::testing::TestRegistry;
use schemawire::{ErrorKind, Properties, Side};

use crate::gateway::{Action, Gateway};
use crate::orders::{NewerOrder, ORDER, Order, order_frame, register, register_both, request};
use crate::support::{client_properties, create_topic, eventually, in_time};

type Orders = Consumer<Utf8, Avro<Order>>;

const TIMEOUT: Duration = Duration::from_secs(30);

fn subscribed(properties: &Properties, topic: &str) -> Orders {
    let consumer = Orders::from_properties(properties).unwrap();
    consumer.subscribe(&[topic]).unwrap();
    consumer
}

async fn send_raw(properties: &Properties, topic: &str, values: &[Vec<u8>]) {
    let producer = Producer::<Utf8, ByteArray>::from_properties(properties).unwrap();
    for value in values {
        producer.send(topic, "k", value).await.unwrap();
    }
    producer.flush().await.unwrap();
}

/// Commits, and gives the offset at which the group would resume.
async fn resumes_at<K: ReadFormat, V: ReadFormat>(consumer: &Consumer<K, V>, topic: &str) -> Offset {
    consumer.commit().await.unwrap();
    let mut partitions = TopicPartitionList::new();
    partitions.add_partition(topic, 0);
    consumer.raw().committed_offsets(partitions, TIMEOUT).unwrap().elements()[0].offset()
}

#[tokio::test]
#[ignore = "needs Kafka: run scripts/test"]
async fn keys_headers_partitions_timestamps_and_tombstones_cross_a_zstd_topic() {
    let registry = TestRegistry::start();
    let topic = create_topic("typed", 3, &[("compression.type", "zstd")]).await;
    let properties = client_properties(registry.url())
        .with("compression.type", "zstd")
        .with("key.schema.id.serializer", "io.confluent.kafka.serializers.schema.id.HeaderSchemaIdSerializer");
    let producer = Producer::<Avro<String>, Avro<Order>>::from_properties(&properties).unwrap();
    let (key, now) = ("ann".to_owned(), 1_700_000_000_000);
    // The second header stands for one copied from a consumed record.
    let record = Record::to(&topic).key(&key).value(&ORDER).header("trace", "t1").header("__value_schema_id", "stale");
    let delivered = producer.send_record(record.partition(2).timestamp(now)).await.unwrap().await.unwrap();
    assert_eq!((delivered.partition, delivered.offset), (2, 0));
    producer.send_record(Record::to(&topic).key(&key).partition(2)).await.unwrap();
    producer.send_record(Record::to(&topic).value(&ORDER).partition(2)).await.unwrap();
    producer.flush().await.unwrap();

    let mut consumer = Consumer::<Avro<String>, Avro<NewerOrder>>::from_properties(&properties).unwrap();
    consumer.subscribe(&[&topic]).unwrap();
    let records: Vec<_> = in_time(consumer.stream().take(3).map(Result::unwrap).collect()).await;
    let newer = Some(NewerOrder { id: 7, note: None });
    let parts: Vec<_> = records.iter().map(|record| (record.key.as_deref(), &record.value)).collect();
    assert_eq!(parts, [(Some("ann"), &newer), (Some("ann"), &None), (None, &newer)]);
    assert_eq!(records[0].headers.iter().map(|header| &header.name).collect::<Vec<_>>(), ["trace", "__key_schema_id"]);
    assert_eq!((records[0].header("trace"), records[0].timestamp), (Some(&b"t1"[..]), Timestamp::CreateTime(now)));
    assert_eq!(
        (&*records[2].position.topic, records[2].position.partition, records[2].position.offset),
        (&*topic, 2, 2)
    );
}

#[tokio::test]
#[ignore = "needs Kafka: run scripts/test"]
async fn keys_land_in_the_partitions_that_java_chooses() {
    let topic = create_topic("murmur", 7, &[]).await;
    let producer = Producer::<Utf8, Long>::from_properties(&client_properties("")).unwrap();
    let mut partitions = Vec::new();
    for key in ["", "a", "ann", "customer-7", "Größe", "0123456789"] {
        partitions.push(producer.send(&topic, key, &1).await.unwrap().await.unwrap().partition);
    }
    // From Kafka's `BuiltInPartitioner.partitionForKey`.
    assert_eq!(partitions, [2, 5, 0, 6, 5, 1]);
}

#[tokio::test]
#[ignore = "needs Kafka: run scripts/test"]
async fn an_offset_is_stored_only_on_acknowledging_or_asking_for_the_next() {
    let registry = TestRegistry::start();
    let topic = create_topic("offsets", 1, &[]).await;
    register(&registry.client(), &format!("{topic}-value"), request::<Order>()).await;
    send_raw(&client_properties(""), &topic, &vec![order_frame(1); 3]).await;

    let mut consumer = subscribed(&client_properties(registry.url()), &topic);
    in_time(consumer.recv()).await.unwrap();
    assert_eq!(resumes_at(&consumer, &topic).await, Offset::Invalid);
    let second = in_time(consumer.recv()).await.unwrap();
    assert_eq!(resumes_at(&consumer, &topic).await, Offset::Offset(1));
    consumer.acknowledge(&second.position).unwrap();
    assert_eq!(resumes_at(&consumer, &topic).await, Offset::Offset(2));

    let mut manual = subscribed(&client_properties(registry.url()).with("enable.auto.offset.store", "false"), &topic);
    let offsets = manual.offsets();
    let records: Vec<_> = in_time(manual.stream().take(3).map(Result::unwrap).collect()).await;
    assert_eq!(resumes_at(&manual, &topic).await, Offset::Invalid);
    offsets.acknowledge(&records[0].position).unwrap();
    assert_eq!(resumes_at(&manual, &topic).await, Offset::Offset(1));
}

#[tokio::test]
#[ignore = "needs Kafka: run scripts/test"]
async fn a_bad_record_arrives_with_its_bytes_and_the_stream_goes_on() {
    let registry = TestRegistry::start();
    let topic = create_topic("bad", 1, &[]).await;
    register(&registry.client(), &format!("{topic}-value"), request::<Order>()).await;
    let values = [b"not framed".to_vec(), order_frame(9), order_frame(1)[..5].to_vec(), order_frame(1)];
    send_raw(&client_properties(""), &topic, &values).await;

    let mut consumer = subscribed(&client_properties(registry.url()), &topic);
    for (offset, kind) in [ErrorKind::Framing, ErrorKind::UnknownSchema, ErrorKind::Data].into_iter().enumerate() {
        let Err(RecvError::BadRecord(bad)) = in_time(consumer.recv()).await else { panic!("record {offset} is bad") };
        assert_eq!((bad.cause.kind(), bad.side, bad.record.position.offset), (kind, Side::Value, offset as i64));
        assert_eq!((bad.record.key.as_deref(), bad.record.value.as_ref()), (Some(&b"k"[..]), Some(&values[offset])));
    }
    assert_eq!(in_time(consumer.recv()).await.unwrap().value, Some(ORDER));
}

#[tokio::test]
#[ignore = "needs Kafka: run scripts/test"]
async fn records_that_the_rust_type_does_not_fit_are_held_back() {
    let registry = TestRegistry::start();
    let topic = create_topic("unfit", 1, &[]).await;
    let mut without_id = request::<Order>();
    without_id.schema = without_id.schema.replace("\"id\"", "\"key\"");
    register(&registry.client(), &format!("{topic}-value"), without_id).await;
    send_raw(&client_properties(""), &topic, &[order_frame(1), order_frame(1)]).await;

    let mut consumer = subscribed(&client_properties(registry.url()), &topic);
    for _ in 0..2 {
        let Err(RecvError::HeldBack(held)) = in_time(consumer.recv()).await else { panic!("the record is held back") };
        assert_eq!((held.cause.kind(), held.record.position.offset), (ErrorKind::Schema, 0));
    }
}

#[tokio::test]
#[ignore = "needs Kafka: run scripts/test"]
async fn neither_an_outage_nor_cancelling_skips_a_record() {
    let gateway = Gateway::start().await;
    let topic = create_topic("outage", 1, &[]).await;
    register_both(&gateway.registry.client(), &format!("{topic}-value")).await;
    send_raw(&client_properties(""), &topic, &[order_frame(1), vec![0, 0, 0, 0, 2, 16, 0], order_frame(1)]).await;
    let mut consumer = subscribed(&client_properties(&gateway.url()).with("max.retries", "0"), &topic);
    in_time(consumer.recv()).await.unwrap();

    gateway.script(|_| Action::error(503));
    for _ in 0..3 {
        let Err(RecvError::HeldBack(held)) = in_time(consumer.recv()).await else { panic!("the record is held back") };
        assert!(held.cause.is_outage() && held.record.position.offset == 1);
        assert_eq!(resumes_at(&consumer, &topic).await, Offset::Offset(1));
    }

    // Each wait is shorter than the registry's answer takes.
    gateway.script(|_| Action::Delay(Duration::from_millis(300)));
    let mut ids = Vec::new();
    eventually(async || {
        if let Ok(record) = tokio::time::timeout(Duration::from_millis(10), consumer.recv()).await {
            ids.push(record.unwrap().value.unwrap().id);
        }
        ids.len() == 2
    })
    .await;
    assert_eq!(ids, [8, 7]);
}

#[tokio::test]
#[ignore = "needs Kafka: run scripts/test"]
async fn a_failed_delivery_reaches_its_future_or_else_flush() {
    let topic = create_topic("small", 1, &[("max.message.bytes", "500")]).await;
    let producer =
        Producer::<Utf8, ByteArray>::from_properties(&client_properties("").with("batch.num.messages", "1")).unwrap();
    assert_eq!(producer.send(&topic, "k", &[0; 900]).await.unwrap().await.unwrap_err().kind(), ErrorKind::Kafka);
    producer.flush().await.unwrap();

    for _ in 0..2 {
        producer.send(&topic, "k", &[0; 900]).await.unwrap();
    }
    assert!(producer.flush().await.unwrap_err().message().starts_with("2 of the records"));
    producer.flush().await.unwrap();
}

#[test]
#[ignore = "needs Kafka: run scripts/test"]
fn a_full_queue_waits_and_a_dropped_producer_delivers_with_no_runtime_around() {
    let topic = wait(create_topic("queue", 1, &[]));
    let properties = client_properties("").with("queue.buffering.max.messages", "10");
    let producer = Producer::<Utf8, Long>::from_properties(&properties).unwrap();
    for number in 0..205 {
        wait(producer.send(&topic, "k", &number)).unwrap();
    }
    drop(producer);

    let mut consumer = Consumer::<Utf8, Long>::from_properties(&properties).unwrap();
    assert_eq!(consumer.raw().fetch_watermarks(&topic, 0, TIMEOUT).unwrap(), (0, 205));
    consumer.subscribe(&[&topic]).unwrap();
    assert!((0..205).all(|number| wait(consumer.recv()).unwrap().value == Some(number)));
}

#[tokio::test]
#[ignore = "needs Kafka: run scripts/test"]
async fn the_users_context_and_transactions_work_across_formats() {
    struct Watcher(Arc<AtomicBool>);

    impl ClientContext for Watcher {
        fn stats(&self, _: Statistics) {
            self.0.store(true, Relaxed);
        }
    }

    let registry = TestRegistry::start();
    let (topic, seen) = (create_topic("atomic", 1, &[]).await, Arc::new(AtomicBool::new(false)));
    let properties = client_properties(registry.url());
    let transactional = properties.clone().with("transactional.id", &topic).with("statistics.interval.ms", "50");
    let producer =
        Producer::<Utf8, Avro<Order>, _>::from_properties_with_context(&transactional, Watcher(Arc::clone(&seen)))
            .unwrap();
    let for_values = AvroSerializer::<NewerOrder>::new(&registry.client()).unwrap();
    assert!(
        producer
            .with_formats::<Avro<NewerOrder>, Utf8>(for_values.clone(), Utf8)
            .unwrap_err()
            .message()
            .contains("Side::Key")
    );
    let newer = producer.with_formats::<Utf8, Avro<NewerOrder>>(Utf8, for_values).unwrap();

    producer.raw().init_transactions(TIMEOUT).unwrap();
    producer.raw().begin_transaction().unwrap();
    producer.send(&topic, "k", &ORDER).await.unwrap().await.unwrap();
    producer.raw().abort_transaction(TIMEOUT).unwrap();
    producer.raw().begin_transaction().unwrap();
    newer.send(&topic, "k", &NewerOrder { id: 8, note: None }).await.unwrap();
    producer.raw().commit_transaction(TIMEOUT).unwrap();

    assert_eq!(in_time(subscribed(&properties, &topic).recv()).await.unwrap().value, Some(Order { id: 8 }));
    eventually(async || seen.load(Relaxed)).await;
}
