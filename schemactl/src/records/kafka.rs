//! The topic and the brokers that `produce` and `consume` work with.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use schemawire_registry_core::{Error, Properties};
use schemawire_serde_kafka::rdkafka::ClientContext;
use schemawire_serde_kafka::rdkafka::client::Client;
use schemawire_serde_kafka::rdkafka::error::KafkaError;
use schemawire_serde_kafka::rdkafka::metadata::Metadata;

use crate::session::Session;

const BROKERS_KEY: &str = "bootstrap.servers";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Args)]
pub struct Topic {
    #[arg(value_name = "TOPIC", required_unless_present = "topic")]
    name: Option<String>,
    /// The topic, as Java's console tools take it
    #[arg(long, conflicts_with = "name")]
    topic: Option<String>,
    /// The brokers, in place of bootstrap.servers in --config
    #[arg(long, alias = "bootstrap-server", value_name = "HOST:PORT", env = "KAFKA_BOOTSTRAP_SERVERS")]
    bootstrap_servers: Option<String>,
}

impl Topic {
    pub fn name(&self) -> &str {
        self.name.as_deref().or(self.topic.as_deref()).unwrap_or_default()
    }

    pub fn properties(&self, session: &Session) -> Result<Properties> {
        let mut properties = session.properties.clone();
        properties.extend(self.bootstrap_servers.iter().filter(|it| !it.is_empty()).map(|it| (BROKERS_KEY, it)));
        ensure!(
            properties.non_empty(BROKERS_KEY).is_some(),
            "name the brokers with --bootstrap-servers, KAFKA_BOOTSTRAP_SERVERS, or {BROKERS_KEY} in --config"
        );
        Ok(properties)
    }

    /// Fails if no broker answers. librdkafka alone would go on trying for ever.
    pub fn metadata(&self, client: &Client<impl ClientContext>, properties: &Properties) -> Result<Metadata> {
        let timeout = properties.millis("request.timeout.ms")?.unwrap_or(DEFAULT_TIMEOUT);
        client.fetch_metadata(Some(self.name()), timeout).context("no Kafka broker answered")
    }
}

/// The Kafka client's own error behind one of the SDK's.
pub fn cause(error: &Error) -> Option<&KafkaError> {
    std::error::Error::source(error)?.downcast_ref()
}
