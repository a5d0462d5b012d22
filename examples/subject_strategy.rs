//! A subject strategy of your own: the regional topics `eu.<name>` and `us.<name>` share one history of schemas.
//!
//! `cargo run --example subject_strategy`

pub mod support;

use schemawire::avro::{AvroDeserializer, AvroSchema, AvroSerializer};
use schemawire::{Client, Listing, Side, SubjectStrategy};
use serde::{Deserialize, Serialize};
use support::{Registry, Result};

#[derive(Debug, Serialize, Deserialize, AvroSchema)]
struct Payment {
    cents: i64,
}

/// A closure with these arguments would do as well.
struct WithoutRegion;

impl SubjectStrategy for WithoutRegion {
    fn subject(&self, topic: &str, side: Side, _record_name: Option<&str>) -> Option<String> {
        let name = topic.split_once('.').map_or(topic, |(_region, name)| name);
        Some(format!("{name}-{side}"))
    }
}

fn main() -> std::process::ExitCode {
    support::run(share_a_subject())
}

async fn share_a_subject() -> Result {
    let registry = Registry::find_or_start()?;
    let client = Client::new(registry.url())?;
    let name = support::fresh_name("payments");

    let serializer = AvroSerializer::<Payment>::builder(&client).subject_strategy(WithoutRegion).build()?;
    let deserializer = AvroDeserializer::<Payment>::builder(&client).subject_strategy(WithoutRegion).build()?;
    for (region, cents) in [("eu", 100), ("us", 250)] {
        let topic = format!("{region}.{name}");
        let bytes = serializer.serialize(&topic, &Payment { cents }).await?;
        println!("{topic}: {:?}", deserializer.deserialize(&topic, &bytes).await?);
    }

    let subjects = client.subjects(&Listing { prefix: Some(name), ..Listing::default() }).await?;
    println!("Subjects: {subjects:?}");
    Ok(())
}
