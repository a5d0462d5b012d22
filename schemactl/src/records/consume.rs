//! `consume`.

use std::collections::{HashMap, HashSet};
use std::pin::pin;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::Args;
use futures_util::FutureExt;
use futures_util::future::{Either, select};
use schemawire_registry_core::blocking::wait;
use schemawire_registry_core::{Error, Properties, Role, Side, runtime};
use schemawire_serde_kafka::rdkafka::consumer::{Consumer as _, ConsumerContext, DefaultConsumerContext};
use schemawire_serde_kafka::rdkafka::error::{KafkaError, RDKafkaErrorCode};
use schemawire_serde_kafka::rdkafka::{ClientContext, Offset, TopicPartitionList};
use schemawire_serde_kafka::{ByteArray, Consumer, Position, RawRecord, RecvError};

use super::envelope::append_metadata;
use super::kafka::{self, Topic};
use super::lines::{Faults, Printer};
use super::plain::KeyFormat;
use super::reader::{FrameReader, ReadOptions};
use crate::output::note;
use crate::session::Session;

/// Suited to a short run. librdkafka's own would pause for a second whenever its queue has filled.
const DEFAULTS: [(&str, &str); 3] =
    [("group.id", "schemactl"), ("fetch.queue.backoff.ms", "10"), ("fetch.max.wait.ms", "100")];

#[derive(Args)]
pub struct Consume {
    #[command(flatten)]
    topic: Topic,
    /// Start with the oldest record, and not with the next new one
    #[arg(long)]
    from_beginning: bool,
    /// Only this partition
    #[arg(long, conflicts_with = "group")]
    partition: Option<i32>,
    /// Start at this offset
    #[arg(long, requires = "partition", conflicts_with = "from_beginning")]
    offset: Option<u64>,
    /// Join this consumer group, and commit what has been printed
    #[arg(long)]
    group: Option<String>,
    /// Stop after this many records
    #[arg(long, value_name = "COUNT")]
    max_messages: Option<u64>,
    /// Stop at the end of every partition
    #[arg(long)]
    until_end: bool,
    /// Stop when no record has come for this long, such as 10s
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    timeout: Option<Duration>,
    /// Print {"key": …, "value": …}, and not a bare value
    #[arg(long)]
    keys: bool,
    /// Implies --keys [default: schema for a key that starts as a frame does, else string]
    #[arg(long)]
    key_format: Option<KeyFormat>,
    /// Also print the partition, offset, timestamp and headers. Implies --keys
    #[arg(long)]
    metadata: bool,
    #[command(flatten)]
    options: ReadOptions,
    #[command(flatten)]
    faults: Faults,
}

type ByteConsumer = Consumer<ByteArray, ByteArray, QuietAtEnd>;

/// rdkafka's own context logs the end of a partition as an error.
struct QuietAtEnd;

impl ClientContext for QuietAtEnd {
    fn error(&self, error: KafkaError, reason: &str) {
        if error.rdkafka_error_code() != Some(RDKafkaErrorCode::PartitionEOF) {
            DefaultConsumerContext.error(error, reason);
        }
    }
}

impl ConsumerContext for QuietAtEnd {}

impl Consume {
    pub fn run(mut self, session: &Session) -> Result<()> {
        let mut layout = self.layout(session)?;
        let properties = self.properties(session)?;
        let consumer = Consumer::with_context(&properties, ByteArray, ByteArray, QuietAtEnd)?;
        self.start(&consumer, &properties)?;
        let mut run =
            Run { consumer, printer: Printer::default(), unacknowledged: HashMap::new(), ended: HashSet::new() };
        let outcome = self.print_all(&mut run, &mut layout);
        run.flush()?;
        if self.group.is_some() {
            wait(run.consumer.commit())?;
        }
        outcome.and_then(|()| self.faults.finish("record"))
    }

    fn layout(&self, session: &Session) -> Result<Layout> {
        let topic = Some(self.topic.name());
        let has_keys = self.keys || self.metadata || self.key_format.is_some();
        let key_format = match self.key_format {
            None if has_keys => KeyFormat::from_properties(&session.properties, Role::Deserializer)?,
            given => given,
        };
        let keys =
            has_keys.then(|| FrameReader::new(session, topic, Side::Key, &self.options.for_keys())).transpose()?;
        let values = FrameReader::new(session, topic, Side::Value, &self.options)?;
        Ok(Layout { keys, key_format, values, has_metadata: self.metadata })
    }

    fn properties(&self, session: &Session) -> Result<Properties> {
        let mut properties = self.topic.properties(session)?;
        for (key, value) in DEFAULTS {
            if properties.get(key).is_none() {
                properties.set(key, value);
            }
        }
        // The file may be an application's own, and a look at its topic must not move its group's offsets.
        properties.set("enable.auto.commit", self.group.is_some().to_string());
        properties.extend(self.group.iter().map(|group| ("group.id", group)));
        properties.set("enable.auto.offset.store", "false");
        properties.set("enable.partition.eof", self.until_end.to_string());
        properties.extend(self.from_beginning.then_some(("auto.offset.reset", "earliest")));
        properties.extend(self.offset.map(|_| ("auto.offset.reset", "none")));
        Ok(properties)
    }

