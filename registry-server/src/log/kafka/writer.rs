//! Writes records in transactions, which fence every earlier writer of the topic.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use rdkafka::Message;
use rdkafka::client::ClientContext;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode};
use rdkafka::producer::{BaseProducer, BaseRecord, DeliveryResult, Producer, ProducerContext};
use schemawire_registry_core::Result;

use super::{Diagnostics, KafkaSettings, PARTITION};
use crate::log::Record;

/// If a writer dies with no successor, readers wait this long for the broker to abort its transaction.
const TRANSACTION_TIMEOUT: Duration = Duration::from_secs(30);
/// Small enough that a batch which the broker finds too large holds a single record.
const BATCH_BYTES: usize = 64 << 10;
/// What Kafka's batch and record headers add to a key and value, rounded up.
const FRAMING_BYTES: usize = 128;
/// `BaseProducer::poll` goes on until its time is over, even after an event. Asked for less than the millisecond to
/// which it rounds each wait up, it returns with the first event.
const UNTIL_FIRST_EVENT: Duration = Duration::from_micros(10);

/// After any error, drop the writer and start another: that settles the transaction, one way or the other.
pub(crate) struct Writer {
    topic: String,
    timeout: Duration,
    producer: BaseProducer<Deliveries>,
    offsets: Receiver<KafkaResult<i64>>,
}

impl Writer {
    /// The same on every node, so that each writer fences the one before it.
    pub fn transactional_id(topic: &str) -> String {
        format!("schemawire-{topic}")
    }

    /// The largest key and value that fit in a topic with this `max.message.bytes`.
    pub fn max_record_bytes(max_message_bytes: usize) -> usize {
        max_message_bytes.saturating_sub(FRAMING_BYTES)
    }

    pub fn new(settings: &KafkaSettings, max_message_bytes: usize) -> Result<Self> {
        let transaction_timeout = TRANSACTION_TIMEOUT.as_millis().to_string();
        let fixed = [
            ("transactional.id", &*Self::transactional_id(&settings.topic)),
            ("transaction.timeout.ms", &transaction_timeout),
            ("message.timeout.ms", &transaction_timeout),
            ("socket.timeout.ms", &(TRANSACTION_TIMEOUT / 2).as_millis().to_string()),
            ("enable.idempotence", "true"),
            ("acks", "all"),
            ("linger.ms", "0"),
            ("batch.size", &BATCH_BYTES.min(max_message_bytes).to_string()),
            // The largest that librdkafka allows: the broker has the last word on size.
            ("message.max.bytes", "1000000000"),
            // A cleanup is one transaction, however many versions it removes.
            ("queue.buffering.max.messages", "0"),
        ];
        let (sender, offsets) = channel();
        let producer = settings.create(&fixed, Deliveries { offsets: sender, diagnostics: Diagnostics::default() })?;
        Ok(Self { topic: settings.topic.clone(), timeout: settings.timeout, producer, offsets })
    }

    /// Makes this the only writer. When it returns, every earlier transaction is committed or aborted.
    pub fn fence_others(&self) -> KafkaResult<()> {
        // With no connection up yet, librdkafka would wait 500 ms before it looks for the coordinator.
        self.producer.client().fetch_metadata(Some(&self.topic), self.timeout)?;
        self.producer.init_transactions(self.timeout)
    }

    /// Opens a transaction with the records and returns their offsets. No reader sees them before `commit`.
    pub fn stage(&self, records: &[Record]) -> KafkaResult<Vec<i64>> {
        self.producer.begin_transaction()?;
        for record in records {
            let mut message = BaseRecord::<[u8], [u8]>::to(&self.topic).partition(PARTITION).key(&record.key);
            message.payload = record.value.as_deref();
            self.producer.send(message.timestamp(record.timestamp)).map_err(|(cause, _)| cause)?;
        }
        // `commit_transaction` would wait for the same reports, but in steps of 100 ms.
        let mut offsets = Vec::with_capacity(records.len());
        let mut last_report = Instant::now();
        while offsets.len() < records.len() {
            if last_report.elapsed() > self.timeout {
                return Err(KafkaError::Flush(RDKafkaErrorCode::OperationTimedOut));
            }
            self.producer.poll(UNTIL_FIRST_EVENT);
            for offset in self.offsets.try_iter() {
                offsets.push(offset?);
                last_report = Instant::now();
            }
        }
        Ok(offsets)
    }

    /// After an error, the transaction may have been committed all the same.
    pub fn commit(&self) -> KafkaResult<()> {
        // Any other event in the queue, such as a log line, would cost the same 100 ms.
        self.serve_events();
        self.producer.commit_transaction(self.timeout)
    }

    /// Empties librdkafka's queue of events. An idle writer must do so now and then.
    pub fn serve_events(&self) {
        for _ in 0..self.producer.in_flight_count() {
            self.producer.poll(Duration::ZERO);
        }
    }
}

struct Deliveries {
    offsets: Sender<KafkaResult<i64>>,
    diagnostics: Diagnostics,
}

impl ClientContext for Deliveries {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        self.diagnostics.log(level, facility, message);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        self.diagnostics.error(error, reason);
    }
}

impl ProducerContext for Deliveries {
    type DeliveryOpaque = ();

    fn delivery(&self, report: &DeliveryResult<'_>, (): ()) {
        let offset = report.as_ref().map(Message::offset).map_err(|(cause, _)| cause.clone());
        // The receiver is gone only while the writer is being dropped.
        self.offsets.send(offset).ok();
    }
}
