//! Reads the committed records in order.

use std::ops::Range;
use std::time::Duration;

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::{Message, Offset, TopicPartitionList};
use schemawire_registry_core::Result;

use super::{Diagnostics, KafkaSettings, PARTITION, failed};
use crate::log::Record;

pub(crate) struct Reader {
    topic: String,
    consumer: BaseConsumer<Diagnostics>,
}

pub(crate) enum Event {
    Record(i64, Record),
    /// The reader has seen all that was committed at some moment since it started.
    End,
    /// librdkafka tries again by itself.
    Failed(KafkaError),
}

impl Reader {
    /// Starts at the first record, whatever offsets the group has committed. Also returns the offsets to replay.
    pub fn open(settings: &KafkaSettings) -> Result<(Self, Range<i64>)> {
        let fixed = [
            ("group.id", settings.reader_group_id.as_str()),
            ("enable.auto.commit", "false"),
            ("enable.auto.offset.store", "false"),
            ("auto.offset.reset", "earliest"),
            ("isolation.level", "read_committed"),
            ("enable.partition.eof", "true"),
            ("check.crcs", "true"),
            ("fetch.min.bytes", "1"),
            ("fetch.wait.max.ms", "250"),
            ("fetch.error.backoff.ms", "100"),
            // By default librdkafka fetches 64 MB ahead, and rests for a second each time that it gets there.
            ("queued.max.messages.kbytes", "1024"),
            ("max.partition.fetch.bytes", "524288"),
            ("fetch.queue.backoff.ms", "1"),
        ];
        let consumer: BaseConsumer<Diagnostics> = settings.create(&fixed, Diagnostics::default())?;
        let topic = settings.topic.clone();
        let assign = || {
            let (first, end) = consumer.fetch_watermarks(&topic, PARTITION, settings.timeout)?;
            let mut partitions = TopicPartitionList::new();
            partitions.add_partition_offset(&topic, PARTITION, Offset::Offset(first))?;
            consumer.assign(&partitions)?;
            Ok(first..end)
        };
        let offsets = assign().map_err(|cause| failed(format_args!("read the topic {topic}"), cause))?;
        Ok((Self { topic, consumer }, offsets))
    }

    pub fn poll(&self, timeout: Duration) -> Option<Event> {
        Some(match self.consumer.poll(timeout)? {
            Ok(message) => {
                let timestamp = message.timestamp().to_millis().unwrap_or_default();
                let record = Record::copied(message.key().unwrap_or_default(), message.payload(), timestamp);
                Event::Record(message.offset(), record)
            }
            Err(KafkaError::PartitionEOF(_)) => Event::End,
            Err(cause) => Event::Failed(cause),
        })
    }

    /// The offset after all that has been polled. It also counts transaction markers, which `poll` does not show.
    pub fn position(&self) -> Option<i64> {
        match self.consumer.position().ok()?.find_partition(&self.topic, PARTITION)?.offset() {
            Offset::Offset(offset) => Some(offset),
            _ => None,
        }
    }
}