    /// Without a group there is no rebalance to wait for.
    fn start(&self, consumer: &ByteConsumer, properties: &Properties) -> Result<()> {
        let topic = self.topic.name();
        let metadata = self.topic.metadata(consumer.raw().client(), properties)?;
        if let Some(error) = metadata.topics().iter().find_map(|topic| topic.error()) {
            bail!("cannot read the topic {topic:?}: {}", RDKafkaErrorCode::from(error));
        }
        if self.group.is_some() {
            return Ok(consumer.subscribe(&[topic])?);
        }
        let from_beginning = properties.get("auto.offset.reset").is_some_and(|it| it.eq_ignore_ascii_case("earliest"));
        let start = match self.offset {
            Some(offset) => Offset::Offset(offset.try_into()?),
            None if from_beginning => Offset::Beginning,
            None => Offset::End,
        };
        let mut assignment = TopicPartitionList::new();
        let partitions = metadata.topics().iter().flat_map(|topic| topic.partitions()).map(|partition| partition.id());
        for partition in partitions.filter(|&partition| self.partition.is_none_or(|only| only == partition)) {
            assignment.add_partition_offset(topic, partition, start)?;
        }
        ensure!(assignment.count() > 0, "the topic {topic:?} has no such partition");
        Ok(consumer.raw().assign(&assignment)?)
    }

    fn print_all(&mut self, run: &mut Run, layout: &mut Layout) -> Result<()> {
        let mut left = self.max_messages.unwrap_or(u64::MAX);
        while left > 0 {
            let Some(received) = run.next(self.timeout)? else { break };
            let record = match received {
                Ok(record) => record,
                Err(error) if run.goes_on_after(&error)? => continue,
                Err(_) => break,
            };
            left -= 1;
            let outcome = run.printer.line(|out| layout.append(&record, out));
            if outcome.is_err() && !run.flush()? {
                break;
            }
            outcome.or_else(|error| self.faults.report(&record.position, error))?;
            if self.group.is_some() {
                run.unacknowledged.insert(record.position.partition, record.position);
            }
            if run.printer.is_full() && !run.flush()? {
                break;
            }
        }
        Ok(())
    }
}

struct Run {
    consumer: ByteConsumer,
    printer: Printer,
    /// The last record of each partition that is dealt with, but may not have been written out yet.
    unacknowledged: HashMap<i32, Position>,
    ended: HashSet<i32>,
}

impl Run {
    /// Says whether anybody is still reading. Only what has been written out may be committed.
    fn flush(&mut self) -> Result<bool> {
        let positions = std::mem::take(&mut self.unacknowledged);
        let is_open = self.printer.flush()?;
        positions.values().filter(|_| is_open).try_for_each(|position| self.consumer.acknowledge(position))?;
        Ok(is_open)
    }

    /// `None` if nothing came in time, or nobody is reading.
    fn next(&mut self, timeout: Option<Duration>) -> Result<Option<Result<RawRecord, RecvError>>> {
        if let Some(ready) = self.consumer.recv().now_or_never() {
            return Ok(Some(ready));
        }
        if !self.flush()? {
            return Ok(None);
        }
        let Some(timeout) = timeout else { return Ok(Some(wait(self.consumer.recv()))) };
        Ok(match wait(select(pin!(self.consumer.recv()), pin!(runtime::sleep(timeout)))) {
            Either::Left((received, _)) => Some(received),
            Either::Right(_) => None,
        })
    }

    /// False once every partition has ended. librdkafka recovers from a lost connection by itself.
    fn goes_on_after(&mut self, error: &RecvError) -> Result<bool> {
        use RDKafkaErrorCode::{AllBrokersDown, BrokerTransportFailure, OperationTimedOut, PollExceeded, Resolve};
        let RecvError::Kafka(error) = error else { bail!("{error}") };
        match kafka::cause(error) {
            Some(KafkaError::PartitionEOF(partition)) => {
                self.ended.insert(*partition);
                let assignment = self.consumer.raw().assignment()?;
                Ok(!assignment.elements().iter().all(|assigned| self.ended.contains(&assigned.partition())))
            }
            Some(KafkaError::MessageConsumption(
                AllBrokersDown | BrokerTransportFailure | OperationTimedOut | PollExceeded | Resolve,
            )) => {
                note(format_args!("warning: {error}"));
                Ok(true)
            }
            Some(KafkaError::MessageConsumption(RDKafkaErrorCode::AutoOffsetReset)) => {
                bail!("the offset is before the partition's oldest record or past its end")
            }
            _ => bail!("{error}"),
        }
    }
}

/// What a line shows of a record.
struct Layout {
    /// `None` where lines are bare values.
    keys: Option<FrameReader>,
    key_format: Option<KeyFormat>,
    values: FrameReader,
    has_metadata: bool,
}

impl Layout {
    fn append(&mut self, record: &RawRecord, out: &mut Vec<u8>) -> Result<(), Error> {
        if let Some(frames) = &mut self.keys {
            out.extend_from_slice(br#"{"key":"#);
            append_key(record, self.key_format, frames, out)?;
            out.extend_from_slice(br#","value":"#);
        }
        match &record.value {
            Some(value) => self.values.read(value, record.header(Side::Value.header_name()), out)?,
            None => out.extend_from_slice(b"null"),
        }
        if self.has_metadata {
            append_metadata(record, out)?;
        }
        out.extend(self.keys.is_some().then_some(b'}'));
        Ok(())
    }
}

fn append_key(
    record: &RawRecord,
    format: Option<KeyFormat>,
    frames: &mut FrameReader,
    out: &mut Vec<u8>,
) -> Result<(), Error> {
    let Some(key) = &record.key else {
        out.extend_from_slice(b"null");
        return Ok(());
    };
    let id_header = record.header(Side::Key.header_name());
    // Text does not start with the control characters that frames and small numbers do.
    let is_binary = || id_header.is_some() || matches!(key.first(), Some(0 | 1));
    let read = match format.unwrap_or_else(|| if is_binary() { KeyFormat::Schema } else { KeyFormat::String }) {
        KeyFormat::Schema => frames.read(key, id_header, out),
        plain => plain.read(key, out),
    };
    read.map_err(|error| error.context(if format.is_some() { "in the key" } else { "in the key (see --key-format)" }))
}
