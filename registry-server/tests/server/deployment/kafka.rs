//! Topics and brokers for tests.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use rdkafka::admin::{AdminClient, AdminOptions, AlterConfig, ResourceSpecifier};
use rdkafka::client::DefaultClientContext;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};
use schemawire_registry_core::{Properties, blocking};
use schemawire_registry_server::Record;
use test_support::{OwnBroker, brokers, create_topic, fresh_name};

use super::node::{PATIENCE, wait_for, wait_until};

pub const NOOP: &str = r#"{"keytype":"NOOP","magic":0}"#;

/// A fresh name for a topic and its group. The topic exists from when something creates it until this is dropped.
pub struct Topic {
    pub brokers: String,
    pub name: String,
}

impl Topic {
    /// On the broker that all tests share.
    pub fn fresh() -> Self {
        Self::at(&brokers())
    }

    fn at(brokers: &str) -> Self {
        Self { brokers: brokers.to_owned(), name: fresh_name("_registry-test") }
    }

    /// The settings of a node on this topic, with the default timeouts.
    pub fn usual_settings(&self) -> Properties {
        Properties::from([
            ("kafkastore.bootstrap.servers", &self.brokers),
            ("kafkastore.topic", &self.name),
            ("schema.registry.group.id", &self.name),
        ])
    }

    /// Settings under which a busy machine is never taken for a dead node or broker.
    pub fn settings(&self) -> Properties {
        self.usual_settings().with("kafkastore.timeout.ms", "60000").with("kafkagroup.session.timeout.ms", "60000")
    }

    pub fn client(&self) -> ClientConfig {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", &self.brokers).set("allow.auto.create.topics", "false");
        config
    }

    fn admin(&self) -> (AdminClient<DefaultClientContext>, AdminOptions) {
        (self.client().create().unwrap(), AdminOptions::new().request_timeout(Some(PATIENCE)))
    }

    pub fn create(&self, partitions: i32, policy: &str) {
        blocking::wait(create_topic(&self.brokers, &self.name, partitions, &[("cleanup.policy", policy)])).unwrap();
    }

    pub fn config(&self, key: &str) -> Option<String> {
        let (admin, options) = self.admin();
        let described = blocking::wait(admin.describe_configs([&ResourceSpecifier::Topic(&self.name)], &options));
        described.unwrap().remove(0).unwrap().get(key)?.value.clone()
    }

    /// Leaves the topic compacted, with these settings and no others.
    pub fn configure(&self, settings: &[(&str, &str)]) {
        let (admin, options) = self.admin();
        let config = AlterConfig::new(ResourceSpecifier::Topic(&self.name)).set("cleanup.policy", "compact");
        let config = settings.iter().fold(config, |config, (key, value)| config.set(key, value));
        blocking::wait(admin.alter_configs([&config], &options)).unwrap().remove(0).unwrap();
        let is_applied = |(key, value): &(&str, &str)| self.config(key).as_deref() == Some(value);
        wait_until("the topic's new config", || settings.iter().all(is_applied));
    }

    /// Appends records as Confluent does, outside any transaction.
    pub fn produce(&self, records: &[Record]) {
        let producer = self.client().set("enable.idempotence", "true").create().unwrap();
        self.send(&producer, records);
    }

    pub fn send(&self, producer: &BaseProducer, records: &[Record]) {
        for record in records {
            let mut message = BaseRecord::<[u8], [u8]>::to(&self.name).key(&record.key).timestamp(record.timestamp);
            message.payload = record.value.as_deref();
            producer.send(message).map_err(|(cause, _)| cause).unwrap();
        }
        producer.flush(PATIENCE).unwrap();
    }

    /// The committed records.
    pub fn records(&self) -> Vec<Record> {
        let mut config = self.client();
        config.set("group.id", "unused").set("enable.auto.commit", "false").set("enable.partition.eof", "true");
        let consumer: BaseConsumer = config.set("fetch.wait.max.ms", "10").create().unwrap();
        consumer.assign(&self.position(Offset::Beginning)).unwrap();
        let mut records = Vec::new();
        wait_for("the end of the topic", || {
            loop {
                match consumer.poll(Duration::from_secs(1))? {
                    Ok(message) => records.push(Record {
                        key: message.key().unwrap().to_vec().into(),
                        value: message.payload().map(|value| value.to_vec().into()),
                        timestamp: message.timestamp().to_millis().unwrap(),
                    }),
                    Err(cause) => return matches!(cause, KafkaError::PartitionEOF(_)).then_some(()),
                }
            }
        });
        records
    }

    pub fn position(&self, offset: Offset) -> TopicPartitionList {
        let mut partitions = TopicPartitionList::new();
        partitions.add_partition_offset(&self.name, 0, offset).unwrap();
        partitions
    }

    /// Has the broker compact the topic until no tombstone is left, nor any record that one deleted.
    pub fn compact(&self) {
        self.configure(&[("delete.retention.ms", "0"), ("segment.ms", "100"), ("min.cleanable.dirty.ratio", "0.0")]);
        wait_until("compaction", || {
            // The cleaner leaves the last segment alone, and only a new record starts another. 0 stamps it now.
            self.produce(&[Record { key: NOOP.into(), value: None, timestamp: 0 }]);
            self.records().iter().all(|record| record.value.is_some() || record.key == NOOP)
        });
        self.configure(&[]);
    }
}

impl Drop for Topic {
    fn drop(&mut self) {
        let (admin, options) = self.admin();
        let options = options.request_timeout(Some(Duration::from_secs(5)));
        blocking::wait(admin.delete_topics(&[&self.name], &options)).ok();
    }
}

/// Numbered as in Kafka's protocol.
#[derive(Clone, Copy)]
pub enum Resource {
    Topic = 2,
    Group = 3,
    TransactionalId = 5,
}

#[derive(Clone, Copy)]
pub enum Operation {
    Read = 3,
    Write = 4,
    DescribeConfigs = 10,
}

/// A broker that one test has to itself.
pub struct Broker(OwnBroker);

impl Broker {
    /// The arguments are those of `scripts/kafka start`.
    pub fn start(arguments: &[&str]) -> Self {
        Self(OwnBroker::start(arguments).unwrap())
    }

    pub fn topic(&self) -> Topic {
        Topic::at(self.0.address())
    }

    pub fn stop(&self) {
        self.0.stop().unwrap();
    }

    pub fn resume(&self) {
        self.0.resume().unwrap();
    }

    /// Adds an ACL. rdkafka has no call for that, so this writes version 1 of Kafka's CreateAcls request.
    pub fn allow(&self, user: &str, operation: Operation, resource: Resource, name: &str) {
        const HEADER: [u8; 10] = [0, 30, 0, 1, 0, 0, 0, 0, 0, 0];
        const LITERAL: u8 = 3;
        const ALLOW: u8 = 3;
        let text = |text: &str| [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();
        let (name, principal, host) = (text(name), text(&format!("User:{user}")), text("*"));
        let acl = [&[resource as u8], &*name, &[LITERAL], &principal, &host, &[operation as u8, ALLOW]].concat();
        let request = [&HEADER[..], &1_u32.to_be_bytes(), &acl].concat();
        let mut stream = TcpStream::connect(self.0.address()).unwrap();
        stream.write_all(&[&(request.len() as u32).to_be_bytes(), &*request].concat()).unwrap();
        let mut reply = [0; 18];
        stream.read_exact(&mut reply).unwrap();
        assert_eq!(reply[16..], [0, 0], "the error code of CreateAcls");
    }
}
