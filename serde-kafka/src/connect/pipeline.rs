//! Converters and a transform between topics, with Connect's handling of errors.

use std::collections::VecDeque;
use std::fmt;
use std::time::{Duration, Instant};

use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use schemawire_registry_core::{Error, Properties, Result, Serialized, Side, runtime};

use super::dead_letters::{DeadLetters, Failure};
use super::options::{check_keys, is_second};
use super::{Converter, Data};
use crate::{ByteArray, Consumer, Delivery, Header, Position, Producer, RawRecord, Record, RecvError};

/// The most records that are read and not yet acknowledged.
const MAX_IN_FLIGHT: usize = 10_000;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// The keys that a pipeline reads itself, and Kafka's clients must not see.
const OWN_KEYS: [&str; 3] = ["name", "topics", "topic"];

/// A record between a pipeline's two pairs of converters.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Message {
    /// Where it was read.
    pub source: Position,
    /// The topic that it goes to.
    pub topic: String,
    /// The key, unless it is null.
    pub key: Option<Data>,
    /// The value, or `None` for a tombstone.
    pub value: Option<Data>,
    /// The headers, without those that named the schemas it was read with.
    pub headers: Vec<Header>,
    /// Milliseconds since 1970, or `None` for the time of sending.
    pub timestamp: Option<i64>,
}

impl Message {
    /// A message with no key, value, headers or timestamp, with which to test a transform.
    pub fn new(source: Position, topic: impl Into<String>) -> Self {
        Self { source, topic: topic.into(), key: None, value: None, headers: Vec::new(), timestamp: None }
    }
}

/// What became of the records that a run has finished with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// Delivered to their topic.
    pub written: u64,
    /// Left out by the transform.
    pub filtered: u64,
    /// Bad, and delivered to the dead-letter topic.
    pub dead_lettered: u64,
    /// Bad, with no dead-letter topic to take them.
    pub skipped: u64,
}

/// Reads topics, converts each record and writes it to another topic, at least once and in each partition's order.
pub struct Pipeline {
    topics: Vec<String>,
    destination: String,
    /// For the key, and for the value.
    readers: [Converter; 2],
    writers: [Converter; 2],
    consumer: Consumer<ByteArray, ByteArray>,
    producer: Producer<ByteArray, ByteArray>,
    tolerates: bool,
    dead_letters: Option<DeadLetters>,
    retry_timeout: Option<Duration>,
    longest_pause: Duration,
    /// In the order read. An offset is stored only when its record and all before it are safe.
    in_flight: VecDeque<(Position, Outcome)>,
    summary: Summary,
}

enum Outcome {
    Written(Delivery),
    DeadLettered(Delivery),
    Filtered,
    Skipped,
}

impl Pipeline {
    /// `source` has the settings for reading and for errors, as a sink connector's do: `name` or `group.id`, `topics`,
    /// converters and `errors.*`. `sink` has those for writing: `topic` and converters. Both need `bootstrap.servers`.
    ///
    /// # Errors
    /// A `Config` error naming the key that is missing, misspelt or invalid.
    pub fn new(source: &Properties, sink: &Properties) -> Result<Self> {
        let in_source = |error: Error| error.context("in the source's settings");
        let in_sink = |error: Error| error.context("in the sink's settings");
        let (readers, writers) = (converters(source).map_err(in_source)?, converters(sink).map_err(in_sink)?);
        if let Some((key, _)) =
            sink.iter().find(|(key, value)| key.starts_with("errors.") && source.get(key) != Some(value))
        {
            return Err(Error::config(format_args!("{} belongs in the source's settings", sink.printable(key))));
        }
        let topics = required(source, "topics").map_err(in_source)?.split(',').map(str::trim);
        let topics: Vec<_> = topics.filter(|topic| !topic.is_empty()).map(str::to_owned).collect();
        let destination = required(sink, "topic").map_err(in_sink)?.to_owned();
        let dead_letters = DeadLetters::new(source, client_keys(source, "producer"))?;
        let is_one_cluster = source.get("bootstrap.servers") == sink.get("bootstrap.servers");
        let mut outputs = dead_letters.iter().map(|dead| &dead.topic).chain(is_one_cluster.then_some(&destination));
        if let Some(topic) = outputs.find(|topic| topics.contains(topic)) {
            return Err(Error::config(format_args!("the pipeline would read what it writes to {topic:?}")));
        }
        let mut reading = Properties::from([("auto.offset.reset", "earliest")]);
        reading.extend(source.non_empty("name").map(|name| ("group.id", format!("connect-{name}"))));
        reading.extend(client_keys(source, "consumer").iter());
        reading.set("enable.auto.offset.store", "false");
        let retry_timeout = source.parsed::<i64>("errors.retry.timeout")?.filter(|millis| *millis > 0);
        Ok(Self {
            consumer: Consumer::new(&reading, ByteArray, ByteArray).map_err(in_source)?,
            producer: Producer::new(&client_keys(sink, "producer"), ByteArray, ByteArray).map_err(in_sink)?,
            tolerates: is_second(source, "errors.tolerance", ["none", "all"])?,
            retry_timeout: retry_timeout.map(|millis| Duration::from_millis(millis.unsigned_abs())),
            longest_pause: source.millis("errors.retry.delay.max.ms")?.unwrap_or(LONGEST_PAUSE),
            in_flight: VecDeque::new(),
            summary: Summary::default(),
            topics,
            destination,
            readers,
            writers,
            dead_letters,
        })
    }

