//! Typed Kafka producers and consumers over rdkafka, configured by the properties that Java clients use.

mod config;
#[cfg(feature = "connect")]
pub mod connect;
mod consumer;
mod delivery;
mod formats;
mod offsets;
mod plain;
mod producer;
mod record;

pub use config::client_config;
pub use consumer::{BackgroundRuntime, Consumer, RawConsumer, RecvError, Unread};
pub use delivery::{Delivered, Delivery, DeliveryContext};
pub use formats::{ReadFormat, ReadFormatFromProperties, WriteFormat, WriteFormatFromProperties};
pub use offsets::Offsets;
pub use plain::{ByteArray, Integer, Long, Utf8, Uuid};
pub use producer::{Producer, RawProducer};
pub use rdkafka;
pub use record::{Header, Position, RawRecord, Received, Record};
use schemawire_registry_core::{Error, ErrorKind};
#[doc(hidden)]
pub use {
    config::{consumer_config, producer_config},
    plain::PlainFormat,
};

fn kafka_error(cause: rdkafka::error::KafkaError) -> Error {
    Error::new(ErrorKind::Kafka, &cause).with_source(cause)
}
