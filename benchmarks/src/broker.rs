//! A real Kafka broker, and topics that last as long as a measure.

use schemawire_registry_core::blocking::wait;
use schemawire_serde_kafka::rdkafka::ClientConfig;
use schemawire_serde_kafka::rdkafka::admin::{AdminClient, AdminOptions};
use schemawire_serde_kafka::rdkafka::client::DefaultClientContext;
pub use test_support::fresh_name;
use test_support::{OwnBroker, create_topic};

use crate::Result;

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
                let own = OwnBroker::start(&[])?;
                (own.address().to_owned(), Some(own))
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
        wait(create_topic(&self.address, &topic.name, partitions, config))?;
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
