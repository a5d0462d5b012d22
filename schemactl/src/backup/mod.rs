//! `export` and `import`, and the file between them.

mod order;
mod read;
mod restore;

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use schemawire_registry_core::blocking::wait;
use schemawire_registry_core::model::{
    ContextId, Metadata, QualifiedSubject, Reference, RuleSet, SchemaId, SchemaType, ScopeSettings, Version,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::input::decoded;
use crate::output::{self, count};
use crate::session::Session;

const FORMAT: u32 = 1;

/// All that a registry holds. It is one JSON document, so that a file that was cut short cannot pass for a whole one.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Backup {
    schemawire_backup: u32,
    highest_ids: Vec<ContextId>,
    scopes: Vec<ScopeSettings>,
    versions: Vec<Entry>,
}

/// One version of one subject.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Entry {
    subject: String,
    version: Version,
    id: SchemaId,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    deleted: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    registered_at: Option<i64>,
    schema_type: SchemaType,
    schema: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    references: Vec<Reference>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    metadata: Option<Metadata>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rule_set: Option<RuleSet>,
}

impl Entry {
    fn key(&self) -> (&str, Version) {
        (&self.subject, self.version)
    }

    fn context(&self) -> &str {
        QualifiedSubject::parse(&self.subject).context
    }
}

impl std::fmt::Display for Entry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "version {} of {:?}", self.version, self.subject)
    }
}

impl Backup {
    fn parse(bytes: impl Read) -> Result<Self> {
        let backup: Self = serde_json::from_reader(BufReader::new(decoded(bytes)))?;
        let format = backup.schemawire_backup;
        ensure!(format == FORMAT, "it has the format {format}, and this schemactl reads {FORMAT}");
        let mut seen = HashSet::new();
        for entry in &backup.versions {
            ensure!(seen.insert(entry.key()), "it holds {entry} twice");
        }
        Ok(backup)
    }
}

#[derive(Args)]
pub struct Export {
    /// Where to write the backup. Standard output by default
    file: Option<PathBuf>,
    /// Go on although this user may read only some subjects
    #[arg(long)]
    partial: bool,
}

impl Export {
    pub fn run(self, session: &Session) -> Result<()> {
        let client = session.client()?;
        // Lists leave out what the caller may not read without a word, but usage needs the right to read everything.
        ensure!(
            self.partial || !wait(client.usage()).is_err_and(|error| error.status() == Some(403)),
            "this user may not read every subject; give --partial for a backup of those that it may"
        );
        let backup = Backup::read(client)?;
        // A version may have been deleted for good between two pages.
        order::stages(&backup.versions).context("the backup could not be restored, so none was written")?;
        let file = self.file.filter(|file| file.as_os_str() != "-");
        output::save(file.as_deref(), &(serde_json::to_string_pretty(&backup)? + "\n"))?;
        let Some(file) = file else { return Ok(()) };
        let versions = backup.versions.len();
        let summary = format!("{} written to {}", count(versions, "version"), file.display());
        session.show(&json!({"versions": versions, "file": file.to_string_lossy()}), summary)
    }
}

#[derive(Args)]
pub struct Import {
    /// What export wrote. Standard input by default
    file: Option<PathBuf>,
    /// Only look for conflicts, and count what would be written
    #[arg(long)]
    dry_run: bool,
}

impl Import {
    pub fn run(self, session: &Session) -> Result<()> {
        let client = session.client()?;
        let backup = match self.file.filter(|file| file.as_os_str() != "-") {
            Some(path) => File::open(&path)
                .map_err(Into::into)
                .and_then(Backup::parse)
                .with_context(|| format!("cannot read the backup {}", path.display()))?,
            None => Backup::parse(io::stdin()).context("cannot read the backup on standard input")?,
        };
        let imported = restore::restore(client, &backup, self.dry_run)?;
        let present = backup.versions.len() - imported;
        let verb = if self.dry_run { "would be imported" } else { "imported" };
        let summary = format!("{} {verb}, {present} already there", count(imported, "version"));
        session.show(&json!({"imported": imported, "alreadyPresent": present}), summary)
    }
}
