//! The `kafkastore.*` settings and those of the election.

use std::time::Duration;

use schemawire_registry_core::{Error, Properties, Result};
use schemawire_serde_kafka::client_config;

use super::items;
use crate::log::kafka::KafkaSettings;

pub(super) const BROKERS: &str = "kafkastore.bootstrap.servers";
pub(super) const TOPIC: &str = "kafkastore.topic";
pub(super) const GROUP_ID: &str = "schema.registry.group.id";
pub(super) const DEFAULT_TOPIC: &str = "_schemas";
pub(super) const DEFAULT_GROUP_ID: &str = "schema-registry";

/// Confluent's usual 500 ms suits a plain write. A transaction that waits for a broker to recover needs more.
const MIN_TIMEOUT: Duration = Duration::from_secs(5);

/// The beginnings of the keys below `kafkastore.` that are the registry's, and not for its Kafka clients.
const OWN_KEYS: [&str; 9] =
    ["topic", "timeout.ms", "init.", "group.id", "connection.url", "zk.", "write.", "checkpoint.", "update.handlers"];

/// `None` if the log is not on Kafka.
pub(super) fn from_properties(properties: &Properties) -> Result<Option<KafkaSettings>> {
    let store = properties.below("kafkastore.");
    let Some(brokers) = properties.non_empty(BROKERS) else {
        return match store.iter().next().map(|(key, _)| format!("kafkastore.{key}")) {
            Some(key) => Err(Error::config(format_args!(
                "{} is set, but {BROKERS} names no broker; set it, or remove every kafkastore \
                 setting to keep the log in a local folder",
                properties.printable(&key)
            ))),
            None => Ok(None),
        };
    };
    let mut client = store.without(|key| OWN_KEYS.iter().any(|own| key.starts_with(own)));
    client.set("bootstrap.servers", addresses(brokers, store.non_empty("security.protocol").unwrap_or("PLAINTEXT"))?);
    // librdkafka would let its pause between connections grow to ten seconds.
    for (key, value) in [("client.id", "schemawire-registry"), ("reconnect.backoff.max.ms", "1000")] {
        if client.non_empty(key).is_none() {
            client.set(key, value);
        }
    }
    let group_id = properties.non_empty(GROUP_ID).unwrap_or(DEFAULT_GROUP_ID);
    let millis = |key, usual| Ok::<_, Error>(properties.millis(key)?.unwrap_or(Duration::from_millis(usual)));
    let eligibility = properties.flag("master.eligibility")?.or(properties.flag("leader.eligibility")?);
    Ok(Some(KafkaSettings {
        client: client_config(&client).map_err(|error| error.context("in the kafkastore settings"))?,
        topic: properties.non_empty(TOPIC).unwrap_or(DEFAULT_TOPIC).to_owned(),
        replication_factor: properties.parsed("kafkastore.topic.replication.factor")?.unwrap_or(3),
        topic_config: store.below("topic.config."),
        skip_validation: properties.flag("kafkastore.topic.skip.validation")?.unwrap_or(false),
        group_id: group_id.to_owned(),
        reader_group_id: store.non_empty("group.id").unwrap_or(group_id).to_owned(),
        leader_eligible: eligibility.unwrap_or(true),
        session_timeout: millis("kafkagroup.session.timeout.ms", 6000)?,
        heartbeat_interval: millis("kafkagroup.heartbeat.interval.ms", 500)?,
        timeout: millis("kafkastore.timeout.ms", 0)?.max(MIN_TIMEOUT),
        init_timeout: millis("kafkastore.init.timeout.ms", 60_000)?,
    }))
}

/// Drops each entry's protocol, and as Confluent does, the entries that name another than the configured one.
fn addresses(brokers: &str, protocol: &str) -> Result<String> {
    let matching = items(brokers).filter_map(|broker| match broker.split_once("://") {
        Some((named, address)) => named.eq_ignore_ascii_case(protocol).then_some(address),
        None => Some(broker),
    });
    match matching.collect::<Vec<_>>().join(",") {
        none if none.is_empty() => Err(Error::config(format_args!(
            "{BROKERS} names no broker for the protocol {protocol}; set kafkastore.security.protocol to match it"
        ))),
        addresses => Ok(addresses),
    }
}