    /// Runs until `stop` ends, then waits for the records in flight and commits. Cancelling it loses none.
    ///
    /// `transform` gives the record to write, or `None` to leave it out. If it fails with [`Error::data`], the record
    /// is a bad one. After an outage or a restart it may see a record again.
    ///
    /// # Errors
    /// The first bad record, unless `errors.tolerance=all`; a schema that the registry refuses; a record that Kafka
    /// does not take. The next run starts no later than that record.
    pub async fn run(
        mut self,
        mut transform: impl FnMut(Message) -> Result<Option<Message>>,
        stop: impl Future<Output = ()>,
    ) -> Result<Summary> {
        let ended = tokio::select! {
            biased;
            () = stop => Ok(()),
            failed = self.work(&mut transform) => failed,
        };
        let settled = self.settle_all().await;
        let committed = self.consumer.commit().await;
        ended.and(settled).and(committed).map(|()| self.summary)
    }

    async fn work(&mut self, transform: &mut impl FnMut(Message) -> Result<Option<Message>>) -> Result<()> {
        if let Some(dead_letters) = self.dead_letters.as_ref().filter(|_| self.tolerates) {
            dead_letters.create_topic().await?;
        }
        self.consumer.subscribe(&self.topics.iter().map(String::as_str).collect::<Vec<_>>())?;
        let offsets = self.consumer.offsets();
        for turn in 0_usize.. {
            tokio::select! {
                biased;
                settled = settle(&mut self.in_flight, &mut self.summary), if !self.in_flight.is_empty() => {
                    offsets.acknowledge(&settled?)?;
                }
                received = self.consumer.recv(), if self.in_flight.len() < MAX_IN_FLIGHT => match received {
                    Ok(record) => self.handle(record, transform).await?,
                    Err(RecvError::Kafka(error)) if passes(&error) => tracing::warn!(%error, "the consumer carries on"),
                    Err(RecvError::Kafka(error)) => return Err(error),
                    Err(RecvError::BadRecord(unread) | RecvError::HeldBack(unread)) => return Err(unread.cause),
                },
            }
            // A backlog never makes this loop wait, and `stop` is only asked while it does.
            if turn % 256 == 0 {
                tokio::task::yield_now().await;
            }
        }
        Ok(())
    }

    async fn settle_all(&mut self) -> Result<()> {
        while !self.in_flight.is_empty() {
            self.consumer.acknowledge(&settle(&mut self.in_flight, &mut self.summary).await?)?;
        }
        Ok(())
    }

    async fn handle(
        &mut self,
        record: RawRecord,
        transform: &mut impl FnMut(Message) -> Result<Option<Message>>,
    ) -> Result<()> {
        let position = &record.position;
        let (mut pause, mut outage_began) = (FIRST_PAUSE, None);
        let outcome = loop {
            let failure = match self.convert(&record, transform).await {
                Ok(None) => break Ok(Outcome::Filtered),
                Ok(Some((message, parts))) => break self.send(message, parts).await.map(Outcome::Written),
                Err(failure) => failure,
            };
            let waited = outage_began.get_or_insert_with(Instant::now).elapsed();
            if failure.cause.is_outage() && self.retry_timeout.is_none_or(|timeout| waited < timeout) {
                tracing::warn!(%position, cause = %failure.cause, "waiting for the registry");
                self.settle_all().await?;
                runtime::sleep(pause.min(self.longest_pause)).await;
                pause = pause.saturating_mul(2);
                continue;
            }
            if !(failure.cause.is_bad_record() && self.tolerates) {
                break Err(failure.cause.context(failure.stage));
            }
            tracing::warn!(%position, stage = failure.stage, cause = %failure.cause, "a bad record");
            break match &self.dead_letters {
                Some(dead_letters) => dead_letters.send(&record, &failure).await.map(Outcome::DeadLettered),
                None => Ok(Outcome::Skipped),
            };
        };
        let outcome = outcome.map_err(|error| error.context(format_args!("the record at {position}")))?;
        self.in_flight.push_back((record.position, outcome));
        Ok(())
    }

