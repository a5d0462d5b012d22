//! `produce`.

use std::collections::VecDeque;

use anyhow::Result;
use clap::Args;
use futures_util::FutureExt;
use schemawire_registry_core::blocking::wait;
use schemawire_registry_core::model::QualifiedSubject;
use schemawire_registry_core::{Error, IdHeader, Role, Side};
use schemawire_serde_kafka::rdkafka::error::{KafkaError, RDKafkaErrorCode};
use schemawire_serde_kafka::rdkafka::producer::Producer as _;
use schemawire_serde_kafka::{ByteArray, Delivered, Delivery, Header, Producer, Record};
use serde_json::json;

use super::envelope::Envelope;
use super::kafka::{self, Topic};
use super::lines::{Faults, LineNumber, Lines, text};
use super::plain::KeyFormat;
use super::writer::{FrameWriter, WriteOptions, parse};
use crate::output::count;
use crate::progress::Progress;
use crate::registry::if_held;
use crate::session::Session;

#[derive(Args)]
pub struct Produce {
    #[command(flatten)]
    topic: Topic,
    /// The subject of the values [default: TOPIC-value]
    #[arg(long)]
    subject: Option<String>,
    #[command(flatten)]
    options: WriteOptions,
    /// Each line is {"key": …, "value": …}, and not a bare value
    #[arg(long)]
    keys: bool,
    /// The subject of the keys. Implies --keys [default: TOPIC-key]
    #[arg(long, conflicts_with = "key_format")]
    key_subject: Option<String>,
    /// Implies --keys [default: schema if TOPIC-key exists, else string]
    #[arg(long)]
    key_format: Option<KeyFormat>,
    #[command(flatten)]
    faults: Faults,
}

enum KeyWriter {
    Framed(FrameWriter),
    Plain(KeyFormat),
}

struct Sender<'a> {
    producer: Producer<ByteArray, ByteArray>,
    topic: &'a str,
    /// `None` where lines are bare values.
    keys: Option<KeyWriter>,
    values: FrameWriter,
    key_bytes: Vec<u8>,
    value_bytes: Vec<u8>,
}

/// The records that the broker has yet to acknowledge, oldest first.
struct InFlight {
    deliveries: VecDeque<(LineNumber, Delivery)>,
    delivered: usize,
    progress: Progress,
}

impl Produce {
    pub fn run(mut self, session: &Session) -> Result<()> {
        let (topic, properties) = (self.topic.name(), self.topic.properties(session)?);
        let subject = self.subject.clone().unwrap_or_else(|| format!("{topic}-value"));
        let values = FrameWriter::new(session, &subject, Side::Value, &self.options)?;
        let has_keys = self.keys || self.key_subject.is_some() || self.key_format.is_some();
        let keys = has_keys.then(|| self.key_writer(session, &subject)).transpose()?;
        let producer = Producer::new(&properties, ByteArray, ByteArray)?;
        self.topic.metadata(producer.raw().client(), &properties)?;

        let mut sender = Sender { producer, topic, keys, values, key_bytes: Vec::new(), value_bytes: Vec::new() };
        let mut flight =
            InFlight { deliveries: VecDeque::new(), delivered: 0, progress: Progress::new("Produced", None) };
        let outcome = sender.send_all(&mut flight, &mut self.faults);
        // Whatever was queued is seen through, even if a later line ended the run.
        wait(sender.producer.flush())?;
        flight.settle(&mut self.faults, |delivery| Some(wait(delivery)));
        flight.progress.clear();
        let summary = format!("{} produced to {topic}", count(flight.delivered, "record"));
        session.show(&json!({"topic": topic, "produced": flight.delivered}), summary)?;
        outcome.and_then(|()| self.faults.finish("line"))
    }

