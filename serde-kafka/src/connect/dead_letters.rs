//! The topic that takes a pipeline's bad records.

use std::time::Duration;

use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::error::RDKafkaErrorCode::{ClusterAuthorizationFailed, TopicAlreadyExists, TopicAuthorizationFailed};
use schemawire_registry_core::{Error, ErrorKind, Properties, Result, runtime};

use crate::{ByteArray, Delivery, Producer, RawRecord, Record, client_config, kafka_error};

/// Asks for the broker's default number of replicas.
const BROKERS_CHOICE: i32 = -1;
const METADATA_TIMEOUT: Duration = Duration::from_secs(30);

/// Why a record was not converted.
pub(super) struct Failure {
    /// Connect's word for the step that failed.
    pub stage: &'static str,
    /// The converter's class, as the settings name it.
    pub class: String,
    pub cause: Error,
}

pub(super) struct DeadLetters {
    pub topic: String,
    connector: String,
    explains: bool,
    replicas: i32,
    /// Those of the cluster that the records come from.
    kafka: Properties,
    producer: Producer<ByteArray, ByteArray>,
}

impl DeadLetters {
    /// `None` if `settings` name no topic.
    pub fn new(settings: &Properties, kafka: Properties) -> Result<Option<Self>> {
        let Some(topic) = settings.non_empty("errors.deadletterqueue.topic.name") else { return Ok(None) };
        Ok(Some(Self {
            topic: topic.to_owned(),
            connector: settings.get("name").unwrap_or_default().to_owned(),
            explains: settings.flag("errors.deadletterqueue.context.headers.enable")?.unwrap_or(true),
            replicas: settings.parsed("errors.deadletterqueue.topic.replication.factor")?.unwrap_or(BROKERS_CHOICE),
            producer: Producer::new(&kafka, ByteArray, ByteArray)?,
            kafka,
        }))
    }

    /// Creates the topic with one partition, unless it exists or we may not.
    pub async fn create_topic(&self) -> Result<()> {
        let admin: AdminClient<_> =
            client_config(&self.kafka)?.set("allow.auto.create.topics", "false").create().map_err(kafka_error)?;
        let name = self.topic.clone();
        let look_up = move || (admin.inner().fetch_metadata(Some(&name), METADATA_TIMEOUT), admin);
        let (metadata, admin) = runtime::run_blocking(look_up).await;
        if metadata.is_ok_and(|metadata| metadata.topics().iter().any(|topic| topic.error().is_none())) {
            return Ok(());
        }
        let topic = NewTopic::new(&self.topic, 1, TopicReplication::Fixed(self.replicas));
        match admin.create_topics([&topic], &AdminOptions::new()).await.map_err(kafka_error)?.pop() {
            Some(Err((_, TopicAlreadyExists | TopicAuthorizationFailed | ClusterAuthorizationFailed))) => Ok(()),
            Some(Err((name, cause))) => {
                Err(Error::new(ErrorKind::Kafka, format_args!("cannot create the dead-letter topic {name:?}: {cause}")))
            }
            _ => Ok(()),
        }
    }

    /// Queues the record as it was read, with Connect's headers after its own.
    pub async fn send(&self, record: &RawRecord, Failure { stage, class, cause }: &Failure) -> Result<Delivery> {
        let causes = std::iter::successors(Some(cause as &dyn std::error::Error), |cause| cause.source());
        let context = [
            ("__connect.errors.topic", record.position.topic.to_string()),
            ("__connect.errors.partition", record.position.partition.to_string()),
            ("__connect.errors.offset", record.position.offset.to_string()),
            ("__connect.errors.connector.name", self.connector.clone()),
            ("__connect.errors.task.id", "0".to_owned()),
            ("__connect.errors.stage", (*stage).to_owned()),
            ("__connect.errors.class.name", class.clone()),
            ("__connect.errors.exception.class.name", format!("schemawire::ErrorKind::{:?}", cause.kind())),
            ("__connect.errors.exception.message", cause.to_string()),
            (
                "__connect.errors.exception.stacktrace",
                causes.map(ToString::to_string).collect::<Vec<_>>().join("\nCaused by: "),
            ),
        ];
        let mut letter =
            Record::to(&self.topic).parts(record.key.as_deref(), record.value.as_deref()).headers(&record.headers);
        letter.timestamp = record.timestamp.to_millis();
        for (name, value) in context.iter().filter(|_| self.explains) {
            letter = letter.header(name, value);
        }
        self.producer.send_record(letter).await
    }
}
