//! Reading all that a registry holds, with Schemawire's routes where it has them and Confluent's where not.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::{Context, Result, bail};
use schemawire_registry_core::blocking::wait;
use schemawire_registry_core::model::{
    CompatibilityLevel, ContextId, DEFAULT_CONTEXT, Mode, QualifiedSubject, RegisteredSchema, ScopeSettings,
};
use schemawire_registry_core::{Client, Deleted, Listing, ReadOptions, SchemaSearch};

use super::{Backup, Entry, FORMAT};
use crate::progress::Progress;
use crate::registry::{self, concurrently, if_found, if_supported, whole_list};

/// The scope below which Confluent's registry puts every context.
const GLOBAL_SCOPE: &str = ":.__GLOBAL:";
const PAGE: u32 = 1_000;

impl Backup {
    pub fn read(client: &Client) -> Result<Self> {
        let scopes = if_supported(wait(client.scopes()))?;
        // A subject that is only an alias is in no list, so without `scopes` it has to be found this way.
        let (versions, aliases) = versions(client, scopes.is_none())?;
        let scopes = scopes.map_or_else(|| ask_each_scope(client, &versions, aliases), Ok)?;
        let highest_ids = if_supported(wait(client.highest_ids()))?;
        let highest_ids = highest_ids.map_or_else(|| ask_for_highest_ids(client, &versions), Ok)?;
        Ok(Self { schemawire_backup: FORMAT, highest_ids, scopes, versions })
    }
}

/// Every version, sorted, and if asked for the aliases of their subjects.
pub fn versions(client: &Client, with_aliases: bool) -> Result<(Vec<Entry>, Vec<String>)> {
    let progress = Progress::new("Reading versions", None);
    let mut found = listed(client, with_aliases, &progress)?;
    let aliases = found.iter().flat_map(|schema| {
        let context = QualifiedSubject::parse(schema.subject.as_deref().unwrap_or_default()).context;
        schema.aliases.iter().map(move |alias| QualifiedSubject::parse_in(context, alias).to_string())
    });
    let aliases = aliases.collect();

    // Some registries have no such list, or one that leaves out contexts or does not say what is soft-deleted.
    found.retain(|schema| schema.deleted.is_some());
    let covered: HashSet<_> = found.iter().filter_map(|schema| schema.subject.clone()).collect();
    let others = registry::subjects(client, None, Deleted::Include)?.into_iter().filter(|it| !covered.contains(it));
    let progress = &progress;
    let rest = concurrently(others, |subject| async move {
        let versions = if_found(registry::versions(client, &subject, Deleted::Include).await)?.unwrap_or_default();
        progress.advance(versions.len());
        Ok(versions)
    })?;

    let mut entries = found.into_iter().chain(rest.into_iter().flatten()).map(entry).collect::<Result<Vec<_>>>()?;
    entries.sort_by(|left, right| left.key().cmp(&right.key()));
    entries.dedup_by(|left, right| left.key() == right.key());
    Ok((entries, aliases))
}

/// Pages overlap by one, because a permanent delete between two of them would otherwise hide another version.
fn listed(client: &Client, aliases: bool, progress: &Progress) -> Result<Vec<RegisteredSchema>> {
    let mut all: Vec<RegisteredSchema> = Vec::new();
    let mut offset = 0;
    loop {
        let prefix = Some(":*:".to_owned());
        let listing = Listing { prefix, deleted: Deleted::Include, offset: Some(offset), limit: Some(PAGE) };
        let search = SchemaSearch { listing, aliases, registered_at: true, ..SchemaSearch::default() };
        let mut page = if_supported(wait(client.schemas(&search)))?.unwrap_or_default();
        let length = page.len() as u32;
        if let Some(last) = all.last() {
            let is_last = |it: &RegisteredSchema| (&it.subject, it.version) == (&last.subject, last.version);
            let Some(overlap) = page.iter().position(is_last) else {
                bail!("the registry's versions changed too much while they were read; run it again");
            };
            page.drain(..=overlap);
        } else if length == 1 {
            // Pages of one cannot overlap, so the caller asks subject by subject.
            return Ok(Vec::new());
        }
        if page.is_empty() {
            return Ok(all);
        }
        progress.advance(page.len());
        all.extend(page);
        offset += length - 1;
    }
}

fn entry(schema: RegisteredSchema) -> Result<Entry> {
    let RegisteredSchema { subject, version, id, schema_type, references, metadata, rule_set, .. } = schema;
    let ((subject, version), id) =
        subject.zip(version).zip(id).context("the registry gave a schema without its subject, version or id")?;
    let (deleted, registered_at) = (schema.deleted == Some(true), schema.registered_at.or(schema.ts));
    let registered_at = registered_at.filter(|&millis| millis >= 0);
    Ok(Entry {
        subject,
        version,
        id,
        deleted,
        registered_at,
        schema_type,
        schema: schema.schema,
        references,
        metadata,
        rule_set,
    })
}

fn ask_each_scope(client: &Client, versions: &[Entry], aliases: Vec<String>) -> Result<Vec<ScopeSettings>> {
    let contexts = whole_list(Listing::default(), |listing| async move { client.contexts(&listing).await });
    let contexts = if_supported(wait(contexts))?.unwrap_or_default();
    let contexts = contexts.iter().filter(|context| *context != DEFAULT_CONTEXT).map(|context| format!(":{context}:"));
    let subjects = versions.iter().map(|entry| entry.subject.clone()).chain(aliases);
    let names = contexts.chain(subjects).chain([GLOBAL_SCOPE.to_owned()]).filter(|name| !name.is_empty());
    let scopes: BTreeSet<_> = names.map(Some).chain([None]).collect();

    let progress = &Progress::new("Reading configs and modes", Some(scopes.len()));
    let mut scopes = concurrently(scopes, |subject| async move {
        let mut config = if_found(client.config(subject.as_deref(), false).await)?;
        let mut mode = if_supported(client.mode(subject.as_deref(), false).await)?;
        // This scope answers with the defaults where nothing is set.
        if subject.as_deref() == Some(GLOBAL_SCOPE) {
            config.take_if(|config| *config == CompatibilityLevel::default().into());
            mode.take_if(|mode| *mode == Mode::default());
        }
        progress.advance(1);
        Ok(ScopeSettings { subject, config, mode })
    })?;
    scopes.retain(|scope| scope.config.is_some() || scope.mode.is_some());
    Ok(scopes)
}

/// Confluent's registry reports a context's highest id beside any of its schemas.
fn ask_for_highest_ids(client: &Client, versions: &[Entry]) -> Result<Vec<ContextId>> {
    let mut highest: BTreeMap<&str, &Entry> = BTreeMap::new();
    for entry in versions {
        let known = highest.entry(entry.context()).or_insert(entry);
        *known = if entry.id > known.id { entry } else { known };
    }
    concurrently(highest, |(context, entry)| async move {
        let options = ReadOptions { fetch_max_id: true, ..ReadOptions::default() };
        let scope = (context != DEFAULT_CONTEXT).then(|| format!(":{context}:"));
        let reported =
            if_found(client.schema_by_id(entry.id, scope.as_deref(), &options).await)?.and_then(|it| it.max_id);
        Ok(ContextId { context: context.to_owned(), id: reported.unwrap_or(entry.id).max(entry.id) })
    })
}
