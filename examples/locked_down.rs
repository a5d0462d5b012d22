//! A production set-up in which only a release changes a schema. The files are in `production/`.
//!
//! `cargo run --example locked_down`
//!
//! The permissions apply to the registry that this starts. One in `SCHEMA_REGISTRY_URL` keeps its own.

pub mod support;

use std::path::Path;
use std::process::Command;

use schemawire::avro::{Avro, AvroSchema, AvroSerializer};
use schemawire::kafka::{Consumer, Producer, Utf8};
use schemawire::{Properties, Side};
use schemawire_registry_server::hash_password;
use serde::{Deserialize, Serialize};
use support::{Broker, Registry, Result, fresh_name};

const FILES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/production");

#[derive(Debug, Serialize, Deserialize, AvroSchema)]
struct Invoice {
    number: i64,
}

/// A compatible change that no release has registered.
#[derive(Serialize, AvroSchema)]
#[serde(rename = "Invoice")]
struct Unreleased {
    number: i64,
    note: Option<String>,
}

fn main() -> std::process::ExitCode {
    support::run(lock_down())
}

async fn lock_down() -> Result {
    // In a project this is a unit test: the checked-in file must be the struct's schema.
    let schema_file = format!("{FILES}/invoice.avsc");
    schemawire::testing::assert_schema_file::<Avro<Invoice>>(&schema_file);

    let (secrets, release, billing) = (tempfile::tempdir()?, fresh_name("password"), fresh_name("password"));
    let (users, release_config) = (secrets.path().join("users"), secrets.path().join("release.properties"));
    std::fs::write(&users, format!("release:{}\nbilling:{}\n", hash_password(&release)?, hash_password(&billing)?))?;
    std::fs::write(&release_config, format!("basic.auth.user.info=release:{release}\n"))?;
    let server_settings = Properties::new()
        .with("authentication.users.file", users.to_string_lossy())
        .with("authorization.permissions.file", format!("{FILES}/permissions.json"));
    let (broker, registry) = (Broker::find_or_start()?, Registry::find_or_start_with(&server_settings)?);
    let topic = broker.create_topic("invoices").await?;
    let subject = format!("{topic}-value");

    // The release registers the file and closes the subject.
    schemactl(&registry, &release_config, &["register", &schema_file, "--subject", &subject])?;
    schemactl(&registry, &release_config, &["mode", &subject, "--set", "READONLY"])?;

    // The service may only read the registry.
    let service = broker.point_at(&registry, Properties::load(format!("{FILES}/service.properties"))?);
    let service = service.with("basic.auth.user.info", format!("billing:{billing}"));
    let producer = Producer::<Utf8, Avro<Invoice>>::from_properties(&service)?;
    producer.send(&topic, "ann", &Invoice { number: 1 }).await?.await?;
    let mut consumer = Consumer::<Utf8, Avro<Invoice>>::from_properties(&service)?;
    consumer.subscribe(&[&topic])?;
    println!("\nThe service wrote and read {:?}", consumer.recv().await?.value.ok_or("the record is a tombstone")?);

    // Each lock holds if the ones before it are undone.
    let careless = service.clone().with("auto.register.schemas", "true").with("use.latest.version", "false");
    let privileged = careless.clone().with("basic.auth.user.info", format!("release:{release}"));
    for (case, settings) in [("as set up", service), ("auto-registering", careless), ("as the release", privileged)] {
        let serializer = AvroSerializer::<Unreleased>::from_properties(&settings, Side::Value)?;
        let outcome = serializer.serialize(&topic, &Unreleased { number: 2, note: Some("late".into()) }).await;
        println!("\nAn unreleased field, {case}:\n  {}", outcome.err().ok_or("an unreleased field was written")?);
    }
    Ok(())
}

/// Runs the `schemactl` that was built beside this example, or else has Cargo build one.
fn schemactl(registry: &Registry, config: &Path, arguments: &[&str]) -> Result {
    println!("\n$ schemactl {}", arguments.join(" "));
    let built = std::env::current_exe()?.with_file_name(format!("../schemactl{}", std::env::consts::EXE_SUFFIX));
    let mut command = Command::new(if built.exists() { &built } else { Path::new(env!("CARGO")) });
    if !built.exists() {
        command.current_dir(FILES).args(["run", "--package", "schemawire-schemactl", "--no-default-features", "--"]);
    }
    let status =
        command.env("SCHEMA_REGISTRY_URL", registry.url()).arg("--config").arg(config).args(arguments).status()?;
    if status.success() { Ok(()) } else { Err(format!("schemactl ended with {status}").into()) }
}
