//! Customer and Supplier share one Address schema, in Avro and in Protobuf. The files are in `schemas/`.
//!
//! `cargo run --example references`
//!
//! Types that a build script generates from such files know their imports, and need no `SchemaSource`.

pub mod support;

use schemawire::avro::{AvroDeserializer, AvroSchema, AvroSerializer};
use schemawire::protobuf::{ProtobufDeserializer, ProtobufSerializer};
use schemawire::{Client, SchemaSource};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use support::{Registry, Result, fresh_name};

#[derive(Debug, Serialize, Deserialize, AvroSchema)]
struct Address {
    city: String,
}

#[derive(Debug, Serialize, Deserialize, AvroSchema)]
struct Customer {
    name: String,
    home: Address,
}

#[derive(Debug, Serialize, Deserialize, AvroSchema)]
struct Supplier {
    company: String,
    depot: Address,
}

fn main() -> std::process::ExitCode {
    support::run(async {
        let registry = Registry::find_or_start()?;
        let client = Client::new(registry.url())?;
        avro(&client).await?;
        protobuf(&client).await
    })
}

async fn avro(client: &Client) -> Result {
    // An Avro schema knows its import by the type's full name. A serializer registers the import first.
    let with_address = |text| SchemaSource::new(text).import("trade.Address", include_str!("schemas/address.avsc"));

    let (topic, schema) = (fresh_name("customers"), with_address(include_str!("schemas/customer.avsc")));
    let customer = Customer { name: "Ann".into(), home: Address { city: "Oslo".into() } };
    let bytes = AvroSerializer::<Customer>::with_schema(client, schema)?.serialize(&topic, &customer).await?;
    println!("Avro: {:?}", AvroDeserializer::<Customer>::new(client)?.deserialize(&topic, &bytes).await?);
    print_references(client, &topic).await?;

    let (topic, schema) = (fresh_name("suppliers"), with_address(include_str!("schemas/supplier.avsc")));
    let supplier = Supplier { company: "Acme".into(), depot: Address { city: "Turin".into() } };
    let bytes = AvroSerializer::<Supplier>::with_schema(client, schema)?.serialize(&topic, &supplier).await?;
    println!("Avro: {:?}", AvroDeserializer::<Supplier>::new(client)?.deserialize(&topic, &bytes).await?);
    print_references(client, &topic).await
}

async fn protobuf(client: &Client) -> Result {
    let messages = [
        ("customers", include_str!("schemas/customer.proto"), json!({"name": "Ann", "home": {"city": "Oslo"}})),
        ("suppliers", include_str!("schemas/supplier.proto"), json!({"company": "Acme", "depot": {"city": "Turin"}})),
    ];
    for (name, text, message) in messages {
        // A Protobuf schema knows it by the path in its `import` line.
        let schema = SchemaSource::new(text).import("address.proto", include_str!("schemas/address.proto"));
        let topic = fresh_name(name);
        let bytes = ProtobufSerializer::<Value>::with_schema(client, schema)?.serialize(&topic, &message).await?;
        println!("Protobuf: {}", ProtobufDeserializer::<Value>::new(client)?.deserialize(&topic, &bytes).await?);
        print_references(client, &topic).await?;
    }
    Ok(())
}

async fn print_references(client: &Client, topic: &str) -> Result {
    let subject = format!("{topic}-value");
    for reference in &client.latest(&subject).await?.references {
        println!("  {subject} refers to {}, version {}", reference.subject, reference.version);
    }
    Ok(())
}
