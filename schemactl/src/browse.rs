//! `subjects`, `versions`, `get` and `describe`.

use anyhow::Result;
use clap::Args;
use schemawire_registry_core::blocking::wait;
use schemawire_registry_core::model::{RegisteredSchema, SchemaId, Usage, VersionRef};
use schemawire_registry_core::{Client, Deleted, ReadOptions};
use serde_json::json;

use crate::output::{Table, or_blank};
use crate::registry::{self, concurrently, if_found, if_supported};
use crate::session::Session;

#[derive(Args)]
pub struct Subjects {
    /// Only subjects that start with this. `:.eu:` selects a context
    #[arg(long)]
    prefix: Option<String>,
    /// Include soft-deleted subjects
    #[arg(long)]
    deleted: bool,
}

impl Subjects {
    pub fn run(self, session: &Session) -> Result<()> {
        let subjects = registry::subjects(session.client()?, self.prefix, with_deleted(self.deleted))?;
        session.show(&subjects, subjects.join("\n"))
    }
}

#[derive(Args)]
pub struct Versions {
    subject: String,
    /// Include soft-deleted versions
    #[arg(long)]
    deleted: bool,
}

impl Versions {
    pub fn run(self, session: &Session) -> Result<()> {
        let versions = wait(registry::versions(session.client()?, &self.subject, with_deleted(self.deleted)))?;
        session.show(&versions, version_table(&versions))
    }
}

fn with_deleted(included: bool) -> Deleted {
    if included { Deleted::Include } else { Deleted::Exclude }
}

pub fn version_table(versions: &[RegisteredSchema]) -> Table {
    let mut table = Table::with_headings(&["SUBJECT", "VERSION", "ID", "TYPE", "STATE", "REFERENCES"]);
    for RegisteredSchema { subject, version, id, schema_type, deleted, references, .. } in versions {
        let state = if *deleted == Some(true) { "soft-deleted" } else { "live" };
        let references: Vec<_> = references.iter().map(|it| format!("{}:{}", it.subject, it.version)).collect();
        let (subject, version, id) = (or_blank(subject.as_ref()), or_blank(*version), or_blank(*id));
        table.row(&[&subject, &version, &id, schema_type, &state, &references.join(", ")]);
    }
    table
}

#[derive(Args)]
pub struct Get {
    /// With --id, the subject or context in which to look
    #[arg(required_unless_present = "id")]
    subject: Option<String>,
    /// A number, or latest
    #[arg(default_value = "latest", conflicts_with = "id")]
    version: VersionRef,
    /// The schema with this id
    #[arg(long)]
    id: Option<u32>,
    /// Also find a soft-deleted version
    #[arg(long)]
    deleted: bool,
    /// Another rendering: resolved for Avro, serialized or ignore_extensions for Protobuf
    #[arg(long)]
    format: Option<String>,
}

impl Get {
    pub fn run(self, session: &Session) -> Result<()> {
        let client = session.client()?;
        let options = ReadOptions { deleted: self.deleted, format: self.format, ..ReadOptions::default() };
        let subject = self.subject.as_deref();
        let schema = match self.id.map(SchemaId) {
            Some(id) => RegisteredSchema { id: Some(id), ..wait(client.schema_by_id(id, subject, &options))? },
            None => registry::version(client, subject.unwrap_or_default(), self.version, &options)?,
        };
        session.show(&schema, &schema.schema)
    }
}

pub fn describe(session: &Session) -> Result<()> {
    let client = session.client()?;
    let compatibility = wait(client.config(None, true))?.compatibility_level;
    let mode = wait(client.mode(None, true))?;
    let clusters = if_supported(wait(client.server_id()))?.map(|id| id.scope.clusters).unwrap_or_default();
    let (cluster, kafka) = (clusters.get("schema-registry-cluster"), clusters.get("kafka-cluster"));
    let version = if_supported(wait(client.server_version()))?.map(|server| server.version);
    let usage = if_supported(wait(client.usage()))?.map_or_else(|| count_versions(client), Ok)?;

    let mut table = Table::default();
    table.row(&[&"Cluster id", &or_blank(cluster)]);
    table.row(&[&"Kafka cluster id", &or_blank(kafka)]);
    table.row(&[&"Server version", &or_blank(version.as_ref())]);
    table
        .row(&[&"Used schemas", &format!("{} ({} live, {} soft-deleted)", usage.used, usage.live, usage.soft_deleted)]);
    table.row(&[&"Available schemas", &usage.available.map_or("no limit".to_owned(), |left| left.to_string())]);
    table.row(&[&"Compatibility", &or_blank(compatibility)]);
    table.row(&[&"Mode", &mode]);
    let description = json!({
        "clusterId": cluster,
        "kafkaClusterId": kafka,
        "serverVersion": version,
        "used": usage.used,
        "live": usage.live,
        "softDeleted": usage.soft_deleted,
        "available": usage.available,
        "compatibility": compatibility,
        "mode": mode,
    });
    session.show(&description, table)
}

/// For a registry that does not count them itself.
fn count_versions(client: &Client) -> Result<Usage> {
    let subjects = registry::subjects(client, None, Deleted::Include)?;
    let total = |deleted| -> Result<u64> {
        let counts = concurrently(&subjects, |subject| async move {
            Ok(if_found(registry::version_numbers(client, subject, deleted).await)?.map_or(0, |all| all.len() as u64))
        });
        Ok(counts?.into_iter().sum())
    };
    let (live, used) = (total(Deleted::Exclude)?, total(Deleted::Include)?);
    Ok(Usage { live, soft_deleted: used.saturating_sub(live), used, available: None })
}
