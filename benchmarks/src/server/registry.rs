//! A running server with its topic, and the requests that it takes.

use std::borrow::Cow;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::Bench;
use super::corpus::{self, Corpus, USUAL_COLUMNS, Version};
use super::load::{self, Connection, Request};
use super::process::ServerProcess;
use crate::Result;
use crate::broker::Topic;

pub struct Registry<'a> {
    bench: &'a Bench,
    // Before the topic, so that it stops before the topic is deleted.
    pub server: ServerProcess,
    pub topic: Topic<'a>,
}

impl<'a> Registry<'a> {
    /// Returns once the server takes writes.
    pub fn start(bench: &'a Bench, topic: Topic<'a>) -> Result<Self> {
        let server = ServerProcess::start(bench, &topic, &[])?;
        let registry = Self { bench, server, topic };
        registry.send(&set_level("any", "BACKWARD"))?;
        Ok(registry)
    }

    pub fn send(&self, request: &Request) -> Result<Value> {
        Ok(exchange(self.bench, self.server.address, request)?.0)
    }

    /// The nanoseconds that one request takes.
    pub fn time(&self, request: &Request) -> Result<f64> {
        Ok(exchange(self.bench, self.server.address, request)?.1.as_nanos() as f64)
    }

    /// The rate at which `writers` get requests through.
    pub fn per_second(&self, writers: usize, duration: Duration, next: impl Fn() -> Request) -> Result<f64> {
        let spell = load::drive(self.server.address, writers, duration, || Cow::Owned(next()));
        Ok(self.bench.runtime.block_on(spell)?.per_second())
    }
}

/// The reply to one request, and how long it took.
pub(super) fn exchange(bench: &Bench, address: SocketAddr, request: &Request) -> Result<(Value, Duration)> {
    bench.runtime.block_on(async {
        let mut connection = Connection::open(address).await?;
        let sent = Instant::now();
        let body = connection.exchange(request).await?;
        let elapsed = sent.elapsed();
        Ok((serde_json::from_slice(body)?, elapsed))
    })
}

/// The nanoseconds from starting a server until it has served the last schema of its log.
pub(super) fn time_start(bench: &Bench, topic: &Topic, corpus: &Corpus) -> Result<f64> {
    let last = corpus.versions.last().ok_or("the corpus is empty")?;
    let started = Instant::now();
    let server = ServerProcess::start(bench, topic, &[])?;
    let (reply, _) = exchange(bench, server.address, &fetch_by_id(last))?;
    let elapsed = started.elapsed();
    require_schema(&reply, last)?;
    Ok(elapsed.as_nanos() as f64)
}

pub fn require_schema(reply: &Value, expected: &Version) -> Result<()> {
    if reply["schema"] != expected.text.as_str() || reply["version"] != expected.number {
        return Err(
            format!("asked for version {} of {}, the server gave {reply}", expected.number, expected.subject).into()
        );
    }
    Ok(())
}

pub fn fetch_by_id(version: &Version) -> Request {
    Request::get(&format!("/schemas/ids/{}", version.id))
}

pub fn submit(path: &str, schema_type: &str, text: &str) -> Request {
    Request::with_body("POST", path, &format!(r#"{{"schemaType":"{schema_type}","schema":{}}}"#, json!(text)))
}

/// Registers an Avro schema of the usual size that no registry has seen.
pub fn register_new(subject: &str) -> Request {
    submit(&format!("/subjects/{subject}/versions"), "AVRO", &corpus::avro(fastrand::u64(..), USUAL_COLUMNS))
}

pub fn set_level(subject: &str, level: &str) -> Request {
    Request::with_body("PUT", &format!("/config/{subject}"), &json!({ "compatibility": level }).to_string())
}

pub fn delete(path: &str) -> Request {
    Request::new("DELETE", path, "", "")
}
