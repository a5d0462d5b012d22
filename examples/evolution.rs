//! Two releases of a struct read each other's records, and a third is checked before it ships.
//!
//! `cargo run --example evolution`

pub mod support;

use schemawire::avro::{Avro, AvroDeserializer, AvroSchema, AvroSerializer};
use schemawire::model::{CompatibilityLevel, SchemaRequest, SchemaType};
use schemawire::{Client, WriteOptions, schema_text};
use serde::{Deserialize, Serialize};
use support::{Registry, Result};

#[derive(Debug, Serialize, Deserialize, AvroSchema)]
#[serde(rename = "User")]
struct UserV1 {
    name: String,
    // With a default, a later release can drop the field and this one still reads its records.
    #[serde(default)]
    fax: String,
}

/// Drops a field and adds two, all with defaults.
#[derive(Debug, Serialize, Deserialize, AvroSchema)]
#[serde(rename = "User")]
struct UserV2 {
    name: String,
    email: Option<String>,
    #[serde(default = "english")]
    language: String,
}

fn english() -> String {
    "en".into()
}

/// Changes the type of a field.
#[derive(Serialize, AvroSchema)]
#[serde(rename = "User")]
struct UserV3 {
    name: Vec<String>,
}

fn main() -> std::process::ExitCode {
    support::run(evolve())
}

async fn evolve() -> Result {
    let registry = Registry::find_or_start()?;
    let client = Client::new(registry.url())?;
    let topic = support::fresh_name("users");
    let subject = format!("{topic}-value");
    // Under FULL, producers and consumers can be upgraded in any order.
    client.set_config(Some(&subject), &CompatibilityLevel::Full.into()).await?;

    let ann = UserV1 { name: "Ann".into(), fax: "555-0100".into() };
    let old = AvroSerializer::<UserV1>::new(&client)?.serialize(&topic, &ann).await?;
    let bob = UserV2 { name: "Bob".into(), email: Some("bob@example.com".into()), language: "de".into() };
    let new = AvroSerializer::<UserV2>::new(&client)?.serialize(&topic, &bob).await?;

    println!(
        "Old record, new reader: {:?}",
        AvroDeserializer::<UserV2>::new(&client)?.deserialize(&topic, &old).await?
    );
    println!(
        "New record, old reader: {:?}",
        AvroDeserializer::<UserV1>::new(&client)?.deserialize(&topic, &new).await?
    );

    // Asking registers nothing. `schemactl check` does the same for files.
    let third = SchemaRequest::new(SchemaType::Avro, schema_text::<Avro<UserV3>>()?);
    let verdict = client.check_compatibility(&subject, None, &third, &WriteOptions::default()).await?;
    println!("Is the third release compatible? {}", verdict.is_compatible);
    verdict.messages.iter().flatten().for_each(|message| println!("  {message}"));
    Ok(())
}
