//! A log in the one partition of a compacted Kafka topic.

mod reader;
mod topic;
mod writer;

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rdkafka::client::ClientContext;
use rdkafka::config::{ClientConfig, FromClientConfigAndContext, RDKafkaLogLevel};
use rdkafka::consumer::ConsumerContext;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use schemawire_registry_core::{Error, ErrorKind, Properties, Result};

pub(crate) use reader::{Event, Reader};
pub(crate) use topic::Topic;
pub(crate) use writer::Writer;

const PARTITION: i32 = 0;

/// Where the log is and how to reach it.
#[derive(Clone)]
pub(crate) struct KafkaSettings {
    /// What all clients share: the brokers and the security settings. It holds secrets.
    pub client: ClientConfig,
    pub topic: String,
    pub replication_factor: i32,
    /// Further settings for a topic that we create.
    pub topic_config: Properties,
    pub skip_validation: bool,
    /// The group that elects the leader.
    pub group_id: String,
    /// librdkafka wants a group even for a reader that never joins it.
    pub reader_group_id: String,
    pub leader_eligible: bool,
    pub session_timeout: Duration,
    pub heartbeat_interval: Duration,
    /// Bounds each call to a broker.
    pub timeout: Duration,
    /// Bounds the wait for brokers at start.
    pub init_timeout: Duration,
}

impl KafkaSettings {
    /// Creates a client. `fixed` holds what its correctness depends on, and wins over the user's settings.
    pub fn create<T, C>(&self, fixed: &[(&str, &str)], context: C) -> Result<T>
    where
        C: ClientContext,
        T: FromClientConfigAndContext<C>,
    {
        let mut config = self.client.clone();
        // Asking about the topic must not create it with the broker's default policy, which deletes old records.
        config.set("allow.auto.create.topics", "false");
        for (key, value) in fixed {
            config.set(*key, *value);
        }
        config.create_with_context(context).map_err(|cause| match cause {
            // This variant's own text quotes the value, which may be a password.
            KafkaError::ClientConfig(_, why, key, _) => Error::config(format_args!("kafkastore.{key}: {why}")),
            cause => Error::config(format_args!("the kafkastore settings do not work: {cause}")),
        })
    }
}

fn failed(doing: impl std::fmt::Display, cause: KafkaError) -> Error {
    Error::new(ErrorKind::Kafka, format_args!("cannot {doing}: {cause}")).with_source(cause)
}

/// Sends librdkafka's messages to our log, and keeps the last error: a call that times out does not say why.
#[derive(Default)]
pub(crate) struct Diagnostics {
    last_error: Mutex<Option<(Option<RDKafkaErrorCode>, String)>>,
}

impl Diagnostics {
    fn take_last_error(&self) -> Option<(Option<RDKafkaErrorCode>, String)> {
        self.last_error.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

impl ClientContext for Diagnostics {
    fn log(&self, _: RDKafkaLogLevel, facility: &str, message: &str) {
        tracing::debug!(target: "librdkafka", facility, "{message}");
    }

    fn error(&self, error: KafkaError, reason: &str) {
        tracing::debug!(target: "librdkafka", %error, "{reason}");
        let code = error.rdkafka_error_code();
        // This summary follows the error that explains it.
        if code != Some(RDKafkaErrorCode::AllBrokersDown) {
            *self.last_error.lock().unwrap_or_else(PoisonError::into_inner) = Some((code, reason.to_owned()));
        }
    }
}

impl ConsumerContext for Diagnostics {}
