//! The schemas that a registry is filled with.

use std::time::Duration;

use schemawire_serde_kafka::rdkafka::ClientConfig;
use schemawire_serde_kafka::rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use serde_json::json;

use crate::Result;
use crate::broker::{Broker, Topic};

pub const VERSIONS_PER_SUBJECT: u32 = 10;
/// With this many, a schema is about 1 KB.
pub const USUAL_COLUMNS: u32 = 16;
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Version {
    pub subject: String,
    pub number: u32,
    pub id: u32,
    pub text: String,
}

pub struct Corpus {
    pub versions: Vec<Version>,
}

impl Corpus {
    /// Subjects of ten versions, which grow from 12 columns to 21. No two have the same text.
    pub fn of_subjects(subjects: u32) -> Self {
        let version = |index: u32| {
            let (serial, number) = (index / VERSIONS_PER_SUBJECT, index % VERSIONS_PER_SUBJECT + 1);
            let text = avro(serial.into(), 11 + number);
            Version { subject: format!("table-{serial}-value"), number, id: index + 1, text }
        };
        Self { versions: (0..subjects * VERSIONS_PER_SUBJECT).map(version).collect() }
    }

    /// A version whose text is of about the mean length.
    pub fn typical(&self) -> &Version {
        &self.versions[(self.versions.len() + VERSIONS_PER_SUBJECT as usize) / 2 - 1]
    }

    /// Writes the versions straight to a new topic, as Confluent would have.
    pub fn publish<'a>(&self, broker: &'a Broker) -> Result<Topic<'a>> {
        let topic = broker.topic("registry", 1, &[("cleanup.policy", "compact")])?;
        let producer: BaseProducer = ClientConfig::new()
            .set("bootstrap.servers", broker.address())
            .set("enable.idempotence", "true")
            .set("queue.buffering.max.messages", "0")
            .create()?;
        for Version { subject, number, id, text } in &self.versions {
            let key = format!(r#"{{"keytype":"SCHEMA","subject":"{subject}","version":{number},"magic":1}}"#);
            let value = format!(
                r#"{{"subject":"{subject}","version":{number},"id":{id},"schemaType":"AVRO","schema":{},"deleted":false}}"#,
                json!(text)
            );
            producer.send(BaseRecord::to(topic.name()).key(&key).payload(&value)).map_err(|(cause, _)| cause)?;
        }
        producer.flush(PATIENCE)?;
        let (_, written) = producer.client().fetch_watermarks(topic.name(), 0, PATIENCE)?;
        if written != i64::try_from(self.versions.len())? {
            return Err(format!("only {written} of {} versions reached the topic", self.versions.len()).into());
        }
        Ok(topic)
    }
}

/// A record of nullable strings, spelt as the registry stores it. Any two are fully compatible.
pub fn avro(serial: u64, columns: u32) -> String {
    let field = |name: String| format!(r#"{{"name":"{name}","type":["null","string"],"default":null}}"#);
    let fields: Vec<_> = column_names(serial, columns).map(field).collect();
    format!(r#"{{"type":"record","name":"Row","namespace":"com.example","fields":[{}]}}"#, fields.join(","))
}

/// A closed object, which stays backward compatible as columns are added.
pub fn json_schema(serial: u64, columns: u32) -> String {
    let property = |name: String| format!(r#""{name}":{{"type":["null","string"]}}"#);
    let properties: Vec<_> = column_names(serial, columns).map(property).collect();
    format!(r#"{{"type":"object","additionalProperties":false,"properties":{{{}}}}}"#, properties.join(","))
}

pub fn protobuf(serial: u64, columns: u32) -> String {
    let field = |(name, number)| format!("  string {name} = {number};\n");
    let fields: String = column_names(serial, columns).zip(1..).map(field).collect();
    format!("syntax = \"proto3\";\n\nmessage Row {{\n{fields}}}\n")
}

fn column_names(serial: u64, columns: u32) -> impl Iterator<Item = String> {
    [format!("key_{serial}")].into_iter().chain((1..columns).map(|column| format!("column_{column:02}")))
}
