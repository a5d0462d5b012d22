//! A real Kafka broker, and topics that last as long as a measure.

use std::ffi::OsStr;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use schemawire_registry_core::blocking::wait;
use schemawire_serde_kafka::rdkafka::ClientConfig;
use schemawire_serde_kafka::rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use schemawire_serde_kafka::rdkafka::client::DefaultClientContext;
use tempfile::TempDir;

use crate::Result;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/kafka");
const PATIENCE: Duration = Duration::from_secs(60);

/// The broker that `KAFKA_BOOTSTRAP_SERVERS` names, or else one of our own, which stops when this is dropped.
pub struct Broker {
    address: String,
    admin: AdminClient<DefaultClientContext>,
    // After the client, so that it disconnects first.
    _own: Option<OwnBroker>,
}

impl Broker {
    pub fn start() -> Result<Self> {
        let (address, own) = match std::env::var("KAFKA_BOOTSTRAP_SERVERS") {
            Ok(address) if !address.is_empty() => (address, None),
            _ => {
                let own = OwnBroker(TempDir::new()?);
                (own.script("start")?, Some(own))
            }
        };
        let admin = ClientConfig::new().set("bootstrap.servers", &address).create()?;
        Ok(Self { address, admin, _own: own })
    }

    /// The value for `bootstrap.servers`.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// Creates a topic with a fresh name, and waits until every partition has a leader.
    pub fn topic(&self, prefix: &str, partitions: i32, config: &[(&str, &str)]) -> Result<Topic<'_>> {
        let topic = Topic { broker: self, name: fresh_name(prefix) };
        let new =
            NewTopic { config: config.to_vec(), ..NewTopic::new(&topic.name, partitions, TopicReplication::Fixed(1)) };
        for outcome in wait(self.admin.create_topics([&new], &AdminOptions::new()))? {
            outcome.map_err(|(name, code)| format!("cannot create the topic {name}: {code}"))?;
        }
        let started = Instant::now();
        for partition in 0..partitions {
            while let Err(error) = self.admin.inner().fetch_watermarks(&topic.name, partition, PATIENCE) {
                if started.elapsed() > PATIENCE {
                    return Err(format!("the topic {} has no leader: {error}", topic.name).into());
                }
                std::thread::sleep(Duration::from_millis(20));
                // librdkafka remembers that a topic was unknown until it is made to ask again.
                self.admin.inner().fetch_metadata(Some(&topic.name), PATIENCE)?;
            }
        }
        Ok(topic)
    }
}

/// A topic that is deleted when this is dropped.
pub struct Topic<'a> {
    broker: &'a Broker,
    name: String,
}

impl Topic<'_> {
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl Drop for Topic<'_> {
    fn drop(&mut self) {
        let outcome = wait(self.broker.admin.delete_topics(&[self.name.as_str()], &AdminOptions::new()));
        if !outcome.as_ref().is_ok_and(|topics| topics.iter().all(|topic| topic.is_ok())) {
            eprintln!("cannot delete the topic {}: {outcome:?}", self.name);
        }
    }
}

/// A topic or group name that no other run has used.
pub fn fresh_name(prefix: &str) -> String {
    format!("{prefix}-{:016x}", fastrand::u64(..))
}

/// The folder of a broker that we started.
struct OwnBroker(TempDir);

impl OwnBroker {
    fn script(&self, action: &str) -> Result<String> {
        let arguments = [OsStr::new(action), self.0.path().as_os_str()];
        let output = Command::new(SCRIPT).args(arguments).stderr(Stdio::inherit()).output()?;
        if !output.status.success() {
            return Err(format!("scripts/kafka could not {action} a broker").into());
        }
        Ok(String::from_utf8(output.stdout)?.trim().to_owned())
    }
}

impl Drop for OwnBroker {
    fn drop(&mut self) {
        if let Err(error) = self.script("stop") {
            eprintln!("{error}");
        }
    }
}
