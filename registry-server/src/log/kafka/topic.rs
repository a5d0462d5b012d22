//! Creates the topic, checks that it is safe to keep schemas in, and finds its end.

use std::thread;
use std::time::{Duration, Instant};

use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, ResourceSpecifier, TopicReplication};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::metadata::Metadata;
use schemawire_registry_core::{Error, ErrorKind, Result, blocking};

use super::{Diagnostics, KafkaSettings, PARTITION, failed};

/// Kafka's default `max.message.bytes`.
const DEFAULT_MESSAGE_BYTES: usize = 1_048_588;
const START_ATTEMPT: Duration = Duration::from_secs(2);
const SHORTEST_ATTEMPT: Duration = Duration::from_millis(500);
const RETRY_PAUSE: Duration = Duration::from_millis(50);
/// Errors queue behind librdkafka's log lines, and a poll that is given no time ends at the first such line.
const DRAIN_TIME: Duration = Duration::from_millis(10);

/// Answers questions about the topic over a connection of its own, where they do not queue behind a reader's fetch.
pub(crate) struct Topic {
    settings: KafkaSettings,
    client: BaseConsumer<Diagnostics>,
    max_message_bytes: usize,
}

impl Topic {
    /// Waits for the brokers, creates the topic if it is missing, and refuses one that would lose records.
    pub fn open(settings: &KafkaSettings) -> Result<Self> {
        // With committed reads, the end would leave out a transaction that is acknowledged but not yet marked.
        let client = settings.create(&[("isolation.level", "read_uncommitted")], Diagnostics::default())?;
        let mut topic = Self { settings: settings.clone(), client, max_message_bytes: DEFAULT_MESSAGE_BYTES };
        let deadline = Instant::now() + settings.init_timeout;
        let metadata = topic.retry_until(deadline, || topic.metadata())?;
        if error_of(&metadata) == Some(RDKafkaErrorCode::UnknownTopicOrPartition) && !settings.skip_validation {
            topic.create(metadata.brokers().len())?;
        }
        let metadata = topic.retry_until(deadline, || {
            let metadata = topic.metadata()?;
            error_of(&metadata).map_or(Ok(metadata), |code| Err(KafkaError::MetadataFetch(code)))
        })?;
        topic.check_partitions(&metadata)?;
        // A new partition takes a moment to get its leader, and librdkafka may keep an answer from before that.
        topic.retry_until(deadline, || {
            let watermarks = topic.client.fetch_watermarks(&settings.topic, PARTITION, START_ATTEMPT);
            watermarks.inspect_err(|_| drop(topic.metadata()))
        })?;
        if !settings.skip_validation {
            topic.max_message_bytes = check_config(settings)?;
        }
        Ok(topic)
    }

    /// The id of the Kafka cluster.
    pub fn cluster_id(&self) -> Option<String> {
        self.client.client().fetch_cluster_id(self.settings.timeout)
    }

    /// The topic's limit on a batch of records, as it was at start.
    pub fn max_message_bytes(&self) -> usize {
        self.max_message_bytes
    }

    /// The offset after the last one in use, open transactions included. The error is the cause, for people.
    pub fn end(&self) -> Result<i64, String> {
        let KafkaSettings { topic, timeout, .. } = &self.settings;
        let started = Instant::now();
        // When the partition moves to another broker, a question fails at once or waits on the broker that is gone.
        // That is no outage, so the first attempts are short.
        loop {
            let spent = started.elapsed();
            let attempt = spent.min(timeout.saturating_sub(spent)).max(SHORTEST_ATTEMPT);
            match self.client.fetch_watermarks(topic, PARTITION, attempt) {
                Ok((_, end)) => {
                    self.last_error(Duration::ZERO);
                    return Ok(end);
                }
                Err(_) if started.elapsed() < *timeout => thread::sleep(RETRY_PAUSE),
                Err(cause) => return Err(self.last_error(DRAIN_TIME).map_or(cause.to_string(), |(_, why)| why)),
            }
        }
    }

    fn metadata(&self) -> Result<Metadata, KafkaError> {
        self.client.fetch_metadata(Some(&self.settings.topic), START_ATTEMPT)
    }

    /// Takes the latest error out of librdkafka's queue of events, which must not be left to grow.
    fn last_error(&self, drain_time: Duration) -> Option<(Option<RDKafkaErrorCode>, String)> {
        while self.client.poll(drain_time).is_some() {}
        self.client.context().take_last_error()
    }

