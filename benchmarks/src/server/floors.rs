//! The least that HTTP and Kafka allow.

use std::net::Ipv4Addr;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Bytes;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use schemawire_serde_kafka::rdkafka::consumer::{BaseConsumer, Consumer};
use schemawire_serde_kafka::rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use schemawire_serde_kafka::rdkafka::{ClientConfig, Offset, TopicPartitionList};

use crate::Result;
use crate::broker::{Broker, Topic};

const PATIENCE: Duration = Duration::from_secs(60);

/// Answers GET and POST on one route with fixed bytes, until `ready` returns.
pub fn serve_bytes(route: &str, reply: &str, ready: fn(&str) -> Result<()>) -> Result<()> {
    let reply = ([(CONTENT_TYPE, "application/vnd.schemaregistry.v1+json")], &*reply.to_owned().leak());
    let (to_get, to_post) = (reply.clone(), reply);
    let handlers = get(async move || to_get).post(async move |_: Bytes| to_post);
    let runtime = tokio::runtime::Runtime::new()?;
    let listener = runtime.block_on(tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
    let address = listener.local_addr()?;
    runtime.spawn(axum::serve(listener, Router::new().route(route, handlers)).into_future());
    ready(&address.to_string())
}

/// Reads records and parses none, then calls `ready`.
pub fn read_topic(brokers: &str, topic: &str, records: &str, ready: fn(&str) -> Result<()>) -> Result<()> {
    let consumer: BaseConsumer = ClientConfig::new()
        .set("bootstrap.servers", brokers)
        .set("group.id", topic)
        .set("enable.auto.commit", "false")
        // By default librdkafka rests for a second whenever its queue is full.
        .set("fetch.queue.backoff.ms", "1")
        .create()?;
    // Without a connection already up, it would wait before it looks for the partition's leader.
    let (first, _) = consumer.fetch_watermarks(topic, 0, PATIENCE)?;
    let mut partitions = TopicPartitionList::new();
    partitions.add_partition_offset(topic, 0, Offset::Offset(first))?;
    consumer.assign(&partitions)?;
    for _ in 0..records.parse::<u32>()? {
        consumer.poll(PATIENCE).ok_or("no record arrived")??;
    }
    ready("")
}

/// A producer that commits one record at a time.
pub struct Transactions<'a> {
    producer: BaseProducer,
    topic: Topic<'a>,
}

impl<'a> Transactions<'a> {
    pub fn new(broker: &'a Broker) -> Result<Self> {
        let topic = broker.topic("transactions", 1, &[("cleanup.policy", "compact")])?;
        let producer: BaseProducer = ClientConfig::new()
            .set("bootstrap.servers", broker.address())
            .set("transactional.id", topic.name())
            .set("linger.ms", "0")
            .create()?;
        producer.init_transactions(PATIENCE)?;
        Ok(Self { producer, topic })
    }

    /// Commits for `duration`, and returns the rate.
    pub fn per_second(&self, duration: Duration, value: &str) -> Result<f64> {
        let (started, mut commits) = (Instant::now(), 0_u32);
        while started.elapsed() < duration {
            self.producer.begin_transaction()?;
            let key = fastrand::u64(..).to_string();
            self.producer
                .send(BaseRecord::to(self.topic.name()).key(&key).payload(value))
                .map_err(|(cause, _)| cause)?;
            // `commit_transaction` would wait for the delivery in steps of 100 ms. So short a poll ends with it.
            while self.producer.in_flight_count() > 0 {
                self.producer.poll(Duration::from_micros(10));
            }
            self.producer.commit_transaction(PATIENCE)?;
            commits += 1;
        }
        Ok(f64::from(commits) / started.elapsed().as_secs_f64())
    }
}
