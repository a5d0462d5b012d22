//! A producer and a consumer whose keys and values are both Avro, configured by `client.properties`.
//!
//! `cargo run --example producer_consumer`

pub mod support;

use schemawire::Properties;
use schemawire::avro::{Avro, AvroSchema};
use schemawire::kafka::{Consumer, Producer, Record};
use serde::{Deserialize, Serialize};
use support::{Broker, Registry, Result};

#[derive(Debug, Serialize, Deserialize, AvroSchema)]
struct AccountKey {
    id: i64,
}

#[derive(Debug, Serialize, Deserialize, AvroSchema)]
struct Account {
    owner: String,
    cents: i64,
}

fn main() -> std::process::ExitCode {
    support::run(produce_and_consume())
}

async fn produce_and_consume() -> Result {
    let (broker, registry) = (Broker::find_or_start()?, Registry::find_or_start()?);
    let file = Properties::load(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/client.properties"))?;
    let properties = broker.point_at(&registry, file);
    let topic = broker.create_topic("accounts").await?;

    let producer = Producer::<Avro<AccountKey>, Avro<Account>>::from_properties(&properties)?;
    producer.send(&topic, &AccountKey { id: 1 }, &Account { owner: "Ann".into(), cents: 1250 }).await?;
    producer.send(&topic, &AccountKey { id: 2 }, &Account { owner: "Bob".into(), cents: 40 }).await?;
    // A key without a value is a tombstone.
    producer.send_record(Record::to(&topic).key(&AccountKey { id: 1 })).await?;
    // `send` only queues. This waits for the broker, and reports any record that it refused.
    producer.flush().await?;

    let mut consumer = Consumer::<Avro<AccountKey>, Avro<Account>>::from_properties(&properties)?;
    consumer.subscribe(&[&topic])?;
    for _ in 0..3 {
        let record = consumer.recv().await?;
        let key = record.key.ok_or("the record has no key")?;
        match record.value {
            Some(account) => println!("{key:?} is {account:?}"),
            None => println!("{key:?} is deleted"),
        }
        consumer.acknowledge(&record.position)?;
    }
    Ok(consumer.commit().await?)
}
