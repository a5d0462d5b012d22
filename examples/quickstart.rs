//! A Rust struct goes through Kafka and the registry, and a newer struct reads it.
//!
//! `cargo run --release --example quickstart`

pub mod support;

use schemawire::avro::Avro;
use schemawire::kafka::{Consumer, Producer, Utf8};
use schemawire::{Client, ErrorKind};
use support::{Broker, Registry, Result};

/// What the producer writes.
mod v1 {
    #[derive(Debug, serde::Serialize, schemawire::avro::AvroSchema)]
    pub struct Order {
        pub id: i64,
        pub item: String,
    }
}

/// What the consumer reads. The new field is optional, so older orders stay readable.
mod v2 {
    #[derive(serde::Deserialize, schemawire::avro::AvroSchema)]
    pub struct Order {
        pub id: i64,
        pub item: String,
        pub note: Option<String>,
    }
}

/// A mistake: older orders have no currency, and nothing says what theirs would be.
mod v3 {
    #[derive(serde::Serialize, schemawire::avro::AvroSchema)]
    pub struct Order {
        pub id: i64,
        pub item: String,
        pub currency: String,
    }
}

fn main() -> std::process::ExitCode {
    support::run(quickstart())
}

async fn quickstart() -> Result {
    let broker = Broker::find_or_start()?;
    let registry = Registry::start_on(&broker)?;
    let properties = broker.properties(&registry);
    let topic = broker.create_topic("orders").await?;

    let producer = Producer::<Utf8, Avro<v1::Order>>::from_properties(&properties)?;
    let order = v1::Order { id: 7, item: "teapot".into() };
    let delivered = producer.send(&topic, "ann", &order).await?.await?;
    println!("\n1. Sent {order:?} to {topic}, at offset {}.", delivered.offset);

    let subject = format!("{topic}-value");
    let registered = Client::new(registry.url())?.latest(&subject).await?;
    println!("\n2. That registered the struct's schema under {subject}:\n   {}", registered.schema);

    let mut consumer = Consumer::<Utf8, Avro<v2::Order>>::from_properties(&properties)?;
    consumer.subscribe(&[&topic])?;
    let v2::Order { id, item, note } = consumer.recv().await?.value.ok_or("the record is a tombstone")?;
    println!("\n3. A consumer with a newer struct read Order {{ id: {id}, item: {item:?}, note: {note:?} }}.");

    let careless = Producer::<Utf8, Avro<v3::Order>>::from_properties(&properties)?;
    match careless.send(&topic, "bob", &v3::Order { id: 8, item: "cup".into(), currency: "EUR".into() }).await {
        Err(error) if error.kind() == ErrorKind::Rejected => {
            println!("\n4. A struct with a new required field was refused, and nothing was sent:\n   {error}");
            Ok(())
        }
        Err(error) => Err(error.into()),
        Ok(_) => Err("the registry accepted an incompatible schema".into()),
    }
}
