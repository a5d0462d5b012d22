//! `register`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use schemawire_registry_core::blocking::wait;
use schemawire_registry_core::model::{ErrorCode, SchemaId, SchemaRequest, Version};
use schemawire_registry_core::{Checks, Client, WriteOptions};
use serde::Serialize;

use crate::check;
use crate::files::{FileOptions, SchemaFile};
use crate::output::{Table, or_blank};
use crate::progress::Progress;
use crate::registry::look_up;
use crate::session::Session;

/// The files that `register` and `check` take.
#[derive(Args)]
pub struct Candidates {
    /// .avsc, .json and .proto files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub options: FileOptions,
    /// Have the registry normalize each schema
    #[arg(long)]
    normalize: bool,
}

impl Candidates {
    pub fn write_options(&self, session: &Session) -> Result<WriteOptions> {
        // Serializers with the same settings must find what was registered.
        let normalize = self.normalize || session.properties.flag("normalize.schemas")? == Some(true);
        Ok(WriteOptions { normalize, ..WriteOptions::default() })
    }
}

#[derive(Args)]
pub struct Register {
    #[command(flatten)]
    candidates: Candidates,
}

#[derive(Serialize)]
struct Registration<'a> {
    file: String,
    subject: &'a str,
    version: Option<Version>,
    id: Option<SchemaId>,
    created: bool,
}

impl Register {
    pub fn run(self, session: &Session) -> Result<()> {
        let (client, options) = (session.client()?, self.candidates.write_options(session)?);
        let files = self.candidates.options.load_distinct(&self.candidates.paths, Some(client))?;
        // A slip in the last file should not leave the first ones registered.
        files.iter().try_for_each(|file| file.parse(Checks::STORED).map(drop))?;
        files.iter().for_each(SchemaFile::warn_of_ignored_types);

        let (mut done, mut versions) = (Vec::new(), Vec::new());
        let progress = Progress::new("Registering", Some(files.len()));
        let outcome = files.iter().try_for_each(|file| {
            let request = file.request(&files, &versions).context("the registry gave no version for a reference")?;
            let registration = register(client, file, &request, &options)
                .with_context(|| format!("cannot register {} as {:?}", file.path.display(), file.subject))?;
            versions.push(registration.version);
            done.push(registration);
            progress.advance(1);
            Ok(())
        });
        drop(progress);

        // What was registered before a failure stays registered, so it is shown too.
        let mut table = Table::with_headings(&["FILE", "SUBJECT", "VERSION", "ID", "STATUS"]);
        for Registration { file, subject, version, id, created } in &done {
            let status = if *created { "created" } else { "unchanged" };
            table.row(&[file, subject, &or_blank(*version), &or_blank(*id), &status]);
        }
        session.show(&done, or_blank((!done.is_empty()).then_some(table)))?;
        outcome
    }
}

fn register<'a>(
    client: &Client,
    file: &'a SchemaFile,
    request: &SchemaRequest,
    options: &WriteOptions,
) -> Result<Registration<'a>> {
    let subject = &file.subject;
    let before = look_up(client, subject, request, options)?;
    let reply = wait(client.register(subject, request, options)).map_err(|error| {
        let is_incompatible = error.code() == Some(ErrorCode::INCOMPATIBLE_SCHEMA) || error.status() == Some(409);
        is_incompatible.then(|| check::explain_refusal(client, file)).flatten().unwrap_or(error.into())
    })?;
    // Older registries answer with the id alone.
    let version = match reply.version {
        None => look_up(client, subject, request, options)?.and_then(|found| found.version),
        known => known,
    };
    let created = before.is_none_or(|before| before.version != version);
    Ok(Registration { file: file.path.display().to_string(), subject, version, id: reply.id, created })
}