    /// Gives up early on a refusal that waiting does not mend.
    fn retry_until<T>(&self, deadline: Instant, attempt: impl Fn() -> Result<T, KafkaError>) -> Result<T> {
        let KafkaSettings { topic, client, .. } = &self.settings;
        let brokers = client.get("bootstrap.servers").unwrap_or_default();
        let mut explanation = None;
        loop {
            let cause = match attempt() {
                Ok(value) => return Ok(value),
                Err(cause) => cause,
            };
            if let Some(latest) = self.last_error(DRAIN_TIME) {
                tracing::warn!(brokers, "waiting for Kafka: {}", latest.1);
                explanation = Some(latest);
            }
            let (code, why) = explanation.clone().unwrap_or_else(|| (None, cause.to_string()));
            let remedy = match (cause.rdkafka_error_code(), code) {
                (Some(RDKafkaErrorCode::TopicAuthorizationFailed), _) => {
                    "allow this principal Describe, DescribeConfigs, Read and Write on the topic"
                }
                (Some(RDKafkaErrorCode::InvalidTopic), _) => "check kafkastore.topic",
                (_, Some(RDKafkaErrorCode::Authentication)) => "check the kafkastore.sasl settings",
                (_, Some(RDKafkaErrorCode::SSL)) if why.contains("certificate") => "check the kafkastore.ssl settings",
                _ if Instant::now() >= deadline => "gave up after kafkastore.init.timeout.ms",
                _ => {
                    thread::sleep(RETRY_PAUSE);
                    continue;
                }
            };
            let message = format!("cannot reach the topic {topic} at {brokers}: {why}; {remedy}");
            return Err(Error::new(ErrorKind::Kafka, message).with_source(cause));
        }
    }

    fn create(&self, brokers: usize) -> Result<()> {
        let settings = &self.settings;
        let replicas = settings.replication_factor.min(i32::try_from(brokers).unwrap_or(i32::MAX));
        if replicas < settings.replication_factor {
            tracing::warn!(topic = settings.topic, replicas, "too few brokers for the replication factor");
        }
        let mut topic = NewTopic::new(&settings.topic, 1, TopicReplication::Fixed(replicas));
        for (key, value) in settings.topic_config.iter().filter(|(key, _)| *key != "cleanup.policy") {
            topic = topic.set(key, value);
        }
        let topic = topic.set("cleanup.policy", "compact");
        let doing = format!("create the topic {}", settings.topic);
        let results = ask_admin(settings, |admin, options| admin.create_topics([&topic], options))?;
        match results.map_err(|cause| failed(&doing, cause))?.pop() {
            Some(Err((_, RDKafkaErrorCode::TopicAlreadyExists))) => {}
            Some(Err((_, code))) => return Err(failed(doing, KafkaError::AdminOp(code))),
            _ => tracing::info!(topic = settings.topic, "created the topic"),
        }
        Ok(())
    }

    fn check_partitions(&self, metadata: &Metadata) -> Result<()> {
        match metadata.topics().iter().map(|topic| topic.partitions().len()).sum() {
            1 => Ok(()),
            count => Err(Error::config(format_args!(
                "the topic {} has {count} partitions; it must have exactly one, to keep its records in order",
                self.settings.topic
            ))),
        }
    }
}

fn error_of(metadata: &Metadata) -> Option<RDKafkaErrorCode> {
    metadata.topics().first()?.error().map(RDKafkaErrorCode::from)
}

/// Refuses any policy but compaction, and returns the topic's `max.message.bytes`.
fn check_config(settings: &KafkaSettings) -> Result<usize> {
    let topic = &settings.topic;
    let resource = ResourceSpecifier::Topic(topic);
    let results = ask_admin(settings, |admin, options| admin.describe_configs([&resource], options))?;
    let config = results.map_err(|cause| failed(format_args!("read the config of the topic {topic}"), cause))?.pop();
    let config = config.and_then(Result::ok);
    let value = |name: &str| config.as_ref()?.get(name)?.value.as_deref();
    match value("cleanup.policy") {
        Some("compact") => {}
        Some(policy) => {
            return Err(Error::config(format_args!(
                "the topic {topic} has cleanup.policy={policy}, so Kafka would delete schemas; set cleanup.policy=compact"
            )));
        }
        None => {
            return Err(Error::config(format_args!(
                "cannot read the cleanup.policy of the topic {topic}; allow this principal DescribeConfigs on it, \
                 or set kafkastore.topic.skip.validation=true"
            )));
        }
    }
    Ok(value("max.message.bytes").and_then(|bytes| bytes.parse().ok()).unwrap_or(DEFAULT_MESSAGE_BYTES))
}

fn ask_admin<F: Future>(
    settings: &KafkaSettings,
    request: impl FnOnce(&AdminClient<Diagnostics>, &AdminOptions) -> F,
) -> Result<F::Output> {
    let admin = settings.create(&[], Diagnostics::default())?;
    let options = AdminOptions::new().request_timeout(Some(settings.init_timeout));
    let answer = blocking::wait(request(&admin, &options));
    // Dropping the client waits up to 100 ms for its polling thread, which would delay the first answer.
    thread::spawn(move || drop(admin));
    Ok(answer)
}