    fn key_writer(&self, session: &Session, value_subject: &str) -> Result<KeyWriter> {
        let name = &format!("{}-key", self.topic.name());
        let usual = QualifiedSubject { name, ..QualifiedSubject::parse(value_subject) }.to_string();
        let format = match self.key_format.or(self.key_subject.as_ref().map(|_| KeyFormat::Schema)) {
            None => KeyFormat::from_properties(&session.properties, Role::Serializer)?,
            given => given,
        };
        match format {
            None if if_held(&usual, wait(session.client()?.latest(&usual)))?.is_none() => {
                Ok(KeyWriter::Plain(KeyFormat::String))
            }
            None | Some(KeyFormat::Schema) => {
                let options = WriteOptions { avro_json: self.options.avro_json, ..WriteOptions::default() };
                let subject = self.key_subject.as_deref().unwrap_or(&usual);
                FrameWriter::new(session, subject, Side::Key, &options).map(KeyWriter::Framed)
            }
            Some(plain) => Ok(KeyWriter::Plain(plain)),
        }
    }
}

impl Sender<'_> {
    fn send_all(&mut self, flight: &mut InFlight, faults: &mut Faults) -> Result<()> {
        let mut lines = Lines::new();
        while let Some((number, line)) = lines.next(|| Ok(true))? {
            match line.and_then(|line| self.send(text(line)?)) {
                Ok(delivery) => flight.deliveries.push_back((number, delivery)),
                Err(error) => {
                    flight.progress.clear();
                    faults.report(number, error)?;
                }
            }
            flight.settle(faults, |delivery| delivery.now_or_never());
        }
        Ok(())
    }

    fn send(&mut self, line: &str) -> Result<Delivery, Error> {
        let mut record = Record::to(self.topic);
        let mut headers = Vec::new();
        let (key, value) = match &self.keys {
            None => (None, Some(line).filter(|line| *line != "null")),
            Some(_) => {
                let envelope: Envelope = parse(line)?;
                headers = envelope.headers.into_iter().map(Header::try_from).collect::<Result<_, _>>()?;
                record = envelope.partition.map(i32::from).into_iter().fold(record, Record::partition);
                record = envelope.timestamp.into_iter().fold(record, Record::timestamp);
                (envelope.key.map(|key| key.get()), envelope.value.map(|value| value.get()))
            }
        };
        self.key_bytes.clear();
        self.value_bytes.clear();
        if let Some((writer, key)) = self.keys.as_ref().zip(key) {
            let written = match writer {
                KeyWriter::Framed(writer) => {
                    writer.write(key, &mut self.key_bytes).map(|id| set_id_header(&mut headers, Side::Key, id))
                }
                KeyWriter::Plain(format) => format.write(key, &mut self.key_bytes),
            };
            written.map_err(|error| error.context("in the key"))?;
        }
        if let Some(value) = value {
            set_id_header(&mut headers, Side::Value, self.values.write(value, &mut self.value_bytes)?);
        }
        let record = record.parts(key.map(|_| &self.key_bytes[..]), value.map(|_| &self.value_bytes[..]));
        wait(self.producer.send_record(record.headers(&headers))).map_err(|error| {
            match kafka::cause(&error).and_then(KafkaError::rdkafka_error_code) {
                Some(RDKafkaErrorCode::MessageSizeTooLarge | RDKafkaErrorCode::UnknownPartition) => Error::data(error),
                _ => error,
            }
        })
    }
}

/// Readers trust an id header over the frame, so one that came with the line must not go out with new bytes.
fn set_id_header(headers: &mut Vec<Header>, side: Side, id: Option<IdHeader>) {
    headers.retain(|header| header.name != side.header_name());
    headers.extend(id.map(|id| Header { name: id.name.to_owned(), value: Some(id.value) }));
}

impl InFlight {
    /// Takes reports, oldest first, for as long as `poll` gives any.
    fn settle(&mut self, faults: &mut Faults, poll: impl Fn(&mut Delivery) -> Option<Result<Delivered, Error>>) {
        while let Some((number, delivery)) = self.deliveries.front_mut()
            && let Some(report) = poll(delivery)
        {
            match report {
                Ok(_) => {
                    self.delivered += 1;
                    self.progress.advance(1);
                }
                Err(error) => {
                    self.progress.clear();
                    faults.count_in(*number, error);
                }
            }
            self.deliveries.pop_front();
        }
    }
}
