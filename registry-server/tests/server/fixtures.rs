//! Servers on the memory log, schemas and records for tests of the API.

use std::collections::HashMap;
use std::ops::Deref;

use schemawire_registry_core::Properties;
use schemawire_registry_server::{Record, TestRegistry};
use serde_json::{Value, json};

use crate::http_client::Http;

pub struct Server {
    registry: TestRegistry,
    http: Http,
}

impl Server {
    pub fn start() -> Self {
        Self::on_log(Vec::new())
    }

    pub fn with(settings: impl Into<Properties>) -> Self {
        Self::try_with(settings, Vec::new()).unwrap()
    }

    pub fn on_log(records: Vec<Record>) -> Self {
        Self::try_with(Properties::new(), records).unwrap()
    }

    pub fn try_with(settings: impl Into<Properties>, records: Vec<Record>) -> schemawire_registry_core::Result<Self> {
        let registry = TestRegistry::start_on(&records, &settings.into())?;
        Ok(Self { http: Http::new(registry.url()), registry })
    }

    pub fn records(&self) -> Vec<Record> {
        self.registry.records()
    }

    /// Another server, on this one's log after compaction has removed all that it can.
    pub fn after_compaction(&self) -> Self {
        let records = self.records();
        Self::on_log(compact(&records, records.len()))
    }
}

impl Deref for Server {
    type Target = Http;

    fn deref(&self) -> &Http {
        &self.http
    }
}

/// What Kafka leaves once it has cleaned the first `cleaned` records and their tombstones have expired.
pub fn compact(log: &[Record], cleaned: usize) -> Vec<Record> {
    let last: HashMap<_, _> = log[..cleaned].iter().enumerate().map(|(offset, record)| (&record.key, offset)).collect();
    let survives =
        |offset: usize, record: &Record| offset >= cleaned || (last[&record.key] == offset && record.value.is_some());
    log.iter()
        .enumerate()
        .filter(|(offset, record)| survives(*offset, record))
        .map(|(_, record)| record.clone())
        .collect()
}

pub fn record(key: &str, value: Option<&str>) -> Record {
    Record { key: key.to_owned().into(), value: value.map(|value| value.to_owned().into()), timestamp: 1_000 }
}

pub fn schema_key(subject: &str, version: u32) -> String {
    format!(r#"{{"keytype":"SCHEMA","subject":"{subject}","version":{version},"magic":1}}"#)
}

pub fn schema_value(subject: &str, version: u32, id: u32, schema: &str) -> String {
    json!({ "subject": subject, "version": version, "id": id, "schema": schema, "deleted": false }).to_string()
}

pub fn schema_record(subject: &str, version: u32, id: u32, schema: &str) -> Record {
    record(&schema_key(subject, version), Some(&schema_value(subject, version, id, schema)))
}

pub fn recorded_log() -> Vec<Record> {
    let read = |case: &Value| Record {
        timestamp: case["timestamp"].as_i64().unwrap(),
        ..record(case["key"].as_str().unwrap(), case["value"].as_str())
    };
    crate::recordings::cases("takeover/log.jsonl").iter().map(read).collect()
}

/// An Avro record as the registry stores it. Those of any two numbers are fully compatible.
pub fn user(number: u32) -> String {
    format!(r#"{{"type":"record","name":"User","fields":[{{"name":"field{number}","type":"int","default":0}}]}}"#)
}

/// A request for the record `name`, which holds a `User` from a version of another subject.
pub fn referrer(name: &str, subject: &str, version: i32) -> Value {
    let schema = json!({ "type": "record", "name": name, "fields": [{ "name": "user", "type": "User" }] });
    json!({ "schema": schema.to_string(), "references": [{ "name": "User", "subject": subject, "version": version }] })
}