    /// The transformed record, with the bytes of its key and value.
    async fn convert(
        &self,
        record: &RawRecord,
        transform: &mut impl FnMut(Message) -> Result<Option<Message>>,
    ) -> Result<Option<(Message, [Serialized; 2])>, Failure> {
        let (topic, [keys, values]) = (&record.position.topic, &self.readers);
        let message = Message {
            source: record.position.clone(),
            topic: self.destination.clone(),
            key: keys.to_data(topic, record.key.as_deref(), &record.headers).await.map_err(blame(keys))?,
            value: values.to_data(topic, record.value.as_deref(), &record.headers).await.map_err(blame(values))?,
            headers: record.headers.iter().filter(|header| !names_schema(header, &self.readers)).cloned().collect(),
            timestamp: record.timestamp.to_millis(),
        };
        let failed = |cause| Failure { stage: "TRANSFORMATION", class: "transform".to_owned(), cause };
        let Some(message) = transform(message).map_err(failed)? else { return Ok(None) };
        let [keys, values] = &self.writers;
        let key = keys.to_bytes(&message.topic, message.key.as_ref()).await.map_err(blame(keys))?;
        let value = values.to_bytes(&message.topic, message.value.as_ref()).await.map_err(blame(values))?;
        Ok(Some((message, [key, value])))
    }

    async fn send(&self, mut message: Message, [key, value]: [Serialized; 2]) -> Result<Delivery> {
        // Readers trust an id header over the prefix, so none may outlive the bytes that it described.
        message.headers.retain(|header| !names_schema(header, &self.writers));
        let mut record = Record::to(&message.topic)
            .parts(key.payload.as_deref(), value.payload.as_deref())
            .headers(&message.headers);
        record.timestamp = message.timestamp;
        for id in key.header.iter().chain(&value.header) {
            record = record.header(id.name, &id.value);
        }
        self.producer.send_record(record).await
    }
}

/// Waits until the oldest record in flight is safe, and gives its position. Cancelling it changes nothing.
async fn settle(in_flight: &mut VecDeque<(Position, Outcome)>, summary: &mut Summary) -> Result<Position> {
    let (position, outcome) = &mut in_flight[0];
    let position = position.clone();
    let (count, delivered) = match outcome {
        Outcome::Written(delivery) => (&mut summary.written, delivery.await.map(drop)),
        Outcome::DeadLettered(delivery) => (&mut summary.dead_lettered, delivery.await.map(drop)),
        Outcome::Filtered => (&mut summary.filtered, Ok(())),
        Outcome::Skipped => (&mut summary.skipped, Ok(())),
    };
    if let Err(error) = delivered {
        // Acknowledging any later record would commit past this one.
        in_flight.clear();
        return Err(error.context(format_args!("the record at {position} was not delivered")));
    }
    *count += 1;
    in_flight.pop_front();
    Ok(position)
}

/// Whether librdkafka recovers from this error unaided, and without stepping over records.
fn passes(error: &Error) -> bool {
    let lasting = [
        Code::BadMessage,
        Code::BadCompression,
        Code::NotImplemented,
        Code::AutoOffsetReset,
        Code::Authentication,
        Code::TopicAuthorizationFailed,
        Code::GroupAuthorizationFailed,
        Code::Fatal,
    ];
    match std::error::Error::source(error).and_then(|cause| cause.downcast_ref()) {
        Some(KafkaError::MessageConsumption(code)) => !lasting.contains(code),
        cause => matches!(cause, Some(KafkaError::PartitionEOF(_))),
    }
}

fn blame(converter: &Converter) -> impl FnOnce(Error) -> Failure {
    move |cause| Failure {
        stage: if converter.side() == Side::Key { "KEY_CONVERTER" } else { "VALUE_CONVERTER" },
        class: converter.class().to_owned(),
        cause,
    }
}

fn names_schema(header: &Header, converters: &[Converter; 2]) -> bool {
    converters.iter().any(|converter| converter.uses_registry() && header.name == converter.side().header_name())
}

fn converters(settings: &Properties) -> Result<[Converter; 2]> {
    check_keys(settings, "errors.", 0)?;
    if let Some(key) = ["transforms", "topics.regex"].into_iter().find(|key| settings.non_empty(key).is_some()) {
        return Err(Error::config(format_args!("the setting {key} is not supported")));
    }
    Ok([Converter::from_properties(settings, Side::Key)?, Converter::from_properties(settings, Side::Value)?])
}

fn required<'a>(settings: &'a Properties, key: &str) -> Result<&'a str> {
    settings.non_empty(key).ok_or_else(|| Error::config(format_args!("the setting {key} is required")))
}

/// The settings of the `consumer` or a `producer`: the plain ones, and over them those with Connect's prefixes.
fn client_keys(settings: &Properties, client: &str) -> Properties {
    let is_plain =
        |key: &str| !OWN_KEYS.contains(&key) && !key.starts_with("consumer.") && !key.starts_with("producer.");
    let mut keys = settings.without(|key| !is_plain(key));
    keys.extend(settings.below(&format!("{client}.")).iter().filter(|(key, _)| !key.starts_with("override.")));
    keys.extend(settings.below(&format!("{client}.override.")).iter());
    keys
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pipeline").field("from", &self.topics).field("to", &self.destination).finish_non_exhaustive()
    }
}
